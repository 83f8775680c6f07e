"""What a kernel computes, and what a machine that runs kernels offers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...core.errors import ShaderfitError
from ...core.host import has_tangent, under_transform
from ...ir.graph import Node, input
from ...ir.levels import at_points, level_of
from .lowering import lower
from .stages import Stages

# False in the lanes past the end of a row, which must add nothing to a sum.
VALID = input("valid", 0, "bool")
# The most crossings that a kernel need follow for each sample, and how many each of those then stands for.
ALLOWANCE, WEIGHT = input("uniform (allowance)"), input("(weight)")
# The even pattern that picks them: its steps from column to column, row to row and between a point's two
# pairs, in 2³² to a turn.
PATTERN = [round(turns * 2**32) for turns in (2**0.5 - 1, 0.5**0.5 - 1, -0.5)]
# The groups that a kernel makes for itself.
OWN_GROUPS = ("valid", "pair", "resume", "(weight)")
SIGNATURES = "texels (signatures)"
# Kernels give gradients for what is the same at every point: not for positions or texels.
DIFFERENTIABLE = ("floats", "placement")

# A machine's own place to add up the kernels' totals.
Totals = Any


class KernelFailure(ShaderfitError):
    """The machine could not build or start a kernel, and accepts no more."""


class Form(NamedTuple):
    """What a kernel is specialised for. Sizes and strides are arguments."""

    double: bool
    grid: bool  # x varies only with the column and y only with the row, and work is shared along both.
    taped: bool  # A function keeps what its adjoint needs, which otherwise computes that again.

    def level(self, group: str) -> int:
        return at_points(level_of(group), grid=self.grid)


@dataclass(frozen=True)
class Kernel:
    """``images`` are stored for each point. ``totals`` are uniform, and linear in their sums over the points.

    Both are averaged over the samples. With ``onward``, the points are not pixels but crossings: the kernel
    looks through ``SIGNATURES`` for pairs that differ, and takes each from ``RESUME`` to ``onward`` until
    that is 0. If it is ``shaded``, a second channel there has each point's shade.

    Attributes:
        endless: Whether it has one of the shader's own loops, which may not end.
        built: What its machine has made of it.
    """

    form: Form
    endless: bool
    images: Mapping[str, Sequence[Node]] = field(default_factory=dict)
    totals: Sequence[Node] = ()
    onward: Node | None = None
    shaded: bool = False
    built: dict[Hashable, Any] = field(default_factory=dict)

    def pointwise(self) -> list[Node]:
        """The nodes that are wanted at each point."""
        channels = [node for nodes in self.images.values() for node in nodes]
        return channels if self.onward is None else [*channels, self.onward]

    def lowered(self, *, guarded: bool) -> tuple[Kernel, Stages]:
        nodes = iter(lower([*self.totals, *self.pointwise()], double=self.form.double, guarded=guarded))
        totals = [next(nodes) for _ in self.totals]
        images = {name: [next(nodes) for _ in channels] for name, channels in self.images.items()}
        kernel = replace(self, images=images, totals=totals, onward=next(nodes, None), built={})
        return kernel, Stages(kernel.pointwise(), totals, grid=self.form.grid, taped=self.form.taped)

    def new_images(self, like: Tensor, batch: int, height: int, width: int) -> dict[str, Tensor]:
        return {
            name: like.new_empty(
                (batch, len(nodes), height, width), dtype=None if nodes[0].type == "float" else torch.int32
            )
            for name, nodes in self.images.items()
        }


class Machine(ABC):
    """Compiles kernels and launches them, on tensors of one device."""

    device: torch.device
    # Whether it shares work along rows and columns.
    has_tiles: bool
    # Whether a point has the memory for its functions' tapes.
    has_tapes: bool
    # Why it has stopped accepting work, if it has.
    failure: str | None = None

    @property
    def compiler(self) -> object:
        """Machines that have the same one share their kernels."""
        return self

    @abstractmethod
    def totals(self, batch: int, count: int) -> Totals:
        """Zeros. A kernel adds to the first of them, so several kernels can share one gradient."""

    @abstractmethod
    def read(self, totals: Totals) -> Tensor:
        """(batch, count) in float64."""

    @abstractmethod
    def launch(
        self, kernel: Kernel, inputs: Mapping[str, Tensor], totals: Totals = None
    ) -> dict[str, Tensor]:
        """The images (B, K, H, W). For the inputs' shapes, see ``Program``."""

    def form(self, inputs: Mapping[str, Tensor]) -> Form:
        x, y = inputs["x"].shape, inputs["y"].shape
        grid = self.has_tiles and x[3] == y[4] == 1 and x[4] * y[3] > 1
        return Form(inputs["x"].dtype == torch.float64, grid, self.has_tapes)

    def can_read(self, tensor: Tensor) -> bool:
        """Whether a kernel can read its memory, and would miss nothing."""
        return type(tensor) is Tensor and tensor.device == self.device and not has_tangent(tensor)

    def accepts(self, inputs: Mapping[str, Tensor]) -> bool:
        """Whether kernels can read these tensors, and give every derivative that may be asked of them."""
        if self.failure or under_transform():
            return False
        recording = torch.is_grad_enabled()
        return all(
            self.can_read(tensor) and not (recording and tensor.requires_grad and group not in DIFFERENTIABLE)
            for group, tensor in inputs.items()
        )
