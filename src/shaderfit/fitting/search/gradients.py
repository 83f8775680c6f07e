"""Fitting hundreds of parameters, by the renderer's gradients.

A gradient costs a few renders however many parameters there are, where the search needs two for each. It
cannot bring an item to a place that the item does not touch, so between descents the items that help least
are drawn again, and items change places in their arrays.
"""

from collections.abc import Callable

import numpy as np
import torch

from ...core.errors import EndlessLoop
from ..goal import SIDE, Goal
from ..model.probing import find_colors, flags
from ..model.sampling import jittered, lattice, visible_box, where_wrong
from ..model.space import Array, Space
from ..monitor import Monitor
from ..problem import Problem, Solution
from ..solvers.descent import adam, lbfgs
from ..verdict import EXACT
from .objectives import PixelError
from .polish import ROUNDING, SAMPLES
from .proposals import families

# With more floats than this, finite differences cost more than gradients do, compiling included.
_MANY = 64
# The side of the copy that is descended on first. Its large pixels widen the basins of small shapes.
_COARSE, _MIDDLE = 48, 128
# Adam's rates: one that crosses the range in a few dozen steps, and one that stays in its basin.
_BOLD, _CAREFUL = 0.03, 0.008
# Its steps in the first cycle, and in the later ones, where few items have moved.
_STEPS, _LATER_STEPS = 60, 40
# The share of the variance at which nothing worth a further cycle is left.
_ENOUGH = 0.004
# The share below which the start was in the right basin, and a descent at full size may be all that it needs.
_NEAR = 0.1
# Cycles at an effort of 1, and how many in a row may gain less than a tenth.
_CYCLES, _PATIENCE = 6, 2
# The most items that are drawn again in a cycle, how many in a row may gain nothing, and the draws of each.
_REDRAWN, _FAILURES, _DRAWS = 24, 4, 96
# Draws are ranked on this many pixels. The best few are varied by these shares of the range, in turn.
_FOCUS, _LEADS, _SPREADS = 1024, 4, (0.3, 0.15, 0.0)
# The share of the error that a redrawn item must gain. Less may be chance.
_LEAST_GAIN = 0.005
_PROBES = 4


def has_many(space: Space) -> bool:
    return int((~space.whole & ~space.inline).sum()) > _MANY


def fit_by_gradients(problem: Problem, monitor: Monitor, start: Solution, effort: float) -> Solution:
    """Descend from ``start``, and with ``search`` go through cycles of redrawing and descending."""
    run = _GradientFit(problem, monitor, start)
    monitor.stage("descending", 0.0)
    run.settle(run.x, _MIDDLE, 25)
    if run.score < _NEAR * run.variance:
        run.settle(run.x, SIDE, 25)
    idle = 0
    for cycle in range(max(1, round(effort * _CYCLES))):
        before = run.score
        patience = 1 if before < (1 - EXACT) * run.variance else max(1, effort * _PATIENCE)
        if before < _ENOUGH * run.variance or idle >= patience:
            break
        monitor.stage("descending", 0.9 - 0.8 * 0.7**cycle)
        run.cycle(first=cycle == 0)
        idle = 0 if run.score < 0.9 * before else idle + 1
        if not problem.options.search:
            break
    run.settle(run.x, SIDE, 30)
    return run.solution


