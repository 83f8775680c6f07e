"""A first estimate of a photograph's sun, and of the maps that are not given."""

import math
from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor

from ..fitting.model.lighting import Light, Maps, Window, to_linear, to_srgb
from ..fitting.photo.flash import Flash
from .highlight import steepest_tilt, without_flash
from .kinds import Kind, Recogniser
from .picture import Photo, Picture
from .ribs import ribs_of
from .shading import Evidence, evidence_of, height_from, mean_tilt, outward_share
from .warmth import without_warmth

# A highlight wider than that of this roughness cannot be told from the flash's fall-off.
WIDEST_HIGHLIGHT = 0.8
# Under this roughness a highlight is so small that it can lie in a joint, or be lost in white.
_GLAZED = 0.3
# From this sunniness, a hue that follows the shading may be the sun's.
_SUNLIT = 0.9
# A warm sun is a low one: the warmest has about half of the usual elevation.
_LOWER = 0.75
# Bare metal has at most this saturation, and at least this lightness. Anything else is rust or paint.
_GREY, _BRIGHT = 0.16, 0.3


def read(
    photo: Photo,
    given: Mapping[str, Tensor],
    lit: bool,
    light: Light,
    flash: Flash | None,
    recogniser: Recogniser | None,
) -> Picture:
    """``light`` is the flash's, or else has only the exposure and a shade."""
    even, rows = photo.color if flash is None else without_flash(photo.color, flash), photo.color.shape[1]
    blank, daylit = torch.zeros_like(even[:1]), lit and flash is None
    kind = recogniser(even) if recogniser else None
    even, warmth, evidence = _in_white_light(even, kind, daylit)
    metalness = given.get("metalness", blank + _metalness(even, kind, flash))
    may_be_ribbed = daylit and "height" not in given and not (kind and kind.form == "bricks")
    ribs = ribs_of(even) if may_be_ribbed else None
    if not daylit:
        evidence = replace(evidence.sunless(), outward=outward_share(even, flash.light) if flash else None)
    elif ribs is not None:
        evidence = ribs.lit(evidence)

    if "height" in given:
        tilt = shaded = float(mean_tilt(given["height"] * rows))
    elif ribs is not None or kind is None:
        tilt = shaded = (ribs or evidence).tilt
    else:
        tilt = kind.tilt(shaded := evidence.tilt)
        evidence = evidence.with_relief(tilt)
    steepest = math.inf if flash is None or "height" in given else steepest_tilt(photo, flash)
    tilt, shaded = min(tilt, steepest), min(shaded, steepest)

    if daylit:
        # What a metal shows is the sky, whatever the sun does.
        mirrors = "metalness" not in given and metalness.mean() > 0.5
        daylight = (evidence.sunless() if mirrors else evidence).daylight()
        light = replace(daylight, exposure=light.exposure, shade=light.shade)
    height = given["height"] if "height" in given else height_from(even, light, tilt) / rows
    roughness = given.get("roughness", blank + _roughness(evidence, kind, flash, tilt))
    maps = Maps(even, height, roughness, metalness)
    light = _dimmed(light, photo.color, float(roughness.mean())) if daylit else light
    paint = 1.0
    if lit:
        maps = maps._replace(color=_albedo(maps, light if daylit else Light(sky=1.0, glare=0.0)))
        light = replace(light, warmth=warmth, elevation=light.elevation * math.exp(-_LOWER * warmth))
        paint = ribs.paint if ribs else evidence.paint * (kind.paint if kind else 1.0)
    return Picture(
        photo,
        maps,
        frozenset(given),
        light,
        even,
        tilt,
        shaded,
        paint,
        steepest=steepest,
        ribbed=ribs is not None,
        kind=kind,
    )


def _in_white_light(color: Tensor, kind: Kind | None, daylit: bool) -> tuple[Tensor, float, Evidence]:
    """Without a warm sun's hue; that warmth; and the evidence of what is left."""
    evidence = evidence_of(color)
    if not daylit or evidence.sunniness <= _SUNLIT or (kind and kind.form in ("polished", "metal")):
        return color, 0.0, evidence
    color, warmth = without_warmth(color)
    return color, warmth, evidence_of(color) if warmth else evidence


def _dimmed(light: Light, color: Tensor, roughness: float) -> Light:
    """With no more glare than the darkest channel has room for. Cameras deepen the blacks."""
    blank = torch.zeros(1, 2, 2, device="cpu")
    veil = float(light.radiance(Maps(blank, blank, blank + roughness, blank), Window(2, 2)).mean())
    darkest = float(to_linear(color.amin(0).flatten()[::7].cpu().quantile(0.1)))
    return replace(light, glare=min(1.0, 0.6 * darkest / veil))


def _albedo(maps: Maps, light: Light) -> Tensor:
    """The colour with the estimated shading and the light's reflection taken out."""
    window, blank = Window(maps.color.shape[2], maps.color.shape[1]), torch.zeros_like(maps.height)
    black, white = (
        light.radiance(maps._replace(color=blank + grey, metalness=blank), window) for grey in (0, 1)
    )
    seen = to_linear(maps.color)
    # The estimated height follows the paint too, so only part of its shading is believed.
    shade = (white - black).mean() * ((white - black) / (white - black).mean()) ** 0.5
    return to_srgb((seen - black.mean()).clamp(min=0.3 * seen) / shade).clamp(0, 1)


def _metalness(color: Tensor, kind: Kind | None, flash: Flash | None) -> Tensor | float:
    """A flash shows a coloured metal. Without one, the grey parts of what looks like metal are bare."""
    if flash is not None:
        return flash.metalness
    if kind is None or kind.form != "metal":
        return 0.0
    least, most = color.aminmax(dim=0)
    bare = (most - least < _GREY * most) & (most.mean() > _BRIGHT)
    return 1.0 * bare if bare.float().mean() > 0.5 else 0.0


def _roughness(evidence: Evidence, kind: Kind | None, flash: Flash | None, tilt: float) -> float:
    """Without a highlight it is a guess, from the kind and from whether the surface is calm somewhere."""
    if flash is None:
        evident = min(max(0.98 + 0.085 * math.log(evidence.calm + 0.001), 0.45), 0.75)
        return evident if kind is None else kind.roughness(evident)
    if flash.roughness >= WIDEST_HIGHLIGHT and kind and kind.mean_roughness < _GLAZED:
        return kind.roughness(WIDEST_HIGHLIGHT)
    # Slopes that the height has widen the highlight too.
    slopes = min(1.3 * tilt**2, 0.5 * flash.roughness**4)
    return min(float((flash.roughness**4 - slopes) ** 0.25), WIDEST_HIGHLIGHT)
