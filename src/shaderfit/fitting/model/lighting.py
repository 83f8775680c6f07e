"""Uneven light over a photograph."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

_TERMS = ("constant", "x", "y", "xx", "xy", "yy")


@dataclass(frozen=True)
class Light:
    """A grey gain on sRGB values: e to a quadratic in x and y, which run from -1 to 1 with y up."""

    coefficients: tuple[float, ...]

    def at(self, x: Tensor, y: Tensor) -> Tensor:
        """The gain at positions that broadcast."""
        exponent = torch.zeros_like(x + y)
        for coefficient, term in zip(self.coefficients, terms(x, y), strict=True):
            exponent += coefficient * term
        return exponent.exp_()

    def gain(self, image: Tensor) -> Tensor:
        """The gain at each pixel of a picture, ``(H, W)``."""
        return self.at(*centres(image))

    def apply(self, image: Tensor) -> Tensor:
        """Light a flat render ``(..., 3 or 4, H, W)`` of any size."""
        return torch.cat([image[..., :3, :, :] * self.gain(image), image[..., 3:, :, :]], -3)

    @classmethod
    def from_json(cls, data: Any) -> "Light":
        return cls(tuple(float(data[name]) for name in _TERMS))

    def to_json(self) -> Any:
        return {name: round(value, 6) for name, value in zip(_TERMS, self.coefficients, strict=True)}


def centres(image: Tensor) -> tuple[Tensor, Tensor]:
    """The x of each column of a picture, ``(1, W)``, and the y of each row, ``(H, 1)``."""
    height, width = image.shape[-2:]
    x = (2 * torch.arange(width).to(image)[None] + 1) / width - 1
    return x, 1 - (2 * torch.arange(height).to(image)[:, None] + 1) / height


def terms(x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    return torch.ones_like(x), x, y, x * x, x * y, y * y
