"""Chooses which of a large shader's pairs a kernel follows, as ``native.walk`` does, with no wait.

Crossings are not counted first, so the allowance is one of pairs.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from ..llvm.kernel import ALLOWANCE, PATTERN, SIGNATURES

_TURN = 2**32


def thinned(inputs: Mapping[str, Tensor]) -> Tensor:
    """The signatures; in two channels, a list of pairs; in two more, their weights' bits. Both end in 0s."""
    survey, rows, columns = inputs[SIGNATURES].flatten(1, 3), inputs["y"].shape[3], inputs["x"].shape[4]
    # The last row begins no pair.
    points, starts = rows * columns, (rows - 1) * columns
    others = torch.stack([survey[..., step : starts + step] for step in (1, columns)], 3)
    change, shading = (others - survey[..., :starts, None]).flatten(2).unbind(1)
    differs = change != 0
    importance = differs * (shading.abs() + 1.0)
    count, total = differs.sum(1, keepdim=True), importance.sum(1, keepdim=True)
    share = inputs[ALLOWANCE.attr.group].flatten() * points / count
    # A third of each one's chance is the same for all.
    chance = torch.where(share < 1, share * (1 + 2 * importance * count / total) / 3, 1.0).clamp(max=1)

    pair = torch.arange(2 * starts, device=survey.device)
    turn = pair // 2 % columns * PATTERN[0] + pair // (2 * columns) * PATTERN[1] + pair * PATTERN[2]
    kept = differs & ((turn + _hash(inputs["floats"])[:, None]) % _TURN < chance * _TURN)
    # The rest go to the list's last place, which lies beyond any pair's.
    places = torch.where(kept, kept.cumsum(1) - 1, 2 * points - 1)
    lists = (
        survey.new_zeros(len(kept), 2 * points).scatter_(1, places, entries.expand_as(kept))
        for entries in (pair.int(), (1 / chance).float().view(torch.int32))
    )
    return torch.cat([survey[:, 0].expand(len(kept), -1), *lists], 1).view(len(kept), 1, 5, 1, points)


def _hash(floats: Tensor) -> Tensor:
    """For each item, from all the bits of its parameters."""
    state = floats.detach().flatten(1).contiguous().view(torch.int32).sum(1)
    for _ in range(2):
        state = state % _TURN * 0x2C1B3C6D % _TURN
        state ^= state >> 15
    return state
