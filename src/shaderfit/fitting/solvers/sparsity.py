"""Answers that move few axes from where they started, by stepwise selection on the Gauss-Newton model."""

from dataclasses import dataclass

import numpy as np

from .domain import Array, Cost

# Axes that one iteration may set moving. With more, chance gains in a poor linear model crowd in.
_MOST_ADMITTED = 4
# A resting axis must earn its price within this distance, beyond which the linear model means nothing.
_TRUSTED = 0.3
# Damping that keeps axes with the same effect from making the equations singular.
_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Sparsity:
    """A price for each axis that leaves ``origin``: the share of the loss that it must gain. 0 is free."""

    origin: Array
    prices: Array

    def moved(self, x: Array) -> Array:
        """Flags for the priced axes that have left the origin."""
        moved: Array = (np.abs(x - self.origin) > 1e-12) & (self.prices > 0)
        return moved

    def active(self, x: Array) -> Array:
        """Flags for the axes that can move at no further price."""
        active: Array = self.moved(x) | (self.prices == 0)
        return active

    def factor(self, x: Array) -> Array:
        """What the loss of each point is multiplied by, for points to compare."""
        factor: Array = 1 + self.moved(x) @ self.prices
        return factor

    def admit(
        self, x: Array, axes: Array, allowed: Array, matrix: Array, downhill: Array, losses: Array
    ) -> Array:
        """Forward selection: which of ``axes`` each candidate moves, of those that are ``allowed``."""
        chosen, prices = self.active(x)[:, axes] & allowed, np.maximum(self.prices[axes], 1e-9)
        own = np.eye(len(axes))
        ridge = _RIDGE * np.einsum("bii->bi", matrix) + 1e-30
        cross = matrix * chosen[:, :, None]
        system = cross * chosen[:, None] + own * np.where(chosen, ridge, 1.0)[:, None]
        # What is left of each axis, and of the residual, when the chosen axes have done what they can.
        imitated = np.linalg.solve(system, cross).swapaxes(1, 2)
        matrix, downhill = matrix - imitated @ cross, downhill - (imitated @ downhill[..., None])[..., 0]
        cost, every = np.abs(losses)[:, None] * prices + 1e-30, np.arange(len(x))
        for _ in range(_MOST_ADMITTED):
            curvature = np.maximum(np.einsum("bii->bi", matrix), 0.0) + ridge + cost / _TRUSTED**2
            worth = downhill**2 / curvature / cost * (allowed & ~chosen)
            pick = worth.argmax(1)
            pays = worth[every, pick] > 1
            if not pays.any():
                break
            chosen[every, pick] |= pays
            column = matrix[every, :, pick] * (pays / curvature[every, pick])[:, None]
            downhill = downhill - column * downhill[every, pick][:, None]
            matrix = matrix - column[:, :, None] * matrix[every, pick][:, None]
        return chosen


def eliminate(
    matrix: Array, offset: Array, support: Array, prices: Array, slack: float
) -> tuple[Array, float]:
    """Backward elimination: an offset with fewer entries that does what ``offset`` does, and its error.

    The error is that of the quadratic form ``matrix``. Only the indices in ``support`` may be used, and those
    with a price are dropped, the cheapest in error first, until one more would take it past ``slack``.
    """
    matrix = matrix + np.diag(_RIDGE * 1e-3 * np.diag(matrix) + 0.01 * slack + 1e-30)
    inverse = np.linalg.inv(matrix[np.ix_(support, support)])
    values = inverse @ (matrix @ offset)[support]
    gap = -offset.copy()
    gap[support] += values
    error, left = float(gap @ matrix @ gap), np.ones(len(support), bool)
    while (droppable := np.flatnonzero(left & (prices[support] > 0))).size:
        rises = values[droppable] ** 2 / np.maximum(inverse[droppable, droppable], 1e-300)
        affordable = rises < slack - error
        if not affordable.any():
            break
        pick = int(np.where(affordable, rises / prices[support[droppable]], np.inf).argmin())
        index, error = droppable[pick], error + float(rises[pick])
        column = inverse[:, index] / inverse[index, index]
        values, inverse = values - column * values[index], inverse - np.outer(column, inverse[index])
        left[index] = False
    result = np.zeros(len(offset))
    result[support[left]] = values[left]
    return result, error


def revert(cost: Cost, x: Array, origin: Array, groups: list[Array], limit: float) -> Array:
    """Put groups of axes back at the origin, one by one, while the cost stays within ``limit``."""

    def without(point: Array, group: Array) -> Array:
        point = point.copy()
        point[group] = origin[group]
        return point

    groups = [group for group in groups if (x[group] != origin[group]).any()]
    alone = cost(np.array([without(x, group) for group in groups])) if groups else np.empty(0)
    for rank, index in enumerate(np.argsort(alone)[: int((alone <= limit).sum())]):
        trial = without(x, groups[index])
        if not rank or cost(trial[None])[0] <= limit:
            x = trial
    return x
