"""How much fine grain a picture has from place to place.

The network's moments hardly mind a part that has none, which the eye at once takes for plastic.
"""

import itertools

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import halve

# The side of the squares in which it is measured, in the pixels of each octave.
_SQUARE, _OCTAVES = 4, 2
# Shares of the squares, from the calmest, between which their mean is taken.
_SHARES = (0.0, 0.04, 0.12, 0.3, 0.55, 0.8, 0.94, 1.0)
# Grain below about one level of an 8-bit picture does not count.
_FAINT = 0.004


def _curvature(plane: Tensor) -> Tensor:
    """How far each inner pixel of ``(1, H, W)`` lies above the mean of its four neighbours."""
    around = plane[:, :-2, 1:-1] + plane[:, 2:, 1:-1] + plane[:, 1:-1, :-2] + plane[:, 1:-1, 2:]
    return plane[:, 1:-1, 1:-1] - around / 4


def activity(image: Tensor, weight: Tensor | None = None) -> Tensor:
    """The log of the lightness's curvature in each octave, from the calmest parts to the busiest."""
    plane, parts = image.mean(0, keepdim=True), []
    for _ in range(_OCTAVES):
        logs = 0.5 * (functional.avg_pool2d(_curvature(plane).square(), _SQUARE) + _FAINT**2).log()
        if weight is not None:
            shown = functional.avg_pool2d(weight[:, 1:-1, 1:-1], _SQUARE)
            logs, weight = logs[shown >= 0.95 * shown.max()], halve(weight)
        ordered = logs.flatten().sort().values
        ends = [round(share * (len(ordered) - 1)) for share in _SHARES]
        parts += [ordered[start : end + 1].mean() for start, end in itertools.pairwise(ends)]
        plane = halve(plane)
    return torch.stack(parts)
