"""Fitting by pixels: rounds of search until one matches, then descent."""

import math
from dataclasses import replace

import numpy as np

from .descent import Goal, descend
from .marquardt import Swarm
from .monitor import Monitor
from .polish import ROUNDING, Polisher
from .problem import Problem, Solution
from .search import Search
from .space import Array
from .verdict import FLAT, Verdict, judge

# The search reads a copy of at most this many pixels a side.
_SIDE = 512
# Rounds in a row that may find nothing better, at an effort of 1.
_PATIENCE = 14
_MOST_ROUNDS = 40


def fit_pixels(problem: Problem, monitor: Monitor, effort: float = 1.0) -> Solution:
    """Minimise the pixel error. ``effort`` scales how long the search goes on while nothing matches."""
    start = starting_solution(problem)
    if monitor.best is None or monitor.best[0] is not problem:
        monitor.report(problem, start)
    if not problem.space.dim:
        return start
    run = _Run(problem, monitor, start)
    # With a time budget, the last stage is still given its turn.
    with monitor.part(0.0, 0.85):
        run.refine()
        if problem.options.search and run.search.judge.lens.variance > FLAT:
            run.explore(effort)
    with monitor.part(0.85, 1.0):
        run.finish()
    return run.solution


def starting_solution(problem: Problem) -> Solution:
    """The starting values, measured on a small copy of the target."""
    space, target = problem.space, problem.target.reduced(_SIDE).reduced(64)
    solution = Solution(problem.shader, space.params(space.start), math.inf)
    mse = float(target.mse(solution.image(space, target.width, target.height)))
    return replace(solution, mse=mse if math.isfinite(mse) else math.inf)


def is_exact(problem: Problem, solution: Solution) -> bool:
    return judge(problem, solution).exact


class _Run:
    """The best candidate so far, and the decisions about what to try next."""

    def __init__(self, problem: Problem, monitor: Monitor, start: Solution) -> None:
        self.problem, self.monitor, self.solution = problem, monitor, start
        space = problem.space
        monitor.stage("probing", 0.0)
        self.search = Search(space, problem.target.reduced(_SIDE), problem.options.seed, monitor.tick)
        self.polisher = Polisher(space, problem.target, self.search.full, self.search.random)
        self.best = self.search.swarm(space.start[None], self.search.judge.losses(space.start[None]))
        self._polished = False
        self._score = math.inf
        self._bar = math.inf
        self._verdict: Verdict | None = None

    def refine(self) -> None:
        """Descend from the start. Where a search follows, only a start that the user gave is worth much."""
        space = self.problem.space
        given = any(len(space.indices(name)) for name in space.given)
        if given or not self.problem.options.search or self.search.judge.lens.variance <= FLAT:
            self.monitor.stage("refining", 0.02)
            self._offer(self.search.refine(space.start))
            if not self.problem.options.search:
                self._insist()

    def explore(self, effort: float) -> None:
        idle, patience = 0, max(1, round(effort * _PATIENCE))
        for number in range(max(1, round(effort * _MOST_ROUNDS))):
            if self._finished(idle, patience):
                break
            self.monitor.stage("searching", 1 - 0.9 * 0.75**number)
            before = self._score
            self._offer(self.search.explore(number))
            if not self._matched() and (self._score < 0.9 * before or number % 2):
                self._offer(self.search.improve(self.best.x[0]))
            if not self._matched() and 0.003 < self._unexplained() < 0.5 and number % 2 == 0:
                self._consider(*self.polisher.run(self.search.soften(self.best.x[0])))
            gained = self._score < 0.9 * before
            if gained or idle in (1, 4):
                self._insist()
            idle = 0 if gained else idle + 1

    def finish(self) -> None:
        """Gradient descent on the loss that was asked for."""
        problem, descent, samples = self.problem, self.search.full, self.solution.samples
        goal = Goal(problem, samples)
        far = self._unexplained() > 0.35 and problem.options.loss == "auto" and problem.options.search
        if not len(descent.axes) or far:  # A fit by statistics follows, and ends in its own descent.
            return
        self.monitor.stage("descending", 0.0)
        whole = self.polisher.whole(samples)

        def moved(x: Array) -> None:
            found = Swarm(x[None], self.best.steps, whole.losses(x[None]))
            # A reduced or clipped target has a slightly different optimum; the true pixels have the last word.
            if not goal.plain or found.losses[0] < self.best.losses[0]:
                self._accept(found, samples)
            self.monitor.tick()

        curvature = descent.normal(self.polisher.rough, self.best.x, self.best.steps)[0][0]
        iterations = 150 if not goal.plain else 1 if self._matched() else 8
        descend(goal, self.best.x[0], descent.axes, curvature, iterations, moved)

    def _offer(self, swarm: Swarm) -> None:
        """Polish the best of some finalists, unless it is no better than one that was polished before."""
        scores = swarm.losses + np.array([self._penalty(x) for x in swarm.x])
        first = int(scores.argmin())
        if self._polished and not scores[first] < self._bar - 0.01 * abs(self._bar):
            return
        self._bar = scores[first]
        if not self._polished and swarm.losses[first] < self.solution.mse:
            self._report(swarm[first : first + 1], 2)
        self._consider(*self.polisher.run(swarm[first : first + 1]))

    def _insist(self) -> None:
        if not self._matched() and self._unexplained() < 0.15 and not self._degraded():
            self._consider(*self.polisher.insist(self.best, self.solution.samples))

    def _consider(self, swarm: Swarm, samples: int) -> None:
        score = swarm.losses[0] + self._penalty(swarm.x[0])
        if score < self._score or not self._polished:
            self._score, self._polished = score, True
            self._accept(swarm, samples)

    def _accept(self, swarm: Swarm, samples: int) -> None:
        self._verdict = None
        self._report(swarm, samples)

    def _report(self, swarm: Swarm, samples: int) -> None:
        params = self.problem.space.params(swarm.x[0])
        self.best = swarm
        self.solution = Solution(self.problem.shader, params, float(swarm.losses[0]), samples=samples)
        self.monitor.report(self.problem, self.solution)

    def _penalty(self, x: Array) -> float:
        return 0.0 if self.problem.options.penalty is None else float(self.problem.penalty(x).detach())

    def _unexplained(self) -> float:
        return float(self.best.losses[0]) / max(self.polisher.rough.lens.variance, FLAT)

    def _matched(self) -> bool:
        """Whether nothing is left to find."""
        return self._polished and (self.best.losses[0] <= ROUNDING or self._unexplained() < 2e-4)

    def _degraded(self) -> bool:
        if self._verdict is None:
            self._verdict = judge(self.problem, self.solution)
        return self._verdict.degraded and self._verdict.denoised >= 0.99

    def _finished(self, idle: int, patience: int) -> bool:
        if not self._polished:
            return False
        if self._matched() and self._penalty(self.best.x[0]) <= ROUNDING:
            return True
        if self._degraded() and self._verdict is not None and self._verdict.denoised >= 0.995:
            return True
        if self._matched() or self._unexplained() < 0.003:
            return idle >= 1
        close = self._verdict is not None and (self._verdict.exact or self._verdict.degraded)
        return idle >= (patience + 1) // 2 if close else idle >= patience
