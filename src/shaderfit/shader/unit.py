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


def scale(param: Param, low: Any, high: Any) -> Any:
    """What one unit adds to the value at 0, or on a logarithmic range, to its logarithm.

    Whole numbers are then rounded down, so that each takes an equal share.
    """
    if param.kind != "float":
        return high - low + 1
    return math.log(high / low) if param.log else high - low


def _line(param: Param, like: Tensor) -> tuple[Any, Any]:
    ranged = param.low is not None
    centre = None if ranged else torch.tensor(param.default, dtype=like.dtype, device=like.device)
    low, high = ends(param, centre)
    return low, scale(param, low, high)


def from_unit(param: Param, x: Tensor) -> Tensor:
    """Map (..., *shape) in [0, 1] onto the range."""
    low, span = _line(param, x)
    if param.kind != "float":
        whole: Tensor = (x.detach().clamp(0, 1 - 1e-6) * span).floor() + low
        return whole != 0 if param.kind == "bool" else whole.long()
    value: Tensor = low * (x * span).exp() if param.log else low + x * span
    return value


def to_unit(param: Param, value: Tensor) -> Tensor:
    """The inverse of ``from_unit``, for a float tensor. A whole number goes to the middle of its share."""
    low, span = _line(param, value)
    if param.kind != "float":
        x: Tensor = (value - low + 0.5) / span
        return x
    if param.low is not None and param.low == param.high:
        return torch.full_like(value, 0.5)
    x = ((value / low).log() if param.log else value - low) / span
    return torch.where((x < 0) | (x > 1), x - x.floor(), x) if param.periodic else x
