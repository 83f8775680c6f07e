"""Chromium compiles what is exported for the web. It refuses code that glslangValidator accepts."""

import pytest
import torch

import shaderfit as sf
from harness.browser import canvas_image
from harness.engine_hosts import agreement, samples
from harness.engine_hosts.web import as_hosts_compile_it

pytestmark = pytest.mark.filterwarnings("ignore:.*ISF's web renderer")

# Each image is one grey texel: the first 0.2, the second 0.4, and so on.
DRAW = """
const [source, images] = arguments;
const gl = (window.gl ??= Object.assign(document.createElement("canvas"),
  { width: 48, height: 32 }).getContext("webgl2", { antialias: false, premultipliedAlpha: false }));
const program = gl.createProgram();
const corners = `#version 300 es
  void main() { gl_Position = vec4(4.0 * vec2(gl_VertexID == 1, gl_VertexID == 2) - 1.0, 0.0, 1.0); }`;
for (const [stage, text] of [[gl.VERTEX_SHADER, corners], [gl.FRAGMENT_SHADER, source]]) {
  const shader = gl.createShader(stage);
  gl.shaderSource(shader, text);
  gl.compileShader(shader);
  if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) return gl.getShaderInfoLog(shader);
  gl.attachShader(program, shader);
}
gl.linkProgram(program);
if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return gl.getProgramInfoLog(program);
gl.useProgram(program);
const at = (name) => gl.getUniformLocation(program, name);
for (const name of ["u_resolution", "RENDERSIZE"]) gl.uniform2f(at(name), 48, 32);
gl.uniform3f(at("iResolution"), 48, 32, 1);
images.forEach((name, unit) => {
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  const grey = Uint8Array.of(51 * (unit + 1));
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.LUMINANCE, 1, 1, 0, gl.LUMINANCE, gl.UNSIGNED_BYTE, grey);
  gl.uniform1i(at(name), unit);
});
gl.clear(gl.COLOR_BUFFER_BIT);
gl.drawArrays(gl.TRIANGLES, 0, 3);
return gl.canvas.toDataURL();
"""
IMAGES = {"webgl2": ["t[0]", "t[1]"], "shadertoy": ["iChannel0", "iChannel1"], "isf": ["t_0", "t_1"]}
SHADERS = {
    "a choice of structs": """in vec2 uv; out vec4 o;
        struct Hit { float d; int id; };
        Hit nearer(Hit a, Hit b) { return a.d < b.d ? a : b; }
        void main() { Hit h = nearer(Hit(uv.x, 1), Hit(uv.y, 2)); o = vec4(h.d, 0.3 * h.id, 0, 1); }""",
    "samplers by a variable": """in vec2 uv; out vec4 o; uniform sampler2D t[2];
        void main() {
            int last = 1;
            o = vec4(0, 0, texture(t[last], uv).b, 1);
            for (int i = 0; i < 2; i++) o[i] = uv.x * texture(t[i], uv).r;
        }""",
    "choices and commas of arrays and void calls": samples.FLOW,
    "functions of GLSL 4": """#version 420
        in vec2 uv; out vec4 o; uniform sampler2D t[2];
        void main() {
            o = textureGatherOffset(t[1], uv, ivec2(1, 0)) * unpackUnorm4x8(packUnorm4x8(vec4(uv, 1, 1)));
            o.a = 1.0;
        }""",
    "Shadertoy code that needs rewriting": """struct Pair { vec2 at; };
        void mainImage(out vec4 o, vec2 p) {
            Pair a = Pair(p / iResolution.xy), b = Pair(vec2(0.5));
            o = vec4((a.at.x < a.at.y ? a : b).at, 0, 1);
        }""",
}


def drawn(page, to, path):
    answer = page.execute_script(DRAW, as_hosts_compile_it(to, path.read_text("utf-8"))[-1], IMAGES[to])
    assert answer.startswith("data:"), answer
    return canvas_image(answer)


@pytest.mark.parametrize("to", IMAGES)
@pytest.mark.parametrize("name", SHADERS)
def test_what_webgl_lacks_is_rewritten_and_draws_the_same(name, to, page, tmp_path):
    shader = sf.Shader(SHADERS[name])
    greys = {name: torch.full((3, 1, 1), 0.2 * count) for count, name in enumerate(shader.params, 1)}
    ours = shader.render(greys, width=48, height=32, backend="torch").clamp(0, 1)
    assert agreement(drawn(page, to, *shader.export(to, tmp_path / "a.frag")), ours) >= 0.99


@pytest.mark.parametrize("name", ["wall", "wood"])
def test_a_material_draws_the_same_as_shadertoy_code(name, page, bundled, tmp_path):
    shader, values = bundled(name)
    ours = shader.render(values, width=48, height=32, backend="torch").clamp(0, 1)
    (path,) = shader.export("shadertoy", tmp_path / "a.frag", values)
    assert agreement(drawn(page, "shadertoy", path), ours) >= 0.99


@pytest.mark.parametrize("to", [*IMAGES, "html"])
def test_structs_that_are_too_deep_for_webgl_are_refused(to, tmp_path):
    structs = "struct S0 { float x; };" + "".join(f"struct S{n + 1} {{ S{n} s; }};" for n in range(4))
    shader = sf.Shader(f"{structs}\nvoid main() {{ S4 a; gl_FragColor = vec4(a.s.s.s.s.x); }}", name="deep")
    with pytest.raises(sf.ShaderfitError, match=r"deep:2:\d+: .*at most 4 deep, and S4 is 5 deep"):
        shader.export(to, tmp_path / "a")
