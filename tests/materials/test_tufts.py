"""Hair that follows a flow, and ripples that fork."""

import math

import pytest
import torch

from shaderfit.materials.model import Field
from shaderfit.materials.planes import Sheet

SIDE, WAVES = 192, 16


def tufts(pixels=SIDE, tileable=False, shift=0.0, **inputs):
    sheet = Sheet(SIDE, SIDE, 1 / pixels, 1.0, 0, tileable, torch.device("cpu"))
    inputs = {"shape": (4.0, 0.0, 0.0, 4.0), "across": (0.0, float(WAVES)), **inputs}
    return sheet.call(Field("tufts", "tufts", 0.1, inputs, 5), sheet.points() + shift)


def test_ripples_keep_their_spacing_and_fork():
    crests = (tufts()[3] > 0).int().diff(dim=0).clamp(min=0).sum(0).float()
    assert float(crests.mean()) == pytest.approx(WAVES, rel=0.1)
    assert crests.max() - crests.min() >= 2


def test_hairs_run_along_the_ripples_until_the_flow_swings():
    def slant(hairs):
        return math.atan2(hairs.diff(dim=1).abs().mean(), hairs.diff(dim=0).abs().mean())

    assert slant(tufts()[1]) < 0.15 and slant(tufts(swing=1.0)[1]) > 0.4


def test_they_tile_and_fade_far_away():
    here, there = (tufts(tileable=True, shift=shift, swing=0.5, fray=0.3) for shift in (0.0, 1.0))
    assert (here - there).abs().mean() < 1e-3 * here.std()
    assert not tufts(pixels=WAVES).any()
