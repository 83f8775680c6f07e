"""The last stage: gradient descent on the loss itself, with the renderer's own gradients."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from .problem import Problem
from .space import Array

# The search and the descent read a larger target from a copy of this many pixels a side.
SIDE = 512
_LONGEST = 0.2
_BACKTRACKS = 8


class Goal:
    """What the user asked to minimise: the MSE or their own loss, plus any penalty."""

    def __init__(self, problem: Problem, samples: int) -> None:
        self.problem, self.target = problem, problem.target.reduced(SIDE)
        self.samples = samples if self.target is problem.target else 2
        loss = problem.options.loss
        self._loss = loss if callable(loss) else None
        self.plain = self._loss is None and problem.options.penalty is None

    def __call__(self, x: Tensor) -> Tensor:
        problem, target = self.problem, self.target
        values = problem.space.values(x)
        if self._loss is None:
            weight = None if target.weight is None else target.weight[None]
            value = problem.shader._mse(values, target.image[None], weight, self.samples)[0]
        else:
            image = problem.shader._render(values, target.width, target.height, self.samples)[0]
            value = _scalar(self._loss(image, target.rgba()), "loss")
        return value + problem.penalty(x)

    def value(self, x: Array) -> float:
        with torch.no_grad():
            value = float(self(torch.from_numpy(x)))
        return value if np.isfinite(value) else np.inf

    def gradient(self, x: Array) -> Array:
        # Read just inside the bounds: on one, the kink of an L1 penalty would hide its slope.
        closed = self.problem.space.bounded & ~self.problem.space.periodic
        point = torch.from_numpy(np.where(closed, np.clip(x, 1e-6, 1 - 1e-6), x)).requires_grad_()
        with torch.enable_grad():
            value = self(point)
            if not value.requires_grad:
                return np.zeros_like(x)
            (gradient,) = torch.autograd.grad(value, point, allow_unused=True, materialize_grads=True)
        return gradient.nan_to_num(0.0, 0.0, 0.0).numpy()


def _scalar(value: object, name: str) -> Tensor:
    if not isinstance(value, Tensor) or value.numel() != 1:
        found = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
        raise ShaderfitError(f"{name} must return a tensor that holds one number, not {found}")
    return value.reshape(())


def descend(
    goal: Goal, x: Array, axes: Array, curvature: Array, iterations: int, moved: Callable[[Array], None]
) -> Array:
    """BFGS within the bounds, from the Gauss-Newton ``curvature`` over ``axes``. Only better points are kept.

    Parameters differ by a factor of a million in how much they move the picture, so plain descent would
    crawl; with this start the first step is already nearly Newton's.
    """
    space = goal.problem.space
    closed = (space.bounded & ~space.periodic)[axes]
    diagonal = np.diag(curvature)
    hessian = 2 * (curvature + np.diag(1e-3 * diagonal + 1e-6))
    value, gradient = goal.value(x), goal.gradient(x)[axes]
    stalls = 0
    for _ in range(iterations):
        free = ~(closed & (((x[axes] <= 0) & (gradient > 0)) | ((x[axes] >= 1) & (gradient < 0))))
        step = np.zeros(len(axes))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if not np.abs(step).max(initial=0) > 1e-9:
            break
        step *= min(1.0, _LONGEST / np.abs(step).max())
        for _ in range(2 if goal.plain else _BACKTRACKS):
            trial = x.copy()
            trial[axes] = np.where(closed, np.clip(x[axes] + step, 0, 1), x[axes] + step)
            if (found := goal.value(trial)) < value:
                break
            # Hard edges make the loss a staircase, and a step that changed nothing has not left its stair.
            step *= min(3.0, _LONGEST / np.abs(step).max()) if found == value else 0.3
        else:
            break
        stalls = stalls + 1 if value - found < 1e-3 * abs(value) else 0
        moved(trial)
        if stalls > (0 if goal.plain else 4):
            return trial
        slope = goal.gradient(trial)[axes]
        hessian = _updated(hessian, (trial - x)[axes], slope - gradient)
        x, value, gradient = trial, found, slope
    return x


def _updated(hessian: Array, step: Array, change: Array) -> Array:
    """The BFGS update, with Powell's damping to keep it positive where the loss curves the wrong way."""
    expected = hessian @ step
    curve, seen = step @ expected, step @ change
    if seen < 0.2 * curve:
        share = 0.8 * curve / (curve - seen)
        change = share * change + (1 - share) * expected
    result: Array = (
        hessian + np.outer(change, change) / (step @ change) - np.outer(expected, expected) / curve
    )
    return result
