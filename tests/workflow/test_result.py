"""The status, the report and the files of a fit."""

import hashlib
import json
import pickle

import numpy as np
import pytest
import torch
from fit_cases import BOX, BRICK, clutter, load, picture, shader

import shaderfit as sf
from shaderfit.fitting.model.lighting import Light
from shaderfit.fitting.problem import Solution
from shaderfit.fitting.search import pipeline as pixels
from shaderfit.io.record import read_record
from shaderfit.workflow import pictures


@pytest.fixture(scope="module")
def target():
    return picture(load("brick"), BRICK, 192, 128)


@pytest.fixture(scope="module")
def fit(target):
    return sf.fit(load("brick"), target, init={"mortar_scale": 0.7}, seed=3)


def test_the_figures_are_those_of_the_picture(fit, target):
    assert torch.equal(fit.image, load("brick").render(fit.params, 192, 128, samples=fit.samples))
    mse = float((fit.image[:3] - target).square().mean())
    assert fit.mse == pytest.approx(mse, rel=1e-4)
    assert fit.explained == pytest.approx(1 - mse / float(target.var((1, 2)).mean()), abs=1e-5)
    assert fit.history == sorted(fit.history, reverse=True) and len(fit.history) > 2
    assert fit.history[-1] == pytest.approx(mse, rel=0.01, abs=1e-7)


def test_a_clean_recovery_has_nothing_to_add(fit):
    assert (fit.status, fit.stopped, fit.notes) == ("exact", None, [])
    assert str(fit).startswith("brick: exact, MSE ") and "  brick_scale     13." in str(fit)


@pytest.mark.parametrize("loss", ["auto", "mse"])
@pytest.mark.parametrize("name", ["box", "brick", "gradient"])
def test_a_flat_target_is_never_a_match(name, loss):
    fit = sf.fit(load(name), torch.full((3, 48, 48), 0.4), loss=loss)
    assert fit.status == "failed" and "one flat colour" in str(fit)
    assert fit.mse < 1e-5


@pytest.mark.parametrize("loss", ["auto", "mse"])
@pytest.mark.parametrize("name", ["box", "brick", "gradient"])
def test_an_unrelated_target_is_never_a_match(monkeypatch, name, loss):
    monkeypatch.setattr(pixels, "_PATIENCE", 2)  # The verdict is under test, and a hopeless search is long.
    static = torch.rand(3, 64, 64, generator=torch.Generator().manual_seed(0))
    shaded = 0.5 * clutter() + torch.linspace(0, 0.5, 96)
    for unrelated in (static, shaded):
        assert sf.fit(load(name), unrelated, loss=loss).status == "failed"


def test_a_pattern_that_the_shader_nearly_draws_is_a_likeness(monkeypatch):
    monkeypatch.setattr(pixels, "_PATIENCE", 2)
    rounded = picture(load("dots"), {"count": 5.0, "angle": 0.0, "radius": 0.42, "offset": [0.5, 0.5]})
    fit = sf.fit(load("brick"), rounded, loss="mse")
    assert fit.status == "likeness" and fit.params["brick_scale"] == pytest.approx(5, rel=0.03)
    assert "No parameters were found that match the pixels" in str(fit)


def test_a_near_miss_is_not_blamed_on_the_target():
    ripple = shader(
        "c = vec3(0.5 + 0.4 * sin(30.0 * uv.x + phase)) * ink;", "float phase; // fixed", "vec3 ink; // color"
    )
    fit = sf.fit(ripple, picture(ripple, {"phase": 0.15, "ink": [1, 1, 1]}), search=False)
    assert fit.status == "likeness" and fit.explained > 0.97
    assert "noise, blur or compression" not in str(fit)


def test_parameters_that_the_picture_does_not_determine_are_named():
    loose = shader(
        "c = gain * ink * (0.6 + 0.4 * sin(a * b * uv.x + phase));if (uv.x > 2.0) c += hidden + float(mode);",
        "float a = 3.0; // range(2, 6)",
        "float b = 3.0; // range(2, 6)",
        "float phase = 0.0; // range(0, 3)",
        "float gain = 0.8; // range(0.5, 1)",
        "vec3 ink = vec3(0.5); // color",
        "float hidden = 0.5; // range(0, 1)",
        "int mode = 1; // range(0, 3)",
    )
    fit = sf.fit(loose, picture(loose, {"a": 4.0, "b": 3.5, "phase": 1.0}))
    assert fit.undetermined == ["a", "b", "gain", "ink", "hidden", "mode"]
    assert "does not determine a, b, gain, ink, hidden, mode" in str(fit)


def test_save_writes_four_files_that_agree(fit, target, tmp_path):
    paths = fit.save(tmp_path / "new" / "out")
    assert [path.name for path in paths] == ["fit.json", "fitted.frag", "render.png", "compare.png"]
    record, source, render, compare = paths
    assert read_record(record.parent).params == fit.params and read_record(record).size == (192, 128)
    assert torch.equal(sf.load(source).render(None, 192, 128, fit.samples), fit.image)
    assert (sf.load_image(render) - fit.image).abs().max() <= 0.501 / 255
    panels = sf.load_image(compare)[:3]
    assert torch.allclose(panels[..., :192], target, atol=1e-6)
    assert torch.equal(panels[..., 200:392], sf.load_image(render)[:3])
    assert panels.shape == (3, 128, 592) and panels[..., 400:].mean() < 0.005


