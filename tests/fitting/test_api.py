"""The options of ``fit``."""

import numpy as np
import pytest
import torch
from fit_cases import BOX, BRICK, assert_near, clutter, load, picture, shader

import shaderfit as sf
from shaderfit.fitting import monitor
from shaderfit.io.images import to_pil


@pytest.fixture(scope="module")
def wall():
    return picture(load("brick"), BRICK)


@pytest.fixture(scope="module")
def box():
    return picture(load("box"), BOX, 64)


def test_a_seed_repeats_exactly_and_leaves_the_global_generators_alone(wall):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    first, second = (sf.fit(load("brick"), wall, seed=5) for _ in range(2))
    assert first.params == second.params and first.history == second.history
    assert sf.fit(load("brick"), wall, seed=6).history != first.history
    assert torch.equal(before[0], torch.get_rng_state()) and (before[1] == np.random.get_state()[1]).all()


def test_every_form_of_a_target_gives_the_same_answer(box, tmp_path):
    to_pil(box).save(tmp_path / "box.png")
    expected = sf.fit(load("box"), box).params
    for form in (tmp_path / "box.png", to_pil(box), np.asarray(to_pil(box)), box[None].double()):
        assert_near(sf.fit(load("box"), form).params, expected, 1e-3)


def test_a_grey_target_is_all_three_channels(box):
    assert_near(sf.fit("box", box[:1]).params, {"color_box": [0.2] * 3, "color_background": [0.8] * 3})


def test_without_the_search_only_a_near_start_succeeds(wall):
    near = {"brick_scale": 13.1, "brick_elongate": 2.95, "brick_shift": 0.36}
    assert_near(sf.fit(load("brick"), wall, init=near, search=False).params, BRICK)
    far = sf.fit(load("brick"), wall, init={"brick_scale": 4.0}, search=False, loss="mse")
    assert far.status == "failed" and "search=True" in str(far)


def test_a_bad_init_does_not_hold_back_the_search(wall):
    assert_near(sf.fit(load("brick"), wall, init={"brick_scale": 4.0}).params, BRICK)


def test_a_right_init_is_kept(wall):
    target = load("brick").render(BRICK, 96)
    assert_near(sf.fit(load("brick"), target, init=BRICK).params, BRICK, 1e-6)


def test_an_init_outside_its_range_is_reported(box):
    fit = sf.fit(load("box"), box, init={"edge_smooth": 0.7})
    assert "init gave edge_smooth as 0.7, outside range(0, 0.2)" in str(fit)


@pytest.mark.parametrize(
    ("options", "held"),
    [
        ({"fixed": "edge_smooth"}, 0.02),
        ({"fixed": ["edge_smooth"], "init": {"edge_smooth": 0.11}}, 0.11),
        ({"fixed": {"edge_smooth": 0.3}, "init": {"edge_smooth": 0.11}}, 0.3),
        ({"fixed": {"edge_smooth": torch.tensor(0.05, dtype=torch.float64, requires_grad=True)}}, 0.05),
    ],
)
def test_a_fixed_parameter_keeps_its_value_even_outside_its_range(box, options, held):
    fit = sf.fit(load("box"), box, loss="mse", **options)
    assert fit.params["edge_smooth"] == held
    assert_near(fit.params, {"color_background": BOX["color_background"]}, 0.05)


def test_with_everything_fixed_the_start_is_judged(box):
    fit = sf.fit(load("box"), box, fixed=BOX)
    assert fit.status == "exact" and fit.params == BOX and "nothing was fitted" in str(fit)


def test_a_fit_stays_within_the_ranges_and_says_where_it_wanted_more():
    fit = sf.fit(load("box"), picture(load("box"), BOX | {"edge_smooth": 0.24}, 64), loss="mse")
    assert fit.params["edge_smooth"] == 0.2
    assert fit.at_bounds == ["edge_smooth"] and "On a bound: edge_smooth (0.2)" in str(fit)


def test_a_parameter_with_no_range_is_fitted_locally_and_named():
    ramp = shader("c = tint * (slope * uv.x + 0.1 * uv.y);", "float slope = 0.1;", "vec3 tint = vec3(1.0);")
    truth = {"slope": 0.8, "tint": [0.9, 0.5, 0.3]}
    fit = sf.fit(ramp, ramp.render(truth, 48))
    assert_near(fit.params, truth, 0.01)
    assert "Fitted only locally: slope, tint. A range" in str(fit)


def test_a_sampler_is_held_while_the_rest_is_fitted():
    tiled = shader(
        "c = gain * texture(tile, uv * n).rgb;",
        "sampler2D tile;",
        "float n = 1.0; // range(1, 8)",
        "float gain = 1.0; // range(0, 1)",
    )
    truth, tile = {"n": 4.3, "gain": 0.7}, {"tile": clutter(16)}
    fit = sf.fit(tiled, picture(tiled, truth | tile), fixed=tile)
    assert_near(fit.params, truth)
    assert "tile" not in fit.params and fit.status == "exact"


