"""The formats that are GLSL: glslangValidator accepts them, and they draw the same picture."""

import re
import warnings

import pytest
import torch

import shaderfit as sf
from harness.engine_hosts.web import as_hosts_compile_it, isf_header
from harness.programs import glslang_errors
from shaderfit.core import library

pytestmark = pytest.mark.filterwarnings("ignore:.*ISF's web renderer")

FORMATS = ("glsl", "webgl2", "shadertoy", "isf")


def validate(to, path):
    for source in as_hosts_compile_it(to, path.read_text("utf-8")):
        assert not glslang_errors(source)


def picture(shader, values=None, **options):
    return shader.render(values, width=53, height=41, backend="torch", **options)


def exported(shader, to, folder, values=None):
    (path,) = shader.export(to, folder / f"{to}.frag", values)
    return path


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("name", library.names())
def test_a_bundled_shader_is_valid_for_its_host_and_loads_back_with_its_values(name, to, bundled, tmp_path):
    shader, values = bundled(name)
    path = exported(shader, to, tmp_path, values)
    validate(to, path)
    torch.testing.assert_close(picture(sf.load(path)), picture(shader, values), atol=1e-4, rtol=0)


@pytest.mark.parametrize("to", FORMATS[1:])
def test_every_kind_of_uniform_survives(to, everything, tmp_path):
    shader, values = everything
    path = exported(shader, to, tmp_path, values)
    validate(to, path)
    # Hosts set how a texture is read, so this one is flat.
    flat = torch.full((3, 1, 1), 0.6)
    again = picture(sf.load(path), {"iChannel0" if to == "shadertoy" else "paper": flat})
    torch.testing.assert_close(again, picture(shader, values | {"paper": flat}), atol=1e-5, rtol=0)


@pytest.mark.parametrize("to", ["glsl", "webgl2"])
def test_hints_descriptions_and_maps_load_back(to, tmp_path):
    shader = sf.load("wall")
    again = sf.load(exported(shader, to, tmp_path))
    assert again.params == shader.params
    torch.testing.assert_close(picture(again, output="height"), picture(shader, output="height"))


def test_shadertoys_constants_become_the_parameters_again_when_exposed(tmp_path):
    shader = sf.load("brick")
    assert sf.load(exported(shader, "shadertoy", tmp_path), expose=shader.params).params == shader.params


def test_isf_gives_each_parameter_an_input_with_its_range(everything, tmp_path):
    shader, values = everything
    header = isf_header(exported(shader, "isf", tmp_path, values).read_text())
    inputs = {entry.pop("NAME"): entry for entry in header["INPUTS"]}
    assert inputs["sides"]["VALUES"] == list(range(3, 13)) and inputs["sides"]["DEFAULT"] == 7
    assert inputs["rgb"] == {"TYPE": "color", "DEFAULT": [0.7, 0.2, 0.1, 1.0]}
    assert inputs["centre"] == {"TYPE": "point2D", "DEFAULT": [0.4, 0.6], "MIN": [0, 0], "MAX": [1, 1]}
    assert inputs["flip"] == {"TYPE": "bool", "DEFAULT": False}
    assert inputs["light_power"]["DEFAULT"] == 0.7 and inputs["weights_2"]["DEFAULT"] == 0.3
    assert inputs["slope_y"]["MIN"] < -0.2 < inputs["slope_y"]["MAX"]


def test_a_range_made_up_for_a_large_integer_stays_within_its_type(tmp_path):
    shader = sf.Shader("uniform int seed = 2000000000; void main() { gl_FragColor = vec4(seed % 2); }")
    (entry,) = isf_header(exported(shader, "isf", tmp_path).read_text())["INPUTS"]
    assert (entry["MIN"], entry["DEFAULT"], entry["MAX"]) == (0, 2000000000, 2**31 - 1)


def test_shadertoys_clock_runs_on_from_the_fitted_time(tmp_path):
    shader = sf.Shader("void mainImage(out vec4 c, vec2 p) { c = vec4(iTime, p / iResolution.xy, 1); }")
    running = sf.load(exported(shader, "shadertoy", tmp_path))
    assert picture(running, {"iTime": 0.75})[0].eq(0.75).all()
    path = exported(shader, "shadertoy", tmp_path, {"iTime": 0.5})
    validate("shadertoy", path)
    assert picture(sf.load(path))[0].eq(0.5).all()
    assert picture(sf.load(path), {"iTime": 0.25})[0].eq(0.75).all()


