"""Finds the joints of bricks, tiles or boards in a photograph, with no shader."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..filters import taper
from ..solvers.domain import Array
from .pitch import distinct, free_lines, lone_lines, paired, pitches, regular_lines, ruled_lines

# Courses thinner than this many pixels are grain.
_THINNEST = 5.0
# Lines that were picked freely also fit some noise, so regular ones win unless they explain this much less.
_REGULAR_BONUS = 1.25
# End joints that lie at random must stand this many deviations above the rest of their course.
_CLEAR_JOINT = 3.2
# What a joint's own colour counts for, beside its edges.
_LIGHTNESS_SHARE = 0.5
# What an end joint must explain for its length, as a share of what a long joint does.
_FAINTEST_END = 0.2
# Slopes below this may be the blocks of a JPEG.
_JPEG_BLOCKS = 0.003
# A turn of less than this is taken for none.
_LEVEL = math.radians(0.3)
# Where traced courses explain less than this, ruled ones are taken if they stand this many deviations out.
# Grain, bark and stains reach about 6.5.
_FAINT, _RULED = 0.2, 7.5
# A joint or two stand alone if their median edge is this many times that of nearly all rows, which veins,
# ripples and the grain of wood are not. Their score has this bonus, since more lines always explain more.
_LONE, _LONE_BONUS = 4.5, 1.4
# Each bond as its shift from course to course, and the courses after which it starts again.
_BONDS = ((0.0, 1), (1 / 2, 2), (1 / 3, 3), (2 / 3, 3), (1 / 4, 4), (3 / 4, 4))


@dataclass(frozen=True, eq=False)
class Courses:
    """Rows of pieces. Positions are pixels along and across the rows, from the picture's bottom left corner.

    Attributes:
        angle: The direction of the rows, anticlockwise from level.
        beds: Where the long joints lie, in order.
        ends: Where the end joints lie in each row, from before the first bed to after the last.
        thickness, length: The mean size of a piece. The length is infinite for boards with no ends.
        explained: The share of the variance of the picture's edges that the joints explain, and half that
            of its colours.
        split: The share of the pieces that have another long joint inside.
        ruled: Whether they were found by being exactly regular, though they may explain little.
        lone: Whether they were found by a joint or two that cross the whole picture.
    """

    angle: float
    beds: Array
    ends: tuple[Array, ...]
    thickness: float
    length: float
    explained: float
    split: float = 0.0
    ruled: bool = False
    lone: bool = False

    def counts(self, width: int, height: int) -> tuple[float, float]:
        """The pieces over the picture's height and over its width. A board with no ends is one piece."""
        upright = abs(math.sin(self.angle)) > math.sqrt(0.5)
        along, across = (height, width) if upright else (width, height)
        pieces = max(1.0, along / self.length), across / self.thickness
        return pieces if upright else pieces[::-1]

    def unevenness(self) -> tuple[float, float]:
        """The deviation of the lengths and of the thicknesses, as shares of their means."""
        lengths = np.concatenate([np.diff(row) for row in self.ends])
        return _relative_spread(lengths), _relative_spread(np.diff(self.beds))

    def bond(self) -> tuple[float, float, int, float]:
        """In lengths: where row 0's joints lie, the shift and its period in rows, and the random shift."""
        phases = np.array(
            [np.exp(2j * math.pi * row / self.length).sum() / max(len(row), 1) for row in self.ends]
        )
        rows = np.arange(len(phases)) - 1
        if len(rows) > 4:
            # The border may leave only a sliver of the first and the last row.
            phases, rows = phases[1:-1], rows[1:-1]
        turns = phases[rows % 2 == 0].sum() * phases[rows % 2 == 1].sum().conjugate()
        options = [(shift, period, 1 - 0.02 * period) for shift, period in _BONDS]
        options.append((float(np.angle(turns)) / (2 * math.pi) % 1, 2, 0.9))

        def mean(shift: float, period: int) -> complex:
            undone = phases * np.exp(2j * math.pi * shift * (rows % period))
            return complex(undone.sum() / (np.abs(phases).sum() + 1e-9))

        shift, period, _ = max(options, key=lambda option: abs(mean(*option[:2])) * option[2])
        best = mean(shift, period)
        # Chance alone lines a few rows up, which is taken off. The rest is that of a uniform shift.
        agreement = math.sqrt(max(abs(best) ** 2 * len(rows) - 1, 1e-6) / max(len(rows) - 1, 1))
        stagger = min(0.5, math.sqrt(max(-6 * math.log(agreement), 0)) / (2 * math.pi))
        return float(np.angle(best)) / (2 * math.pi), shift, period, stagger

    def locate(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """For points with y up: the position from the middle of their piece, its size, and its number."""
        along = math.cos(self.angle) * x + math.sin(self.angle) * y
        across = math.cos(self.angle) * y - math.sin(self.angle) * x
        row, low, high = _between(self.beds, across, self.thickness)
        column, start, end = np.zeros_like(row), along - 1e4, along + 1e4
        for index, ends in enumerate(self.ends):
            if len(ends):
                inside = row == index
                column[inside], start[inside], end[inside] = _between(ends, along[inside], self.length)
        middle = np.stack([along - (start + end) / 2, across - (low + high) / 2])
        return middle, np.stack([end - start, high - low]), row * (column.max() + 1) + column


def find_courses(image: Array, shown: Array) -> Courses | None:
    """The rows that best explain the edges of ``(C, H, W)``, over the pixels that ``shown`` marks."""
    angle = _line_direction(image, shown)
    frames = [_Levelled(image, shown, turned) for turned in (angle, angle + math.pi / 2)]
    found = [(score, frame, courses) for frame in frames for score, courses in frame.readings()]
    if all(courses.explained < _FAINT and not courses.lone for *_, courses in found):
        found = [(score, frame, courses) for frame in frames for score, courses in frame.ruled()] or found
    if not found:
        return None
    _, frame, best = max(found, key=lambda item: item[0])
    return replace(best, split=frame.split(best))


class _Levelled:
    """The picture turned so that the rows are level, with row 0 of the arrays at the bottom."""

    def __init__(self, image: Array, shown: Array, angle: float) -> None:
        height, width = shown.shape
        self._angle = angle
        cosine, sine = math.cos(angle), math.sin(angle)
        corners = np.array([[cosine, sine], [-sine, cosine]]) @ [[0, width, 0, width], [0, 0, height, height]]
        self._origin, size = corners.min(1).round(6), np.ptp(corners, axis=1).round().astype(int)
        along, across = np.meshgrid(
            *(start + 0.5 + np.arange(n) for start, n in zip(self._origin, size, strict=True))
        )
        at = [height - 0.5 - (sine * along + cosine * across), cosine * along - sine * across - 0.5]
        self._image = np.stack(
            [ndimage.map_coordinates(plane, at, order=1, mode="nearest") for plane in image]
        )
        inside = ndimage.map_coordinates(np.pad(1.0 * shown, 1), np.add(at, 1), order=1) > 0.99
        self._weight = 1.0 * ndimage.binary_erosion(inside, iterations=2, border_value=1)
        self._up = ndimage.gaussian_filter(self._image, (0, 0.7, 0.7), (0, 1, 0)) * self._weight
        self._right = ndimage.gaussian_filter(self._image, (0, 0.7, 0.7), (0, 0, 1)) * self._weight
        self._level = _strength(ndimage.uniform_filter1d(self._up, 9, 2))
        self._upright = _strength(ndimage.uniform_filter1d(self._right, 7, 1))
        self._variance = self._spread(self._level) + self._spread(self._upright) + 1e-12
        self._light = principal(self._image, self._weight)
        self._light_variance = self._spread(self._light) + 1e-12

    def readings(self) -> Iterator[tuple[float, Courses]]:
        """The best regular, free and lone reading of the rows, each with its score."""
        if not self._weight.any():
            return
        edges, light = (_profile(plane, self._weight) for plane in (self._level, self._light))
        free = [paired(free_lines(edges[None], blur, 3 * blur)[0][0]) for blur in (1.2, 3.5)]
        free = [beds for beds in free if len(beds) > 1 and np.median(np.diff(beds)) > 1.5 * _THINNEST]
        periods = pitches(edges[None], _THINNEST, 2) + pitches(light[None], _THINNEST, 1)
        periods = distinct(periods + [float(np.median(np.diff(beds))) for beds in free])
        regular = [regular_lines(profile, period) for period in periods for profile in (edges, light, -light)]
        regular, lone = [beds for beds in regular if len(beds) > 1], [self._lone_beds()]
        for bonus, options in ((_REGULAR_BONUS, regular), (1.0, free), (_LONE_BONUS, lone)):
            scored = [(self._by_beds(beds), beds) for beds in options if len(beds)]
            if scored:
                by_beds, beds = max(scored, key=lambda item: item[0])
                courses = replace(self._with_ends(by_beds, beds), lone=options is lone)
                # Ends are placed row by row, so they can follow lines across rows that are not there.
                yield bonus * (by_beds + min(0.6 * (courses.explained - by_beds), by_beds)), courses

    def ruled(self) -> Iterator[tuple[float, Courses]]:
        """Boards of one width that differ only in tone, if there are any. Their ends lie further apart."""
        if not self._weight.any():
            return
        smooth = ndimage.gaussian_filter1d(self._image, 3, 2)
        # A step is as high over several pixels as over one, and a line of the grain is not.
        near, far = (ndimage.correlate1d(smooth, [-1] * reach + [0] + [1] * reach, 1) for reach in (1, 4))
        steps = np.sqrt((near * far).sum(0).clip(0) + _JPEG_BLOCKS**2)
        beds, score = ruled_lines(_profile(steps, self._weight), 2 * _THINNEST)
        if score > _RULED:
            yield len(beds), replace(self._with_ends(self._by_beds(beds), beds), ruled=True)

    def _lone_beds(self) -> Array:
        """Those of pieces as large as the picture, which cover too little of it to explain much."""
        lengths = self._weight.sum(1)
        long, edges = lengths > 0.5 * lengths.max(), np.zeros(len(lengths))
        edges[long] = np.nanmedian(np.where(self._weight > 0, self._level**2, np.nan)[long], 1)
        beds = lone_lines(edges, _LONE * np.quantile(edges[long], 0.85))
        gaps = np.diff([0, *beds, len(edges)])
        return beds if len(beds) == 1 or (len(beds) == 2 and gaps[1] > 0.8 * gaps.max()) else beds[:0]

    def _by_beds(self, beds: Array) -> float:
        distance = _distance(beds, len(self._weight))
        counts = self._weight.sum(1)
        edges, light = (
            by_distance((plane * self._weight).sum(1), counts, distance)
            for plane in (self._level, self._light)
        )
        return edges / self._variance + _LIGHTNESS_SHARE * light / self._light_variance

    def split(self, courses: Courses) -> float:
        beds = (courses.beds - self._origin[1]).astype(int)
        typical = np.median([self._level[max(bed - 2, 0) : bed + 3].mean(1).max() for bed in beds])
        cut = []
        for (low, high), ends in zip(pairwise(beds), courses.ends[1:], strict=False):
            margin = (high - low) // 4
            for start, end in pairwise((ends - self._origin[0]).astype(int)):
                face = self._up[:, low + margin : high - margin, start + 2 : end - 2]
                cut += [_strength(np.median(face, 2)).max() > 0.7 * typical] if face.size else []
        return float(np.mean(cut)) if cut else 0.0

    def _with_ends(self, by_beds: float, beds: Array) -> Courses:
        height, width = self._weight.shape
        bounds = np.concatenate([[0], beds, [height]])
        if len(beds) > 1:
            thickness = float(np.polyfit(np.arange(len(beds)), beds, 1)[0])
        else:  # The next joints lie just out of sight.
            thickness = 1.1 * float(np.diff(bounds).max())
        signals = np.stack([self._end_signal(low, high) for low, high in pairwise(bounds)])
        real = np.diff(bounds) > 0.4 * thickness
        rows = np.searchsorted(beds, np.arange(height) + 0.5)
        member = 1.0 * (rows == np.arange(len(signals))[:, None])
        counts = member @ self._weight
        totals = [member @ (plane * self._weight) for plane in (self._upright, self._light)]
        # An end joint is about as clear as a long one. What is much fainter is a knot or a stain.
        faintest = _FAINTEST_END * by_beds * thickness

        def scored(ends: list[Array], length: float, bonus: float) -> tuple[float, float, list[Array], float]:
            # Further out, the distance from every second joint would also mark the joints between them.
            distance = np.stack([_distance(row, width) for row in ends]).clip(max=length / 4)
            edges, light = (by_distance(sums, counts, distance) for sums in totals)
            explained = edges / self._variance + _LIGHTNESS_SHARE * light / self._light_variance
            return bonus * explained, explained, ends, length

        options = [(0.0, 0.0, [np.zeros(0)] * len(signals), math.inf)]
        for period in distinct(pitches(signals[real], max(_THINNEST, 0.2 * thickness), 3, least=0.12)):
            ends = [regular_lines(signal, period) for signal in signals]
            steps = [
                np.ptp(row) / (len(row) - 1)
                for row, keep in zip(ends, real, strict=True)
                if keep and len(row) > 1
            ]
            options.append(scored(ends, float(np.median(steps)) if steps else period, _REGULAR_BONUS))
        for blur in {1.0, max(1.0, thickness / 14)}:
            ends, clarity = free_lines(signals * real[:, None], blur, 0.45 * thickness)
            if clarity > _CLEAR_JOINT:
                shown = self._weight.sum(1) @ real[rows] / np.diff(bounds)[real].mean()
                options.append(scored(ends, float(shown / sum(map(len, ends))), 1.0))
        options = options[:1] + [option for option in options[1:] if option[1] * option[3] > faintest]
        _, by_ends, ends, length = max(options, key=lambda option: option[0])
        placed = tuple(row + self._origin[0] for row in ends)
        return Courses(self._angle, beds + self._origin[1], placed, thickness, length, by_beds + by_ends)

    def _end_signal(self, low: float, high: float) -> Array:
        """How strong an edge crosses the whole row at each point. A blemish crosses only half of it."""
        margin = 0.15 * (high - low)
        cuts = np.round([low + margin, (low + high) / 2, high - margin]).astype(int)
        if np.diff(cuts).min() < 1:
            return np.zeros(self._weight.shape[1])
        halves = [_strength(self._right[:, a:b].mean(1)) for a, b in pairwise(cuts)]
        whole = _strength(self._right[:, cuts[0] : cuts[2]].mean(1))
        signal = (whole + np.minimum(*(ndimage.maximum_filter1d(half, 3) for half in halves))) / 2
        shown = self._weight[cuts[0] : cuts[2]].mean(0) > 0.5
        return np.asarray(np.where(shown, signal, signal[shown].mean() if shown.any() else 0.0))

    def _spread(self, plane: Array) -> float:
        mean = np.average(plane, weights=self._weight + 1e-12)
        return float((self._weight * (plane - mean) ** 2).sum())


def by_distance(sums: Array, counts: Array, distance: Array) -> float:
    """The sum of squares that is explained by how far each point is from a joint."""
    bins = (2.5 * np.log2(1 + distance.clip(0, 40))).astype(int).ravel()
    weights = np.bincount(bins, counts.ravel()) + 1e-9
    means = np.bincount(bins, sums.ravel()) / weights
    return float(weights @ (means - weights @ means / weights.sum()) ** 2)


def _line_direction(image: Array, shown: Array) -> float:
    """The direction of the longest straight edges, within 45° of level or across it."""
    slopes = np.concatenate(
        [ndimage.gaussian_filter(image, (0, 1, 1), order) for order in ((0, 1, 0), (0, 0, 1))]
    )
    edges = _strength(slopes)
    window = taper(shown.shape) * shown
    side = 2 * max(shown.shape)
    spectrum = np.fft.rfft2((edges - np.average(edges, weights=window + 1e-12)) * window, (side, side))
    power = np.fft.fftshift(np.abs(spectrum) ** 2, 0)
    radii, angles = np.arange(8, side // 5), np.radians(np.arange(-90, 90, 0.1))
    at = [side // 2 - np.outer(np.sin(angles), radii), np.outer(np.cos(angles), radii)]
    rays = ndimage.map_coordinates(power, at, order=1) @ radii
    angle = (float(angles[rays.argmax()]) + math.pi / 4) % (math.pi / 2) - math.pi / 4
    return angle if abs(angle) > _LEVEL else 0.0


def principal(image: Array, weight: Array) -> Array:
    """The picture along the colour in which it varies most."""
    spread = np.cov(
        image[:, ::3, ::3].reshape(len(image), -1), aweights=weight[::3, ::3].ravel() + 1e-9, ddof=0
    )
    return np.tensordot(np.linalg.eigh(np.atleast_2d(spread))[1][:, -1], image, 1)


def _strength(slopes: Array) -> Array:
    """The root of a slope's length, so that faint joints count beside strong ones."""
    return np.asarray((np.square(slopes).sum(0) + _JPEG_BLOCKS**2) ** 0.25)


def _profile(plane: Array, weight: Array) -> Array:
    """The mean of each row, drawn towards the overall mean where few pixels are shown."""
    prior = 0.1 * weight.sum(1).max()
    return np.asarray(
        ((plane * weight).sum(1) + prior * np.average(plane, weights=weight)) / (weight.sum(1) + prior)
    )


def _distance(lines: Array, length: int) -> Array:
    return np.asarray(np.abs(np.arange(length)[:, None] + 0.5 - np.append(lines, -1e4)).min(1))


def _between(lines: Array, at: Array, usual: float) -> tuple[Array, Array, Array]:
    """The index of the stretch that holds each point, and its two ends."""
    first, last = min(lines[0] - usual, at.min(initial=0) - 1), max(lines[-1] + usual, at.max(initial=0) + 1)
    bounds, index = np.concatenate([[first], lines, [last]]), np.searchsorted(lines, at)
    return index, bounds[index], bounds[index + 1]


def _relative_spread(sizes: Array) -> float:
    """By the mean deviation, which one missed joint hardly moves."""
    return float(1.25 * np.abs(sizes - np.median(sizes)).mean() / sizes.mean()) if len(sizes) > 1 else 0.0
