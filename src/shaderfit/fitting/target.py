"""The picture that a fit tries to match."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError
from ..io.images import as_image


@dataclass(frozen=True, eq=False)
class Target:
    """A picture and the weight of each of its pixels.

    Attributes:
        image: ``(3, H, W)`` float32, top row first.
        weight: ``(1, H, W)``, the mask times the alpha, or ``None`` where all pixels count alike.
        size: Width and height of the user's picture, which a reduced copy still covers whole.
    """

    image: Tensor
    weight: Tensor | None
    size: tuple[int, int]
    _copies: dict[int, "Target"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def read(
        cls, target: Any, mask: Any, device: torch.device, crop: Sequence[int] | None = None
    ) -> "Target":
        """Check and convert what the user gave."""
        rgba = _single(as_image(target), "target").to(device)
        height, width = rgba.shape[1:]
        weight = rgba[3:].clamp(0, 1) if rgba[3].min() < 1 else None
        if mask is not None:
            shown = _mask(mask, width, height).to(device)
            weight = shown if weight is None else weight * shown
        image = rgba[:3]
        if crop is not None:
            left, top, across, down = crop
            if left + across > width or top + down > height:
                raise ShaderfitError(
                    f"the crop ends at {left + across}, {top + down}, but the target is {width} × {height}"
                )
            region = ..., slice(top, top + down), slice(left, left + across)
            image, weight = (
                image[region].contiguous(),
                None if weight is None else weight[region].contiguous(),
            )
            width, height = across, down
        if weight is not None:
            if not weight.max() > 0:
                cause = "the target is fully transparent" if mask is None else "the mask hides every pixel"
                raise ShaderfitError(f"{cause}, so there is nothing to fit")
            image = torch.where(weight > 0, image, 0.0)
        if not math.isfinite(image.sum()):
            raise ShaderfitError("the target has pixels that are NaN or infinite; hide them with a mask")
        return cls(image, weight, (width, height))

    @property
    def width(self) -> int:
        return self.image.shape[2]

    @property
    def height(self) -> int:
        return self.image.shape[1]

    def rgba(self) -> Tensor:
        """``(4, H, W)``, with the weights as alpha."""
        return torch.cat(
            [self.image, torch.ones_like(self.image[:1]) if self.weight is None else self.weight]
        )

    def reduced(self, side: int) -> "Target":
        """An area-averaged copy of about ``side``² pixels at most, of the same shape; itself if smaller."""
        factor = math.sqrt(self.width * self.height) / side
        if factor <= 1:
            return self
        if side not in self._copies:
            # A huge picture is read once; its small copies come from the first.
            larger = [other for other in self._copies if other >= 4 * side]
            source = self._copies[min(larger)] if larger else self
            width, height = (max(1, round(length / factor)) for length in (self.width, self.height))
            self._copies[side] = source.resized(width, height)
        return self._copies[side]

    def resized(self, width: int, height: int) -> "Target":
        """An area-averaged copy. Hidden pixels do not bleed into visible ones."""
        if self.weight is None:
            return Target(area_resize(self.image, width, height), None, self.size)
        weight = area_resize(self.weight, width, height)
        image = area_resize(self.image * self.weight, width, height) / weight.clamp(min=1e-12)
        return Target(image, weight, self.size)

    def average(self, values: Tensor) -> Tensor:
        """The weighted mean over the last two dimensions."""
        if self.weight is None:
            return values.mean((-2, -1))
        return (values * self.weight[0]).mean((-2, -1)) / self.weight.mean()

    def mse(self, image: Tensor) -> Tensor:
        """The weighted mean squared error of ``(..., 3 or 4, H, W)``, one value for each item."""
        return self.average((image[..., :3, :, :] - self.image).square()).mean(-1)

    @cached_property
    def mean(self) -> Tensor:
        """The mean colour, ``(3,)``."""
        return self.average(self.image)

    @cached_property
    def variance(self) -> float:
        """The error of the best flat colour."""
        return float(self.mse(self.mean[:, None, None]))


def area_resize(image: Tensor, width: int, height: int) -> Tensor:
    """Average ``(..., C, H, W)`` over the exact area of each new pixel, whole factor or not."""
    rows, columns = image.shape[-2:]
    if rows % height == 0 and columns % width == 0:
        return functional.avg_pool2d(image, (rows // height, columns // width))
    return _shrink(_shrink(image, height, -2), width, -1)


def _shrink(image: Tensor, count: int, axis: int) -> Tensor:
    length = image.shape[axis]
    step = length / count
    starts = torch.arange(count, dtype=torch.float64) * step
    shape = [count] + [1] * (-axis - 1)
    total = None
    for tap in range(math.ceil(step) + 1):
        pixel = starts.floor() + tap
        share = (torch.minimum(pixel + 1, starts + step) - torch.maximum(pixel, starts)).clamp(min=0) / step
        part = image.index_select(axis, pixel.long().clamp(max=length - 1).to(image.device))
        part = part * share.to(image).view(shape)
        total = part if total is None else total + part
    assert total is not None
    return total


def _single(image: Tensor, name: str) -> Tensor:
    if math.prod(image.shape[:-3]) != 1:
        raise ShaderfitError(
            f"the {name} is a batch of shape {tuple(image.shape[:-3])}; fit takes one image at a time"
        )
    return image.detach().reshape(image.shape[-3:]).float()


def _mask(mask: Any, width: int, height: int) -> Tensor:
    """White and opaque is 1. A mask of another size but the same shape is resized."""
    rgba = _single(as_image(mask, name="mask"), "mask")
    shown = rgba[:3].mean(0, keepdim=True) * rgba[3:]
    if not (math.isfinite(shown.sum()) and shown.min() >= 0):
        raise ShaderfitError("the mask must hold finite weights that are not negative")
    rows, columns = shown.shape[1:]
    if (columns, rows) == (width, height):
        return shown
    if abs(columns * height - rows * width) > max(columns, rows, width, height):
        raise ShaderfitError(f"the mask is {columns} × {rows}, but the target is {width} × {height}")
    return area_resize(shown, width, height)
