"""A bold pattern on a level surface stays out of its relief."""

from dataclasses import replace

import pytest
import torch
from composing import blotches, grain, looks_like, prepared, resnet
from scipy import ndimage

from shaderfit.fitting.model.lighting import Light, Maps
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.finishing import finished
from shaderfit.materials.mixing import mixed
from shaderfit.materials.objective import Objective

SIDE = 192
Y, X = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")


def sketched(where, dark, form=None, **kind):
    color = torch.where(where, torch.tensor(dark)[:, None, None], 0.8) * (1 + 0.02 * grain(SIDE))
    picture = prepared(color, looks_like(form=form, **kind)).picture
    return Candidates(Objective(picture, None), 0).sketch(), picture


def depth_of_joints(design, picture):
    """In pixels."""
    drawn = mixed(design.material, picture.sheet(0))
    height = SIDE * drawn.maps.height[0]
    return float(height[drawn.joint < 0.5].mean() - height[drawn.joint > 0.5].mean())


def test_a_navy_stripe_is_no_trench_though_a_black_one_or_one_in_wood_is():
    bands, navy = Y % 32 < 8, [0.1, 0.12, 0.35]
    assert depth_of_joints(*sketched(bands, navy)) < 1
    assert (
        min(depth_of_joints(*each) for each in (sketched(bands, [0.1] * 3), sketched(bands, navy, "wood")))
        > 3
    )


def test_a_chequerboard_is_inlaid_and_tiles_of_one_colour_are_not():
    chequers, tiles = (X // 32 + Y // 32) % 2 == 0, (X % 32 < 2) | (Y % 32 < 2)
    inlaid, laid = (sketched(each, [0.15] * 3)[0] for each in (chequers, tiles))
    assert inlaid.pieces.is_inlaid and not laid.pieces.is_inlaid
    assert abs(inlaid.floors.constant) < 0.5 * abs(laid.floors.constant)


def test_the_lines_of_a_checked_cloth_are_no_grooves_though_a_cords_are():
    checks, cords = (X % 48 < 4) | (Y % 48 < 4), Y % 32 < 8
    tiles, cloth = (depth_of_joints(*sketched(checks, [0.15] * 3, is_dyed=dyed)) for dyed in (False, True))
    assert cloth < 0.3 * tiles
    assert depth_of_joints(*sketched(cords, [0.1] * 3, is_dyed=True)) > 3


@pytest.fixture(scope="module")
def marble():
    """Veins like the joints of crazy paving, under a flash."""
    seeds = torch.rand(SIDE, SIDE, generator=torch.Generator().manual_seed(0)) > 0.0012
    rows, columns = ndimage.distance_transform_edt(seeds, return_indices=True)[1]
    veins = torch.from_numpy(ndimage.morphological_gradient(SIDE * rows + columns, 3) > 0)
    color = torch.where(veins, 0.2, 0.45 + 0.1 * blotches(0, SIDE)).expand(3, -1, -1)
    blank = torch.zeros(1, SIDE, SIDE)
    photo = Light(flash=0.8, sky=0.2).photograph(Maps(color, blank, blank + 0.15, blank)).clamp(0, 1)
    return prepared(photo, looks_like(tilt=0.3)).picture


def test_what_mirrors_a_flash_is_not_tried_as_stones(marble):
    def has_stones(picture):
        designs = Candidates(Objective(picture, resnet()), 0).entrants(lambda: True)
        return any(each.pieces is not None and not each.located for each in designs)

    assert not has_stones(marble) and has_stones(replace(marble, steepest=0.05))


def test_what_mirrors_a_flash_ends_level(marble):
    design = next(
        each for each in Candidates(Objective(marble, None), 0).entrants(lambda: True) if not each.pieces
    )
    started, ended = (
        mixed(each, marble.sheet(0)).maps.height.std()
        for each in (design.material, finished(design.material, marble, design))
    )
    assert ended == 0 < started
