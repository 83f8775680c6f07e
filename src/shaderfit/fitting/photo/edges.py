"""Comparing the layout of two pictures, whatever their colours: by their edges and their spectra."""

import math

import torch
from torch import Tensor

from .. import filters
from ..filters import unit
from ..target import Target

# Edges are compressed above this many times their root mean square, so that a few strong ones, such as an
# obstruction's, do not outweigh many faint ones.
_STRONG_EDGE = 3
# What the lightness counts for beside the edges. Stains and shading are in it too.
_LIGHTNESS_WEIGHT = 0.6
# Spectra are compared from this many cycles a picture, below which lies shading, to this many a pixel, above
# which lies aliasing.
_LOWEST_CYCLES, _HIGHEST_FREQUENCY = 1.2, 0.4
# A peak is what exceeds this many times the median of its ring, and of its neighbours along its ray. Noise
# has an exponential power, of which a sixteenth passes the first.
_ABOVE_RING, _ABOVE_RAY = 4, 5
# The edges' cross-correlation is low-passed at the side over this many cycles, which forgives uneven joints.
_BLURRED_PERIOD = 5.5
# A fundamental has at least this share of the tallest peak, and that has this share of all the peaks' power.
_FUNDAMENTAL, _REPEATING = 0.25, 0.015
# The share of their mean that is taken off the marginal sums. Noise has the same sum everywhere, and would
# otherwise correlate with any pattern.
_CENTRING = 0.8
# The width of a marginal's bin at high frequencies, as a share of the frequency, and the number of rays.
_BIN_WIDTH, _RAYS = 0.06, 24
# A map with less than this share of the energy of all is nearly empty, and is not scaled up to unit length.
_EMPTY = 1e-3


def layout(images: Tensor) -> Tensor:
    """The strengths of upright and of level edges, and the lightness: ``(..., 3, H, W)``."""
    grey = filters.lightness(images)
    across, up = filters.slopes(grey)
    return torch.cat([across.abs_(), up.abs_(), grey], -3)


def photo_layout(target: Target) -> Tensor:
    """The layout of a photograph, seen in the mixture of colours that shows its lines best."""
    weight = filters.erode(target.weights)
    grey = (target.image * _principal_colour(target.image, weight)[:, None, None]).sum(0, keepdim=True)
    maps = layout(grey.expand(3, -1, -1))
    strong = (maps[:2].square() * weight).sum().div(2 * weight.sum() + 1e-12).sqrt() * _STRONG_EDGE + 1e-6
    maps[:2] = strong * torch.tanh(maps[:2] / strong)
    return maps


def _principal_colour(image: Tensor, weight: Tensor) -> Tensor:
    """The direction in RGB along which edges are strongest, with hue counted above lightness."""
    boost = torch.eye(3, device=image.device) * 2 - 1 / 3
    changes = (torch.stack(filters.slopes(image), 1) * weight).flatten(1)
    changes = boost @ changes
    direction: Tensor = boost @ filters.principal_axes(changes @ changes.T)[1][:, -1]
    return direction / direction.abs().sum() * (1 if direction.sum() >= 0 else -1)


