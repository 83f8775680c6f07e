"""What every shader can do, whether it was written in GLSL or in torch."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, overload

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..core.params import Param
from ..kernels.picture import Comparison
from ..kernels.values import Device, Values, broadcast, flatten_batch, is_finite
from . import unit
from .display import shader_html
from .engine import Engine, Output, Params, whole
from .module import ShaderModule
from .target import explain_nan, read_target

__all__ = ["BaseShader", "Params"]

MOST_SOFTNESS = 1024


class BaseShader:
    """A picture as a differentiable function of named parameters.

    Attributes:
        name: What reports call it.
        params: Each parameter's default, range and hints, in the order declared.
        outputs: What ``render`` can draw: ``"color"``, and any of ``"height"``, ``"roughness"`` and
            ``"metalness"``.
        engine: The same operations without their checks, for the package's own use.
    """

    def __init__(self, engine: Engine) -> None:
        self.name = engine.name
        self.params: dict[str, Param] = dict(engine.layout.params)
        self.outputs = tuple(engine.channels)
        self.engine = engine

    @overload
    def render(
        self,
        params: Params = ...,
        width: int = ...,
        height: int | None = ...,
        samples: int = ...,
        softness: float = ...,
        edge_gradients: bool = ...,
        output: str = ...,
        device: Device = ...,
        backend: str = ...,
    ) -> Tensor: ...

    @overload
    def render(
        self, *args: Any, output: tuple[str, ...] | list[str], **options: Any
    ) -> dict[str, Tensor]: ...

    def render(  # type: ignore[misc]
        self,
        params: Params = None,
        width: int = 512,
        height: int | None = None,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        output: str | Sequence[str] = "color",
        device: Device = None,
        backend: str = "auto",
    ) -> Tensor | dict[str, Tensor]:
        """Draw the shader as a tensor ``(..., 4, height, width)``: RGBA, top row first, not clipped.

        Args:
            params: Numbers, sequences or tensors by name; the rest take their defaults. Dimensions before a
                parameter's own shape are a batch. The work is in float64 if any tensor is, else in float32.
            width, height: In pixels. ``height`` defaults to ``width``.
            samples: Average ``samples`` × ``samples`` points in each pixel.
            softness: The width of edges in pixels. At 0 the values are GLSL's.
            edge_gradients: Include moving edges in the gradient. This changes no pixel.
            output: One of ``outputs``. All but the colour have one channel. Several names are drawn in one
                pass, and give a dict.
            device: Where to work, if not where the tensors are.
            backend: ``"torch"``, ``"native"`` or ``"cuda"`` (fused kernels for the CPU or for NVIDIA's GPUs),
                or ``"auto"`` to choose.
        """
        engine = self.engine.taking(params)
        names: Any = tuple(output) if isinstance(output, list | tuple) else output
        width, height, samples = engine.check_view(width, height, samples, names)
        softness = _softness(softness)

        def general(params: Params) -> Tensor:
            values = engine.pack(params, device)
            engine.warn_of_missing_images(params)
            image = engine.render(values, width, height, samples, softness, edge_gradients, backend, names)
            return _attached(image, values).reshape(*values.batch, *image.shape[1:])

        direct = None if softness else engine.direct(params, (width, height, samples), names, device, backend)
        image = general(params) if direct is None else direct.render(edge_gradients, general)
        return engine.split(image, names) if isinstance(names, tuple) else image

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
        *,
        clip: bool = False,
    ) -> Tensor:
        """The mean squared error of R, G and B against ``target``, for each item of the batch.

        It equals that of ``render`` at the target's size, and takes the same options, but needs less time and
        memory. ``target`` and ``mask`` are each a path, a PIL image, an array ``(H, W, C)`` or a tensor
        ``(..., C, H, W)``. The mask and the target's alpha weight the pixels. With ``clip``, both pictures
        are compared as a screen shows them: NaN as 0, then clamped to [0, 1].
        """
        engine = self.engine.taking(params)
        color, weight = read_target(target, mask)
        rows, columns = color.shape[-2:]
        if width not in (None, columns) or height not in (None, rows):
            asked = f"{width or columns} × {height or rows}"
            raise ShaderfitError(f"the size is {asked}, but the target is {columns} × {rows}")
        samples = engine.check_view(columns, rows, samples, one_output(output, "mse"))[2]
        softness, layout = _softness(softness), engine.layout

        def general(params: Params) -> Tensor:
            others = [x for x in (target, mask) if isinstance(x, Tensor)]
            values = layout.pack(engine.plain(params), device, others, checked=False)
            engine.warn_of_missing_images(params)
            # A look at a GPU's values waits for it, so there they are checked later, together with the error.
            if values.floats.is_cpu:
                layout.check_finite(values)
            shapes = {"params": values.batch, "target": color.shape[:-3]}
            batch = broadcast(shapes if weight is None else shapes | {"mask": weight.shape[:-3]})
            values = _rebatched(values, batch)
            colors = flatten_batch(color.to(values.floats), batch, 3)
            weights = None if weight is None else flatten_batch(weight.to(values.floats), batch, 3)
            error = engine.mse(
                values, colors, weights, samples, softness, edge_gradients, backend, output, clip=clip
            )
            if not is_finite(error if error.is_cpu else torch.cat([error, values.floats.flatten()])):
                layout.check_finite(values)
                explain_nan(colors, weights)
            return _attached(error, values).reshape(batch)

        view = columns, rows, samples
        direct = None if softness else engine.direct(params, view, output, device, backend)
        if direct is None:
            return general(params)
        return direct.mse(Comparison(color, weight, bool(clip)), edge_gradients, general)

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
        values = self.engine.pack(params)
        unpacked, count = self.engine.unpack(values), math.prod(values.batch)
        parts = [values.floats.new_zeros((count, 0))]
        for name, param in unit.free(self.params).items():
            x = unit.to_unit(param, unpacked[name].to(values.floats.dtype))
            parts.append(x.reshape(len(x), param.size).expand(count, -1))
        return torch.cat(parts, 1).reshape(*values.batch, self.dim)

    def sample(self, n: int, seed: int | None = 0) -> dict[str, Tensor]:
        """A batch of ``n`` random parameter sets, drawn evenly over the ranges.

        A seed always gives the same sets. With ``seed=None`` they are fresh, from torch's own generator.
        """
        generator = None if seed is None else torch.Generator().manual_seed(whole("seed", seed, -(2**63)))
        return self.from_unit(torch.rand(whole("n", n, 0), self.dim, generator=generator, device="cpu"))

    def module(self, params: Params = None) -> ShaderModule:
        """An ``nn.Module`` that owns the parameters, starting from ``params``. Calling it renders."""
        return ShaderModule(taking(self, params), params)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}({', '.join(self.params)})>"

    def _repr_html_(self) -> str:
        return shader_html(self.name, self.params, self.render)


def taking[AnyShader: BaseShader](shader: AnyShader, *names: Any) -> AnyShader:
    """The shader with those of its host's uniforms as parameters that any of these collections name."""
    engine = reduce(lambda engine, some: engine.taking(some), names, shader.engine)
    if engine is not shader.engine:
        original, shader = shader, object.__new__(type(shader))
        vars(shader).update(vars(original), engine=engine, params=dict(engine.layout.params))
    return shader


def one_output(output: Any, taker: str) -> Output:
    if isinstance(output, list | tuple):
        raise ShaderfitError(f"{taker} takes the name of one output, not {output!r}")
    return str(output)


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
