"""Gradients and finite differences of one smooth measure of a picture, so that the two can be compared.

A point-sampled picture changes in steps as an edge moves, so its finite differences mean nothing. Those of a
picture averaged over many jittered samples do, and weighting it by smooth images averages out what noise is
left.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

# The second difference over the first: under one it is straight enough, and over the other no use.
_STRAIGHT, _BENT = 0.2, 0.7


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


def best_step(sides: Callable[[float], Sequence[Tensor]], centre: Tensor, extent: float) -> float | None:
    """A step long enough to rise above the jitter's noise, over which the picture changes in a straight line.

    ``sides(step)`` gives the (..., H, W) pictures either side of ``centre``, and ``extent`` is the size of
    the parameter's range. ``None`` means that there is no such step: the picture jumps, or does not change.
    """
    bends = {}
    for halvings in range(17):
        step = 0.08 * extent / 2**halvings
        above, below = sides(step)
        # The weights are smooth, so what happens within a few pixels does not matter.
        change, bend = (
            float(torch.nn.functional.avg_pool2d(image, 3, 1).norm())
            for image in (above - below, above + below - 2 * centre)
        )
        if not change:
            break
        bends[step] = bend / change
        least = min(bends.values())
        if least <= _STRAIGHT or (least < _BENT and bends[step] > 1.3 * least):
            break
    return min(bends, key=bends.__getitem__) if bends and min(bends.values()) < _BENT else None
