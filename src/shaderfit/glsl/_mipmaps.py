"""A texture's mipmaps as one table of texels, laid out as ``_texture.level`` reads them."""

import torch
from torch import Tensor
from torch.nn import functional


def table(texture: Tensor) -> Tensor:
    """(B, C, H, W), top row first, as (B, C, N). It is differentiable, and begins with the texture itself.

    Each level is padded to the texture's width, and lies bottom row first.
    """
    height, width = texture.shape[-2:]
    level = texture.flip(2)
    parts = []
    for index in range(max(height, width).bit_length()):
        size = max(height >> index, 1), max(width >> index, 1)
        if index:
            # As drivers make them: a box for even sides, and a bilinear sample for odd ones.
            level = functional.interpolate(level, size, mode="bilinear")
        rows = 2 * ((height >> index) - (height >> index + 1)) + 1
        parts.append(functional.pad(level, (0, width - size[1], 0, rows - size[0])))
    return torch.cat(parts, 2).flatten(2)
