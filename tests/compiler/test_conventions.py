"""Shaders for other hosts, against the driver's reading of them behind a header like the host's."""

import numpy as np
import pytest
from fragments import SIZE, assert_draws, assert_matches_driver, constant_color, refusal
from fuzz_glsl import SAMPLES

import shaderfit as sf
from harness.public_shaders import ISF, SHADERTOY
from shaderfit import Param
from shaderfit.backends import opengl

WIDTH, HEIGHT = SIZE
X, Y = np.meshgrid(np.arange(WIDTH) + 0.5, np.arange(HEIGHT)[::-1] + 0.5)
UV = np.stack([X / WIDTH, Y / HEIGHT, 0 * X, 0 * X + 1])


def sample(name):
    return (SAMPLES / f"{name}.frag").read_text("utf-8")


@pytest.mark.parametrize(
    "source",
    [
        "#version 330 core\nin vec2 uv; out vec4 any; void main() { any = vec4(uv, 0, 1); }",
        "#version 150\nin vec2 TexCoords; out vec3 rgb; void main() { rgb = vec3(TexCoords, 0); }",
        "#version 300 es\nprecision highp float; in vec2 vUv; layout(location = 1) out vec4 glow;"
        "layout(location = 0) out vec4 color; void main() { glow = vec4(1); color = vec4(vUv, 0, 1); }",
        "varying vec2 v_texcoord; void main() { gl_FragColor = vec4(v_texcoord, 0, 1); }",
        "varying vec4 v_position; void main() { gl_FragColor = vec4(v_position.xy / 2. + .5, 0, 1); }",
        "uniform vec2 u_resolution;"
        "void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, 0, 1); }",
        "uniform vec2 resolution; void main() { gl_FragData[0] = vec4(gl_FragCoord.xy / resolution, 0, 1); }",
        "#version 110\nvoid main() { gl_FragColor = gl_TexCoord[0] * gl_Color; }",
        "void mainImage(out vec4 O, vec2 U) { O.xy = U / iResolution.xy; O.a = 0.3; }",
        "uniform vec3 iResolution; void mainImage(out vec4 O, vec2 U) { O = vec4(U / iResolution.xy, 0, 1); }"
        "void main() { mainImage(gl_FragColor, gl_FragCoord.xy); }",
        "out vec4 unwritten; void mainImage(out vec4 O, vec2 U) { O.xy = U / iResolution.xy; }",
        "#define R iResolution\n#define mainImage(O, U) \\\n vec2 color = U / R.xy; O.xy += color",
        "#define mainImage shade\nvoid mainImage(out vec4 O, vec2 U) { O.xy = U / iResolution.xy; }",
        "void half(out vec4, vec2); void mainImage(out vec4 O, vec2 U) { half(O, U); O += O; }\n"
        "#define mainImage half\nvoid mainImage(out vec4 O, vec2 U) { O.xy = .5 * U / iResolution.xy; }",
        "uniform vec2 surfaceSize; varying vec2 surfacePosition;"
        "void main() { gl_FragData[0] = vec4(surfacePosition / surfaceSize + .5, 0, 1); gl_FragData[1]++; }",
        "in Stage { vec2 TexCoords; } given; out vec3 rgb; void main() { rgb.xy = given.TexCoords; }",
        '// A /* note */\n/* MIT */ /*{"INPUTS": [{"NAME": "hit", "TYPE": "event"}]}*/'
        "void main() { gl_FragColor = vec4(isf_FragNormCoord, hit, 1); }",
        '/*{"INPUTS": []}*/ void main() { gl_FragColor = vec4(isf_FragNormCoord, 0, 1); }',
        '/*{"ISFVSN": "2"}*/ void main() { gl_FragColor = vec4(gl_FragCoord.xy / RENDERSIZE, 0, 1); }',
    ],
)
def test_every_convention_finds_its_position_and_its_output(source, gl):
    shader = sf.Shader(source)
    assert all(param.fixed for param in shader.params.values())
    assert_draws(shader, UV)


def test_the_origin_of_gl_fragcoord_can_be_redeclared(gl):
    source = """layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;
        void main() { gl_FragColor = vec4(gl_FragCoord.xy, 0, 1); }"""
    assert_draws(sf.Shader(source), [X - 0.5, HEIGHT - Y - 0.5, *UV[2:]])


@pytest.mark.parametrize("name", ["golf", "marcher"])
def test_a_shadertoy_sample_matches_the_driver(name, gl):
    source = sample(name)
    # WebGL starts variables at zero, and Mesa does not.
    zeroed = source.replace("float d,z;", "float d=0.,z=0.;").replace("O*=0.", "O=vec4(0)")
    assert_matches_driver(source, SHADERTOY % zeroed, {"iResolution": (16, 9, 1)}, (16, 9), tolerance=1e-3)


