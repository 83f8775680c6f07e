"""What a decoder hands over, and its way to RGBA floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ShaderfitError
from . import icc

MAX_PIXELS = 160_000_000

STRIP_PIXELS = 1 << 20


@dataclass(frozen=True)
class Raster:
    """Pixels as a file stores them.

    Attributes:
        pixels: ``(H, W, C)`` grey, grey and alpha, RGB or RGBA; bool, unsigned or float.
        orientation: The EXIF orientation, 1 to 8.
        profile: An ICC profile that has yet to be applied.
        premultiplied: The colours have been multiplied by alpha.
        gamut, curve: Where there is no profile, the ITU-T H.273 numbers of the primaries and the curve.
    """

    pixels: NDArray[Any]
    orientation: int = 1
    profile: bytes | None = None
    premultiplied: bool = False
    gamut: int = icc.SRGB
    curve: int = icc.SRGB_CURVE

    def to_rgba(self, convert: bool = True) -> NDArray[np.float32]:
        """Return ``(4, H, W)``: upright, in sRGB if ``convert``, with straight alpha."""
        pixels = _upright(self.pixels, self.orientation)
        height, width, channels = pixels.shape
        colors = 3 if channels >= 3 else 1
        white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
        to_srgb = self._converter(colors) if convert and pixels.dtype.kind != "f" else None
        image = np.empty((4, height, width), np.float32)
        # In strips, so that a huge photograph needs little more memory than its result.
        rows = max(1, STRIP_PIXELS // width)
        for top in range(0, height, rows):
            strip = pixels[top : top + rows].astype(np.float32)
            strip /= white
            color = strip[..., :colors]
            alpha = strip[..., colors:] if channels > colors else np.ones((1, 1, 1), np.float32)
            if self.premultiplied:
                np.divide(color, alpha, out=color, where=alpha > 0)
            image[:3, top : top + rows] = np.moveaxis(to_srgb(color) if to_srgb else color, -1, 0)
            image[3, top : top + rows] = alpha[..., 0]
        return image

    def _converter(self, colors: int) -> icc.Converter | None:
        return (
            icc.converter(self.profile, colors)
            if self.profile
            else icc.gamut_converter(self.gamut, self.curve, colors)
        )


def check_size(name: object, width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ShaderfitError(f"{name} is empty: it is {width} × {height} pixels")
    if width * height > MAX_PIXELS:
        raise ShaderfitError(
            f"{name} is too large: {width} × {height} pixels "
            f"is past the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels
