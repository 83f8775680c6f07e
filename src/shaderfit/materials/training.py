"""Gradient descent on a design's weights, which also prunes it to a shader that is short and quick."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .expressions import Canvas, Expression, walk
from .objective import Objective
from .start import Design

RATE = 0.03
COLOR_RATE = 0.04
MEMORY = 0.0
CLOSE_EVERY = 2
EXACT_FROM = 0.7
SHRINK = 0.0
# The terms that are kept in all the sums together.
MOST_TERMS = 150
# What a call costs in OpenGL, in calls of `noise`, and what a material may spend besides on its structure.
_COSTS = {"noise": 1.0, "cells": 3.0, "pile": 4.0}
MOST_COST = 24.0
# When, as shares of the training, calls and then terms are pruned.
_PRUNE_CALLS, _PRUNE_TERMS = (0.15, 0.4), (0.4, 0.75)
_SAMPLES = 3


class Trainer:
    """Trains one design, a step at a time, on windows of several random samples of its fields."""

    def __init__(self, design: Design, objective: Objective, canvas: Canvas, seed: int) -> None:
        self.design, self._objective = design, objective
        self._layers = layers = design.layers
        self._generator = torch.Generator().manual_seed(seed)
        self._next_seed = 1000 + 100 * seed
        self._samples: list[tuple[Tensor, Tensor]] = []
        self._drawn = list(range(len(layers.fields)))
        self._add_sample(canvas)
        others = [layers.biases, layers.opacities, layers.paints, layers.tint, layers.outlines, layers.levels]
        groups = [{"params": [layers.weights], "lr": RATE}, {"params": others, "lr": COLOR_RATE}]
        self._optimizer = torch.optim.Adam(groups, betas=(0.8, 0.95), foreach=True)
        self._calls = [
            {item for item in walk([field.value]) if item.function in _COSTS} for field in layers.fields
        ]
        self._structural = set(walk([design.structure.piece])) if design.structure else set()
        self._first_cost, self._first_terms = self._cost(), 0
        self._recent: dict[bool, Tensor] = {}
        self._refreshed = False
        self.steps = 0
        self.losses: list[float] = []

    def step(self, progress: float) -> None:
        """One step, ``progress`` of the way through the training."""
        self._prune(progress)
        close = self.steps % CLOSE_EVERY == CLOSE_EVERY - 1
        image = self._window(close, progress >= EXACT_FROM)
        residuals, patches = self._objective.residuals(image, close), self._objective.patch_loss(image, close)
        now = residuals.detach()
        self._recent[close] = torch.lerp(now, self._recent.get(close, now), MEMORY)
        self._optimizer.zero_grad()
        (2 * self._recent[close] @ residuals + patches).backward()
        torch.nn.utils.clip_grad_norm_(self._layers.parameters(), 1.0, foreach=True)
        pace = min(1.0, (self.steps + 1) / 6) * (0.02 + 0.49 * (1 + math.cos(math.pi * progress)))
        for group, rate in zip(self._optimizer.param_groups, (RATE, COLOR_RATE), strict=True):
            group["lr"] = rate * pace
        self._optimizer.step()
        self._layers.weights.data = functional.softshrink(self._layers.weights.data, SHRINK * RATE * pace)
        self._layers.confine()
        self.steps += 1
        self.losses.append(float(now @ now + patches.detach()))

    def widen(self) -> None:
        """Draw more samples, so that the weights suit any seed."""
        while len(self._samples) < _SAMPLES:
            self._next_seed += 1
            self._add_sample(self.design.picture.canvas(self._next_seed))

    def _add_sample(self, canvas: Canvas) -> None:
        fields = self._layers.draw_fields(canvas, self._drawn)
        self._samples.append((fields, functional.avg_pool2d(fields, 2)))

    def _window(self, close: bool, exact: bool) -> Tensor:
        """A random window. Painting fields of half the size is quicker than halving the painted picture."""
        full, half = self._samples[self._random(len(self._samples))]
        factor = 2 if exact and not close else 1
        fields = full if close or exact else half
        size = [factor * length for length in self._objective.window(close)]
        top, left = (
            self._random(whole - part + 1) for whole, part in zip(fields.shape[1:], size, strict=True)
        )
        color = self._layers(fields[:, top : top + size[0], left : left + size[1]], self._drawn).color
        return functional.avg_pool2d(color, factor) if factor > 1 else color

    def _random(self, count: int) -> int:
        return int(torch.randint(count, (), generator=self._generator))

    def _saliency(self) -> Tensor:
        """How much the loss would mind losing each weight, by the size of its recent gradients."""
        layers = self._layers
        squares = self._optimizer.state[layers.weights]["exp_avg_sq"]
        return (layers.weights.detach().square() * squares * layers.kept).cpu()

    def _alive(self) -> list[int]:
        return self._layers.kept.any(0).nonzero()[:, 0].tolist()

    def _cost(self) -> float:
        calls = {call for index in self._alive() for call in self._calls[index]}
        return sum(_COSTS[call.function or ""] for call in calls - self._structural)

    def _prune(self, progress: float) -> None:
        if not self.steps:
            return
        budget = self._first_cost + _share(progress, _PRUNE_CALLS) * (MOST_COST - self._first_cost)
        while self._cost() > budget:
            self._drop_call()
        if progress >= _PRUNE_TERMS[0]:
            if not self._refreshed:
                self._refreshed, self._first_terms = True, int(self._layers.kept.sum())
                self._drawn = self._alive()
                count, self._samples = len(self._samples), []
                self.widen()
            count = round(
                self._first_terms * (MOST_TERMS / self._first_terms) ** _share(progress, _PRUNE_TERMS)
            )
            kept = self._layers.kept
            if count < kept.sum():
                saliency = self._saliency() + 1e-30 * kept.cpu()
                keep = torch.zeros(kept.numel()).scatter_(0, saliency.flatten().topk(count).indices, 1.0)
                kept.copy_(keep.view_as(kept))

    def _drop_call(self) -> None:
        alive, worth = self._alive(), self._saliency().sum(0)
        users: dict[Expression, list[int]] = {}
        for index in alive:
            for call in self._calls[index] - self._structural:
                users.setdefault(call, []).append(index)
        cheapest = min(
            users, key=lambda call: (float(worth[users[call]].sum()) / _COSTS[call.function or ""], call.text)
        )
        self._layers.kept[:, users[cheapest]] = 0


def _share(progress: float, span: tuple[float, float]) -> float:
    return min(max((progress - span[0]) / (span[1] - span[0]), 0.0), 1.0)
