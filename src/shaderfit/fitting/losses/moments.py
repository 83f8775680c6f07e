"""The means and covariances of a network's features: the statistics of Gatys et al. (2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..target import area_resize
from .network import Network

# Added to a feature's variance, as a share of its layer's mean variance, before dividing by its deviation.
# Scaling gives rare features their due, and this keeps the ones that never fire from counting most.
_RARE = 1.0
# Moments are of each feature's root, or one leaf on bare soil would be imitated by speckle everywhere. This
# is added first, to keep the root's slope finite.
_FLOOR = 0.3


@dataclass(frozen=True)
class Moments:
    """For each layer, the mean ``(B, C)`` and the second moment ``(B, C, C)`` of its features."""

    means: tuple[Tensor, ...]
    products: tuple[Tensor, ...]

    @classmethod
    def of(cls, network: Network, images: Tensor, weight: Tensor | None = None) -> Moments:
        """Of ``(B, 3, H, W)``, over the places that ``weight``, ``(B, 1, H, W)``, shows."""
        return cls.of_features(network(images), weight)

    @classmethod
    def of_features(cls, layers: Sequence[Tensor], weight: Tensor | None = None) -> Moments:
        means, products = [], []
        for features in layers:
            flat = (features.flatten(2).mT + _FLOOR).sqrt()
            if weight is None:
                mean, product = _Plain.apply(flat)  # type: ignore[no-untyped-call]
                means.append(mean)
                products.append(product)
            else:
                # The power leaves out the places that see the outline of what is hidden.
                share = area_resize(weight, features.shape[3], features.shape[2])
                share = functional.avg_pool2d(share, 3, 1, 1, count_include_pad=False).flatten(2) ** 4 + 1e-12
                weighted = flat.mT * (share / share.sum(2, keepdim=True))
                means.append(weighted.sum(2))
                products.append(weighted @ flat)
        return cls(tuple(means), tuple(products))

    @classmethod
    def pooled(cls, parts: Sequence[Moments], shares: Sequence[float]) -> Moments:
        """The moments of several pictures taken together."""
        means, products = (
            tuple(weighted_mean(layers, shares) for layers in zip(*each, strict=True))
            for each in ([part.means for part in parts], [part.products for part in parts])
        )
        return cls(means, products)

    def residuals(self, wanted: Moments, part: bool = False) -> Tensor:
        """``(B, N)``, whose squared length is the distance from ``wanted``, relative to its size.

        A ``part`` of a picture is measured about the whole's mean, so that the parts' residuals average to 0.
        """
        parts = []
        for mean, product, (mean0, covariance0, mean_scale, scale) in zip(
            self.means, self.products, wanted._standards, strict=True
        ):
            gap = torch.baddbmm(product - covariance0, mean[:, :, None], mean[:, None], alpha=-1)
            gap = gap + _outer(mean - mean0) if part else gap
            parts += [(gap * scale).flatten(1), (mean - mean0) * mean_scale]
        return torch.cat(parts, 1)

    @cached_property
    def _standards(self) -> list[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """For each layer its mean and covariance, and what a difference in each is multiplied by."""
        standards = []
        share = 1 / len(self.means)
        for mean, product in zip(self.means, self.products, strict=True):
            covariance = product - _outer(mean)
            variance = covariance.diagonal(dim1=1, dim2=2).clamp(min=0)
            scale = (variance + _RARE * variance.mean(1, keepdim=True) + 1e-6).rsqrt()
            size = (covariance * _outer(scale)).square().sum((1, 2), keepdim=True) + 1e-4
            spread = (variance * scale.square()).sum(1, keepdim=True) + 1e-2
            standards.append(
                (
                    mean,
                    covariance,
                    scale * (share / spread).sqrt(),
                    _outer(scale) * (share / size).sqrt(),
                )
            )
        return standards


class _Plain(torch.autograd.Function):
    """The two moments of ``(B, N, C)``. Their gradient is one product, laid out as the network wants it."""

    @staticmethod
    def forward(context: Any, flat: Tensor) -> tuple[Tensor, Tensor]:
        context.save_for_backward(flat)
        return flat.mean(1), flat.mT @ flat / flat.shape[1]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        (flat,), (mean, product) = context.saved_tensors, gradients
        share = 1 / flat.shape[1]
        return torch.baddbmm(mean[:, None], flat, product + product.mT, beta=share, alpha=share)


def weighted_mean(parts: Sequence[Tensor], shares: Sequence[float]) -> Tensor:
    return torch.stack([share / sum(shares) * part for share, part in zip(shares, parts, strict=True)]).sum(0)


def _outer(vectors: Tensor) -> Tensor:
    return vectors[:, :, None] * vectors[:, None]
