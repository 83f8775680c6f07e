"""Taking a shader and its values to another program. Importing this imports no torch."""

import math
from collections.abc import Iterable, Mapping
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import ShaderfitError, suggestion
from ..io.files import StrPath, as_path, check_outputs, write_atomic

if TYPE_CHECKING:
    from ..shader import Shader


class Format(NamedTuple):
    """A module of the same name writes it. ``ending`` follows the shader's name in a suggested path."""

    summary: str
    ending: str
    options: tuple[str, ...] = ()


FORMATS = {
    "glsl": Format("The shader as it was written, with these values as its defaults.", "-fitted.frag"),
    "webgl2": Format("GLSL ES 3.00 with uniforms, for WebGL 2 and OpenGL ES 3.", "-webgl2.frag"),
    "shadertoy": Format("Code for Shadertoy's Image tab, with the values as constants.", "-shadertoy.glsl"),
    "isf": Format("An ISF generator, whose host shows a control for each parameter.", ".fs"),
    "html": Format("One self-contained page with sliders.", ".html", ("width", "height")),
    "maps": Format(
        "A folder with colour, height, normal and roughness maps, and a glTF material.",
        "-maps",
        ("width", "height", "samples", "normals", "depth"),
    ),
}


def export(
    shader: "Shader",
    to: str,
    path: StrPath,
    params: Mapping[str, Any] | None = None,
    *,
    aspect: float | None = None,
    keep: Iterable[StrPath | None] = (),
    **options: Any,
) -> list[Path]:
    """Write the shader with these values in the format ``to``, and return the files written.

    Args:
        aspect: The width over the height of the picture that the values were chosen for.
        keep: Files that must not be replaced, besides the shader's own and its textures.
        options: Those that `FORMATS` lists for the format.
    """
    from .values import plain_values

    check_options(to, options)
    if aspect is not None and not (isinstance(aspect, int | float) and 0 < aspect < math.inf):
        raise ShaderfitError(f"aspect must be a positive number, not {aspect!r}")
    path = as_path(path, "path")
    values = plain_values(shader, params)
    inputs = [*keep, *(value for value in values.values() if isinstance(value, str | PathLike))]
    inputs += shader._compiled.files
    module = import_module(f".{to}", __name__)
    if to == "maps":
        return list(module.write(shader, values, aspect, path, inputs, **options))
    check_outputs([path], inputs)
    write_atomic(path, module.text(shader, values, aspect, **options).encode(errors="replace"))
    return [path]


def check_options(to: str, options: Iterable[str]) -> None:
    if not isinstance(to, str) or to not in FORMATS:
        known = suggestion(str(to).lower(), FORMATS) or f"; the formats are {', '.join(FORMATS)}"
        raise ShaderfitError(f"no export format named {to!r}{known}")
    for option in options:
        if option not in FORMATS[to].options:
            others = [name for name, format in FORMATS.items() if option in format.options]
            hint = (
                f"; it is for {' and '.join(others)}" if others else suggestion(option, FORMATS[to].options)
            )
            raise ShaderfitError(f"the {to} format has no option '{option}'{hint}")
