"""Levenberg-Marquardt on many candidates at once.

Its Jacobians are central differences whose steps follow the residual: each is as wide as changes the picture
by a fixed share of what is still wrong. That smooths the staircase of hard edges as much as the distance from
the answer calls for, and it needs nothing of a shader but renders.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .objectives import Objective
from .space import Array, Space

_SHARE = 0.15
# On the last stairs of a hard-edged picture, so few samples are wrong that steps sized by them would cross no
# edge at all. There the residual counts as up to _WIDER times itself, but at most this share of the variance.
_STAIR = 0.3
_WIDER = 100
_SHAKES = 8
_WIDEST = 0.15
_NARROWEST = 2e-7
_LINEAR_STEP = 0.03
# Each iteration tries these pairs of damping and step length.
_TRIALS = ((1e-4, 1.0), (0.02, 1.0), (0.02, 2.5), (0.4, 1.0))


@dataclass(frozen=True)
class Swarm:
    """Candidates: their points and difference steps, both ``(B, dim)``, and their errors."""

    x: Array
    steps: Array
    losses: Array

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: Array | slice) -> "Swarm":
        return Swarm(self.x[index], self.steps[index], self.losses[index])

    def __add__(self, other: "Swarm") -> "Swarm":
        pairs = (self.x, other.x), (self.steps, other.steps), (self.losses, other.losses)
        return Swarm(*(np.concatenate(pair) for pair in pairs))

    def best(self, count: int) -> "Swarm":
        return self[np.argsort(self.losses, kind="stable")[:count]]

    def on(self, objective: Objective) -> "Swarm":
        """The same candidates, measured by another objective."""
        return Swarm(self.x, self.steps, objective.losses(self.x)) if len(self) else self


@dataclass(frozen=True)
class Marquardt:
    """A descent over some axes.

    Attributes:
        curved, linear: The axes to move. The picture is linear in the second kind, so one step measures each.
        tick: Called at every iteration.
    """

    curved: Array
    linear: Array
    tick: Callable[[], None]

    @property
    def axes(self) -> Array:
        return np.concatenate([self.curved, self.linear])

    def run(
        self,
        objective: Objective,
        swarm: Swarm,
        iterations: int,
        *,
        patience: int = 2,
        gain: float = 0.01,
        enough: float = 0.0,
        shake: np.random.Generator | None = None,
        held: Array | None = None,
    ) -> Swarm:
        """Descend from ``swarm``, whose errors must be those of ``objective``.

        Args:
            patience: A candidate rests after this many iterations in a row that gain less than ``gain``.
            enough: It also rests at this error.
            shake: Adds random trials, which find the lowest stair where hard edges leave no slope.
            held: For each candidate, an axis that must not move.
        """
        space, axes = objective.space, self.axes
        x, steps, losses = swarm.x.copy(), swarm.steps.copy(), swarm.losses.copy()
        stair = 0.0 if shake is None else _STAIR * objective.lens.variance
        share, idle = np.full(len(x), _SHARE), np.zeros(len(x), int)
        for _ in range(iterations if len(axes) else 0):
            live = np.flatnonzero((idle < patience) & (losses > enough) & np.isfinite(losses))
            if not len(live):
                break
            self.tick()
            matrix, vector = self.normal(objective, x[live], steps[live])
            wanted = (share * losses)[live, None]
            curvature = np.maximum(np.einsum("bii->bi", matrix), 0.0)
            reach = np.concatenate([steps[live][:, self.curved], np.ones((len(live), len(self.linear)))], 1)
            moving = ~_pressed(space, x[live], axes, vector)
            if held is not None:
                moving &= axes != held[live, None]
            scale = np.maximum(curvature, wanted / reach**2) + 1e-30
            moves = _moves(matrix, vector, scale, moving, shake)
            trials = np.repeat(x[live, None], moves.shape[1], 1)
            trials[:, :, axes] += moves
            trials = space.confine(trials)
            found = objective.losses(trials.reshape(-1, space.dim)).reshape(trials.shape[:2])
            pick, lowest = found.argmin(1), found.min(1)
            better, gained = lowest < losses[live], lowest < (1 - gain) * losses[live]
            x[live[better]] = trials[better, pick[better]]
            losses[live[better]] = lowest[better]
            idle[live] = np.where(gained, 0, idle[live] + 1)
            share[live] *= np.where(gained, 1.0, np.where(share[live] < 0.005, 500.0, 0.25))
            share[live] = np.where(gained, np.sqrt(share[live] * _SHARE), share[live])
            # A change grows as the square of the step in smooth parts, and as the step itself at hard edges.
            wanted = (share * np.maximum(losses, np.minimum(_WIDER * losses, stair)))[live, None]
            ratio = wanted / (curvature * reach**2 + 1e-30)
            resized = np.clip(reach * np.clip(ratio**0.6, 0.15, 3.0), _NARROWEST, _WIDEST)
            steps[live[:, None], self.curved] = resized[:, : len(self.curved)]
        return Swarm(x, steps, losses)

    def normal(self, objective: Objective, x: Array, steps: Array) -> tuple[Array, Array]:
        """``JᵀJ`` and ``Jᵀr`` over ``axes``, per unit of each."""
        space, axes, paired = objective.space, self.axes, len(self.curved)
        here = x[:, axes]
        inward = np.where(here[:, paired:] > 0.5, -_LINEAR_STEP, _LINEAR_STEP)
        ahead = here + np.concatenate([steps[:, self.curved], inward], 1)
        behind = here - np.concatenate([steps[:, self.curved], 0 * inward], 1)
        closed = (space.bounded & ~space.periodic)[axes]
        ahead, behind = (np.where(closed, np.clip(end, 0, 1), end) for end in (ahead, behind))
        stencil = np.repeat(x[:, None], 1 + len(axes) + paired, 1)
        stencil[:, 1 + np.arange(len(axes)), axes] = ahead
        stencil[:, 1 + len(axes) + np.arange(paired), self.curved] = behind[:, :paired]
        matrix, vector = objective.normal(stencil, len(axes))
        span = ahead - behind
        return matrix / (span[:, :, None] * span[:, None, :]), vector / span


def _pressed(space: Space, x: Array, axes: Array, downhill: Array) -> Array:
    """Which axes lie on a bound and would like to cross it."""
    here = x[:, axes]
    outward = ((here <= 0) & (downhill < 0)) | ((here >= 1) & (downhill > 0))
    pressed: Array = outward & (space.bounded & ~space.periodic)[axes]
    return pressed


def _moves(
    matrix: Array,
    vector: Array,
    scale: Array,
    moving: Array,
    shake: np.random.Generator | None,
) -> Array:
    """The trial steps, ``(B, trials, axes)``."""
    unit = moving / np.sqrt(scale)
    values, vectors = np.linalg.eigh(matrix * unit[:, :, None] * unit[:, None, :])
    values = np.maximum(values, 0.0)[:, None]
    along = (vector * unit)[:, None] @ vectors
    damping, length = np.array(_TRIALS).T[:, :, None]
    moves = along * length / (values + damping)
    if shake is not None:
        lengths = np.geomspace(0.05, 1.5, _SHAKES)[:, None]
        noise = shake.standard_normal((len(matrix), _SHAKES, len(vector[0]))) / np.sqrt(values + 0.02)
        noise *= np.sqrt((along**2 / (values + 0.02)).mean(-1, keepdims=True))
        moves = np.concatenate([moves, lengths * (moves[:, :1] + noise)], 1)
    steps: Array = moves @ vectors.swapaxes(1, 2) * unit[:, None]
    return np.clip(steps, -1.0, 1.0)
