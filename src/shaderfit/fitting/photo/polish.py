"""The last descent on the pixels, placement included, for targets that a shader can match."""

import numpy as np
import torch
from torch import Tensor

from ..problem import Loss
from ..space import Array
from .edges import Overlay
from .roles import paces
from .scene import Scene
from .solver import Objective, descend


def pixel_steps(scene: Scene, x: Array) -> Array:
    """A step for each axis that moves edges by a fraction of a pixel; 0 for whole numbers."""
    space = scene.space
    moving = scene.flag(~(space.whole | space.color | space.detail), True)
    steps = np.minimum(paces(scene, x, moving, Overlay(scene.target, scene.weight, 1)), 0.03)
    return np.asarray(steps * ~scene.flag(space.whole))


def match_pixels(scene: Scene, x: Array, scales: tuple[float, ...]) -> Array:
    """Lower the mean squared error, with differences over steps that shrink by ``scales``."""
    steps = pixel_steps(scene, x)
    # The placement should do only what the shader's parameters cannot.
    stiffness = 0.01 * scene.target.variance * scene.flag(np.zeros(scene.space.dim), 1)
    objective = Objective(scene, scene.differences, scene.start, stiffness)
    for scale in scales:
        x, _ = descend(objective, x, np.flatnonzero(steps), scale * steps, 6, 0.02)
    return x


def match_loss(scene: Scene, x: Array, loss: Loss) -> Array:
    """Lower a user's loss, which need not be a sum of squares, by a pattern search."""
    target = torch.cat([scene.target.image, scene.weight])

    def cost(points: Array) -> Array:
        def each(images: Tensor) -> Tensor:
            opaque = torch.cat([images, torch.ones_like(images[:, :1])], 1)
            return torch.stack([torch.as_tensor(loss(image, target)).reshape(()) for image in opaque])

        values = scene.measure(points, each).detach().cpu().numpy() + scene.penalty(points)
        return np.asarray(np.nan_to_num(values, nan=np.inf))

    steps = pixel_steps(scene, x)
    axes = np.flatnonzero(steps)
    current = cost(x[None])[0]
    for _ in range(16 if len(axes) else 0):
        moves = np.diag(steps)[axes]
        above, below = cost(x + moves), cost(x - moves)
        signs = np.where(np.minimum(above, below) < current, np.where(above < below, 1.0, -1.0), 0.0)
        singles = np.concatenate([x + moves, x - moves])[[np.concatenate([above, below]).argmin()]]
        points = scene.confine(np.concatenate([x + np.outer([0.3, 1.0], signs @ moves), singles]))
        costs = cost(points)
        if costs.min() < current:
            x, current = points[costs.argmin()], costs.min()
        steps[axes] *= np.where(signs == 0, 0.5, 1.3)
    return x
