"""The primitives on numpy values: their definition, used to fold constants and to probe graphs.

Floats are float32, integers are wrapping int32 (a ``uint`` is the same bits, under the ``u`` operations),
and nothing traps: each case that GLSL leaves undefined has a value here that every back end shares.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .ops import Op

DTYPES: dict[str, Any] = {"float": np.float32, "int": np.int32, "bool": np.bool_}


def _unsigned(x: Any) -> Any:
    return x.astype(np.int64) & 0xFFFFFFFF


def _idiv(a: Any, b: Any) -> Any:
    a, b = a.astype(np.int64), b.astype(np.int64)
    return np.sign(a) * np.sign(b) * (abs(a) // np.maximum(abs(b), 1))


def _truncate(x: Any, low: float, high: float) -> Any:
    return np.clip(np.nan_to_num(x.astype(np.float64)), low, high).astype(np.int64)


def _ramp(x: Any, start: Any, end: Any) -> Any:
    return np.fmin(np.fmax((x - start) / (end - start), 0), 1)


# The largest float32 values that an int and a uint can hold.
INT_LIMIT = 2147483520.0
UINT_LIMIT = 4294967040.0

RULES: dict[str, Callable[..., Any]] = {
    # Floats and integers.
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.NEG: np.negative,
    Op.ABS: np.abs,
    Op.MIN: np.fmin,
    Op.MAX: np.fmax,
    Op.LT: np.less,
    Op.LE: np.less_equal,
    Op.EQ: np.equal,
    Op.SELECT: np.where,
    # Floats.
    Op.DIV: np.divide,
    Op.FLOOR: np.floor,
    Op.SQRT: np.sqrt,
    # Through float64, since numpy's float32 sine is an ulp off here and there, and a hash magnifies that.
    Op.SIN: lambda x: np.sin(x, dtype=np.float64),
    Op.COS: lambda x: np.cos(x, dtype=np.float64),
    Op.EXP2: np.exp2,
    Op.LOG2: np.log2,
    Op.ATAN2: np.arctan2,
    Op.RAMP: _ramp,
    # Integers and booleans.
    Op.AND: np.bitwise_and,
    Op.OR: np.bitwise_or,
    Op.XOR: np.bitwise_xor,
    Op.NOT: np.invert,
    # Integers.
    Op.IDIV: _idiv,
    Op.IREM: lambda a, b: np.where(b == 0, 0, a - _idiv(a, b) * b),
    Op.UDIV: lambda a, b: np.where(b == 0, -1, _unsigned(a) // np.maximum(_unsigned(b), 1)),
    Op.UREM: lambda a, b: np.where(b == 0, -1, _unsigned(a) % np.maximum(_unsigned(b), 1)),
    Op.ULT: lambda a, b: _unsigned(a) < _unsigned(b),
    Op.SHL: lambda a, b: a.astype(np.int64) << (b & 31),
    Op.SHR: lambda a, b: a >> (b & 31),
    Op.USHR: lambda a, b: _unsigned(a) >> (b & 31),
    # Conversions.
    Op.ITOF: lambda x: x,
    Op.UTOF: _unsigned,
    Op.FTOI: lambda x: _truncate(x, -(2.0**31), INT_LIMIT),
    Op.FTOU: lambda x: _truncate(x, -(2.0**31), UINT_LIMIT),
    Op.BITS: lambda x: x.view(np.int32),
    Op.FROM_BITS: lambda x: x.view(np.float32),
    # For derivatives: the value without its slope, the slope without its value, and a term of the chain rule.
    Op.DETACH: lambda x: x,
    Op.NUDGE: np.zeros_like,
    Op.CHAIN: np.multiply,
}


def evaluate(op: str, type: str, *args: Any) -> Any:
    """Apply one primitive to numpy arrays, giving an array of the IR type ``type``."""
    with np.errstate(all="ignore"):
        return np.asarray(RULES[op](*args)).astype(DTYPES[type])
