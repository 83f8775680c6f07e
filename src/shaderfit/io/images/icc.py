"""ICC profiles and wide gamuts to sRGB.

Pillow's Little CMS works in 8 bits, which would crush the shadows of a linear 16-bit file. So profiles made
of curves and a matrix, as nearly all RGB profiles are, are applied here in floats. Little CMS takes the rest.
"""

import struct
from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

Floats = NDArray[np.float32]
Converter = Callable[[Floats], Floats]

# sRGB's primaries as columns, in the connection space: XYZ adapted to D50.
_SRGB_TO_XYZ = np.array(
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
)

# The chromaticities of sRGB, BT.2020 and Display P3, under the numbers that a HEIC names them by.
SRGB = 1
_PRIMARIES = {
    SRGB: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
# Curves that are plain powers, by their numbers. Viewers show those of video, such as BT.709's, as sRGB's.
SRGB_CURVE = 13
_POWERS = {4: 2.2, 5: 2.8, 8: 1.0}
_D65 = (0.3127, 0.329)

_LEVELS = np.linspace(0.0, 1.0, 65536)


def converter(profile: bytes, colors: int) -> Converter | None:
    """Return the function from ``(H, W, colors)`` in [0, 1] to sRGB, or None where there is nothing to do.

    A profile that is damaged, or is for another colour space than the pixels', is ignored, as viewers do.
    """
    if profile[16:20] != (b"RGB " if colors == 3 else b"GRAY"):
        return None
    try:
        tags = _tags(profile)
        if b"A2B0" in tags or b"A2B1" in tags or profile[20:24] != b"XYZ ":
            return _through_tables(profile, "RGB" if colors == 3 else "L")
        names = (b"rTRC", b"gTRC", b"bTRC") if colors == 3 else (b"kTRC",)
        curves = np.stack([_curve(tags[name]) for name in names]).astype(np.float32)
        matrix = np.eye(1)
        if colors == 3:
            primaries = [_fixed(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
            matrix = np.linalg.solve(_SRGB_TO_XYZ, np.transpose(primaries))
    except KeyError, ValueError, struct.error:
        return None

    # The many editions of the sRGB profile differ by rounding; their pixels pass unchanged.
    is_srgb_curve = np.abs(encode(curves[:, ::257]) - _LEVELS[::257]).max() < 1 / 255
    if is_srgb_curve and np.abs(matrix - np.eye(colors)).max() < 2e-3:
        return None
    return _through_matrix(curves, matrix)


def gamut_converter(gamut: int, curve: int, colors: int) -> Converter | None:
    """The same for pixels that have the primaries and the curve of these ITU-T H.273 numbers."""
    wide = gamut != SRGB and gamut in _PRIMARIES and colors == 3
    if curve in _POWERS:
        linear = _LEVELS ** _POWERS[curve]
    elif wide:
        linear = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
    else:
        return None
    matrix = np.linalg.solve(_to_xyz(SRGB), _to_xyz(gamut)) if wide else np.eye(colors)
    return _through_matrix(np.tile(linear, (colors, 1)).astype(np.float32), matrix)


def _to_xyz(gamut: int) -> NDArray[Any]:
    *primaries, white = ([x / y, 1, (1 - x - y) / y] for x, y in (*_PRIMARIES[gamut], _D65))
    columns = np.transpose(primaries)
    return np.asarray(columns * np.linalg.solve(columns, white))


def _through_matrix(curves: Floats, matrix: NDArray[Any]) -> Converter:
    def convert(color: Floats) -> Floats:
        levels = np.rint(np.clip(color, 0, 1) * 65535).astype(np.uint16)
        linear = [curve[levels[..., channel]] for channel, curve in enumerate(curves)]
        mixed = [
            sum(float(weight) * plane for weight, plane in zip(row, linear, strict=True)) for row in matrix
        ]
        return encode(np.stack(mixed, axis=-1))

    return convert


def srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Little CMS's transform from an 8-bit Pillow mode to sRGB, or None if the profile does not suit it."""
    try:
        return ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
        )
    except ImageCms.PyCMSError, OSError:
        return None


def _through_tables(profile: bytes, mode: str) -> Converter | None:
    transform = srgb_transform(profile, mode)
    if transform is None:
        return None

    def convert(color: Floats) -> Floats:
        levels = np.rint(np.clip(color, 0, 1) * 255).astype(np.uint8)
        source = Image.frombytes(mode, (color.shape[1], color.shape[0]), levels.tobytes())
        return np.asarray(transform.apply(source), np.float32) / np.float32(255)

    return convert


def _tags(profile: bytes) -> dict[bytes, bytes]:
    (count,) = struct.unpack_from(">I", profile, 128)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(min(count, 256)))
    return {name: profile[start : start + length] for name, start, length in entries}


def _fixed(tag: bytes, start: int, count: int) -> list[float]:
    return [value / 65536 for value in struct.unpack_from(f">{count}i", tag, start)]


def _curve(tag: bytes) -> NDArray[np.float64]:
    """The linear light of each 16-bit level, from a ``curv`` or ``para`` tag."""
    if tag[:4] == b"curv":
        (count,) = struct.unpack_from(">I", tag, 8)
        table = np.frombuffer(tag, ">u2", count, 12)
        if count < 2:
            gamma = int(table[0]) / 256 if count else 1.0
            return np.asarray(_LEVELS**gamma)
        return np.asarray(np.interp(_LEVELS, np.linspace(0, 1, count), table / 65535))
    if tag[:4] != b"para":
        raise ValueError("not a curve")
    (kind,) = struct.unpack_from(">H", tag, 8)
    given = _fixed(tag, 12, {0: 1, 1: 3, 2: 4, 3: 5, 4: 7}[kind])
    gamma, a, b, c, d, e, f = given + [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0][len(given) :]
    power = (a * _LEVELS + b).clip(0) ** gamma
    return np.asarray(power + c if kind < 3 else np.where(d <= _LEVELS, power + e, c * _LEVELS + f))


def encode(linear: Floats) -> Floats:
    """sRGB's transfer function; colours outside its gamut are clipped."""
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
