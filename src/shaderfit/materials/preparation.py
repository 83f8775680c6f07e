"""From the user's target to the picture that the composer works on, with its light."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.channels import DEPTH
from ..core.errors import ShaderfitError
from ..fitting.losses import fill_hidden
from ..fitting.model.lighting import Light
from ..fitting.model.placement import Placer
from ..fitting.photo.flash import fit_flash
from ..fitting.photo.lighting import estimate_light, evenly_lit
from ..fitting.photo.straighten import find_tilt, straightened
from ..fitting.problem import Options
from ..fitting.target import Target
from .focus import SMALLEST, in_focus
from .kinds import Recogniser
from .layouts import has_turned_courses
from .picture import Photo, Picture
from .reading import WIDEST_HIGHLIGHT, read
from .shading import with_tilt
from .spectrum import Array

# The working size, as the side of a square of the same area. The fields' sizes are chosen for it.
SIDE = 512
# A photograph this many times as large is also read at its own size, up to the second many pixels across.
_MUCH_LARGER, _LARGEST = 1.5, 2048
_THINNEST = 64
_TURNING = "affine", "perspective"
# Lightness that varies less than this over the picture is the material's own.
_UNEVEN = 0.05
# Normals that lie flatter than this are noise in a scan, and their slopes would swamp the rest.
_LOWEST_NORMAL = 0.2


@dataclass(frozen=True)
class Prepared:
    """Attributes:
    placement: What takes a material back to the target.
    highlight: Whether a flash's highlight shows the roughness.
    blurred: Whether the picture is smaller than the working size because the target has no finer detail.
    """

    picture: Picture
    placement: Array | None
    highlight: bool
    blurred: bool


def prepare(
    target: Target, options: Options, recogniser: Recogniser | None = None, known: Light | None = None
) -> Prepared:
    """``known`` is the light that an earlier fit found."""
    sized, placement, align, depth = _sized(target), None, options.align, DEPTH
    light = "none" if (options.light == "auto" and target.maps) or not target.colored else options.light
    small = sized if target.maps else in_focus(sized)
    large = target.reduced(round(_LARGEST * math.sqrt(min(target.size) / max(target.size))))
    if small is sized and large.height >= _MUCH_LARGER * small.height and target.colored:
        large = in_focus(large, small.height)
    else:
        large = small
    if not small.colored:
        # A grey stand-in lets the same training find the structure and the marks.
        shown = _height(small, depth) if "normal" in small.maps else next(iter(small.maps.values()))
        grey = 0.5 + 0.12 * (shown - shown.mean()) / shown.std().clamp(min=1e-6)
        small = replace(small, image=grey.expand(3, -1, -1))
    flash = None if light == "none" else fit_flash(small)
    flash = flash if flash is not None and (flash.seen or light == "flash") else None
    lighting = Light() if flash is None else flash.light
    if flash is None and light != "none" and known is None:
        lighting = _unevenness(small, recogniser)
    lighting = lighting if known is None else known
    copies = [small, *[large] * (large.height >= _MUCH_LARGER * small.height)]
    copies = [evenly_lit(copy, lighting) if lighting.is_uneven else copy for copy in copies]
    given = {"height": _height(small, depth)} if small.maps.keys() & {"normal", "height"} else {}
    given |= {name: small.maps[name] for name in ("roughness", "metalness") if name in small.maps}
    if align in _TURNING:
        centred = find_tilt(small, align == "perspective").matrix()
        given = {name: straightened(replace(small, image=map), centred).image for name, map in given.items()}
        copies = [straightened(copy, centred) for copy in copies]
        matrices = Placer(target.size[0] / target.size[1], base=centred).matrices(np.zeros((1, 0)))
        placement = None if matrices is None else matrices[0]

    photo, *larger = map(_photo, copies)
    if photo.weight is not None:
        given = {name: fill_hidden(map, photo.weight) for name, map in given.items()}
    picture = read(photo, given, light != "none", lighting, flash, recogniser if target.colored else None)
    picture = replace(
        picture, light=known or picture.light, tileable=options.tileable, large=larger[0] if larger else None
    )
    if options.tileable and align not in _TURNING and has_turned_courses(picture):
        return prepare(target, replace(options, align="affine"), recogniser, known)
    highlight = flash is not None and flash.roughness < WIDEST_HIGHLIGHT
    return Prepared(picture, placement, highlight, small is not sized)


def _unevenness(target: Target, recogniser: Recogniser | None) -> Light:
    """A shadow across the picture, and the exposure that is left."""
    shaded = Light(shade=None if recogniser is None else recogniser.shade(target))
    uneven = estimate_light(evenly_lit(target, shaded))
    return replace(shaded, exposure=uneven.exposure) if uneven.gain(target.image).std() > _UNEVEN else shaded


def _photo(target: Target) -> Photo:
    color, weight = target.image.nan_to_num().clamp(min=0), target.weight
    color = color if target.clipped else color.clamp(max=2.0)
    if weight is None or weight.min() >= weight.max():
        return Photo(color)
    return Photo(fill_hidden(color, weight), weight)


def _sized(target: Target) -> Target:
    if max(target.size) > _THINNEST * min(target.size):
        raise ShaderfitError(
            f"the target is {target.size[0]} x {target.size[1]} pixels, too thin to show a material; "
            f"crop it so that one side is at most {_THINNEST} times the other"
        )
    small = target.reduced(SIDE)
    factor = SMALLEST / min(small.width, small.height)
    if factor <= 1:
        return small
    size = round(factor * small.height), round(factor * small.width)
    return small.resampled(
        lambda planes: functional.interpolate(planes[None], size, mode="bilinear")[0], target.size
    )


def _height(target: Target, depth: float) -> Tensor:
    """In heights of the picture. From normals it is the one with their slopes and their mean tilt."""
    normal = target.maps.get("normal")
    if normal is None:
        return depth * (target.maps["height"] - target.maps["height"].mean())
    rise = (-normal[:2] / normal[2:].clamp(min=_LOWEST_NORMAL)).cpu()
    x = math.tau * torch.fft.rfftfreq(target.width, device="cpu")
    y = -math.tau * torch.fft.fftfreq(target.height, device="cpu")[:, None]
    right, up = torch.fft.rfft2(rise)
    # Hills as broad as the picture are left out, since they would use up the height's range.
    damping = (math.tau * 2 / max(rise.shape)) ** 2 + 0.15 * (x * x + y * y)
    spectrum = -1j * (x.sin() * right + y.sin() * up) / (x.sin() ** 2 + y.sin() ** 2 + damping)
    height = torch.fft.irfft2(spectrum, rise.shape[1:])[None].to(normal)
    tilt = float(target.average(torch.atan2(normal[:2].norm(dim=0), normal[2].abs())))
    return with_tilt(height, tilt) / target.height
