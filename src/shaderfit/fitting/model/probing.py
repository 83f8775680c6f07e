"""Learning what an axis does by moving it."""

import math

import numpy as np
from torch import Tensor

from .sampling import Sampling
from .space import Array, Space

# The share of an axis's effect that may be curvature, or lie in other channels, for it to count as none.
_STRAIGHT, _LEAK = 0.02, 0.1


def nudged(x: Array, axes: Array, steps: Array) -> Array:
    """Points ``(axes, steps, ..., dim)``: ``x`` moved along each axis by each step, towards the middle."""
    own = (axes[:, None] == np.arange(x.shape[-1])).reshape(len(axes), *[1] * x.ndim, x.shape[-1])
    points: Array = x + own * np.multiply.outer(steps, np.where(x > 0.5, -1.0, 1.0))
    return points


def draw(space: Space, sampling: Sampling, x: Array, clip: bool = True) -> Tensor:
    """The cells ``(..., C, N)`` of points ``(..., dim)``. A point at which the shader never ends is black."""
    cells = sampling.shade(space, x.reshape(math.prod(x.shape[:-1]), space.dim), clip)
    return cells.nan_to_num_(0.0).reshape(*x.shape[:-1], *cells.shape[1:])


def effects(space: Space, sampling: Sampling, bases: Array, axes: Array) -> tuple[Tensor, Array]:
    """The change over most of each axis, ``(axes, bases, C, N)``, and whether it is linear."""
    own = (axes[:, None] == np.arange(space.dim))[:, None]
    low, middle, high = (draw(space, sampling, np.where(own, at, bases), False) for at in (0.1, 0.5, 0.9))
    bend, effect = (low - 2 * middle + high).square_().sum((1, 2, 3)), high - low
    return effect, (bend < _STRAIGHT * effect.square().sum((1, 2, 3))).cpu().numpy()


def find_colors(space: Space, sampling: Sampling, bases: Array) -> list[Array]:
    """The axes of each colour: three that are hinted so, or that each feed their own channel linearly."""
    colors = []
    for name, param in space.shader.params.items():
        own, shape = space.indices(name), param.shape
        if not (len(own) and param.kind == "float" and shape[-1:] in ((3,), (4,))):
            continue
        triples = own.reshape(-1, shape[-1])[:, :3]
        # The items of an array are alike, so a few of them speak for all.
        if param.color or any(_is_color(space, sampling, bases, axes) for axes in triples[:4]):
            colors += list(triples)
    return colors


def _is_color(space: Space, sampling: Sampling, bases: Array, axes: Array) -> bool:
    effect, linear = effects(space, sampling, bases, axes)
    energy = effect[:, :, :3].square().sum((1, 3)).cpu().numpy()
    return bool(linear.all() and (np.diag(energy) > (1 - _LEAK) * energy.sum(1)).all())


def flags(space: Space, groups: list[Array]) -> Array:
    """A flag for each axis that is in one of the groups."""
    return np.isin(np.arange(space.dim), np.concatenate([np.arange(0), *groups]))
