"""The file names by which libraries and texturing tools tell one material's maps apart."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ShaderfitError
from .maps import appearance


class Kind(NamedTuple):
    """What a file may hold.

    Attributes:
        words: A pattern for the end of its name, in which a space stands for any separator or none.
        maps: The channels that hold each map. A minus is one minus the channel, and "grey" is any of them.
    """

    words: str
    maps: Mapping[str, str] = {}


_COLOR = "(base )?colou?r|col|clr|albedo|alb|diff|diffuse|dif"
_NORMAL = "normals?|nor|nrml?|norm|nml"
_ROUGH, _SMOOTH, _METAL = "rough(ness)?|rgh", "gloss(iness)?|smooth(ness)?", "metal(lic|ness)?|mtl"
_PACKED = {"roughness": "g", "metalness": "b"}
# The keys of a target's maps. Where two files of a set hold one map, the earlier kind is taken.
KINDS = {
    "color": Kind(
        rf"({_COLOR})( original| transparency| (var )?\d\d?)?|base(?= map)|main tex|bc|b|d", {"color": "rgb"}
    ),
    "color_height": Kind(f"({_COLOR}) (height|ht)", {"color": "rgb", "height": "a"}),
    "height": Kind("height|displace(ment)?|disp|hgt|h", {"height": "grey"}),
    "depth": Kind("depth", {"height": "-grey"}),
    "normal_gl": Kind(f"({_NORMAL}) (o|open )?gl", {"normal": "rgb"}),
    "normal": Kind(f"{_NORMAL}|n", {"normal": "rgb"}),
    "normal_dx": Kind(f"({_NORMAL}) (dx|direct x)", {"normal": "rgb"}),
    "roughness": Kind(f"{_ROUGH}|r", {"roughness": "grey"}),
    "gloss": Kind(_SMOOTH, {"roughness": "-grey"}),
    "metalness": Kind(f"{_METAL}|m", {"metalness": "grey"}),
    "normal_roughness": Kind(f"({_NORMAL}) ({_ROUGH})", {"normal": "rgb", "roughness": "a"}),
    "arm": Kind("arm", _PACKED),
    "orm": Kind(f"orm|(occlusion|ao) ({_ROUGH}) ({_METAL})|({_METAL}) ({_ROUGH})", _PACKED),
    "mask_map": Kind(f"mask map|({_METAL}) ({_SMOOTH})", {"roughness": "-a", "metalness": "r"}),
    "specular_gloss": Kind(f"spec(ular)? ({_SMOOTH})", {"roughness": "-a"}),
    "rma": Kind("rma|rmao", {"roughness": "r", "metalness": "g"}),
    "mra": Kind("mra|mrao", {"roughness": "g", "metalness": "r"}),
    "msao": Kind("msao", {"roughness": "-g", "metalness": "r"}),
    "ord": Kind("ord|ordp", {"roughness": "g", "height": "b"}),
    "other": Kind(
        "(mixed |rough )?ao|(ambient )?occlusion|occ|cavity|curvature|edge|opacity|alpha(masked)?|mask|"
        "emissi(on|ve)|spec(ular)?( ior| level| colou?r)?|refl(ection)?|(normal )?bump|transluc[a-z]+|"
        "transmission|scattering|sss|fuzz|sheen|thickness|preview|anisotropy [a-z]+|e|s"
    ),
}
# The kinds whose pixels may show that the name misleads.
_PLAIN = (None, "color", "height", "depth", "roughness", "gloss", "metalness", "other")
_GAP = r"[-_.\x20]"
# These may follow the word. A size, or the number of a UDIM tile, tells two sets apart.
_SIZE = r"\d\d?k(?:-(?:jpg|png))?|\d{3,4}(?:x\d{3,4})?"
_TAG = re.compile(
    rf"{_GAP}+(?:({_SIZE})|var\d+|lod\d|\d+bits?|srgb|raw|linear|acescg|utility|texture)$", re.I
)
_WORKFLOW = re.compile(r"(?<=\dK)_(METALNESS|SPECULAR)$")
# A word begins after a separator or, as in WallNormal, with a capital.
_START = f"(?:^|(?<={_GAP})|(?-i:(?<=[a-z0-9])(?=[A-Z][a-z])))"
_ENDINGS = {
    name: re.compile(f"{_START}(?:{kind.words})(?: map|16)?$".replace(" ", f"{_GAP}?"), re.I)
    for name, kind in KINDS.items()
}


class MapSet(NamedTuple):
    """One material: its name, and its files by their kinds, the colour first."""

    name: str
    maps: dict[str, Path]


class _File(NamedTuple):
    """``stem`` is the name of its set. A name with no word for its kind has ``None``."""

    path: Path
    stem: str
    kind: str | None
    is_initial: bool = False

    @property
    def key(self) -> tuple[Path, str]:
        return self.path.parent, self.stem.casefold()


def kind_of(path: Path) -> str | None:
    """What a file's name says that it holds. A single letter says too little."""
    file = _readings(path)[0]
    return None if file.is_initial else file.kind


