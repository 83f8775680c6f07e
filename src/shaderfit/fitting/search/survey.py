"""What probing a shader tells about its parameters, before the search begins."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..model.channels import first_only
from ..model.probing import draw, effects, find_colors, flags, nudged
from ..model.sampling import Box, Sampling, jittered, patches
from ..model.space import Array, Space
from ..target import Target

# Random points to probe from. Numbers written inline stay near their values, where fewer tell as much.
_BASES, _INLINE_BASES = 8, 3
# An axis that did nothing is tried from this many more, since a menu may have hidden it.
_SECOND_LOOK = 48
# An axis whose basin is narrower than this share of its range has many.
_SHARP = 0.12
_LADDER = np.array([1 / 512, 1 / 128, 1 / 32, 1 / 8, 0.4])
# Any step measures a linear axis. This one is far above rounding, and seldom reaches a clamp.
_LINEAR_STEP = 0.03
# An overlay draws at least this share alike from every base, and this share of the rest is left without it.
_OVERLAY = 0.6
# A correlation of this many standard errors is no accident.
_BEYOND_CHANCE = 8.0
# Colours that give each of the first three colour parameters a channel of its own. They keep clear of 0 and
# 1, so that a shader which brightens or darkens them does not clamp.
_PROBES = 0.15 + 0.5 * np.array(
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]]
)


@dataclass(frozen=True)
class Survey:
    """Each array but the last has an entry for every axis.

    Attributes:
        color: A channel of a colour, by its hint or its behaviour.
        linear: The picture is linear in it.
        overlay: The strength of a layer that no other parameter moves, such as grain or a vignette.
        unused: It changed nothing, from any point.
        width: The share of its range over which the picture forgets where it was: the size of a basin.
        steps: A first difference step.
        neutral: A point whose colours are the probes, unless they are written inline, with its overlays off.
        anchor: The place, in fractions of the box from its top left, where the picture depends least on the
            parameters. A small window there has the widest basins.
    """

    color: Array
    linear: Array
    overlay: Array
    unused: Array
    width: Array
    steps: Array
    neutral: Array
    anchor: Array

    @property
    def sharp(self) -> Array:
        """The axes with many basins: frequencies, angles and phases."""
        sharp: Array = (self.width < _SHARP) & ~self.linear
        return sharp

    def neutralised(self, x: Array) -> Array:
        return np.where(self.color | self.overlay, self.neutral, x)


def survey(space: Space, target: Target, box: Box, random: np.random.Generator) -> Survey:
    """Probe each axis from a few random points."""
    sampling, every = jittered(target, box, 20, 1, random), np.arange(space.dim)
    bases = random.uniform(0.15, 0.85, (_INLINE_BASES if space.inline.any() else _BASES, space.dim))
    bases = space.confine(np.where(space.inline, space.start + 0.05 * (bases - 0.5), bases))
    colors = find_colors(space, sampling, bases)
    color, neutral = flags(space, colors), _neutral(space, colors)
    bases = np.where(color, neutral, bases)

    effect, linear = effects(space, sampling, bases, every)
    linear &= ~space.whole & ~space.periodic
    overlay = linear & ~color & ~space.inline
    overlay[overlay] = _is_overlay(space, sampling, bases, neutral, np.flatnonzero(overlay), effect)
    bases = np.where(overlay, neutral, bases)

    change = _changes(space, sampling, bases, every)
    energy = change.mean((2, 3)).cpu().numpy()
    width, steps = _basins(energy, float(draw(space, sampling, bases).var(-1, correction=0).mean()))
    steps = np.where(linear | color, _LINEAR_STEP, steps)
    sharp = torch.from_numpy((width < _SHARP) & ~linear & ~space.whole).to(change.device)
    unused = _unused(space, jittered(target, box, 20, 1, random), ~energy.any(1) & ~linear, random)
    anchor = _calmest(change[sharp], sampling, 3)
    return Survey(color, linear | color, overlay, unused, width, steps, neutral, anchor)


def narrowed(found: Survey, space: Space, sampling: Sampling, x: Array) -> Survey:
    """The survey, with any basin that is narrower at ``x``. A speed, for one, does nothing at time 0."""
    energy = _changes(space, sampling, x[None], np.arange(space.dim)).mean((2, 3)).cpu().numpy()
    width, steps = _basins(energy, float(draw(space, sampling, x).var(-1, correction=0).mean()))
    narrower = (width < found.width / 2) & ~found.linear
    return replace(
        found,
        width=np.where(narrower, width, found.width),
        steps=np.where(narrower, np.minimum(steps, found.steps), found.steps),
        unused=found.unused & ~energy.any(1),
    )


def anchor_for(space: Space, sampling: Sampling, bases: Array, axes: Array) -> Array:
    """The anchor for a search over the flagged ``axes``, when the others are as they are in ``bases``."""
    return _calmest(_changes(space, sampling, bases, np.flatnonzero(axes)), sampling, 9)


def without_overlays(space: Space, found: Survey, target: Target, random: np.random.Generator) -> Target:
    """The target less the best multiple of each overlay, which would otherwise hide faint geometry."""
    axes = np.flatnonzero(found.overlay)
    if not len(axes):
        return target
    whole = patches(first_only(target), Box(0, 0, target.width, target.height), 1, max(target.image.shape))
    base = np.where(found.color, 0.5, found.neutralised(space.confine(random.uniform(0.3, 0.7, space.dim))))
    layers = (draw(space, whole, nudged(base, axes, np.array([0.3]))[:, 0]) - draw(space, whole, base)).mean(
        1
    )
    layers = layers - whole.average(layers)[:, None]
    weighted = layers if whole.weight is None else layers * whole.weight
    gram, cross = ((weighted @ other.T).cpu().double().numpy() for other in (layers, whole.image))
    amounts = layers.new_tensor(np.linalg.lstsq(gram, cross, rcond=1e-6)[0])
    return replace(target, image=target.image - (amounts.T @ layers).view_as(target.image))


def shows_own_grain(target: Target, bare: Target) -> bool:
    """Whether the finest detail of the overlays is in the target, which shows that the shader drew it."""
    found, layers = (
        image.mean(0).diff(dim=0).diff(dim=1).flatten() for image in (target.image, target.image - bare.image)
    )
    correlation = float(torch.cosine_similarity(found, layers, 0))
    return correlation * math.sqrt(len(found)) > _BEYOND_CHANCE


def _changes(space: Space, sampling: Sampling, bases: Array, axes: Array) -> Tensor:
    """The squared change that each step of the ladder makes: ``(axes, steps, bases, N)``."""
    return (
        (draw(space, sampling, nudged(bases, axes, _LADDER)) - draw(space, sampling, bases)).square_().mean(3)
    )


def _unused(space: Space, sampling: Sampling, suspects: Array, random: np.random.Generator) -> Array:
    unused = suspects.copy()
    if unused.any():
        bases, others = space.confine(random.random((2, _SECOND_LOOK, space.dim)))
        bases = np.where(space.inline & (random.random(bases.shape) > 0.2), space.start, bases)
        here = draw(space, sampling, bases)
        for axis in np.flatnonzero(suspects):
            there = draw(space, sampling, np.where(np.arange(space.dim) == axis, others, bases))
            unused[axis] = torch.equal(here, there)
    return unused


def _neutral(space: Space, colors: list[Array]) -> Array:
    point = space.confine(space.unit(np.zeros(space.dim)))
    for number, axes in enumerate(colors):
        probe = np.ones(space.dim)
        probe[axes] = _PROBES[number % len(_PROBES)]
        point[axes] = np.where(space.bounded, probe, space.unit(probe))[axes]
    return np.where(space.inline, space.start, point)


def _is_overlay(
    space: Space, sampling: Sampling, bases: Array, off: Array, axes: Array, effect: Tensor
) -> Array:
    """Whether each axis draws the same from every base, and leaves the rest in view when it is off."""
    grey = effect[torch.from_numpy(axes).to(effect.device), :, :3].mean(2)
    grey = grey - grey.mean(-1, keepdim=True)
    alike = (grey / (grey.norm(dim=-1, keepdim=True) + 1e-4)).mean(1).square().sum(-1)

    def variety(x: Array) -> Tensor:
        cells = draw(space, sampling, x)
        cells = cells - cells.mean(-1, keepdim=True)
        return (cells - cells.mean(-3, keepdim=True)).square().mean((-3, -2, -1))

    without = np.where((axes[:, None] == np.arange(space.dim))[:, None], off, bases)
    return np.asarray(((alike > _OVERLAY) & (variety(without) > _OVERLAY * variety(bases))).cpu())


def _basins(energy: Array, variance: float) -> tuple[Array, Array]:
    """The width and the first difference step of each axis, from its changes along the ladder."""
    width = np.array([_reaching(row, 0.5 * row.max()) for row in energy])
    steps = np.array([_reaching(row, min(0.1 * variance, 0.15 * row.max())) for row in energy])
    return width, np.minimum(steps, 0.15)


def _reaching(energy: Array, level: float) -> float:
    """The step at which the change first reaches ``level``."""
    if not level > 0:
        return 1.0
    rising = np.log(np.maximum.accumulate(energy) + 1e-6 * level)
    return float(np.exp(np.interp(math.log(level), rising, np.log(_LADDER))))


def _calmest(change: Tensor, sampling: Sampling, side: int) -> Array:
    """Of ``side``² places, the one where the small steps of the ladder upset the picture least."""
    shares = change[:, :3] / (change[:, 3:].mean((1, 2, 3), True) + 1e-12)
    upset = shares.sum((0, 1, 2)).reshape(sampling.shape).cpu().numpy()
    places = np.array([(x, y) for y in np.linspace(1, 0, side) for x in np.linspace(0, 1, side)])
    rows, columns = ((np.arange(count) + 0.5) / count for count in upset.shape)
    scores = []
    for x, y in places:
        near = np.exp(-((columns - x) ** 2 + (rows[:, None] - y) ** 2) / (2 * 0.2**2))
        scores.append((upset * near).sum() / near.sum())
    # The middle wins a near tie, since a window there grows evenly.
    scores[len(places) // 2] = 0.85 * scores[len(places) // 2] - 1e-12
    place: Array = places[np.argmin(scores)]
    return place
