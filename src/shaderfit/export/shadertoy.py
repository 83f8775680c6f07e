"""Code for Shadertoy, which has no uniforms of a shader's own."""

from collections.abc import Mapping
from typing import Any

from ..compiler import portable
from ..core.errors import ShaderfitError
from ..shader import Shader
from .comments import annotated, heading, one_line
from .hosts import free_name, left_to_host, uniform_types

_CHANNELS = tuple(f"iChannel{index}" for index in range(4))
_CLOCKS = {"iTime": "float", "iTimeDelta": "float", "iFrame": "int", "iMouse": "vec4", "iDate": "vec4"}
_HOST = (
    *_CHANNELS,
    *_CLOCKS,
    *("iResolution", "iChannelTime", "iChannelResolution", "iSampleRate", "iFrameRate", "HW_PERFORMANCE"),
)


def text(shader: Shader, values: Mapping[str, Any], aspect: float | None) -> str:
    types = uniform_types(shader)
    live = left_to_host(shader, values, _CLOCKS)
    channels = _channels(shader, types)
    names = {name: free_name(name, [*_HOST, *types]) for name in types if name in _HOST and name not in live}
    translation = portable.translate(shader._compiled, values, taken=_HOST, names=names | channels)
    lines = [f"// {heading(shader, aspect)}"]
    for name, channel in channels.items():
        param = shader.params[name]
        lines.append(
            f"// {channel}: the image for {one_line(name)}; filter {param.filter}, wrap {param.wrap}."
        )
    lines.append(translation.structs)
    for name, uniform in zip(types, translation.uniforms, strict=True):
        if name not in live and name not in channels:
            lines += annotated(shader, uniform, f"const {uniform.text} = {uniform.value};")
    lines += [
        "",
        translation.code,
        "void mainImage(out vec4 sf_color, in vec2 sf_position) {",
        "    sf_color = sf_shade(sf_position, iResolution.xy);",
    ]
    return "\n".join([*lines, "}", ""])


def _channels(shader: Shader, types: Mapping[str, str]) -> dict[str, str]:
    samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
    if nested := [name for name in samplers if name not in types]:
        raise ShaderfitError(f"Shadertoy has no textures in arrays or structs, such as '{nested[0]}'")
    if len(samplers) > len(_CHANNELS):
        raise ShaderfitError(f"{shader.name} has {len(samplers)} textures, but Shadertoy has four channels")
    spare = (channel for channel in _CHANNELS if channel not in samplers)
    return {name: name if name in _CHANNELS else next(spare) for name in samplers}
