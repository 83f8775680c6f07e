"""Finds a flash in a photograph, a roughness from the width of its highlight, and a metal from its colour."""

import math
from dataclasses import dataclass, replace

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
    factor = min(1.0, _BLOCKS / max(target.width, target.height))
    size = max(1, round(factor * target.width)), max(1, round(factor * target.height))
    weight = target.weights
    blocks = area_resize(torch.cat([to_linear(target.image.clamp(0, 1)) * weight, weight]), *size).cpu()
    seen, trust = (
        to_srgb(blocks[:3] / blocks[3:].clamp(min=1e-6)).double().numpy(),
        blocks[3].double().numpy(),
    )
    x, y = (axis.double().numpy() for axis in Window(*size).centres(blocks))
    stretch = np.array(size) / (2 * max(size))
    # The material's own variation between neighbouring blocks is the noise of this fit.
    noise = float(np.abs(seen - ndimage.median_filter(seen, (1, 5, 5))).mean()) + 0.004

    def drawn(values: Array, metal: bool, gloss: float = 1.0) -> Array:
        across, up, roughness, glare, vignette, ramp_x, ramp_y, *albedo = values
        squared = 1 / (1 + ((x - across) * stretch[0]) ** 2 + ((y - up) * stretch[1]) ** 2)
        flashed = _SHARE * (1 + (stretch**2).sum() / 2) * squared**1.5
        lobe = roughness**4 / (squared * (roughness**4 - 1) + 1) ** 2 / (4 * squared)
        color, glint = np.array(albedo)[:, None, None], gloss * math.exp(glare)
        if metal:
            radiance = color * (1 + glint * flashed * lobe / (1 - _SHARE))
        else:
            radiance = color * (flashed + 1 - _SHARE) + glint * REFLECTANCE * (
                flashed * lobe + (1 - _SHARE) / 2
            )
        gain = np.exp(vignette * (x * x + y * y - 2 / 3) + ramp_x * x + ramp_y * y)
        return np.asarray(np.minimum((1.045 * radiance ** (1 / 2.35) - 0.045) * gain, 1.0))

    def residuals(values: Array, metal: bool) -> Array:
        errors = (drawn(values, metal) - seen) * trust / (2 * noise)
        # An error counts by its log beyond a few deviations, since a stain is no evidence.
        errors = np.sign(errors) * np.sqrt(4 * np.log1p(errors**2 / 4))
        # A broad glare cannot be told from a camera that turns bright colours pale, so it is held the harder.
        glare = _GLARE * (1 + (values[2] / 0.45) ** 6)
        return np.concatenate(
            [errors.ravel(), values[:7] * [_CENTRE, _CENTRE, 0, glare, _VIGNETTE, _RAMP, _RAMP]]
        )

    def fitted(start: Array, metal: bool = False) -> optimize.OptimizeResult:
        low = [-0.45, -0.45, SMOOTHEST, -3.0 if metal else -0.7, -0.6, -0.4, -0.4, 0.001, 0.001, 0.001]
        high = [0.45, 0.45, 1.0, 3.5, 0.05, 0.4, 0.4, 1.2, 1.2, 1.2]
        return optimize.least_squares(
            residuals, start, bounds=(low, high), x_scale="jac", max_nfev=25, args=(metal,)
        )

    mean = np.average(seen, (1, 2), np.broadcast_to(trust + 1e-9, seen.shape))
    central = np.exp(-(x * x + y * y))
    fits = []
    for blur, roughness in ((1.0, 0.2), (5.0, 0.55)):
        smooth = ndimage.gaussian_filter((seen - mean[:, None, None]).mean(0) * trust, blur) * central
        row, column = np.unravel_index(smooth.argmax(), smooth.shape)
        centre = np.clip([x[0, column], y[row, 0]], -0.4, 0.4)
        fits.append(fitted(np.array([*centre, roughness, 0, 0, 0, 0, *np.clip(0.9 * mean**2.2, 0.002, 1.0)])))
    best, metal = min(fits, key=lambda fit: fit.cost), False
    if best.x[2] < _SHEEN:
        other = fitted(np.concatenate([best.x[:3], np.zeros(4), best.x[7:]]), metal=True)
        if other.cost < _TINTED * best.cost and other.x[2] < _SHEEN:
            best, metal = other, True
    across, up, roughness, glare, vignette, ramp_x, ramp_y, *albedo = best.x.tolist()
    exposure = (-2 / 3 * vignette, ramp_x, ramp_y, vignette, 0.0, vignette)
    light = Light(exposure, sky=1 - _SHARE, flash=_SHARE, flash_x=across, flash_y=up, glare=math.exp(glare))
    if metal:
        sky = max(albedo) / _METAL
        light = replace(light, sky=sky, flash=sky * light.glare * _SHARE / (1 - _SHARE), glare=1.0)
        albedo = [channel / sky for channel in albedo]

    # Any uneven light has ramps, so the flash must explain more than they do.
    ramps = np.stack([term.ravel() for term in np.broadcast_arrays(1.0, x, y)], 1) * trust.reshape(-1, 1)
    plain, unlit, left = (
        ((seen - model).mean(0) * trust).ravel()
        for model in (0.0, drawn(best.x, metal, 0.0), drawn(best.x, metal))
    )
    plain = plain - ramps @ np.linalg.lstsq(ramps, plain)[0]

    def blurred(blur: float, *errors: Array) -> list[Array]:
        return [ndimage.gaussian_filter(each.reshape(trust.shape), blur) for each in errors]

    before, after = (np.mean(each**2) + 1e-14 for each in blurred(3.0, plain, left))
    # A highlight stands out from the picture, and also from the surface that was fitted under it.
    *peaks, rest = (max(each.max(), noise) for each in blurred(0.7, plain, unlit, left))
    shown = bool(after < _BROAD * before or rest < _PEAK * min(peaks))
    return Flash(light, tuple(to_srgb(torch.tensor(albedo)).tolist()), roughness, float(metal), shown)
