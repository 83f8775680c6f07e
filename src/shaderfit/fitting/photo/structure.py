"""The search for a pattern's layout: counts and angles by the spectrum, then phases by the edges."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from ..space import Array
from .edges import Overlay, Spectrum
from .roles import Roles, find_roles, in_contrast, paces, plain
from .scene import Scene
from .solver import Objective, along, best_of, descend

# The pull of a placement towards none, so that it does only what the shader's own parameters cannot.
_PLACEMENT_STIFFNESS = 0.15


@dataclass(frozen=True, eq=False)
class Layout:
    """A plain point, with 1 less the agreement of its spectrum and of its edges with the picture's."""

    x: Array
    spectral: float
    spatial: float

    @property
    def cost(self) -> float:
        return self.spatial + 0.5 * self.spectral


class StructureSearch:
    """Searches a scene of about 128² pixels."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene, self._rng = scene, rng
        self.start = in_contrast(scene, plain(scene, scene.start))
        spectrum = Spectrum(scene.target, scene.weight)
        self._coarse, self._fine = (Overlay(scene.target, scene.weight, sigma) for sigma in (2.0, 1.0))
        self.roles: Roles = find_roles(scene, self.start, spectrum, self._coarse)
        # Among layouts that match equally, the one nearest to the start is the least surprising.
        stiffness = np.where(self.roles.placing, _PLACEMENT_STIFFNESS, 0.01) * ~self.roles.phase
        self._spectral, self._rough, self._spatial = (
            Objective(scene, measure.residuals, self.start, stiffness)
            for measure in (spectrum, self._coarse, self._fine)
        )

    def candidates(self, starts: int) -> list[tuple[Array, float]]:
        """Distinct peaks of the spectral agreement with their costs, best first."""
        roles = self.roles
        leading = np.flatnonzero(roles.sharp | roles.whole | (roles.shape & (roles.grid > 4)))
        points = np.repeat(self.start[None], 32 * starts + 1, 0)
        if len(leading):
            points[1:, leading] = qmc.Halton(len(leading), seed=self._rng).random(len(points) - 1)
        costs = self._spectral(points if len(leading) else points[:1])
        order = list(dict.fromkeys([0, *np.argsort(costs)]))[: starts + 1]
        found = [self._sweep(points[i], float(costs[i]), roles.sharp | roles.whole) for i in order]
        found = self._distinct(found)[:starts]
        found = [self._sweep(x, cost, roles.shape | roles.whole) for x, cost in found]
        x, cost = self._distinct(found)[0]
        x, cost = self._sweep(x, cost, roles.sharp)
        found += [(x, cost), *self._relatives(x)]
        return self._distinct(found)

    def place(self, x: Array) -> Layout:
        """Slide a candidate over the picture until their edges meet, and let it settle."""
        return self.settle(self._scan_phases(x))

    def slide(self, x: Array) -> Layout:
        """Fit the phases alone."""
        phase = self.roles.phase
        x = self._scan_phases(x)
        steps = paces(self.scene, x, phase, self._fine)
        return self.layout(descend(self._spatial, x, np.flatnonzero(phase), steps, 4)[0])

    def misfit(self, scene: Scene, x: Array) -> float:
        """The spectral cost of a point of another scene with the same target."""
        return float(Objective(scene, self._spectral.residuals)(x)[0])

    def _scan_phases(self, x: Array) -> Array:
        phases = np.flatnonzero(self.roles.phase)
        cost = float(self._rough(x)[0])
        if len(phases) > 1:
            points = np.repeat(x[None], 24, 0)
            points[:, phases] = qmc.Halton(len(phases), seed=self._rng).random(len(points))
            x, cost = best_of(self._rough, points, x, cost)
        for axis in [*phases, *phases[:-1]]:
            x, cost = best_of(self._rough, along(x, axis, self._grid(14)), x, cost)
        return x

    def settle(self, x: Array) -> Layout:
        """Descend on blurred edges."""
        moving = self.roles.phase | self.roles.sharp | self.roles.shape
        steps = paces(self.scene, x, moving, self._coarse)
        x, _ = descend(self._rough, x, np.flatnonzero(moving), steps, 3)
        return self.layout(x)

    def refine(self, layout: Layout, scan: bool = True) -> Layout:
        """Fit widths and placement too, to finer edges."""
        roles, x = self.roles, layout.x
        cost = layout.spatial
        if scan:
            for axis in np.flatnonzero(roles.shape | roles.whole):
                x, cost = best_of(self._spatial, along(x, axis, self._values(axis, 6)), x, cost)
        moving = roles.phase | roles.sharp | roles.shape | roles.placing
        steps = paces(self.scene, x, moving, self._fine)
        x, _ = descend(self._spatial, x, np.flatnonzero(moving), steps, 8, 0.002)
        return self.layout(x)

    def layout(self, x: Array) -> Layout:
        return Layout(x, float(self._spectral(x)[0]), float(self._spatial(x)[0]))

    def _grid(self, count: int) -> Array:
        return np.asarray((np.arange(count) + self._rng.random()) / count)

    def _values(self, axis: int, least: int = 0) -> Array:
        count = int(self.roles.grid[axis])
        return (np.arange(count) + 0.5) / count if self.roles.whole[axis] else self._grid(max(count, least))

    def _sweep(self, x: Array, cost: float, axes: Array) -> tuple[Array, float]:
        for axis in np.flatnonzero(axes):
            points = along(x, axis, self._values(axis))
            costs = self._spectral(points)
            if self.roles.sharp[axis]:
                # A grid may miss the top of a narrow peak, so look closer at the two best.
                near = points[np.argsort(costs)[:2], axis, None] + np.array([-1, 1]) / 3 / len(points)
                closer = along(x, axis, near.flatten().clip(0, 1))
                points, costs = np.concatenate([points, closer]), np.append(costs, self._spectral(closer))
            if costs.min() < cost:
                x, cost = points[costs.argmin()], float(costs.min())
        for axis in np.flatnonzero(axes & self.roles.sharp):
            x, cost = self._close_in(x, cost, axis)
        return x, cost

    def _close_in(self, x: Array, cost: float, axis: int) -> tuple[Array, float]:
        for reach in (0.3, 0.1):
            near = x[axis] + np.array([-reach, reach]) / self.roles.grid[axis]
            x, cost = best_of(self._spectral, along(x, axis, near), x, cost)
        return x, cost

    def _relatives(self, x: Array) -> list[tuple[Array, float]]:
        """Layouts that share many peaks with ``x``: a count halved or doubled, or another whole number."""
        space, roles = self.scene.space, self.roles
        points = []
        for axis in np.flatnonzero(roles.sharp & ~self.scene.flag(space.periodic)):
            for factor in (1 / 3, 1 / 2, 2):
                physical = space.physical(x[: space.dim])
                physical[axis] *= factor
                if 0 <= (value := space.unit(physical)[axis]) <= 1:
                    points.append(along(x, axis, [value])[0])
        for axis in np.flatnonzero(roles.whole & (roles.grid <= 4)):
            points += [p for p in along(x, axis, self._values(axis)) if abs(p[axis] - x[axis]) > 0.01]
        linked = roles.shape & (roles.grid > 4) | roles.whole & (roles.grid <= 4)
        return [self._sweep(point, float(self._spectral(point)[0]), linked) for point in points]

    def _distinct(self, found: list[tuple[Array, float]]) -> list[tuple[Array, float]]:
        roles = self.roles
        tolerance = np.where(roles.sharp, 0.8 / roles.grid, np.where(roles.grid > 4, 0.15, np.inf))
        tolerance = np.where(roles.whole, 0.5 / roles.grid.clip(min=1), tolerance)
        kept: list[tuple[Array, float]] = []
        for x, cost in sorted(found, key=lambda item: item[1]):
            if all((np.abs(x - other) > tolerance).any() for other, _ in kept):
                kept.append((x, cost))
        return kept
