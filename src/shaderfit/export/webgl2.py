"""GLSL ES 3.00, whose uniforms can have no initialisers."""

from ..compiler import portable
from ..compiler.porting.module import free_name
from ..compiler.porting.webgl import for_webgl
from .comments import annotated, heading
from .job import Job


def text(job: Job) -> str:
    shader = job.shader
    # A uniform keeps its name, even if an output would have had it.
    uniforms = [uniform.variable.name for uniform in job.program.uniforms]
    outputs = {name: free_name(name, uniforms) for name in ("fragColor", *shader.outputs[1:])}
    translation = portable.printed(for_webgl(job.program), job.values, taken=outputs.values())
    lines = [
        "#version 300 es",
        f"// {heading(job)}",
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
