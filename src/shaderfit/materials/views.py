"""A way of looking at the target: windows of one size under one light, and its statistics through them."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import halve, principal_axes
from ..fitting.losses import PATCH_SHARE
from ..fitting.losses.moments import Moments, weighted_mean
from ..fitting.losses.network import Network
from ..fitting.losses.patches import Patches, Slicing
from ..fitting.model.lighting import Light, Maps, Window
from ..fitting.target import area_resize
from .activity import activity
from .picture import Photo, Picture
from .spread import spread, whitening

# Beside a network, patches only hold the colours, and can be measured coarsely.
COARSE, _FINE = Slicing(16, 1024), Slicing(48, 2048)
# The weight of each error in the amount of grain, in the near views. Fine patches see that by themselves.
_ACTIVITY = 0.2
# That of each error in the spread of the colours, in the far views.
_SPREAD = 0.18
# Windows whose residuals differ by less than this variance are alike.
_ALIKE = 1e-5


class _Statistics(NamedTuple):
    """Of a window: the network's moments at each level, its subject, its grain and its colours.

    What a view does not compare is empty.
    """

    moments: list[Moments]
    subject: Tensor
    activity: Tensor
    spread: Tensor


class View:
    """Args:
        levels: The weight of a window at its own size, halved, and halved again.
        source: The photograph at some size, or a light under which the target's maps are seen.
        depth: The weight of the network's last stage.

    Attributes:
        zoom: How many times finer than the working size its pixels are.
    """

    def __init__(
        self,
        picture: Picture,
        network: Network | None,
        side: int,
        levels: tuple[float, ...],
        source: Photo | Light,
        depth: float = 0.0,
    ) -> None:
        self._picture, self._network, self._levels, self._depth = picture, network, levels, depth
        self._raking = source if isinstance(source, Light) else None
        if isinstance(source, Light):
            source = Photo(source.photograph(_paler(picture.maps)).clamp(0, 1), picture.photo.weight)
        self._photo = source
        self.rows, self.columns = source.color.shape[1:]
        self.zoom, self.is_far = self.rows / picture.rows, len(levels) > 1 and self._raking is None
        self._is_near = levels == (1.0,) and self.zoom >= 1
        down = min(self.rows, max(side, side**2 // self.columns))
        self.size = min(self.columns, side**2 // down), down
        # The target is seen through the same windows, since a network's features change near a border.
        starts = [
            np.linspace(0, whole - part, min(math.ceil(whole / part), 4)).astype(int).tolist()
            for whole, part in zip((self.columns, self.rows), self.size, strict=True)
        ]
        self.places = [Window(self.columns, self.rows, *start) for start in itertools.product(*starts)]

    def image(self, maps: Maps, light: Light, place: Window) -> Tensor:
        """As the target is seen: without the uneven exposure, and without a flash's glow."""
        if self._raking is not None:
            return self._raking.photograph(_paler(maps), place).clamp(max=1)
        if not light.shades:
            return maps.color
        image = torch.minimum(light.evenly().photograph(maps, place), self._crop(self._ceiling, place))
        return image / self._crop(self._glow, place) if light.flash else image

    def compare(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """How the network's statistics of a window differ from the target's, and the loss of its patches."""
        scaled = self._scaled(image[None])
        loss = Patches.of(scaled[0], self._patches.slicing).distance(self._patches)[0]
        if self._network is None:
            return image.new_zeros(0), loss
        return self._residuals(self._measured(scaled)), PATCH_SHARE * loss

    @cached_property
    def variety(self) -> Tensor:
        """Orthonormal rows that span how the residuals of the target's own windows differ."""
        if self._network is None:
            return self._photo.color.new_zeros(0, 0)
        own = [self._residuals(each) * share for each, share in self._windows]
        gaps = torch.stack(own) - torch.stack(own).mean(0)
        variances, axes = principal_axes(gaps @ gaps.T)
        return (axes * (variances.clamp(min=0) + _ALIKE).rsqrt()).T[1:] @ gaps

    def _measured(self, scaled: Sequence[Tensor], shown: Tensor | None = None) -> _Statistics:
        assert self._network is not None
        image, nothing = scaled[0][0], scaled[0].new_zeros
        moments, subject = [], nothing(1, 0)
        for index, picture in enumerate(scaled):
            deep = index == 0 and self._depth > 0
            features = self._network(picture, stages=3 + deep)
            subject = _mean_of(features.pop(), shown) if deep else subject
            moments.append(Moments.of_features(features, shown))
        weight = None if shown is None else shown[0]
        grain = activity(image, weight) if self._is_near else nothing(0)
        return _Statistics(
            moments, subject, grain, spread(image, weight) if self.is_far else nothing(0, 4, 4)
        )

    def _residuals(self, found: _Statistics) -> Tensor:
        wanted, weights = self._wanted, filter(None, self._levels)
        levels = zip(weights, found.moments, wanted.moments, strict=True)
        colors = self._whitening @ (found.spread - wanted.spread) @ self._whitening.mT
        return torch.cat(
            [
                *(weight * own.residuals(whole, part=True)[0] for weight, own, whole in levels),
                self._depth * (found.subject - wanted.subject)[0] / (wanted.subject.norm() + 1e-3),
                _ACTIVITY * (found.activity - wanted.activity),
                _SPREAD * colors.flatten().asinh(),
            ]
        )

    @cached_property
    def _whitening(self) -> Tensor:
        return whitening(self._wanted.spread)

    @torch.no_grad()
    def glance(self, image: Tensor) -> tuple[float, float]:
        """A rough loss, and the distance from the target's subject, from one pass of the network."""
        if self._network is None:
            return float(self.compare(image)[1]), 0.0
        *features, last = self._network(image[None], stages=4)
        residuals = Moments.of_features(features).residuals(self._wanted.moments[0])
        return float(residuals.square().sum()), 1 - float(
            functional.cosine_similarity(last.mean((2, 3)), self.subject)
        )

    @cached_property
    def contrast(self) -> float:
        """The deviation of the evenly lit picture's lightness within a window."""
        even = self._picture.even.mean(0)
        even, shown = (
            halve(plane) if self.zoom < 1 else plane for plane in (even, self._picture.shown.float())
        )
        parts = [self._crop(even, place)[self._crop(shown, place) > 0.5] for place in self.places]
        return float(
            np.average(
                [float(part.std(correction=0).nan_to_num()) for part in parts],
                weights=[len(part) + 1e-9 for part in parts],
            )
        )

    def _crop(self, planes: Tensor, place: Window) -> Tensor:
        return planes[..., place.top : place.top + self.size[1], place.left : place.left + self.size[0]]

    def _scaled(self, images: Tensor) -> list[Tensor]:
        """At each level that has a weight."""
        scaled = []
        for level, weight in enumerate(self._levels):
            images = halve(images) if level else images
            scaled += [images] * bool(weight)
        return scaled

    @cached_property
    def _glow(self) -> Tensor:
        """The flash's fall-off and highlight. Both sides are divided by it, so that all windows are alike."""
        color, maps, light = self._photo.color, self._picture.maps, self._picture.light
        if self._raking is not None or not light.flash:
            return torch.ones_like(color[:1, :1, :1])
        blank = torch.zeros_like(color[:1])
        roughness = (maps.roughness.mean() ** 4 + self._picture.tilt**2 / 2) ** 0.25
        mean = Maps(
            maps.color.mean((1, 2), keepdim=True) + blank,
            blank,
            blank + roughness,
            blank + maps.metalness.mean(),
        )
        glow = light.evenly().photograph(mean).clamp(0.02, 1)
        return glow / glow.mean((1, 2), keepdim=True)

    @cached_property
    def _ceiling(self) -> Tensor:
        """Where the camera clipped."""
        return torch.ones_like(self._photo.color[:1]) / self._picture.light.gain(self._photo.color)

    @property
    def subject(self) -> Tensor:
        """The mean of the network's last stage over the target's windows, which says what they show."""
        return self._wanted.subject

    @cached_property
    def _windows(self) -> list[tuple[_Statistics, float]]:
        """The target's, each with how much it counts."""
        color, weight, windows = self._photo.color / self._glow, self._photo.weight, []
        for place in self.places:
            shown = None if weight is None else self._crop(weight[None], place)
            share = 1.0 if shown is None else float(shown.mean()) ** 2 + 1e-9
            shown = None if shown is None else self._scaled(shown)[0]
            windows.append((self._measured(self._scaled(self._crop(color, place)[None]), shown), share))
        return windows

    @cached_property
    def _wanted(self) -> _Statistics:
        windows, shares = zip(*self._windows, strict=True)
        moments, *others = zip(*windows, strict=True)
        levels = [Moments.pooled(level, shares) for level in zip(*moments, strict=True)]
        return _Statistics(levels, *(weighted_mean(each, shares) for each in others))

    @cached_property
    def _patches(self) -> Patches:
        color, weight = (self._photo.color / self._glow)[None], self._photo.weight
        shown = None if weight is None else self._scaled(weight[None])[0]
        return patches_of(self._scaled(color)[0], _FINE if self._network is None else COARSE, shown)


def _mean_of(features: Tensor, shown: Tensor | None) -> Tensor:
    if shown is None:
        return features.mean((2, 3))
    weight = area_resize(shown, features.shape[3], features.shape[2]) ** 2 + 1e-6
    return (features * weight).sum((2, 3)) / weight.sum()


def _paler(maps: Maps) -> Maps:
    one = torch.ones_like(maps.height[:, :1, :1])
    return Maps(0.35 + 0.45 * maps.color, maps.height, one, 0 * one)


def patches_of(images: Tensor, slicing: Slicing, weight: Tensor | None) -> Patches:
    """The target's patches are measured at more places, since that is done once."""
    return Patches(Patches.of(images, Slicing(slicing.directions, 8192), weight).quantiles, slicing)
