"""A compiled shader with values bound to it, on the native back end."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..backends import native
from ..backends.native import autograd, gradients
from ..backends.native.gradients import Wanted
from ..core.view import View
from ..edges.field import Comparison, Edges
from ..edges.search import find_edges
from ..ir.graph import input
from ..ir.program import Program
from .field import TorchField
from .values import Numbers, Values


# A fit draws the same few views thousands of times, and making their small tensors would rival the kernels.
@lru_cache(64)
@torch.inference_mode(False)
def _constants(numbers: tuple[float, ...], dtype: torch.dtype) -> Tensor:
    return torch.tensor(numbers, dtype=dtype, device="cpu").view(1, 1, -1, 1, 1)


@lru_cache(32)
@torch.inference_mode(False)
def _positions(view: View) -> dict[str, Tensor]:
    x, y = view.positions()
    return {"x": x.unsqueeze(2).contiguous(), "y": y.unsqueeze(2).contiguous()}


@lru_cache(32)
@torch.inference_mode(False)
def _lattice(view: View) -> dict[str, Tensor]:
    x, y = view.lattice()
    return {"x": x.view(1, 1, 1, 1, -1), "y": y.view(1, 1, 1, -1, 1)}


class NativeField(TorchField):
    @staticmethod
    def accepts(values: Values) -> bool:
        inputs = {f"texels {name}": texture for name, texture in values.textures.items()}
        if values.placement is not None:
            inputs["placement"] = values.placement
        return native.accepts({"floats": values.floats, **inputs})

    @classmethod
    def of_numbers(cls, token: str, numbers: Numbers, size: tuple[int, int], spacing: float) -> "NativeField":
        inputs = {
            "floats": torch.from_numpy(np.array(numbers.floats, np.float32).reshape(1, 1, -1, 1, 1)),
            "ints": _constants(tuple(numbers.ints), torch.int32),
            "resolution": _constants((*size, spacing), torch.float32),
        }
        return cls(token, inputs, spacing)

    @staticmethod
    def _constants(numbers: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
        return _constants(numbers, dtype)

    def _execute(self, program: str, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        if native.accepts(inputs):
            return native.run(getattr(self._programs, program), self._inputs | inputs)
        return super()._execute(program, inputs)

    def signatures(self, view: View) -> Tensor:
        if not native.accepts({}):
            return super().signatures(view)
        return gradients.evaluate(self._programs.signature, self._inputs | _lattice(view))["signature"][:, 0]

    def cross(
        self, view: View, signatures: Tensor, state: Tensor, travelled: Tensor, bisections: int
    ) -> Edges:
        if not native.accepts({}):
            return super().cross(view, signatures, state, travelled, bisections)
        travelled = travelled.unsqueeze(1)
        inputs = {
            "x": travelled,
            "y": travelled,
            "state": state.unsqueeze(1),
            "view": _constants((*view.numbers, bisections), torch.int32),
            "texels (signatures)": signatures.view(len(signatures), 1, 1, 1, -1),
        }
        return Edges(**gradients.evaluate(self._programs.cross, self._inputs | inputs))

    def fused_picture(
        self, bands: Sequence[View], edge_gradients: bool, plain: Callable[[], Tensor]
    ) -> Tensor | None:
        wanted = autograd.wanted_of(self._inputs)
        return autograd.differentiable(
            lambda: self.picture(bands),
            lambda cotangent: self.pull_picture(bands, edge_gradients, cotangent, wanted),
            plain,
            self._inputs,
            wanted,
        )

    def fused_mse(
        self,
        bands: Sequence[View],
        edge_gradients: bool,
        plain: Callable[[], Tensor],
        comparison: Comparison,
    ) -> Tensor | None:
        if not (native.accepts(comparison.images()) and self.channels > 1):
            return None
        wanted = autograd.wanted_of(self._inputs)
        means = self.mean_error(bands, edge_gradients, comparison, wanted)
        return autograd.differentiable(
            lambda: torch.tensor(means[:, -2], dtype=comparison.target.dtype, device="cpu"),
            lambda cotangent: 2 * means[:, :-2] * cotangent.numpy(force=True)[:, None],
            plain,
            self._inputs,
            wanted,
        )

    @property
    def channels(self) -> int:
        return len(self._programs.exact.outputs["color"])

    def picture(self, bands: Sequence[View]) -> Tensor:
        """(B, C, H, W), with no gradient."""
        return gradients.evaluate(self._programs.exact, self._inputs | _positions(_whole(bands)))["color"]

    def pull_picture(
        self, bands: Sequence[View], edge_gradients: bool, cotangent: Tensor, wanted: Wanted
    ) -> NDArray[np.float64]:
        """The gradient (B, K) of the picture times ``cotangent``."""
        program = self._programs.level if edge_gradients else self._programs.exact
        gradient = gradients.pull(program, self._inputs | _positions(_whole(bands)), cotangent, wanted)
        for band in bands if edge_gradients and self._programs.has_moving_edges else ():
            gradient += self._pull_edges(band, cotangent[:, :, band.top : band.bottom], wanted)
        return gradient

    def mean_error(
        self,
        bands: Sequence[View],
        edge_gradients: bool,
        comparison: Comparison,
        wanted: Wanted,
    ) -> NDArray[np.float64]:
        """(B, K + 2): half the gradient of the MSE, the MSE, and a third.

        That is found with the error, band by band, so that nothing is kept for each pixel.
        """
        program = self._programs.level if edge_gradients else self._programs.exact
        compared, clip = comparison.images(), comparison.clip
        edges = edge_gradients and self._programs.has_moving_edges
        totals: Any = 0.0
        for band in bands if edges or bands[0].samples > 1 else [_whole(bands)]:
            rows = {name: _rows(image, band) for name, image in compared.items()}
            inputs = self._inputs | _positions(band)
            if band.samples == 1:
                images, found = gradients.squared_error(
                    program, inputs | rows, wanted, residuals=edges, clip=clip
                )
            else:
                images, found = _averaged_error(program, inputs, rows, wanted, clip)
            if edges:
                found[:, :-2] += self._pull_edges(band, images["residuals"], wanted)
            totals = totals + found
        with np.errstate(all="ignore"):
            means: NDArray[np.float64] = totals / (3 * totals[:, -1:])
        return means

    def _pull_edges(self, band: View, cotangent: Tensor, wanted: Wanted) -> Any:
        """What the band's edges add to the gradient of the picture times ``cotangent``."""
        found = find_edges(self, band)
        if not found:
            return 0.0
        joined = (parts[0] if len(parts) == 1 else torch.cat(parts, 3) for parts in zip(*found, strict=True))
        inputs = {name: part.unsqueeze(1) for name, part in zip(Edges._fields, joined, strict=True)}
        count, channels = cotangent.shape[:2]
        inputs["x"] = inputs["y"] = inputs["crossing"]
        inputs["texels (cotangent)"] = cotangent.reshape(count, 1, channels, 1, -1)
        return gradients.pull_own(self._programs.sweep(channels), self._inputs | inputs, wanted)


def _whole(bands: Sequence[View]) -> View:
    return bands[0] if len(bands) == 1 else replace(bands[0], bottom=bands[-1].bottom)


def _rows(image: Tensor, band: View) -> Tensor:
    return (image if band.rows == band.height else image[:, :, band.top : band.bottom]).unsqueeze(1)


def _averaged_error(
    program: Program, inputs: dict[str, Tensor], rows: dict[str, Tensor], wanted: Wanted, clip: bool
) -> tuple[dict[str, Tensor], Any]:
    """As ``gradients.squared_error``, in passes: a residual needs all the samples of its pixel."""
    picture = gradients.evaluate(program, inputs)["color"].unsqueeze(1)
    centres = {"x": inputs["x"][:, :1], "y": inputs["y"][:, :1], "picture": picture}
    images, sums = gradients.squared_error(_PICTURE, centres | rows, (), residuals=bool(wanted), clip=clip)
    if wanted:
        sums = np.concatenate([gradients.pull(program, inputs, images["residuals"], wanted), sums], 1)
    return images, sums


_PICTURE = Program(color=[input("picture", channel) for channel in range(3)])
