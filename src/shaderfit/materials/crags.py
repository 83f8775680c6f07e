"""The hills and ledges that rock, mud and plaster have, however little of them soft light shows."""

from torch import Tensor

from .model import Material, Sum
from .picture import Picture
from .pieces import Pieces

# Hills with creases between them, and ledges, in pixels for each radian of a rock's estimated tilt.
_CRAGS = Sum({"n2.w": 14.0, "n3.w": 7.0, "n4.w": 2.5, "ledges.x": 10.0})
# What is high starts paler, and creases darker, in the tone's deviations.
CRAG_TONES = Sum({"ledges.x": 0.25, "ledges.w": 0.2, "ledges.z": -0.3, "n3.w": 0.2})
# The sun shows a relief, so the estimate from it lacks only this share as much.
_IN_THE_SUN = 0.45
# A kind that is less rugged than this is not worth the terms.
_SLIGHT = 0.25


def crags_of(picture: Picture, pieces: Pieces | None) -> Sum:
    """There are none on pieces, since they would run across the joints."""
    if pieces is not None or picture.rugged < _SLIGHT:
        return Sum()
    strength = picture.rugged * (_IN_THE_SUN if picture.light.sun > 0.5 else 1.0)
    room = max(min(picture.tilt, picture.steepest - picture.tilt), 0.0)
    return _CRAGS * (100 * strength * room / picture.rows)


def drawn_alone(crags: Sum, material: Material, picture: Picture) -> Tensor:
    """Over the whole picture, in its heights."""
    only = Material(material.pixel, material.fields, (), ground=crags).trimmed()
    return 0.01 * picture.sheet(0).draw(only).total(crags)
