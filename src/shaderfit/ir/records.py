"""What a point notes about the discontinuities that it passes, for nodes and for tensors alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .ops import Op

# Point samples of a steep ramp's slope would be mostly luck: along an upright edge their errors all add up.
# So one that is under this many samples wide, and under this share of the picture, counts as a few stairs.
# The share leaves the gradients of a tiny picture, as `gradcheck` draws, those of its very pixels.
STEEP, STEEP_SHARE, STAIRS = 4.0, 1 / 32, 3
# Under this many samples, it does so in a picture of any size.
NARROW = 1.5
# Along an edge that noise draws, or one that is oblique, they cancel. So a logistic mask of noise is stairs
# only under this many samples, or where the rest of its argument is steep, within this tangent of an axis,
# and bent no further by the noise. So is any ramp of noise in a large shader, under the second width: a
# sample of its many crossings would be the noisier estimate.
WAVY_LOGISTIC, WAVY, UPRIGHT = 1.0, 0.5, 0.15
# Under this many, a bisection could not tell its stairs apart, so it is one step, and its width has no slope.
SHEER = 1 / 16
# With more cells than this to a sample, the picture shows a floor's average, and no single edge of it.
DENSE = 2.0


class Probe(NamedTuple):
    """All that is known at a point. Each value is a node, or a tensor over points.

    Attributes:
        signature: A hash of the side or cell that the point is on, for every discontinuity.
        distance: How far the nearest discontinuity is along the direction of travel, in pixels.
        gap: That one's argument, less its value at the boundary. Differentiable in the parameters.
        slope_x, slope_y: The slopes of ``gap``, per output pixel.
        color: The channels, with steep ramps drawn as stairs.
    """

    signature: Any
    distance: Any
    gap: Any
    slope_x: Any
    slope_y: Any
    color: Sequence[Any]


class Stairs(NamedTuple):
    """A ramp at a point.

    Attributes:
        steep: Whether it counts as stairs. The rest means nothing where it does not.
        tread: From 0 before the ramp to ``STAIRS`` past it, as its gap rises.
        gap: To the nearest riser.
    """

    steep: Any
    tread: Any
    gap: Any

    @property
    def height(self) -> Any:
        """The tread, from 0 to 1."""
        return self.tread / STAIRS


class Noise(NamedTuple):
    """Of a ramp that noise helps to draw: the slopes of the rest, and under how many samples it is stairs."""

    regular: tuple[Any, Any]
    width: float


class Records:
    """Accumulates the first five fields of a ``Probe`` in ``state``, in fixed memory.

    Args:
        apply: ``apply(op, *args)`` computes a primitive, on nodes or on tensors and numbers.
        state: The starting values: those of ``START``.
        direction: The unit direction of travel.
        spacing: The distance between samples, in output pixels.
        size: The picture's longer side.
    """

    # A signature that began at 0 would stay there, however many times a loop found its test false.
    START = (1, math.inf, 0.0, 0.0, 0.0)

    def __init__(
        self,
        apply: Callable[..., Any],
        state: Sequence[Any],
        direction: tuple[Any, Any],
        spacing: Any,
        size: Any,
    ) -> None:
        self._apply, self._direction, self._spacing, self._size = apply, direction, spacing, size
        self.state = list(state)

    def stairs(self, gap: Any, width: Any, slopes: tuple[Any, Any], noise: Noise | None = None) -> Stairs:
        """A ramp as stairs, from the gap to its midpoint and that gap's slopes."""
        apply, spacing, span = self._apply, self._spacing, abs(width)

        def is_under(reach: Any, along: tuple[Any, Any]) -> Any:
            return span * span < (along[0] * along[0] + along[1] * along[1]) * (reach * reach)

        along = slopes if noise is None else noise.regular
        slight = is_under(STEEP * spacing, along) & is_under(STEEP_SHARE * self._size, along)
        steep, sheer = slight | is_under(NARROW * spacing, along), is_under(SHEER * spacing, slopes)
        if noise is not None:
            sizes = abs(along[0]), abs(along[1])
            wobble = apply(Op.MAX, abs(slopes[0] - along[0]), abs(slopes[1] - along[1]))
            upright = apply(Op.MAX, apply(Op.MIN, *sizes), wobble) < UPRIGHT * apply(Op.MAX, *sizes)
            steep = (steep & upright) | is_under(noise.width * spacing, slopes)
        # The nearest whole numbers to this are the treads, and the risers are halfway between them.
        climbed = apply(Op.DETACH, gap) * (STAIRS / apply(Op.DETACH, span)) + 0.5 * STAIRS
        climbed = apply(Op.MIN, apply(Op.MAX, climbed, 0.0), STAIRS - 0.25)
        climbed = apply(Op.SELECT, sheer, apply(Op.SELECT, gap > 0.0, STAIRS, 0.0 * climbed), climbed)
        riser = apply(Op.SELECT, sheer, 0.0, (apply(Op.FLOOR, climbed) + 0.5) * (1 / STAIRS) - 0.5)
        return Stairs(steep, apply(Op.FLOOR, climbed + 0.5), gap - riser * span)

    def is_dense(self, slopes: tuple[Any, Any]) -> Any:
        """Whether the cells of a ``floor``, whose argument has these slopes, are too fine to see."""
        return self._apply(Op.MAX, abs(slopes[0]), abs(slopes[1])) > DENSE / self._spacing

    def note(self, side: Any) -> None:
        """Add a boolean to the signature."""
        self.note_cell(self._apply(Op.SELECT, side, 1, 0))

    def note_cell(self, cell: Any) -> None:
        """Add an integer to the signature."""
        self.state[0] = self.state[0] * 0x2C1B3C6D + cell

    def offer(self, gap: Any, slopes: tuple[Any, Any], counts: Any = None) -> None:
        """Keep this discontinuity if it is the nearest so far, and ``counts`` holds.

        At a crossing, the nearest is the one that was crossed. Others may change side there too, but only
        because their arguments jumped; those that truly coincide describe the same curve.
        """
        distance = abs(gap / (slopes[0] * self._direction[0] + slopes[1] * self._direction[1]))
        self.keep_nearer((distance, gap, *slopes), counts)

    def keep_nearer(self, found: Sequence[Any], counts: Any = None) -> None:
        """The same, given all four of the fields that describe it."""
        nearer = found[0] < self.state[1]
        if counts is not None:
            nearer = nearer & counts
        offered = zip(found, self.state[1:], strict=True)
        self.state[1:] = [self._apply(Op.SELECT, nearer, new, old) for new, old in offered]
