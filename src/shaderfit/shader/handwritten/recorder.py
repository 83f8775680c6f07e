"""Records a hand-written shader's discontinuities as it runs, as ``ir.discontinuities`` does for a graph.

The records need each argument's slopes over the picture. Forward mode would not nest inside the caller's own,
so they are differences: every point is shaded with two neighbours, one along x and one along y, and the
neighbours are made to take the point's side of each discontinuity and corner. The three are called lanes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ...ir import tensors
from ...ir.ops import Op
from ...ir.records import Records, Stairs

# How far the neighbours are, in output pixels: near enough for curves, and far enough for float32.
REACH = 0.125


def _primitive(op: str, *args: Any) -> Tensor:
    if op in (Op.MIN, Op.MAX):
        args = args[0], args[0].new_full((), args[1]) if isinstance(args[1], float) else args[1]
    return tensors.RULES[op](*args)


class Recorder:
    """An observer for ``glsl``, in a shader whose points are (batch, 3 lanes × count, ...).

    Args:
        hard: Whether steep ramps become stairs. Otherwise they keep their values and lose their slopes.
        direction: That of travel, as two (batch | 1, count); with ``None``, nothing is recorded.
    """

    def __init__(
        self,
        batch: int,
        count: int,
        like: Tensor,
        spacing: float,
        size: int,
        hard: bool,
        direction: Sequence[Tensor] | None,
    ) -> None:
        self._batch, self._count, self._hard = batch, count, hard
        self._recording = direction is not None
        start = [
            like.new_full((1, 1), value, dtype=like.dtype if index else torch.int32)
            for index, value in enumerate(Records.START)
        ]
        self.records = Records(
            _primitive, start, (direction[0], direction[1]) if direction else (0, 0), spacing, size
        )
        self.has_edges = False
        self._raised: tuple[Tensor, ...] = ()
        self._handlers: dict[str, Callable[..., Tensor]] = {
            **dict.fromkeys((Op.LT, Op.LE, Op.EQ), self._comparison),
            **dict.fromkeys((Op.FLOOR, Op.FTOI), self._cell),
            Op.DETACH: self._shared,
            **dict.fromkeys((Op.MIN, Op.MAX), self._extreme),
            Op.ABS: self._fold,
            Op.ATAN2: self._angle,
            Op.RAMP: self._ramp,
            "clamp": self._clamp,
        }

    def __call__(self, op: str, dtype: torch.dtype, *args: Tensor) -> Tensor:
        if op not in self._handlers or not args[0].is_floating_point():
            return tensors.evaluate(op, dtype, *args)
        shape = torch.broadcast_shapes(*(arg.shape for arg in args))
        if (layout := self._layout(shape)) is None:
            return tensors.evaluate(op, dtype, *args)
        if op == Op.MIN and self._raised and args[0] is self._raised[0]:
            op, args = "clamp", (*self._raised[1:], args[1])
        split, source = layout
        moved = [arg.expand(shape).reshape(split).movedim(source, (0, 1, 2)) for arg in args]
        result = (
            self._handlers[op](op, *moved).expand(moved[0].shape).movedim((0, 1, 2), source).reshape(shape)
        )
        # A clamp arrives as a max and then a min of that.
        self._raised = (result, *args) if op == Op.MAX else ()
        return result

    def _layout(self, shape: torch.Size) -> tuple[tuple[int, ...], tuple[int, int, int]] | None:
        """A reshaping that separates lanes, batch and points, and where those are; ``None`` for a uniform."""
        for dim, size in enumerate(shape):
            before, batch = shape[:dim], 1
            if size == 3 * self._count * self._batch:
                batch = self._batch
            elif size != 3 * self._count:
                continue
            elif before and before[-1] == self._batch:
                before, batch = before[:-1], self._batch
            at = len(before)
            return (*before, batch, 3, self._count, *shape[dim + 1 :]), (at + 1, at, at + 2)
        return None

    @staticmethod
    def _slopes(lanes: Tensor) -> tuple[Tensor, Tensor]:
        centre, along_x, along_y = lanes.detach()
        return (along_x - centre) / REACH, (along_y - centre) / REACH

    def _components(self, *values: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """The (batch, count) parts of (batch, count, ...) values, if they are to be recorded."""
        if self._recording:
            yield from zip(*(value[..., None].flatten(2).unbind(2) for value in values), strict=True)

    def _record(self, side: Tensor, gap: Tensor, slopes: tuple[Tensor, Tensor], counts: Tensor) -> None:
        self.has_edges = True
        # An argument with no slope changes side only at an earlier jump, which has its own record.
        counts = counts & ((slopes[0] != 0) | (slopes[1] != 0))
        cell = torch.where(counts, 2 * side.int() + 1, 0)
        for part, part_gap, slope_x, slope_y, part_counts in self._components(cell, gap, *slopes, counts):
            self.records.note_cell(part)
            self.records.offer(part_gap, (slope_x, slope_y), part_counts)

    def _shared(self, op: str, *args: Tensor) -> Tensor:
        return tensors.RULES[op](*(arg[0] for arg in args))

    def _comparison(self, op: str, a: Tensor, b: Tensor) -> Tensor:
        side, gap = self._shared(op, a, b), a - b
        self._record(side, gap[0], self._slopes(gap), torch.ones_like(side))
        return side

    def _cell(self, op: str, x: Tensor) -> Tensor:
        cell, slopes = self._shared(op, x), self._slopes(x)
        dense = self.records.is_dense(slopes)
        self._record(
            tensors.RULES[Op.FTOI](cell) if op == Op.FLOOR else cell,
            x[0] - x[0].detach().round(),
            slopes,
            ~dense,
        )
        # Averaged over many cells, a floor rises with its argument.
        return cell + torch.where(dense & x.isfinite(), x - x[0].detach(), 0.0) if op == Op.FLOOR else cell

    def _extreme(self, op: str, a: Tensor, b: Tensor) -> Tensor:
        beyond = b[0] < a[0] if op == Op.MIN else b[0] > a[0]
        return torch.where(beyond | a[0].isnan(), b, a)

    def _fold(self, op: str, x: Tensor) -> Tensor:
        # A line `abs(d) < w` may pass between two samples that are both off it. The sign of d still differs.
        for (negative,) in self._components(x[0] < 0):
            self.records.note_cell(negative.int())
        return x * x[0].detach().sign()

    def _angle(self, op: str, y: Tensor, x: Tensor) -> Tensor:
        self._record(y[0] < 0, y[0], self._slopes(y), x[0] < 0)
        # `atan(y / x)` jumps by half a turn where its argument passes through infinity.
        pole = (y[0].abs() > x[0].abs()) & (x[0] == x[1]) & (x[0] == x[2])
        inverse = 1 / torch.where(pole, y, 1.0)
        self._record(y[0] < 0, inverse[0], self._slopes(inverse), pole)
        angle = tensors.RULES[op](y, x)
        turned = angle - math.pi * ((angle - angle[0]).detach() / math.pi).round()
        # Near the origin the angle turns too quickly for a difference, so the neighbours follow its tangent.
        square = x[0] * x[0] + y[0] * y[0]
        regular = (square > 1e-30) & square.isfinite() & ~pole
        swept = (x[0] * (y - y[0]) - y[0] * (x - x[0])).detach() / square.detach()
        return torch.where(regular, angle[0] + swept, turned)

    def _stairs(self, x: Tensor, start: Tensor, end: Tensor) -> Stairs:
        gap = x - (start + end) * 0.5
        slopes = self._slopes(gap)
        stairs = self.records.stairs(gap[0], end[0] - start[0], slopes)
        self._record(stairs.tread, stairs.gap, slopes, stairs.steep)
        return stairs

    def _levelled(self, value: Tensor, steep: Tensor, tread: Tensor) -> Tensor:
        """Where a ramp is steep, its slopes are those of the ``tread`` that stands for it."""
        return torch.where(
            steep, tread if self._hard else value[0].detach() + (tread - tread.detach()), value
        )

    def _ramp(self, op: str, x: Tensor, start: Tensor, end: Tensor) -> Tensor:
        stairs = self._stairs(x, start, end)
        tread = torch.where(end[0] < start[0], 1 - stairs.height, stairs.height)
        return self._levelled(tensors.RULES[op](x, start, end), stairs.steep, tread)

    def _clamp(self, op: str, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        """``clamp(d * 1000, 0, 1)`` is a ramp too."""
        stairs = self._stairs(x, low, high)
        steep = stairs.steep & (low[0] < high[0])
        tread = low + stairs.height * torch.where(steep, high - low, 0.0)
        return self._levelled(self._extreme(Op.MIN, self._extreme(Op.MAX, x, low), high), steep, tread)
