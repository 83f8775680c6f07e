"""The file names by which ambientCG, Poly Haven and texturing tools tell one material's maps apart."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ShaderfitError

# What each word at the end of a name says that the file holds. Green points down in "normal_dx", and "arm"
# packs occlusion, roughness and metalness. "other" is a map that no fit uses.
_WORDS = {
    "color": "color|colour|col|base.?colou?r|albedo|diff|diffuse",
    "normal_dx": "(?:normals?|nor|nrm|norm).?(?:dx|directx)",
    "normal": "(?:normals?|nor|nrm|norm)(?:.?(?:gl|ogl|opengl))?",
    "roughness": "roughness|rough",
    "arm": "arm|orm|occlusion.?roughness.?metallic",
    "height": "height|displacement|disp",
    "other": "ao|(?:ambient.?)?occlusion|mixed.?ao|rough.?ao|metal|metallic|metalness|opacity|alpha|mask|"
    "emission|emissive|spec|specular|spec.?ior|gloss|bump|translucent|scattering|preview|anisotropy.?[a-z]+",
}
_RESOLUTION = r"\d{1,2}k(?:-(?:jpg|png))?"
_NAME = re.compile(
    r"(?:(?P<stem>.*?)[-_. ])??(?:"
    + "|".join(f"(?P<{role}>{words})" for role, words in _WORDS.items())
    + rf")(?:[-_. ]?\d{{1,2}})?(?P<size>[-_. ]{_RESOLUTION})?",
    re.IGNORECASE | re.DOTALL,
)
# For each map, the kinds of file that can supply it, the best first.
_SOURCES = {
    "color": ("color",),
    "normal": ("normal", "normal_dx"),
    "roughness": ("roughness", "arm"),
    "height": ("height",),
}


class MapSet(NamedTuple):
    """One material: a path that names it, which need not exist, and the file of each of its maps."""

    path: Path
    maps: dict[str, Path]


def role(path: Path) -> str | None:
    """What a file's name says that it holds: a key of ``_WORDS``, or ``None``."""
    return _split(path)[1]


def group(paths: Iterable[Path]) -> list[MapSet]:
    """Gather files into sets. A name with no such word is a colour map, or a set's thumbnail."""
    found: dict[tuple[Path, str], tuple[str, dict[str | None, Path]]] = {}
    for path in paths:
        stem, kind = _split(path)
        files = found.setdefault((path.parent, stem.casefold()), (stem, {}))[1]
        # Of two files for one map, such as a JPEG and a PNG, the lossless one is the better.
        if kind not in files or (_is_lossy(files[kind]) and not _is_lossy(path)):
            files[kind] = path
    # ambientCG puts Bricks001.png, a lit sphere, beside Bricks001_1K-JPG_Color.jpg.
    thumbnails = {(folder, re.sub(rf"[-_. ]{_RESOLUTION}$", "", key)) for folder, key in found}
    thumbnails = {key for key in thumbnails if key in found and _has_larger(key, found)}
    sets = []
    for (folder, key), (stem, files) in found.items():
        if (folder, key) in thumbnails and files.keys() <= {None, "other"}:
            continue
        if None in files:
            files.setdefault("color", files[None])
        maps = {
            name: next(files[kind] for kind in kinds if kind in files)
            for name, kinds in _SOURCES.items()
            if files.keys() & set(kinds)
        }
        if maps:
            sets.append(MapSet(folder / stem if stem else folder, maps))
    if not sets:
        raise ShaderfitError("no file is named as a colour, normal, roughness or height map")
    return sets


def _has_larger(key: tuple[Path, str], found: Iterable[tuple[Path, str]]) -> bool:
    pattern = re.compile(rf"{re.escape(key[1])}[-_. ]{_RESOLUTION}")
    return any(folder == key[0] and pattern.fullmatch(stem) for folder, stem in found)


def _split(path: Path) -> tuple[str, str | None]:
    match = _NAME.fullmatch(path.stem)
    if match is None:
        return path.stem, None
    kind = next(name for name in _WORDS if match[name] is not None)
    return (match["stem"] or "") + (match["size"] or ""), kind


def _is_lossy(path: Path) -> bool:
    return path.suffix.lower() in (".jpg", ".jpeg")
