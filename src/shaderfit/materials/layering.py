"""A picture's substances from the bottom up: where each shows, what it is, and how rough and metallic."""

from dataclasses import dataclass, replace
from statistics import fmean

import torch
from torch import Tensor

from ..fitting.model.lighting import Light, Maps, Window, to_srgb
from .matters import MATTERS, Matter, matters_of
from .model import Substance
from .picture import Picture
from .pieces import Pieces, hides_joints, is_fringe
from .regions import regions

# From this share of the light, the sun casts shadows that would pass for a substance.
_SHADOWING = 0.6
# Where the roughness is a guess, this share of it is the matter's and the rest the kind's.
_OWN = 0.7
# What a coat lies on must show on this share of the picture to be the base.
_SHOWING = 0.05
# Steel is no brighter than this.
_BRIGHTEST = 0.78
_METAL, _PLASTER = MATTERS["metal"], MATTERS["plaster"]


@dataclass(frozen=True, eq=False)
class Layer:
    """Attributes:
    name: ``"base"``, that of its matter, or else a number that stands in for one.
    is_bare: Whether it is taken for bare metal, though the picture could as well show grey paint.
    """

    name: str
    region: Tensor
    roughness: float
    metalness: float
    over_joints: bool
    is_bare: bool


def layers_of(picture: Picture, pieces: Pieces | None) -> list[Layer]:
    """The largest is the base, unless it hides the joints, or is a coat on a known matter."""
    albedo, faces = picture.maps.color, picture.shown if pieces is None else pieces.faces
    metal = [picture.maps.metalness] * ("metalness" in picture.given)
    found = regions(albedo, faces, metal, picture.light.sun > _SHADOWING, picture.borne)
    found[1:] = [region for region in found[1:] if pieces is None or not is_fringe(pieces, region)]
    hidden = [pieces is not None and hides_joints(picture, pieces, region) for region in found]
    matters = _matters(picture, pieces, found, hidden)
    shares = [float(region.sum() / faces.sum()) for region in found]
    order = list(range(len(found)))
    if matters[0] is not None and matters[0].is_coat:
        under = [
            each is not None and not each.is_coat and shares[i] > _SHOWING for i, each in enumerate(matters)
        ]
        order.sort(key=under.__getitem__, reverse=True)
    order.sort(key=hidden.__getitem__)
    roughnesses = _roughnesses(picture, found, matters, shares)
    layers = []
    for place, index in enumerate(order):
        matter, region = matters[index], found[index]
        name = "base" if place == 0 else f"substance{place}" if matter is None else matter.name
        metalness = metalness_within(picture, region)
        bare = matter is _METAL and metalness == 0
        layers.append(Layer(name, region, roughnesses[index], metalness, hidden[index] and place > 0, bare))
    return layers


def metalness_within(picture: Picture, region: Tensor) -> float:
    """A guess is all or nothing."""
    mean = float(picture.maps.metalness[0, region].mean())
    return mean if "metalness" in picture.given else float(round(mean))


def bared(substance: Substance, light: Light) -> Substance:
    """As metal, and as bright as before under the light. Trained as metal, it would grow pale marks."""
    blank = torch.zeros(1, 2, 2, device="cpu")
    color, roughness = blank.new_tensor(substance.color)[:, None, None], substance.roughness.constant
    if light.shades:
        dull, white = (
            light.radiance(Maps(blank + albedo, blank, blank + roughness, blank + metal), Window(2, 2))
            for albedo, metal in ((color, 0.0), (1.0, 1.0))
        )
        color = to_srgb(dull / white)
        color = color * min(1.0, _BRIGHTEST / float(color.max()))
    return replace(substance, color=tuple(color.mean((1, 2)).tolist()), metalness=1.0)


def _matters(
    picture: Picture, pieces: Pieces | None, found: list[Tensor], hidden: list[bool]
) -> list[Matter | None]:
    """A map or a flash says what is metal. Leaves are named as leaves."""
    if pieces is not None and pieces.structure.is_foliage:
        return [None] * len(found)
    colors = [picture.maps.color[:, region].mean(1).tolist() for region in found]
    matters = matters_of(colors, picture.borne)
    if "metalness" in picture.given or picture.light.flash:
        shiny = [metalness_within(picture, region) > 0.5 for region in found]
        matters = [None if each is _METAL else each for each in matters]
        if any(shiny) and not all(shiny):
            matters[shiny.index(True)] = _METAL
    for index, color in enumerate(colors):
        if hidden[index] and _PLASTER.may_have(color) and _PLASTER not in matters:
            matters[index] = _PLASTER
    return matters


def _roughnesses(
    picture: Picture, found: list[Tensor], matters: list[Matter | None], shares: list[float]
) -> list[float]:
    """A flash shows their mean, and a map each one's own."""
    seen = [float(picture.maps.roughness[0, region].mean()) for region in found]
    if "roughness" in picture.given:
        return seen
    changes = [
        _OWN * (each.roughness - own) if each else 0.0 for each, own in zip(matters, seen, strict=True)
    ]
    mean = fmean(changes, shares) if picture.light.flash else 0.0
    return [min(max(own + change - mean, 0.5 * own), 1.0) for own, change in zip(seen, changes, strict=True)]
