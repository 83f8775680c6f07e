"""A compiled shader with values bound to it, on the torch back end. ``torch.compile`` can trace all of it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..backends import pytorch
from ..core.host import constant_while_compiling
from ..core.view import View
from ..edges.field import Field, Ramps
from ..edges.terms import add_edge_terms
from ..ir.records import Probe
from .programs import Programs
from .values import Values


def _group(components: Tensor) -> Tensor:
    """(B, K) as an input that is the same at every point."""
    return components.reshape(components.shape[0], 1, components.shape[1], 1, 1)


@constant_while_compiling
def _plan(token: str, program: str) -> pytorch.Plan:
    return pytorch.prepare(getattr(Programs.find(token), program))


@constant_while_compiling
def _has_edges(token: str, moving: bool) -> bool:
    return Programs.find(token).has_moving_edges if moving else Programs.find(token).has_edges


class TorchField(Field):
    """``token`` names its ``Programs``, and ``inputs`` come from ``bind``."""

    def __init__(self, token: str, inputs: dict[str, Tensor], spacing: float) -> None:
        super().__init__(spacing)
        self._token, self._inputs = token, inputs
        if not torch.compiler.is_compiling():
            self._programs = Programs.find(
                token
            )  # This keeps them for a backward pass that outlives the shader.

    @classmethod
    def bind(cls, values: Values, size: tuple[int, int], spacing: float) -> dict[str, Tensor]:
        dtype, device = values.floats.dtype, values.floats.device
        inputs = {
            "floats": _group(values.floats),
            "ints": _group(values.ints),
            "resolution": cls._constants((*size, spacing), dtype, device),
        }
        if values.placement is not None:
            inputs["placement"] = _group(values.placement.to(values.floats).flatten(1))
        for name, texture in values.textures.items():
            inputs[f"size {name}"] = cls._constants((texture.shape[3], texture.shape[2]), torch.int32, device)
            inputs[f"texels {name}"] = texture.flip(2).flatten(2)[:, None, :, None]
        return inputs

    @staticmethod
    def _constants(numbers: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
        return _group(torch.tensor([numbers], dtype=dtype, device=device))

    def _execute(self, program: str, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return pytorch.run(_plan(self._token, program), self._inputs | inputs)

    def _at(self, program: str, x: Tensor, y: Tensor, direction: Sequence[Tensor] = ()) -> dict[str, Tensor]:
        """Run at points (B, H, W)."""
        inputs = {"x": x[:, None, None], "y": y[:, None, None]}
        if direction:
            inputs["direction"] = torch.stack(torch.broadcast_tensors(*direction), 1).unsqueeze(1)
        return self._execute(program, inputs)

    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        color = self._execute(ramps, {"x": x.unsqueeze(2), "y": y.unsqueeze(2)})["color"]
        floats = self._inputs["floats"]
        if floats.requires_grad and not color.requires_grad and torch.is_grad_enabled():
            # Where no parameter has a slope, the gradient is zero on both back ends, not an error on one.
            color = color + floats[:0].sum()
        return color

    def has_edges(self, *, moving: bool) -> bool:
        return _has_edges(self._token, moving)

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        found = self._at("probe", x, y, direction)
        return Probe._make([found["signature"][:, 0], *found["gap"].unbind(1), found["color"].unbind(1)])

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        return self._at("signature", x, y)["signature"][:, 0]

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        return self._at("gap", x, y, direction)["gap"][:, 0]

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
