"""What a flash's highlight hides of a surface's colour, and what it shows of its slopes."""

import itertools

import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.model.lighting import Maps, Window, to_linear, to_srgb
from ..fitting.photo.flash import Flash
from .picture import Photo

# Shares of the picture, from where a slope shows best beside a change of colour, that are measured apart.
_ZONES = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
# What is broader than about this many pixels is left out, since the flash's model may be wrong there.
_BROAD = 4
# The slope and the change of colour by which the picture's response to each is found.
_NUDGE = 0.03
# Slopes have 1.57 times the mean size of one component, and a fifth more are too broad or steep to show.
_BOTH_WAYS = 1.57 * 1.2
# A channel above this is clipped.
_CLIPPED = 0.97


def without_flash(color: Tensor, flash: Flash) -> Tensor:
    """Where the highlight hides the surface, the mean colour stands in."""
    blank, window = torch.zeros_like(color[:1]), Window(color.shape[2], color.shape[1])
    surface = blank, blank + flash.roughness, blank + flash.metalness
    black, white = (flash.light.radiance(Maps(blank + grey, *surface), window) for grey in (0, 1))
    mean = to_linear(color.new_tensor(flash.albedo))[:, None, None]
    albedo = (to_linear(color) - black).clamp(min=0.15 * mean) / (white - black)
    # Beside its highlight, a metal shows only the room.
    diffuse = flash.light.sky * mean.mean() if flash.metalness else mean.mean() * (white - black)
    glint = black + mean.mean() * (white - black) - diffuse
    trust = 1 / (1 + (glint / (3 * diffuse)) ** 4)
    trust = trust * (1 - (color.amax(0) > _CLIPPED) * (glint > 0.1).float())
    return to_srgb(torch.lerp(mean, albedo, trust)).clamp(0, 1)


def steepest_tilt(photo: Photo, flash: Flash) -> float:
    """The most mean tilt that the picture leaves room for, in radians.

    Any slope breaks up a highlight's flanks, so their contrast is at least that of the slopes. On a glossy
    surface it is little more.
    """
    color, light = photo.color, flash.light.evenly()
    (rows, columns), blank = color.shape[1:], torch.zeros_like(color[:1])
    albedo = color.new_tensor(flash.albedo)[:, None, None] + blank

    def seen(height: Tensor, gain: float = 1.0) -> Tensor:
        maps = Maps(gain * albedo, height + blank, blank + flash.roughness, blank + flash.metalness)
        return light.photograph(maps).clamp(max=1).mean(0)

    ramps = (_NUDGE / rows * torch.arange(count).to(color) for count in (columns, rows))
    across, down = (seen(ramp) - seen(-ramp) for ramp in (next(ramps), next(ramps)[:, None]))
    level = seen(blank)
    by_slope, by_color = torch.hypot(across, down) / (2 * _NUDGE), seen(blank, 1 + _NUDGE) - level
    errors = (color.clamp(max=1).mean(0) - level).cpu().numpy()
    contrast = torch.from_numpy(abs(errors - ndimage.gaussian_filter(errors, _BROAD))).to(color)

    usable = (color.amax(0) < _CLIPPED) & (by_color > 0.01 * _NUDGE)
    usable &= True if photo.weight is None else photo.weight[0] >= 0.5 * photo.weight.max()
    order = (by_slope / by_color)[usable].argsort(descending=True)
    pairs = torch.stack([contrast, by_slope])[:, usable][:, order]
    ends = itertools.pairwise(round(share * len(order)) for share in _ZONES)
    zones = [pairs[:, start:end].mean(1) for start, end in ends if end > start]
    # Steeper slopes would also have spread the highlight further.
    spread = 2.5 * flash.roughness**3.5 + 0.005
    return min([spread, *(_BOTH_WAYS * float(found / (response + 1e-6)) for found, response in zones)])
