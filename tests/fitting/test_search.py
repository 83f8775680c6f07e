"""Recovery with no starting guess. benchmarks/recovery.py measures the rates; these hold each ability."""

import io

import numpy as np
import pytest
import torch
from fit_cases import BRICK, assert_near, explained, load, picture, shader
from PIL import Image, ImageFilter

import shaderfit as sf
from shaderfit import glsl
from shaderfit.backends import native
from shaderfit.core import library
from shaderfit.io.images import to_pil

A, B = "vec3 a; // color", "vec3 b; // color"
INKS = {"a": [0.9, 0.2, 0.1], "b": [0.1, 0.5, 0.7]}


@pytest.mark.parametrize("name", library.names())
def test_a_random_render_of_each_bundled_shader_is_recovered(name):
    bundled = load(name)
    truth = {key: value[0] for key, value in bundled.sample(1, seed=7).items()}
    target = picture(bundled, truth, 160)
    fit = sf.fit(bundled, target)
    assert fit.status == "exact"
    assert explained(bundled, fit.params, target) > 0.99


@pytest.mark.parametrize("mortar", [0.62, 0.94])
def test_a_brick_wall_drawn_by_opengl_gives_back_its_parameters(gl, tmp_path, mortar):
    truth = BRICK | {"brick_scale": 18.7, "mortar_scale": mortar}
    sf.save_image(load("brick").render_gl(truth, 256, samples=4), tmp_path / "wall.png")
    assert_near(sf.fit(load("brick"), tmp_path / "wall.png").params, truth)


@pytest.mark.parametrize("size", [(211, 67), (45, 160), (1500, 1100)])
def test_the_target_may_have_any_shape_and_size(size):
    fit = sf.fit(load("brick"), picture(load("brick"), BRICK, *size, samples=2))
    assert_near(fit.params, BRICK, 0.03)
    assert fit.image.shape == (4, size[1], size[0])


@pytest.mark.parametrize("samples", [1, 2, 3, 4])
def test_the_targets_antialiasing_is_found(samples):
    dots, truth = load("dots"), {"count": 9.3, "angle": 20.0, "blur": 0.005}
    fit = sf.fit(dots, picture(dots, truth, samples=samples))
    assert (fit.samples, fit.status) == (samples, "exact")


def test_amplitudes_do_not_imitate_a_blur_that_is_not_there():
    truth = {
        "frequency": [4.6, 17.3, 9.1, 13.4],
        "amplitude": [0.8, 0.45, 0.6, 0.9],
        "decay": [1.5, 3, 5.5, 4.2],
    }
    fit = sf.fit(load("waves"), load("waves").render(truth, width=96))
    assert fit.samples == 1
    assert_near(fit.params, truth, 0.002)


def test_integers_and_booleans_are_searched():
    fan = shader(
        "vec2 p = uv - centre; float r = square ? max(abs(p.x), abs(p.y)) : length(p);"
        "c = mix(a, b, step(0.5, fract(atan(p.y, p.x) * float(arms) / 6.2831853 + twist * r)));",
        "int arms = 3; // range(2, 14)",
        "bool square = false;",
        "float twist = 0.0; // range(-8, 8)",
        "vec2 centre = vec2(0.5); // range(0.2, 0.8)",
        A,
        B,
    )
    truth = {"arms": 11, "square": True, "twist": -5.2, "centre": [0.35, 0.7], **INKS}
    fit = sf.fit(fan, picture(fan, truth))
    assert_near(fit.params, truth)
    assert type(fit.params["arms"]) is int and fit.params["square"] is True


def test_a_wall_that_keeps_most_of_its_defaults_is_recovered():
    truth = {"rows": 9.4, "columns": 3.3, "offset": [0.6, 0.2], "variation": 0.28}
    fit = sf.fit(load("wall"), picture(load("wall"), truth, 192))
    assert_near(fit.params, truth)


def test_shapes_that_lie_in_the_wrong_order_change_places():
    discs = shader(
        "c = vec3(0.5); for (int i = 0; i < 2; i++) if (distance(uv, at[i]) < size[i]) c = fill[i];",
        "vec2 at[2]; // range(0, 1)",
        "float size[2]; // range(0.05, 0.3)",
        "vec3 fill[2]; // color",
    )
    truth = {"at": [[0.3, 0.4], [0.6, 0.55]], "size": [0.27, 0.13], "fill": list(INKS.values())}
    swapped = {name: value[::-1] for name, value in truth.items()}
    assert_near(sf.fit(discs, picture(discs, truth), init=swapped).params, truth)


@pytest.mark.parametrize("seed", range(3))
def test_layers_that_are_each_hard_to_find_are_found_one_after_another(seed):
    gratings = shader(
        "c = 0.5 + 0.4 * sin(6.2831853 * (lines * (uv.x * cos(angle) + uv.y * sin(angle)) + phase));",
        "vec3 lines = vec3(10.0); // range(3, 40)",
        "vec3 angle; // range(0, 3.14159)",
        "vec3 phase; // range(0, 1) periodic",
    )
    truth = {"lines": [27.0, 35.5, 22.6], "angle": [2.02, 0.8, 1.26], "phase": [0.5, 0.1, 0.73]}
    assert_near(sf.fit(gratings, picture(gratings, truth, 192), seed=seed).params, truth)