@pytest.mark.parametrize("to", FORMATS[1:])
def test_names_and_descriptions_stay_comments(to, tmp_path):
    source = "/// é */ 100%s /* \\ \nuniform float x = 0.5;\nvoid main() { gl_FragColor = vec4(x, x, x, 1); }"
    path = exported(sf.Shader(source, name="a */\n#error b /*\\"), to, tmp_path)
    validate(to, path)
    assert picture(sf.load(path))[0].eq(0.5).all()


def test_more_textures_than_shadertoy_has_channels_are_refused(tmp_path):
    shader = sf.Shader("uniform sampler2D a, b, c[3]; void main() { gl_FragColor = vec4(1); }")
    with pytest.raises(sf.ShaderfitError, match="shader has 5 textures, but Shadertoy has four channels"):
        exported(shader, "shadertoy", tmp_path)
    assert not list(tmp_path.iterdir())


BLOCKS = [
    ("450", "layout(push_constant) uniform Push {{ {} }} pc;", "pc."),
    ("330", "layout(std140) uniform Push {{ {} }} pc;", "pc."),
    ("330", "layout(std140) uniform Push {{ {} }};", ""),
    ("300 es\nprecision highp float;", "uniform Push {{ {} }} pc;", "pc."),
]


@pytest.mark.parametrize("to", FORMATS[:2])
@pytest.mark.parametrize(("version", "block", "owner"), BLOCKS)
def test_a_uniform_block_keeps_its_values_and_hints(version, block, owner, to, tmp_path):
    members = "\nfloat bands;  // range(2, 20)\nvec3 ink;  // color\n"
    shader = sf.Shader(
        f"#version {version}\n{block.format(members)}\nlayout(location = 0) out vec4 o;\n"
        f"void main() {{ o = vec4({owner}ink * fract({owner}bands * gl_FragCoord.x / 53.0), 1.0); }}"
    )
    bands, ink = shader.params
    values = {bands: 7.5, ink: (0.9, 0.5, 0.1)}
    path = exported(shader, to, tmp_path, values)
    text, again = path.read_text(), sf.load(path)
    assert not glslang_errors(text, vulkan="push_constant" in text)
    torch.testing.assert_close(picture(again), picture(shader, values))
    if to == "webgl2" and owner:
        assert "// pc.bands: range(2, 20)\n// pc.ink: color\n" in text and again.params[ink].low is None
    else:
        assert (again.params[bands].low, again.params[bands].high, again.params[ink].color) == (2, 20, True)


def test_isf_reads_images_by_its_own_functions(tmp_path):
    source = """in vec2 uv; uniform sampler2D photo;
        void main() { gl_FragColor = texture(photo, uv) + texelFetch(photo, textureSize(photo, 0), 0); }"""
    text = exported(sf.Shader(source), "isf", tmp_path).read_text()
    assert "IMG_NORM_PIXEL(photo" in text and not re.search(r"\b(texture\w*|texelFetch)\(\s*photo", text)


def test_isf_warns_of_the_hosts_that_will_refuse_it(tmp_path):
    with warnings.catch_warnings(action="error"):
        exported(sf.load("brick"), "isf", tmp_path)
    with pytest.warns(UserWarning, match=r"\w+\.glsl:\d+: GLSL ES 1.00 has no .*ISF's web renderer"):
        exported(sf.load("wall"), "isf", tmp_path)


def test_a_shadertoy_shader_comes_back_as_it_was_written(tmp_path):
    source = """// Rings, which a comment describes.
#define TAU 6.2832
const float RINGS = 4.0;  // range(1, 9)
void mainImage(out vec4 c, vec2 p) {
    /* They spread. */
    c = vec4(vec3(0.5 + 0.5 * sin(TAU * RINGS * length(p / iResolution.y) - iTime)), 1.0);
}
"""
    path = exported(sf.Shader(source, expose=["RINGS"]), "shadertoy", tmp_path, {"RINGS": 6.5})
    assert path.read_text() == source.replace("4.0", "6.5")


def test_an_export_is_not_taken_for_its_authors_host_again(tmp_path):
    shader = sf.Shader("out vec4 c; void main() { c = TDOutputSwizzle(vec4(vUV.st, 0.0, 1.0)); }")
    torch.testing.assert_close(picture(sf.load(exported(shader, "webgl2", tmp_path))), picture(shader))
