"""Loose pieces have their own shape and colour, and joints are neither too deep nor too pale."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from composing import blotches, grain, looks_like, picture_of, prepared
from scipy import ndimage

from shaderfit.fitting.model.lighting import Maps
from shaderfit.materials import finishing, library, writer
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.joints import Joints
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import Material, Substance, source, sums
from shaderfit.materials.objective import Objective
from shaderfit.materials.outlines import ellipses
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones

SIDE = 128
GREY, BLUE, GREEN, RED = (0.5, 0.5, 0.48), (0.28, 0.35, 0.55), (0.25, 0.5, 0.15), (0.55, 0.2, 0.2)


def ground(color):
    picture = picture_of(torch.tensor(color)[:, None, None] * (0.2 + 1.5 * blotches(0, SIDE, 8)), "auto")
    return picture, Stones(picture, Starter(picture, None, 0).catalogue)


@pytest.fixture(scope="module")
def heap():
    picture, stones = ground(GREY)
    return Starter(picture, pieces_of(picture, stones.layout(Guess("pile", 24.0))), 0).start()


@pytest.mark.parametrize(
    ("kind", "tried"), [({"leafless": True}, False), ({"leafless": True, "form": "stony"}, True), ({}, True)]
)
def test_pieces_that_cannot_be_measured_are_only_a_pile_on_stony_ground_or_among_plants(kind, tried):
    picture = prepared(0.5 + 0.1 * grain(SIDE).expand(3, -1, -1), looks_like(**kind)).picture
    candidates = Candidates(Objective(picture, None), 0)
    assert ("pile" in candidates._loose_kinds(False)) == tried and "pile" in candidates._loose_kinds(True)


def test_rough_stones_start_with_joints_of_uneven_width_thin_or_wide():
    picture, stones = ground(GREY)
    shares = []
    for wide in (False, True):
        layout = stones.layout(Guess("stones", 40.0, wide_joints=wide))
        material, sheet = Starter(picture, pieces_of(picture, layout), 0).start().material, picture.sheet(0)
        shares.append(float(mixed(material, sheet).joint.mean()))
        assert 0.2 < sheet.total(material.structure.chipping).std() < 0.7
    assert 0.08 < shares[0] < 0.2 and 0.25 < shares[1] < 0.45


def test_loose_stones_bulge_and_training_cannot_flatten_them(heap):
    width = 100 * heap.material.structure.width
    assert heap.floors.terms["form.x"] > 0.1 * width
    assert all(heap.floors.terms[f"bevel.{channel}"] < 0 for channel in "xyz")


def test_a_stone_is_painted_with_neither_its_shading_nor_its_neighbours_patterns(heap):
    planes = {plane for each in sums(heap.material.substances[0]) for plane in each.terms}
    assert {"tones.x", "n7.x", "n1.x"} <= planes and not {"form.x", "form.y", "form.w"} & planes
    crossing = {"n4", "cracks2", "pebbles", "twigs", "streaks3"}
    assert not crossing & set(map(source, planes))
    for each in (heap.material.ground, heap.material.contrast):
        assert each.terms and not crossing & set(map(source, each.terms))
    # The ground between them may have any pattern.
    assert "pebbles.x" in heap.material.structure.joint.tone.terms


def test_loose_stones_differ_in_hue_as_much_as_patches_of_their_size_do():
    redder = 0.06 * (blotches(1, SIDE, 32) - 0.5) * torch.tensor([1.0, -1.0, 0.0])[:, None, None]
    picture = picture_of(0.3 + 0.3 * blotches(0, SIDE, 2) + redder)
    layout = Stones(picture, Starter(picture, None, 0).catalogue).layout(Guess("pile", 24.0))
    (stone,) = Starter(picture, pieces_of(picture, layout), 0).start().material.substances
    deviation = abs(stone.redder.terms["tones.z"]) / 3**0.5 * stone.color[2]
    assert deviation == pytest.approx(float(redder[0].std()), rel=0.4)


def cobbles(worn):
    picture, stones = ground(GREY)
    layout = stones.layout(Guess("cobbles", 24.0, inputs={"worn": worn}))
    return picture, Starter(picture, pieces_of(picture, layout), 0).start()


def test_cobbles_are_round_and_lie_further_apart_as_they_wear():
    shares = []
    for worn in (0.35, 0.6):
        picture, design = cobbles(worn)
        joint = mixed(design.material, picture.sheet(0, (512, 512), 2.0)).joint.numpy()
        areas, long, short, _ = ellipses(ndimage.label(joint < 0.2)[0])
        shares.append(joint.mean())
    # A triangle fills 0.83 of the ellipse that has its moments, and a square 0.95.
    assert np.median((areas / (np.pi * long * short))[areas > 400]) > 0.96
    assert 0.1 < shares[0] < shares[1] - 0.1 < 0.4


def test_a_cobble_is_domed_and_cannot_be_flattened():
    picture, design = cobbles(0.5)
    sheet = picture.sheet(0, (256, 256))
    height, edge = mixed(design.material, sheet).maps.height[0], sheet.drawn["outline"][0]
    gaps, rims, tops = (height[at].mean() for at in (edge == 0, (edge > 0.03) & (edge < 0.08), edge > 0.2))
    assert gaps < rims < tops - 0.02 * design.material.structure.width and design.floors.terms["bevel.z"] < 0


@pytest.mark.parametrize(("color", "leafy"), [(GREY, False), (BLUE, False), (GREEN, True), (RED, True)])
def test_only_a_pile_of_a_leaf_s_colour_is_tried_as_plain_leaves(color, leafy):
    variants = ground(color)[1].variants(Guess("pile", 24.0))
    plain = [guess.inputs for guess in variants if "fan" not in guess.inputs]
    assert plain and any("pointed" in inputs for inputs in plain) == leafy


def test_a_leaf_has_sunken_veins_and_is_all_of_one_substance():
    green, yellow = (torch.tensor(color)[:, None, None] for color in (GREEN, (0.8, 0.65, 0.1)))
    picture = picture_of(
        torch.where(blotches(0, SIDE, 16) > 0.6, yellow, green) * (0.6 + blotches(1, SIDE, 8) / 2), "auto"
    )
    stones = Stones(picture, Starter(picture, None, 0).catalogue)
    guess = next(each for each in stones.variants(Guess("pile", 30.0)) if "teeth" in each.inputs)
    blades = replace(guess, inputs={**guess.inputs, "stalk": 0.0})
    material = Starter(picture, pieces_of(picture, stones.layout(blades)), 0).start().material
    sheet = picture.sheet(0, (256, 256), 4.0).draw(material)
    veins = sheet.plane("form.y") + material.structure.form_mean[1]
    assert 0.02 < (veins < -0.3).float().mean() < 0.2 and material.structure.relief.terms["form.y"] > 0
    outline = set(map(source, material.substances[1].level.terms))
    assert "tones" in outline and not {"n6", "n7", "bevel", "veins3"} & outline


def residuals(joints, depth, lightness, hills=0.0):
    share = torch.zeros(64, 64)
    share[:, 28:36] = 1
    height = (hills * torch.linspace(-1, 1, 64)[:, None] - depth * share)[None]
    color = (0.4 + (lightness - 0.4) * share).expand(3, -1, -1)
    return joints.residuals(Maps(color, height, height, height), share).tolist()


def test_joints_pay_for_being_shallow_or_paler_than_the_photograph_allows():
    joints = Joints(depth=0.004, palest=1.25, seen=False)
    assert residuals(joints, 0.005, 0.45) == [0, 0]
    assert residuals(joints, 0.002, 0.45) == pytest.approx([0.5, 0], abs=1e-3)
    assert residuals(joints, 0.005, 0.75) == pytest.approx([0, 1], abs=1e-3)


def test_hills_do_not_drive_joints_down_without_end():
    joints = Joints(depth=0.004, palest=1.0, seen=True)
    assert residuals(joints, 0.0045, 0.3)[0] == 0 < residuals(joints, 0.0045, 0.3, hills=0.1)[0]
    assert residuals(joints, 0.0065, 0.3, hills=0.1)[0] == 0


@pytest.mark.parametrize("name", ["courses", "cells"])
def test_pieces_that_are_cut_twice_do_not_depend_on_rounding(name):
    """A GPU fuses products with sums, and a chain of hashes in floats would magnify that last bit."""
    kind = library.kind(name)
    values = {
        "shape": [[9.0, 0.0], [0.0, 7.0]],
        "split": 0.9,
        "part": list(library.PIECE_PARTS).index("tones"),
    }
    points = torch.rand(2, 40, 40, generator=torch.Generator().manual_seed(0))
    single, double = (
        kind.draw(points, values | {"offset": torch.tensor([0.3, 0.4], dtype=dtype)})
        for dtype in (torch.float32, torch.float64)
    )
    assert single[0].std() > 0.4
    assert (single - double).abs().quantile(0.99) < 1e-5


def test_a_shader_that_is_too_long_loses_its_faintest_terms(monkeypatch):
    picture, _ = ground(GREY)
    design = Starter(picture, None, 0).start(sketch=True)
    whole = finishing.finished(design.material, picture, design)
    monkeypatch.setattr(finishing, "LONGEST", limit := len(writer.write(whole)) - 30)
    short = finishing.finished(design.material, picture, design)
    before, after = (mixed(each, picture.sheet(0)).maps.color for each in (whole, short))
    assert len(writer.write(short)) < limit and (before - after).std() < 0.25 * before.std()


def test_a_material_with_no_planes_left_is_its_colour():
    drawn = mixed(Material(0.01, (), (Substance("base", BLUE),)), ground(GREY)[0].sheet(0))
    torch.testing.assert_close(
        drawn.maps.color, torch.tensor(BLUE)[:, None, None].expand_as(drawn.maps.color)
    )
