"""Images in and out. In memory an image is a float tensor ``(..., 4, H, W)``: RGBA, top row first."""

from .encoded import Encoded
from .load import as_image, load_image, snapshot
from .save import check_format, encode_png, save_image, to_pil

__all__ = [
    "Encoded",
    "as_image",
    "check_format",
    "encode_png",
    "load_image",
    "save_image",
    "snapshot",
    "to_pil",
]
