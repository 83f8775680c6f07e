"""Splits a picture into the regions of its substances."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .matters import coated

_MOST, _SAMPLES = 4, 8000
# Two parts are two substances if their hues are this far apart, or if their colours are the second distance
# apart with few pixels between them. Shading and grain change the lightness within one substance.
_OTHER_HUE, _OTHER_COLOR = 0.04, 0.12
# The factor on the first where one of the two is a coat, as moss on bark is, and where both are.
_BY_COATS = {None: 1.0, 1: 0.4, 2: 3.0}
# Under about this lightness, a chroma is mostly noise.
_DIM = 0.15
# The share of the variance that lies between two such parts. Halving a flat distribution gives 0.75.
_BIMODAL = 0.77
# In the sun, a smaller part that has less than this share of the lightness is shadow, however blue.
_SHADOW = 0.55
# A smaller share of the picture is a mark, unless its hue is like no other.
_SMALLEST, _RAREST = 0.05, 0.004


def regions(
    color: Tensor,
    shown: Tensor,
    others: Sequence[Tensor] = (),
    sunny: bool = False,
    borne: Mapping[str, float] | None = None,
) -> list[Tensor]:
    """One to four masks ``(H, W)`` over what is shown, the largest first.

    ``others`` are further maps, and ``borne`` is the chance of each matter on the picture's kind.
    """
    smooth = functional.avg_pool2d(torch.cat([color, *others]), 3, 1, 1, count_include_pad=False)
    grey = smooth[:3].mean(0, keepdim=True)
    # Shading scales a colour, so chroma is compared at one lightness.
    mean = float(grey.mean())
    chroma = (smooth[:3] - grey) * (mean + _DIM) / (grey + _DIM)

    def other_hue(*ends: Tensor) -> float:
        colors = [(each[3] + each[:3] * (each[3] + _DIM) / (mean + _DIM)).tolist() for each in ends]
        return _OTHER_HUE * _BY_COATS[coated(colors, borne or {})]

    points = torch.cat([chroma, grey, 0.5 * smooth[3:]]).flatten(1).T.cpu()
    sample = points[shown.flatten().cpu()]
    sample = sample[:: max(1, len(sample) // _SAMPLES)]
    parts, labels = [sample], torch.zeros(len(points), dtype=torch.long, device="cpu")
    while len(parts) < _MOST:
        cuts = [
            (cut, index)
            for index, part in enumerate(parts)
            for cut in _cuts(part, len(sample), sunny, other_hue)
            if not _is_blend(parts, index, *cut[1:])
        ]
        if not cuts:
            break
        (_, axis, threshold), index = max(cuts, key=lambda item: item[0][0])
        beyond = parts[index] @ axis > threshold
        labels[(labels == index) & (points @ axis > threshold)] = len(parts)
        parts.append(parts[index][beyond])
        parts[index] = parts[index][~beyond]
    masks = [(labels == index).view_as(shown).to(shown.device) & shown for index in range(len(parts))]
    return sorted(masks, key=lambda mask: -int(mask.sum()))


def _cuts(
    part: Tensor, total: int, sunny: bool, other_hue: Callable[[Tensor, Tensor], float]
) -> Iterator[tuple[float, Tensor, float]]:
    """The planes that divide it into two substances: how clearly, and each one's axis and threshold.

    ``other_hue`` gives the least distance in hue that sets two means apart.
    """
    count = len(part)
    if count < 2 * _RAREST * total + 4:
        return
    chroma = functional.pad(torch.linalg.eigh(torch.cov(part[:, :3].T))[1][:, 1:].T, (0, part.shape[1] - 3))
    for axis in (*chroma, *torch.eye(part.shape[1], device="cpu")[3:]):
        along, order = (part @ axis).sort()
        # Otsu's threshold, and one that cuts off a far tail.
        below = torch.arange(1, count, device="cpu") / count
        between = ((along - along.mean()).cumsum(0)[:-1] / count).square() / (below * (1 - below))
        rarity = between / (below * (1 - below)).clamp(min=_RAREST) ** 0.6
        for at in {int(between.argmax()), int(rarity.argmax())}:
            low, high = part[order[: at + 1]].mean(0), part[order[at + 1 :]].mean(0)
            share, hue = min(at + 1, count - at - 1) / total, _hue_distance(low[:3], high[:3])
            bimodal = float(between[at] / (along.var() + 1e-9)) / _BIMODAL
            apart = float((high - low).norm()) / _OTHER_COLOR
            clarity = max(hue / other_hue(low, high), min(apart, bimodal**4))
            clarity = min(clarity, max(share / _SMALLEST, min(share / _RAREST, hue / (3 * _OTHER_HUE))))
            fewer, more = (low, high) if 2 * at < count else (high, low)
            if clarity >= 1 and not (sunny and fewer[3] < _SHADOW * more[3]):
                yield clarity * bimodal**2, axis, float(along[at : at + 2].mean())


def _hue_distance(first: Tensor, second: Tensor) -> float:
    """Between two chromas. That one is paler counts only where it is nearly grey beside the other."""
    pale, strong = sorted((float(first.norm()), float(second.norm())))
    turned = math.sqrt(max(float((first - second).square().sum()) - (strong - pale) ** 2, 0.0))
    return math.hypot(turned, max(0.55 * strong - pale, 0.0))


def _is_blend(parts: list[Tensor], index: int, axis: Tensor, threshold: float) -> bool:
    """Whether a cut only takes off the fringe where this part runs into another."""
    beyond = parts[index] @ axis > threshold
    halves = [parts[index][side].mean(0) for side in (beyond, ~beyond)]
    for other, (middle, end) in itertools.product(parts[:index] + parts[index + 1 :], (halves, halves[::-1])):
        far = other.mean(0)
        if (middle - far).norm() + (middle - end).norm() < 1.15 * (far - end).norm():
            return True
    return False
