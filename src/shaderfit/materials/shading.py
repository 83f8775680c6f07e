"""What a photograph's shading says about its light and its relief.

Paint can imitate any shading, so this goes by evidence: shading is grey, it has a side, and it leaves no part
of a rough surface calm. The maps that come of it are where training starts, and what holds its split.
"""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.filters import taper
from ..fitting.model.lighting import Light, slopes
from .spectrum import Array

_WEDGES = 24
# A spectrum whose ridges stand this far out, as a log, owes half of its direction to the material's own
# grain.
_GRAINY = 0.6
# With this share of directional shading the sun is taken to be out, and gives the second share of the light.
SUNNY, _SUN = 0.35, 0.7
# So it is with this share of rims on one side. Under cloud, only scans of overlapping pieces have over 0.15.
_RIMMED = 0.18
# Even under cloud, more of the sky lies above a wall than below it.
_LEAST_SUN = 0.15
# No scan has a greater mean tilt.
STEEPEST = 0.5
# A contrast as faint as this is a camera's noise and the rounding to 8 bits, and no relief.
_NOISE = 0.003
# The factor by which an estimate of the tilt is commonly wrong.
_UNCERTAIN = 2.0


@dataclass(frozen=True)
class Evidence:
    """Attributes:
    side: The share of the fine contrast that runs one way, as sunlight's does and grain's does not.
    towards: That way, or its opposite, in degrees from 0 to 180.
    lopsided: How much more abruptly the picture brightens one way than the other.
    rimmed: How much more often a light rim lies on one side of a dark line than on the other. Joints hide
        the sun from both of those, since they have a direction of their own and two abrupt sides.
    fine: The contrast in the three finest octaves, as a deviation of the log of lightness.
    calm: That of the third octave, where the picture is calmest.
    pigment: The share of the broad contrast that comes with a change of hue.
    outward: Under a flash, the share of the fine contrast that runs away from it.
    """

    side: float
    towards: float
    lopsided: float
    rimmed: float
    fine: float
    calm: float
    pigment: float
    outward: float | None = None

    @property
    def tilt(self) -> float:
        """The likeliest mean angle of the normals, in radians: a regression on scans under random lights."""
        logs = 0.34 * math.log(self.calm + 0.001) + 0.49 * math.log(self.fine + 0.001)
        logs += 0.0 if self.outward is None else 3.0 * self.outward - 0.15
        tilt = math.exp(1.29 + logs - 1.19 * self.pigment + 0.96 * self.side) - 0.01
        return min(max(tilt, 0.0) * self.fine**2 / (self.fine**2 + _NOISE**2), STEEPEST)

    @property
    def sunniness(self) -> float:
        return min(1.0, max(self.side / SUNNY, self.lopsided / 0.12, (self.rimmed / _RIMMED) ** 2))

    @property
    def paint(self) -> float:
        """The share of the picture's contrast that is the albedo's, by the same regression."""
        flash = 0.0 if self.outward is None else 1.65 * self.outward + 0.14
        return math.exp(-0.45 * self.side - 0.15 * math.log(1 + self.lopsided / 0.02) - flash + 0.1)

    def sunless(self) -> Evidence:
        """Where no sun can show, most of a side is a grain."""
        return replace(self, side=0.3 * self.side, lopsided=0.0, rimmed=0.0)

    def with_relief(self, tilt: float) -> Evidence:
        """Of a surface that has this tilt. One that is too level to cast such shading has a grain."""
        shading = min(1.0, _UNCERTAIN * tilt / (self.tilt + 1e-6))
        outward = self.outward and shading * self.outward
        side, lopsided, rimmed = (shading * each for each in (self.side, self.lopsided, self.rimmed))
        return replace(self, side=side, lopsided=lopsided, rimmed=rimmed, outward=outward)

    def daylight(self) -> Light:
        sun = _LEAST_SUN + (_SUN - _LEAST_SUN) * self.sunniness**2
        return Light(sun=sun, sky=1 - sun, azimuth=90 + (self.towards - 90) * min(1.0, 2 * self.sunniness))


