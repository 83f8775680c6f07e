"""The target as the composer sees it."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from .expressions import Canvas
from .spectrum import Array, Bands


@dataclass(frozen=True, eq=False)
class Picture:
    """A level, evenly lit copy of the target at the working size.

    Attributes:
        color: ``(3, H, W)``, with the mean colour where it is hidden.
        weight: ``(1, H, W)``, or ``None`` where all pixels count.
        slopes: The rise of the height over one pixel to the right and up, ``(2, H, W)``, if it is known.
        height, roughness: ``(1, H, W)``, if they are known.
    """

    color: Tensor
    weight: Tensor | None = None
    tileable: bool = False
    slopes: Tensor | None = None
    height: Tensor | None = None
    roughness: Tensor | None = None

    @property
    def rows(self) -> int:
        return self.color.shape[1]

    @property
    def columns(self) -> int:
        return self.color.shape[2]

    @cached_property
    def shown(self) -> Tensor:
        """``(H, W)``, true where a pixel counts."""
        if self.weight is None:
            return torch.ones_like(self.color[0], dtype=torch.bool)
        return self.weight[0] >= 0.5 * self.weight.max()

    @cached_property
    def pixels(self) -> Tensor:
        """The colours that count, ``(3, N)``."""
        return self.color[:, self.shown]

    @cached_property
    def bands(self) -> Bands:
        return Bands(self.columns, self.rows)

    def evidence(self) -> Array:
        """The planes in which a structure may show: the colour, and the height with as much contrast."""
        planes = self.color
        if self.height is not None:
            fine = self.height - functional.avg_pool2d(self.height, 65, 1, 32, count_include_pad=False)
            planes = torch.cat(
                [planes, fine * (self.pixels.var(1).sum().sqrt() / fine.std().clamp(min=1e-6))]
            )
        return planes.cpu().double().numpy()

    def canvas(self, seed: int) -> Canvas:
        return Canvas(self.columns, self.rows, self.color.device, {"seed": seed, "tileable": self.tileable})