class Spectrum:
    """The peaks in the spectra of a picture's layout, which do not depend on where a pattern lies.

    Besides the whole plane it compares sums along rings, rays, rows and columns. Those let a search find a
    count before the angle, or the rows before the columns.
    """

    def __init__(self, target: Target, weight: Tensor) -> None:
        self._window = filters.window(weight)
        x, y = filters.frequencies(target.width, target.height, weight.device)
        radius, side = torch.hypot(x, y), math.sqrt(target.width * target.height)
        self._blur = _low_half(
            torch.exp(-((_BLURRED_PERIOD * radius / side) ** 2)) * (1 - torch.exp(-((radius / 2) ** 2)))
        )
        self._bins = (
            ((radius > _LOWEST_CYCLES) & (radius < _HIGHEST_FREQUENCY * side)).flatten().nonzero()[:, 0]
        )
        x, y, radius = (part.flatten()[self._bins] for part in (x, y, radius))
        # Lightness is compared by its slope, or blotches would drown the pattern.
        self._emphasis = torch.stack([radius / (radius + 2)] * 2 + [radius / (radius + side / 8)]).square()
        # The column at x = 0 holds each frequency twice.
        self._emphasis *= torch.where(x == 0, 0.5, 1.0)
        self._sums, self._lengths = _marginals(x, y, radius)

        spectra = filters.transform(photo_layout(target), self._window)
        plane = filters.squared(spectra)
        power = plane.flatten(1)[:, self._bins] * self._emphasis
        streaks = _along_rays(plane, x, y, side, target.width) * self._emphasis
        floor = torch.maximum(_ABOVE_RING * _ring_medians(power, radius), _ABOVE_RAY * streaks)
        self.peaks = (power - floor).clamp(min=0)
        self.radius = radius
        self._wanted = [unit(part) for part in self._parts(self.peaks[None])]
        strength = (self.peaks.sum(-1) / power.sum(-1).clamp(min=1e-20)).sqrt()
        edge_share = self.peaks[:2].sum(-1) / self.peaks[:2].sum().clamp(min=1e-20)
        strength[:2] *= edge_share**0.25
        strength[2] *= _LIGHTNESS_WEIGHT * strength[2] / strength.max().clamp(min=1e-12)
        self._shares = strength / strength.sum().clamp(min=1e-12)
        edge_shares = self._shares[:2] / self._shares[:2].sum().clamp(min=1e-12)
        self._wanted_edges = (self._edges(spectra[None]) * edge_shares[:, None, None]).conj_physical()

    @property
    def finest(self) -> float:
        """The highest frequency at which either kind of edge begins to repeat strongly."""
        peaks = self.peaks[:2]
        tallest = peaks.amax(-1, keepdim=True)
        lowest = torch.where(peaks >= _FUNDAMENTAL * tallest, self.radius, math.inf).amin(-1)
        sharp = tallest[:, 0] > _REPEATING * peaks.sum(-1)
        return float((lowest * sharp).max())

    def signature(self, images: Tensor) -> Tensor:
        """Unit vectors ``(B, N)`` that are alike for renders with like spectra."""
        return unit(
            _each_unit(self._power(filters.transform(layout(images), self._window)).sqrt()).flatten(1)
        )

    def scores(self, images: Tensor) -> Tensor:
        """``(B, 6)``: agreements, up to 1.

        They are over the plane, along rings, rays, x and y, and then of the edges at their best shift.
        """
        spectra = filters.transform(layout(images), self._window)
        parts = zip(self._parts(self._power(spectra)), self._wanted, strict=True)
        scores = [(_each_unit(part) * wanted).sum(-1) @ self._shares for part, wanted in parts]
        cross = (self._edges(spectra) * self._wanted_edges).sum(1)
        return torch.stack([*scores, torch.fft.irfft2(cross, norm="forward").amax((-2, -1))], 1)

    def _power(self, spectra: Tensor) -> Tensor:
        return filters.squared(spectra).flatten(-2).index_select(-1, self._bins) * self._emphasis

    def _edges(self, spectra: Tensor) -> Tensor:
        """The low half of the frequencies of both kinds of edge, blurred and of unit energy."""
        low = _low_half(spectra[:, :2]) * self._blur
        power = filters.squared(low)
        energy = (2 * power.sum((-2, -1)) - power[..., 0].sum(-1))[..., None, None]
        return low * (energy + _EMPTY * energy.sum(1, keepdim=True) + 1e-18).rsqrt()

    def _parts(self, power: Tensor) -> list[Tensor]:
        sums = (power @ self._sums).sqrt().split(self._lengths, -1)
        return [power.sqrt(), *(part - _CENTRING * part.mean(-1, keepdim=True) for part in sums)]