def evidence_of(color: Tensor) -> Evidence:
    """Of an evenly lit picture ``(3, H, W)``."""
    lightness, chroma = opponents(color)
    (stretch, ridges, fine), hue_stretch = _direction(lightness[None]), _direction(chroma)[0]
    stretch -= 0.5 * hue_stretch
    side = math.tanh(abs(stretch)) / (1 + (ridges / _GRAINY) ** 2)
    skews, levels = [], [(lightness, chroma)]
    for _ in range(3):
        levels.append((_halved(levels[-1][0]), _halved(levels[-1][1])))
    for plane, _ in levels[:2]:
        rise = ndimage.gaussian_filter(plane, 0.8, (0, 1)) - 1j * ndimage.gaussian_filter(plane, 0.8, (1, 0))
        skews.append((rise * abs(rise)).mean() / (np.mean(abs(rise) ** 2) + 1e-8))
    skew = complex(np.mean(skews))
    doubled = side * stretch / (abs(stretch) + 1e-9) + 3 * skew**2 / (abs(skew) + 1e-9)
    fine_rims, middle_rims, broad_rims = (_rims(plane) for plane, _ in levels[:3])
    rims = max((fine_rims + middle_rims) / 2, 0.6 * broad_rims, key=abs)
    doubled += rims**2 / _RIMMED
    calm = np.percentile(ndimage.uniform_filter(abs(_band(levels[2][0])), 9), 20)
    broad, hues = map(_band, levels[3])
    pigment = _by_hue(broad, hues).std() / (broad.std() + 1e-4)
    towards = math.degrees(cmath.phase(doubled)) / 2 % 180
    return Evidence(side, towards, abs(skew), abs(rims), fine, float(calm), float(pigment))


def outward_share(color: Tensor, light: Light) -> float:
    """A flash shades the slopes that face it or fall away, and more so further off."""
    lightness = opponents(color)[0]
    rows, columns = lightness.shape
    x = (np.linspace(-1, 1, columns) - light.flash_x) * columns
    y = (np.linspace(-1, 1, rows)[:, None] + light.flash_y) * rows
    # Squaring a direction as a complex number makes it the same as its opposite.
    outwards, shares = ((x + 1j * y) / max(rows, columns)) ** 2, []
    outwards -= outwards.mean()
    for blur in (0.8, 1.6):
        right, down = (ndimage.gaussian_filter(lightness, blur, order) for order in ((0, 1), (1, 0)))
        rise = (right + 1j * down) ** 2
        shares.append((rise * outwards.conj()).real.mean() / (np.mean(abs(rise) * abs(outwards)) + 1e-10))
    return max(float(np.mean(shares)), 0.0)


def height_from(color: Tensor, light: Light, tilt: float) -> Tensor:
    """The height in pixels, with this mean tilt, whose shading is most like the picture's grey."""
    lightness, chroma = opponents(color)
    bands = (plane - ndimage.gaussian_filter(plane, 12, axes=(-2, -1)) for plane in (lightness, chroma))
    detail, hues = bands
    grey = torch.from_numpy(detail - 0.7 * _by_hue(detail, hues)).to(color)
    return with_tilt(unshaded(grey, light, tilt)[None], tilt)


def unshaded(lightness: Tensor, light: Light, tilt: float) -> Tensor:
    """Shape from shading, to first order: sunlight shows a slope, and the sky a hollow."""
    rows, columns = lightness.shape
    x = math.tau * torch.fft.rfftfreq(columns, device="cpu")
    y = -math.tau * torch.fft.fftfreq(rows, device="cpu")[:, None]
    radius, turn = torch.hypot(x, y), math.radians(float(light.azimuth))
    sun = float(light.sun) * max(0.0, 1 - _LEAST_SUN / max(float(light.sun), 1e-6))
    # The relief of a smooth surface is mostly its finest grain.
    response = 0.25 * (radius + 0.04) ** min(0.35 + 2 * tilt, 1.0) - 1j * sun * (
        math.cos(turn) * x.sin() + math.sin(turn) * y.sin()
    )
    gain = response.conj() / (response.abs().square() + (0.3 * sun * radius) ** 2) * radius / (radius + 0.04)
    height: Tensor = torch.fft.irfft2(torch.fft.rfft2(lightness.cpu()) * gain, (rows, columns))
    return height.to(lightness)