def group(paths: Iterable[Path]) -> tuple[list[MapSet], dict[Path, str]]:
    """Gather files into sets. Also returns those that were passed over, each with the reason."""
    readings = [_readings(path) for path in paths]
    # A word may be part of the material's name, as in rusty_metal_rough.jpg, so the commonest name is taken.
    shared = Counter(key for options in readings for key in {file.key for file in options})
    files = [max(options, key=lambda file: shared[file.key]) for options in readings]
    looks = {file.path: appearance(file.path) for file in files if file.kind in _PLAIN or file.is_initial}
    families: dict[tuple[Path, str], list[_File]] = {}
    for file in files:
        if looks.get(file.path) == "normal":
            file = _File(file.path, file.stem if file.kind else _nearest(file, files), "normal")
        families.setdefault(file.key, []).append(file)
    # ambientCG puts Bricks001.png, a lit sphere, beside Bricks001_1K-JPG_Color.jpg.
    previews = {(f.path.parent, _TAG.sub("", f.key[1])) for f in files if f.kind and _TAG.search(f.stem)}
    sets: list[MapSet] = []
    passed_over: dict[Path, str] = {}
    for key, family in families.items():
        if key in previews and len(family) == 1 and family[0].kind in (None, "other"):
            passed_over[family[0].path] = "it is the preview of a set"
        elif _are_pictures(family, looks):
            sets += [MapSet(file.path.stem, {"color": file.path}) for file in family]
        else:
            maps = _chosen(family)
            sets += [MapSet(family[0].stem or key[0].absolute().name, maps)] * bool(maps)
            for file in (file for file in family if file.path not in maps.values()):
                is_rival = maps and file.kind != "other"
                passed_over[file.path] = "its set has that map already" if is_rival else "no fit uses it"
    if not sets:
        raise ShaderfitError("no file is named as a colour, normal, roughness or height map")
    return sets, passed_over


def _readings(path: Path) -> list[_File]:
    """The ways to read a name, from the longest word at its end to none. Tags may follow the word."""
    name, sizes = path.stem, ""
    # Poliigon ends a name with the workflow, where Megascans has the kind: a_COL_2K_SPECULAR, a_2K_Specular.
    if (plain := _WORKFLOW.sub("", name)) != name and kind_of(path.with_name(f"{plain}.png")):
        name = plain
    while not any(end.search(name) for end in _ENDINGS.values()) and (tag := _TAG.search(name)):
        name, sizes = name[: tag.start()], (tag[0] if tag[1] else "") + sizes
    found = [
        _File(path, name[: match.start()].rstrip("-_. ") + sizes, kind, len(match[0]) == 1)
        for kind, end in _ENDINGS.items()
        if (match := end.search(name))
    ]
    return [*sorted(found, key=lambda file: len(file.stem)), _File(path, path.stem, None)]


def _nearest(normal: _File, files: list[_File]) -> str:
    """The set of a normal map whose word is not known: that of a colour map with one word less."""
    own = set(re.split(_GAP, normal.key[1]))
    for file in files:
        words = set(re.split(_GAP, file.key[1]))
        if (
            file.key[0] == normal.key[0]
            and file.kind in (None, "color")
            and words < own
            and len(own - words) == 1
        ):
            return file.stem
    return normal.stem


def _are_pictures(family: list[_File], looks: Mapping[Path, str | None]) -> bool:
    """Whether these are colour maps whose names only look like a set's, as rusty_metal and rusty_mask do."""
    first = family[0]
    if len(family) == 1 and (first.kind in (None, "other", "metalness") or first.is_initial):
        return True
    if any(file.kind == "color" and not file.is_initial for file in family):
        return len(family) > 1 and all(file.kind in (None, "color") for file in family)
    return all(file.kind in (None, "color") or looks.get(file.path) == "color" for file in family)


def _chosen(family: list[_File]) -> dict[str, Path]:
    """The best file for each map: by its kind, and then one that lost nothing to compression."""
    order, maps, held = [*KINDS, None], {}, set[str]()
    for file in sorted(
        family, key=lambda f: (order.index(f.kind), f.path.suffix.lower() in (".jpg", ".jpeg"))
    ):
        if (own := KINDS[file.kind or "color"].maps.keys()) - held:
            maps[file.kind or "color"] = file.path
            held.update(own)
    return {} if held == {"metalness"} else {kind: maps[kind] for kind in KINDS if kind in maps}
