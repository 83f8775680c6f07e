"""The Interactive Shader Format, whose JSON header declares the inputs that a host gives controls to.

Its inputs are floats, integers, booleans, points, RGBA colours and images. Any other uniform becomes a plain
global, which ``main`` fills from an input for each colour or component.
"""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ..compiler import portable, tree
from ..compiler.datatypes import Type
from ..compiler.porting import webgl
from ..compiler.porting.module import free_name
from ..compiler.porting.stand_ins import lookup_by_position, plain_lookup
from ..compiler.printer import Printer
from ..compiler.tokens import Token
from ..core.params import Param
from ..shader import Shader, controls
from .comments import heading
from .job import Job

_CLOCKS = {"TIME": "float", "TIMEDELTA": "float", "FRAMEINDEX": "int", "DATE": "vec4"}
_HOST = (
    *_CLOCKS,
    *("RENDERSIZE", "PASSINDEX", "isf_FragNormCoord", "isf_FragColor", "vv_FragNormCoord", "IMG_SIZE"),
    *("IMG_PIXEL", "IMG_NORM_PIXEL", "IMG_THIS_PIXEL", "IMG_THIS_NORM_PIXEL"),
)
_MOST_CHOICES = 32

Input = dict[str, Any]


def text(job: Job) -> str:
    shader, values = job.shader, job.values
    module = webgl.for_webgl(job.program, plain_samplers=True, lookups=(plain_lookup, lookup_by_position))
    if reason := webgl.beyond_webgl1(module):
        _warn(
            reason[0],
            f"GLSL ES 1.00 has no {reason[1]}, so ISF's web renderer (editor.isf.video and the "
            "interactive-shader-format package) will refuse this file, as will any host that compiles it as "
            "GLSL 1.20",
        )
    for uniform in module.uniforms:
        for name in (name for name, param in uniform.params.items() if param.mipmap):
            _warn(
                uniform.token,
                f"ISF has no mipmaps, so '{name}' will be read at its full size, and look sharper",
            )
    own_names = [uniform.variable.name for uniform in module.uniforms]
    taken = {*_HOST, *map(portable.uniform_name, own_names)}
    inputs: list[Input] = []
    names: dict[str, str] = {}
    copies: list[str] = []
    live: set[str] = set()

    def claim(wanted: str) -> str:
        taken.add(name := free_name(wanted, taken))
        return name

    for uniform in module.uniforms:
        name, type = uniform.variable.name, uniform.variable.type
        # The host's clocks drive the shader again, unless they were given a value other than zero.
        if _CLOCKS.get(name) == type.name and not any(controls.flatten(values[name])):
            live.add(name)
            continue
        own = claim(name) if name in _HOST else portable.uniform_name(name)
        first, param = next(iter(uniform.params.items()))
        if whole := _whole_input(param, type.name, values.get(first)):
            names[name] = own
            inputs.append({"NAME": own, **whole})
            continue
        names[name] = claim(f"sf_{own.lstrip('_')}_value".replace("__", "_"))
        for member in uniform.params:
            path = (
                re.sub(r"^\w+", "", portable.uniform_name(member))
                if len(uniform.params) > 1 or type.depth
                else ""
            )
            for label, place, read, entry in _parts(shader, member, type.name, values[member]):
                input = claim(re.sub(r"[\W_]+", "_", own + path + label).rstrip("_")) if path + label else own
                inputs.append({"NAME": input, **entry})
                copies.append(f"    {names[name]}{path}{place} = {read.format(input)};")

    translation = portable.printed(module, values, taken=taken, names=names, language=_IsfPrinter)
    declared = {*live, *(entry["NAME"] for entry in inputs)}
    plain = [
        u
        for name, u in zip(own_names, translation.uniforms, strict=True)
        if names.get(name, name) not in declared
    ]
    lines = [_header(heading(job), inputs), translation.structs, *(f"{u.text};" for u in plain)]
    lines += [_reader(names[u.variable.name], u) for u in module.uniforms if u.variable.type.holds_sampler]
    lines += [
        translation.code,
        "void main() {",
        *copies,
        "    gl_FragColor = sf_shade(gl_FragCoord.xy, RENDERSIZE);",
    ]
    return "\n".join([*lines, "}", ""])


def _warn(token: Token, message: str) -> None:
    site = token.site
    warnings.warn(f"{site.source.name}:{site.source.line_of(site.offset)}: {message}", stacklevel=3)


class _IsfPrinter(Printer):
    """Images are read by ISF's own functions, since a host may hold them in other kinds of texture."""

    def call(self, call: tree.Call, arguments: list[str]) -> str:
        if not (call.operands and call.operands[0].type.holds_sampler):
            return super().call(call, arguments)
        if call.function.name == "textureSize":
            return f"ivec2(IMG_SIZE({arguments[0]}))"
        return f"sf_read_{arguments[0].lstrip('_')}({arguments[1]})"


def _reader(name: str, uniform: tree.Uniform) -> str:
    """Hosts find ISF's functions by pattern, so each gets plain arguments and a line. Hosts also clamp."""
    (param,) = uniform.params.values()
    lines = [f"vec4 sf_read_{name.lstrip('_')}(vec2 sf_at) {{"]
    lines += ["    sf_at = fract(sf_at);"] * (param.wrap == "repeat")
    if param.filter == "nearest":
        lines += [
            f"    vec2 sf_size = IMG_SIZE({name});",
            "    sf_at = (floor(sf_at * sf_size) + 0.5) / sf_size;",
        ]
    return "\n".join([*lines, f"    return IMG_NORM_PIXEL({name}, sf_at);", "}"])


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


def _whole_input(param: Param, type: str, value: Any) -> Input | None:
    """The input that has this uniform's own type, if there is one."""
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
    places = _places(controls.glsl_types(shader)[name])
    for label, place, number in zip(controls.component_labels(shader, name), places, flat, strict=True):
        if param.kind == "uint" and number >= 2**31:
            # A host's integers are signed, and the conversion keeps the bits.
            yield label, place, "uint({})", {"TYPE": "long", "DEFAULT": number - 2**32}
        else:
            yield label, place, "uint({})" if param.kind == "uint" else "{}", _scalar(param, number, value)


def _places(type: Type) -> list[str]:
    """The indices of each component. They follow the type, which is flat for an array of arrays."""
    return (
        [f"[{at}]{rest}" for at in range(type.length) for rest in _places(type.item)] if type.item else [""]
    )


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
    labels = [param.choices[index] if 0 <= index < len(param.choices) else str(index) for index in choices]
    return {"TYPE": "long", "DEFAULT": number, "VALUES": choices, "LABELS": labels}
