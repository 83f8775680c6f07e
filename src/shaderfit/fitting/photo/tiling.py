"""Making a fitted material repeat without a seam."""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import torch

from ..model.space import Array, Space
from ..solvers.domain import along

# The side of the pictures that are compared: a prime, so that their pixels fall in step with no count.
_WIDTH = 61
_DIRECTIONS = ((1.0, 0.0), (0.0, 1.0))
# The share of pixels that may differ between tiles: rounding flips those that lie exactly on an edge.
_SEAMLESS = 0.001
# The agreement of the spectra that a whole count may lose, in a shader that would tile without one.
_SNAP_SLACK = 0.08
# A seam is closed by scans of so many values, each comparing copies that lie so many tiles apart. The first
# is fine enough to find the narrow dip; each of the others brackets the last result about 7 times tighter.
_SCANS = ((1, 241), (1, 17), (7, 17), (49, 17), (343, 17), (2401, 17))
# The first reaches this far, and prefers the nearer of two dips by this much for each unit.
_REACH, _PULL = 0.3, 0.5
# Each later scan reaches this many steps of the one before, so a dip between two values is still inside.
_OVERLAP = 2.3

Params = dict[str, Any]


def seam(space: Space, points: Array, aspect: float, shift: tuple[float, float]) -> Array:
    """For each point, the share of pixels that change by over 1/255 when the picture moves by ``shift``."""
    values = space.values(points)
    moved = values.floats.new_tensor([[[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]]])
    size = max(1, round(_WIDTH * aspect**0.5)), max(1, round(_WIDTH / aspect**0.5))
    with torch.no_grad():
        here, there = (
            space.shader.engine.render(replace(values, placement=placement), *size, edge_gradients=False)
            for placement in (None, moved)
        )
    return np.asarray(((here - there).abs().amax(1) > 1 / 255).float().mean((1, 2)).cpu().numpy())


def tiles(space: Space, params: Params, aspect: float) -> bool:
    """Whether the shader, given ``params``, is the same one tile across and one tile up."""
    held = space.holding(params)
    return all(seam(held, held.start, aspect, shift)[0] <= _SEAMLESS for shift in _DIRECTIONS)


def level_values(space: Space) -> Params:
    """What the ``tiled`` hint asks of the free floats, which is to remove a rotation."""
    params = {axis.name: axis.param for axis in space.axes if axis.param.kind == "float"}
    return {name: np.full(p.shape, p.tiled).tolist() for name, p in params.items() if p.tiled is not None}


def snap(space: Space, params: Params, aspect: float, cost: Callable[[Params], float] | None) -> Params:
    """The values that the ``tiled`` and ``repeats`` hints ask for, leaving out what the user fixed.

    A shader may round its own counts, as a turned lattice must. If it tiles anyway, a count is snapped only
    where that does not raise ``cost``.
    """
    hinted = {name: param for name, param in space.shader.params.items() if name not in space.fixed}
    held = {
        name: np.full(param.shape, param.tiled).astype(_TYPES[param.kind]).tolist()
        for name, param in hinted.items()
        if param.tiled is not None
    }
    counts = [
        name for name, param in hinted.items() if param.repeats and not param.fixed and name not in held
    ]
    for name in sorted(counts, key=lambda name: -(hinted[name].repeats or 0)):
        param, current = hinted[name], {**params, **held}
        step = param.repeats or 1
        low = -np.inf if param.low is None else np.ceil(param.low / step)
        high = np.inf if param.high is None else np.floor(param.high / step)
        whole = step * np.clip(np.round(np.array(params[name]) / step), low, max(low, high)) + 0.0
        held[name] = whole.astype(_TYPES[param.kind]).tolist()
        if cost and tiles(space, current, aspect) and cost({**params, **held}) > cost(current) + _SNAP_SLACK:
            held[name] = params[name]
    return held


_TYPES = {"float": float, "int": int, "uint": int, "bool": bool}


def close_seams(space: Space, x: Array, axes: Array, aspect: float) -> Params:
    """For a shader whose hints do not make it tile: nearby values of some of ``axes`` that do, if any."""
    for directions in permutations(_DIRECTIONS):
        point, used = x, []
        for count, shift in enumerate(directions, 1):
            if seam(space, point, aspect, shift)[0] <= _SEAMLESS:
                continue
            closed = [(_close(space, point, axis, aspect, shift), axis) for axis in axes if axis not in used]
            closed = [
                (found, axis)
                for found, axis in closed
                if all(seam(space, found, aspect, done)[0] <= _SEAMLESS for done in directions[:count])
            ]
            if not closed:
                break
            point, axis = min(closed, key=lambda item: float(np.abs(item[0] - x).sum()))
            used.append(axis)
        else:
            params = space.params(point)
            return {space.axes[axis].name: params[space.axes[axis].name] for axis in used}
    return {}


def _close(space: Space, x: Array, axis: int, aspect: float, shift: tuple[float, float]) -> Array:
    """Home in on a value that closes one seam. A copy that is further away magnifies what error is left."""
    reach, pull = _REACH, _PULL
    for tiles_apart, count in _SCANS:
        offsets = np.linspace(-reach, reach, count)
        points = space.confine(along(x, axis, x[axis] + offsets))
        errors = seam(space, points, aspect, (shift[0] * tiles_apart, shift[1] * tiles_apart))
        errors = errors / max(float(np.median(errors)), 1e-6) + pull * np.abs(offsets)
        x = points[np.flatnonzero(errors == errors.min())].mean(0)
        reach, pull = _OVERLAP * reach / (count - 1), 0.0
    physical = space.physical(x)
    if abs(physical[axis] - round(physical[axis], 2)) < 2e-4:
        physical[axis] = round(physical[axis], 2)
    return space.unit(physical)
