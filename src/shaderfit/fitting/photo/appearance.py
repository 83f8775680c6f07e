"""Fitting colours, widths and random detail by statistics, once the layout is known."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..model import channels
from ..model.space import Array
from ..solvers.domain import along, best_of
from ..solvers.sparsity import revert
from ..target import Target
from .colours import Palette
from .roles import Roles, plain
from .scene import Residuals, Scene
from .statistics import Statistics

# Difference steps. Other axes need longer ones than colours, to rise above the noise of one random picture.
_COLOR_STEP, _STEP = 0.03, 0.07
# The pull that keeps undetermined axes where they are, in a sketch and in the last descent.
_SKETCH_PULL, _FINAL_PULL = 0.02, 0.05
# A scan must lower the loss to this share, or the noise in one picture would undo what the edges found.
_MARGIN = 0.93
# Two samples of one material differ in their loss by about this share.
_SAMPLE_NOISE = 0.15
# A map counts for less than the colour, which is what the eye judges first.
_MAP_WEIGHT = 0.5
# A descent ends when an iteration gains less than this share, which is well within that noise.
_LEAST_GAIN = 0.03


class Appearance:
    """The distance in statistics of a scene, with that of any maps.

    Args:
        layout: A point whose pattern lies on the target's, to be kept there; ``None`` if there is none.
        hold: For each axis, what a squared move costs because it takes edges off the target's.
    """

    def __init__(self, scene: Scene, roles: Roles, layout: Array | None, hold: Array | float = 0.0) -> None:
        self._scene, self._roles, self._pinned = scene, roles, layout is not None
        self._hold, self._sizes = hold, [len(plane) for plane in channels.planes(scene.target)]
        self._statistics, *self._maps = (
            Statistics(Target(plane.expand(3, -1, -1), scene.target.weight, scene.target.size), scene.weight)
            for plane in scene.image.split(self._sizes)
        )
        if layout is not None:
            unlit = replace(scene, space=scene.space.lit(None))
            self._statistics.pin(unlit.render(plain(scene.space, layout))[0, :3].nan_to_num(0.0))

    def coloured(self, x: Array) -> Array:
        """``x`` with the best of a few guesses at its colours."""
        scene, color = self._scene, self._roles.color
        if not color.any():
            return x
        palette = Palette(scene, x, color)
        guesses = [palette.by_rank(False), palette.by_rank(True)]
        if self._pinned:
            guesses.append(np.where(color, Palette(scene, plain(scene.space, x), color).by_pixels(), x))
        if scene.space.inline.any():
            guesses.append(x)
        return min(guesses, key=Residuals(scene, self._statistics.residuals).loss)

    def scan(self, x: Array, axes: Array, count: int) -> Array:
        """Try each of the flagged axes over its whole range."""
        objective = Residuals(self._scene, self._statistics.graded)
        cost = objective.loss(x)
        for axis in np.flatnonzero(axes).tolist():
            grid = int(self._roles.grid[axis])
            size = min(grid, count) if self._roles.whole[axis] or not self._roles.sharp[axis] else count
            points = along(x, axis, (np.arange(size) + 0.5) / size)
            found, lower = best_of(objective.losses, points, x, _MARGIN * cost)
            if found is not x:
                x, cost = found, lower
        return x

    def refine(self, x: Array, iterations: int, final: bool = False) -> Array:
        """Descend from ``x``, which a weak pull keeps undetermined axes near."""
        roles, statistics = self._roles, self._statistics
        free = roles.appearance(self._pinned)

        def measure(images: Tensor) -> Tensor:
            first, *others = images.split(self._sizes, 1)
            parts = [statistics.strict(first) if final else statistics.residuals(first)]
            for own, plane in zip(self._maps, others, strict=True):
                parts.append(_MAP_WEIGHT * own.residuals(plane.expand(-1, 3, -1, -1)))
            return torch.cat(parts, 1)

        objective = Residuals(self._scene, measure, x, (_FINAL_PULL if final else _SKETCH_PULL) + self._hold)
        return objective.descend(x, free, np.where(roles.color, _COLOR_STEP, _STEP), iterations, _LEAST_GAIN)

    def simplified(self, x: Array) -> Array:
        """``x`` with the inline numbers put back that the statistics do not need."""
        space, objective = self._scene.space, Residuals(self._scene, self._statistics.residuals)
        groups = [own for own in space.by_parameter() if space.inline[own].any()]
        return revert(objective.losses, x, space.start, groups, (1 + _SAMPLE_NOISE) * objective.loss(x))

    def loss(self, x: Array) -> float:
        return Residuals(self._scene, self._statistics.residuals, penalised=False).loss(x)
