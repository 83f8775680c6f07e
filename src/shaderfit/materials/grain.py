"""A material's finest detail: each substance's own grain, and octaves that the photograph cannot show."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.model.lighting import Window, slopes
from .mixing import mixed
from .model import Field, Material, Step, Substance, Sum, source, with_sums
from .picture import SHOWS, Picture

# Detail is invented until it fills a render of this many rows.
_SHARP_UP_TO = 2048
# Each invented octave has a share of the last one's strength. At a half, a height or an outline would keep
# its slopes.
_GRAIN_KEPT, _KEPT = 0.6, {"height": 0.25, "level": 0.4, "outline": 0.4}
# More grain than this comes from specks and edges, or in wood from fibres. As noise it would be static.
_ROUGHEST, _ROUGHEST_WOOD = 0.12, 0.03
# An outline frays by at least this much of its level.
_FRAY = 0.6
# Grain is measured where a substance is this calm, as a share of its pixels, so that its edges do not count.
_CALM = 0.4
# A substance needs this many pixels to have its grain measured, in a window of this size.
_FEWEST, _WINDOW = 100, (512, 320)
# Fields finer than this many pixels fade at the working size.
_FADING = 2.0


def at_full_size(material: Material, picture: Picture) -> tuple[dict[str, float], dict[str, float]]:
    """The deviations and the slopes of the planes that a large photograph shows more strongly than its copy.

    Measured where they have faded, they would get huge steps in training, and be dropped after it.
    """
    planes = [
        plane for each in material.fields if each.size * picture.rows < _FADING for plane in each.planes
    ]
    if picture.large is None or not planes:
        return {}, {}
    drawn = picture.sheet(0, (96, 96), picture.zoom).draw(material).stack(planes)
    rises = picture.zoom * slopes(drawn).square().mean((1, 2)).view(2, -1).sum(0).sqrt()
    deviations, rises = drawn.std((1, 2)).clamp(min=1e-4), rises.clamp(min=1e-4)
    return dict(zip(planes, deviations.tolist(), strict=True)), dict(zip(planes, rises.tolist(), strict=True))


def grained(
    material: Material, picture: Picture, octaves: Sequence[Field], regions: Sequence[Tensor]
) -> Material:
    """With as much grain in each substance as its region has, and with finer octaves that carry it on.

    The network hardly sees grain, so training leaves too little. ``octaves`` are the noises to add from.
    """
    seen, own = picture.finest, {each.name for each in material.fields}
    finest = min((each for each in octaves if each.size > seen), key=lambda each: each.size)
    finer = [each for each in octaves if SHOWS / _SHARP_UP_TO < each.size <= seen]
    added = [each for each in (finest, *finer) if each.name not in own]
    material = replace(_carried_on(material, finer, seen), fields=(*material.fields, *added))

    photo = (picture.large or picture.photo).color
    rows, columns = photo.shape[1:]
    sheet = picture.sheet(0, (min(columns, _WINDOW[0]), min(rows, _WINDOW[1])), picture.zoom)
    drawn, plane = mixed(material, sheet), f"{finest.name}.z"
    image = picture.light.evenly().photograph(drawn.maps, Window(columns, rows)).clamp(0, 1)
    unit = float(_least_bend(sheet.plane(plane)[None]).cpu().quantile(_CALM)) + 1e-6
    photographed, rendered = _graininess(photo), _graininess(image)
    roughest = _ROUGHEST_WOOD if picture.form == "wood" else _ROUGHEST

    def with_grain(each: Substance, region: Tensor) -> Substance:
        wanted = _within(photographed, 1.0 * region) / unit
        found = _within(rendered, drawn.coats[each.name][0].expand(image[0].numel()).view_as(image[0])) / unit
        terms = {
            f"{octave.name}.x": min(wanted, roughest) * _GRAIN_KEPT**i for i, octave in enumerate(finer, 1)
        }
        terms[plane] = min(math.sqrt(max(wanted**2 - found**2, 0.0)), roughest)
        return replace(each, grain=Sum({name: weight for name, weight in terms.items() if weight > 1e-3}))

    substances = map(with_grain, material.all_substances(), regions, strict=True)
    return material.with_substances(list(substances)).trimmed()


def _graininess(color: Tensor) -> Tensor:
    """How much each pixel differs from its neighbours, as a share of its lightness."""
    lightness = color.mean(0, keepdim=True)
    return _least_bend(lightness) / (lightness[:, 1:-1, 1:-1] + 0.05)


def _least_bend(plane: Tensor) -> Tensor:
    """The curvature of ``(1, H, W)`` where it is least of four directions, so that a thin joint has none."""
    around = plane.unfold(1, 3, 1).unfold(2, 3, 1).flatten(3).movedim(3, 1)
    bends = (around[:, :4] + around[:, 5:].flip(1) - 2 * around[:, 4:5]).abs()
    return functional.avg_pool2d(bends, 3, 1, 1, count_include_pad=False).amin(1)


def _within(graininess: Tensor, share: Tensor) -> float:
    """That of the calmer pixels where a share ``(H, W)`` of any size is high, or else of all."""
    inside = functional.interpolate(share[None, None], [side + 2 for side in graininess.shape[1:]])[0]
    values = graininess[inside[:, 1:-1, 1:-1] > 0.5]
    values = values if len(values) >= _FEWEST else graininess.flatten()
    return float(torch.kthvalue(values.cpu(), 1 + int(_CALM * len(values))).values)


def _carried_on(material: Material, finer: Sequence[Field], seen: float) -> Material:
    """With finer octaves in the bumps and the outlines, as strong as the finest that were seen."""
    sizes = {each.name: each.size for each in material.fields if each.kind == "noise"}
    channels = itertools.cycle("xyz")

    def carried_on(each: Sum, step: Step) -> Sum:
        if step.unit not in _KEPT or not each.terms or each is material.ground:
            return each
        bumps = step.unit == "height"
        fine = [
            weight * (seen / size) ** (1.0 if bumps else 0.4) * (0.55 if plane[-1] == "w" else 1)
            for plane, weight in each.terms.items()
            if (size := sizes.get(source(plane), math.inf)) < 9 * seen
        ]
        strength, channel = (
            (math.hypot(*fine), "x") if bumps else (max(math.hypot(*fine), _FRAY), next(channels))
        )
        octaves = enumerate(finer if strength else (), 1)
        return each + Sum({f"{one.name}.{channel}": strength * _KEPT[step.unit] ** i for i, one in octaves})

    return with_sums(material, carried_on)
