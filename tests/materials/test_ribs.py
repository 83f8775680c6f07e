"""Even grey stripes are the shading of ribs. Coloured ones, bold ones and a wall's courses are not."""

import math

import pytest
import torch
from composing import grain, picture_of

from shaderfit.materials.layouts import located
from shaderfit.materials.mixing import mixed
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.ribs import ribs_of
from shaderfit.materials.shading import mean_tilt
from shaderfit.materials.start import Starter

SIDE = 192
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
GREEN, RED = torch.tensor([[0.45, 0.55, 0.5], [0.6, 0.3, 0.3]])[..., None, None]
WAVE = torch.sin(math.tau * X / 24)


def photo(color):
    return (color + 0.01 * grain(SIDE)).clamp(0, 1)


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_ribs_are_measured_in_any_direction(degrees):
    turn = math.radians(degrees)
    wave = torch.sin(math.tau * (X * math.cos(turn) - Y * math.sin(turn)) / 24)
    ribs = ribs_of(photo(GREEN * (1 + 0.15 * wave)))
    assert abs((ribs.across - degrees + 90) % 180 - 90) < 4
    assert ribs.contrast == pytest.approx(0.15 / math.sqrt(2), rel=0.15)


def test_paint_and_courses_are_no_ribs():
    tones = torch.rand(8, 5, generator=torch.Generator().manual_seed(0))[
        Y // 24, (X + Y // 24 % 2 * 24) // 48
    ]
    wall = torch.where((Y % 24 < 5) | ((X + Y // 24 % 2 * 24) % 48 < 5), 1.3, 0.9 + 0.2 * tones)
    for color in (torch.where(WAVE > 0, GREEN, RED), GREEN * (1 + 0.8 * WAVE.sign()), GREEN * wall, GREEN):
        assert ribs_of(photo(color)) is None


def test_ribs_start_as_relief_with_no_joints_and_a_colour_map_keeps_its_stripes():
    color = photo(GREEN * (1 + 0.15 * WAVE))
    picture = picture_of(color, "auto")
    pieces = pieces_of(picture, max(located(picture), key=lambda layout: layout.evidence))
    height = mixed(Starter(picture, pieces, 0).start().material, picture.sheet(0)).maps.height
    assert pieces.joints is None and picture.is_sunny and picture.paint < 0.4
    assert mean_tilt(SIDE * height) > 0.2 and height.mean(1).std() > 0.9 * height.std()
    assert not picture_of(color, "none").ribbed
