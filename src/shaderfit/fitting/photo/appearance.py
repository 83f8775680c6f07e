"""Fitting colours, widths and random detail by statistics, once the layout is known."""

from dataclasses import replace

import numpy as np

from ..space import Array
from .colours import Palette
from .roles import Roles, plain
from .scene import Scene
from .solver import Objective, along, best_of, descend
from .statistics import Statistics


class Appearance:
    """The texture loss of a scene.

    Args:
        layout: A point whose pattern lies on the target's, to be kept there; ``None`` if there is none.
        hold: For each axis, what a squared move costs because it takes edges off the target's.
    """

    def __init__(self, scene: Scene, roles: Roles, layout: Array | None, hold: Array | float = 0.0) -> None:
        self._scene, self._roles, self._pinned = scene, roles, layout is not None
        self._hold = hold
        self._statistics = Statistics(scene.target, scene.weight)
        if layout is not None:
            self._statistics.pin(replace(scene, gain=None).render(plain(scene, layout))[0])
        self._steps = np.where(roles.color, 0.03, 0.07)

    def coloured(self, x: Array) -> Array:
        """``x`` with the best of a few guesses at its colours."""
        if not self._roles.color.any():
            return x
        palette = Palette(self._scene, x)
        guesses = [palette.by_rank(False), palette.by_rank(True)]
        if self._pinned:
            solved = Palette(self._scene, plain(self._scene, x)).by_pixels()
            guesses.append(np.where(self._roles.color, solved, x))
        return guesses[int(Objective(self._scene, self._statistics.residuals)(np.array(guesses)).argmin())]

    def scan(self, x: Array, axes: Array, count: int) -> Array:
        """Try each of the flagged axes over its whole range."""
        objective = Objective(self._scene, self._statistics.graded)
        cost = float(objective(x)[0])
        for axis in np.flatnonzero(axes).tolist():
            grid = int(self._roles.grid[axis])
            size = min(grid, count) if self._roles.whole[axis] or not self._roles.sharp[axis] else count
            # A margin keeps the luck of one random picture from undoing what the edges found.
            found, lower = best_of(objective, along(x, axis, (np.arange(size) + 0.5) / size), x, 0.93 * cost)
            if found is not x:
                x, cost = found, lower
        return x

    def refine(self, x: Array, iterations: int, final: bool = False) -> Array:
        """Descend from ``x``, which a weak pull keeps undetermined axes near."""
        roles = self._roles
        free = roles.color | roles.detail | roles.widths
        if not self._pinned:
            free = free | roles.linked | roles.sharp
        residuals = self._statistics.strict if final else self._statistics.residuals
        objective = Objective(self._scene, residuals, x, (0.05 if final else 0.02) + self._hold)
        return descend(objective, x, np.flatnonzero(free), self._steps, iterations, 0.03)[0]

    def loss(self, x: Array) -> float:
        return float(Objective(self._scene, self._statistics.residuals, penalised=False)(x)[0])
