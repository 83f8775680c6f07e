"""Each kind of layout is found, and the sketch from which training starts already draws it."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from composing import blotches, grain, picture_of, prepared, resnet

import shaderfit as sf
from shaderfit.materials import writer
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.lattice import fold
from shaderfit.materials.layouts import _few_repeats, located
from shaderfit.materials.matching import Outlines
from shaderfit.materials.mixing import mixed
from shaderfit.materials.objective import Objective
from shaderfit.materials.outlines import measure_shapes
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.training import Trainer

SIDE = 192
Y, X = torch.meshgrid(torch.arange(SIDE) + 0.5, torch.arange(SIDE) + 0.5, indexing="ij")


def photo(light):
    noise = torch.rand(3, SIDE, SIDE, generator=torch.Generator().manual_seed(0))
    return picture_of(0.15 + 0.6 * light.float() + 0.1 * noise)


def faces(number):
    """False along the outlines of the numbered pieces."""
    return ~torch.stack([number != number.roll(step, axis) for step in (1, -1) for axis in (0, 1)]).any(0)


def sketched(light):
    """The likeliest design's pieces, and the share of pixels on which it agrees with the pattern."""
    picture = photo(light)
    design = Candidates(Objective(picture, None), 0).sketch()
    trainer = Trainer(design, Objective(picture, None), 0)
    trainer.write()  # Whatever the structure, the shader compiles with its numbers as unknowns.
    drawn = mixed(design.material, picture.sheet(0)).maps.color.mean(0) > 0.5
    return design.pieces, float((drawn == light).float().mean())


