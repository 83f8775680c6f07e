"""Each kind of layout is found, and the sketch from which training starts already draws it."""

import math

import pytest
import torch

from shaderfit.materials.candidates import Scout
from shaderfit.materials.layouts import located
from shaderfit.materials.objective import Objective
from shaderfit.materials.picture import Picture

SIDE = 192
Y, X = torch.meshgrid(torch.arange(SIDE) + 0.5, torch.arange(SIDE) + 0.5, indexing="ij")


def photo(light):
    noise = torch.rand(3, SIDE, SIDE, generator=torch.Generator().manual_seed(0))
    return Picture(0.15 + 0.6 * light.float() + 0.1 * noise)


def faces(number):
    """False along the outlines of the numbered pieces."""
    return ~torch.stack([number != number.roll(step, axis) for step in (1, -1) for axis in (0, 1)]).any(0)


def sketched(light):
    """The likeliest design, and the share of pixels on which it agrees with the pattern."""
    picture = photo(light)
    trainer = Scout(picture, Objective(picture, None), 0).sketch()
    drawn = trainer.design.layers(trainer.fields, trainer.which).color.mean(0) > 0.5
    return trainer.design, float((drawn == light).float().mean())


def bricks():
    row = (Y // 24).long()
    return faces(100 * row + (X / 48 + row / 2).long())


def test_joints_start_as_thin_as_they_are():
    assert sketched(bricks())[1] > 0.95


def test_a_motif_gives_its_lattice_and_noise_gives_none():
    noise = torch.rand(3, SIDE, SIDE, generator=torch.Generator().manual_seed(0))
    wave = torch.cos(2 * torch.pi * torch.arange(SIDE) / 24)
    dots = 0.2 * noise + 0.6 * (wave + wave[:, None] > 1)
    sizes = [found.size for found in located(Picture(dots)) if found.kind == "lattice"]
    assert sizes == [pytest.approx((24, 24), rel=0.01)] and not located(Picture(noise))


def test_a_chequerboard_is_tiles_that_take_turns():
    design, agreement = sketched((X // 24 + Y // 24) % 2 > 0)
    assert design.structure.size == pytest.approx((24, 24), rel=0.03) and agreement > 0.95


def test_hexagons_are_cells_with_joints():
    steps = torch.tensor([[32.0, 0.0], [16.0, 16 * math.sqrt(3)]])
    centres = torch.cartesian_prod(torch.arange(-5.0, 9), torch.arange(-1.0, 9)) @ steps
    design, agreement = sketched(faces(torch.cdist(torch.stack([X, Y], -1), centres[None]).argmin(-1)))
    assert design.structure.kind == "lattice" and design.look.joint is not None and agreement > 0.93


@pytest.mark.parametrize("pattern", ["herringbone", "mirrored", "basket"])
def test_pavers_with_no_grain_are_parquet(pattern):
    column, row = (X // 16).long(), (Y // 16).long()
    if pattern == "basket":
        level = (column // 2 + row // 2) % 2 == 0
        number = torch.where(level, 100 * row + column // 2 * 2, 100 * (row // 2 * 2) + column)
    else:
        place = (column - row) % 4
        number = 100 * (row - (place == 2).long()) + column - (place == 1).long()
    design, agreement = sketched(faces(number.flip(1) if pattern == "mirrored" else number))
    assert design.structure.kind == "parquet" and design.structure.size == pytest.approx((32, 16), rel=0.03)
    assert agreement > 0.93


def test_a_symmetric_ornament_keeps_its_fine_lines():
    coarse = torch.randn(1, 1, 12, 12, generator=torch.Generator().manual_seed(2))
    quarter = torch.nn.functional.interpolate(coarse, 32, mode="bicubic")[0, 0] > 0
    half = torch.cat([quarter, quarter.flip(0)])
    assert sketched(torch.cat([half, half.flip(1)], 1).repeat(3, 3).roll((5, 9), (0, 1)))[1] > 0.95


def test_squares_of_grain_that_turn_are_not_herringbone():
    streaks = torch.rand(1, SIDE, SIDE // 16, generator=torch.Generator().manual_seed(1))
    level = torch.nn.functional.interpolate(streaks, SIDE, mode="linear")[0]
    found = located(photo(torch.where((X // 24 + Y // 24) % 2 > 0, level, level.T)))[-1]
    turns = found.found["turn"][0, 12::24, 12::24]
    assert found.kind == "parquet" and found.size[0] == pytest.approx(24, rel=0.03)
    assert (turns[1:] == -turns[:-1]).all() and (turns[:, 1:] == -turns[:, :-1]).all()
    assert found.found["turn"][0, 3:21, 3:21].std() == 0
