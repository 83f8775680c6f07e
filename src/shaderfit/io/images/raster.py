"""What a decoder hands over, and its way to RGBA floats."""

from dataclasses import dataclass, replace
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
        pixels = self.upright().pixels
        height, width, channels = pixels.shape
        colors = 3 if channels >= 3 else 1
        to_srgb = self._converter() if convert else None
        image = np.empty((4, height, width), np.float32)
        # In strips, so that a huge photograph needs little more memory than its result.
        rows = max(1, STRIP_PIXELS // width)
        for top in range(0, height, rows):
            strip = pixels[top : top + rows].astype(np.float32)
            strip /= white(pixels)
            color = strip[..., :colors]
            alpha = strip[..., colors:] if channels > colors else np.ones((1, 1, 1), np.float32)
            if self.premultiplied:
                np.divide(color, alpha, out=color, where=alpha > 0)
            image[:3, top : top + rows] = np.moveaxis(to_srgb(color) if to_srgb else color, -1, 0)
            image[3, top : top + rows] = alpha[..., 0]
        return image

    def plain(self, convert: bool = True) -> NDArray[Any]:
        """``(H, W, 1, 3 or 4)`` as ``to_rgba`` gives them, so that they need no metadata, at their depth."""
        pixels = self.upright().pixels
        channels = 4 if pixels.shape[2] == 2 else pixels.shape[2]
        is_plain = pixels.dtype in (np.uint8, np.uint16, np.float32) and channels == pixels.shape[2]
        if is_plain and not self.premultiplied and not (convert and self._converter()):
            return pixels
        return at_depth(self.to_rgba(convert)[:channels], pixels.dtype)

    def upright(self) -> Raster:
        pixels = self.pixels.swapaxes(0, 1) if self.orientation in (5, 6, 7, 8) else self.pixels
        pixels = pixels[:, ::-1] if self.orientation in (2, 3, 6, 7) else pixels
        return replace(
            self, pixels=pixels[::-1] if self.orientation in (3, 4, 7, 8) else pixels, orientation=1
        )

    def _converter(self) -> icc.Converter | None:
        colors = 3 if self.pixels.shape[2] >= 3 else 1
        if self.pixels.dtype.kind == "f":
            return None
        if self.profile:
            return icc.converter(self.profile, colors)
        return icc.gamut_converter(self.gamut, self.curve, colors)


def white(pixels: NDArray[Any]) -> int:
    return np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1


def at_depth(planes: NDArray[Any], like: np.dtype[Any]) -> NDArray[Any]:
    """Floats ``(C, H, W)`` as ``(H, W, C)`` of 8 or 16 bits, or else of floats, as ``like`` has."""
    pixels = np.moveaxis(planes, 0, -1)
    if like.kind == "f" or like.itemsize > 2:
        return pixels
    return np.asarray(np.rint(pixels * (256**like.itemsize - 1)), f"u{like.itemsize}")


def check_size(name: object, width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ShaderfitError(f"{name} is empty: it is {width} × {height} pixels")
    if width * height > MAX_PIXELS:
        raise ShaderfitError(
            f"{name} is too large: {width} × {height} pixels "
            f"is past the limit of {MAX_PIXELS // 10**6} megapixels"
        )
