"""How the hue varies within one substance: from piece to piece, and towards its rarer end."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import principal_axes
from .mixing import basis
from .model import Sum
from .regressing import UNIFORM, Splitter

# Pieces whose hues differ by less than this share of their lightness look alike.
_ALIKE = 0.003
# This share of a region's pixels lies beyond each end of its hues.
_BEYOND = 0.1


class Hues:
    """Of a region of an albedo, whose mean colour is ``mean``.

    Attributes:
        redder, bluer: Give each piece a hue of its own, as far as the hues reach both ways.
        rarer: What that leaves of the main change in hue, rising towards its rarer end.
        rarest: The colour at that end, relative to the mean.
    """

    def __init__(self, albedo: Tensor, mean: Sequence[float], region: Tensor, split: Splitter) -> None:
        relative = torch.einsum("ab,byx->ayx", basis(mean).inverse().to(albedo), albedo)
        own = torch.stack([split.by_piece(plane, region) for plane in relative[1:]])
        tints = torch.stack([axis * _reach(axis @ own) for axis in _axes(own)], 1)
        self.redder, self.bluer = (
            Sum({plane: w for plane, w in zip(("tones.y", "tones.z"), row, strict=True) if abs(w) > _ALIKE})
            for row in tints.tolist()
        )
        pixels = relative[:, region]
        axis = _axes(pixels[1:])[-1]
        axis = axis * (axis @ pixels[1:]).pow(3).mean().add(1e-12).sign()
        parts = split(along := torch.einsum("c,cyx->yx", axis, relative[1:]), region)
        tinted = float((axis @ tints).norm()) / UNIFORM
        self.rarer = replace(parts, spread=math.sqrt(max(parts.spread**2 - tinted**2, 0.0)))
        self.rarest = tuple(pixels[:, along[region] >= _ends(along[region])[1]].mean(1).tolist())


def palette(pixels: Tensor) -> Tensor:
    """Some of the colours ``(N, 3)``, the most typical hues first."""
    colors = pixels[:: max(1, len(pixels) // 400)]
    hues = functional.normalize(colors + 0.02, dim=1)
    return colors[(hues @ hues.mean(0)).argsort(descending=True)]


def _axes(hues: Tensor) -> Tensor:
    """The principal axes of ``(2, N)`` as rows, the main one last."""
    return principal_axes(torch.cov(hues.cpu(), correction=0))[1].T.to(hues)


def _reach(values: Tensor) -> float:
    """Half the range of a uniform number with their deviation, but within their nearer end."""
    low, high = _ends(values)
    return max(min(UNIFORM * float(values.std(correction=0)), -low, high), 0.0)


def _ends(values: Tensor) -> list[float]:
    return [float(values[::3].cpu().quantile(end)) for end in (_BEYOND, 1 - _BEYOND)]
