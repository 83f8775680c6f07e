"""A compiled shader with values bound to it, on a machine that runs kernels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import torch
from torch import Tensor

from ...core.view import View
from ...edges.crossing import Edges, halvings
from ...edges.field import Comparison
from ...edges.search import walk_edges
from ...ir.graph import input
from ...ir.program import Program, grid_shape
from ...kernels.field import ProgramField
from . import gradients
from .autograd import Link, size_of, wanted_of
from .gradients import Wanted
from .kernel import ALLOWANCE, SIGNATURES, Totals

_CPU = torch.device("cpu")
# Crossings for each sample that take about as long as five renders. Rows and columns share much of a small
# shader's work, which crossings cannot do.
_SMALL_SHADERS_SHARE, _LARGE_SHADERS_SHARE = 0.11, 0.125
# Following all of them takes some hundredths of a second in a small shader's picture of up to this many
# pixels.
_SMALL_PICTURE = 256 * 256
# With a quarter as many in a small picture, a composed wall's gradient is further off than with no edge
# terms.
_FEWEST_CROSSINGS = 32768
_PICTURE = Program(color=[input("picture", channel) for channel in range(3)])


# A fit draws the same few views thousands of times, and making their small tensors would rival the kernels.
# They are made on the CPU and copied, which has ended before any stream can read them.
@lru_cache(64)
@torch.inference_mode(False)
def constants(numbers: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.tensor(numbers, dtype=dtype, device=_CPU).view(1, 1, -1, 1, 1).to(device)


@lru_cache(32)
@torch.inference_mode(False)
def _positions(view: View) -> dict[str, Tensor]:
    x, y = (line.unsqueeze(2).contiguous().to(view.device) for line in replace(view, device=_CPU).positions())
    return {"x": x, "y": y}


@lru_cache(32)
@torch.inference_mode(False)
def _lattice(view: View) -> dict[str, Tensor]:
    x, y = (line.to(view.device) for line in replace(view, device=_CPU).lattice())
    numbers = constants((*view.numbers, halvings(view.dtype == torch.float64)), torch.int32, view.device)
    return {"x": x.view(1, 1, 1, 1, -1), "y": y.view(1, 1, 1, -1, 1), "view": numbers}


class KernelField(ProgramField):
    def __init__(self, link: Link, token: str, inputs: dict[str, Tensor], spacing: float) -> None:
        super().__init__(token, inputs, spacing)
        self._link, self._machine = link, link.machine

    def _execute(self, program: str, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return self._link.run(getattr(self._programs, program), self._inputs | inputs)

    @torch.no_grad()
    def edges(self, view: View) -> Edges | None:
        if not self._machine.accepts(self._inputs):
            return super().edges(view)
        lattice = _lattice(view)
        signatures = self._execute("signature", lattice)["signature"]
        known = {"view": lattice["view"], SIGNATURES: signatures.view(len(signatures), 1, 1, 1, -1)}

        def cross(pairs: Tensor, resume: Tensor) -> dict[str, Tensor]:
            at = resume.unsqueeze(1)
            return self._execute("step", known | {"x": at, "y": at, "state": pairs.unsqueeze(1)})

        return walk_edges(signatures[:, 0], cross, lattice["x"])

    def fused_picture(
        self, bands: Sequence[View], edge_gradients: bool, plain: Callable[[], Tensor]
    ) -> Tensor | None:
        image = (
            self._link.attempt(lambda: self.picture(bands)) if self._machine.accepts(self._inputs) else None
        )
        if image is None:
            return None
        wanted = wanted_of(self._inputs)

        def pull(cotangent: Tensor) -> Tensor:
            return self.pull_picture(bands, edge_gradients, cotangent, wanted)

        return self._link.connect(image, pull, plain, self._inputs, wanted)

    def fused_mse(
        self, bands: Sequence[View], edge_gradients: bool, plain: Callable[[], Tensor], comparison: Comparison
    ) -> Tensor | None:
        if self._programs.channels == 1 or not self._machine.accepts(self._inputs | comparison.images()):
            return None
        wanted = wanted_of(self._inputs)
        totals = self._link.attempt(lambda: self.error_totals(bands, edge_gradients, comparison, wanted))
        if totals is None:
            return None
        means = (totals / totals[:, -1:]).to(comparison.target.dtype)
        return self._link.connect(
            means[:, -2], lambda cotangent: means[:, :-2] * cotangent[:, None], plain, self._inputs, wanted
        )

    def picture(self, bands: Sequence[View]) -> Tensor:
        """(B, C, H, W), with no gradient."""
        inputs = self._inputs | _positions(_whole(bands))
        return gradients.evaluate(self._machine, self._programs.exact, inputs)["color"]

    def pull_picture(
        self, bands: Sequence[View], edge_gradients: bool, cotangent: Tensor, wanted: Wanted
    ) -> Tensor:
        """The gradient (B, K) of the picture times ``cotangent``."""
        program = self._programs.level if edge_gradients else self._programs.exact
        totals = self._machine.totals(len(cotangent), size_of(wanted))
        view = _whole(bands)
        inputs = self._inputs | _positions(view)
        gradients.pull(self._machine, program, inputs, _rows(cotangent, view), wanted, totals)
        for band in bands if edge_gradients and self._programs.has_moving_edges else ():
            self._pull_edges(band, _rows(cotangent, band), wanted, totals)
        return self._machine.read(totals)

    def error_totals(
        self, bands: Sequence[View], edge_gradients: bool, comparison: Comparison, wanted: Wanted
    ) -> Tensor:
        """(B, K + 2), as ``gradients.squared_error`` has them.

        The gradient is found with the error, band by band, so that nothing is kept for each pixel.
        """
        machine, clip = self._machine, comparison.clip
        program = self._programs.level if edge_gradients else self._programs.exact
        edges = edge_gradients and self._programs.has_moving_edges
        totals = None
        for band in bands if edges or bands[0].samples > 1 else [_whole(bands)]:
            rows = {name: _rows(image, band).unsqueeze(1) for name, image in comparison.images().items()}
            inputs = self._inputs | _positions(band)
            if totals is None:
                totals = machine.totals(grid_shape(inputs | rows)[0], size_of(wanted) + 2)
            if band.samples == 1:
                images = gradients.squared_error(
                    machine, program, inputs | rows, wanted, totals, residuals=edges, clip=clip
                )
            else:
                # In passes, since a residual needs all the samples of its pixel.
                picture = gradients.evaluate(machine, program, inputs)["color"].unsqueeze(1)
                rows |= {"x": inputs["x"][:, :1], "y": inputs["y"][:, :1], "picture": picture}
                images = gradients.squared_error(
                    machine, _PICTURE, rows, wanted, totals, residuals=bool(wanted), clip=clip
                )
                if wanted:
                    gradients.pull(machine, program, inputs, images["residuals"], wanted, totals)
            if edges:
                self._pull_edges(band, images["residuals"], wanted, totals)
        return machine.read(totals)

    def _pull_edges(self, band: View, cotangent: Tensor, wanted: Wanted, totals: Totals) -> None:
        """Add the band's edges' part of the gradient of the picture times ``cotangent``."""
        inputs = self._inputs | _lattice(band)
        count, channels = cotangent.shape[:2]
        inputs["texels (cotangent)"] = cotangent.reshape(count, 1, channels, 1, -1)
        inputs[ALLOWANCE.attr.group] = constants((self._allowance(band),), band.dtype, band.device)
        gradients.pull_edges(self._machine, self._programs, inputs, channels, wanted, totals)

    def _allowance(self, view: View) -> float:
        """The crossings for each sample beyond which kernels may take a sample of them."""
        pixels = view.width * view.height
        if view.dtype == torch.float64:
            return math.inf
        if not self._programs.is_large:
            return math.inf if pixels <= _SMALL_PICTURE else _SMALL_SHADERS_SHARE
        return max(_LARGE_SHADERS_SHARE, _FEWEST_CROSSINGS / (pixels * view.samples**2))


def _whole(bands: Sequence[View]) -> View:
    return bands[0] if len(bands) == 1 else replace(bands[0], bottom=bands[-1].bottom)


def _rows(image: Tensor, band: View) -> Tensor:
    return image if band.rows == band.height else image[:, :, band.top : band.bottom]
