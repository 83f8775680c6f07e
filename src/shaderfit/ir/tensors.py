"""The primitives on torch tensors. ``numeric`` defines their values; autograd gives their derivatives.

Where a true slope is infinite or undefined (``sqrt`` and ``log2`` at zero, ``atan2`` at the origin, a ramp of
no width), the slope here is zero.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .numeric import INT_LIMIT, UINT_LIMIT


def _only_where(regular: Tensor, function: Callable[..., Tensor], *args: Tensor) -> Tensor:
    """Apply ``function``, with derivatives only where ``regular`` holds."""
    inner = function(*(torch.where(regular, arg, 1.0) for arg in args))
    return torch.where(regular, inner, function(*(arg.detach() for arg in args)))


def _min(a: Tensor, b: Tensor) -> Tensor:
    # Not torch.fmin, whose forward-mode rule lets the NaN that it dropped back in.
    return torch.where((b < a) | (a != a), b, a) if a.is_floating_point() else torch.minimum(a, b)


def _max(a: Tensor, b: Tensor) -> Tensor:
    return torch.where((b > a) | (a != a), b, a) if a.is_floating_point() else torch.maximum(a, b)


def _ramp(x: Tensor, start: Tensor, end: Tensor) -> Tensor:
    rise, width = x - start, end - start
    t = rise.detach() / width.detach()
    inside = (t > 0) & (t < 1)
    sloped = torch.where(inside, rise, 0.0) / torch.where(width.abs() > 0, width, 1.0)
    return torch.where(inside, sloped, (t >= 1).to(t.dtype))


def _unsigned(x: Tensor) -> Tensor:
    return x.long() & 0xFFFFFFFF


def _idiv(a: Tensor, b: Tensor) -> Tensor:
    quotient = torch.div(a.long(), torch.where(b == 0, 1, b).long(), rounding_mode="trunc")
    return torch.where(b == 0, 0, quotient.int())


def _unsigned_division(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda a, b: torch.where(b == 0, -1, function(_unsigned(a), _unsigned(b).clamp(min=1)).int())


def _ushr(a: Tensor, b: Tensor) -> Tensor:
    b = b & 31
    return (a >> b) & ~(torch.full_like(b, -2) << (31 - b))


def _nudge(x: Tensor) -> Tensor:
    return torch.where(x.isfinite(), x - x.detach(), 0.0)


_SIGN = -(2**31)

RULES: dict[str, Callable[..., Tensor]] = {
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "neg": torch.neg,
    "abs": torch.abs,
    "min": _min,
    "max": _max,
    "lt": torch.lt,
    "le": torch.le,
    "eq": torch.eq,
    "select": torch.where,
    "div": torch.div,
    "floor": lambda x: x.detach().floor(),
    "sqrt": lambda x: _only_where(x > 0, torch.sqrt, x),
    "sin": torch.sin,
    "cos": torch.cos,
    "exp2": torch.exp2,
    "log2": lambda x: _only_where(x > 0, torch.log2, x),
    "atan2": lambda y, x: _only_where(x * x + y * y > 1e-30, torch.atan2, y, x),
    "ramp": _ramp,
    "and": torch.bitwise_and,
    "or": torch.bitwise_or,
    "xor": torch.bitwise_xor,
    "not": torch.bitwise_not,
    "idiv": _idiv,
    "irem": lambda a, b: torch.where(b == 0, 0, a - _idiv(a, b) * b),
    "udiv": _unsigned_division(torch.floor_divide),
    "urem": _unsigned_division(torch.remainder),
    "ult": lambda a, b: (a ^ _SIGN) < (b ^ _SIGN),
    "shl": lambda a, b: a << (b & 31),
    "shr": lambda a, b: a >> (b & 31),
    "ushr": _ushr,
    "ftoi": lambda x: x.detach().nan_to_num(0.0, math.inf, -math.inf).clamp(_SIGN, INT_LIMIT).int(),
    "ftou": lambda x: x.detach().nan_to_num(0.0, math.inf, -math.inf).clamp(_SIGN, UINT_LIMIT).long().int(),
    "bits": lambda x: x.detach().float().view(torch.int32),
    "detach": torch.Tensor.detach,
    "nudge": _nudge,
    "chain": lambda a, b: torch.where((a == 0) | (b == 0), 0.0, a * b),
}

# These make a float from an integer, so they are told which precision.
TO_FLOAT: dict[str, Callable[[Tensor, torch.dtype], Tensor]] = {
    "itof": lambda x, dtype: x.to(dtype),
    "utof": lambda x, dtype: _unsigned(x).to(dtype),
    "from_bits": lambda x, dtype: x.view(torch.float32).to(dtype),
}


def evaluate(op: str, dtype: torch.dtype, *args: Any) -> Tensor:
    """Apply one primitive to tensors of ``dtype``, int32 or bool."""
    return TO_FLOAT[op](args[0], dtype) if op in TO_FLOAT else RULES[op](*args)
