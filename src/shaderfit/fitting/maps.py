"""The last stage of a fit to several maps: what the colour cannot tell is taken from the others."""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import least_squares
from torch import Tensor

from .model import channels
from .model.probing import nudged
from .model.sampling import every_pixel
from .model.space import Array
from .monitor import Monitor
from .problem import Problem, Solution
from .search import fit_pixels
from .target import Target
from .verdict import EXACT, FLAT

_SIDE = 128
# A map that correlates this well with the shader's is matched by its pixels, and any other by statistics.
_IN_PLACE = 0.6
# A height that correlates this well differs by little but its offset and its unit.
_SAME_SHAPE = 0.95
# The distances in pixels over which a map's changes are compared, and the quantiles of each distribution.
_LAGS, _QUANTILES = (1, 4, 16), 32
# Random starts, and then steps, for the parameters that only the maps show. More of them are left as found.
_STARTS, _STEPS, _MOST_AXES = 32, 20, 32
# The pull back to the values that were found, which keeps those that no map determines.
_PULL = 1e-3


def settled(problem: Problem, solution: Solution, monitor: Monitor) -> tuple[Problem, Solution]:
    """Fit the parameters that only the maps show, and put the target's height in the shader's units."""
    if not problem.target.maps or problem.options.penalty is not None:
        return problem, solution
    maps = _Maps(problem, solution)
    x = maps.space.start
    drawn = maps.draw(x)
    if all(maps.explained(name, drawn[name]) >= EXACT for name in drawn):
        return problem, solution
    if problem.options.method.statistics and problem.target.colored and len(axes := maps.own_axes(x)):
        # Pixels come first, since a map shows that it lies in place only once its parameters are near.
        x = maps.descend(x, axes, set(maps.fitted))
        drawn = maps.draw(x)
        in_place = {name for name in maps.fitted if maps.correlation(name, drawn[name]) > _IN_PLACE}
        if loose := [name for name in maps.fitted if name not in in_place]:
            x = maps.descend(x, axes, in_place)
            note = (
                f"The pixels of the {' and '.join(loose)} map did not match, so its statistics were fitted."
            )
            solution = replace(solution, notes=(*solution.notes, note))
        solution, drawn = replace(solution, params=maps.space.params(x)), maps.draw(x)
    if "height" not in drawn or maps.explained("height", drawn["height"]) >= EXACT:
        return problem, solution
    correlation = maps.correlation("height", drawn["height"])
    if correlation < _IN_PLACE:
        return problem, solution
    (spread, mean), (own_spread, own_mean) = (
        maps.moments(h) for h in (drawn["height"], maps.wanted["height"])
    )
    scale = spread / own_spread, mean - own_mean * spread / own_spread
    problem = replace(problem, target=(target := problem.target.with_height_scale(scale)))
    notes = (
        *solution.notes,
        f"The height map was moved and scaled by {spread / own_spread:.3g} to the shader's.",
    )
    if (
        correlation > _SAME_SHAPE
        and solution.placement is None
        and solution.lighting is None
        and not problem.options.tileable
    ):
        nearby = Problem(
            target, problem.space.holding({}, solution.params), replace(problem.options, search=False)
        )
        with monitor.part(0.99, 1.0, muted=True):
            polished = fit_pixels(nearby, monitor)
            if polished.mse < (1 - _SAME_SHAPE) * target.variance:
                solution = polished
    return problem, replace(solution, notes=notes, height_scale=scale)


