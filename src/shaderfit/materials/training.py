"""Gradient descent on a design's weights."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from . import pruning
from .adam import Adam
from .objective import Objective, View, subject_distance
from .picture import halved
from .start import Design

# Adam's largest steps, for the weights of standardised fields and for all else.
_RATE, _COLOR_RATE = 0.05, 0.06
# The share of earlier windows in the error that is descended. With none, a window's chance difference from
# the target would count against the material, and broad patches would be trained away.
_MEMORY = 0.6
# From this share of the training on, the half-size view is a true reduction of the full-size picture.
_EXACT_FROM = 0.8
# The share of a step by which every weight is drawn to 0, so that fields of no use do not add speckle.
_SHRINK = 0.1
# The samples of the fields that training alternates between, so that the weights suit any seed.
_SAMPLES = 3


class Trainer:
    """Trains one design, a step at a time, on windows of random samples of its fields.

    Attributes:
        which: The fields that are still drawn.
    """

    def __init__(self, design: Design, fields: Tensor, objective: Objective, seed: int) -> None:
        self.design, self._objective = design, objective
        self._layers = layers = design.layers
        self._generator = torch.Generator().manual_seed(seed)
        self._next_seed = 1000 + 100 * (seed % 10000)
        self._samples = [(fields, halved(fields))]
        self.which = list(range(len(layers.fields)))
        others = [layers.biases, layers.opacities, layers.paints, layers.tint, layers.outlines, layers.levels]
        self._of_weights, self._of_others = Adam([layers.weights]), Adam(others)
        self._pruner = pruning.Pruner(design)
        self._recent: dict[View, Tensor] = {}
        self.steps = 0
        self.losses: list[float] = []

    @property
    def fields(self) -> Tensor:
        """One sample of the fields ``which``."""
        return self._samples[0][0]

    def step(self, progress: float) -> None:
        """One step, ``progress`` of the way through the training."""
        self.prune(progress)
        if progress >= pruning.TERMS[0] and len(self._samples) < _SAMPLES:
            self._redraw()
        views = self._objective.views
        view = views[self.steps % len(views)]
        planes = self._window(view, progress >= _EXACT_FROM)
        residuals, patches = self._objective.residuals(planes, view), self._objective.patch_loss(planes, view)
        now = residuals.detach()
        self._recent[view] = torch.lerp(now, self._recent.get(view, now), _MEMORY)
        (2 * self._recent[view] @ residuals + patches).backward()
        torch.nn.utils.clip_grad_norm_(self._layers.parameters(), 1.0, foreach=True)
        pace = min(1.0, (self.steps + 1) / 6) * (0.02 + 0.49 * (1 + math.cos(math.pi * progress)))
        self._of_weights.step(_RATE * pace)
        self._of_others.step(_COLOR_RATE * pace)
        self._layers.weights.data = functional.softshrink(self._layers.weights.data, _SHRINK * _RATE * pace)
        self._layers.confine()
        self.steps += 1
        self.losses.append(float(now @ now + patches.detach()))

    @torch.no_grad()
    def reshape(self, settings: dict[str, float]) -> None:
        """Set the controls of a sketch's structure, and draw its fields again."""
        assert self.design.look is not None
        self.design.settings.clear()
        self.design.settings.update(settings)
        own = list(range(len(self.design.look.fields)))
        full, half = self._samples[0]
        full[own] = self._layers.draw_fields(self.design.canvas(self.design.seed), own)
        half[own] = halved(full[own])

    def prune(self, progress: float) -> None:
        """By how much the loss would mind losing each weight, going by the size of its recent gradients."""
        weights = self._layers.weights
        squares = self._of_weights.squares[0] if self.steps else 1.0
        self._pruner.prune(progress, weights.detach().square() * squares)

    @torch.no_grad()
    def loss(self, windows: int = 1) -> float:
        """The mean loss over the views, on windows that are the same for every design."""
        generator, self._generator = self._generator, torch.Generator().manual_seed(0)
        total = 0.0
        for view in self._objective.views:
            planes = [self._window(view, False) for _ in range(windows)]
            residuals = torch.stack([self._objective.residuals(item, view) for item in planes]).mean(0)
            total += float(residuals @ residuals + self._objective.patch_loss(torch.cat(planes, 2), view))
        self._generator = generator
        return total / len(self._objective.views)

    @torch.no_grad()
    def strangeness(self) -> float:
        """The distance from the target's subject, which choices between designs add to the loss."""
        network, picture = self._objective.network, self.design.picture
        if network is None:
            return 0.0
        color = self._layers(self.fields, self.which).color
        return subject_distance(network, color, picture.color, picture.shown[None].float())

    def _redraw(self) -> None:
        """Draw the fields that are left, for more seeds, with joints as wide as training has made them."""
        self._settle_joints()
        look = self.design.look
        which, samples = sorted({*self._layers.alive(), *range(len(look.fields) if look else 0)}), []
        for _ in range(_SAMPLES):
            self._next_seed += 1
            fields = self._layers.draw_fields(self.design.canvas(self._next_seed), which)
            samples.append((fields, halved(fields)))
        self.which, self._samples = which, samples

    @torch.no_grad()
    def _settle_joints(self) -> None:
        design, layers = self.design, self._layers
        if design.structure is None or design.look is None or design.look.joint is None:
            return
        share, short = design.look.joint[0], design.structure.size[1]
        gain = -float(
            layers.weights[layers.mask_row(layers.joint), layers.fields.index(design.look.fields["inside"])]
        )
        if gain > 0.1:
            gain /= design.look.softness
            width = min(max(share.default + 2 * float(layers.biases[layers.joint]) / gain / short, 0.0), 0.6)
            layers.biases[layers.joint] -= (width - share.default) * short / 2 * gain
            design.settings[share.text] = width

    def _window(self, view: View, exact: bool) -> Tensor:
        """A random window. Painting fields of half the size is quicker than halving the painted picture."""
        full, half = self._samples[self._random(len(self._samples))]
        factor = 2 if exact and view is View.WHOLE else 1
        fields = half if view is View.WHOLE and not exact else full
        size = [factor * length for length in self._objective.window(view)]
        top, left = (
            self._random(whole - part + 1) for whole, part in zip(fields.shape[1:], size, strict=True)
        )
        painted = self._layers(fields[:, top : top + size[0], left : left + size[1]], self.which)
        planes = torch.cat([painted.color, painted.surface]) if self._objective.mapped else painted.color
        return planes if factor == 1 else halved(planes)

    def _random(self, count: int) -> int:
        return int(torch.randint(count, (), generator=self._generator))
