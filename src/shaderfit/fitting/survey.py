"""What probing a shader tells about its parameters, before the search begins."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .lens import Box, Lens, mosaic, window
from .space import Array, Space
from .target import Target

_BASES = 8
# An axis whose basin is narrower than this share of its range has many.
_SHARP = 0.12
_LADDER = np.array([1 / 512, 1 / 128, 1 / 32, 1 / 8, 0.4])
# Colours that give each of the first three colour parameters a channel of its own. They keep clear of 0 and
# 1, so that a shader which brightens or darkens them does not clamp.
_PROBES = 0.15 + 0.5 * np.array(
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]]
)


@dataclass(frozen=True)
class Survey:
    """Each array but the last has an entry for every axis.

    Attributes:
        paint: A channel of a colour, by its hint or its behaviour.
        linear: The picture is linear in it.
        overlay: The strength of a layer that no other parameter moves, such as grain or a vignette.
        width: The share of its range over which the picture forgets where it was: the size of a basin.
        steps: A first difference step.
        blank: A point whose colours are the probes and whose overlays are off.
        anchor: The place, in fractions of the box from its top left, where the picture depends least on the
            parameters. A small window there has the widest basins.
    """

    paint: Array
    linear: Array
    overlay: Array
    width: Array
    steps: Array
    blank: Array
    anchor: Array

    @property
    def sharp(self) -> Array:
        """The axes with many basins: frequencies, angles and phases."""
        sharp: Array = (self.width < _SHARP) & ~self.linear
        return sharp

    def blanked(self, x: Array) -> Array:
        return np.where(self.paint | self.overlay, self.blank, x)


def survey(space: Space, target: Target, box: Box, random: np.random.Generator) -> Survey:
    """Probe each axis from a few random points."""
    lens = window(target, box, 20, 1, random)
    bases = space.confine(random.uniform(0.15, 0.85, (_BASES, space.dim)))
    blank = space.confine(space.unit(np.zeros(space.dim)))
    paint = _set_probes(space, blank, _colors(space, _sweep(space, lens, bases, (0.1, 0.5, 0.9))))
    bases = np.where(paint, blank, bases)

    cells = _sweep(space, lens, bases, (0.1, 0.5, 0.9))
    linear = _is_linear(cells) & ~space.whole & ~space.periodic
    overlay = linear & ~paint & _is_overlay(space, lens, bases, blank, cells[:, 2] - cells[:, 0])
    bases = np.where(overlay, blank, bases)

    change = _changes(space, lens, bases)
    energy = change.mean((2, 3)).cpu().numpy()
    width = np.array([_reaching(row, 0.5 * row.max()) for row in energy])
    variance = float(_shade(space, lens, bases).var(-1, correction=0).mean())
    steps = np.array([_reaching(row, min(0.1 * variance, 0.15 * row.max())) for row in energy])
    anchor = _calmest(change, (width < _SHARP) & ~linear & ~space.whole, lens, 3)
    return Survey(paint, linear | paint, overlay, width, np.minimum(steps, 0.15), blank, anchor)


def anchor_for(space: Space, lens: Lens, bases: Array, axes: Array) -> Array:
    """The anchor for a search over some ``axes``, when the others are as they are in ``bases``."""
    return _calmest(_changes(space, lens, bases), axes, lens, 9)


def without_overlays(space: Space, found: Survey, target: Target, random: np.random.Generator) -> Target:
    """The target less the best multiple of each overlay, which would otherwise hide faint geometry."""
    axes = np.flatnonzero(found.overlay)
    if not len(axes):
        return target
    lens = mosaic(target, Box(0, 0, target.width, target.height), 1, side=max(target.width, target.height))
    base = np.where(found.paint, 0.5, found.blanked(space.confine(random.uniform(0.3, 0.7, space.dim))))
    points = np.repeat(base[None], 1 + len(axes), 0)
    points[1 + np.arange(len(axes)), axes] += np.where(base[axes] > 0.5, -0.3, 0.3)
    grey = _shade(space, lens, points).mean(1)
    layers = grey[1:] - grey[:1]
    layers = layers - lens.average(layers)[:, None]
    weighted = layers if lens.weight is None else layers * lens.weight
    gram, cross = ((weighted @ other.T).cpu().double().numpy() for other in (layers, lens.image))
    amounts = layers.new_tensor(np.linalg.lstsq(gram, cross, rcond=1e-6)[0])
    return Target(target.image - (amounts.T @ layers).view_as(target.image), target.weight, target.size)


def _shade(space: Space, lens: Lens, x: Array) -> Tensor:
    """``(..., 3, N)``, with anything that is not a number drawn black."""
    cells = lens.shade(space, x.reshape(math.prod(x.shape[:-1]), space.dim))[:, :3]
    return cells.nan_to_num(0.0, 0.0, 0.0).clamp(-1e6, 1e6).reshape(*x.shape[:-1], 3, lens.cells)


def _sweep(space: Space, lens: Lens, bases: Array, places: tuple[float, ...]) -> Tensor:
    """Each axis at each place from each base: ``(dim, places, bases, 3, N)``."""
    own = np.eye(space.dim, dtype=bool)[:, None, None]
    return _shade(space, lens, np.where(own, np.array(places)[:, None, None], bases))


def _changes(space: Space, lens: Lens, bases: Array) -> Tensor:
    """The squared change that each step of the ladder makes: ``(dim, steps, bases, N)``."""
    moves = _LADDER[:, None, None] * np.where(bases > 0.5, -1.0, 1.0)
    moved = bases + np.eye(space.dim)[:, None, None] * moves
    return (_shade(space, lens, moved) - _shade(space, lens, bases)).square_().mean(3)


def _is_linear(cells: Tensor) -> Array:
    bend = (cells[:, 0] - 2 * cells[:, 1] + cells[:, 2]).square_().sum((1, 2, 3))
    return (bend < 0.02 * (cells[:, 2] - cells[:, 0]).square_().sum((1, 2, 3))).cpu().numpy()


def _colors(space: Space, cells: Tensor) -> list[Array]:
    """The axes of each colour: three that are hinted so, or that each feed their own channel linearly."""
    effect = (cells[:, 2] - cells[:, 0]).square_().sum((1, 3)).cpu().numpy()
    linear, colors = _is_linear(cells), []
    for first, axis in enumerate(space.axes):
        shape = axis.param.shape
        if shape and shape[-1] in (3, 4) and axis.component % shape[-1] == 0 and not space.whole[first]:
            axes = first + np.arange(3)
            apart = (np.diag(effect[axes]) > 0.9 * effect[axes].sum(1)).all() and linear[axes].all()
            if axis.param.color or apart:
                colors.append(axes)
    return colors


def _set_probes(space: Space, point: Array, colors: list[Array]) -> Array:
    paint = np.zeros(space.dim, bool)
    for number, axes in enumerate(colors):
        paint[axes] = True
        probe = np.ones(space.dim)
        probe[axes] = _PROBES[number % len(_PROBES)]
        point[axes] = np.where(space.bounded, probe, space.unit(probe))[axes]
    return paint


def _is_overlay(space: Space, lens: Lens, bases: Array, off: Array, effect: Tensor) -> Array:
    """Whether an axis draws the same from every base, and leaves the rest in view when it is off."""
    grey = effect.mean(2)
    grey = grey - grey.mean(-1, keepdim=True)
    alike = (grey / (grey.norm(dim=-1, keepdim=True) + 1e-4)).mean(1).square().sum(-1)

    def variety(cells: Tensor) -> Tensor:
        return (cells - cells.mean(-1, keepdim=True)).var(-3).mean((-2, -1))

    without = _shade(space, lens, np.where(np.eye(space.dim, dtype=bool)[:, None], off, bases))
    overlay: Tensor = (alike > 0.6) & (variety(without) > 0.6 * variety(_shade(space, lens, bases)))
    return overlay.cpu().numpy()


def _reaching(energy: Array, level: float) -> float:
    """The step at which the change first reaches ``level``."""
    if not level > 0:
        return 1.0
    rising = np.log(np.maximum.accumulate(energy) + 1e-6 * level)
    return float(np.exp(np.interp(math.log(level), rising, np.log(_LADDER))))


def _calmest(change: Tensor, axes: Array, lens: Lens, side: int) -> Array:
    """Of ``side``² places, the one where small steps along ``axes`` upset the picture least."""
    change = change[torch.from_numpy(axes).to(change.device)]
    shares = change[:, :3] / (change[:, 3:].mean((1, 2, 3), True) + 1e-12)
    upset = shares.sum((0, 1, 2)).reshape(lens.shape).cpu().numpy()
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
