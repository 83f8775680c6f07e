"""Reading fit.json, and plain files of parameters. This imports no torch, runs no code and writes nothing.

A fit may come from anyone, so nothing in its folder may lead to a file outside it.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.errors import ShaderfitError
from ..core.params import Param
from ..core.paramtext import lookup, parse_value
from .files import Original, StrPath
from .text import read_json

FORMAT = 3
# What `Fit.save` writes, besides its copies of the inputs.
FILES = RECORD, FITTED, RENDER, COMPARE = "fit.json", "fitted.frag", "render.png", "compare.png"
# What the window saves in the place of a fit.json, for values that have no target.
VALUES = "params.json"


@dataclass(frozen=True)
class Record:
    """Values for a shader, and what their fit says about drawing it. A plain mapping has only ``params``.

    Attributes:
        params: The values, and the image of each sampler.
        shader: The shader's name.
        size: The width and height of the target.
        samples: The antialiasing that suited it.
        expose, ranges: What the shader was loaded with.
        title: What a composed material is called, since its shader has no name of its own.
        files: What it was read from, its own file first.
        originals: The images that were fitted.
        data: All of a fit.json, in the present format.
    """

    params: dict[str, Any]
    shader: str | None = None
    size: tuple[int, int] | None = None
    samples: int | None = None
    expose: tuple[str, ...] = ()
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    title: str | None = None
    files: tuple[Path, ...] = ()
    originals: tuple[Original, ...] = ()
    data: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def inputs(self) -> tuple[StrPath, ...]:
        """What no output may replace."""
        return (*self.files, *self.originals)

    @property
    def folder(self) -> Path:
        return self.files[0].parent

    @property
    def has_glsl(self) -> bool:
        return section(self.data, "shader").get("sha256") is not None

    @property
    def fitted(self) -> Path:
        """The shader of a saved fit, whose defaults are the fitted values."""
        if not self.has_glsl:
            raise ShaderfitError(
                f"{self.files[0]} is a fit of a shader written in torch, so its folder holds no shader"
                if self.data
                else f"{self.files[0]} is not a shader but values for one; give it as --params"
            )
        return self.folder / FITTED


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def is_fit(path: StrPath) -> bool:
    """Whether a path, given where a shader is expected, names a fit's folder or a JSON file."""
    return Path(path).suffix.lower() == ".json" or os.path.isfile(Path(path) / RECORD)


def is_fitted(shader: Path | None) -> bool:
    """Whether a shader's file is a fitted.frag that is still in its folder."""
    beside = shader is not None and any(os.path.lexists(shader.parent / name) for name in (RECORD, VALUES))
    return beside and shader is not None and shader.name == FITTED


def is_copy(name: str) -> bool:
    """Whether a file is named as a fit names its copy of an input."""
    return re.fullmatch(r"(target|mask|sampler)(-.*)?-[0-9a-f]{8}\.\w+", name) is not None


def is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def within(folder: Path, name: StrPath) -> Path:
    """A file that a saved fit names."""
    if "\0" in str(name) or not is_within(folder / name, folder):
        raise ShaderfitError(f"'{name}' leads out of the fit's own folder, {folder}; copy the file into it")
    return folder / name


def title_of(folder: Path) -> str:
    return Path(os.path.abspath(folder)).name.removesuffix("-fit")


def record_beside(shader: Path | None) -> Record | None:
    """The fit that wrote this shader, with no values but its samplers' images."""
    with suppress(ShaderfitError):
        if shader is not None and is_fitted(shader) and (record := read_record(shader.parent)).has_glsl:
            return replace(record, params={k: v for k, v in record.params.items() if isinstance(v, Path)})
    return None


def read_record(path: StrPath) -> Record:
    """Read the file, or the fit.json in the folder."""
    file = Path(path) / RECORD if os.path.isdir(path) else Path(path)
    data = read_json(within(file.parent, RECORD) if file.name == RECORD else file)
    if not isinstance(data, dict):
        raise ShaderfitError(f"{file}: expected a JSON object of parameters, not {type(data).__name__}")
    # A parameter's value is never an object, so this tells a fit from uniforms that have these names.
    if "format" not in data or not any(isinstance(value, dict) for value in data.values()):
        return Record(data["params"] if isinstance(data.get("params"), dict) else data, files=(file,))
    version = as_whole(data["format"])
    if version not in range(1, FORMAT + 1):
        newer = isinstance(version, int | float) and version > FORMAT
        advice = "a newer shaderfit wrote it, so upgrade" if newer else "it is not a fit.json"
        raise ShaderfitError(
            f"{file} has format {version!r}, but this version reads formats 1 to {FORMAT}: {advice}"
        )
    if not isinstance(data.get("params"), dict):
        raise ShaderfitError(f'{file}: "params" is missing, or is not an object')
    try:
        return _checked(_migrated(data, version), file)
    except ShaderfitError as error:
        raise ShaderfitError(f"{file}: {error}") from None


