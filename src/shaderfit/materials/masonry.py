"""The stones of a rough wall, made whole again after training.

No stone of the material has the outline of one in the photograph, so the loss prefers to blur them all: it
softens the joints, closes them here and there with noise, and flattens the facets. Held in training, it does
the same with marks. Under another light, such stones run together.
"""

import math
from dataclasses import replace

from .design import KEPT
from .model import Material, Structure, Sum
from .stones import FACETS

# Unsquared stones have lost their corners, and some are smaller than their places.
_HEWN = Sum({"form.w": 1.6, "tones.y": 0.3})
# They keep at most this much of their trained chipping, which leaves their joints open, and so many pixels of
# softness.
_RAGGED, _CRISP = 0.18, 1.5
# The facets and the heights of squared stones, as shares of their width.
_SQUARED = Sum({"form.z": 0.07, "tones.z": 0.02})
# Courses are of such stones, and not of bricks, if their kind is this rugged and their widths this uneven.
_RUGGED, _UNEVEN = 0.5, 0.3


def hewn(material: Material, rugged: float) -> Material:
    """With facets on each stone, and a crisp joint all round it. ``rugged`` is that of the picture's kind."""
    if (structure := material.structure) is None or structure.joint is None:
        return material
    if structure.is_masonry:
        chips = structure.chipping.without(_HEWN.terms)
        chips *= _RAGGED / max(math.hypot(*chips.terms.values()), _RAGGED)
        softness = min(structure.softness, _CRISP * material.pixel / structure.pieces.size)
        facets = Sum({plane: structure.bulge.terms[plane] for plane in _SQUARED.terms}) * KEPT
        # A slant that all the stones share only imitates the sun's shadows.
        relief = structure.relief.without(["form.x", "form.y"])
        structure = replace(structure, chipping=_HEWN + chips, softness=softness, relief=relief)
        structure = _raised(structure, facets)
    elif rugged > _RUGGED and structure.pieces.inputs.get("uneven", (0.0, 0.0))[1] > _UNEVEN:
        structure = replace(structure, pieces=structure.pieces.given(facets=FACETS))
        structure = _raised(structure, _SQUARED * (100 * structure.width))
    return replace(material, structure=structure)


def _raised(structure: Structure, least: Sum) -> Structure:
    relief = structure.relief
    terms = {plane: max(relief.terms.get(plane, 0.0), weight) for plane, weight in least.terms.items()}
    return replace(structure, relief=replace(relief, terms={**relief.terms, **terms}))
