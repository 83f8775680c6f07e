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
from ..io.images import Encoded, as_image, sets, snapshot
from ..io.images import maps as pixels
from ..io.images.load import single
from .problem import Options
from .target import MAP_OUTPUTS, Target, area_resize

_KEYS = [key for key, kind in sets.KINDS.items() if kind.maps]
_CHANNELS = {"r": "red", "g": "green", "b": "blue", "a": "alpha"}


def read_target(
    target: Any, mask: Any = None, device: torch.device | str = "cpu", options: Options | None = None
) -> Target:
    """Check and convert a picture, or a mapping of maps. A fit has cut it to its crop or corners already."""
    options, planes, readings = options or Options(), {}, {}
    for key, value in named_maps(target).items():
        for name, (plane, how) in _read(key, value).items():
            if name not in planes:
                planes[name], readings[name] = plane.to(device), (key, value, how)
    first = next(iter(planes))
    height, width = planes[first].shape[1:]
    maps = {
        name: resized_like(planes[name], width, height, f"{name} map") for name in planes if name != "color"
    }
    if "normal" in maps:
        key, value, how = readings["normal"]
        others = [
            maps.get("height"),
            planes["color"][:3] if "color" in planes else None,
            maps.get("roughness"),
        ]
        seen = pixels.green_is_down(maps["normal"], (other for other in others if other is not None))
        if down := key == "normal_dx" if seen is None else seen:
            maps["normal"] = maps["normal"] * maps["normal"].new_tensor([1, -1, 1]).view(3, 1, 1)
        cause = (
            "its pixels show" if seen is not None else "its name says" if key.endswith(("_dx", "_gl")) else ""
        )
        cause = f"as {cause}" if cause else "which is a guess; give it as normal_dx if green points down"
        readings["normal"] = key, value, f"{how}green {'down' if down else 'up'}, {cause}"
    weight = None if mask is None else read_mask(mask, width, height).to(device)
    alpha, translucent = None, False
    if first == "color":
        image, opacity = planes["color"][:3], planes["color"][3:]
        translucent = bool(opacity.min() < 1)
        if options.alpha == "match":
            alpha = opacity.clamp(0, 1)
        elif translucent:
            weight = opacity.clamp(0, 1) * (1 if weight is None else weight)
    elif options.alpha == "match":
        raise ShaderfitError("alpha='match' fits the alpha of the colour map, but there is none")
    else:
        image = 0.5 + 0.5 * maps["normal"] if first == "normal" else maps[first].repeat(3, 1, 1)
    whole = Target(image, weight, (width, height), alpha, maps, first == "color", translucent)
    notes = [_note(name, *readings[name][1:]) for name in maps]
    whole = replace(_cleared(whole), notes=dict(zip(maps, notes, strict=True)))
    if whole.weight is not None and not whole.weight.max() > 0:
        cause = "the target is fully transparent" if mask is None else "the mask hides every pixel"
        raise ShaderfitError(f"{cause}, so there is nothing to fit")
    parts = whole.image, whole.weight, whole.alpha, *whole.maps.values()
    if not all(math.isfinite(part.sum()) for part in parts if part is not None):
        raise ShaderfitError("the target has pixels that are NaN or infinite; hide them with a mask")
    return whole


def drawable(target: Target, outputs: Collection[str], shader: str) -> tuple[Target, list[str]]:
    """The target for a shader with these outputs, and notes on how each map was read or why it was not."""
    maps = {name: planes for name, planes in target.maps.items() if MAP_OUTPUTS[name] in outputs}
    lacking = [name for name in target.maps if name not in maps]
    # Most sets have a metalness, and most shaders do not.
    if lacking and (lacking != ["metalness"] or not (maps or target.colored)):
        raise ShaderfitError(
            f"the target has a {lacking[0]} map, but {shader} has no output named "
            f"'{MAP_OUTPUTS[lacking[0]]}'; leave the map out, or use shaderfit material"
        )
    notes = [note for name, note in target.notes.items() if name in maps]
    notes += [f"The shader has no {n}, so that map was left out." for n in lacking if target.maps[n].any()]
    return replace(target, maps=maps) if lacking else target, notes


def named_maps(target: Any) -> dict[str, Any]:
    """The maps in the order of ``KINDS``, each under a key that is as exact as the name of its file."""
    if not isinstance(target, Mapping):
        return {"color": target}
    found: dict[str, Any] = {}
    for key, value in target.items():
        if key not in _KEYS:
            known = suggestion(str(key), _KEYS) or f"; the maps are {', '.join(_KEYS)}"
            raise ShaderfitError(f"a target has no map named {key!r}{known}")
        if value is None:
            continue
        exact = stored_as(key, value) if len(target) > 1 or key != "color" else key
        held = sets.KINDS[exact].maps.keys()
        for rival in (
            other
            for other in found
            if sets.KINDS[other].maps.keys() == held and not _is_same(found[other], value)
        ):
            raise ShaderfitError(f"the {next(iter(held))} map is given twice, as '{rival}' and as '{key}'")
        found[exact] = value
    if not found:
        raise ShaderfitError(f"the target holds no map; give any of color, {', '.join(MAP_OUTPUTS)}")
    if "color_height" in found:
        # Apart at once, since the rest of a fit takes a colour's alpha for its opacity.
        packed = snapshot(found.pop("color_height"), "target")
        color, stored = (packed.raster().upright().plain(convert=convert) for convert in (True, False))
        found.setdefault("color", replace(packed, content=color[..., : 3 if color.shape[2] > 2 else 1]))
        if stored.shape[2] in (2, 4):
            found.setdefault("height", replace(packed, content=stored[..., -1:]))
    return {key: found[key] for key in _KEYS if key in found}


