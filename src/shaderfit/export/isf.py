"""The Interactive Shader Format, whose JSON header declares the inputs that a host gives controls to.

Its inputs are floats, integers, booleans, points, RGBA colours and images. Any other uniform becomes a plain
global, which ``main`` fills from an input for each colour or component.
"""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..compiler import portable
from ..core.errors import ShaderfitError
from ..core.params import Param
from ..shader import Shader, controls
from .comments import heading
from .hosts import free_name, left_to_host, uniform_types

_CLOCKS = {"TIME": "float", "TIMEDELTA": "float", "FRAMEINDEX": "int", "DATE": "vec4"}
_HOST = (
    *_CLOCKS,
    *("RENDERSIZE", "PASSINDEX", "isf_FragNormCoord", "isf_FragColor", "vv_FragNormCoord", "IMG_SIZE"),
    *("IMG_PIXEL", "IMG_NORM_PIXEL", "IMG_THIS_PIXEL", "IMG_THIS_NORM_PIXEL"),
)
_MOST_CHOICES = 32

Input = dict[str, Any]


def text(shader: Shader, values: Mapping[str, Any], aspect: float | None) -> str:
    types, live = uniform_types(shader), left_to_host(shader, values, _CLOCKS)
    taken = {*_HOST, *map(portable.uniform_name, types)}
    inputs: list[Input] = []
    names: dict[str, str] = {}
    copies: list[str] = []

    def claim(wanted: str) -> str:
        taken.add(name := free_name(wanted, taken))
        return name

    for uniform in shader._compiled.program.uniforms:
        name = uniform.variable.name
        own = claim(name) if name in _HOST and name not in live else portable.uniform_name(name)
        if name in live:
            continue
        if whole := _whole_input(shader.params.get(name), types[name], values.get(name)):
            names[name] = own
            inputs.append({"NAME": own, **whole})
            continue
        names[name] = claim(f"sf_{own.lstrip('_')}_value".replace("__", "_"))
        for member, param in uniform.params.items():
            if param.kind == "sampler":
                raise ShaderfitError(f"ISF has no textures in arrays or structs, such as '{member}'")
            path = portable.uniform_name(member).removeprefix(portable.uniform_name(name))
            for label, place, read, entry in _parts(shader, member, types[name], values[member]):
                input = claim(re.sub(r"[\W_]+", "_", own + path + label).rstrip("_")) if path + label else own
                inputs.append({"NAME": input, **entry})
                copies.append(f"    {names[name]}{path}{place} = {read.format(input)};")

    translation = portable.translate(shader._compiled, values, taken=taken, names=names)
    declared = {*live, *(entry["NAME"] for entry in inputs)}
    plain = [
        u
        for name, u in zip(types, translation.uniforms, strict=True)
        if names.get(name, name) not in declared
    ]
    lines = [_header(heading(shader, aspect), inputs), translation.structs, *(f"{u.text};" for u in plain)]
    lines += [
        translation.code,
        "void main() {",
        *copies,
        "    gl_FragColor = sf_shade(gl_FragCoord.xy, RENDERSIZE);",
    ]
    return "\n".join([*lines, "}", ""])


def _header(description: str, inputs: list[Input]) -> str:
    lines = [
        f'"DESCRIPTION": {json.dumps(description)},',
        '"ISFVSN": "2",',
        '"CATEGORIES": ["Generator"],',
        '"INPUTS": [',
        *(f"    {json.dumps(entry)}{',' * (entry is not inputs[-1])}" for entry in inputs),
        "]",
    ]
    # An escaped slash can neither end the comment nor begin another.
    return "/*{\n" + "".join(f"    {line}\n" for line in lines).replace("/", "\\u002f") + "}*/"


def _whole_input(param: Param | None, type: str, value: Any) -> Input | None:
    """The input that has this uniform's own type, if there is one."""
    if param is None:
        return None
    if type == "sampler2D":
        return {"TYPE": "image"}
    if type in ("float", "int", "bool"):
        return _scalar(param, value, value)
    if type == "vec2":
        low, high = controls.slider_range(param, value)
        return {"TYPE": "point2D", "DEFAULT": value, "MIN": [low] * 2, "MAX": [high] * 2}
    if type == "vec4" and controls.is_color(param):
        return {"TYPE": "color", "DEFAULT": value}
    return None


def _parts(shader: Shader, name: str, type: str, value: Any) -> Iterator[tuple[str, str, str, Input]]:
    """For each input: what follows its name, where it goes, how it is read, and its entry in the header."""
    param, flat = shader.params[name], controls.flatten(value)
    if type == "vec3" and controls.is_color(param):
        yield "", "", "{}.rgb", {"TYPE": "color", "DEFAULT": [*flat, 1.0]}
        return
    places = (
        "".join(f"[{index}]" for index in place) for place in itertools.product(*map(range, param.shape))
    )
    for label, place, number in zip(controls.component_labels(shader, name), places, flat, strict=True):
        if param.kind == "uint" and number >= 2**31:
            # A host's integers are signed, and the conversion keeps the bits.
            yield label, place, "uint({})", {"TYPE": "long", "DEFAULT": number - 2**32}
        else:
            yield label, place, "uint({})" if param.kind == "uint" else "{}", _scalar(param, number, value)


def _scalar(param: Param, number: Any, value: Any) -> Input:
    if param.kind == "bool":
        return {"TYPE": "bool", "DEFAULT": number}
    low, high = controls.slider_range(param, value)
    if param.kind == "float" or high - low >= _MOST_CHOICES:
        return {
            "TYPE": "float" if param.kind == "float" else "long",
            "DEFAULT": number,
            "MIN": low,
            "MAX": high,
        }
    choices = list(range(int(low), int(high) + 1))
    return {"TYPE": "long", "DEFAULT": number, "VALUES": choices, "LABELS": list(map(str, choices))}
