"""Close up, a material is neither smoother nor harsher than its photograph, however large that is."""

from dataclasses import replace

import pytest
import torch
from composing import blotches, grain, looks_like, picture_of, prepared

import shaderfit as sf
from shaderfit.materials import model, writer
from shaderfit.materials.activity import activity
from shaderfit.materials.finishing import finished
from shaderfit.materials.grain import grained
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import Field, Mark, Material, Structure, Substance, Sum
from shaderfit.materials.objective import Objective
from shaderfit.materials.priors import Priors, Relief
from shaderfit.materials.shading import with_tilt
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


@pytest.mark.parametrize(("side", "plane"), [(1024, "n9.x"), (2048, "n10.x")])
def test_grain_that_fades_at_the_working_size_gets_steps_like_any_other_and_is_kept(side, plane):
    picture = picture_of(sand(side))
    design = Starter(picture, None, 0).start()
    for step in (model.Step("tone"), model.Step("height")):
        assert 0.2 < design.units.of_term(plane, step) / design.units.of_term("n7.x", step) < 2
    tone = Sum({"n5.x": 0.05, plane: 0.01})
    material = design.material.with_substances([Substance("base", (0.5, 0.5, 0.5), tone=tone)])
    assert plane in finished(material, picture, design).substances[0].tone.terms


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


def test_noise_that_the_pixels_hardly_show_is_not_trained():
    material = Starter(picture_of(sand(192)), None, 0).start().material
    assert {"n8.x", "n7.w"} <= material.substances[0].tone.terms.keys()
    assert not any("n8.w" in each.terms for each in model.sums(material))
    heights = material.ground + material.substances[0].height
    assert {"n7.x", "n7.w", "n8.x"} & heights.terms.keys() == {"n7.x"}


def test_bumps_that_light_cannot_show_are_not_free():
    picture = prepared(sand(176)).picture
    hills, line = with_tilt(blotches(0, 176, 8), 0.2) / 176, torch.arange(176)
    checks = 0.3 / 176 * ((line + line[:, None]) % 2)
    priors, near = Priors(picture, Relief(hills)), Objective(picture, None).near
    smooth, checked = (
        priors.harshness(picture.maps._replace(height=each), near) for each in (hills, hills + checks)
    )
    assert checked > smooth + 0.3


def test_the_rims_of_specks_are_no_steeper_in_a_large_render():
    noise = Field("n7", "noise", 3 / 128, {"shape": (128 / 3, 0.0, 0.0, 128 / 3)}, 20)

    def steepening(widening):
        mark = Mark(Sum({"n7.x": 6.0}), height=0.1, widening=(widening, 0.0, 0.0, 0.0))
        base = Substance("base", (0.8, 0.8, 0.8), marks=(mark,))
        shader = sf.Shader(writer.write(Material(1 / 128, (noise,), (base,))))
        small, large = (shader.render(width=width, samples=1, output="height")[0] for width in (128, 512))
        return 4 * large.diff().abs().quantile(0.99) / small.diff().abs().quantile(0.99)

    assert steepening(2.5) < 1.15 and steepening(0.0) > 1.5


def test_each_substance_gets_the_grain_of_its_own_region():
    left = (torch.arange(256) < 128).expand(256, -1)
    picture = picture_of(0.5 + torch.where(left, 0.04, 0.01) * grain(256).expand(3, -1, -1))
    patches = Field("n2", "noise", 0.3, {"shape": (3.0, 0.0, 0.0, 3.0)}, 24)
    two = Substance("base", (0.5,) * 3), Substance("other", (0.5,) * 3, level=Sum({"n2.x": 40.0}))
    octaves = Starter(picture, None, 0).start(sketch=True).octaves
    material = grained(Material(1 / 256, (patches,), two), picture, octaves, (left, ~left))
    drawn = mixed(material, picture.sheet(5))
    found = [
        float(drawn.maps.color[0, where].std()) for where in (drawn.masks[0] < 0.01, drawn.masks[0] > 0.99)
    ]
    assert found == pytest.approx([0.04, 0.01], rel=0.25)


