"""Starts in which one field, and not noise, gives matter its grain: hair, ripples, bands, furrows or stones.

A field with no weight changes the statistics only to second order, so training would seldom get there.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from ..fitting.model.lighting import slopes
from .fields import BANDS
from .mixing import mixed
from .model import Field, Material, Step, Sum, source, with_sums
from .objective import Objective
from .planes import Sheet


class _Lead(NamedTuple):
    """Attributes:
    tone, height: The weights of each field's channels in each, at any strength.
    broadest: The broadest noise that it stands in for, in the first field's sizes.
    kept: The share of its strength that such noise keeps.
    alone: Whether only plain noise and its own kind may join it. Training would trade hair for streaks,
        which look like wood, and the shadows of stones for cracks.
    bumpy: Whether it then leaves the finer noise in the height.
    """

    fields: tuple[str, ...]
    tone: tuple[float, ...]
    height: tuple[float, ...]
    broadest: float = 3.0
    kept: float = 0.3
    alone: bool = False
    bumpy: bool = False


_LEADS = (
    _Lead(("locks",), (0.15, 0.2, 0.15, 0.1), (1.0, 0.05, 0.15), 6.0, alone=True),
    _Lead(BANDS, (1.0,), (1.0,), kept=0.5),
    *(_Lead(("ripples",), (0.0, 0.0, -sign), (sign,)) for sign in (1.0, -1.0)),
    *(_Lead((f"rings{index}",), (-1.0,), (-1.0,), kept=0.55) for index in (1, 2)),
    *(_Lead((f"furrows{index}",), (-1.0, 0.1, 0.1), (-1.0, 0.6, 0.0, 0.2), kept=0.75) for index in (1, 2)),
)
# These forms always start so. Their sketches score worse than others, but end better.
_USUAL: dict[str | None, _Lead] = {
    "stony": _Lead(("pebbles", "grit"), (0.5, 1.0), (0.3, 0.0, 1.0), 2.0, 0.4, alone=True, bumpy=True),
    "grassy": _Lead(("blades", "stalks"), (0.5, 0.6, 0.0, 0.5), (0.2, 0.0, 0.3, 1.0), 6.0, alone=True),
    "rippled": _Lead(("ripples",), (0.0, 0.0, -1.0), (1.0,), alone=True),
}
# A field takes the lead if that gives under this share of noise's score.
_CLEARLY = 0.97


def best_led(material: Material, objective: Objective, seed: int) -> tuple[Material, float]:
    """With the field in the lead that suits the picture, if any does; and the factor on its score."""
    picture, unled = objective.picture, _without_bands(material)
    if objective.network is None:
        return unled, 1.0
    close = picture.sheet(seed, (128, 128)).draw(material)
    if material.structure is None and picture.form in _USUAL:
        return _led_by(unled, _USUAL[picture.form], close).trimmed(), 1.0
    sheet = picture.sheet(seed, objective.overview.size, objective.overview.zoom)
    leads = [lead for lead in _LEADS if lead.fields != BANDS or material.structure is None]
    options = [unled, *(_led_by(material if lead.fields == BANDS else unled, lead, close) for lead in leads)]
    scores = [objective.score(mixed(each, sheet).maps) for each in options]
    if (least := min(scores)) >= _CLEARLY * scores[0]:
        return unled, 1.0
    return options[scores.index(least)].trimmed(), least / scores[0]


def _without_bands(material: Material) -> Material:
    """Where they do not lead, training would take them for noise, and their contours would show."""
    planes = {plane for each in material.fields if each.name in BANDS for plane in each.planes}
    fields = tuple(each for each in material.fields if each.name not in BANDS)
    return with_sums(replace(material, fields=fields), lambda each, _: each.without(planes))


def _led_by(material: Material, lead: _Lead, sheet: Sheet) -> Material:
    """With about the contrast and the slopes that it had on a drawn sheet."""
    leaders = [each for each in material.fields if each.name in lead.fields]
    fine = {each.name for each in material.fields if each.size <= lead.broadest * leaders[0].size}
    tone = sum((_weighted(each, lead.tone) for each in leaders), Sum())
    height = sum((_weighted(each, lead.height) * each.size for each in leaders), Sum())

    def lent(noise: Sum, instead: Sum, measured: Callable[[Tensor], Tensor]) -> Sum:
        lost = Sum({plane: weight for plane, weight in noise.terms.items() if source(plane) in fine})
        wanted, own = (float(measured(sheet.total(each)[None]).std()) for each in (lost, instead))
        return (
            noise + lost * (lead.kept - 1) + instead * (math.sqrt(1 - lead.kept**2) * wanted / (own + 1e-6))
        )

    substances = (
        replace(each, tone=lent(each.tone, tone, Tensor.clone), height=lent(each.height, height, slopes))
        for each in material.substances
    )
    material = replace(material, substances=tuple(substances))
    if not lead.alone:
        return material
    others = [each for each in material.fields if each.kind != leaders[0].kind]
    rivals = [each for each in others if each.warp or each.kind != "noise"]
    bumps = [*rivals, *(each for each in others if each.name in fine and not lead.bumpy)]

    def cleared(each: Sum, step: Step) -> Sum:
        return each.without({p for one in (bumps if step.unit == "height" else rivals) for p in one.planes})

    return with_sums(material, cleared)


def _weighted(field: Field, weights: tuple[float, ...]) -> Sum:
    return Sum({plane: weight for plane, weight in zip(field.planes, weights, strict=False) if weight})
