"""Counting the operations that torch runs for a piece of work."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import shaderfit as sf

_WAITING = ("_local_scalar_dense", "nonzero", "masked_select")


class Counter(TorchDispatchMode):
    """Counts torch's operations, those that would be kernels on a GPU, and those that would wait for it."""

    operations = kernels = waits = 0

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.overloadpacket.__name__
        self.operations += 1
        self.waits += name in _WAITING
        idle = function.is_view or "empty" in name or name in ("_local_scalar_dense", "_unsafe_view")
        self.kernels += not idle
        return function(*args, **(kwargs or {}))


def gradient(shader: sf.Shader, names: list[str], size: int, **options: Any) -> Callable[[], Any]:
    leaves = {name: torch.tensor(shader.params[name].default, requires_grad=True) for name in names}
    target = torch.full((3, size, size), 0.5)
    return lambda: torch.autograd.grad(shader.mse(leaves, target, **options), list(leaves.values()))
