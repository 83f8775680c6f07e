"""The builtins that work on each component, for tensors, numbers and sequences."""

import functools
from collections.abc import Callable
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from . import _primitives, _scalar
from ._arguments import Operand, as_tensors


def _on_tensors(function: Callable[..., Any], integers: bool = False) -> Callable[..., Tensor]:
    @functools.wraps(function)
    def lifted(*args: Operand, **named: Operand) -> Tensor:
        if named:
            args = signature(function).bind(*args, **named).args
        result: Tensor = function(*as_tensors(*args, integers=integers))
        return result

    # Under its public name, so that pickle finds it.
    lifted.__module__ = "shaderfit.glsl"
    return lifted


radians = _on_tensors(_scalar.radians)
degrees = _on_tensors(_scalar.degrees)
sin = _on_tensors(_scalar.sin)
cos = _on_tensors(_scalar.cos)
tan = _on_tensors(_scalar.tan)
asin = _on_tensors(_scalar.asin)
acos = _on_tensors(_scalar.acos)
sinh = _on_tensors(_scalar.sinh)
cosh = _on_tensors(_scalar.cosh)
tanh = _on_tensors(_scalar.tanh)
asinh = _on_tensors(_scalar.asinh)
acosh = _on_tensors(_scalar.acosh)
atanh = _on_tensors(_scalar.atanh)
exp = _on_tensors(_scalar.exp)
log = _on_tensors(_scalar.log)
exp2 = _on_tensors(_scalar.exp2)
log2 = _on_tensors(_scalar.log2)
sqrt = _on_tensors(_scalar.sqrt)
inversesqrt = _on_tensors(_scalar.inversesqrt)
floor = _on_tensors(_scalar.floor)
ceil = _on_tensors(_scalar.ceil)
trunc = _on_tensors(_scalar.trunc)
round = _on_tensors(_scalar.round)
roundEven = _on_tensors(_scalar.roundEven)
fract = _on_tensors(_scalar.fract)
isnan = _on_tensors(_scalar.isnan)
isinf = _on_tensors(_scalar.isinf)
floatBitsToInt = _on_tensors(_scalar.floatBitsToInt)
floatBitsToUint = _on_tensors(_scalar.floatBitsToUint)
mod = _on_tensors(_scalar.mod)
step = _on_tensors(_scalar.step)
smoothstep = _on_tensors(_scalar.smoothstep)
fma = _on_tensors(_scalar.fma)
atan = _on_tensors(_scalar.atan)

abs = _on_tensors(_scalar.abs, integers=True)
sign = _on_tensors(_scalar.sign, integers=True)
min = _on_tensors(_scalar.min, integers=True)
max = _on_tensors(_scalar.max, integers=True)
clamp = _on_tensors(_scalar.clamp, integers=True)
lessThan = _on_tensors(_scalar.lessThan, integers=True)
lessThanEqual = _on_tensors(_scalar.lessThanEqual, integers=True)
greaterThan = _on_tensors(_scalar.greaterThan, integers=True)
greaterThanEqual = _on_tensors(_scalar.greaterThanEqual, integers=True)
notEqual = _on_tensors(_scalar.notEqual, integers=True)
equal = _on_tensors(_primitives.equal, integers=True)


def pow(x: Operand, y: Operand) -> Tensor:
    """Return ``x`` to the power ``y``. As in GL, a negative ``x`` gives NaN unless ``y`` is 1, 2 or 4."""
    base, exponent = as_tensors(x, y)
    power: Tensor = _scalar.pow(base, y if isinstance(y, int | float) else exponent)
    return power


def modf(x: Operand) -> tuple[Tensor, Tensor]:
    """Return the fractional part and the whole part, both with the sign of ``x``."""
    return _scalar.modf(*as_tensors(x))


def mix(x: Operand, y: Operand, a: Operand) -> Tensor:
    """Return ``x + a * (y - x)``. A boolean ``a`` picks ``y`` where it is true, like GLSL's ``a ? y : x``."""
    picks = isinstance(a, Tensor) and a.dtype == torch.bool
    start, end, share = as_tensors(x, y, a, integers=picks)
    mixed: Tensor = _scalar.mix(start, end, a if picks else share)
    return mixed


def intBitsToFloat(x: Tensor) -> Tensor:
    """Return the float32 whose bits are those of a 32-bit integer."""
    if not isinstance(x, Tensor) or x.is_floating_point():
        raise ShaderfitError("intBitsToFloat and uintBitsToFloat take a tensor of integers")
    number: Tensor = _scalar.intBitsToFloat(x.int())
    return number


uintBitsToFloat = intBitsToFloat
