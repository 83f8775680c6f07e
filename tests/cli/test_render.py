import codecs
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import RAMP

import shaderfit as sf
from harness import ROOT

SAMPLER = """#version 330 core
in vec2 uv; out vec4 color; uniform sampler2D photo;
void main() { color = texture(photo, uv); }
"""


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


def assert_draws_the_ramp(done):
    assert (done.status, done.err) == (0, "")
    assert np.abs(pixels("a.png") - pixels("ramp.png")).max() <= 1


@pytest.mark.parametrize("ink", ["0.8,0.4,0.2", "#cc6633"])
@pytest.mark.parametrize("flag", ["", "--gl"])
def test_set_values_are_drawn(shaderfit, request, ink, flag):
    if flag:
        request.getfixturevalue("gl")
    line = f"render ramp.frag --out a.png --width 32 --height 16 --set slope=0.8 --set ink={ink} {flag}"
    assert_draws_the_ramp(shaderfit(line))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(" ", "\t").rstrip().encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_files_as_people_save_them_draw_the_same(shaderfit, save):
    folder = Path("Mes matières")
    folder.mkdir()
    (folder / "gain_é.glsl").write_bytes(save("// Réglé à l’œil\nconst float GAIN = 0.75;\n"))
    source = RAMP.replace("0.75", "GAIN").replace("in vec2", '#include "gain_é.glsl" // été\nin vec2')
    (folder / "la rampe.frag").write_bytes(save(source))
    (folder / "été.json").write_bytes(save('{\n "slope": 0.8,\n "ink": "#CC6633"\n}\n'))
    line = "render --out a.png --width 32 --height 16"
    assert_draws_the_ramp(shaderfit(line, folder / "la rampe.frag", "--params", folder / "été.json"))


def test_a_samplers_path_is_beside_the_file_that_names_it(shaderfit):
    Path("s.frag").write_text(SAMPLER)
    Path("sub").mkdir()
    Path("sub/p.json").write_text('{"photo": "../ramp.png"}')
    assert_draws_the_ramp(shaderfit("render s.frag --params sub/p.json --out a.png --width 32 --height 16"))
    assert "would replace the input" in shaderfit("render s.frag --set photo=ramp.png --out ramp.png").err


def test_a_stored_fit_of_format_1_still_opens_and_keeps_its_shape(shaderfit):
    done = shaderfit(
        "render brick --out a.png --width 192 --samples 4 --params", ROOT / "tests/data/format-1.json"
    )
    assert done.out == "wrote a.png (192 × 128)\n"
    shaderfit(
        "render brick --out b.png --width 192 --height 128 --samples 4 --params", ROOT / "assets/brick.json"
    )
    assert np.abs(pixels("a.png") - pixels("b.png")).mean() < 1


def test_a_fit_whose_numbers_another_tool_respelt_draws_the_same(shaderfit):
    params = {"slope": "0.8", "ink": ["0.8", "0.4", "0.2"]}
    Path("fit.json").write_text(
        json.dumps({"format": "1", "params": params, "target": {"width": 64.0, "height": "32"}})
    )
    assert_draws_the_ramp(shaderfit("render ramp.frag --params fit.json --width 32 --out a.png"))


def test_a_newer_format_is_refused_by_name(shaderfit):
    stored = json.loads((ROOT / "tests/data/format-1.json").read_text())
    Path("fit.json").write_text(json.dumps(stored | {"format": 4}))
    done = shaderfit("render brick --params fit.json --out a.png")
    assert done.status == 1
    assert done.err.startswith("fit.json has format 4, but this version reads formats 1 to 3: a newer")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("brik", "no shader named 'brik'; did you mean 'brick'?"),
        ("rmap.frag", "rmap.frag: no such file; did you mean 'ramp.frag'?"),
        ("ramp", "no shader named 'ramp'; did you mean 'ramp.frag'?"),
        ("brick.frag", "no shader named 'brick.frag'; did you mean 'brick'?"),
        ("nan.json", "nan.json is not a shader but values for one"),
        (f"ramp.frag --width {10**400}", "limit"),
        ("ramp.png", "ramp.png is not a text file"),
        ("empty", "empty"),
        ("ramp.frag --set slop=1", "no parameter named 'slop'; did you mean 'slope'?"),
        ("ramp.frag --set ink=1,0", "'ink' takes 3 numbers"),
        ("ramp.frag --params empty", "empty is empty"),
        ("ramp.frag --params nan.json", "NaN"),
        ("ramp.frag --output heigth", "heigth"),
        ("ramp.frag --device cdua", "cdua"),
        ("ramp.frag --width 1000000", "limit"),
        ("reversed.frag", "range(1, 0.1) is reversed"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(shaderfit, line, words):
    Path("empty").touch()
    Path("nan.json").write_text('{"slope": NaN}')
    Path("reversed.frag").write_text(RAMP.replace("0.1, 1", "1, 0.1"))
    done = shaderfit(f"render {line} --out a.png")
    assert (done.status, done.out, Path("a.png").exists()) == (1, "", False)
    assert words in done.err


@pytest.mark.parametrize("output", ["", "--gl"])
def test_a_sampler_with_no_image_is_named_once(shaderfit, request, output):
    if output:
        request.getfixturevalue("gl")
    Path("photo.frag").write_text(SAMPLER)
    done = shaderfit(f"render photo.frag --width 8 --out a.png {output}")
    assert done.err == "warning: no image was given for the sampler 'photo', so it reads as black\n"
    assert shaderfit(f"render photo.frag --width 8 --set photo=ramp.png --out a.png {output}").err == ""


def test_a_sampler_with_no_image_warns_in_python_too():
    shader = sf.Shader(SAMPLER)
    with pytest.warns(UserWarning, match="sampler 'photo'"):
        black = shader.render(width=4)
    with pytest.warns(UserWarning, match="sampler 'photo'"):
        shader.mse(None, black)


def test_an_unset_uniform_that_leaves_the_picture_flat_is_named(shaderfit):
    Path("a.frag").write_text(
        "in vec2 uv; out vec4 o; uniform float k; void main() { o = vec4(k * uv, 0, 1); }"
    )
    assert "no value was given for 'k'" in shaderfit("render a.frag --width 8 --out a.png").err


@pytest.mark.parametrize("line", ["render disc.frag", "render disc.frag --gl", "fit"])
def test_an_antialiased_cut_out_has_straight_alpha(shaderfit, request, line):
    if "--gl" in line:
        request.getfixturevalue("gl")
    Path("disc.frag").write_text("""in vec2 uv; uniform float radius = 0.35;  // range(0.3, 0.4)
        void main() { if (length(uv - 0.5) > radius) discard; gl_FragColor = vec4(1, 0.8, 0.2, 1); }""")
    if line == "fit":
        sf.fit("disc.frag", sf.load("disc.frag").render(width=24, samples=4)[:3]).save(".")
    else:
        assert shaderfit(f"{line} --samples 4 --width 24 --out render.png").status == 0
    found = pixels("render.png").reshape(-1, 4)
    assert len(set(found[:, 3])) > 4 and (found[found[:, 3] > 0, :3] == [255, 204, 51]).all()
