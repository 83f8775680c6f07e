"""Reading fit.json. This imports no torch."""

import hashlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import ShaderfitError
from .text import read_json

FORMAT = 1
# What `Fit.save` writes.
FILES = ("fit.json", "fitted.frag", "render.png", "compare.png")


@dataclass(frozen=True)
class Record:
    """A fit.json, or a plain JSON mapping of parameters, which has nothing but ``params``."""

    params: dict[str, Any]
    shader: str | None = None
    source_hash: str | None = None
    size: tuple[int, int] | None = None


def source_hash(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()


def read_record(path: str | PathLike[str]) -> Record:
    """Read the file, or the fit.json in the folder."""
    file = Path(path) / "fit.json" if Path(path).is_dir() else Path(path)
    data = read_json(file)
    if not isinstance(data, dict):
        raise ShaderfitError(f"{file}: expected a JSON object of parameters, not {type(data).__name__}")
    # A parameter's value is never an object, so this tells a fit from uniforms that have these names.
    if "format" not in data or not any(isinstance(value, dict) for value in data.values()):
        return Record(data["params"] if isinstance(data.get("params"), dict) else data)
    version = _whole(data["format"])
    if version != FORMAT:
        newer = isinstance(version, int | float) and version > FORMAT
        advice = "a newer shaderfit wrote it, so upgrade" if newer else "it is not a fit.json"
        raise ShaderfitError(
            f"{file} has format {version!r}, but this version reads format {FORMAT}: {advice}"
        )
    if not isinstance(data.get("params"), dict):
        raise ShaderfitError(f'{file}: "params" is missing, or is not an object')
    sections = {key: value for key, value in data.items() if isinstance(value, dict)}
    shader, target = sections.get("shader", {}), sections.get("target", {})
    size = _whole(target.get("width")), _whole(target.get("height"))
    if size != (None, None) and not all(isinstance(length, int) and length > 0 for length in size):
        raise ShaderfitError(f"{file}: the target's width and height must be positive whole numbers")
    return Record(data["params"], shader.get("name"), shader.get("sha256"), size if size[0] else None)


def _whole(value: Any) -> Any:
    """Tools that rewrite JSON turn 512 into 512.0 or "512"."""
    is_whole = (
        value.is_integer() if isinstance(value, float) else isinstance(value, str) and value.isdecimal()
    )
    return int(value) if is_whole else value