def mean_tilt(height: Tensor) -> Tensor:
    """Of a height ``(1, H, W)`` in pixels, in radians."""
    return tilt_of(slopes(height))


def tilt_of(rises: Tensor) -> Tensor:
    """The mean angle of slopes ``(2, H, W)``."""
    return (rises.square().sum(0) + 1e-10).sqrt().atan().mean()


def with_tilt(height: Tensor, tilt: float) -> Tensor:
    for _ in range(3):
        height = height * (tilt / float(mean_tilt(height) + 1e-6))
    return height


def opponents(color: Tensor) -> tuple[Array, Array]:
    logs = np.log(color.detach().cpu().numpy().clip(0) + 0.04)
    return logs.mean(0), np.stack([logs[0] - logs[2], logs[1] - (logs[0] + logs[2]) / 2])


def _halved(planes: Array) -> Array:
    rows, columns = (max(1, length // 2) for length in planes.shape[-2:])
    return np.asarray(ndimage.uniform_filter(planes, 2, axes=(-2, -1))[..., 1::2, 1::2][..., :rows, :columns])


def _band(planes: Array) -> Array:
    near, far = (ndimage.gaussian_filter(planes, blur, axes=(-2, -1)) for blur in (0.5, 2.0))
    return np.asarray(near - far)


def _rims(lightness: Array) -> complex:
    """The mean direction from what is lighter than its surroundings to what is darker, of length 0 to 1."""
    rows, columns = (
        np.minimum(np.arange(length) // 2, max(length // 2 - 1, 0)) for length in lightness.shape
    )
    detail = lightness - ndimage.median_filter(_halved(lightness), 5)[rows[:, None], columns]
    light, dark = (part.clip(0, max(np.quantile(part, 0.995), 0)) for part in (detail, -detail))
    towards = ndimage.gaussian_filter(dark, 1.2, (0, 1)) - 1j * ndimage.gaussian_filter(dark, 1.2, (1, 0))
    return complex((light * towards).mean() / ((light * abs(towards)).mean() + 1e-5))


def _by_hue(lightness: Array, chroma: Array) -> Array:
    """The part of the lightness that the hue predicts."""
    hues = chroma.reshape(2, -1)
    weights = np.linalg.solve(
        hues @ hues.T / hues.shape[1] + 1e-6 * np.eye(2), hues @ lightness.ravel() / hues.shape[1]
    )
    return np.tensordot(weights, chroma, 1)


def _direction(planes: Array) -> tuple[complex, float, float]:
    """Of the three finest octaves: the second harmonic of the log of the power by angle, how far ridges stand
    out from that, and the deviation in an octave."""
    rows, columns = planes.shape[1:]
    window = taper((rows, columns))
    x, y = np.meshgrid(np.fft.rfftfreq(columns), -np.fft.fftfreq(rows))
    radius = np.hypot(x, y)
    octave = np.floor(np.log2(0.45 / (radius + 1e-9))).astype(int)
    used = (octave >= 0) & (octave < 3)
    index = (octave * _WEDGES + np.round(np.arctan2(y, x) / math.pi * _WEDGES).astype(int) % _WEDGES)[used]
    spectra = np.fft.rfft2((planes - planes.mean((1, 2), keepdims=True)) * window)
    power = (abs(spectra) ** 2).sum(0) / (window**2).sum() * radius**2 * math.tau * math.log(2)
    sums, counts = (np.bincount(index, weights, 3 * _WEDGES) for weights in (power[used], None))
    profile = (sums / counts.clip(1)).reshape(3, _WEDGES) + 1e-8
    logs = np.log(profile).mean(0)
    angles = np.arange(_WEDGES) * math.tau / _WEDGES
    design, trust = np.stack([np.ones(_WEDGES), np.cos(angles), np.sin(angles)], 1), np.ones(_WEDGES)
    for _ in range(6):
        fitted = np.linalg.lstsq(design * trust[:, None], logs * trust)[0]
        ridges = (logs - design @ fitted).clip(0)
        trust = 1 / (1 + (ridges / 0.08) ** 2)
    return complex(*fitted[1:]), float(np.sqrt(np.mean(ridges**2))), float(np.sqrt(profile.mean()))
