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
from .ops import Op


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


class _Reinterpreted(torch.autograd.Function):
    """``Tensor.view`` as another dtype, for which torch 2.11's ``vmap`` has no rule."""

    @staticmethod
    def forward(x: Tensor, dtype: torch.dtype) -> Tensor:
        return x.view(dtype).clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(info: Any, dims: tuple[int, None], x: Tensor, dtype: torch.dtype) -> tuple[Tensor, int]:
        return _reinterpreted(x, dtype), dims[0]


def _reinterpreted(x: Tensor, dtype: torch.dtype) -> Tensor:
    mapped = not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
    bits: Tensor = _Reinterpreted.apply(x, dtype) if mapped else x.view(dtype)  # type: ignore[no-untyped-call]
    return bits


_SIGN = -(2**31)

RULES: dict[str, Callable[..., Tensor]] = {
    Op.ADD: torch.add,
    Op.SUB: torch.sub,
    Op.MUL: torch.mul,
    Op.NEG: torch.neg,
    Op.ABS: torch.abs,
    Op.MIN: _min,
    Op.MAX: _max,
    Op.LT: torch.lt,
    Op.LE: torch.le,
    Op.EQ: torch.eq,
    Op.SELECT: torch.where,
    Op.DIV: torch.div,
    Op.FLOOR: lambda x: x.detach().floor(),
    Op.SQRT: lambda x: _only_where(x > 0, torch.sqrt, x),
    Op.SIN: torch.sin,
    Op.COS: torch.cos,
    Op.EXP2: torch.exp2,
    Op.LOG2: lambda x: _only_where(x > 0, torch.log2, x),
    Op.ATAN2: lambda y, x: _only_where(x * x + y * y > 1e-30, torch.atan2, y, x),
    Op.RAMP: _ramp,
    Op.AND: torch.bitwise_and,
    Op.OR: torch.bitwise_or,
    Op.XOR: torch.bitwise_xor,
    Op.NOT: torch.bitwise_not,
    Op.IDIV: _idiv,
    Op.IREM: lambda a, b: torch.where(b == 0, 0, a - _idiv(a, b) * b),
    Op.UDIV: _unsigned_division(torch.floor_divide),
    Op.UREM: _unsigned_division(torch.remainder),
    Op.ULT: lambda a, b: (a ^ _SIGN) < (b ^ _SIGN),
    Op.SHL: lambda a, b: a << (b & 31),
    Op.SHR: lambda a, b: a >> (b & 31),
    Op.USHR: _ushr,
    Op.FTOI: lambda x: x.detach().nan_to_num(0.0, math.inf, -math.inf).clamp(_SIGN, INT_LIMIT).int(),
    Op.FTOU: lambda x: x.detach().nan_to_num(0.0, math.inf, -math.inf).clamp(_SIGN, UINT_LIMIT).long().int(),
    Op.BITS: lambda x: _reinterpreted(x.detach().float(), torch.int32),
    Op.DETACH: torch.Tensor.detach,
    Op.NUDGE: _nudge,
    Op.CHAIN: lambda a, b: torch.where((a == 0) | (b == 0), 0.0, a * b),
}

# These make a float from an integer, so they are told which precision.
TO_FLOAT: dict[str, Callable[[Tensor, torch.dtype], Tensor]] = {
    Op.ITOF: lambda x, dtype: x.to(dtype),
    Op.UTOF: lambda x, dtype: _unsigned(x).to(dtype),
    Op.FROM_BITS: lambda x, dtype: _reinterpreted(x, torch.float32).to(dtype),
}


def evaluate(op: str, dtype: torch.dtype, *args: Any) -> Tensor:
    """Apply one primitive to tensors of ``dtype``, int32 or bool."""
    return TO_FLOAT[op](args[0], dtype) if op in TO_FLOAT else RULES[op](*args)
