"""An image as it was when it was given, which can travel to a worker and be saved with a fit."""

import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ..files import StrPath, digest, read_bytes
from . import icc
from .decode import decode, holds_floats
from .openimageio import SOFTWARE
from .png import PngWriter
from .raster import Raster

_MAX_BYTES = 4 << 30
_FILM_DIAGONAL = math.hypot(36, 24)


@dataclass(frozen=True, eq=False)
class Encoded:
    """A file's bytes, or the pixels of a picture that came from no file. ``as_image`` takes one.

    Attributes:
        content: The bytes, or ``(H, W, C)`` as uint8, uint16 or float32.
        name: What errors call it.
        path: The file that it was read from.
        focal: The lens, as ``focal_length`` gives it.
        original: The digest of the file that the user gave.
        kept: Of a saved fit's picture, which pixels it still has.
    """

    content: bytes | NDArray[Any] = field(repr=False)
    name: str
    path: Path | None = None
    focal: float | None = None
    original: str | None = None
    kept: NDArray[np.bool_] | None = field(default=None, repr=False)

    @classmethod
    def read(cls, path: StrPath) -> Encoded:
        data = read_bytes(path, _MAX_BYTES)
        return cls(data, str(path), Path(path).absolute(), original=hashlib.sha256(data).hexdigest())

    def stripped(self, pixels: NDArray[Any], focal: float | None = None) -> Encoded:
        """These pixels of it, with nothing else that its file held."""
        return Encoded(pixels, self.name, focal=focal, original=self.original)

    @cached_property
    def whole(self) -> Encoded:
        return self.stripped(self.raster().plain())

    def raster(self) -> Raster:
        if not isinstance(self.content, bytes):
            return Raster(self.content)
        return decode(Path(self.name), self.content, lambda: self.file)

    @property
    def file(self) -> Path | None:
        """``path``, if that file still holds this picture."""
        return self.path if self.path is not None and digest(self.path) == self.sha256 else None

    @property
    def linear(self) -> bool:
        """Whether it is a file of floats, which by convention hold linear light."""
        return isinstance(self.content, bytes) and holds_floats(self.content)

    def in_srgb(self) -> Encoded:
        """With linear light encoded, as a photograph's colours are."""
        if not self.linear or SOFTWARE.encode() in self.data:
            return self
        pixels = self.raster().plain().copy()
        pixels[..., :3] = icc.encode(pixels[..., :3])
        return replace(self, content=pixels)

    @property
    def suffix(self) -> str:
        """That of ``data``, where that is made from pixels."""
        return ".npy" if np.asarray(self.content).dtype.kind == "f" else ".png"

    @cached_property
    def data(self) -> bytes:
        """A file that reads back as the very same pixels."""
        if isinstance(pixels := self.content, bytes):
            return pixels
        file = BytesIO()
        if pixels.dtype.kind == "f":
            np.save(file, np.ascontiguousarray(pixels), allow_pickle=False)
        else:
            writer = PngWriter(file, pixels.shape[1::-1], pixels.shape[2], 8 * pixels.itemsize, quick=True)
            writer.add_levels(pixels)
            writer.finish()
        return file.getvalue()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def focal_length(photograph: object) -> float | None:
    """The focal length as a multiple of the picture's diagonal, if a file or a PIL image records it."""
    if isinstance(photograph, Encoded):
        if not isinstance(photograph.content, bytes) or photograph.focal is not None:
            return photograph.focal
        photograph = BytesIO(photograph.content)
    with suppress(Exception):  # Damaged EXIF raises nearly every type there is, and only costs this hint.
        if isinstance(photograph, BytesIO):
            with Image.open(photograph, formats=("JPEG", "TIFF", "WEBP")) as image:
                return focal_length(image)
        if isinstance(photograph, Image.Image):
            tags = photograph.getexif().get_ifd(ExifTags.IFD.Exif)
            millimetres = float(tags[ExifTags.Base.FocalLengthIn35mmFilm])
            return millimetres / _FILM_DIAGONAL if millimetres > 0 else None
    return None
