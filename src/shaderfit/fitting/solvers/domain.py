"""Where a solver may go."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# The costs ``(B,)`` of points ``(B, dim)``; infinite for a point that has none.
Cost = Callable[[Array], Array]


class Domain:
    """A box, whose axes are scaled so that 1 is a long way along each.

    Attributes:
        lower, upper: The limits of each axis, which may be infinite.
        periodic: The axes on which 1 is 0 again.
    """

    def __init__(self, lower: Array, upper: Array, periodic: Array | None = None) -> None:
        self.dim = len(lower)
        self.periodic = np.zeros(self.dim, bool) if periodic is None else periodic
        self.lower = np.where(self.periodic, -np.inf, lower)
        self.upper = np.where(self.periodic, np.inf, upper)

    def confine(self, x: Array) -> Array:
        """The nearest points inside."""
        return np.where(self.periodic, x % 1.0, np.clip(x, self.lower, self.upper))

    def offset(self, x: Array, origin: Array) -> Array:
        """``x - origin``, the short way round."""
        gap = x - origin
        return np.where(self.periodic, gap - np.round(gap), gap)

    def blocked(self, x: Array, direction: Array, axes: Array) -> Array:
        """Which of ``axes`` lie on a limit that ``direction``, given for those axes, would cross."""
        here = x[..., axes]
        blocked: Array = ((here <= self.lower[axes]) & (direction < 0)) | (
            (here >= self.upper[axes]) & (direction > 0)
        )
        return blocked
