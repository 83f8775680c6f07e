"""Fitting by pixels: rounds of search until one matches, then descent."""

import itertools
import math
from dataclasses import replace

import numpy as np

from ..goal import SIDE, Goal
from ..model.sampling import blocks, lattice, visible_box
from ..model.space import Array
from ..monitor import Monitor
from ..problem import Problem, Solution
from ..solvers.descent import bfgs
from ..solvers.least_squares import Population
from ..solvers.sparsity import revert
from ..verdict import FLAT, Verdict, judge
from .gradients import fit_by_gradients, has_many
from .menus import Menus
from .objectives import BlockError, PixelError
from .polish import ROUNDING, SAMPLES, Polisher, ScreenshotPolisher
from .rounds import Search
from .simplify import reconsider, shorten, simplify
from .survey import shows_own_grain

# At an effort of 1: the rounds in a row that may find nothing better, and the most in all.
_PATIENCE, _MOST_ROUNDS = 14, 40
# Also at an effort of 1, no round begins after this many operations of the shader. A sample costs the search
# as much again as the second number of them.
_MOST_OPERATIONS, _OVERHEAD = 6e10, 150
# The rounds that sample anywhere in a pixel, which suits an antialiased target, before its centre is tried.
_JITTERED_ROUNDS = 2
# Inline numbers may take this many times as much, since pasted shaders are dear and no range narrows them.
# So may a target that is known to be this shader's render, for which an exact answer exists.
_MORE_WORK = 3
# An answer pays this many times a descent's price for each changed number, since it was picked from many.
_SURCHARGE = 2.0
# The most axes that are searched, where gradients alone did not match the target.
_MOST_SEARCHED = 128
# The share of the top octave that a fit to a photograph does not reach.
_FINE = 0.4
# Shares of the variance that are left: by a match, and by an answer that more rounds would only polish.
_MATCHED, _NEARLY_MATCHED = 2e-4, 0.003
# Those below which a start is polished as it is, a harder polish pays, and hops from the answer do.
_RIGHT_BASIN, _CLOSE, _PROMISING = 0.05, 0.15, 0.5
# Above this share the answer is in the wrong basin, or the target is a photograph, and no descent helps.
_FAR = 0.35
# A JPEG leaves up to this share of a screenshot's luma unexplained, and of its colour after a blur. Whatever
# else is left may look like noise and still be one wrong number, so the search goes on for these rounds.
_COMPRESSION, _NOISE_PATIENCE = 0.01, 4


def fit_pixels(problem: Problem, monitor: Monitor, effort: float = 1.0, most: float = 0.0) -> Solution:
    """Minimise the pixel error, plus any penalty.

    Args:
        effort: Scales how long the search goes on while nothing matches.
        most: A greater effort, for when a part of the target matches so finely that it must be a render.
    """
    start = starting_solution(problem)
    if monitor.best is None or monitor.best[0] is not problem:
        monitor.report(problem, start)
    if not problem.space.dim:
        return start
    if has_many(problem.space):
        return _fit_many(problem, monitor, start, max(effort, min(most, 1.0)))
    return _search(problem, monitor, start, effort, most)


def starting_solution(problem: Problem) -> Solution:
    """The starting values, with the placement, lighting and samples of any earlier answer."""
    options, target, space = problem.options, problem.target, problem.space
    samples = options.earlier.samples if options.earlier else 2
    whole = PixelError(
        space.seen(options.placement, options.lighting), lattice(target, visible_box(target), samples)
    )
    mse = float(whole.losses(space.start[None])[0])
    return Solution(
        problem.shader, space.params(space.start), mse, options.placement, options.lighting, samples
    )


def _search(problem: Problem, monitor: Monitor, start: Solution, effort: float, most: float) -> Solution:
    run, options = _PixelFit(problem, monitor, start), problem.options
    # With a time budget, the last stages are still given their turn.
    share = 0.85 if options.penalty is None and problem.space.sparsity is None else 0.6
    with monitor.part(0.0, share):
        run.refine()
        if options.search and run.search.overall.sampling.variance > FLAT:
            run.explore(effort, most)
    with monitor.part(share, 1.0):
        run.tidy()
        run.finish()
        run.choose_samples()
    return run.solution if options.penalty is None else replace(run.solution, unpenalised=run.closest)


