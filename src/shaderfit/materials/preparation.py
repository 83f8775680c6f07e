"""From the user's target to the picture that the composer works on."""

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
from ..fitting.photo.lighting import estimate_light, evenly_lit
from ..fitting.photo.straighten import find_tilt, straightened
from ..fitting.problem import Options
from ..fitting.target import Target
from .picture import Picture
from .spectrum import Array

# The working size, as the side of a square of the same area. The fields' sizes are chosen for it.
SIDE = 512
# A smaller side is enlarged to this, so that the network's last stage has something to average.
_SMALLEST = 64
_THINNEST = 64
# Lightness that varies less than this over the picture is the material's own.
_UNEVEN = 0.05
# Normals that lie flatter than this are noise in a scan, and their slopes would swamp the rest.
_LOWEST_NORMAL = 0.2
# Heights run from 0 to 1, so broad hills are left out until the deviation is under this.
_WIDEST_HEIGHT = 0.2


@dataclass(frozen=True)
class Prepared:
    """The picture, and the placement and lighting that take a material back to the target."""

    picture: Picture
    placement: Array | None
    lighting: Light | None


def prepare(target: Target, options: Options) -> Prepared:
    small, placement, lighting = _sized(target), None, None
    height, tilt = _height(small), _tilt(target.reduced(SIDE))
    planes = {"height": height, "roughness": small.maps.get("roughness")}
    maps = {name: plane for name, plane in planes.items() if plane is not None}
    if not small.colored:
        # A grey stand-in lets the same training find the structure and the layers.
        shown = next(iter(maps.values()))
        small = replace(small, image=(0.5 + 0.12 * _standard(shown)).expand(3, -1, -1))
    if options.align in ("affine", "perspective"):
        centred = find_tilt(small, options.align == "perspective").matrix()
        maps = {name: straightened(replace(small, image=map), centred).image for name, map in maps.items()}
        small = straightened(small, centred)
        matrices = Placer(target.size[0] / target.size[1], base=centred).matrices(np.zeros((1, 0)))
        placement = None if matrices is None else matrices[0]
    if not maps:
        light = estimate_light(_sized(target))
        if light.gain(small.image).std() > _UNEVEN:
            lighting, small = light, evenly_lit(_sized(target), light)
            small = small if placement is None else straightened(small, centred)

    weight = None if small.weight is None or small.weight.min() >= small.weight.max() else small.weight
    color = small.image.nan_to_num().clamp(0, 1)
    if weight is not None:
        color, maps = (
            fill_hidden(color, weight),
            {name: fill_hidden(map, weight) for name, map in maps.items()},
        )
    picture = Picture(color, weight, options.tileable, maps.get("height"), maps.get("roughness"), tilt)
    return Prepared(picture, placement, lighting)


def _sized(target: Target) -> Target:
    if max(target.size) > _THINNEST * min(target.size):
        raise ShaderfitError(
            f"the target is {target.size[0]} x {target.size[1]} pixels, too thin to show a material; "
            f"crop it so that one side is at most {_THINNEST} times the other"
        )
    small = target.reduced(SIDE)
    factor = _SMALLEST / min(small.width, small.height)
    if factor <= 1:
        return small
    size = round(factor * small.height), round(factor * small.width)
    return small.resampled(
        lambda planes: functional.interpolate(planes[None], size, mode="bilinear")[0], target.size
    )


def _tilt(target: Target) -> float | None:
    if (normal := target.maps.get("normal")) is None:
        return None
    return float(target.average(torch.atan2(normal[:2].norm(dim=0), normal[2].abs())))


def _height(target: Target) -> Tensor | None:
    """The height whose slopes are the normals', by least squares. A height map supplies the broad shapes."""
    normal, stored = target.maps.get("normal"), target.maps.get("height")
    if normal is None:
        return stored
    rise = (-normal[:2] / normal[2:].clamp(min=_LOWEST_NORMAL)).cpu() / (DEPTH * target.height)
    x = 2 * math.pi * torch.fft.rfftfreq(target.width, device="cpu")
    y = -2 * math.pi * torch.fft.fftfreq(target.height, device="cpu")[:, None]
    right, up = torch.fft.rfft2(rise)
    divergence, power = -1j * (x * right + y * up), x * x + y * y
    broad = torch.zeros_like(divergence)
    if stored is not None:
        broad = torch.fft.rfft2((stored[0] - stored.mean()).cpu())
        broad = (
            broad * (broad.conj() * divergence).real.sum() / ((broad.abs().square() * power).sum() + 1e-12)
        )
    for cycles in (1.5, 3, 6, 12, 24):
        damping = (2 * math.pi * cycles / max(rise.shape)) ** 2
        spectrum = (divergence + (cycles < 2) * damping * broad) / (power + damping)
        height = torch.fft.irfft2(spectrum, rise.shape[1:])[None]
        if height.std() < _WIDEST_HEIGHT:
            break
    heights: Tensor = (0.5 + height).to(normal)
    return heights


def _standard(plane: Tensor) -> Tensor:
    return (plane - plane.mean()) / plane.std().clamp(min=1e-6)
