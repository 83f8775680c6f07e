"""Finding the turn and the perspective of a photographed pattern, with no shader."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from scipy import ndimage, optimize
from torch import Tensor

from .. import filters
from ..model.placement import turn
from ..model.space import Array
from ..target import Target, sample_at
from .edges import photo_layout

# The scale may change by this share over one image height.
_REACH = 0.6
# Resampling blurs, which sharpens a spectrum's peaks. This zoom makes it blur the same with no perspective.
_OFF_GRID = np.diag([1.07, 1.07, 1.0])
_BINS = 360
# The sides of the copies for directions and for perspective, and the least at which lines have a direction.
_SIDE, _KEYSTONE_SIDE, _THINNEST = 256, 176, 24
# Pixels of the blur that is subtracted, to leave lines without the shading around them.
_LOCAL_MEAN = 5.0
# Without a regular pattern the sharpest spectrum is luck. So its entropy must be below that
# of a typical perspective by the first of these, and that of none by the second.
_ABOVE_TYPICAL, _ABOVE_NONE = 0.35, 0.08
# A family of lines is there if a histogram peaks at this many times its mean, which noise does not reach:
# that of the edges' directions, or else that of the spectrum's rays.
_EDGE_PEAK, _RAY_PEAK = 1.35, 2.5
# The mean shift that centres a ray has these bandwidths, in radians.
_BANDWIDTHS = (0.06, 0.04, 0.03)
# The second family lies within these degrees of square to the first, and stands this many times above the
# histogram that many degrees to either side. Otherwise it is taken to be square.
_SHEAR_DEGREES, _PROMINENCE, _FLANK_DEGREES = 20, 1.2, 12


@dataclass(frozen=True, eq=False)
class Tilt:
    """How a picture's pattern lies.

    Attributes:
        degrees: The anticlockwise turn of its lines from level and upright, within 45.
        shear: How far the upright lines lean once the others are level.
        keystone: The change of depth over one image height, along x and y.
    """

    degrees: float = 0.0
    shear: float = 0.0
    keystone: tuple[float, float] = (0.0, 0.0)

    def matrix(self, quarter_turns: int = 0) -> Array:
        """The placement that undoes it, in the centred frame."""
        lean = np.array([[1, -self.shear, 0], [0, 1, 0], [0, 0, 1]])
        level = lean @ turn(-math.radians(self.degrees)) @ _perspective(self.keystone)
        return np.asarray(turn(quarter_turns * math.pi / 2) @ level)


def find_tilt(target: Target, perspective: bool) -> Tilt:
    """A pattern's spectrum is sharpest with its perspective undone; its edges then give the directions."""
    target = target.reduced(_SIDE)
    if min(target.width, target.height) < _THINNEST:
        return Tilt()
    keystone = _keystone(target.reduced(_KEYSTONE_SIDE)) if perspective else (0.0, 0.0)
    flat = straightened(target, _perspective(keystone))
    directions = _directions(flat)
    if directions is None:
        return Tilt(keystone=keystone)
    # Each direction is that of a family's normal; the one nearer to upright belongs to the level lines.
    level, upright = sorted(directions, key=lambda angle: abs(math.cos(angle)))
    lean = (level - upright) % math.pi - math.pi / 2
    return Tilt(math.degrees(level % math.pi - math.pi / 2), math.tan(lean), keystone)


def straightened(target: Target, centred: Array) -> Target:
    """The picture as the shader's own frame sees it. What the picture does not cover has no weight."""
    width, height, device = target.width, target.height, target.image.device
    aspect = target.size[0] / target.size[1]
    x = ((torch.arange(width, device=device) + 0.5) / width - 0.5) * aspect
    y = 0.5 - (torch.arange(height, device=device)[:, None] + 0.5) / height
    across, up, depth = (float(a) * x + float(b) * y + float(c) for a, b, c in np.linalg.inv(centred))
    depth = depth.clamp(min=1e-3)
    grid = torch.stack([2 * across / depth / aspect, -2 * up / depth], -1)[None]
    weight = (grid.abs().amax(-1) <= 1).float()
    image = sample_at(target.image, grid[0])
    if target.weight is not None:
        shown = torch.cat([target.weight, (target.weight > 0).float()])
        shown = sample_at(shown, grid[0])
        weight = weight * shown[:1] * (shown[1:] > 0.999)
    return replace(target, image=image, weight=weight)


def _perspective(keystone: tuple[float, float] | Array) -> Array:
    return np.array([[1, 0, 0], [0, 1, 0], [keystone[0], keystone[1], 1]])


