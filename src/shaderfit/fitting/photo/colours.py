"""First guesses at a shader's colours, by least squares."""

import numpy as np
import torch
from scipy.stats import qmc
from torch import Tensor

from ..space import Array
from .filters import lightness
from .roles import Roles, colour_axes
from .scene import Scene
from .solver import Objective, descend

_STEP = 0.2


class Palette:
    """The picture at ``x`` as a linear function of the colours."""

    def __init__(self, scene: Scene, x: Array) -> None:
        self._scene, self._x = scene, x
        self._axes = np.flatnonzero(colour_axes(scene))
        space = scene.space
        physical = space.physical(x[: space.dim])
        mean = [*scene.target.mean.tolist(), 1.0]
        physical[self._axes] = [mean[space.axes[axis].component % 4] for axis in self._axes]
        self._neutral = scene.confine(np.concatenate([space.unit(physical), x[space.dim :]]))
        # Colours are varied about a mid grey, where nothing clips.
        self._grey = x.copy()
        self._grey[self._axes] = space.unit(np.full(space.dim, 0.4))[self._axes]
        points = np.repeat(self._grey[None], len(self._axes) + 1, 0)
        points[np.arange(1, len(points)), self._axes] += _STEP
        images = scene.render(points).flatten(2)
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
        # A colour that hardly shows takes the picture's mean.
        ridge, towards = 2e-4, (self._neutral - self._grey)[self._axes]
        x = self._grey.copy()
        x[self._axes] += np.linalg.solve(normal + ridge * np.eye(len(right)), right + ridge * towards)
        return self._scene.confine(x)


def fit_profile(scene: Scene, x: Array, roles: Roles, rng: np.random.Generator) -> Array:
    """Search widths by the pixels, each with its own best colours.

    Edges cannot tell a dark joint from a light one with dark rims, nor find a faint stripe beside a bold one.
    """
    objective, axes = Objective(scene, scene.differences), roles.widths
    points = np.repeat(x[None], 1 + 5 * int(axes.sum()), 0)
    if axes.any():
        points[1:, axes] = qmc.Halton(int(axes.sum()), seed=rng).random(len(points) - 1)
    groups = [points]
    if roles.phase.sum() == 1:
        # Nor can they tell a stripe from the gap beside it.
        groups.append(np.where(roles.phase, (points + 0.5) % 1, points))
    free, steps = np.flatnonzero(axes | roles.color), np.full(len(x), 0.05)
    found = []
    for group in groups:
        coloured = np.array([Palette(scene, point).by_pixels() for point in group])
        leaders = coloured[np.argsort(objective(coloured))[: 4 // len(groups)]]
        found += [descend(objective, point, free, steps, 2) for point in leaders]
    return descend(objective, min(found, key=lambda item: item[1])[0], free, steps, 4, 0.003)[0]