def test_fit_json_holds_what_is_needed_to_repeat_the_fit(fit, target):
    data = json.loads(json.dumps(fit.to_json(), allow_nan=False))
    digest = hashlib.sha256(load("brick").source.encode()).hexdigest()
    assert (data["format"], data["shader"]["name"], data["shader"]["sha256"]) == (3, "brick", digest)
    assert (data["placement"], data["lighting"], data["errors"]["mse"]) == (None, None, fit.mse)
    settings = {name: data["settings"][name] for name in ("init", "fixed", "search", "loss", "align", "time")}
    assert sf.fit(load("brick"), target, seed=data["seed"], **settings).params == data["params"]


def test_save_does_not_replace_the_shader_that_was_fitted(fit, target, tmp_path):
    source = fit.save(tmp_path)[1]
    before = source.read_bytes()
    with pytest.raises(sf.ShaderfitError, match="would replace the input"):
        sf.fit(source, target).save(tmp_path)
    assert source.read_bytes() == before


def test_save_does_not_replace_the_target(fit, tmp_path):
    with pytest.raises(sf.ShaderfitError, match="would replace the input"):
        sf.fit(load("brick"), fit.save(tmp_path)[2]).save(tmp_path)
    with pytest.raises(sf.ShaderfitError, match="folder must be a path"):
        fit.save(None)


def test_floats_up_to_255_are_named_as_the_cause_of_a_failure():
    fit = sf.fit(load("box"), 255 * picture(load("box"), BOX, 32), search=False)
    assert fit.status == "failed" and "Divide floats" in str(fit)


def test_a_render_that_was_not_found_is_no_likeness(target):
    assert sf.fit(load("brick"), target, init={"brick_scale": 20}, search=False).status == "failed"


def test_a_torch_shader_saves_all_but_glsl(tmp_path):
    ramp = sf.TorchShader(
        lambda uv, k: (k * uv[..., :1]).expand(*(k * uv[..., :1]).shape[:-1], 3), {"k": sf.Param(0.1, 0, 1)}
    )
    fit = sf.fit(ramp, ramp.render({"k": 0.6}, 16))
    assert [path.name for path in fit.save(tmp_path)] == ["fit.json", "render.png", "compare.png"]
    with pytest.raises(sf.ShaderfitError, match="only a GLSL shader can be exported"):
        fit.export("glsl", tmp_path / "ramp.frag")


def test_export_writes_the_fitted_values(fit, tmp_path):
    fit.export("glsl", tmp_path / "wall.frag")
    assert sf.load(tmp_path / "wall.frag").params["brick_scale"].default == pytest.approx(13.3, abs=0.02)


def test_a_fit_can_be_pickled(fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert (copy.to_json(), copy.history) == (fit.to_json(), fit.history)


def test_a_large_picture_drawn_in_bands_equals_the_whole(monkeypatch, tmp_path):
    mask = torch.linspace(0, 1, 90)[None, :, None].expand(1, 90, 70)
    problem = sf.fit(load("box"), picture(load("box"), BOX, 70, 90), mask=mask).result.problem
    solution = Solution(load("box"), BOX, 0.0, lighting=Light((0.0, 0.2, -0.1, 0.05, 0.0, 0.1)))
    whole = pictures.Pictures(problem, solution)
    expected = whole.compare().errors["color"]
    monkeypatch.setattr(pictures, "_LARGE", 100)
    monkeypatch.setattr(pictures, "_BAND_SAMPLES", 5000)
    banded = pictures.Pictures(problem, solution)
    (tmp_path / "banded.png").write_bytes(banded.png())
    assert (sf.load_image(tmp_path / "banded.png") - whole.image.clamp(0, 1)).abs().max() < 0.6 / 255
    error = banded.compare().errors["color"]
    assert (error.mse, error.variance) == pytest.approx((expected.mse, expected.variance), rel=1e-3)
    assert "image" not in vars(banded)


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ('{"size": [0.5, 0.5]}', {"size": [0.5, 0.5]}),
        ('\ufeff{"format": 4, "params": 0.5}', {"format": 4, "params": 0.5}),
        ('{"format": 1, "shader": {"name": "box"}, "params": {"a": 1}, "added later": []}', {"a": 1}),
    ],
)
def test_a_fit_or_a_plain_mapping_is_read(tmp_path, text, params):
    (tmp_path / "p.json").write_text(text, encoding="utf-8")
    assert read_record(tmp_path / "p.json").params == params


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1,\n"b"}', r"p.json:\d:\d+: not valid JSON"),
        ("[1]", "expected a JSON object of parameters, not list"),
        ('{"format": 4, "params": {}}', "a newer shaderfit wrote it"),
        ('{"format": 1, "shader": {}}', '"params" is missing'),
        ('{"format": 1, "params": {}, "target": {"width": 0, "height": 4}}', "positive whole numbers"),
    ],
)
def test_a_damaged_file_is_explained(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(sf.ShaderfitError, match=message):
        read_record(tmp_path / "p.json")


def test_the_values_are_plain_python(fit):
    assert all(type(x) is float for value in fit.params.values() for x in np.array(value, object).ravel())


def test_with_no_time_left_a_large_picture_is_compared_in_part_and_saved_reduced(tmp_path, monkeypatch):
    for name, value in {"_BAND_SAMPLES": 999, "_PROBE_SAMPLES": 800, "_QUICK_SIDE": 50}.items():
        monkeypatch.setattr(pictures, name, value)
    monkeypatch.setattr(pictures, "_SECONDS_PER_MEGAPIXEL", 1e6)
    box, values = load("box"), BOX | {"edge_smooth": 0.2}
    target = picture(box, BOX, 100)
    whole, part = (sf.fit(box, target, fixed=values, loss="mse", time=time) for time in (None, 30))
    assert part.mse == pytest.approx(whole.mse, rel=0.1) and part.mse != whole.mse
    assert "1 row in 4 was compared" in str(part) and part.image.shape == (4, 100, 100)
    assert sf.load_image(part.save(tmp_path)[2]).shape == (4, 50, 50)