def _pattern(target: Target) -> Target:
    """Edge strength and fine lightness, each of unit contrast, and zero under the mask."""
    maps = photo_layout(target)
    weight = filters.erode(target.weights)
    maps = torch.stack([torch.hypot(maps[0], maps[1]), maps[2]])
    around = filters.blur(maps * weight, _LOCAL_MEAN) / filters.blur(weight, _LOCAL_MEAN).clamp(min=1e-6)
    maps = (maps - around) * weight
    return Target(maps / maps.square().mean((-2, -1), keepdim=True).sqrt().clamp(min=1e-9), None, target.size)


def _keystone(target: Target) -> tuple[float, float]:
    pattern = _pattern(target)
    window = filters.window(torch.ones_like(pattern.image[:1]), 0.3)
    reach = _REACH / np.maximum(1.0, [target.width / target.height, 1.0])

    def entropy(share: Array) -> float:
        """The Rényi entropy of order 2 of the power spectrum, which is lowest where its peaks are sharp."""
        flat = straightened(pattern, _OFF_GRID @ _perspective(share * reach))
        # Padding makes a peak's height the same wherever it falls between bins.
        shown = flat.image * window * (1 if flat.weight is None else flat.weight)
        spectrum = torch.fft.rfft2(shown, [length * 3 // 2 for length in shown.shape[1:]])
        power = filters.squared(spectrum)
        return -math.log(float(power.square().sum() / power.sum().square().clamp(min=1e-20)) + 1e-20)

    grid = [np.array(share) for share in product(np.linspace(-0.8, 0.8, 9), repeat=2)]
    values = [entropy(share) for share in grid]
    start = grid[int(np.argmin(values))]
    simplex = start + np.array([[0, 0], [0.1, 0], [0, 0.1]])
    options = {"initial_simplex": simplex, "xatol": 0.004, "fatol": 0.01, "maxfev": 50}
    best = optimize.minimize(entropy, start, method="Nelder-Mead", bounds=[(-1, 1)] * 2, options=options)
    if best.fun > np.median(values) - _ABOVE_TYPICAL or best.fun > entropy(np.zeros(2)) - _ABOVE_NONE:
        return 0.0, 0.0
    return float(best.x[0] * reach[0]), float(best.x[1] * reach[1])


def _directions(target: Target) -> tuple[float, float] | None:
    """The normals of the strongest family of lines and of the one across it; ``None`` with no lines."""
    weight = filters.erode(target.weights, 3)
    across, up = filters.slopes(filters.blur(photo_layout(target)[2:], 1.0))
    cosine, sine = filters.blur(torch.cat([across.square() - up.square(), 2 * across * up]) * weight, 1.5)
    edges = _histogram(torch.atan2(sine, cosine) / 2, torch.hypot(sine, cosine).sqrt(), 3.0)

    pattern = _pattern(target).image * filters.window(torch.ones_like(weight))
    height, width = (2 * length for length in pattern.shape[1:])
    x, y = filters.frequencies(width, height, pattern.device)
    power = torch.fft.rfft2(pattern, (height, width)).abs().square().sum(0) * torch.hypot(x, y).clamp(max=40)
    angles, power = torch.atan2(y, x), power * torch.where(x == 0, 0.5, 1.0)
    rays = _histogram(angles, power, 1.5)
    if edges.max() > _EDGE_PEAK:
        first = _peak(rays, int(edges.argmax()), 5)
    elif rays.max() > _RAY_PEAK:
        first = int(rays.argmax())
    else:
        return None
    normal = first * math.pi / _BINS
    for reach in _BANDWIDTHS:
        # A peak's centre of mass is far more exact than its bin.
        offsets = (angles - normal + math.pi / 2) % math.pi - math.pi / 2
        near = power * torch.hypot(x, y) * torch.exp(-(offsets / reach).square().clamp(max=30))
        normal += float((near * offsets).sum() / near.sum().clamp(min=1e-20))
    square = first + _BINS // 2
    second = _peak(edges, square, _SHEAR_DEGREES)
    flanks = edges[(second + np.array([-1, 1]) * _FLANK_DEGREES * _BINS // 180) % _BINS]
    if (
        abs(second - square) >= _SHEAR_DEGREES * _BINS // 180
        or edges[second % _BINS] < _PROMINENCE * flanks.max()
    ):
        return normal, normal + math.pi / 2
    return normal, second * math.pi / _BINS


def _histogram(angles: Tensor, weights: Tensor, degrees: float) -> Array:
    """Over half a turn, smoothed, with a mean of 1."""
    bins = (angles.flatten() / math.pi * _BINS).round().long().cpu().numpy() % _BINS
    counts = np.bincount(bins, weights.flatten().cpu().numpy(), _BINS)
    smooth = ndimage.gaussian_filter1d(counts, degrees * _BINS / 180, mode="wrap")
    return np.asarray(smooth / (smooth.mean() + 1e-30))


def _peak(histogram: Array, near: int, degrees: int) -> int:
    bins = near + np.arange(-degrees * _BINS // 180, degrees * _BINS // 180 + 1)
    return int(bins[histogram[bins % _BINS].argmax()])
