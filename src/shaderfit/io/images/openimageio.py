"""EXR, HDR and deep TIFF, through OpenImageIO."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ShaderfitError, require
from .raster import Raster, check_size

# TIFF's three encodings of Lab.
_LAB = (8, 9, 10)
_SPELLINGS = ("RGBA", "rgba", ("red", "green", "blue", "alpha"))
# It marks a file of floats as holding what a shader drew, which is not linear light.
SOFTWARE = "written by shaderfit"


def decode(path: Path, format_name: str, description: str) -> Raster:
    """Read a file in OpenImageIO's format ``format_name``, whatever its suffix."""
    oiio = require("OpenImageIO", "images", f"{path} is {description}, and reading it")
    hints = oiio.ImageSpec()
    hints["oiio:UnassociatedAlpha"] = 1
    reader = oiio.ImageInput.open(str(path), hints)
    if not reader:
        raise ShaderfitError(f"{path} is damaged or cut short: {_first_line(oiio.geterror())}")
    try:
        spec = reader.spec()
        check_size(path, spec.width, spec.height)
        check_size(path, spec.full_width, spec.full_height)
        channels = _channels(path, list(spec.channelnames), spec.alpha_channel)
        if spec.format.basetype in (oiio.INT8, oiio.INT16, oiio.INT32):
            raise ShaderfitError(f"{path} holds signed integers; convert it to unsigned ones or to floats")
        if spec.get_int_attribute("tiff:PhotometricInterpretation") in _LAB:
            raise ShaderfitError(f"{path} stores deep Lab colours; save it as RGB")
        kind = {oiio.UINT8: "uint8", oiio.UINT16: "uint16", oiio.HALF: "half"}.get(
            spec.format.basetype, "float"
        )
        pixels = reader.read_image(0, 0, min(channels), max(channels) + 1, kind)
        if pixels is None or pixels.ndim != 3:
            reason = _first_line(reader.geterror()) or "it is not a flat image"
            raise ShaderfitError(f"{path} is damaged or cut short: {reason}")
    finally:
        reader.close()
    if channels != list(range(min(channels), max(channels) + 1)):
        pixels = pixels[..., [channel - min(channels) for channel in channels]]
    profile = spec.getattribute("ICCProfile")
    return Raster(
        _display_window(pixels, spec) if format_name == "openexr" else pixels,
        spec.get_int_attribute("Orientation", 1),
        None if profile is None else np.asarray(profile, np.uint8).tobytes(),
        premultiplied=len(channels) in (2, 4) and not spec.get_int_attribute("oiio:UnassociatedAlpha", 0),
    )


def write(path: Path, pixels: NDArray[Any], name: Path) -> None:
    """Write ``(H, W, C)`` with straight alpha, in the format of ``name`` and the type of the array."""
    oiio = require("OpenImageIO", "images", f"writing {name}")
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, "uint16" if pixels.dtype == np.uint16 else "float")
    spec["Software"] = SOFTWARE
    if channels == 4 and name.suffix.lower() == ".exr":
        # EXR's alpha is always premultiplied; a transparent pixel keeps its colour, as `Raster` expects.
        alpha = pixels[..., 3:]
        color = pixels[..., :3] * np.where(alpha > 0, alpha, 1)
        pixels = np.concatenate([color, alpha], axis=-1)
    elif channels == 4:
        spec["oiio:UnassociatedAlpha"] = 1
    writer = oiio.ImageOutput.create(name.suffix[1:].lower())
    if not (
        writer.open(str(path), spec) and writer.write_image(np.ascontiguousarray(pixels)) and writer.close()
    ):
        raise ShaderfitError(f"cannot write {name}: {_first_line(writer.geterror())}")


def _channels(path: Path, names: list[str], alpha: int) -> list[int]:
    """The indices of the colour channels and then alpha, leaving out depth and other layers."""
    if "RY" in names:
        raise ShaderfitError(f"{path} stores luminance and chroma; save it as RGB")
    # A renderer's layers are named like "ViewLayer.Combined.R"; the plain or the first one is the picture.
    layers = sorted(dict.fromkeys(name[: name.rfind(".") + 1] for name in names), key=_layer_rank)
    for layer, spelling in product(layers, _SPELLINGS):
        wanted = [layer + word for word in spelling]
        if set(wanted[:3]) <= set(names):
            return [names.index(name) for name in wanted if name in names]
    others = [index for index in range(len(names)) if index != alpha]
    # Beside X, the channel Y is a coordinate and not luminance.
    if len(others) > 1 and ("Y" not in names or "X" in names):
        raise ShaderfitError(f"{path} has neither RGB nor grey: its channels are {', '.join(names)}")
    grey = names.index("Y") if "Y" in names else (others or [alpha])[0]
    return [grey, alpha] if alpha not in (-1, grey) else [grey]


def _layer_rank(layer: str) -> tuple[bool, bool]:
    return layer != "", "Combined" not in layer


def _display_window(pixels: NDArray[Any], spec: Any) -> NDArray[Any]:
    """An EXR may store more or less than its picture; what it leaves out is zero."""
    left, top = spec.x - spec.full_x, spec.y - spec.full_y
    if (left, top, spec.width, spec.height) == (0, 0, spec.full_width, spec.full_height):
        return pixels
    picture = np.zeros((spec.full_height, spec.full_width, pixels.shape[-1]), pixels.dtype)
    window = picture[max(top, 0) : max(top + spec.height, 0), max(left, 0) : max(left + spec.width, 0)]
    window[...] = pixels[max(-top, 0) :, max(-left, 0) :][: window.shape[0], : window.shape[1]]
    return picture


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0]
