"""A compiled shader with values bound to it, on either back end."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .backends import native, pytorch
from .edges.field import Crossing, Field, Ramps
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
        return None


def _stacked(direction: Sequence[Tensor]) -> Tensor:
    return torch.stack(torch.broadcast_tensors(*direction), 1).unsqueeze(1)
