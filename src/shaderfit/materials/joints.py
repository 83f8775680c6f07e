"""What holds a material's joints in training, where no map shows their relief."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..fitting.model.lighting import Maps

# Joints that were seen also stay this many of the height's deviations down, clear of the faces' own bumps,
# unless that is more than the second number of times their least depth.
_DEVIATIONS, _AT_MOST = 1.5, 1.5
# Joints that cover fewer pixels of a window than this count for less.
_AMPLE = 50.0
# The weight of their excess in paleness, beside their shortfall in depth.
_PALENESS = 2.0


@dataclass(frozen=True)
class Joints:
    """Attributes:
    depth: The least that they lie below the faces, in heights of the picture. Marks could sink the faces.
    palest: The most that their albedo may be, over the faces'. Paler paint would cancel their shadow.
    seen: Whether they were found in the picture, and not guessed.
    """

    depth: float
    palest: float
    seen: bool

    def residuals(self, maps: Maps, share: Tensor) -> Tensor:
        """``share`` is theirs of each pixel."""
        inside, planes = share.detach(), torch.cat([maps.height, maps.color.mean(0, keepdim=True)])
        (top, face), (bottom, joint) = (
            (planes * each).sum((1, 2)) / (each.sum() + 1e-3) for each in (1 - inside, inside)
        )
        least = self.depth
        if self.seen:
            least = min(max(least, _DEVIATIONS * float(maps.height.detach().std())), _AT_MOST * least)
        excess = 1 - (top - bottom) / least, _PALENESS * (joint / face.clamp(min=0.02) / self.palest - 1)
        return torch.stack(excess).relu() * (inside.sum() / _AMPLE).clamp(max=1)
