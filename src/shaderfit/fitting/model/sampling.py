"""A few thousand points at which a shader is compared with the target, whatever the target's size.

The shader and the target are read at the same points and averaged in the same cells, so a pattern finer
than the cells adds noise to a comparison but never a false optimum.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.errors import EndlessLoop
from ..target import Target
from . import channels
from .space import Array, Space

# Where the samples of a cell lie, so that no two share a column or a row (n-rooks sampling). n of them see an
# upright or level edge just as n × n do.
_ROOKS: dict[int, tuple[int, ...]] = {1: (0,), 2: (0, 1), 4: (1, 3, 0, 2), 8: (1, 4, 7, 2, 5, 0, 3, 6)}
_ROOKS[13] = tuple(5 * i % 13 for i in range(13))
# What stands for infinity in a picture that is not clipped: sums of its square are still finite in float32.
_HUGE = 1e6
# A scan line reads at most this many pixels, however long it is.
_LINE = 384
# The side of a patch, and the multiple of which a row of cells is, to fill the native kernels' vectors.
_RUN = 16
# The side of a block. Its mean colour keeps about a tenth of the damage that JPEG does to chroma.
BLOCK = 4


class Box(NamedTuple):
    """A rectangle of whole pixels, from the top left."""

    left: int
    top: int
    width: int
    height: int


class Grid(NamedTuple):
    """S samples in each of H × W cells: ``(S, W)`` and ``(S, H)``, in pixels from the top left.

    Points that share no columns and rows are ``(S, H, W)`` in both.
    """

    columns: Array
    rows: Array


class Sampling:
    """N cells of the target, in one or more grids.

    Attributes:
        image: The target's cells, ``(C, N)``, in the channels of ``channels.planes``.
        weight: ``(N,)`` with a mean of 1, or ``None`` where all cells count alike.
        coverage: The mean of the weights before they were scaled; 0 if every cell is hidden.
        variance: The error of the best flat colour.
        cost: The number of samples in one render.
    """

    def __init__(self, target: Target, grids: Sequence[Grid]) -> None:
        self.target = target
        self.shape = grids[0].rows.shape[1], grids[0].columns.shape[-1]
        self.cost = sum(len(grid.rows) * grid.rows.shape[1] * grid.columns.shape[-1] for grid in grids)
        self._positions = [_positions(target, grid) for grid in grids]

        def cells(plane: Tensor) -> Tensor:
            return torch.cat([_gather(plane, grid).mean(1).flatten(1) for grid in grids], 1)

        self.image = torch.cat([cells(plane) for plane in channels.planes(target)])
        # Under a matched alpha, a colour counts as far as the target is opaque.
        self._opacity = None if target.alpha is None else self.image[3].sqrt()
        if self._opacity is not None:
            self.image[:3] *= self._opacity
        # Beside an HDR target nothing is clipped, but a singularity must not outweigh all the rest.
        low, high = (0.0, 1.0) if target.clipped else (2 * float(end) for end in target.image.aminmax())
        self._limits = min(low, 0.0), max(high, 1.0)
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

    def shade(self, space: Space, x: Array, clip: bool = True) -> Tensor:
        """The cells of each point of ``x``, as ``(B, C, N)``, placed and lit.

        They are as a screen shows them: NaN is black, and values are clipped if the target's are. A point at
        which the shader never ends is NaN all over, and so loses to any other.
        """
        space.work.samples += len(x) * self.cost
        try:
            with torch.no_grad():
                values = space.values(x)
                parts = [channels.shade(space.shader, values, self.target, *at) for at in self._positions]
        except EndlessLoop:
            if len(x) == 1:
                return torch.full_like(self.image[None], torch.nan)
            return torch.cat([self.shade(space, half, clip) for half in np.array_split(x, 2)])
        cells = torch.cat([part.flatten(2) for part in parts], 2) if parts[1:] else parts[0].flatten(2)
        cells = cells.expand(len(x), -1, -1).nan_to_num(0.0).contiguous()
        cells.clamp_(*(self._limits if clip else (-_HUGE, _HUGE)))
        if space.light is not None:
            width, height = self.target.size
            gains = [space.light.at(2 * u[0] / width - 1, 2 * v[0] / height - 1) for u, v in self._positions]
            cells[:, :3] *= torch.cat([gain.flatten() for gain in gains])
        if self._opacity is not None:
            cells[:, :3] *= self._opacity
        return cells


def visible_box(target: Target) -> Box:
    """The smallest box around the pixels that count."""
    if target.weight is None:
        return Box(0, 0, target.width, target.height)
    columns, rows = (target.weight[0].amax(axis).nonzero()[:, 0].tolist() for axis in (0, 1))
    return Box(columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1)


def jittered(
    target: Target, box: Box, side: int, samples: int, random: np.random.Generator, centred: bool = False
) -> Sampling:
    """About ``side``² cells over a box, with jittered samples, which may be ``centred`` in their pixels."""
    across = min(
        max(round(side * math.sqrt(box.width / box.height) / _RUN), 1) * _RUN, box.width, side * side
    )
    down = min(max(side * side // across, 1), box.height)

    def line(start: int, length: int, count: int, order: Sequence[int]) -> Array:
        within = (np.array(order)[:, None] + random.uniform(0.02, 0.98, (samples, count))) / samples
        positions: Array = start + (np.arange(count) + within) * (length / count)
        return np.floor(positions) + 0.5 if centred else positions

    columns = line(box.left, box.width, across, range(samples))
    sampling = Sampling(target, [Grid(columns, line(box.top, box.height, down, _ROOKS[samples]))])
    if samples > 1 and target.weight is not None:
        # One hidden sample hides its cell, which would leave little of a finely perforated mask.
        single = jittered(target, box, side, 1, random, centred)
        return single if sampling.coverage < 0.5 * single.coverage else sampling
    return sampling


def scanlines(
    target: Target, box: Box, samples: int | None, lines: int = 16, random: np.random.Generator | None = None
) -> Sampling:
    """A few whole rows and whole columns of pixels, which between them cross every long edge.

    Each pixel has ``samples`` × ``samples`` points, as in a render; ``None`` is four, in place of 4 × 4.
    """
    columns, rows = _spread(box.left, box.width, _LINE), _spread(box.top, box.height, _LINE)
    if len(columns) * len(rows) <= 1.5 * lines * (len(columns) + len(rows)):
        return Sampling(target, [_pixels(columns, rows, samples)])
    shift = 0.5 if random is None else random.random()
    # Lines gather where the edges are, or small shapes on a plain ground would fall between them.
    by_column, by_row = _edges(target, columns, rows)
    few_columns = columns[_by_weight(by_column, lines, shift)]
    few_rows = rows[_by_weight(by_row, lines, shift)]
    return Sampling(target, [_pixels(columns, few_rows, samples), _pixels(few_columns, rows, samples)])


def blocks(
    target: Target, box: Box, samples: int | None, side: int = 80, random: np.random.Generator | None = None
) -> Sampling:
    """About ``side``² pixels, in squares of ``BLOCK`` that gather where the edges are."""
    columns, rows = _spread(box.left, box.width, _LINE), _spread(box.top, box.height, _LINE)
    shift = 0.5 if random is None else random.random()

    def runs(start: int, length: int, line: Array, edges: Array, pixels: int) -> Array:
        if length < BLOCK:
            return start + np.arange(length)
        if length <= pixels:
            firsts = np.arange(0, length, BLOCK)
        else:
            firsts = (line[_by_weight(edges, pixels // BLOCK, shift)] - start) // BLOCK * BLOCK
        return np.ravel(start + np.minimum(firsts, length - BLOCK)[:, None] + np.arange(BLOCK))

    by_column, by_row = _edges(target, columns, rows)
    across = max(round(side * math.sqrt(box.width / box.height) / _RUN), 1) * _RUN
    columns = runs(box.left, box.width, columns, by_column, across)
    rows = runs(box.top, box.height, rows, by_row, max(side * side // len(columns), BLOCK))
    return Sampling(target, [_pixels(columns, rows, samples)])


def where_wrong(
    target: Target, box: Box, space: Space, x: Array, count: int, random: np.random.Generator
) -> Sampling:
    """Scattered pixels, of which about half lie where the picture at ``x`` is wrong (importance sampling)."""
    columns, rows = _spread(box.left, box.width, _LINE // 2), _spread(box.top, box.height, _LINE // 2)
    whole = Sampling(target, [_pixels(columns, rows, 1)])
    squares = (whole.shade(space, x[None])[0].nan_to_num() - whole.image).square().mean(0)
    errors = (squares if whole.weight is None else squares * whole.weight).sqrt().double().cpu().numpy()
    density = errors + errors.mean() + 1e-12
    total = np.cumsum(density)
    chosen = np.searchsorted(
        total, (np.arange(count) + random.random(count)) * (0.999999 * total[-1] / count)
    )
    row, column = np.divmod(chosen.reshape(1, 1, -1), len(columns))
    found = Sampling(target, [Grid(columns[column] + 0.5, rows[row] + 0.5)])
    weight = found.image.new_tensor(1 / density[chosen]) * (1 if found.weight is None else found.weight)
    found.weight = weight / weight.mean().clamp(min=1e-30)
    return found


def patches(target: Target, box: Box, samples: int | None, side: int = 320) -> Sampling:
    """Every pixel of a small picture, or patches from all over a large one, which keep its spectrum."""

    def runs(start: int, length: int) -> Array:
        if length <= side:
            return start + np.arange(length)
        firsts = np.linspace(start, start + length - _RUN, side // _RUN).astype(np.int64)
        return (firsts[:, None] + np.arange(_RUN)).ravel()

    return Sampling(target, [_pixels(runs(box.left, box.width), runs(box.top, box.height), samples)])


def lattice(target: Target, box: Box, samples: int, side: int = 320) -> Sampling:
    """Every pixel of a small picture, or where rows and columns from all over a large one cross."""
    columns, rows = _spread(box.left, box.width, side), _spread(box.top, box.height, side)
    return Sampling(target, [_pixels(columns, rows, samples)])


def every_pixel(target: Target, samples: int) -> Sampling:
    """The whole picture, with ``samples`` points in each pixel: 1, 2, 4 or 8."""
    return Sampling(target, [_rooks(np.arange(target.width), np.arange(target.height), samples)])


def _spread(start: int, length: int, count: int) -> Array:
    """Up to ``count`` pixels, from all along a length."""
    return start + (np.arange(length) if length <= count else _by_weight(np.ones(length), count, 0.5))


def _edges(target: Target, columns: Array, rows: Array) -> tuple[Array, Array]:
    """How much of the picture's detail lies in each of these columns, and in each of these rows."""
    grid = _pixels(columns, rows, 1)
    image = _gather(target.image, grid)[:, 0]
    edges = (
        image.diff(dim=1, prepend=image[:, :1]).abs() + image.diff(dim=2, prepend=image[..., :1]).abs()
    ).sum(0)
    if target.weight is not None:
        edges = (edges + edges.mean()) * _gather(target.weight, grid)[0, 0]
    return edges.sum(0).cpu().numpy(), edges.sum(1).cpu().numpy()


