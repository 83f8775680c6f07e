"""Which planes each of a material's sums may use."""

from collections.abc import Container, Mapping
from dataclasses import replace

from .model import GRAIN, Field, Material, Step, Substance, Sum, source, with_sums
from .picture import Picture
from .pieces import Pieces
from .planes import BEVELS, OWN

# In widths of loose pieces: the broadest noise within one that has joints, the largest other feature within
# any, and the finest noise that takes in several.
_MOTTLE, _SPECK, _REGION = 0.4, 0.12, 4.0
# In pixels: the finest noise of which half shows, in a colour and in a slope. Creases are this much finer.
_FINEST, _FINEST_RELIEF, _CREASED = 1.0, 2.1, 0.6
# In a height, the creases of noise broader than this many pixels would look like folds in paper.
_FOLD = 60.0
# Noise is a hill if it is broader than this many pixels, and than this share of a laid piece's width.
_HILL, _HILL_IN_PIECES = 40.0, 0.6
# A kind that is less rugged than this is level but for its grain.
_LEVEL = -0.5
# The units of the sums that shape the relief: heights, and the outlines of marks.
_RAISED = "height", "level"


def opened(
    material: Material, picture: Picture, deviations: Mapping[str, float], pieces: Pieces | None
) -> Material:
    """With a term for every plane that varies, in just the sums that may use it."""
    planes, structure = [plane for plane, size in deviations.items() if size > 0.01], material.structure
    fields = {each.name for each in material.fields}
    matter = Sum({plane: 0.0 for plane in planes if source(plane) in fields})
    shapes = Sum({plane: 0.0 for plane in planes if source(plane) not in fields})
    both, shaded = matter + shapes, tuple[str, ...]()
    if picture.light.shades and structure is not None and (structure.is_heap or structure.is_foliage):
        # In the colour, a piece's rim, its depth in the pile or a stone's dome would stand for its shading.
        # On open ground that depth is only a stone's size, and among dead leaves their age.
        shaded = (
            *BEVELS,
            *["form.w"] * (not (structure.is_debris or structure.withered)),
            *["form.x"] * structure.is_heap,
        )
        shaded += ("form.x", "form.z") if structure.withered else ()
        both = both.without(shaded)

    def open_one(each: Substance) -> Substance:
        return replace(
            each,
            tone=each.tone + both,
            height=each.height + matter,
            roughness=each.roughness + both if "roughness" in picture.given else each.roughness,
            marks=tuple(
                replace(mark, level=mark.level.without(shaded) + both, grain=both) for mark in each.marks
            ),
            level=None if each.level is None else each.level + both,
        )

    material = material.with_substances([open_one(each) for each in material.all_substances()])
    if (structure := material.structure) is not None:
        chipping = Sum({plane: 0.0 for plane in both.terms if plane not in BEVELS and structure.joint})
        structure = replace(
            structure, relief=structure.relief + shapes, chipping=structure.chipping + chipping
        )
    material = replace(
        material, structure=structure, ground=material.ground + matter, contrast=material.contrast + both
    )
    creases = {f"{name}.w" for name in _noises_over(material, _FOLD * material.pixel)}
    material = _level(resolved(_seamless(material)), creases)
    return _plausible(material, picture, pieces, matter.terms)


def _plausible(
    material: Material, picture: Picture, pieces: Pieces | None, matter: Container[str]
) -> Material:
    """Without the terms that its sort of surface never has. ``matter`` is the fields' planes."""
    if pieces is None:
        # A few tall lumps would give the tilt that the light asks of a fine grain.
        granular = picture.rugged < _LEVEL and picture.form != "stony"
        return _level(material, _planes(material, ("stones", "pebbles", "chips") * granular))
    if not pieces.layout.located:
        return _piecewise(material)
    if pieces.is_studded:
        return _pressed(material)
    if pieces.profile.terms:
        material = _moulded(material, pieces)
    if picture.is_corrugated:
        # A sheet is stiff. Its stains would otherwise become dents.
        return _level(material, matter)
    if "height" in picture.given:
        return material
    if pieces.joints is not None and picture.form != "woven":
        material = _laid_level(material)
    return _planed(material) if pieces.layout.is_boarded else material


def with_the_grain(material: Material, unseen: Container[str], grained: bool) -> Material:
    """Without ridges that it gives no sign of. The light hides them, so they would give the tilt for free.

    A rough wall needs so much tilt that its marks would draw them, so it has those fields nowhere.
    """
    planes = _planes(material, unseen)
    if material.structure is not None and material.structure.is_masonry:
        return with_sums(material, lambda each, _: each.without(planes))
    if grained:  # A mark has a height too.
        return with_sums(material, lambda each, step: each.without(planes) if step.unit in _RAISED else each)
    return _level(material, planes)


def with_crags(material: Material, crags: Sum) -> Material:
    """In the ground alone, so that no substance's own height can cancel them."""
    material = _level(material, crags.terms)
    return replace(material, ground=material.ground + crags)


