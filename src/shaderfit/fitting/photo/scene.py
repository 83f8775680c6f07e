"""A picture at one size, and the shader's renders to compare with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..monitor import Monitor
from ..problem import Problem
from ..space import Array, Space
from ..target import Target
from .placement import Placer

# A batch holds about this many pixels, so that what is computed from it stays in the cache.
_BATCH_PIXELS = 150_000

_ROWS = {1: [0], 2: [0, 1], 4: [1, 3, 0, 2], 8: [1, 4, 7, 2, 5, 0, 3, 6]}

Measure = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Scene:
    """A point is the unit coordinates of ``space``, followed by those of ``placer``.

    Attributes:
        target: What the renders are compared with: the problem's, perhaps reduced, straightened or unlit.
        samples: The points in each pixel: 1, 2, 4 or 8.
        gain: Lighting ``(1, H, W)`` that multiplies every render.
    """

    problem: Problem
    target: Target
    placer: Placer
    monitor: Monitor
    samples: int = 2
    gain: Tensor | None = None

    @property
    def space(self) -> Space:
        return self.problem.space

    @property
    def start(self) -> Array:
        return np.concatenate([self.space.start, np.full(self.placer.dim, 0.5)])

    @cached_property
    def weight(self) -> Tensor:
        weight = self.target.weight
        return torch.ones_like(self.target.image[:1]) if weight is None else weight / weight.max()

    def flag(self, flags: Array, placement: bool | int = False) -> Array:
        """Extend an array over the space's axes to the placement's."""
        return np.concatenate([flags, np.full(self.placer.dim, placement, flags.dtype)])

    def confine(self, points: Array) -> Array:
        dim = self.space.dim
        return np.concatenate([self.space.confine(points[..., :dim]), points[..., dim:].clip(0, 1)], -1)

    def render(self, points: Array) -> Tensor:
        """The pictures ``(B, 3, H, W)`` of points ``(B, dim)``, clipped as a photograph is."""
        space, points = self.space, self.confine(np.atleast_2d(points))
        matrices = self.placer.matrices(points[:, space.dim :])
        placement = None if matrices is None else torch.from_numpy(matrices).float().to(space.device)
        values = space.values(points[:, : space.dim], placement)
        with torch.no_grad():
            image = space.shader._shade(values, *self._positions, self.target.size)[:, :3]
            image = image.nan_to_num_(0.0).clamp_(*self._limits)
            return image if self.gain is None else image.mul_(self.gain)

    def differences(self, images: Tensor) -> Tensor:
        """``(B, N)``, whose squared length is the mean squared error."""
        return ((images - self.target.image) * (self.weight / (3 * self.weight.sum())).sqrt()).flatten(1)

    def measure(self, points: Array, measure: Measure) -> Tensor:
        """Apply ``measure`` to the pictures of many points, a few at a time."""
        points = np.atleast_2d(points)
        batch = max(1, _BATCH_PIXELS // (self.target.width * self.target.height))
        parts = [measure(self.render(points[i : i + batch])) for i in range(0, len(points), batch)]
        self.monitor.tick()
        return torch.cat(parts)

    def penalty(self, points: Array) -> Array:
        """The user's penalty at each point."""
        if self.problem.options.penalty is None:
            return np.zeros(len(points))
        return np.array([float(self.problem.penalty(x[: self.space.dim])) for x in self.confine(points)])

    @cached_property
    def _positions(self) -> tuple[Tensor, Tensor]:
        """In the pixels of the whole picture, so that a shader that counts them draws the same at any size.

        No two points share a row or a column, so n of them smooth a straight joint as n × n would.
        """
        count, device = self.samples, self.space.device
        steps = torch.arange(count, device=device)[:, None, None]
        x = torch.arange(self.target.width, device=device) + (steps + 0.5) / count
        y = torch.arange(self.target.height - 1, -1, -1, device=device)[:, None]
        y = y + (steps.new_tensor(_ROWS[count])[:, None, None] + 0.5) / count
        width, height = self.target.size
        return x * (width / self.target.width), y * (height / self.target.height)

    @cached_property
    def _limits(self) -> tuple[float, float]:
        image = self.target.image
        return min(0.0, 2 * float(image.min())), max(1.0, 2 * float(image.max()))
