"""Straightening a rectangle that was photographed at an angle, from its four corners.

The proportions follow from the two vanishing points and the focal length, as in Zhang and He's "Whiteboard
scanning and image enhancement". The corners also tell the focal length, unless two sides are parallel in the
picture, so it is the most probable one given the corners and what lenses people use.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError
from .target import Target, sample_at

Corners = tuple[tuple[float, float], ...]

# Focal lengths, as multiples of the diagonal. 36 mm on film lies midway between a phone's 26 and a normal 50.
_USUAL_FOCAL = 0.83
# The standard deviation of its logarithm: among lenses, and about what EXIF says, which a crop makes wrong.
_LENS_SPREAD, _EXIF_SPREAD = 0.4, 0.1
# How far from the truth a corner is marked, as a share of the diagonal.
_MARKING_ERROR = 0.001
# The result has at most this many times the photograph's pixels, however far the corners lie outside it.
_MOST_GROWTH = 1.5
# Pixels left out at each side: one each for the error in marking, the blur of the border, and filtering.
_MARGIN = 3.0
_BAND_PIXELS = 1 << 20


class Frame(NamedTuple):
    """Where a part of a picture begins, and the size of all of it."""

    left: int
    top: int
    width: int
    height: int


def check_corners(value: Any) -> Corners:
    """Four points that go clockwise around a convex shape."""
    try:
        points = np.array(value.tolist() if hasattr(value, "tolist") else value, float)
    except TypeError, ValueError:
        points = np.empty(0)
    if points.shape not in ((4, 2), (8,)) or not (np.abs(points) < 1e9).all():
        raise ShaderfitError(f"corners must be four points (x, y), in pixels, not {value!r:.60}")
    points = points.reshape(4, 2)
    sides = np.roll(points, -1, 0) - points
    following = np.roll(sides, -1, 0)
    turns = sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0]
    if not (turns > 0).all():
        fault = "go anticlockwise" if (turns < 0).all() else "cross, bend inwards or lie on a line"
        raise ShaderfitError(
            f"the corners {fault}; give the top left, top right, bottom right and bottom left, in that order"
        )
    return tuple((float(x), float(y)) for x, y in points)


def straightened_size(corners: Corners, size: Sequence[int], focal: float | None = None) -> tuple[int, int]:
    """The width and height that ``straighten`` gives the rectangle in a picture of ``size``."""
    points = np.array(corners)
    lengths = _lengths(points)
    if (points.max(0) <= 0).any() or (points.min(0) >= size).any():
        raise ShaderfitError(f"the corners lie outside the target, which is {size[0]} × {size[1]}")
    if lengths.min() < 2:
        raise ShaderfitError("the corners are less than two pixels apart; they are pixels, not fractions")
    aspect = proportions(corners, size, focal)
    # As many pixels as the better seen direction has at the middle of the rectangle.
    height = max(math.sqrt(lengths[1] * lengths[3]), math.sqrt(lengths[0] * lengths[2]) / aspect)
    height = min(height, math.sqrt(_MOST_GROWTH * math.prod(size) / aspect))
    return max(1, round(height * aspect)), max(1, round(height))


def covered(corners: Corners, size: Sequence[int]) -> tuple[int, int, NDArray[np.bool_]]:
    """The left and top of the pixels around the corners, and which of them have their centres inside."""
    straightened_size(corners, size)
    points = np.array(corners)
    (left, top), (right, bottom) = np.clip([np.floor(points.min(0)), np.ceil(points.max(0))], 0, size)
    x, y = np.arange(left, right) + 0.5, np.arange(top, bottom)[:, None] + 0.5
    inside = np.ones((len(y), len(x)), bool)
    for (x0, y0), (x1, y1) in zip(points, np.roll(points, -1, 0), strict=True):
        inside &= (x1 - x0) * (y - y0) >= (y1 - y0) * (x - x0)
    return int(left), int(top), inside


def straighten(target: Target, corners: Corners, focal: float | None, frame: Frame) -> Target:
    """The rectangle as if seen from the front. What lies outside the photograph has no weight."""
    points, size = np.array(corners) - frame[:2], frame[2:]
    shape = straightened_size(corners, size, focal)
    if (points < 0).any() or (points > target.size).any():
        ones = torch.ones_like(target.image[:1])
        target = replace(target, weight=ones if target.weight is None else target.weight)
    # Filtering reads up to a pixel around each point, so the outermost points keep that far from the sides.
    matrix = homography(points)
    margins = [min(0.5, _margin(points, axis) / _least_scale(matrix, axis)) for axis in (0, 1)]
    flat = target.resampled(lambda planes: _warp(planes, matrix, shape, margins), shape)
    if flat.weight is None:
        return flat
    inside = _warp(target.image, matrix, shape, margins, coverage=True) > 0.5
    if not inside.any():
        raise ShaderfitError(f"the corners lie outside the target, which is {size[0]} × {size[1]}")
    return replace(flat, weight=flat.weight * inside)


def proportions(corners: Corners, size: Sequence[int], focal: float | None = None) -> float:
    """The true width over the height of the rectangle. ``focal`` is a multiple of the diagonal."""
    points = (np.array(corners) - np.array(size) / 2) / math.hypot(*size)
    logs = np.linspace(-2.5, 2.5, 1001)
    lenses = (focal or _USUAL_FOCAL) * np.exp(logs)
    cosines, ratios = _rectangle(points, lenses)
    # How far from a right angle the sides would seem, merely for the error in marking the corners.
    nudges = _MARKING_ERROR * np.eye(8).reshape(8, 4, 2)
    variance = sum((_rectangle(points + nudge, lenses)[0] - cosines) ** 2 for nudge in nudges) + 1e-12
    spread = _LENS_SPREAD if focal is None else _EXIF_SPREAD
    # With heavy tails, since a cropped picture has its centre elsewhere and then no lens gives a right angle.
    surprise = 4 * np.log1p(cosines**2 / variance / 3) + (logs / spread) ** 2
    return float(ratios[surprise.argmin()])


def _rectangle(points: NDArray[Any], lenses: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each focal length, the cosine between the sides in space, and the ratio of their lengths."""
    scale = np.stack([np.ones_like(lenses), np.ones_like(lenses), lenses], 1)
    across, down = (column * scale for column in homography(points).T[:2])
    width, height = np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1)
    return (across * down).sum(1) / (width * height), width / height


