"""Even stripes that are only lighter and darker: the shading of ribs, as on corrugated iron or corduroy."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from torch import Tensor

from ..fitting.filters import taper
from .shading import SUNNY, Evidence, opponents

# A picture shows at least so many, each at least so many pixels wide.
_FEWEST, _NARROWEST = 4.0, 6.0
# Their band of frequencies, as a share of their own and in cycles, which allows for some perspective.
_BAND, _WINDOW = 0.08, 2.0
# They hold more of the variance in lightness than a wall's courses do; and their first harmonic holds more
# than that of thin joints.
_PLAIN, _SOFT = 0.68, 0.3
# Paint changes the hue by more than this share of the lightness, or the log of that by more than this.
_GREY, _BOLDEST = 0.12, 0.3
# The mean slope that gives a unit of contrast under the sun, in sRGB's lightness.
_STEEPNESS = 3.8


@dataclass(frozen=True)
class Ribs:
    """Attributes:
    across: Their direction's normal, in degrees from 0 to 180.
    contrast: Their deviation in the log of lightness.
    share: Of the lightness's variance, with their harmonics.
    """

    across: float
    contrast: float
    share: float

    def lit(self, evidence: Evidence) -> Evidence:
        """Stripes pass for a grain, which hides the sun's side. Ribs show only where it is across them."""
        return replace(evidence, side=max(evidence.side, SUNNY), towards=self.across)

    @property
    def tilt(self) -> float:
        """Their mean angle, in radians."""
        return math.atan(_STEEPNESS * self.contrast)

    @property
    def paint(self) -> float:
        """The share of the picture's contrast that they leave."""
        return math.sqrt(max(1 - self.share, 0.1))


def ribs_of(color: Tensor) -> Ribs | None:
    """Of an evenly lit picture ``(3, H, W)``."""
    lightness, chroma = opponents(color)
    planes, window = np.concatenate([lightness[None], chroma]), taper(lightness.shape)
    spectra = np.fft.fft2((planes - planes.mean((1, 2), keepdims=True)) * window)
    grey, *hues = np.abs(spectra) ** 2 / (window.size * np.square(window).sum())
    x, y = np.meshgrid(np.fft.fftfreq(lightness.shape[1]), -np.fft.fftfreq(lightness.shape[0]))
    waves, side = x + 1j * y, min(lightness.shape)
    grey = grey * (abs(waves) * side >= _FEWEST - 1)
    wave = complex(waves.flat[ndimage.uniform_filter(grey, 3, mode="wrap").argmax()])
    if not _FEWEST / side <= abs(wave) <= 1 / _NARROWEST:
        return None
    bands = [abs(waves - k * wave) < _BAND * k * abs(wave) + _WINDOW / side for k in (1, 2, 3)]
    first, *higher = (2 * float(grey[band].sum()) for band in bands)
    total = float(grey.sum()) + 1e-9
    share, hue = (first + sum(higher)) / total, 2 * np.sum(hues, 0)[bands[0]].sum()
    if share < _PLAIN or first < _SOFT * total or first > _BOLDEST**2 or hue > _GREY**2 * first:
        return None
    return Ribs(math.degrees(np.angle(wave)) % 180, (share * total) ** 0.5, min(share, 1.0))
