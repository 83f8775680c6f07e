"""Fitting shaders as people paste them. benchmarks/pasted.py measures the rates; these hold each ability."""

import io
import re

import numpy as np
import pytest
import torch
from fit_cases import assert_near, picture, shader
from PIL import Image

import shaderfit as sf
from shaderfit.cli import main
from shaderfit.fitting.model.sampling import blocks, lattice, visible_box, where_wrong
from shaderfit.fitting.model.space import Space
from shaderfit.fitting.reading import read_target
from shaderfit.fitting.search.objectives import BlockError, PixelError
from shaderfit.fitting.solvers.sparsity import eliminate
from shaderfit.io.images import to_pil

RINGS = """void mainImage(out vec4 fragColor, in vec2 fragCoord) {{
    vec2 p = (fragCoord - .5 * iResolution.xy) / iResolution.y * 1.5;  // centred
    p.y += {wobble} * sin(p.x * 4.);
    float ring = step({width}, fract(length(p) * {count}));
    fragColor = vec4(mix(vec3(.1, .1, .3), vec3({ink}), ring), 1.);
}}
"""
WRITTEN = {"wobble": ".1", "width": ".4", "count": "2.", "ink": "1., .6, .2"}


def rings(**numbers):
    return RINGS.format(**WRITTEN | numbers)


def screenshot(source, params=None, size=(320, 192)):
    file = io.BytesIO()
    to_pil(sf.Shader(source).render(params, *size)[:3].clamp(0, 1)).save(file, "JPEG", quality=75)
    return Image.open(file)


def changed(fit):
    params = fit.shader.params
    return {name: value for name, value in fit.params.items() if not np.allclose(value, params[name].default)}


def test_a_jpeg_of_a_variant_changes_the_authors_text_in_those_numbers_alone(tmp_path, capsys):
    variant = rings(wobble=".15", width=".6", ink=".2, .8, .7")
    (tmp_path / "toy.glsl").write_text(rings())
    screenshot(variant).save(tmp_path / "shot.png")
    words = ["fit", tmp_path / "shot.png", "--shader", tmp_path / "toy.glsl", "--out", tmp_path / "out"]
    assert main(list(map(str, words))) == 0
    report = capsys.readouterr().out
    assert "declares no parameter" in report and "Changed 3 of the" in report
    assert re.search(r"line 3 +p_\d +\.1 -> 0\.1\d{1,3}\n", report)

    fitted = (tmp_path / "out" / "fitted.frag").read_text()
    lines = zip(rings().splitlines(), fitted.splitlines(), strict=True)
    assert [old == new for old, new in lines] == [True, True, False, False, False, True]
    drawn, wanted = (sf.Shader(source).render(None, 160, 96) for source in (fitted, variant))
    assert (drawn - wanted).square().mean() < 0.02 * wanted[:3].var((1, 2)).mean()


def test_the_error_by_blocks_overlooks_what_a_jpeg_does_to_thin_coloured_lines():
    lines = shader(
        "c = mix(vec3(0.4), ink, step(fract(length(uv) * 12.0), 0.3));",
        "vec3 ink = vec3(0.8, 0.2, 0.3); // color",
    )
    target, space = read_target(screenshot(lines.source, size=(96, 94))), Space(lines)
    cells = blocks(target, visible_box(target), 1)
    points = np.array([space.start, space.encode({"ink": [0.66, 0.26, 0.33]})])
    plain, by_blocks = (error(space, cells).losses(points) for error in (PixelError, BlockError))
    assert plain[1] < plain[0] and by_blocks[0] < by_blocks[1]


def test_pixels_gathered_where_the_picture_is_wrong_estimate_the_whole_error():
    dot = shader("c = vec3(step(distance(uv, at), 0.02));", "vec2 at = vec2(0.3); // range(0, 1)")
    target, space = read_target(picture(dot, {"at": [0.7, 0.6]}, 128, samples=1)), Space(dot)
    box = visible_box(target)
    few = where_wrong(target, box, space, space.start, 256, np.random.default_rng(0))
    estimate, whole = (
        PixelError(space, one).losses(space.start[None]) for one in (few, lattice(target, box, 1))
    )
    assert estimate == pytest.approx(whole, rel=0.1)


