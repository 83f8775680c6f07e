import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image, PngImagePlugin
from support import hide_module

import shaderfit as sf
from harness.programs import module
from shaderfit.io.images import as_image

RNG = np.random.default_rng(0)
RGB = RNG.integers(0, 256, (6, 10, 3), dtype=np.uint8)
DEEP = RNG.integers(0, 65536, (6, 10, 4), dtype=np.uint16)


def read(source):
    return as_image(source).numpy().transpose(1, 2, 0)


def message(source):
    with pytest.raises(sf.ShaderfitError) as caught:
        as_image(source)
    return str(caught.value)


def png_header(width, height):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT", b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


@pytest.mark.parametrize("suffix", ["png", "bmp", "tga", "tif", "ppm"])
def test_8_bit_files_read_exactly_whatever_their_suffix(tmp_path, suffix):
    Image.fromarray(RGB).save(tmp_path / f"a.{suffix}")
    path = (tmp_path / f"a.{suffix}").rename(tmp_path / "mur d'été.JPG")
    image = sf.load_image(path)
    assert (image.shape, image.dtype) == ((4, 6, 10), torch.float32)
    np.testing.assert_allclose(read(path), np.dstack([RGB / 255, np.ones((6, 10))]), atol=1e-7)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bit_png_keeps_every_bit(tmp_path, channels):
    writer = module("png").Writer(10, 6, greyscale=channels < 3, alpha=channels % 2 == 0, bitdepth=16)
    with (tmp_path / "a.png").open("wb") as file:
        writer.write(file, DEEP[..., :channels].reshape(6, -1).tolist())
    picked = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]
    np.testing.assert_array_equal(
        np.rint(read(tmp_path / "a.png") * 65535)[..., : len(picked)], DEEP[..., picked]
    )


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u1", "u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_tiff_of_any_layout(tmp_path, planar, order, kind, channels):
    module("OpenImageIO")
    white = {"u1": 255, "u2": 65535}.get(kind, 1)
    pixels = (DEEP[..., :channels] / 65535 * (white if white > 1 else 3)).astype(kind)
    if channels == 1:
        stored, layout = pixels[..., 0], {}
    else:
        stored = np.moveaxis(pixels, -1, 0) if planar else pixels
        layout = {"photometric": "rgb", "planarconfig": "separate" if planar else "contig"}
    module("tifffile").imwrite(tmp_path / "a.tif", stored, byteorder=order, **layout)
    np.testing.assert_allclose(read(tmp_path / "a.tif")[..., :channels], pixels / float(white), rtol=1e-6)


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
def test_premultiplied_tiff_comes_out_straight(tmp_path, kind):
    module("OpenImageIO")
    white = {"u1": 255, "u2": 65535}.get(kind, 1)
    pixels = np.tile(np.array([0.48, 0.24, 0.12, 0.6]) * white, (4, 4, 1)).astype(kind)
    module("tifffile").imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(read(tmp_path / "a.tif")[0, 0], [0.8, 0.4, 0.2, 0.6], atol=0.01)


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_tiff_in_which_zero_is_white(tmp_path, kind):
    module("tifffile").imwrite(tmp_path / "a.tif", np.zeros((4, 4), kind), photometric="miniswhite")
    assert read(tmp_path / "a.tif").min() == 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "deep.tif"])
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    stored = {
        1: RGB,
        2: RGB[:, ::-1],
        3: np.rot90(RGB, 2),
        4: RGB[::-1],
        5: RGB.swapaxes(0, 1),
        6: np.rot90(RGB),
        7: np.rot90(RGB, 2).swapaxes(0, 1),
        8: np.rot90(RGB, -1),
    }[orientation]
    path = tmp_path / f"a.{suffix}"
    if suffix == "deep.tif":
        module("OpenImageIO")
        module("tifffile").imwrite(path, stored * np.uint16(257), extratags=[(274, "H", 1, orientation)])
    else:
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(np.ascontiguousarray(stored)).save(path, exif=exif, lossless=True)
        with Image.open(path) as opened:
            np.testing.assert_allclose(read(opened)[..., :3], RGB / 255, atol=1e-6)
    np.testing.assert_allclose(read(path)[..., :3], RGB / 255, atol=1e-6)


