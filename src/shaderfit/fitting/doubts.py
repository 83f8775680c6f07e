"""Which fitted values should not be trusted."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from .lens import Lens, plaid, visible_box, window
from .marquardt import Marquardt, Swarm
from .objectives import Pixels
from .problem import Problem, Solution
from .space import Array, Space

# A change of a tenth of an 8-bit level.
_INVISIBLE = 1.5e-7
_MOVES = 0.2 / 3.0 ** np.arange(6, -1, -1)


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
    """Move each axis, let the others make up for it, and see whether the same picture comes back."""
    space = problem.space
    if not space.dim:
        return []
    x = space.encode(solution.params)
    target, placement = problem.target, solution.values(space).placement
    box = visible_box(target)
    coarse = _against_itself(space, window(target, box, 24, 4, np.random.default_rng(0)), x, placement)
    fine = _against_itself(space, plaid(target, box, None), x, placement)
    own = np.eye(space.dim)[:, None]
    inward = np.where(x > 0.5, -1.0, 1.0)
    moves = np.where(space.whole, 1 / np.maximum(space.levels, 1), _MOVES[:, None]) * inward
    moved = space.confine(x + own * moves)
    change = coarse.losses(moved.reshape(-1, space.dim)).reshape(moved.shape[:2])
    # The least move that is plain to see, which stays within the basin; or else the largest.
    size = np.minimum(np.cumprod(change < max(0.02 * coarse.lens.variance, 1e-4), 1).sum(1), len(_MOVES) - 1)
    axes = np.arange(space.dim)
    steps = np.tile(_MOVES[size] / 4, (space.dim, 1))
    swarm = Swarm(moved[axes, size], steps, change[axes, size])
    descent = Marquardt(np.flatnonzero(~space.whole & ~space.color), np.flatnonzero(space.color), tick)
    swarm = descent.run(coarse, swarm, 12, patience=2, enough=0.1 * _INVISIBLE, held=axes, gain=0.2)
    before = change[axes, size]
    suspects = np.flatnonzero(swarm.losses < np.maximum(_INVISIBLE, 0.05 * before))
    # A few pixels may still tell, and hard edges need finer cells to be put back.
    rest = descent.run(fine, swarm[suspects].on(fine), 8, enough=_INVISIBLE, held=suspects, gain=0.3)
    same = rest.losses < np.maximum(_INVISIBLE, 2e-3 * before[suspects])
    # Those that made up for a move are as much in doubt as the one that was moved.
    gap = np.abs(rest.x[same] - x)
    gap = np.where(space.periodic, np.minimum(gap, 1 - gap), gap)
    helped = (gap > 0.3 * _MOVES[size]).any(0) & (before > _INVISIBLE)
    found = [space.axes[i] for i in np.flatnonzero(helped | np.isin(axes, suspects[same]))]
    # An opaque target says nothing of a colour's alpha, and nobody expects it to.
    return list(dict.fromkeys(axis.name for axis in found if not (axis.param.color and axis.component == 3)))


class _Placed(Lens):
    """A lens that sees the shader through a placement."""

    def __init__(self, lens: Lens, placement: torch.Tensor | None) -> None:
        vars(self).update(vars(lens))
        self._placement = placement

    def shade(self, space: Space, x: Array) -> torch.Tensor:
        return self.draw(space.shader, replace(space.values(x), placement=self._placement))


def _against_itself(space: Space, lens: Lens, x: Array, placement: torch.Tensor | None) -> Pixels:
    """The error from the picture at ``x``, which has none of the target's noise."""
    placed = _Placed(lens, placement)
    placed.image = placed.shade(space, x[None])[0, :3].nan_to_num()
    return Pixels(space, placed)
