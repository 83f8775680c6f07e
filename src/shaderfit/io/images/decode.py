"""Choosing a decoder by what a file holds, since suffixes lie."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from ...core.errors import ShaderfitError
from ..files import open_input
from . import heif, openimageio, pillow, png
from .raster import MAX_PIXELS, Raster, check_size

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".tif", ".tiff", ".tga", ".bmp", ".gif"}
    | {".exr", ".hdr", ".heic", ".heif", ".hif", ".avif", ".ppm", ".pgm", ".dds"}
)

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_KNOWN_STARTS = (b"\x89PNG", b"\xff\xd8", b"RIFF", b"BM", b"GIF8")

# Not all that Pillow knows: it would hand EPS to Ghostscript, and guess at raw scientific formats.
_PILLOW_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "DDS", "PSD", "QOI", "TGA")


def decode(path: Path) -> Raster:
    with open_input(path) as opened, warnings.catch_warnings():
        # Pillow warns of large pictures, for which there is a limit here, and of damaged metadata.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            return _decode(opened if opened.seekable() else BytesIO(opened.read()), path)
        except Image.DecompressionBombError:
            raise ShaderfitError(
                f"{path} is too large: the limit is {MAX_PIXELS // 10**6} megapixels"
            ) from None
        except (ShaderfitError, MemoryError):
            raise
        except Exception as error:  # Decoders raise nearly every type there is on a damaged file.
            raise ShaderfitError(f"{path} is damaged or cut short: {str(error).strip()}") from None


def _decode(file: BinaryIO, path: Path) -> Raster:
    start = file.read(64)
    file.seek(0)
    if not start:
        raise ShaderfitError(f"{path} is empty")
    if start.startswith(b"v/1\x01"):
        return openimageio.decode(path, "openexr", "an EXR image")
    if start.startswith((b"#?RADIANCE", b"#?RGBE")):
        return openimageio.decode(path, "hdr", "a Radiance HDR image")
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS and b"avif" not in start:
        return heif.decode(file, path)
    if start.startswith(png.SIGNATURE):
        file = png.without_unreadable_notes(file)
    try:
        Image.init()
        image = Image.open(file, formats=[name for name in _PILLOW_FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        if start.startswith(_TIFF):
            return openimageio.decode(path, "tiff", "a TIFF that Pillow cannot open")
        if start.startswith(_KNOWN_STARTS):
            raise ShaderfitError(f"{path} is damaged or cut short: its header cannot be read") from None
        raise ShaderfitError(
            f"{path} is not an image in a known format (PNG, JPEG, WebP, TIFF, TGA, BMP, EXR, HDR, HEIC)"
        ) from None
    check_size(path, *image.size)
    if pillow.is_camera_raw(image):
        raise ShaderfitError(f"{path} is a camera's raw file; develop it to TIFF, PNG or JPEG first")
    if not pillow.is_exact(image):
        return openimageio.decode(path, "tiff", "a TIFF that Pillow would misread")
    return pillow.decode(image, file, path)
