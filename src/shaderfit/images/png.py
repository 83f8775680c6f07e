"""PNG files written a band of rows at a time: Pillow needs the whole picture, and writes no 16-bit colour."""

import struct
import zlib
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_FILTER_UP = 2


def levels(band: Tensor, bits: int) -> NDArray[Any]:
    """``(C, H, W)`` as unsigned ``(H, W, C)``, clipped. NaN is 0, as when GL writes to an integer framebuffer."""
    scaled = band.nan_to_num().clamp_(0, 1).mul_(2**bits - 1).round_()
    return np.ascontiguousarray(scaled.permute(1, 2, 0).numpy(), f"u{bits // 8}")


class PngWriter:
    """Takes bands ``(C, rows, W)`` from the top down, with values from 0 to 1."""

    def __init__(self, file: BinaryIO, size: Iterable[int], channels: int, bits: int) -> None:
        self._file, self._bits = file, bits
        width, height = size
        # Past four megapixels, the wait matters more than the last tenth of the file.
        self._deflate = zlib.compressobj(3 if width * height > 1 << 22 else 6)
        self._above: np.ndarray | None = None
        file.write(b"\x89PNG\r\n\x1a\n")
        self._chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, _COLOR_TYPES[channels], 0, 0, 0))

    def add(self, band: Tensor) -> None:
        pixels = levels(band, self._bits)
        rows = (
            pixels.astype(pixels.dtype.newbyteorder(">"), copy=False).view(np.uint8).reshape(len(pixels), -1)
        )
        above = np.zeros_like(rows[:1]) if self._above is None else self._above
        filtered = np.insert(np.diff(rows, axis=0, prepend=above), 0, _FILTER_UP, axis=1)
        self._above = rows[-1:]
        if data := self._deflate.compress(filtered.tobytes()):
            self._chunk(b"IDAT", data)

    def finish(self) -> None:
        self._chunk(b"IDAT", self._deflate.flush())
        self._chunk(b"IEND", b"")

    def _chunk(self, kind: bytes, data: bytes) -> None:
        self._file.write(
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )
