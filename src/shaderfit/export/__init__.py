"""Taking a shader and its values to another program. Importing this imports no torch."""

# Names that only the type checker imports stay text, so that inspect.signature works.
from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import ShaderfitError, suggestion
from ..io.files import StrPath, as_path, check_outputs, write_atomic

if TYPE_CHECKING:
    from ..io.record import Record
    from ..shader import Shader


class Format(NamedTuple):
    """A module of the same name writes it. ``ending`` follows the shader's name in a suggested path.

    An ``engine``'s format is a lit material, and its module is in ``engines``.
    """

    summary: str
    ending: str
    options: tuple[str, ...] = ()
    engine: bool = False


_SURFACE = "width", "height", "depth", "size", "mapping"

FORMATS = {
    "glsl": Format("The shader as it was written, with these values as its defaults.", "-fitted.frag"),
    "webgl2": Format("GLSL ES 3.00 with uniforms, for WebGL 2 and OpenGL ES 3.", "-webgl2.frag"),
    "shadertoy": Format("Code for Shadertoy's Image tab, with the values as constants.", "-shadertoy.glsl"),
    "isf": Format("An ISF generator, whose host shows a control for each parameter.", ".fs"),
    "html": Format("One self-contained page with sliders.", ".html", ("width", "height")),
    "maps": Format(
        "A folder of texture maps, with a glTF and a MaterialX material.",
        "-maps",
        ("width", "height", "samples", "normals", "depth", "size", "square"),
    ),
    "godot": Format("A Godot 4 spatial shader.", ".gdshader", _SURFACE, engine=True),
    "three": Format("A JavaScript module with a three.js material.", ".js", _SURFACE, engine=True),
    "hlsl": Format("A function for Unity's and Unreal's custom nodes.", ".hlsl", _SURFACE, engine=True),
    "osl": Format("A script node for Blender's Cycles.", ".osl", _SURFACE, engine=True),
}


def export(
    shader: Shader,
    to: str,
    path: StrPath,
    params: Any = None,
    *,
    aspect: float | None = None,
    record: Record | None = None,
    keep: Iterable[StrPath | None] = (),
    force: bool = False,
    **options: Any,
) -> list[Path]:
    """Write the shader with these values in the format ``to``, and return the files written.

    Args:
        params: A mapping of values, a ``Fit``, or the path of a saved one.
        aspect: The width over the height of the picture that the values were chosen for.
        record: The fit that ``params`` came from, which gives the size and the antialiasing.
        keep: Files that must not be replaced, besides the shader's own and its textures.
        force: Among maps, also replace files that no export wrote, or that were edited since.
        options: Those that `FORMATS` lists for the format.
    """
    from ..compiler import limits
    from .job import job_of

    check_options(to, options)
    path = as_path(path, "path")
    job = replace(job_of(shader, path, params, aspect, record, keep, options.pop("size", None)), force=force)
    module = import_module(f".engines.{to}" if FORMATS[to].engine else f".{to}", __name__)
    if to == "maps":
        return list(module.write(job, **options))
    check_outputs([path], job.inputs)
    with limits.deep_stack():
        text = module.text(job, **options)
    write_atomic(path, text.encode(errors="replace"), job.inputs)
    return [path]


def check_options(to: str, options: Iterable[str]) -> None:
    if not isinstance(to, str) or to not in FORMATS:
        known = suggestion(str(to).lower(), FORMATS) or f"; the formats are {', '.join(FORMATS)}"
        raise ShaderfitError(f"no export format named {to!r}{known}")
    for option in options:
        if option not in FORMATS[to].options:
            others = [name for name, format in FORMATS.items() if option in format.options]
            listed = " and ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
            hint = f"; it is for {listed}" if others else suggestion(option, FORMATS[to].options)
            raise ShaderfitError(f"the {to} format has no option '{option}'{hint}")
