"""Decoding with Pillow: everything that it reads without loss."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, TiffImagePlugin

from ...core.errors import ShaderfitError
from . import icc
from .raster import Raster, check_size

# Pillow keeps the high bytes of a 16-bit colour PNG. Decoding it again in these raw modes gives the rest.
_LOW_BYTES = {"RGB;16B": "RGB;16L", "RGBA;16B": "RGBA;16L", "LA;16B": "RGBA"}

# A grey PNG names its transparent level in its own bit depth; Pillow scales only the pixels to 8 bits.
_GREY_SCALE = {"L;2": 85, "L;4": 17}

# Values of TIFF's tags.
_SIGNED = _PLANAR = 2
_ZERO_IS_WHITE = 0


def is_exact(image: Image.Image) -> bool:
    """Whether Pillow reads this opened file with all its bits and in the right order."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return True
    tags, names = image.tag_v2, ExifTags.Base
    bits = tags.get(names.BitsPerSample, (1,))
    if _SIGNED in tags.get(names.SampleFormat, ()):
        return False
    if tags.get(names.PlanarConfiguration) == _PLANAR and tags.get(names.ExtraSamples):
        return False
    if image.mode == "F":
        # libtiff, which unpacks it, has already put the bytes in order, and Pillow swaps them again.
        return bool(tags.prefix == b"II" or tags.get(names.Compression, 1) == 1)
    return max(bits) <= 8 or (image.mode.startswith("I;16") and bits == (16,))


def is_camera_raw(image: Image.Image) -> bool:
    """DNG, NEF and their kin are TIFFs whose first picture, the one that Pillow reads, is a thumbnail."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return False
    is_reduced = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
    return ExifTags.Base.DNGVersion in image.tag_v2 or bool(
        is_reduced and ExifTags.Base.SubIFDs in image.tag_v2
    )


def decode(image: ImageFile.ImageFile, file: BinaryIO, name: object) -> Raster:
    """Decode an image that was just opened from ``file``."""
    args = image.tile[0].args if image.format == "PNG" and image.tile else ""
    # Newer versions of Pillow give an interlaced file's raw mode with a flag after it.
    raw_mode, *flags = args if isinstance(args, tuple) else (str(args),)
    if raw_mode in _GREY_SCALE and image.info.get("transparency", 255) * _GREY_SCALE[raw_mode] <= 255:
        image.info["transparency"] *= _GREY_SCALE[raw_mode]
    if raw_mode not in _LOW_BYTES:
        return from_pil(image, name)
    file.seek(0)
    again = Image.open(file)
    again.tile = [tile._replace(args=(_LOW_BYTES[raw_mode], *flags)) for tile in again.tile]
    if raw_mode == "LA;16B":
        pixels = np.asarray(again).view(">u2")
    else:
        pixels = np.asarray(image).astype(np.uint16)
        pixels <<= 8
        pixels |= np.asarray(again)
    return Raster(_keyed(pixels, image), _orientation(image), image.info.get("icc_profile"))


def from_pil(image: Image.Image, name: object) -> Raster:
    check_size(name, *image.size)
    # Loading comes first, because it turns a TIFF upright and drops the tag.
    image.load()
    return Raster(_pixels(image, name), _orientation(image), image.info.get("icc_profile"))


def _pixels(image: Image.Image, name: object) -> NDArray[Any]:
    if image.mode == "F":
        return _array(image)
    if image.mode.startswith("I"):
        pixels = _array(image)
        if pixels.min() < 0 or pixels.max() > 65535:
            raise ShaderfitError(
                f"{name} holds integers outside 0 to 65535; convert it to 16 bits or to floats"
            )
        pixels = pixels.astype(np.uint16, copy=False)
        tags = getattr(image, "tag_v2", {})
        if tags.get(ExifTags.Base.PhotometricInterpretation) == _ZERO_IS_WHITE:
            pixels = ~pixels  # Pillow allows for this only up to 8 bits.
        return _keyed(pixels, image)
    if image.mode == "CMYK" and (
        transform := icc.srgb_transform(image.info.get("icc_profile") or b"", "CMYK")
    ):
        return _array(transform.apply(image))
    if image.format in ("TGA", "BMP") and image.mode == "RGBA" and not image.getchannel("A").getbbox():
        # Many writers of these formats leave the fourth byte at zero, and mean no alpha by it.
        image = image.convert("RGB")
    if image.mode == "La":
        image = image.convert("LA")
    if image.mode in ("L", "LA", "RGB", "RGBA"):
        return _keyed(_array(image), image)
    return _array(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _array(image: Image.Image) -> NDArray[Any]:
    return np.atleast_3d(np.asarray(image))


def _keyed(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    """Add an alpha channel where the file names one colour as transparent."""
    key = image.info.get("transparency")
    if key is None or pixels.shape[-1] in (2, 4):
        return pixels
    opaque = (pixels != np.asarray(key)).any(axis=-1, keepdims=True)
    return np.concatenate([pixels, opaque * pixels.dtype.type(np.iinfo(pixels.dtype).max)], axis=-1)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except SyntaxError, ValueError, TypeError, OSError:  # Damaged EXIF does not spoil the pixels.
        return 1
