"""How high pieces stand at the start, where no map says."""

from dataclasses import replace

from ..fitting.model.lighting import Window
from .mixing import mixed
from .model import Material, Sum
from .picture import Picture
from .pieces import Pieces
from .planes import Sheet
from .shading import mean_tilt

# The relief of pieces that are laid, of rough ones, and of a pile, in units of their depth.
_LAID = {"bevel.x": -0.5, "bevel.y": -0.25}
_ROUGH = {"bevel.x": -0.25, "bevel.y": -0.6, "form.z": 0.7, "tones.z": 0.15}
_PILE = {"form.x": 0.8, "form.z": 0.35, "form.w": 3.0}
_PILES = {"debris": _PILE, "scatter": _PILE | {"form.w": 4.5}, "foliage": _PILE | {"form.y": 0.15}}
# Between bulging stones, joints lie lower again by this share of their shoulders.
_UNDER_RIMS = 0.4
# Joints that can be located are mostly filled, and in scans about this share as deep as open ones.
_FILLED = 0.6
# The depth of an open gap, in its widths.
_OPEN = 1.3
# A polished or inlaid floor is ground down together with its joints, and keeps this share of that.
_FLUSH = 0.15
# The shares of their guessed depth and of their bulge that pieces may start with, and how far they may exceed
# the picture's contrast.
_DEPTHS = (*((share, 1.0) for share in (1.0, 0.65, 0.42, 0.27, 0.17)), (0.17, 0.5), (0.17, 0.2))
_MOST_CONTRAST = 1.2


def guessed_depth(picture: Picture, pieces: Pieces) -> float:
    """How far they stand over their joints, in hundredths of the picture's height."""
    structure = pieces.structure
    depth = structure.width * max(0.4 * picture.tilt, min(0.6 * structure.joint_width, 0.08), 0.02)
    gap = structure.width * structure.joint_width
    if pieces.layout.located:
        depth = _FILLED * min(depth, gap + 2.5 / picture.rows)
    depth = _OPEN * gap if pieces.is_gaping else depth
    return 100 * depth * (_FLUSH if picture.form == "polished" or pieces.is_inlaid else 1.0)


def guessed_relief(picture: Picture, pieces: Pieces) -> Sum:
    shapes = _PILES.get(pieces.structure.pieces.kind, _LAID if pieces.layout.located else _ROUGH)
    return Sum(shapes) * guessed_depth(picture, pieces)


def softened(material: Material, picture: Picture, sheet: Sheet) -> Material:
    """With pieces no deeper than the picture's contrast or highlight allows. The sheet is at half size."""
    structure = material.structure
    if structure is None or (joint := structure.joint) is None:
        return material
    bulge = Sum() if "height" in picture.given else structure.bulge
    rest = structure.relief.without(bulge.terms)

    def with_depth(share: float, bulging: float) -> Material:
        lower = replace(
            joint, rise=share * joint.rise + bulging * _UNDER_RIMS * bulge.terms.get("bevel.y", 0.0)
        )
        relief = rest * share + bulge * bulging
        return replace(material, structure=replace(structure, relief=relief, joint=lower))

    if picture.light.flash:
        raised, flat = (mixed(with_depth(share, share), sheet).maps.height for share in (1.0, 0.0))
        share = min(1.0, picture.steepest / (float(mean_tilt((raised - flat) / sheet.pixel)) + 1e-6))
        return with_depth(share, share)
    if not picture.light.sun:
        return with_depth(1.0, 1.0)
    window, light = Window(picture.columns // 2, picture.rows // 2), picture.light.evenly()
    maps, level = (mixed(with_depth(share, 0.0), sheet).maps for share in (1.0, 0.0))
    domes = mixed(with_depth(0.0, 1.0), sheet).maps.height - level.height if bulge.terms else 0.0
    for share, bulging in _DEPTHS:
        height = level.height.lerp(maps.height, share) + bulging * domes
        if (
            light.photograph(maps._replace(height=height), window).mean(0).std()
            <= _MOST_CONTRAST * picture.contrast
        ):
            break
    return with_depth(share, bulging)
