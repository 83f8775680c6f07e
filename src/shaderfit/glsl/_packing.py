"""Two floats in one 32-bit integer, the first in the low half. No gradient passes through these."""

from collections.abc import Sequence

from ._primitives import Value, apply, detach, equal, select
from ._scalar import abs, clamp, floatBitsToInt, intBitsToFloat, min, roundEven

_SMALLEST_HALF = 2.0**-24
_REBIAS = (127 - 15) << 23
_FLOAT_INFINITY, _HALF_INFINITY = 0x7F800000, 0x7C00


def _join(low: Value, high: Value) -> Value:
    return (low & 0xFFFF) | apply("shl", high, 16)


def _halves(packed: Value) -> list[Value]:
    return [packed & 0xFFFF, apply("ushr", packed, 16)]


def _nearest(x: Value) -> Value:
    return apply("ftoi", roundEven(detach(x)))


def packUnorm2x16(v: Sequence[Value]) -> Value:
    """Pack two values in [0, 1] as 16-bit fixed point."""
    return _join(*(_nearest(clamp(x, 0.0, 1.0) * 65535.0) for x in v))


def packSnorm2x16(v: Sequence[Value]) -> Value:
    """Pack two values in [-1, 1] as 16-bit fixed point."""
    return _join(*(_nearest(clamp(x, -1.0, 1.0) * 32767.0) for x in v))


def unpackUnorm2x16(packed: Value) -> list[Value]:
    """Undo ``packUnorm2x16``."""
    return [apply("itof", half) / 65535.0 for half in _halves(packed)]


def unpackSnorm2x16(packed: Value) -> list[Value]:
    """Undo ``packSnorm2x16``."""
    halves = (apply("shr", apply("shl", packed, 16), 16), apply("shr", packed, 16))
    return [clamp(apply("itof", half) / 32767.0, -1.0, 1.0) for half in halves]


def _to_half(x: Value) -> Value:
    bits = floatBitsToInt(x)
    size = bits & 0x7FFFFFFF
    rounded = apply("shr", size - _REBIAS + 0xFFF + (apply("shr", size, 13) & 1), 13)
    half = select(apply("ult", size, _REBIAS + (1 << 23)), _nearest(abs(x) / _SMALLEST_HALF), rounded)
    half = select(apply("ult", _FLOAT_INFINITY, size), 0x7E00, min(half, _HALF_INFINITY))
    return half | (apply("ushr", bits, 16) & 0x8000)


def _from_half(half: Value) -> Value:
    size, exponent = half & 0x7FFF, half & _HALF_INFINITY
    shifted = apply("shl", size, 13)
    bits = select(equal(exponent, _HALF_INFINITY), shifted | _FLOAT_INFINITY, shifted + _REBIAS)
    value = select(equal(exponent, 0), apply("itof", size) * _SMALLEST_HALF, intBitsToFloat(bits))
    return select(equal(half, size), value, -value)


def packHalf2x16(v: Sequence[Value]) -> Value:
    """Pack two values as 16-bit floats."""
    return _join(*map(_to_half, v))


def unpackHalf2x16(packed: Value) -> list[Value]:
    """Undo ``packHalf2x16``."""
    return [_from_half(half) for half in _halves(packed)]
