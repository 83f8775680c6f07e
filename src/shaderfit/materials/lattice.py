"""Finds the lattice on which a picture repeats, from the peaks of its spectrum."""

import itertools
import math

import numpy as np
from scipy import ndimage

from ..fitting.filters import taper, vertex
from .spectrum import Array

# The picture must hold about this many repeats each way. Any picture that tiles repeats once.
_FEWEST = 1.9
# A peak is this many times the power around it.
_PEAK = 12.0
# How far a peak may lie from its point of the lattice, in cycles over the picture.
_TOLERANCE = 0.3
# The log odds against a lattice for each peak that does not lie on it.
_MISSED_PEAK = 4.0
# A lattice twice as dense must hold this many times the power.
_GAIN = 1.2
_MOST_PEAKS = 24


class Peaks:
    """The spectrum of planes ``(C, H, W)`` over its own local level. Frequencies are cycles per pixel, y up.

    Attributes:
        found: The strongest peaks ``(N, 2)``, one of each opposite pair.
        shares: The share of the variance in each.
    """

    def __init__(self, planes: Array, shown: Array) -> None:
        height, width = shown.shape
        self._size = np.array([width, height])
        window = taper(shown.shape) ** 2 * shown
        centred = planes - np.average(
            planes, (1, 2), np.broadcast_to(window + 1e-12, planes.shape), keepdims=True
        )
        spectra = np.fft.fft2((centred * window)[:, ::-1].astype(np.float32), (2 * height, 2 * width))
        powers = np.fft.fftshift(np.abs(spectra) ** 2, (1, 2)).astype(np.float64)
        powers = powers / (powers.sum((1, 2), keepdims=True) + 1e-30) + 1e-10
        logs = np.log(powers[:, ::2, ::2])
        # Streaks put a ridge through the spectrum, on which a peak must stand out too.
        around = [ndimage.uniform_filter(logs, size) for size in ((1, 13, 13), (1, 1, 17), (1, 17, 1))]
        level = np.exp(np.max(around, 0) + np.euler_gamma).repeat(2, 1).repeat(2, 2)
        ratio = (powers / level).max(0)
        power = powers.sum(0)
        self._excess = np.where(ratio > _PEAK / 3, power - level.sum(0), 0.0).clip(0)
        self.found, self.shares = self._strongest(power / len(planes), ratio)

    def _strongest(self, power: Array, ratio: Array) -> tuple[Array, Array]:
        rows, columns = np.nonzero((power == ndimage.maximum_filter(power, 5)) & (ratio > _PEAK))
        cycles = (np.stack([columns, rows], 1) - self._size) / 2
        usable = (
            (np.hypot(*cycles.T) >= _FEWEST)
            & (cycles @ [1e-3, 1] > 0)
            & (np.abs(cycles) < 0.48 * self._size).all(1)
        )
        order = np.argsort(-(power * np.log(ratio))[rows, columns][usable])[:_MOST_PEAKS]
        rows, columns, cycles = rows[usable][order], columns[usable][order], cycles[usable][order]
        log = np.log(power)
        for axis, (down, right) in enumerate(((0, 1), (1, 0))):
            cycles[:, axis] += vertex(*(log[rows + k * down, columns + k * right] for k in (-1, 0, 1))) / 2
        # A peak of the padded Hann window, with its opposite, spreads over 18 bins.
        return cycles / self._size, 18 * power[rows, columns]

    def lattice(self) -> Array | None:
        """The two reciprocal vectors, as rows, whose lattice explains the peaks best."""
        pairs = [np.stack(pair) for pair in itertools.combinations(self.found[:8], 2)]
        bases = [pair for pair in pairs if abs(np.linalg.det(pair)) > 0.15 * np.prod(np.hypot(*pair.T))]
        best, best_score = None, 0.0
        for _ in range(3):
            reduced = [self._refined(reduce_basis(basis)) for basis in bases]
            possible = [basis for basis in reduced if np.hypot(*(basis * self._size).T).min() >= _FEWEST]
            ranked = sorted(possible, key=self._score, reverse=True)[:4]
            if ranked and self._score(ranked[0]) > best_score:
                best, best_score = ranked[0], self._score(ranked[0])
            bases = [denser for basis in ranked for denser in self._denser(basis)]
        return None if best is None else self._with_faint_peaks(self._with_faint_peaks(best))

    def _with_faint_peaks(self, basis: Array) -> Array:
        """The lattice, or a denser one on whose new points much power lies in peaks too faint to list."""
        denser = [reduce_basis(_joined(np.array(whole), 2) @ basis) for whole in ((1, 0), (0, 1), (1, 1))]
        options = [
            other for other in [*denser, basis / 2] if np.hypot(*(other * self._size).T).min() >= _FEWEST
        ]
        gains = [
            self._power_on(other) / _GAIN ** math.log2(abs(np.linalg.det(basis) / np.linalg.det(other)))
            for other in options
        ]
        return options[int(np.argmax(gains))] if max(gains, default=0.0) > self._power_on(basis) else basis

    def _power_on(self, basis: Array) -> float:
        points = np.mgrid[-12:13, -12:13].reshape(2, -1).T @ basis
        at = np.round(2 * points[np.abs(points).max(1) < 0.48] * self._size + self._size).astype(int)
        return float(self._excess[at[:, 1], at[:, 0]].sum() - self._excess[self._size[1], self._size[0]])

    def _denser(self, basis: Array) -> list[Array]:
        """The lattices that also hold one of the peaks that this one misses."""
        bases = []
        for indices in (self.found @ np.linalg.inv(basis))[~self._near(self._indices(basis) @ basis)][:5]:
            for parts in range(2, 13):
                whole = np.round(indices * parts)
                if np.abs((indices - whole / parts) @ basis * self._size).max() < _TOLERANCE:
                    bases.append(_joined(whole.astype(int), parts) @ basis)
                    break
        return bases

    def _indices(self, basis: Array) -> Array:
        return np.asarray(np.round(self.found @ np.linalg.inv(basis)))

    def _near(self, points: Array) -> Array:
        return np.asarray(np.abs((self.found - points) * self._size).max(1) < _TOLERANCE)

    def _refined(self, basis: Array) -> Array:
        indices = self._indices(basis)
        near = self._near(indices @ basis)
        if near.sum() < 2 or np.linalg.matrix_rank(indices[near]) < 2:
            return basis
        trust = self.shares[near, None] ** 0.25
        return np.asarray(np.linalg.lstsq(trust * indices[near], trust * self.found[near])[0], np.float64)

    def _score(self, basis: Array) -> float:
        return self._evidence(
            self._near(self._indices(basis) @ basis), abs(np.linalg.det(basis * self._size))
        )

    def _evidence(self, near: Array, repeats: float) -> float:
        """A peak lies on a lattice by chance once in as many times as the picture has repeats."""
        return float(np.sqrt(self.shares) @ np.where(near, math.log(repeats), -_MISSED_PEAK))