@pytest.mark.parametrize("hidden", ["corner", "speckles", "alpha", "nan"])
def test_hidden_pixels_have_no_say(wall, hidden):
    mask = torch.ones(1, 96, 96)
    if hidden == "speckles":
        mask = (torch.rand(1, 96, 96, generator=torch.Generator().manual_seed(0)) > 0.6).float()
    else:
        mask[:, 30:, :70] = 0
    spoiled = torch.where(mask > 0, wall, torch.nan if hidden == "nan" else clutter())
    options = (
        {"target": torch.cat([spoiled, mask])} if hidden == "alpha" else {"target": spoiled, "mask": mask}
    )
    fit = sf.fit(load("brick"), **options)
    assert_near(fit.params, BRICK)
    assert fit.status == "exact" and fit.mse < 1e-3


def test_a_crop_is_the_whole_target(box):
    framed = clutter(128)
    framed[:, 20:84, 50:114] = box
    fit = sf.fit(load("box"), framed, crop=(50, 20, 64, 64))
    assert_near(fit.params, BOX)
    assert fit.to_json()["settings"]["crop"] == [50, 20, 64, 64]


def level():
    return shader("c = vec3(level + 0.2 * uv.x);", "float level = 0.1; // range(0, 1)")


@pytest.mark.parametrize("weight", [0.01, 3.0, 1e4])
def test_a_penalty_is_added_to_the_mse(weight):
    target = level().render({"level": 0.7}, 16)
    fit = sf.fit(level(), target, penalty=lambda params: weight * (params["level"] - 0.2) ** 2)
    assert fit.params["level"] == pytest.approx((0.7 + weight * 0.2) / (1 + weight), abs=1e-3)


def test_an_l1_penalty_reaches_zero_and_does_not_choose_the_antialiasing():
    waves, held = load("waves"), ["frequency", "decay"]
    target = waves.render({"amplitude": [0.8, 0.5, 0, 0]}, 64)
    fit = sf.fit(waves, target, fixed=held, penalty=lambda p: 1e-5 * p["amplitude"].abs().sum(), search=False)
    assert fit.samples == 1 and fit.params["amplitude"][2:] == [0, 0]
    assert_near(fit.params, {"amplitude": [0.8, 0.5, 0, 0]}, 0.01)


def test_a_penalty_chooses_among_equal_pictures():
    product = shader(
        "c = vec3(a * b * uv.x);", "float a = 0.5; // range(0, 1)", "float b = 0.5; // range(0, 1)"
    )
    fit = sf.fit(
        product, product.render({"a": 0.6, "b": 0.6}, 16), penalty=lambda p: 0.01 * (p["a"] - 0.9) ** 2
    )
    assert_near(fit.params, {"a": 0.9, "b": 0.4}, 0.005)


@pytest.mark.parametrize("search", [True, False])
def test_a_loss_of_ones_own_is_what_is_minimised(search):
    target = level().render({"level": 0.3}, 20)
    target[:3, :4] += 0.5  # Outliers, which move the mean to 0.4 and leave the median.
    fit = sf.fit(level(), target, loss=lambda image, target: (image - target).abs().mean(), search=search)
    assert fit.params["level"] == pytest.approx(0.3, abs=0.005)
    assert sf.fit(level(), target, loss="mse").params["level"] == pytest.approx(0.4, abs=0.005)


def test_a_loss_of_ones_own_moves_hard_edges():
    def brightness(image, _):
        return (image[0].mean() - 0.64) ** 2

    held = {"edge_smooth": 0.0, "color_box": [1, 1, 1], "color_background": [0, 0, 0]}
    fit = sf.fit(load("box"), clutter(64), loss=brightness, fixed=held, search=False)
    assert np.prod(fit.params["size"]) == pytest.approx(0.64, abs=0.02)


def test_the_callback_sees_the_best_so_far_and_can_stop(wall):
    seen = []
    fit = sf.fit(load("brick"), wall, callback=lambda progress: seen.append(progress) or len(seen) == 20)
    assert len(seen) == 20 and fit.stopped == "callback"
    assert fit.params == seen[-1].params and seen[-1].mse <= seen[0].mse
    assert [step.step for step in seen] == list(range(20))
    assert seen[-1].render(32).shape == (4, 32, 32)


def test_ctrl_c_returns_the_best_so_far(wall):
    def interrupt(progress):
        if progress.mse < 0.005:
            raise KeyboardInterrupt

    fit = sf.fit(load("brick"), wall, callback=interrupt)
    assert fit.stopped == "interrupt" and "Interrupted" in str(fit)
    assert fit.params["brick_scale"] == pytest.approx(BRICK["brick_scale"], rel=0.01)


