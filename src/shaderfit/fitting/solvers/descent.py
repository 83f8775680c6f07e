"""Descents that follow a function's own gradient."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from scipy import optimize

from .domain import Array, Domain

# No step is longer than this, or it would leap out of the basin that a search has found.
_LONGEST = 0.2
# An iteration that gains less than this share of the value has stalled.
_STALL = 1e-3
# A step that fails is shortened by the first factor. One that changes nothing is lengthened by the second.
_BACKTRACK, _EXTEND = 0.3, 3.0
# The values in a line search of L-BFGS-B, which ends altogether if one runs out. Growing a short first step
# fourfold at a time takes five by itself.
_LINE_SEARCH = 10
# Powell's damping keeps at least this share of the curvature along a step, as he recommended.
_LEAST_CURVATURE = 0.2
# Adam's memories of the gradient and of its square. The second is short, since runs are short too.
_MOMENTUM, _MEMORY = 0.8, 0.95

Visit = Callable[[Array, float], None]


class Differentiable(Protocol):
    @property
    def space(self) -> Domain: ...

    def value(self, x: Array) -> float:
        """Infinite at a point that has none."""
        ...

    def value_and_gradient(self, x: Array) -> tuple[float, Array]: ...


def bfgs(
    function: Differentiable,
    x: Array,
    axes: Array,
    curvature: Array,
    iterations: int,
    visit: Visit,
    *,
    patience: int = 4,
    backtracks: int = 8,
) -> Array:
    """BFGS over a few ``axes``, from the Gauss-Newton ``curvature``. It visits each better point.

    Parameters differ by a factor of a million in how much they move the picture, so plain descent would
    crawl; with this start the first step is already nearly Newton's.
    """
    space = function.space
    hessian = 2 * (curvature + np.diag(1e-3 * np.diag(curvature) + 1e-6))
    value, gradient, stalls = function.value(x), function.value_and_gradient(x)[1][axes], 0
    for iteration in range(iterations):
        free = ~space.blocked(x, -gradient, axes)
        step = np.zeros(len(axes))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if not np.abs(step).max(initial=0) > 1e-9:
            break
        step *= min(1.0, _LONGEST / np.abs(step).max())
        for _ in range(backtracks):
            trial = x.copy()
            trial[axes] = np.clip(x[axes] + step, space.lower[axes], space.upper[axes])
            if (found := function.value(trial)) < value:
                break
            # Hard edges make the loss a staircase, and a step that changed nothing has not left its stair.
            step *= min(_EXTEND, _LONGEST / np.abs(step).max()) if found == value else _BACKTRACK
        else:
            break
        stalls = stalls + 1 if value - found < _STALL * abs(value) else 0
        visit(trial, found)
        if stalls > patience or iteration == iterations - 1:
            return trial
        slope = function.value_and_gradient(trial)[1][axes]
        hessian = _updated(hessian, (trial - x)[axes], slope - gradient)
        x, value, gradient = trial, found, slope
    return x


def _updated(hessian: Array, step: Array, change: Array) -> Array:
    """The BFGS update, with Powell's damping to keep it positive where the loss curves the wrong way."""
    expected = hessian @ step
    curve, seen = step @ expected, step @ change
    if seen < _LEAST_CURVATURE * curve:
        share = (1 - _LEAST_CURVATURE) * curve / (curve - seen)
        change = share * change + (1 - share) * expected
    result: Array = (
        hessian + np.outer(change, change) / (step @ change) - np.outer(expected, expected) / curve
    )
    return result


def lbfgs(function: Differentiable, x: Array, scales: Array, iterations: int, visit: Visit) -> Array:
    """SciPy's L-BFGS-B, whose work is linear in the number of axes. It visits every point that it tries.

    A move of ``scales`` should matter alike along each axis. An axis whose scale is 0 does not move.
    """
    space, axes = function.space, np.flatnonzero(scales)
    best = function.value(x), x
    size = abs(best[0]) + 1e-30
    if not len(axes) or not np.isfinite(size):
        return x

    def scaled(y: Array) -> tuple[float, Array]:
        nonlocal best
        point = x.copy()
        point[axes] += y * scales[axes]
        value, gradient = function.value_and_gradient(point := space.confine(point))
        visit(point, value)
        if value < best[0]:
            best = value, point
        return min(value / size, 1e6), gradient[axes] * scales[axes] / size

    bounds = optimize.Bounds(*((end - x)[axes] / scales[axes] for end in (space.lower, space.upper)))
    options = {"maxfun": iterations, "maxls": _LINE_SEARCH, "ftol": 1e-8, "gtol": 0.0}
    optimize.minimize(
        scaled, np.zeros(len(axes)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return best[1]


def adam(function: Differentiable, x: Array, rates: Array, iterations: int, visit: Visit) -> Array:
    """Adam, with a rate for each axis that falls to nothing. It returns the best point that it visited.

    It needs no line search, and so goes on where the value is a staircase or is noisy.
    """
    best, moments = (np.inf, x), np.zeros((3, len(x)))
    for step in range(1, iterations + 1):
        value, gradient = function.value_and_gradient(x)
        visit(x, value)
        if value < best[0]:
            best = value, x
        elif not np.isfinite(value):
            x, rates = best[1], rates / 2
            continue
        direction = adam_direction(moments, gradient, 1e-30)
        x = function.space.confine(x - rates * np.cos(np.pi / 2 * step / iterations) ** 2 * direction)
    return best[1]


def adam_direction(moments: Any, gradient: Any, floor: float = 1e-8) -> Any:
    """Take a gradient into ``moments``, and return what Adam subtracts at a rate of 1. It takes tensors too.

    ``moments`` is ``(3, ...)``: the running means of the gradient and of its square, and the steps so far.
    torch's own class imports its compiler, which takes over a second.
    """
    mean, square, age = moments
    age += 1
    mean += (1 - _MOMENTUM) * (gradient - mean)
    square += (1 - _MEMORY) * (gradient**2 - square)
    return mean / (1 - _MOMENTUM**age) / ((square / (1 - _MEMORY**age)) ** 0.5 + floor)
