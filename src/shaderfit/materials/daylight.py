"""The numbers of a photograph's daylight that are trained with its material."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..fitting.model.lighting import Light


class Number(NamedTuple):
    """``unit`` is how far a step of 1 moves it."""

    unit: float
    low: float = -math.inf
    high: float = math.inf


# By their names in a light. With less occlusion, paint would darken the hollows.
NUMBERS = {
    "sun": Number(0.25, 0.02, 0.85),
    "azimuth": Number(36.0),
    "occlusion": Number(1.2, 0.7, 3.0),
    "bounce": Number(0.9, 0.0, 0.9),
}
# The weights of the error in the sun's share, for each unit of that share, and in the log of the occlusion.
_SUN_HELD, _OCCLUSION_HELD = 1.3, 0.1


def with_numbers(light: Light, values: Sequence[Tensor | float]) -> Light:
    """Unchanged if it has no sun."""
    if light.sun <= 0:
        return light
    sun, azimuth, occlusion, bounce = values
    return replace(light, sun=sun, sky=1 - sun, azimuth=azimuth, occlusion=occlusion, bounce=bounce)


def residuals_of(values: Tensor, estimate: Light) -> Tensor:
    """A weaker light on steeper slopes gives much the same picture, so both are held to the evidence."""
    sun, _, occlusion, _ = values
    return torch.stack(
        [
            _SUN_HELD * estimate.sun * (sun - estimate.sun),
            _OCCLUSION_HELD * (occlusion / estimate.occlusion).log(),
        ]
    )