def reduce_basis(basis: Array) -> Array:
    """The two shortest vectors that span the same lattice, by Lagrange's method."""
    short, long = sorted(basis, key=np.linalg.norm)
    while abs(step := short @ long / (short @ short)) > 0.5 + 1e-9:
        short, long = sorted([short, long - round(step) * short], key=np.linalg.norm)
    return np.stack([short, long])


def fold(planes: Array, weight: Array, place: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The mean of ``(C, H, W)`` at each point of a cell ``size`` across, and the weight behind it.

    ``place``, ``(2, H, W)``, is each pixel's position in cells. Point ``[j, i]`` is at ``(i, j) / size``.
    """
    column, row = nearest_points(place, size)
    bins, total = (row * size[0] + column).ravel(), size[0] * size[1]
    counts = np.bincount(bins, weight.ravel(), total)
    sums = np.stack([np.bincount(bins, (plane * weight).ravel(), total) for plane in planes])
    overall = sums.sum(1, keepdims=True) / max(counts.sum(), 1e-9)
    means = (sums + 1e-6 * overall) / (counts + 1e-6)
    return means.reshape(-1, *size[::-1]), counts.reshape(size[::-1]).astype(np.float64)


def nearest_points(place: Array, size: tuple[int, int]) -> list[Array]:
    """For each pixel, the column and the row of the point that ``fold`` counts it in."""
    return [np.round(axis * count).astype(int) % count for axis, count in zip(place, size, strict=True)]


def _joined(whole: Array, parts: int) -> Array:
    """A basis of the whole numbers together with the point ``whole / parts``."""
    points = np.array([(k * whole) % parts for k in range(parts)] + [[parts, 0], [0, parts]])
    first = min((point for point in points if point[0] > 0), key=lambda point: point[0])
    second = min((point for point in points if point[0] == 0 and point[1] > 0), key=lambda point: point[1])
    return np.asarray(np.stack([first, second]) / parts)
