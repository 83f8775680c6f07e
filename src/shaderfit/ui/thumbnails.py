"""Pictures at a size that suits a screen."""

import torch
from torch import Tensor

from ..base import BaseShader
from ..values import Values
from ..view import View

Size = tuple[int, int]


def fitted_size(aspect: float, side: int) -> Size:
    """The width and height of a picture whose longer side is ``side``."""
    return max(1, round(side * min(aspect, 1))), max(1, round(side / max(aspect, 1)))


def shaded(
    shader: BaseShader, values: Values, resolution: Size, size: Size, samples: int, backend: str = "auto"
) -> Tensor:
    """The picture of ``resolution`` pixels, drawn at ``size``, as ``(B, 4, H, W)``.

    A plain render at another size would be another picture, if the shader counts pixels.
    """
    x, y = View(*size, samples, 0, size[1], values.floats.dtype, values.floats.device).positions()
    with torch.no_grad():
        x, y = x * (resolution[0] / size[0]), y * (resolution[1] / size[1])
        return shader._shade(values, x, y, resolution, backend)


def reduced(image: Tensor, side: int) -> Tensor:
    """``(C, H, W)`` with no side longer than ``side``."""
    height, width = image.shape[-2:]
    if max(width, height) <= side:
        return image
    return torch.nn.functional.adaptive_avg_pool2d(image.detach(), fitted_size(width / height, side)[::-1])
