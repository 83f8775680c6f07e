"""Finds boards or pavers that lie two ways: in herringbone, or in squares that turn by turns."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage

from .expressions import (
    POSITION,
    Expression,
    Variable,
    call,
    matrix,
    vector,
)
from .lattice import Peaks
from .matching import TRUER, Cell, Outlines, found_at
from .picture import Picture
from .spectrum import Array
from .structures import Structure, advanced, counted, named

# The correlation with the picture's mean repeat that a parquet needs.
_FAINTEST = 0.3
# How far the bands of a parquet may be from the diagonal of its boards.
_ASKEW = math.radians(8)
# Boards narrower than this many pixels are grain.
_NARROWEST = 4.0


@dataclass(frozen=True)
class _Pattern:
    """``wave`` is the frequency of the bands of boards that lie one way, in cycles per pixel."""

    wave: Array
    ratio: int
    squares: bool

    @property
    def width(self) -> float:
        return float(math.sqrt(0.5) / np.hypot(*self.wave) / self.ratio)

    def shape(self, rows: int) -> Array:
        axes = np.array([[-self.wave[1], self.wave[0]], self.wave])
        return np.asarray(rows * axes * [[1 if self.squares else self.ratio], [1]])

    def piece(self, shape: Expression, offset: Expression) -> Variable:
        return named(call("parquet", POSITION, shape, offset, float(self.ratio), self.squares, 1))


def by_grain(picture: Picture, outlines: Outlines) -> Structure | None:
    """Boards that lie two ways show as bands or squares in the direction of the picture's edges."""
    right, up = outlines.slopes[0], -outlines.slopes[1]
    tensor = ndimage.gaussian_filter((right + 1j * up) ** 2, (0, 2, 2)).sum(0)
    direction = tensor / (np.abs(tensor) + np.median(np.abs(tensor)) + 1e-12)
    angle = float(np.angle((direction**2)[outlines.shown].sum())) / 4
    along = np.real(direction * np.exp(-2j * angle))
    peaks = Peaks(along[None], outlines.shown)
    if not len(peaks.found) or peaks.shares[0] < 0.1:
        return None
    wave = peaks.found[0]
    if abs((math.atan2(wave[1], wave[0]) - angle) % (math.pi / 2) - math.pi / 4) > _ASKEW:
        return None
    # Herringbone lies in bands along one diagonal. Squares have bands as strong along the other.
    squares = any(_at_right_angles(wave, other) for other in peaks.found[peaks.shares > peaks.shares[0] / 2])
    patterns = (_Pattern(wave, ratio, squares) for ratio in range(2, 11))
    return _best(picture, np.stack([outlines.edges, along]), patterns, angle)


def by_joints(picture: Picture, outlines: Outlines, peaks: Peaks) -> Structure | None:
    """Pavers have no grain, but their joints lie on a square grid, which gives two peaks at right angles."""
    for first, second in itertools.combinations(sorted(peaks.found[:6], key=np.linalg.norm), 2):
        if _at_right_angles(first, second):
            ways = ((1, False), (-1, False), (1, True))
            patterns = (
                _Pattern((first + sign * second) / (2 * ratio), ratio, squares)
                for (sign, squares), ratio in itertools.product(ways, (2, 3, 4))
            )
            if (paving := _best(picture, outlines.edges[None], patterns, 0.0)) is None:
                return None
            grid = _best(picture, outlines.edges[None], [_Pattern((first + second) / 2, 1, True)], 0.0)
            return paving if grid and outlines.explained(paving) > TRUER * outlines.explained(grid) else None
    return None


def _at_right_angles(first: Array, second: Array) -> bool:
    """Whether one frequency is the other turned by a quarter."""
    turned = np.array([-first[1], first[0]])
    return bool(min(np.hypot(*(second - sign * turned)) for sign in (1, -1)) < 0.03 * np.hypot(*first))


def _best(picture: Picture, planes: Array, patterns: Iterable[_Pattern], angle: float) -> Structure | None:
    """``planes`` are the edges and, if the boards have a grain, how much it runs at ``angle``."""
    options = []
    for pattern in (pattern for pattern in patterns if pattern.width > _NARROWEST):
        shape, ratio = pattern.shape(picture.rows), pattern.ratio
        cell = Cell(picture, shape)
        piece = cell.draw(pattern.piece(matrix(shape), vector(0, 0)))
        facing = ((piece["right"] + 1j * piece["up"]) ** 2 * np.exp(-2j * angle)).real
        at_ends = piece["place"][:1].abs() * ratio > ratio / 2 - 0.5 + piece["place"][1:].abs()
        joints = torch.exp(-piece["edge"] * picture.rows / 1.5)
        template = torch.cat([joints, facing * torch.where(at_ends, -1, 1)])
        options.append((*cell.match(planes, template[: len(planes)]), pattern))
    if not options or (best := max(options, key=lambda option: option[1]))[1] < _FAINTEST:
        return None
    offset, evidence, pattern = best
    shape = pattern.shape(picture.rows)
    boards = shape * [[pattern.ratio if pattern.squares else 1], [1]]
    where = advanced("offset", offset, "range(0, 1)", "Where the pattern lies, in repeats.")
    found = found_at(picture, pattern.piece(matrix(shape), vector(*offset)))
    size = pattern.ratio * pattern.width, pattern.width
    return Structure("parquet", pattern.piece(counted(picture, shape, boards), where), size, found, evidence)
