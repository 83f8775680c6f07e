"""The primitives on numpy values: their definition, used to fold constants and to probe graphs.

Floats are float32, integers are wrapping int32 (a ``uint`` is the same bits, under the ``u`` operations),
and nothing traps: each case that GLSL leaves undefined has a value here that every back end shares.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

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
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "neg": np.negative,
    "abs": np.abs,
    "min": np.fmin,
    "max": np.fmax,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "select": np.where,
    # Floats.
    "div": np.divide,
    "floor": np.floor,
    "sqrt": np.sqrt,
    # Through float64, since numpy's float32 sine is an ulp off here and there, and a hash magnifies that.
    "sin": lambda x: np.sin(x, dtype=np.float64),
    "cos": lambda x: np.cos(x, dtype=np.float64),
    "exp2": np.exp2,
    "log2": np.log2,
    "atan2": np.arctan2,
    "ramp": _ramp,
    # Integers and booleans.
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    # Integers.
    "idiv": _idiv,
    "irem": lambda a, b: np.where(b == 0, 0, a - _idiv(a, b) * b),
    "udiv": lambda a, b: np.where(b == 0, -1, _unsigned(a) // np.maximum(_unsigned(b), 1)),
    "urem": lambda a, b: np.where(b == 0, -1, _unsigned(a) % np.maximum(_unsigned(b), 1)),
    "ult": lambda a, b: _unsigned(a) < _unsigned(b),
    "shl": lambda a, b: a.astype(np.int64) << (b & 31),
    "shr": lambda a, b: a >> (b & 31),
    "ushr": lambda a, b: _unsigned(a) >> (b & 31),
    # Conversions.
    "itof": lambda x: x,
    "utof": _unsigned,
    "ftoi": lambda x: _truncate(x, -(2.0**31), INT_LIMIT),
    "ftou": lambda x: _truncate(x, -(2.0**31), UINT_LIMIT),
    "bits": lambda x: x.view(np.int32),
    "from_bits": lambda x: x.view(np.float32),
    # For derivatives: the value without its slope, the slope without its value, and a term of the chain rule.
    "detach": lambda x: x,
    "nudge": np.zeros_like,
    "chain": np.multiply,
}


def evaluate(op: str, type: str, *args: Any) -> Any:
    """Apply one primitive to numpy arrays, giving an array of the IR type ``type``."""
    with np.errstate(all="ignore"):
        return np.asarray(RULES[op](*args)).astype(DTYPES[type])
