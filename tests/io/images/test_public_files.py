"""Every public test file, against another decoder or its plain twin."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

import shaderfit as sf
from harness.programs import module

FOLDERS = {"bmp", "exif", "exr", "hdr", "icc", "jpeg", "pngsuite", "tga", "tiff", "webp"}


@pytest.fixture(scope="module")
def formats(shared):
    if not (shared / "image-formats").is_dir():
        pytest.skip(f"no image-formats in {shared}")
    return shared / "image-formats"


def read(path):
    return sf.load_image(path).numpy().transpose(1, 2, 0)


def files(folder):
    found = sorted(folder.iterdir())
    assert found
    return found


def rgba(pixels, white=1):
    pixels = np.atleast_3d(pixels).astype(np.float64) / white
    channels = pixels.shape[-1]
    color = pixels[..., :3] if channels > 2 else np.repeat(pixels[..., :1], 3, -1)
    return np.dstack([color, pixels[..., -1] if channels in (2, 4) else np.ones(pixels.shape[:2])])


def by_openimageio(path):
    oiio = module("OpenImageIO")
    hints = oiio.ImageSpec()
    hints["oiio:UnassociatedAlpha"] = 1
    return rgba(oiio.ImageBuf(str(path), 0, 0, hints).get_pixels(oiio.FLOAT))


def by_pypng(path):
    reader = module("png").Reader(bytes=path.read_bytes())
    reader.preamble()
    reader.sbit = None  # Texture loaders ignore it; pypng would shift the samples down.
    width, height, rows, info = reader.asDirect()
    return rgba(np.array(list(rows)).reshape(height, width, -1), 2 ** info["bitdepth"] - 1)


def by_the_radiance_specification(path):
    header, body = path.read_bytes().split(b"\n\n", 1)
    size, data = body.split(b"\n", 1)
    assert b"rgbe" in header
    height, width = map(int, size.split()[1::2])
    rows, at = [], 0
    for _ in range(height):
        if data[at : at + 2] != b"\2\2":
            rows.append(np.frombuffer(data, np.uint8, 4 * width, at).reshape(width, 4))
            at += 4 * width
            continue
        row, at = b"", at + 4
        while len(row) < 4 * width:
            count = data[at]
            row += data[at + 1 : at + 2] * (count - 128) if count > 128 else data[at + 1 : at + 1 + count]
            at += 2 if count > 128 else 1 + count
        rows.append(np.frombuffer(row, np.uint8).reshape(4, width).T)
    coded = np.array(rows, np.float64)
    return rgba(coded[..., :3] * np.where(coded[..., 3:] > 0, 2 ** (coded[..., 3:] - 136), 0))


def test_no_folder_is_left_out(formats):
    assert {path.name for path in formats.iterdir() if path.is_dir()} - {"licences"} <= FOLDERS


def test_pngsuite_agrees_with_pypng(formats):
    for path in files(formats / "pngsuite"):
        np.testing.assert_allclose(read(path), by_pypng(path), atol=1e-6, err_msg=path.name)


def test_tiff_agrees_with_tifffile(formats):
    module("OpenImageIO")
    for path in files(formats / "tiff"):
        pixels = module("tifffile").imread(path)
        pixels = np.moveaxis(pixels, 0, -1) if "planar" in path.name else pixels
        white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
        np.testing.assert_allclose(read(path), rgba(pixels, white), atol=1e-6, err_msg=path.name)


@pytest.mark.parametrize("folder", ["bmp", "tga", "webp"])
def test_plain_formats_agree_with_openimageio(formats, folder):
    for path in files(formats / folder):
        np.testing.assert_allclose(read(path), by_openimageio(path), atol=1e-6, err_msg=path.name)


def test_jpeg_agrees_with_openimageio(formats):
    for path in files(formats / "jpeg"):
        # Decoders round differently.
        assert np.abs(read(path) - by_openimageio(path)).mean() < 1 / 255, path.name


def test_hdr_agrees_with_its_specification(formats):
    module("OpenImageIO")
    for path in files(formats / "hdr"):
        np.testing.assert_allclose(read(path), by_the_radiance_specification(path), rtol=1e-6)


def test_exr_agrees_with_openexr(formats):
    module("OpenImageIO")
    for path in files(formats / "exr"):
        (layer,) = module("OpenEXR").File(str(path)).channels().values()
        np.testing.assert_array_equal(read(path), rgba(layer.pixels), err_msg=path.name)


def test_every_exif_orientation_comes_out_upright(formats):
    upright = by_openimageio(formats / "exif/Landscape_1.jpg")
    for path in files(formats / "exif"):
        # Each picture shows its own number; turned wrongly, the difference is above 0.2.
        assert np.abs(read(path) - upright).mean() < 0.02, path.name


@pytest.mark.parametrize(
    ("wide", "plain"),
    [
        ("Nikon-D300-12bit_2020_g1_dt", "Nikon-D300-12bit_srgb8_dt"),
        ("Google-Pixel2XL-16bit_acescg_g1_v4_krita", "Google-Pixel2XL-16bit_srgb8_v4_krita"),
    ],
)
def test_a_linear_wide_gamut_png_matches_its_srgb_twin(formats, wide, plain):
    twin = by_pypng(formats / f"icc/{plain}.png")
    np.testing.assert_allclose(read(formats / f"icc/{plain}.png"), twin, atol=1 / 255)
    assert np.abs(read(formats / f"icc/{wide}.png") - twin).mean() < 1 / 255
    assert np.abs(by_pypng(formats / f"icc/{wide}.png") - twin).mean() > 0.1


def test_a_profile_that_swaps_the_channels_agrees_with_little_cms(formats):
    path = formats / "icc/rgb-to-gbr-test.png"
    with Image.open(path) as image:
        profile = BytesIO(image.info["icc_profile"])
        expected = ImageCms.profileToProfile(image.convert("RGBA"), profile, ImageCms.createProfile("sRGB"))
    np.testing.assert_allclose(read(path), np.asarray(expected) / 255, atol=1.5 / 255)
    assert np.abs(read(path) - by_pypng(path)).max() > 0.5