def originals(digests: Iterable[Any], files: Mapping[str, Any]) -> tuple[Original, ...]:
    """Less any that an exact fit draws byte for byte, or no render of it could be written twice."""
    return tuple(Original(one) for one in digests if one and one != files.get(RENDER))


def stored_images(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The entry of each image that a fit.json lists."""
    inputs = section(data, "inputs")
    entries = [inputs.get("mask"), *section(inputs, "maps").values(), *section(inputs, "samplers").values()]
    return [entry for entry in entries if entry is not None]


def section(data: Mapping[str, Any], name: str) -> dict[str, Any]:
    found = data.get(name)
    return found if isinstance(found, dict) else {}


def as_whole(value: Any) -> Any:
    """Tools that rewrite JSON turn 512 into 512.0 or "512"."""
    is_whole = (
        value.is_integer() if isinstance(value, float) else isinstance(value, str) and value.isdecimal()
    )
    return int(value) if is_whole else value


def checked(record: Record, declared: Mapping[str, Param]) -> Record:
    """With each value read for its parameter, and the samplers' images among its files."""
    params = {}
    for name, value in record.params.items():
        try:
            param = lookup(name, declared)
            # Through text, so that a file's values are read, and refused, just as typed ones are.
            text = str(value) if isinstance(value, str | Path) else json.dumps(value).replace('"', "")
            params[name] = found = parse_value(name, text, param)
            if isinstance(found, Path) and not isinstance(value, Path):
                file = record.files[0]
                saved = (
                    record.data
                    or file.name == RECORD
                    or (file.name == VALUES and os.path.lexists(file.with_name(FITTED)))
                )
                params[name] = within(file.parent, found) if saved else file.parent / found
        except ShaderfitError as error:
            raise ShaderfitError(f"{record.files[0]}: {error}") from None
    images = [value for value in params.values() if isinstance(value, Path)]
    return replace(record, params=params, files=tuple(dict.fromkeys([*record.files, *images])))


def _migrated(data: dict[str, Any], version: int) -> dict[str, Any]:
    """Format 1 kept neither the images nor the shader's first text, and format 2 kept their files whole."""
    data = {**data, "format": FORMAT, "shader": section(data, "shader")}
    if version < 3:
        for entry in stored_images(data):
            if isinstance(entry, dict):
                entry["original"] = entry.get("sha256")
        if not (settings := section(data, "settings")).get("composed"):
            # For a shader that was not composed, "texture" meant the summary statistics.
            for part, key in ((settings, "loss"), (section(data, "loss"), "name")):
                if part.get(key) == "texture":
                    part[key] = "statistics"
            if "texture" in (errors := section(data, "errors")):
                errors["statistics"] = errors.pop("texture")
        # This note ended with its cause, which could hold a path.
        offline = "Composed by the texture loss, which is less faithful"
        if isinstance(notes := data.get("notes"), list):
            data["notes"] = [f"{offline}." if str(note).startswith(offline) else note for note in notes]
    return data


def _checked(data: dict[str, Any], file: Path) -> Record:
    shader, target, folder = data["shader"], section(data, "target"), file.parent
    size = as_whole(target.get("width")), as_whole(target.get("height"))
    if size != (None, None) and not all(isinstance(length, int) and length > 0 for length in size):
        raise ShaderfitError("the target's width and height must be positive whole numbers")
    samples = as_whole(data.get("samples"))
    if samples is not None and not (isinstance(samples, int) and samples > 0):
        raise ShaderfitError('"samples" must be a positive whole number')
    expose = shader.get("expose") or []
    if not isinstance(expose, list) or not all(isinstance(name, str) for name in expose):
        raise ShaderfitError('"expose" must be a list of names')
    entries, samplers = stored_images(data), section(section(data, "inputs"), "samplers")
    images = [_image(folder, entry) for entry in entries]
    for name in (FITTED, COMPARE):
        within(folder, name)
    return Record(
        {name: _image(folder, entry) for name, entry in samplers.items()} | data["params"],
        None if shader.get("name") is None else str(shader["name"]),
        size if size[0] else None,
        samples,
        tuple(expose),
        {name: _range(name, ends) for name, ends in section(shader, "ranges").items()},
        title_of(folder) if section(data, "settings").get("composed") else None,
        (file, *images),
        originals([entry.get("original") for entry in entries], section(data, "files")),
        data,
    )


def _range(name: str, ends: Any) -> tuple[float, float]:
    try:
        low, high = map(float, ends)
    except TypeError, ValueError, OverflowError:
        low = high = math.nan
    if not math.isfinite(high - low):
        raise ShaderfitError(f"the range of '{name}' must be two numbers")
    return low, high


def _image(folder: Path, entry: Any) -> Path:
    name = entry.get("file") if isinstance(entry, dict) else None
    if not isinstance(name, str) or name.strip(".") == "" or any(mark in name for mark in "/\\:\0"):
        raise ShaderfitError(f"an input must be a file in the fit's own folder, not {name or entry!r:.60}")
    return within(folder, name)
