"""Two ways to lower a cost from batches of renders: scans along one axis, and Levenberg–Marquardt.

Both use differences over steps of about a pixel rather than gradients. Those see past the roughness of
statistics taken from one random picture, and need no backward kernel for each shader that is tried.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..space import Array
from .scene import Measure, Scene

# Each iteration tries these pairs of damping and stride at once.
_TRIALS = ((0.003, 1.0), (0.05, 1.0), (0.05, 2.5), (0.6, 1.0))


@dataclass(frozen=True, eq=False)
class Objective:
    """The squared length of ``residuals`` of the picture, plus a pull towards ``anchor`` and the penalty."""

    scene: Scene
    residuals: Measure
    anchor: Array | None = None
    stiffness: Array | float = 0.0
    penalised: bool = True

    def prior(self, points: Array) -> Array:
        cost = self.scene.penalty(points) if self.penalised else np.zeros(len(points))
        if self.anchor is not None:
            cost = cost + (self.stiffness * (points - self.anchor) ** 2).sum(-1)
        return cost

    def __call__(self, points: Array) -> Array:
        points = np.atleast_2d(points)
        cost = self.scene.measure(points, lambda images: self.residuals(images).square().sum(-1))
        return np.asarray(np.nan_to_num(cost.cpu().numpy() + self.prior(points), nan=np.inf))


def along(x: Array, axis: int, values: Iterable[float]) -> Array:
    """Copies of ``x`` that take each of ``values`` on one axis."""
    line = np.fromiter(values, float)
    points = np.repeat(x[None], len(line), 0)
    points[:, axis] = line
    return points


def spread(count: int, rng: np.random.Generator) -> Array:
    """Evenly spaced values from 0 to 1, shifted at random so that two scans try different ones."""
    return np.asarray((np.arange(count) + rng.random()) / count)


def best_of(cost: Callable[[Array], Array], points: Array, x: Array, current: float) -> tuple[Array, float]:
    """The best of ``points`` and its cost, or ``x`` and ``current`` if none is better."""
    costs = cost(points)
    best = int(costs.argmin())
    return (points[best], float(costs[best])) if costs[best] < current else (x, current)


def descend(
    objective: Objective, x: Array, axes: Array, steps: Array, iterations: int, tolerance: float = 0.01
) -> tuple[Array, float]:
    """Levenberg–Marquardt over ``axes``, with differences over ``steps`` (one for each axis of the point).

    It stops when an iteration gains less than the share ``tolerance`` of the cost.
    """
    scene = objective.scene
    cost = float(objective(x)[0])
    walled = scene.flag(scene.space.bounded & ~scene.space.periodic, True)[axes]
    steps = steps[axes].copy()
    for iteration in range(iterations if len(axes) else 0):
        # Alternate sides, so that the bias of a one-sided difference does not build up.
        signed = steps * (-1) ** iteration
        signed = np.where(walled & (np.abs(x[axes] + signed - 0.5) > 0.5), -signed, signed)
        gradient, curvature = _normal_equations(objective, x, axes, signed)
        free = ~(walled & (((x[axes] <= 0) & (gradient > 0)) | ((x[axes] >= 1) & (gradient < 0))))
        gradient, curvature = gradient * free, curvature * np.outer(free, free)
        scale = np.diag(curvature) + 1e-3 * np.median(np.diag(curvature)) + 1e-12
        points = np.repeat(x[None], len(_TRIALS), 0)
        for point, (damping, stride) in zip(points, _TRIALS, strict=True):
            move = np.linalg.solve(curvature + np.diag(damping * scale), -gradient)
            point[axes] += np.clip(stride * move, -8, 8) * steps
            point[axes] = np.where(walled, point[axes].clip(0, 1), point[axes])
        before = cost
        x, cost = best_of(objective, points, x, cost)
        if before - cost <= tolerance * abs(before) and iteration:
            break
    return x, cost


def _normal_equations(objective: Objective, x: Array, axes: Array, signed: Array) -> tuple[Array, Array]:
    """Half the gradient and half the Gauss–Newton curvature, with each axis in units of its step."""
    moves = np.zeros((len(axes), len(x)))
    moves[np.arange(len(axes)), axes] = signed
    rows: Tensor = objective.scene.measure(np.concatenate([x[None], x + moves]), objective.residuals)
    rows = torch.nan_to_num(rows, 0.0, 0.0, 0.0)
    jacobian = (rows[1:] - rows[0]) * rows.new_tensor(np.sign(signed))[:, None]
    gradient, curvature = (
        part.cpu().double().numpy() for part in (jacobian @ rows[0], jacobian @ jacobian.T)
    )
    here, above, below = (objective.prior(points) for points in (x[None], x + abs(moves), x - abs(moves)))
    return gradient + (above - below) / 4, curvature + np.diag(np.maximum(above + below - 2 * here, 0) / 2)
