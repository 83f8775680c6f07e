"""The shader's text and the values of a saved fit, with whatever the user has edited in its folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from ..compiler import Compiled, compile_shader
from ..compiler.rewriting import with_values
from ..core import library
from ..core.errors import ShaderfitError
from ..core.params import Param
from ..io.record import FITTED, RECORD, Record, checked, read_record, section, text_digest
from ..io.results import is_unchanged
from ..io.text import read_text


def as_record(given: object, declared: Mapping[str, Param], shader: str) -> Record | None:
    """A ``Fit``, or the path of a saved one or of a mapping, checked against a shader. Otherwise ``None``."""
    is_path = isinstance(given, str | PathLike)
    if isinstance(given, str | PathLike):
        record = with_edits(read_record(given))
    elif hasattr(given, "as_record"):
        record = given.as_record()
    else:
        return given if isinstance(given, Record) else None
    what, misfits = given if is_path else "the fit", not record.params.keys() <= declared.keys()
    if misfits and record.shader not in (None, shader):
        raise ShaderfitError(f"{what} is a fit of the shader '{record.shader}', not of '{shader}'")
    if misfits and record.expose:
        raise ShaderfitError(
            f"{what} exposed {', '.join(record.expose)}, so load '{shader}' with the same expose, "
            "or load the fit's folder"
        )
    return checked(record, declared) if is_path else record


def is_edited(record: Record) -> bool:
    """Whether fitted.frag has changed since it was saved, so that it is now the shader."""
    saved, path = section(record.data, "shader").get("fitted_sha256"), record.folder / FITTED
    return saved is not None and os.path.isfile(path) and not is_unchanged(path, saved)


def saved_source(record: Record) -> tuple[str, tuple[str, ...]]:
    """The text of a fit's shader, and the names to expose in it."""
    path, source = record.fitted, record.data["shader"].get("source")
    if is_edited(record):
        return read_text(path), record.expose
    if isinstance(source, str):
        return source, record.expose
    if not os.path.exists(path) and record.shader in library.names():
        return read_text(library.path(str(record.shader))), record.expose
    # Format 1 has only fitted.frag, and does not say which of the values were constants.
    declared = _fitted(record).params
    return read_text(path), (*record.expose, *(name for name in record.params if name not in declared))


def with_edits(record: Record) -> Record:
    """With the values of fit.json or the defaults in fitted.frag, whichever the user has changed."""
    if not is_edited(record):
        return record
    params, source = _fitted(record).params, record.data["shader"].get("source")
    names = [name for name in record.params if name in params and params[name].kind != "sampler"]
    defaults = {name: np.array(params[name].default).tolist() for name in names}
    edited, saved = replace(record, params=record.params | defaults), record.data["shader"]["fitted_sha256"]
    if fitted_digest(record, source) == saved:
        return edited
    if fitted_digest(edited, source) == saved:
        return record
    values = checked(replace(record, params={name: record.params[name] for name in names}), params).params
    if differing := [name for name in names if not np.allclose(values[name], defaults[name], 1e-6, 0)]:
        raise ShaderfitError(
            f"values were edited both in {record.files[0]} and in {FITTED}, which now disagree on "
            f"{', '.join(differing)}; give {RECORD} the same values"
        )
    return record


def fitted_digest(record: Record, source: Any) -> str | None:
    """That of the fitted.frag that goes with the record's values, if they suit the source."""
    with suppress(ShaderfitError):
        compiled = compile_shader(source, expose=record.expose, ranges=record.ranges)
        return text_digest(with_values(compiled, checked(record, compiled.params).params))
    return None


def _fitted(record: Record) -> Compiled:
    return compile_shader(read_text(record.fitted), path=record.fitted, name=FITTED, expose=record.expose)
