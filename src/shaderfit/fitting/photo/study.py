"""One shader's fit to a photograph, in steps that the automatic choice can stop between."""

import math
from dataclasses import replace

import numpy as np

from ..monitor import Monitor
from ..problem import Problem, Solution
from ..space import Array
from .appearance import Appearance
from .colours import Palette
from .lighting import Light, estimate_light
from .placement import MOVES, Placer
from .roles import plain
from .scene import Scene
from .structure import Layout, StructureSearch
from .views import Views

# Edges that correlate this well with the photograph's lie on them; a search finds less in any picture.
PINNED = 0.25
_FINEST_SIDE = 512


class Study:
    """Holds the best point so far, and reports it to the monitor after each step."""

    def __init__(self, problem: Problem, monitor: Monitor, views: Views) -> None:
        self.problem, self._monitor, self._views = problem, monitor, views
        self._rng = np.random.default_rng(problem.options.seed)
        self._placer = Placer(views.aspect, MOVES[problem.options.align])
        self._frame = views.frames[0]
        self._search = self._searcher(self._frame)
        self.x = self._search.scene.start
        self.layout = Layout(self._search.start, 1.0, 1.0)
        self.light: Light | None = None
        self.texture = math.inf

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

    def find_layout(self, starts: int, kept: int) -> None:
        """Search in each frame from ``starts`` points, and lay the ``kept`` best results on the picture."""
        if not self.problem.options.search:
            self._adopt(self._search.refine(self._search.settle(self._search.start), scan=False))
            return
        found = []
        for frame in self._views.frames:
            search = self._search if frame is self._frame else self._searcher(frame)
            # The first frame turns the picture least, and wins a tie.
            handicap = 0.0 if frame is self._views.frames[0] else 0.03
            found += [(cost + handicap, handicap, x, search, frame) for x, cost in search.candidates(starts)]
        found.sort(key=lambda item: item[0])
        close = [item for item in found[:kept] if item[0] < found[0][0] + 0.15]
        placed = [(search.place(x), handicap, search, frame) for _, handicap, x, search, frame in close]
        placed.sort(key=lambda item: item[0].cost + item[1])
        best = [item for item in placed[: (kept + 2) // 3] if item[0].cost < placed[0][0].cost + 0.1]
        refined = [(search.refine(layout, kept > 1), *rest, search, f) for layout, *rest, search, f in best]
        layout, _, self._search, self._frame = min(refined, key=lambda item: item[0].cost + item[1])
        self._adopt(layout)

    def sketch(self, iterations: int) -> None:
        """Fit colours and detail on a small, straightened and evenly lit copy."""
        roles, scene = self._search.roles, replace(self._search.scene, samples=2)
        searching = self.problem.options.search
        scene = replace(scene, target=self._light(scene).remove(scene.target))
        appearance = Appearance(scene, roles, self.x if self.pinned else None)
        x = appearance.coloured(self.x) if searching and not np.isfinite(self.texture) else self.x
        if searching and not self.pinned:
            x = appearance.coloured(appearance.scan(x, roles.sharp | roles.whole, 8))
        x = appearance.refine(x, iterations)
        if searching and iterations > 2:
            moved = appearance.scan(x, self._loose(), 12)
            x = x if moved is x else min(x, appearance.refine(moved, 3), key=appearance.loss)
        self.x, self.texture = x, Appearance(scene, roles, None).loss(x)
        self.light = self._light(self.scene(96, 2))
        self.report()

    def finish(self, pin: bool = True) -> None:
        """Fit the finest detail, in the picture's own frame and light."""
        scene = self.scene(_FINEST_SIDE, self._samples)
        if self.light is not None:
            scene = replace(scene, gain=self.light.gain(*scene.weight.shape[:0:-1], scene.weight.device))
        appearance = Appearance(scene, self._search.roles, self.x if pin and self.pinned else None)
        self.x = appearance.refine(self.x, 4, stiffness=0.05)
        self.report()

    def scene(self, side: int, samples: int) -> Scene:
        """The picture as it was given, reduced."""
        target = self.problem.target.reduced(side)
        return Scene(self.problem, target, self._placer.after(self._frame), self._monitor, samples)

    def solution(self) -> Solution:
        scene = self.scene(96, 2)
        image = scene.render(self.x)[0]
        mse = float(scene.target.mse(image if self.light is None else self.light.apply(image)))
        x, dim = scene.confine(self.x), scene.space.dim
        matrices = scene.placer.matrices(x[None, dim:])
        placement = None if matrices is None else matrices[0]
        params = scene.space.params(x[:dim])
        return Solution(scene.space.shader, params, mse, placement, self.light, self._samples)

    def report(self) -> None:
        self._monitor.report(self.problem, self.solution())

    @property
    def _samples(self) -> int:
        return 2 if math.prod(self.problem.target.size) <= 300**2 else 1

    def _searcher(self, frame: Array | None) -> StructureSearch:
        target = self._views.straight(frame)
        return StructureSearch(Scene(self.problem, target, self._placer, self._monitor), self._rng)

    def _adopt(self, layout: Layout) -> None:
        roles, scene = self._search.roles, self._search.scene
        self.layout = layout
        x = np.where(roles.detail | roles.color, scene.start, layout.x)
        if not self.pinned:
            # What the edges chose is luck, except for the scale that the spectrum shows.
            x = np.where(roles.shape | roles.placing, scene.start, x)
        elif self.problem.options.search and roles.color.any():
            x = np.where(roles.color, Palette(replace(scene, samples=2), layout.x).by_pixels(), x)
        self.x = x
        self.report()

    def _light(self, scene: Scene) -> Light:
        if self.pinned:
            flat = plain(scene, self.x)
            return estimate_light(scene.target, scene.render(flat)[0])
        return estimate_light(scene.target)

    def _loose(self) -> Array:
        roles = self._search.roles
        return np.asarray(roles.sharp | roles.whole)
