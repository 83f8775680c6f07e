"""Straightening a surface from its corners. The scenes come from a pinhole camera and Pillow's warp."""

import numpy as np
import pytest
import torch
from fit_cases import BRICK, clutter, load, picture
from PIL import ExifTags, Image

import shaderfit as sf
from harness.shots import magenta, photographed, shot
from shaderfit.fitting.corners import proportions
from shaderfit.io.images import to_pil
from shaderfit.workflow.excerpt import Excerpt
from shaderfit.workflow.request import Request, named_maps

SCENE = 400, 300


def straightened(target, corners, mask=None):
    request = Request.of(None, named_maps(target), mask=mask, corners=corners)
    return Excerpt.of(request.maps, request.mask, request.options).target(request.options, "cpu")


@pytest.mark.parametrize("millimetres", [24, 35, 70])
@pytest.mark.parametrize("angles", [(0, 0, 20), (40, 15, 0), (-30, -30, 8), (15, 40, -3)])
def test_the_proportions_follow_from_the_perspective_whatever_the_lens(angles, millimetres):
    for aspect in (0.5, 1.0, 2.5):
        taken = shot(aspect, *angles, millimetres, SCENE)
        assert proportions(taken.corners, SCENE) == pytest.approx(aspect, rel=0.01)


def test_where_the_corners_cannot_tell_the_lens_exif_does_and_a_saved_fit_remembers(tmp_path):
    taken = shot(1.5, 45, 0, 0, 70, SCENE)
    photo, exif = photographed(to_pil(clutter(48)), taken, SCENE), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 70
    photo.save(tmp_path / "a.jpg", exif=exif)
    assert proportions(taken.corners, SCENE) < 1.3
    for given in (tmp_path / "a.jpg", Image.open(tmp_path / "a.jpg")):
        fit = sf.fit(load("box"), given, corners=taken.corners, fixed=list(load("box").params))
        assert fit.target.shape[2] / fit.target.shape[1] == pytest.approx(1.5, rel=0.01)
        fit.save(tmp_path / "out")
        assert torch.equal(sf.load_fit(tmp_path / "out").target, fit.target)


def test_a_wall_at_45_degrees_keeps_its_rows_its_proportions_and_its_own_colours():
    taken = shot(1.5, 43, 12, 3, 28, SCENE)
    photo = photographed(to_pil(picture(load("brick"), BRICK, 384, 256)), taken, SCENE)
    fit = sf.fit(
        load("brick"),
        photo,
        corners=taken.corners + 0.7 * np.array([[-1, 0], [0, -1], [1, 0], [0, 1]]),
        loss="mse",
    )
    assert fit.target.shape[2] / fit.target.shape[1] == pytest.approx(1.5, rel=0.03)
    for name in ("brick_scale", "brick_elongate"):
        assert fit.params[name] == pytest.approx(BRICK[name], rel=0.03)
    assert magenta(fit.target) < 0


def test_the_corners_of_the_whole_picture_change_almost_nothing():
    ramp = torch.linspace(0, 1, 60).expand(3, 40, 60) * torch.linspace(0.5, 1, 40)[:, None]
    target = straightened(ramp, [(0, 0), (60, 0), (60, 40), (0, 40)])
    assert target.weight is None and (target.image - ramp).abs().max() < 0.005


def test_the_mask_is_straightened_too_and_what_is_outside_the_photograph_is_hidden():
    image, mask = torch.full((3, 40, 40), 0.5), torch.ones(1, 40, 40)
    image[:, 30:], mask[:, 30:] = torch.nan, 0
    target = straightened(image, [(-10, 0), (40, 0), (40, 40), (-10, 40)], mask)
    shown = target.weight[0] > 0
    assert target.size == (50, 40) and shown[:29, 11:].all() and not (shown[32:].any() or shown[:, :9].any())
    assert np.allclose(target.image[:, shown], 0.5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"corners": [(0, 0), (9, 0), (9, 9)]}, "corners must be four points"),
        ({"corners": [(0, 0), (9, 0), (9, 9), (0, float("nan"))]}, "corners must be four points"),
        ({"corners": [(0, 0), (0, 9), (9, 9), (9, 0)]}, "the corners go anticlockwise"),
        ({"corners": [(0, 0), (9, 0), (0, 9), (9, 9)]}, "the corners cross"),
        ({"corners": [(0, 0), (1, 0), (1, 1), (0, 1)]}, "pixels, not fractions"),
        ({"corners": [(50, 0), (60, 0), (60, 9), (50, 9)]}, "outside the target, which is 16 × 16"),
        ({"corners": [(0, 0), (9, 0), (9, 9), (0, 9)], "crop": (0, 0, 4, 4)}, "give only one"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(sf.ShaderfitError, match=words):
        sf.fit(load("box"), clutter(16), **options)


@pytest.mark.parametrize("angles", [(45, 0, 0), (-40, 15, 4), (10, 42, 0)])
def test_the_far_side_keeps_as_clear_of_the_surroundings_as_the_near_one(angles):
    taken = shot(2.0, *angles, 24, SCENE)
    outwards = 0.7 * np.sign(taken.corners - taken.corners.mean(0))
    photo = photographed(Image.new("RGB", (64, 32), "grey"), taken, SCENE)
    assert magenta(straightened(photo, taken.corners + outwards).image) < 0.01
