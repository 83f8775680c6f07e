"""PNG's chunks, where Pillow falls short: it writes only whole pictures, and no 16-bit colour."""

import struct
import zlib
from collections.abc import Iterable
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import PngImagePlugin
from torch import Tensor

from .raster import STRIP_PIXELS

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_FILTER_UP = 2


def without_unreadable_notes(file: BinaryIO) -> BytesIO:
    """The file, less any text that would make Pillow refuse it, such as an editor's megabytes of history."""
    data, start, unreadable = file.read(), len(SIGNATURE), []
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + length + 12
        if kind in (b"tEXt", b"zTXt", b"iTXt") and not _is_readable(data[start:end]):
            unreadable += [start, end]
        start = end
    cuts = [0, *unreadable, len(data)]
    return BytesIO(b"".join(data[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)))


def _is_readable(chunk: bytes) -> bool:
    stream = PngImagePlugin.PngStream(BytesIO(chunk))
    try:
        kind, start, length = stream.read()
        stream.crc(kind, stream.call(kind, start, length))
    except SyntaxError, ValueError, OSError:
        return False
    return True


def levels(band: Tensor, bits: int) -> NDArray[Any]:
    """``(C, H, W)`` as unsigned ``(H, W, C)``, clipped. NaN is 0, as in GL's integer framebuffers."""
    scaled = band.nan_to_num().clamp_(0, 1).mul_(2**bits - 1).round_()
    return np.ascontiguousarray(scaled.permute(1, 2, 0).numpy(), f"u{bits // 8}")


class PngWriter:
    """Takes bands ``(C, rows, W)`` from the top down, with values from 0 to 1."""

    def __init__(
        self, file: BinaryIO, size: Iterable[int], channels: int, bits: int, quick: bool = False
    ) -> None:
        """``quick`` looks for no repeats but runs, which is about as good for a photograph's noise."""
        self._file, self._bits = file, bits
        width, height = size
        # Past four megapixels, the wait matters more than the last tenth of the file.
        level = 3 if width * height > 1 << 22 else 6
        self._deflate = zlib.compressobj(level, strategy=zlib.Z_RLE if quick else zlib.Z_DEFAULT_STRATEGY)
        self._above: np.ndarray | None = None
        file.write(SIGNATURE)
        self._chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, _COLOR_TYPES[channels], 0, 0, 0))

    def add(self, band: Tensor) -> None:
        self.add_levels(levels(band, self._bits))

    def add_levels(self, pixels: NDArray[Any]) -> None:
        """Rows ``(rows, W, C)`` of unsigned integers."""
        # In strips, because filtering makes several copies of what it is given.
        step = max(1, STRIP_PIXELS // pixels.shape[1])
        for top in range(0, len(pixels), step):
            self._add_strip(pixels[top : top + step])

    def _add_strip(self, pixels: NDArray[Any]) -> None:
        rows = (
            np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">"))
            .view(np.uint8)
            .reshape(len(pixels), -1)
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
