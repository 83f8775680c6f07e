"""Knots are found in wood, darken it as often as they did, and part its grain."""

import pytest
import torch
from composing import blotches, grain, looks_like, prepared
from scipy import ndimage

import shaderfit as sf
from harness.engine_hosts.godot_language import faults
from shaderfit.materials import writer
from shaderfit.materials.finishing import finished
from shaderfit.materials.knots import knots_of
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import source, sums
from shaderfit.materials.pruning import Pruner
from shaderfit.materials.start import Starter

SIDE = 256
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
PLACES = (40, 50), (200, 70), (120, 130), (60, 210), (190, 200)


def pine(places=PLACES, form="wood", stains=0.0):
    grey = 0.7 + 0.04 * grain(SIDE)[:, :, :1] + 0.005 * grain(SIDE, 1) + stains * (blotches(0, SIDE, 8) - 0.5)
    for x, y in places:
        grey = grey.where(torch.hypot((X - x) / 1.3, 1.0 * (Y - y)) > 5, 0.25)
    return prepared(grey * torch.tensor([1.0, 0.8, 0.55])[:, None, None], looks_like(0.03, form=form)).picture


@pytest.fixture(scope="module")
def design():
    return Starter(pine(), None, 0).start()


@pytest.fixture(scope="module")
def shader(design):
    return sf.Shader(writer.write(finished(design.material, pine(), design)))


def test_their_number_size_and_darkness_are_measured():
    knots = knots_of(picture := pine(), picture.shown)
    assert knots.area == pytest.approx(SIDE**2 / len(PLACES), rel=0.1)
    assert knots.radius == pytest.approx(5.7, rel=0.3) and knots.darkness == pytest.approx(0.64, abs=0.05)


@pytest.mark.parametrize("other", [{"places": ()}, {"places": (), "stains": 0.5}, {"form": None}])
def test_clear_wood_stained_wood_and_spots_on_other_things_have_none(other):
    picture = pine(**other)
    assert knots_of(picture, picture.shown) is None


def test_the_material_has_about_as_many_and_as_dark(design):
    sheet = pine().sheet(0, (3 * SIDE, 3 * SIDE))
    grey = mixed(design.material, sheet).maps.color.mean(0)
    middles = sheet.plane("knots.x") > 0.5
    assert ndimage.label(middles)[1] / 9 == pytest.approx(len(PLACES), rel=0.25)
    assert grey[middles].mean() / grey.mean() == pytest.approx(0.25 / 0.7, abs=0.15)


def test_they_part_the_grain_and_make_no_holes(design):
    material = design.material
    assert all("knots.zw" in each.warp for each in material.fields if each.name.startswith("streaks"))
    knotted = [each for each in sums(material) if "knots" in map(source, each.terms)]
    assert knotted == [each.tone for each in material.substances]


def test_pruning_for_length_passes_over_a_kind_that_another_needs(design, monkeypatch):
    monkeypatch.setattr("shaderfit.materials.pruning._MOST_TEXT", 0)
    worth = {(row, plane): 1.0 for row, each in enumerate(sums(design.material)) for plane in each.terms}
    worth |= {key: 1e6 for key in worth if source(key[1]) in ("knots", "streaks2")}
    pruned = Pruner(design.material).prune(design.material, worth, 1.0).trimmed()
    assert {each.kind for each in pruned.fields} == {"noise", "knots"}


def test_opengl_and_godot_take_them(shader, gl, tmp_path):
    assert (shader.render(width=SIDE, samples=1) - shader.render_gl(width=SIDE, samples=1)).abs().max() < 0.01
    shader.export("godot", path := tmp_path / "pine.gdshader")
    assert faults(path.read_text("utf-8")) == []
