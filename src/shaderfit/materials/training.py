"""Trains a material and its light: first on planes that are drawn beforehand, and then as written."""

import math
from collections import Counter
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from ..fitting.model.lighting import Light, Maps
from .daylight import NUMBERS, residuals_of, with_numbers
from .descent import Descent, mean_loss
from .design import Design
from .floors import set_floors
from .gamut import Gamut
from .mixing import basis
from .model import Material
from .objective import Objective
from .priors import Priors
from .pruning import Pruner
from .unknowns import Unknowns
from .views import View
from .windows import Drawn, Written

# The share of a step by which every weight is drawn to 0, so that planes of no use do not add speckle.
_SHRINK = 0.1
# How far a mark's colour may be from those of its substance's region, which may be darker or lighter.
_OFF_PALETTE, _DARKER, _LIGHTER = 0.015, 0.4, 1.5
# Beside another substance, and in joints, a ground keeps to this share of those colours. With the rarer
# ones, two strong colours would meet in a dull blend that has the picture's mean.
_TYPICAL = 0.6
# The units of the numbers that only the shader as written can train. It does not show its masks, so their
# thresholds rest.
_AS_WRITTEN = {"field": 1.0, "warp": 2.0, "lattice": 0.3, "coverage": 0.0}
# The unit of the rows and columns, where the pieces were not located.
_COUNT = 0.2
# Where the light's numbers are among all those that are trained.
_OF_LIGHT = slice(-len(NUMBERS), None)
# Harsh relief counts from this share of the training, since noise starts harshest and would lose the race.
_SOFTENED_FROM = 0.12
# Foreign hues count from this step. Earlier ones have many, and a fit that is cut short would end up grey.
_SETTLED = 40
# The weight of the error in the root of a substance's share.
_COVERAGE = 1.2


