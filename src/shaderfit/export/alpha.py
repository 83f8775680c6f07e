"""Antialiasing for files with straight alpha, where a transparent sample must not tint its pixel."""

import torch
from torch import Tensor

from ..edges.field import Field


def shade(field: Field, x: Tensor, y: Tensor) -> Tensor:
    """As ``field.shade``, for outputs that begin with the colour, with each colour weighted by alpha."""
    count = x.shape[1]
    plain = weighted = torch.zeros(())
    for index in range(count):
        sample = field.shade(x[:, index : index + 1], y[:, index : index + 1])
        alpha = sample[:, 3:4].nan_to_num().clamp(0, 1)
        plain = plain + sample / count
        weighted = weighted + torch.cat([sample[:, :3].nan_to_num() * alpha, alpha], 1)
    colors, weights = weighted.split([3, 1], 1)
    return torch.cat([torch.where(weights > 0, colors / weights, plain[:, :3]), plain[:, 3:]], 1)
