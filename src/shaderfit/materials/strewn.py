"""Things that lie apart, such as pebbles, leaves or twigs on soil: litter with their measured shapes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from .fields import Catalogue
from .model import Field, Sum
from .outlines import COMPACT, ellipses

# A thing has at least so many pixels, and at most this share of the picture's.
_SMALLEST, _LARGEST = 10, 0.012
# A region is strewn if single things are this share of it, and it takes so much of the picture.
_APART, _LEAST, _MOST = 0.45, 0.025, 0.3
# One that is this many times as long as wide is a stick. A kind needs so many, and this share of them all.
_LONG, _FEWEST, _COMMON = 3.2, 5, 0.2
# A piece of litter takes this share of its cell, over its slenderness, in each of three layers.
_FILLED = 0.5
# Litter has this many times as many things as show, so that they can lie in drifts.
_SPARE = 1.6
# A pale thing is this many of the ground's deviations paler all over, and the second somewhere.
_PALER, _PALEST = 1.6, 3.2
# Past those of the catalogue's own fields.
_SALT = 400


def strewn(region: Tensor, catalogue: Catalogue, index: int) -> Iterator[Field]:
    """A field for the compact things that a mask ``(H, W)`` consists of, and one for the long ones."""
    mask = region.cpu().numpy()
    if not _LEAST < (cover := float(mask.mean())) < _MOST:
        return
    areas, long, short, _ = ellipses(ndimage.label(mask)[0])
    sized = (areas >= _SMALLEST) & (areas <= _LARGEST * mask.size)
    bits = sized & (long < _LONG * short) & (areas > COMPACT * math.pi * long * short)
    sticks = sized & (long >= _LONG * short)
    single = float(areas[bits | sticks].sum())
    if single < _APART * areas.sum() or areas[bits].sum() < _COMMON * single:
        return
    # Two bits that touch pass for a longer one.
    for turn, (name, kind, power, curl) in enumerate((("bits", bits, 0.7, 0.1), ("sticks", sticks, 1, 0.3))):
        if kind.sum() >= _FEWEST and (share := float(areas[kind].sum()) / single) >= _COMMON:
            area = math.exp(np.average(np.log(areas[kind]), weights=areas[kind]))
            slender = min(float(math.pi * np.square(long[kind]).sum() / areas[kind].sum()) ** power, 12.0)
            # Litter fills a cell by a chance of about 1.2 times its density, less 0.16.
            density = min((_SPARE * cover * share * slender / (3 * _FILLED) + 0.16) / 1.2, 1.2)
            inputs = {"density": density, "slender": slender, "roundness": 0.6, "curl": curl}
            spacing = 1.15 * math.sqrt(area * slender / _FILLED)
            number = 2 * index + turn
            yield catalogue.litter(f"{name}{index}", spacing, 1.0, inputs, number, _SALT + 4 * number)


def paler(color: Tensor, region: Tensor) -> Tensor:
    """The parts of a region that are far lighter than what lies around them."""
    grey, inside = color.mean(0).cpu().numpy(), region.cpu().numpy()
    around, weight = (ndimage.gaussian_filter(plane * inside, 14) for plane in (grey, np.float32(1)))
    excess = ndimage.gaussian_filter(grey, 1) - around / (weight + 1e-6)
    deviation = 1.48 * np.median(abs(excess[inside] - np.median(excess[inside]))) + 0.003
    pale = inside & (excess > _PALER * deviation)
    things = ndimage.binary_propagation(pale & (excess > _PALEST * deviation), mask=pale)
    return torch.from_numpy(things).to(region)


def planes_of(things: Sequence[Field], cover: float = 0.0, tone: float = 0.0, tilt: float = 0.0) -> Sum:
    """So much of where they are, of each one's own number, and of their domes with about that tilt."""
    weights = ((each.planes, (cover, tone, 200 * tilt * each.size)) for each in things)
    return Sum({plane: weight for pair in weights for plane, weight in zip(*pair, strict=False) if weight})
