"""Finds boards or pavers that lie two ways: in herringbone, or in squares that turn by turns."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage

from ..fitting.photo.courses import Courses
from .fields import flat
from .lattice import Peaks
from .matching import TRUER, Cell, Outlines, found_at
from .model import Field
from .picture import Picture
from .spectrum import Array
from .structures import Layout, counted

# The correlation with the picture's mean repeat that a parquet needs.
_FAINTEST = 0.3
# How far the bands of a parquet may be from the diagonal of its boards.
_ASKEW = math.radians(8)
# Boards narrower than this many pixels are grain.
_NARROWEST = 4.0
# A repeat is matched at up to this many points along it. With fewer, thin joints fall between them.
_LONGEST_REPEAT = 400
# Courses that are wider than this many pixels may be part of a herringbone, at these shares of their width.
_LARGE, _WIDTHS = 50.0, (0.98, 1.0, 1.02)
# So few joints correlate more by chance, and need this.
_FAINTEST_OF_FEW = 0.35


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

    def pieces(self, rows: int, offset: tuple[float, ...] = (0.0, 0.0)) -> Field:
        inputs = {
            "shape": flat(self.shape(rows)),
            "offset": offset,
            "ratio": self.ratio,
            "squares": self.squares,
        }
        return Field("piece", "parquet", self.width / rows, inputs, 1)


def by_grain(picture: Picture, outlines: Outlines) -> Layout | None:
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


def by_joints(picture: Picture, outlines: Outlines, peaks: Peaks) -> Layout | None:
    """Pavers have no grain, but their joints lie on a square grid, which gives two peaks at right angles."""
    for first, second in itertools.combinations(sorted(peaks.found[:6], key=np.linalg.norm), 2):
        if _at_right_angles(first, second):
            ways = ((1, False), (-1, False), (1, True))
            patterns = (
                _Pattern((first + sign * second) / (2 * ratio), ratio, squares)
                for (sign, squares), ratio in itertools.product(ways, (2, 3, 4))
            )
            paving = _best(picture, outlines.edges[None], patterns, 0.0)
            return paving and _unless_a_grid(picture, outlines, paving, (first + second) / 2)
    return None


def by_tracing(picture: Picture, outlines: Outlines, courses: Courses) -> Layout | None:
    """A few large boards in herringbone have no peaks, but those that lie one way are traced as courses."""
    if math.isinf(courses.length) or courses.thickness < _LARGE:
        return None
    turns = courses.angle + np.array([1, -1]) * math.pi / 4
    ways = np.stack([np.cos(turns), np.sin(turns)], 1) * math.sqrt(0.5) / courses.thickness

    def of_ratio(ratio: int) -> Layout | None:
        patterns = (_Pattern(way / (ratio * share), ratio, False) for way in ways for share in _WIDTHS)
        return _best(picture, outlines.edges[None], patterns, 0.0)

    # Short boards repeat more often, which raises their correlation. So that cannot choose the length.
    best = max(map(of_ratio, (2, 3, 4, 5)), key=outlines.explained)
    if best is None or best.evidence < _FAINTEST_OF_FEW:
        return None
    return _unless_a_grid(picture, outlines, best, ways[0] * courses.thickness / best.size[1])


def _unless_a_grid(picture: Picture, outlines: Outlines, paving: Layout, wave: Array) -> Layout | None:
    """Most joints of square tiles are a parquet's too. ``wave`` is that of their diagonals."""
    grid = _best(picture, outlines.edges[None], [_Pattern(wave, 1, True)], 0.0)
    return paving if grid and outlines.explained(paving) > TRUER * outlines.explained(grid) else None


def _at_right_angles(first: Array, second: Array) -> bool:
    """Whether one frequency is the other turned by a quarter."""
    turned = np.array([-first[1], first[0]])
    return bool(min(np.hypot(*(second - sign * turned)) for sign in (1, -1)) < 0.03 * np.hypot(*first))


def _best(picture: Picture, planes: Array, patterns: Iterable[_Pattern], angle: float) -> Layout | None:
    """``planes`` are the edges and, if the boards have a grain, how much it runs at ``angle``."""
    options = []
    for pattern in (pattern for pattern in patterns if pattern.width > _NARROWEST):
        cell = Cell(picture, pattern.shape(picture.rows), _LONGEST_REPEAT)
        parts = cell.draw(pattern.pieces(picture.rows))
        joints = torch.exp(-parts["outline"][0] * pattern.width / 1.5)
        # The boards that do not take the odd turn run half a right angle from the pattern's first axis.
        lying = math.atan2(pattern.wave[0], -pattern.wave[1]) + math.pi / 4
        template = torch.stack([joints, parts["tones"][3].sign() * math.cos(2 * (lying - angle))])
        options.append((*cell.match(planes, template[: len(planes)]), pattern))
    if not options or (best := max(options, key=lambda option: option[1]))[1] < _FAINTEST:
        return None
    offset, evidence, pattern = best
    shape, pieces = pattern.shape(picture.rows), pattern.pieces(picture.rows, tuple(offset))
    boards = shape * [[pattern.ratio if pattern.squares else 1], [1]]
    others = {name: value for name, value in pieces.inputs.items() if name != "shape"}
    structure = counted(picture, "parquet", shape, boards, **others)
    structure = replace(structure, pieces=replace(structure.pieces, size=pieces.size), aspect=pattern.ratio)
    size = pattern.ratio * pattern.width, pattern.width
    return Layout("parquet", structure, size, found_at(picture, pieces), evidence)
