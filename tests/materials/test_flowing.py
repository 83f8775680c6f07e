"""Hair that follows a flow, ripples that fork, and the starts that they lead."""

import math

import pytest
import torch
from composing import blotches, grain, picture_of, resnet

from shaderfit.materials.leads import best_led
from shaderfit.materials.model import Field, source, sums
from shaderfit.materials.objective import Objective
from shaderfit.materials.planes import Sheet
from shaderfit.materials.start import Starter

SIDE, WAVES = 256, 16
INPUTS = {"ripples": {"across": (0.0, float(WAVES))}, "locks": {"hairs": 20.0}}


def drawn(kind, pixels=SIDE, tileable=False, shift=0.0, **inputs):
    sheet = Sheet(SIDE, SIDE, 1 / pixels, 1.0, 0, tileable, torch.device("cpu"))
    inputs = {"shape": (4.0, 0.0, 0.0, 4.0), **INPUTS[kind], **inputs}
    return sheet.call(Field(kind, kind, 0.1, inputs, 5), sheet.points() + shift)


def test_ripples_keep_their_spacing_and_fork():
    crests = (drawn("ripples")[0] > 0).int().diff(dim=0).clamp(min=0).sum(0).float()
    assert float(crests.mean()) == pytest.approx(WAVES, rel=0.1)
    assert crests.max() - crests.min() >= 2


def test_every_plane_of_the_ripples_is_a_wave_and_none_shows_their_patches():
    planes = drawn("ripples")
    power = torch.fft.rfft(planes - planes.mean((1, 2), keepdim=True), dim=1).abs().square().mean(2)
    assert (power[:, WAVES // 2 :].sum(1) > 0.9 * power.sum(1)).all()


def test_hairs_run_at_their_angle_until_the_flow_swings():
    def slant(**inputs):
        hairs = drawn("locks", fray=0.0, **inputs)[2]
        return math.atan2(hairs.diff(dim=1).abs().mean(), hairs.diff(dim=0).abs().mean())

    assert (
        slant() < 0.35 and slant(angle=math.pi / 2) > math.pi / 2 - 0.35 and slant(swing=1.5) > slant() + 0.15
    )


@pytest.mark.parametrize("kind", INPUTS)
def test_they_tile_and_fade_far_away(kind):
    here, there = (drawn(kind, tileable=True, shift=shift, swing=0.5) for shift in (0.0, 1.0))
    assert (here - there).abs().mean() < 1e-3 * here.std()
    assert not drawn(kind, pixels=8).any()


def fields_of_the_start(plane):
    picture = picture_of(
        (torch.tensor([0.6, 0.4, 0.2])[:, None, None] * (1 + 0.15 * plane / plane.std())).clamp(0, 1)
    )
    objective = Objective(picture, resnet())
    material, gain = best_led(Starter(picture, None, 0).start().material, objective, 0)
    return {source(plane) for each in sums(material) for plane in each.terms}, gain


def test_fur_starts_as_locks_with_no_streaks_beside_them_and_mottled_stone_does_not():
    relief, hairs, strands, _ = drawn("locks", swing=0.6, shape=(3.0, 0.0, 0.0, 3.0), hairs=28.0)
    fields, gain = fields_of_the_start(relief + hairs + strands)
    assert gain < 0.8 and "locks" in fields and not {"streaks2", "fibres", "rings1"} & fields
    fields, gain = fields_of_the_start(blotches(0, SIDE, 8)[0] - 0.5 + 0.2 * grain(SIDE)[0])
    assert gain == 1 and "streaks2" in fields


def test_contours_start_as_bands():
    hills = blotches(2, 2 * SIDE, 85)[0] + 0.1 * blotches(3, 2 * SIDE, 21)[0]
    layers = grain(64)[0, 0][(40 * hills).long()]
    picture = picture_of((0.5 + 0.1 * layers).expand(3, -1, -1))
    material, gain = best_led(Starter(picture, None, 0).start().material, Objective(picture, resnet()), 0)
    assert gain < 0.9 and material.substances[0].tone.terms["bands2.x"] > 0
