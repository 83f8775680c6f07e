"""A division of a picture into pieces, as it is seen or guessed there."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor

from .fields import flat
from .model import Field, Structure
from .picture import Picture
from .spectrum import Array

# A piece this many times as long as wide is a board.
_BOARD = 5.0
# The kinds whose pieces do not fit together.
LOOSE = "pile", "debris", "cobbles"


@dataclass(frozen=True, eq=False)
class Layout:
    """Attributes:
    kind: ``"courses"``, ``"lattice"``, ``"parquet"``, ``"rubble"``, ``"stones"``, ``"cobbles"``,
        ``"pile"`` or ``"debris"``.
    size: The length and the width of a piece, in pixels.
    found: The parts of the picture's own pieces, and their ``"number"``, where they could be located.
    evidence: How much of the picture they explain, from 0 to about 1.
    light_joints, wide_joints: How the joints of pieces that were not located are tried.
    straightened: The picture that ``found`` lies on, if the pattern bends and that is not the target.
    wooden: Whether they are of wood, and so are boards however short they are.
    """

    kind: str
    structure: Structure
    size: tuple[float, float]
    found: Mapping[str, Tensor] | None = None
    evidence: float = 0.0
    light_joints: bool = False
    wide_joints: bool = False
    straightened: Picture | None = None
    wooden: bool = False

    @property
    def located(self) -> bool:
        """Whether its pieces were found in the picture, and not guessed."""
        return self.found is not None

    @property
    def is_loose(self) -> bool:
        return self.kind in LOOSE

    @property
    def is_boarded(self) -> bool:
        return self.wooden or self.size[0] > _BOARD * self.size[1]

    def repeats(self, other: Layout, count: int = 1) -> bool:
        """Whether a piece has about the area of so many of the other's."""
        return 0.85 < math.prod(self.size) / (count * math.prod(other.size)) < 1.25

    def warped(self, warp: Mapping[str, float]) -> Layout:
        pieces = replace(self.structure.pieces, warp={**self.structure.pieces.warp, **warp})
        return replace(self, structure=replace(self.structure, pieces=pieces))

    def distance(self) -> Tensor:
        """From each of the picture's pixels to the nearest joint, in pixels."""
        assert self.found is not None
        outline = self.found["outline"]
        return outline[0] * outline[3] * outline.shape[1]


def counted(
    picture: Picture, kind: str, shape: Array, pieces: Array | None = None, **inputs: Any
) -> Structure:
    """A structure on the lattice ``shape``, with the rows and columns that its ``pieces`` lie in."""
    basis = np.linalg.inv(shape if pieces is None else pieces)
    steps = (basis @ [[1, 0, 1, 1], [0, 1, 1, -1]]).T
    level = min(
        steps,
        key=lambda step: abs(step[1]) / np.hypot(*step) + 0.05 * np.hypot(*step) / np.hypot(*basis).min(),
    )
    columns = float(picture.columns / picture.rows / np.hypot(*level))
    rows = float(np.hypot(*level) / abs(np.linalg.det(basis)))
    inputs["shape"] = flat(shape / [columns, rows])
    return Structure(Field("piece", kind, abs(np.linalg.det(shape)) ** -0.5, inputs, 1), rows, columns)
