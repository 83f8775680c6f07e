"""Images to files and to PIL."""

import struct
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ..errors import ShaderfitError
from ..extras import require
from ..files import StrPath, replacing, write_atomic
from . import openimageio
from .load import as_image

# The bit depths of each format, its default first; 32 is float.
_DEPTHS = {
    ".png": (8, 16),
    ".jpg": (8,),
    ".jpeg": (8,),
    ".webp": (8,),
    ".bmp": (8,),
    ".tga": (8,),
    ".tif": (8, 16, 32),
    ".tiff": (8, 16, 32),
    ".exr": (32,),
    ".hdr": (32,),
}
_OPAQUE = (".jpg", ".jpeg", ".bmp", ".hdr")
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def save_image(image: Any, path: StrPath, bits: int | None = None) -> None:
    """Write one image, atomically, in the format of the path's suffix.

    Args:
        image: A tensor ``(C, H, W)``, or anything else that a target may be. One channel is written as grey, and
            alpha is written only if some pixel is not opaque.
        bits: 8, or 16 for PNG and TIFF: values are clipped to [0, 1]. 32 for TIFF, and always for EXR and HDR:
            floats are written as they are.
    """
    suffix, bits = Path(path).suffix.lower(), check_format(path, bits)
    pixels = _pixels(image, bits, alpha=suffix not in _OPAQUE)
    if suffix == ".png":
        write_atomic(path, _png(pixels))
        return
    with replacing(path) as temporary:
        if bits > 8:
            openimageio.write(
                temporary, np.repeat(pixels, 3, -1) if _is_grey_hdr(pixels, suffix) else pixels, path
            )
            return
        format_name = Image.registered_extensions()[suffix]
        try:
            _pil(pixels).save(temporary, format_name, **_OPTIONS.get(format_name, {}))
        except (ValueError, struct.error) as error:
            raise ShaderfitError(f"cannot write {path}: {error}") from None


def check_format(path: StrPath, bits: int | None = None) -> int:
    """Raise unless `save_image` can write this suffix at this depth. Return the depth."""
    suffix = Path(path).suffix.lower()
    if suffix not in _DEPTHS:
        raise ShaderfitError(
            f"cannot tell an image format from '{path}': end it in one of {', '.join(_DEPTHS)}"
        )
    depths = _DEPTHS[suffix]
    bits = depths[0] if bits is None else bits
    if bits not in depths:
        raise ShaderfitError(f"a {suffix} file holds {' or '.join(map(str, depths))} bits, not {bits}")
    if bits > 8 and suffix != ".png":
        require("OpenImageIO", "images", f"writing {path}")
    return bits


def encode_png(image: Any, bits: int = 8) -> bytes:
    """The bytes of the PNG that `save_image` would write."""
    return _png(_pixels(image, check_format("image.png", bits)))


def to_pil(image: Any) -> Image.Image:
    """One image as an 8-bit PIL image: L for one channel, RGB if it is opaque, and otherwise RGBA."""
    return _pil(_pixels(image, 8))


def _is_grey_hdr(pixels: NDArray[Any], suffix: str) -> bool:
    return suffix == ".hdr" and pixels.shape[-1] == 1


def _pixels(image: Any, bits: int, alpha: bool = True) -> NDArray[Any]:
    """``(H, W, 1, 3 or 4)`` as uint8, uint16 or float32."""
    rgba = as_image(image, "the image").detach().cpu()
    if rgba.shape[:-3].numel() != 1:
        raise ShaderfitError(f"the image has shape {tuple(rgba.shape)}, which is a batch; pick one item")
    planes = rgba.reshape(rgba.shape[-3:]).numpy()
    shape = getattr(image, "shape", ())
    if len(shape) == 2 or (shape and shape[-3 if isinstance(image, torch.Tensor) else -1] == 1):
        planes = planes[:1]
    if bits == 32:
        pixels, white = np.moveaxis(planes, 0, -1).astype(np.float32), 1
    else:
        white = (1 << bits) - 1
        pixels = np.empty((*planes.shape[1:], len(planes)), f"u{bits // 8}")
        for channel, plane in enumerate(planes):
            # fmax turns NaN into 0, as GL does when it writes to an integer framebuffer.
            pixels[..., channel] = np.rint(np.minimum(np.fmax(plane, 0), 1) * white)
    return pixels if alpha and (pixels[..., 3:] != white).any() else pixels[..., :3]


def _pil(pixels: NDArray[Any]) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels))


def _png(pixels: NDArray[Any]) -> bytes:
    if pixels.dtype == np.uint8:
        file = BytesIO()
        _pil(pixels).save(file, "PNG")
        return file.getvalue()
    # Pillow writes no 16-bit colour. Each row has PNG's filter 2: its difference from the row above.
    height, width, channels = pixels.shape
    rows = np.ascontiguousarray(pixels, ">u2").view(np.uint8).reshape(height, -1)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, 2, axis=1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, {1: 0, 3: 2, 4: 6}[channels], 0, 0, 0),
        b"IDAT" + zlib.compress(filtered.tobytes()),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
