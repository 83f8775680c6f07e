"""The formats that are GLSL: glslangValidator accepts them, and they draw the same picture."""

import json
import shutil
import subprocess

import pytest
import torch
from support import unavailable

import shaderfit as sf
from shaderfit.core import library

pytestmark = pytest.mark.filterwarnings("ignore:.*ISF's web renderer")

FORMATS = ("glsl", "webgl2", "shadertoy", "isf")
SHADERTOY = """#version 300 es
precision highp float;
precision highp int;
uniform vec3 iResolution, iChannelResolution[4];
uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];
uniform int iFrame;
uniform vec4 iMouse, iDate;
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
out vec4 host_color;
%s
void main() { mainImage(host_color, gl_FragCoord.xy); }
"""
ISF = """#version %s
uniform vec2 RENDERSIZE;
uniform float TIME, TIMEDELTA;
uniform int PASSINDEX, FRAMEINDEX;
uniform vec4 DATE;
in vec2 isf_FragNormCoord;
out vec4 isf_FragColor;
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, at) texture(image, at)
%s
%s
"""
ISF_TYPES = {"long": "int", "point2D": "vec2", "color": "vec4", "image": "sampler2D"}


def isf_header(text):
    return json.loads(text[2 : text.index("*/")])


def as_hosts_compile_it(to, text):
    if to != "isf":
        return [SHADERTOY % text if to == "shadertoy" else text]
    inputs = isf_header(text)["INPUTS"]
    declared = "\n".join(f"uniform {ISF_TYPES.get(i['TYPE'], i['TYPE'])} {i['NAME']};" for i in inputs)
    body = text.replace("gl_FragColor", "isf_FragColor")
    return [ISF % (version, declared, body) for version in ("330 core", "300 es\nprecision highp float;")]


def validate(to, path):
    if not shutil.which("glslangValidator"):
        unavailable("glslangValidator is not installed")
    for source in as_hosts_compile_it(to, path.read_text("utf-8")):
        command = ["glslangValidator", "--stdin", "-S", "frag"]
        result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stdout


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
