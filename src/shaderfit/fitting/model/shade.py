"""The shadow that things outside a photograph cast on it, such as a tree or the photographer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..target import sample_at


@dataclass(frozen=True)
class Shade:
    """Attributes:
    cover: Coarse rows over the picture, the top one first, with a byte for how shaded each place is.
    lit, dark: The logs of the gains on sRGB values where that is 0 and 255.
    """

    cover: tuple[bytes, ...]
    lit: tuple[float, ...]
    dark: tuple[float, ...]

    def at(self, x: Tensor, y: Tensor) -> Tensor:
        """The gain ``(3, H, W)`` at a row of x and a column of y, which run from -1 to 1 with y up."""
        grid = torch.tensor([list(row) for row in self.cover], dtype=torch.float32, device="cpu") / 255
        cover = sample_at(grid[None].to(x), torch.stack([x + 0 * y, 0 * x - y], -1))
        lit, dark = (x.new_tensor(logs)[:, None, None] for logs in (self.lit, self.dark))
        return (lit + cover * (dark - lit)).exp()

    def to_json(self) -> dict[str, Any]:
        return {"lit": list(self.lit), "dark": list(self.dark), "cover": [row.hex() for row in self.cover]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Shade:
        cover = tuple(map(bytes.fromhex, data["cover"]))
        lit, dark = (tuple(map(float, data[name])) for name in ("lit", "dark"))
        if len(set(map(len, cover))) != 1 or not cover[0] or (len(lit), len(dark)) != (3, 3):
            raise ValueError("a shade needs rows of one length, and two gains of three numbers")
        return cls(cover, lit, dark)
