"""Scans along one axis, which see past the local minima that stop a descent."""

from collections.abc import Iterable

import numpy as np

from .domain import Array, Cost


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
