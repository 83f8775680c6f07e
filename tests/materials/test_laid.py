"""Walls are of split stones, boards are planed, and laid pieces keep their own tones."""

from dataclasses import replace

import pytest
import torch
from composing import blotches, grain, picture_of

from shaderfit.materials.layouts import located
from shaderfit.materials.mixing import absolute, basis
from shaderfit.materials.model import source, sums
from shaderfit.materials.motif import find_motifs
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones
from shaderfit.materials.training import Trainer

SIDE = 192
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")


def laid(length):
    """The start for courses of pieces that differ in tone, with dark joints."""
    along = X + Y // 24 * length // 2
    tones = torch.rand(8, 9, generator=torch.Generator().manual_seed(0))[Y // 24, along // length]
    faces = (Y % 24 > 1) & (along % length > 1)
    grey = faces * (0.3 + 0.3 * tones) + 0.12 + 0.02 * grain(SIDE)
    picture = picture_of(grey.expand(3, -1, -1).clamp(0, 1), "auto")
    layout = next(each for each in located(picture) if each.kind == "courses")
    return picture, Starter(picture, pieces_of(picture, layout), 0).start()


@pytest.mark.parametrize("kind", ["stones", "rubble"])
def test_a_wall_is_of_stones_that_fall_away_from_their_middle_and_cracked_ground_is_not(kind):
    picture = picture_of((0.2 + 0.6 * blotches(0, SIDE, 8)).expand(3, -1, -1), "auto")
    catalogue, rises = Starter(picture, None, 0).catalogue, []
    for masonry in (False, True):
        layout = Stones(picture, catalogue, masonry).layout(Guess(kind, 32.0))
        design = Starter(picture, pieces_of(picture, layout), 0).start()
        # Hundreds of stones, so that their own slants average out.
        sheet = picture.sheet(0, (512, 512)).draw(design.material)
        edge, slant = sheet.drawn["outline"][0], sheet.plane("form.z")
        rises.append(float(slant[edge > 0.25].mean() - slant[edge < 0.1].mean()))
        assert design.material.structure.is_masonry == masonry
    assert abs(rises[0]) < 0.05 and rises[1] > 0.15 and design.floors.terms["form.z"] > 0


@pytest.mark.parametrize(("length", "rounded"), [(48, True), (10_000, False)])
def test_training_may_round_a_brick_but_not_a_board(length, rounded):
    relief = laid(length)[1].material.structure.relief.terms
    assert relief["bevel.x"] < 0 and ("bevel.z" in relief) == rounded


def test_training_cannot_even_out_the_tones_of_bricks():
    picture, design = laid(48)
    measured = design.material.substances[0].tone.terms["tones.x"]
    even = picture_of(picture.even.mean() + 0.02 * grain(SIDE).expand(3, -1, -1), "auto")
    trainer = Trainer(design, Objective(even, None), 0)
    for _ in range(30):
        trainer.step(0.0)
    assert 0.79 * measured < trainer.material.substances[0].tone.terms["tones.x"] < 0.9 * measured


@pytest.mark.parametrize("upright", [False, True])
def test_faint_boards_with_no_ends_are_also_tried_as_bricks(upright):
    grey = 0.3 + 0.4 * blotches(0, SIDE, 4) - 0.17 * (X % 48 < 3)
    layouts = located(picture_of((grey if upright else grey.mT).expand(3, -1, -1)))
    boards, bricks = (each.structure for each in layouts if each.kind == "courses")
    assert [each.pieces.inputs["ends"] for each in (boards, bricks)] == [0, 1]
    counts = (bricks.columns, bricks.rows) if upright else (bricks.rows, bricks.columns)
    assert counts == pytest.approx((4, 4 / 2.4), rel=0.05)


def test_pieces_whose_ends_were_not_found_share_nothing_along_them():
    place = torch.stack([1e-16 * grain(SIDE)[0], (Y % 24 + 0.5) / 24])
    color = (0.5 + 0.2 * torch.cos(6.283 * place[1]) + 0.02 * grain(SIDE)).expand(3, -1, -1)
    (motif,) = find_motifs(color, torch.ones(SIDE, SIDE), place, Y // 24, (48.0, 24.0))
    assert [wave[:2] for wave in motif.waves] == [(0, 1)]


def test_joints_cannot_take_the_colour_of_their_rarer_pixels():
    picture, design = laid(48)
    grey, pink = torch.tensor([[0.2, 0.2, 0.2], [0.3, 0.15, 0.15]])
    structure = design.material.structure
    joint = replace(structure.joint, ground=tuple((basis(structure.joint.color).inverse() @ pink).tolist()))
    material = replace(design.material, structure=replace(structure, joint=joint))
    palettes = (design.palettes[0], torch.stack([grey] * 9 + [pink]))
    design = replace(design, material=replace(material, substances=material.substances[:1]), shares=())
    design = replace(design, palettes=palettes, regions=(design.regions[0], design.regions[-1]))
    trainer = Trainer(design, Objective(picture, None), 0)
    trainer.step(0.0)
    joint = trainer.material.structure.joint
    red, green, _ = absolute(joint, torch.tensor(joint.ground))
    assert red / green < 1.2


@pytest.mark.parametrize("grained", [False, True])
def test_ridges_run_only_along_a_grain(grained):
    plane = grain(SIDE)[..., : 8 if grained else SIDE]
    plane = torch.nn.functional.interpolate(plane[None], (SIDE, SIDE), mode="bilinear")[0]
    material = Starter(picture_of((0.5 + 0.1 * plane).expand(3, -1, -1), "auto"), None, 0).start().material
    base = material.substances[0]
    in_height = {source(plane) for each in (material.ground, base.height) for plane in each.terms}
    assert ("streaks2" in in_height) == grained and "streaks4" not in in_height
    assert any("streaks4.x" in each.terms for each in sums(base))


def test_laid_pieces_have_hills_and_dark_corners_only_in_their_tone():
    material = laid(48)[1].material
    base = material.substances[0]
    in_height, in_tone = ({*map(source, each.terms)} for each in (material.ground + base.height, base.tone))
    assert {"n1", "n2", "n3"} <= in_tone - in_height and "n5" in in_height
    assert "form.w" in base.tone.terms.keys() - material.structure.relief.terms.keys()
