"""What follows from a height map: slopes, normals and ambient occlusion.

Heights are ``(1, H, W)`` with the top row first. The functions that take a margin use it up, so that a
picture drawn in bands, or one that repeats, gets no seams.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

# Occlusion looks this far, as a share of the picture's height: across a wide joint, but not across a brick.
OCCLUSION_REACH = 0.025
# With fewer directions or distances, a sharp step casts visible bands.
_DIRECTIONS, _DISTANCES = 8, 6


def extended(height: Tensor, margin: int) -> Tensor:
    """The height with its border carried on for ``margin`` pixels."""
    return pad(height, (margin,) * 4, mode="replicate")


def differences(image: Tensor) -> tuple[Tensor, Tensor]:
    """The change over two pixels to the right and upwards, of ``(..., H, W)`` with a margin of 1."""
    return image[..., 1:-1, 2:] - image[..., 1:-1, :-2], image[..., :-2, 1:-1] - image[..., 2:, 1:-1]


def facing(right: Tensor, up: Tensor) -> Tensor:
    """The unit normals ``(..., 3, H, W)`` of a surface with the slopes ``(..., 1, H, W)``."""
    scale = (right * right + up * up + 1).rsqrt()
    return torch.cat([-right * scale, -up * scale, scale], -3)


def normals(height: Tensor) -> Tensor:
    """Unit normals, y up, from heights in pixels with a margin of 1. Differences see a cliff."""
    return facing(*(rise / 2 for rise in differences(height)))


def reach(rows: int) -> int:
    """The margin that `occlusion` needs in a picture of so many rows."""
    return max(1, round(OCCLUSION_REACH * rows))


def horizon(height: Tensor, margin: int, angle: float) -> Tensor:
    """The steepest rise, as a tangent, seen within ``margin`` pixels in one direction (y up)."""
    rows, columns = height.shape[1] - 2 * margin, height.shape[2] - 2 * margin
    centre = height[:, margin : margin + rows, margin : margin + columns]
    steepest = torch.full_like(centre, -math.inf)
    distances = [max(1, margin * (step / _DISTANCES) ** 2) for step in range(1, _DISTANCES + 1)]
    for right, up in {(round(far * math.cos(angle)), round(far * math.sin(angle))) for far in distances}:
        other = height[:, margin - up : margin - up + rows, margin + right : margin + right + columns]
        steepest = torch.maximum(steepest, (other - centre) / math.hypot(right, up))
    return steepest


def occlusion(height: Tensor, margin: int) -> Tensor:
    """The share of an even sky's light that reaches each pixel, from heights in pixels with this margin."""
    angles = (2 * math.pi * turn / _DIRECTIONS for turn in range(_DIRECTIONS))
    # Under a horizon at elevation e, a level surface keeps cos²(e) of that direction's light.
    light = [1 / (1 + horizon(height, margin, angle).clamp(min=0) ** 2) for angle in angles]
    return torch.stack(light).mean(0)