def test_an_error_in_the_callback_is_not_swallowed(box):
    with pytest.raises(ZeroDivisionError):
        sf.fit(load("box"), box, callback=lambda _: 1 / 0)


@pytest.mark.parametrize("loss", ["mse", "auto"])
def test_a_time_budget_ends_a_hopeless_search(monkeypatch, loss):
    class Clock:
        """A second passes at every call of the callback."""

        now = 0.0

        def monotonic(self):
            return self.now

        def tick(self, _):
            self.now += 1

    monkeypatch.setattr(monitor, "time", clock := Clock())
    fit = sf.fit(load("brick"), clutter(), time=40, loss=loss, callback=clock.tick)
    assert fit.stopped == "time" and 30 <= clock.now <= 42
    assert fit.mse < fit.history[0]


def test_the_bar_goes_to_standard_error_and_only_when_wanted(box, capsys):
    sf.fit(load("box"), box)
    assert capsys.readouterr() == ("", "")
    sf.fit(load("box"), box, progress=True)
    output = capsys.readouterr()
    assert output.out == "" and "%|" in output.err


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_callers_autograd_mode_changes_nothing(box, mode):
    expected = sf.fit(load("box"), box)
    with mode():
        fit = sf.fit(load("box"), box.clone())
        assert (fit.params, fit.undetermined) == (expected.params, [])


def test_a_float64_default_changes_nothing(box):
    torch.set_default_dtype(torch.float64)
    try:
        fit = sf.fit(load("box"), box)
    finally:
        torch.set_default_dtype(torch.float32)
    assert_near(fit.params, BOX)


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (40, 1), (3, 2)])
def test_a_tiny_target_is_fitted_as_well_as_it_can_be(size):
    assert sf.fit(load("box"), picture(load("box"), BOX, *size)).mse < 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"loss": "textur"},
            "loss must be 'auto', 'mse', 'statistics', 'texture', 'perceptual', or .* did you mean 'texture'",
        ),
        ({"loss": lambda image, target: image - target}, r"loss must return .* not shape \(4, 64, 64\)"),
        ({"align": True}, "align must be 'shift', 'affine', 'perspective', or None, not True"),
        ({"init": {"sise": 1}}, "no parameter named 'sise'; did you mean 'size'"),
        ({"init": [1, 2]}, "init must map names to values, not be a list"),
        ({"init": {"edge_smooth": [0.1, 0.2]}}, "one value for each name, not a batch"),
        ({"init": {"edge_smooth": float("nan")}}, "'edge_smooth' is NaN"),
        ({"fixed": ["sise"]}, "no parameter named 'sise'"),
        ({"fixed": 3}, "fixed must be names"),
        ({"penalty": 0.1}, "penalty must be a function"),
        ({"penalty": lambda params: params["size"]}, r"penalty must return one number, not shape \(2,\)"),
        ({"callback": "stop"}, "callback must be a function"),
        ({"search": "no"}, "search must be True or False"),
        ({"time": 0}, "time must be a positive number"),
        ({"time": float("nan")}, "time must be a positive number"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"seed": -1}, "seed must be from 0"),
        ({"device": "toaster"}, "device 'toaster' cannot be used"),
        ({"crop": (0, 0, 0, 4)}, "crop must be left, top, width and height"),
        ({"crop": (10, 0, 64, 64)}, "the crop ends at 74, 64, but the target is 64 × 64"),
        ({"mask": torch.zeros(1, 64, 64)}, "the mask hides every pixel"),
        ({"mask": torch.ones(1, 64, 20)}, "the mask is 20 × 64, but the target is 64 × 64"),
        ({"target": torch.zeros(2, 3, 8, 8)}, "fit takes one image at a time"),
        ({"target": torch.full((3, 8, 8), torch.nan)}, "NaN or infinite"),
        ({"shader": 3}, "the first argument must be a shader"),
        ({"shader": None, "fixed": ["size"]}, "so name the shader"),
    ],
)
def test_a_mistake_is_named(box, options, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        sf.fit(**{"shader": load("box"), "target": box, **options})


def test_a_candidate_whose_loop_never_ends_loses():
    steps = sf.Shader(
        """in vec2 uv; out vec4 o;
        uniform float stride = 0.1; // range(-0.05, 0.3)
        void main() {
            float n = 0.0;
            for (float x = 0.0; x < uv.x; x += stride) n += 1.0;
            o = vec4(vec3(0.1 * n), 1.0);
        }"""
    )
    fit = sf.fit(steps, picture(steps, {"stride": 0.17}, 64, 16))
    assert fit.status == "exact" and fit.params["stride"] == pytest.approx(0.17, abs=0.003)
