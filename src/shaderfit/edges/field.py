"""What drawing a picture and searching it for edges need of a shader."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from torch import Tensor

from ..core.view import View
from ..ir.records import Probe
from .crossing import Edges
from .search import find_edges

# How steep ramps are drawn: as written; as written but with no slope, which edge terms supply; or as stairs.
Ramps = Literal["exact", "level", "hard"]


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

    def edges(self, view: View) -> Edges | None:
        """The crossings between the view's neighbouring samples, if there are any, with no gradient."""
        return find_edges(self, view)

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
