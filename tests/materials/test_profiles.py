"""A weave, a corrugated sheet and a roof have their shape, though soft light shows only a pattern."""

import math

import pytest
import torch
from composing import grain, looks_like, prepared

from shaderfit.materials.candidates import Candidates
from shaderfit.materials.mixing import mixed
from shaderfit.materials.objective import Objective
from shaderfit.materials.shading import mean_tilt
from shaderfit.materials.training import Trainer

SIDE = 192
X, Y = torch.meshgrid(torch.arange(SIDE) + 0.5, torch.arange(SIDE) + 0.5, indexing="xy")


def trained(pattern, form, tilt=0.3, noise=0.03):
    """The height in pixels after a few steps, and the design."""
    color = (0.5 + pattern + noise * grain(SIDE)).expand(3, -1, -1)
    picture = prepared(color, looks_like(tilt, form=form), light="none").picture
    objective = Objective(picture, None)
    trainer = Trainer(design := Candidates(objective, 0).sketch(), objective, 0)
    for _ in range(8):
        trainer.step(0.1)
    return SIDE * mixed(trainer.material, picture.sheet(0)).maps.height, design


def wave(along, period):
    return torch.cos(math.tau * along / period)


def correlation(height, pattern):
    return float(torch.corrcoef(torch.stack([height.flatten(), pattern.flatten()]))[0, 1])


def test_a_corrugated_sheet_is_a_steep_wave_with_no_joints():
    height, design = trained(0.05 * wave(X, 24), "corrugated")
    assert design.material.structure.joint is None and correlation(height, wave(X, 24)) > 0.9
    assert float(mean_tilt(height)) == pytest.approx(0.3, rel=0.35)
    assert mean_tilt(trained(0.05 * wave(X, 24), None, 0.1)[0]) < 0.15


def test_stripes_that_hardly_show_stay_nearly_flat_whatever_their_kind():
    assert mean_tilt(trained(0.002 * wave(X, 24), "corrugated", noise=0.0005)[0]) < 0.03


def test_the_relief_of_a_weave_is_its_threads():
    threads = wave(X, 12) * wave(Y, 12)
    height, design = trained(0.15 * threads, "woven")
    assert design.pieces.profile.terms and correlation(height, threads) > 0.85


def test_a_large_check_on_cloth_is_no_relief():
    assert not trained(0.15 * (wave(X, 64) * wave(Y, 64)).sign(), "woven")[1].pieces.profile.terms


@pytest.mark.parametrize(("form", "lapped"), [("lapped", True), (None, False)])
def test_each_roof_tile_rises_towards_its_lower_edge(form, lapped):
    joints = (Y % 32 < 2) | ((X + 24 * (Y // 32)) % 48 < 2)
    height, _ = trained(-0.3 * joints, form)
    rows = height[0].view(-1, 32, SIDE).mean((0, 2))
    assert bool(rows[25] - rows[9] > 1.2) == lapped
