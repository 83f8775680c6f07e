"""However training has blurred a rough wall, it ends as separate stones with facets."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from composing import blotches, grain, looks_like, prepared
from scipy import ndimage

from shaderfit.materials import library
from shaderfit.materials.finishing import finished
from shaderfit.materials.layouts import located
from shaderfit.materials.masonry import hewn
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import Sum
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones

SIDE = 256
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")


def blurred(kind, masonry=True):
    """A wall as training leaves it: level, with soft joints that noise closes."""
    picture = prepared((0.2 + 0.6 * blotches(0, SIDE, 8) + 0.03 * grain(SIDE)).expand(3, -1, -1)).picture
    stones = Stones(picture, Starter(picture, None, 0).catalogue, masonry)
    design = Starter(picture, pieces_of(picture, stones.layout(Guess(kind, 48.0))), 0).start(sketch=True)
    chipping, relief = Sum({"n5.x": 0.7}), Sum({"bevel.x": -0.1})
    wall = replace(
        design.material.structure, joint_width=0.2, softness=0.12, chipping=chipping, relief=relief
    )
    return picture, design, replace(design.material, structure=wall)


@pytest.mark.parametrize("kind", ["stones", "rubble"])
def test_a_finished_wall_has_a_joint_all_round_each_stone_and_slanted_faces(kind):
    picture, design, trained = blurred(kind)
    level = [replace(each, height=Sum()) for each in trained.all_substances()]
    trained = replace(trained, ground=Sum()).with_substances(level)
    largest, slants = [], []
    for material in (trained, finished(trained, picture, design)):
        drawn = mixed(material, picture.sheet(0))
        stones = ndimage.label((drawn.joint < 0.5).numpy())[0]
        largest.append(np.bincount(stones.ravel())[1:].max() / SIDE**2)
        slants.append(SIDE * drawn.maps.height[0].diff()[drawn.joint[:, 1:] < 0.001].abs().median())
    assert largest[0] > 0.4 and largest[1] < 0.15
    assert slants[0] < 0.02 and slants[1] > 0.1


def test_cracked_ground_keeps_its_ragged_joints():
    trained = blurred("stones", masonry=False)[2]
    assert hewn(trained, 1.0) == trained


@pytest.mark.parametrize(
    ("beds", "rugged", "split"),
    [
        ((0, 24, 70, 100, 150, 176, 226), 0.8, True),
        ((0, 24, 70, 100, 150, 176, 226), 0.0, False),
        (range(0, SIDE, 32), 0.8, False),
    ],
)
def test_only_uneven_courses_of_a_rugged_kind_get_facets(beds, rugged, split):
    beds = torch.tensor(list(beds))
    row = torch.bucketize(Y.contiguous(), beds, right=True) - 1
    faces = (Y - beds[row] > 2) & ((X + 29 * row) % 64 > 2)
    grey = 0.15 + 0.45 * faces + 0.02 * grain(SIDE)
    picture = prepared(grey.expand(3, -1, -1), looks_like(rugged=rugged)).picture
    layout = next(each for each in located(picture) if each.kind == "courses")
    design = Starter(picture, pieces_of(picture, layout), 0).start(sketch=True)
    wall = finished(design.material, picture, design).structure
    assert wall.is_masonry == split and (wall.relief.terms.get("form.z", 0.0) > 0.5) == split


@pytest.mark.parametrize("masonry", [False, True])
def test_no_mark_combs_a_wall_s_stones_with_ridges_that_the_light_hides(masonry):
    picture, sketch, _ = blurred("rubble", masonry)
    marks = Starter(picture, sketch.pieces, 0).start().material.substances[0].marks
    assert any("streaks5.x" in mark.level.terms for mark in marks) != masonry


def test_a_broken_stone_has_a_flat_top_and_a_pebble_a_round_one():
    cells = (torch.arange(480) + 0.5) / 96
    values = {"shape": (1.0, 0.0, 0.0, 1.0), "layers": 1, "density": 1.2, "pixel": 1 / 96, "part": 2}
    at = torch.stack(torch.meshgrid(cells, cells, indexing="xy"))

    def bend(roundness):
        given = values | {"probe_resolution": (1.0, 1.0), "roundness": roundness}
        dome = library.kind("scatter").draw(at, given)[0]
        return dome.diff(n=2).abs()[dome[:, 1:-1] > 0.5].median()

    assert bend(0.0) < 0.1 * bend(1.0)


@pytest.mark.parametrize(
    ("rugged", "chance", "stonework"), [(1.0, 0.1, False), (1.0, 0.9, True), (0.4, 0.1, True)]
)
def test_a_cliff_is_no_wall_for_looking_a_little_like_one(rugged, chance, stonework, monkeypatch):
    monkeypatch.setattr(Objective, "_stone_wall", chance)
    picture = prepared((0.5 + 0.1 * grain(64)).expand(3, -1, -1), looks_like(rugged=rugged)).picture
    assert Objective(picture, None).is_stonework == stonework


def test_what_is_recognised_as_bricks_must_have_pieces():
    mottled = (0.3 + 0.4 * blotches(0, 128)).expand(3, -1, -1)
    seen = (prepared(mottled, looks_like(form=form)).picture for form in ("bricks", None))
    assert [Objective(each, None).is_stonework for each in seen] == [True, False]
