"""The size and depth of an exported picture."""

import math

from ..core.errors import ShaderfitError
from ..shader.engine import whole

LARGEST = 16384


def picture_size(width: int | None, height: int | None, aspect: float | None, longer: int) -> tuple[int, int]:
    """Fill in what is missing from the aspect ratio; with neither, the longer side is ``longer``."""
    aspect = aspect or 1.0
    height = None if height is None else whole("height", height, 1)
    if width is None:
        width = max(1, round(height * aspect if height else longer * min(aspect, 1)))
        height = height or max(1, round(longer / max(aspect, 1)))
    width = whole("width", width, 1)
    height = height or max(1, round(width / aspect))
    if max(width, height) > LARGEST:
        raise ShaderfitError(f"{width} × {height} is too large: the limit is {LARGEST:,} pixels a side")
    return width, height


def relief_depth(depth: object) -> float:
    """Check how far a height of 1 stands above a height of 0."""
    if not isinstance(depth, int | float) or not math.isfinite(depth):
        raise ShaderfitError(f"depth must be a finite number, not {depth!r}")
    return float(depth)