class _Maps:
    """A small copy of the target's maps, and the shader's beside them. Each is ``(C, H, W)``."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self.target: Target = problem.target.reduced(_SIDE)
        self.space = problem.space.holding({}, solution.params).seen(solution.placement, None)
        self._cells = every_pixel(self.target, 4)
        self.wanted = self._split(self._cells.image)
        self._weight = self._cells.weight
        # Normals set the scale of the relief, and a height map beside them has a scale of its own.
        self.fitted = [name for name in self.wanted if name != "height" or "normal" not in self.wanted]

    def _split(self, cells: Tensor) -> dict[str, Tensor]:
        sizes = [len(planes) for planes in channels.planes(self.target)]
        parts = cells.unflatten(1, self._cells.shape).split(sizes)[-len(self.target.maps) :]
        return dict(zip(self.target.maps, parts, strict=True))

    def draw(self, x: Array) -> dict[str, Tensor]:
        return self._split(self._cells.shade(self.space, x[None])[0])

    def moments(self, planes: Tensor) -> tuple[float, float]:
        """The deviation and the mean."""
        mean = self.target.average(planes)
        return float(self.target.average((planes - mean[:, None, None]) ** 2).mean().sqrt()), float(
            mean.mean()
        )

    def explained(self, name: str, drawn: Tensor) -> float:
        error = float(self.target.average((drawn - self.wanted[name]) ** 2).mean())
        return 1 - error / (self.moments(self.wanted[name])[0] ** 2 + FLAT)

    def correlation(self, name: str, drawn: Tensor) -> float:
        a, b = (planes - self.target.average(planes)[:, None, None] for planes in (drawn, self.wanted[name]))
        return float(self.target.average(a * b).mean()) / (self.moments(a)[0] * self.moments(b)[0] + 1e-9)

    def own_axes(self, x: Array) -> Array:
        """The floats that change some map and not the colour."""
        axes = np.flatnonzero(~self.space.whole & ~self.space.color & ~self.space.inline)
        here, own = self._cells.shade(self.space, x[None])[0], []
        for axis, moved in zip(axes, nudged(x, axes, np.array([0.3])), strict=True):
            there = self._cells.shade(self.space, moved)[0]
            own += [axis] * (torch.equal(here[:3], there[:3]) and not torch.equal(here, there))
        return np.array(own[:_MOST_AXES], np.int64)

    def descend(self, x: Array, axes: Array, by_pixels: set[str]) -> Array:
        def features(name: str, planes: Tensor) -> Tensor:
            found = planes.flatten(1) if name in by_pixels else self._statistics(planes)
            if name in by_pixels and self._weight is not None:
                found = found * self._weight.sqrt()
            return found.flatten() / math.sqrt(found.numel())

        def point(own: Array) -> Array:
            whole = x.copy()
            whole[axes] = own
            return whole

        def residuals(own: Array) -> Array:
            drawn = self.draw(point(own))
            found = torch.cat([features(name, drawn[name]) for name in self.fitted]) - wanted
            return np.concatenate([found.nan_to_num(1.0).double().cpu().numpy(), _PULL * (own - x[axes])])

        wanted = torch.cat([features(name, self.wanted[name]) for name in self.fitted])
        low, high = np.minimum(self.space.lower[axes], x[axes]), np.maximum(self.space.upper[axes], x[axes])
        others = np.random.default_rng(0).random((_STARTS, len(axes)))
        start = min(
            [x[axes], *np.where(self.space.bounded[axes], others, x[axes])],
            key=lambda own: float((residuals(own) ** 2).sum()),
        )
        # In coordinates about 1, since SciPy's steps are a share of each.
        found = least_squares(
            lambda own: residuals(own - 1),
            start + 1,
            bounds=(low + 1, high + 1),
            diff_step=2e-3,
            max_nfev=_STEPS,
        )
        return self.space.confine(point(found.x - 1))

    def _statistics(self, planes: Tensor) -> Tensor:
        """Quantiles of the values, and of their changes along each axis, where the target is shown."""
        shown = (
            torch.ones_like(planes[0], dtype=torch.bool)
            if self.target.weight is None
            else self.target.weight[0] > 0
        )
        parts = [planes[:, shown]]
        for lag in _LAGS:
            parts += [
                (planes - planes.roll(lag, axis))[:, shown & shown.roll(lag, axis)] / len(_LAGS)
                for axis in (-1, -2)
            ]
        ranked = [part.sort(1).values for part in parts if part.shape[1]]
        places = (torch.arange(_QUANTILES, device=planes.device) + 0.5) / _QUANTILES
        return torch.cat([part[:, (places * part.shape[1]).long()] for part in ranked], 1)
