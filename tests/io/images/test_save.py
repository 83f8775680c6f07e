import numpy as np
import pytest
import torch
from PIL import Image

import shaderfit as sf
from harness.programs import module
from shaderfit.io.images import encode_png, to_pil

IMAGE = torch.rand(4, 6, 10, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("suffix", ["png", "webp", "tga", "tif"])
def test_8_bit_formats_hold_the_nearest_level(tmp_path, suffix):
    sf.save_image(IMAGE, tmp_path / f"a.{suffix}")
    with Image.open(tmp_path / f"a.{suffix}") as saved:
        np.testing.assert_array_equal(saved, (IMAGE * 255).round().permute(1, 2, 0))


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_16_bit_png_is_read_by_another_decoder(channels):
    width, height, rows, info = module("png").Reader(bytes=encode_png(IMAGE[:channels], 16)).read()
    assert (width, height, info["bitdepth"], info["planes"]) == (10, 6, 16, channels)
    expected = (IMAGE[:channels] * 65535).round().permute(1, 2, 0).reshape(6, -1)
    np.testing.assert_array_equal(list(rows), expected)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("suffix", "bits", "error"), [("tif", 16, 1e-5), ("tif", 32, 0), ("exr", 32, 1e-6)])
def test_deep_formats_come_back_as_written(tmp_path, channels, suffix, bits, error):
    module("OpenImageIO")
    image = IMAGE[:channels].clone()
    image[:3] *= 4 if bits == 32 else 1
    sf.save_image(image, tmp_path / f"a.{suffix}", bits)
    torch.testing.assert_close(sf.load_image(tmp_path / f"a.{suffix}")[:channels], image, atol=error, rtol=0)


def test_values_out_of_range_are_clipped_and_nan_is_black():
    image = torch.tensor([[[-1.0, 2.0, float("nan"), float("inf")]]])
    assert np.asarray(to_pil(image)).tolist() == [[0, 255, 0, 255]]


def test_an_opaque_image_has_no_alpha():
    assert to_pil(torch.ones(4, 2, 2)).mode == "RGB"


@pytest.mark.parametrize(
    ("image", "name", "bits", "words"),
    [
        (IMAGE, "a.xyz", None, "cannot tell an image format from"),
        (IMAGE, "a.jpg", 16, "a .jpg file holds 8 bits, not 16"),
        (IMAGE.expand(2, 4, 6, 10), "a.png", None, "which is a batch"),
        (torch.zeros(3, 1, 20_000), "a.webp", None, "a .webp file is at most 16383 pixels a side"),
    ],
)
def test_a_mistake_leaves_no_file(tmp_path, image, name, bits, words):
    with pytest.raises(sf.ShaderfitError, match=words):
        sf.save_image(image, tmp_path / name, bits)
    assert not list(tmp_path.iterdir())


def test_a_picture_of_many_bands_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("shaderfit.io.images.save.STRIP_PIXELS", 40)
    for name in ("a.png", "a.tga"):
        sf.save_image(IMAGE, tmp_path / name)
        with Image.open(tmp_path / name) as saved:
            np.testing.assert_array_equal(saved, (IMAGE * 255).round().permute(1, 2, 0))


def test_swapped_arguments_are_named(tmp_path):
    with pytest.raises(sf.ShaderfitError, match="save_image's second argument must be a path, not Tensor"):
        sf.save_image(tmp_path / "a.png", IMAGE)
