"""A hand-written shader with values bound to it."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ...edges.field import Field, Ramps
from ...glsl._primitives import observer
from ...ir.records import Probe
from ...kernels.values import Values
from .recorder import REACH, Recorder

# The recorder knows the points' dimension by its size, so that is made an unlikely one.
_FEWEST_POINTS = 101


class HandwrittenField(Field):
    """``color`` takes uv as (B, N, 2) to RGBA as (B, N, 4)."""

    def __init__(
        self, color: Callable[[Tensor], Tensor], values: Values, size: tuple[int, int], spacing: float
    ) -> None:
        super().__init__(spacing)
        self._color, self._size = color, size
        self._count, self._placement = values.count, values.placement
        self._has_edges = True

    def _at(self, x: Tensor, y: Tensor, recorder: Recorder | None) -> Tensor:
        """The colours (B, N, 4) at (B, N) positions."""
        u, v = x / self._size[0], y / self._size[1]
        if self._placement is not None:
            rows = self._placement.to(x)[..., None].unbind(1)
            u, v, *w = (row[:, 0] * u + (row[:, 1] * v + row[:, 2]) for row in rows)
            u, v = (u / w[0], v / w[0]) if w else (u, v)
        token = observer.set(recorder)
        try:
            return self._color(torch.stack([u, v], -1))
        finally:
            observer.reset(token)

    def _points(self, *parts: Tensor) -> tuple[torch.Size, list[Tensor]]:
        """The shape to which ``parts`` broadcast, with the batch first, and each as (B, N)."""
        shape = torch.broadcast_shapes(
            *(part.shape for part in parts), (self._count, *[1] * (parts[0].dim() - 1))
        )
        return shape, [part.expand(shape).flatten(1) for part in parts]

    def _recorded(self, points: list[Tensor], hard: bool) -> tuple[Tensor, list[Tensor]]:
        """The colours at ``points``: x, y and perhaps a direction. With a direction, the records are kept."""
        batch, count = points[0].shape
        padded = max(count, _FEWEST_POINTS) | 1
        padded += 2 * (3 * padded == batch)
        x, y, *direction = (torch.cat([part, part[:, -1:].expand(-1, padded - count)], 1) for part in points)
        recorder = Recorder(batch, padded, x, self.spacing, max(self._size), hard, direction or None)
        color = self._at(torch.cat([x, x + REACH, x], 1), torch.cat([y, y, y + REACH], 1), recorder)
        self._has_edges = recorder.has_edges
        return color[:, :count], [part.expand(batch, padded)[:, :count] for part in recorder.records.state]

    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        shape, points = self._points(x, y)
        if ramps == "exact" or not math.prod(shape):
            color = self._at(points[0], points[1], None)
        else:
            color = self._recorded(points, ramps == "hard")[0]
        return color.reshape(*shape, 4).mean(1).movedim(-1, 1)

    def has_edges(self, *, moving: bool) -> bool:
        # Python code shows its discontinuities only by running, so this is as of the last run.
        return self._has_edges

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        shape, points = self._points(x, y, *direction)
        color, records = self._recorded(points, hard=True)
        return Probe._make([*(part.reshape(shape) for part in records), color.reshape(*shape, 4).unbind(-1)])
