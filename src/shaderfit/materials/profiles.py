"""The relief that all the pieces of a weave, a roof or a corrugated sheet share, however soft the light."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .model import Motif, Sum
from .picture import Picture
from .planes import motif_cover
from .structures import Layout

# A cloth's repeat that is larger than this many pixels is a pattern in its colours, and no threads.
_THREADS = 24.0
# Soft light hides at most this factor of the tilt, so a faint pattern stays nearly flat.
_HIDDEN = 2.5
# The slope at which each roof tile lies on the one below it.
_LAP = 0.13


def is_moulded(picture: Picture, layout: Layout) -> bool:
    """Whether its kind says that what repeats in its lightness is a shape."""
    return picture.form == "corrugated" or (picture.form == "woven" and min(layout.size) < _THREADS)


def is_checked(picture: Picture, layout: Layout) -> bool:
    """Whether it is cloth with lines that cross, as a tartan's do. Ribs run only one way."""
    is_cloth = picture.kind is not None and picture.kind.is_dyed
    return is_cloth and min(layout.size) >= _THREADS and math.isfinite(max(layout.size))


def profile_of(picture: Picture, layout: Layout, shapes: Sequence[Motif]) -> Sum:
    """Of located pieces. ``shapes`` holds the motif of the estimated height, if that has one."""
    assert layout.found is not None
    if picture.kind is None or "height" in picture.given:
        return Sum()
    if picture.form == "lapped":
        return _lap(layout.found["form"][:2]) * (100 / picture.rows)
    if not (shapes and is_moulded(picture, layout)):
        return Sum()
    (motif,) = shapes
    tilt = picture.tilt if picture.is_sunny else min(picture.kind.usual_tilt, _HIDDEN * picture.tilt)
    cover = motif_cover(motif, layout.found["positions"][:2]) - motif.cover
    # From pixel to pixel, since a slope over two would miss the finest threads.
    rise = float(torch.hypot(cover.diff(dim=0)[:, 1:], cover.diff(dim=1)[1:]).mean()) + 1e-6
    way = float((cover * picture.maps.height[0])[picture.shown].sum())
    return Sum({f"{motif.name}.y": math.copysign(math.tan(tilt) / rise * 100 / picture.rows, way)})


def _lap(place: Tensor) -> Sum:
    """In pixels. Each tile rises towards the bottom of the picture."""
    down = place.diff(dim=1).flatten(1).median(1).values
    weights = _LAP * down / (down @ down + 1e-9)
    return Sum(dict(zip(("form.x", "form.y"), weights.tolist(), strict=True)))
