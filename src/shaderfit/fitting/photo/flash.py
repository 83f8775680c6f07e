"""Finds a flash in a photograph, a roughness from the width of its highlight, and a metal from its colour."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy import ndimage, optimize

from ..model.lighting import REFLECTANCE, SMOOTHEST, Light, Window, to_linear, to_srgb
from ..solvers.domain import Array
from ..target import Target, area_resize

# The picture is fitted as this many blocks along its longer side. The narrowest highlight is about one.
_BLOCKS = 48
# The flash's share of the light. What more there is from the room cannot be told from a lens's vignette.
_SHARE = 0.85
# A flash leaves less than these shares of the picture's broad unevenness, or of its highest peak. No scan in
# the sun does (benchmarks/materials.py, the studio's tuning set).
_BROAD, _PEAK = 0.54, 0.5
# How firmly the centre, the vignette, the ramps and the log of the glare are held at 0, in blocks that are
# one deviation off.
_CENTRE, _VIGNETTE, _RAMP, _GLARE = 50.0, 40.0, 40.0, 8.0
# A highlight in the surface's own colour shows a metal if it leaves this share of a white one's error. Above
# this roughness it may be a cloth's sheen.
_TINTED, _SHEEN = 0.87, 0.55
# The exposure is unknown, so a metal is taken to reflect this much in its brightest channel.
_METAL = 0.75


@dataclass(frozen=True)
class Flash:
    """Attributes:
    albedo: The surface's mean colour, without the highlight.
    roughness: That of a level surface with such a highlight.
    metalness: 1 if the highlight has the surface's colour. A grey metal cannot be told from dark paint.
    seen: Whether the picture shows this flash, by its fall-off or by its highlight.
    """

    light: Light
    albedo: tuple[float, ...]
    roughness: float
    metalness: float
    seen: bool


def fit_flash(target: Target) -> Flash:
    """The flash and the uniform material that explain the picture best, whether or not it has one."""
    blocks = _Blocks(target)
    starts = blocks.start(blur=1.0, roughness=0.2), blocks.start(blur=5.0, roughness=0.55)
    paint = min(map(blocks.fitted, starts), key=lambda values: blocks.cost(values, metal=False))
    as_metal = blocks.as_metal(paint)
    best, metal = (paint, False) if as_metal is None else (as_metal, True)
    across, up, roughness, glare, vignette, ramp_x, ramp_y, *albedo = best.tolist()
    exposure = (-2 / 3 * vignette, ramp_x, ramp_y, vignette, 0.0, vignette)
    light = Light(exposure, sky=1 - _SHARE, flash=_SHARE, flash_x=across, flash_y=up, glare=math.exp(glare))
    if metal:
        sky = max(albedo) / _METAL
        light = replace(light, sky=sky, flash=sky * light.glare * _SHARE / (1 - _SHARE), glare=1.0)
        albedo = [channel / sky for channel in albedo]
    color = tuple(to_srgb(torch.tensor(albedo)).tolist())
    return Flash(light, color, roughness, float(metal), blocks.shows(best, metal))


class _Blocks:
    """The picture's broad colours, and a level surface under a flash to compare with them.

    Its values are the flash's x and y, the roughness, the log of the glare, the vignette, two ramps, and the
    linear albedo. For a metal, the last is what it mirrors of the room.
    """

    def __init__(self, target: Target) -> None:
        factor, weight = min(1.0, _BLOCKS / max(target.width, target.height)), target.weights
        size = max(1, round(factor * target.width)), max(1, round(factor * target.height))
        blocks = area_resize(torch.cat([to_linear(target.image.clamp(0, 1)) * weight, weight]), *size).cpu()
        self._seen = seen = to_srgb(blocks[:3] / blocks[3:].clamp(min=1e-6)).double().numpy()
        self._trust = blocks[3].double().numpy()
        self._x, self._y = (axis.double().numpy() for axis in Window(*size).centres(blocks))
        self._stretch = np.array(size) / (2 * max(size))
        # The material's own variation between neighbouring blocks is the noise of this fit.
        self._noise = float(np.abs(seen - ndimage.median_filter(seen, (1, 5, 5))).mean()) + 0.004

    def start(self, blur: float, roughness: float) -> Array:
        """With the flash over the brightest spot near the middle."""
        seen, trust, x, y = self._seen, self._trust, self._x, self._y
        mean = np.average(seen, (1, 2), np.broadcast_to(trust + 1e-9, seen.shape))
        smooth = ndimage.gaussian_filter((seen - mean[:, None, None]).mean(0) * trust, blur)
        row, column = np.unravel_index((smooth * np.exp(-(x * x + y * y))).argmax(), smooth.shape)
        centre = np.clip([x[0, column], y[row, 0]], -0.4, 0.4)
        return np.array([*centre, roughness, 0, 0, 0, 0, *np.clip(0.9 * mean**2.2, 0.002, 1.0)])

    def fitted(self, start: Array, metal: bool = False) -> Array:
        low = [-0.45, -0.45, SMOOTHEST, -3.0 if metal else -0.7, -0.6, -0.4, -0.4, 0.001, 0.001, 0.001]
        high = [0.45, 0.45, 1.0, 3.5, 0.05, 0.4, 0.4, 1.2, 1.2, 1.2]
        residuals = partial(self._residuals, metal=metal)
        return np.asarray(
            optimize.least_squares(residuals, start, bounds=(low, high), x_scale="jac", max_nfev=25).x
        )

    def cost(self, values: Array, metal: bool, gloss: Array | float = 1.0) -> float:
        return float(np.square(self._residuals(values, metal, gloss)).sum())

    def as_metal(self, paint: Array) -> Array | None:
        """The values for a metal, if that explains the picture clearly better than this paint does."""
        if paint[2] >= _SHEEN:
            return None
        values = self.fitted(np.concatenate([paint[:3], np.zeros(4), paint[7:]]), metal=True)
        # A metal also has no fall-off, so in a bright room it would win whatever the highlight's colour.
        whitening = values[7:].mean() / values[7:, None, None]
        white = min(self.cost(paint, metal=False), self.cost(values, metal=True, gloss=whitening))
        return values if self.cost(values, metal=True) < _TINTED * white and values[2] < _SHEEN else None

    def shows(self, values: Array, metal: bool) -> bool:
        """Any uneven light has ramps, so the flash must explain more than they do."""
        trust, terms = self._trust, np.broadcast_arrays(1.0, self._x, self._y)
        ramps = np.stack([term.ravel() for term in terms], 1) * trust.reshape(-1, 1)
        models = 0.0, self._drawn(values, metal, gloss=0.0), self._drawn(values, metal)
        plain, unlit, left = (((self._seen - model).mean(0) * trust).ravel() for model in models)
        plain = plain - ramps @ np.linalg.lstsq(ramps, plain)[0]

        def blurred(blur: float, *errors: Array) -> list[Array]:
            return [ndimage.gaussian_filter(each.reshape(trust.shape), blur) for each in errors]

        before, after = (np.mean(each**2) + 1e-14 for each in blurred(3.0, plain, left))
        # A highlight stands out from the picture, and also from the surface that was fitted under it.
        *peaks, rest = (max(each.max(), self._noise) for each in blurred(0.7, plain, unlit, left))
        return bool(after < _BROAD * before or rest < _PEAK * min(peaks))

    def _drawn(self, values: Array, metal: bool, gloss: Array | float = 1.0) -> Array:
        across, up, roughness, glare, vignette, ramp_x, ramp_y, *albedo = values
        x, y, stretch, room = self._x, self._y, self._stretch, 1 - _SHARE
        squared = 1 / (1 + ((x - across) * stretch[0]) ** 2 + ((y - up) * stretch[1]) ** 2)
        flashed = _SHARE * (1 + (stretch**2).sum() / 2) * squared**1.5
        lobe = roughness**4 / (squared * (roughness**4 - 1) + 1) ** 2 / (4 * squared)
        color, glint = np.array(albedo)[:, None, None], gloss * math.exp(glare)
        if metal:
            radiance = color * (1 + glint * flashed * lobe / room)
        else:
            radiance = color * (flashed + room) + glint * REFLECTANCE * (flashed * lobe + room / 2)
        gain = np.exp(vignette * (x * x + y * y - 2 / 3) + ramp_x * x + ramp_y * y)
        return np.asarray(np.minimum((1.045 * radiance ** (1 / 2.35) - 0.045) * gain, 1.0))

    def _residuals(self, values: Array, metal: bool, gloss: Array | float = 1.0) -> Array:
        errors = (self._drawn(values, metal, gloss) - self._seen) * self._trust / (2 * self._noise)
        # An error counts by its log beyond a few deviations, since a stain is no evidence.
        errors = np.sign(errors) * np.sqrt(4 * np.log1p(errors**2 / 4))
        # A broad glare cannot be told from a camera that turns bright colours pale, so it is held the harder.
        glare = _GLARE * (1 + (values[2] / 0.45) ** 6)
        held = values[:7] * [_CENTRE, _CENTRE, 0, glare, _VIGNETTE, _RAMP, _RAMP]
        return np.concatenate([errors.ravel(), held])
