"""The distribution of small patches at several scales, compared by the sliced Wasserstein distance."""

import math
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from ...core.host import under_transform

_SIDE = 5
_SCALES = 4
_QUANTILES = 128
# Contrast below about one level of an 8-bit picture does not count.
_FAINT = 0.004


@dataclass(frozen=True)
class Slicing:
    """How finely patches are measured: along how many directions, and at about how many places."""

    directions: int = 48
    places: int = 4096


@dataclass(frozen=True)
class Patches:
    """The quantiles of the patches along each direction: ``(B, scales, directions, quantiles)``.

    The first quarter of the directions are colours of single pixels, and the rest ignore a patch's mean.
    """

    quantiles: Tensor
    slicing: Slicing

    @classmethod
    def of(cls, images: Tensor, slicing: Slicing, weight: Tensor | None = None) -> Patches:
        """Of ``(B, C, H, W)``, over the places that ``weight``, ``(1, 1, H, W)``, shows."""
        filters = _directions(images.shape[1], slicing.directions).to(images)
        scales = []
        for _ in range(_SCALES):
            scales.append(_quantiles(filters @ _sample(images, weight, slicing.places)))
            if min(images.shape[-2:]) >= 2 * _SIDE:
                images = functional.avg_pool2d(images, 2)
                weight = None if weight is None else functional.avg_pool2d(weight, 2)
        return cls(torch.stack(scales, 1), slicing)

    def distance(self, wanted: Patches) -> Tensor:
        """``(B,)``: the mean gap between quantiles, in units of the contrast of ``wanted``."""
        gaps = (self.quantiles - wanted.quantiles).abs().mean(-1)
        contrast = (wanted.quantiles.var(-1) + _FAINT**2).sqrt()
        return (2 * gaps / (contrast + contrast.mean(-1, keepdim=True))).mean((1, 2))


def _sample(images: Tensor, weight: Tensor | None, places: int) -> Tensor:
    """Patches as columns, ``(B, C * side², N)``."""
    if min(images.shape[-2:]) < _SIDE:
        margin = (_SIDE // 2,) * 4
        images = functional.pad(images, margin, "replicate")
        weight = None if weight is None else functional.pad(weight, margin, "replicate")
    rows, columns = images.shape[-2:]
    down, across = rows - _SIDE + 1, columns - _SIDE + 1
    count = min(places, down * across)
    # One place in each equal stretch, moved by the golden ratio so as to fall in step with no pattern.
    order = torch.arange(count, dtype=torch.float64)
    marks = (order + (order * (math.sqrt(5) - 1) / 2 + 0.5) % 1) / count
    if weight is None:
        picked = (marks * (down * across)).long()
    else:
        whole = -functional.max_pool2d(-weight, _SIDE, 1) + 1e-6 * functional.avg_pool2d(weight, _SIDE, 1)
        total = whole.flatten().cpu().double().cumsum(0)
        picked = torch.searchsorted(total, marks * total[-1]).clamp(max=len(total) - 1)
    steps = torch.arange(_SIDE)
    index = (
        (steps[:, None] * columns + steps).flatten()[:, None] + picked // across * columns + picked % across
    )
    flat = images.flatten(2)
    return flat.gather(2, index.flatten().to(flat.device).expand(*flat.shape[:2], -1)).view(
        len(flat), -1, count
    )


def _sorted(values: Tensor) -> Tensor:
    """On the CPU by numpy, which is several times as fast. Keys that end in the index keep ties in order."""
    if not values.is_cpu or values.dtype != torch.float32 or under_transform():
        return values.sort(stable=True).values
    bits = (values.detach() + 0.0).view(torch.int32)
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).long() << 32 | torch.arange(values.shape[-1], device="cpu")
    keys.numpy().sort()
    return values.gather(-1, keys & 0xFFFFFFFF)


def _quantiles(values: Tensor) -> Tensor:
    """The means of equal shares of the sorted values, so that every value gets a gradient."""
    ordered, count = _sorted(values), values.shape[-1]
    if count % _QUANTILES == 0:
        return functional.avg_pool1d(ordered, count // _QUANTILES)
    # Adaptive pooling as a product, since on MPS it needs sizes that divide.
    ends, index = torch.arange(_QUANTILES + 1) * count / _QUANTILES, torch.arange(count)[:, None]
    members = (index >= ends[:-1].floor()) & (index < ends[1:].ceil())
    return ordered @ members.to(ordered) / members.sum(0).to(ordered)


@lru_cache
def _directions(channels: int, count: int) -> Tensor:
    with torch.inference_mode(False):
        generator = torch.Generator().manual_seed(0)
        colours = count // 4
        noise = torch.randn(count, channels + 1, _SIDE + 1, _SIDE + 1, generator=generator, device="cpu")
        # Natural detail is smooth and mostly in lightness, and so are the directions.
        noise[::2] = functional.avg_pool2d(noise[::2], 3, 1, 1)
        filters = (noise[:, 1:] + noise[:, :1])[..., :_SIDE, :_SIDE]
        filters = filters - filters.mean((2, 3), keepdim=True)
        filters[:colours] = 0
        filters[:colours, :, _SIDE // 2, _SIDE // 2] = noise[:colours, 1:, 0, 0]
        filters[0, :, _SIDE // 2, _SIDE // 2] = 1
        return functional.normalize(filters.flatten(1))
