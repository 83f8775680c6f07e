"""A picture at one size, and the shader's renders to compare with it, as a sum of squares to minimise.

Differences over steps of about a pixel see past the roughness of statistics taken from one random picture,
and need no backward kernel for each shader that is tried.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..model.sampling import Sampling, every_pixel
from ..model.space import Array, Space
from ..monitor import Monitor
from ..problem import Problem
from ..solvers.least_squares import LevenbergMarquardt, Population
from ..target import Target

# A batch holds about this many pixels, so that what is computed from it stays in the cache.
_BATCH_PIXELS = 150_000
_BATCHES_PER_TICK = 8
# Statistics are far from linear, so a move is trusted for only this many difference steps.
_REACH = 8.0

Measure = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Scene:
    """What is compared, and how finely.

    Attributes:
        space: The problem's, with a placement and perhaps lighting.
        target: What the renders are compared with: the problem's, perhaps reduced, straightened or unlit.
        samples: The points in each pixel: 1, 2, 4 or 8.
    """

    problem: Problem
    space: Space
    target: Target
    monitor: Monitor
    samples: int = 2

    @cached_property
    def sampling(self) -> Sampling:
        return every_pixel(self.target, self.samples)

    @cached_property
    def weight(self) -> Tensor:
        return self.target.weights

    @property
    def image(self) -> Tensor:
        """The target as ``(C, H, W)``, in the channels that ``render`` draws."""
        return self.sampling.image.reshape(-1, *self.sampling.shape)

    def render(self, points: Array) -> Tensor:
        """The pictures ``(B, C, H, W)`` of points ``(B, dim)``. C is 3 unless there are maps or alpha."""
        cells = self.sampling.shade(self.space, self.space.confine(np.atleast_2d(points)))
        return cells.reshape(*cells.shape[:2], *self.sampling.shape)

    def differences(self, images: Tensor) -> Tensor:
        """``(B, N)``, whose squared length is the mean squared error."""
        scale = (self.weight / (len(self.image) * self.weight.sum())).sqrt()
        return ((images - self.image) * scale).flatten(1)

    def errors(self, points: Array) -> Array:
        """The mean squared error of each point."""
        errors = self.measure(points, lambda images: self.differences(images).square().sum(1))
        return np.asarray(np.nan_to_num(errors.cpu().numpy(), nan=np.inf))

    def measure(self, points: Array, measure: Measure) -> Tensor:
        """Apply ``measure`` to the pictures of many points, a few at a time."""
        points, parts = np.atleast_2d(points), []
        batch = max(1, _BATCH_PIXELS // self.sampling.cells)
        for first in range(0, len(points), batch):
            parts.append(measure(self.render(points[first : first + batch])))
            if first // batch % _BATCHES_PER_TICK == 0:
                self.monitor.tick()
        return torch.cat(parts)

    def penalty(self, points: Array) -> Array:
        """The user's penalty at each point."""
        if self.problem.options.penalty is None:
            return np.zeros(len(points))
        own = self.space.confine(points)[:, ~self.space.placing]
        return np.array([float(self.problem.penalty(x)) for x in own])


@dataclass(frozen=True, eq=False)
class Residuals:
    """The squared length of ``measure`` of the picture, plus a pull towards ``anchor`` and the penalty."""

    scene: Scene
    measure: Measure
    anchor: Array | None = None
    stiffness: Array | float = 0.0
    penalised: bool = True

    @property
    def space(self) -> Space:
        return self.scene.space

    def prior(self, points: Array) -> Array:
        cost = self.scene.penalty(points) if self.penalised else np.zeros(len(points))
        if self.anchor is not None:
            cost = cost + (self.stiffness * self.space.offset(points, self.anchor) ** 2).sum(-1)
        return cost

    def losses(self, x: Array) -> Array:
        x = np.atleast_2d(x)
        cost = self.scene.measure(x, lambda images: self.measure(images).square().sum(-1))
        return np.asarray(np.nan_to_num(cost.cpu().numpy() + self.prior(x), nan=np.inf))

    def loss(self, x: Array) -> float:
        return float(self.losses(x)[0])

    def normal(self, stencil: Array, count: int) -> tuple[Array, Array]:
        """For one point, with one-sided differences. The prior is cheap, and is read on both sides."""
        (points,) = stencil
        rows = self.scene.measure(points, self.measure).nan_to_num(0.0, 0.0, 0.0)
        rows[1:] -= rows[0]
        gram = (rows @ rows.T).cpu().numpy().astype(float)
        here, ahead, behind = map(self.prior, (points[:1], points[1:], 2 * points[0] - points[1:]))
        matrix = gram[1:, 1:] + np.diag(np.maximum(ahead + behind - 2 * here, 0) / 2)
        return matrix[None], -(gram[1:, 0] + (ahead - behind) / 4)[None]

    def descend(self, x: Array, free: Array, steps: Array, iterations: int, gain: float = 0.01) -> Array:
        """Move the flagged axes, until an iteration gains less than the share ``gain``."""
        space, x = self.space, self.space.confine(x)
        axes = np.flatnonzero(free & (space.lower < space.upper))
        descent = LevenbergMarquardt(one_sided=axes, reach=_REACH, sparsity=space.sparsity)
        start = Population(x[None], steps[None], self.losses(x))
        return np.asarray(descent.run(self, start, iterations, patience=1, gain=gain).x[0])
