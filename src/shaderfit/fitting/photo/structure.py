"""The search for a pattern's layout: counts and angles by the spectrum, then phases by the edges."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..filters import lightness, slopes
from ..model.probing import find_colors
from ..model.space import Array
from ..solvers.domain import along, best_of, spread
from .edges import Overlay, Spectrum
from .peaks import PeakSearch
from .roles import STEP_LOSS, Roles, find_roles, in_contrast, plain, step_sizes
from .scene import Residuals, Scene

# The pull of a placement towards none, so that it does only what the shader's own parameters cannot.
_PLACEMENT_STIFFNESS = 0.15
# The pull of a parameter towards its start, which only breaks ties.
_STIFFNESS = 0.01
# The spectrum finds a layout, but the edges are the better judge of it.
_SPECTRAL_WEIGHT = 0.3
# Counts must be right to 1%, which changes the correlation little, so their descents go on for small gains.
_FINE_GAIN = 0.002
# A zoom would do the counts' work, and they would no longer be the picture's, so it is pulled this hard.
_ZOOM_STIFFNESS = 1.5
# Iterations of a descent: on blurred edges, of a few axes on sharp ones, and of all axes on sharp ones.
_SETTLING, _ADJUSTING, _REFINING = 3, 4, 8
# Layouts are the same if their edges correlate this well and their counts are within this many octaves.
_SAME_EDGES, _SAME_OCTAVES = 0.95, 0.2
# A shift by half a repeat has the same edges if it loses less correlation than this.
_TWIN_MARGIN = 0.03
# The values in a scan of a phase: blurred edges have about four peaks in a repeat, each four values wide.
_PHASE_VALUES, _OTHER_PHASE_VALUES = 16, 14
# Either direction counts as having this share of all edges, so that stripes have a finite density.
_LEAST_EDGES = 0.05


@dataclass(frozen=True, eq=False)
class Structure:
    """A plain point, with 1 less the agreement of its spectrum and of its edges with the picture's."""

    x: Array
    spectral: float
    spatial: float

    @property
    def cost(self) -> float:
        return self.spatial + _SPECTRAL_WEIGHT * self.spectral


