"""Rendering with the machine's OpenGL driver: the ground truth for the other back ends."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..compiler.result import Compiled
from . import opengl_worker
from .opengl_canvas import Refused, Texture

__all__ = ["Texture", "describe", "draw", "inputs", "render", "render_at", "source_of", "uniforms_of"]

Offsets = Sequence[tuple[float, float]]

_sources: WeakKeyDictionary[Compiled, tuple[str, bool]] = WeakKeyDictionary()


def describe() -> str:
    """The renderer's name and version. Raises ``ShaderfitError`` where there is no OpenGL."""
    return str(opengl_worker.call("describe"))


def draw(
    source: str,
    uniforms: Mapping[str, Any],
    width: int,
    height: int,
    offsets: Offsets = ((0.0, 0.0),),
    location: int = 0,
) -> NDArray[np.float32]:
    """Run a ``#version 330`` fragment shader, and return output ``location`` as (4, H, W), top row first.

    A uniform is a number, an array or a ``Texture``; those that the driver dropped are passed over. The
    result is the mean of one pass for each offset, which the shader receives as ``sf_offset``.
    """
    image: NDArray[np.float32] = opengl_worker.call(
        "draw", source, dict(uniforms), width, height, list(offsets), location
    )
    return image


def render(
    compiled: Compiled,
    values: Mapping[str, NDArray[Any]],
    width: int,
    height: int,
    samples: int = 1,
    output: str = "color",
) -> NDArray[np.float32]:
    """Render one set of parameters as (C, H, W), top row first. A sampler is (4, H, W), top row first."""
    return render_at(compiled, values, width, height, grid(samples), output)


def grid(samples: int) -> list[tuple[float, float]]:
    """The offsets of ``samples`` × ``samples`` points from a pixel's centre."""
    shifts = [(index + 0.5) / samples - 0.5 for index in range(samples)]
    return [(x, y) for y in shifts for x in shifts]


def render_at(
    compiled: Compiled,
    values: Mapping[str, NDArray[Any]],
    width: int,
    height: int,
    offsets: Offsets,
    output: str = "color",
) -> NDArray[np.float32]:
    """Like ``render``, averaging over the given offsets from each pixel's centre in place of a grid."""
    source, uniforms = inputs(compiled, values, width, height)
    image = draw(source, uniforms, width, height, offsets, list(compiled.outputs).index(output))
    return image[: len(compiled.outputs[output])]


def source_of(compiled: Compiled) -> tuple[str, bool]:
    """The text that the driver runs, and whether that is the author's own and not printed from our parse."""
    from ..compiler import portable
    from .opengl_source import own_source

    if compiled not in _sources:
        own = own_source(compiled)
        known = {name.partition("[")[0] for name in (*compiled.params, "sf_resolution", "sf_offset")}
        try:
            # Any other uniform is a host's, declared in a way that was not recognised.
            read = opengl_worker.call("uniforms", own) if own else ()
            own = own if known.issuperset(name.partition("[")[0] for name in read) else None
        except Refused:
            own = None
        _sources[compiled] = own or portable.standard_source(compiled), own is not None
    return _sources[compiled]


def inputs(
    compiled: Compiled, values: Mapping[str, NDArray[Any]], width: int, height: int
) -> tuple[str, dict[str, Any]]:
    """The source and the uniforms with which ``draw`` renders a compiled shader."""
    source, is_own = source_of(compiled)
    return source, uniforms_of(compiled, values, width, height, own=is_own)


def uniforms_of(
    compiled: Compiled, values: Mapping[str, NDArray[Any]], width: int, height: int, *, own: bool = False
) -> dict[str, Any]:
    """By their names in the printed text, or in the author's ``own``."""
    from ..compiler import portable

    uniforms: dict[str, Any] = {"sf_resolution" if own else "u_resolution": (width, height)}
    for name, param in compiled.params.items():
        value = (
            Texture(values[name], param.filter, param.wrap, param.mipmap)
            if param.kind == "sampler"
            else values[name]
        )
        uniforms[name if own else portable.uniform_name(name)] = value
    return uniforms
