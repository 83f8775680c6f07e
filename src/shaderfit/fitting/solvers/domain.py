"""Where a solver may go, and scans along one axis, which see past the local minima that stop a descent."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# The costs ``(B,)`` of points ``(B, dim)``; infinite for a point that has none.
Cost = Callable[[Array], Array]


class Domain:
    """A box, whose axes are scaled so that 1 is a long way along each.

    Attributes:
        lower, upper: The limits of each axis, which may be infinite.
        periodic: The axes on which 1 is 0 again.
    """

    def __init__(self, lower: Array, upper: Array, periodic: Array | None = None) -> None:
        self.dim = len(lower)
        self.periodic = np.zeros(self.dim, bool) if periodic is None else periodic
        self.lower = np.where(self.periodic, -np.inf, lower)
        self.upper = np.where(self.periodic, np.inf, upper)

    def confine(self, x: Array) -> Array:
        """The nearest points inside."""
        return np.where(self.periodic, x % 1.0, np.clip(x, self.lower, self.upper))

    def offset(self, x: Array, origin: Array) -> Array:
        """``x - origin``, the short way round."""
        gap = x - origin
        return np.where(self.periodic, gap - np.round(gap), gap)

    def blocked(self, x: Array, direction: Array, axes: Array) -> Array:
        """Which of ``axes`` lie on a limit that ``direction``, given for those axes, would cross."""
        here = x[..., axes]
        blocked: Array = ((here <= self.lower[axes]) & (direction < 0)) | (
            (here >= self.upper[axes]) & (direction > 0)
        )
        return blocked


def along(x: Array, axis: int, values: Iterable[float]) -> Array:
    """Copies of ``x`` that take each of ``values`` on one axis."""
    line = np.fromiter(values, float)
    points = np.repeat(x[None], len(line), 0)
    points[:, axis] = line
    return points


def spread(count: int, random: np.random.Generator) -> Array:
    """Evenly spaced values from 0 to 1, shifted at random so that two scans try different ones."""
    return np.asarray((np.arange(count) + random.random()) / count)


def best_of(cost: Cost, points: Array, x: Array, current: float) -> tuple[Array, float]:
    """The best of ``points`` and its cost, or ``x`` and ``current`` if none is better."""
    costs = cost(points)
    best = int(costs.argmin())
    return (points[best], float(costs[best])) if costs[best] < current else (x, current)
