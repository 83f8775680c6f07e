"""Names for substances: their matter's, or else from their colour and the form of their outlines."""

from collections import Counter
from collections.abc import Mapping, Sequence

from .matters import MATTERS, hsv
from .model import Material, Substance, source

# Where each hue ends, in degrees.
_HUES = (
    (12, "red"),
    (42, "orange"),
    (64, "yellow"),
    (155, "green"),
    (195, "teal"),
    (255, "blue"),
    (335, "purple"),
    (360, "red"),
)
# What a substance looks like whose level mostly follows a field, by the field's name or the plane's.
_FORMS = {
    **dict.fromkeys(("streaks", "fibres", "swell", "strands", "locks"), "streaks"),
    **dict.fromkeys(("veins", "creases"), "veins"),
    **dict.fromkeys(("cracks.x", "furrows.x", "ledges.z"), "cracks"),
    **dict.fromkeys(("cracks", "furrows", "ledges"), "flakes"),
    **dict.fromkeys(("grit", "sand", "chips"), "specks"),
    **dict.fromkeys(("stones", "pebbles", "bits"), "chips"),
    **dict.fromkeys(("stalks", "twigs", "needles", "sticks", "blades"), "strands"),
    **dict.fromkeys(("rings", "ripples", "bands"), "bands"),
    **dict.fromkeys(("bevel", "form"), "edges"),
    "motif": "pattern",
    "knots": "knots",
}
_PIECES = {"courses": "bricks", "parquet": "boards"}
# Noise finer than this many of the photograph's pixels makes specks.
_SPECK = 10.0


def names_of(material: Material, deviations: Mapping[str, float], leafy: bool = False) -> list[str]:
    """For each substance. ``deviations`` are the planes'. On ``leafy`` ground, blots are leaves."""
    base, names = material.substances[0], ["base"]
    for each in material.substances[1:]:
        form, word = _form(material, each, deviations), _color_word(each.color)
        form = "leaves" if leafy and form in ("patches", "specks", "chips") else form
        shade = "light" if sum(each.color) > sum(base.color) else "dark"
        words = (shade, word) if word == _color_word(base.color) else (word, shade)
        options = [f"{first}_{form}" for first in words]
        # Brown stones are no soil.
        if each.name in MATTERS and (form != "stones" or MATTERS[each.name].is_coat):
            options = [each.name]
        names.append(next((name for name in options if name not in names), f"{options[0]}_{len(names)}"))
    return names


def _form(material: Material, each: Substance, deviations: Mapping[str, float]) -> str:
    sizes, shares = {item.name: item.size for item in material.fields}, Counter[str]()
    for plane, weight in (each.level.terms if each.level else {}).items():
        stem = source(plane).rstrip("0123456789")
        if stem == "tones":
            form = _piece_word(material)
        elif stem in ("n", "swirls", "flow"):
            form = "specks" if sizes[source(plane)] < _SPECK * material.pixel else "patches"
        else:
            # Where thin lines are missing, what is left lies in patches.
            form = _FORMS.get(f"{stem}.{plane[-1]}", _FORMS[stem])
            form = "patches" if weight < 0 and form in ("veins", "cracks", "strands") else form
        shares[form] += (weight * deviations[plane]) ** 2  # type: ignore[assignment]
    return shares.most_common(1)[0][0] if shares else "patches"


def _piece_word(material: Material) -> str:
    assert material.structure is not None
    kind, aspect = material.structure.pieces.kind, material.structure.aspect
    if material.structure.is_foliage:
        return "leaves"
    if (
        kind == "courses"
        and material.structure.pieces.size
        < 20 * material.pixel
        < aspect * material.structure.pieces.size / 10
    ):
        return "stripes"
    if kind == "courses" and not 1.3 < aspect < 6:
        return "tiles" if aspect < 6 else "boards"
    return (
        "tiles"
        if kind == "cells" and "irregular" not in material.structure.pieces.inputs
        else _PIECES.get(kind, "stones")
    )


def _color_word(color: Sequence[float]) -> str:
    hue, saturation, value = hsv(color)
    if saturation < 0.14 or saturation * value < 0.05:
        return "white" if value > 0.75 else "black" if value < 0.2 else "grey"
    word = next(word for end, word in _HUES if hue <= end)
    if word == "orange" and (value < 0.65 or saturation < 0.45):
        return "brown" if value < 0.65 else "beige"
    if word == "yellow" and (value < 0.55 or saturation < 0.35):
        return "olive" if value < 0.55 else "beige"
    return "pink" if word == "red" and saturation < 0.45 and value > 0.65 else word