def test_a_phones_heic_is_read_upright(tmp_path):
    upright = np.zeros((96, 64, 3), np.uint8)
    upright[:48, :32], upright[48:] = (200, 40, 30), (20, 60, 180)
    exif = Image.Exif()
    exif[274] = 6
    heif = module("pillow_heif").from_bytes("RGB", (96, 64), np.rot90(upright).tobytes())
    heif.save(tmp_path / "IMG_0001.HEIC", quality=95, exif=exif.tobytes())
    assert np.abs(read(tmp_path / "IMG_0001.HEIC")[..., :3] - upright / 255).mean() < 0.01


def test_10_bit_heic_keeps_its_depth(tmp_path):
    ramp = np.tile(np.linspace(0, 65535, 1024).astype("<u2")[None, :, None], (16, 1, 3))
    module("pillow_heif").from_bytes("RGB;16", (1024, 16), ramp.tobytes()).save(
        tmp_path / "a.heic", quality=-1
    )
    image = read(tmp_path / "a.heic")[..., :3]
    np.testing.assert_allclose(image, ramp / 65535, atol=2e-3)
    assert len(np.unique(image)) > 800


def save_heic(path, color, primaries, curve):
    heif = module("pillow_heif").from_pillow(Image.new("RGB", (64, 64), color))
    codes = {"color_primaries": primaries, "transfer_characteristics": curve, "matrix_coefficients": 6}
    heif.save(path, quality=100, full_range_flag=1, save_nclx_profile=True, **codes)
    return path


def test_a_heic_that_names_display_p3_without_a_profile_is_converted(tmp_path):
    # sRGB's pure red, as Display P3 stores it.
    pixel = read(save_heic(tmp_path / "a.heic", (234, 51, 35), primaries=12, curve=13))[9, 9]
    np.testing.assert_allclose(pixel, [1, 0, 0, 1], atol=0.03)


def test_a_heic_for_hdr_screens_is_refused_not_dulled(tmp_path):
    assert "encoded for HDR screens" in message(save_heic(tmp_path / "a.heic", "grey", primaries=9, curve=16))


@pytest.mark.parametrize("order", "<>")
def test_a_compressed_float_tiff_in_either_byte_order(tmp_path, order):
    module("OpenImageIO")
    heights = (DEEP[..., 0] / 1000).astype("f4")
    module("tifffile").imwrite(tmp_path / "a.tif", heights, byteorder=order, compression="zlib")
    np.testing.assert_array_equal(read(tmp_path / "a.tif")[..., 0], heights)


def test_a_deep_tiff_that_the_caller_opened_with_pillow_is_not_scrambled(tmp_path):
    module("OpenImageIO")
    planes = np.moveaxis(DEEP[..., :3], -1, 0)
    module("tifffile").imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    with Image.open(tmp_path / "a.tif") as opened:
        np.testing.assert_allclose(read(opened)[..., :3], DEEP[..., :3] / 65535, atol=1e-6)


def test_a_planar_grey_tiff_with_alpha(tmp_path):
    module("OpenImageIO")
    layout = {"photometric": "minisblack", "planarconfig": "separate", "extrasamples": ["unassalpha"]}
    module("tifffile").imwrite(tmp_path / "a.tif", np.moveaxis(RGB[..., :2], -1, 0), **layout)
    np.testing.assert_allclose(read(tmp_path / "a.tif"), RGB[..., [0, 0, 0, 1]] / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("pixels", "photometric", "words"),
    [(RGB[..., 0].view("i1"), "minisblack", "signed integers"), (DEEP[..., :3], "cielab", "Lab colours")],
)
def test_a_tiff_with_no_plain_reading_is_refused(tmp_path, pixels, photometric, words):
    module("OpenImageIO")
    module("tifffile").imwrite(tmp_path / "a.tif", pixels, photometric=photometric)
    assert words in message(tmp_path / "a.tif")


