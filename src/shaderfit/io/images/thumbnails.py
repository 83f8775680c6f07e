"""Pictures at a size that suits a screen."""

import torch
from torch import Tensor

Size = tuple[int, int]


def fitted_size(aspect: float, side: int) -> Size:
    """The width and height of a picture whose longer side is ``side``."""
    return max(1, round(side * min(aspect, 1))), max(1, round(side / max(aspect, 1)))


def reduced(image: Tensor, side: int) -> Tensor:
    """``(C, H, W)`` with no side longer than ``side``, on the CPU."""
    image, (height, width) = image.detach().cpu(), image.shape[-2:]
    if max(width, height) <= side:
        return image
    return torch.nn.functional.adaptive_avg_pool2d(image, fitted_size(width / height, side)[::-1])
