"""Adam on a vector of numbers, down the objective's views in turn."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..fitting.solvers.descent import adam_direction
from .views import View

# The largest step, in each number's own unit.
_RATE = 0.055
# The share of earlier windows in the error that is descended. With none, a window's chance difference from
# the target would count against the material, and broad patches would be trained away.
_MEMORY = 0.6
# In the ways that the target's own windows differ, only earlier windows count, with this longer memory.
_LONG_MEMORY = 0.8
_WARM_UP = 6

# From the numbers to residuals, and to a loss that is added to their squares.
Errors = Callable[[Tensor], tuple[Tensor, Tensor]]


class Descent:
    """Attributes:
    units: How far a step of 1 moves each number.
    bounds: Their lowest and their highest values, ``(2, N)``.
    moments: For each, the running means of its gradient and of the square, and the steps that it has had.
    """

    def __init__(self, x: Tensor, units: Tensor, bounds: Tensor, moments: Any = None) -> None:
        self.x, self.units, self.bounds = x, units, bounds
        self.moments = x.new_zeros(3, len(x)) if moments is None else x.new_tensor(moments).T.contiguous()
        self.recent: dict[View, tuple[Tensor, Tensor]] = {}

    def step(self, errors: Errors, view: View, progress: float, shrink: Tensor | float = 0.0) -> float:
        """``shrink`` is the share of a step by which each number is drawn to 0. Returns the loss."""
        with torch.enable_grad():
            x = self.x.clone().requires_grad_()
            residuals, others = errors(x)
            now = residuals.detach()
            (gradient,) = torch.autograd.grad(2 * self._error(view, now) @ residuals + others, x)
        gradient = (gradient * self.units).nan_to_num(0, 0, 0)
        gradient = gradient / gradient.norm().clamp(min=1.0)
        direction, age = adam_direction(self.moments, gradient), self.moments[2]
        pace = (age / _WARM_UP).clamp(max=1) * (0.02 + 0.49 * (1 + math.cos(math.pi * progress)))
        size = _RATE * pace * self.units
        x = self.x - size * direction
        self.x = (x - x.clamp(-shrink * size, shrink * size)).clamp(*self.bounds)
        return float(now @ now + others.detach())

    def _error(self, view: View, now: Tensor) -> Tensor:
        """An estimate of the mean residuals over all windows. The view's own come first."""
        variety, own = view.variety, slice(view.variety.shape[1])
        along = variety @ now[own]
        recent, earlier = self.recent.get(view, (now, along / 2))
        error = now.lerp(recent, _MEMORY)
        self.recent[view] = error.clone(), along.lerp(earlier, _LONG_MEMORY)
        error[own] += (earlier - variety @ error[own]) @ variety
        return error


def mean_loss(
    errors: Callable[[View, int], tuple[Tensor, Tensor]], views: Sequence[View], windows: int
) -> float:
    """Over some views, each with the mean residuals of so many windows."""
    total = 0.0
    for view in views:
        found = [errors(view, 3 * turn) for turn in range(windows)]
        residuals, others = (torch.stack(part).mean(0) for part in zip(*found, strict=True))
        total += float(residuals @ residuals + others)
    return total / len(views)
