"""Uneven light over a photograph."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..target import Target, area_resize
from .filters import lightness

_TERMS = ("constant", "x", "y", "xx", "xy", "yy")
# How firmly each term is held at zero. Curvature is more often the material's own than a ramp is.
_STIFFNESS = (0.0, 1e-3, 1e-3, 6e-3, 6e-3, 6e-3)
_BLOCKS = 12


@dataclass(frozen=True)
class Light:
    """A grey gain on sRGB values: e to a quadratic in x and y, which run from -1 to 1 with y up."""

    coefficients: tuple[float, ...]

    def gain(self, width: int, height: int, device: torch.device) -> Tensor:
        """The gain at each pixel, ``(1, height, width)``."""
        terms = zip(self.coefficients, _terms(width, height, device), strict=True)
        exponent = torch.zeros(1, height, width, device=device)
        for coefficient, term in terms:
            exponent += coefficient * term
        return exponent.exp_()

    def apply(self, image: Tensor) -> Tensor:
        gain = self.gain(image.shape[-1], image.shape[-2], image.device)
        return torch.cat([image[..., :3, :, :] * gain, image[..., 3:, :, :]], -3)

    def remove(self, target: Target) -> Target:
        gain = self.gain(target.width, target.height, target.image.device)
        return Target(target.image / gain, target.weight, target.size)

    def to_json(self) -> Any:
        return {name: round(value, 6) for name, value in zip(_TERMS, self.coefficients, strict=True)}


def estimate_light(target: Target, flat: Tensor | None = None) -> Light:
    """The light that makes ``flat``, or else a uniform colour, look most like the target.

    Its mean over the picture is 1, so the material keeps the picture's mean colour.
    """
    device = target.image.device
    weight = torch.ones_like(target.image[:1]) if target.weight is None else target.weight
    size = min(_BLOCKS, target.width), min(_BLOCKS, target.height)
    model = torch.ones_like(weight) if flat is None else lightness(flat)
    seen, expected, share = area_resize(
        torch.cat([lightness(target.image), model, weight**0]) * weight, *size
    )
    dark = 0.02 * share + 1e-12
    ratio = ((seen.clamp(min=0) + dark) / (expected.clamp(min=0) + dark)).log().flatten()
    # The logarithm of a dark block is mostly noise.
    trust = (share * (expected / share.clamp(min=1e-12) + 0.02).clamp(0.02, 1)).flatten()
    design = torch.stack([term.expand(size[1], size[0]).flatten() for term in _terms(*size, device)], 1)
    stiffness = torch.diag(design.new_tensor(_STIFFNESS))
    weights = trust / trust.sum()
    for _ in range(3):
        solution = torch.linalg.solve(design.T * weights @ design + stiffness, design.T * weights @ ratio)
        error = (ratio - design @ solution).square()
        weights = trust / (1 + error / (4 * (weights * error).sum() + 1e-8))
        weights = weights / weights.sum()
    solution[0] -= (design @ solution).exp().mean().log()
    return Light(tuple(solution.tolist()))


def _terms(width: int, height: int, device: torch.device) -> list[Tensor]:
    x = (2 * torch.arange(width, device=device)[None] + 1) / width - 1
    y = 1 - (2 * torch.arange(height, device=device)[:, None] + 1) / height
    return [torch.ones(1, 1, device=device), x, y, x * x, x * y, y * y]
