"""Fits the controls of a composed material, under its light and through its own gradients."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..fitting.model.lighting import Light, Maps
from ..fitting.model.space import Array, Axis
from ..fitting.monitor import Monitor
from ..fitting.problem import Problem, Solution
from ..shader import Shader
from .descent import Descent, mean_loss
from .findings import findings
from .networks import networks_for
from .objective import Objective
from .preparation import prepare
from .priors import Priors, Relief
from .views import View
from .windows import window_of
from .writer import MARK

STEPS = 60
_OFFER_EVERY = 20
# How far a step of 1 moves a control, as a share of its range, by the end of its name. The others take 0.25.
# The controls for the whole surface only repeat what the substances' own do, and a place has no slope.
_UNITS = {"color": 0.3, "rows": 0.1, "columns": 0.1, "joint_width": 0.15} | dict.fromkeys(
    ("scale", "hue", "saturation", "brightness", "wetness", "metalness", "offset", "rotation", "shift"), 0.0
)


def can_refit(problem: Problem) -> bool:
    """Whether the shader is a composed one, and the loss is one that composes."""
    shader = problem.shader
    return isinstance(shader, Shader) and MARK in shader.source and problem.options.method.composes


def refit_material(problem: Problem, monitor: Monitor) -> Solution:
    """It starts from the given values or from the composed ones, whichever are better."""
    refit = _Refit(problem, monitor)
    space = refit.space
    refit.offer(space.start)
    monitor.stage("structure", 0.05)
    placing = np.array([axis.param.group == "Structure" or axis.name == "scale" for axis in space.axes], bool)
    for axes in (placing, ~placing):
        refit.offer(np.where(axes, refit.composed, refit.best))
    if space.dim:
        refit.descend()
    assert monitor.best is not None
    return replace(monitor.best[1], preview=None)


class _Refit:
    """``best`` is the point with the least loss so far."""

    def __init__(self, problem: Problem, monitor: Monitor) -> None:
        self._problem, self._monitor, self._engine = problem, monitor, problem.shader.engine
        options, earlier = problem.options, problem.options.earlier
        # A material with no metalness is from before light was taken out, and has it in its colour.
        baked = "metalness" not in problem.shader.outputs
        known = None if earlier is None or options.light != "auto" else earlier.lighting
        self.space = problem.space.holding({}, _tiled(problem))
        networks = networks_for(options.loss, self.space.device)
        read_as = replace(options, light="none") if baked else options
        self._prepared = prepare(problem.target, read_as, networks.recogniser, known)
        self._picture = self._prepared.picture
        self._notes = networks.notes
        if not baked:
            self._notes += tuple(findings(self._prepared, self._picture.light, problem.target.colored))
        self._objective = Objective(self._picture, networks.resnet)
        defaults = {axis.name: axis.param.default for axis in self.space.axes}
        self.composed = self.space.encode(defaults | _tiled(problem))
        self._priors = Priors(self._picture, self._relief())
        self.best, self._least = self.space.start, math.inf

    @torch.no_grad()
    def offer(self, x: Array) -> None:
        """Make a point the answer if its loss is less."""
        if self._least < math.inf and np.allclose(x, self.best):
            return
        objective, generator = self._objective, np.random.default_rng(0)
        loss = mean_loss(partial(self._errors, x, generator=generator), (objective.far, objective.near), 3)
        if not loss < self._least and self._least < math.inf:
            self._monitor.tick()
            return
        self.best, self._least = x, loss
        light, photo, earlier = self._picture.light, self._picture.photo, self._problem.options.earlier
        image = light.evenly().photograph(self._maps(x, objective.overview, generator)).clamp(0, 1)
        solution = Solution(
            self.space.shader,
            self.space.params(x),
            float(photo.halved().target().mse(image)),
            self._prepared.placement,
            None if light == Light() else light,
            samples=1,
            material=None if earlier is None else earlier.material,
            errors={objective.name: loss},
            notes=self._notes,
            preview=torch.cat([image, torch.ones_like(image[:1])]),
        )
        self._monitor.report(self._problem, solution)

    def descend(self) -> None:
        space, new = self.space, self._picture.even.new_tensor
        units = new([self._unit(axis) for axis in space.axes]) * new(~space.whole)
        descent = Descent(new(self.best), units, new(np.stack([space.lower, space.upper])))
        generator = np.random.default_rng(self._problem.options.seed)
        for step in range(STEPS):
            self._monitor.stage("substances", 0.1 + 0.9 * step / STEPS)
            view, turn = self._objective.view(step, 1.0)
            descent.step(partial(self._errors, view=view, turn=turn, generator=generator), view, step / STEPS)
            if (STEPS - 1 - step) % _OFFER_EVERY == 0:
                self.offer(space.confine(descent.x.cpu().double().numpy()))

    @torch.no_grad()
    def _relief(self) -> Relief:
        """The picture's estimate knows neither joints nor crags, so it may also stay as it was composed."""
        height = self._picture.maps.height
        if "height" in self._picture.given:
            return Relief(height)
        return Relief(
            height, self._maps(self.composed, self._objective.near, np.random.default_rng(0)).height
        )

    def _unit(self, axis: Axis) -> float:
        """What the target does not show is left alone, since Adam would follow even the faintest slope."""
        picture = self._picture
        shown = {
            "roughness": "roughness" in picture.given or self._prepared.highlight,
            "height": "height" in picture.given or picture.light.shades,
        }
        ending = "height" if axis.name == "relief" else axis.name.rpartition("_")[2]
        return _UNITS.get(axis.name, _UNITS.get(ending, 0.25)) * shown.get(ending, True)

    def _maps(self, x: Array | Tensor, view: View, generator: np.random.Generator) -> Maps:
        values = self.space.values(x)
        return window_of(
            self._engine, values, view, generator, self._engine.depth(values, (view.columns, view.rows))
        )[0]

    def _errors(
        self, x: Array | Tensor, view: View, turn: int, generator: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        maps = self._maps(x, view, generator)
        residuals, others = self._objective.errors(maps, self._picture.light, view, turn)
        priors, unlikely = self._priors.errors(maps, view)
        return torch.cat([residuals, priors]), others + unlikely + self._problem.penalty(x)


def _tiled(problem: Problem) -> dict[str, Any]:
    """The values that ``tileable`` asks for, of those parameters that the user does not hold."""
    params = problem.shader.params if problem.options.tileable else {}
    return {
        name: bool(param.tiled) if param.kind == "bool" else param.tiled
        for name, param in params.items()
        if param.tiled is not None and name not in problem.space.fixed
    }
