"""Fitting by pixels: rounds of search until one matches, then descent."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .descent import SIDE, Goal, descend
from .lens import mosaic, visible_box
from .marquardt import Swarm
from .monitor import Monitor
from .objectives import Pixels
from .polish import ROUNDING, Polisher
from .problem import Problem, Solution
from .search import Search
from .space import Array
from .verdict import FLAT, Verdict, judge

# Rounds in a row that may find nothing better, at an effort of 1.
_PATIENCE = 14
_MOST_ROUNDS = 40
# The share of the top octave that a fit to a photograph does not reach.
_FINE = 0.4


def fit_pixels(problem: Problem, monitor: Monitor, effort: float = 1.0, keen: float = 0.0) -> Solution:
    """Minimise the pixel error.

    Args:
        effort: Scales how long the search goes on while nothing matches.
        keen: A greater effort, for when a part of the target matches so finely that it must be a render.
    """
    start = starting_solution(problem)
    if monitor.best is None or monitor.best[0] is not problem:
        monitor.report(problem, start)
    if not problem.space.dim:
        return start
    run = _Run(problem, monitor, start)
    options = problem.options
    # With a time budget, the last stage is still given its turn.
    with monitor.part(0.0, 0.85 if run.plain else 0.5):
        if options.search or not callable(options.loss):
            run.refine()
        if options.search and run.search.judge.lens.variance > FLAT:
            run.explore(effort, keen)
    with monitor.part(0.85 if run.plain else 0.5, 1.0):
        run.finish()
    return run.solution if options.penalty is None else replace(run.solution, unpenalised=run.closest)


def starting_solution(problem: Problem) -> Solution:
    space, target = problem.space, problem.target
    whole = Pixels(space, mosaic(target, visible_box(target), 2))
    return Solution(problem.shader, space.params(space.start), float(whole.losses(space.start[None])[0]))


def is_exact(problem: Problem, solution: Solution) -> bool:
    return judge(problem, solution).exact


class _Run:
    """The best candidate so far, and the decisions about what to try next."""

    def __init__(self, problem: Problem, monitor: Monitor, start: Solution) -> None:
        self.problem, self.monitor, self.solution = problem, monitor, start
        self.closest = start
        space, options = problem.space, problem.options
        self.plain = options.penalty is None and not callable(options.loss)
        if not self.plain:
            Goal(problem, 1).value(space.start)  # A faulty function fails now, not after the search.
        monitor.stage("probing", 0.0)
        self.search = Search(space, problem.target.reduced(SIDE), options.seed, monitor.tick)
        self.polisher = Polisher(space, problem.target, self.search.full, self.search.random)
        self.best = self.search.swarm(space.start[None], np.array([start.mse]))
        self._score = start.mse + self._penalty(space.start)
        self._bar = math.inf
        self._verdict: Verdict | None = None

    def refine(self) -> None:
        """Descend from the start, which may be right already."""
        self.monitor.stage("refining", 0.02)
        self._consider(*self.polisher.measure(self.best))
        if self._unexplained() < 0.05:
            self._consider(*self.polisher.run(self.best))
        if not self._matched():
            self._offer(
                self.search.refine(self.problem.space.start, thorough=not self.problem.options.search)
            )
        if not self.problem.options.search:
            self._hone(soften=True, insist=True)

    def explore(self, effort: float, keen: float) -> None:
        idle = 0
        for number in itertools.count():
            if keen > effort and not self._matched() and self._judged().finest > _FINE:
                effort = keen
            if number >= effort * _MOST_ROUNDS or self._finished(idle, max(1, round(effort * _PATIENCE))):
                break
            self.monitor.stage("searching", 1 - 0.9 * 0.75**number)
            before = self._score
            self._offer(self.search.explore(number, self.best.x[0]))
            promising = self._unexplained() < 0.5 or effort >= 1
            if not self._matched() and promising and (self._gained(before) or number % 2):
                self._offer(self.search.improve(self.best.x[0]))
            self._hone(soften=number % 2 == 0, insist=self._gained(before) or idle in (0, 3))
            idle = 0 if self._gained(before) and (promising or number == 0) else idle + 1

    def finish(self) -> None:
        """Gradient descent on the loss that was asked for."""
        problem, descent, samples = self.problem, self.search.full, self.closest.samples
        goal = Goal(problem, samples)
        if self._unexplained() > 0.35 and problem.options.loss == "auto" and self.plain:
            return  # A fit by statistics follows, and ends in its own descent.
        self.monitor.stage("descending", 0.0)
        whole = self.polisher.whole(samples)

        def moved(x: Array) -> None:
            found = Swarm(x[None], self.best.steps, whole.losses(x[None]))
            # A reduced or clipped target has a slightly different optimum; its true pixels decide.
            if not self.plain or found.losses[0] < self.best.losses[0]:
                self._accept(found, samples)
            self.monitor.tick()

        if not self.plain:
            moved(min(self._rivals(), key=goal.value))
        if len(descent.axes):
            curvature = descent.normal(self.polisher.rough, self.best.x, self.best.steps)[0][0]
            iterations = 200 if not self.plain else 1 if self._matched() else 8
            descend(goal, self.best.x[0], descent.axes, curvature, iterations, moved)

    def _rivals(self) -> Iterator[Array]:
        """Starts for a loss of the user's own, which need not favour the best pixels."""
        x = self.best.x[0]
        yield from (x, self.problem.space.encode(self.closest.params), self.problem.space.start)
        if self.problem.options.search and callable(self.problem.options.loss):
            for other in self.search.proposals.fresh(32):
                self.monitor.tick()
                yield np.where(self.search.survey.paint, x, other)

    def _offer(self, swarm: Swarm) -> None:
        """Polish the best of some finalists, unless it is no better than one that was polished before."""
        scores = swarm.losses + np.array([self._penalty(x) for x in swarm.x])
        first = int(scores.argmin())
        if scores[first] + 0.01 * abs(scores[first]) < self._bar:
            self._bar, chosen = scores[first], swarm[first : first + 1]
            self._consider(chosen.on(self.polisher.whole(2)), 2)
            self._consider(*self.polisher.run(chosen))

    def _hone(self, soften: bool, insist: bool) -> None:
        """Try harder near a candidate that is close, unless only noise is left."""
        if soften and not self._matched() and 0.003 < self._unexplained() < 0.4 and not self._only_noise():
            self._consider(*self.polisher.run(self.search.soften(self.best.x[0])))
        if insist and not self._matched() and self._unexplained() < 0.15 and not self._only_noise():
            self._consider(*self.polisher.insist(self.best, self.solution.samples))

    def _consider(self, swarm: Swarm, samples: int) -> None:
        score = swarm.losses[0] + self._penalty(swarm.x[0])
        if swarm.losses[0] < self.closest.mse:
            self.closest = self._solution(swarm, samples)
        if score < self._score:
            self._score = score
            self._accept(swarm, samples)

    def _accept(self, swarm: Swarm, samples: int) -> None:
        self.best, self.solution, self._verdict = swarm, self._solution(swarm, samples), None
        self.monitor.report(self.problem, self.solution)

    def _solution(self, swarm: Swarm, samples: int) -> Solution:
        params = self.problem.space.params(swarm.x[0])
        return Solution(self.problem.shader, params, float(swarm.losses[0]), samples=samples)

    def _penalty(self, x: Array) -> float:
        if self.problem.options.penalty is None:
            return 0.0
        penalty = float(self.problem.penalty(x).detach())
        return math.inf if math.isnan(penalty) else penalty

    def _gained(self, before: float) -> bool:
        return self._score + 0.1 * abs(self._score) < before

    def _unexplained(self) -> float:
        return float(self.best.losses[0]) / max(self.polisher.whole(2).lens.variance, FLAT)

    def _matched(self) -> bool:
        """Whether nothing is left to find."""
        return bool(self.best.losses[0] <= ROUNDING) or self._unexplained() < 2e-4

    def _judged(self) -> Verdict:
        if self._verdict is None:
            self._verdict = judge(self.problem, self.solution)
        return self._verdict

    def _only_noise(self) -> bool:
        verdict = self._judged()
        return 1 - verdict.denoised < min(0.005, 0.15 * (1 - verdict.explained))

    def _finished(self, idle: int, patience: int) -> bool:
        if self._penalty(self.best.x[0]) > ROUNDING:
            return idle >= (min(3, patience) if self._matched() else patience)
        if self._matched() or self._only_noise():
            return True
        if self._unexplained() < 0.003:
            return idle >= 1
        close = self._judged().exact or self._judged().degraded
        return idle >= (min((patience + 1) // 2, _PATIENCE // 2) if close else patience)
