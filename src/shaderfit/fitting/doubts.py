"""Which fitted values should not be trusted."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .model.probing import nudged
from .model.sampling import Sampling, every_pixel, jittered, scanlines, visible_box
from .model.space import Array, Space
from .problem import Problem, Solution
from .search.objectives import PixelError
from .solvers.least_squares import LevenbergMarquardt, Population

# A change of a tenth of an 8-bit level.
_INVISIBLE = 1.5e-7
_MOVES = 0.2 / 3.0 ** np.arange(6, -1, -1)
# A descent for each axis costs the square of their number, so more than these are judged by their slopes.
_MOST_DESCENTS = 40
# By their slopes, the others make up for an axis if they leave less than this share of its effect.
_IMITATED = 1e-4


def on_bounds(space: Space, params: Mapping[str, Any]) -> dict[str, float]:
    """The floats that lie on an end of their range, and that end. A colour may be black or white."""
    x = space.encode(params)
    pressed = (np.abs(x - 0.5) > 0.4995) & space.bounded & ~space.periodic & ~space.whole
    ends = [
        (space.axes[i], space.axes[i].high if x[i] > 0.5 else space.axes[i].low)
        for i in np.flatnonzero(pressed)
    ]
    return {axis.name: end for axis, end in ends if not (axis.param.color and end in (0, 1))}


def undetermined(problem: Problem, solution: Solution, tick: Callable[[], None] = lambda: None) -> list[str]:
    """The parameters that could differ and give the same picture. Unchanged inline numbers are left out."""
    space = problem.space
    if space.sparsity is not None:
        active = space.sparsity.active(space.encode(solution.params))
        asked = {axis.name for axis, flag in zip(space.axes, active, strict=True) if flag}
        space = space.holding({name: value for name, value in solution.params.items() if name not in asked})
    if not space.dim:
        return []
    x, space = space.encode(solution.params), space.seen(solution.placement, None)
    find = _by_descents if space.dim <= _MOST_DESCENTS else _by_slopes
    found = [space.axes[i] for i in np.flatnonzero(find(problem, space, x, tick))]
    # An opaque target says nothing of a colour's alpha, and nobody expects it to.
    return list(dict.fromkeys(axis.name for axis in found if not (axis.param.color and axis.component == 3)))


def _by_descents(problem: Problem, space: Space, x: Array, tick: Callable[[], None]) -> Array:
    """Move each axis, let the others make up for it, and see whether the same picture comes back."""
    target, axes = problem.target, np.arange(space.dim)
    box = visible_box(target)
    coarse = _against_itself(space, jittered(target, box, 24, 4, np.random.default_rng(0)), x)
    fine = _against_itself(space, scanlines(target, box, None), x)
    moves = np.where(space.whole, 1 / np.maximum(space.levels, 1), _MOVES[:, None])
    own = np.eye(space.dim, dtype=bool)
    moved = space.confine(x + own[:, None] * moves * np.where(x > 0.5, -1.0, 1.0))
    change = coarse.losses(moved.reshape(-1, space.dim)).reshape(moved.shape[:2])
    # The least move that is plain to see, which stays within the basin; or else the largest.
    plain = max(0.02 * coarse.sampling.variance, 1e-4)
    size = np.minimum(np.cumprod(change < plain, 1).sum(1), len(_MOVES) - 1)
    steps, before = np.tile(np.where(space.color, 0.03, _MOVES[size] / 4), (space.dim, 1)), change[axes, size]
    descent = LevenbergMarquardt(
        np.flatnonzero(~space.whole & ~space.color), np.flatnonzero(space.color), tick
    )
    found = Population(moved[axes, size], steps, before)
    found = descent.run(coarse, found, 12, enough=0.1 * _INVISIBLE, held=own, gain=0.2)
    suspects = np.flatnonzero(found.losses < np.maximum(_INVISIBLE, 0.05 * before))
    # A few pixels may still tell, and hard edges need finer cells to be put back.
    rest = descent.run(fine, found[suspects].on(fine), 8, enough=_INVISIBLE, held=own[suspects], gain=0.3)
    same = rest.losses < np.maximum(_INVISIBLE, 2e-3 * before[suspects])
    # Those that made up for a move are as much in doubt as the one that was moved.
    helped = (np.abs(space.offset(rest.x[same], x)) > 0.3 * _MOVES[size]).any(0) & (before > _INVISIBLE)
    return np.asarray(helped | np.isin(axes, suspects[same]))


def _by_slopes(problem: Problem, space: Space, x: Array, tick: Callable[[], None]) -> Array:
    """With one render for each axis: those that do nothing, or whose effect is a sum of the others'."""
    sampling, axes = every_pixel(problem.target.reduced(64), 8), np.arange(space.dim)
    here, points = sampling.shade(space, x[None]), space.confine(nudged(x, axes, _MOVES[-1:])[:, 0])
    rows = here.new_empty(space.dim, here.numel())
    for first in range(0, space.dim, 16):
        tick()
        cells = sampling.shade(space, points[first : first + 16]) - here
        rows[first : first + 16] = (
            cells if sampling.weight is None else cells * sampling.weight.sqrt()
        ).flatten(1)
    gram = np.nan_to_num((rows @ rows.T).cpu().numpy().astype(float))
    energy = np.diag(gram)
    cosines = gram / np.sqrt(np.outer(energy, energy) + 1e-30)
    # The inverse's diagonal is the variance inflation: how many times its effect outweighs what is its own.
    inflation = np.diag(np.linalg.inv(cosines + 0.1 * _IMITATED * np.eye(space.dim)))
    return np.asarray(inflation > 1 / _IMITATED)


def _against_itself(space: Space, sampling: Sampling, x: Array) -> PixelError:
    """The error from the picture at ``x``, which has none of the target's noise."""
    sampling.image = sampling.shade(space, x[None])[0].nan_to_num()
    return PixelError(space, sampling)
