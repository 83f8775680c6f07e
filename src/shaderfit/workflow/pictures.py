"""The pictures of a finished fit, and their comparison with the target. A large one is drawn in bands."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO

import torch
from torch import Tensor

from ..core.view import View
from ..export import alpha, relief
from ..fitting.model.lighting import centres
from ..fitting.problem import Problem, Solution
from ..fitting.target import MAP_OUTPUTS, Target
from ..fitting.verdict import FLAT
from ..io.images import encode_png
from ..io.images.png import PngWriter

# A picture of more pixels than this is kept in 8 bits, unless the user asks for it.
_LARGE = 1 << 22
_BAND_SAMPLES = 1 << 21
# Enough samples to time a shader by.
_PROBE_SAMPLES = 1 << 17


@dataclass(frozen=True)
class Error:
    """The mean squared error of one map, and that of the best flat colour."""

    mse: float
    variance: float

    @property
    def flat(self) -> bool:
        return self.variance <= FLAT

    @property
    def explained(self) -> float:
        return 0.0 if self.flat else 1 - self.mse / self.variance


@dataclass(frozen=True)
class Comparison:
    """Every pixel of a fit against the target's, as a screen shows them.

    Attributes:
        errors: For ``"color"`` and each other map of the target. Normals are compared as stored, from 0 to 1.
        nan: The share of the pixels at which the shader's colour is NaN.
        translucent: Whether the shader's alpha is below 1 anywhere.
    """

    errors: dict[str, Error]
    nan: float
    translucent: bool


class Pictures:
    """A solution at its target's size. Nothing is drawn until it is asked for."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self._problem, self._target, self._solution = problem, problem.target, solution
        self._levels: list[Tensor] = []

    @property
    def large(self) -> bool:
        return self._target.width * self._target.height > _LARGE

    @cached_property
    def image(self) -> Tensor:
        return self._solution.image(self._problem, *self._target.size)

    @cached_property
    def depth(self) -> float:
        values = self._solution.values(self._problem.space)
        return float(self._solution.shader.engine.depth(values, self._target.size))

    def compare(self) -> Comparison:
        target = self._target
        nan, translucent, levels = 0, False, []

        def watched() -> Iterator[Tensor]:
            nonlocal nan, translucent
            for band in self._colors():
                nan += int(band[:3].isnan().any(0).sum())
                translucent |= alpha.is_translucent(band)
                if self.large:
                    levels.append(_quantised(band))
                yield band

        errors = {"color": _error(target, watched())} if target.colored else {}
        errors |= {name: _error(target.plane(name), self._map(name)) for name in target.maps}
        self._levels = levels
        return Comparison(errors, nan / (target.width * target.height), translucent)

    def png(self) -> bytes:
        if not self.large and not alpha.is_translucent(self.image):
            return encode_png(self.image)
        levels = self._levels or [_quantised(band) for band in self._colors()]
        channels = 3 if all(band[3].min() == 255 for band in levels) else 4
        if channels == 4 and self._solution.samples > 1:
            levels = [_quantised(band) for band in self._lit_bands(straight=True)]
        file = BytesIO()
        writer = PngWriter(file, self._target.size, channels, 8)
        for band in levels:
            writer.add(band[:channels] / 255)
        writer.finish()
        return file.getvalue()

    def affordable_samples(self, seconds: float) -> int:
        """The solution's antialiasing, or less where drawing it would take longer than this."""
        pixels, most = self._target.width * self._target.height, self._solution.samples
        if most == 1 or seconds == math.inf or pixels * most**2 <= _BAND_SAMPLES:
            return most
        values = self._solution.values(self._problem.space)
        field, view = self._solution.shader.engine.bind(values, *self._target.size, most, "color", "auto")
        bands = view.bands(_PROBE_SAMPLES)
        probe, took = bands[len(bands) // 2], []
        for _ in range(2):  # The first may compile.
            began = time.monotonic()
            field.shade(*probe.positions()).cpu()
            took.append(time.monotonic() - began)
        whole = min(took) * view.rows / probe.rows
        return next((n for n in range(most, 1, -1) if whole * (n / most) ** 2 <= seconds), 1)

    def _colors(self) -> Iterator[Tensor]:
        """``image`` as ``(4, rows, W)`` from the top down."""
        return self._lit_bands() if self.large else iter([self.image])

    def _lit_bands(self, straight: bool = False) -> Iterator[Tensor]:
        for part, band in self._bands("color", straight=straight):
            yield torch.cat([band[:3] * self._gain(part), band[3:]])

    def _map(self, name: str) -> Iterator[Tensor]:
        for _, band in self._bands(MAP_OUTPUTS[name], margin=int(name == "normal")):
            yield normal_map(band, self.depth * self._target.height) if name == "normal" else band

    def _bands(self, output: str, margin: int = 0, straight: bool = False) -> Iterator[tuple[View, Tensor]]:
        solution = self._solution
        values = solution.values(self._problem.space)
        field, view = solution.shader.engine.bind(
            values, *self._target.size, solution.samples, output, "auto"
        )
        for part in view.bands(_BAND_SAMPLES):
            x, y = replace(part, margin=margin).positions()
            with torch.no_grad():
                band = (alpha.shade(field, x, y) if straight else field.shade(x, y))[0]
            yield part, band

    def _gain(self, part: View) -> Tensor | float:
        if self._solution.lighting is None:
            return 1.0
        x, y = centres(self._target.image)
        return self._solution.lighting.at(x, y[part.top : part.bottom])


def normal_map(height: Tensor, scale: float) -> Tensor:
    """As exported maps have it, of heights with a margin of one pixel, where 1 is ``scale`` pixels."""
    return 0.5 + 0.5 * relief.normals(height.nan_to_num(0, 0, 0) * scale)


def _quantised(band: Tensor) -> Tensor:
    return band.nan_to_num().clamp_(0, 1).mul_(255).round_().to("cpu", torch.uint8)


def _error(target: Target, bands: Iterator[Tensor]) -> Error:
    missed = spread = total = 0.0
    top = 0
    for band in bands:
        part = target.region(slice(top, top := top + band.shape[1]))
        weight = torch.ones_like(band[0]) if part.weight is None else part.weight[0]
        missed += float((part.squares(target.shown(band)) * weight).sum())
        spread += float((part.squares(target.flat) * weight).sum())
        total += float(weight.sum())
    return Error(missed / total, spread / total)
