"""Measures the stones, leaves or flakes of a picture that has no regular layout."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .spectrum import Array

# A piece fills this much of the ellipse that has its moments, and has at least so many pixels.
COMPACT, _SMALLEST = 0.8, 40
# The pieces that can be measured must cover this share of the picture. Chance gives less.
_MEASURED = 0.055


@dataclass(frozen=True)
class Shapes:
    """Attributes:
    width: The root of a typical piece's area, in pixels.
    mixed: How many octaves of size lie between the quartiles.
    slender: Its length over its width.
    aligned: From 0 where the pieces lie every way to 1 where they are parallel.
    cover: The share of the picture that they take.
    """

    width: float
    mixed: float
    slender: float
    aligned: float
    cover: float


def measure_shapes(color: Array, shown: Array) -> Shapes | None:
    """The pieces are the compact regions between edges and crevices, at the scale that finds most."""
    best = None
    for blur in (1.0, 2.0, 4.0):
        step = max(1, round(blur / 1.5))
        smooth = ndimage.gaussian_filter(color, (0, blur, blur))[:, ::step, ::step]
        if min(smooth.shape[1:]) < 8:
            break
        edges = np.sqrt(sum(np.square(np.gradient(smooth, axis=axis)).sum(0) for axis in (1, 2)))
        crevices = ndimage.laplace(smooth.mean(0)).clip(0) * blur / step
        border = ndimage.gaussian_filter(edges + 2.5 * crevices, 0.7)
        for level in np.quantile(border, (0.3, 0.45, 0.6, 0.72)):
            inside = ndimage.binary_opening(border < level) & shown[::step, ::step]
            found = _shapes(ndimage.label(inside)[0], step, 1.3 * blur)
            if found is not None and (best is None or found.cover > best.cover):
                best = found
    return best if best is not None and best.cover > _MEASURED else None


def ellipses(labels: Array, step: int = 1) -> tuple[Array, Array, Array, Array]:
    """For each label from 1: its area, the half axes of its moments' ellipse, and its direction squared."""
    y, x = np.indices(labels.shape) * step
    area, *sums = (
        np.bincount(labels.ravel(), None if w is None else w.ravel())[1:]
        for w in (None, x, y, x * x, x * y, y * y)
    )
    mx, my, xx, xy, yy = (total / area for total in sums)
    spread, doubled = xx - mx**2 + yy - my**2, xx - mx**2 - yy + my**2 - 2j * (xy - mx * my)
    long, short = (np.sqrt(2 * (spread + sign * abs(doubled)).clip(0.1)) for sign in (1, -1))
    return area * step**2, long, short, doubled


def _shapes(labels: Array, step: int, margin: float) -> Shapes | None:
    """``margin`` is how much of a piece its outline has taken, in pixels."""
    area, long, short, doubled = ellipses(labels, step)
    good = (
        (area > COMPACT * math.pi * long * short)
        & (area > _SMALLEST * step**2)
        & (area < 0.15 * labels.size * step**2)
    )
    if good.sum() < 4:
        return None
    long, short, area = long[good] + margin, short[good] + margin, area[good]
    whole = math.pi * long * short
    low, middle, high = np.sqrt(np.quantile(whole, (0.25, 0.5, 0.75), weights=whole, method="inverted_cdf"))
    aligned = abs(np.sum(doubled[good])) / (np.abs(doubled[good]).sum() + 1e-9)
    slender = math.exp(np.average(np.log(long / short), weights=whole))
    return Shapes(
        float(middle),
        math.log2(high / low),
        slender,
        float(aligned),
        float(area.sum()) / (labels.size * step**2),
    )
