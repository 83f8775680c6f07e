"""The parameters that are free to vary, as a point in the unit cube."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from ..core.params import Param


def free(params: Mapping[str, Param]) -> dict[str, Param]:
    """Those that are neither ``fixed`` nor samplers."""
    return {name: param for name, param in params.items() if not param.fixed and param.kind != "sampler"}


def _ends(param: Param, like: Tensor) -> tuple[Tensor | float, Tensor | float]:
    """The range; without one, as far again as the default on either side of it, and at least 1."""
    if param.low is not None and param.high is not None:
        if param.kind == "float":
            return param.low, param.high
        return math.ceil(param.low), math.floor(param.high)
    default = torch.tensor(param.default, dtype=like.dtype, device=like.device)
    reach = default.abs().clamp(min=1)
    low = default - reach
    return low.clamp(min=0) if param.kind == "uint" else low, default + reach


def from_unit(param: Param, x: Tensor) -> Tensor:
    """Map (..., *shape) in [0, 1] onto the range. Each whole number takes an equal share."""
    low, high = _ends(param, x)
    if param.kind != "float":
        count = high - low + 1
        value = (x.detach().clamp(0, 1 - 1e-6) * count).floor() + low
        return value != 0 if param.kind == "bool" else value.long()
    if param.log:
        return low * (x * math.log(high / low)).exp()
    return low + x * (high - low)


def to_unit(param: Param, value: Tensor) -> Tensor:
    """The inverse of ``from_unit``, for a float tensor. A whole number goes to the middle of its share."""
    low, high = _ends(param, value)
    if param.kind != "float":
        return (value - low + 0.5) / (high - low + 1)
    if param.low is not None and param.low == param.high:
        return torch.full_like(value, 0.5)
    x: Tensor = (value / low).log() / math.log(high / low) if param.log else (value - low) / (high - low)
    return torch.where((x < 0) | (x > 1), x - x.floor(), x) if param.periodic else x
