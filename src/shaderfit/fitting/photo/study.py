"""One shader's fit to a photograph, in steps that the automatic choice can stop between."""

import math
from copy import copy
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..model.lighting import Light
from ..model.space import Array
from ..monitor import Monitor
from ..problem import Problem, Solution
from ..search.objectives import PixelError
from ..verdict import EXACT, PINNED
from .appearance import Appearance
from .colours import Palette, fit_profile
from .lighting import estimate_light, evenly_lit
from .peaks import BRIEF, THOROUGH, Effort
from .polish import match_pixels
from .roles import plain
from .scene import Scene
from .structure import Structure, StructureSearch
from .tiling import Params, close_seams, level_values, snap, tiles
from .views import Views

# The share of the variance below which a descent on coarse pixels may end in an exact fit.
_NEARLY_EXACT = 0.04
# The side of the copy, and the samples in its pixels, for each job: the smallest that shows what is fitted.
_LIGHT, _COARSE_PIXELS, _MISFIT, _FINE_PIXELS = (96, 4), (128, 4), (192, 4), (256, 8)
_SIMPLIFYING, _GRAIN, _DETAIL = (192, 2), (288, 2), (512, 4)
# The difference steps of the descents on the pixels, which shrink so as to end within a pixel's fraction.
_COARSE_STEPS, _FINE_STEPS = (1.0,), (0.7, 0.25)
# Counts are fitted again on a copy with this side, if that has this many times the search's pixels a side.
_CLOSE_UP_SIDE, _CLOSER = 256, 1.2
# Iterations of the descents on large copies, each of which costs as much as a whole sketch.
_GRAIN_ITERATIONS, _DETAIL_ITERATIONS = 3, 5
# The values in a scan by statistics, whose basins are wide, and the iterations after the second scan.
_FIRST_SCAN, _SECOND_SCAN, _RESCAN_ITERATIONS = 8, 12, 4
# Edges that correlate this well make even a brief fit worth a search of its widths by the pixels.
_CLEAR = 0.6
# How far a layout may trail the best and still be followed: by its spectrum, once it is placed on the
# picture, across frames (whose widths are not yet fitted), and once it is refined.
_SPECTRUM_MARGIN, _PLACED_MARGIN, _FRAME_MARGIN, _REFINED_MARGIN = 0.12, 0.1, 0.2, 0.12
# Denser layouts correlate with more edges by chance, so they pay this penalty for up to an octave.
_DENSITY_COST = 0.05
# The statistics of a brief sketch vary by about this much by luck, which must not overrule the edges.
_LEADER_FAVOUR = 0.05
# Widths that the pixels chose are more likely to look right, and may have this many times the distance.
_PROFILE_FAVOUR = 1.3
# How much of the edges' correlation is worth giving up for closer statistics.
_HOLD = 0.3
# The same for random detail once it has been fitted: enough to keep joints from going crooked afterwards.
_DETAIL_HOLD = 10.0
# How much better the edges must meet to turn the picture by a quarter; two runs on one layout differ by less.
_TURNED = 0.1
# Uneven joints correlate as well with a layout of half as many, so counts that were read from the joints
# stand unless another layout's edges meet this much better.
_COUNTED = 0.15
# Such counts are right to about 1%, and may move by this factor.
_COUNT_SLACK = 1.02


class _Candidate(NamedTuple):
    search: StructureSearch
    frame: Array | None
    layout: Structure
    handicap: float

    @property
    def cost(self) -> float:
        return self.layout.cost + self.handicap


def _leaders(trials: list[_Candidate], count: int, margin: float) -> list[_Candidate]:
    trials = sorted(trials, key=lambda trial: trial.cost)
    return [trial for trial in trials[:count] if trial.cost <= trials[0].cost + margin]