def test_of_numbers_that_multiply_together_one_is_changed():
    source = "void main() { gl_FragColor = vec4(0.5 + 0.4 * sin(gl_FragCoord.x * 0.03 * 1.7 * %s)); }"
    fit = sf.fit(sf.Shader(source % "3.0"), sf.Shader(source % "4.2").render(None, 96, 32)[:3])
    ((name, value),) = changed(fit).items()
    assert value / fit.shader.params[name].default == pytest.approx(1.4, rel=0.002)


def test_the_time_of_a_screenshot_is_found():
    source = """void mainImage(out vec4 o, vec2 f) {
        vec2 centre = 0.5 + 0.3 * vec2(cos(iTime), sin(iTime * 0.37));
        float disc = step(distance(f / iResolution.y, centre), 0.15);
        o = vec4(disc, fract(iTime * 0.05) * f.x / iResolution.x, 0, 1);
    }"""
    fit = sf.fit(sf.Shader(source), screenshot(source, {"iTime": 7.3}, (96, 96)))
    assert changed(fit) == {"iTime": pytest.approx(7.3, abs=0.05)}


def test_a_number_leaves_the_range_that_was_guessed_but_not_one_that_was_given():
    source = "void main() { gl_FragColor = vec4(vec3(step(gl_FragCoord.x, %s)), 1); }"
    target = sf.Shader(source % "50.0").render(None, 64, 16)
    ((name, value),) = changed(sf.fit(sf.Shader(source % "10.0"), target)).items()
    assert value == pytest.approx(50, abs=0.5)
    bounded = sf.fit(sf.Shader(source % "10.0", expose="all", ranges={name: (5, 30)}), target)
    assert bounded.params[name] == pytest.approx(30, abs=0.5)


def test_scan_lines_that_hold_only_at_the_centres_of_pixels_are_fitted():
    source = """void mainImage(out vec4 o, vec2 f) {
        o = vec4(vec3(f.x / iResolution.x * 0.9) - (mod(f.y, %s) < 1.0 ? 0.4 : 0.0), 1);
    }"""
    fit = sf.fit(sf.Shader(source % "2.0"), sf.Shader(source % "1.34").render(None, 96).clamp(0, 1))
    assert fit.status == "exact"


@pytest.mark.parametrize(
    "source",
    [
        "o = vec4(vec3(length(FC.xy / r) * %s + 0.1 * sin(t)), 1);",
        "shader_type canvas_item; void fragment() { COLOR = vec4(vec3(length(UV) * %s + TIME), 1.0); }",
        "uniform float time, unread; uniform vec2 mouse; varying vec2 vUv;\n"
        "void main() { gl_FragColor = vec4(vec3(length(vUv - mouse) * %s + time), 1); }",
    ],
    ids=["twigl", "godot", "an unread uniform"],
)
def test_a_hosts_clocks_and_unread_uniforms_do_not_count_as_declared_parameters(source):
    fit = sf.fit(sf.Shader(source % "0.4"), sf.Shader(source % "0.6").render(None, 48))
    assert fit.status == "exact"
    assert list(changed(fit).values()) == [pytest.approx(0.6, abs=0.005)]


def test_a_shader_that_declares_a_parameter_keeps_its_numbers():
    ramp = shader("c = vec3(gain * uv.x + 0.2);", "float gain = 0.4; // range(0, 1)")
    fit = sf.fit(ramp, picture(ramp, {"gain": 0.6}, 32))
    assert list(fit.params) == ["gain"] and "--expose all" not in str(fit)
    assert "--expose all" in str(sf.fit(ramp, picture(ramp, {"gain": 0.6}, 32) - 0.1, search=False))


def test_naming_an_inline_number_that_is_not_exposed_says_how_to():
    with pytest.raises(sf.ShaderfitError, match=r"no parameter named 'ring_1'.*--expose all"):
        sf.Shader(rings(), ranges={"ring_1": (0.2, 0.8)})


