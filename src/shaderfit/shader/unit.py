"""The parameters that are free to vary, as a point in the unit cube."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..core.params import Param


def free(params: Mapping[str, Param]) -> dict[str, Param]:
    """Those that are neither ``fixed`` nor samplers."""
    return {name: param for name, param in params.items() if not param.fixed and param.kind != "sampler"}


def ends(param: Param, centre: Any) -> tuple[Any, Any]:
    """The values at 0 and 1: the range, or without one, an array for each end.

    Those lie as far again from ``centre`` as it lies from zero, and at least 1.
    """
    if param.low is not None and param.high is not None:
        if param.kind == "float":
            return param.low, param.high
        return math.ceil(param.low), math.floor(param.high)
    reach = abs(centre).clip(min=1)
    low = centre - reach
    return low.clip(min=0) if param.kind == "uint" else low, centre + reach


def _ends(param: Param, like: Tensor) -> tuple[Any, Any]:
    ranged = param.low is not None
    return ends(param, None if ranged else torch.tensor(param.default, dtype=like.dtype, device=like.device))


def from_unit(param: Param, x: Tensor) -> Tensor:
    """Map (..., *shape) in [0, 1] onto the range. Each whole number takes an equal share."""
    low, high = _ends(param, x)
    if param.kind != "float":
        count = high - low + 1
        value: Tensor = (x.detach().clamp(0, 1 - 1e-6) * count).floor() + low
        return value != 0 if param.kind == "bool" else value.long()
    value = low * (x * math.log(high / low)).exp() if param.log else low + x * (high - low)
    return value


def to_unit(param: Param, value: Tensor) -> Tensor:
    """The inverse of ``from_unit``, for a float tensor. A whole number goes to the middle of its share."""
    low, high = _ends(param, value)
    if param.kind != "float":
        x: Tensor = (value - low + 0.5) / (high - low + 1)
        return x
    if param.low is not None and param.low == param.high:
        return torch.full_like(value, 0.5)
    x = (value / low).log() / math.log(high / low) if param.log else (value - low) / (high - low)
    return torch.where((x < 0) | (x > 1), x - x.floor(), x) if param.periodic else x
