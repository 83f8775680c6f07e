"""Things that lie apart start as litter of their own size, and blots do not."""

import numpy as np
import pytest
import torch
from composing import blotches, grain, picture_of
from scipy import ndimage

from shaderfit.materials.mixing import mixed
from shaderfit.materials.start import Starter
from shaderfit.materials.strewn import paler, strewn

SIDE = 256


def discs(radius, count):
    y, x = np.indices((SIDE, SIDE))
    centres = np.random.default_rng(0).uniform(0, SIDE, (count, 2))
    return torch.from_numpy(np.any([np.hypot(y - row, x - column) < radius for row, column in centres], 0))


def soil(where, color):
    ground = torch.tensor([0.3, 0.2, 0.12])[:, None, None] + 0.015 * grain(SIDE)
    return picture_of(torch.where(where, torch.tensor(color)[:, None, None], ground))


def diameter(mask):
    areas = np.bincount(ndimage.label(mask)[0].ravel())[1:]
    return 2 * np.sqrt(np.exp(np.average(np.log(areas), weights=areas)) / np.pi)


@pytest.mark.parametrize(("radius", "count"), [(4, 130), (8, 35)])
def test_things_start_at_their_size_and_cover_as_much(radius, count):
    things = discs(radius, count)
    picture = soil(things, [0.3, 0.6, 0.2])
    design = Starter(picture, None, 0).start()
    material = design.material
    level = material.substances[1].level
    drawn = np.hstack([picture.sheet(seed).draw(material).total(level) > 0 for seed in range(4)])
    assert max(level.terms, key=lambda plane: abs(level.terms[plane])) == "bits1.x"
    assert diameter(drawn) == pytest.approx(diameter(things.numpy()), rel=0.35)
    assert drawn.mean() == pytest.approx(design.shares[0], rel=0.25)


def test_things_stand_on_the_ground():
    picture = soil(discs(8, 35), [0.3, 0.6, 0.2])
    drawn = mixed(Starter(picture, None, 0).start().material, picture.sheet(0))
    height, things = SIDE * drawn.maps.height[0], drawn.masks[0] > 0.5
    assert height[things].mean() - height[~things].mean() > 8 * picture.tilt > 0


def test_blots_are_not_things():
    blots = blotches(0, SIDE, 32)[0] + 0.2 * blotches(1, SIDE, 4)[0] > 0.85
    catalogue = Starter(soil(blots, [0.3, 0.6, 0.2]), None, 0).catalogue
    assert 0.05 < blots.float().mean() < 0.3 and not list(strewn(blots, catalogue, 1))


def test_pale_things_are_told_from_the_ground_s_own_grain():
    things, everywhere = discs(4, 60), torch.ones(SIDE, SIDE, dtype=torch.bool)
    ground = 0.3 + 0.04 * grain(SIDE)
    found = paler(ground + 0.25 * things, everywhere)
    assert found[things].float().mean() > 0.95 and found[~things].float().mean() < 0.04
    assert paler(ground, everywhere).float().mean() < 0.01
