"""The state of torch around a call: its modes, and whether a tensor's values can be looked at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad


def constant_while_compiling[Function: Callable[..., Any]](function: Function) -> Function:
    """``torch.compiler.assume_constant_result``, without the second that importing the compiler takes."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@contextmanager
def ordinary_modes(device_type: str = "cpu") -> Iterator[None]:
    """Gradients on and autocast off, which a fit must not leave to its caller."""
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast(device_type, enabled=False),
    ):
        yield


def peek(tensor: Tensor) -> Tensor | None:
    """The values behind a tensor, with any ``vmap`` dimensions among its own; ``None`` if it has none yet."""
    if torch.compiler.is_compiling() or tensor.is_meta:
        return None
    return torch.func.debug_unwrap(tensor.detach())


def upload(numbers: Any, dtype: torch.dtype, device: torch.device) -> Tensor:
    """``torch.tensor``, but on CUDA without waiting for the work that is already queued."""
    if device.type == "cuda" and not torch.compiler.is_compiling():
        return torch.tensor(numbers, dtype=dtype, device="cpu").to(device, non_blocking=True)
    return torch.tensor(numbers, dtype=dtype, device=device)


def points_in_a_call(device: torch.device) -> int:
    """Up to about this many, a torch operation costs little more than calling or launching it does."""
    return 1 << (13 if device.type == "cpu" else 20)


def under_transform() -> bool:
    """Whether ``torch.func``, ``torch.compile`` or a trace is at work. None can see into a kernel."""
    return (
        torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active() or torch._C._is_tracing()
    )


def may_be_transformed() -> bool:
    """Whether a transform is at work, or any tensor may carry a forward-mode derivative."""
    return under_transform() or forward_ad._current_level >= 0


def has_tangent(tensor: Tensor) -> bool:
    """Whether it carries a forward-mode derivative."""
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


def is_differentiated(tensor: Tensor) -> bool:
    """Whether any derivative with respect to it may be asked for."""
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    if torch.compiler.is_compiling():
        return False
    if torch._C._are_functorch_transforms_active():
        # Inside vmap, a tensor does not show that the one it wraps is differentiated.
        inner = torch.func.debug_unwrap(tensor, recurse=False)
        while inner is not tensor:
            if inner.requires_grad or not torch._C._functorch.is_batchedtensor(tensor):
                return True
            tensor, inner = inner, torch.func.debug_unwrap(inner, recurse=False)
    return has_tangent(tensor)
