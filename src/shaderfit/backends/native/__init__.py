"""Fused SIMD kernels for the CPU, compiled by llvmlite when they are first needed."""

from functools import cache

from ...core.errors import ShaderfitError
from . import jit
from .autograd import accepts, run

__all__ = ["accepts", "describe", "run", "why_not"]


@cache
def why_not() -> str | None:
    """The reason that native code cannot run here, if there is one."""
    try:
        jit.build("define void @kernel(ptr %arguments) { ret void }").call(0)
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        return f"llvmlite cannot run code here ({str(error).strip().splitlines()[0]})"
    return None


def describe() -> str:
    """The compiler and the processor. Raises ``ShaderfitError`` where native code cannot run."""
    if reason := why_not():
        raise ShaderfitError(reason)
    return f"LLVM {jit.version()} for {jit.host().name}, {jit.host().lanes} lanes"
