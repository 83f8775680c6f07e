"""Reading fit.json, and plain files of parameters. This imports no torch, runs no code and writes nothing."""

import hashlib
import json
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import ShaderfitError
from ..core.params import Param
from ..core.paramtext import lookup, parse_value
from .files import StrPath, digest
from .text import read_json

FORMAT = 2
# What `Fit.save` writes, besides its copies of the inputs.
FILES = RECORD, FITTED, RENDER, COMPARE = "fit.json", "fitted.frag", "render.png", "compare.png"


@dataclass(frozen=True)
class Record:
    """What a fit says about drawing its shader. A plain mapping of parameters has nothing but ``params``.

    Attributes:
        params: The values, and the image of each sampler.
        shader: The shader's name.
        size: The width and height of the target.
        samples: The antialiasing that suited it.
        expose, ranges: What the shader was loaded with.
        files: What it was read from, which no output may replace.
        data: All of a fit.json, in the present format.
    """

    params: dict[str, Any]
    shader: str | None = None
    source_hash: str | None = None
    size: tuple[int, int] | None = None
    samples: int | None = None
    expose: tuple[str, ...] = ()
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    data: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def folder(self) -> Path:
        return self.files[0].parent

    @property
    def fitted(self) -> Path:
        """The shader of a saved fit, whose defaults are the fitted values."""
        if self.source_hash is None:
            raise ShaderfitError(
                f"{self.files[0]} is a fit of a shader written in torch, so its folder holds no shader"
                if self.data
                else f"{self.files[0]} is not a shader but values for one; give it as --params"
            )
        return self.folder / FITTED

    @property
    def edited(self) -> bool:
        """Whether fitted.frag has changed since it was saved, so that it overrules the record."""
        saved = self.data.get("shader", {}).get("fitted_sha256")
        return saved is not None and digest(self.folder / FITTED) not in (saved, None)


def source_hash(source: str) -> str:
    return hashlib.sha256(source.encode(errors="backslashreplace")).hexdigest()


def is_fit(path: StrPath) -> bool:
    """Whether a path, given where a shader is expected, names a fit's folder or a JSON file."""
    return Path(path).suffix.lower() == ".json" or os.path.isfile(Path(path) / RECORD)


def is_copy(name: str) -> bool:
    """Whether a file is named as a fit names its copy of an input."""
    return re.fullmatch(r"(target|mask|sampler)(-.*)?-[0-9a-f]{8}\.\w+", name) is not None


def record_beside(shader: StrPath | None) -> Record | None:
    """The fit that wrote this shader, if it is a fitted.frag that is still in its folder."""
    if shader is not None and Path(shader).name == FITTED:
        with suppress(ShaderfitError):
            record = read_record(Path(shader).with_name(RECORD))
            return record if record.source_hash is not None else None
    return None


def as_record(given: object, declared: Mapping[str, Param], shader: str) -> Record | None:
    """A ``Fit``, or the path of a saved one or of a mapping, checked against a shader. Otherwise ``None``."""
    if isinstance(given, str | PathLike):
        record = read_record(given)
        _check_names(record, declared, shader, str(given))
        return checked(record, declared)
    if hasattr(given, "as_record"):
        fitted: Record = given.as_record()
        _check_names(fitted, declared, shader, "the fit")
        return fitted
    return None


def plain_params(given: Any, declared: Mapping[str, Param], shader: str) -> Any:
    """What was given as ``params`` or ``init``, with a ``Fit`` or a path replaced by its values."""
    if given is None or isinstance(given, Mapping):
        return given
    record = as_record(given, declared, shader)
    return given if record is None else record.params


def read_record(path: StrPath) -> Record:
    """Read the file, or the fit.json in the folder."""
    file = Path(path) / RECORD if os.path.isdir(path) else Path(path)
    data = read_json(file)
    if not isinstance(data, dict):
        raise ShaderfitError(f"{file}: expected a JSON object of parameters, not {type(data).__name__}")
    # A parameter's value is never an object, so this tells a fit from uniforms that have these names.
    if "format" not in data or not any(isinstance(value, dict) for value in data.values()):
        return Record(data["params"] if isinstance(data.get("params"), dict) else data, files=(file,))
    version = whole(data["format"])
    if version not in (1, FORMAT):
        newer = isinstance(version, int | float) and version > FORMAT
        advice = "a newer shaderfit wrote it, so upgrade" if newer else "it is not a fit.json"
        raise ShaderfitError(
            f"{file} has format {version!r}, but this version reads formats 1 and {FORMAT}: {advice}"
        )
    if not isinstance(data.get("params"), dict):
        raise ShaderfitError(f'{file}: "params" is missing, or is not an object')
    try:
        return _checked(_migrated(data) if version == 1 else data, file)
    except ShaderfitError as error:
        raise ShaderfitError(f"{file}: {error}") from None


