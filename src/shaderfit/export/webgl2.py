"""GLSL ES 3.00, whose uniforms can have no initialisers."""

from ..compiler import portable
from ..compiler.porting.module import free_name
from ..compiler.porting.webgl import for_webgl
from ..core.channels import DEPTH, DEPTH_OUTPUT
from .comments import annotated, heading
from .job import Job


def text(job: Job, paired: bool = False) -> str:
    """With ``paired``, each output but the colour is a ``vec2``, which has the depth beside its value."""
    shader = job.shader
    # A uniform keeps its name, even if an output would have had it.
    uniforms = [uniform.variable.name for uniform in job.program.uniforms]
    outputs = {name: free_name(name, uniforms) for name in ("fragColor", *list(job.program.outputs)[1:])}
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
    lines += ["", f"layout(location = 0) out vec4 {outputs['fragColor']};"]
    results = {"fragColor": "sf_shade(gl_FragCoord.xy, u_resolution)"}
    for at, (name, value) in enumerate(translation.maps.items(), 1):
        lines.append(f"layout(location = {at}) out {'vec2' if paired else 'float'} {outputs[name]};")
        results[name] = f"vec2({value}, {translation.depth or DEPTH})" if paired else value
    if translation.depth is not None:
        # WebGL promises only four attachments, so only shaderfit sees this one as an output.
        lines += ["#ifdef SHADERFIT", "out", "#endif", f"float {outputs[DEPTH_OUTPUT]};"]
        results[DEPTH_OUTPUT] = translation.depth
    lines += ["", translation.code, "void main() {"]
    lines += [f"    {outputs[name]} = {value};" for name, value in results.items()]
    return "\n".join([*lines, "}", ""])
