"""What every shader can do, whether it was written in GLSL or in torch."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError, suggestion
from ..core.params import Param
from ..core.view import View
from ..edges.field import Field
from ..io.images.raster import check_size
from ..kernels import picture
from ..kernels.values import Device, Layout, Values, broadcast, flatten_batch, is_finite
from . import unit
from .target import explain_nan, read_target

if TYPE_CHECKING:
    from ..kernels.direct import Direct
    from .module import ShaderModule

Params = Mapping[str, Any] | None
Options = tuple[float, str, Device, str]  # softness, output, device and backend

MOST_SAMPLES = 64
MOST_SOFTNESS = 1024
_BACKENDS = ("auto", "torch", "native")


class BaseShader(ABC):
    """A picture as a differentiable function of named parameters.

    Attributes:
        name: What reports call it.
        params: Each parameter's default, range and hints, in the order declared.
        outputs: What ``render`` can draw: ``"color"``, and perhaps ``"height"`` and ``"roughness"``.
    """

    def __init__(self, name: str, params: Mapping[str, Param], outputs: Sequence[str] = ("color",)) -> None:
        self.name = name
        self.params = dict(params)
        self.outputs = tuple(outputs)
        self._layout = Layout(self.params)

    def render(
        self,
        params: Params = None,
        width: int = 512,
        height: int | None = None,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        output: str = "color",
        device: Device = None,
        backend: str = "auto",
    ) -> Tensor:
        """Draw the shader as a tensor ``(..., 4, height, width)``: RGBA, top row first, not clipped.

        Args:
            params: Numbers, sequences or tensors by name; the rest take their defaults. Dimensions before a
                parameter's own shape are a batch. The work is in float64 if any tensor is, else in float32.
            width, height: In pixels. ``height`` defaults to ``width``.
            samples: Average ``samples`` × ``samples`` points in each pixel.
            softness: The width of edges in pixels. At 0 the values are GLSL's.
            edge_gradients: Include moving edges in the gradient. This changes no pixel.
            output: ``"height"`` or ``"roughness"``, if the shader has them, give one channel.
            device: Where to work, if not where the tensors are.
            backend: ``"torch"``, ``"native"`` (fused kernels for the CPU), or ``"auto"`` to choose.
        """
        width, height, samples = self._check_view(width, height, samples, output)
        softness = _softness(softness)

        def general(params: Params) -> Tensor:
            values = self._pack(params, device)
            image = self._render(values, width, height, samples, softness, edge_gradients, backend, output)
            return _attached(image, values).reshape(*values.batch, *image.shape[1:])

        direct = self._direct(params, (width, height, samples), (softness, output, device, backend))
        return general(params) if direct is None else direct.render(edge_gradients, general)

    def mse(
        self,
        params: Params,
        target: Any,
        mask: Any = None,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        output: str = "color",
        device: Device = None,
        backend: str = "auto",
        width: int | None = None,
        height: int | None = None,
    ) -> Tensor:
        """The mean squared error of R, G and B against ``target``, for each item of the batch.

        It equals that of ``render`` at the target's size, and takes the same options, but needs less time and
        memory. ``target`` and ``mask`` are each a path, a PIL image, an array ``(H, W, C)`` or a tensor
        ``(..., C, H, W)``. The mask and the target's alpha weight the pixels.
        """
        color, weight = read_target(target, mask)
        rows, columns = color.shape[-2:]
        if width not in (None, columns) or height not in (None, rows):
            asked = f"{width or columns} × {height or rows}"
            raise ShaderfitError(f"the size is {asked}, but the target is {columns} × {rows}")
        samples = self._check_view(columns, rows, samples, output)[2]
        softness = _softness(softness)

        def general(params: Params) -> Tensor:
            values = self._layout.pack(params, device, [x for x in (target, mask) if isinstance(x, Tensor)])
            shapes = {"params": values.batch, "target": color.shape[:-3]}
            batch = broadcast(shapes if weight is None else shapes | {"mask": weight.shape[:-3]})
            values = _rebatched(values, batch)
            colors = flatten_batch(color.to(values.floats), batch, 3)
            weights = None if weight is None else flatten_batch(weight.to(values.floats), batch, 3)
            error = self._mse(values, colors, weights, samples, softness, edge_gradients, backend, output)
            if not is_finite(error):
                explain_nan(colors, weights)
            return _attached(error, values).reshape(batch)

        direct = self._direct(params, (columns, rows, samples), (softness, output, device, backend))
        return general(params) if direct is None else direct.mse(color, weight, edge_gradients, general)

    @property
    def dim(self) -> int:
        """The number of components of all the parameters that are not ``fixed``, samplers aside."""
        return sum(param.size for param in unit.free(self.params).values())

    def from_unit(self, x: Tensor) -> dict[str, Tensor]:
        """Map ``(..., dim)`` in [0, 1] onto the parameters' ranges, differentiably for floats.

        A parameter with no range gets its default, plus or minus that much again and at least 1.
        """
        x = torch.as_tensor(x)
        if x.shape[-1:] != (self.dim,):
            raise ShaderfitError(f"x has shape {tuple(x.shape)}, but must have shape (..., {self.dim})")
        x = x if x.dtype == torch.float64 else x.float()
        free = unit.free(self.params)
        parts = x.split([param.size for param in free.values()], -1) if free else ()
        return {
            # With a dimension added, since forward mode turns a 0-D tensor times a number into float64.
            name: unit.from_unit(param, part.reshape(1, *x.shape[:-1], *param.shape))[0]
            for (name, param), part in zip(free.items(), parts, strict=True)
        }

    def to_unit(self, params: Params = None) -> Tensor:
        """The inverse of ``from_unit``: a tensor ``(..., dim)``."""
        values = self._pack(params)
        unpacked, count = self._layout.unpack(values), math.prod(values.batch)
        parts = [values.floats.new_zeros((count, 0))]
        for name, param in unit.free(self.params).items():
            value = unpacked[name].long() & 0xFFFFFFFF if param.kind == "uint" else unpacked[name]
            x = unit.to_unit(param, value.to(values.floats.dtype))
            parts.append(x.reshape(len(x), param.size).expand(count, -1))
        return torch.cat(parts, 1).reshape(*values.batch, self.dim)

    def sample(self, n: int, seed: int = 0) -> dict[str, Tensor]:
        """A batch of ``n`` random parameter sets, drawn evenly over the ranges."""
        generator = torch.Generator().manual_seed(_whole("seed", seed, -(2**63)))
        return self.from_unit(torch.rand(_whole("n", n, 0), self.dim, generator=generator, device="cpu"))

    def module(self, params: Params = None) -> "ShaderModule":
        """An ``nn.Module`` that owns the parameters, starting from ``params``. Calling it renders."""
        from .module import ShaderModule

        return ShaderModule(self, params)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}({', '.join(self.params)})>"

    def _repr_html_(self) -> str:
        from ..ui.display import shader_html

        return shader_html(self)

    @abstractmethod
    def _field(
        self, values: Values, size: tuple[int, int], spacing: float, output: str, backend: str
    ) -> Field:
        """Bind ``values``, for a picture of this width and height, on ``"torch"`` or ``"native"``."""

    def _direct(self, params: Params, view: tuple[int, int, int], options: Options) -> "Direct | None":
        """The short way to a view of this width, height and samples, where there is one."""
        return None

    def _why_not_native(self) -> str | None:
        return "only a GLSL shader can be compiled"

    def _backend(self, values: Values, backend: str = "auto") -> str:
        if backend not in _BACKENDS:
            raise ShaderfitError(f"backend must be 'auto', 'torch' or 'native', not {backend!r}")
        if backend == "torch":
            return backend
        device = values.floats.device
        reason = self._why_not_native() if device.type == "cpu" else f"it runs on the CPU, not on {device}"
        if reason and backend == "native":
            raise ShaderfitError(f"the native back end cannot be used: {reason}")
        return "torch" if reason else "native"

    def _pack(self, params: Params, device: Device = None) -> Values:
        return self._layout.pack(params, device)

    def _check_view(self, width: Any, height: Any, samples: Any, output: str) -> tuple[int, int, int]:
        width = _whole("width", width, 1)
        height = width if height is None else _whole("height", height, 1)
        check_size("the picture", width, height)
        samples = _whole("samples", samples, 1)
        if samples > MOST_SAMPLES:
            raise ShaderfitError(
                f"samples is {samples}, but counts along each side: the limit is {MOST_SAMPLES}"
            )
        if output not in self.outputs:
            known = suggestion(str(output), self.outputs) or f"; it has {', '.join(self.outputs)}"
            raise ShaderfitError(f"{self.name} has no output named {output!r}{known}")
        return width, height, samples

    def _bind(
        self, values: Values, width: int, height: int, samples: int, output: str, backend: str
    ) -> tuple[Field, View]:
        field = self._field(values, (width, height), 1 / samples, output, self._backend(values, backend))
        return field, View(width, height, samples, 0, height, values.floats.dtype, values.floats.device)

    def _render(
        self,
        values: Values,
        width: int,
        height: int,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        backend: str = "auto",
        output: str = "color",
    ) -> Tensor:
        """``render`` without the checks, as (B, C, H, W)."""
        with _full_precision(values):
            field, view = self._bind(values, width, height, samples, output, backend)
            return picture.draw(field, view, picture.Style.of(values, softness, edge_gradients))

    def _mse(
        self,
        values: Values,
        target: Tensor,
        weight: Tensor | None = None,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        backend: str = "auto",
        output: str = "color",
    ) -> Tensor:
        """``mse`` without the checks, of (B, 3, H, W) and weights (B, 1, H, W), as (B,)."""
        with _full_precision(values):
            field, view = self._bind(values, target.shape[3], target.shape[2], samples, output, backend)
            return picture.mse(
                field, view, picture.Style.of(values, softness, edge_gradients), target, weight
            )

    def _shade(
        self,
        values: Values,
        x: Tensor,
        y: Tensor,
        size: tuple[int, int],
        backend: str = "auto",
        output: str = "color",
    ) -> Tensor:
        """(B, C, H, W) at any ``gl_FragCoord`` positions that broadcast to (S, H, W), with no edge terms."""
        x, y = (part.to(values.floats)[(None,) * (4 - part.dim())] for part in (x, y))
        with _full_precision(values):
            image = self._field(values, size, 1.0, output, self._backend(values, backend)).shade(x, y)
        return image if values.count == 1 else image.expand(values.count, -1, -1, -1)

    def _rescaled(
        self,
        values: Values,
        resolution: tuple[int, int],
        size: tuple[int, int],
        samples: int,
        backend: str = "auto",
    ) -> Tensor:
        """The picture of ``resolution`` pixels, drawn at ``size``, as (B, 4, H, W).

        A plain render at another size would be another picture, if the shader counts pixels.
        """
        x, y = View(*size, samples, 0, size[1], values.floats.dtype, values.floats.device).positions()
        x, y = x * (resolution[0] / size[0]), y * (resolution[1] / size[1])
        return self._shade(values, x, y, resolution, backend)


def _whole(name: str, value: Any, least: int) -> int:
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise ShaderfitError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ShaderfitError(f"{name} must be at least {least}, not {number}")
    return number


def _softness(value: Any) -> float:
    if not hasattr(value, "__float__") or not 0 <= float(value) <= MOST_SOFTNESS:
        raise ShaderfitError(f"softness must be a width in pixels from 0 to {MOST_SOFTNESS}, not {value!r}")
    return float(value)


def _attached(result: Tensor, values: Values) -> Tensor:
    """Where no slope reaches the result, its gradient is zero, as ``torch.floor``'s is, not an error."""
    if result.requires_grad or not torch.is_grad_enabled():
        return result
    for tensor in values.tensors():
        if tensor.requires_grad:
            result = result + tensor[:0].sum()
    return result


def _rebatched(values: Values, batch: tuple[int, ...]) -> Values:
    """Broadcast to a larger batch shape."""
    if batch == values.batch or values.count == 1:
        return values

    def spread(tensor: Tensor) -> Tensor:
        shaped = tensor if len(tensor) == 1 else tensor.unflatten(0, values.batch)
        return flatten_batch(shaped, batch, tensor.dim() - 1)

    textures = {name: spread(texture) for name, texture in values.textures.items()}
    return replace(
        values, floats=spread(values.floats), ints=spread(values.ints), textures=textures, batch=batch
    )


def _full_precision(values: Values) -> AbstractContextManager[Any]:
    kind = values.floats.device.type
    if kind != "meta" and torch.is_autocast_enabled(kind):
        return torch.autocast(kind, enabled=False)
    return nullcontext()
