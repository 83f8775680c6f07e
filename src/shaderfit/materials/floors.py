"""How far training may go from what a design starts with, where the loss cannot see it well."""

from torch import Tensor

from .design import KEPT, Design
from .knots import PLANES
from .model import Material, Structure, Sum
from .pieces import Pieces

# Located pieces keep this share of their measured differences in tone, unless those are under the second.
# A window holds too few of them to show that.
_TONES_KEPT, _FAINT_TONES = 0.8, 0.02
# Their joints keep this share of their measured width, less so many pixels of blur. Chips would otherwise
# stand in for half of it, and `joint_width` would not move those. Between boards they also grow no wider.
_WIDTH_KEPT, _BLURRED_JOINT = 0.9, 1.0
# The line around a dead leaf has at most this share of its first width. More would paint its shadow.
_AROUND_LEAVES = 0.5


def set_floors(bounds: Tensor, places: Material, design: Design) -> list[int]:
    """Narrow the numbers' ``bounds``, given each one's index in ``places``. Returns the terms to keep."""
    kept = []

    def hold(indices: Sum, floors: Sum) -> None:
        for plane in floors.terms.keys() & indices.terms.keys():
            index, floor = int(indices.terms[plane]), floors.terms[plane]
            bounds[int(floor < 0), index] = floor
            if abs(floor) > 1e-6:
                kept.append(index)

    hold(places.ground, design.crags)
    if (structure := places.structure) is not None:
        hold(structure.relief, design.floors)
        if structure.joint is not None:
            bounds[1, structure.joint.rise] = min(design.floors.constant, -1e-9)
            assert design.pieces is not None
            _bound_joints(bounds, structure, design.pieces, design.material.pixel)
    for each, first in zip(places.substances, design.material.substances, strict=True):
        if design.located and (spread := first.tone.terms.get("tones.x", 0.0)) > _FAINT_TONES:
            hold(each.tone, Sum({"tones.x": _TONES_KEPT * spread}))
        if design.pieces is not None and design.pieces.structure.withered:
            hold(each.tone, Sum({"form.w": _TONES_KEPT * first.tone.terms["form.w"]}))
        hold(each.tone, Sum({plane: first.tone.terms.get(plane, 0.0) for plane in PLANES}) * _TONES_KEPT)
        hold(each.redder, first.redder * _TONES_KEPT)
        hold(each.bluer, first.bluer * _TONES_KEPT)
        # Things stay on top of the ground, and other substances above the joints.
        if least := KEPT * first.rise or design.floors.constant / 2:
            bounds[0, each.rise] = least
    # Other heights are measured from the base's.
    bounds[:, places.substances[0].rise] = 0.0
    return kept


def _bound_joints(bounds: Tensor, places: Structure, pieces: Pieces, pixel: float) -> None:
    first = pieces.structure
    blur = _BLURRED_JOINT * pixel / first.pieces.size
    if pieces.layout.located:
        bounds[0, places.joint_width] = max(first.joint_width - blur, 0.0) * _WIDTH_KEPT
    if pieces.layout.wooden:
        bounds[1, places.joint_width] = first.joint_width + blur / 2
    if first.withered:
        bounds[1, places.joint_width] = _AROUND_LEAVES * first.joint_width
        bounds[1, places.softness] = _AROUND_LEAVES * first.softness