def test_a_periodic_parameter_is_followed_across_its_seam():
    fit = sf.fit(
        load("brick"),
        picture(load("brick"), BRICK | {"brick_shift": 0.97}),
        init=BRICK | {"brick_shift": 0.02},
        search=False,
    )
    assert fit.params["brick_shift"] == pytest.approx(0.97, abs=0.005)


def test_a_shader_with_no_colour_parameters_is_not_fitted_as_its_negative():
    bars = shader(
        "c = vec3(step(0.5, fract(n * uv.x + p)));",
        "float n = 3.0; // range(2, 20)",
        "float p; // range(0, 1)",
    )
    truth = {"n": 14.4, "p": 0.7}
    assert_near(sf.fit(bars, picture(bars, truth)).params, truth, 0.03)


def test_a_large_palette_is_solved_with_the_geometry():
    bands = shader(
        "c = palette[int(mod(floor(n * uv.y), 9.0))];",
        "float n = 9.0; // range(9, 30)",
        "vec3 palette[9]; // color",
    )
    truth = {"n": 22.6, "palette": np.random.default_rng(0).uniform(0.1, 0.9, (9, 3))}
    assert_near(sf.fit(bands, picture(bands, truth)).params, truth, 0.05)


def test_a_pattern_in_pixel_units_is_fitted_at_the_targets_own_size():
    ruled = shader(
        "c = mix(a, b, 0.5 + 0.5 * sin(6.2831853 * gl_FragCoord.x / pitch));",
        "float pitch = 30.0; // range(8, 90)",
        A,
        B,
    )
    fit = sf.fit(ruled, picture(ruled, {"pitch": 21.5, **INKS}, 900, 700, samples=1))
    assert fit.status == "exact"
    assert fit.params["pitch"] == pytest.approx(21.5, abs=0.01)
    small = fit.result.trace[-1].render(300)[:3]
    assert (small[:, 0] - torch.nn.functional.avg_pool1d(fit.target[:3, 0], 3)).abs().max() < 0.02


def test_values_for_which_the_shader_draws_nan_are_passed_over():
    root = shader("c = a * sqrt(k - uv.x) * 0.5;", "float k = 0.2; // range(0, 3)", A)
    fit = sf.fit(root, picture(root, {"k": 1.4, "a": INKS["a"]}))
    assert fit.params["k"] == pytest.approx(1.4, abs=0.02)


def test_highlights_that_the_file_clipped_do_not_bias_the_fit():
    glare = shader(
        "c = vec3(gain * (0.5 + 0.5 * sin(f * uv.x)));",
        "float gain = 1.0; // range(0, 3)",
        "float f = 9.0; // range(5, 40)",
    )
    fit = sf.fit(glare, picture(glare, {"gain": 2.2, "f": 23.0}))
    assert_near(fit.params, {"gain": 2.2, "f": 23.0})
    assert fit.status == "exact"


def test_a_shader_written_in_torch_is_fitted_without_hints():
    def stripes(uv, count, ink):
        return ink * glsl.step(0.5, glsl.fract(uv[..., :1] * count))

    written = sf.TorchShader(stripes, {"count": sf.Param(4.0, 2, 20), "ink": sf.Param((1.0, 0.0, 0.0), 0, 1)})
    # At 13.7 a stripe has almost exactly 28 samples, and every count up to 13.73 draws the same pixels.
    truth = {"count": 13.4, "ink": [0.2, 0.6, 0.9]}
    fit = sf.fit(written, picture(written, truth))
    assert_near(fit.params, truth)
    assert (fit.backend, fit.status) == ("torch", "exact")


def test_the_torch_back_end_recovers_a_wall_where_native_code_cannot_run(monkeypatch):
    target = picture(load("brick"), BRICK)
    monkeypatch.setattr(native.jit, "why_not", lambda: "it is switched off")
    fit = sf.fit(load("brick"), target)
    assert fit.backend == "torch"
    assert_near(fit.params, BRICK)


def noisy(image):
    return image + 0.03 * torch.randn(image.shape, generator=torch.Generator().manual_seed(0))


def compressed(image):
    file = io.BytesIO()
    to_pil(image).save(file, "JPEG", quality=75)
    return Image.open(file)


def blurred(image):
    return to_pil(image).filter(ImageFilter.GaussianBlur(1))


@pytest.mark.parametrize("damage", [noisy, compressed, blurred])
def test_a_damaged_target_gives_the_right_counts_and_is_only_a_likeness(damage):
    fit = sf.fit(
        load("brick"), damage(picture(load("brick"), BRICK | {"color_mortar": [0.6, 0.6, 0.4]}, 256))
    )
    for name in ("brick_scale", "brick_elongate"):
        assert fit.params[name] == pytest.approx(BRICK[name], rel=0.01)
    assert fit.status == "likeness"
    assert "noise, blur or compression" in str(fit)
