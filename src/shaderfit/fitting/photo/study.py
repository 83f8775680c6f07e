"""One shader's fit to a photograph, in steps that the automatic choice can stop between."""

import math
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..model.space import Array
from ..monitor import Monitor
from ..problem import Problem, Solution
from ..search.objectives import PixelError
from ..verdict import EXACT
from .appearance import Appearance
from .colours import Palette, fit_profile
from .lighting import Light, estimate_light, evenly_lit
from .polish import match_pixels
from .roles import plain
from .scene import Scene
from .structure import Structure, StructureSearch
from .tiling import Params, close_seams, level_values, snap, tiles
from .views import Views

# Edges that correlate this well with the photograph's lie on them; a search finds less in any picture.
PINNED = 0.25
# The share of the variance below which a descent on coarse pixels may end in an exact fit.
_NEARLY_EXACT = 0.04
_FINEST_SIDE = 512
# How far a layout may trail the best and still be followed: by its spectrum, once it is placed on the
# picture, across frames (whose widths are not yet fitted), and once it is refined.
_SPECTRUM_MARGIN, _PLACED_MARGIN, _FRAME_MARGIN, _REFINED_MARGIN = 0.12, 0.1, 0.2, 0.12
# Denser layouts correlate with more edges by chance, so they pay this penalty for up to an octave.
_DENSITY_COST = 0.05
# Widths that the pixels chose are more likely to look right, and may have this many times the texture loss.
_PROFILE_FAVOUR = 1.3
# How much of the edges' correlation is worth giving up for a lower texture loss.
_HOLD = 0.3
# How much better the edges must meet to turn the picture by a quarter; two runs on one layout differ by less.
_TURNED = 0.1


class _Trial(NamedTuple):
    search: StructureSearch
    frame: Array | None
    layout: Structure
    handicap: float

    @property
    def cost(self) -> float:
        return self.layout.cost + self.handicap


def _leaders(trials: list[_Trial], count: int, margin: float) -> list[_Trial]:
    trials = sorted(trials, key=lambda trial: trial.cost)
    return [trial for trial in trials[:count] if trial.cost <= trials[0].cost + margin]


def _photographic(scene: Scene) -> Scene:
    """The scene, with each parameter kept to the range that its ``photo`` hint gives."""
    ranges = {name: param.photo for name, param in scene.space.shader.params.items() if param.photo}
    return replace(scene, space=scene.space.within(ranges))


