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
        height, roughness: ``(1, H, W)`` as a shader would give them, if they are known.
        tilt: The mean angle of the normals from upright, in radians, if it is known.
    """

    color: Tensor
    weight: Tensor | None = None
    tileable: bool = False
    height: Tensor | None = None
    roughness: Tensor | None = None
    tilt: float | None = None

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

    def canvas(self, seed: int, **settings: float) -> Canvas:
        shared = {"seed": seed, "tileable": self.tileable}
        return Canvas(self.columns, self.rows, self.color.device, shared | settings)


def slopes(image: Tensor) -> Tensor:
    """The rise of ``(C, H, W)`` over one pixel to the right and up, ``(2 C, H, W)``."""
    down, right = torch.gradient(image, dim=(1, 2))
    return torch.cat([right, -down])


def halved(planes: Tensor) -> Tensor:
    """The means of 2 × 2 pixels. With its gradient, this is quicker than pooling."""
    rows, columns = (length // 2 for length in planes.shape[-2:])
    top, bottom = planes[..., : 2 * rows, : 2 * columns].unflatten(-2, (rows, 2)).unbind(-2)
    left, right = (top + bottom).unflatten(-1, (columns, 2)).unbind(-1)
    return torch.add(left, right).div_(4)
