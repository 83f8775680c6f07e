"""Transcendental functions in float32, as arithmetic that runs on every lane at once.

LLVM would call the C library for each lane. As graphs, these also share their common parts: the cosine that
is a sine's slope reuses its argument reduction.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ...ir.graph import Node, const, make, select
from ...ir.ops import Op

_SIGN = -(2**31)


def _fit(function: Callable[[Any], Any], degree: int, high: float) -> list[float]:
    """Coefficients, highest first, of a polynomial that is close to the best on [0, high]."""
    series = Chebyshev.interpolate(function, degree, domain=(0.0, high))
    return [float(np.float32(value)) for value in series.convert(kind=Polynomial).coef[::-1]]


_EXP2 = _fit(lambda f: np.expm1(f * math.log(2)) / f, 5, 1.0)
_LOG2 = _fit(lambda z: 2 * np.arctanh(np.sqrt(z)) / np.sqrt(z) / math.log(2), 3, 0.0295)
_ATAN = _fit(lambda z: (np.arctan(np.sqrt(z)) / np.sqrt(z) - 1) / z, 7, 1.0)

# Moshier's constants and order of operations, which llvmpipe also uses: sine hashes magnify the last bit.
_QUARTER_PI = (0.78515625, 2.4187564849853515625e-4, 3.77489497744594108e-8)
_SIN = (-1.9515295891e-4, 8.3321608736e-3, -1.6666654611e-1)
_COS = (2.443315711809948e-5, -1.388731625493765e-3, 4.166664568298827e-2)


def _horner(x: Node, coefficients: Sequence[float]) -> Node:
    total = const(coefficients[0])
    for coefficient in coefficients[1:]:
        total = make(Op.FMA, x, total, coefficient)
    return total


def _whole(x: Node) -> Node:
    return make(Op.RAW_FTOI, x)


def _flip(x: Node, sign: Node) -> Node:
    """Negate ``x`` where the top bit of ``sign`` is set."""
    return make(Op.FROM_BITS, make(Op.BITS, x) ^ (sign & _SIGN))


def _reduced(x: Node) -> tuple[Node, Node, Node]:
    """The nearest even number of eighths of a turn in ``abs(x)``, and the sine and cosine of what is left."""
    eighths = (_whole(make(Op.MIN, abs(x) * (4 / math.pi), 2.0**30)) + 1) & -2
    rest = abs(x)
    for part in _QUARTER_PI:
        rest = make(Op.FMA, make(Op.ITOF, eighths), -part, rest)
    # Far beyond float32's reach the remainder is not small. An infinity becomes NaN, as it should.
    rest = select(abs(rest) > 1.0, rest - rest, rest)
    z = rest * rest
    sine = make(Op.FMA, _horner(z, _SIN) * z, rest, rest)
    cosine = _horner(z, _COS) * z * z - z * 0.5 + 1.0
    return eighths, sine, cosine


def sin(x: Node) -> Node:
    eighths, sine, cosine = _reduced(x)
    return _flip(
        select(make(Op.EQ, eighths & 2, 0), sine, cosine), make(Op.SHL, eighths, 29) ^ make(Op.BITS, x)
    )


def cos(x: Node) -> Node:
    eighths, sine, cosine = _reduced(x)
    return _flip(select(make(Op.EQ, eighths & 2, 0), cosine, sine), make(Op.SHL, eighths + 2, 29))


def exp2(x: Node) -> Node:
    # Unlike min and max, these keep a NaN.
    x = select(x > 128.0, 128.0, x)
    x = select(x < -127.0, -127.0, x)
    whole = make(Op.FLOOR, x)
    scale = make(Op.FROM_BITS, make(Op.SHL, make(Op.BITS, whole + (1.5 * 2**23 + 127)), 23))
    return _horner(x - whole, [*_EXP2, 1.0]) * scale


def log2(x: Node) -> Node:
    # x = m × 2^exponent, with m between the square roots of 1/2 and 2.
    exponent = make(Op.SHR, make(Op.BITS, x) - 0x3F3504F3, 23)
    m = make(Op.FROM_BITS, make(Op.BITS, x) - make(Op.SHL, exponent, 23))
    t = (m - 1.0) / (m + 1.0)
    value = make(Op.FMA, t, _horner(t * t, _LOG2), make(Op.ITOF, exponent))
    return select(x > 0.0, select(x < math.inf, value, x), select(make(Op.EQ, x, 0.0), -math.inf, math.nan))


def atan2(y: Node, x: Node) -> Node:
    steep = abs(y) > abs(x)
    small, large = select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x))
    t = select(make(Op.EQ, small, large), select(large > 0.0, 1.0, 0.0), small / large)
    angle = make(Op.FMA, _horner(t * t, _ATAN) * (t * t), t, t)
    angle = select(steep, math.pi / 2 - angle, angle)
    return _flip(select(make(Op.BITS, x) < 0, math.pi - angle, angle), make(Op.BITS, y))


FUNCTIONS: dict[Op, Callable[..., Node]] = {
    Op.SIN: sin,
    Op.COS: cos,
    Op.EXP2: exp2,
    Op.LOG2: log2,
    Op.ATAN2: atan2,
}
