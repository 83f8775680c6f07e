"""From what the user gave as a target to a ``Target``: maps, mask and alpha."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError, suggestion
from ..io.images import Encoded, as_image, sets
from .problem import Options
from .target import MAP_OUTPUTS, Target, area_resize

_MAPS = ("color", *MAP_OUTPUTS)
# Keys that also say how a map is stored, for files whose names do not.
_STORED_AS = {"normal_gl": "normal", "normal_dx": "normal", "arm": "roughness", "orm": "roughness"}


def read_target(
    target: Any, mask: Any = None, device: torch.device | str = "cpu", options: Options | None = None
) -> Target:
    """Check and convert a picture, or a mapping of maps. A fit has cut it to its crop or corners already."""
    given, options = named_maps(target), options or Options()
    planes = {name: _read(name, key, value).to(device) for name, (key, value) in given.items()}
    if "roughness" in given and "metalness" not in given and stored_as(*given["roughness"]) in ("arm", "orm"):
        planes["metalness"] = _read("metalness", *given["roughness"]).to(device)
    first = next(iter(planes))
    height, width = planes[first].shape[1:]
    maps = {
        name: resized_like(planes[name], width, height, f"{name} map") for name in planes if name != "color"
    }
    weight = None if mask is None else read_mask(mask, width, height).to(device)
    alpha, translucent = None, False
    if first == "color":
        image, opacity = planes["color"][:3], planes["color"][3:].clamp(0, 1)
        translucent = bool(opacity.min() < 1)
        if options.alpha == "match":
            alpha = opacity
        elif translucent:
            weight = opacity if weight is None else weight * opacity
    elif options.alpha == "match":
        raise ShaderfitError("alpha='match' fits the alpha of the colour map, but there is none")
    else:
        image = 0.5 + 0.5 * maps["normal"] if first == "normal" else maps[first].repeat(3, 1, 1)
    whole = Target(image, weight, (width, height), alpha, maps, first == "color", translucent)
    whole = _cleared(whole)
    if whole.weight is not None and not whole.weight.max() > 0:
        cause = "the target is fully transparent" if mask is None else "the mask hides every pixel"
        raise ShaderfitError(f"{cause}, so there is nothing to fit")
    parts = whole.image, whole.weight, whole.alpha, *whole.maps.values()
    if not all(math.isfinite(part.sum()) for part in parts if part is not None):
        raise ShaderfitError("the target has pixels that are NaN or infinite; hide them with a mask")
    return whole


def drawable(target: Target, outputs: Collection[str], shader: str) -> tuple[Target, list[str]]:
    """The target for a shader with these outputs, and a note of what that leaves out."""
    maps = {name: planes for name, planes in target.maps.items() if MAP_OUTPUTS[name] in outputs}
    lacking = [name for name in target.maps if name not in maps]
    # Most sets have a metalness, and most shaders do not.
    if lacking and (lacking != ["metalness"] or not (maps or target.colored)):
        raise ShaderfitError(
            f"the target has a {lacking[0]} map, but {shader} has no output named "
            f"'{MAP_OUTPUTS[lacking[0]]}'; leave the map out, or use shaderfit material"
        )
    notes = [f"The shader has no {n}, so that map was left out." for n in lacking if target.maps[n].any()]
    return replace(target, maps=maps) if lacking else target, notes


def named_maps(target: Any) -> dict[str, tuple[str, Any]]:
    """Each map by name, the colour first, with the key that it was given under."""
    if not isinstance(target, Mapping):
        return {"color": ("color", target)}
    found: dict[str, tuple[str, Any]] = {}
    for key, value in target.items():
        name = _STORED_AS.get(key, key)
        if name not in _MAPS:
            known = suggestion(str(key), _MAPS) or f"; the maps are {', '.join(_MAPS)}"
            raise ShaderfitError(f"a target has no map named {key!r}{known}")
        if name in found:
            raise ShaderfitError(f"the {name} map is given twice, as '{found[name][0]}' and as '{key}'")
        if value is not None:
            found[name] = key, value
    if not found:
        raise ShaderfitError(f"the target holds no map; give any of {', '.join(_MAPS)}")
    return {name: found[name] for name in _MAPS if name in found}


def stored_as(key: str, image: Any) -> str:
    """The key of a map, made more exact if the name of its file tells a convention or a packing."""
    file = image.name if isinstance(image, Encoded) and isinstance(image.content, bytes) else image
    role = sets.role(Path(file)) if isinstance(file, str | PathLike) else None
    return role if role is not None and _STORED_AS.get(role) == key else key


def _read(name: str, key: str, value: Any) -> Tensor:
    if name == "color":
        return _single(as_image(value), "target")
    planes = _single(as_image(value, f"the {name} map", convert=False), f"{name} map")[:3]
    stored = stored_as(key, value)
    if name == "metalness":  # Blue in a pack, and the same in a grey picture.
        return planes[2:].clone()
    if name != "normal":
        return planes[1:2].clone() if stored in ("arm", "orm") else planes.mean(0, keepdim=True)
    # Floats may hold the vectors themselves, which no map from 0 to 1 can be mistaken for.
    vectors = planes.clone() if planes.nan_to_num().min() < -0.05 else 2 * planes - 1
    if stored == "normal_dx":
        vectors[1] *= -1
    if not vectors[2].cpu().nanmedian() > 0.1 or torch.equal(planes[0], planes[2]):
        raise ShaderfitError("the normal map is not one: in tangent space, a flat surface is (128, 128, 255)")
    return vectors / vectors.square().sum(0).sqrt().clamp(min=1e-6)


def _cleared(target: Target) -> Target:
    """Zero under what is hidden, where a file may hold anything, even NaN."""
    image, maps = target.image, target.maps
    if target.weight is not None:
        shown = target.weight > 0
        image, maps = image.where(shown, 0.0), {name: map.where(shown, 0.0) for name, map in maps.items()}
    if target.alpha is not None:
        image = image.where(target.alpha > 0, 0.0)
    return replace(target, image=image, maps=maps)


def _single(image: Tensor, name: str) -> Tensor:
    if math.prod(image.shape[:-3]) != 1:
        raise ShaderfitError(
            f"the {name} is a batch of shape {tuple(image.shape[:-3])}; fit takes one image at a time"
        )
    return image.detach().reshape(image.shape[-3:]).float()


def read_mask(mask: Any, width: int, height: int) -> Tensor:
    """White and opaque is 1."""
    rgba = _single(as_image(mask, name="mask"), "mask")
    shown = rgba[:3].mean(0, keepdim=True) * rgba[3:]
    if not (math.isfinite(shown.sum()) and shown.min() >= 0):
        raise ShaderfitError("the mask must hold finite weights that are not negative")
    return resized_like(shown, width, height, "mask")


def resized_like(planes: Tensor, width: int, height: int, name: str) -> Tensor:
    """What has another size than the target, but the same shape, is resized."""
    rows, columns = planes.shape[1:]
    if (columns, rows) == (width, height):
        return planes
    if abs(columns * height - rows * width) > max(columns, rows, width, height):
        raise ShaderfitError(f"the {name} is {columns} × {rows}, but the target is {width} × {height}")
    return area_resize(planes, width, height)
