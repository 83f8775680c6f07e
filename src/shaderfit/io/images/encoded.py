"""An image as it was when it was given, which can travel to a worker and be saved with a fit."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..files import StrPath, digest, read_bytes
from .decode import SUFFIXES, decode, holds_floats
from .raster import Raster

_MAX_BYTES = 4 << 30


@dataclass(frozen=True, eq=False)
class Encoded:
    """A file's bytes, or the pixels of a picture that came from no file. ``as_image`` takes one.

    Attributes:
        content: The bytes, or ``(H, W, C)`` as uint8 or float32.
        name: What errors call it.
        path: The file that it was read from.
        focal: The lens, as ``camera.focal_length`` gives it.
    """

    content: bytes | NDArray[Any] = field(repr=False)
    name: str
    path: Path | None = None
    focal: float | None = None

    @classmethod
    def read(cls, path: StrPath) -> "Encoded":
        return cls(read_bytes(path, _MAX_BYTES), str(path), Path(path).absolute())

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
        if not isinstance(self.content, bytes):
            return ".png" if self.content.dtype == np.uint8 else ".npy"
        suffix = Path(self.name).suffix.lower()
        return suffix if suffix in SUFFIXES or suffix == ".npy" else ".image"

    @cached_property
    def data(self) -> bytes:
        """A file that reads back as the very same pixels."""
        if isinstance(self.content, bytes):
            return self.content
        file = BytesIO()
        if self.content.dtype == np.uint8:
            pixels = self.content[..., 0] if self.content.shape[2] == 1 else self.content
            Image.fromarray(pixels).save(file, "PNG", compress_level=1)
        else:
            np.save(file, self.content, allow_pickle=False)
        return file.getvalue()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()
