"""What is measured on laid pieces stays: their hues, their joints' width, a deck's gaps and its figure."""

import numpy as np
import pytest
import torch
from composing import grain, looks_like, picture_of, prepared

import shaderfit as sf
from shaderfit.materials import writer
from shaderfit.materials.layouts import located
from shaderfit.materials.mixing import mixed
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.shading import mean_tilt
from shaderfit.materials.start import Starter
from shaderfit.materials.training import Trainer

SIDE = 256
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
CHANCES = torch.rand(9, 9, generator=torch.Generator().manual_seed(0))


def started(picture):
    layout = next(each for each in located(picture) if each.kind == "courses")
    return picture, Starter(picture, pieces_of(picture, layout), 0).start()


def wall(reds, joint=6):
    """Bricks that are each redder by one of these, in pale mortar."""
    along = X + Y // 32 * 32
    faces = (joint <= Y % 32) & (along % 64 >= joint)
    bricks = torch.tensor([0.55, 0.33, 0.2])[:, None, None]
    bricks = bricks + torch.tensor([1.0, -1.0, 0.0])[:, None, None] * reds[Y // 32, along // 64]
    return picture_of((bricks.where(faces, 0.75) + 0.01 * grain(SIDE)).clamp(0, 1))


def trained_towards(picture, design):
    trainer = Trainer(design, Objective(picture, None), 0)
    for _ in range(40):
        trainer.step(0.0)
    return trainer.material


def redness(material, picture):
    """Of the bricks, as ``wall`` takes it."""
    drawn = mixed(material, picture.sheet(0, (2 * SIDE, 2 * SIDE)))
    red, green, blue = drawn.maps.color[:, drawn.joint < 0.01]
    return 0.54 * (red - green) / (red + green + blue) - 0.11


def test_each_brick_has_its_own_hue_and_training_cannot_even_those_out():
    picture, design = started(wall(reds := 0.05 * (CHANCES - 0.5)))
    assert redness(design.material, picture).std() == pytest.approx(float(reds.std()), rel=0.3)
    before, after = (
        each.substances[0].redder for each in (design.material, trained_towards(wall(0 * reds), design))
    )
    assert 0.79 < after.terms["tones.z"] / before.terms["tones.z"] < 0.9


def test_the_shader_gives_them_the_same_hues():
    picture, design = started(wall(0.05 * (CHANCES - 0.5)))
    image = sf.Shader(writer.write(design.material.trimmed())).render(width=SIDE, samples=1)[:3]
    written, trained = (
        (each[0] - each[1]) / each.sum(0)
        for each in (image, mixed(design.material, picture.sheet(0)).maps.color)
    )
    assert (written - trained).abs().median() < 0.002


def test_a_few_red_bricks_do_not_make_others_green():
    picture, design = started(wall(reds := 0.04 * (CHANCES > 0.85)))
    assert redness(design.material, picture).quantile(0.02) > -0.5 * reds.std()


def test_training_cannot_trade_a_measured_joint_for_chips():
    picture, design = started(wall(0 * CHANCES, joint=10))
    structure = trained_towards(wall(0 * CHANCES, joint=2), design).structure
    assert 7.5 < structure.joint_width * structure.width * picture.rows < 9


def deck(joints=0.1, form="wood", width=64):
    lines = grain(SIDE)[:, :, :1]
    grey = (0.55 + 0.03 * lines + 0.005 * grain(SIDE, 1)).where(Y % width >= 6, joints)
    return started(prepared(grey.expand(3, -1, -1), looks_like(0.05, form=form)).picture)


def test_a_dark_gap_between_boards_is_deeper_than_it_is_wide_and_a_pale_joint_is_not():
    depths = []
    for joints in (0.1, 0.9):
        picture, design = deck(joints)
        drawn = mixed(design.material, picture.sheet(0))
        height = picture.rows * drawn.maps.height[0]
        depths.append(height[drawn.joint < 0.1].mean() - height[drawn.joint > 0.9].mean())
    assert depths[0] > 6 > depths[1] > 0


def test_short_boards_keep_straight_and_narrow_joints():
    faces = (Y % 32 >= 2) & ((X + Y // 32 * 32) % 64 >= 2)
    grey = (0.5 + 0.2 * CHANCES[Y // 32, (X + Y // 32 * 32) // 64] + 0.01 * grain(SIDE)).where(faces, 0.2)
    _, design = started(prepared(grey.expand(3, -1, -1), looks_like(0.03, form="wood")).picture)
    structure = trained_towards(wall(0 * CHANCES, joint=10), design).structure
    assert structure.joint_width * structure.width * SIDE < 3.5 and not any(structure.chipping.terms.values())


def test_narrow_boards_that_show_no_joint_are_not_grooved():
    tones = 0.05 * torch.randn(SIDE, generator=torch.Generator().manual_seed(0))[Y // 12]
    grey = 0.5 + tones + 0.005 * grain(SIDE)
    picture, design = started(prepared(grey.expand(3, -1, -1), looks_like(0.02, form="wood")).picture)
    assert design.material.structure.joint_width < 0.04
    assert mean_tilt(SIDE * mixed(design.material, picture.sheet(0)).maps.height) < 1.4 * picture.tilt


def test_only_an_open_gap_must_stay_dark_in_the_colour():
    gap, mortar = (deck(joints)[1].joints.palest for joints in (0.1, 0.45))
    assert gap < 0.4 and mortar >= 1


@pytest.mark.parametrize(
    ("form", "width", "arched"), [("wood", 64, True), ("wood", 32, False), (None, 64, False)]
)
def test_the_grain_of_wide_wooden_boards_arches(form, width, arched):
    picture, design = deck(form=form, width=width)
    sheet = picture.sheet(0, (4 * SIDE, SIDE)).draw(design.material)
    across = picture.rows * sheet.drawn["positions"][3]
    assert (np.median(across.diff(dim=1).abs()) > 0.01) == arched
