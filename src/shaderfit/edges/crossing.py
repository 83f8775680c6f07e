"""Finds the next edge between two neighbouring samples. Written once, for nodes and for tensors."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ..core.view import INSET
from ..glsl._primitives import Value, apply, constant, equal, select
from ..ir.records import Probe

# A change of signature with no boundary this near, in samples, is not an edge that can move.
_NEAR = 0.25


class Surveyor(Protocol):
    """How to look at the shader."""

    def signature_of(self, point: Value) -> Value:
        """The signature already found at a point of the lattice."""

    def bisect(self, ends: list[Value], signature: Value) -> list[Value]:
        """Halve (x0, y0, x1, y1) some number of times, keeping ``signature`` at the first end."""

    def probe_ends(self, ends: list[Value], direction: Sequence[Value]) -> list[Probe]: ...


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
        travelled: How far the point after it is from the first sample, in pixels.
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
    travelled: Any


class Indices(NamedTuple):
    """The integers that describe a crossing.

    Attributes:
        pair: The pair again if the search must go on from here, else -1.
        signature: That of the point after it.
        first_pixel, second_pixel: The samples' pixels, as ``row * columns + column`` in the view.
    """

    pair: Any
    signature: Any
    first_pixel: Any
    second_pixel: Any


def _clamp(x: Value, low: Value, high: Value) -> Value:
    return apply("min", apply("max", x, low), high)


class _Lattice:
    """``View.lattice`` by index. Pair n joins point n to the next; pair ``points + n``, to the one below."""

    def __init__(self, view: Sequence[Value], like: Value) -> None:
        self._like = like
        self._width, self._height, self._samples, self._top, self._bottom, self._margin = view
        self._columns = self._width + 2 * self._margin
        self._rows = self._bottom - self._top + 2 * self._margin
        self.stride = self._columns * self._samples + 2
        self.points = self.stride * (self._rows * self._samples + 2)
        self.samples = self._float(self._samples)

    def _float(self, whole: Value) -> Value:
        return apply("itof", whole, like=self._like)

    def _line(self, index: Value, first: Value, size: Value) -> tuple[Value, Value]:
        """A coordinate, and whether it is a sample's and not the border's."""
        low = INSET / self.samples - self._float(self._margin)
        centre = (self._float(index + (first - self._margin) * self._samples) - 0.5) / self.samples
        position = _clamp(centre, low, self._float(size) - low)
        return position, equal(position, centre)

    def sample(self, column: Value, row: Value) -> tuple[Value, Value, Value, Value, Value]:
        """Its x, y and pixel; whether it is a true sample; and whether it is in this band."""
        x, true_x = self._line(column, 0, self._width)
        down, true_y = self._line(row, self._top, self._height)
        across, below = (
            apply("min", apply("idiv", apply("max", index - 1, 0), self._samples), count - 1)
            for index, count in ((column, self._columns), (row, self._rows))
        )
        ours = ((row > 0) & (row <= self._rows * self._samples)) | ~true_y
        return x, self._float(self._height) - down, below * self._columns + across, true_x & true_y, ours


def next_crossing(
    surveyor: Surveyor, view: Sequence[Value], pair: Value, travelled: Value, signature: Value
) -> tuple[Crossing, Indices, list[Value]]:
    """Bisect for the first change of signature, and find its jump: the colour before less that after.

    ``view`` holds ``View.numbers``. A ``pair`` of -1 is padding. The search starts ``travelled`` pixels along
    the pair; if that is not 0, ``signature`` is the one there.
    """
    lattice = _Lattice(view, travelled)
    down = select(pair >= lattice.points, constant(1, pair), 0)
    point = apply("max", pair - down * lattice.points, 0)
    row = apply("idiv", point, lattice.stride)
    column = point - row * lattice.stride
    x0, y0, pixel0, true0, ours0 = lattice.sample(column, row)
    x1, y1, pixel1, true1, ours1 = lattice.sample(column + 1 - down, row + down)
    up = -apply("itof", down, like=travelled)
    across = 1.0 + up
    signature = select(travelled > 0.0, signature, surveyor.signature_of(point))

    ends = surveyor.bisect([x0 + across * travelled, y0 + up * travelled, x1, y1], signature)
    before, after = surveyor.probe_ends(ends, (across, up))
    # The gap may be flat on one side, as that of `ceil(max(h, 0.0))` is; its distance is then infinite.
    early = before.distance <= after.distance
    distance, slope_x, slope_y = (select(early, before[i], after[i]) for i in (1, 3, 4))
    x, y = select(early, ends[0], ends[2]), select(early, ends[1], ends[3])
    slope = slope_x * across + slope_y * up
    facing = slope * slope / (slope_x * slope_x + slope_y * slope_y)
    real = (distance * lattice.samples < _NEAR) & (facing > 0.0) & (pair >= 0)

    along = ((x - x0) + (y0 - y)) * lattice.samples
    rate = select(real, lattice.samples / slope, 0.0)
    area = select(real, facing / (lattice.samples * lattice.samples), 0.0)
    split = _clamp(along, 0.0, 1.0)
    shares = [select(ours, -area * rate * part, 0.0) for ours, part in ((ours0, 1.0 - split), (ours1, split))]
    covers = [select(ours & true0 & true1, area, 0.0) for ours in (ours0, ours1)]
    crossing = Crossing._make(
        [x, y, across, up, *shares, *covers, along, rate, *ends, (ends[2] - x0) + (y0 - ends[3])]
    )
    arrived = equal(after.signature, surveyor.signature_of(point + 1 + down * (lattice.stride - 1)))
    jumps = [a - b for a, b in zip(before.color, after.color, strict=True)]
    indices = Indices(select(arrived, -1, pair), after.signature, pixel0, pixel1)
    return crossing, indices, [select(abs(jump) < 1e30, jump, 0.0) for jump in jumps]
