"""Finishes a trained material: controls that mean what they say, and the same look near and far."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch

from ..core.channels import DEPTH
from ..fitting.filters import halve
from ..fitting.model.lighting import slopes
from . import library, writer
from .design import Design
from .grain import at_full_size, grained
from .layering import bared
from .masonry import hewn
from .mixing import Mixed, basis, lay_bevels, lay_corners, mixed
from .model import Mark, Material, Step, Substance, Sum, sums, with_sums
from .naming import names_of
from .picture import Picture
from .planes import BEVELS, Sheet
from .shading import mean_tilt

# Means are measured at this many points a side.
_POINTS = 192
# The footprints, in the photograph's pixels, between which the GLSL's `distance_steps` rise.
_DISTANCES = (3.0, 9.0, 27.0, 81.0)
# Beside a mask's error at each point, how much the error of its mean counts.
_OF_THE_MEAN = 30.0
# Nearly all heights lie within this of 0.5, which leaves room for `relief`.
_HALF_RANGE = 0.33
# Where no map says, what is dark is rougher by this share, since hollows hold dust.
_DUST = 0.3
_MOST_CONTROLS = 25
# A term under the first of these shares of its sum's largest is lost in the rounding. Pruning only estimates
# the shader's length, so the others are tried in turn while that is over ``LONGEST`` bytes.
_NEGLIGIBLE, LONGEST = (0.012, 0.06, 0.12, 0.2, 0.3, 0.45, 0.7), 25_000
# Less than this, in colour or as a share of the surface, does not show.
_UNSEEN = 0.004
# A mask at this level takes a fiftieth of each pixel.
_NOWHERE = -4.0


@torch.no_grad()
def finished(material: Material, picture: Picture, design: Design) -> Material:
    material = _matched(_without_idle_marks(material).trimmed(), picture)
    sheet = picture.sparse_sheet(_POINTS)
    material = _centred(material, sheet)
    planes = {plane for each in sums(material) for plane in each.terms}
    deviations = {plane: float(sheet.plane(plane).std()) for plane in planes}
    drawn = mixed(material, sheet)
    material = _with_coverages(_with_mean_colors(_filtered(material, picture, sheet), drawn), drawn)
    material = _ranged(material, drawn)
    material = material.with_substances(
        [
            bared(each, picture.light) if each.name in design.bare else each
            for each in material.all_substances()
        ]
    )
    names = names_of(material, deviations, picture.form == "leafy")
    shares = {
        name: float(drawn.coats[each.name][0].mean())
        for name, each in zip(names, material.substances, strict=True)
    }
    substances = tuple(
        replace(each, name=name) for each, name in zip(material.substances, names, strict=True)
    )
    named = replace(material, substances=substances)
    deviations |= at_full_size(named, picture)[0]
    for least in _NEGLIGIBLE:
        material = grained(_ordered(named, deviations, least), picture, design.octaves, design.regions)
        material = replace(material, folded=tuple(_folded(material, drawn, shares)))
        if len(writer.write(material)) < LONGEST:
            break
    return material


def _without_idle_marks(material: Material) -> Material:
    """Pruning leaves some marks with no outline, and their level far below 0."""

    def shows(mark: Mark) -> bool:
        return bool(mark.level.terms) or mark.level.constant > _NOWHERE

    return material.with_substances(
        [replace(each, marks=tuple(filter(shows, each.marks))) for each in material.all_substances()]
    )


def _ordered(material: Material, deviations: Mapping[str, float], least: float) -> Material:
    """Each sum's largest term first, since it says most, and none that is under that share of it."""

    def ordered(each: Sum, _: Step) -> Sum:
        sizes = {plane: abs(weight) * deviations[plane] for plane, weight in each.terms.items()}
        kept = [plane for plane in sizes if sizes[plane] > least * max(sizes.values()) or plane in BEVELS]
        kept.sort(key=lambda plane: -sizes[plane])
        return Sum({plane: each.terms[plane] for plane in kept}, each.constant)

    return with_sums(material, ordered)