class Trainer:
    """One design, a step at a time."""

    def __init__(self, design: Design, objective: Objective, seed: int) -> None:
        self.design, self._objective, self._picture = design, objective, objective.picture
        self._generator = np.random.default_rng(seed)
        self._priors, self._pruner = Priors(self._picture, design.relief), Pruner(design.material)
        self.steps = 0
        self.losses: list[float] = []
        self._take(design.material, self._picture.light, {})
        self._windows: Drawn | Written = Drawn(self._unknowns, self._picture, 1000 + 100 * (seed % 10000))

    @property
    def material(self) -> Material:
        return self._unknowns.filled(self._descent.x.tolist())

    @property
    def light(self) -> Light:
        return with_numbers(self._picture.light, self._descent.x[_OF_LIGHT].tolist())

    def step(self, progress: float) -> None:
        """One step, ``progress`` of the way through the training."""
        view, turn = self._objective.view(self.steps, progress)
        errors = partial(self._errors, view=view, turn=turn, generator=self._generator, progress=progress)
        self.losses.append(self._descent.step(errors, view, progress, self._shrink))
        self._confine()
        self.steps += 1

    def prune(self, share: float) -> None:
        """Go that share of the way to the shader's size, by how much the loss would mind losing each term."""
        descent = self._descent
        worth = (descent.x / descent.units).square() * (descent.moments[1] + 1e-12)
        worth[self._floored] = math.inf
        worths = dict(zip(self._unknowns.keys, worth.tolist(), strict=False))
        self._retake(self._pruner.prune(self.material, worths, share), {})
        assert isinstance(self._windows, Drawn)
        self._windows.take(self._unknowns)

    def write(self) -> None:
        """Go on with the shader as written, in which the fields' own shapes are trained too."""
        self._retake(self.material.trimmed(), _AS_WRITTEN | {"count": _COUNT * (not self.design.located)})
        self._descent.recent.clear()
        self._windows = Written(self._unknowns)

    @torch.no_grad()
    def loss(self, windows: int = 1) -> float:
        """The mean loss far and near, on windows that are the same for every design."""
        errors = partial(self._errors, self._descent.x, generator=np.random.default_rng(0))
        return mean_loss(errors, (self._objective.quick, self._objective.near), windows)

    @torch.no_grad()
    def overview(self) -> Maps:
        """The maps over the whole picture, at half its size."""
        return self._windows.window(self._descent.x, self._objective.overview, np.random.default_rng(0)).maps

    @cached_property
    def _gamut(self) -> Gamut:
        """Without its shading, a substance of one colour is stronger than anywhere in the photograph."""
        photo, shade = self._picture.photo.color, self._picture.light.shade
        # Lifting a shadow also strengthens the noise in its hues, so those count as they were taken.
        photo = (photo if shade is None else photo * Light(shade=shade).gain(photo))[:, self._picture.shown]
        means = photo.new_tensor([each.color for each in self.design.material.all_substances()])
        return Gamut(torch.cat([photo, means.T], 1))

    def _errors(
        self, x: Tensor, view: View, turn: int, generator: np.random.Generator, progress: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        window, estimate = self._windows.window(x, view, generator), self._picture.light
        light = with_numbers(estimate, x[_OF_LIGHT].unbind())
        residuals, others = self._objective.errors(window.maps, light, view, turn)
        priors, unlikely = self._priors.errors(window.maps, view, window.joint)
        if self.steps >= _SETTLED:
            unlikely = unlikely + self._gamut.excess(window.maps.color)
        shares = zip(window.masks, self.design.shares if view.is_far else (), strict=False)
        held = [_COVERAGE * ((mask.mean() + 1e-4).sqrt() - math.sqrt(share))[None] for mask, share in shares]
        if progress >= _SOFTENED_FROM:
            unlikely = unlikely + self._priors.harshness(window.maps, view)
        if window.joint is not None and self.design.joints is not None:
            held.append(self.design.joints.residuals(window.maps, window.joint))
        return torch.cat([residuals, priors, *held, residuals_of(x[_OF_LIGHT], estimate)]), others + unlikely

    def _retake(self, material: Material, more: dict[str, float]) -> None:
        """Each number keeps what Adam knows of it."""
        before, known = self._descent, dict(zip(self._keys, self._descent.moments.T.tolist(), strict=True))
        self._take(material, self.light, more, known)
        self._descent.recent = before.recent

    def _take(
        self,
        material: Material,
        light: Light,
        more: dict[str, float],
        known: dict[tuple[int, str, int], list[float]] | None = None,
    ) -> None:
        units = replace(self.design.units, sizes={**self.design.units.sizes, **more})
        self._unknowns = unknowns = Unknowns(material, units)
        seen, self._keys = Counter[tuple[int, str]](), []
        for key in [*unknowns.keys, *((-1, name) for name in NUMBERS)]:
            self._keys.append((*key, seen[key]))
            seen[key] += 1
        new = self._picture.even.new_tensor
        self._descent = Descent(
            new([*unknowns.values, *(getattr(light, name) for name in NUMBERS)]),
            new([*unknowns.steps, *(each.unit for each in NUMBERS.values())]),
            new([*unknowns.bounds, *((each.low, each.high) for each in NUMBERS.values())]).T,
            [(known or {}).get(key, [0.0] * 3) for key in self._keys],
        )
        self._shrink = _SHRINK * new([row >= 0 and name != "" for row, name, _ in self._keys])
        places = unknowns.filled(range(len(unknowns.keys)))
        self._colors = [
            (
                new([each.ground, *(mark.color for mark in each.marks)]).long(),
                basis(each.color).inverse(),
                basis(each.color),
            )
            for each in places.all_substances()
        ]
        self._floored = set_floors(self._descent.bounds, places, self.design)

    def _confine(self) -> None:
        """Bring each colour back to its substance's own, so that no hue is invented."""
        x = self._descent.x
        for index, (places, relative, absolute) in enumerate(self._colors):
            palette = self.design.palettes[index]
            colors = x[places] @ absolute.to(x).T
            scales = (colors @ palette.T / palette.square().sum(1).clamp(min=1e-6)).clamp(_DARKER, _LIGHTER)
            scales = torch.minimum(scales, 1 / palette.amax(1).clamp(min=1e-3))
            gaps = colors[:, None] - scales[..., None] * palette
            distances = gaps.norm(dim=2)
            if self.design.shares or index:
                distances[0, int(_TYPICAL * len(palette)) + 1 :] = math.inf
            distance, nearest = distances.min(1)
            excess = 1 - _OFF_PALETTE / distance.clamp(min=_OFF_PALETTE)
            gap = gaps.gather(1, nearest[:, None, None].expand(-1, 1, 3))[:, 0]
            x[places] = (colors - excess[:, None] * gap) @ relative.to(x).T