def test_time_and_mouse_are_zero_and_fixed_unless_they_have_a_range():
    toy = sf.Shader("void mainImage(out vec4 O, vec2 U) { O = iMouse + iTime + float(iFrame); }")
    assert toy.params == {
        "iMouse": Param((0.0,) * 4, fixed=True),
        "iTime": Param(0.0, fixed=True),
        "iFrame": Param(0, kind="int", fixed=True),
    }
    assert toy.render({"iTime": 0.5, "iFrame": 2}, 1).flatten().tolist() == [2.5, 2.5, 2.5, 1]
    viewer = "uniform vec2 u_mouse;\nuniform float u_time; // range(0, 9)\nvoid main() { gl_FragColor; }"
    assert sf.Shader(viewer).params == {"u_mouse": Param((0.0, 0.0), fixed=True), "u_time": Param(0.0, 0, 9)}


@pytest.mark.parametrize(
    ("source", "sampler"),
    [
        ("void mainImage(out vec4 O, vec2 U) { O.xy = iChannelResolution[1].xy; }", "iChannel1"),
        (
            "uniform sampler2D u_tex0; uniform vec2 u_tex0Resolution;"
            "void main() { gl_FragColor = vec4(u_tex0Resolution, 0, 1); }",
            "u_tex0",
        ),
        (
            '/*{"INPUTS": [{"NAME": "a", "TYPE": "image"}]}*/'
            "void main() { gl_FragColor = vec4(IMG_SIZE(a), 0, 1); }",
            "a",
        ),
    ],
)
def test_a_textures_size_is_supplied(source, sampler, gl):
    assert_draws(sf.Shader(source), (3, 2, 0, 1), {sampler: np.zeros((2, 3, 3))})


def test_an_isf_header_gives_defaults_and_ranges():
    assert sf.Shader(sample("isf")).params == {
        "count": Param(4.0, 1, 12, doc="Bars across"),
        "mode": Param(2, 1, 3, kind="int"),
        "flip": Param(True, kind="bool"),
        "centre": Param((0.25, 0.5), 0, 1),
        "tint": Param((1.0, 0.5, 0.0, 1.0), color=True),
        "inputImage": Param(None, kind="sampler", wrap="clamp"),
        "TIME": Param(0.0, fixed=True),
    }


def test_the_labels_of_an_isf_menu_are_its_choices():
    header = '{"INPUTS": [{"NAME": "a", "TYPE": "long", "VALUES": [0, 1], "LABELS": ["Up", "Down"]}]}'
    assert sf.Shader(f"/*{header}*/ void main() {{ gl_FragColor; }}").params["a"].choices == ("Up", "Down")


def test_an_isf_sample_matches_the_driver(gl):
    declared = "uniform float count; uniform int mode; uniform bool flip; uniform vec2 centre;"
    declared += "uniform vec4 tint; uniform sampler2D inputImage;"
    image = np.random.default_rng(0).random((4, 3, 3), np.float32)
    uniforms = {"count": 4, "mode": 2, "flip": True, "centre": (0.25, 0.5), "tint": (1, 0.5, 0, 1)}
    uniforms |= {"RENDERSIZE": SIZE, "TIME": 0.1, "inputImage": opengl.Texture(image, "linear", "clamp")}
    expected = opengl.draw(ISF % (declared, sample("isf")), uniforms, *SIZE)
    given = {"TIME": 0.1, "inputImage": image.transpose(1, 2, 0)}
    assert_draws(sf.Shader(sample("isf")), expected, given, tolerance=1e-4)


def test_a_broken_isf_header_is_an_error_at_its_line():
    assert refusal('/*{\n"INPUTS": [{"NAME": a}]\n}*/').startswith("a.frag:2:21: the ISF header is not valid")


NUMBERS = """#define SIZE 2. // range(1, 4)
#define AREA SIZE * SIZE
#define COUNT 3
const float GAIN = 0.5, TWICE = 2. * GAIN;
void mainImage(out vec4 O, vec2 U) {
    const float LOCAL = -1.;
    O.xy = vec2(AREA * LOCAL, TWICE);
    for (int i = 0; i < COUNT; i++) O.z++;
}"""


def test_exposed_numbers_become_parameters_and_what_is_computed_from_them_follows(gl):
    shader = sf.Shader(NUMBERS, expose=["SIZE", "COUNT", "GAIN", "LOCAL"])
    assert shader.params == {
        "GAIN": Param(0.5),
        "LOCAL": Param(-1.0),
        "SIZE": Param(2.0, 1, 4),
        "COUNT": Param(3, kind="int"),
    }
    assert_draws(shader, constant_color(NUMBERS))
    assert_draws(shader, (18, 8, 5, 1), {"SIZE": 3, "COUNT": 5, "GAIN": 4, "LOCAL": 2})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "#define N 2\n#if N\n#endif",
            "a.frag:2:5: 'N' cannot be a parameter, since this #if depends on its",
        ),
        (
            "const int N = 2; int a[N];",
            "a.frag:1:24: an array's length must be a constant, but 'N' is a param",
        ),
        ("#define NN 2", "a.frag has no const or #define named 'N' to make a parameter; did you mean 'NN'?"),
    ],
)
def test_a_number_that_cannot_be_exposed_is_refused(source, message):
    assert refusal(f"{source}\nvoid main() {{}}", expose=["N"]).startswith(message)
