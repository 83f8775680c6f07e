"""What a photograph's EXIF says of the lens."""

import math
from contextlib import suppress
from io import BytesIO
from os import PathLike

from PIL import ExifTags, Image

from .encoded import Encoded

_FILM_DIAGONAL = math.hypot(36, 24)


def focal_length(photograph: object) -> float | None:
    """The focal length as a multiple of the picture's diagonal, if a file or a PIL image records it."""
    if isinstance(photograph, Encoded):
        if not isinstance(photograph.content, bytes) or photograph.focal is not None:
            return photograph.focal
        photograph = BytesIO(photograph.content)
    with suppress(Exception):  # Damaged EXIF raises nearly every type there is, and only costs this hint.
        if isinstance(photograph, str | PathLike | BytesIO):
            with Image.open(photograph, formats=("JPEG", "TIFF", "WEBP")) as image:
                return focal_length(image)
        if isinstance(photograph, Image.Image):
            tags = photograph.getexif().get_ifd(ExifTags.IFD.Exif)
            millimetres = float(tags[ExifTags.Base.FocalLengthIn35mmFilm])
            return millimetres / _FILM_DIAGONAL if millimetres > 0 else None
    return None
