"""What a point notes about the discontinuities that it passes, for nodes and for tensors alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# A ramp narrower than this many samples counts as a step: point samples of its slope would be mostly luck.
NARROW = 1.5
# Under this many, its width has no gradient either: the rare sample that lands on it would have a huge one.
SHEER = 0.25
# With more cells than this to a sample, the picture shows a floor's average, and no single edge of it.
DENSE = 2.0


class Probe(NamedTuple):
    """All that is known at a point. Each value is a node, or a tensor over points.

    Attributes:
        signature: A hash of the side or cell that the point is on, for every discontinuity.
        distance: How far the nearest discontinuity is along the direction of travel, in pixels.
        gap: That one's argument, less its value at the boundary. Differentiable in the parameters.
        slope_x, slope_y: The slopes of ``gap``, per output pixel.
        color: The channels, with narrow ramps drawn as steps.
    """

    signature: Any
    distance: Any
    gap: Any
    slope_x: Any
    slope_y: Any
    color: Sequence[Any]


class Records:
    """Accumulates the first five fields of a ``Probe`` in ``state``, in fixed memory.

    Args:
        apply: ``apply(op, *args)`` computes a primitive, on nodes or on tensors and numbers.
        state: The starting values: integer 0, infinity and three float zeros.
        direction: The unit direction of travel.
        spacing: The distance between samples, in output pixels.
    """

    START = (0, math.inf, 0.0, 0.0, 0.0)

    def __init__(
        self, apply: Callable[..., Any], state: Sequence[Any], direction: tuple[Any, Any], spacing: Any
    ) -> None:
        self._apply, self._direction, self._spacing = apply, direction, spacing
        self.state = list(state)

    def is_narrow(self, width: Any, slopes: tuple[Any, Any]) -> Any:
        """Whether a ramp, whose midpoint's gap has these slopes, is to be taken for a step."""
        reach = NARROW * self._spacing
        return width * width < (slopes[0] * slopes[0] + slopes[1] * slopes[1]) * (reach * reach)

    def widening(self, ramp: Any, width: Any, slopes: tuple[Any, Any]) -> Any:
        """A narrow ramp's value, with its slope in its width alone: edge terms move only its midpoint."""
        apply, reach = self._apply, SHEER * self._spacing
        level, plain = apply("detach", ramp), apply("detach", width)
        seen = plain * plain > (slopes[0] * slopes[0] + slopes[1] * slopes[1]) * (reach * reach)
        within = seen & (level > 0.0) & (level < 1.0)
        slope = apply("select", within, (0.5 - level) / apply("select", within, plain, 1.0), 0.0)
        return level + slope * apply("nudge", width)

    def is_dense(self, slopes: tuple[Any, Any]) -> Any:
        """Whether the cells of a ``floor``, whose argument has these slopes, are too fine to see."""
        return self._apply("max", abs(slopes[0]), abs(slopes[1])) > DENSE / self._spacing

    def note(self, side: Any) -> None:
        """Add a boolean to the signature."""
        self.note_cell(self._apply("select", side, 1, 0))

    def note_cell(self, cell: Any) -> None:
        """Add an integer to the signature."""
        self.state[0] = self.state[0] * 0x2C1B3C6D + cell

    def offer(self, gap: Any, slopes: tuple[Any, Any], counts: Any = None) -> None:
        """Keep this discontinuity if it is the nearest so far, and ``counts`` holds.

        At a crossing, the nearest is the one that was crossed. Others may change side there too, but only
        because their arguments jumped; those that truly coincide describe the same curve.
        """
        distance = abs(gap / (slopes[0] * self._direction[0] + slopes[1] * self._direction[1]))
        nearer = distance < self.state[1]
        if counts is not None:
            nearer = nearer & counts
        offered = zip((distance, gap, *slopes), self.state[1:], strict=True)
        self.state[1:] = [self._apply("select", nearer, new, old) for new, old in offered]
