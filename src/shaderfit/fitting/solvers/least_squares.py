"""Levenberg-Marquardt, on many candidates at once.

Its Jacobians are finite differences, so it needs nothing of a model but values. Central differences have
steps that follow the residual: each is as wide as changes the values by a fixed share of what is still wrong.
That smooths the staircase of hard edges as much as the distance from the answer calls for.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from .domain import Array, Domain
from .sparsity import Sparsity

# The share of the loss that one difference step should make.
_SHARE = 0.15
# After an iteration that gains nothing the share falls, to see finer structure. From below the least it rises
# to more than it was at first, to see past a flat stretch.
_SHARE_FALL, _LEAST_SHARE, _SHARE_RISE = 0.25, 0.005, 500.0
_NARROWEST_STEP, _WIDEST_STEP = 2e-7, 0.15
# On the last stairs so few values are wrong that steps sized by them would cross no edge. There the loss
# counts as up to this many times itself.
_STAIR_FACTOR = 100
# Random trials, at lengths from and to these shares of the Gauss-Newton step.
_RANDOM_TRIALS, _RANDOM_LENGTHS = 8, (0.05, 1.5)
# Most axes of a sparse problem rest, so measuring them only every few iterations saves most of the work.
_TRY_RESTING = 3
# A step changes by the power of the ratio that it should: a change grows as the square of the step in smooth
# parts, and as the step itself at hard edges. It shrinks and grows by at most these factors at a time.
_RESIZE_POWER, _RESIZE_LIMITS = 0.6, (0.15, 3.0)
# Each iteration tries these pairs of damping and step length in one batch, and keeps the best.
_TRIALS = ((1e-4, 1.0), (0.02, 1.0), (0.02, 2.5), (0.4, 1.0))


class LeastSquares(Protocol):
    """A sum of squared residuals over a domain."""

    @property
    def space(self) -> Domain: ...

    def losses(self, x: Array) -> Array:
        """The loss of each point of ``(B, dim)``; infinite where it has none."""
        ...

    def normal(self, stencil: Array, count: int) -> tuple[Array, Array]:
        """``JᵀJ`` and ``-Jᵀr``, where r is the residuals and J is ``count`` differences of them.

        ``stencil`` is ``(B, M, dim)``: each point, then ``count`` steps forward from it, then steps backward
        for the first few of those. The rest are measured from the point itself.
        """
        ...


@dataclass(frozen=True)
class Population:
    """Candidates: their points and difference steps, both ``(B, dim)``, and their losses."""

    x: Array
    steps: Array
    losses: Array

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: Array | slice) -> Population:
        return Population(self.x[index], self.steps[index], self.losses[index])

    def __add__(self, other: Population) -> Population:
        pairs = (self.x, other.x), (self.steps, other.steps), (self.losses, other.losses)
        return Population(*(np.concatenate(pair) for pair in pairs))

    def best(self, count: int) -> Population:
        return self[np.argsort(self.losses, kind="stable")[:count]]

    def on(self, objective: LeastSquares) -> Population:
        """The same candidates, measured by another objective."""
        return Population(self.x, self.steps, objective.losses(self.x)) if len(self) else self


@dataclass(frozen=True)
class LevenbergMarquardt:
    """A descent over some axes.

    Attributes:
        central: The axes that are measured on both sides, with steps that adapt.
        one_sided: Those that are measured on one side, with the steps that were given, at half the cost. The
            side alternates, so that its bias does not build up.
        tick: Called at every iteration.
        reach: The longest move along an axis, in difference steps.
        sparsity: Lets axes leave their origin only where that pays.
    """

    central: Array = field(default_factory=lambda: np.arange(0))
    one_sided: Array = field(default_factory=lambda: np.arange(0))
    tick: Callable[[], None] = lambda: None
    reach: float = np.inf
    sparsity: Sparsity | None = None

    @property
    def axes(self) -> Array:
        return np.concatenate([self.central, self.one_sided])

    def run(
        self,
        objective: LeastSquares,
        start: Population,
        iterations: int,
        *,
        patience: int = 2,
        gain: float = 0.01,
        enough: float = -np.inf,
        random: np.random.Generator | None = None,
        stair: float = 0.0,
        held: Array | None = None,
    ) -> Population:
        """Descend from ``start``, whose losses must be those of ``objective``.

        Args:
            patience: A candidate rests after this many iterations in a row that gain less than ``gain``.
            enough: It also rests at this loss.
            random: Adds random trials, which find the lowest stair where hard edges leave no slope.
            stair: Below this loss, difference steps stay wide enough to cross an edge.
            held: Flags ``(B, dim)`` for the axes that must not move.
        """
        space = objective.space
        x, steps, losses = start.x.copy(), start.steps.copy(), start.losses.copy()
        # One-sided differences get a second try, from the other side.
        share, idle = np.full(len(x), _SHARE), np.full(len(x), 0 if len(self.central) else -1)
        for iteration in range(iterations if len(self.axes) else 0):
            live = np.flatnonzero((idle < patience) & (losses > enough) & np.isfinite(losses))
            if not len(live):
                break
            self.tick()
            measured = self._measured(x[live], iteration)
            axes = measured.axes
            adaptive = np.isin(axes, self.central)
            matrix, downhill = measured.normal(objective, x[live], steps[live], (-1) ** iteration)
            curvature = np.maximum(np.einsum("bii->bi", matrix), 0.0)
            width = np.where(adaptive, steps[live][:, axes], 1.0)
            moving = ~space.blocked(x[live], downhill, axes)
            if held is not None:
                moving &= ~held[live][:, axes]
            if self.sparsity is not None:
                moving = self.sparsity.admit(x[live], axes, moving, matrix, downhill, losses[live])
            # An axis that does next to nothing is damped as if its step did its share, or it would fly off.
            scale = np.maximum(curvature, np.abs(share * losses)[live, None] / width**2) + 1e-30
            longest = np.minimum(self.reach * steps[live][:, None, axes], 1.0)
            moves = np.clip(_moves(matrix, downhill, scale, moving, random), -longest, longest)
            trials = np.repeat(x[live, None], moves.shape[1], 1)
            trials[:, :, axes] += moves
            trials = space.confine(trials)
            found = objective.losses(trials.reshape(-1, space.dim)).reshape(trials.shape[:2])
            pick, lowest = found.argmin(1), found.min(1)
            better, gained = lowest < losses[live], lowest < losses[live] - gain * np.abs(losses[live])
            x[live[better]] = trials[better, pick[better]]
            losses[live[better]] = lowest[better]
            idle[live] = np.where(gained, 0, idle[live] + 1)
            fallen = share[live] * np.where(share[live] < _LEAST_SHARE, _SHARE_RISE, _SHARE_FALL)
            share[live] = np.where(gained, np.sqrt(share[live] * _SHARE), fallen)
            least = np.minimum(_STAIR_FACTOR * losses, stair)
            wanted = share[live] * np.abs(losses).clip(min=least)[live]
            ratio = wanted[:, None] / (curvature * width**2 + 1e-30)
            factor = np.clip(ratio**_RESIZE_POWER, *_RESIZE_LIMITS)
            resized = np.clip(width * factor, _NARROWEST_STEP, _WIDEST_STEP)
            steps[live[:, None], axes[adaptive]] = resized[:, adaptive]
        return Population(x, steps, losses)

    def _measured(self, x: Array, iteration: int) -> LevenbergMarquardt:
        """The axes to measure now. Those at rest at their origin are tried on one side, now and then."""
        if self.sparsity is None:
            return self
        active: Array = np.asarray(self.sparsity.active(x).any(0))
        one_sided = self.one_sided[active[self.one_sided]]
        if iteration % _TRY_RESTING == 0 or not active[self.axes].any():
            one_sided = np.concatenate([self.one_sided, self.central[~active[self.central]]])
        return replace(self, central=self.central[active[self.central]], one_sided=one_sided)

    def normal(self, objective: LeastSquares, x: Array, steps: Array, side: int = 1) -> tuple[Array, Array]:
        """``JᵀJ`` and ``-Jᵀr`` over ``axes``, per unit of each."""
        space, axes, paired = objective.space, self.axes, len(self.central)
        here, step, lower, upper = x[:, axes], steps[:, axes], space.lower[axes], space.upper[axes]
        central = np.arange(len(axes)) < paired
        room = upper - here if side > 0 else here - lower
        ahead = here + np.where(central, step, np.where(room < step, -side, side) * step)
        ahead, behind = (np.clip(end, lower, upper) for end in (ahead, here - central * step))
        stencil = np.repeat(x[:, None], 1 + len(axes) + paired, 1)
        stencil[:, 1 + np.arange(len(axes)), axes] = ahead
        stencil[:, 1 + len(axes) + np.arange(paired), self.central] = behind[:, :paired]
        matrix, vector = objective.normal(stencil, len(axes))
        span = np.where(ahead == behind, np.inf, ahead - behind)
        return matrix / (span[:, :, None] * span[:, None, :]), vector / span


def _moves(
    matrix: Array, downhill: Array, scale: Array, moving: Array, random: np.random.Generator | None
) -> Array:
    """The trial steps, ``(B, trials, axes)``. One eigendecomposition serves every damping."""
    used: Array = np.asarray(moving.any(0))
    unit = (moving / np.sqrt(scale))[:, used]
    values, vectors = np.linalg.eigh(matrix[:, used][:, :, used] * unit[:, :, None] * unit[:, None, :])
    values = np.maximum(values, 0.0)[:, None]
    along = (downhill[:, used] * unit)[:, None] @ vectors
    damping, length = np.array(_TRIALS).T[:, :, None]
    moves = along * length / (values + damping)
    if random is not None and used.any():
        # Noise in the shape of the curvature, as large as the step itself, at lengths from short to long.
        damped = values + _TRIALS[1][0]
        noise = random.standard_normal((len(matrix), _RANDOM_TRIALS, unit.shape[1])) / np.sqrt(damped)
        noise *= np.sqrt((along**2 / damped).mean(-1, keepdims=True))
        lengths = np.geomspace(*_RANDOM_LENGTHS, _RANDOM_TRIALS)[:, None]
        moves = np.concatenate([moves, lengths * (moves[:, :1] + noise)], 1)
    steps = np.zeros((*moves.shape[:2], len(used)))
    steps[:, :, used] = moves @ vectors.swapaxes(1, 2) * unit[:, None]
    return steps
