"""The colour tags of ITU-T H.273, which HEIC, AVIF and PNG carry in place of a profile."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import ShaderfitError
from .png import SIGNATURE
from .raster import Raster

# PQ and HLG. Read as sRGB, such a picture would be grey and dull.
_HDR_CURVES = (16, 18)
_UNSPECIFIED = 2

Tags = tuple[int, int]  # The numbers of the primaries and of the curve.


def tagged(raster: Raster, tags: Tags | None, name: object) -> Raster:
    if tags is None:
        return raster
    if tags[1] in _HDR_CURVES:
        raise ShaderfitError(f"{name} is encoded for HDR screens (PQ or HLG); export it as sRGB first")
    return replace(raster, gamut=tags[0], curve=tags[1])


def of_png(data: bytes) -> Tags | None:
    """From the cICP chunk, which outranks a profile."""
    start = len(SIGNATURE)
    while start + 10 <= len(data):
        length, kind, primaries, curve = struct.unpack_from(">I4sBB", data, start)
        if kind == b"cICP" and length == 4 and primaries != _UNSPECIFIED:
            return primaries, curve
        start += length + 12
    return None


def of_avif(data: bytes) -> Tags | None:
    """From the first nclx property. Those of alpha planes and gain maps come later."""
    boxes = memoryview(data)
    # The box "meta" begins with four bytes of version and flags.
    for wanted, skipped in ((b"meta", 4), (b"iprp", 0), (b"ipco", 0)):
        boxes = next((body[skipped:] for kind, body in _boxes(boxes) if kind == wanted), boxes[:0])
    for kind, body in _boxes(boxes):
        if kind == b"colr" and bytes(body[:4]) == b"nclx" and len(body) >= 8:
            primaries, curve = struct.unpack_from(">HH", body, 4)
            return primaries, curve
    return None


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        length, kind = struct.unpack_from(">I4s", data)
        if length < 8:
            return
        yield kind, data[8:length]
        data = data[length:]
