"""Fused SIMD kernels for the CPU, compiled by llvmlite when they are first needed."""

import torch

from ...core.errors import ShaderfitError
from ...edges.field import Field
from ...kernels.field import inputs_of
from ...kernels.values import Values
from ..llvm import toolchain
from ..llvm.autograd import Link
from ..llvm.field import KernelField, constants
from . import jit
from .machine import CPU

LINK = Link(CPU)
run = LINK.run


class NativeBackend:
    name = "native"

    def refusal(self, values: Values) -> str | None:
        device = values.floats.device
        if device.type != "cpu":
            return f"it runs on the CPU, not on {device}"
        return None if torch.compiler.is_compiling() else jit.why_not()

    def bind(self, token: str, values: Values, size: tuple[int, int], spacing: float) -> Field:
        return KernelField(LINK, token, inputs_of(values, size, spacing, constants), spacing)


def describe() -> str:
    """The compiler and the processor. Raises ``ShaderfitError`` where native code cannot run."""
    if reason := jit.why_not():
        raise ShaderfitError(reason)
    return f"LLVM {toolchain.version()} for {jit.host().name}, {jit.host().lanes} lanes"
