"""The loss that was asked for, with its gradient, and a descent on it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..core.errors import EndlessLoop
from .arguments import one_number
from .losses import Loss
from .model import channels
from .model.space import Array, Space
from .problem import Problem

# The search and the descent read a larger target from a copy of this many pixels a side.
SIDE = 512


class Goal:
    """A loss plus any penalty, as a ``Differentiable``. Maps beside the colour always count by their MSE.

    Args:
        loss: A function of image and target, or ``None`` for the MSE.
        space: The problem's own, with a placement or lighting that is held.
    """

    def __init__(
        self,
        problem: Problem,
        samples: int,
        loss: Loss | None = None,
        space: Space | None = None,
        side: int = SIDE,
    ) -> None:
        self.problem, self.space, self.target = problem, space or problem.space, problem.target.reduced(side)
        self.samples = samples if self.target is problem.target else 2
        self._loss = loss

    def picture(self, x: Tensor) -> Tensor:
        """All the channels that are compared, ``(C, H, W)``."""
        image = channels.render(self.space.shader, self.space.values(x), self.target, self.samples)[0]
        return self.target.shown(image)

    def value(self, x: Array) -> float:
        with torch.no_grad():
            value = float(self._at(torch.from_numpy(x)))
        return value if np.isfinite(value) else np.inf

    def values(self, tick: Callable[[], None]) -> Callable[[Array], Array]:
        """The same for many points, as a ``Cost``."""

        def each(x: Array) -> float:
            tick()
            return self.value(x)

        return lambda points: np.array([each(x) for x in points])

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        # Read just inside the bounds: on one, the kink of an L1 penalty would hide its slope.
        point = torch.from_numpy(
            np.clip(x, self.space.lower + 1e-6, self.space.upper - 1e-6)
        ).requires_grad_()
        with torch.enable_grad():
            value = self._at(point)
            if not value.isfinite():
                return np.inf, np.zeros_like(x)
            if not value.requires_grad:
                return float(value), np.zeros_like(x)
            (gradient,) = torch.autograd.grad(value, point, allow_unused=True, materialize_grads=True)
        return float(value.detach()), gradient.nan_to_num(0.0, 0.0, 0.0).numpy()

    def _at(self, x: Tensor) -> Tensor:
        try:
            error = self._squared_error(x) if self._loss is None else self._own(self._loss, x)
        except EndlessLoop:
            return torch.tensor(np.inf)
        return error + self.problem.penalty(x)

    def _squared_error(self, x: Tensor) -> Tensor:
        target = self.target
        if channels.is_plain(target):
            weight = None if target.weight is None else target.weight[None]
            return self.space.shader.engine.mse(
                self.space.values(x), target.image[None], weight, self.samples, clip=target.clipped
            )[0]
        squares = (self.picture(x) - torch.cat(channels.planes(target))).square()
        if target.alpha is not None:
            squares = torch.cat([squares[:3] * target.alpha, squares[3:]])
        return target.average(squares).mean()

    def _own(self, loss: Loss, x: Tensor) -> Tensor:
        space, target = self.space, self.target
        values = space.values(x)
        if target.colored:
            image = space.shader.engine.render(values, target.width, target.height, self.samples)[0]
        else:
            image = torch.cat([self.picture(x)[:3], torch.ones_like(target.image[:1])])
        value = loss(target.shown(image if space.light is None else space.light.apply(image)), target.rgba())
        value = one_number(value, "loss must return a tensor that holds one number")
        maps = replace(target, alpha=None)
        if others := channels.planes(maps)[1:]:
            drawn = target.shown(channels.render(space.shader, values, maps, self.samples)[0, 3:])
            value = value + target.average((drawn - torch.cat(others)).square()).mean()
        return value
