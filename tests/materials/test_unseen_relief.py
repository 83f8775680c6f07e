"""The relief that a kind of material has though the light hides it, and what holds it through training."""

import numpy as np
import pytest
import torch
from composing import blotches, grain, looks_like, prepared
from scipy import ndimage

from shaderfit.fitting.model.lighting import Light, Maps, slopes
from shaderfit.materials import studs
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.gamut import Gamut
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import source, sums
from shaderfit.materials.objective import Objective
from shaderfit.materials.priors import Priors, Relief
from shaderfit.materials.start import Starter
from shaderfit.materials.training import Trainer

SIDE = 160
MOTTLED = (0.3 + 0.3 * blotches(0, SIDE) + 0.04 * grain(SIDE)).expand(3, -1, -1).clamp(0, 1)


def started(rugged):
    picture = prepared(MOTTLED, looks_like(rugged=rugged)).picture
    return picture, Starter(picture, None, 0).start()


def breadth(picture, material):
    """The slopes that are broader than five pixels, beside all of them."""
    rises = slopes(mixed(material, picture.sheet(0, (256, 256))).maps.height).numpy()
    return np.abs(ndimage.gaussian_filter(rises, (0, 2.5, 2.5))).mean() / np.abs(rises).mean()


@pytest.fixture(scope="module")
def designs():
    return {rugged: started(rugged) for rugged in (-1.0, 0.0, 1.0)}


def test_one_picture_is_hilly_as_rock_and_level_as_grass(designs):
    grass, usual, rock = (breadth(picture, design.material) for picture, design in designs.values())
    assert grass + 0.1 < usual < rock - 0.1
    assert (
        "chips.z"
        in designs[0.0][1].material.ground.terms.keys() - designs[-1.0][1].material.ground.terms.keys()
    )


def test_training_keeps_a_rock_s_ledges(designs):
    picture, design = designs[1.0]
    trainer = Trainer(design, Objective(picture, None), 0)
    for _ in range(12):
        trainer.step(0.1)
    trainer.prune(1.0)
    material = trainer.material
    assert material.ground.terms["ledges.x"] >= 0.699 * design.material.ground.terms["ledges.x"] > 0
    assert not any("ledges.x" in each.height.terms for each in material.substances)


def test_a_picture_with_no_grain_gets_no_ripples_or_ledges_in_its_relief(designs):
    material = designs[0.0][1].material
    heights = {plane for each in (material.ground, material.substances[0].height) for plane in each.terms}
    assert "n5.w" in heights and "n1.w" not in heights
    assert not {"ripples", "rings1", "locks", "streaks2", "ledges"} & set(map(source, heights))
    assert "ripples.x" in {plane for each in sums(material) for plane in each.terms}


def plate(kind, holes=False):
    """Round studs of radius 7, every 32 pixels, in the sun."""
    across, down = (torch.arange(2.0 * SIDE) % 32 - 16 for _ in range(2))
    cover = (7.5 - torch.hypot(across[None], down[:, None])).div(2).clamp(0, 1)[None]
    color = (0.5 + 0.01 * grain(2 * SIDE) - 0.42 * holes * cover).expand(3, -1, -1)
    maps = Maps(color, (-1 if holes else 1) * 1.5 / SIDE * cover, 0 * cover + 0.6, 0 * cover)
    picture = prepared(Light(sun=0.7, sky=0.3, azimuth=60.0).photograph(maps), kind).picture
    return cover[0], picture, Candidates(Objective(picture, None), 0).sketch()


def test_studs_on_metal_stand_up_and_their_shading_is_not_painted():
    cover, picture, design = plate(looks_like(0.12, form="metal"))
    maps = mixed(design.material, picture.sheet(0)).maps
    height = picture.rows * maps.height[0]
    assert torch.corrcoef(torch.stack([height.flatten(), cover.flatten()]))[0, 1] > 0.85
    assert height[cover == 1].mean() - height[cover == 0].mean() == pytest.approx(3, abs=1.5)

    def sidedness(color):
        return float((slopes(cover[None]) * (color.mean(0) - color.mean())).mean((1, 2)).norm())

    assert sidedness(maps.color) < 0.2 * sidedness(picture.even)


def test_a_rim_that_is_open_on_one_side_is_still_a_whole_stud():
    y, x = np.indices((32, 32)) - 16
    radius = np.hypot(x, y)
    filled = studs._filled((abs(radius - 8) < 1.5) & (x < 6), 32)
    assert filled[(radius < 8) & (x < 5)].all() and not filled[radius > 10].any()


@pytest.mark.parametrize(("form", "holes"), [("metal", True), (None, False)])
def test_holes_and_the_pattern_of_a_cloth_are_no_studs(form, holes):
    pieces = plate(looks_like(0.12, form=form), holes)[2].pieces
    assert pieces is not None and not pieces.is_studded and not pieces.profile.terms


def test_under_a_flash_the_mean_roughness_is_held_to_the_highlight_s():
    blank = torch.zeros(1, SIDE, SIDE)
    photo = Light(sky=0.15, flash=0.85).photograph(Maps(0.2 + 0.1 * MOTTLED, blank, blank + 0.4, blank))
    picture = prepared(photo.clamp(0, 1)).picture
    priors, view = Priors(picture, Relief(picture.maps.height)), Objective(picture, None).near
    right, dull = (
        priors.errors(picture.maps._replace(roughness=blank + value), view)[0].square().sum()
        for value in (0.4, 0.6)
    )
    assert dull > right + 0.1


def test_an_albedo_pays_only_for_hues_beyond_the_photograph_s():
    browns = torch.tensor([0.5, 0.35, 0.2])[:, None, None] * (0.6 + 0.5 * blotches(0, 32))
    gamut = Gamut(browns.flatten(1))
    assert gamut.excess(browns) == 0 == gamut.excess(browns + 0.2)
    assert gamut.excess(1.5 * browns) > 0.5 and gamut.excess(browns.flip(0)) > 10