class StructureSearch:
    """Searches a scene of about 128² pixels, with some parameters perhaps kept to ``ranges``."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene, self.smooth, self._rng = scene, replace(scene, samples=4), rng
        self.ranges: Mapping[str, tuple[float, float]] = {}
        space, moves = scene.space, scene.space.placer.moves
        colors = find_colors(space, scene.sampling, space.start[None])
        self.start = in_contrast(space, plain(space, space.start), colors)
        self._spectrum = Spectrum(scene.target, scene.weight)
        self._coarse, self._fine = (Overlay(scene.target, scene.weight, halvings) for halvings in (2, 1))
        self.roles: Roles = find_roles(scene, self.start, colors, self._spectrum, self._coarse)
        # Among layouts that match equally, the one nearest to the start is the least surprising.
        stiffness = np.where(self.roles.placing, _PLACEMENT_STIFFNESS, _STIFFNESS) * ~self.roles.phase
        self._counts = space.log & self.roles.sharp
        if "zoom" in moves and self._counts.any():
            stiffness[space.indices("(zoom)")] = _ZOOM_STIFFNESS
        self._stiffness = stiffness

    def within(self, ranges: Mapping[str, tuple[float, float]]) -> StructureSearch:
        """The same search, with its roles, in a smaller part of the space."""
        other, space = copy(self), self.scene.space.within(ranges)
        other.scene, other.smooth = replace(self.scene, space=space), replace(self.smooth, space=space)
        other.ranges = ranges
        return other

    @property
    def peaks(self) -> PeakSearch:
        return PeakSearch(self.scene, self._spectrum, self.roles, self._rough.prior, self._rng)

    @property
    def _rough(self) -> Residuals:
        return Residuals(self.scene, self._coarse.residuals, self.start, self._stiffness)

    @property
    def _spatial(self) -> Residuals:
        return Residuals(self.smooth, self._fine.residuals, self.start, self._stiffness)

    def place(self, x: Array) -> Structure:
        """Scan the phases for the best correlation of the edges, and descend from there."""
        return self.settle(self._scan_phases(x))

    def slide(self, x: Array) -> Structure:
        """Fit the phases alone."""
        phase = self.roles.phase
        x = self._scan_phases(x)
        steps = step_sizes(self.scene, x, phase, self._fine)
        return self.layout(self._spatial.descend(x, phase, steps, _ADJUSTING))

    def hold(self, layout: Structure, axes: Array) -> Array:
        """For each flagged axis, the correlation that a squared move from the layout would lose."""
        steps = step_sizes(self.scene, layout.x, axes, self._coarse, longest=2.0)
        return np.asarray(axes * (1 - layout.spatial) * STEP_LOSS / steps**2)

    def distinct(self, layouts: list[Structure]) -> list[int]:
        """The indices of the layouts whose edges or counts differ from those of every earlier one."""
        signatures = self.scene.measure(np.array([layout.x for layout in layouts]), self._coarse.signature)
        octaves = np.array([self._octaves(layout.x) for layout in layouts])
        same = (signatures @ signatures.T).cpu().numpy() > _SAME_EDGES
        same &= abs(octaves - octaves[:, None]) < _SAME_OCTAVES
        return [index for index in range(len(layouts)) if not same[index, :index].any()]

    def densities(self, layouts: list[Structure]) -> Array:
        """The base-2 logarithm of how many upright edges each layout has, times how many level ones."""

        def amounts(images: Tensor) -> Tensor:
            edges = torch.cat(slopes(lightness(images)), 1).abs().mean((-2, -1))
            return (edges + _LEAST_EDGES * edges.sum(1, keepdim=True) + 1e-9).log2().sum(1)

        points = np.array([np.where(self.roles.widths, self.start, layout.x) for layout in layouts])
        return self.smooth.measure(points, amounts).cpu().numpy()

    def _octaves(self, x: Array) -> float:
        """The base-2 logarithm of the product of the counts."""
        space = self.scene.space
        counts = space.physical(x)[self._counts]
        return float(np.log2(counts).sum())

    def sharpen(self, scene: Scene, x: Array) -> Array:
        """Fit counts and positions again, in a scene with more pixels."""
        roles = self.roles
        overlay = Overlay(scene.target, scene.weight, 1)
        moving = roles.phase | roles.sharp | roles.linked | roles.turning | roles.placing
        objective = replace(self._spatial, scene=scene, measure=overlay.residuals)
        steps = step_sizes(self.scene, x, moving, self._fine) * self.scene.target.width / scene.target.width
        return objective.descend(x, moving, steps, _ADJUSTING, _FINE_GAIN)

    def twins(self, layout: Structure) -> list[Array]:
        """The layout, and its shifts by half a repeat that have the same edges but other colours."""
        points = layout.x[None]
        for axis in np.flatnonzero(self.roles.phase & ~self.roles.placing)[:2]:
            moved = points.copy()
            moved[:, axis] = (moved[:, axis] + 0.5) % 1
            points = np.concatenate([points, moved])
        return [layout.x, *points[1:][self._spatial.losses(points)[1:] < layout.spatial + _TWIN_MARGIN]]

    def _scan_phases(self, x: Array) -> Array:
        phases = np.flatnonzero(self.roles.phase)
        cost, start = self._rough.loss(x), x
        for first in phases[:2].tolist():
            # A scan of one phase has several peaks, and only the other phases can tell which is right.
            points = along(start, first, spread(_PHASE_VALUES, self._rng))
            costs = self._rough.losses(points)
            dips = np.flatnonzero((costs <= np.roll(costs, 1)) & (costs <= np.roll(costs, -1)))
            for dip in dips[np.argsort(costs[dips])][:2]:
                point, lowest = points[dip], float(costs[dip])
                for axis in phases[phases != first].tolist():
                    others = along(point, axis, spread(_OTHER_PHASE_VALUES, self._rng))
                    point, lowest = best_of(self._rough.losses, others, point, lowest)
                if lowest < cost:
                    x, cost = point, lowest
        return x

    def settle(self, x: Array) -> Structure:
        """Descend on blurred edges."""
        moving = self.roles.moving
        steps = step_sizes(self.scene, x, moving, self._coarse)
        return self.layout(self._rough.descend(x, moving, steps, _SETTLING))

    def refine(self, layout: Structure, scan: bool = True) -> Structure:
        """Fit widths and placement too, to finer edges."""
        roles, x = self.roles, layout.x
        cost = layout.spatial
        if scan:
            for axis in np.flatnonzero(roles.shape).tolist():
                x, cost = best_of(self._spatial.losses, along(x, axis, self.peaks.values(axis)), x, cost)
        steps = step_sizes(self.scene, x, roles.moving, self._fine)
        return self.layout(self._spatial.descend(x, roles.moving, steps, _REFINING, _FINE_GAIN))

    def layout(self, x: Array) -> Structure:
        return Structure(x, float(self.peaks.cost(x[None])[0]), self._spatial.loss(x))
