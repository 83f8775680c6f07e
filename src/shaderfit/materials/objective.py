"""What a material's pictures are compared with: the statistics of the target, whole, close up and lit."""

import itertools
import math
from dataclasses import dataclass
from enum import Enum

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError
from ..fitting.losses import PATCH_SHARE
from ..fitting.losses.moments import Moments
from ..fitting.losses.network import Network, load_network, quickest_dtype
from ..fitting.losses.patches import Patches, Slicing
from ..fitting.losses.weights import NoWeightsError
from ..fitting.problem import Loss
from ..fitting.target import area_resize
from .picture import Picture, halved, slopes

# The side of the windows that are compared, in pixels. The time of a step grows with their area.
WINDOW = 192
# The whole view is also compared at half its size, with this weight, so that broad patches stay broad.
_FAR = 0.7
# Beside a network, patches only hold the colours, and can be measured coarsely.
_COARSE, _FINE = Slicing(16, 1024), Slicing(48, 2048)
# The relief is lit from above and the left, with this much contrast whatever its own steepness.
_LIGHT, _LIT_CONTRAST = (0.8, -0.6), 0.22

LOSSES = ("auto", "texture", "perceptual")


def chosen_network(loss: str | Loss, device: torch.device) -> tuple[Network | None, tuple[str, ...]]:
    """The network that a fit's ``loss`` asks for, and a note if the fit has to do without it."""
    if loss not in LOSSES:
        raise ShaderfitError(
            "a material is composed by loss='perceptual' or 'texture'; "
            "for another loss, compose it first and then refine it"
        )
    try:
        return None if loss == "texture" else load_network(device, quickest_dtype(device)), ()
    except NoWeightsError as error:
        if loss == "perceptual":
            raise
        return None, (f"Composed by the texture loss, which is less faithful, because {error}.",)


@torch.no_grad()
def subject_distance(network: Network, image: Tensor, target: Tensor, shown: Tensor) -> float:
    """How far apart two pictures are in what they show, by the mean of the network's last stage.

    It tells stones from stains, which the loss may not. Descending on it gains nothing.
    """
    both = torch.stack([image, image + shown * (target - image)]).float()
    features = network(halved(both) if min(both.shape[-2:]) > 1 else both, stages=4)[-1]
    means = (features * area_resize(shown, features.shape[3], features.shape[2])).sum((2, 3))
    return 1 - float(functional.cosine_similarity(means[0], means[1], 0)) if means.any() else 0.0


class View(Enum):
    """At half the target's size, at its own, or at its own under a raking light."""

    WHOLE = "whole"
    CLOSE = "close"
    LIT = "lit"


@dataclass(frozen=True)
class _Wanted:
    window: tuple[int, int]
    patches: Patches
    maps: Patches | None
    moments: tuple[Moments, ...]


class Objective:
    """The loss of a material's window: colour, with height and roughness if the target is ``mapped``.

    With no network, it compares patches alone.
    """

    def __init__(self, picture: Picture, network: Network | None) -> None:
        self.network, self._picture = network, picture
        self.views = [View.WHOLE, View.CLOSE] + [View.LIT] * (picture.height is not None)
        self.mapped = picture.height is not None or picture.roughness is not None
        flat = torch.zeros_like(picture.color[:1])
        maps = (flat if map is None else map for map in (picture.height, picture.roughness))
        self._planes = torch.cat([picture.color, *maps])
        self._slope = float(slopes(self._planes[3:4])[:, picture.shown].std()) + 1e-7
        self._spreads = self._planes[:, picture.shown].std(1) + 1e-4
        self._wanted: dict[View, _Wanted] = {}

    @property
    def name(self) -> str:
        return "texture" if self.network is None else "perceptual"

    def window(self, view: View) -> tuple[int, int]:
        """The rows and columns of the pictures that are compared."""
        return self._target(view).window

    def residuals(self, planes: Tensor, view: View) -> Tensor:
        """How the network's statistics differ from the target's."""
        parts, image = [planes.new_zeros(0)], self._seen(planes, view)[None]
        for level, moments in enumerate(self._target(view).moments):
            assert self.network is not None
            found = Moments.of(self.network, halved(image) if level else image)
            parts.append(_FAR**level * found.residuals(moments)[0])
        return torch.cat(parts)

    def patch_loss(self, planes: Tensor, view: View) -> Tensor:
        wanted = self._target(view)
        loss = Patches.of(self._seen(planes, view)[None], wanted.patches.slicing).distance(wanted.patches)[0]
        if wanted.maps is not None:
            loss = loss + Patches.of(self._maps(planes)[None], _COARSE).distance(wanted.maps)[0]
        return loss if self.network is None else PATCH_SHARE * loss

    def _seen(self, planes: Tensor, view: View) -> Tensor:
        if view is not View.LIT:
            return planes[:3]
        right, up = slopes(planes[3:4]) / self._slope
        facing = torch.tanh(0.5 * (_LIGHT[0] * right + _LIGHT[1] * up))
        return (0.15 + 0.7 * planes[:3]) * (1 + 2 * _LIT_CONTRAST * facing)

    def _maps(self, planes: Tensor) -> Tensor:
        """The lightness beside the maps that the target has, so that patches also compare how they agree."""
        parts = [planes[:3].mean(0, keepdim=True) / self._spreads[:3].mean()]
        if self._picture.height is not None:
            parts += [planes[3:4] / self._spreads[3], slopes(planes[3:4]) / self._slope]
        if self._picture.roughness is not None:
            parts.append(planes[4:] / self._spreads[4].clamp(min=0.01))
        return torch.cat(parts)

    def _target(self, view: View) -> _Wanted:
        if view not in self._wanted:
            with torch.no_grad():
                self._wanted[view] = self._measure(view)
        return self._wanted[view]

    def _measure(self, view: View) -> _Wanted:
        picture, factor = self._picture, 2 if view is View.WHOLE else 1
        planes = functional.avg_pool2d(self._planes, factor)
        weight = None if picture.weight is None else functional.avg_pool2d(picture.weight[None], factor)
        color, (rows, columns) = self._seen(planes, view)[None], planes.shape[1:]
        down = min(rows, max(WINDOW, WINDOW**2 // columns))
        window = down, min(columns, WINDOW**2 // down)
        patches = _patches(color, _FINE if self.network is None else _COARSE, weight)
        maps = _patches(self._maps(planes)[None], _COARSE, weight) if self.mapped else None
        if self.network is None:
            return _Wanted(window, patches, maps, ())
        # The target is seen through the same windows, since a network's features change near a border.
        starts = [
            np.linspace(0, n - w, math.ceil(n / w)).astype(int)
            for n, w in zip((rows, columns), window, strict=True)
        ]
        moments = []
        for level in range(1 + (view is View.WHOLE)):
            parts, shares = [], []
            for top, left in itertools.product(*starts):
                region = ..., slice(top, top + window[0]), slice(left, left + window[1])
                shown = None if weight is None else weight[region]
                parts.append(Moments.of(self.network, functional.avg_pool2d(color[region], 2**level), shown))
                shares.append(1.0 if shown is None else float(shown.mean()) ** 2 + 1e-9)
            moments.append(Moments.pooled(parts, shares))
        return _Wanted(window, patches, maps, tuple(moments))


def _patches(images: Tensor, slicing: Slicing, weight: Tensor | None) -> Patches:
    """The target's patches are measured at more places, since that is done once."""
    return Patches(Patches.of(images, Slicing(slicing.directions, 8192), weight).quantiles, slicing)