def bricks():
    row = (Y // 24).long()
    return faces(100 * row + (X / 48 + row / 2).long())


def test_joints_start_as_thin_as_they_are():
    assert sketched(bricks())[1] > 0.95


@pytest.mark.parametrize("upright", [False, True])
def test_boards_that_differ_only_in_tone_are_found_under_a_strong_grain(upright):
    generator = torch.Generator().manual_seed(0)
    knots = torch.randn(1, 1, 2 * SIDE, 24, generator=generator)
    wood = 0.5 + 0.03 * torch.nn.functional.interpolate(knots, (2 * SIDE,) * 2, mode="bicubic")[0, 0]
    board = torch.arange(2 * SIDE) // 24
    tones = 0.05 * torch.randn(16, generator=generator)[board]

    def found(plane):
        return located(picture_of((plane.T if upright else plane).expand(3, -1, -1).contiguous()))

    boards = found(wood + tones[:, None])[0]
    assert boards.kind == "courses" and boards.evidence > 0.3
    assert boards.size[1] == pytest.approx(24, rel=0.01)
    assert all(each.evidence < 0.3 for each in found(wood))


def test_a_motif_gives_its_lattice_and_noise_gives_none():
    noise = torch.rand(3, SIDE, SIDE, generator=torch.Generator().manual_seed(0))
    wave = torch.cos(2 * torch.pi * torch.arange(SIDE) / 24)
    dots = 0.2 * noise + 0.6 * (wave + wave[:, None] > 1)
    sizes = [found.size for found in located(picture_of(dots)) if found.kind == "lattice"]
    assert sizes == [pytest.approx((24, 24), rel=0.01)] and not located(picture_of(noise))


def test_a_few_repeats_on_stains_give_their_lattice():
    across, down = X % 56 - 28, Y % 40 - 20
    studs = (2 * across.abs() < down + 12) & (down < 12)
    stains = (0.35 * blotches(0, SIDE, 16) + 0.25 * blotches(1, SIDE, 4))[0]

    def lattice(picture):
        return _few_repeats(picture, Outlines(picture))

    studded, plain = lattice(photo(stains + 0.3 * studs)), lattice(photo(stains))
    assert studded.size == pytest.approx((56, 40), rel=0.04) and studded.evidence > 0.25 and plain is None


def test_lines_repeat_along_themselves_but_give_no_lattice():
    picture = photo((X % 26 < 6) * 0.5)
    assert _few_repeats(picture, Outlines(picture)) is None


@pytest.mark.parametrize("upright", [False, True])
def test_one_joint_across_the_picture_is_found_where_it_lies(upright):
    stone = 0.3 * blotches(0, SIDE, 2)[0] + 0.2 * blotches(1, SIDE, 8)[0]
    joint = ((X if upright else Y) - 70).abs() < 1.5
    layout = located(photo(stone.where(~joint, 0.7)))[0]
    assert layout.kind == "courses" and layout.size[1] > SIDE - 70
    assert layout.distance()[joint].max() < 2.5 and not located(photo(stone))


def test_a_chequerboard_is_tiles_that_take_turns():
    pieces, agreement = sketched((X // 24 + Y // 24) % 2 > 0)
    assert pieces.layout.size == pytest.approx((24, 24), rel=0.03) and agreement > 0.95


@pytest.mark.parametrize("tileable", [False, True])
def test_shift_turns_stacked_tiles_into_a_running_bond(tileable):
    picture = photo(faces(100 * (Y // 24).long() + (X // 48).long()))
    design = Candidates(Objective(picture, None), 0).sketch()
    assert design.material.structure.pieces.inputs["period"] == 1
    shader = sf.Shader(writer.write(design.material))
    stacked, shifted = (
        shader.render({"shift": shift, "tileable": tileable}, SIDE)[0] > 0.5 for shift in (0.0, 0.5)
    )
    alike = [(each[12] == each[36]).float().mean() for each in (stacked, shifted)]
    assert alike[0] == 1 and alike[1] < 0.95 and torch.equal(shifted[12], shifted[60])


def test_hexagons_are_cells_with_joints():
    steps = torch.tensor([[32.0, 0.0], [16.0, 16 * math.sqrt(3)]])
    centres = torch.cartesian_prod(torch.arange(-5.0, 9), torch.arange(-1.0, 9)) @ steps
    pieces, agreement = sketched(faces(torch.cdist(torch.stack([X, Y], -1), centres[None]).argmin(-1)))
    assert pieces.layout.kind == "lattice" and pieces.joints is not None and agreement > 0.93


@pytest.mark.parametrize("pattern", ["herringbone", "mirrored", "basket"])
def test_pavers_with_no_grain_are_parquet(pattern):
    column, row = (X // 16).long(), (Y // 16).long()
    if pattern == "basket":
        level = (column // 2 + row // 2) % 2 == 0
        number = torch.where(level, 100 * row + column // 2 * 2, 100 * (row // 2 * 2) + column)
    else:
        place = (column - row) % 4
        number = 100 * (row - (place == 2).long()) + column - (place == 1).long()
    pieces, agreement = sketched(faces(number.flip(1) if pattern == "mirrored" else number))
    assert pieces.layout.kind == "parquet" and pieces.layout.size == pytest.approx((32, 16), rel=0.03)
    assert agreement > 0.93


@pytest.mark.parametrize("herringbone", [True, False])
def test_a_few_large_boards_are_a_herringbone_and_as_many_tiles_are_not(herringbone):
    y, x = torch.meshgrid(torch.arange(384.0), torch.arange(512.0), indexing="ij")
    column, row = (((x + sign * y) / (80 * math.sqrt(2)) + 9.3).long() for sign in (1, -1))
    place = (column - row) % 8 * herringbone
    number = 100 * (row + (place - 7) * (place >= 4)) + column - place * (place < 4)
    grey = 0.15 + 0.6 * faces(number) + 0.03 * grain(512)[:, :384]
    found = [each.size for each in located(picture_of(grey.expand(3, -1, -1))) if each.kind == "parquet"]
    # No board shows both of its ends, so they may be longer.
    assert [(length > 310, round(width)) for length, width in found] == [(True, 80)] * herringbone


def test_a_symmetric_ornament_keeps_its_fine_lines():
    coarse = torch.randn(1, 1, 12, 12, generator=torch.Generator().manual_seed(2))
    quarter = torch.nn.functional.interpolate(coarse, 32, mode="bicubic")[0, 0] > 0
    half = torch.cat([quarter, quarter.flip(0)])
    assert sketched(torch.cat([half, half.flip(1)], 1).repeat(3, 3).roll((5, 9), (0, 1)))[1] > 0.95


def test_squares_of_grain_that_turn_are_not_herringbone():
    streaks = torch.rand(1, SIDE, SIDE // 16, generator=torch.Generator().manual_seed(1))
    level = torch.nn.functional.interpolate(streaks, SIDE, mode="linear")[0]
    found = located(photo(torch.where((X // 24 + Y // 24) % 2 > 0, level, level.T)))[-1]
    turns = found.found["tones"][3, 12::24, 12::24].sign()
    assert found.kind == "parquet" and found.size[0] == pytest.approx(24, rel=0.03)
    assert (turns[1:] == -turns[:-1]).all() and (turns[:, 1:] == -turns[:, :-1]).all()
    assert found.found["tones"][3, 3:21, 3:21].sign().std() == 0


def test_a_weave_that_bends_is_a_lattice_with_a_wobble():
    x, y = X + 4 * torch.sin(Y / 17), Y + 3 * torch.sin(X / 21 + 1)
    weave = torch.cos(math.tau * x / 12) + torch.cos(math.tau * y / 12) > 0.8
    best = max(located(photo(weave)), key=lambda layout: layout.evidence)
    assert best.size == pytest.approx((12, 12), rel=0.04) and best.evidence > 0.4
    assert best.straightened is not None and best.structure.pieces.warp["n1.yz"] > 0.002


def triangles(slant):
    depth = 1 + slant * (Y / SIDE - 0.5)
    x, y = ((axis - SIDE / 2) / depth % 40 for axis in (X, Y))
    return (y < 28) & ((x - 20).abs() < 0.5 * y - 3)


@pytest.mark.parametrize("slant", [0.0, 0.1])
def test_a_pattern_seen_at_a_slight_angle_is_read_from_its_repeats_laid_on_each_other(slant):
    picture = photo(triangles(slant))
    lattice = next(layout for layout in located(picture) if layout.kind == "lattice")
    assert (lattice.straightened is not None) == (slant > 0) and not lattice.structure.pieces.warp
    picture = lattice.straightened or picture
    planes = picture.even, picture.shown, lattice.found["positions"][:2]
    means, counts = fold(*(each.double().numpy() for each in planes), (40, 40))
    shared = float(np.cov(means[0].ravel(), aweights=counts.ravel()))
    assert shared > 0.9 * picture.even[0, picture.shown].var()


def test_a_motif_that_alone_marks_its_pieces_keeps_its_outline_under_stains():
    picture = photo(0.33 * triangles(0.0) + 0.8 * blotches(0, SIDE, 16)[0] - 0.1)
    lattice = next(layout for layout in located(picture) if layout.kind == "lattice")
    motif = pieces_of(picture, lattice).structure.motifs[0]
    as_courses = pieces_of(picture, replace(lattice, kind="courses")).structure.motifs[0]
    assert len(motif.waves) > 1.15 * len(as_courses.waves)


@pytest.mark.parametrize(("length", "width"), [(9, 9), (16, 6)])
def test_loose_pieces_are_measured(length, width):
    generator, light = torch.Generator().manual_seed(0), torch.zeros(SIDE, SIDE)
    for x, y, turn, tone in torch.rand(300, 4, generator=generator) * torch.tensor([SIDE, SIDE, 3.14, 0.7]):
        along, across = (
            (X - x) * turn.cos() + (Y - y) * turn.sin(),
            (Y - y) * turn.cos() - (X - x) * turn.sin(),
        )
        reach = torch.hypot(along / length, across / width)
        light = torch.where(reach < 1, (0.3 + tone) * (reach < 0.9), light)
    shapes = measure_shapes(light.expand(3, -1, -1).numpy(), torch.ones(SIDE, SIDE, dtype=torch.bool).numpy())
    assert shapes.width == pytest.approx(math.sqrt(math.pi * length * width), rel=0.3)
    assert shapes.cover > 0.1 and shapes.aligned < 0.4 and (shapes.slender > 1.7) == (length > width)


@pytest.mark.parametrize("rosettes", [True, False])
def test_rosettes_get_pieces_with_blades_and_pebbles_do_not(rosettes):
    generator, light = torch.Generator().manual_seed(0), torch.zeros(SIDE, SIDE)
    for x, y, turn, tone in torch.rand(90, 4, generator=generator) * torch.tensor([SIDE, SIDE, 6.28, 0.6]):
        spokes = ((6 * torch.atan2(Y - y, X - x) / math.pi + turn) % 1 - 0.5).abs()
        reach = torch.hypot(X - x, Y - y) / (24 * (1 - 1.7 * spokes) if rosettes else 14)
        light = torch.where(reach < 1, (0.4 + tone) * (1 - 0.6 * reach**4), light)
    objective = Objective(photo(light), resnet())
    structures = [design.material.structure for design in Candidates(objective, 0).entrants(lambda: True)]
    piles = [each.pieces for each in structures if each and each.is_piled]
    assert [bool(each.inputs.get("fan")) for each in piles] == [rosettes]


@pytest.mark.parametrize("degrees", [0, 5, 30])
def test_courses_that_are_to_tile_are_turned_level_and_not_lost(degrees):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    row = (sine * X + cosine * Y) // 24
    color = photo(faces(100 * row + ((cosine * X - sine * Y) / 48 + row / 2).floor())).photo.color
    found = prepared(color, tileable=True)
    best = max(located(found.picture), key=lambda layout: layout.evidence)
    assert (best.kind, best.structure.rows, best.structure.columns) == ("courses", 8, 4)
    assert (found.placement is None) == (degrees == 0)
