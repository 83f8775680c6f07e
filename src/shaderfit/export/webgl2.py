"""GLSL ES 3.00, whose uniforms can have no initialisers."""

from collections.abc import Mapping
from typing import Any

from ..compiler import portable
from ..shader import Shader
from .comments import annotated, heading
from .hosts import free_name, uniform_types


def text(shader: Shader, values: Mapping[str, Any], aspect: float | None) -> str:
    # A uniform keeps its name, even if an output would have had it.
    uniforms = uniform_types(shader)
    outputs = {name: free_name(name, uniforms) for name in ("fragColor", *shader.outputs[1:])}
    translation = portable.translate(shader._compiled, values, taken=outputs.values())
    lines = [
        "#version 300 es",
        f"// {heading(shader, aspect)}",
        "// Set u_resolution to the viewport's size, and each other uniform to the value in its comment.",
        *(f"precision highp {type};" for type in ("float", "int", "sampler2D")),
        "",
        translation.structs + "uniform vec2 u_resolution;",
    ]
    for uniform in translation.uniforms:
        lines += annotated(shader, uniform, f"uniform {uniform.text};", default=True)
    color = outputs["fragColor"]
    lines += ["", f"layout(location = 0) out vec4 {color};"]
    lines += [
        f"layout(location = {at}) out float {outputs[name]};" for at, name in enumerate(translation.maps, 1)
    ]
    lines += [
        "",
        translation.code,
        "void main() {",
        f"    {color} = sf_shade(gl_FragCoord.xy, u_resolution);",
    ]
    lines += [f"    {outputs[name]} = {value};" for name, value in translation.maps.items()]
    return "\n".join([*lines, "}", ""])
