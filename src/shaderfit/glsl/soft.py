"""Smooth variants of the builtins that have a jump or a corner.

Each takes a ``width``, in the units of ``x``, over which the jump or corner is spread. Further than half of
it from there the value is the exact one (``smoothstep`` aside), and so is every value at width 0. They widen
the basin of a fit. Edge gradients do not need them, and a soft ``floor`` must not feed a hash.
"""

from collections.abc import Callable

from torch import Tensor

from ..core.errors import ShaderfitError
from . import _componentwise as exact
from ._arguments import Operand, as_tensors

__all__ = ["abs", "clamp", "floor", "fract", "max", "min", "mod", "sign", "smoothstep", "step"]


def _either(
    hard: Callable[..., Tensor], soft: Callable[..., Tensor], width: Operand, *args: Operand
) -> Tensor:
    """``soft(*args, width)`` where the width is positive, and ``hard(*args)`` where it is 0."""
    *operands, spread = as_tensors(*args, width)
    if isinstance(width, int | float):
        if not 0 <= width < float("inf"):
            raise ShaderfitError(f"a width must be finite and at least 0, not {width}")
        return soft(*operands, spread) if width else hard(*operands)
    positive = spread > 0
    # Where it is not wanted, the hard one is given constants, so that no edge of it is searched for.
    sharp = hard(*(exact.mix(operand, 1.0, positive) for operand in operands))
    return exact.mix(sharp, soft(*operands, exact.mix(1.0, spread, positive)), positive)


def _step(edge: Tensor | float, x: Tensor, width: Tensor) -> Tensor:
    return exact.smoothstep(-0.5 * width, 0.5 * width, x - edge)


def _floor(x: Tensor, width: Tensor) -> Tensor:
    # Continuous where the nearest whole number changes, so that floor is detached and draws no edge.
    nearest = (x.detach() + 0.5).floor()
    return nearest - 1.0 + _step(nearest, x, exact.min(width, 1.0))


def _abs(x: Tensor, width: Tensor) -> Tensor:
    # A parabola that meets both lines with their slopes; chosen outright, so that its curvature shows at 0.
    return exact.mix(x.abs(), x * x / width + 0.25 * width, x.abs() < 0.5 * width)


def _min(x: Tensor, y: Tensor, width: Tensor) -> Tensor:
    return exact.mix(exact.min(x, y), 0.5 * (x + y - _abs(x - y, width)), (x - y).abs() < 0.5 * width)


def _max(x: Tensor, y: Tensor, width: Tensor) -> Tensor:
    return -_min(-x, -y, width)


def step(edge: Operand, x: Operand, width: Operand) -> Tensor:
    """Rise from 0 to 1 along a cubic that is centred on ``edge``."""
    return _either(exact.step, _step, width, edge, x)


def smoothstep(edge0: Operand, edge1: Operand, x: Operand, width: Operand) -> Tensor:
    """A ``smoothstep`` with the same midpoint, widened to ``hypot(edge1 - edge0, width)``."""

    def widened(start: Tensor, end: Tensor, x: Tensor, width: Tensor) -> Tensor:
        half = 0.5 * exact.sqrt((end - start) ** 2 + width * width)
        half = exact.mix(half, -half, end < start)
        return exact.smoothstep(-half, half, x - 0.5 * (start + end))

    return _either(exact.smoothstep, widened, width, edge0, edge1, x)


def floor(x: Operand, width: Operand) -> Tensor:
    """A staircase with a soft ``step`` at every whole number. A width over 1 counts as 1."""
    return _either(exact.floor, _floor, width, x)


def fract(x: Operand, width: Operand) -> Tensor:
    """Return ``x - floor(x, width)``: a sawtooth that falls smoothly."""
    return _either(exact.fract, lambda x, width: x - _floor(x, width), width, x)


def mod(x: Operand, y: Operand, width: Operand) -> Tensor:
    """A sawtooth of period ``y`` that falls smoothly."""
    return _either(exact.mod, lambda x, y, width: x - y * _floor(x / y, width / y.abs()), width, x, y)


def sign(x: Operand, width: Operand) -> Tensor:
    """Rise from -1 to 1 along a cubic that is centred on 0."""
    return _either(exact.sign, lambda x, width: 2.0 * _step(0.0, x, width) - 1.0, width, x)


def abs(x: Operand, width: Operand) -> Tensor:
    """``abs`` with its corner rounded: a quarter of the width at 0."""
    return _either(exact.abs, _abs, width, x)


def min(x: Operand, y: Operand, width: Operand) -> Tensor:
    """The smaller value, less an eighth of the width where the two are equal."""
    return _either(exact.min, _min, width, x, y)


def max(x: Operand, y: Operand, width: Operand) -> Tensor:
    """The larger value, plus an eighth of the width where the two are equal."""
    return _either(exact.max, _max, width, x, y)


def clamp(x: Operand, low: Operand, high: Operand, width: Operand) -> Tensor:
    """``clamp`` with both corners rounded. It stays between ``low`` and ``high`` at any width."""

    def rounded(x: Tensor, low: Tensor, high: Tensor, width: Tensor) -> Tensor:
        return exact.min(_max(x, low, width) + (_min(x, high, width) - x), high)

    return _either(exact.clamp, rounded, width, x, low, high)
