"""Fits with no shader named."""

import pytest
import torch
from fit_cases import BOX, assert_near, load, picture, shader

import shaderfit as sf
from shaderfit.core import library
from shaderfit.fitting.model.space import Space
from shaderfit.fitting.photo.choice import typicality
from shaderfit.fitting.problem import Options, Problem
from shaderfit.fitting.reading import read_target


def test_the_whole_library_is_ranked_with_the_right_shader_first():
    target = picture(load("hexagons"), {"count": 6.3, "seed": 4, "variation": 0.4, "grain": 0.3}, 80)
    fit = sf.fit(None, target, loss="statistics")
    names, scores = zip(*fit.ranking, strict=True)
    assert fit.shader.name == names[0] == "hexagons"
    assert sorted(names) == library.names() and list(scores) == sorted(scores)
    assert fit.params["count"] == pytest.approx(6.3, rel=0.03)
    assert "Ranking, best first: hexagons" in str(fit)


@pytest.mark.parametrize(
    ("hint", "colour", "expected"),
    [
        ("typical", (0.1, 0.3, 0.05), 1),
        ("typical", (0.6, 0.2, 0.1), 0),
        ("typical", (0.4, 0.4, 0.4), 0),
        ("", (0.1, 0.3, 0.05), 0),
    ],
)
def test_a_picture_is_typical_if_it_has_the_hue_of_a_hinted_colour(hint, colour, expected):
    lawn = shader("c = leaf;", f"vec3 leaf = vec3(0.2, 0.6, 0.1); // color {hint}")
    target = read_target(torch.tensor(colour)[:, None, None].expand(3, 8, 8), None)
    assert typicality(Problem(target, Space(lawn), Options())) == pytest.approx(expected, abs=1e-3)


def test_only_a_colour_can_be_typical():
    with pytest.raises(sf.ShaderfitError, match="'typical' marks one vec3 or vec4"):
        shader("c = vec3(level);", "float level = 0.5; // range(0, 1) typical")


def test_a_render_is_recovered_exactly():
    fit = sf.fit(None, picture(load("box"), BOX, 48))
    assert (fit.shader.name, fit.status) == ("box", "exact")
    assert_near(fit.params, BOX)


def test_a_strip_is_ranked_by_its_pixels(monkeypatch):
    monkeypatch.setattr(library, "names", lambda: ["box", "gradient"])
    fit = sf.fit(None, torch.linspace(0.2, 0.8, 60).expand(3, 1, 60))
    assert [name for name, _ in fit.ranking] == ["gradient", "box"]


@pytest.mark.parametrize("height", [1, 48])
@pytest.mark.parametrize("seconds", [0.001, 0.5])
def test_a_short_budget_still_gives_an_answer(seconds, height):
    fit = sf.fit(None, picture(load("wall"), {}, 48, height), time=seconds)
    assert fit.stopped == "time" and fit.shader.name in library.names()
