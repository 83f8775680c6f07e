"""A phone's HEIC, through pillow-heif."""

from typing import BinaryIO

import numpy as np

from ...core.errors import ShaderfitError
from ...core.extras import require
from .icc import SRGB
from .raster import Raster, check_size

# PQ and HLG, in ITU-T H.273. Read as sRGB, such a picture would be grey and dull.
_HDR_CURVES = (16, 18)


def decode(file: BinaryIO, name: object) -> Raster:
    pillow_heif = require("pillow_heif", "heic", f"{name} is a HEIC image, and reading it")
    image = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_size(name, *image.size)
    codes = image.info.get("nclx_profile") or {}
    if codes.get("transfer_characteristics") in _HDR_CURVES:
        raise ShaderfitError(f"{name} is encoded for HDR screens (PQ or HLG); export it as sRGB first")
    # A copy, since the decoder owns its buffer. libheif has already turned the picture upright.
    pixels = np.atleast_3d(np.array(image))
    if pixels.dtype == np.uint16:
        # 10 or 12 bits arrive shifted to the top; repeating their high bits below makes white 65535.
        pixels |= pixels >> image.info["bit_depth"]
    return Raster(
        pixels,
        profile=image.info.get("icc_profile"),
        premultiplied=image.premultiplied_alpha,
        gamut=codes.get("color_primaries", SRGB),
    )