def test_elimination_gathers_a_change_that_was_spread_over_equal_axes():
    jacobian = np.array([[1.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]])
    offset = np.array([0.1, 0.1, 0.1, 0.2])
    moves, _ = eliminate(jacobian.T @ jacobian, offset, np.arange(4), np.array([2.0, 1.0, 2.0, 1.0]), 1e-5)
    np.testing.assert_allclose(moves, [0, 0.3, 0, 0.2], atol=1e-4)


def test_hundreds_of_parameters_with_hard_edges_are_recovered():
    halftone = shader(
        "ivec2 cell = ivec2(uv * 10.0); int i = cell.x + 10 * cell.y;"
        "c = vec3(step(length(fract(uv * 10.0) - 0.5 - offset[i]), radius[i]));",
        "vec2 offset[100]; // range(-0.15, 0.15)",
        "float radius[100]; // range(0.1, 0.35)",
    )
    truth = {name: value[0] for name, value in halftone.sample(1, seed=3).items()}
    assert_near(sf.fit(halftone, picture(halftone, truth, 200, samples=2)).params, truth)


def test_a_menu_a_wide_count_and_an_unused_parameter_are_searched_together():
    menu = shader(
        "vec2 p = uv - 0.5; float along = kind == 0 ? p.x : kind == 1 ? length(p) : kind == 2 ? p.x * p.y"
        " : abs(p.x) + abs(p.y); c = vec3(step(0.5, fract(along * float(count) + phase)));",
        "int kind; // choices(bars, rings, saddle, diamonds)",
        "int count = 100; // range(1, 500)",
        "float phase; // range(0, 1) periodic",
        "float unused = 0.3; // range(0, 1)",
    )
    truth = {"kind": 2, "count": 23, "phase": 0.3, "unused": 0.3}
    fit = sf.fit(menu, picture(menu, truth))
    assert_near(fit.params, truth)
    assert fit.undetermined == ["unused"]


def test_noise_that_is_hashed_from_each_pixels_position_is_matched_pixel_for_pixel():
    spray = shader(
        "float noise = fract(sin(dot(uv, vec2(12.9898, 78.233))) * 43758.5453);"
        "c = vec3(step(noise, 0.7 - 0.5 * distance(uv, centre)));",
        "vec2 centre = vec2(0.2); // range(0, 1)",
    )
    fit = sf.fit(spray, picture(spray, {"centre": [0.7, 0.6]}, samples=1), loss="mse")
    assert (fit.status, fit.samples) == ("exact", 1)
    assert_near(fit.params, {"centre": [0.7, 0.6]})


def test_a_pattern_that_is_aliased_in_its_target_is_matched_at_the_centres_of_pixels():
    moire = shader(
        "c = vec3(0.5 + 0.5 * sin(rate * dot(uv + 1.0, uv + 1.0)));", "float rate = 300.0; // range(250, 400)"
    )
    fit = sf.fit(moire, picture(moire, {"rate": 371.0}, 64, samples=1), loss="mse")
    assert (fit.status, fit.samples) == ("exact", 1)


def test_a_sine_hash_from_another_gpu_is_noted_and_matched_by_statistics():
    cells = shader(
        "c = ink * fract(sin(dot(floor(uv * 16.0), vec2(12.9898, 78.233))) * 43758.5453) * gain + 0.2;",
        "float gain = 0.2; // range(0, 1)",
        "vec3 ink = vec3(1.0, 0.5, 0.25); // fixed",
    )
    values = torch.rand(16, 16, generator=torch.Generator().manual_seed(0)).kron(torch.ones(6, 6))
    fit = sf.fit(cells, torch.tensor([1.0, 0.5, 0.25])[:, None, None] * values * 0.7 + 0.2)
    assert "another GPU" in str(fit) and "by statistics" in str(fit)
    assert fit.params["gain"] == pytest.approx(0.7, abs=0.1)
