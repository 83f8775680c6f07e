"""Letting a named loss, or one of the user's own, decide the answer.

Such a loss is slow, and need not be a sum of squares, so the searches by pixels and by statistics only offer
it candidates. It chooses among them, and is then descended by the renderer's gradients.
"""

from dataclasses import replace

import numpy as np

from .goal import Goal
from .losses import Loss
from .model.sampling import lattice, scanlines, visible_box
from .model.space import Array
from .monitor import Monitor
from .problem import Problem, Solution
from .search.gradients import has_many
from .search.objectives import PixelError
from .solvers.descent import adam, bfgs
from .solvers.domain import along, best_of
from .solvers.least_squares import LevenbergMarquardt
from .solvers.sparsity import revert
from .verdict import judge

# Random points that the loss is also offered, in case it wants something other than a likeness.
_RIVALS = 32
# The most values of a whole number that are tried, and the most such numbers.
_LEVELS, _WHOLE_NUMBERS = 12, 8
# Adam's steps. Each moves an axis by at most the rate, and changes the picture by at most the share of its
# variance, so that a count does not leave its basin.
_STEPS, _RATE, _SHARE = 60, 0.03, 0.02
# A named loss starts from an answer by statistics, so it takes fewer steps.
_NAMED_STEPS = 24
# However sharply an axis acts, it keeps this share of the rate.
_LEAST_RATE = 0.02
# The difference step for the curvature: about a pixel of a pattern with a few repeats.
_CURVATURE_STEP = 0.004
# An inline number is put back if the loss then rises by less than this share of itself.
_SLACK = 0.05


def minimise(problem: Problem, monitor: Monitor, loss: Loss, offers: list[Solution]) -> Solution:
    """Descend on ``loss`` from the offer that it likes best, whose placement is held."""
    name = problem.options.loss if isinstance(problem.options.loss, str) else None
    if name is None:
        # The light and the layout were read from the pixels, which the user's loss may not care for.
        offers = [replace(offer, lighting=None, layout=()) for offer in offers]
    monitor.stage("descending", 0.0)
    goals = [_goal(problem, loss, offer) for offer in offers]
    points = [goal.space.encode(offer.params) for goal, offer in zip(goals, offers, strict=True)]
    values = [goal.value(x) for goal, x in zip(goals, points, strict=True)]
    index = int(np.argmin(values))
    goal, x, lowest, best = goals[index], points[index], values[index], offers[index]
    space, cost, box = goal.space, goal.values(monitor.tick), visible_box(problem.target)
    whole = PixelError(space, lattice(problem.target, box, best.samples))

    def accept(point: Array, value: float) -> None:
        nonlocal x, lowest, best
        x, lowest, mse = point, value, float(whole.losses(point[None])[0])
        best = replace(best, params=space.params(point), mse=mse, errors={name: value} if name else {})
        monitor.report(problem, best)

    def visit(point: Array, value: float) -> None:
        if value < lowest:
            accept(point, value)
        monitor.tick()

    accept(x, lowest)
    exact = judge(problem, best).exact
    if name is None and problem.options.search and space.dim and not exact:
        rivals = np.random.default_rng(problem.options.seed).random((_RIVALS, space.dim))
        rivals = space.confine(np.where(space.color | space.inline, x, rivals))
        visit(*best_of(cost, np.unique(rivals, axis=0), x, lowest))
        for axis in np.flatnonzero(space.whole)[:_WHOLE_NUMBERS].tolist():
            count = min(int(space.levels[axis]), _LEVELS)
            visit(*best_of(cost, space.confine(along(x, axis, (np.arange(count) + 0.5) / count)), x, lowest))
    free = ~space.whole & (space.lower < space.upper)
    axes, rates, steps = np.flatnonzero(free), _RATE * free, _NAMED_STEPS if name else _STEPS
    if not len(axes) or not np.isfinite(lowest) or (name and exact):
        return best
    if has_many(space):
        adam(goal, x, rates, 3 * steps, visit)
        return best
    lines = PixelError(space, scanlines(problem.target, box, None))
    curvature = LevenbergMarquardt(axes).normal(lines, x[None], np.full((1, space.dim), _CURVATURE_STEP))[0][
        0
    ]
    if not exact:
        rates[axes] = np.minimum(
            _RATE, np.sqrt(_SHARE * lines.sampling.variance / (np.diag(curvature) + 1e-12))
        )
        adam(goal, x, np.maximum(rates, _LEAST_RATE * _RATE) * free, steps, visit)
    if name is None:
        # The curvature of the pixel error says little about that of statistics.
        bfgs(goal, x, axes, curvature, steps, visit)
    if space.inline.any():
        groups = list(np.flatnonzero(space.inline)[:, None])
        simplest = revert(cost, x, space.start, groups, lowest + _SLACK * abs(lowest))
        accept(simplest, goal.value(simplest))
    return best


def _goal(problem: Problem, loss: Loss, offer: Solution) -> Goal:
    space = problem.space.seen(offer.placement, offer.lighting)
    if offer.lighting is not None:
        space = space.photographic()
    space = space.pinned(space.encode(offer.params), space.indices(*offer.layout))
    if problem.options.tileable:
        # What makes the offer tile must stay as it is. Without hints, that may be anything but a colour.
        hinted = [name for name, p in space.shader.params.items() if p.repeats or p.tiled is not None]
        axes = space.indices(*hinted) if hinted else np.flatnonzero(~space.color)
        space = space.pinned(space.encode(offer.params), axes)
    return Goal(problem, offer.samples, loss, space)
