"""A phone's HEIC, through pillow-heif."""

from typing import BinaryIO

import numpy as np

from ..extras import require
from .raster import Raster, check_size


def decode(file: BinaryIO, name: object) -> Raster:
    pillow_heif = require("pillow_heif", "heic", f"{name} is a HEIC image, and reading it")
    image = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_size(name, *image.size)
    # A copy, since the decoder owns its buffer. libheif has already turned the picture upright.
    pixels = np.atleast_3d(np.array(image))
    if pixels.dtype == np.uint16:
        # 10 or 12 bits arrive shifted to the top; repeating their high bits below makes white 65535.
        pixels |= pixels >> image.info["bit_depth"]
    return Raster(pixels, profile=image.info.get("icc_profile"), premultiplied=image.premultiplied_alpha)
