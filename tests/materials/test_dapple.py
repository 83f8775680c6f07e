"""A shadow across a photograph is light, and a stain or a pattern is not."""

import json

import pytest
import torch
from composing import blotches, grain, prepared
from scipy import ndimage

import shaderfit as sf
from harness import ROOT
from shaderfit.fitting.model.lighting import Light
from shaderfit.fitting.model.shade import Shade
from shaderfit.fitting.problem import Options
from shaderfit.fitting.target import Target
from shaderfit.materials import composer
from shaderfit.materials.dapple import darker_parts
from shaderfit.materials.networks import networks_for
from shaderfit.materials.objective import Objective
from shaderfit.materials.preparation import prepare
from shaderfit.materials.start import Starter
from shaderfit.materials.training import Trainer

SIDE = 256
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
SAND = torch.tensor([0.7, 0.6, 0.5])[:, None, None] * (1 + 0.05 * grain(SIDE))
POLE, LEAVES = (X - 0.4 * Y - 60).abs() < 22, blotches(1, SIDE, 32) > 0.55


def shadowed(color, where, gains=(0.5, 0.55, 0.62)):
    cover = torch.from_numpy(ndimage.gaussian_filter(where.float().reshape(SIDE, SIDE).numpy(), 3))
    return color * (1 + cover * (torch.tensor(gains)[:, None, None] - 1))


@pytest.fixture(scope="module")
def wall():
    return sf.load("wall").render(width=SIDE, samples=2)[:3]


@pytest.fixture(scope="module")
def recogniser():
    found = networks_for("auto", torch.device("cpu")).recogniser
    if found is None:
        pytest.skip("SigLIP's weights cannot be had")
    return found


@pytest.mark.parametrize("where", [POLE, X > 150, LEAVES])
def test_the_darker_parts_are_evened_with_their_blue(where):
    photo = shadowed(SAND, where)
    even = photo / Light(shade=darker_parts(photo)).gain(photo)
    assert (even - SAND).abs().mean() < 0.2 * (photo - SAND).abs().mean()


def test_wide_pale_mortar_is_not_taken_for_sunlight():
    bricks = sf.load("brick").render(width=SIDE, samples=2)[:3]
    photo = shadowed(bricks, X > 150)
    even = photo / Light(shade=darker_parts(photo)).gain(photo)
    assert (even - bricks).abs().mean() < 0.3 * (photo - bricks).abs().mean()


def test_a_picture_that_is_mostly_in_the_shade_keeps_its_lightness_there():
    photo = shadowed(SAND, X > 50)
    even = photo / Light(shade=darker_parts(photo)).gain(photo)
    assert even.mean() == pytest.approx(float(photo[..., 80:].mean()), abs=0.02)


@pytest.mark.parametrize("gains", [(0.93, 0.93, 0.93), (0.5, 0.75, 0.45), (0.75, 0.5, 0.35)])
def test_what_is_faint_green_or_rusty_is_no_shadow(gains):
    assert darker_parts(shadowed(SAND, LEAVES, gains)) is None


@pytest.mark.parametrize("color", [torch.zeros(3, 32, 32), torch.ones(3, 32, 2000), SAND])
def test_an_even_picture_has_none(color):
    assert darker_parts(color) is None


def test_the_network_tells_a_shadow_from_a_pattern(wall, recogniser):
    chequers = SAND * (1 - 0.45 * ((X // 64 + Y // 64) % 2))
    assert darker_parts(chequers) is not None
    rock = sf.load_image(ROOT / "assets/rock.jpg")[:3, :SIDE, :SIDE]
    pictures = shadowed(wall, POLE), wall, chequers, rock
    found = [prepared(each, recogniser).picture.light.shade is not None for each in pictures]
    assert found == [True, False, False, False]
    assert prepared(pictures[0], recogniser, light="none").picture.light == Light()


def test_a_saved_light_takes_out_the_same_shadow(wall, recogniser):
    photo = shadowed(wall, POLE)
    first = prepared(photo, recogniser).picture
    light = Light.from_json(json.loads(json.dumps(first.light.to_json())))
    again = prepare(Target(photo, None, (SIDE, SIDE)), Options(), None, light).picture
    assert light.shade == first.light.shade and torch.allclose(
        again.photo.color, first.photo.color, atol=1e-4
    )


def test_hues_that_only_lifting_a_shadow_gives_count_as_foreign(recogniser):
    speckle = 0.1 * torch.rand(3, SIDE, SIDE, generator=torch.Generator().manual_seed(0)) - 0.05
    picture = prepared(photo := shadowed(SAND, POLE) + speckle, recogniser).picture
    gamut = Trainer(Starter(picture, None, 0).start(sketch=True), Objective(picture, None), 0)._gamut
    assert gamut.excess(photo) < 1e-4 and gamut.excess(picture.photo.color) > 0.01


@pytest.mark.parametrize("damage", [{"cover": []}, {"cover": ["00", "0000"]}, {"cover": ["z"]}, {"lit": [0]}])
def test_a_damaged_shade_is_refused(damage):
    with pytest.raises(ValueError, match=r"a shade needs|hex"):
        Shade.from_json({"cover": ["00ff"], "lit": [0] * 3, "dark": [-1] * 3} | damage)


def test_the_shadow_is_in_the_fits_picture_and_not_in_its_shader(recogniser, monkeypatch, tmp_path):
    for name in ("STEPS", "TRIAL"):
        monkeypatch.setattr(composer, name, 1)
    sf.fit("material", shadowed(SAND, POLE)).save(tmp_path)
    fit = sf.load_fit(tmp_path)
    pictures = fit.image, fit.shader.render(fit.params, SIDE)
    seen, own = (float(each[:3, POLE].mean() / each[:3, ~POLE].mean()) for each in pictures)
    assert seen < 0.7 and own == pytest.approx(1, abs=0.1)
