"""The builtins that work on each component by itself, under their GLSL names.

Operations are in Mesa's order, since hashes magnify the last bit. What is continuous is written without
``less`` and ``floor``, each of which has the edge driver look for a jump.
"""

import math

from ._primitives import Value, apply, at_most, constant, equal, hits, is_bool, is_float, known, less, select


def radians(degrees: Value) -> Value:
    """Convert degrees to radians."""
    return degrees * (math.pi / 180)


def degrees(radians: Value) -> Value:
    """Convert radians to degrees."""
    return radians * (180 / math.pi)


def sin(angle: Value) -> Value:
    """Return the sine of an angle in radians."""
    return apply("sin", angle)


def cos(angle: Value) -> Value:
    """Return the cosine of an angle in radians."""
    return apply("cos", angle)


def tan(angle: Value) -> Value:
    """Return the tangent of an angle in radians."""
    return sin(angle) / cos(angle)


def _other_leg(x: Value) -> Value:
    return sqrt((1.0 - x) * (1.0 + x))


def asin(x: Value) -> Value:
    """Return the angle in [-π/2, π/2] whose sine is ``x``."""
    return apply("atan2", x, _other_leg(x))


def acos(x: Value) -> Value:
    """Return the angle in [0, π] whose cosine is ``x``."""
    return apply("atan2", _other_leg(x), x)


def atan(y: Value, x: Value = 1.0) -> Value:
    """Return the angle of the point ``(x, y)``, in [-π, π]. With one argument, the arc tangent of ``y``."""
    return apply("atan2", y, x)


def sinh(x: Value) -> Value:
    """Return the hyperbolic sine."""
    return 0.5 * (exp(x) - exp(-x))


def cosh(x: Value) -> Value:
    """Return the hyperbolic cosine."""
    return 0.5 * (exp(x) + exp(-x))


def tanh(x: Value) -> Value:
    """Return the hyperbolic tangent."""
    # Beyond 20 the result is 1 even in float64, and the exponential would soon overflow.
    growth = exp(2.0 * clamp(x, -20.0, 20.0))
    return (growth - 1.0) / (growth + 1.0)


def asinh(x: Value) -> Value:
    """Return the inverse hyperbolic sine."""
    # x + root cancels for a negative x, where it equals 1 / (root - x).
    root, positive = sqrt(x * x + 1.0), max(x, 0.0)
    negative = x - positive
    return log(1.0 + positive * (1.0 + positive / (root + 1.0))) - log(
        1.0 - negative * (1.0 - negative / (root + 1.0))
    )


def acosh(x: Value) -> Value:
    """Return the non-negative inverse hyperbolic cosine."""
    return log(x + sqrt(x * x - 1.0))


def atanh(x: Value) -> Value:
    """Return the inverse hyperbolic tangent."""
    return 0.5 * (log(1.0 + x) - log(1.0 - x))


def pow(x: Value, y: Value) -> Value:
    """Return ``x`` to the power ``y``: 0 where ``x`` is 0, and NaN where it is negative.

    Drivers turn a small constant exponent into products, which shaders rely on for a negative ``x``.
    """
    exponent = known(y)
    if exponent == 1:
        return x
    if exponent == 2:
        return x * x
    if exponent == 4:
        return (x * x) * (x * x)
    at_zero = hits(x, 0.0)
    return select(at_zero, 0.0, exp2(log2(select(at_zero, 1.0, x)) * y))


def exp(x: Value) -> Value:
    """Return e to the power ``x``."""
    return exp2(x * math.log2(math.e))


def log(x: Value) -> Value:
    """Return the natural logarithm. Its slope at 0 is taken as 0."""
    return log2(x) * math.log(2)


def exp2(x: Value) -> Value:
    """Return 2 to the power ``x``."""
    return apply("exp2", x)


def log2(x: Value) -> Value:
    """Return the logarithm to base 2. Its slope at 0 is taken as 0."""
    return apply("log2", x)


def sqrt(x: Value) -> Value:
    """Return the square root. Its slope at 0 is taken as 0."""
    return apply("sqrt", x)


def inversesqrt(x: Value) -> Value:
    """Return ``1 / sqrt(x)``."""
    return 1.0 / sqrt(x)


def abs(x: Value) -> Value:
    """Return ``x`` without its sign."""
    return apply("abs", x)


def sign(x: Value) -> Value:
    """Return 1, 0 or -1 as ``x`` is positive, zero or negative."""
    if not is_float(x):
        return clamp(x, -1, 1)
    return select(less(x, 0.0), -1.0, select(less(0.0, x), constant(1.0, x), 0.0))


def floor(x: Value) -> Value:
    """Return the largest whole number that is at most ``x``."""
    return apply("floor", x)