def stored_files(data: Mapping[str, Any]) -> dict[str, Any]:
    """The name and digest of each copy of an input that a fit.json lists."""
    inputs = section(data, "inputs")
    entries = [inputs.get("mask"), *section(inputs, "maps").values(), *section(inputs, "samplers").values()]
    return {_file_name(entry): entry.get("sha256") for entry in entries if entry is not None}


def section(data: Mapping[str, Any], name: str) -> dict[str, Any]:
    found = data.get(name)
    return found if isinstance(found, dict) else {}


def whole(value: Any) -> Any:
    """Tools that rewrite JSON turn 512 into 512.0 or "512"."""
    is_whole = (
        value.is_integer() if isinstance(value, float) else isinstance(value, str) and value.isdecimal()
    )
    return int(value) if is_whole else value


def _migrated(data: dict[str, Any]) -> dict[str, Any]:
    """Format 1 as format 2. It kept neither the inputs nor the shader's first text."""
    return {
        **data,
        "format": FORMAT,
        "shader": {**section(data, "shader"), "source": None, "expose": [], "ranges": {}},
        "inputs": {"maps": {}, "mask": None, "samplers": {}},
        "settings": {**section(data, "settings"), "corners": None, "alpha": "mask", "composed": False},
    }


def _checked(data: dict[str, Any], file: Path) -> Record:
    data = {**data, "shader": section(data, "shader")}
    shader, target = data["shader"], section(data, "target")
    size = whole(target.get("width")), whole(target.get("height"))
    if size != (None, None) and not all(isinstance(length, int) and length > 0 for length in size):
        raise ShaderfitError("the target's width and height must be positive whole numbers")
    samples = whole(data.get("samples"))
    if samples is not None and not (isinstance(samples, int) and samples > 0):
        raise ShaderfitError('"samples" must be a positive whole number')
    expose = shader.get("expose") or []
    if not isinstance(expose, list) or not all(isinstance(name, str) for name in expose):
        raise ShaderfitError('"expose" must be a list of names')
    samplers = section(section(data, "inputs"), "samplers")
    return Record(
        {**data["params"], **{name: file.parent / _file_name(entry) for name, entry in samplers.items()}},
        None if shader.get("name") is None else str(shader["name"]),
        shader.get("sha256"),
        size if size[0] else None,
        samples,
        tuple(expose),
        {name: _range(name, ends) for name, ends in section(shader, "ranges").items()},
        (file, *(file.parent / name for name in stored_files(data))),
        data,
    )


def _range(name: str, ends: Any) -> tuple[float, float]:
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not math.isfinite(high - low):
        raise ShaderfitError(f"the range of '{name}' must be two numbers")
    return low, high


def _file_name(entry: Any) -> str:
    """A fit may come from anyone, so it names no file outside its own folder."""
    name = entry.get("file") if isinstance(entry, dict) else None
    if not isinstance(name, str) or name.strip(".") == "" or any(mark in name for mark in "/\\:\0"):
        raise ShaderfitError(f"an input must be a file in the fit's own folder, not {name or entry!r:.60}")
    return name


def _check_names(record: Record, declared: Mapping[str, Param], shader: str, what: str) -> None:
    if record.shader not in (None, shader) and not record.params.keys() <= declared.keys():
        raise ShaderfitError(f"{what} is a fit of the shader '{record.shader}', not of '{shader}'")
    if record.expose and not record.params.keys() <= declared.keys():
        raise ShaderfitError(
            f"{what} exposed {', '.join(record.expose)}, so load '{shader}' with the same expose, "
            "or load the fit's folder"
        )


def checked(record: Record, declared: Mapping[str, Param]) -> Record:
    """With each value read for its parameter, and the samplers' images among its files."""
    params = {}
    for name, value in record.params.items():
        try:
            param = lookup(name, declared)
            # Through text, so that a file's values are read, and refused, just as typed ones are.
            text = str(value) if isinstance(value, str | Path) else json.dumps(value).replace('"', "")
            params[name] = parse_value(name, text, param)
        except ShaderfitError as error:
            raise ShaderfitError(f"{record.files[0]}: {error}") from None
        if isinstance(params[name], Path) and not isinstance(value, Path):
            params[name] = record.folder / params[name]
    images = [value for value in params.values() if isinstance(value, Path)]
    return replace(record, params=params, files=tuple(dict.fromkeys([*record.files, *images])))
