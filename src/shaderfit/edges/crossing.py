"""What the search for edges does to one pair of neighbouring samples, for nodes and for tensors alike.

A span of the pair whose ends differ in signature is halved, and so is each half whose ends still differ. The
spans that are left at the last halving are the crossings.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..core.view import INSET
from ..glsl._primitives import Value, apply, constant, equal, select
from ..ir.ops import Op
from ..ir.records import Probe

# A change of signature with no boundary this near, in samples, is not an edge that can move.
_NEAR = 0.25
# A span that has been split between two edges this often is not split again, but taken as one crossing. That
# bounds the work in a crowd, such as the dozens of steps at a ray marcher's silhouette.
MOST_FORKS = 5


def halvings(double: bool) -> int:
    # Across the last span even a seam seems to jump a little, which `gradcheck` would see in float64.
    return 24 if double else 8


class Span(NamedTuple):
    """Part of a pair, from ``low`` to ``low + size`` of its length, and the signatures at those ends."""

    low: Any
    size: Any
    before: Any
    after: Any
    forks: Any

    @property
    def differs(self) -> Value:
        return ~equal(self.before, self.after)

    def halves(self, middle: Value) -> tuple[Span, Span]:
        """Given the signature in the middle. Where it is not to be split, itself and a span with no edge."""
        forks = self.forks + select(
            equal(middle, self.before) | equal(middle, self.after), constant(0, middle), 1
        )
        whole = (forks > MOST_FORKS) | ~self.differs
        middle, size = select(whole, self.after, middle), select(whole, self.size, self.size * 0.5)
        return Span(self.low, size, self.before, middle, forks), Span(
            self.low + size, size, middle, self.after, forks
        )


class Crossing(NamedTuple):
    """The floats that describe a crossing. Where it is no edge, the rate, shares and covers are 0.

    Attributes:
        x, y: The side of it at which the gap is read.
        across, up: The unit vector from the pair's first sample to its second.
        first_share, second_share: The area that each sample's pixel gains for a unit rise of the gap.
        first_cover, second_cover: The area that each gains if the whole sample is covered.
        along: How far it is from the first sample, in samples.
        rate: How far it moves back, in samples, for a unit rise of the gap.
        before_x, before_y, after_x, after_y: The points just either side.
    """

    x: Any
    y: Any
    across: Any
    up: Any
    first_share: Any
    second_share: Any
    first_cover: Any
    second_cover: Any
    along: Any
    rate: Any
    before_x: Any
    before_y: Any
    after_x: Any
    after_y: Any


class Edges(NamedTuple):
    """Crossings. As tensors, N for each of B items are (B, K, 1, N).

    Attributes:
        crossing: The fields of a ``Crossing``.
        pixels: Those of the pair's two samples, as ``row * columns + column`` in the view.
        jump: The colour before less that after.
    """

    crossing: Any
    pixels: Any
    jump: Any


def _clamp(x: Value, low: Value, high: Value) -> Value:
    return apply(Op.MIN, apply(Op.MAX, x, low), high)


class _Sample(NamedTuple):
    x: Any
    y: Any
    pixel: Any
    true: Any  # It is a sample, and not a point on the picture's border.
    ours: Any  # It is in this band.


class _Lattice:
    """``View.lattice`` by index. ``view`` holds ``View.numbers``."""

    def __init__(self, view: Sequence[Value], like: Value) -> None:
        self._like = like
        self._width, self._height, self._samples, self._top, self._bottom, self._margin = view
        self._columns = self._width + 2 * self._margin
        self._rows = self._bottom - self._top + 2 * self._margin
        self.stride = self._columns * self._samples + 2
        self.lines = self._rows * self._samples + 2
        self.samples = self._float(self._samples)

    def _float(self, whole: Value) -> Value:
        return apply(Op.ITOF, whole, like=self._like)

    def _line(self, index: Value, first: Value, size: Value) -> tuple[Value, Value]:
        """A coordinate, and whether it is a sample's and not the border's."""
        low = INSET / self.samples - self._float(self._margin)
        centre = (self._float(index + (first - self._margin) * self._samples) - 0.5) / self.samples
        position = _clamp(centre, low, self._float(size) - low)
        return position, equal(position, centre)

    def sample(self, column: Value, row: Value) -> _Sample:
        x, true_x = self._line(column, 0, self._width)
        down, true_y = self._line(row, self._top, self._height)
        across, below = (
            apply(Op.MIN, apply(Op.IDIV, apply(Op.MAX, index - 1, 0), self._samples), count - 1)
            for index, count in ((column, self._columns), (row, self._rows))
        )
        ours = ((row > 0) & (row <= self._rows * self._samples)) | ~true_y
        return _Sample(
            x, self._float(self._height) - down, below * self._columns + across, true_x & true_y, ours
        )


class Pair:
    """Number 2n joins lattice point n to the next, and 2n + 1 to the one below. A negative one is padding."""

    def __init__(self, view: Sequence[Value], number: Value, like: Value) -> None:
        lattice = self._lattice = _Lattice(view, like)
        down, point = number & 1, apply(Op.SHR, apply(Op.MAX, number, 0), 1)
        row = apply(Op.IDIV, point, lattice.stride)
        column = point - row * lattice.stride
        self._points = point, point + 1 + down * (lattice.stride - 1)
        self._first, self._second = lattice.sample(column, row), lattice.sample(column + 1 - down, row + down)
        # The lattice's outer ring only ends the pairs that lead out to it.
        inner = (
            (row + down > 0) & (column >= down) & (row < lattice.lines - 1) & (column < lattice.stride - 1)
        )
        self._exists = inner & (number >= 0)
        up = -apply(Op.ITOF, down, like=like)
        self.direction = 1.0 + up, up

    def span(self, signature_of: Callable[[Value], Value]) -> Span:
        """The whole of it, given the signature at each point of the lattice."""
        before, after = map(signature_of, self._points)
        zero = 0.0 * self.direction[0]
        return Span(zero, zero + 1.0, before, select(self._exists, after, before), 0 * before)

    def at(self, part: Value) -> tuple[Value, Value]:
        """The position this part of the way along it."""
        x, y = (
            select(part < 1.0, a + (b - a) * part, b)
            for a, b in zip(self._first[:2], self._second[:2], strict=True)
        )
        return x, y

    def measure(self, span: Span, before: Probe, after: Probe) -> Edges:
        """The crossing in a span, from the probes at its ends."""
        first, second, (across, up), samples = (
            self._first,
            self._second,
            self.direction,
            self._lattice.samples,
        )
        ends = [*self.at(span.low), *self.at(span.low + span.size)]
        # The gap may be flat on one side, as that of `ceil(max(h, 0.0))` is; its distance is then infinite.
        early = before.distance <= after.distance
        distance, slope_x, slope_y = (select(early, before[i], after[i]) for i in (1, 3, 4))
        x, y = select(early, ends[0], ends[2]), select(early, ends[1], ends[3])
        slope = slope_x * across + slope_y * up
        facing = slope * slope / (slope_x * slope_x + slope_y * slope_y)
        real = (distance * samples < _NEAR) & (facing > 0.0) & span.differs

        along = ((x - first.x) + (first.y - y)) * samples
        rate = select(real, samples / slope, 0.0)
        area = select(real, facing / (samples * samples), 0.0)
        split = _clamp(along, 0.0, 1.0)
        shares = [
            select(end.ours, -area * rate * part, 0.0)
            for end, part in ((first, 1.0 - split), (second, split))
        ]
        covers = [select(end.ours & first.true & second.true, area, 0.0) for end in (first, second)]
        crossing = Crossing._make([x, y, across, up, *shares, *covers, along, rate, *ends])
        jumps = [a - b for a, b in zip(before.color, after.color, strict=True)]
        return Edges(
            crossing, (first.pixel, second.pixel), [select(abs(jump) < 1e30, jump, 0.0) for jump in jumps]
        )
