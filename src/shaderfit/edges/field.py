"""What the edge search needs of a shader, and the step that finds one crossing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from ..ir.records import Probe
from ..view import View

# How narrow ramps are drawn: as written; as written but with no slope, which edge terms supply; or as steps.
Ramps = Literal["exact", "level", "hard"]

BISECTIONS = 8
# A change of signature with no boundary this near, in samples, is not an edge that can move.
_NEAR = 0.25


class Crossing(NamedTuple):
    """The first change of signature on the way from one point to another.

    Attributes:
        x, y: The side of it at which the gap is read.
        before_x, before_y, after_x, after_y: The points just either side.
        signature: That of the point after it.
        slope: The gap's slope along the way, per output pixel.
        facing: The squared cosine between the way and the edge's normal; 0 where there is no edge.
        jump: The channels before it, less those after.
    """

    x: Any
    y: Any
    before_x: Any
    before_y: Any
    after_x: Any
    after_y: Any
    signature: Any
    slope: Any
    facing: Any
    jump: Any


def first_crossing(
    start: Sequence[Any],
    end: Sequence[Any],
    direction: Sequence[Any],
    signature: Any,
    spacing: Any,
    *,
    signature_at: Callable[[Any, Any], Any],
    probe_at: Callable[[Any, Any], Probe],
    where: Callable[[Any, Any, Any], Any],
    repeat: Callable[[Callable[[list[Any]], list[Any]], list[Any]], list[Any]],
) -> Crossing:
    """Bisect from ``start``, whose signature is given, towards ``end``. Works on nodes and on tensors."""

    def halve(ends: list[Any]) -> list[Any]:
        middle = [(ends[0] + ends[2]) * 0.5, (ends[1] + ends[3]) * 0.5]
        found = signature_at(*middle)
        same = (found <= signature) & (found >= signature)
        return [where(same, a, b) for a, b in zip(middle + ends[2:], ends[:2] + middle, strict=True)]

    ends = repeat(halve, [*start, *end])
    before, after = probe_at(*ends[:2]), probe_at(*ends[2:])
    # The gap may be flat on one side, as that of `ceil(max(h, 0.0))` is; its distance is then infinite.
    early = before.distance <= after.distance
    distance, slope_x, slope_y = (where(early, before[i], after[i]) for i in (1, 3, 4))
    slope = slope_x * direction[0] + slope_y * direction[1]
    facing = slope * slope / (slope_x * slope_x + slope_y * slope_y)
    real = (distance < _NEAR * spacing) & (facing > 0.0)
    jumps = [a - b for a, b in zip(before.color, after.color, strict=True)]
    return Crossing(
        where(early, ends[0], ends[2]),
        where(early, ends[1], ends[3]),
        ends[0],
        ends[1],
        ends[2],
        ends[3],
        after.signature,
        where(real, slope, 1.0),
        where(real, facing, 0.0),
        [where(abs(jump) < 1e30, jump, 0.0) for jump in jumps],
    )


class Field(ABC):
    """A shader with a batch of B parameter sets bound to it: a function of position.

    Positions are ``gl_FragCoord``'s. ``spacing`` is the distance between samples, in output pixels.
    """

    def __init__(self, spacing: float) -> None:
        self.spacing = spacing

    @abstractmethod
    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        """The channels (B, C, H, W), averaged over S. ``x`` and ``y`` are 4-D and broadcast to (B, S, H, W)."""

    @abstractmethod
    def has_edges(self, *, moving: bool) -> bool:
        """Whether it can draw an edge at all, or with ``moving``, one that a parameter can move."""

    @abstractmethod
    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        """Each value as (B, H, W). The arguments are 3-D and broadcast to that."""

    def is_fused(self) -> bool:
        """Whether ``shade`` keeps nothing for each sample, so that a picture of any size needs no bands."""
        return False

    def fused_mse(
        self,
        bands: Sequence[View],
        target: Tensor,
        weight: Tensor | None,
        edge_gradients: bool,
        plain: Callable[[], Tensor],
    ) -> Tensor | None:
        """What ``plain()`` returns, if the back end has a quicker way to it."""
        return None

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        """The probe's signature alone."""
        one = x.new_ones((1, 1, 1))
        signature: Tensor = self.probe(x, y, (one, one)).signature
        return signature

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        """The probe's gap alone."""
        gap: Tensor = self.probe(x, y, direction).gap
        return gap

    def cross(self, way: Tensor, signature: Tensor) -> Crossing:
        """``first_crossing`` for N ways: (B, 6, 1, N) holds start, end and direction. ``jump`` is stacked."""

        def repeat(step: Callable[[list[Any]], list[Any]], state: list[Any]) -> list[Any]:
            for _ in range(BISECTIONS):
                state = step(state)
            return state

        parts = way.unbind(1)
        found = first_crossing(
            parts[0:2],
            parts[2:4],
            parts[4:6],
            signature,
            self.spacing,
            signature_at=self.signature,
            probe_at=lambda x, y: self.probe(x, y, parts[4:6]),
            where=torch.where,
            repeat=repeat,
        )
        # Forward-mode tangents pass through no_grad, so they are dropped here.
        return Crossing._make([*(part.detach() for part in found[:-1]), torch.stack(found.jump, 1).detach()])
