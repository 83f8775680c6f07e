"""The file names by which ambientCG, Poly Haven and texturing tools tell one material's maps apart."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ShaderfitError

# What each word at the end of a name says that the file holds. Green points down in "normal_dx", and "arm"
# packs occlusion, roughness and metalness. "other" is a map that no fit uses.
_WORDS = {
    "color": r"(?:color|colour|col|base.?colou?r|albedo|diff|diffuse)(?:_?\d{1,2})?",
    "normal_dx": "(?:normals?|nor|nrm|norm).?(?:dx|directx)",
    "normal": "(?:normals?|nor|nrm|norm)(?:.?(?:gl|ogl|opengl))?",
    "roughness": "roughness|rough",
    "arm": "arm|orm|occlusion.?roughness.?metallic",
    "metalness": "metal|metallic|metalness",
    "height": "height|displacement|disp",
    "other": "ao|(?:ambient.?)?occlusion|mixed.?ao|rough.?ao|opacity|alpha|mask|"
    "emission|emissive|spec|specular|spec.?ior|gloss|bump|translucent|scattering|preview|anisotropy.?[a-z]+",
}
_RESOLUTION = r"\d{1,2}k(?:-(?:jpg|png))?"
_SIZED = re.compile(rf"(.+)[-_. ]{_RESOLUTION}", re.DOTALL)
_NAME = re.compile(
    r"(?:(?P<stem>.*?)[-_. ])??(?:"
    + "|".join(f"(?P<{role}>{words})" for role, words in _WORDS.items())
    + rf")(?P<size>[-_. ]{_RESOLUTION})?",
    re.IGNORECASE | re.DOTALL,
)
# For each map, the kinds of file that can supply it, the best first.
_SOURCES: dict[str, tuple[str | None, ...]] = {
    "color": ("color", None),
    "normal": ("normal", "normal_dx"),
    "roughness": ("roughness", "arm"),
    "metalness": ("metalness",),
    "height": ("height",),
}


class MapSet(NamedTuple):
    """One material: its name, and the file of each of its maps."""

    name: str
    maps: dict[str, Path]


def role(path: Path) -> str | None:
    """What a file's name says that it holds: a key of ``_WORDS``, or ``None``."""
    return _split(path)[1]


def group(paths: Iterable[Path]) -> list[MapSet]:
    """Gather files into sets. A name with no such word is a colour map, or a set's thumbnail."""
    named = {path: _split(path) for path in paths}
    stems = Counter((path.parent, stem.casefold()) for path, (stem, _) in named.items())
    # ambientCG puts Bricks001.png, a lit sphere, beside Bricks001_1K-JPG_Color.jpg.
    thumbnails = {(folder, found[1]) for folder, stem in stems if (found := _SIZED.fullmatch(stem))}
    sets: dict[tuple[Path, str], tuple[str, dict[str | None, Path]]] = {}
    for path, (stem, kind) in named.items():
        key = path.parent, stem.casefold()
        if kind in (None, "other", "metalness") and key in thumbnails:
            continue
        # The word may be part of the material's name: old_metal.jpg alone, or beside old_metal.normal.jpg.
        if kind and (
            (path.parent, path.stem.casefold()) in stems
            or (kind in ("other", "metalness") and stems[key] == 1)
        ):
            stem, kind = path.stem, None
        files = sets.setdefault((path.parent, stem.casefold()), (stem, {}))[1]
        if kind not in files or (_is_lossy(files[kind]) and not _is_lossy(path)):
            files[kind] = path
    found_sets = [
        MapSet(stem or folder.absolute().name, _maps(files)) for (folder, _), (stem, files) in sets.items()
    ]
    if not any(one.maps for one in found_sets):
        raise ShaderfitError("no file is named as a colour, normal, roughness or height map")
    return [one for one in found_sets if one.maps]


def _maps(files: Mapping[str | None, Path]) -> dict[str, Path]:
    choices = {name: [files[kind] for kind in kinds if kind in files] for name, kinds in _SOURCES.items()}
    maps = {name: paths[0] for name, paths in choices.items() if paths}
    return {} if list(maps) == ["metalness"] else maps


def _split(path: Path) -> tuple[str, str | None]:
    match = _NAME.fullmatch(path.stem)
    if match is None:
        return path.stem, None
    kind = next(name for name in _WORDS if match[name] is not None)
    return (match["stem"] or "") + (match["size"] or ""), kind


def _is_lossy(path: Path) -> bool:
    return path.suffix.lower() in (".jpg", ".jpeg")
