"""Where a picture's samples lie."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

# The search for edges stops this far short of the border, where a repeating pattern often has a boundary.
INSET = 1 / 128


@dataclass(frozen=True)
class View:
    """Rows ``top`` to ``bottom`` of a picture, with ``samples`` × ``samples`` points in each pixel.

    ``margin`` adds that many pixels on every side, outside the picture.
    """

    width: int
    height: int
    samples: int
    top: int
    bottom: int
    dtype: torch.dtype
    device: torch.device
    margin: int = 0

    @property
    def columns(self) -> int:
        return self.width + 2 * self.margin

    @property
    def rows(self) -> int:
        return self.bottom - self.top + 2 * self.margin

    @property
    def numbers(self) -> tuple[int, ...]:
        return self.width, self.height, self.samples, self.top, self.bottom, self.margin

    def bands(self, most_samples: int) -> list[View]:
        """Split it into bands of rows, which bounds the memory that each needs."""
        rows = max(1, most_samples // (self.columns * self.samples**2))
        if rows >= self.rows:
            return [self]
        tops = range(self.top, self.bottom, rows)
        return [replace(self, top=top, bottom=min(top + rows, self.bottom)) for top in tops]

    def _line(self, first: int, pixels: int, beyond: int = 0) -> Tensor:
        """The centres of the samples of some pixels, and of ``beyond`` more samples at each end."""
        n = self.samples
        start, stop = first * n - beyond + 0.5, (first + pixels) * n + beyond
        line = torch.arange(start, stop, dtype=self.dtype, device=self.device)
        return line / n if n > 1 else line

    def positions(self) -> tuple[Tensor, Tensor]:
        """``gl_FragCoord``'s x as (1, S, 1, W) and y as (1, S, H, 1), top row first."""
        n = self.samples
        x = self._line(-self.margin, self.columns)
        y = self.height - self._line(self.top - self.margin, self.rows)
        if n == 1:
            return x.view(1, 1, 1, -1), y.view(1, 1, -1, 1)
        x, y = x.view(-1, n).T.repeat(n, 1), y.view(-1, n).T.repeat_interleave(n, 0)
        return x.view(1, n * n, 1, -1), y.view(1, n * n, -1, 1)

    def lattice(self) -> tuple[Tensor, Tensor]:
        """The x and y of every sample as 1-D, with the next sample or else the border added at each end."""
        low = INSET / self.samples - self.margin
        x = self._line(-self.margin, self.columns, 1).clamp(low, self.width - low)
        y = self._line(self.top - self.margin, self.rows, 1).clamp(low, self.height - low)
        return x, self.height - y
