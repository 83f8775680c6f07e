"""Puts kernels behind autograd. What they cannot differentiate goes to the torch back end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ...core.host import under_transform
from ...ir.program import Program
from .. import pytorch
from . import gradients
from .gradients import Wanted
from .kernel import DIFFERENTIABLE, Machine

# From a cotangent to the gradient (B, K) of all the wanted groups.
Pull = Callable[[Tensor], Tensor]


def wanted_of(inputs: Mapping[str, Tensor]) -> Wanted:
    """The groups for which autograd will want a gradient."""
    groups = DIFFERENTIABLE if torch.is_grad_enabled() else ()
    return tuple(
        (group, inputs[group].shape[2]) for group in groups if group in inputs and inputs[group].requires_grad
    )


def size_of(wanted: Wanted) -> int:
    return sum(count for _, count in wanted)


def _split(gradient: Tensor, leaves: Sequence[Tensor]) -> list[Tensor]:
    """(B, K) as a gradient for each of the groups (B or 1, 1, k, 1, 1)."""
    parts = gradient.split([leaf.shape[2] for leaf in leaves], 1)
    return [
        (part if len(part) == len(leaf) else part.sum(0)).to(leaf.dtype).reshape(leaf.shape)
        for part, leaf in zip(parts, leaves, strict=True)
    ]


def is_plain_backward(machine: Machine, cotangent: Tensor) -> bool:
    """Whether the backward pass now running is neither differentiated nor batched."""
    batched = under_transform() or torch._C._functorch.is_legacy_batchedtensor(cotangent)
    return not (torch.is_grad_enabled() or batched or machine.failure) and machine.can_read(cotangent)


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
    def forward(ctx: Any, parts: tuple[Any, ...], *leaves: Tensor) -> Tensor:
        value, ctx.link, ctx.pull, ctx.plain = parts
        ctx.save_for_backward(*leaves)
        # Detached, since autograd allows no change in place to a view that a Function returns.
        detached: Tensor = value.detach()
        return detached

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        gradient = None
        if is_plain_backward(ctx.link.machine, cotangent):
            gradient = ctx.link.attempt(lambda: ctx.pull(cotangent))
        if gradient is None:
            return None, *recomputed_gradients(ctx.plain, ctx.saved_tensors, cotangent)
        return None, *_split(gradient, ctx.saved_tensors)


class Link:
    """A machine, as autograd sees it."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def attempt(self, work: Callable[[], Any]) -> Any:
        """Its result. After a ``KernelFailure``, a subclass may return ``None`` to leave it to torch."""
        return work()

    def connect(
        self,
        value: Tensor,
        pull: Pull,
        plain: Callable[[], Tensor],
        inputs: Mapping[str, Tensor],
        wanted: Wanted,
    ) -> Tensor:
        """``value``, with ``pull`` for its gradient in the ``wanted`` groups of ``inputs``.

        Where that gradient is itself differentiated or batched, ``plain()`` computes it through autograd.
        """
        if not wanted:
            return value
        leaves = [inputs[group] for group, _ in wanted]
        result: Tensor = _Fused.apply((value, self, pull, plain), *leaves)  # type: ignore[no-untyped-call]
        return result

    def run(self, program: Program, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """As ``pytorch.run``, to which it leaves what kernels cannot do."""
        machine, wanted = self.machine, wanted_of(inputs)

        def plain() -> dict[str, Tensor]:
            return pytorch.run(pytorch.prepare(program), inputs)

        def pull(cotangent: Tensor) -> Tensor:
            totals = machine.totals(len(cotangent), size_of(wanted))
            gradients.pull(machine, program, inputs, cotangent, wanted, totals)
            return machine.read(totals)

        if not machine.accepts(inputs) or (wanted and len(program.outputs) > 1):
            return plain()
        outputs: dict[str, Tensor] | None = self.attempt(lambda: gradients.evaluate(machine, program, inputs))
        if outputs is None or not wanted:
            return outputs or plain()
        (name,) = outputs
        return {name: self.connect(outputs[name], pull, lambda: plain()[name], inputs, wanted)}