@pytest.mark.parametrize(("alpha", "meant"), [(0, 1.0), (51, 0.2)])
def test_a_tga_whose_alpha_is_all_zero_is_opaque(tmp_path, alpha, meant):
    Image.fromarray(np.insert(RGB, 3, alpha, axis=2)).save(tmp_path / "a.tga")
    np.testing.assert_allclose(read(tmp_path / "a.tga"), np.insert(RGB / 255, 3, meant, axis=2), atol=1e-6)


def test_huge_or_damaged_notes_do_not_spoil_a_png(tmp_path):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "history " * 400_000, zip=True)
    notes.add_text("Comment", "hello")
    Image.fromarray(RGB).save(path := tmp_path / "a.png", pnginfo=notes)
    path.write_bytes(path.read_bytes().replace(b"hello", b"jello"))
    np.testing.assert_allclose(read(path)[..., :3], RGB / 255, atol=1e-6)


def save_exr(path, names):
    module("OpenImageIO")
    channels = {name: np.full((4, 4), 1 + index, "f4") for index, name in enumerate(names.split())}
    module("OpenEXR").File({}, channels).write(str(path))
    return path


@pytest.mark.parametrize("names", ["r g b", "beauty.red beauty.green beauty.blue", "R G B X Y Z"])
def test_an_exrs_channels_in_any_spelling(tmp_path, names):
    assert read(save_exr(tmp_path / "a.exr", names))[0, 0].tolist() == [1, 2, 3, 1]


def test_an_exr_of_coordinates_is_not_taken_for_grey(tmp_path):
    assert "has neither RGB nor grey" in message(save_exr(tmp_path / "a.exr", "X Y Z"))


def test_a_renderers_layered_exr_gives_its_picture(tmp_path):
    module("OpenImageIO")
    values = {"Depth.Z": 9.0, "AO.R": 0.0, "AO.G": 0.0, "AO.B": 0.0}
    values |= {"Combined.R": 2.0, "Combined.G": 0.25, "Combined.B": 0.125, "Combined.A": 0.5}
    channels = {f"View.{name}": np.full((4, 4), value, "f4") for name, value in values.items()}
    module("OpenEXR").File({}, channels).write(str(tmp_path / "a.exr"))
    assert read(tmp_path / "a.exr")[0, 0].tolist() == [4.0, 0.5, 0.25, 0.5]


