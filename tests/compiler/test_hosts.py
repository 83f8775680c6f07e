"""Shaders for each host, against what its documentation says that it draws.

benchmarks/conformance_hosts.py compares three of them with the real libraries.
"""

import numpy as np
import pytest
import torch
from fragments import SIZE, assert_draws, refusal

import shaderfit as sf
from shaderfit import Param
from shaderfit.compiler import compile_shader
from shaderfit.compiler.rewriting import with_values

WIDTH, HEIGHT = SIZE
U, DOWN = np.meshgrid((np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT) + 0.5) / HEIGHT)
UP, ZERO, ONE = 1 - DOWN, 0 * U, 0 * U + 1
IMAGE = torch.rand(3, HEIGHT, WIDTH, generator=torch.Generator().manual_seed(0))
CANVAS, SPATIAL = "shader_type canvas_item;\n", "shader_type spatial;\n"
FLUTTER = "#include <flutter/runtime_effect.glsl>\nuniform vec2 uSize; out vec4 c;\n"


def encoded(linear):
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def drawn(source, params=None, **options):
    return sf.Shader(source).render(params, *SIZE, backend="torch", **options).numpy()


def main(declarations, color):
    return f"{declarations}\nvoid main() {{ gl_FragColor = {color}; }}"


@pytest.mark.parametrize(
    ("host", "y", "source"),
    [
        ("Godot", DOWN, CANVAS + "void fragment() { COLOR.rgb = vec3(UV, 0.0); }"),
        ("Godot", DOWN, CANVAS + "void fragment() { COLOR = vec4(FRAGCOORD.xy * SCREEN_PIXEL_SIZE, 0, 1); }"),
        ("Godot", DOWN, CANVAS + "void fragment() { COLOR.rgb = vec3(SCREEN_UV * sign(dFdy(UV.y)), 0); }"),
        (
            "Godot",
            DOWN,
            CANVAS + "render_mode unshaded; varying flat vec2 at; const float K[2] = {1.0, 2.0};"
            "void light() { LIGHT = vec4(1.0); } void vertex() { UV *= K[1]; at = UV; }"
            "void fragment() { COLOR = vec4((at + UV) / 4.0, 0.0, TAU / PI - 1.0); }",
        ),
        (
            "p5.js",
            DOWN,
            main(
                "varying vec2 vTexCoord; uniform vec2 canvasSize, texelSize;",
                "vec4(vTexCoord * canvasSize * texelSize, 0, 1)",
            ),
        ),
        (
            "PixiJS",
            DOWN,
            main("varying vec2 vTextureCoord; varying vec4 vColor;", "vec4(vTextureCoord, 0, 1) * vColor"),
        ),
        (
            "Processing",
            DOWN,
            main("varying vec4 vertColor, vertTexCoord;", "vec4(vertTexCoord.st, 0, 1) * vertColor"),
        ),
        (
            "raylib",
            DOWN,
            "in vec2 fragTexCoord; in vec4 fragColor; uniform vec4 colDiffuse; out vec4 finalColor;"
            "void main() { finalColor = vec4(fragTexCoord, 0, 1) * fragColor * colDiffuse; }",
        ),
        ("Flutter", DOWN, FLUTTER + "void main() { c = vec4(FlutterFragCoord().xy / uSize, 0, 1); }"),
        (
            "three.js",
            UP,
            main(
                "#include <common>\nvarying vec2 vUv; varying vec3 vNormal;",
                "saturate(vec4(vUv * vNormal.z, -PI, 9))",
            ),
        ),
        ("three.js", UP, main("varying vec3 vPosition;", "vec4(vPosition.xy * 0.5 + 0.5, vPosition.z, 1)")),
        (
            "TouchDesigner",
            UP,
            "out vec4 c; void main() { c = TDOutputSwizzle(vec4(vUV.s, "
            "gl_FragCoord.y * uTDOutputInfo.res.y, 0, 1)); }",
        ),
        ("twigl", UP, main("uniform vec2 r; uniform float t;", "vec4(gl_FragCoord.xy / r, t, 0)")),
        ("twigl", UP, "void main() { o.xy = gl_FragCoord.xy / r; }"),
        ("twigl", UP, "o.xy += FC.xy / r * rotate2D(t + PI2) * hsv(m.x, 0., 1.).xy;"),
        (
            "VS Code's Shader Toy",
            UP,
            "void main() {\n#iUniform float k = 1.0 in { 0, "
            "2 }\ngl_FragColor = vec4(k * gl_FragCoord.xy / iResolution.xy, 0, 1); }",
        ),
        (
            "",
            UP,
            main(
                "layout(push_constant) uniform P { vec2 resolution; float time; } p;",
                "vec4(gl_FragCoord.xy / p.resolution, p.time, 1)",
            ),
        ),
        ("p5.js", DOWN, main("#pragma shaderfit host(p5)\nvarying vec2 vTexCoord;", "vec4(vTexCoord, 0, 1)")),
        (
            "",
            UP,
            main("#pragma shaderfit host(glsl)\nvarying vec2 vTextureCoord;", "vec4(vTextureCoord, 0, 1)"),
        ),
        (
            "",
            UP,
            main("// shader_type spatial; vertTexCoord\nvarying vec2 vTexCoord;", "vec4(vTexCoord, 0, 1)"),
        ),
        (
            "",
            UP,
            "void mainImage(out vec4 finalColor, in vec2 fragTexCoord) { vec2 vUv = fragTexCoord;"
            "vec2 vTextureCoord = vUv / iResolution.xy; finalColor.xy = vTextureCoord; }",
        ),
    ],
)
def test_each_host_is_recognised_and_has_its_direction_of_y(host, y, source, gl):
    shader = sf.Shader(source)
    assert compile_shader(source).program.host.name == host
    for image in (shader.render(None, *SIZE, backend="torch"), shader.render_gl(None, *SIZE)):
        np.testing.assert_allclose(image, [U, y, ZERO, ONE], atol=1e-5)


