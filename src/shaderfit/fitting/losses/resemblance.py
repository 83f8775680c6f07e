"""In what a picture does not look like its target, in words. It needs no network."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

_OCTAVES, _FINE = 5, 2
# Contrast below this is rounding, on which two pictures need not agree.
_FAINT = 1e-3
# A line is long if it runs straight for this many pixels of its octave.
_RUN = 8
# An octave with a shorter side than this, as at the top of a small picture, would differ by chance alone.
_SMALLEST = 32
# For each trait the gap at which a fit fails, and the words for too little and too much of it. Of the fits
# that benchmarks/materials.py rates over 0.8 on the tuning pictures, few pass any of these.
_TRAITS = {
    "color": (0.08, "other colours", "other colours"),
    "fine": (0.7, "too little fine detail", "too much fine detail"),
    "broad": (0.5, "too few large patches", "too strong large patches"),
    "direction": (0.2, "too little direction in its grain", "its grain in other directions"),
    "sparsity": (0.3, "too few distinct marks and edges", "too hard marks and edges"),
    "lines": (0.17, "too few long, straight lines", "too many long, straight lines"),
}


@dataclass(frozen=True)
class Shortcoming:
    """``size`` is 1 where it alone keeps a picture from being a likeness."""

    size: float
    words: str


@torch.no_grad()
def shortcomings(image: Tensor, target: Tensor, weight: Tensor | None = None) -> list[Shortcoming]:
    """Of ``(3, H, W)`` beside a target of that size, where ``weight`` shows it. The worst comes first."""
    weight = torch.ones_like(target[:1]) if weight is None else weight / weight.max()
    found, wanted = (_traits(picture.nan_to_num().clamp(0, 1), weight) for picture in (image, target))
    listed = []
    for name in found:
        limit, too_little, too_much = _TRAITS[name]
        size = float((found[name] - wanted[name]).square().mean().sqrt()) / limit
        less = (
            found[name].norm() < wanted[name].norm()
            if name == "direction"
            else found[name].sum() < wanted[name].sum()
        )
        listed.append(Shortcoming(size, too_little if less else too_much))
    return sorted(listed, key=lambda shortcoming: -shortcoming.size)


def _traits(image: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """The mean colour, and logs of the statistics of second differences in four directions, by octave."""
    traits = {"color": [_mean(image, weight)]}
    light = image.mean(0, keepdim=True)
    for octave in range(_OCTAVES):
        side = min(light.shape[1:])
        if side < (_SMALLEST if octave else 2 * _RUN):
            break
        smooth, shown = functional.avg_pool2d(light, 2, 1)[0], -functional.max_pool2d(-weight, 4, 1)
        sides = [
            smooth[1:-1, 2:] + smooth[1:-1, :-2],
            smooth[2:, 1:-1] + smooth[:-2, 1:-1],
            smooth[2:, 2:] + smooth[:-2, :-2],
            smooth[2:, :-2] + smooth[:-2, 2:],
        ]
        bends = torch.stack(sides) - 2 * smooth[1:-1, 1:-1]
        energy = _mean(bends.square(), shown).sqrt() + _FAINT
        level = energy.log().mean(0, keepdim=True)
        traits.setdefault("fine" if octave < _FINE else "broad", []).append(level)
        if octave < _OCTAVES - 1 and side >= 2 * _SMALLEST:
            runs = [
                _mean(functional.avg_pool2d(bend, run, 1).square(), -functional.max_pool2d(-shown, run, 1))
                for bend, run in zip(bends[:2, None], ((_RUN, 1), (1, _RUN)), strict=True)
            ]
            typical = _mean(bends.abs(), shown) + 0.8 * _FAINT
            traits.setdefault("direction", []).append(energy.log() - level)
            traits.setdefault("sparsity", []).append((energy / typical).log().mean(0, keepdim=True))
            traits.setdefault("lines", []).append(
                ((torch.cat(runs).sqrt() + 0.3 * _FAINT) / energy[:2]).log()
            )
        light, weight = functional.avg_pool2d(light, 2), functional.avg_pool2d(weight, 2)
    return {name: torch.cat(parts) for name, parts in traits.items()}


def _mean(planes: Tensor, weight: Tensor) -> Tensor:
    return (planes * weight).sum((1, 2)) / weight.sum().clamp(min=1e-12)
