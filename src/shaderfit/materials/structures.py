"""A division of a picture into pieces, its controls, and the two kinds of stones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from .expressions import (
    POSITION,
    Control,
    Expression,
    Variable,
    call,
    control,
    diagonal,
    let,
    matrix,
    vector,
)
from .fields import SKEW, UNSKEW, Matter
from .picture import Picture
from .spectrum import Array

GROUP = "group(Structure)"


@dataclass(frozen=True, eq=False)
class Structure:
    """A division into pieces.

    Attributes:
        kind: ``"courses"``, ``"lattice"``, ``"parquet"``, ``"stones"`` or ``"pile"``.
        piece: The ``Piece`` at each point.
        size: The length and the width of a piece, in pixels.
        found: The members of the picture's own pieces, and their ``"number"``, where they could be located.
        evidence: How much of the picture they explain, from 0 to about 1.
        light_joints: For pieces that were not located, whether their joints are tried light or dark.
    """

    kind: str
    piece: Variable
    size: tuple[float, float]
    found: Mapping[str, Tensor] | None = None
    evidence: float = 0.0
    light_joints: bool = False

    def repeats(self, other: "Structure", count: int = 1) -> bool:
        """Whether a piece has about the area of so many of the other's."""
        return 0.85 < math.prod(self.size) / (count * math.prod(other.size)) < 1.25


def stones(picture: Picture, matter: Matter, spacing: float, light_joints: bool) -> Structure:
    """Irregular stones that fit together, ``spacing`` pixels apart."""
    shape = SKEW @ matter.shape(spacing, 0, spacing / 3)
    irregular = control("float", "irregular", 1.0, f"range(0, 1) {GROUP}", "How much the stones differ.")
    shaped = counted(picture, shape)
    piece = call(
        "cells",
        _wobbled(matter, spacing),
        shaped,
        matrix(UNSKEW),
        vector(0, 0),
        irregular,
        1,
    )
    return Structure("stones", named(piece), (spacing, spacing), light_joints=light_joints)


def pile(picture: Picture, matter: Matter, spacing: float, roundness: float) -> Structure:
    """Loose stones that lie on each other."""
    shaped = counted(picture, matter.shape(spacing, 0, spacing / 3))
    rounded = control(
        "float", "roundness", roundness, f"range(0, 1) {GROUP}", "From broken stones to pebbles."
    )
    piece = call("pile", _wobbled(matter, spacing), shaped, vector(0.84, 0.65), rounded, 1)
    return Structure("pile", named(piece), (spacing, spacing))


def _wobbled(matter: Matter, spacing: float) -> Expression:
    wobble = control("float", "wobble", 0.5, f"range(0, 3) {GROUP}", "How much the outlines bend.")
    return POSITION + wobble * matter.bend(spacing / 2)


def counted(picture: Picture, shape: Array, pieces: Array | None = None) -> Expression:
    """``shape`` as a matrix that follows the controls for the rows and the columns of its ``pieces``."""
    basis = np.linalg.inv(shape if pieces is None else pieces)
    steps = (basis @ [[1, 0, 1, 1], [0, 1, 1, -1]]).T
    level = min(
        steps,
        key=lambda step: abs(step[1]) / np.hypot(*step) + 0.05 * np.hypot(*step) / np.hypot(*basis).min(),
    )
    columns = picture.columns / picture.rows / np.hypot(*level)
    rows = np.hypot(*level) / abs(np.linalg.det(basis))
    counts = count_controls(picture, rows, columns, whole=False)
    return matrix(shape / [columns, rows]) * diagonal(counts[1], counts[0])


def count_controls(
    picture: Picture, rows: float, columns: float, whole: bool = True
) -> tuple[Control, Control]:
    def count(name: str, value: float, side: str) -> Control:
        value = max(1, round(value)) if whole and picture.tileable else value
        hints = f"range({min(1.0, value):.2g}, {math.ceil(max(4 * value, 8))}) log {GROUP}"
        return control("float", name, value, hints, f"Pieces over the {side} of the photograph.")

    return count("rows", rows, "height"), count("columns", columns, "width")


def advanced(name: str, default: Any, hints: str, doc: str) -> Control:
    return control(
        "float" if np.isscalar(default) else "vec2", name, default, f"{hints} {GROUP} advanced", doc
    )


def named(piece: Expression) -> Variable:
    return let("Piece", "piece", piece, "Structure")
