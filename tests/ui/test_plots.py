"""A fit's plots and its animation."""

import numpy as np
import pytest
from PIL import Image

import shaderfit as sf
from harness.programs import module


@pytest.fixture
def ax():
    return module("matplotlib.figure").Figure().subplots()


def true_error(fit, values):
    return fit.shader.mse(fit.params | values, fit.target, samples=fit.samples).item()


def test_the_loss_curve_is_the_history_and_ends_at_the_result(fit, ax, tmp_path):
    seconds, errors = fit.plot_loss(ax).lines[0].get_data()
    assert errors == pytest.approx([*fit.history, fit.mse], abs=1e-12) and (np.diff(seconds) >= 0).all()
    ax.figure.savefig(tmp_path / "loss.png")


@pytest.mark.parametrize("name", ["edge", "fade", "steps"])
def test_a_landscape_is_the_mse_over_a_parameters_range(name, fit, ax):
    points, errors = fit.plot_landscape(name, steps=9, ax=ax).lines[0].get_data()
    param = fit.shader.params[name]
    assert (points[0], points[-1]) == (param.low, param.high) and points[errors.argmin()] == fit.params[name]
    assert errors == pytest.approx([true_error(fit, {name: point}) for point in points], abs=1e-6)
    assert ax.get_xscale() == ("log" if param.log else "linear")


def test_a_landscape_of_two_has_the_first_across(fit, ax):
    errors = fit.plot_landscape("steps", "ink.g", steps=9, ax=ax).collections[0].get_array()
    red, _, blue = fit.params["ink"]
    assert errors.shape == (9, 5)
    assert errors[-1, 0] == pytest.approx(true_error(fit, {"steps": 1, "ink": [red, 1, blue]}), rel=1e-4)


def test_a_landscape_on_a_reduced_target_keeps_its_scale_and_takes_an_arrays_element(ax):
    source = """uniform float ends[2] = float[2](100.0, 400.0);  // range(0, 800)
    void main() { gl_FragColor = vec4(vec3(smoothstep(ends[0], ends[1], gl_FragCoord.x)), 1.0); }"""
    shader = sf.Shader(source)
    fit = sf.fit(shader, shader.render(width=800, height=200), search=False)
    points, errors = fit.plot_landscape("ends[1]", steps=9, ax=ax).lines[0].get_data()
    assert points[errors.argmin()] == pytest.approx(400, abs=1) and errors.min() < 1e-4


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ink"], "'ink' has several components; name one, such as 'ink.r'"),
        (["edge", "fdae"], "no parameter named 'fdae'; did you mean 'fade'"),
        (["edge", "edge"], "x and y are both 'edge'"),
    ],
)
def test_a_wrong_name_is_explained(names, message, fit, ax):
    with pytest.raises(sf.ShaderfitError, match=message):
        fit.plot_landscape(*names, ax=ax)


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_an_animation_goes_from_the_start_to_the_target(suffix, fit, tmp_path):
    fit.save_animation(path := tmp_path / f"fit{suffix}", width=96)
    with Image.open(path) as animation:
        gaps = []
        for index in (0, animation.n_frames - 1):
            animation.seek(index)
            frame = np.asarray(animation.convert("RGB")) / 255
            gap = (frame.shape[1] - 2 * 96) // 3
            rows = frame[gap : gap + 64]
            gaps.append(np.abs(rows[:, gap : gap + 96] - rows[:, -gap - 96 : -gap]).mean())
    assert gaps[0] > 0.05 and gaps[1] < 0.02


def test_an_animation_needs_a_format_that_can_move(fit, tmp_path):
    with pytest.raises(sf.ShaderfitError, match=r"end it in \.gif, \.png, \.webp"):
        fit.save_animation(tmp_path / "fit.mp4")
