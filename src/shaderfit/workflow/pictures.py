"""The pictures of a finished fit. A large one is drawn in bands, and only when it is asked for."""

from collections.abc import Iterator
from functools import cached_property
from io import BytesIO

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.problem import Problem, Solution
from ..fitting.target import area_resize
from ..io.images import encode_png
from ..io.images.png import PngWriter

# A picture of more pixels than this is not kept whole, unless the user asks for it.
_LARGE = 1 << 22
_BAND_SAMPLES = 1 << 21
# compare.png reduces a larger target to this many pixels a side.
_COMPARE_SIDE = 1024
_GUTTER = 8
_GAIN_SIDE = 513


class Pictures:
    """A solution at its target's size."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self._problem, self._target, self._solution = problem, problem.target, solution
        self._large = self._target.width * self._target.height > _LARGE
        self._mse: float | None = None
        if not self._large:
            # Now, since the caller may go on to change the tensor that the target shares.
            self._mse = float(self._target.mse(self.image))

    @cached_property
    def image(self) -> Tensor:
        return self._solution.image(self._problem, *self._target.size)

    @property
    def mse(self) -> float:
        if self._mse is None:
            for _ in self._bands():
                pass
        assert self._mse is not None
        return self._mse

    def png(self) -> bytes:
        if not self._large:
            return encode_png(self.image)
        opaque = bool((self._solution.image(self._problem, 256, 256)[3] >= 254.5 / 255).all())
        file, channels = BytesIO(), 3 if opaque else 4
        writer = PngWriter(file, self._target.size, channels, 8)
        for band in self._bands():
            writer.add(band[:channels].cpu())
        writer.finish()
        return file.getvalue()

    def comparison(self) -> Tensor:
        """The target, the fit and their absolute difference, side by side. Hidden pixels are grey."""
        target = self._target.reduced(_COMPARE_SIDE)
        if self._large:
            image = self._solution.image(self._problem, target.width, target.height)[:3].nan_to_num()
        else:
            image = area_resize(self.image[:3].nan_to_num(), target.width, target.height)
        shown = 1.0 if target.weight is None else target.weight / target.weight.max()
        gutter = image.new_ones(3, target.height, _GUTTER)
        wanted = 0.5 + (target.image - 0.5) * shown
        return torch.cat([wanted, gutter, image, gutter, (image - target.image).abs() * shown], 2)

    def _bands(self) -> Iterator[Tensor]:
        """``image`` as ``(4, rows, W)`` from the top down. The error is summed on the way."""
        solution, target = self._solution, self._target
        values = solution.values(self._problem.space)
        field, view = solution.shader._bind(values, *target.size, solution.samples, "color", "auto")
        error = total = 0.0
        for part in view.bands(_BAND_SAMPLES):
            with torch.no_grad():
                band = field.shade(*part.positions())[0]
                band = torch.cat([band[:3] * self._gain(part.top, part.bottom), band[3:]])
            rows = slice(part.top, part.bottom)
            squares = (band[:3] - target.image[:, rows]).square_().mean(0)
            weight = torch.ones_like(squares) if target.weight is None else target.weight[0, rows]
            error, total = error + float((squares * weight).sum()), total + float(weight.sum())
            yield band
        self._mse = error / total

    def _gain(self, top: int, bottom: int) -> Tensor | float:
        """The lighting of some rows. It is smooth, so a small copy of it is interpolated."""
        if self._solution.lighting is None:
            return 1.0
        image, (width, height) = self._target.image, self._target.size
        x = (torch.arange(width).to(image) + 0.5) * (2 / width) - 1
        y = (torch.arange(top, bottom).to(image) + 0.5) * (2 / height) - 1
        grid = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)[None]
        return functional.grid_sample(self._small_gain, grid, padding_mode="border", align_corners=False)[0]

    @cached_property
    def _small_gain(self) -> Tensor:
        assert self._solution.lighting is not None
        return self._solution.lighting.apply(self._target.image.new_ones(1, 3, _GAIN_SIDE, _GAIN_SIDE))
