"""Images to files and to PIL."""

import base64
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from ...core.errors import ShaderfitError, require
from ..files import StrPath, as_path, replacing
from . import openimageio
from .load import as_image
from .png import PngWriter, levels
from .raster import MAX_PIXELS, STRIP_PIXELS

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
_MAX_SIDES = {".jpg": 65500, ".jpeg": 65500, ".webp": 16383, ".tga": 65535}
_OPAQUE = (".jpg", ".jpeg", ".bmp", ".hdr")
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def save_image(image: Any, path: StrPath, bits: int | None = None) -> None:
    """Write one image, atomically, in the format of the path's suffix.

    Args:
        image: A tensor ``(C, H, W)``, or anything else that a target may be. One channel is written as grey,
            and alpha is written only if some pixel is not opaque.
        bits: 8, or 16 for PNG and TIFF: values are clipped to [0, 1]. 32 for TIFF, and always for EXR and
            HDR: floats are written as they are.
    """
    path = as_path(path, "save_image's second argument")
    suffix, bits = path.suffix.lower(), check_format(path, bits)
    planes = _planes(image, bits, alpha=suffix not in _OPAQUE)
    with replacing(path) as temporary:
        if suffix == ".png":
            with temporary.open("wb") as file:
                _write_png(file, planes, bits)
        elif bits > 8:
            planes = planes.expand(3, -1, -1) if suffix == ".hdr" else planes
            openimageio.write(temporary, _pixels(planes, bits), path)
        else:
            if max(planes.shape) > _MAX_SIDES.get(suffix, MAX_PIXELS):
                raise ShaderfitError(
                    f"cannot write {path}: a {suffix} file is at most {_MAX_SIDES[suffix]} pixels a side"
                )
            format_name = Image.registered_extensions()[suffix]
            _pil(planes).save(temporary, format_name, **_OPTIONS.get(format_name, {}))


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
    return int(bits)


def encode_png(image: Any, bits: int = 8) -> bytes:
    """The bytes of the PNG that `save_image` would write."""
    file = BytesIO()
    _write_png(file, _planes(image, check_format("image.png", bits)), bits)
    return file.getvalue()


def to_pil(image: Any) -> Image.Image:
    """One image as an 8-bit PIL image: L for one channel, RGB if it is opaque, and otherwise RGBA."""
    return _pil(_planes(image, 8))


def _planes(image: Any, bits: int, alpha: bool = True) -> Tensor:
    """The channels worth writing, ``(1, 3 or 4, H, W)``, on the CPU."""
    rgba = as_image(image, "the image").detach().cpu()
    if rgba.shape[:-3].numel() != 1:
        raise ShaderfitError(f"the image has shape {tuple(rgba.shape)}, which is a batch; pick one item")
    planes = rgba.reshape(rgba.shape[-3:])
    shape = getattr(image, "shape", ())
    if len(shape) == 2 or (shape and shape[-3 if isinstance(image, Tensor) else -1] == 1):
        return planes[:1]
    least, most = planes[3].aminmax()
    is_opaque = least == most == 1 if bits == 32 else least >= 1 - 0.5 / (2**bits - 1)
    return planes if alpha and not is_opaque else planes[:3]


def _bands(planes: Tensor) -> tuple[Tensor, ...]:
    """Working by bands, a huge picture needs no second copy in floats."""
    return torch.split(planes, max(1, STRIP_PIXELS // planes.shape[2]), 1)


def _pixels(planes: Tensor, bits: int) -> NDArray[Any]:
    """``(H, W, C)`` as uint8, uint16 or float32."""
    if bits == 32:
        return planes.float().permute(1, 2, 0).numpy()
    return np.concatenate([levels(band, bits) for band in _bands(planes)])


def _pil(planes: Tensor) -> Image.Image:
    pixels = _pixels(planes, 8)
    return Image.fromarray(pixels[..., 0] if len(planes) == 1 else pixels)


def _write_png(file: BinaryIO, planes: Tensor, bits: int) -> None:
    channels, height, width = planes.shape
    writer = PngWriter(file, (width, height), channels, bits)
    for band in _bands(planes):
        writer.add(band)
    writer.finish()


def png_data_url(image: Any) -> str:
    """One image, for a page or a module to hold."""
    return "data:image/png;base64," + base64.b64encode(encode_png(image)).decode()
