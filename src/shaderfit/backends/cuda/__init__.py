"""Fused kernels for NVIDIA's GPUs, from the same lowering as the CPU's."""

import threading
import warnings
from collections.abc import Callable
from typing import Any

import torch

from ...core.errors import ShaderfitError
from ...edges.field import Field
from ...kernels.field import inputs_of
from ...kernels.values import Values
from ..llvm.autograd import Link
from ..llvm.field import KernelField, constants
from ..llvm.kernel import KernelFailure
from . import ptx, selfcheck
from .driver import DriverError
from .machine import Gpu, card_of

# For each device that has been asked for, its machine, or why it has none.
_machines: dict[torch.device, Gpu | str] = {}
_warned: set[torch.device] = set()
_lock = threading.Lock()


def _is_nvidia(device: torch.device) -> bool:
    # A ROCm build of torch calls AMD's GPUs "cuda" too.
    return device.type == "cuda" and torch.version.hip is None


def _start(device: torch.device) -> Gpu | str:
    try:
        card = card_of(device)
        if card.capability < ptx.OLDEST:
            return f"{card.name} is older than compute capability {ptx.OLDEST / 10}"
        machine = Gpu(card)
        return selfcheck.mismatch(machine) or machine
    except torch.OutOfMemoryError:
        # It says nothing of the GPU's kernels, so the next call checks them again.
        raise
    except (DriverError, ShaderfitError, ImportError, OSError, RuntimeError, AttributeError) as error:
        return str(error).strip().partition("\n")[0].removeprefix("the cuda back end cannot be used: ")


def _machine(device: torch.device) -> Gpu | str:
    """Checked against the CPU when it is first asked for."""
    with _lock:
        if device not in _machines:
            _machines[device] = _start(device)
    machine = _machines[device]
    return machine if isinstance(machine, str) else machine.failure or machine


def _warn_once(device: torch.device, reason: str) -> None:
    if device not in _warned:
        _warned.add(device)
        message = f"the cuda back end cannot be used on {device}, so the slower torch one draws: {reason}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


class _Yielding(Link):
    def attempt(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except KernelFailure:
            _warn_once(self.machine.device, str(self.machine.failure))
            return None


class CudaBackend:
    """Unless it ``insists``, it warns of a mismatch or a driver's error, and leaves the work to torch."""

    name = "cuda"

    def __init__(self, *, insists: bool) -> None:
        self._insists = insists

    def refusal(self, values: Values) -> str | None:
        device = values.floats.device
        if not _is_nvidia(device):
            return f'it runs on an NVIDIA GPU, not on {device}; pass device="cuda"'
        if values.floats.dtype != torch.float32:
            return "its kernels are in float32 only"
        if torch.compiler.is_compiling() or not isinstance(reason := _machine(device), str):
            return None
        if not self._insists:
            _warn_once(device, reason)
        return reason

    def bind(self, token: str, values: Values, size: tuple[int, int], spacing: float) -> Field:
        machine = _machines[values.floats.device]
        assert isinstance(machine, Gpu)
        link = Link(machine) if self._insists else _Yielding(machine)
        return KernelField(link, token, inputs_of(values, size, spacing, constants), spacing)


def describe(device: torch.device) -> str:
    """The GPU, if it passes its check. Otherwise raises ``ShaderfitError``."""
    machine = _machine(device) if _is_nvidia(device) else "these kernels are for NVIDIA's GPUs"
    if isinstance(machine, str):
        raise ShaderfitError(f"{machine}; {device} is left to the torch back end")
    return f"kernels on {machine.card.name} agree with the CPU"
