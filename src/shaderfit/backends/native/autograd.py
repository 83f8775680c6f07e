"""Puts kernels behind autograd. What they cannot differentiate goes to the torch back end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.host import has_tangent, under_transform
from ...ir.program import Program
from .. import pytorch
from . import gradients
from .gradients import Wanted

# Kernels give gradients for what is the same at every point: not for positions or texels.
_DIFFERENTIABLE = ("floats", "placement")

# From a cotangent to the gradient (B, K) of all the wanted groups.
Pull = Callable[[Tensor], NDArray[np.float64]]


def is_plain(tensor: Tensor) -> bool:
    """Whether a kernel can read its memory, and would miss nothing."""
    return type(tensor) is Tensor and tensor.is_cpu and not has_tangent(tensor)


def accepts(inputs: Mapping[str, Tensor]) -> bool:
    """Whether kernels can read these tensors, and give every derivative that may be asked of them."""
    if under_transform():
        return False
    recording = torch.is_grad_enabled()
    return all(
        is_plain(tensor) and not (recording and tensor.requires_grad and group not in _DIFFERENTIABLE)
        for group, tensor in inputs.items()
    )


def wanted_of(inputs: Mapping[str, Tensor]) -> Wanted:
    """The groups for which autograd will want a gradient."""
    groups = _DIFFERENTIABLE if torch.is_grad_enabled() else ()
    return tuple(
        (group, inputs[group].shape[2]) for group in groups if group in inputs and inputs[group].requires_grad
    )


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


def is_plain_backward(cotangent: Tensor) -> bool:
    """Whether the backward pass now running is neither differentiated nor batched."""
    batched = under_transform() or torch._C._functorch.is_legacy_batchedtensor(cotangent)
    return not (torch.is_grad_enabled() or batched) and is_plain(cotangent)


def recomputed_gradients(
    function: Callable[[], Tensor], leaves: Sequence[Tensor], cotangent: Tensor
) -> Sequence[Tensor]:
    """For any other backward pass: compute the output again, and leave its gradients to autograd."""
    again = torch.is_grad_enabled()
    with torch.enable_grad():
        output = function()
    if not output.requires_grad:
        return [torch.zeros_like(leaf) for leaf in leaves]
    return torch.autograd.grad(output, leaves, cotangent, create_graph=again, materialize_grads=True)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, compute: Callable[[], Tensor], pull: Pull, plain: Callable[[], Tensor], *leaves: Tensor
    ) -> Tensor:
        ctx.pull, ctx.plain = pull, plain
        ctx.save_for_backward(*leaves)
        return compute()

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        if is_plain_backward(cotangent):
            return None, None, None, *_split(ctx.pull(cotangent), ctx.saved_tensors)
        return None, None, None, *recomputed_gradients(ctx.plain, ctx.saved_tensors, cotangent)


def differentiable(
    compute: Callable[[], Tensor],
    pull: Pull,
    plain: Callable[[], Tensor],
    inputs: Mapping[str, Tensor],
    wanted: Wanted,
) -> Tensor:
    """``compute()``, with ``pull`` for its gradient in the ``wanted`` groups of ``inputs``.

    Where that gradient is itself differentiated or batched, ``plain()`` computes the same through autograd.
    """
    if not wanted:
        return compute()
    leaves = [inputs[group] for group, _ in wanted]
    result: Tensor = _Fused.apply(compute, pull, plain, *leaves)  # type: ignore[no-untyped-call]
    return result


def run(program: Program, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """As ``pytorch.run``, for inputs that ``accepts`` allows."""
    wanted = wanted_of(inputs)
    if not wanted:
        return gradients.evaluate(program, inputs)
    if len(program.outputs) > 1:
        return pytorch.run(pytorch.prepare(program), inputs)
    (name,) = program.outputs
    output = differentiable(
        lambda: gradients.evaluate(program, inputs)[name],
        lambda cotangent: gradients.pull(program, inputs, cotangent, wanted),
        lambda: pytorch.run(pytorch.prepare(program), inputs)[name],
        inputs,
        wanted,
    )
    return {name: output}
