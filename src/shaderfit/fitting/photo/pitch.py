"""Finds lines in a profile of edge strength: their period if they have one, and where each lies."""

import math

import numpy as np
import scipy
from scipy import ndimage

from ..filters import vertex
from ..solvers.domain import Array

# A line of a regular set is looked for within this share of the period from where it is due.
_SLACK = 0.2


def pitches(profiles: Array, shortest: float, most: int, least: float = 0.25) -> list[float]:
    """The likeliest periods of profiles ``(N, L)``, by the peaks of their autocorrelation above ``least``."""
    length = profiles.shape[1]
    found = []
    low = shortest
    while low < 0.6 * length and len(profiles):
        # Each octave of periods is judged on the detail of its own size, which forgives some unevenness.
        band = _band(profiles, max(0.7, low / 14), low)
        covariance = np.fft.irfft(np.square(np.abs(np.fft.rfft(band, 2 * length))).sum(0))[:length]
        covariance /= length - 0.8 * np.arange(length)
        correlation = covariance / (covariance[0] + 1e-20)
        for lag in scipy.signal.find_peaks(correlation[: int(min(2 * low + 2, 0.62 * length))], least)[0]:
            if lag >= math.floor(low):
                peak, period = correlation[lag], lag + vertex(*correlation[lag - 1 : lag + 2])
                found.append((peak**2 * math.sqrt(covariance[0]) * period**-0.15, float(period)))
        low *= 2
    periods = [period for _, period in sorted(found, reverse=True)]
    # A multiple of the period correlates as well as the period itself.
    parts = [p for p in periods if periods and any(abs(periods[0] / p - k) < 0.04 * k for k in range(2, 7))]
    return distinct(periods[:most] + parts[:2])


def distinct(periods: list[float]) -> list[float]:
    chosen: list[float] = []
    for period in periods:
        if all(abs(period / other - 1) > 0.04 for other in chosen):
            chosen.append(period)
    return chosen


def regular_lines(profile: Array, period: float) -> Array:
    """The chain of lines about a period apart that has the most edge on it, by dynamic programming."""
    length = len(profile)
    band = _band(profile, max(0.7, period / 16), period / 2) + _band(profile, period / 7, period / 2)
    gain = band / (band.std() + 1e-12)
    steps = np.arange(max(2, math.floor(period * (1 - _SLACK))), math.ceil(period * (1 + _SLACK)) + 1)
    costs = 3 * ((np.abs(steps - period) - 0.5).clip(0) / (_SLACK * period)) ** 2
    least, pad = int(steps[0]), int(steps[-1])
    total, previous = np.concatenate([np.zeros(pad), gain]), np.zeros(length, int)
    for start in range(0, length, least):
        at = np.arange(start, min(start + least, length))
        options = total[pad + at[:, None] - steps] - costs
        total[pad + at] += options.max(1)
        previous[at] = at - steps[options.argmax(1)]
    tail = max(0, length - round(period))
    chain = [tail + int(total[pad + tail :].argmax())]
    while previous[chain[-1]] >= 0:
        chain.append(int(previous[chain[-1]]))
    return _centred(band, np.array(chain[::-1]))


def ruled_lines(profile: Array, shortest: float) -> tuple[Array, float]:
    """Four or more lines exactly a period apart, and by how many deviations they stand out together.

    Such a comb finds lines that are each too faint to be traced.
    """
    length, peaks = len(profile), profile - ndimage.median_filter(profile, 13)
    # One strong line must not carry a comb by itself.
    peaks = ndimage.gaussian_filter1d(np.minimum(peaks, 7 * np.median(abs(peaks)) + 1.5 * peaks.std()), 0.6)
    peaks = (peaks - peaks.mean()) / (peaks.std() + 1e-12)
    at, period, best = np.arange(length) + 0.5, shortest, (np.zeros(0), 0.0)
    while period < length / 3.5:
        phases = (at % period).astype(int)
        sums = np.bincount(phases, peaks) / np.sqrt(np.bincount(phases))
        if sums.max() > best[1]:
            best = np.arange(sums.argmax() + 0.5, length, period), float(sums.max())
        period *= 1 + 0.7 / length
    return best


def free_lines(profiles: Array, blur: float, apart: float) -> tuple[list[Array], float]:
    """The peaks of profiles ``(N, L)`` that stand out, and their mean height in deviations of the rest."""
    bands = _band(profiles, blur, 4 * blur + 3)
    peaks = [scipy.signal.find_peaks(band, 0, distance=max(apart, 1))[0] for band in bands]
    heights = np.sort(np.concatenate([band[at] for band, at in zip(bands, peaks, strict=True)]))[::-1]
    if not len(heights) or not heights[0] > 0:
        return [np.zeros(0) for _ in bands], 0.0
    # As many as make the best matched filter: the next peak would be under half of their mean.
    count = int((heights.cumsum() ** 2 / np.arange(1, len(heights) + 1)).argmax()) + 1
    kept = [at[band[at] >= heights[count - 1]] for band, at in zip(bands, peaks, strict=True)]
    slopes = np.abs(np.diff(bands[bands.any(1)], 2))
    noise = 1.48 * np.median(slopes) * (1.2 * blur**2 + 1)
    lines = [_centred(band, at) for band, at in zip(bands, kept, strict=True)]
    return lines, float(heights[:count].mean() / (noise + 1e-9))


def lone_lines(profile: Array, least: float) -> Array:
    """Lines that are far apart and reach a height, each in the middle of its joint's two sides."""
    high = np.flatnonzero(profile > max(least, 0.4 * profile.max()))
    joints = np.split(high, np.flatnonzero(np.diff(high) > len(profile) / 8) + 1)
    return np.array([(joint[0] + joint[-1] + 1) / 2 for joint in joints if len(joint)])


def paired(lines: Array) -> Array:
    """The lines with each close pair as one, since those are the two sides of a wide joint."""
    if len(lines) < 3:
        return lines
    gaps = np.diff(lines)
    # The gap that a random point lies in is that of a piece, however many joints there are.
    starts = np.concatenate([[True], gaps > 0.3 * (gaps @ gaps) / gaps.sum()])
    groups = starts.cumsum() - 1
    return np.asarray(np.bincount(groups, lines) / np.bincount(groups))


def _band(profiles: Array, fine: float, coarse: float) -> Array:
    return np.asarray(ndimage.gaussian_filter1d(profiles, fine) - ndimage.gaussian_filter1d(profiles, coarse))


def _centred(band: Array, at: Array) -> Array:
    """Positions to a fraction of a pixel, where pixel i spans i to i + 1."""
    shift = vertex(*(band[(at + step).clip(0, len(band) - 1)] for step in (-1, 0, 1)))
    return np.asarray(at + 0.5 + shift.clip(-0.5, 0.5))
