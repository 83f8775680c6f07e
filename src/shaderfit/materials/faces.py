"""The relief of laid pieces' faces, which their joints and their differences in colour say nothing of."""

import torch
from torch import Tensor

from .picture import Picture
from .pieces import Pieces
from .priors import inner
from .regressing import Splitter
from .shading import evidence_of, height_from

# Pieces are too small to have faces if these take less of the picture.
_SMALLEST = 0.15
# In scans, faces that seem gentler than this tilt were made smooth, and have down to this share of it.
_RUGGED, _DRESSED = 0.2, 0.45
# A piece this many times as long as wide is a board. Its grain is mostly colour, so it has this share.
_BOARD, _PLANED = 5.0, 0.35


def face_height(picture: Picture, pieces: Pieces | None, split: Splitter) -> Tensor | None:
    """``(1, H, W)``, from the faces' own contrast. ``None`` if there are none to see, or a map shows them."""
    if pieces is None or pieces.joints is None or not pieces.layout.located or "height" in picture.given:
        return None
    if (weight := inner(1.0 * pieces.faces)).mean() < _SMALLEST:
        return None
    where, layout = weight > 0, pieces.layout
    color = torch.stack([plane[where].mean() + split(plane, where).rest for plane in picture.even]).clamp(
        0, 1
    )
    tilt = picture.tilt * min(evidence_of(color).tilt / (evidence_of(picture.even).tilt + 1e-4), 1.0)
    boards = layout.size[0] > _BOARD * layout.size[1]
    tilt *= _PLANED if boards else min(max(tilt / _RUGGED, _DRESSED), 1.0)
    return height_from(color, picture.light, tilt) / picture.rows
