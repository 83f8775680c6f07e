"""What a material's pictures are compared with: the statistics of the target, whole and close up."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.losses import PATCH_SHARE
from ..fitting.losses.moments import Moments
from ..fitting.losses.network import Network
from ..fitting.losses.patches import Patches, Slicing
from .picture import Picture

# The side of the windows that are compared, in pixels. The time of a step grows with their area.
WINDOW = 192
# Beside a network, patches only hold the colours, and can be measured coarsely.
_COARSE, _FINE = Slicing(16, 1024), Slicing(48, 2048)


@dataclass(frozen=True)
class _Wanted:
    window: tuple[int, int]
    patches: Patches
    moments: Moments | None


class Objective:
    """The loss of a window of a material, at the target's size (close) or at half of it.

    With no network, it compares patches alone.
    """

    def __init__(self, picture: Picture, network: Network | None) -> None:
        self.network = network
        self._picture = picture
        self._wanted: dict[bool, _Wanted] = {}

    def window(self, close: bool) -> tuple[int, int]:
        """The rows and columns of the pictures that are compared."""
        return self._target(close).window

    def residuals(self, image: Tensor, close: bool) -> Tensor:
        """How the network's statistics of ``(3, h, w)`` differ from the target's."""
        moments = self._target(close).moments
        if self.network is None or moments is None:
            return image.new_zeros(0)
        return Moments.of(self.network, image[None]).residuals(moments)[0]

    def patch_loss(self, image: Tensor, close: bool) -> Tensor:
        patches = self._target(close).patches
        share = 1.0 if self.network is None else PATCH_SHARE
        return share * Patches.of(image[None], patches.slicing).distance(patches)[0]

    def _target(self, close: bool) -> _Wanted:
        if close not in self._wanted:
            with torch.no_grad():
                self._wanted[close] = self._measure(close)
        return self._wanted[close]

    def _measure(self, close: bool) -> _Wanted:
        color, weight = self._picture.color[None], self._picture.weight
        weight = None if weight is None else weight[None]
        if not close:
            color, weight = (
                functional.avg_pool2d(color, 2),
                None if weight is None else functional.avg_pool2d(weight, 2),
            )
        rows, columns = color.shape[-2:]
        down = min(rows, max(WINDOW, WINDOW**2 // columns))
        window = down, min(columns, WINDOW**2 // down)
        slicing = _FINE if self.network is None else _COARSE
        patches = Patches.of(color, Slicing(slicing.directions, 8192), weight)
        patches = Patches(patches.quantiles, slicing)
        if self.network is None:
            return _Wanted(window, patches, None)
        # The target is seen through the same windows, since a network's features change near a border.
        starts = [
            np.linspace(0, n - w, math.ceil(n / w)).astype(int)
            for n, w in zip((rows, columns), window, strict=True)
        ]
        parts, shares = [], []
        for top, left in itertools.product(*starts):
            region = ..., slice(top, top + window[0]), slice(left, left + window[1])
            shown = None if weight is None else weight[region]
            parts.append(Moments.of(self.network, color[region], shown))
            shares.append(1.0 if shown is None else float(shown.mean()) ** 2 + 1e-9)
        return _Wanted(window, patches, Moments.pooled(parts, shares))
