"""The shader of a saved fit."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..compiler import compile_shader
from ..core import library
from ..io.record import Record, checked
from ..io.text import read_text
from .glsl import Shader, load


def saved_shader(
    record: Record, expose: Iterable[str] = (), ranges: Mapping[str, tuple[float, float]] | None = None
) -> tuple[Shader, Record]:
    """The shader as the fit had it, and the record with the values that go with it.

    Where the user has edited fitted.frag, that is the shader, and its defaults are the values.
    ``expose`` and ``ranges`` add to those of the fit.
    """
    path, source = record.fitted, record.data["shader"].get("source")
    names, ranges = tuple(dict.fromkeys([*record.expose, *expose])), {**record.ranges, **(ranges or {})}
    if record.edited:
        shader = Shader(read_text(path), name=record.shader, path=path, expose=names, ranges=ranges)
        samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
        record = replace(
            record, params={name: record.params[name] for name in samplers if name in record.params}
        )
    elif isinstance(source, str):
        shader = Shader(source, name=record.shader, expose=names, ranges=ranges)
    elif not os.path.exists(path) and record.shader in library.names():
        shader = load(str(record.shader), expose=names, ranges=ranges)
    else:
        # Format 1 has only fitted.frag, and does not say which of the values were constants.
        text = read_text(path)
        declared = compile_shader(text, path=path, name=path.name, expose=names).params
        names += tuple(name for name in record.params if name not in declared)
        shader = Shader(text, name=record.shader, path=path, expose=names, ranges=ranges)
    record = checked(record, shader.params)
    return shader, replace(record, files=(*record.files, path))
