"""The one place that chooses a back end."""

from ..core.errors import ShaderfitError
from ..kernels.values import Values
from .cuda import CudaBackend
from .native import NativeBackend
from .protocol import Backend
from .pytorch import TorchBackend

_TORCH = TorchBackend()
_NAMED: dict[str, Backend] = {"torch": _TORCH, "native": NativeBackend(), "cuda": CudaBackend(insists=True)}
# What "auto" tries on each kind of device. torch takes the rest.
_FUSED: dict[str, Backend] = {"cpu": _NAMED["native"], "cuda": CudaBackend(insists=False)}


def choose(name: str, values: Values, *, compiled: bool = True) -> Backend:
    """The back end of this name, or the quickest. A shader that was not ``compiled`` runs only in torch."""
    if name == "auto":
        fused = _FUSED.get(values.floats.device.type)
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
    return backend
