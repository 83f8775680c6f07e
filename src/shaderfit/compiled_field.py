"""A compiled shader with values bound to it, on either back end."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .backends import native, pytorch
from .backends.native import autograd, gradients
from .backends.native.gradients import Wanted
from .edges.field import Crossing, Field, Ramps
from .edges.search import find_edges
from .edges.terms import shares
from .ir.program import Program
from .ir.records import Probe
from .programs import Programs
from .values import Values
from .view import View


def _group(components: Tensor) -> Tensor:
    """(B, K) as an input that is the same at every point."""
    return components[:, None, :, None, None]


class CompiledField(Field):
    def __init__(
        self, programs: Programs, values: Values, size: tuple[int, int], spacing: float, backend: str
    ) -> None:
        super().__init__(spacing)
        self._programs = programs
        self._inputs = {
            "floats": _group(values.floats),
            "ints": _group(values.ints),
            "resolution": _group(values.floats.new_tensor([[*size, spacing]])),
        }
        if values.placement is not None:
            self._inputs["placement"] = _group(values.placement.to(values.floats).flatten(1))
        for name, texture in values.textures.items():
            self._inputs[f"size {name}"] = _group(
                values.ints.new_tensor([[texture.shape[3], texture.shape[2]]])
            )
            self._inputs[f"texels {name}"] = texture.flip(2).flatten(2)[:, None, :, None]
        self._native = backend == "native" and native.accepts(self._inputs)

    def _run(self, program: Program, x: Tensor, y: Tensor, **more: Tensor) -> dict[str, Tensor]:
        """``x`` and ``y`` are (B, S, H, W) or (B, H, W)."""
        if x.dim() == 3:
            x, y = x.unsqueeze(1), y.unsqueeze(1)
        inputs = {"x": x.unsqueeze(2), "y": y.unsqueeze(2), **more}
        if self._native and native.accepts(inputs):
            return native.run(program, self._inputs | inputs)
        return pytorch.run(program, self._inputs | inputs)

    def is_fused(self) -> bool:
        return self._native

    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        return self._run(self._programs.shade(ramps), x, y)["color"]

    def has_edges(self, *, moving: bool) -> bool:
        return self._programs.has_moving_edges if moving else self._programs.has_edges

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        found = self._run(self._programs.probe, x, y, direction=_stacked(direction))
        return Probe._make([found["signature"][:, 0], *found["gap"].unbind(1), found["color"].unbind(1)])

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        return self._run(self._programs.signature, x, y)["signature"][:, 0]

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        return self._run(self._programs.gap, x, y, direction=_stacked(direction))["gap"][:, 0]

    def cross(self, way: Tensor, signature: Tensor) -> Crossing:
        more = {
            "end": way[:, None, 2:4],
            "direction": way[:, None, 4:6],
            "signature": signature[:, None, None],
        }
        found = self._run(self._programs.cross, way[:, 0], way[:, 1], **more)
        parts = found["crossing"].detach().unbind(1)
        return Crossing._make([*parts[:6], found["signature"][:, 0], *parts[6:], found["jump"].detach()])

    def fused_mse(
        self,
        bands: Sequence[View],
        target: Tensor,
        weight: Tensor | None,
        edge_gradients: bool,
        plain: Callable[[], Tensor],
    ) -> Tensor | None:
        program = self._programs.shade("level" if edge_gradients else "exact")
        compared = {"target": target} if weight is None else {"target": target, "weight": weight}
        wanted = autograd.wanted_of(self._inputs)
        samples = bands[0].samples
        if not (self._native and native.accepts(compared) and len(program.outputs["color"]) > 1):
            return None
        if samples > 1 and not wanted:
            return None
        edges = edge_gradients and self.has_edges(moving=True)
        totals: Any = 0.0
        with torch.no_grad():
            for band in bands:
                x, y = band.positions()
                inputs = self._inputs | {"x": x.unsqueeze(2), "y": y.unsqueeze(2)}
                rows = {name: image[:, None, :, band.top : band.bottom] for name, image in compared.items()}
                if samples == 1:
                    images, found = gradients.squared_error(program, inputs | rows, wanted, residuals=edges)
                    residuals = images.get("residuals")
                else:
                    residuals, found = _averaged_error(program, inputs, rows, wanted)
                if edges and residuals is not None:
                    found[:, 2:] += self._pull_edges(band, residuals, wanted)
                totals = totals + found
        with np.errstate(all="ignore"):
            scaled = totals / (3 * totals[:, 1:2])
        if not wanted:
            return torch.from_numpy(scaled[:, 0]).to(target.dtype)
        leaves = [self._inputs[group] for group, _ in wanted]
        return autograd.with_gradient(scaled[:, 0], 2 * scaled[:, 2:], plain, leaves)

    def _pull_edges(self, band: View, residuals: Tensor, wanted: Wanted) -> Any:
        """What the band's edges add to the gradient of the picture times ``residuals``."""
        total: Any = 0.0
        for edges in find_edges(self, band):
            crossing = edges.crossing
            pixels = edges.pixels.flatten(1)[:, None].expand(len(residuals), 3, -1)
            beside = residuals.flatten(2).gather(2, pixels).unflatten(2, (2, -1))
            seeds = (beside * crossing.jump[:, :3] * shares(edges, band)[:, None]).sum((1, 2), keepdim=True)
            points = {"x": crossing.x[:, None, None], "y": crossing.y[:, None, None]}
            inputs = self._inputs | points | {"direction": edges.direction[:, None]}
            total = total + gradients.pull(self._programs.gap, inputs, {"gap": seeds}, wanted)
        return total


def _averaged_error(
    program: Program, inputs: dict[str, Tensor], rows: dict[str, Tensor], wanted: Wanted
) -> tuple[Tensor, Any]:
    """As ``gradients.squared_error``, in two passes: a residual needs all the samples of its pixel."""
    differences = gradients.evaluate(program, inputs)["color"][:, :3] - rows["target"][:, 0]
    weight = rows["weight"][:, 0] if "weight" in rows else torch.ones_like(differences[:1, :1])
    residuals = differences * weight
    sums = torch.broadcast_tensors((residuals * differences).sum((1, 2, 3)), weight.sum((1, 2, 3)))
    gradient = gradients.pull(program, inputs, {"color": residuals}, wanted)
    return residuals, np.concatenate([torch.stack(sums, 1).numpy(), gradient], 1)


def _stacked(direction: Sequence[Tensor]) -> Tensor:
    return torch.stack(torch.broadcast_tensors(*direction), 1).unsqueeze(1)
