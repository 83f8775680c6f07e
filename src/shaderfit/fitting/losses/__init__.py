"""Losses between textures, which compare statistics and not pixels, and the table of a fit's losses."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.errors import ShaderfitError
from ...io.images import as_image
from .moments import Moments
from .network import load_network
from .patches import Patches, Slicing

# A network's statistics alone let the colours drift, so this much of the patch loss is added to them.
PATCH_SHARE = 0.15


def texture(image: Any, target: Any) -> Tensor:
    """How much two textures differ in the distribution of their small patches. It needs no network.

    This is the sliced Wasserstein distance between 5 × 5 patches at four scales, in units of the target's
    contrast. It is differentiable, and 0 for equal pictures.

    Args:
        image: ``(..., 3 or 4, H, W)``, sRGB-encoded. Its alpha is ignored.
        target: The same, or any other form of target, of any size. Its alpha weights its pixels.

    Returns:
        One value for each item of the batch, to which the two are broadcast, on the image's device.
    """
    pair = _Pair(image, target)
    return pair.patch_distance().reshape(pair.batch)


def perceptual(image: Any, target: Any) -> Tensor:
    """How much two textures differ in the means and covariances of ResNet-18's features, and in colour.

    It takes and returns what ``texture`` does. The network's weights (47 MB) are downloaded on first use, or
    read from the folder that the environment variable ``SHADERFIT_WEIGHTS`` names.
    """
    pair = _Pair(image, target)
    network = load_network(pair.images.device, pair.images.dtype)
    found, wanted = Moments.of(network, pair.images), Moments.of(network, pair.targets, pair.weights)
    residuals = _pick(found, pair.image_index).residuals(_pick(wanted, pair.target_index))
    return (residuals.square().sum(1) + PATCH_SHARE * pair.patch_distance()).reshape(pair.batch)


class _Pair:
    """Both arguments as flat batches, and which item of each belongs to each result."""

    def __init__(self, image: Any, target: Any) -> None:
        image, target = as_image(image, name="image"), as_image(target)
        dtype = torch.float64 if torch.float64 in (image.dtype, target.dtype) else torch.float32
        shapes = image.shape[:-3], target.shape[:-3]
        try:
            self.batch = torch.Size(np.broadcast_shapes(*shapes))
        except ValueError:
            raise ShaderfitError(
                f"a batch of images {tuple(shapes[0])} does not go with a batch of targets {tuple(shapes[1])}"
            ) from None
        self.image_index, self.target_index = (
            torch.arange(math.prod(shape)).view(shape).expand(self.batch).flatten() for shape in shapes
        )
        self.images = image.reshape(-1, *image.shape[-3:])[:, :3].to(dtype)
        target = target.reshape(-1, *target.shape[-3:]).to(self.images)
        self.targets, alpha = target[:, :3], target[:, 3:].detach().clamp(0, 1)
        self.weights = None if alpha.min() >= 1 else alpha
        if self.weights is not None:
            if not alpha.flatten(1).amax(1).min() > 0:
                raise ShaderfitError("the target is fully transparent, so there is nothing to compare with")
            self.targets = fill_hidden(self.targets, alpha)

    def patch_distance(self) -> Tensor:
        slicing = Slicing()
        found = Patches.of(self.images, slicing).quantiles
        weights = [None] * len(self.targets) if self.weights is None else self.weights[:, None]
        each = zip(self.targets[:, None], weights, strict=True)
        wanted = torch.cat([Patches.of(target, slicing, weight).quantiles for target, weight in each])
        return Patches(found[self.image_index], slicing).distance(Patches(wanted[self.target_index], slicing))


Loss = Callable[[Tensor, Tensor], Tensor]


class Method(NamedTuple):
    """What a fit does for one value of its ``loss``.

    Attributes:
        pixels: It searches for an exact match.
        statistics: Failing that, it reads the layout from the edges, and the rest from summary statistics.
        function: What it then descends by the renderer's gradients, and reports.
        composes: It can train a material.
        network: It compares a network's features. ``None`` does so for a material, if the weights can be had.
    """

    pixels: bool = True
    statistics: bool = True
    function: Loss | None = None
    composes: bool = False
    network: bool | None = False


LOSSES = {
    "auto": Method(composes=True, network=None),
    "mse": Method(statistics=False),
    "statistics": Method(pixels=False),
    "texture": Method(pixels=False, function=texture, composes=True),
    "perceptual": Method(function=perceptual, composes=True, network=True),
}


def method_of(loss: str | Loss) -> Method:
    return LOSSES[loss] if isinstance(loss, str) else Method(function=loss)


def fill_hidden(images: Tensor, weight: Tensor) -> Tensor:
    """``(..., C, H, W)`` with its mean colour where the weight is 0, so that what is hidden has no effect."""
    shown = torch.where(weight > 0, images, 0.0)
    mean = (shown * weight).sum((-2, -1), keepdim=True) / weight.sum((-2, -1), keepdim=True)
    return torch.where(weight > 0, shown, mean)


def _pick(moments: Moments, index: Tensor) -> Moments:
    return Moments(tuple(m[index] for m in moments.means), tuple(p[index] for p in moments.products))
