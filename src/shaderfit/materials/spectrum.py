"""A picture's power by size and direction, which sets the strength and the lean of its noise."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from ..fitting import filters

Array = NDArray[Any]

_DIRECTIONS = 8
# Below this many cycles over the picture there are too few frequencies for more than two directions.
_FEW_CYCLES = 10
# A band's lean is believed in proportion to its independent frequencies over these many more.
_DOUBT = 40
# Grain within this angle of level or upright is taken to be so.
_SQUARE = math.radians(4)


class Bands:
    """Octaves in eight directions, for pictures of one size."""

    def __init__(self, width: int, height: int) -> None:
        self.x = np.broadcast_to(np.fft.rfftfreq(width), (height, width // 2 + 1))
        self.y = np.broadcast_to(-np.fft.fftfreq(height)[:, None], self.x.shape)
        self.radius = np.hypot(self.x, self.y).clip(1e-9)
        self._window = torch.from_numpy(filters.taper((height, width), 0.15) ** 2).float()
        octave = np.log2(0.71 / self.radius).clip(0, math.log2(min(width, height)) - 1).astype(int)
        wedge = np.round(np.arctan2(self.y, self.x) / math.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
        wedge = np.where(
            self.radius * min(width, height) < _FEW_CYCLES, (wedge + 2) % _DIRECTIONS // 4, wedge
        )
        self._index = (octave * _DIRECTIONS + wedge).ravel()
        self._trust = np.minimum(np.bincount(self._index), 30) / 30

    def power(self, image: Tensor) -> Array:
        """The power at each frequency of ``(1, H, W)``, which adds up to its variance."""
        scale = 2 / (self._window.square().sum() * self._window.numel())
        return np.asarray((scale * filters.power(image.detach().cpu(), self._window)[0]).double().numpy())

    def __call__(self, image: Tensor) -> Array:
        """The variance in each band."""
        return np.bincount(self._index, self.power(image).ravel())

    def strengths(self, parts: Array, wanted: Array) -> Array:
        """How much of each independent part ``(N, bands)`` gives the wanted variances, band by band."""
        variances = np.full(len(parts), wanted.sum() / len(parts) + 1e-14)
        # Multiplicative updates for the Itakura-Saito divergence, the likelihood of a spectrum.
        for _ in range(200):
            model = variances @ parts + 1e-16
            variances *= (parts @ (self._trust * wanted / model**2)) / (parts @ (self._trust / model) + 1e-16)
        return np.asarray(np.sqrt(variances))


class Grain:
    """The directions in which a picture ``(1, H, W)`` is drawn out."""

    def __init__(self, bands: Bands, image: Tensor) -> None:
        self._bands, self._power, self._image = bands, bands.power(image), image[0].cpu().numpy()

    def lean(self, spacing: float) -> Array:
        """The symmetric matrix that stretches features ``spacing`` pixels apart as the picture's are."""
        bands = self._bands
        inside = (bands.radius > 0.3 / spacing) & (bands.radius < 1.1 / spacing) & (bands.radius < 0.5)
        power = self._power[inside] * bands.radius[inside]
        if not power.sum() > 0:
            return np.eye(2)
        directions = np.stack([bands.x[inside], bands.y[inside]]) / bands.radius[inside]
        spread, axes = np.linalg.eigh(directions * power @ directions.T)
        ratios = (spread / spread.max()).clip(0.02) ** (0.6 * len(power) / (len(power) + _DOUBT))
        return np.asarray(axes * ratios @ axes.T / ratios.prod() ** 0.25)

    @cached_property
    def angle(self) -> float:
        """The direction of the strongest streaks, anticlockwise from level."""
        bands = self._bands
        inside = (bands.radius > 1 / 48) & (bands.radius < 0.4)
        degrees = np.round(np.degrees(np.arctan2(bands.y, bands.x)[inside])).astype(int) % 180
        totals = np.bincount(degrees, (np.sqrt(self._power) * bands.radius)[inside], 180)
        totals, counts = (
            ndimage.gaussian_filter1d(x, 4, mode="wrap")
            for x in (totals, 1.0 * np.bincount(degrees, None, 180))
        )
        angle = math.radians(int((totals / counts.clip(1e-9)).argmax()) - 90)
        square = round(angle / (math.pi / 2)) * math.pi / 2
        return square if abs(angle - square) <= _SQUARE else angle

    @cached_property
    def swing(self) -> float:
        """How far the grain turns from place to place, in radians, or 0 where there is none."""
        right, down = (
            ndimage.gaussian_filter(self._image, 1.0, order)[::2, ::2] for order in ((0, 1), (1, 0))
        )
        doubled = (right - 1j * down) ** 2
        local = ndimage.gaussian_filter(doubled / (np.abs(doubled) + 0.3 * np.abs(doubled).mean() + 1e-12), 8)
        strength = float(np.abs(local).mean())
        spread = math.sqrt(max(-2 * math.log(abs(local.mean()) / (strength + 1e-9) + 1e-9), 0.0)) / 2
        return min(spread, 0.8) * min(max((strength - 0.15) / 0.15, 0.0), 1.0)

    def period(self) -> float:
        """The spacing in pixels of the strongest lines along the grain."""
        bands = self._bands
        along = np.abs(math.cos(self.angle) * bands.x + math.sin(self.angle) * bands.y)
        inside = (along < 0.25 * bands.radius) & (bands.radius > 1 / 24) & (bands.radius < 0.3)
        weights = (self._power * bands.radius)[inside] + 1e-30
        return (
            float(np.exp(-np.average(np.log(bands.radius[inside]), weights=weights))) if inside.any() else 8.0
        )


def turn(angle: float) -> Array:
    """The matrix to coordinates whose first axis lies at ``angle``."""
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
