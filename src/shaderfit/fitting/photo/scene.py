"""A picture at one size, and the shader's renders to compare with it."""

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
from ..target import Target

# A batch holds about this many pixels, so that what is computed from it stays in the cache.
_BATCH_PIXELS = 150_000
_BATCHES_PER_TICK = 8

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
        weight = self.target.weight
        return torch.ones_like(self.target.image[:1]) if weight is None else weight / weight.max()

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
