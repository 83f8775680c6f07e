"""Finds a shadow that falls across a photograph, which would otherwise become a stain in the material.

Both are broad, grey and dark. So the darker parts are evened out, and a network says which of the two went.
"""

import math
from functools import cache

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.losses import fill_hidden
from ..fitting.losses.siglip import Siglip, embed_phrases
from ..fitting.model.lighting import Window
from ..fitting.model.shade import Shade
from ..fitting.target import Target, area_resize
from .spectrum import Array

# The side of a square with as many cells as a shade has, and that of the median which hides the joints.
_CELLS, _MEDIAN = 96, 5
# The pattern is what varies within this many cells. The second number holds the channels' weights together.
_PATTERN, _EVENLY = 2.0, 0.02
# The depths that a shadow has, as logs of sRGB. The sky lights it, so anything deeper is a hole or soot.
_FAINTEST, _DEEPEST = 0.15, 0.9
# Less of a picture than this, dark or light, is a part of its pattern.
_LEAST_SHARE = 0.04
# For each unit of that depth: the most that it differs in green, and the least and most that it is bluer.
_GREENEST, _BLUER = 0.2, (-0.25, 0.8)
# From this share in the shade, the camera is taken to have been set for the shade.
_MOSTLY = 0.6
_SHADOWS = (
    "a shadow cast on a surface",
    "dappled sunlight and shadows of leaves on a surface",
    "a surface half in sunlight and half in shade",
    "the shadow of a pole on a surface",
    "sunlight and shadow",
    "a texture with a shadow",
    "shadow",
    "shadows of a tree",
)
_OTHERS = "a surface", "a surface with dark stains"
# The weight of what evening takes away, beside how shadowed the picture looks.
_BY_CHANGE = 2.0


def find_shade(target: Target, siglip: Siglip) -> Shade | None:
    color = target.image.nan_to_num().clamp(0, 1)
    color = color if target.weight is None else fill_hidden(color, target.weight)
    if (shade := darker_parts(color)) is None:
        return None
    even = color / shade.at(*Window(target.width, target.height).centres(color))
    before, after = (_phrases() @ siglip.embed(each) for each in (color, even))
    (shadows, plain, _), (fewer, plainer, cleaner) = (
        (each[: len(_SHADOWS)].mean(), *each[len(_SHADOWS) :]) for each in (before, before - after)
    )
    return shade if shadows - plain + _BY_CHANGE * (fewer - (plainer + cleaner) / 2) > 0 else None


def darker_parts(color: Tensor) -> Shade | None:
    """The shadow that ``(3, H, W)`` has if it has one, unless its darker parts are too faint or coloured."""
    zoom = min(_CELLS / math.sqrt(color[0].numel()), 1.0)
    rows, columns = (max(round(zoom * length), 1) for length in color.shape[1:])
    logs = area_resize(color, columns, rows).add(0.01).log().cpu().numpy()
    level = ndimage.gaussian_filter(ndimage.median_filter(_plainest(logs), _MEDIAN), 0.5)
    dark = level < _parting(level)
    if not _LEAST_SHARE < dark.mean() < 1 - _LEAST_SHARE:
        return None
    low, high = (float(np.median(level[part])) for part in (dark, ~dark))
    red, green, blue = np.median(logs[:, dark], 1) - np.median(logs[:, ~dark], 1)
    depth = -float(red + green + blue) / 3
    if depth < _FAINTEST or abs(green - (red + blue) / 2) > _GREENEST * depth:
        return None
    if not _BLUER[0] < (blue - red) / depth < _BLUER[1]:
        return None

    # Where the two levels are well apart, what varies within each is the material's. Where they run into each
    # other, as under leaves, it is the shadow's.
    below, above = (1.48 * np.median(abs(level[part] - mid)) for part, mid in ((dark, low), (~dark, high)))
    kept = 1.2 * np.clip((high - low) / (below + above + 1e-6) - 2, -1, 1)
    top, bottom = high - kept * above, low + kept * below
    cover = np.clip((top - level) / (top - bottom), 0, 1)
    # Only the sky's blue is surely the light's. A redder shade may be rust that lies in it.
    tint = max(blue - red, 0) / depth * np.array([-0.5, 0, 0.5])
    fall = min(depth * max((top - bottom) / (high - low), 1.0), _DEEPEST) * (1 - tint)
    lit = fall * np.median(cover[dark if dark.mean() > _MOSTLY else ~dark])
    levels = (255 * cover).round().astype(np.uint8)
    return Shade(tuple(map(bytes, levels)), *(tuple(each.round(4).tolist()) for each in (lit, lit - fall)))


def _plainest(logs: Array) -> Array:
    """The mean of the channels that the pattern shows least in. Red bricks are as red as their mortar."""
    detail = (logs - ndimage.gaussian_filter(logs, _PATTERN, axes=(1, 2))).reshape(3, -1)
    spread = detail @ detail.T / detail.shape[1]
    weights = np.linalg.solve(spread + (_EVENLY * spread.trace() + 1e-6) * np.eye(3), np.ones(3))
    return np.tensordot(weights / weights.sum(), logs, 1)


def _parting(level: Array) -> float:
    """The value that best parts two classes (Otsu 1979)."""
    values = np.sort(level, None)
    counts = np.arange(1, len(values))
    excess = np.cumsum(values - values.mean(), dtype=np.float64)[:-1]
    return float(values[1 + np.argmax(excess**2 / (counts * counts[::-1]))])


@cache
def _phrases() -> Tensor:
    with torch.device("cpu"):
        return embed_phrases([*_SHADOWS, *_OTHERS])
