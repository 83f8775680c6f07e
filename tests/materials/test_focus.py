"""A blurred photograph gives a sharp material."""

import pytest
import torch
from composing import blotches, grain, prepared
from PIL import Image

import shaderfit as sf
from shaderfit.fitting.filters import blur, halve
from shaderfit.fitting.target import Target
from shaderfit.io.images import as_image
from shaderfit.materials.focus import in_focus

SIDE = 256


def stone():
    """With as much contrast in each octave."""
    octaves = sum(blotches(size, SIDE, size) for size in (2, 4, 8, 16)) + 0.7 * grain(SIDE)
    return (0.3 + 0.1 * octaves).expand(3, -1, -1)


def fine_contrast(image):
    return float(image[:3].diff(n=2).std())


def focused(image, weight=None):
    return in_focus(Target(image, weight, (SIDE, SIDE))).image


def test_a_photograph_is_read_as_finely_as_it_is_sharp():
    def enlarged(side):
        small = Image.fromarray((255 * (0.5 + 0.1 * grain(side)[0]).clamp(0, 1)).byte().numpy())
        return prepared(as_image(small.resize((1024, 1024), Image.Resampling.BICUBIC))[:3], light="none")

    sharp, blurred = enlarged(1024), enlarged(128)
    assert (sharp.picture.rows, sharp.picture.zoom, sharp.blurred) == (512, 2, False)
    assert blurred.picture.rows <= 256 and blurred.picture.zoom == 1 and blurred.blurred


def test_a_sharp_picture_is_left_as_it_is():
    assert torch.equal(focused(stone()), stone())


@pytest.mark.parametrize("levels", [65535, 255])
def test_what_the_blur_has_left_gets_its_contrast_back_though_rounding_fills_the_finest_octave(levels):
    soft = (blur(stone(), 2.2) * levels).round() / levels
    found, true = focused(soft), halve(halve(stone()))
    assert found.shape == true.shape
    assert fine_contrast(halve(halve(soft))) < 0.6 * fine_contrast(true)
    assert fine_contrast(found) == pytest.approx(fine_contrast(true), rel=0.2)


def test_the_outline_of_a_mask_is_not_taken_for_detail():
    soft, weight = blur(stone(), 2.2), torch.ones(1, SIDE, SIDE)
    weight[:, 64:128, 64:128] = 0
    found, whole = focused(soft * weight, weight), focused(soft)
    assert found.shape == whole.shape and ((found - whole) * halve(halve(weight))).abs().mean() < 0.002


def test_the_material_is_sharper_than_its_photograph_and_has_not_failed_for_that():
    soft = blur(stone(), 2.2)
    fit = sf.fit("material", soft, light="none", loss="texture")
    assert fine_contrast(fit.image) > 5 * fine_contrast(soft) and fit.status == "likeness"