def _matched(material: Material, picture: Picture) -> Material:
    """With the mean tilt and roughness of the maps that are given, and what is usual for the others."""
    if "roughness" not in picture.given and picture.form != "polished":
        material = material.with_substances(
            [
                replace(each, dust=each.dust + _DUST * each.roughness.constant)
                for each in material.all_substances()
            ]
        )
    if "height" not in picture.given:
        # The joints of glazed tiles lie outside the highlight.
        level = picture.form == "polished" or (picture.is_mirror and material.structure is None)
        material = _polished(material) if level else hewn(material, picture.rugged)
    if not picture.given & {"height", "roughness"}:
        return material
    maps = mixed(material, picture.sheet(0)).maps
    if "roughness" in picture.given:
        shift = Sum(
            {}, float(picture.maps.roughness[0, picture.shown].mean() - maps.roughness.clamp(0, 1).mean())
        )
        material = with_sums(material, lambda each, step: each + shift if step.unit == "roughness" else each)
    if "height" not in picture.given:
        return material
    # Exported maps take a slope over two pixels, at one sample or several, and the engines over one pixel.
    size = 2 * min(picture.columns, 256), 2 * min(picture.rows, 256)
    doubled, gain = mixed(material, picture.sheet(0, size, 2.0)).maps.height, 1.0
    heights = maps.height, halve(doubled), 2 * doubled
    for _ in range(3):
        tilt = sum(float(mean_tilt(gain * picture.rows * height)) for height in heights) / len(heights)
        gain *= (picture.tilt + 1e-5) / (tilt + 1e-5)
    return _heightened(material, min(gain, 3.0))


def _polished(material: Material) -> Material:
    """With level faces. A mirror shows the least slope, and so does a normal map, in which 0 is 127.5."""
    structure = material.structure
    ground = material.ground + (Sum() if structure is None else structure.relief)

    def in_place(flat: Substance, before: Substance) -> Substance:
        if structure is not None and before is structure.joint:
            return replace(flat, rise=before.rise)
        return replace(flat, level=before.level and before.level + ground * before.follows, follows=0.0)

    level = _heightened(material, 0.0)
    return level.with_substances(
        list(map(in_place, level.all_substances(), material.all_substances(), strict=True))
    )


def _heightened(material: Material, gain: float) -> Material:
    """With all its heights times ``gain``."""
    material = with_sums(
        material, lambda each, step: each * gain if step.unit in ("height", "relief") else each
    )
    substances = [
        replace(
            each,
            rise=gain * each.rise,
            follows=each.follows / max(gain, 1e-3),
            marks=tuple(replace(mark, height=gain * mark.height) for mark in each.marks),
        )
        for each in material.all_substances()
    ]
    return material.with_substances(substances)


def _centred(material: Material, sheet: Sheet) -> Material:
    """Training has moved the fields' means, to which they must fade. The sums' constants make up for it."""
    material, lost = sheet.centred(material)
    if (structure := material.structure) is not None:
        joint, bevels = lay_bevels(structure, sheet)
        excess = bevels.mean(1)
        sheet.drawn["bevel"] = sheet.drawn["bevel"] - excess[:, None, None]
        lost |= zip(BEVELS, excess.tolist(), strict=True)
        covered = (1 - float(joint.mean())) / max(1 - structure.bare, 1e-3)
        perimeter = (
            -math.log(min(max(covered, 1e-3), 1.0)) / structure.joint_width
            if structure.joint_width > 1e-3
            else 1.5
        )
        mean = tuple((excess + excess.new_tensor(structure.bevel_mean)).tolist())
        material = replace(material, structure=replace(structure, bevel_mean=mean, perimeter=perimeter))

    def shifted(each: Sum, _: Step) -> Sum:
        return each + Sum({}, sum(weight * lost.get(plane, 0.0) for plane, weight in each.terms.items()))

    return with_sums(material, shifted)