def _is_same(first: Any, second: Any) -> bool:
    return first is second or (isinstance(first, str | PathLike) and first == second)


def stored_as(key: str, image: Any) -> str:
    """The key of a map, made more exact if the name of its file tells a convention or a packing."""
    file = image.name if isinstance(image, Encoded) and isinstance(image.content, bytes) else image
    kind = sets.kind_of(Path(file)) if isinstance(file, str | PathLike) else None
    held = list(sets.KINDS[kind].maps) if kind else []
    # A map in the alpha of a colour or of normals is not had without them.
    return str(kind) if key in (held[:1] if held[:1] in (["color"], ["normal"]) else held) else key


def _read(key: str, value: Any) -> dict[str, tuple[Tensor, str]]:
    """The maps in one picture, and how each was read. The green of normals is left as it is."""
    if key == "color":
        return {key: (single(value, "target"), "")}
    sources = dict(sets.KINDS[key].maps)
    label = f"{next(iter(sources))} map"
    image = single(value, f"the {label}", convert=False)
    if "grey" in sources.values() and pixels.looks_like_normals(image):
        raise ShaderfitError(f"the {label} looks like a normal map; give it as that")
    if key == "metalness" and pixels.varies(image[3]):
        sources = dict(sets.KINDS["mask_map"].maps)  # Unity's tools often name it after the metal alone.
    elif key == "normal_roughness" and image[3].min() == 1:
        del sources["roughness"]
    elif key in ("orm", "mask_map") and image[3].min() == 1 and pixels.is_grey(image):
        # It is no pack, and the metal in rusty_metal_rough.png is the material's name.
        sources = dict(sets.KINDS["roughness" if key == "orm" else "gloss"].maps)
    found = {}
    for name, source in sources.items():
        if name == "normal":
            vectors, is_pair = pixels.unit_normals(image if len(sources) == 1 else as_image(image[:3]))
            found[name] = vectors, "two channels, " * is_pair
            continue
        channel = source.lstrip("-")
        plane = _grey(image, label) if channel == "grey" else image["rgba".index(channel)][None].clone()
        how = [f"its {_CHANNELS[channel]} channel"] if channel in _CHANNELS else []
        if name == "height":
            stored, plane = plane, pixels.levelled(plane)
            if (plane - stored).nan_to_num().abs().mean() > 1e-3:
                how.append(f"brought from {stored.min():.3g} to {stored.max():.3g} into 0 to 1")
        if source.startswith("-"):
            plane = 1 - plane
            how.append(f"inverted, since it holds {'depth' if name == 'height' else 'smoothness'}")
        found[name] = plane, ", ".join(how) or "as stored"
    return found


def _grey(image: Tensor, label: str) -> Tensor:
    """The one map in a picture, which may be in red alone, as BC4 has it."""
    if not image[1:3].any():
        return image[:1].clone()
    if not pixels.is_grey(image / image[:3].nan_to_num().abs().max().clamp(min=1)):
        packs = ", ".join(
            key for key, kind in sets.KINDS.items() if len(kind.maps) > 1 and "rgb" not in kind.maps.values()
        )
        raise ShaderfitError(
            f"the {label} is coloured, so it packs several maps, and its name does not say how; "
            f"give it as one of {packs} (orm is also glTF's packing)"
        )
    return image[:3].mean(0, keepdim=True)


def _note(name: str, value: Any, how: str) -> str:
    path = value.name if isinstance(value, Encoded) else value
    file = f" from {Path(path).name}" if isinstance(path, str | PathLike) and Path(path).suffix else ""
    return f"The {name} map was read{file}: {how}."


def _cleared(target: Target) -> Target:
    """Zero under what is hidden, where a file may hold anything, even NaN."""
    image, maps = target.image, target.maps
    if target.weight is not None:
        shown = target.weight > 0
        image, maps = image.where(shown, 0.0), {name: map.where(shown, 0.0) for name, map in maps.items()}
    if target.alpha is not None:
        image = image.where(target.alpha > 0, 0.0)
    return replace(target, image=image, maps=maps)


def read_mask(mask: Any, width: int, height: int) -> Tensor:
    """White and opaque is 1."""
    rgba = single(mask, "mask")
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
