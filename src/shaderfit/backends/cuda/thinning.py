"""Chooses which of a large shader's pairs a kernel follows, as ``native.walk`` does, with no wait.

Crossings are not counted first, so the allowance is one of pairs.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from ..llvm.kernel import ALLOWANCE, PATTERN, SIGNATURES

_TURN = 2**32


def thinned(inputs: Mapping[str, Tensor]) -> Tensor:
    """The signatures, and then the bits of the weight of each point's pair across and of its pair down."""
    survey, rows, columns = inputs[SIGNATURES].flatten(1, 3), inputs["y"].shape[3], inputs["x"].shape[4]
    # The last row begins no pair.
    starts = (rows - 1) * columns
    others = torch.stack([survey[..., step : starts + step] for step in (1, columns)], 2)
    change, shading = (others - survey[:, :, None, :starts]).unbind(1)
    importance = (change != 0) * (shading.abs() + 1.0)
    count, total = (part.sum((1, 2), keepdim=True) for part in (change != 0, importance))
    share = inputs[ALLOWANCE.attr.group].flatten() * (rows * columns) / count
    # A third of each one's chance is the same for all.
    chance = torch.where(share < 1, share * (1 + 2 * importance * count / total) / 3, 1.0).clamp(max=1)

    point, down = torch.arange(starts, device=survey.device), torch.arange(2, device=survey.device)[:, None]
    turn = point % columns * PATTERN[0] + point // columns * PATTERN[1] + down * PATTERN[2]
    kept = ((turn + _hash(inputs["floats"])[:, None, None]) % _TURN < chance * _TURN) & (change != 0)
    weights = functional.pad(torch.where(kept, 1 / chance, 0.0).float(), (0, columns)).view(torch.int32)
    return torch.cat([survey[:, :1].expand(len(weights), -1, -1), weights], 1)[:, None, :, None]


def _hash(floats: Tensor) -> Tensor:
    """For each item, from all the bits of its parameters."""
    state = floats.detach().flatten(1).contiguous().view(torch.int32).sum(1)
    for _ in range(2):
        state = state % _TURN * 0x2C1B3C6D % _TURN
        state ^= state >> 15
    return state
