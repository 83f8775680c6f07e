"""The global search, in rounds that each offer their best few candidates.

A round races candidates through windows that double in size, since a small window has few periods in it
and so wide basins. Fresh points join at every size, and so do hops from the leaders. Colours are projected
out until the last window, and only the finalists get their own.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .lens import Box, visible_box, window
from .marquardt import Marquardt, Swarm
from .objectives import Objective, Pixels, Shapes
from .proposals import Proposals
from .space import Array, Space
from .survey import anchor_for, survey, without_overlays
from .tactics import Tactic, tactic_for
from .target import Target

_SMALLEST = 14
_ZOOMS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
_HOPS = 16
_FINALISTS = 3


class Search:
    """Holds what the rounds share.

    Attributes:
        judge: The plain error over the whole picture, by which rounds' results compare.
        full: A descent over every float.
    """

    def __init__(self, space: Space, target: Target, seed: int, tick: Callable[[], None]) -> None:
        self.space, self.target, self.tick = space, target, tick
        self.random = np.random.default_rng(seed)
        self.box = visible_box(target)
        self.survey = found = survey(space, target, self.box, self.random)
        self.proposals = Proposals(space, found, self.random)
        self.bare = without_overlays(space, found, target, self.random)
        self.judge = Pixels(space, window(target, self.box, 40, 2, self.random))

        def over(chosen: Array) -> Marquardt:
            chosen = chosen & ~space.whole
            return Marquardt(
                np.flatnonzero(chosen & ~found.linear), np.flatnonzero(chosen & found.linear), tick
            )

        self.full = over(np.ones(space.dim, bool))
        self._geometry = over(self.proposals.shape)
        self._colors = over(~self.proposals.shape)
        self._leaders = self.swarm(np.empty((0, space.dim)), np.empty(0))

    def swarm(self, x: Array, losses: Array, zoom: float = 1.0) -> Swarm:
        """New candidates, with steps that suit a window of this size."""
        steps = np.where(self.survey.sharp, np.minimum(self.survey.steps / zoom, 0.05), self.survey.steps)
        return Swarm(x, np.tile(steps, (len(x), 1)), losses)

    def refine(self, x: Array, thorough: bool) -> Swarm:
        """Descend from one point, directly and through growing windows. The direct way wins a near tie."""
        start = self.swarm(x[None], self.judge.losses(x[None]))
        direct = self.full.run(self.judge, self._colors.run(self.judge, start, 1), 25 if thorough else 8)
        if not (thorough and self.survey.sharp.any()):
            return direct
        swarm = self.swarm(self.survey.blanked(x)[None], start.losses, 1 / 4)
        for _, box in self._windows(self.survey.anchor)[-3:]:
            objective = self._shapes(box, 24, 2)
            swarm = self._geometry.run(objective, swarm.on(objective), 6)
        grown = self._finish(swarm)
        return grown if grown.losses[0] < 0.7 * direct.losses[0] else direct

    def explore(self, number: int, best: Array) -> Swarm:
        """Run round ``number``, and return its finalists, best first, measured by ``judge``.

        ``best`` is the answer so far, which may have been improved since the last round.
        """
        tactic = tactic_for(number)
        if tactic.keeps:
            rivals = self._leaders + self.swarm(self.survey.blanked(best)[None], np.zeros(1))
            self._leaders = self._distinct(rivals.on(self._shapes(self.box, 24, 2)), 3)
        base, kept = self._trusted(tactic)
        windows = self._windows(self._anchor(tactic, base, kept))
        swarm, carried = self._leaders[:0], tactic.entrants // 2
        for level, (zoom, box) in enumerate(windows):
            quick, objective = (self._shapes(box, tactic.side, samples) for samples in tactic.samples)
            if objective.lens.variance < 0.02 * self.judge.lens.variance and zoom < 1:
                continue
            self.tick()
            x = self.survey.blanked(np.where(kept, base, self.proposals.fresh(tactic.fresh)))
            entrants = self.swarm(x, quick.losses(x), zoom).best(4 * tactic.entrants)
            entrants = self._distinct(entrants, tactic.entrants)
            swarm = self._race(objective, swarm + entrants, carried)
            if zoom == 1 or (len(windows) - level + number) % 2:
                parents = swarm[:1]
                if len(self._leaders) and not tactic.keeps:
                    parents += self._leaders[np.array([self.random.integers(len(self._leaders))])]
                hops = [self._hops(quick, parent, zoom) for parent in parents.x]
                swarm = self._distinct(
                    swarm + self._race(objective, sum(hops[1:], hops[0]), _HOPS // 2), carried
                )
        leaders = self._leaders.on(objective)
        self._leaders = self._distinct(swarm + leaders, 3)
        return self._finish(self._distinct(swarm, _FINALISTS))

    def improve(self, x: Array) -> Swarm:
        """Hop from a point in its own colours, which shows details too faint to rank without them."""
        quick = Pixels(self.space, window(self.target, self.box, 32, 1, self.random))
        swarm = self._hops(quick, x, 1.0).on(self.judge).best(10) + self._kicks(x)
        swarm = self.full.run(self.judge, swarm, 2)
        return self.full.run(self.judge, swarm.best(3), 8).best(1)

    def soften(self, x: Array) -> Swarm:
        """Descend on large, well-averaged cells, in which a thin line still overlaps its place from afar."""
        swarm = self.swarm(x[None], np.zeros(1)) + self._kicks(x)
        for side, count in ((int(self.random.integers(12, 24)), 5), (32, 2)):
            objective = Pixels(self.space, window(self.target, self.box, side, 13, self.random))
            swarm = self.full.run(objective, swarm.on(objective).best(count), 5)
        return self.full.run(self.judge, swarm.best(1).on(self.judge), 2)

    def _kicks(self, x: Array) -> Swarm:
        """Points along the valley in which ``x`` lies, where a low ridge may hide a deeper part."""
        start = self.swarm(x[None], self.judge.losses(x[None]))
        axes = self._geometry.axes
        if not len(axes) or not np.isfinite(start.losses[0]):
            return start
        matrix = self._geometry.normal(self.judge, start.x, start.steps)[0][0]
        values, vectors = np.linalg.eigh(matrix)
        sizes = np.repeat([0.5, 2.0, 8.0], 64)[:, None] * start.losses[0] / len(axes)
        reach = np.minimum(np.sqrt(sizes / np.maximum(values, 1e-12)), 0.15)
        points = np.repeat(x[None], len(sizes), 0)
        points[:, axes] += (reach * self.random.standard_normal(reach.shape)) @ vectors.T
        points = self.space.confine(points)
        kicks = self.swarm(points, self.judge.losses(points))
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
        objective = self._shapes(self.box, 40, 1)
        own = np.eye(self.space.dim, dtype=bool)[:, None]
        moved = np.where(own, self.proposals.fresh(12), base).reshape(-1, self.space.dim)
        losses = objective.losses(np.concatenate([base[None], moved]))
        worth = np.median(losses[1:].reshape(self.space.dim, -1), 1) / losses[0] - 1
        bar = min(10 ** random.uniform(-1.5, -0.5), worth[self.proposals.hard].max(initial=0) / 2)
        return base, worth > bar

    def _anchor(self, tactic: Tactic, base: Array, kept: Array) -> Array:
        if tactic.roaming:
            return self.random.random(2)
        if not tactic.keeps:
            return self.survey.anchor
        bases = self.survey.blanked(np.where(kept, base, self.proposals.fresh(16)))
        lens = window(self.target, self.box, 20, 1, self.random)
        return anchor_for(self.space, lens, bases, self.survey.sharp & ~self.space.whole & ~kept)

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

    def _shapes(self, box: Box, side: int, samples: int) -> Shapes:
        lens = window(self.bare, box, side, samples, self.random)
        return Shapes(self.space, lens, signed=not self.survey.paint.any())

    def _hops(self, objective: Objective, x: Array, zoom: float) -> Swarm:
        """The best of each family of hops from ``x``."""
        if self.random.random() < 0.5:
            x = self.proposals.revived(x)
        families = [x[None], *self.proposals.hops(x, zoom)]
        self.tick()
        points = np.concatenate(families)
        losses = objective.losses(points)
        starts = np.cumsum([0, *map(len, families)])
        winners = np.array([a + losses[a:b].argmin() for a, b in pairwise(starts)])
        return self.swarm(points[winners], losses[winners], zoom).best(_HOPS)

    def _race(self, objective: Objective, swarm: Swarm, count: int) -> Swarm:
        swarm = self._geometry.run(objective, swarm.on(objective), 2)
        swarm = self._geometry.run(objective, self._distinct(swarm, count), 3)
        return self._distinct(swarm, count)

    def _finish(self, swarm: Swarm) -> Swarm:
        """Give candidates their colours, and descend over everything."""
        x = np.where(self.survey.paint, 0.5, swarm.x)
        swarm = self._colors.run(self.judge, Swarm(x, swarm.steps, self.judge.losses(x)), 2)
        swarm = self.full.run(self.judge, swarm, 2).best(len(swarm))
        return self.full.run(self.judge, swarm[:1], 8) + swarm[1:]

    def _distinct(self, swarm: Swarm, count: int) -> Swarm:
        """The best candidates that lie in different basins."""
        swarm = swarm.best(len(swarm))
        axes = self.proposals.hard if self.proposals.hard.any() else self.proposals.shape
        reach = np.where(self.space.whole, 1e-9, np.maximum(2 * swarm.steps, 0.2 * self.survey.width))
        near = (self.proposals.distance(swarm.x[:, None], swarm.x) <= reach[:, None])[..., axes]
        kept: list[int] = []
        for index in range(len(swarm)):
            if len(kept) < count and not near[kept, index].all(-1).any():
                kept.append(index)
        return swarm[np.array(kept, np.int64)]
