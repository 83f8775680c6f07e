"""Leaves on their stalks, the palms of a maple, and rosettes."""

import numpy as np
import pytest
import torch
from composing import blotches, looks_like, prepared
from scipy import ndimage

import shaderfit as sf
from harness.engine_hosts.godot_language import faults
from shaderfit.materials import library, writer
from shaderfit.materials.finishing import finished
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones
from shaderfit.materials.training import Trainer

SIDE, CELL = 160, 96
BROWN = torch.tensor([0.6, 0.4, 0.1])[:, None, None] * (0.3 + blotches(0, SIDE, 8))


def leaves(**inputs):
    """The masks of 25 single leaves, each in a cell of its own."""
    cells = (torch.arange(5.0 * CELL) + 0.5) / CELL
    values = {"shape": (1.0, 0.0, 0.0, 1.0), "layers": 1, "density": 1.2, "mixed": 0.0, "turning": 0.0}
    values |= {"pixel": 1 / CELL, "probe_resolution": (1.0, 1.0), "pointed": 0.5, **inputs}
    bare = library.kind("foliage").draw(torch.stack(torch.meshgrid(cells, cells, indexing="xy")), values)[2]
    return (bare < 0.5).numpy().reshape(5, CELL, 5, CELL).swapaxes(1, 2).reshape(25, CELL, CELL)


def lopsidedness(mask):
    """How far its thickest point lies from its centre of mass, as a share of its cell."""
    thickest = np.unravel_index(ndimage.gaussian_filter(1.0 * mask, 2).argmax(), mask.shape)
    return np.hypot(*np.subtract(thickest, ndimage.center_of_mass(mask))) / CELL


def test_a_stalk_is_a_thin_part_that_is_joined_to_its_blade():
    def thin(mask):
        return (mask & ~ndimage.binary_dilation(ndimage.binary_opening(mask, iterations=4))).sum()

    with_stalks, without = leaves(stalk=0.45, slender=1.5), leaves(slender=1.5)
    assert np.median([thin(each) for each in with_stalks]) > 40 + np.median([thin(each) for each in without])
    assert all(ndimage.label(each, np.ones((3, 3)))[1] == 1 for each in with_stalks)


def test_withered_leaves_are_rolled_up_and_some_have_holes():
    fresh, dead = leaves(slender=1.5), leaves(slender=1.5, withered=1.0)
    holes = [sum((ndimage.binary_fill_holes(one) != one).any() for one in each) for each in (fresh, dead)]
    assert 0.6 < dead.sum() / fresh.sum() < 0.85 and holes[0] == 0 < holes[1]


def test_a_palm_s_blades_lie_to_one_side_and_a_rosette_s_all_round():
    blades = {"fan": 0.5, "slender": 6.0, "taper": 1.0}
    rosettes, palms = (np.median([*map(lopsidedness, leaves(palm=palm, **blades))]) for palm in (0.0, 1.0))
    assert palms > rosettes + 0.04


@pytest.fixture(scope="module")
def fallen():
    picture = prepared(BROWN, looks_like(0.3, form="leafy")).picture
    stones = Stones(picture, Starter(picture, None, 0).catalogue)
    guess = next(each for each in stones.variants(Guess("pile", 16.0)) if "withered" in each.inputs)
    return picture, Starter(picture, pieces_of(picture, stones.layout(guess)), 0).start()


def test_dead_leaves_stay_darker_the_deeper_they_lie_and_get_no_painted_outline(fallen):
    picture, design = fallen
    trainer = Trainer(design, Objective(picture, None), 0)
    for _ in range(6):
        trainer.step(0.1)
    trainer.prune(1.0)
    first, last = (each.substances[0].tone.terms["form.w"] for each in (design.material, trainer.material))
    assert last >= 0.799 * first > 0
    assert trainer.material.structure.joint_width < 0.51 * design.material.structure.joint_width


def test_their_shader_is_short_and_opengl_and_godot_take_it(fallen, gl, tmp_path):
    picture, design = fallen
    trainer = Trainer(design, Objective(picture, None), 0)
    trainer.prune(1.0)
    shader = sf.Shader(writer.write(finished(trainer.material, picture, design)))
    assert {"density", "withered"} <= {name for name, param in shader.params.items() if not param.advanced}
    ours, true = (draw({}, SIDE, samples=1)[:3] for draw in (shader.render, shader.render_gl))
    assert (ours - true).abs().mean() < 0.003 and len(shader.source) < 25_000
    shader.export("godot", path := tmp_path / "leaves.gdshader")
    assert faults(path.read_text("utf-8")) == []


@pytest.mark.parametrize("leafless", [False, True])
def test_leaves_are_tried_only_where_there_may_be_plants(leafless):
    picture = prepared(BROWN, looks_like(leafless=leafless)).picture
    stones = Stones(picture, Starter(picture, None, 0).catalogue)
    kinds = {stones.layout(each).structure.pieces.kind for each in stones.variants(Guess("pile", 16.0))}
    assert kinds == ({"scatter"} if leafless else {"scatter", "foliage"})