def _with_mean_colors(material: Material, drawn: Mixed) -> Material:
    """Each substance's colour becomes its mean where it shows, and its marks' are relative to that."""

    def rebased(each: Substance) -> Substance:
        share, colors, weights = drawn.coats[each.name]
        if share.mean() < 1e-4:
            return each
        mean = (
            sum(color * weight.mean() for color, weight in zip(colors, weights, strict=True)) / share.mean()
        )
        color = tuple(torch.as_tensor(mean).clamp(0.004, 1).tolist())
        change = basis(color).inverse() @ basis(each.color)
        ground, *marks = (
            tuple((change @ change.new_tensor(c)).tolist())
            for c in (each.ground, *(m.color for m in each.marks))
        )
        roughness = replace(each.roughness, constant=min(max(each.roughness.constant, 0.0), 1.0))
        return replace(
            each,
            color=color,
            ground=ground,
            redder=each.redder * float(change[1, 1]),
            bluer=each.bluer * float(change[2, 2]),
            roughness=roughness,
            marks=tuple(replace(m, color=c) for m, c in zip(each.marks, marks, strict=True)),
        )

    return material.with_substances([rebased(each) for each in material.all_substances()])


def _with_coverages(material: Material, drawn: Mixed) -> Material:
    """Each substance's level gets the thresholds with which ``coverage`` is the share that it takes."""
    substances, odds = list(material.substances), np.arange(-4.0, 5.0)
    face = torch.ones_like(drawn.maps.height[0]) if drawn.joint is None else 1 - drawn.joint
    left, above = torch.ones_like(face), 0.0
    for index in reversed(range(1, len(substances))):
        each, level = substances[index], drawn.levels[index - 1]
        weight = (left if each.over_joints else left * face)[::2, ::2].flatten() + 1e-6
        sample, wanted = level[::2, ::2].flatten(), level.new_tensor(odds).sigmoid()
        low, high = (torch.full_like(wanted, sign * (float(sample.abs().max()) + 6)) for sign in (-1, 1))
        for _ in range(16):
            middle = (low + high) / 2
            short = (sample + middle[:, None]).sigmoid() @ weight / weight.sum() < wanted
            low, high = torch.where(short, middle, low), torch.where(short, high, middle)
        knots = low.cpu().double().numpy()
        # The default is where the threshold is 0, so that the picture stays as it was trained.
        beyond = (np.clip(0.0, knots[0], knots[-1]) * -1) / (knots[4] - knots[3] + 2)
        share = 1 / (1 + math.exp(-float(np.interp(0.0, knots, odds) + beyond)))
        thresholds = (float(knots[0]), *np.diff(knots).tolist())
        substances[index] = replace(each, coverage=share * (1 - above), thresholds=thresholds)
        left, above = left * (1 - drawn.masks[index - 1]), above + share * (1 - above)
    return replace(material, substances=tuple(substances))