class Study:
    """Holds the best point so far, and reports it to the monitor after each step."""

    def __init__(self, problem: Problem, monitor: Monitor, views: Views) -> None:
        if problem.options.align in ("affine", "perspective"):
            # The placement does the turning, so that the material itself comes out level.
            problem = replace(problem, space=problem.space.holding(level_values(problem.space)))
        self.problem, self._monitor, self.views = problem, monitor, views
        self._rng = np.random.default_rng(problem.options.seed)
        self._space = problem.space.placed(views.placer)
        self._frame = views.frames[0]
        self._search = self._searcher(self._frame)
        self.x = self._space.start
        self.layout = Structure(self._search.start, 1.0, 1.0)
        self.light: Light | None = problem.options.lighting
        self.texture = math.inf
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
        return bool((self._search.roles.phase & ~self._search.roles.placing).any())

    def find_layout(self, thorough: bool, needed: float = -1.0) -> None:
        """Search the spectrum in each frame, and lay the best results on the picture.

        They are refined only if their agreement is at least ``needed``.
        """
        if not self.problem.options.search:
            self._adopt(self._search.refine(self._search.settle(self._search.start), scan=False))
            return
        trials = []
        for index, frame in enumerate(self.views.frames):
            search = self._search if frame is self._frame else self._searcher(frame)
            found = search.peaks.candidates(search.start, thorough)
            # The first frame turns the picture least.
            rivals = [_Trial(search, frame, Structure(x, cost, 1.0), _TURNED * index) for x, cost in found]
            rivals = _leaders(rivals, 6 if thorough else 2, _SPECTRUM_MARGIN)
            rivals = [t._replace(layout=t.search.place(t.layout.x)) for t in rivals]
            trials += _leaders(rivals, 4 if thorough else 1, _PLACED_MARGIN)
        trials = _leaders(trials, len(trials), _FRAME_MARGIN)
        if 1 - trials[0].layout.spatial >= needed:
            trials = _leaders(
                [t._replace(layout=t.search.refine(t.layout)) for t in trials], 4, _REFINED_MARGIN
            )
        best = trials[0]
        trials = [trial for trial in trials if trial.frame is best.frame]
        trials = [trials[index] for index in best.search.distinct([trial.layout for trial in trials])]
        if len(trials) > 1 and 1 - best.layout.spatial >= PINNED:
            # Where the edges cannot decide, as between bonds of an uneven wall, the statistics do.
            self._try(best)
            octaves = best.search.densities([trial.layout for trial in trials])
            costs = [t.cost + t.search.switch_cost(t.layout) + self._brief_loss(t) ** 0.5 for t in trials]
            best = trials[int(np.argmin(costs + _DENSITY_COST * (octaves - octaves.max()).clip(min=-1)))]
        self._try(best)
        if thorough and self.pinned and self._close_up().target.width > 1.2 * self._search.scene.target.width:
            self._adopt(self._search.layout(self._search.sharpen(self._close_up(), self.layout.x)))

    def sketch(self, thorough: bool) -> None:
        """Fit colours and detail on a small, straightened and evenly lit copy."""
        roles, scene = self._search.roles, _photographic(replace(self._search.scene, samples=4))
        searching, iterations = self.problem.options.search, 6 if thorough else 2
        light = self._light(scene)
        scene = replace(scene, target=evenly_lit(scene.target, light))
        appearance = Appearance(scene, roles, self.x if self.pinned else None, self._hold())
        x = appearance.coloured(self.x) if searching and not math.isfinite(self.texture) else self.x
        if searching and not self.pinned:
            x = appearance.coloured(appearance.scan(x, roles.sharp | roles.whole, 8))
        x = appearance.refine(x, iterations)
        if searching and self.pinned and (thorough or self.agreement > 0.6):
            close = self._close_up() if thorough else self._search.scene
            close = _photographic(replace(close, target=evenly_lit(close.target, light)))
            other = fit_profile(close, plain(scene.space, self.x), roles, self._rng)
            rival = Appearance(scene, roles, other, self._hold())
            other = rival.refine(np.where(roles.detail, x, other), iterations)
            errors = close.errors(plain(scene.space, np.array([x, other])))
            gain = float(errors[0] - errors[1]) / max(close.target.variance, 1e-12)
            if rival.loss(other) < _PROFILE_FAVOUR * appearance.loss(x) + gain:
                appearance, x = rival, other
        if searching and thorough and not self.pinned:
            moved = appearance.scan(x, roles.sharp | roles.whole | roles.linked | roles.shape, 12)
            x = x if moved is x else min(x, appearance.refine(moved, 4), key=appearance.loss)
        self.x, self.texture = x, Appearance(scene, roles, None).loss(x)
        self.light = self._light(self.scene(96, 4))
        self.report()

    def guess_colors(self) -> None:
        """Only guess the colours, to rank a shader that cannot win."""
        appearance = Appearance(self._search.scene, self._search.roles, None)
        self.x = appearance.coloured(self.x)
        self.texture = appearance.loss(self.x)

    def finish(self, pin: bool = True) -> None:
        """Fit the finest detail, in the picture's own frame and light."""
        scene, roles = self._lit(self.scene(_FINEST_SIDE, 4, maps=True)), self._search.roles
        appearance = Appearance(scene, roles, self.x if pin and self.pinned else None, self._hold())
        if scene.space.sparsity is None:
            self.x = appearance.refine(self.x, 5, final=True)
        else:
            # Most of a pasted shader's numbers should not move at all, so they are not worth a large picture.
            self.x = Appearance(self._lit(self.scene(192, 2)), roles, None).simplified(self.x)
        self.report()

    def close_texture(self) -> float:
        """The texture loss that can be reached at a size that shows the grain."""
        scene, roles = self._lit(self.scene(288, 2)), self._search.roles
        x = Appearance(scene, roles, self.x if self.pinned else None, self._hold()).refine(self.x, 3)
        return Appearance(scene, roles, None).loss(x)

    def resume(self, params: Params, other: "Study | None" = None) -> None:
        """Start from these values, and from the placement and the light of ``other``."""
        placing = self._space.placing
        amounts = self.x[placing]
        if other is not None:
            amounts, self.light, self.texture = other.x[other._space.placing], other.light, other.texture
            if other._frame is not self._frame:
                self._frame, self._search = other._frame, self._searcher(other._frame)
        self.x = np.concatenate([self.problem.space.encode(params), amounts])
        self.layout = self._search.layout(self._plain(self.x))

    def match_pixels(self, forced: bool) -> bool:
        """Descend on the pixels. Unless ``forced``, keep the result only if they then match."""
        x = match_pixels(self.scene(128, 4, maps=True), self.x, (1.0,))
        if not forced and self.unexplained(x) > _NEARLY_EXACT:
            return False
        x = match_pixels(self.scene(256, 8, maps=True), x, (0.7, 0.25))
        if not forced and self.unexplained(x) > 1 - EXACT:
            return False
        self.x, self.light = x, None
        self.layout, self._matched = self._search.layout(self._plain(self.x)), True
        self.report()
        return True

    def unexplained(self, x: Array | None = None) -> float:
        """The share of the picture's variance that the unlit render leaves."""
        scene = self.scene(192, 4)
        return float(scene.errors(self.x if x is None else x)[0]) / max(scene.target.variance, 1e-12)

    def tiled(self) -> "Study":
        """A study that goes on from here, with everything held that makes the result tile."""
        space, aspect, params = self.problem.space, self.views.aspect, self.solution().params

        def holding(values: Params) -> "Study":
            start = {name: value for name, value in params.items() if name not in values}
            problem = replace(self.problem, space=space.holding(values, start))
            study = Study(problem, self._monitor, self.views)
            study.resume({}, self)
            return study

        def misfit(values: Params) -> float:
            scene = self._search.scene
            other = scene.space.holding({}, values)
            x = np.where(other.placing, self.x, other.start)
            return float(self._search.peaks.cost(self._plain(x), replace(scene, space=other))[0])

        held = snap(space, params, aspect, misfit if self.pinned else None)
        if not tiles(space, {**params, **held}, aspect):
            rest = space.holding(held, params)
            sharp = {
                axis.name for axis, flag in zip(space.axes, self._search.roles.sharp, strict=False) if flag
            }
            held |= close_seams(rest, rest.start, rest.indices(*sharp), aspect)
        study = holding(held)
        if self.pinned:
            search = study._search
            study.layout = search.slide(study.layout.x)
            study.x = np.where(search.roles.phase, study.layout.x, study.x)
        # The verdict is on the pattern that was found; whole counts cannot follow it across the picture.
        study.layout = replace(study.layout, spatial=min(study.layout.spatial, self.layout.spatial))
        study.report()
        return study

    def scene(self, side: int, samples: int, maps: bool = False) -> Scene:
        """The picture as it was given, reduced, and perhaps with its maps and alpha."""
        target = (self.problem.target if maps else self.views.target).reduced(side)
        space = self._space.placed(self.views.placer.after(self._frame))
        return Scene(self.problem, space, target, self._monitor, samples)

    def solution(self) -> Solution:
        scene = self.scene(96, 4)
        space, x = scene.space.lit(self.light), scene.space.confine(self.x)
        mse = float(PixelError(space, scene.sampling).losses(x[None])[0])
        matrices = space.placement(x)
        placement = None if matrices is None else matrices[0]
        return Solution(space.shader, space.params(x), mse, placement, self.light, self._samples)

    def report(self) -> None:
        self._monitor.report(self.problem, self.solution())

    @property
    def _samples(self) -> int:
        return 4 if self._matched else 2 if math.prod(self.problem.target.size) <= 1024**2 else 1

    def _searcher(self, frame: Array | None) -> StructureSearch:
        target = self.views.straight(frame)
        return StructureSearch(Scene(self.problem, self._space, target, self._monitor), self._rng)

    def _try(self, trial: _Trial) -> None:
        self._search, self._frame = trial.search, trial.frame
        self._adopt(trial.layout)

    def _brief_loss(self, trial: _Trial) -> float:
        other = copy(self)
        with self._monitor.part(0.0, 1.0, muted=True):
            other._try(trial)
            other.sketch(thorough=False)
        return other.texture

    def _adopt(self, layout: Structure) -> None:
        roles, scene = self._search.roles, self._search.scene
        self.layout = layout
        x = np.where(roles.detail | roles.color, scene.space.start, layout.x)
        if not self.pinned:
            # What the edges chose is luck, except for the scale that the spectrum shows.
            x = np.where(roles.shape | roles.linked | roles.placing, scene.space.start, x)
        elif self.problem.options.search and roles.color.any():
            twins = np.array(
                [Palette(scene, twin, roles.color).by_pixels() for twin in self._search.twins(layout)]
            )
            best = twins[int(scene.errors(twins).argmin())]
            x = np.where(roles.detail, x, best)
        self.x = x
        self.report()

    def _plain(self, x: Array) -> Array:
        search = self._search
        return np.where(search.roles.color | search.roles.detail, search.start, x)

    def _light(self, scene: Scene) -> Light:
        if self.pinned:
            flat = plain(scene.space, self.x)
            return estimate_light(scene.target, scene.render(flat)[0].nan_to_num(0.0))
        return estimate_light(scene.target)

    def _lit(self, scene: Scene) -> Scene:
        return _photographic(replace(scene, space=scene.space.lit(self.light)))

    def _hold(self) -> Array | float:
        return _HOLD * self._search.hold(self.layout) if self.pinned else 0.0

    def _close_up(self) -> Scene:
        """The search's scene with up to twice as many pixels along each side."""
        return replace(self._search.scene, target=self.views.straight(self._frame, 256))
