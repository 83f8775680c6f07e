"""Placements: homographies from a picture's uv to a shader's.

They are built in a centred frame whose unit is the image's height along both axes, so that a turn is a turn
at any aspect ratio. A placement keeps the scale at the centre, where a shader's counts are therefore taken.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from ..space import Array
from ..target import Target

# The entries of the matrix that each free axis changes, and by how much at the end of its range.
_MOVES = {
    "right": {(0, 2): 0.3},
    "up": {(1, 2): 0.3},
    "turn": {(0, 1): -0.1, (1, 0): 0.1},
    "shear": {(0, 1): 0.15},
    "widen": {(0, 0): 0.25},
    "zoom": {(0, 0): 0.25, (1, 1): 0.25},
    "yaw": {(2, 0): 0.2},
    "pitch": {(2, 1): 0.2},
}
MOVES = {
    None: (),
    "shift": ("right", "up"),
    "affine": ("right", "up", "turn", "shear", "widen", "zoom"),
    "perspective": tuple(_MOVES),
}


@dataclass(frozen=True, eq=False)
class Placer:
    """A placement ``base``, in the centred frame, followed by small free ``moves`` whose neutral is 0.5."""

    aspect: float
    moves: tuple[str, ...] = ()
    base: Array | None = None

    @property
    def dim(self) -> int:
        return len(self.moves)

    def centred(self, amounts: Array) -> Array:
        """Matrices ``(B, 3, 3)`` in the centred frame, for ``(B, dim)``."""
        matrices = np.tile(np.eye(3), (len(amounts), 1, 1))
        for move, amount in zip(self.moves, amounts.T, strict=True):
            for (row, column), reach in _MOVES[move].items():
                matrices[:, row, column] += reach * (2 * amount - 1)
        return matrices if self.base is None else matrices @ self.base

    def matrices(self, amounts: Array) -> Array | None:
        """Matrices from uv to uv, or ``None`` where nothing moves."""
        if self.base is None and (amounts == 0.5).all():
            return None
        return to_uv(self.centred(amounts), self.aspect)

    def after(self, base: Array | None) -> "Placer":
        return replace(self, base=base)


def to_uv(centred: Array, aspect: float) -> Array:
    frame = np.array([[aspect, 0, -aspect / 2], [0, 1, -0.5], [0, 0, 1]])
    return np.asarray(np.linalg.inv(frame) @ centred @ frame)


def turn(radians: float) -> Array:
    cosine, sine = math.cos(radians), math.sin(radians)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def straightened(target: Target, centred: Array) -> Target:
    """The picture as the shader's own frame sees it. What the picture does not cover has no weight."""
    width, height, device = target.width, target.height, target.image.device
    aspect = target.size[0] / target.size[1]
    x = ((torch.arange(width, device=device) + 0.5) / width - 0.5) * aspect
    y = 0.5 - (torch.arange(height, device=device)[:, None] + 0.5) / height
    across, up, depth = (float(a) * x + float(b) * y + float(c) for a, b, c in np.linalg.inv(centred))
    depth = depth.clamp(min=1e-3)
    grid = torch.stack([2 * across / depth / aspect, -2 * up / depth], -1)[None]
    weight = (grid.abs().amax(-1) <= 1).float()
    image = functional.grid_sample(target.image[None], grid, "bilinear", "border", False)[0]
    if target.weight is not None:
        shown = torch.cat([target.weight, (target.weight > 0).float()])
        shown = functional.grid_sample(shown[None], grid, "bilinear", "border", False)[0]
        weight = weight * shown[:1] * (shown[1:] > 0.999)
    return Target(image, weight, target.size)
