"""Files, PIL images, arrays and tensors as RGBA float tensors."""

import os
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageFile
from torch import Tensor

from ...core.errors import ShaderfitError
from ..files import StrPath, as_path
from .decode import decode
from .encoded import Encoded, focal_length
from .pillow import from_pil, is_exact
from .png import levels
from .raster import Raster, check_size

_WHITE = {torch.uint8: 255, torch.uint16: 65535, torch.bool: 1}
_TYPES = "use uint8 (0 to 255), uint16 (0 to 65535) or floats (0 to 1)"


def load_image(path: StrPath) -> Tensor:
    """Read an image file as a float32 tensor ``(4, H, W)``: RGBA, top row first.

    The EXIF orientation is applied, an ICC profile is converted to sRGB, and alpha is straight. Integers of
    any depth are scaled to [0, 1]; floats are returned as stored. EXR, HDR and colour TIFF of more than 8
    bits need the ``images`` extra, and HEIC the ``heic`` extra.
    """
    return _load(as_path(path, "load_image's argument"), convert=True)


def _load(source: Path | Encoded, convert: bool) -> Tensor:
    try:
        return torch.from_numpy(
            (decode(source) if isinstance(source, Path) else source.raster()).to_rgba(convert)
        )
    except MemoryError:
        name = source if isinstance(source, Path) else source.name
        raise ShaderfitError(
            f"not enough memory to read {name}, at 16 bytes a pixel; reduce it first"
        ) from None


def snapshot(image: Any, name: str, *, convert: bool = True) -> Encoded:
    """One picture, in any form that ``as_image`` takes, safe from later changes to its file or its tensor."""
    if isinstance(image, Encoded):
        return image
    if isinstance(image, str | PathLike):
        return Encoded.read(as_path(image, name))
    planes = single(image, name, convert=convert).cpu()
    if (planes[3] == 1).all():
        planes = (
            planes[:1]
            if torch.equal(planes[0], planes[1]) and torch.equal(planes[0], planes[2])
            else planes[:3]
        )
    pixels = levels(planes, 8)
    if not np.array_equal(pixels / np.float32(255), planes.permute(1, 2, 0).numpy()):
        pixels = planes.permute(1, 2, 0).numpy().copy()
    return Encoded(pixels, name, focal=focal_length(image))


def single(image: Any, name: str, *, convert: bool = True) -> Tensor:
    """One picture for a fit: float32 ``(4, H, W)``, with no graph."""
    rgba = as_image(image, name, convert=convert)
    if (batch := rgba.shape[:-3]).numel() != 1:
        raise ShaderfitError(f"{name} is a batch of shape {tuple(batch)}; fit takes one image at a time")
    return rgba.detach().reshape(rgba.shape[-3:]).float()


def as_image(target: Any, name: str = "target", *, convert: bool = True) -> Tensor:
    """Return a path, PIL image, array ``(H, W, C)`` or tensor ``(..., C, H, W)`` as ``(..., 4, H, W)``.

    A tensor keeps its device, its graph and float64, and its values are not looked at, so that this works
    on the meta device and under ``torch.func``. Anything else becomes float32 and is checked for NaN.
    Without ``convert``, colour profiles are ignored, as they must be for normals and other data.
    """
    if isinstance(target, Tensor):
        return _from_tensor(target, name)
    if isinstance(target, Encoded):
        return _load(target, convert)
    if isinstance(target, ImageFile.ImageFile) and target.tile and not is_exact(target):
        # A file that Pillow has opened and would now scramble, or cut to 8 bits.
        if not target.filename or target.tell():
            raise ShaderfitError(f"{name} is a TIFF that Pillow would misread; pass a file's path instead")
        target = os.fsdecode(target.filename)
    if isinstance(target, str | PathLike):
        image, name = _load(as_path(target, name), convert), str(target)
    elif isinstance(target, Image.Image):
        try:
            image = torch.from_numpy(from_pil(target, name).to_rgba(convert))
        except (OSError, ValueError) as error:
            raise ShaderfitError(f"{name} is a PIL image that cannot be loaded: {error}") from None
    elif isinstance(target, np.ndarray):
        image = _from_array(target, name)
    else:
        raise ShaderfitError(
            f"{name} must be a path, a PIL image, a numpy array or a tensor, not {type(target).__name__}"
        )
    # Any NaN reaches the extremes, and they need no copy of the picture.
    if not np.isfinite([image.numpy().min(), image.numpy().max()]).all():
        raise ShaderfitError(f"{name} holds NaN or infinite values")
    return image


def _from_array(array: NDArray[Any], name: str) -> Tensor:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim < 3 or array.shape[-1] not in (1, 3, 4):
        raise ShaderfitError(
            f"{name} has shape {array.shape}, but an array must be (H, W, C) with 1, 3 or 4 channels last"
        )
    if array.dtype.kind not in "fb" and (array.dtype.kind != "u" or array.itemsize > 2):
        raise ShaderfitError(f"{name} is an array of {array.dtype}, whose white is unknown; {_TYPES}")
    check_size(name, array.shape[-2], array.shape[-3])
    if array.ndim == 3:
        return torch.from_numpy(Raster(np.asarray(array)).to_rgba())
    if not len(array):
        raise ShaderfitError(f"{name} is an empty batch")
    return torch.stack([_from_array(item, name) for item in array])


def _from_tensor(image: Tensor, name: str) -> Tensor:
    if image.ndim == 2:
        image = image[None]
    if image.ndim < 3 or image.shape[-3] not in (1, 3, 4):
        last = image.ndim >= 3 and image.shape[-1] in (1, 3, 4)
        raise ShaderfitError(
            f"{name} has shape {tuple(image.shape)}, "
            "but a tensor must be (..., C, H, W) with 1, 3 or 4 channels"
            + ("; if its channels come last, use .movedim(-1, -3)" if last else "")
        )
    *batch, channels, height, width = image.shape
    check_size(name, width, height)
    if image.dtype in _WHITE:
        image = image.to(torch.float32) / _WHITE[image.dtype]
    elif not image.is_floating_point():
        raise ShaderfitError(f"{name} is a tensor of {image.dtype}, whose white is unknown; {_TYPES}")
    elif image.dtype != torch.float64:
        image = image.to(torch.float32)
    if channels == 4:
        return image
    color = image.expand(*batch, 3, height, width)
    return torch.cat([color, torch.ones_like(color[..., :1, :, :])], dim=-3)
