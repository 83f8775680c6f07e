"""The pictures of a finished fit, and their comparison with the target. A large one is drawn in bands."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core import relief
from ..export import alpha
from ..fitting.model.lighting import Window
from ..fitting.problem import Problem, Solution
from ..fitting.target import MAP_OUTPUTS, Target, area_resize
from ..fitting.verdict import FLAT
from ..io.images import encode_png
from ..io.images.png import PngWriter, levels

# A picture of more pixels than this is kept in 8 bits, unless the user asks for it.
_LARGE = 1 << 22
_BAND_SAMPLES = 1 << 21
# Enough samples to time a shader by, and to be one of many bands that stand for a picture.
_PROBE_SAMPLES = 1 << 17
# What comparing and saving a million pixels takes, besides drawing them.
_SECONDS_PER_MEGAPIXEL = 0.15
# The side of render.png where there is no time for all of it.
_QUICK_SIDE = 1024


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
class Errors:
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
    """A solution at its target's size. Nothing is drawn until it is asked for.

    Attributes:
        stride: If over 1, only one band in so many is compared, and the picture is saved reduced.
    """

    def __init__(self, problem: Problem, solution: Solution, stride: int = 1) -> None:
        self._problem, self._target, self.solution, self.stride = problem, problem.target, solution, stride
        self._values = solution.values(problem.space)
        self._levels: list[NDArray[np.uint8]] = []
        self._reduced: dict[tuple[int, int], Tensor] = {}

    @classmethod
    def within(cls, seconds: float, problem: Problem, solution: Solution) -> Pictures:
        """With less antialiasing, or then fewer pixels, where they would take longer than this."""
        pixels, most = math.prod(problem.target.size), solution.samples
        if seconds == math.inf or pixels * most**2 <= _BAND_SAMPLES:
            return cls(problem, solution)
        values, shaded = (
            solution.values(problem.space),
            solution.lighting is not None and solution.lighting.shades,
        )
        output = solution.shader.outputs if shaded else "color"
        field, view = solution.shader.engine.bind(values, *problem.target.size, most, output, "auto")
        bands = view.bands(_PROBE_SAMPLES)
        probe, took = bands[len(bands) // 2], []
        for _ in range(2):  # The first may compile.
            began = time.monotonic()
            field.shade(*probe.positions()).cpu()
            took.append(time.monotonic() - began)
        each, rest = (
            min(took) * view.rows / probe.rows / most**2,
            _SECONDS_PER_MEGAPIXEL * (1 + 2 * shaded) * pixels / 1e6,
        )
        if each + rest > seconds and pixels > _BAND_SAMPLES:
            # A mask may leave so little that few bands would meet it.
            weight = problem.target.weight
            shown = 1.0 if weight is None else float((weight.amax(2) > 0).float().mean())
            return cls(problem, replace(solution, samples=1), math.ceil(shown * pixels / _QUICK_SIDE**2))
        samples = next((n for n in range(most, 1, -1) if each * n**2 + rest <= seconds), 1)
        return cls(problem, replace(solution, samples=samples))

    @property
    def large(self) -> bool:
        return self._target.width * self._target.height > _LARGE or self.stride > 1

    @cached_property
    def image(self) -> Tensor:
        return self.solution.image(self._problem, *self._target.size)

    @cached_property
    def depth(self) -> float:
        return float(self.solution.shader.engine.depth(self._values, self._target.size))

    def like(self, reduced: Target) -> Tensor:
        """The picture as a screen shows it, at the size of a reduced copy of the target."""
        if (size := (reduced.width, reduced.height)) not in self._reduced:
            image = self.solution.image(self._problem, *size) if self.large else self.image
            self._reduced[size] = area_resize(self._target.shown(image), *size)
        return self._reduced[size]

    def compare(self) -> Errors:
        target, nan, translucent, self._levels = self._target, [], False, []

        def watched() -> Iterator[tuple[int, Tensor]]:
            nonlocal translucent
            for top, band in self._lit_bands() if self.large else [(0, self.image)]:
                nan.append((int(band[:3].isnan().any(0).sum()), band[0].numel()))
                translucent |= alpha.is_translucent(band)
                self._levels += [levels(band.cpu(), 8)] if self.large else []
                yield top, band

        errors = {"color": _error(target, watched())} if target.colored else {}
        errors |= {name: _error(target.plane(name), self._map(name)) for name in target.maps}
        return Errors(errors, sum(n for n, _ in nan) / max(sum(n for _, n in nan), 1), translucent)

    def png(self) -> bytes:
        if self.stride > 1:
            shrink = math.sqrt(math.prod(self._target.size)) / _QUICK_SIDE
            size = (max(1, round(length / shrink)) for length in self._target.size)
            return encode_png(self.solution.image(self._problem, *size))
        if not self.large and not alpha.is_translucent(self.image):
            return encode_png(self.image)
        bands = self._levels or [levels(band.cpu(), 8) for _, band in self._lit_bands()]
        channels = 3 if all(band[..., 3].min() == 255 for band in bands) else 4
        if channels == 4 and self.solution.samples > 1:
            bands = [levels(band.cpu(), 8) for _, band in self._lit_bands(straight=True)]
        file = BytesIO()
        writer = PngWriter(file, self._target.size, channels, 8)
        for band in bands:
            writer.add_levels(band[..., :channels])
        writer.finish()
        return file.getvalue()

    def _lit_bands(self, straight: bool = False) -> Iterator[tuple[int, Tensor]]:
        light, (width, height) = self.solution.lighting, self._target.size
        if light is not None and light.shades:
            rows = max(1, (_BAND_SAMPLES if self.stride == 1 else _PROBE_SAMPLES // 4) // width)
            for top in range(0, height, rows * self.stride):
                with torch.no_grad():
                    band = light.draw(
                        self.solution.shader.engine,
                        self._values,
                        (width, height),
                        range(top, min(top + rows, height)),
                    )
                yield top, band
            return
        for top, band in self._bands("color", straight=straight):
            yield top, band if light is None else light.apply(band, Window(width, height, 0, top))

    def _map(self, name: str) -> Iterator[tuple[int, Tensor]]:
        for top, band in self._bands(MAP_OUTPUTS[name], margin=int(name == "normal")):
            yield top, normal_map(band, self.depth * self._target.height) if name == "normal" else band

    def _bands(self, output: str, margin: int = 0, straight: bool = False) -> Iterator[tuple[int, Tensor]]:
        """Each as ``(C, rows, W)``, with its first row."""
        engine, stride = self.solution.shader.engine, self.stride
        field, view = engine.bind(self._values, *self._target.size, self.solution.samples, output, "auto")
        for part in view.bands(_BAND_SAMPLES if stride == 1 else _PROBE_SAMPLES // 4)[::stride]:
            x, y = replace(part, margin=margin).positions()
            with torch.no_grad():
                band = (alpha.shade(field, x, y) if straight else field.shade(x, y))[0]
            yield part.top, band


def normal_map(height: Tensor, scale: float) -> Tensor:
    """As exported maps have it, of heights with a margin of one pixel, where 1 is ``scale`` pixels."""
    return 0.5 + 0.5 * relief.normals(height.nan_to_num(0, 0, 0) * scale)


def _error(target: Target, bands: Iterator[tuple[int, Tensor]]) -> Error:
    missed = spread = total = 0.0
    for top, band in bands:
        part = target.region(slice(top, top + band.shape[1]))
        weight = torch.ones_like(band[0]) if part.weight is None else part.weight[0]
        missed += float((part.squares(target.shown(band)) * weight).sum())
        spread += float((part.squares(target.flat) * weight).sum())
        total += float(weight.sum())
    return Error(missed / total, spread / total) if total else Error(math.nan, 0.0)
