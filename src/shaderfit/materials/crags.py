"""The hills and ledges that rock, mud and plaster have, however little of them soft light shows."""

from .model import Sum
from .picture import Picture

# Hills with creases between them, and ledges, in pixels for each radian of a rock's estimated tilt.
_CRAGS = Sum({"n2.w": 14.0, "n3.w": 7.0, "n4.w": 2.5, "ledges.x": 10.0})
# The sun shows a relief, so the estimate from it lacks only this share as much.
_IN_THE_SUN = 0.45
# A kind that is less rugged than this is not worth the terms.
_SLIGHT = 0.25


def crags_of(picture: Picture) -> Sum:
    """For a surface with no pieces. They would run across a wall's joints."""
    if picture.rugged < _SLIGHT:
        return Sum()
    strength = picture.rugged * (_IN_THE_SUN if picture.light.sun > 0.5 else 1.0)
    room = max(min(picture.tilt, picture.steepest - picture.tilt), 0.0)
    return _CRAGS * (100 * strength * room / picture.rows)
