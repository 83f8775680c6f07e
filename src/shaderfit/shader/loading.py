"""A shader from its name, its file or a fit's folder."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..compiler.rewriting import with_values
from ..core import library
from ..core.errors import ShaderfitError, suggestion
from ..io.files import StrPath
from ..io.record import Record, checked, is_fit, is_fitted, read_record, record_beside, within
from ..io.text import read_text
from .glsl import Ranges, Shader
from .saved import is_edited, saved_source, with_edits


def load(shader: StrPath, *, expose: Iterable[str] = (), ranges: Ranges | None = None) -> Shader:
    """Compile a bundled shader, such as ``"brick"``, a file, or a fit's folder. See also ``Shader``."""
    if not isinstance(shader, str | PathLike):
        raise ShaderfitError(f"load takes a bundled shader's name or a path, not a {type(shader).__name__}")
    if shader in library.names() and is_fit(shader):
        raise _ambiguous(shader)
    found, record = opened(shader, expose, ranges)
    if not is_fit(shader) or record is None:
        return found
    text, engine = with_values(found.engine.compiled, record.params), found.engine
    return Shader(text, name=found.name, path=record.fitted, expose=engine.expose, ranges=engine.ranges)


def opened(
    name: StrPath, expose: Iterable[str] = (), ranges: Ranges | None = None, *, fitting: bool = False
) -> tuple[Shader, Record | None]:
    """The shader, and the fit that it belongs to. A fit's folder comes before a bundled shader of its name.

    For ``fitting`` that could start from the wrong shader, so there the two must be the same.
    """
    path, names = Path(name), library.names()
    if is_fit(path):
        record = read_record(path)
        if not (fitting and name in names):
            return saved_shader(record, expose, ranges)
        if record.shader != name:
            raise _ambiguous(name)
    if name in names:
        path = library.path(str(name))
    elif "\n" in str(name) or "void main" in str(name):
        raise ShaderfitError("load takes a bundled shader's name or a path; Shader(source) takes GLSL text")
    elif len(path.parts) == 1 and (not path.suffix or path.stem in names) and not os.path.exists(path):
        nearby = [file.name for file in Path().glob("*.frag")]
        known = suggestion(str(name), names + nearby) or f"; the bundled ones are {', '.join(names)}"
        raise ShaderfitError(f"no shader named '{name}'{known}")
    text = read_text(within(path.parent, path.name) if is_fitted(path) else path)
    shader = Shader(text, path=path, expose=expose, ranges=ranges)
    return shader, (beside := record_beside(path)) and _for(shader, beside)


def saved_shader(
    record: Record, expose: Iterable[str] = (), ranges: Ranges | None = None
) -> tuple[Shader, Record]:
    """The shader as the fit had it, and its values. ``expose`` and ``ranges`` add to those of the fit."""
    (text, names), edited = saved_source(record), is_edited(record)
    names = tuple(dict.fromkeys([*names, *([expose] if isinstance(expose, str) else expose)]))
    ranges = record.ranges | dict(ranges) if isinstance(ranges, Mapping) else ranges or record.ranges
    path = record.fitted if edited else None
    shader = Shader(text, name=record.shader, path=path, expose=names, ranges=ranges)
    record = checked(_for(shader, with_edits(record)) if edited else record, shader.params)
    return shader, replace(record, files=(*record.files, record.fitted))


def _for(shader: Shader, record: Record) -> Record:
    """Without the values of uniforms that an edit has removed."""
    return replace(record, params={name: v for name, v in record.params.items() if name in shader.params})


def _ambiguous(name: StrPath) -> ShaderfitError:
    return ShaderfitError(
        f"'{name}' is both a bundled shader and a fit's folder here; write ./{name} for the folder, "
        f"or {library.path(str(name))} for the shader"
    )
