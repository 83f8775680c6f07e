"""No part of a material is smoother than its photograph, however large that is."""

from dataclasses import replace

import torch
from composing import grain, picture_of

import shaderfit as sf
from shaderfit.materials import writer
from shaderfit.materials.activity import activity
from shaderfit.materials.model import Field, Mark, Material, Substance, Sum
from shaderfit.materials.start import Starter


def sand(side, seed=0):
    return (0.5 + 0.05 * grain(side, seed)).expand(3, -1, -1).clone()


def test_a_smooth_part_shows_in_the_activity_unless_it_is_hidden():
    wanted, patchy, weight = activity(sand(128)), sand(128, 1), torch.ones(1, 128, 128)
    assert (activity(patchy) - wanted).abs().max() < 0.15
    patchy[:, :16], weight[:, :16] = 0.5, 0.0
    assert activity(patchy)[0] < wanted[0] - 1.5
    assert (activity(patchy, weight) - wanted).abs().max() < 0.15


def test_a_large_photograph_starts_with_grain_at_its_own_size():
    material = Starter(picture_of(sand(800)), None, 0).start().material
    terms = material.substances[0].tone.terms
    assert material.zoom > 1.5 and terms["n9.x"] > 0.3 * terms["n8.x"] > 0


def test_masks_grow_sharper_only_beyond_the_size_at_which_they_were_trained():
    noise = Field("n1", "noise", 0.2, {"shape": (5.0, 0.0, 0.0, 5.0)}, 20)
    mark = Mark(Sum({"n1.x": 3.0}), (0.2, 0.0, 0.0), 1.0)
    plain = Material(1 / 64, (noise,), (Substance("base", (0.8, 0.8, 0.8), marks=(mark,)),))
    widening = plain.with_substances(
        [replace(plain.substances[0], marks=(replace(mark, widening=(1.0,) * 4),))]
    )
    trained, small, large = (
        sf.Shader(writer.write(each)).render(width=128, samples=1)
        for each in (plain, widening, replace(widening, zoom=2.0))
    )
    assert (large - trained).abs().max() < 1e-3 and (small - trained).abs().max() > 0.02
