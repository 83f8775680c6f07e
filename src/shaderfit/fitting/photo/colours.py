"""First guesses at a shader's colours, by least squares."""

import numpy as np
import scipy
import torch
from torch import Tensor

from ..filters import lightness
from ..model.space import Array
from .roles import Roles
from .scene import Residuals, Scene

# Colours are varied by this step about this grey, where nothing clips.
_GREY, _STEP = 0.4, 0.2
# A colour that shows on less than about this share of the picture takes the picture's mean.
_RIDGE = 2e-4
# A search of widths draws this many points for each axis, and briefly descends from a few, since a joint,
# its rim and its colour trade off along valleys that have several minima.
_POINTS_PER_AXIS, _LEADERS, _BRIEF_ITERATIONS = 5, 4, 2
# The best goes on for small gains, because a thin joint's width changes few pixels.
_ITERATIONS, _LEAST_GAIN, _WIDTH_STEP = 4, 0.003, 0.05


class Palette:
    """The picture at ``x`` as a linear function of the flagged colour axes."""

    def __init__(self, scene: Scene, x: Array, color: Array) -> None:
        self._scene, self._x, self._axes = scene, x, np.flatnonzero(color)
        space, mean = scene.space, [*scene.target.mean.tolist(), 1.0]
        physical = space.physical(x)
        physical[color] = [mean[space.axes[i].component % space.axes[i].param.shape[-1]] for i in self._axes]
        self._neutral = space.confine(space.unit(physical))
        self._grey = np.where(color, space.unit(np.full(space.dim, _GREY)), x)
        points = np.repeat(self._grey[None], len(self._axes) + 1, 0)
        points[np.arange(1, len(points)), self._axes] += _STEP
        images = scene.render(points).flatten(2).nan_to_num(0.0)
        self._base, self._slopes = images[0], (images[1:] - images[0]) / _STEP
        self._weight = scene.weight.flatten()

    def by_pixels(self) -> Array:
        """The colours that match the target pixel by pixel."""
        return self._solve(self._scene.target.image.flatten(1), self._weight)

    def by_rank(self, reverse: bool) -> Array:
        """The colours that make the render's darkest parts the target's darkest, or else its lightest."""
        target = self._scene.target.image
        shown = (self._weight > 0.5 * self._weight.max()).nonzero()[:, 0]
        ours = (
            lightness(self._scene.render(self._x)).flatten()[shown].argsort(descending=reverse, stable=True)
        )
        theirs = lightness(target).flatten()[shown].argsort(stable=True)
        wanted, weight = target.flatten(1).clone(), torch.zeros_like(self._weight)
        wanted[:, shown[ours]] = target.flatten(1)[:, shown[theirs]]
        weight[shown] = 1.0
        return self._solve(wanted, weight)

    def _solve(self, wanted: Tensor, weight: Tensor) -> Array:
        weighted = (self._slopes * (weight / weight.sum())).flatten(1)
        normal = (weighted @ self._slopes.flatten(1).T).cpu().double().numpy()
        right = (weighted @ (wanted - self._base).flatten()).cpu().double().numpy()
        towards = (self._neutral - self._grey)[self._axes]
        x = self._grey.copy()
        x[self._axes] += np.linalg.solve(normal + _RIDGE * np.eye(len(right)), right + _RIDGE * towards)
        return self._scene.space.confine(x)


def fit_profile(scene: Scene, x: Array, roles: Roles, rng: np.random.Generator) -> Array:
    """Search widths by the pixels, each with its own best colours.

    Edges cannot tell a dark joint from a light one with dark rims, nor find a faint stripe beside a bold one.
    """
    objective, axes = Residuals(scene, scene.differences), roles.widths
    points = np.repeat(x[None], 1 + _POINTS_PER_AXIS * int(axes.sum()), 0)
    if axes.any():
        points[1:, axes] = scipy.stats.qmc.Halton(int(axes.sum()), seed=rng).random(len(points) - 1)
    groups = [points]
    if roles.phase.sum() == 1:
        # Nor can they tell a stripe from the gap beside it.
        groups.append(np.where(roles.phase, (points + 0.5) % 1, points))
    free, steps = axes | roles.color, np.full(len(x), _WIDTH_STEP)
    found = []
    for group in groups:
        coloured = np.array([Palette(scene, point, roles.color).by_pixels() for point in group])
        leaders = coloured[np.argsort(objective.losses(coloured))[: _LEADERS // len(groups)]]
        found += [objective.descend(point, free, steps, _BRIEF_ITERATIONS) for point in leaders]
    return objective.descend(min(found, key=objective.loss), free, steps, _ITERATIONS, _LEAST_GAIN)
