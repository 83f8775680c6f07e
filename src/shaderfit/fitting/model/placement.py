"""Placements: homographies from a picture's uv to a shader's.

They are built in a centred frame whose unit is the image's height along both axes, so that a turn is a turn
at any aspect ratio. A placement keeps the scale at the centre, where a shader's counts are therefore taken.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..solvers.domain import Array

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

    aspect: float = 1.0
    moves: tuple[str, ...] = ()
    base: Array | None = None

    @classmethod
    def holding(cls, matrix: Array) -> Placer:
        """One that stays at a matrix from uv to uv."""
        return cls(base=cls().from_uv(np.asarray(matrix)))

    def centred(self, amounts: Array) -> Array:
        """Matrices ``(B, 3, 3)`` in the centred frame, for ``(B, len(moves))``."""
        matrices = np.tile(np.eye(3), (len(amounts), 1, 1))
        for move, amount in zip(self.moves, amounts.T, strict=True):
            for (row, column), reach in _MOVES[move].items():
                matrices[:, row, column] += reach * (2 * amount - 1)
        return matrices if self.base is None else matrices @ self.base

    def matrices(self, amounts: Array) -> Array | None:
        """Matrices from uv to uv, or ``None`` where nothing moves."""
        if self.base is None and (amounts == 0.5).all():
            return None
        return np.asarray(np.linalg.inv(self._frame) @ self.centred(amounts) @ self._frame)

    def after(self, base: Array | None) -> Placer:
        return replace(self, base=base)

    def from_uv(self, matrix: Array) -> Array:
        """A matrix from uv to uv, in the centred frame."""
        return np.asarray(self._frame @ matrix @ np.linalg.inv(self._frame))

    @property
    def _frame(self) -> Array:
        return np.array([[self.aspect, 0, -self.aspect / 2], [0, 1, -0.5], [0, 0, 1]])


def turn(radians: float) -> Array:
    cosine, sine = math.cos(radians), math.sin(radians)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
