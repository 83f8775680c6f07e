"""PNG files written a band of rows at a time, since a 16,384² map does not fit in memory as floats."""

import struct
import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from torch import Tensor

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_FILTER_UP = 2


class PngWriter:
    """Takes bands ``(C, rows, W)`` from the top down, with values from 0 to 1."""

    def __init__(self, file: BinaryIO, size: Iterable[int], channels: int, bits: int) -> None:
        self._file, self._bits = file, bits
        self._deflate = zlib.compressobj(3)
        self._above: np.ndarray | None = None
        file.write(b"\x89PNG\r\n\x1a\n")
        self._chunk(b"IHDR", struct.pack(">IIBBBBB", *size, bits, _COLOR_TYPES[channels], 0, 0, 0))

    def add(self, band: Tensor) -> None:
        levels = (band.nan_to_num().clamp(0, 1) * (2**self._bits - 1)).round().permute(1, 2, 0).numpy()
        rows = np.ascontiguousarray(levels, f">u{self._bits // 8}").view(np.uint8).reshape(len(levels), -1)
        above = np.zeros_like(rows[:1]) if self._above is None else self._above
        filtered = np.insert(np.diff(rows, axis=0, prepend=above), 0, _FILTER_UP, axis=1)
        self._above = rows[-1:]
        if data := self._deflate.compress(filtered.tobytes()):
            self._chunk(b"IDAT", data)

    def finish(self) -> None:
        self._chunk(b"IDAT", self._deflate.flush())
        self._chunk(b"IEND", b"")

    def _chunk(self, kind: bytes, data: bytes) -> None:
        self._file.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))