class Study:
    """Holds the best point so far, and reports it to the monitor after each step."""

    def __init__(self, problem: Problem, monitor: Monitor, views: Views) -> None:
        if problem.options.align in ("affine", "perspective"):
            # The placement does the turning, so that the material itself comes out level.
            problem = replace(problem, space=problem.space.holding(level_values(problem.space)))
        self.problem, self._monitor, self.views = problem, monitor, views
        self._rng = np.random.default_rng(problem.options.seed)
        self.space = problem.space.placed(views.placer)
        self.frame = views.frames[0]
        self.search = self._searcher(self.frame)
        self.x = self.space.start
        self.layout = Structure(self.search.start, 1.0, 1.0)
        self.light: Light | None = problem.options.lighting
        self.distance = math.inf
        self._matched = False

    @property
    def agreement(self) -> float:
        """The correlation of the plain pattern's edges with the photograph's."""
        return 1 - self.layout.spatial

    @property
    def pinned(self) -> bool:
        return self.agreement >= PINNED

    @property
    def regular(self) -> bool:
        """Whether the shader draws a pattern that can slide, as opposed to a random field."""
        return bool((self.search.roles.phase & ~self.search.roles.placing).any())

    def find_layout(self, effort: Effort, needed: float = -1.0) -> None:
        """Search the spectrum in each frame, and lay the best results on the picture.

        They are refined only if their agreement is at least ``needed``.
        """
        if not self.problem.options.search:
            self._adopt(self.search.refine(self.search.settle(self.search.start), scan=False))
            return
        trials = []
        for index, frame in enumerate(self.views.frames):
            # The first frame turns the picture least.
            trials += self._trials(frame, _TURNED * index, effort)
        trials = _leaders(trials, len(trials), _FRAME_MARGIN)
        if 1 - trials[0].layout.spatial >= needed:
            trials = [t._replace(layout=t.search.refine(t.layout)) for t in trials]
            trials = _leaders(trials, THOROUGH.refined, _REFINED_MARGIN)
        best = trials[0]
        trials = [trial for trial in trials if trial.frame is best.frame]
        trials = [trials[index] for index in best.search.distinct([trial.layout for trial in trials])]
        if len(trials) > 1 and 1 - best.layout.spatial >= PINNED:
            # Where the edges cannot decide, the statistics do.
            self.follow(best)
            octaves = best.search.densities([trial.layout for trial in trials])
            costs = [t.cost + self._brief_loss(t) ** 0.5 for t in trials]
            costs[0] -= _LEADER_FAVOUR
            best = trials[int(np.argmin(costs + _DENSITY_COST * (octaves - octaves.max()).clip(min=-1)))]
        self.follow(best)
        search = self.search
        if (
            effort.thorough
            and self.pinned
            and self._close_up().target.width > _CLOSER * search.scene.target.width
        ):
            self._adopt(search.layout(search.sharpen(self._close_up(), self.layout.x)))

    def follow(self, trial: _Candidate) -> None:
        """Go on from one of the layouts that were tried."""
        self.search, self.frame = trial.search, trial.frame
        self._adopt(trial.layout)

    def sketch(self, effort: Effort) -> None:
        """Fit colours and detail on a small, straightened and evenly lit copy."""
        roles, scene = self.search.roles, self.search.smooth
        searching, thorough, iterations = self.problem.options.search, effort.thorough, effort.iterations
        light = self._light(scene)
        scene = replace(scene, target=evenly_lit(scene.target, light))
        appearance = Appearance(scene, roles, self.x if self.pinned else None, self._hold())
        x = appearance.coloured(self.x) if searching and not math.isfinite(self.distance) else self.x
        if searching and not self.pinned:
            x = appearance.coloured(appearance.scan(x, roles.sharp | roles.whole, _FIRST_SCAN))
        x = appearance.refine(x, iterations)
        if searching and self.pinned and (thorough or self.agreement > _CLEAR):
            close = self._close_up() if thorough else self.search.scene
            close = replace(close, target=evenly_lit(close.target, light))
            other = fit_profile(close, plain(scene.space, self.x), roles, self._rng)
            rival = Appearance(scene, roles, other, self._hold())
            other = rival.refine(np.where(roles.detail, x, other), iterations)
            errors = close.errors(plain(scene.space, np.array([x, other])))
            gain = float(errors[0] - errors[1]) / max(close.target.variance, 1e-12)
            if rival.loss(other) < _PROFILE_FAVOUR * appearance.loss(x) + gain:
                appearance, x = rival, other
        if searching and thorough and not self.pinned:
            moved = appearance.scan(x, roles.sharp | roles.whole | roles.linked | roles.shape, _SECOND_SCAN)
            x = x if moved is x else min(x, appearance.refine(moved, _RESCAN_ITERATIONS), key=appearance.loss)
        self.x, self.distance = x, Appearance(scene, roles, None).loss(x)
        self.light = self._light(self.scene(*_LIGHT))
        self.report()

    def guess_colors(self) -> None:
        """Only guess the colours, to rank a shader that cannot win."""
        appearance = Appearance(self.search.scene, self.search.roles, None)
        self.x = appearance.coloured(self.x)
        self.distance = appearance.loss(self.x)

    def finish(self, pin: bool = True) -> None:
        """Fit the finest detail, in the picture's own frame and light."""
        scene, roles = self._lit(self.scene(*_DETAIL, maps=True)), self.search.roles
        appearance = Appearance(scene, roles, self.x if pin and self.pinned else None, self._hold())
        if scene.space.sparsity is None:
            self.x = appearance.refine(self.x, _DETAIL_ITERATIONS, final=True)
        else:
            # Most of a pasted shader's numbers should not move at all, so they are not worth a large picture.
            self.x = Appearance(self._lit(self.scene(*_SIMPLIFYING)), roles, None).simplified(self.x)
        self.report()
        self._narrow(pin)

    def _narrow(self, pin: bool) -> None:
        """Keep to the ranges of the ``photo`` hints, and let the other parameters make up for that.

        This comes last. Were baked shading forbidden from the start, crooked joints would imitate it.
        """
        scene, roles = self._lit(self.scene(*_DETAIL, maps=True)), self.search.roles
        space = scene.space.photographic()
        x = space.confine(self.x)
        if np.allclose(x, scene.space.confine(self.x)):
            return
        hold = self._hold() + _DETAIL_HOLD * self.search.hold(self.layout, roles.detail) * self.pinned
        appearance = Appearance(replace(scene, space=space), roles, x if pin and self.pinned else None, hold)
        self.x = appearance.refine(x, _GRAIN_ITERATIONS, final=True)
        self.report()

    def close_distance(self) -> float:
        """The distance in statistics that can be reached at a size that shows the grain."""
        scene, roles = self._lit(self.scene(*_GRAIN)), self.search.roles
        x = Appearance(scene, roles, self.x if self.pinned else None, self._hold()).refine(
            self.x, _GRAIN_ITERATIONS
        )
        return Appearance(scene, roles, None).loss(x)

    def resume(self, params: Params, other: Study | None = None) -> None:
        """Start from these values, and from the placement and the light of ``other``."""
        placing = self.space.placing
        amounts = self.x[placing]
        if other is not None:
            amounts, self.light, self.distance = other.x[other.space.placing], other.light, other.distance
            if other.frame is not self.frame:
                self.frame, self.search = other.frame, self._searcher(other.frame)
        self.x = np.concatenate([self.problem.space.encode(params), amounts])
        self.layout = self.search.layout(self._plain(self.x))

    def match_pixels(self, forced: bool) -> bool:
        """Descend on the pixels. Unless ``forced``, keep the result only if they then match."""
        x = match_pixels(self.scene(*_COARSE_PIXELS, maps=True), self.x, _COARSE_STEPS)
        if not forced and self.unexplained(x) > _NEARLY_EXACT:
            return False
        x = match_pixels(self.scene(*_FINE_PIXELS, maps=True), x, _FINE_STEPS)
        if not forced and self.unexplained(x) > 1 - EXACT:
            return False
        self.x, self.light = x, None
        self.layout, self._matched = self.search.layout(self._plain(self.x)), True
        self.report()
        return True

    def unexplained(self, x: Array | None = None) -> float:
        """The share of the picture's variance that the unlit render leaves."""
        scene = self.scene(*_MISFIT)
        return float(scene.errors(self.x if x is None else x)[0]) / max(scene.target.variance, 1e-12)

    def tiled(self) -> Study:
        """A study that goes on from here, with everything held that makes the result tile."""
        space, aspect, params = self.problem.space, self.views.aspect, self.solution().params

        def holding(values: Params) -> Study:
            start = {name: value for name, value in params.items() if name not in values}
            problem = replace(self.problem, space=space.holding(values, start))
            study = Study(problem, self._monitor, self.views)
            study.resume({}, self)
            return study

        def misfit(values: Params) -> float:
            scene = self.search.scene
            other = scene.space.holding({}, values)
            x = np.where(other.placing, self.x, other.start)
            return float(self.search.peaks.cost(self._plain(x), replace(scene, space=other))[0])

        held = snap(space, params, aspect, misfit if self.pinned else None)
        if not tiles(space, {**params, **held}, aspect):
            rest = space.holding(held, params)
            sharp = {
                axis.name for axis, flag in zip(space.axes, self.search.roles.sharp, strict=False) if flag
            }
            held |= close_seams(rest, rest.start, rest.indices(*sharp), aspect)
        study = holding(held)
        if self.pinned:
            search = study.search
            study.layout = search.slide(study.layout.x)
            study.x = np.where(search.roles.phase, study.layout.x, study.x)
        # The verdict is on the pattern that was found; whole counts cannot follow it across the picture.
        study.layout = replace(study.layout, spatial=min(study.layout.spatial, self.layout.spatial))
        study.report()
        return study

    def scene(self, side: int, samples: int, maps: bool = False) -> Scene:
        """The picture as it was given, reduced, and perhaps with its maps and alpha."""
        target = (self.problem.target if maps else self.views.target).reduced(side)
        space = self.space.placed(self.views.placer.after(self.frame))
        return Scene(self.problem, space, target, self._monitor, samples)

    def solution(self) -> Solution:
        scene = self.scene(*_LIGHT)
        space, x = scene.space.lit(self.light), scene.space.confine(self.x)
        mse = float(PixelError(space, scene.sampling).losses(x[None])[0])
        matrices = space.placement(x)
        placement = None if matrices is None else matrices[0]
        held = ~(self.search.roles.appearance(self.pinned) | space.placing)
        layout = tuple(dict.fromkeys(axis.name for axis in compress(space.axes, held)))
        return Solution(
            space.shader, space.params(x), mse, placement, self.light, self._samples, layout=layout
        )

    def report(self) -> None:
        self._monitor.report(self.problem, self.solution())

    @property
    def _samples(self) -> int:
        return 4 if self._matched else 2 if math.prod(self.problem.target.size) <= 1024**2 else 1

    def _searcher(self, frame: Array | None) -> StructureSearch:
        target = self.views.straight(frame)
        return StructureSearch(Scene(self.problem, self.space, target, self._monitor), self._rng)

    def _trials(self, frame: Array | None, handicap: float, effort: Effort) -> list[_Candidate]:
        """The best layouts in one frame, by the spectrum and by the counted joints, laid on the picture."""
        search = self.search if frame is self.frame else self._searcher(frame)
        found = search.peaks.candidates(search.start, effort)
        groups = [(search, found, handicap)]
        if ranges := self._counted(frame):
            counted = search.within(ranges)
            space, axes = counted.scene.space, self.space.indices(*ranges)
            start = search.start.copy()
            start[axes] = (space.lower[axes] + space.upper[axes]) / 2
            agree = [(space.confine(x) == x)[axes].all() for x, _ in found]
            own = counted.peaks.distinct([*counted.peaks.completions(start), *compress(found, agree)])
            others = list(compress(found, np.logical_not(agree)))
            groups = [(search, others, handicap), (counted, own, handicap - _COUNTED)]
        trials = []
        for search, found, extra in groups:
            rivals = [_Candidate(search, frame, Structure(x, cost, 1.0), extra) for x, cost in found]
            rivals = _leaders(rivals, effort.placed, _SPECTRUM_MARGIN)
            rivals = [t._replace(layout=t.search.place(t.layout.x)) for t in rivals]
            trials += _leaders(rivals, effort.refined, _PLACED_MARGIN)
        return trials

    def _counted(self, frame: Array | None) -> dict[str, tuple[float, float]]:
        """A narrow range for each free parameter with a ``counts`` hint, if the picture has joints."""
        hinted = {axis.name: axis.param.counts for axis in self.space.axes if axis.param.counts}
        counts = self.views.counts(frame) if hinted else {}
        return {
            name: (counts[kind] / _COUNT_SLACK, counts[kind] * _COUNT_SLACK)
            for name, kind in hinted.items()
            if counts
        }

    def _brief_loss(self, trial: _Candidate) -> float:
        other = copy(self)
        with self._monitor.part(0.0, 1.0, muted=True):
            other.follow(trial)
            other.sketch(BRIEF)
        return other.distance

    def _adopt(self, layout: Structure) -> None:
        roles, scene = self.search.roles, self.search.scene
        self.layout = layout
        x = np.where(roles.detail | roles.color, scene.space.start, layout.x)
        if not self.pinned:
            # What the edges chose is luck, except for the scale that the spectrum shows.
            x = np.where(roles.shape | roles.linked | roles.placing, scene.space.start, x)
        elif self.problem.options.search and roles.color.any():
            twins = np.array(
                [Palette(scene, twin, roles.color).by_pixels() for twin in self.search.twins(layout)]
            )
            best = twins[int(scene.errors(twins).argmin())]
            x = np.where(roles.detail, x, best)
        self.x = x
        self.report()

    def _plain(self, x: Array) -> Array:
        search = self.search
        return np.where(search.roles.color | search.roles.detail, search.start, x)

    def _light(self, scene: Scene) -> Light:
        if self.pinned:
            flat = plain(scene.space, self.x)
            return estimate_light(scene.target, scene.render(flat)[0].nan_to_num(0.0))
        return estimate_light(scene.target)

    def _lit(self, scene: Scene) -> Scene:
        return replace(scene, space=scene.space.lit(self.light).within(self.search.ranges))

    def _hold(self) -> Array | float:
        roles = self.search.roles
        return _HOLD * self.search.hold(self.layout, roles.shape | roles.linked) if self.pinned else 0.0

    def _close_up(self) -> Scene:
        """The search's scene with up to twice as many pixels along each side."""
        return replace(self.search.scene, target=self.views.straight(self.frame, _CLOSE_UP_SIDE))