def _noises_over(material: Material, size: float) -> set[str]:
    return {each.name for each in material.fields if each.kind == "noise" and each.size > size}


def _planes(material: Material, names: Container[str]) -> set[str]:
    return {plane for each in material.fields if each.name in names for plane in each.planes}


def _level(material: Material, planes: Container[str]) -> Material:
    return with_sums(material, lambda each, step: each.without(planes) if step.unit == "height" else each)


def _laid_level(material: Material) -> Material:
    """Hills would stand in for the pieces' changes of tone, and pits at their corners for dirt."""
    structure = material.structure
    assert structure is not None
    if structure.pieces.kind != "cells":  # A cell's form.w is its dome.
        structure = replace(structure, relief=structure.relief.without(["form.w"]))
    hills = _noises_over(material, max(_HILL * material.pixel, _HILL_IN_PIECES * structure.width))
    return _level(replace(material, structure=structure), _planes(material, hills))


def _planed(material: Material) -> Material:
    """Boards are level up to their rims. Training would round them, to darken their edges."""
    assert material.structure is not None
    relief = material.structure.relief
    rim = Sum({BEVELS[0]: relief.terms.get(BEVELS[1], 0.0)})
    return replace(material, structure=replace(material.structure, relief=relief.without(BEVELS[1:]) + rim))


def _moulded(material: Material, pieces: Pieces) -> Material:
    """No other shape may cancel the profile."""
    assert material.structure is not None
    kept = {*pieces.profile.terms, *(() if pieces.joints is None else (*BEVELS, "tones.z", "form.z"))}
    relief = material.structure.relief.without(material.structure.relief.terms.keys() - kept)
    return replace(material, structure=replace(material.structure, relief=relief))


def _pressed(material: Material) -> Material:
    """A studded sheet has no seams between its cells, no ripples from the motif's waves, and even studs."""
    barred = {"relief": ["motif1.x"], "contrast": ["motif1.x", "motif1.y"]}
    return with_sums(
        material, lambda each, step: each.without([*OWN, *BEVELS, "form.w", *barred.get(step.unit, ())])
    )


def _seamless(material: Material) -> Material:
    """What starts anew in each piece would leave a seam along the middle of the joints."""
    if (structure := material.structure) is None or not structure.is_jointed:
        return material
    own = {plane for each in material.fields if each.at == GRAIN for plane in each.planes}
    joint = with_sums(structure.joint, lambda each, _: each.without(own))
    return replace(material, structure=replace(structure, joint=joint), ground=material.ground.without(own))


def resolved(material: Material) -> Material:
    """Without the noise that the photograph's pixels hardly show.

    Training would give it large weights, which come out in full as a harsh pattern in a larger render. A mark
    has a height, so its outline counts as relief: finer noise would pit the surface like pumice.
    """
    pixel, noises = material.pixel / material.zoom, [each for each in material.fields if each.kind == "noise"]
    sizes = {
        plane: each.size / pixel * (_CREASED if plane[-1] == "w" else 1)
        for each in noises
        for plane in each.planes
    }

    def seen(each: Sum, step: Step) -> Sum:
        least = _FINEST_RELIEF if step.unit in _RAISED else _FINEST
        return each.without({plane for plane, size in sizes.items() if size < least})

    return with_sums(material, seen)


def _piecewise(material: Material) -> Material:
    """Without the patterns that would run on from one loose piece to the next, as if they were glass."""
    assert material.structure is not None
    width, heap = material.structure.width, material.structure.is_heap
    mottle = _MOTTLE if material.structure.is_jointed else _SPECK

    def crosses(field: Field) -> bool:
        if heap and field.warp and field.kind != "litter":
            return True  # Streaks and lines run on, however thin they are.
        if field.kind == "noise":
            return mottle * width < field.size <= _REGION * width
        # Among leaves, a long and thin thing is a stalk.
        return bool(field.size * (field.inputs.get("slender", 1.0) if heap else 1.0) > _SPECK * width)

    crossing = {plane for each in material.fields if crosses(each) for plane in each.planes}
    crossing |= {"form.y"} if heap else set()  # A stone has no midrib.
    within = {plane for each in material.fields if each.size <= _REGION * width for plane in each.planes}
    within |= {*BEVELS, "form.x", "form.y", "form.z"}
    # A leaf or a cobble is all of one substance.
    whole = material.structure.is_foliage or material.structure.is_cobbled

    def kept(each: Sum, step: Step) -> Sum:
        return each.without(within if whole and step.unit == "outline" else crossing)

    # Stones are stiff, and do not bend with the ground.
    ground = material.ground.without(crossing) if heap or material.structure.is_masonry else material.ground
    coats = material.all_substances() if material.structure.is_cobbled else list(material.substances)
    coats = [with_sums(each, kept) for each in coats] + material.all_substances()[len(coats) :]
    # Between debris, the ground has patterns of its own.
    contrast = material.contrast if material.structure.is_debris else material.contrast.without(crossing)
    return replace(material, ground=ground, contrast=contrast).with_substances(coats)
