"""Any measure of a scene's pictures as a sum of squares to minimise.

Differences over steps of about a pixel see past the roughness of statistics taken from one random picture,
and need no backward kernel for each shader that is tried.
"""

from dataclasses import dataclass

import numpy as np

from ..model.space import Array, Space
from ..solvers.least_squares import LevenbergMarquardt, Population
from .scene import Measure, Scene

# Statistics are far from linear, so a move is trusted for only this many difference steps.
_REACH = 8.0


@dataclass(frozen=True, eq=False)
class Residuals:
    """The squared length of ``measure`` of the picture, plus a pull towards ``anchor`` and the penalty."""

    scene: Scene
    measure: Measure
    anchor: Array | None = None
    stiffness: Array | float = 0.0
    penalised: bool = True

    @property
    def space(self) -> Space:
        return self.scene.space

    def prior(self, points: Array) -> Array:
        cost = self.scene.penalty(points) if self.penalised else np.zeros(len(points))
        if self.anchor is not None:
            cost = cost + (self.stiffness * self.space.offset(points, self.anchor) ** 2).sum(-1)
        return cost

    def losses(self, x: Array) -> Array:
        x = np.atleast_2d(x)
        cost = self.scene.measure(x, lambda images: self.measure(images).square().sum(-1))
        return np.asarray(np.nan_to_num(cost.cpu().numpy() + self.prior(x), nan=np.inf))

    def loss(self, x: Array) -> float:
        return float(self.losses(x)[0])

    def normal(self, stencil: Array, count: int) -> tuple[Array, Array]:
        """For one point, with one-sided differences. The prior is cheap, and is read on both sides."""
        (points,) = stencil
        rows = self.scene.measure(points, self.measure).nan_to_num(0.0, 0.0, 0.0)
        rows[1:] -= rows[0]
        gram = (rows @ rows.T).cpu().numpy().astype(float)
        here, ahead, behind = map(self.prior, (points[:1], points[1:], 2 * points[0] - points[1:]))
        matrix = gram[1:, 1:] + np.diag(np.maximum(ahead + behind - 2 * here, 0) / 2)
        return matrix[None], -(gram[1:, 0] + (ahead - behind) / 4)[None]

    def descend(self, x: Array, free: Array, steps: Array, iterations: int, gain: float = 0.01) -> Array:
        """Move the flagged axes, until an iteration gains less than the share ``gain``."""
        space, x = self.space, self.space.confine(x)
        axes = np.flatnonzero(free & (space.lower < space.upper))
        descent = LevenbergMarquardt(one_sided=axes, reach=_REACH, sparsity=space.sparsity)
        start = Population(x[None], steps[None], self.losses(x))
        return np.asarray(descent.run(self, start, iterations, patience=1, gain=gain).x[0])