@pytest.mark.parametrize(
    ("sampler", "source"),
    [
        ("TEXTURE", CANVAS + "void fragment() { COLOR = texture(TEXTURE, UV + 0.0 * TEXTURE_PIXEL_SIZE); }"),
        (
            "a",
            CANVAS
            + "uniform sampler2D a; void fragment() { COLOR = texelFetch(a, ivec2(FRAGCOORD.xy), 0); }",
        ),
        (
            "a",
            CANVAS + "uniform sampler2D a; void fragment() { COLOR = textureProj(a, vec3(UV, 1.0) * 2.0); }",
        ),
        (
            "a",
            CANVAS + "uniform sampler2D a;"
            "void fragment() { COLOR = textureOffset(a, UV - SCREEN_PIXEL_SIZE, ivec2(1)); }",
        ),
        (
            "a",
            CANVAS + "uniform sampler2D a; void fragment() { vec2 p = UV + 0.25 * SCREEN_PIXEL_SIZE;"
            "for (int i = 0; i < 4; i++) COLOR[i] = textureGather(a, p, i).w; }",
        ),
        (
            "a",
            SPATIAL + "uniform sampler2D a : source_color; "
            "vec3 get(sampler2D s, vec2 p) { return texture(s, p).rgb; }"
            "void fragment() { ALBEDO = get(a, UV); }",
        ),
        ("tex0", main("varying vec2 vTexCoord; uniform sampler2D tex0;", "texture2D(tex0, vTexCoord)")),
        (
            "texture",
            main(
                "varying vec4 vertTexCoord; uniform vec2 texOffset; uniform sampler2D texture;",
                "texture2D(texture, (floor(vertTexCoord.st / texOffset) + 0.5) * texOffset)",
            ),
        ),
        ("a", FLUTTER + "uniform sampler2D a; void main() { c = texture(a, FlutterFragCoord() / uSize); }"),
        (
            "sTD2DInputs[1]",
            "out vec4 c; void main() { c = texture(sTD2DInputs[1], "
            "gl_FragCoord.xy * uTD2DInfos[1].res.xy); }",
        ),
        (
            "a",
            "in vec2 uv; out vec4 c; layout(set = 0, binding = 0) uniform texture2D a; "
            "layout(binding = 1) uniform sampler s;"
            "vec4 get(texture2D t, sampler how) { return texture(sampler2D(t, how), uv); "
            "} void main() { c = get(a, s); }",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*no image")
def test_a_copied_image_stands_upright_in_its_own_colours(sampler, source, gl):
    shader = sf.Shader(source)
    for image in (
        shader.render({sampler: IMAGE}, *SIZE, backend="torch"),
        shader.render_gl({sampler: IMAGE}, *SIZE),
    ):
        np.testing.assert_allclose(image, [*IMAGE.numpy(), ONE], atol=1e-4)


def test_a_spatial_shader_computes_in_linear_light_and_gives_its_roughness(gl):
    source = (
        SPATIAL
        + """uniform vec3 paint : source_color = vec3(0.02, 0.5, 1.0);
        void fragment() { ALBEDO = vec3(paint.rg, UV.x); ROUGHNESS = UV.y; METALLIC = 1.0; }"""
    )
    assert_draws(sf.Shader(source), [0.02 * ONE, 0.5 * ONE, encoded(U), ONE])
    np.testing.assert_allclose(drawn(source, output="roughness"), [DOWN], atol=1e-6)
    assert sf.Shader(SPATIAL + "void fragment() { ALPHA = ROUGHNESS; }").outputs == ("color",)


def test_threes_colorspace_chunk_encodes_and_stays_in_the_text():
    source = "varying vec2 vUv; void main() { gl_FragColor = vec4(vUv, 0, 1);\n"
    source += "#include <tonemapping_fragment>\n#include <colorspace_fragment>\n}"
    np.testing.assert_allclose(drawn(source), [encoded(U), encoded(UP), ZERO, ONE], atol=1e-5)
    assert sf.Shader(source).source == source


def test_premultiplied_colours_come_out_straight():
    source = FLUTTER + "uniform sampler2D a; void main() { c = 0.5 * texture(a, vec2(0.5)); }"
    image = torch.tensor([0.8, 0.4, 0.2, 0.5]).view(4, 1, 1).expand(4, 2, 2)
    np.testing.assert_allclose(drawn(source, {"a": image})[:, 0, 0], [0.8, 0.4, 0.2, 0.25], atol=1e-6)


GODOT = (
    CANVAS
    + """group_uniforms Wear_and_tear.Advanced;
/** How many
 * there are. */
uniform float bands : hint_range(-1, 12.0, 0.5) = 4.0;
group_uniforms;
instance uniform vec4 ink : source_color = vec4(0.8, 0.3, 0.1, 1.0);
uniform int mode : hint_enum("Flat", "Two tone");
uniform int pace : hint_enum("Slow:30", "Fast:60") = 30;
uniform float turn : hint_range(0.0, 1.0); // range(0, 2) periodic
uniform sampler2D image : filter_nearest_mipmap, repeat_enable;
void fragment() { COLOR = ink * fract(UV.x * bands + turn + TIME) * float(mode + 1); }
"""
)
VSCODE = """#iChannel0 "file://duck.png"
#iChannel0::WrapMode "Clamp"
#iUniform float bands = 4.0 in { -1.0, 12.0 } step 0.5 // group(Bands)
#iUniform color3 ink = color3(1.0, 0.5, 0.0)
#iUniform vec2 at in { 1, 2 };
void mainImage(out vec4 c, vec2 p) { c.rgb = ink * bands * at.x + 0.0 * textureLod(iChannel0, p, 0.0).rgb; }
"""
BLOCKS = """#version 450
layout(location = 0) out vec4 o;
layout(std140, binding = 0) uniform Push {
    vec2 resolution;
    /// How many.
    float bands;  // = 3 range(2, 20)
    vec3 ink;     // color
    float time;
} pc;
layout(std140, binding = 1) uniform More { float gain; };
layout(std140, binding = 2) uniform Many { float x; } many[2];
void main() { o = vec4(pc.ink * pc.bands * gain / pc.resolution.x, many[1].x); }
"""


def test_hosts_own_hints_are_read():
    assert sf.Shader(GODOT).params == {
        "bands": Param(4.0, -1, 12, group="Wear and tear", advanced=True, doc="How many there are."),
        "ink": Param((0.8, 0.3, 0.1, 1.0), color=True),
        "mode": Param(0, kind="int", choices=("Flat", "Two tone")),
        "pace": Param(30, 30, 60, kind="int"),
        "turn": Param(0.0, 0, 2, periodic=True),
        "image": Param(None, kind="sampler", filter="nearest", mipmap=True, blank="white"),
        "TIME": Param(0.0, fixed=True),
    }
    assert sf.Shader(VSCODE).params == {
        "bands": Param(4.0, -1, 12, group="Bands"),
        "ink": Param((1.0, 0.5, 0.0), color=True),
        "at": Param((1.0, 1.0), 1, 2),
        "iChannel0": Param(None, kind="sampler", wrap="clamp"),
    }
    params = sf.Shader(BLOCKS).params
    assert list(params) == ["pc.bands", "pc.ink", "pc.time", "gain", "many[0].x", "many[1].x"]
    assert params["pc.bands"] == Param(3.0, 2, 20, doc="How many.")
    assert params["pc.ink"].color and params["pc.time"].fixed


@pytest.mark.parametrize(
    ("source", "values", "lines"),
    [
        (
            GODOT,
            {"bands": 6, "turn": 0.25, "TIME": 0.5},
            [
                "12.0, 0.5) = 6.0;",
                "hint_range(0.0, 1.0) = 0.25;",
                "#ifdef SHADERFIT\n#pragma shaderfit TIME = 0.5\n#endif",
            ],
        ),
        (
            VSCODE,
            {"bands": -0.5, "ink": (0, 0.25, 1), "at": (1.5, 2)},
            ["bands = -0.5 in {", "ink = color3(0.0, 0.25, 1.0)\n", "at = vec2(1.5, 2.0) in { 1, 2 };"],
        ),
        (
            BLOCKS,
            {"pc.bands": 5, "pc.ink": (1, 0, 0.5), "gain": 2, "many[1].x": 1},
            [
                "// = 5.0 range(2, 20)",
                "} pc;",
                "{ float gain; };",
                "} many[2];",
                "#pragma shaderfit gain = 2.0",
            ],
        ),
        (main("varying vec2 vUv; uniform float k;", "vec4(k)"), {"k": 0.5}, ["uniform float k;"]),
        ("o += sin(FC.x + t);", {"t": 2}, ["o += sin(FC.x + t);\n#pragma shaderfit t = 2.0"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*no image")
def test_new_values_are_written_in_the_hosts_own_syntax(source, values, lines):
    text = with_values(compile_shader(source), values)
    assert [line for line in lines if line not in text] == []
    np.testing.assert_array_equal(drawn(text), drawn(source, values))


def test_inline_numbers_are_found_under_a_host_too():
    source = SPATIAL + "void fragment() { ALBEDO = vec3(0.2, 0.4, 0.6) * sin(UV.x * 9.0 + TIME); }"
    params = sf.Shader(source, expose="all").params
    assert {name: p.default for name, p in params.items() if p.inline} == {
        "TIME": 0,
        "ALBEDO_1": (0.2, 0.4, 0.6),
        "ALBEDO_2": 9,
    }
    assert sf.Shader("o += sin(FC.x + t);", expose="all").params["t"].inline


def test_a_godot_include_is_found_from_the_projects_root(tmp_path):
    (tmp_path / "shaders").mkdir()
    (tmp_path / "project.godot").touch()
    (tmp_path / "paint.gdshaderinc").write_text("uniform float k : hint_range(0, 2) = 1.0;")
    (path := tmp_path / "shaders" / "a.gdshader").write_text(CANVAS + '#include "res://paint.gdshaderinc"')
    assert sf.load(path).params == {"k": Param(1.0, 0, 2)}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("shader_type sky;", "of Godot's shaders, only canvas_item and spatial draw a surface"),
        (
            SPATIAL + "uniform sampler2D d : hint_depth_texture; void fragment() { texture(d, UV); }",
            "'d' of Godot holds the depth or the normals of a 3D scene, which is not supported",
        ),
        (
            "#include <lights_fragment_begin>",
            "'lights_fragment_begin' of three.js is part of a built-in material, "
            "whose lights and maps are not supported",
        ),
        (
            main("", "TDOutputSwizzle(vec4(TDSimplexNoise(vUV)))"),
            "'TDSimplexNoise' of TouchDesigner is defined inside that program, and is not supported",
        ),
        ("o = texture(b, FC.xy / r);", "'b' of twigl holds the last frame; multipass is not supported"),
        (
            main('#iChannel0 "self"', "texture(iChannel0, vec2(0))"),
            "'iChannel0' of VS Code's Shader Toy holds another pass; multipass is not supported",
        ),
        ("float4 frag(v2f i) : SV_Target { return 1; }", "a.frag is written in HLSL; only GLSL is supported"),
        ("#pragma shaderfit host(unity)", "expected host(name), with one of godot, vscode, flutter"),
        (
            main("varying vec2 texCoord, leftTexCoord;", "vec4(leftTexCoord, 0, 1)"),
            "the input 'leftTexCoord' needs a vertex shader",
        ),
        (
            main("varying vec2 uv0, uv1;", "vec4(uv1, uv0)"),
            "'uv1' and 'uv0' are different coordinates, which need a vertex shader",
        ),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_reason(source, message):
    assert message in refusal(source).splitlines()[0]


@pytest.mark.parametrize(
    ("hint", "color"),
    [
        ("", (1, 1, 1, 1)),
        (": hint_default_white", (1, 1, 1, 1)),
        (": hint_default_black", (0, 0, 0, 1)),
        (": hint_default_transparent", (0, 0, 0, 0)),
        (": hint_normal, filter_linear", (0.5, 0.5, 1, 1)),
    ],
)
def test_a_godot_sampler_with_no_image_reads_as_its_hint_says_also_once_exported(hint, color, tmp_path):
    shader = sf.Shader(CANVAS + f"uniform sampler2D t {hint}; void fragment() {{ COLOR = texture(t, UV); }}")
    again = [sf.load(shader.export(to, tmp_path / to)[0]) for to in ("webgl2", "godot")]
    for each in (shader, *again):
        with pytest.warns(UserWarning, match=f"so it reads as {shader.params['t'].blank}"):
            assert each.render(width=1, backend="torch").flatten().tolist() == pytest.approx(color, abs=0.003)


def test_a_three_texture_clamps_and_has_mipmaps_unless_its_hints_say_otherwise():
    source = main("varying vec2 vUv; uniform sampler2D map; // HINTS\n", "texture2D(map, vUv + vec2(2, 0))")
    np.testing.assert_allclose(drawn(source, {"map": IMAGE})[:3], IMAGE[..., -1:].expand_as(IMAGE), atol=1e-4)
    assert sf.Shader(source).params["map"].mipmap
    assert sf.Shader(source.replace("HINTS", "linear repeat")).params["map"] == Param(None, kind="sampler")


def test_paper_shaders_coordinates_are_centred_and_follow_its_sizing():
    source = main("in vec2 v_objectUV, v_patternUV;", "vec4(v_objectUV, v_patternUV.x, 1)")
    x, y = (U - 0.5) * WIDTH, (UP - 0.5) * HEIGHT
    np.testing.assert_allclose(drawn(source)[:3], [x / min(SIZE), y / min(SIZE), x / 100], atol=1e-5)
    moved = drawn(source, {"u_scale": 2, "u_rotation": 90})
    np.testing.assert_allclose(moved[:2], [-y / min(SIZE) / 2, x / min(SIZE) / 2], atol=1e-5)
    assert all(param.fixed for param in sf.Shader(source).params.values())


@pytest.mark.filterwarnings("error")
def test_the_geometry_that_materialx_reads_is_that_of_a_flat_quad():
    block = "in VertexData { vec3 positionObject, normalWorld, tangentWorld; vec2 texcoord_0; } vd;"
    color = "vec4(vd.positionObject.xy - vd.texcoord_0, cross(vd.normalWorld, vd.tangentWorld).y, 1)"
    np.testing.assert_allclose(drawn(main(block, color))[:3], [U - 1, UP - 1, ONE], atol=1e-5)


@pytest.mark.parametrize("declared", ["vec2 v_centredUV", "vec3 FragPos", "vec2 fragCoordinate"])
def test_an_input_that_is_only_guessed_is_named_in_a_warning_if_it_is_read(declared, recwarn):
    name = declared.split()[1]
    sf.Shader(main(f"in {declared}; in vec2 vTexCoord;", "vec4(vTexCoord, 0, 1)"))
    assert not recwarn
    with pytest.warns(UserWarning, match=f"the input '{name}' .* was guessed"):
        sf.Shader(main(f"in {declared};", f"vec4({name}.xy, 0, 1)"))