def _filtered(material: Material, picture: Picture, near: Sheet) -> Material:
    """How much each mask widens at each distance, so that it stays closest to its own average."""
    # A far pixel that best predicts a random point within it is that pixel's average.
    far = (replace(picture.sparse_sheet(_POINTS, pixels), jitter=True) for pixels in _DISTANCES)
    sheets = [near, *(sheet.draw(material) for sheet in far)]
    if material.structure is not None:
        for sheet in sheets[1:]:
            lay_corners(material.structure, sheet)
            lay_bevels(material.structure, sheet)

    def widening(level: Sum) -> tuple[float, ...]:
        own, *faded = (sheet.total(level)[::2, ::2].flatten() for sheet in sheets)
        # A normal level that has faded away needs 0.63 of its deviation, and a lopsided one more.
        options, widths = torch.linspace(0, 1, 24, device=own.device) ** 2 * 1.5 * own.std() + 1, [1.0]
        for far in faded:
            errors = (far / options[:, None]).sigmoid() - own.sigmoid()
            best = (errors.square().mean(1) + _OF_THE_MEAN * errors.mean(1).square()).argmin()
            widths.append(max(float(options[best]), widths[-1]))
        return tuple(round(after - before, 1) for before, after in itertools.pairwise(widths))

    def widened(each: Substance) -> Substance:
        marks = tuple(replace(mark, widening=widening(mark.level)) for mark in each.marks)
        if each.level is None:
            return replace(each, marks=marks)
        ground = material.ground + (Sum() if material.structure is None else material.structure.relief)
        return replace(each, marks=marks, widening=widening(each.level + ground * each.follows))

    material = material.with_substances([widened(each) for each in material.all_substances()])
    means = [
        mixed(_at_distance(material, steps), sheet).maps.color.clamp(0, 1).mean((1, 2)) + 1e-3
        for steps, sheet in enumerate(sheets)
    ]
    gains = torch.stack([means[0] / mean for mean in (means[0], *means[2:])])
    closer = (picture.sheet(1, (96, 96), 1 / pixels) for pixels in (1.0, *_DISTANCES[:3]))
    left = [
        float(
            slopes(mixed(_at_distance(material, steps), sheet).maps.height / sheet.pixel)
            .square()
            .sum(0)
            .clamp(max=1)
            .mean()
        )
        for steps, sheet in enumerate(closer)
    ]
    lost = tuple(max(before - after, 0.0) for before, after in itertools.pairwise(left))
    return replace(material, drift=tuple(gains.diff(dim=0).flatten().tolist()), lost_slopes=lost)


def _at_distance(material: Material, steps: int) -> Material:
    """With its masks as wide as they are at one of the distances, counted from 1."""

    def widened(each: Substance) -> Substance:
        marks = tuple(
            replace(mark, level=mark.level * (1 / (1 + sum(mark.widening[:steps])))) for mark in each.marks
        )
        gain = 1 / (1 + sum(each.widening[:steps]))
        return replace(each, marks=marks, level=each.level and each.level * gain, follows=gain * each.follows)

    return material.with_substances([widened(each) for each in material.all_substances()])


def _ranged(material: Material, drawn: Mixed) -> Material:
    low, high = np.quantile(drawn.maps.height.cpu().numpy(), (0.0005, 0.9995)).tolist()
    depth = max(DEPTH, (high - low) / 2 / _HALF_RANGE)
    return replace(material, middle=50 * (low + high), depth=float(f"{depth:.2g}"))


def _folded(material: Material, drawn: Mixed, shares: Mapping[str, float]) -> Iterator[str]:
    """The controls that would change nothing, and then the least useful ones until few enough are left."""
    color, structure = drawn.maps.color, material.structure
    varies = float(color.std((1, 2)).max()) > _UNSEEN or float(drawn.maps.height.std()) > 1e-4
    idle = {
        ("hue", "saturation"): (color - color.mean(0)).abs().mean() < 2.5 * _UNSEEN,
        ("mottling",): color.std((1, 2)).max() < _UNSEEN,
        ("relief",): drawn.maps.height.std() < 1e-4,
        ("seed", "scale", "tileable"): not varies,
    }
    idle |= {
        tuple(f"{name}_{what}" for what in ("color", "roughness", "metalness", "height")): share < _UNSEEN
        for name, share in shares.items()
    }
    count = 7 + 5 * len(shares)
    if structure is not None:
        inputs = structure.pieces.inputs
        idle[("rows" if inputs["shape"][0] == 0 else "columns",)] = inputs.get("ends") == 0
        count += 2 + 2 * (structure.joint is not None) + bool(structure.pieces.warp)
        declared = library.kind(structure.pieces.kind).inputs
        count += sum(bool(declared[name].group) and not declared[name].advanced for name in inputs)
    folded = [name for names, is_idle in idle.items() if is_idle for name in names]
    yield from folded
    smallest = sorted(list(shares)[1:], key=shares.__getitem__)
    spare = [f"{name}_{what}" for what in ("metalness", "roughness", "height") for name in smallest]
    yield from [name for name in spare if name not in folded][: max(0, count - len(folded) - _MOST_CONTROLS)]
