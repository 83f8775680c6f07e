"""Comparing the layout of two pictures, whatever their colours: by their edges, and by the spectra of those."""

import math

import torch
from torch import Tensor

from ..target import Target
from . import filters
from .filters import unit


def layout(images: Tensor) -> Tensor:
    """The strengths of upright and of level edges, and the lightness: ``(..., 3, H, W)``."""
    grey = filters.lightness(images)
    across, up = filters.slopes(grey)
    return torch.cat([across.abs_(), up.abs_(), grey], -3)


def photo_layout(target: Target) -> Tensor:
    """The layout of a photograph, seen in the mixture of colours that shows its lines best."""
    weight = torch.ones_like(target.image[:1]) if target.weight is None else filters.erode(target.weight)
    grey = (target.image * _telling_colour(target.image, weight)[:, None, None]).sum(0, keepdim=True)
    maps = layout(grey.expand(3, -1, -1))
    # A few strong edges, such as an obstruction's, must not outweigh many faint ones.
    strong = (maps[:2].square() * weight).sum().div(2 * weight.sum() + 1e-12).sqrt() * 3 + 1e-6
    maps[:2] = strong * torch.tanh(maps[:2] / strong)
    return maps


def _telling_colour(image: Tensor, weight: Tensor) -> Tensor:
    """The direction in RGB along which edges are strongest, with hue counted above lightness."""
    boost = torch.eye(3, device=image.device) * 2 - 1 / 3
    changes = (torch.stack(filters.slopes(image), 1) * weight).flatten(1)
    changes = boost @ changes
    direction: Tensor = boost @ torch.linalg.eigh(changes @ changes.T)[1][:, -1]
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
        self._bins = ((radius > 1.2) & (radius < 0.4 * side)).flatten().nonzero()[:, 0]
        x, y, radius = (part.flatten()[self._bins] for part in (x, y, radius))
        # Lightness is compared by its slope, or blotches would drown the pattern.
        self._emphasis = torch.stack([radius / (radius + 2)] * 2 + [radius / (radius + side / 8)]).square()
        # The column at x = 0 holds each frequency twice.
        self._emphasis *= torch.where(x == 0, 0.5, 1.0)
        self._sums, self._lengths = _marginals(x, y, radius)

        power = self._power(photo_layout(target)[None])[0]
        self.peaks = _above_background(power, radius)
        self.radius, self.direction = radius, torch.atan2(y, x)
        self._wanted = [unit(part) for part in self._parts(self.peaks[None])]
        strength = (self.peaks.sum(-1) / power.sum(-1).clamp(min=1e-20)).sqrt()
        edge_share = self.peaks[:2].sum(-1) / self.peaks[:2].sum().clamp(min=1e-20)
        strength[:2] *= edge_share**0.25
        self._shares = strength / strength.sum().clamp(min=1e-12)

    @property
    def finest(self) -> float:
        """The highest frequency at which one of the three maps begins to repeat strongly."""
        tallest = self.peaks.amax(-1, keepdim=True)
        lowest = torch.where(self.peaks >= 0.3 * tallest, self.radius, math.inf).amin(-1)
        sharp = tallest[:, 0] > 0.015 * self.peaks.sum(-1)
        return float((lowest * sharp).max())

    def signature(self, images: Tensor) -> Tensor:
        """Unit vectors ``(B, N)`` that are alike for renders with like spectra."""
        return unit(self._power(layout(images)).sqrt().flatten(1))

    def residuals(self, images: Tensor) -> Tensor:
        """``(B, 1)``, whose square falls from 1 to 0 as the spectra come to agree."""
        parts = self._parts(self._power(layout(images)))
        score = torch.zeros(len(images), device=images.device)
        for part, wanted, share in zip(parts, self._wanted, (0.5, *[0.125] * 4), strict=True):
            floor = 0.03 * part.square().sum((-2, -1), keepdim=True).sqrt() + 1e-9
            score += share * ((unit(part, floor) * wanted).sum(-1) @ self._shares)
        return (1 - score).clamp(min=0).sqrt()[:, None]

    def _power(self, maps: Tensor) -> Tensor:
        return filters.power(maps, self._window).flatten(-2).index_select(-1, self._bins) * self._emphasis

    def _parts(self, power: Tensor) -> list[Tensor]:
        sums = (power @ self._sums).sqrt().split(self._lengths, -1)
        return [power.sqrt(), *(part - 0.8 * part.mean(-1, keepdim=True) for part in sums)]


