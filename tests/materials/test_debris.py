"""Stones of every size and sticks, which lie in drifts on open ground."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from composing import blotches, grain, looks_like, prepared, resnet
from scipy import ndimage

import shaderfit as sf
from harness.engine_hosts.godot_language import faults
from shaderfit.fitting.model.lighting import Light, Maps
from shaderfit.materials import writer
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.finishing import finished
from shaderfit.materials.objective import Objective
from shaderfit.materials.outlines import ellipses
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones

SIDE = 192


@pytest.fixture(scope="module")
def ground():
    color = torch.tensor([0.5, 0.45, 0.4])[:, None, None] * (0.4 + blotches(0, SIDE, 4) + 0.06 * grain(SIDE))
    picture = prepared(color, looks_like(0.35, form="stony")).picture
    layout = Stones(picture, Starter(picture, None, 0).catalogue).layout(Guess("debris", 12.0))
    return picture, Starter(picture, pieces_of(picture, layout), 0).start()


def parts(ground, **inputs):
    picture, design = ground
    pieces = replace(design.material.structure.field().given(**inputs), warp={})
    return {name: part.numpy() for name, part in picture.sheet(0, (768, 768)).pieces(pieces).items()}


def test_the_largest_stones_are_few_and_stand_highest(ground):
    drawn = parts(ground, sticks=0.0, density=0.5)
    labels, count = ndimage.label(drawn["outline"][0] * (drawn["outline"][2] == 0) > 0.02)
    widths = np.sqrt(ellipses(labels)[0])
    tops = ndimage.maximum(drawn["form"][0], labels, np.arange(1, count + 1))
    large, small = widths > 20, widths < 6
    assert 3 < large.sum() < small.sum() / 20 and np.median(tops[large]) > 3 * np.median(tops[small])


def test_drifts_leave_parts_of_the_ground_bare(ground):
    even, drifted = (parts(ground, drifts=each)["outline"][2] for each in (0.0, 0.5))
    spreads = [ndimage.uniform_filter(bare, 48).std() for bare in (even, drifted)]
    assert spreads[1] > 2.5 * spreads[0]


def test_sticks_are_long_and_can_be_taken_away(ground):
    areas, long, short, _ = ellipses(ndimage.label(parts(ground, sticks=0.3)["tones"][3] > 0.5)[0])
    assert np.median((long / short)[areas > 40]) > 4
    assert parts(ground, sticks=0.0)["tones"][3].max() < 0.05


@pytest.fixture(scope="module")
def shader(ground):
    picture, design = ground
    return sf.Shader(writer.write(finished(design.material, picture, design)))


def test_its_shader_keeps_to_godots_language(shader, tmp_path):
    shader.export("godot", path := tmp_path / "debris.gdshader")
    assert faults(path.read_text("utf-8")) == []


def test_its_shader_tiles_and_opengl_draws_the_same(shader, gl):
    assert {"density", "sticks"} <= {name for name, param in shader.params.items() if not param.advanced}
    image = shader.render({"tileable": True}, SIDE, samples=1)[:3]
    seams = (image[:, 0] - image[:, -1]).abs().mean(), (image[..., 0] - image[..., -1]).abs().mean()
    assert max(seams) < 1.4 * image.diff(dim=1).abs().mean()
    assert (shader.render_gl({"tileable": True}, SIDE, samples=1)[:3] - image).abs().mean() < 0.003


@pytest.mark.parametrize("form", ["stony", None])
def test_only_stony_ground_is_tried_as_debris(ground, form):
    drawn = {name: torch.from_numpy(part[:, :320, :320]) for name, part in parts(ground).items()}
    color, height = (
        0.45 + 0.15 * drawn["tones"][:1] + 0.02 * grain(320),
        drawn["form"][3:] + drawn["form"][:1],
    )
    maps = Maps(color.expand(3, -1, -1), 0.008 * height, torch.ones_like(height), 0 * height)
    photo = Light(sun=0.15, sky=0.85).photograph(maps).clamp(0, 1)
    objective = Objective(prepared(photo, looks_like(0.35, form=form)).picture, resnet())
    structures = [each.material.structure for each in Candidates(objective, 0).entrants(lambda: True)]
    assert any(each and each.is_debris for each in structures) == (form == "stony")
