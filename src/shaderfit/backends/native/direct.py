"""A short way through the commonest call of a training loop: one set of float32 tensors on the CPU.

Packing them differentiably takes a dozen autograd nodes, which cost more than a simple shader's kernel. Here
their numbers are read out, and one node leads straight back to them. Whatever is unusual, or wrong, is left
to the general way.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...core.host import may_be_transformed
from ...core.view import View
from ...edges.field import Comparison
from ...kernels.picture import bands_of
from ...kernels.programs import Programs
from ...kernels.values import Layout, Numbers
from .. import native
from ..llvm.autograd import is_plain_backward, recomputed_gradients
from ..llvm.field import KernelField, constants
from .machine import CPU

# Computes the same result from the parameters the long way.
General = Callable[[Mapping[str, Any]], Tensor]

# From a cotangent to the gradient of every float component.
Pull = Callable[[Tensor], Any]


class Direct:
    """A view of a shader, bound to ``numbers``."""

    def __init__(self, programs: Programs, numbers: Numbers, width: int, height: int, samples: int) -> None:
        inputs = {
            "floats": torch.from_numpy(np.array(numbers.floats, np.float32).reshape(1, 1, -1, 1, 1)),
            "ints": constants(tuple(numbers.ints), torch.int32, CPU.device),
            "resolution": constants((width, height, 1 / samples), torch.float32, CPU.device),
        }
        self._field = KernelField(native.LINK, programs.token, inputs, 1 / samples)
        self._bands = bands_of(View(width, height, samples, 0, height, torch.float32, CPU.device), 1)
        self._numbers = numbers
        self._wanted = (("floats", len(numbers.floats)),)

    @staticmethod
    def numbers(layout: Layout, params: Mapping[str, Any]) -> Numbers | None:
        """The parameters' numbers, if the call can go this way."""
        if may_be_transformed() or not torch.is_grad_enabled() or native.why_not():
            return None
        numbers = layout.numbers(params)
        return numbers if numbers is not None and numbers.leaves else None

    def render(self, edge_gradients: bool, general: General) -> Tensor:
        field, bands, wanted = self._field, self._bands, self._wanted
        return self._connect(
            # Detached, since autograd allows no change in place to a view that a Function returns.
            field.picture(bands)[0].detach(),
            lambda cotangent: field.pull_picture(bands, edge_gradients, cotangent[None], wanted).numpy()[0],
            general,
        )

    def mse(self, comparison: Comparison, edge_gradients: bool, general: General) -> Tensor:
        if self._field.channels == 1:
            return general(self._numbers.given)
        for image in comparison.images().values():
            if (
                image.dim() != 3
                or image.dtype != torch.float32
                or image.requires_grad
                or not CPU.can_read(image)
            ):
                return general(self._numbers.given)
        target, weight, clip = comparison
        comparison = Comparison(target[None], None if weight is None else weight[None], clip)
        totals = self._field.error_totals(self._bands, edge_gradients, comparison, self._wanted).numpy()[0]
        with np.errstate(all="ignore"):
            means = totals / totals[-1]
        if not means[-2] < 1e38:
            return general(self._numbers.given)
        error = torch.from_numpy(np.array(means[-2], np.float32))
        return self._connect(error, lambda cotangent: means[:-2] * cotangent.item(), general)

    def _connect(self, value: Tensor, pull: Pull, general: General) -> Tensor:
        leaves = [self._numbers.given[name] for name in self._numbers.leaves]
        result: Tensor = _Node.apply((value, pull, general, self._numbers), *leaves)  # type: ignore[no-untyped-call]
        return result


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, parts: tuple[Tensor, Pull, General, Numbers], *leaves: Tensor) -> Tensor:
        value, ctx.pull, ctx.general, ctx.numbers = parts
        ctx.save_for_backward(*leaves)
        return value

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        given, slots = ctx.numbers.given, ctx.numbers.leaves
        if is_plain_backward(CPU, cotangent):
            with np.errstate(over="ignore"):
                gradient = ctx.pull(cotangent).astype(np.float32)
            parts = (gradient[slot].reshape(given[name].shape) for name, slot in slots.items())
            return None, *map(torch.from_numpy, parts)
        with torch.enable_grad():
            # One parameter may be computed from another, and would then count twice without an alias.
            aliases = {name: leaf.view_as(leaf) for name, leaf in zip(slots, ctx.saved_tensors, strict=True)}
        return None, *recomputed_gradients(
            lambda: ctx.general(given | aliases), [*aliases.values()], cotangent
        )
