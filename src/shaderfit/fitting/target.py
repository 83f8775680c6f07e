"""The picture that a fit tries to match."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from ..core.channels import CHANNELS

# What stands for infinity beside an HDR target: its square is still a float32.
_HUGE = 1e9

# The maps that a target may have besides its colour, and the shader's output that each is compared with.
MAP_OUTPUTS = {"height": "height", "normal": "height", **{name: name for name in CHANNELS}}


@dataclass(frozen=True, eq=False)
class Target:
    """A picture, the weight of each of its pixels, and any other maps of the same surface.

    Attributes:
        image: ``(3, H, W)`` float32, top row first.
        weight: ``(1, H, W)``, or ``None`` where all pixels count alike: the mask, times the target's alpha
            unless that is matched.
        size: Width and height of the user's picture, which a reduced copy still covers whole.
        alpha: ``(1, H, W)``, where the shader's alpha is to match it.
        maps: ``"normal"``, ``(3, H, W)`` from -1 to 1 with x right and y up, which is shorter than 1 where a
            reduced copy has averaged it; and any of ``CHANNELS``, ``(1, H, W)``.
        colored: False if there are only maps. ``image`` then shows one of them, and is not to be matched.
        translucent: Whether the picture had an alpha below 1, matched or not.
        notes: How each map was read, for the report. Copies do not keep them.
    """

    image: Tensor
    weight: Tensor | None
    size: tuple[int, int]
    alpha: Tensor | None = None
    maps: Mapping[str, Tensor] = field(default_factory=dict)
    colored: bool = True
    translucent: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)
    _copies: dict[int, Target] = field(default_factory=dict, init=False, repr=False)

    @property
    def width(self) -> int:
        return self.image.shape[2]

    @property
    def height(self) -> int:
        return self.image.shape[1]

    @property
    def weights(self) -> Tensor:
        """``weight`` scaled so that its largest is 1, or all ones."""
        weight = self.weight
        return torch.ones_like(self.image[:1]) if weight is None else weight / weight.max().clamp(min=1e-30)

    def rgba(self) -> Tensor:
        """``(4, H, W)``. Its alpha is the one to match, if there is one, and otherwise the weights."""
        last = self.weight if self.alpha is None else self.alpha
        return torch.cat([self.image, torch.ones_like(self.image[:1]) if last is None else last])

    def reduced(self, side: int) -> Target:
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

    def resized(self, width: int, height: int) -> Target:
        """An area-averaged copy. Hidden pixels do not bleed into visible ones."""
        return self.resampled(lambda planes: area_resize(planes, width, height), self.size)

    def resampled(self, resample: Callable[[Tensor], Tensor], size: tuple[int, int]) -> Target:
        """A copy with every plane put through a filter that averages pixels."""

        def shown(planes: Tensor, share: Tensor | None) -> Tensor:
            if share is None:
                return resample(planes)
            return resample(planes * share) / resample(share).clamp(min=1e-12)

        weight, alpha = self.weight, self.alpha
        opacity = weight if alpha is None else alpha if weight is None else alpha * weight
        return Target(
            shown(self.image, opacity),
            None if weight is None else resample(weight),
            size,
            None if alpha is None else shown(alpha, weight),
            {name: shown(planes, weight) for name, planes in self.maps.items()},
            self.colored,
            self.translucent,
        )

    def region(self, rows: slice) -> Target:
        """Some of its rows, as a picture of their own that shares its memory."""
        image = self.image[:, rows]
        weight, alpha = (None if part is None else part[:, rows] for part in (self.weight, self.alpha))
        maps = {name: planes[:, rows] for name, planes in self.maps.items()}
        size = image.shape[2], image.shape[1]
        return replace(self, image=image, weight=weight, size=size, alpha=alpha, maps=maps)

    def with_height_scale(self, scale: tuple[float, ...] | None) -> Target:
        """With any height map multiplied by the first number, and raised by the second."""
        if scale is None or "height" not in self.maps:
            return self
        height = scale[0] * self.maps["height"] + scale[1]
        shown = self.image if self.colored or next(iter(self.maps)) != "height" else height.repeat(3, 1, 1)
        return replace(self, image=shown, maps={**self.maps, "height": height})

    def plane(self, name: str) -> Target:
        """One of ``maps`` as the picture that a file would hold, with normals from 0 to 1."""
        return Target(
            0.5 + 0.5 * self.maps[name] if name == "normal" else self.maps[name], self.weight, self.size
        )

    def average(self, values: Tensor) -> Tensor:
        """The weighted mean over the last two dimensions."""
        if self.weight is None:
            return values.mean((-2, -1))
        return (values * self.weight[0]).mean((-2, -1)) / self.weight.mean()

    @cached_property
    def clipped(self) -> bool:
        """Whether it lies from 0 to 1, as all that was saved for a screen does. An HDR picture does not."""
        low, high = self.image.aminmax()
        return bool(low >= 0) and bool(high <= 1)

    def shown(self, image: Tensor) -> Tensor:
        """A render as it would be stored beside this target: NaN as 0, and clamped if the target is."""
        return image.nan_to_num().clamp(0, 1) if self.clipped else image.nan_to_num(0.0, _HUGE, -_HUGE)

    def squares(self, image: Tensor) -> Tensor:
        """The squared error of ``(..., 3 or 4, H, W)`` at each pixel, as the mean over its channels.

        A matched alpha is a fourth channel, and each pixel's colour counts as far as the target is opaque.
        """
        squares = (image[..., :3, :, :] - self.image).square()
        if self.alpha is not None and image.shape[-3] == 4:
            squares = torch.cat([squares * self.alpha, (image[..., 3:, :, :] - self.alpha).square()], -3)
        return squares.mean(-3)

    def mse(self, image: Tensor) -> Tensor:
        """The weighted mean of ``squares``, one value for each item."""
        return self.average(self.squares(image))

    @cached_property
    def mean(self) -> Tensor:
        """The mean colour, ``(3,)``."""
        if self.alpha is None:
            return self.average(self.image)
        return self.average(self.image * self.alpha) / self.average(self.alpha).clamp(min=1e-12)

    @cached_property
    def flat(self) -> Tensor:
        """The best flat picture, of one pixel."""
        color = self.mean if self.alpha is None else torch.cat([self.mean, self.average(self.alpha)])
        return color[:, None, None]

    @cached_property
    def variance(self) -> float:
        """The error of the best flat colour."""
        return float(self.mse(self.flat))


def area_resize(image: Tensor, width: int, height: int) -> Tensor:
    """Average ``(..., C, H, W)`` over the exact area of each new pixel, whole factor or not."""
    rows, columns = image.shape[-2:]
    if rows % height == 0 and columns % width == 0:
        return functional.avg_pool2d(image, (rows // height, columns // width))
    return _shrink(_shrink(image, height, -2), width, -1)


def sample_at(planes: Tensor, grid: Tensor) -> Tensor:
    """Bilinear reads of ``(C, H, W)`` at ``(h, w, 2)``, from -1 to 1. Beyond that, the border repeats."""
    # Within the picture, reflection is the same as padding_mode="border", which MPS lacks up to torch 2.9.
    return functional.grid_sample(planes[None], grid.clamp(-1, 1)[None], "bilinear", "reflection", False)[0]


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
