"""A compiled shader with values bound to it, whatever runs its programs. ``torch.compile`` can trace it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..core.host import constant_while_compiling
from ..edges.field import Field, Ramps
from ..glsl._mipmaps import table
from ..ir.records import Probe
from .programs import Programs
from .values import Values

# Makes a 1-D tensor of numbers.
Constants = Callable[[tuple[float, ...], torch.dtype, torch.device], Tensor]


def _group(components: Tensor) -> Tensor:
    """(B, K) as an input that is the same at every point."""
    return components.reshape(components.shape[0], 1, components.shape[1], 1, 1)


@constant_while_compiling
def _has_edges(token: str, moving: bool) -> bool:
    return Programs.find(token).has_moving_edges if moving else Programs.find(token).has_edges


def inputs_of(
    values: Values, size: tuple[int, int], spacing: float, constants: Constants
) -> dict[str, Tensor]:
    """The groups that ``Programs`` read, but for the position."""
    dtype, device = values.floats.dtype, values.floats.device
    inputs = {
        "floats": _group(values.floats),
        "ints": _group(values.ints),
        "resolution": constants((*size, spacing), dtype, device).view(1, 1, -1, 1, 1),
    }
    if values.placement is not None:
        inputs["placement"] = _group(values.placement.to(values.floats).flatten(1))
    for name, texture in values.textures.items():
        inputs[f"size {name}"] = constants((texture.shape[3], texture.shape[2]), torch.int32, device).view(
            1, 1, -1, 1, 1
        )
        texels = table(texture) if name in values.mipmapped else texture.flip(2).flatten(2)
        inputs[f"texels {name}"] = texels[:, None, :, None]
    return inputs


class ProgramField(Field):
    """``token`` names its ``Programs``, and ``inputs`` come from ``inputs_of``."""

    def __init__(self, token: str, inputs: dict[str, Tensor], spacing: float) -> None:
        super().__init__(spacing)
        self._token, self._inputs = token, inputs
        if not torch.compiler.is_compiling():
            # This keeps them for a backward pass that outlives the shader.
            self._programs = Programs.find(token)

    @abstractmethod
    def _execute(self, program: str, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Run the one of its ``Programs`` that has this name, differentiably, with these further inputs."""

    def _at(self, program: str, x: Tensor, y: Tensor, direction: Sequence[Tensor] = ()) -> dict[str, Tensor]:
        """Run at points (B, H, W)."""
        inputs = {"x": x[:, None, None], "y": y[:, None, None]}
        if direction:
            inputs["direction"] = torch.stack(torch.broadcast_tensors(*direction), 1).unsqueeze(1)
        return self._execute(program, inputs)

    def shade(self, x: Tensor, y: Tensor, ramps: Ramps = "exact") -> Tensor:
        color = self._execute(ramps, {"x": x.unsqueeze(2), "y": y.unsqueeze(2)})["color"]
        floats = self._inputs["floats"]
        if floats.requires_grad and not color.requires_grad and torch.is_grad_enabled():
            # Where no parameter has a slope, the gradient is zero on both back ends, not an error on one.
            color = color + floats[:0].sum()
        return color

    def has_edges(self, *, moving: bool) -> bool:
        return _has_edges(self._token, moving)

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe:
        found = self._at("probe", x, y, direction)
        return Probe._make([found["signature"][:, 0], *found["gap"].unbind(1), found["color"].unbind(1)])

    def signature(self, x: Tensor, y: Tensor) -> Tensor:
        return self._at("signature", x, y)["signature"][:, 0]

    def gap(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Tensor:
        return self._at("gap", x, y, direction)["gap"][:, 0]
