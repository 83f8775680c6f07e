"""Fitting the controls of a material that is already composed.

Its pixels never match the target's, and the kernel for its gradient takes minutes to build. But the picture
is nearly linear in colours, coverages and opacities. So slopes are taken from differences between renders,
and the composer's loss is descended on that linear model.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.model.space import Array
from ..fitting.monitor import Monitor
from ..fitting.problem import Problem, Solution
from ..fitting.target import Target
from ..shader import Shader
from .adam import Adam
from .objective import LOSSES, Objective, View, chosen_network
from .preparation import prepare
from .writer import MARK

# How far each round may move an axis, as a share of its range. The slopes are taken again for each.
_REACHES = (0.3, 0.12, 0.05)
_STEPS = 14
_DIFFERENCE = 0.02


def can_refit(problem: Problem) -> bool:
    """Whether the shader is a composed one, and the loss is one that composes."""
    shader = problem.shader
    return isinstance(shader, Shader) and MARK in shader.source and problem.options.loss in LOSSES


def refit_material(problem: Problem, monitor: Monitor) -> Solution:
    """Fit the layers' controls. The structure's keep their values, or go back to the composed ones."""
    refit = _Refit(problem, monitor)
    space = refit.space
    refit.offer(space.start)
    monitor.stage("structure", 0.05)
    composed = space.encode({axis.name: axis.param.default for axis in space.axes} | _tiled(problem))
    for axes in (refit.moving, ~refit.moving):
        refit.offer(np.where(axes, composed, refit.best))
    for index, reach in enumerate(_REACHES):
        monitor.stage("layers", 0.1 + 0.9 * index / len(_REACHES))
        move = refit.descend(reach)
        if not refit.offer(space.confine(refit.best + move)):
            refit.offer(space.confine(refit.best + 0.4 * move))
    assert monitor.best is not None
    return replace(monitor.best[1], preview=None)


class _Refit:
    """Attributes:
    moving: The axes that move the pattern, in which the picture is far from linear.
    best: The point with the least loss so far.
    """

    def __init__(self, problem: Problem, monitor: Monitor) -> None:
        self._problem, self._monitor = problem, monitor
        self._prepared = prepare(problem.target, problem.options)
        self.space = problem.space.holding({}, _tiled(problem))
        picture, axes = self._prepared.picture, self.space.axes
        network, self._notes = chosen_network(problem.options.loss, self.space.device)
        self._objective = Objective(picture, network)
        self.moving = self.space.whole | np.array(
            [axis.param.group == "Structure" or axis.name == "scale" for axis in axes], bool
        )
        self.best, self._least = self.space.start, math.inf
        self._planes: Tensor | None = None
        self._acting = np.flatnonzero(~self.moving).tolist()
        self._generator = np.random.default_rng(problem.options.seed)
        # A likeness does better than one flat colour.
        flat = torch.cat([picture.pixels.mean(1), picture.color.new_zeros(2)])[:, None, None]
        self._blank = float(self._loss(flat.expand(-1, *self._objective.window(View.WHOLE)), [(0, 0)]))

    @torch.no_grad()
    def offer(self, x: Array) -> bool:
        """Make a point the answer if its loss is less, and say whether it is."""
        if self._planes is not None and np.allclose(x, self.best):
            return False
        planes = self._render(x, 2)
        loss = float(self._loss(planes, ((0, 0), (0, 1), (1, 0), (1, 1))))
        penalised = loss + float(self._problem.penalty(x))
        if self._planes is not None and not penalised < self._least:
            self._monitor.tick()
            return False
        self.best, self._least, self._planes = x, penalised, planes
        prepared, color = self._prepared, planes[:3]
        seen = Target(prepared.picture.color, prepared.picture.weight, self._problem.target.size)
        solution = Solution(
            self.space.shader,
            self.space.params(x),
            float(seen.mse(functional.interpolate(color[None], seen.image.shape[1:])[0])),
            prepared.placement,
            prepared.lighting,
            samples=1,
            resembles=loss < self._blank,
            errors={self._objective.name: loss},
            notes=self._notes,
            preview=torch.cat([color, torch.ones_like(color[:1])]),
        )
        self._monitor.report(self._problem, solution)
        return True

    def descend(self, reach: float) -> Array:
        """The move from ``best`` that the linear model likes, of at most ``reach`` on each axis."""
        slopes, total = self._slopes(), np.zeros(self.space.dim)
        if not slopes:
            return total
        assert self._planes is not None
        self._acting = axes = list(slopes)
        jacobian, start = torch.stack(list(slopes.values()), -1), self._planes.new_tensor(self.best[axes])
        low, high = (start.new_tensor(end[axes]) - start for end in (self.space.lower, self.space.upper))
        move = torch.zeros_like(start, requires_grad=True)
        optimizer = Adam([move], (0.7, 0.95))
        for step in range(_STEPS):
            self._monitor.tick()
            with torch.enable_grad():
                planes = (self._planes + jacobian @ move).clamp(0, 1)
                loss = self._loss(planes, [self._generator.random(2).tolist()])
                point = start.new_tensor(self.best).index_add(0, start.new_tensor(axes).long(), move)
                (loss + self._problem.penalty(point)).backward()
            # The rates add up to the reach.
            optimizer.step(2 * reach * (_STEPS - step) / (_STEPS * (_STEPS + 1)))
            move.data.clamp_(low, high)
        total[axes] = move.detach().cpu().numpy()
        return total

    @torch.no_grad()
    def _slopes(self) -> dict[int, Tensor]:
        """How the planes change along each axis that acts on them."""
        here, slopes = self._render(self.best, 1), {}
        steps = np.where(self.best + _DIFFERENCE > self.space.upper, -_DIFFERENCE, _DIFFERENCE)
        axes = self.space.axes
        # Each channel of a colour acts on that channel alone, so one render serves all three.
        for _, group in groupby(self._acting, lambda i: axes[i].name if axes[i].param.color else i):
            self._monitor.tick()
            moved, indices = self.best.copy(), list(group)
            moved[indices] += steps[indices]
            change = self._render(moved, 1) - here
            for index in indices:
                slope = change / steps[index]
                if axes[index].param.color:
                    slope[torch.arange(len(slope)) != axes[index].component] = 0
                if slope.any():
                    slopes[index] = slope
        return slopes

    def _render(self, x: Array, samples: int) -> Tensor:
        """The colour at half the picture's size, and the height and roughness if the target has either."""
        picture, render = self._prepared.picture, self.space.shader.engine.rescaled
        sizes = (picture.columns, picture.rows), (picture.columns // 2, picture.rows // 2)
        names = ("color", "height", "roughness") if self._objective.mapped else ("color",)
        return torch.cat(
            [render(self.space.values(x), *sizes, samples, output=name)[0, :3] for name in names]
        )

    def _loss(self, planes: Tensor, places: Sequence[Sequence[float]]) -> Tensor:
        """Over windows whose places run from 0 to 1, down and across."""
        objective, windows = self._objective, []
        rows, columns = objective.window(View.WHOLE)
        for down, across in places:
            top, left = round(down * (planes.shape[1] - rows)), round(across * (planes.shape[2] - columns))
            windows.append(planes[:, top : top + rows, left : left + columns])
        residuals = torch.stack([objective.residuals(window, View.WHOLE) for window in windows]).mean(0)
        return residuals @ residuals + objective.patch_loss(torch.cat(windows, 2), View.WHOLE)


def _tiled(problem: Problem) -> dict[str, Any]:
    """The values that ``tileable`` asks for, of those parameters that the user does not hold."""
    params = problem.shader.params if problem.options.tileable else {}
    return {
        name: bool(param.tiled) if param.kind == "bool" else param.tiled
        for name, param in params.items()
        if param.tiled is not None and name not in problem.space.fixed
    }