def _by_weight(weights: Array, count: int, shift: float) -> Array:
    """An index from each equal share of the weights, at irregular places so as to match no period."""
    total = np.cumsum(weights.astype(float) + 0.3 * weights.mean() + 1e-12)
    index = np.arange(count)
    within = (shift + index * index * 0.6180339887) % 1.0
    chosen: Array = np.searchsorted(total, (index + within) * (0.999999 * total[-1] / count))
    return chosen


def _pixels(columns: Array, rows: Array, samples: int | None) -> Grid:
    if samples is None:
        return _rooks(columns, rows, 4)
    line = (np.arange(samples)[:, None] + 0.5) / samples
    return Grid(columns + np.tile(line, (samples, 1)), rows + np.repeat(line, samples, 0))


def _rooks(columns: Array, rows: Array, count: int) -> Grid:
    across, down = np.arange(count)[:, None], np.array(_ROOKS[count])[:, None]
    return Grid(columns + (across + 0.5) / count, rows + (down + 0.5) / count)


def _positions(target: Target, grid: Grid) -> tuple[Tensor, Tensor]:
    """``gl_FragCoord`` in the user's picture, of which the target may be a reduced copy."""
    width, height = target.size
    x, y = grid.columns * (width / target.width), height - grid.rows * (height / target.height)
    if x.ndim == 2:
        x, y = x[:, None, :], y[:, :, None]
    return target.image.new_tensor(x), target.image.new_tensor(y)


def _gather(image: Tensor, grid: Grid) -> Tensor:
    """The pixel under each sample, ``(C, S or 1, H, W)``."""
    columns, rows = (torch.from_numpy(line.astype(np.int64)).to(image.device) for line in grid)
    if columns.dim() == 3:
        return image[:, rows, columns]
    if bool((columns == columns[0]).all()) and bool((rows == rows[0]).all()):
        columns, rows = columns[:1], rows[:1]
    if len(rows) == 1:
        return image.index_select(1, rows[0]).index_select(2, columns[0])[:, None]
    return image[:, rows[:, :, None], columns[:, None, :]]
