"""Finds the lattice of a pattern that repeats too few times to have clear peaks in the spectrum."""

import itertools

import numpy as np
import scipy
from scipy import ndimage

from ..fitting.filters import vertex
from .spectrum import Array

# The picture is compared with itself at every second pixel, where this share of it overlaps.
_STRIDE, _OVERLAP = 2, 0.4
# A repeat correlates this much better than any step that is so many pixels off. Along a line, all are alike.
_DISTINCT, _NEARBY = 0.12, 14
# The steps of a lattice correlate at least this share as well as the best one, which may be a multiple.
_AS_WELL = 0.6


def repeat_of(plane: Array, shown: Array) -> tuple[Array, float] | None:
    """The two shortest steps by which a plane's detail repeats, as rows with y up, and how well it does."""
    correlation = _autocorrelation(plane, shown)
    reach = _NEARBY // _STRIDE
    ring = abs(np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) - reach) < 0.5
    distinct = correlation - ndimage.maximum_filter(correlation, footprint=ring).clip(0)
    peaks = (correlation == ndimage.maximum_filter(correlation, 2 * reach + 1)) & (distinct > _DISTINCT)
    rows, columns = np.nonzero(peaks)
    x, y = (
        at - length // 2 + vertex(*(np.roll(correlation, shift, axis)[peaks] for shift in (1, 0, -1)))
        for at, length, axis in zip((columns, rows), peaks.shape[::-1], (1, 0), strict=True)
    )
    steps, alike = _STRIDE * np.stack([x, y], 1), correlation[peaks]
    lengths = np.hypot(*steps.T)
    onward = (steps @ [1e-3, 1] > 0) & (lengths > _NEARBY)
    good = np.flatnonzero(onward & (alike >= _AS_WELL * alike[onward].max(initial=0)))
    shortest_first: list[int] = good[lengths[good].argsort(stable=True)].tolist()
    for pair in map(list, itertools.combinations(shortest_first, 2)):
        area = np.linalg.det(steps[pair])
        if abs(area) > 0.5 * lengths[pair].prod():
            return steps[pair], float(alike[pair].min())
    return None


def _autocorrelation(plane: Array, shown: Array) -> Array:
    """For each step, with none in the middle and y up. It is 0 where too little overlaps."""
    detail = (ndimage.gaussian_filter(plane, 2) - ndimage.uniform_filter(plane, 31)) * shown
    detail, weight = (each[::-_STRIDE, ::_STRIDE] for each in (detail, 1.0 * shown))
    products, energy, overlap = (
        scipy.signal.correlate(*pair, method="fft")
        for pair in ((detail, detail), (detail**2, weight), (weight, weight))
    )
    correlation = products / np.sqrt(abs(energy * energy[::-1, ::-1]) + 1e-20)
    return np.asarray(np.where(overlap > _OVERLAP * weight.sum(), correlation, 0.0))
