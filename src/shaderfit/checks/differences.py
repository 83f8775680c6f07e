"""Gradients and finite differences of one smooth measure of a picture, so that the two can be compared.

A point-sampled picture changes in steps as an edge moves, so its finite differences mean nothing. Those of a
picture averaged over many jittered samples do, and weighting it by smooth images averages out what noise is left.
"""

import math

import torch
from torch import Tensor


def smooth_images(count: int, channels: int, size: tuple[int, int], cells: int, seed: int) -> Tensor:
    """(count, channels, H, W) random weights that vary over about ``cells`` cells along each side."""
    noise = torch.randn(count, channels, cells + 1, cells + 1, generator=torch.Generator().manual_seed(seed))
    return torch.nn.functional.interpolate(noise, size[::-1], mode="bicubic", align_corners=True)


def weigh(images: Tensor, weights: Tensor) -> Tensor:
    """The mean of (..., C, H, W) images under each of the (K, C, H, W) weights, as (..., K) in float64."""
    return images.flatten(-3).double() @ weights.flatten(1).double().T / weights[0].numel()


def jitter(count: int, seed: int) -> Tensor:
    """(count, 2) offsets from a pixel's centre, evenly spread, no two sharing a row or a column."""
    shift = torch.rand(2, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    index = torch.arange(count, dtype=torch.float64)
    return (torch.stack([index / count, index * (math.sqrt(5) - 1) / 2], 1) + shift) % 1 - 0.5
