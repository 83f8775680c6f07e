"""An image as it was when it was given, which can travel to a worker and be saved with a fit."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files import StrPath, digest, read_bytes
from .decode import decode, holds_floats
from .png import PngWriter
from .raster import Raster

_MAX_BYTES = 4 << 30


@dataclass(frozen=True, eq=False)
class Encoded:
    """A file's bytes, or the pixels of a picture that came from no file. ``as_image`` takes one.

    Attributes:
        content: The bytes, or ``(H, W, C)`` as uint8, uint16 or float32.
        name: What errors call it.
        path: The file that it was read from.
        focal: The lens, as ``camera.focal_length`` gives it.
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
    def read(cls, path: StrPath) -> "Encoded":
        data = read_bytes(path, _MAX_BYTES)
        return cls(data, str(path), Path(path).absolute(), original=hashlib.sha256(data).hexdigest())

    def stripped(self, pixels: NDArray[Any], focal: float | None = None) -> "Encoded":
        """These pixels of it, with nothing else that its file held."""
        return Encoded(pixels, self.name, focal=focal, original=self.original)

    @cached_property
    def whole(self) -> "Encoded":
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
            writer = PngWriter(file, pixels.shape[1::-1], pixels.shape[2], 8 * pixels.itemsize)
            writer.add_levels(pixels)
            writer.finish()
        return file.getvalue()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()
