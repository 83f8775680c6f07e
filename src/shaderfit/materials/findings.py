"""What the report says of a material's light, and of which maps were seen and which are a guess."""

from collections.abc import Iterator

from ..fitting.model.lighting import Light
from .preparation import Prepared

_SIDES = ("right", "top right", "top", "top left", "left", "bottom left", "bottom", "bottom right")
# With this share of the light, the sun shows the relief.
_SUNNY = 0.4


def findings(prepared: Prepared, light: Light, colored: bool) -> Iterator[str]:
    picture, sunny = prepared.picture, light.sun >= _SUNNY
    side = _SIDES[round(light.azimuth / 45) % len(_SIDES)]
    uneven = ", and an uneven exposure" * any(light.exposure)
    if light.flash:
        yield f"Light: a flash{uneven}."
    elif sunny:
        warm = " a low, warm sun at" * (light.warmth > 0)
        yield f"Light: {light.sun:.0%} from{warm} the {side} and the rest from the sky{uneven}."
    elif light.shades:
        yield f"Light: soft, mostly from the sky{uneven}."
    if light.shade is not None:
        yield "A shadow falls across it, and was taken out."
    if picture.kind is not None and picture.kind.name:
        yield f"It looks like {picture.kind.name}."
    sources = {
        "colour": ("with the light taken out" if light.shades else "as given") if colored else None,
        "height": "from the shading" if sunny else None,
        "roughness": "from the highlight" if prepared.highlight else None,
        "metalness": "from the highlight's colour" if light.flash and picture.maps.metalness.any() else None,
    } | dict.fromkeys(picture.given, "from its map")
    if seen := [f"the {name} {source}" for name, source in sources.items() if source]:
        yield f"Seen: {', '.join(seen)}."
    if guessed := [f"the {name}" for name, source in sources.items() if not source]:
        yield f"A guess: {', '.join(guessed)}."
    if prepared.blurred:
        yield "The photograph is blurred, so it was read at a smaller size and its finest detail is invented."