def _fit_many(problem: Problem, monitor: Monitor, start: Solution, effort: float) -> Solution:
    """By gradients, and if those fail, by a search of whatever is not in a long array."""
    space, best = problem.space, start
    with monitor.part(0.0, 0.7):
        best = fit_by_gradients(problem, monitor, start, effort)
    if monitor.best is not None and monitor.best[1].mse < best.mse and best is start:
        best = monitor.best[1]  # Its time ran out.
    verdict = judge(problem, best)
    if verdict.exact or verdict.degraded or verdict.flat or not problem.options.search:
        return best
    long = {
        name: value for name, value in best.params.items() if len(space.indices(name)) > _MOST_SEARCHED // 8
    }
    rest = space.holding(long if space.dim > _MOST_SEARCHED else {}, best.params)
    if not 0 < rest.dim <= _MOST_SEARCHED:
        return best
    with monitor.part(0.7, 0.9, muted=True):
        found = _search(replace(problem, space=rest), monitor, best, effort / 2, 0.0)
        best = min(best, found, key=lambda solution: solution.mse)
    monitor.report(problem, best)
    return fit_by_gradients(problem, monitor, best, effort / 2) if rest.dim < space.dim else best


def _is_noise(verdict: Verdict) -> bool:
    """Whether nearly all that is left is white noise."""
    return 1 - verdict.denoised < min(0.005, 0.15 * (1 - verdict.explained))