def ceil(x: Value) -> Value:
    """Return the smallest whole number that is at least ``x``."""
    return -floor(-x)


def trunc(x: Value) -> Value:
    """Round towards zero."""
    return floor(max(x, 0.0)) - floor(max(-x, 0.0))


def roundEven(x: Value) -> Value:
    """Round to the nearest whole number, and halves to the even one."""
    up = floor(x + 0.5)
    excess, half = up - x, up * 0.5
    odd = ~equal(floor(half), half)
    # An excess of 1 arises where x is so large that adding the half itself rounds up.
    return select((hits(excess, 0.5) & odd) | hits(excess, 1.0), up - 1.0, up)


def round(x: Value) -> Value:
    """Round to the nearest whole number. GLSL leaves halves open; as in Mesa, they go to the even one."""
    return roundEven(x)


def fract(x: Value) -> Value:
    """Return ``x - floor(x)``. Unlike ``torch.frac``, this is never negative."""
    return x - floor(x)


def mod(x: Value, y: Value) -> Value:
    """Return ``x - y * floor(x / y)``. Unlike ``torch.fmod``, this takes the sign of ``y``."""
    return x - y * floor(x / y)


def modf(x: Value) -> tuple[Value, Value]:
    """Return the fractional part and the whole part, both with the sign of ``x``."""
    whole = trunc(x)
    return x - whole, whole


def min(x: Value, y: Value) -> Value:
    """Return the smaller value; if one is NaN, the other."""
    return apply("min", x, y)


def max(x: Value, y: Value) -> Value:
    """Return the larger value; if one is NaN, the other."""
    return apply("max", x, y)


def clamp(x: Value, low: Value, high: Value) -> Value:
    """Return ``min(max(x, low), high)``."""
    return min(max(x, low), high)


def unsigned_min(x: Value, y: Value) -> Value:
    return select(apply("ult", y, x), y, x)


def unsigned_max(x: Value, y: Value) -> Value:
    return select(apply("ult", x, y), y, x)


def unsigned_clamp(x: Value, low: Value, high: Value) -> Value:
    return unsigned_min(unsigned_max(x, low), high)


def mix(x: Value, y: Value, a: Value) -> Value:
    """Return ``x + a * (y - x)``. A boolean ``a`` picks ``y`` where it is true, like GLSL's ``a ? y : x``."""
    return select(a, y, x) if is_bool(a) else x + a * (y - x)


def step(edge: Value, x: Value) -> Value:
    """Return 0 where ``x`` is below ``edge``, and 1 elsewhere."""
    return select(at_most(edge, x), constant(1.0, edge if known(x) is not None else x), 0.0)


def smoothstep(edge0: Value, edge1: Value, x: Value) -> Value:
    """Rise from 0 at ``edge0`` to 1 at ``edge1`` along a cubic. Reversed edges fall; equal ones step."""
    t = apply("ramp", x, edge0, edge1)
    return t * (t * (3.0 - 2.0 * t))


def fma(a: Value, b: Value, c: Value) -> Value:
    """Return ``a * b + c``, rounded twice."""
    return a * b + c


def isnan(x: Value) -> Value:
    """Return whether ``x`` is NaN."""
    return ~hits(x, x)


def isinf(x: Value) -> Value:
    """Return whether ``x`` is infinite."""
    return hits(abs(x), math.inf)


def floatBitsToInt(x: Value) -> Value:
    """Return the bits of a float32 as an int32."""
    return apply("bits", x)


def floatBitsToUint(x: Value) -> Value:
    """Return the bits of a float32. An int32 holds them, as torch has little arithmetic for uint32."""
    return apply("bits", x)


def intBitsToFloat(x: Value) -> Value:
    """Return the float32 whose bits are those of an int32."""
    return apply("from_bits", x)


def uintBitsToFloat(x: Value) -> Value:
    """Return the float32 whose bits are those of a 32-bit integer."""
    return apply("from_bits", x)


def lessThan(x: Value, y: Value) -> Value:
    """Return ``x < y``, as an edge that gradients can move."""
    return less(x, y)


def lessThanEqual(x: Value, y: Value) -> Value:
    """Return ``x <= y``, as an edge that gradients can move."""
    return at_most(x, y)


def greaterThan(x: Value, y: Value) -> Value:
    """Return ``x > y``, as an edge that gradients can move."""
    return less(y, x)


def greaterThanEqual(x: Value, y: Value) -> Value:
    """Return ``x >= y``, as an edge that gradients can move."""
    return at_most(y, x)


def notEqual(x: Value, y: Value) -> Value:
    """Return ``x != y``."""
    return ~equal(x, y)
