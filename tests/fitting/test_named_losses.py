"""The losses of ``sf.losses``, by name, with shaders that were not composed."""

import json

import pytest
import torch
from fit_cases import BOX, assert_near, clutter, load, picture, shader

import shaderfit as sf
from harness import ROOT
from harness.programs import unavailable
from shaderfit.fitting.losses import weights

WALL = {"rows": 6.3, "columns": 2.4, "grain": 0.3, "rim": 0.0, "color_brick": [0.3, 0.4, 0.5], "seed": 4}


@pytest.fixture
def network():
    try:
        weights.RESNET.locate()
    except weights.NoWeightsError as error:
        unavailable(str(error))


def test_the_loss_is_lowered_and_reported_while_the_layout_stays(network):
    target = picture(load("wall"), WALL, 80)
    before = sf.fit(load("wall"), target, loss="statistics")
    fit = sf.fit(load("wall"), target, loss="perceptual")
    assert (fit.status, fit.to_json()["loss"]["name"]) == ("likeness", "perceptual")
    assert fit.loss == pytest.approx(float(sf.losses.perceptual(fit.image, target)), rel=0.02)
    assert fit.loss < 0.95 * float(sf.losses.perceptual(before.image, target))
    assert [fit.params["rows"], fit.params["columns"]] == pytest.approx([6.3, 2.4], rel=0.03)
    assert fit.params["rim"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("loss", ["texture", "perceptual"])
def test_the_strength_of_other_random_values_is_found_by_descent_alone(network, loss):
    speckled = shader(
        "uint h = (uint(gl_FragCoord.x) + 977u * uint(gl_FragCoord.y) + uint(seed)) * 2654435761u;"
        "h = (h ^ (h >> 15)) * 2246822519u;"
        "c = vec3(grey + grain * (float((h ^ (h >> 13)) >> 8) / 16777216.0 - 0.5));",
        "float grey = 0.45; // range(0, 1)",
        "float grain = 0.25; // range(0, 0.8)",
        "int seed = 0; // fixed",
    )
    target = picture(speckled, {"grey": 0.55, "grain": 0.4, "seed": 123456}, 64)
    fit = sf.fit(speckled, target, loss=loss, search=False)
    assert fit.loss == pytest.approx(float(getattr(sf.losses, loss)(fit.image, target)), rel=0.02)
    assert_near(fit.params, {"grey": 0.55, "grain": 0.4}, 0.03)
    assert fit.status == "likeness"
    assert sf.fit(speckled, clutter(64), loss=loss, search=False).status == "failed"


def test_a_render_is_still_recovered_exactly(network):
    fit = sf.fit(load("box"), picture(load("box"), BOX, 48), loss="perceptual")
    assert fit.status == "exact" and fit.loss < 0.02


@pytest.mark.parametrize("name", ["box", None])
def test_without_weights_it_is_an_error_before_any_search(name, monkeypatch, tmp_path):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    seen = []
    with pytest.raises(sf.ShaderfitError, match=f"put {weights.RESNET.file} from"):
        sf.fit(name, torch.rand(3, 32, 32), loss="perceptual", callback=seen.append)
    assert not seen


@pytest.mark.parametrize("loss", ["mse", "statistics", lambda image, target: (image - target).abs().mean()])
def test_a_loss_that_cannot_compose_is_refused_with_those_that_can(loss):
    with pytest.raises(sf.ShaderfitError, match="composed by loss='texture' or 'perceptual'"):
        sf.fit("material", clutter(64), loss=loss)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_fit_by_statistics_keeps_its_loss_under_its_present_name(version):
    stored = json.loads(
        (folder := ROOT / f"tests/data/format-{version}/placed").joinpath("fit.json").read_bytes()
    )
    result = sf.load_fit(folder).result
    assert (result.loss_name, result.loss) == ("statistics", stored["errors"]["texture"])
    assert result.request.options.loss != "texture" and "texture" not in result.errors
