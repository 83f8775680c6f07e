"""A compiled shader with values bound to it, on the torch back end."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..backends import pytorch
from ..edges.field import Field, Ramps
from ..ir.program import Program
from ..ir.records import Probe
from ..values import Values
from .programs import Programs


def _group(components: Tensor) -> Tensor:
    """(B, K) as an input that is the same at every point."""
    return components.reshape(components.shape[0], 1, components.shape[1], 1, 1)


class TorchField(Field):
    def __init__(self, programs: Programs, values: Values, size: tuple[int, int], spacing: float) -> None:
        super().__init__(spacing)
        self._programs = programs
        dtype, self._device = values.floats.dtype, values.floats.device
        self._inputs = {
            "floats": _group(values.floats),
            "ints": _group(values.ints),
            "resolution": self._constants((*size, spacing), dtype),
        }
        if values.placement is not None:
            self._inputs["placement"] = _group(values.placement.to(values.floats).flatten(1))
        for name, texture in values.textures.items():
            self._inputs[f"size {name}"] = self._constants((texture.shape[3], texture.shape[2]), torch.int32)
            self._inputs[f"texels {name}"] = texture.flip(2).flatten(2)[:, None, :, None]

    def _constants(self, numbers: tuple[float, ...], dtype: torch.dtype) -> Tensor:
        return _group(torch.tensor([numbers], dtype=dtype, device=self._device))

    def _execute(self, program: Program, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return pytorch.run(program, self._inputs | inputs)

    def _at(
        self, program: Program, x: Tensor, y: Tensor, direction: Sequence[Tensor] = ()
    ) -> dict[str, Tensor]:
        """Run at points (B, H, W)."""
        inputs = {"x": x[:, None, None], "y": y[:, None, None]}
        if direction:
            inputs["direction"] = torch.stack(torch.broadcast_tensors(*direction), 1).unsqueeze(1)
        return self._execute(program, inputs)

    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        return self._execute(self._programs.shade(ramps), {"x": x.unsqueeze(2), "y": y.unsqueeze(2)})["color"]

    def has_edges(self, *, moving: bool) -> bool:
        return self._programs.has_moving_edges if moving else self._programs.has_edges

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        found = self._at(self._programs.probe, x, y, direction)
        return Probe._make([found["signature"][:, 0], *found["gap"].unbind(1), found["color"].unbind(1)])

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        return self._at(self._programs.signature, x, y)["signature"][:, 0]

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        return self._at(self._programs.gap, x, y, direction)["gap"][:, 0]
