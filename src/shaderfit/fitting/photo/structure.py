"""The search for a pattern's layout: counts and angles by the spectrum, then phases by the edges."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..space import Array
from .edges import Overlay, Spectrum
from .filters import lightness, slopes
from .peaks import PeakSearch
from .roles import PACE, Roles, find_roles, in_contrast, paces, plain
from .scene import Scene
from .solver import Objective, along, best_of, descend, spread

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
        return self.spatial + 0.3 * self.spectral


class StructureSearch:
    """Searches a scene of about 128² pixels."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene, self._rng = scene, rng
        self.start = in_contrast(scene, plain(scene, scene.start))
        spectrum = Spectrum(scene.target, scene.weight)
        self._coarse, self._fine = (Overlay(scene.target, scene.weight, halvings) for halvings in (2, 1))
        self.roles: Roles = find_roles(scene, self.start, spectrum, self._coarse)
        # Among layouts that match equally, the one nearest to the start is the least surprising.
        stiffness = np.where(self.roles.placing, _PLACEMENT_STIFFNESS, 0.01) * ~self.roles.phase
        space, moves = scene.space, scene.placer.moves
        self._counts = space.log & self.roles.sharp[: space.dim]
        if "zoom" in moves and self._counts.any():
            # A zoom would do the counts' work, and they would no longer be the picture's.
            stiffness[space.dim + moves.index("zoom")] *= 10
        self._rough = Objective(scene, self._coarse.residuals, self.start, stiffness)
        self._spatial = Objective(replace(scene, samples=4), self._fine.residuals, self.start, stiffness)
        self.peaks = PeakSearch(scene, spectrum, self.roles, self._rough.prior, rng)

    def place(self, x: Array) -> Layout:
        """Slide a candidate over the picture until their edges meet, and let it settle."""
        return self.settle(self._scan_phases(x))

    def slide(self, x: Array) -> Layout:
        """Fit the phases alone."""
        phase = self.roles.phase
        x = self._scan_phases(x)
        steps = paces(self.scene, x, phase, self._fine)
        return self.layout(descend(self._spatial, x, np.flatnonzero(phase), steps, 4)[0])

    def hold(self, layout: Layout) -> Array:
        """For each width or shift, the correlation that a squared move from the layout would lose."""
        axes = self.roles.shape | self.roles.linked
        steps = paces(self.scene, layout.x, axes, self._coarse, longest=2.0)
        return np.asarray(axes * (1 - layout.spatial) * PACE / steps**2)

    def distinct(self, layouts: list[Layout]) -> list[int]:
        """The indices of the layouts whose edges or counts differ from those of every earlier one."""
        signatures = self.scene.measure(np.array([layout.x for layout in layouts]), self._coarse.signature)
        octaves = np.array([self._octaves(layout.x) for layout in layouts])
        same = ((signatures @ signatures.T).cpu().numpy() > 0.95) & (abs(octaves - octaves[:, None]) < 0.2)
        return [index for index in range(len(layouts)) if not same[index, :index].any()]

    def densities(self, layouts: list[Layout]) -> Array:
        """The base-2 logarithm of how many upright edges each layout has, times how many level ones."""

        def amounts(images: Tensor) -> Tensor:
            edges = torch.cat(slopes(lightness(images)), 1).abs().mean((-2, -1))
            return (edges + 0.05 * edges.sum(1, keepdim=True) + 1e-9).log2().sum(1)

        points = np.array([np.where(self.roles.widths, self.start, layout.x) for layout in layouts])
        return self._spatial.scene.measure(points, amounts).cpu().numpy()

    def oddness(self, layout: Layout) -> float:
        """The cost of switches that left their defaults, since a rare bond imitates much of a common one."""
        return 0.18 * float(((layout.x - self.start)[self.roles.switches] ** 2).sum())

    def _octaves(self, x: Array) -> float:
        """The base-2 logarithm of the product of the counts."""
        space = self.scene.space
        counts = space.physical(x[: space.dim])[self._counts]
        return float(np.log2(counts).sum())

    def sharpen(self, scene: Scene, x: Array) -> Array:
        """Fit counts and positions again, in a scene with more pixels."""
        roles = self.roles
        overlay = Overlay(scene.target, scene.weight, 1)
        moving = roles.phase | roles.sharp | roles.linked | roles.turning | roles.placing
        objective = replace(self._spatial, scene=scene, residuals=overlay.residuals)
        steps = paces(self.scene, x, moving, self._fine) * self.scene.target.width / scene.target.width
        return descend(objective, x, np.flatnonzero(moving), steps, 4, 0.002)[0]

    def twins(self, layout: Layout) -> list[Array]:
        """The layout, and its shifts by half a repeat that have the same edges but other colours."""
        points = layout.x[None]
        for axis in np.flatnonzero(self.roles.phase & ~self.roles.placing)[:2]:
            moved = points.copy()
            moved[:, axis] = (moved[:, axis] + 0.5) % 1
            points = np.concatenate([points, moved])
        return [layout.x, *points[1:][self._spatial(points)[1:] < layout.spatial + 0.03]]

    def _scan_phases(self, x: Array) -> Array:
        phases = np.flatnonzero(self.roles.phase)
        cost, start = float(self._rough(x)[0]), x
        for first in phases[:2]:
            # A scan of one phase has several peaks, and only the other phases can tell which is right.
            points = along(start, first, spread(16, self._rng))
            costs = self._rough(points)
            dips = np.flatnonzero((costs <= np.roll(costs, 1)) & (costs <= np.roll(costs, -1)))
            for dip in dips[np.argsort(costs[dips])][:2]:
                point, lowest = points[dip], float(costs[dip])
                for axis in phases[phases != first]:
                    point, lowest = best_of(
                        self._rough, along(point, axis, spread(14, self._rng)), point, lowest
                    )
                if lowest < cost:
                    x, cost = point, lowest
        return x

    def settle(self, x: Array) -> Layout:
        """Descend on blurred edges."""
        moving = (
            self.roles.phase | self.roles.sharp | self.roles.linked | self.roles.shape | self.roles.placing
        )
        steps = paces(self.scene, x, moving, self._coarse)
        x, _ = descend(self._rough, x, np.flatnonzero(moving), steps, 3)
        return self.layout(x)

    def refine(self, layout: Layout, scan: bool = True) -> Layout:
        """Fit widths and placement too, to finer edges."""
        roles, x = self.roles, layout.x
        cost = layout.spatial
        if scan:
            for axis in np.flatnonzero(roles.shape).tolist():
                x, cost = best_of(self._spatial, along(x, axis, self.peaks.values(axis)), x, cost)
        moving = roles.phase | roles.sharp | roles.linked | roles.shape | roles.placing
        steps = paces(self.scene, x, moving, self._fine)
        x, _ = descend(self._spatial, x, np.flatnonzero(moving), steps, 8, 0.002)
        return self.layout(x)

    def layout(self, x: Array) -> Layout:
        return Layout(x, float(self.peaks.cost(x[None])[0]), float(self._spatial(x)[0]))