def _marginals(x: Tensor, y: Tensor, radius: Tensor) -> tuple[Tensor, list[int]]:
    def scale(frequency: Tensor) -> Tensor:
        # Bins are a cycle wide at first, and 6% wide at high frequencies.
        position = torch.asinh(frequency.abs() * 0.06) / 0.06
        return filters.tents(position, int(position.max()) + 2)

    rays = filters.tents(torch.atan2(y, x) / math.pi * 24, 24, cyclic=True)
    parts = [scale(radius), rays, scale(x) * (x > 0.9)[:, None], scale(y) * (y.abs() > 0.9)[:, None]]
    return torch.cat(parts, 1), [part.shape[1] for part in parts]


def _above_background(power: Tensor, radius: Tensor) -> Tensor:
    """What is left of spectra ``(C, N)`` without the level that noise gives to each ring."""
    rings = (radius.log2() * 3).floor().clamp(min=6)
    peaks = power.clone()
    for ring in rings.unique():
        inside = rings == ring
        peaks[:, inside] -= 4 * power[:, inside].median(-1, keepdim=True).values
    return peaks.clamp(min=0)


class Overlay:
    """How well the layout of a render lies on that of a picture, each blurred by ``sigma`` pixels."""

    def __init__(self, target: Target, weight: Tensor, sigma: float) -> None:
        self._filters = [_band_pass(n, sigma, weight.device) for n in (target.height, target.width)]
        self._weight = filters.erode(weight) if weight.min() < 1 else None
        wanted = self._bands(photo_layout(target)[None])
        self._wanted = unit(wanted)
        energy = wanted[0, :2].square().sum(-1)
        edge_shares = (energy / energy.sum().clamp(min=1e-20)).sqrt()
        shares = torch.cat([edge_shares, edge_shares.new_tensor([0.6])])
        self._scale = (shares / shares.sum() / 2).sqrt()[:, None]

    def signature(self, images: Tensor) -> Tensor:
        """Unit vectors ``(B, N)`` that are alike for renders whose edges coincide."""
        return unit(self._bands(layout(images)).flatten(1))

    def residuals(self, images: Tensor) -> Tensor:
        """``(B, N)``, whose squared length is 1 less the correlation."""
        maps = self._bands(layout(images))
        maps = unit(maps, 0.03 * maps.square().sum((-2, -1), keepdim=True).sqrt() + 1e-9)
        # Joints may be lighter or darker than what they divide.
        maps[:, 2] *= torch.where((maps[:, 2] * self._wanted[:, 2]).sum(-1, keepdim=True) < 0, -1.0, 1.0)
        # An empty map must cost as much as an unrelated one.
        missing = (1 - maps.square().sum(-1, keepdim=True)).clamp(min=0).sqrt()
        return (torch.cat([maps - self._wanted, missing], -1) * self._scale).flatten(1)

    def _bands(self, maps: Tensor) -> Tensor:
        (rows, wide_rows), (columns, wide_columns) = self._filters
        if self._weight is not None:
            total = self._weight.sum().clamp(min=1e-12)
            maps = (maps - (maps * self._weight).sum((-2, -1), keepdim=True) / total) * self._weight
        maps = rows @ (maps @ columns.T)
        return (maps - wide_rows @ (maps @ wide_columns.T)).flatten(-2)


def _band_pass(length: int, sigma: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """A blur that keeps only as many samples as it needs, and a wide blur of its result."""
    narrow = filters.gaussian(length, sigma, device)[:: max(1, round(2 * sigma))].contiguous()
    return narrow, filters.gaussian(len(narrow), len(narrow) / 12, device)
