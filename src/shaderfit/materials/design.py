"""A material as training takes it: open to every plane, with the units of its numbers and what holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from torch import Tensor

from .joints import Joints
from .model import GRAIN, Field, Material, Step, Substance, Sum, source, with_sums
from .picture import Picture
from .pieces import Pieces
from .planes import BEVELS
from .priors import Relief
from .unknowns import Units

# Where no map shows it, training keeps at least this share of the pieces' first relief.
_KEPT = 0.7
# With their bevels, joints lie about this many times as deep as their own substance does.
_DEPTH_IN_RISES = 2.3
# In scans, their albedo is up to this much paler beside the faces' than a photograph shows.
_SHADED = 1.15
# In widths of loose pieces: the broadest noise and the largest other feature that lie within one, and the
# finest noise that takes in several.
_MOTTLE, _SPECK, _REGION = 0.4, 0.12, 4.0
# In pixels: the finest noise of which half shows, in a colour and in a slope. Creases are this much finer.
_FINEST, _FINEST_RELIEF, _CREASED = 1.0, 2.1, 0.6


@dataclass(frozen=True, eq=False)
class Design:
    """Attributes:
    shares: The mean that each substance's mask should have, but for the base's.
    regions: Where the picture shows each substance.
    palettes: Colours ``(N, 3)`` of each region, which its substance's marks keep to.
    relief: What its slopes are held near.
    floors: The least relief that the pieces keep, with the least depth of their joints as its constant.
    joints: What else holds them, if they have any and no map shows it.
    octaves: The noises of every size.
    """

    material: Material
    units: Units
    shares: tuple[float, ...]
    regions: tuple[Tensor, ...]
    palettes: tuple[Tensor, ...]
    pieces: Pieces | None
    relief: Relief
    floors: Sum
    joints: Joints | None
    octaves: tuple[Field, ...]

    @property
    def located(self) -> bool:
        """Whether it has pieces that were found in the picture, and not guessed."""
        return self.pieces is not None and self.pieces.layout.located


def opened(material: Material, picture: Picture, deviations: Mapping[str, float]) -> Material:
    """With a term for every plane that varies, in every sum that may use it."""
    planes, structure = [plane for plane, size in deviations.items() if size > 0.01], material.structure
    fields = {each.name for each in material.fields}
    matter = Sum({plane: 0.0 for plane in planes if source(plane) in fields})
    shapes = Sum({plane: 0.0 for plane in planes if source(plane) not in fields})
    both, shaded = matter + shapes, tuple[str, ...]()
    if picture.light.shades and structure is not None and structure.pieces.kind == "scatter":
        # In the colour, a piece's depth in the pile would stand for the shadow that it lies in.
        # So would a stone's dome for its shading, in its marks too.
        shaded = ("form.w", "form.x", *BEVELS) * structure.is_heap
        both = both.without(("form.w", *BEVELS[1:], *shaded))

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
        structure = replace(structure, relief=structure.relief + shapes, chipping=chipping)
    material = replace(
        material, structure=structure, ground=material.ground + matter, contrast=material.contrast + both
    )
    return _seamless(material)


def _seamless(material: Material) -> Material:
    """What starts anew in each piece would leave a seam along the middle of the joints."""
    if (structure := material.structure) is None or not structure.is_jointed:
        return material
    own = {plane for each in material.fields if each.at == GRAIN for plane in each.planes}
    joint = with_sums(structure.joint, lambda each, _: each.without(own))
    return replace(material, structure=replace(structure, joint=joint), ground=material.ground.without(own))


def resolved(material: Material) -> Material:
    """Without the noise that the photograph's pixels hardly show.

    Training would give it large weights, which come out in full as a harsh pattern in a larger render.
    """
    pixel, noises = material.pixel / material.zoom, [each for each in material.fields if each.kind == "noise"]
    sizes = {
        plane: each.size / pixel * (_CREASED if plane[-1] == "w" else 1)
        for each in noises
        for plane in each.planes
    }

    def seen(each: Sum, step: Step) -> Sum:
        least = _FINEST_RELIEF if step.unit == "height" else _FINEST
        return each.without({plane for plane, size in sizes.items() if size < least})

    return with_sums(material, seen)


def piecewise(material: Material) -> Material:
    """Without the patterns that would run on from one loose piece to the next, as if they were glass."""
    assert material.structure is not None
    width, heap = material.structure.width, material.structure.is_heap

    def crosses(field: Field) -> bool:
        if field.kind == "noise":
            return _MOTTLE * width < field.size <= _REGION * width
        # Among leaves, a long and thin thing is a stalk.
        return bool(field.size * (field.inputs.get("slender", 1.0) if heap else 1.0) > _SPECK * width)

    crossing = {plane for each in material.fields if crosses(each) for plane in each.planes}
    return replace(
        material, substances=with_sums(material.substances, lambda each, _: each.without(crossing))
    )


def floors_of(material: Material, picture: Picture) -> Sum:
    """Under soft light, paint would otherwise take the place of the pieces' relief."""
    structure = material.structure
    if structure is None or structure.joint is None or "height" in picture.given:
        return Sum()
    pile = ("form.w", "form.x", *BEVELS) if structure.is_heap else ("form.w",)
    planes = pile if structure.pieces.kind == "scatter" else BEVELS
    # A bevel that starts level may fall towards the joints, but not rise.
    kept = {plane: structure.relief.terms.get(plane, 0.0) or -1e-9 for plane in planes}
    return Sum(kept, structure.joint.rise) * _KEPT


def joints_of(floors: Sum, picture: Picture, pieces: Pieces | None) -> Joints | None:
    if pieces is None or pieces.joints is None or not floors.constant:
        return None
    joints, faces = (float(picture.maps.color[:, each].mean()) for each in (pieces.joints, pieces.faces))
    palest = max(_SHADED * joints / max(faces, 0.02), 1.0)
    return Joints(-0.01 * _DEPTH_IN_RISES * floors.constant, palest, pieces.layout.located)


def unit_sizes(material: Material, picture: Picture) -> dict[str, float]:
    """For each unit that the model names, a change that is about as visible as any other's."""
    pixels = picture.maps.color[:, picture.shown]
    grey = float(pixels.mean()) + 0.02
    contrast = (float(pixels.mean(0).std(correction=0)) + 0.002) / grey
    of_one_hue = pixels.mean(0) * (pixels.mean(1) / pixels.mean().clamp(min=1e-3))[:, None]
    chroma = (float((pixels - of_one_hue).std(1, correction=0).mean()) + 0.001) / grey
    slope, mapped = 100 * (picture.tilt + 0.002) / picture.rows, "roughness" in picture.given
    sizes = dict.fromkeys(("level", "outline", "coverage"), 4.0) | {"contrast": 2.0, "share": 1.0}
    sizes |= {"tone": contrast, "color": 2.4 * contrast, "chroma": 2.4 * chroma}
    sizes |= {"height": slope, "relief": slope, "step": 4 * slope, "follows": 0.3 / slope}
    sizes |= {
        "gloss": 0.1
        if mapped
        else 0.2 * float(picture.maps.roughness.mean()) ** 2 * (picture.light.flash > 0),
        "roughness": 0.1,
        "mean roughness": 0.1 * mapped,
    }
    if material.structure is not None:
        width = material.structure.pieces.size * picture.rows
        sizes |= {"joint": 0.02 + 2.0 / width, "chipping": 0.4, "relative": 1.0}
    return sizes
