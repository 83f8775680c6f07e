"""The GLSL functions that materials are made of, as text and as compiled shaders that draw one call."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..shader import Shader

# Each file, in the order in which they are written, with the files that it needs.
_NEEDS = {
    "grid": (),
    "noise": ("grid",),
    "lines": ("grid",),
    "piece": (),
    "slab": ("piece",),
    "courses": ("grid", "piece", "slab"),
    "parquet": ("grid", "piece", "slab"),
    "cells": ("grid", "piece"),
    "pile": ("grid", "piece"),
    "wave": (),
    "sawtooth": (),
    "cover": (),
}
# A piece is drawn four numbers at a time. Most fields need only the first four.
_PARTS = (("edge", "bulge", "tone", "up"), ("right", "hue", "place"), ("luck", "turn", "grain"))
_PAIRS = ("place", "grain")
_SHARED = ("seed", "scale", "tileable")


def text(functions: Iterable[str]) -> str:
    """The GLSL of the functions and of all that they need."""
    needed = {other for name in functions for other in (name, *_NEEDS[name])}
    return "\n".join(_read(name) for name in _NEEDS if name in needed)


class Piece:
    """The members of GLSL's ``Piece`` over a picture, each drawn when it is first read."""

    def __init__(self, draw_part: Callable[[int], Tensor]) -> None:
        self._part = cache(draw_part)

    def __getitem__(self, member: str) -> Tensor:
        index = next(index for index, part in enumerate(_PARTS) if member in part)
        start = _PARTS[index].index(member)
        return self._part(index)[start : start + 1 + (member in _PAIRS)]


def draw(name: str, arguments: Sequence[Tensor], settings: Mapping[str, Any]) -> Tensor | Piece:
    """Call a function at the points ``(2, H, W)`` that are its first argument. The others are uniform."""
    shader, result, names = _probe(name)
    points = arguments[0]
    params = {key: settings[key] for key in _SHARED if key in settings}
    params["points"] = torch.cat([points, points])
    for key, value in zip(names, arguments[1:], strict=True):
        param = shader.params[key]
        plain = (value.T if value.dim() == 2 else value).reshape(param.shape).tolist()
        params[key] = {"int": int, "bool": bool}.get(param.kind, lambda same: same)(plain)

    def render(**more: int) -> Tensor:
        height, width = points.shape[1:]
        return shader.render(params | more, width, height, edge_gradients=False, device=points.device)

    return (
        Piece(lambda part: render(part=part))
        if result == "Piece"
        else render()[: 1 if result == "float" else 4]
    )


@cache
def _read(name: str) -> str:
    return (Path(__file__).parent / "glsl" / f"{name}.glsl").read_text()


@cache
def _probe(name: str) -> tuple[Shader, str, list[str]]:
    """A shader that calls the function, the type that it returns, and the uniforms for its arguments."""
    signature = re.search(rf"^(\w+) {name}\(vec2 p, (.*)\) {{", _read(name), re.MULTILINE)
    assert signature is not None
    arguments = [argument.split() for argument in signature[2].split(", ")]
    names = [f"given_{argument}" for _, argument in arguments]
    uniforms = "".join(f"uniform {kind} given_{argument};\n" for kind, argument in arguments)
    parts = [f"vec4({', '.join(f'value.{member}' for member in part)})" for part in _PARTS]
    piece = f"part == 0 ? {parts[0]} : part == 1 ? {parts[1]} : {parts[2]}"
    source = f"""#version 330 core
out vec4 fragColor;
uniform vec2 u_resolution;
uniform sampler2D points;
uniform int seed, part;
uniform float scale = 1.0;
uniform bool tileable;
{uniforms}{text([name])}
void main() {{
    {signature[1]} value = {name}(texelFetch(points, ivec2(gl_FragCoord.xy), 0).xy, {", ".join(names)});
    fragColor = {piece if signature[1] == "Piece" else "vec4(value)"};
}}
"""
    return Shader(source, name=name), signature[1], names
