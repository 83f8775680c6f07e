"""Choosing a decoder by what a file holds, since suffixes lie."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from ...core.errors import ShaderfitError, require
from ..files import open_input
from . import openimageio, pillow, png, tags
from .raster import MAX_PIXELS, Raster, check_size

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".tga", ".bmp", ".gif"}
    | {".exr", ".hdr", ".heic", ".heif", ".hif", ".avif", ".ppm", ".pgm", ".dds"}
)

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_EXR = b"v/1\x01"
_RADIANCE = (b"#?RADIANCE", b"#?RGBE")
_FLOAT_SAMPLES = 3  # Of TIFF's SampleFormat.
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_KNOWN_STARTS = (b"\x89PNG", b"\xff\xd8", b"RIFF", b"BM", b"GIF8")

# Not all that Pillow knows: it would hand EPS to Ghostscript, and guess at raw scientific formats.
_PILLOW_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "DDS", "PSD", "QOI", "TGA")


def decode(
    path: Path, data: bytes | None = None, on_disk: Callable[[], Path | None] = lambda: None
) -> Raster:
    """Decode the file at ``path``, or else ``data``, which ``path`` then only names.

    ``on_disk`` may find a file that holds ``data``, so that none is written for a decoder that needs one.
    """

    def by_openimageio(format_name: str, description: str) -> Raster:
        if data is None:
            return openimageio.decode(path, format_name, description)
        with ExitStack() as stack:
            if (file := on_disk()) is None:
                file = Path(
                    stack.enter_context(TemporaryDirectory(prefix="shaderfit-")), f"image.{format_name}"
                )
                file.write_bytes(data)
            try:
                return openimageio.decode(file, format_name, description)
            except ShaderfitError as error:
                raise ShaderfitError(str(error).replace(str(file), str(path))) from None

    with open_input(path) if data is None else BytesIO(data) as opened, warnings.catch_warnings():
        # Pillow warns of large pictures, for which there is a limit here, and of damaged metadata.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            return _decode(opened if opened.seekable() else BytesIO(opened.read()), path, by_openimageio)
        except Image.DecompressionBombError:
            raise ShaderfitError(
                f"{path} is too large: the limit is {MAX_PIXELS // 10**6} megapixels"
            ) from None
        except ShaderfitError, MemoryError:
            raise
        except Exception as error:  # Decoders raise nearly every type there is on a damaged file.
            raise ShaderfitError(f"{path} is damaged or cut short: {str(error).strip()}") from None


def holds_floats(data: bytes) -> bool:
    """Whether a file is an EXR, a Radiance HDR or a TIFF of floats."""
    if not data.startswith(_TIFF):
        return data.startswith((_EXR, *_RADIANCE))
    with suppress(Exception):  # A damaged file is reported when it is decoded.
        fields, file = (
            TiffImagePlugin.ImageFileDirectory_v2(data[:16] if b"+" in data[2:4] else data[:8]),
            BytesIO(data),
        )
        file.seek(fields.next or 0)
        fields.load(file)
        return _FLOAT_SAMPLES in fields.get(ExifTags.Base.SampleFormat, ())
    return False


def _decode(file: BinaryIO, path: Path, by_openimageio: Callable[[str, str], Raster]) -> Raster:
    start = file.read(64)
    file.seek(0)
    if not start:
        raise ShaderfitError(f"{path} is empty")
    if start.startswith(_EXR):
        return by_openimageio("openexr", "an EXR image")
    if start.startswith(_RADIANCE):
        return by_openimageio("hdr", "a Radiance HDR image")
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS and b"avif" not in start:
        return _heif(file, path)
    if start.startswith(b"\x93NUMPY"):
        return _array(file, path)
    codes = None
    if start.startswith(png.SIGNATURE):
        file = png.without_unreadable_notes(file)
        codes = tags.of_png(file.getvalue())
    try:
        Image.init()
        image = Image.open(file, formats=[name for name in _PILLOW_FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        if start.startswith(_TIFF):
            return by_openimageio("tiff", "a TIFF that Pillow cannot open")
        if start.startswith(_KNOWN_STARTS):
            raise ShaderfitError(f"{path} is damaged or cut short: its header cannot be read") from None
        raise ShaderfitError(
            f"{path} is not an image in a known format (PNG, JPEG, WebP, TIFF, TGA, BMP, EXR, HDR, HEIC)"
        ) from None
    check_size(path, *image.size)
    if pillow.is_camera_raw(image):
        raise ShaderfitError(f"{path} is a camera's raw file; develop it to TIFF, PNG or JPEG first")
    if not pillow.is_exact(image):
        return by_openimageio("tiff", "a TIFF that Pillow would misread")
    raster = pillow.decode(image, file, path)
    if image.format == "AVIF" and not raster.profile:
        file.seek(0)
        codes = tags.of_avif(file.read())
    return raster if codes is None else tags.tagged(replace(raster, profile=None), codes, path)


def _heif(file: BinaryIO, name: object) -> Raster:
    """pi-heif only decodes, and so has no GPL encoder in it."""
    pi_heif = require("pi_heif", "heic", f"{name} is a HEIC image, and reading it")
    image = pi_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_size(name, *image.size)
    codes = image.info.get("nclx_profile") or {}
    # A copy, since the decoder owns its buffer. libheif has already turned the picture upright.
    pixels = np.atleast_3d(np.array(image))
    if pixels.dtype == np.uint16:
        # 10 or 12 bits arrive shifted to the top; repeating their high bits below makes white 65535.
        pixels |= pixels >> image.info["bit_depth"]
    raster = Raster(pixels, profile=image.info.get("icc_profile"), premultiplied=image.premultiplied_alpha)
    return tags.tagged(
        raster, (codes["color_primaries"], codes["transfer_characteristics"]) if codes else None, name
    )


def _array(file: BinaryIO, path: Path) -> Raster:
    """How a saved fit keeps a picture of floats."""
    pixels = np.load(file, allow_pickle=False)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.dtype.kind != "f":
        raise ShaderfitError(f"{path} must hold floats of shape (H, W, C), with 1, 3 or 4 channels")
    check_size(path, pixels.shape[1], pixels.shape[0])
    return Raster(pixels)
