"""Keeps an albedo to the hues that its photograph has. A tone's extremes would take it beyond them."""

import math

import torch
from torch import Tensor

# The photograph's hues are bounded in so many directions, and the albedo may pass them by this much.
_DIRECTIONS, _MARGIN = 12, 4 / 255
# An excess that can be seen, and the cost if every pixel had it.
_VISIBLE, _COST = 8 / 255, 4.0


class Gamut:
    """A polygon around some colours ``(3, N)``, in the plane of red against green and yellow against blue."""

    def __init__(self, colors: Tensor) -> None:
        angles = torch.arange(_DIRECTIONS).to(colors) * (math.tau / _DIRECTIONS)
        opponents = colors.new_tensor([[1.0, -1.0, 0.0], [0.5, 0.5, -1.0]])
        self._axes = torch.stack([angles.cos(), angles.sin()], 1) @ opponents
        self._bounds = (self._axes @ colors).amax(1, keepdim=True) + _MARGIN

    def excess(self, albedo: Tensor) -> Tensor:
        """A loss on ``(3, H, W)``, which grows only in proportion where it is far out."""
        beyond = (self._axes @ albedo[:, ::2, ::2].flatten(1) - self._bounds).amax(0).relu() / _VISIBLE
        return _COST * (beyond.square() / (1 + beyond)).mean()
