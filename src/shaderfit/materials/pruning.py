"""Cuts a design down, in the course of training, to a shader that is short and quick."""

import torch
from torch import Tensor

from .expressions import Expression, walk
from .start import Design

# The terms that are kept in all the sums together, and how many more for each map of the target.
_MOST_TERMS, _TERMS_PER_MAP = 170, 24
# What a call costs in OpenGL, in calls of `noise`, and what a material may spend besides on its structure.
_COSTS = {"noise": 1.0, "cells": 3.0, "pile": 4.0}
_MOST_COST = 26.0
# These two functions are a fifth of the text, so each must hold this share of the saliency to stay in it.
_LONG, _WORTH_ITS_TEXT = ("pile", "cells"), 0.05
# What each term of a motif takes from that.
_WAVE_COST = 0.06
# When, as shares of the training, calls and then terms are pruned.
CALLS, TERMS = (0.15, 0.4), (0.4, 0.75)


class Pruner:
    def __init__(self, design: Design) -> None:
        self._layers = design.layers
        self._structural = set(walk([design.structure.piece])) if design.structure else set()
        self._calls = [
            {item for item in walk([field.value]) if item.function in _COSTS} - self._structural
            for field in design.layers.fields
        ]
        maps = sum(map is not None for map in (design.picture.height, design.picture.roughness))
        self._most_terms = _MOST_TERMS + maps * _TERMS_PER_MAP
        waves = sum(item.function == "wave" for item in walk(field.value for field in design.layers.fields))
        self._most_cost = max(_MOST_COST - _WAVE_COST * waves, _MOST_COST / 2)
        self._first_cost, self._first_terms = self._cost(), 0

    def prune(self, progress: float, saliency: Tensor) -> None:
        """``saliency`` is how much the loss would mind losing each weight."""
        kept = self._layers.kept
        budget = self._first_cost + _share(progress, CALLS) * (self._most_cost - self._first_cost)
        while self._cost() > budget:
            self._drop_call((saliency * kept).sum(0).cpu())
        if progress >= TERMS[0]:
            if not self._first_terms:
                self._drop_functions((saliency * kept).sum(0).cpu())
                self._first_terms = int(kept.sum())
            count = round(
                self._first_terms * (self._most_terms / self._first_terms) ** _share(progress, TERMS)
            )
            if count < kept.sum():
                best = ((saliency + 1e-30) * kept).flatten().topk(count).indices
                kept.copy_(torch.zeros_like(kept).flatten().scatter_(0, best, 1.0).view_as(kept))

    def _cost(self) -> float:
        calls = {call for index in self._layers.alive() for call in self._calls[index]}
        return sum(_COSTS[call.function or ""] for call in calls)

    def _drop_functions(self, worth: Tensor) -> None:
        for function in (name for name in _LONG if all(item.function != name for item in self._structural)):
            users = [
                i for i, calls in enumerate(self._calls) if any(call.function == function for call in calls)
            ]
            if worth[users].sum() < _WORTH_ITS_TEXT * worth.sum():
                self._layers.kept[:, users] = 0

    def _drop_call(self, worth: Tensor) -> None:
        users: dict[Expression, list[int]] = {}
        for index in self._layers.alive():
            for call in self._calls[index]:
                users.setdefault(call, []).append(index)
        cheapest = min(
            users, key=lambda call: (float(worth[users[call]].sum()) / _COSTS[call.function or ""], call.text)
        )
        self._layers.kept[:, users[cheapest]] = 0


def _share(progress: float, span: tuple[float, float]) -> float:
    return min(max((progress - span[0]) / (span[1] - span[0]), 0.0), 1.0)
