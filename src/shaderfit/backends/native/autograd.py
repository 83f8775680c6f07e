"""Puts kernels behind autograd. What they cannot differentiate goes to the torch back end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...host import has_tangent, under_transform
from ...ir.program import Program
from .. import pytorch
from . import gradients
from .gradients import Wanted

# Kernels give gradients for what is the same at every point: not for positions or texels.
_DIFFERENTIABLE = ("floats", "placement")


def _is_plain(tensor: Tensor) -> bool:
    return type(tensor) is Tensor and tensor.is_cpu and not has_tangent(tensor)


def accepts(inputs: Mapping[str, Tensor]) -> bool:
    """Whether kernels can read these tensors, and give every derivative that may be asked of them."""
    if under_transform():
        return False
    recording = torch.is_grad_enabled()
    return all(
        _is_plain(tensor) and not (recording and tensor.requires_grad and group not in _DIFFERENTIABLE)
        for group, tensor in inputs.items()
    )


def wanted_of(inputs: Mapping[str, Tensor]) -> Wanted:
    """The groups for which autograd will want a gradient."""
    groups = _DIFFERENTIABLE if torch.is_grad_enabled() else ()
    return tuple(
        (group, inputs[group].shape[2]) for group in groups if group in inputs and inputs[group].requires_grad
    )


def _needs_torch(cotangents: Sequence[Tensor]) -> bool:
    """Whether the gradient is itself to be differentiated or batched."""
    if torch.is_grad_enabled() or under_transform():
        return True
    return not all(_is_plain(g) and not torch._C._functorch.is_legacy_batchedtensor(g) for g in cotangents)


def _through_torch(
    compute: Callable[[], Sequence[Tensor]], leaves: Sequence[Tensor], cotangents: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    again = torch.is_grad_enabled()
    with torch.enable_grad():
        pairs = [(output, g) for output, g in zip(compute(), cotangents, strict=True) if output.requires_grad]
        if not pairs:
            return tuple(torch.zeros_like(leaf) for leaf in leaves)
        outputs, seeds = zip(*pairs, strict=True)
        return torch.autograd.grad(outputs, leaves, seeds, create_graph=again, materialize_grads=True)


def _split(gradient: NDArray[np.float64], leaves: Sequence[Tensor]) -> list[Tensor]:
    """(B, K) as a gradient for each of the groups (B or 1, 1, k, 1, 1)."""
    parts, start = [], 0
    for leaf in leaves:
        items, _, count, _, _ = leaf.shape
        part = gradient[:, start : start + count]
        part = part if len(part) == items else part.sum(0)
        parts.append(torch.from_numpy(part.reshape(leaf.shape)).to(leaf.dtype))
        start += count
    return parts


class _Run(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, program: Program, groups: list[str], wanted: Wanted, *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        ctx.program, ctx.groups, ctx.wanted = program, groups, wanted
        ctx.save_for_backward(*tensors)
        return tuple(gradients.evaluate(program, dict(zip(groups, tensors, strict=True))).values())

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        inputs = dict(zip(ctx.groups, ctx.saved_tensors, strict=True))
        cotangents = {
            name: g for name, g in zip(ctx.program.outputs, given, strict=True) if g.is_floating_point()
        }
        leaves = {group: inputs[group] for group, _ in ctx.wanted}
        found: Sequence[Tensor]
        if _needs_torch(list(cotangents.values())):

            def compute() -> list[Tensor]:
                outputs = pytorch.run(ctx.program, inputs)
                return [outputs[name] for name in cotangents]

            found = _through_torch(compute, list(leaves.values()), list(cotangents.values()))
        else:
            found = _split(gradients.pull(ctx.program, inputs, cotangents, ctx.wanted), list(leaves.values()))
        by_group = dict(zip(leaves, found, strict=True))
        return None, None, None, *map(by_group.get, ctx.groups)


def run(program: Program, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """As ``pytorch.run``, for inputs that ``accepts`` allows."""
    wanted = wanted_of(inputs)
    if not wanted:
        return gradients.evaluate(program, inputs)
    return dict(
        zip(program.outputs, _Run.apply(program, list(inputs), wanted, *inputs.values()), strict=True)
    )


class _Known(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        value: NDArray[np.float64],
        gradient: NDArray[np.float64],
        plain: Callable[[], Tensor],
        *leaves: Tensor,
    ) -> Tensor:
        ctx.gradient, ctx.plain = gradient, plain
        ctx.save_for_backward(*leaves)
        return torch.from_numpy(value).to(leaves[0].dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> tuple[Tensor | None, ...]:
        if _needs_torch([g]):
            return None, None, None, *_through_torch(lambda: [ctx.plain()], ctx.saved_tensors, [g])
        return None, None, None, *_split(ctx.gradient * g.numpy(force=True)[:, None], ctx.saved_tensors)


def with_gradient(
    value: NDArray[np.float64],
    gradient: NDArray[np.float64],
    plain: Callable[[], Tensor],
    leaves: Sequence[Tensor],
) -> Tensor:
    """``value`` (B,), whose ``gradient`` (B, K) in ``leaves`` is known. ``plain`` recomputes it for any other."""
    result: Tensor = _Known.apply(value, gradient, plain, *leaves)
    return result