def test_the_fibres_of_wood_are_not_made_up_for_with_static():
    def added(form):
        picture = prepared(sand(128), looks_like(form=form), light="none").picture
        octaves = Starter(picture, None, 0).start(sketch=True).octaves
        smooth = Material(1 / 128, (), (Substance("base", (0.5,) * 3),))
        return max(grained(smooth, picture, octaves, [picture.shown]).substances[0].grain.terms.values())

    assert 0 < added("wood") < 0.35 * added(None)


@pytest.mark.parametrize("slant", [0, 1])
def test_thin_smooth_joints_are_not_taken_for_grain(slant):
    line = torch.arange(256)
    joints = (line + slant * line[:, None]) % 16 < 2
    picture = picture_of(0.3 + 0.4 * joints + 0.003 * grain(256).expand(3, -1, -1))
    patches = Field("n2", "noise", 0.3, {"shape": (3.0, 0.0, 0.0, 3.0)}, 24)
    two = Substance("base", (0.3,) * 3), Substance("other", (0.7,) * 3, level=Sum({"n2.x": 40.0}))
    octaves = (
        Starter(picture_of(0.5 + 0.1 * grain(256).expand(3, -1, -1)), None, 0).start(sketch=True).octaves
    )
    material = grained(Material(1 / 256, (patches,), two), picture, octaves, (~joints, joints))
    assert 0 < max(material.substances[1].grain.terms.values()) < 0.015


def test_mortar_is_level_between_stones_of_different_heights():
    pieces = Field("piece", "courses", 0.5, {"shape": (1.0, 0.0, 0.0, 1.0)}, 1)
    joint, base = Substance("joint", (0.6, 0.6, 0.6)), Substance("base", (0.3, 0.1, 0.1))
    spans = []
    for mortar in (0.0, 0.55):
        wall = Structure(pieces, 2.0, 2.0, 1.0, joint, 0.2, relief=Sum({"tones.z": 0.5}), mortar=mortar)
        material = Material(1 / 64, (), (base,), wall)
        height = sf.Shader(writer.write(material)).render(width=512, output="height")[0]
        twin = mixed(material, picture_of(sand(64)).sheet(0, (512, 512), 8.0)).maps.height[0]
        torch.testing.assert_close(twin / material.depth + 0.5, height, atol=0.01, rtol=0)
        spans.append(height[244:268, 128].std())
    assert spans[0] > 0.005 and spans[1] < 1e-4


@pytest.mark.parametrize("calm", [0.0, 1.5])
def test_no_seam_runs_along_the_middle_of_a_joint(calm):
    pieces = Field("piece", "courses", 0.5, {"shape": (1.0, 0.0, 0.0, 1.0)}, 1)
    streaks = Field("streaks", "noise", 0.5, {"shape": (2.0, 0.0, 0.0, 2.0)}, 2, "piece.grain")
    joint = Substance("joint", (0.6, 0.6, 0.6), tone=Sum({"tones.x": 0.2}, 0.1), height=Sum({}, 0.5))
    wall = Structure(pieces, 2.0, 2.0, joint=joint, joint_width=0.2, relief=Sum({"tones.z": 0.5}))
    base = Substance("base", (0.3, 0.1, 0.1))
    material = Material(1 / 64, (streaks,), (base,), wall, contrast=Sum({"streaks.x": calm}))
    color, height = sf.Shader(writer.write(material)).render(width=512, output=("color", "height")).values()
    # Down the middle of a piece, across the joint under it.
    for plane in (color[1, 240:272, 128], height[0, 240:272, 128]):
        assert plane.diff().abs().max() < 0.1 * (plane.max() - plane.min())
    twin = mixed(material, picture_of(sand(64)).sheet(0, (512, 512), 8.0)).maps
    assert (twin.color - color[:3]).abs().mean() < 1e-3
