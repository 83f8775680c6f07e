"""Of the answers that draw the same picture, the one that changes the fewest numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.space import Array
from ..solvers.least_squares import LevenbergMarquardt, Population
from ..solvers.sparsity import Sparsity, eliminate
from .objectives import PixelError

# The error may grow by this share for each number that is put back. Numbers that only imitate the marks of
# JPEG gain less.
_SLACK = 0.08
# It may grow by this share of the variance whatever it is, and by no more than the second in all.
_INVISIBLE, _MOST_LOST = 2e-5, 0.003
# Simpler answers that are descended from before the present one is taken to be the simplest.
_TRIES = 8
# One whose error is within this factor may be on the wrong stair of a hard edge, and gets random steps.
_STAIR_AWAY = 3.0
# No difference step is widened beyond this share of a range.
_WIDEST = 0.01
# The most numbers that are each put back and done without, and how many of those answers are finished.
_DROPPED, _KEPT = 12, 2
# The significant digits to which changed numbers are rounded, if the error grows by no more than this share.
_DIGITS, _ROUNDING_SLACK = (2, 3, 4, 5), 0.02


def simplify(
    objective: PixelError, descent: LevenbergMarquardt, point: Population, random: np.random.Generator
) -> Population:
    """Put numbers back, and trade several for one, while the picture stays as good.

    Several numbers often multiply together, so a descent has usually spread one change over all of them.
    """
    sparsity, variance = descent.sparsity, objective.sampling.variance
    assert sparsity is not None
    dense = replace(descent, sparsity=None)
    point = descent.run(objective, point.on(objective), 3)
    if np.isfinite(point.losses[0]) and len(dense.axes):
        # At a perfect match the steps have shrunk until their differences are mostly rounding.
        curvature = np.diag(dense.normal(objective, point.x, point.steps)[0][0])
        least = np.zeros(objective.space.dim)
        least[dense.axes] = np.minimum(np.sqrt(_INVISIBLE * variance / (curvature + 1e-30)), _WIDEST)
        point = replace(point, steps=np.maximum(point.steps, least))
    ceiling = point.losses[0] + _MOST_LOST * variance
    while np.isfinite(ceiling) and len(dense.axes):
        limit = min(point.losses[0] * (1 + _SLACK) + _INVISIBLE * variance, ceiling)
        # Where numbers have the same effect, rounding leaves eigenvalues below zero, and beyond the slack.
        values, vectors = np.linalg.eigh(dense.normal(objective, point.x, point.steps)[0][0])
        matrix = vectors * np.maximum(values, 0.0) @ vectors.T
        for x in _simpler(sparsity, point.x[0], dense.axes, matrix, limit - point.losses[0]):
            active = sparsity.active(x := objective.space.confine(x))
            over = replace(dense, central=dense.central[active[dense.central]])
            over = replace(over, one_sided=dense.one_sided[active[dense.one_sided]])
            trial = over.run(objective, replace(point, x=x[None]).on(objective), 5, patience=1, gain=0.03)
            if limit < trial.losses[0] < _STAIR_AWAY * limit:
                trial = over.run(objective, trial, 6, enough=limit, random=random)
            if trial.losses[0] <= limit:
                point = trial
                break
        else:
            break
    return point


def reconsider(
    objective: PixelError, descent: LevenbergMarquardt, point: Population, random: np.random.Generator
) -> Population:
    """Put each changed number back in turn, let the others make up for it, and return the best result.

    A number that was changed early, to hide an error elsewhere, often keeps the others from their values.
    """
    sparsity = descent.sparsity
    assert sparsity is not None
    axes = random.permutation(np.flatnonzero(sparsity.moved(point.x[0])))[:_DROPPED]
    if not len(axes):
        return point
    held = axes[:, None] == np.arange(objective.space.dim)
    x = np.where(held, sparsity.origin, point.x)
    group = Population(x, np.repeat(3 * point.steps, len(x), 0), objective.losses(x))
    group = descent.run(objective, group, 4, held=held)
    return descent.run(objective, group.best(_KEPT), 6).best(1)


def shorten(objective: PixelError, x: Array) -> Array:
    """Give each changed number the fewest digits that draw the picture as well, as its author would."""
    space, loss = objective.space, objective.losses(x[None])[0]
    assert space.sparsity is not None
    moved = np.flatnonzero(space.sparsity.moved(x) & ~space.whole)
    # Together first, since the last digits of one number often make up for those of another.
    for axes in (moved, *moved[:, None]):
        for digits in _DIGITS:
            values = space.physical(x).copy()
            values[axes] = [float(f"{value:.{digits}g}") for value in values[axes]]
            trial = np.where(np.isin(np.arange(space.dim), axes), space.confine(space.unit(values)), x)
            trial = np.where(np.isclose(trial, space.start, rtol=0, atol=1e-7), space.start, trial)
            if objective.losses(trial[None])[0] <= loss * (1 + _ROUNDING_SLACK):
                x = trial
                break
    return x


def _simpler(sparsity: Sparsity, x: Array, axes: Array, matrix: Array, slack: float) -> Iterator[Array]:
    """Points that cost less than ``x`` and by the linear model draw its picture, the likeliest first."""
    offset, prices = (x - sparsity.origin)[axes], sparsity.prices[axes]
    active = sparsity.active(x)[axes]
    support, resting = np.flatnonzero(active), np.flatnonzero(~active & (np.diag(matrix) > 0))
    supports = [support, np.r_[support, resting], *(np.r_[support, other] for other in resting)]
    # The model overrates what a long move costs, so those that it only just refuses are tried too.
    options = [(own, slack * more) for more in (1, 10) for own in supports] + [(support, slack * 100)]
    found: dict[bytes, tuple[float, float, Array]] = {}
    for own, room in options if len(support) else ():
        moves, error = eliminate(matrix, offset, own, prices, room)
        price = float(prices @ (moves != 0))
        if price < prices @ active - 1e-9:
            found.setdefault((moves != 0).tobytes(), (max(error / slack, 1.0), price, moves))
    ranked = sorted(found.values(), key=lambda item: item[:2])
    for _, _, moves in ranked[:_TRIES]:
        point = x.copy()
        point[axes] = sparsity.origin[axes] + moves
        yield point
