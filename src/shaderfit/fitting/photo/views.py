"""The copies of a photograph that every shader's search shares."""

from functools import cached_property

from ..model.channels import first_only
from ..model.placement import MOVES, Placer
from ..model.space import Array
from ..problem import Options
from ..target import Target
from .courses import find_courses
from .edges import Spectrum
from .straighten import Tilt, find_tilt, straightened

_SIDES = (128, 160, 192, 256)
# The search uses the smallest of those sides that gives the finest repeat this many pixels.
_PIXELS_PER_REPEAT = 5.5
# Joints that explain less of a picture's edges than this are found in marble and rock too.
_FAINTEST_JOINTS = 0.15
# The side of the copy from which the others are made, and on which joints are counted.
_LARGEST = 512


class Views:
    """Straightened copies, as small as the picture's pattern allows."""

    def __init__(self, target: Target, options: Options) -> None:
        self.target, self._options = first_only(target), options
        self.aspect = target.size[0] / target.size[1]
        self.placer = Placer(self.aspect, MOVES[options.align])
        self._copies: dict[int, Target] = {}
        self._counts: dict[int, dict[str, float]] = {}

    @cached_property
    def tilt(self) -> Tilt:
        return find_tilt(self.target, self._options.align != "affine")

    @cached_property
    def frames(self) -> list[Array | None]:
        """The placements to search in: nothing in a picture tells which of its lines should be level."""
        options = self._options
        earlier: list[Array | None] = (
            [] if options.placement is None else [self.placer.from_uv(options.placement)]
        )
        if options.align in (None, "shift") or (earlier and not options.search):
            return earlier or [None]
        return [*earlier, self.tilt.matrix(0), self.tilt.matrix(1)]

    def straight(self, frame: Array | None, side: int | None = None) -> Target:
        """The picture in one of the frames, at about ``side``² pixels or else at the search's size."""
        if id(frame) not in self._copies:
            target = self.target.reduced(_LARGEST)
            self._copies[id(frame)] = target if frame is None else straightened(target, frame)
        return self._copies[id(frame)].reduced(side or self._side)

    def counts(self, frame: Array | None) -> dict[str, float]:
        """The ``"rows"`` and ``"columns"`` of pieces in one of the frames; empty without clear joints."""
        if id(frame) not in self._counts:
            target = self.straight(frame, _LARGEST)
            shown = target.weights[0] > 0.5
            courses = find_courses(target.image.cpu().double().numpy(), shown.cpu().numpy())
            self._counts[id(frame)] = {}
            if courses is not None and courses.explained >= _FAINTEST_JOINTS:
                rows, columns = courses.counts(target.width, target.height)
                self._counts[id(frame)] = {"rows": rows, "columns": columns}
        return self._counts[id(frame)]

    @cached_property
    def _side(self) -> int:
        target, frame = self.target.reduced(_SIDES[-1]), self.frames[0]
        target = target if frame is None else straightened(target, frame)
        needed = _PIXELS_PER_REPEAT * Spectrum(target, target.weights).finest
        return next((side for side in _SIDES if side >= needed), _SIDES[-1])
