"""The global search, in rounds that each offer their best few candidates.

A round races candidates through windows that double in size, since a small window has few periods in it
and so wide basins. Fresh points join at every size, and so do hops from the leaders. Colours are projected
out until the last window, and only the finalists get their own.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...checks.hashes import has_sine_hash
from ..model.sampling import Box, Sampling, jittered, visible_box
from ..model.space import Array, Space
from ..solvers.least_squares import LevenbergMarquardt, Population
from ..solvers.sparsity import Sparsity, revert
from ..target import Target
from .objectives import LumaError, PixelError, ProjectedError, SampledError
from .proposals import Proposals
from .survey import Survey, anchor_for, narrowed, survey, without_overlays
from .tactics import Tactic, tactic_for

# The windows' sides as shares of the picture's. One of fewer pixels than this shows mostly antialiasing.
_ZOOMS, _SMALLEST = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0), 14
# A window with less than this share of the picture's variance is blank, and would match anything.
_BLANK = 0.02
# How many hops are descended from, and how many candidates are kept from one round to the next.
_HOPS, _FINALISTS = 16, 3
# The factor on the price of a changed number in a race. Far from the answer, chance gains several percent.
_STRICT = 3.0
# The factors by which the error may grow as changes are put back, and the most hops that follow the first.
_FORGONE, _REBUILDS = (1.1, 1.3, 2.0), 3


class Search:
    """Holds what the rounds share.

    Attributes:
        overall: The plain error over the whole picture, by which rounds' results compare.
        full: A descent over every float.
    """

    def __init__(self, space: Space, target: Target, seed: int, tick: Callable[[], None]) -> None:
        self.space, self.target, self.tick = space, target, tick
        self.random = np.random.default_rng(seed)
        self.box = visible_box(target)
        self._reach = space  # Where the present round may go.
        # Pasted shaders run once in each pixel, and their scan lines and grain are right only at its centre.
        self._centred = has_sine_hash(space.shader) or space.sparsity is not None
        self._strict = space.sparsity and replace(space.sparsity, prices=_STRICT * space.sparsity.prices)
        self.survey = self._first = survey(space, target, self.box, self.random)
        self._adopt(self.survey)
        self.bare = without_overlays(space, self.survey, target, self.random)
        self._error = PixelError if space.sparsity is None else LumaError
        self.overall = self._error(space, self._cells(target, self.box, 40, 2))
        self.full = self._descent(np.ones(space.dim, bool), space.sparsity)
        self._colors = self._descent(self.survey.color | self.survey.overlay, space.sparsity)
        self._leaders = self.candidates(np.empty((0, space.dim)), np.empty(0))

    def _adopt(self, found: Survey) -> None:
        self.survey, self.proposals = found, Proposals(self.space, found, self.random)
        self._geometry = self._descent(self.proposals.shape, self._strict)

    def _descent(self, chosen: Array, sparsity: Sparsity | None) -> LevenbergMarquardt:
        chosen, linear = chosen & ~self.space.whole, self.survey.linear
        return LevenbergMarquardt(
            np.flatnonzero(chosen & ~linear), np.flatnonzero(chosen & linear), self.tick, sparsity=sparsity
        )

    def centre(self) -> None:
        """From now on, sample at the centres of pixels. Only there does a target that is aliased match."""
        self._centred = True
        self.overall = self._error(self.space, self._cells(self.target, self.box, 40, 2))

    def look_from(self, x: Array) -> None:
        """Probe again at ``x``. Inline numbers were first probed only near the author's values."""
        self._adopt(narrowed(self._first, self.space, self._cells(self.target, self.box, 24, 1), x))

    def rebuild(self, x: Array) -> Population:
        """Put back the changes that gain least, and hop on from the rest for as long as that gains.

        Numbers that only imitate a change elsewhere hide the basin of the number that was changed.
        """
        space, loss = self.space, self.overall.losses(x[None])[0]
        groups = space.by_parameter()
        x = revert(self.overall.losses, x, space.start, groups, loss * self.random.choice(_FORGONE))
        found = self.improve(x, self._strict)
        for _ in range(_REBUILDS):
            last, found = found.losses[0], self.improve(found.x[0], self._strict)
            if found.losses[0] > 0.9 * last:
                break
        return found

    def candidates(self, x: Array, losses: Array, zoom: float = 1.0) -> Population:
        """New candidates, with steps that suit a window of this size."""
        steps = np.where(self.survey.sharp, np.minimum(self.survey.steps / zoom, 0.05), self.survey.steps)
        return Population(x, np.tile(steps, (len(x), 1)), losses)

    def refine(self, x: Array, thorough: bool) -> Population:
        """Descend from one point, directly and through growing windows. The direct way wins a near tie."""
        start = self.candidates(x[None], self.overall.losses(x[None]))
        direct = self.full.run(self.overall, self._colors.run(self.overall, start, 1), 25 if thorough else 8)
        if not (thorough and self.survey.sharp.any()):
            return direct
        group = self.candidates(self.survey.neutralised(x)[None], start.losses, 1 / 4)
        for _, box in self._windows(self.survey.anchor)[-3:]:
            objective = self._projected(box, 24, 2)
            group = self._geometry.run(objective, group.on(objective), 6)
        grown = self._finish(group)
        return grown if grown.losses[0] < 0.7 * direct.losses[0] else direct

    def explore(self, number: int, best: Array) -> Population:
        """Run round ``number``, and return its finalists, best first, measured by ``overall``.

        ``best`` is the answer so far, which may have been improved since the last round.
        """
        tactic = tactic_for(number)
        self.proposals.wide = tactic.wide
        self._reach = self.space if tactic.wide else self.space.near()
        if tactic.keeps:
            rivals = self._leaders + self.candidates(self.survey.neutralised(best)[None], np.zeros(1))
            self._leaders = self._distinct(rivals.on(self._projected(self.box, 24, 2)), _FINALISTS)
        base, kept = self._trusted(tactic)
        base = self._reach.confine(base)
        windows = self._windows(self._anchor(tactic, base, kept))
        group, carried = self._leaders[:0], tactic.entrants // 2
        for level, (zoom, box) in enumerate(windows):
            quick, objective = (self._projected(box, tactic.side, samples) for samples in tactic.samples)
            if objective.sampling.variance < _BLANK * self.overall.sampling.variance and zoom < 1:
                continue
            self.tick()
            x = self.survey.neutralised(np.where(kept, base, self.proposals.fresh(tactic.fresh)))
            entrants = self.candidates(x, quick.losses(x), zoom).best(4 * tactic.entrants)
            entrants = self._distinct(entrants, tactic.entrants)
            group = self._race(objective, group + entrants, carried)
            if zoom == 1 or (len(windows) - level + number) % 2:
                parents = group[:1]
                if len(self._leaders) and not tactic.keeps:
                    parents += self._leaders[np.array([self.random.integers(len(self._leaders))])]
                hops = [self._hops(quick, parent, zoom) for parent in self._reach.confine(parents.x)]
                group = self._distinct(
                    group + self._race(objective, sum(hops[1:], hops[0]), _HOPS // 2), carried
                )
        leaders = self._leaders.on(objective)
        self._leaders = self._distinct(group + leaders, _FINALISTS)
        return self._finish(self._distinct(group, _FINALISTS))

    def improve(self, x: Array, sparsity: Sparsity | None = None) -> Population:
        """Hop from a point in its own colours, which shows details too faint to rank without them."""
        quick = self._error(self.space, self._cells(self.target, self.box, 32, 1))
        group = self._hops(quick, x, 1.0).on(self.overall).best(10) + self._kicks(x)
        descent = replace(self.full, sparsity=sparsity or self.space.sparsity)
        group = self._cheapest(descent.run(self.overall, group, 2))[:3]
        return self._cheapest(descent.run(self.overall, group, 8))[:1]

    def comb(self, x: Array) -> Population:
        """Try the surroundings of a point, for basins that are nearer than those which hops look for."""
        quick = self._error(self.space, self._cells(self.target, self.box, 32, 1))
        group = self._winners(quick, self.proposals.around(x, self._leaders.x), 1.0)
        return self.full.run(
            self.overall, self.full.run(self.overall, group.on(self.overall), 2).best(2), 6
        ).best(1)

    def soften(self, x: Array) -> Population:
        """Descend on large, well-averaged cells, in which a thin line still overlaps its place from afar."""
        group = self.candidates(x[None], np.zeros(1)) + self._kicks(x)
        for side, count in ((int(self.random.integers(12, 24)), 5), (32, 2)):
            objective = PixelError(self.space, self._cells(self.target, self.box, side, 13))
            group = self.full.run(objective, group.on(objective).best(count), 5)
        return self.full.run(self.overall, group.best(1).on(self.overall), 2)

    def _kicks(self, x: Array) -> Population:
        """Points along the valley in which ``x`` lies, where a low ridge may hide a deeper part."""
        start = self.candidates(x[None], self.overall.losses(x[None]))
        axes = self._geometry.axes
        # A kick moves every axis, which is what a fit of inline numbers avoids.
        if not len(axes) or self.space.sparsity is not None or not np.isfinite(start.losses[0]):
            return start
        matrix = self._geometry.normal(self.overall, start.x, start.steps)[0][0]
        values, vectors = np.linalg.eigh(matrix)
        sizes = np.repeat([0.5, 2.0, 8.0], 64)[:, None] * start.losses[0] / len(axes)
        reach = np.minimum(np.sqrt(sizes / np.maximum(values, 1e-12)), 0.15)
        points = np.repeat(x[None], len(sizes), 0)
        points[:, axes] += (reach * self.random.standard_normal(reach.shape)) @ vectors.T
        points = self.space.confine(points)
        kicks = self.candidates(points, self.overall.losses(points))
        return kicks[:64].best(1) + kicks[64:128].best(1) + kicks[128:].best(2)

    def _trusted(self, tactic: Tactic) -> tuple[Array, Array]:
        """A point, and which of its axes the round keeps."""
        if tactic.keeps is None:
            return self.space.start, np.zeros(self.space.dim, bool)
        leaders, random = self._leaders.x, self.random
        base = leaders[0 if random.random() < 0.75 else random.integers(len(leaders))]
        if tactic.keeps == "agreed":
            agreed = (self.proposals.distance(leaders, base) <= 0.15 * self.survey.width).sum(0) > 1
            chance = np.where(agreed & ~agreed[self.proposals.hard].all(), 0.85, 0.4)
            return base, random.random(self.space.dim) < chance
        # What is right earns its place: any other value is worse. What is wrong might as well be anything.
        objective = self._projected(self.box, 40, 1)
        own = np.eye(self.space.dim, dtype=bool)[:, None]
        moved = np.where(own, self.proposals.fresh(12), base).reshape(-1, self.space.dim)
        losses = objective.losses(np.concatenate([base[None], moved]))
        worth = np.median(losses[1:].reshape(self.space.dim, -1), 1) / min(losses[0], 1e30) - 1
        bar = min(10 ** random.uniform(-1.5, -0.5), worth[self.proposals.hard].max(initial=0) / 2)
        return base, worth > bar

    def _anchor(self, tactic: Tactic, base: Array, kept: Array) -> Array:
        if tactic.roaming:
            return self.random.random(2)
        if not tactic.keeps:
            return self.survey.anchor
        bases = self.survey.neutralised(np.where(kept, base, self.proposals.fresh(16)))
        sampling = jittered(self.target, self.box, 20, 1, self.random)
        return anchor_for(self.space, sampling, bases, self.survey.sharp & ~self.space.whole & ~kept)

    def _windows(self, anchor: Array) -> list[tuple[float, Box]]:
        """Boxes around the anchor, from the smallest to the whole."""
        left, top, width, height = self.box
        windows = []
        for zoom in _ZOOMS if self.survey.sharp.any() else (1.0,):
            side = zoom * np.sqrt(width * height)
            if zoom == 1:
                windows.append((zoom, self.box))
            elif side >= _SMALLEST:
                across, down = (min(round(max(side, zoom * length)), length) for length in (width, height))
                x = np.clip(round(anchor[0] * width - across / 2), 0, width - across)
                y = np.clip(round(anchor[1] * height - down / 2), 0, height - down)
                windows.append((zoom, Box(left + int(x), top + int(y), across, down)))
        return windows

    def _cells(self, target: Target, box: Box, side: int, samples: int) -> Sampling:
        return jittered(target, box, side, samples, self.random, self._centred)

    def _projected(self, box: Box, side: int, samples: int) -> ProjectedError:
        sampling = self._cells(self.bare, box, side, samples)
        return ProjectedError(self._reach, sampling, apart=not self.survey.color.any())

    def _hops(self, objective: SampledError, x: Array, zoom: float) -> Population:
        """The best of each family of hops from ``x``."""
        if self.random.random() < 0.5:
            x = self.proposals.revived(x)
        return self._winners(objective, [x[None], *self.proposals.hops(x, zoom)], zoom)

    def _winners(self, objective: SampledError, families: list[Array], zoom: float) -> Population:
        self.tick()
        points = np.concatenate(families)
        losses = objective.losses(points)
        starts = np.cumsum([0, *map(len, families)])
        winners = np.array([a + losses[a:b].argmin() for a, b in pairwise(starts)])
        return self.candidates(points[winners], losses[winners], zoom).best(_HOPS)

    def _race(self, objective: SampledError, group: Population, count: int) -> Population:
        group = self._geometry.run(objective, group.on(objective), 2)
        group = self._geometry.run(objective, self._distinct(group, count), 3)
        return self._distinct(group, count)

    def _finish(self, group: Population) -> Population:
        """Give candidates their colours, and descend over everything."""
        x = np.where(self.survey.color & ~self.space.inline, 0.5, group.x)
        group = self._colors.run(self.overall, Population(x, group.steps, self.overall.losses(x)), 2)
        group = self.full.run(self.overall, group, 2).best(len(group))
        return self.full.run(self.overall, group[:1], 8) + group[1:]

    def _cheapest(self, group: Population) -> Population:
        """In the order of their errors, with the price of the numbers that they change."""
        price = 1.0 if self._strict is None else self._strict.factor(group.x)
        return group[np.argsort(group.losses * price, kind="stable")]

    def _distinct(self, group: Population, count: int) -> Population:
        """The best candidates that lie in different basins."""
        group = self._cheapest(group)
        axes = self.proposals.hard if self.proposals.hard.any() else self.proposals.shape
        reach = np.where(self.space.whole, 1e-9, np.maximum(2 * group.steps, 0.2 * self.survey.width))
        near = (self.proposals.distance(group.x[:, None], group.x) <= reach[:, None])[..., axes]
        kept: list[int] = []
        for index in range(len(group)):
            if len(kept) < count and not near[kept, index].all(-1).any():
                kept.append(index)
        return group[np.array(kept, np.int64)]