def _low_half(spectra: Tensor) -> Tensor:
    rows, columns = max(1, spectra.shape[-2] // 4), spectra.shape[-1] // 2 + 1
    return torch.cat([spectra[..., :rows, :columns], spectra[..., -rows:, :columns]], -2)


def _each_unit(maps: Tensor) -> Tensor:
    """Scale each map of ``(B, 3, N)`` to length 1, unless it is nearly empty beside the others."""
    energy = torch.linalg.vector_norm(maps, dim=-1, keepdim=True).square()
    return maps * torch.rsqrt(energy + _EMPTY * energy.sum(-2, keepdim=True) + 1e-18)


def _marginals(x: Tensor, y: Tensor, radius: Tensor) -> tuple[Tensor, list[int]]:
    def scale(frequency: Tensor) -> Tensor:
        # Bins are a cycle wide at first, and then grow with the frequency.
        position = torch.asinh(frequency.abs() * _BIN_WIDTH) / _BIN_WIDTH
        return filters.tents(position, int(position.max()) + 2)

    rays = filters.tents(torch.atan2(y, x) / math.pi * _RAYS, _RAYS, cyclic=True)
    parts = [scale(radius), rays, scale(x) * (x > 0.9)[:, None], scale(y) * (y.abs() > 0.9)[:, None]]
    return torch.cat(parts, 1), [part.shape[1] for part in parts]


def _ring_medians(power: Tensor, radius: Tensor) -> Tensor:
    """For spectra ``(C, N)``, the level that noise gives to each bin's ring."""
    rings = (radius.log2() * 3).floor().clamp(min=6)
    medians = torch.empty_like(power)
    for ring in rings.unique():
        inside = rings == ring
        medians[:, inside] = power[:, inside].median(-1, keepdim=True).values
    return medians


def _along_rays(plane: Tensor, x: Tensor, y: Tensor, side: float, width: int) -> Tensor:
    """The level of each bin's neighbours along its ray. Straight edges raise it without repeating."""
    height = plane.shape[1]
    radius = torch.hypot(x, y)
    scales = (1 + x.new_tensor([-4, -3, -2, 2, 3, 4, 5])[:, None] / radius).abs()
    columns = (x * scales * width / side).round().long().clamp(max=plane.shape[2] - 1)
    rows = (-y * scales * height / side).round().long() % height
    return plane[:, rows, columns].sort(1).values[:, 1]


class Overlay:
    """How well the layout of a render lies on that of a picture, after ``halvings`` of their size."""

    def __init__(self, target: Target, weight: Tensor, halvings: int) -> None:
        self._halvings = halvings
        self._weight = filters.erode(weight) if weight.min() < 1 else None
        wanted = self._bands(photo_layout(target)[None])
        self._wanted = unit(wanted)
        energy = wanted[0, :2].square().sum(-1)
        edge_shares = (energy / energy.sum().clamp(min=1e-20)).sqrt()
        shares = torch.cat([edge_shares, edge_shares.new_tensor([_LIGHTNESS_WEIGHT])])
        self._scale = (shares / shares.sum() / 2).sqrt()[:, None]

    def signature(self, images: Tensor) -> Tensor:
        """Unit vectors ``(B, N)`` that are alike for renders whose edges coincide."""
        return unit(_each_unit(self._bands(layout(images))).flatten(1))

    def residuals(self, images: Tensor) -> Tensor:
        """``(B, N)``, whose squared length is 1 less the correlation."""
        maps = _each_unit(self._bands(layout(images)))
        # Joints may be lighter or darker than what they divide.
        maps[:, 2] *= torch.where((maps[:, 2] * self._wanted[:, 2]).sum(-1, keepdim=True) < 0, -1.0, 1.0)
        # An empty map must cost as much as an unrelated one.
        missing = (1 - maps.square().sum(-1, keepdim=True)).clamp(min=0).sqrt()
        return (torch.cat([maps - self._wanted, missing], -1) * self._scale).flatten(1)

    def _bands(self, maps: Tensor) -> Tensor:
        if self._weight is not None:
            total = self._weight.sum().clamp(min=1e-12)
            maps = (maps - (maps * self._weight).sum((-2, -1), keepdim=True) / total) * self._weight
        for _ in range(self._halvings):
            maps = filters.smooth_halve(maps)
        rows, columns = (filters.slow_waves(length, maps.device) for length in maps.shape[-2:])
        return (maps - rows.T @ (rows @ (maps @ columns.T)) @ columns).flatten(-2)