def homography(points: NDArray[Any]) -> NDArray[Any]:
    """From the unit square, with y down, to the four points."""
    first, second, third, fourth = np.column_stack([points, np.ones(4)])
    weights = np.linalg.solve(np.column_stack([second, fourth, -first]), third)
    origin = weights[2] * first
    return np.column_stack([weights[0] * second - origin, weights[1] * fourth - origin, origin])


def _lengths(points: NDArray[Any]) -> NDArray[Any]:
    """Of the top, right, bottom and left sides."""
    return np.asarray(np.linalg.norm(np.roll(points, -1, 0) - points, axis=1))


def _least_scale(matrix: NDArray[Any], axis: int) -> float:
    """Pixels away from a side for each unit along ``axis``, at the corner where perspective leaves fewest."""
    scales = []
    for corner in ((0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)):
        point = matrix @ corner
        receding = np.outer(point[:2], matrix[2, :2]) / float(point[2])
        jacobian = (matrix[:2, :2] - receding) / float(point[2])
        area = float(np.linalg.det(jacobian))
        scales.append(abs(area) / math.hypot(*jacobian[:, 1 - axis]))
    return min(scales)


def _margin(points: NDArray[Any], axis: int) -> float:
    """In pixels. Sides that run along the pixels' own borders cut none, and need only half of one."""
    ends = points[[[0, 1], [3, 2]] if axis == 0 else [[0, 3], [1, 2]], axis]
    return 0.5 if (ends[0] == ends[1]).all() and (ends % 1 == 0).all() else _MARGIN


def _warp(
    planes: Tensor, matrix: NDArray[Any], size: tuple[int, int], margins: list[float], coverage: bool = False
) -> Tensor:
    """Bilinear reads at 2 × 2 points in each pixel, since the near side of the rectangle is reduced.

    With ``coverage``, it gives the share of those points that lie in the picture.
    """
    width = size[0]
    u, v = (
        ((torch.arange(2 * count).to(planes) + 0.5) / (2 * count)).clamp(margin, 1 - margin)
        for count, margin in zip(size, margins, strict=True)
    )
    bands = []
    for rows in v[:, None].split(2 * max(1, _BAND_PIXELS // (4 * width))):
        x, y, w = (float(a) * u + float(b) * rows + float(c) for a, b, c in matrix)
        grid = torch.stack([2 * x / w / planes.shape[2] - 1, 2 * y / w / planes.shape[1] - 1], -1)
        read = (grid.abs().amax(-1) <= 1).to(planes)[None] if coverage else sample_at(planes, grid)
        bands.append(functional.avg_pool2d(read, 2))
    return torch.cat(bands, 1)
