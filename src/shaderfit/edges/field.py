"""What drawing a picture and searching it for edges need of a shader."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..core.view import View
from ..ir.records import Probe
from .crossing import next_crossing

# How steep ramps are drawn: as written; as written but with no slope, which edge terms supply; or as stairs.
Ramps = Literal["exact", "level", "hard"]

# Up to about this many points, a torch operation costs little more than calling it does.
_POINTS_IN_A_CALL = {"cpu": 1 << 13, "gpu": 1 << 20}


class Edges(NamedTuple):
    """N crossings for each of B items, as (B, K, 1, N): a ``Crossing``, its ``Indices``, and its jump."""

    crossing: Tensor
    indices: Tensor
    jump: Tensor


class Comparison(NamedTuple):
    """What a squared error is taken against: colours (B, 3, H, W) and weights (B, 1, H, W).

    With ``clip``, both pictures are taken as a screen shows them.
    """

    target: Tensor
    weight: Tensor | None = None
    clip: bool = False

    def images(self) -> dict[str, Tensor]:
        return {"target": self.target} | ({} if self.weight is None else {"weight": self.weight})


class Field(ABC):
    """A shader with a batch of B parameter sets bound to it: a function of position.

    Positions are ``gl_FragCoord``'s. ``spacing`` is the distance between samples, in output pixels.
    """

    def __init__(self, spacing: float) -> None:
        self.spacing = spacing

    @abstractmethod
    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        """The channels (B, C, H, W), averaged over S. ``x`` and ``y`` broadcast to (B, S, H, W)."""

    @abstractmethod
    def has_edges(self, *, moving: bool) -> bool:
        """Whether it can draw an edge at all, or with ``moving``, one that a parameter can move."""

    @abstractmethod
    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        """Each value as (B, H, W). The arguments are 3-D and broadcast to that."""

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        """The probe's signature alone."""
        one = x.new_ones((1, 1, 1))
        signature: Tensor = self.probe(x, y, (one, one)).signature
        return signature

    def signatures(self, view: View) -> Tensor:
        """The signature at every point of the view's lattice."""
        x, y = view.lattice()
        return self.signature(x.view(1, 1, -1), y.view(1, -1, 1))

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        """The probe's gap alone."""
        gap: Tensor = self.probe(x, y, direction).gap
        return gap

    def cross(
        self, view: View, signatures: Tensor, state: Tensor, travelled: Tensor, bisections: int
    ) -> Edges:
        """``next_crossing``. ``state`` is (B, 2, 1, N): pair and signature. ``travelled`` is (B, 1, 1, N)."""
        numbers = torch.tensor(view.numbers, dtype=torch.int32, device=view.device).unbind()
        surveyor = _Surveyor(self, signatures.flatten(1)[:, None], bisections)
        found = next_crossing(surveyor, numbers, state[:, 0], travelled[:, 0], state[:, 1])
        # Forward-mode tangents pass through no_grad, so they are dropped here.
        return Edges._make(torch.stack(torch.broadcast_tensors(*parts), 1).detach() for parts in found)

    def fused_picture(
        self, bands: Sequence[View], edge_gradients: bool, plain: Callable[[], Tensor]
    ) -> Tensor | None:
        """What ``plain()`` returns, the picture without softness, if the back end has a quicker way to it."""
        return None

    def fused_mse(
        self,
        bands: Sequence[View],
        edge_gradients: bool,
        plain: Callable[[], Tensor],
        comparison: Comparison,
    ) -> Tensor | None:
        """The same for that picture's mean squared error."""
        return None


class _Surveyor:
    """An evaluation costs a call for each of the shader's operations, so few are made, of many points."""

    def __init__(self, field: Field, signatures: Tensor, bisections: int) -> None:
        self._field, self._signatures, self._bisections = field, signatures, bisections

    def signature_of(self, point: Tensor) -> Tensor:
        return self._signatures.gather(2, point.long())

    def bisect(self, ends: list[Tensor], signature: Tensor) -> list[Tensor]:
        """Several halvings at a time, by looking at every point that they might visit."""
        room = _POINTS_IN_A_CALL["cpu" if signature.is_cpu else "gpu"] // signature.numel()
        halvings = next((count for count in (8, 4, 2) if 2**count <= room and count <= self._bisections), 1)
        parts = (
            torch.arange(2**halvings + 1, dtype=ends[0].dtype, device=signature.device)[:, None] / 2**halvings
        )
        for _ in range(self._bisections // halvings):
            x, y = (start + (end - start) * parts for start, end in (ends[0::2], ends[1::2]))
            same = (self._field.signature(x[:, 1:-1], y[:, 1:-1]) == signature).long()
            low = torch.zeros_like(same[:, :1])
            for step in (2**power for power in reversed(range(halvings))):
                low = low + same.gather(1, low + (step - 1)) * step
            ends = [line.gather(1, index) for index in (low, low + 1) for line in (x, y)]
        return ends

    def probe_ends(self, ends: list[Tensor], direction: Sequence[Tensor]) -> list[Probe]:
        both = self._field.probe(torch.cat(ends[0::2], 1), torch.cat(ends[1::2], 1), direction)
        return [
            Probe._make([*(part[:, end] for part in both[:5]), [channel[:, end] for channel in both.color]])
            for end in (slice(0, 1), slice(1, 2))
        ]