class _PixelFit:
    """The best candidate so far, and the decisions about what to try next."""

    def __init__(self, problem: Problem, monitor: Monitor, start: Solution) -> None:
        self.problem, self.monitor, self.solution = problem, monitor, start
        self.closest, self._least = start, start.mse
        space = problem.space
        self._inline = space.sparsity is not None
        self._score = math.inf if self._inline else start.mse + self._penalty(space.start)
        self._began = space.work.samples
        monitor.stage("probing", 0.0)
        self.search = Search(space, problem.target.reduced(SIDE), problem.options.seed, monitor.tick)
        polisher = ScreenshotPolisher if self._inline else Polisher
        self.polisher = polisher(space, problem.target, self.search.full, self.search.random)
        self.best = self.search.candidates(space.start[None], np.array([start.mse]))
        self._bar = math.inf
        self._verdict: Verdict | None = None

    def refine(self) -> None:
        """Descend from the start, which may be right already."""
        self.monitor.stage("refining", 0.02)
        self._consider(*self.polisher.measure(self.best))
        if self._unexplained() < _RIGHT_BASIN:
            self._consider(*self.polisher.run(self.best))
        if not self._matched():
            self._offer(self.search.refine(self.problem.space.start, not self.problem.options.search))
        if self._inline and self.problem.options.search and not self._matched():
            # One number far from its value, such as the time, is likelier than several that imitate it.
            self._consider(*self.polisher.run(self.search.improve(self.problem.space.start)))
        if not self.problem.options.search:
            self._hone(soften=True, insist=True)

    def explore(self, effort: float, most: float) -> None:
        idle, menus = 0, Menus(self.search)
        is_own = shows_own_grain(self.search.target, self.search.bare)
        work = _MOST_OPERATIONS * (_MORE_WORK if self._inline or is_own else 1)
        effort = max(effort, most) if is_own else effort
        for number in itertools.count():
            if most > effort and not self._matched() and self._judged().finest > _FINE:
                effort = most
            spent = number >= effort * _MOST_ROUNDS or (number and self._work() > effort * work)
            if spent or self._finished(idle, max(1, round(effort * _PATIENCE))):
                break
            self.monitor.stage("searching", 1 - 0.9 * 0.75**number)
            before = self._score
            if number == _JITTERED_ROUNDS:
                self._centre()
            if self._inline and self._unexplained() < _PROMISING and not self._only_noise():
                self.search.look_from(self.best.x[0])
                self._offer(self.search.rebuild(self.best.x[0]))
                if self._matched():
                    break
            self._offer(self.search.explore(number, self.best.x[0]))
            promising = self._unexplained() < _PROMISING or effort >= 1
            if not self._matched() and promising and (self._gained(before) or number % 2):
                self._offer(self.search.improve(self.best.x[0]))
            if number and effort >= 1 and self._unexplained() > _NEARLY_MATCHED and not self._only_noise():
                for found in menus.explore():
                    self._offer(found)
                if self._unexplained() < _PROMISING:
                    self._offer(self.search.comb(self.best.x[0]))
            self._hone(soften=number % 2 == 0, insist=self._gained(before) or idle in (0, 3))
            idle = 0 if self._gained(before) and (promising or number == 0) else idle + 1
        if effort >= 1 and not self._inline:
            self._doubt_noise()

    def _doubt_noise(self) -> None:
        """What looks like noise may be fine detail that is slightly out of place."""
        for _ in range(_NOISE_PATIENCE):
            if self._matched() or self._judged().exact or not self._only_noise():
                break
            before = self._score
            self._centre()
            self._consider(*self.polisher.run(self.search.comb(self.best.x[0])))
            self._consider(*self.polisher.insist(self.best, self.solution.samples))
            if not self._gained(before):
                break

    def tidy(self) -> None:
        """Put back what the search moved for nothing."""
        space, samples = self.problem.space, self.solution.samples
        if self.problem.options.penalty is not None or not np.isfinite(self.best.losses[0]):
            return
        self.monitor.stage("simplifying", 0.0)
        point, lines, whole = self.best, self.polisher.lines(samples), self.polisher.whole(samples)
        if self._inline:
            point = simplify(lines, self.search.full, point, self.search.random)
        groups = space.by_parameter()
        x, limit = point.x[0], 1.002 * lines.losses(point.x)[0]
        # What does nothing on some rows and columns may still show elsewhere, so the whole picture decides.
        idle = revert(lines.losses, x, space.start, groups, limit) != x
        if idle.any():
            groups = [own for own in groups if idle[own].any()]
            x = revert(whole.losses, x, space.start, groups, 1.002 * whole.losses(point.x)[0])
        if self._inline:
            x = shorten(whole, x)
        if (x != self.best.x[0]).any():
            self._accept(replace(point, x=x[None]).on(whole), samples)

    def finish(self) -> None:
        """Gradient descent on the error of every pixel, plus any penalty."""
        problem, descent, samples = self.problem, self.search.full, self.closest.samples
        plain, space = problem.options.penalty is None, problem.space
        # Compiling the gradient of a pasted shader costs more than the last digits of its numbers are worth.
        if plain and (self._inline or (self._unexplained() > _FAR and problem.options.method.statistics)):
            return
        self.monitor.stage("descending", 0.0)
        goal, whole = Goal(problem, samples), self.polisher.whole(samples)

        def visit(x: Array, _: float = 0.0) -> None:
            found = Population(x[None], self.best.steps, whole.losses(x[None]))
            # A reduced target has a slightly different optimum; its true pixels decide.
            if not plain or found.losses[0] < self.best.losses[0]:
                self._accept(found, samples)
            self.monitor.tick()

        if not plain:
            visit(min(self.best.x[0], space.encode(self.closest.params), space.start, key=goal.value))
        if len(descent.axes) and np.isfinite(self.best.losses[0]):
            x, curvature = (
                self.best.x[0],
                descent.normal(self.polisher.rough, self.best.x, self.best.steps)[0][0],
            )
            if plain:
                bfgs(
                    goal,
                    x,
                    descent.axes,
                    curvature,
                    1 if self._matched() else 8,
                    visit,
                    patience=0,
                    backtracks=2,
                )
            else:
                bfgs(goal, x, descent.axes, curvature, 200, visit)

    def choose_samples(self) -> None:
        """Inline numbers were fitted by luma. The picture is judged in full, so it may want other samples."""
        if self._inline and not self._matched() and self._unexplained() < _FAR:
            errors = np.array([self._plain(self.best, count) for count in SAMPLES])
            self._accept(self.best, SAMPLES[int(np.argmax(errors <= 1.01 * errors.min()))])

    def _centre(self) -> None:
        self.search.centre()
        self._bar = math.inf  # It was measured on the earlier cells.

    def _plain(self, point: Population, samples: int) -> float:
        return float(PixelError(self.problem.space, self.polisher.whole(samples).sampling).losses(point.x)[0])

    def _offer(self, finalists: Population) -> None:
        """Polish the best of some finalists, unless it is no better than one that was polished before."""
        scores = np.array(
            [self._scored(x, loss) for x, loss in zip(finalists.x, finalists.losses, strict=True)]
        )
        first = int(scores.argmin())
        if scores[first] + 0.01 * abs(scores[first]) < self._bar:
            self._bar, chosen = scores[first], finalists[first : first + 1]
            self._consider(*self.polisher.glance(chosen))
            self._consider(*self.polisher.run(chosen))

    def _hone(self, soften: bool, insist: bool) -> None:
        """Try harder near a candidate that is close, unless only noise is left."""
        if self._inline and insist and _NEARLY_MATCHED < self._unexplained() < _FAR:
            search = self.search
            cells = blocks(search.target, search.box, 1, 56, search.random)
            found = reconsider(BlockError(search.space, cells), search.full, self.best, search.random)
            self._consider(*self.polisher.run(found))
        if self._matched() or self._only_noise():
            return
        if soften and _NEARLY_MATCHED < self._unexplained() < _FAR:
            self._consider(*self.polisher.run(self.search.soften(self.best.x[0])))
        if insist and not self._matched() and self._unexplained() < _CLOSE and not self._only_noise():
            self._consider(*self.polisher.insist(self.best, self.solution.samples))

    def _consider(self, point: Population, samples: int) -> None:
        score = self._scored(point.x[0], point.losses[0])
        if point.losses[0] < self._least:
            self._least, self.closest = point.losses[0], self._solution(point, samples)
        if score < self._score:
            self._score = score
            self._accept(point, samples)

    def _scored(self, x: Array, loss: float) -> float:
        """The loss, with the price of the changed numbers and any penalty."""
        sparsity = self.problem.space.sparsity
        price = 1.0 if sparsity is None else 1 + _SURCHARGE * (float(sparsity.factor(x)) - 1)
        return price * loss + self._penalty(x)

    def _accept(self, point: Population, samples: int) -> None:
        self.best, self.solution, self._verdict = point, self._solution(point, samples), None
        self.monitor.report(self.problem, self.solution)

    def _solution(self, point: Population, samples: int) -> Solution:
        params = self.problem.space.params(point.x[0])
        mse = self._plain(point, samples) if self._inline else float(point.losses[0])
        return Solution(self.problem.shader, params, mse, samples=samples)

    def _penalty(self, x: Array) -> float:
        if self.problem.options.penalty is None:
            return 0.0
        penalty = float(self.problem.penalty(x).detach())
        return math.inf if math.isnan(penalty) else penalty

    def _work(self) -> float:
        space = self.problem.space
        return (space.work.samples - self._began) * (space.shader.engine.operations + _OVERHEAD)

    def _gained(self, before: float) -> bool:
        return self._score + 0.1 * abs(self._score) < before

    def _unexplained(self) -> float:
        return float(self.best.losses[0]) / max(
            self.polisher.whole(self.polisher.usual).sampling.variance, FLAT
        )

    def _matched(self) -> bool:
        """Whether nothing is left to find."""
        return bool(self.best.losses[0] <= ROUNDING) or self._unexplained() < _MATCHED

    def _judged(self) -> Verdict:
        if self._verdict is None:
            self._verdict = judge(self.problem, self.solution)
        return self._verdict

    def _only_noise(self) -> bool:
        if self._unexplained() > 0.8:
            return False
        verdict = self._judged()
        if self._inline:
            return max(self._unexplained(), 1 - verdict.blurred) < _COMPRESSION
        return _is_noise(verdict)

    def _finished(self, idle: int, patience: int) -> bool:
        if self._penalty(self.best.x[0]) > ROUNDING:
            return idle >= (min(3, patience) if self._matched() else patience)
        if self._matched():
            return True
        if self._only_noise():
            return idle >= (self._inline and self._unexplained() > _NEARLY_MATCHED)
        if self._inline and _is_noise(self._judged()):
            return idle >= _NOISE_PATIENCE
        if self._unexplained() < _NEARLY_MATCHED:
            return idle >= 1
        close = self._judged().exact or self._judged().degraded
        return idle >= (min((patience + 1) // 2, _PATIENCE // 2) if close else patience)