@pytest.mark.parametrize(
    ("start", "needed", "extra"),
    [
        (b"v/1\x01", "OpenImageIO", "images"),
        (b"#?RADIANCE\n", "OpenImageIO", "images"),
        (b"\0\0\0\x18ftypheic", "pi_heif", "heic"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, start, needed, extra):
    hide_module(monkeypatch, needed)
    (tmp_path / "a").write_bytes(start + bytes(100))
    assert f"needs {needed}, from the '{extra}' extra" in message(tmp_path / "a")


def test_deep_colour_tiff_without_its_extra_is_refused_not_truncated(tmp_path, monkeypatch):
    hide_module(monkeypatch, "OpenImageIO")
    module("tifffile").imwrite(tmp_path / "a.tif", DEEP[..., :3], photometric="rgb")
    assert "'images' extra" in message(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif", "tga", "bmp", "exr", "hdr", "heic"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, suffix, kept):
    path, noise = tmp_path / f"a.{suffix}", np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    if suffix == "heic":
        module("pillow_heif").from_bytes("RGB", (64, 64), noise.tobytes()).save(path)
    else:
        if suffix in ("exr", "hdr"):
            module("OpenImageIO")
        sf.save_image(noise, path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert message(path).startswith(f"{path} is damaged or cut short: ")


def test_a_raw_files_thumbnail_is_not_taken_for_the_picture(tmp_path):
    with module("tifffile").TiffWriter(tmp_path / "a.nef") as file:
        file.write(RGB, subfiletype=1, subifds=1)
        file.write(np.zeros((60, 100), np.uint16))
    assert "is a camera's raw file" in message(tmp_path / "a.nef")


def test_files_that_are_no_images(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.png").write_text("<!doctype html><title>404</title>")
    assert message(tmp_path / "empty.png") == f"{tmp_path / 'empty.png'} is empty"
    assert "is not an image in a known format (PNG, JPEG" in message(tmp_path / "page.png")
    assert message(tmp_path) == f"{tmp_path} is a folder, not a file"
    assert (
        message(tmp_path / "emty.png") == f"{tmp_path / 'emty.png'}: no such file; did you mean 'empty.png'?"
    )


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_size_past_the_limit_is_refused_before_decoding(tmp_path, side):
    (tmp_path / "a.png").write_bytes(png_header(side, side))
    assert "too large" in message(tmp_path / "a.png")
    assert "160 megapixels" in message(tmp_path / "a.png")


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1)])
def test_a_grey_strip(tmp_path, shape):
    Image.fromarray(np.full(shape, 51, np.uint8)).save(tmp_path / "a.png")
    np.testing.assert_allclose(read(tmp_path / "a.png"), np.tile([0.2, 0.2, 0.2, 1], (*shape, 1)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda rgb: rgb,
        lambda rgb: rgb * np.uint16(257),
        lambda rgb: (rgb * np.uint16(257)).astype(">u2"),
        lambda rgb: rgb / 255,
        lambda rgb: rgb[::-1].copy()[::-1],
        lambda rgb: np.broadcast_to(rgb, rgb.shape),
        Image.fromarray,
        lambda rgb: torch.tensor(rgb).movedim(-1, 0),
        lambda rgb: torch.tensor(rgb / 255).movedim(-1, 0),
    ],
)
def test_arrays_tensors_and_pil_images_agree(convert):
    np.testing.assert_allclose(read(convert(RGB)), np.dstack([RGB / 255, np.ones((6, 10))]), atol=1e-7)


def test_the_callers_array_is_left_alone():
    array = np.full((2, 2, 4), 0.5, np.float32)
    as_image(array).zero_()
    assert (array == 0.5).all()


def test_a_tensor_keeps_its_graph():
    grey = torch.zeros(1, 2, 2, requires_grad=True)
    as_image(grey).sum().backward()
    assert (grey.grad == 3).all()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (np.zeros((3, 8, 9)), "an array must be (H, W, C) with 1, 3 or 4 channels last"),
        (torch.zeros(8, 9, 3), "if its channels come last, use .movedim(-1, -3)"),
        (np.zeros((0, 5, 3)), "target is empty: it is 5 × 0 pixels"),
        (np.zeros((8, 9, 3), np.int64), "an array of int64, whose white is unknown"),
        (torch.zeros(3, 8, 9, dtype=torch.int32), "a tensor of torch.int32, whose white is unknown"),
        (np.full((8, 9, 3), np.nan), "target holds NaN or infinite values"),
        (None, "target must be a path, a PIL image, a numpy array or a tensor, not NoneType"),
    ],
)
def test_a_wrong_target_is_explained(target, words):
    assert words in message(target)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_an_interlaced_16_bit_png_gives_the_same_as_a_plain_one(tmp_path, channels):
    levels = np.random.default_rng(0).integers(0, 65536, (9, 11 * channels)).tolist()
    kind = {"greyscale": channels < 3, "alpha": channels != 3, "bitdepth": 16}
    for name in ("plain", "interlaced"):
        with (tmp_path / f"{name}.png").open("wb") as file:
            module("png").Writer(11, 9, interlace=name == "interlaced", **kind).write(file, levels)
    assert sf.load_image(tmp_path / "interlaced.png").equal(sf.load_image(tmp_path / "plain.png"))
