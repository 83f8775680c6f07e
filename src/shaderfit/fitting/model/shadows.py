"""How much of the sky and the sun a height ``(1, H, W)`` in pixels hides from itself.

``rows`` is the height of the whole picture, of which it may be a part.
"""

import math

from torch import Tensor
from torch.nn import functional

# How far shadows and occlusion reach, and the height over which a shadow deepens, in heights of the picture.
_REACH, _PENUMBRA = 0.08, 0.0012
_COMPASS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def margin(rows: int) -> int:
    """How many pixels away a height still casts a shadow, in a picture of so many rows."""
    return 5 << max(0, round(math.log2(_REACH * rows / 5)))


def sky_seen(height: Tensor, rows: int) -> Tensor:
    """The share of the sky's light that gets past a point's horizons (Bavoil et al. 2008).

    Further ground is blurred more, so that a few distances are enough.
    """
    (down, across), around, radius = height.shape[1:], height, 1
    rings = {1: functional.pad(height, (1,) * 4, "replicate")}
    while 5 * radius <= margin(rows):
        padded = functional.pad(around, (radius,) * 4, "replicate")
        sums = padded[:, : -2 * radius] + padded[:, 2 * radius :] + padded[:, radius:-radius]
        around = (sums[..., : -2 * radius] + sums[..., 2 * radius :] + sums[..., radius:-radius]) / 9
        rings[3 * radius] = functional.pad(around, (3 * radius,) * 4, "replicate")
        radius *= 2
    seen = height.new_zeros(())
    for x, y in _COMPASS:
        tangent = height.new_zeros(())
        for far, ring in rings.items():
            there = ring.narrow(1, far + far * y, down).narrow(2, far + far * x, across)
            tangent = tangent + ((there - height) / (far * math.hypot(x, y)) - tangent).relu()
        seen = seen + 1 / (1 + tangent * tangent)
    return seen / len(_COMPASS)


def sun_seen(height: Tensor, rows: int, azimuth: float, tangent: float) -> Tensor:
    """1 in the sun and 0 in shadow. Each pass doubles the distance from which a shadow can fall."""
    shadow, distance, (down, across) = height, 1, height.shape[1:]
    while 2 * distance <= margin(rows):
        right, up = round(distance * math.cos(azimuth)), round(distance * math.sin(azimuth))
        padded = functional.pad(shadow, (-right, right, up, -up), value=-1e4)[:, :down, :across]
        shadow = shadow + (padded - tangent * math.hypot(right, up) - shadow).relu()
        distance *= 2
    return 1 / (1 + ((shadow - height) / (_PENUMBRA * rows)).square())
