"""A few thousand points at which a shader is compared with the target, whatever the target's size.

The shader and the target are read at the same points and averaged in the same cells, so a pattern finer
than the cells adds noise to a comparison but never a false optimum.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .space import Array, Space
from .target import Target

if TYPE_CHECKING:
    from ..kernels.values import Values
    from ..shader.base import BaseShader

# Where the samples of a cell lie, so that no two share a column or a row. Four of them see an upright or
# level edge just as 4 × 4 do.
_ROOKS = {1: (0,), 2: (0, 1), 4: (1, 3, 0, 2), 13: tuple(5 * i % 13 for i in range(13))}


class Box(NamedTuple):
    """A rectangle of whole pixels, from the top left."""

    left: int
    top: int
    width: int
    height: int


class Grid(NamedTuple):
    """S samples in each of H × W cells: ``(S, W)`` and ``(S, H)``, in pixels from the top left."""

    columns: Array
    rows: Array


class Lens:
    """N cells of the target, in one or more grids.

    Attributes:
        image: The target's cells, ``(3, N)``.
        weight: ``(N,)`` with a mean of 1, or ``None`` where all cells count alike.
        coverage: The mean of the weights before they were scaled; 0 if every cell is hidden.
        variance: The error of the best flat colour.
        cost: The number of samples in one render.
    """

    def __init__(self, target: Target, grids: Sequence[Grid]) -> None:
        self.size = target.size
        self.shape = grids[0].rows.shape[1], grids[0].columns.shape[1]
        self.cost = sum(grid.columns.size * grid.rows.shape[1] for grid in grids)
        self._positions = [_positions(target, grid) for grid in grids]
        self.image = torch.cat([_gather(target.image, grid).mean(1).flatten(1) for grid in grids], 1)
        self.cells = self.image.shape[1]
        self.weight, self.coverage = None, 1.0
        if target.weight is not None:
            weight = torch.cat([_gather(target.weight, grid).amin(1).flatten() for grid in grids])
            self.coverage = float(weight.mean())
            self.weight = weight / (self.coverage or 1.0)
        self.variance = float(self.average((self.image - self.average(self.image)[:, None]).square()).mean())

    def average(self, values: Tensor) -> Tensor:
        """The weighted mean over the last dimension."""
        return (values if self.weight is None else values * self.weight).mean(-1)

    def shade(self, space: Space, x: Array) -> Tensor:
        """The cells of each point of ``x``, as ``(B, 4, N)``."""
        return self.draw(space.shader, space.values(x))

    def draw(self, shader: "BaseShader", values: "Values") -> Tensor:
        with torch.no_grad():
            parts = [shader._shade(values, *at, self.size).flatten(2) for at in self._positions]
        return (parts[0] if len(parts) == 1 else torch.cat(parts, 2)).contiguous()


def visible_box(target: Target) -> Box:
    """The smallest box around the pixels that count."""
    if target.weight is None:
        return Box(0, 0, target.width, target.height)
    columns, rows = (target.weight[0].amax(axis).nonzero()[:, 0].tolist() for axis in (0, 1))
    return Box(columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1)


def window(target: Target, box: Box, side: int, samples: int, random: np.random.Generator) -> Lens:
    """About ``side``² cells over a box, with jittered samples."""
    across = min(max(round(side * math.sqrt(box.width / box.height) / 16), 1) * 16, box.width, side * side)
    down = min(max(side * side // across, 1), box.height)

    def line(start: int, length: int, count: int, order: Sequence[int]) -> Array:
        within = (np.array(order)[:, None] + random.uniform(0.02, 0.98, (samples, count))) / samples
        positions: Array = start + (np.arange(count) + within) * (length / count)
        return positions

    columns = line(box.left, box.width, across, range(samples))
    lens = Lens(target, [Grid(columns, line(box.top, box.height, down, _ROOKS[samples]))])
    if samples > 1 and target.weight is not None:
        # One hidden sample hides its cell, which would leave little of a finely perforated mask.
        single = window(target, box, side, 1, random)
        return single if lens.coverage < 0.5 * single.coverage else lens
    return lens


def plaid(
    target: Target, box: Box, samples: int | None, lines: int = 16, random: np.random.Generator | None = None
) -> Lens:
    """A few whole rows and whole columns of pixels, which between them cross every long edge.

    Each pixel has ``samples`` × ``samples`` points, as in a render; ``None`` is a cheap likeness of 4 × 4.
    """
    columns, rows = _spread(box.left, box.width, 384), _spread(box.top, box.height, 384)
    if len(columns) * len(rows) <= 1.5 * lines * (len(columns) + len(rows)):
        return Lens(target, [_pixels(columns, rows, samples)])
    shift = 0.5 if random is None else random.random()
    # Lines gather where the edges are, or small shapes on a plain ground would fall between them.
    grid = _pixels(columns, rows, 1)
    image = _gather(target.image, grid)[:, 0]
    edges = (
        image.diff(dim=1, prepend=image[:, :1]).abs() + image.diff(dim=2, prepend=image[..., :1]).abs()
    ).sum(0)
    if target.weight is not None:
        edges = (edges + edges.mean()) * _gather(target.weight, grid)[0, 0]
    few_columns = columns[_by_weight(edges.sum(0).cpu().numpy(), lines, shift)]
    few_rows = rows[_by_weight(edges.sum(1).cpu().numpy(), lines, shift)]
    return Lens(target, [_pixels(columns, few_rows, samples), _pixels(few_columns, rows, samples)])


def mosaic(target: Target, box: Box, samples: int | None, side: int = 320) -> Lens:
    """Every pixel of a small picture, or patches of 16 × 16 pixels from all over a large one."""

    def runs(start: int, length: int) -> Array:
        if length <= side:
            return start + np.arange(length)
        firsts = np.linspace(start, start + length - 16, side // 16).astype(np.int64)
        return (firsts[:, None] + np.arange(16)).ravel()

    return Lens(target, [_pixels(runs(box.left, box.width), runs(box.top, box.height), samples)])


def _spread(start: int, length: int, count: int) -> Array:
    """Up to ``count`` pixels, from all along a length."""
    return start + (np.arange(length) if length <= count else _by_weight(np.ones(length), count, 0.5))


def _by_weight(weights: Array, count: int, shift: float) -> Array:
    """An index from each equal share of the weights, at irregular places so as to match no period."""
    total = np.cumsum(weights.astype(float) + 0.3 * weights.mean() + 1e-12)
    index = np.arange(count)
    within = (shift + index * index * 0.6180339887) % 1.0
    chosen: Array = np.searchsorted(total, (index + within) * (0.999999 * total[-1] / count))
    return chosen


def _pixels(columns: Array, rows: Array, samples: int | None) -> Grid:
    if samples is None:
        across, down = (np.arange(4) + 0.5) / 4, (np.array(_ROOKS[4]) + 0.5) / 4
    else:
        line = (np.arange(samples) + 0.5) / samples
        across, down = np.tile(line, samples), np.repeat(line, samples)
    return Grid(columns + across[:, None], rows + down[:, None])


def _positions(target: Target, grid: Grid) -> tuple[Tensor, Tensor]:
    """``gl_FragCoord`` in the user's picture, of which the target may be a reduced copy."""
    width, height = target.size
    x, y = grid.columns * (width / target.width), height - grid.rows * (height / target.height)
    return target.image.new_tensor(x)[:, None, :], target.image.new_tensor(y)[:, :, None]


def _gather(image: Tensor, grid: Grid) -> Tensor:
    """The pixel under each sample, ``(C, S or 1, H, W)``."""
    columns, rows = (torch.from_numpy(line.astype(np.int64)).to(image.device) for line in grid)
    if bool((columns == columns[0]).all()) and bool((rows == rows[0]).all()):
        columns, rows = columns[:1], rows[:1]
    if len(rows) == 1:
        return image.index_select(1, rows[0]).index_select(2, columns[0])[:, None]
    return image[:, rows[:, :, None], columns[:, None, :]]
