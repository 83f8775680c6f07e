"""The one place that chooses a back end, and the native one's short way."""

from collections.abc import Mapping
from typing import Any

import torch

from ..core.errors import ShaderfitError
from ..core.host import may_be_transformed, under_transform
from ..kernels.values import Device, Layout, Numbers, Values
from .cuda import CudaBackend
from .native import NativeBackend, jit
from .protocol import Backend
from .pytorch import TorchBackend

_TORCH = TorchBackend()
_NAMED: dict[str, Backend] = {"torch": _TORCH, "native": NativeBackend(), "cuda": CudaBackend(insists=True)}
# What "auto" tries on each kind of device. torch takes the rest.
_FUSED: dict[str, Backend] = {"cpu": _NAMED["native"], "cuda": CudaBackend(insists=False)}


def choose(name: str, values: Values, *, compiled: bool = True) -> Backend:
    """The back end of this name, or the quickest. A shader that was not ``compiled`` runs only in torch.

    So does any under ``torch.func``, ``torch.compile`` or a trace, which cannot see into a kernel.
    """
    if name == "auto":
        fused = None if under_transform() else _FUSED.get(values.floats.device.type)
        return fused if compiled and fused is not None and fused.refusal(values) is None else _TORCH
    if not isinstance(name, str) or name not in _NAMED:
        *others, last = map(repr, ["auto", *_NAMED])
        raise ShaderfitError(f"backend must be {', '.join(others)} or {last}, not {name!r}")
    backend = _NAMED[name]
    reason = (
        backend.refusal(values) if compiled or backend is _TORCH else "only a GLSL shader can be compiled"
    )
    if reason:
        raise ShaderfitError(f"the {name} back end cannot be used: {reason}")
    return _TORCH if under_transform() else backend


def direct_numbers(
    name: str, device: Device, layout: Layout, params: Mapping[str, Any] | None
) -> Numbers | None:
    """The parameters' numbers, if the call is one for ``native.direct``."""
    usual = name in ("auto", "native") and isinstance(params, dict) and device in (None, "cpu")
    if not usual or may_be_transformed() or not torch.is_grad_enabled() or jit.why_not():
        return None
    numbers = layout.numbers(params or {})
    return numbers if numbers is not None and numbers.leaves else None
