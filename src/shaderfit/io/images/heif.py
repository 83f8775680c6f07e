"""A phone's HEIC, through pi-heif, which only decodes and so has no GPL encoder in it."""

from typing import BinaryIO

import numpy as np

from ...core.extras import require
from .raster import Raster, check_size
from .tags import tagged


def decode(file: BinaryIO, name: object) -> Raster:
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
    return tagged(
        raster, (codes["color_primaries"], codes["transfer_characteristics"]) if codes else None, name
    )
