"""Estimating the uneven light over a photograph."""

from dataclasses import replace

import torch
from torch import Tensor

from ..filters import lightness
from ..model.lighting import Light, Window, terms
from ..target import Target, area_resize

# How firmly each term is held at zero. Curvature is more often the material's own than a ramp is.
_STIFFNESS = (0.0, 1e-3, 1e-3, 6e-3, 6e-3, 6e-3)
# Blocks along each side: enough for six terms, and large enough to average the pattern away.
_BLOCKS = 12
# The logarithm of a block darker than this is mostly noise.
_DARK = 0.02


def evenly_lit(target: Target, light: Light) -> Target:
    return replace(target, image=target.image / light.gain(target.image))


def estimate_light(target: Target, flat: Tensor | None = None) -> Light:
    """The light that makes ``flat``, or else a uniform colour, look most like the target.

    Its mean over the picture is 1, so the material keeps the picture's mean colour. Blocks that disagree,
    such as stains, are weighted down by iteratively reweighted least squares.
    """
    weight = target.weights
    size = min(_BLOCKS, target.width), min(_BLOCKS, target.height)
    model = torch.ones_like(weight) if flat is None else lightness(flat)
    planes = torch.cat([lightness(target.image), model, weight**0]) * weight
    seen, expected, share = area_resize(planes, *size).cpu()
    dark = _DARK * share + 1e-12
    ratio = ((seen.clamp(min=0) + dark) / (expected.clamp(min=0) + dark)).log().flatten()
    trust = (share * (expected / share.clamp(min=1e-12) + _DARK).clamp(_DARK, 1)).flatten()
    design = torch.stack([term.expand_as(seen).flatten() for term in terms(*Window(*size).centres(seen))], 1)
    stiffness = torch.diag(design.new_tensor(_STIFFNESS))
    weights = trust / trust.sum()
    for _ in range(3):
        solution = torch.linalg.solve(design.T * weights @ design + stiffness, design.T * weights @ ratio)
        error = (ratio - design @ solution).square()
        weights = trust / (1 + error / (4 * (weights * error).sum() + 1e-8))
        weights = weights / weights.sum()
    solution[0] -= (design @ solution).exp().mean().log()
    return Light(tuple(solution.tolist()))
