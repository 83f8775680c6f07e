"""Reads a blurred or enlarged photograph at the size that it has detail for, and sharpens what is left."""

import itertools
import math
from dataclasses import replace
from functools import partial

from torch import Tensor

from ..fitting.filters import blur, halve, lightness
from ..fitting.target import Target

# The curvature of a sharp picture is about as great as that of its half, and a blurred one's tends to a
# quarter of it. An octave is empty under the first of these ratios, and restored up to the second.
_EMPTY, _SHARP = 0.42, 0.9
# A picture is read with at least so many pixels a side, which the network's last stage needs to average.
SMALLEST = 64
# Each round of sharpening undoes about a tenth of a pixel's square of blur. More would raise the noise.
_ROUNDS, _AMOUNT, _RADIUS = 10, 0.2, 0.7


def in_focus(target: Target, least: int = SMALLEST) -> Target:
    """Itself if it is sharp, or else a smaller copy with at least so many rows."""
    small = target
    # Noise can fill the finest octave of a blurred picture, so the next one counts too.
    while min(small.width, small.height) >= 2 * SMALLEST and small.height >= 2 * least:
        if not min(_sharpness(small, 2)) < _EMPTY:
            break
        small = small.resized(small.width // 2, small.height // 2)
    return target if small is target else _restored(small)


def _restored(target: Target) -> Target:
    """With its finest octave as sharp as its third, which the blur has hardly touched."""
    wanted, ceiling = min(_sharpness(target, 3)[2], _SHARP), max(float(target.image.max()), 1.0)
    for _ in range(_ROUNDS):
        if not _sharpness(target, 1)[0] < wanted:
            break
        soft = target.resampled(partial(blur, sigma=_RADIUS), target.size).image
        target = replace(target, image=target.image.lerp(soft, -_AMOUNT).clamp(0, ceiling))
    return target


def _sharpness(target: Target, octaves: int) -> list[float]:
    """For each octave from the finest, its curvature over that of the next. NaN if too little is shown."""
    grey = lightness(target.image).where(target.weights > 0, math.nan)
    halves = itertools.accumulate(range(octaves), lambda plane, _: halve(plane), initial=grey)
    return [fine / (coarse + 1e-12) for fine, coarse in itertools.pairwise(map(_curvature, halves))]


def _curvature(plane: Tensor) -> float:
    return math.sqrt(sum(float(plane.diff(n=2, dim=axis).square().nanmean()) for axis in (1, 2)))