class _GradientFit:
    """The best point so far, and the steps that improve it."""

    def __init__(self, problem: Problem, monitor: Monitor, start: Solution) -> None:
        self.problem, self.monitor, self.solution = problem, monitor, start
        self.space = space = problem.space
        self.random = np.random.default_rng(problem.options.seed)
        self.x, self.score = space.encode(start.params), np.inf
        box = visible_box(problem.target)
        self._whole = {
            count: PixelError(space, lattice(problem.target, box, count, SIDE)) for count in SAMPLES
        }
        self.variance = self._whole[1].sampling.variance
        self._floats = ~space.whole
        self._consider(self.x)
        self._latest = self.x
        bases = space.confine(self.random.uniform(0.15, 0.85, (2, space.dim)))
        self._colors = find_colors(space, self._sample(32).sampling, bases)
        self._items = self._find_items()
        self._scalable = self._is_scalable(bases[0])

    def cycle(self, first: bool) -> None:
        """Descend by Adam: the first time from the start and boldly, and then after redrawing."""
        x, search = self._latest if first else self.x, self.problem.options.search
        if search and not first:
            x = self._reorder(self._redraw(x))
        if first and search:
            x = adam(self._goal(_COARSE), self._scattered(x), _BOLD * self._floats, 2 * _STEPS, self._tick)
        steps = _STEPS if first else _LATER_STEPS
        self._consider(adam(self._goal(_MIDDLE), x, _CAREFUL * self._floats, steps, self._tick))

    def settle(self, x: Array, side: int, iterations: int) -> None:
        """L-BFGS, for as long as it gains, with each axis scaled by how much it moves the picture."""
        if self.score > ROUNDING:
            goal = self._goal(side)
            self._consider(lbfgs(goal, x, self._scales(goal, x), iterations, self._offer()))

    def _sample(self, side: int) -> PixelError:
        reduced = self.problem.target.reduced(SIDE)
        return PixelError(self.space, jittered(reduced, visible_box(reduced), side, 1, self.random))

    def _goal(self, side: int) -> Goal:
        return Goal(self.problem, self.solution.samples, side=side if self._scalable else SIDE)

    def _tick(self, *_: object) -> None:
        self.monitor.tick()

    def _offer(self) -> Callable[[Array, float], None]:
        """Keeps the answer up to date during a long descent, each time that its value has halved."""
        bar = np.inf

        def visit(x: Array, value: float) -> None:
            nonlocal bar
            if value < bar:
                bar = value - abs(value) / 2
                self._consider(x, (self.solution.samples,))
            self.monitor.tick()

        return visit

    def _consider(self, x: Array, counts: tuple[int, ...] = SAMPLES) -> None:
        # Antialiasing is chosen only near the answer: far from it, the blurriest picture always wins.
        counts = counts if self.score < 0.1 * self.variance else (self.solution.samples,)
        losses = np.array([self._whole[count].losses(x[None])[0] for count in counts])
        best = int(np.argmax(losses <= 1.01 * losses.min()))
        score = losses[best] + float(self.problem.penalty(x).detach())
        if score < self.score:
            self.x, self.score = x, score
            params = self.space.params(x)
            self.solution = Solution(self.space.shader, params, float(losses[best]), samples=counts[best])
            self.monitor.report(self.problem, self.solution)

    def _scales(self, goal: Goal, x: Array) -> Array:
        """The inverse root of the diagonal of JᵀJ, estimated from a few random cotangents (Hutchinson)."""
        if not np.isfinite(self.score):
            return np.zeros(len(x))
        point, total = torch.from_numpy(x).requires_grad_(), np.zeros(len(x))
        for _ in range(_PROBES):
            image = goal.picture(point)
            if not image.requires_grad:
                return total
            signs = image.new_tensor(self.random.choice([-1.0, 1.0], image.shape))
            total += torch.autograd.grad((image * signs).sum(), point)[0].nan_to_num(0, 0, 0).numpy() ** 2
        # The components of one array are mostly alike, and so few probes are noisy, so they are pooled.
        for name in self.space.shader.params:
            if len(own := self.space.indices(name)) > 4:
                total[own] = np.sqrt((total[own] + 0.1 * total[own].mean()) * total[own].mean())
        total = total / (_PROBES * image.numel() * max(self.score, ROUNDING))
        return np.asarray(self._floats / np.sqrt(total + 0.1 * np.median(total) + 1.0))

    def _is_scalable(self, x: Array) -> bool:
        """Whether a smaller render is the same picture, as it is unless the shader counts pixels."""
        small, engine = self.problem.target.reduced(_COARSE), self.space.shader.engine
        values, size = self.space.values(x), (small.width, small.height)
        try:
            with torch.no_grad():
                gap = engine.render(values, *size) - engine.rescaled(values, small.size, size, 1)
        except EndlessLoop:
            return False
        return float((gap.abs() > 0.1).float().mean()) < 0.03

    def _find_items(self) -> list[Array]:
        """Tables with a row of axes for each item of the arrays, and one of the other parameters' own."""
        space = self.space
        tables = [table for table in families(space, flags(space, self._colors))[0] if len(table) > 4]
        listed = flags(space, [table.ravel() for table in tables])
        names = dict.fromkeys(axis.name for axis, flag in zip(space.axes, listed, strict=True) if not flag)
        return tables + [space.indices(name)[None] for name in names]

    def _scattered(self, x: Array) -> Array:
        """Part the items that start alike, since only the one in front would have a gradient."""
        x, color = x.copy(), flags(self.space, self._colors)
        for table in self._items:
            if len(np.unique(x[table], axis=0)) <= len(table) // 2:
                x[table] = np.where(color[table], 0.5, self.random.random(table.shape))
        return self.space.confine(x)

    def _redraw(self, x: Array) -> Array:
        """Draw again the items that are missed least, each with the colours that suit its new place."""
        objective, color = self._sample(48), flags(self.space, self._colors)
        items = [(table, row) for table in self._items for row in range(len(table))]
        items = [(table, row) for table, row in items if not color[table[row]].all()]
        if not items:
            return x
        # An item is taken away by hiding it behind its neighbour, or by a draw that happens to do little.
        gone = np.repeat(x[None, None], 3, 1).repeat(len(items), 0)
        for trial, (table, row) in zip(gone, items, strict=True):
            trial[:, table[row]] = self.random.random((3, table.shape[1]))
            if len(table) > 1:
                trial[0, table[row]] = x[table[row - 1 if row else 1]]
        missed = objective.losses(self.space.confine(gone.reshape(-1, len(x)))).reshape(-1, 3).min(1)
        objective, reduced = self._sample(96), self.problem.target.reduced(SIDE)
        loss, focus, failures = objective.losses(x[None])[0], None, 0
        orders = {id(table): np.arange(len(table)) for table in self._items}
        for index in np.argsort(missed)[:_REDRAWN]:
            self.monitor.tick()
            if (failures := failures + 1) > _FAILURES:
                break
            table, item = items[index]
            focus = focus or PixelError(
                self.space, where_wrong(reduced, visible_box(reduced), self.space, x, _FOCUS, self.random)
            )
            # Where items overlap, one that stays at its place in the array may be hidden wherever it goes.
            order = orders[id(table)]
            for place in dict.fromkeys((int(np.flatnonzero(order == item)[0]), len(table) - 1, 0)):
                trial, after = _moved(x, table, order, item, place)
                draws = self._draw(focus, trial, table[place], color)
                if (losses := objective.losses(draws)).min() < (1 - _LEAST_GAIN) * loss:
                    x, loss, orders[id(table)], focus = draws[losses.argmin()], losses.min(), after, None
                    failures = 0
                    break
        return x

    def _draw(self, objective: PixelError, x: Array, own: Array, color: Array) -> Array:
        """The best few values for the axes ``own``: drawn anywhere, and then ever nearer to the best."""
        draws = np.repeat(x[None], _DRAWS, 0)
        draws[:, own] = self.random.random((len(draws), len(own)))
        for spread in _SPREADS:
            draws, losses = _colored(objective, self.space.confine(draws), own[color[own]])
            best = draws[np.argsort(losses)[:_LEADS]]
            draws = np.resize(best, (_DRAWS // 4, len(x)))
            sizes = spread * 10 ** self.random.uniform(-1, 0, (len(draws) - _LEADS, len(own)))
            draws[_LEADS:, own] += sizes * self.random.standard_normal(sizes.shape)
        return best

    def _reorder(self, x: Array) -> Array:
        """Move items to the front or the back of their arrays, where they lie in the wrong order."""
        objective = self._sample(64)
        loss = objective.losses(x[None])[0]
        for table in (table for table in self._items if len(table) > 1):
            for _ in range(2):
                self.monitor.tick()
                order = np.arange(len(table))
                rows = self.random.permutation(order)[: 4 * _REDRAWN].tolist()
                moves = [
                    (row, to) for row in rows for to in (0, len(table) - 1, int(self.random.choice(order)))
                ]
                gains = (
                    objective.losses(np.array([_moved(x, table, order, *move)[0] for move in moves])) - loss
                )
                for index in np.argsort(gains)[: int((gains < -1e-3 * loss).sum())]:
                    trial, after = _moved(x, table, order, *moves[index])
                    if (found := objective.losses(trial[None])[0]) < loss:
                        x, loss, order = trial, found, after
        return x


def _moved(x: Array, table: Array, order: Array, item: int, place: int) -> tuple[Array, Array]:
    """``x`` with the item that ``order`` calls ``item`` at another place, and the new order."""
    rows = np.arange(len(table))
    row = int(np.flatnonzero(order == item)[0])
    rows = np.insert(np.delete(rows, row), place, row)
    point = x.copy()
    point[table] = x[table[rows]]
    return point, order[rows]


def _colored(objective: PixelError, points: Array, axes: Array) -> tuple[Array, Array]:
    """The points with the best of one colour, which enters each channel linearly, and their errors."""
    if len(axes) != 3:
        return points, objective.losses(points)
    sampling, space = objective.sampling, objective.space
    dark, light = (points.copy() for _ in range(2))
    dark[:, axes], light[:, axes] = 0.25, 0.75
    missing = sampling.image - sampling.shade(space, dark)
    slope = 2 * (sampling.image - missing - sampling.shade(space, light)).neg_()[:, :3]
    amounts = sampling.average(slope * missing[:, :3]) / (sampling.average(slope.square()) + 1e-9)
    amounts = amounts.clamp(-0.25, 0.75)
    missing[:, :3] -= amounts[..., None] * slope
    dark[:, axes] += amounts.nan_to_num().cpu().numpy()
    return dark, sampling.average(missing.square_()).mean(1).nan_to_num(np.inf).cpu().numpy()
