"""A compiled shader with values bound to it, on the torch back end. ``torch.compile`` can trace all of it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...core.host import constant_while_compiling, is_differentiated, points_in_a_call, upload
from ...core.view import View
from ...edges.field import Field
from ...edges.terms import add_edge_terms
from ...ir.program import grid_shape
from ...kernels.field import ProgramField, inputs_of
from ...kernels.programs import Programs
from ...kernels.values import Values
from .batches import batched
from .plan import Plan, prepare
from .run import run

# Numbers at one depth of a batched plan: 128 MB.
_MOST_STACKED = 1 << 25


class TorchBackend:
    name = "torch"

    def refusal(self, values: Values) -> str | None:
        return None

    def bind(self, token: str, values: Values, size: tuple[int, int], spacing: float) -> Field:
        return TorchField(token, inputs_of(values, size, spacing, upload), spacing)


@constant_while_compiling
def _plan(token: str, program: str) -> Plan:
    return prepare(getattr(Programs.find(token), program))


class TorchField(ProgramField):
    def _execute(self, program: str, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        inputs = self._inputs | inputs
        if not torch.compiler.is_compiling() and not any(map(is_differentiated, inputs.values())):
            points = math.prod(grid_shape(inputs))
            if points <= points_in_a_call(inputs["x"].device):
                plan, width = batched(getattr(self._programs, program))
                if points * width <= _MOST_STACKED:
                    return run(plan, inputs)
        return run(_plan(self._token, program), inputs)

    def fused_picture(
        self, bands: Sequence[View], edge_gradients: bool, plain: Callable[[], Tensor]
    ) -> Tensor | None:
        if not (torch.compiler.is_compiling() and edge_gradients and self.has_edges(moving=True)):
            return None
        view = bands[0]
        image = self.shade(*view.positions(), "level")
        groups = "\n".join(self._inputs)
        arguments = self._token, groups, view.numbers, image, *self._inputs.values()
        edged: Tensor = _OpaqueEdges.apply(*arguments)  # type: ignore[no-untyped-call]
        return edged


# The number of crossings depends on the values, so a compiled graph holds the edge terms as one operation.
@torch.library.custom_op("shaderfit::edge_gradients", mutates_args=())
def _edge_gradients(
    token: str, groups: str, numbers: list[int], cotangent: Tensor, tensors: list[Tensor]
) -> list[Tensor]:
    inputs = dict(zip(groups.split("\n"), tensors, strict=True))
    width, height, samples, top, bottom, _ = numbers
    view = View(width, height, samples, top, bottom, cotangent.dtype, cotangent.device)

    def terms(floats: dict[str, Tensor]) -> Tensor:
        return add_edge_terms(
            TorchField(token, inputs | floats, 1 / samples), view, torch.zeros_like(cotangent)
        )

    floats = {group: tensor for group, tensor in inputs.items() if tensor.is_floating_point()}
    (found,) = torch.func.vjp(terms, floats)[1](cotangent)
    return [
        found.get(group, tensor).clone(memory_format=torch.contiguous_format)
        for group, tensor in inputs.items()
    ]


@_edge_gradients.register_fake
def _(token: str, groups: str, numbers: list[int], cotangent: Tensor, tensors: list[Tensor]) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape) for tensor in tensors]


class _OpaqueEdges(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, token: str, groups: str, numbers: tuple[int, ...], image: Tensor, *tensors: Tensor
    ) -> Tensor:
        ctx.arguments = token, groups, list(numbers)
        ctx.save_for_backward(*tensors)
        return image.clone()

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        found = _edge_gradients(*ctx.arguments, cotangent.contiguous(), list(ctx.saved_tensors))
        return None, None, None, cotangent, *[part if part.is_floating_point() else None for part in found]
