"""A shader's parameters as those of an ``nn.Module``."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..core.errors import ShaderfitError
from ..core.params import Param
from .engine import Engine, Params


class _Shader(Protocol):
    """What a module needs of a ``BaseShader``, which makes it."""

    name: str
    params: dict[str, Param]
    engine: Engine

    def render(self, params: Params, /, **options: Any) -> Any: ...

    def mse(self, params: Params, target: Any, /, **options: Any) -> Tensor: ...


class ShaderModule(nn.Module):
    """Owns a shader's parameters and keeps them within their ranges. Calling it renders.

    Each float parameter that is not ``fixed`` is a buffer ``<name>_start`` moved by an ``nn.Parameter``
    ``<name>_offset``, which starts at zero and counts in widths of the range, so one learning rate suits all.
    A value wraps round a periodic range and is mirrored at the ends of any other, so it can reach an end and
    never loses its gradient. Integers, booleans and fixed parameters have only the buffer, and so does a
    sampler unless it is given as a tensor that requires a gradient.
    """

    def __init__(self, shader: Any, params: Params = None) -> None:
        super().__init__()
        self.shader: _Shader = shader
        params = shader.engine.plain(params)
        values, given = shader.engine.pack(params), params or {}
        if isinstance(function := getattr(shader, "function", None), nn.Module):
            self.function = function
        for name, param in shader.params.items():
            # By itself, so that one that a batch shares stays shared.
            alone = shader.engine.pack({name: given[name]} if name in given else {}, values.floats.device)
            value = shader.engine.unpack(alone)[name]
            value = value.to(values.floats.dtype) if value.is_floating_point() else value
            if param.kind == "sampler":
                trained = getattr(given.get(name), "requires_grad", False)
            else:
                trained = param.kind == "float" and not param.fixed
            start = value.detach().reshape(alone.batch + value.shape[1:]).clone()
            if trained and name in given:
                _check_range(name, param, start)
            self.register_buffer(f"{name}_start", start)
            self.register_parameter(
                f"{name}_offset", nn.Parameter(torch.zeros_like(start)) if trained else None
            )

    @property
    def params(self) -> dict[str, Tensor]:
        """The physical values by name, differentiable in the module's parameters."""
        values = {}
        for name, param in self.shader.params.items():
            start, offset = getattr(self, f"{name}_start"), getattr(self, f"{name}_offset")
            # With a dimension added, since forward mode turns a 0-D tensor times a number into float64.
            values[name] = start if offset is None else _moved(param, start[None], offset[None])[0]
        return values

    def forward(self, params: Params = None, **options: Any) -> Any:
        """Render with ``render``'s options. Any ``params`` stand in for the module's own."""
        return self.shader.render(self._with(params), **options)

    def mse(self, target: Any, params: Params = None, **options: Any) -> Tensor:
        """The shader's ``mse`` at the module's values."""
        return self.shader.mse(self._with(params), target, **options)

    def extra_repr(self) -> str:
        return self.shader.name

    def _with(self, params: Params) -> dict[str, Any]:
        params = self.shader.engine.plain(params)
        if not isinstance(params, Mapping | None):
            raise ShaderfitError(
                f"params must map names to values; give the size as width=, not as {params!r:.40}"
            )
        return self.params | dict(params or {})


def _check_range(name: str, param: Param, value: Tensor) -> None:
    if param.low is None or param.high is None or param.periodic or value.is_meta:
        return
    # Rounded as the value was, so that the end of a range is inside it.
    low, high = value.new_tensor([param.low, param.high])
    slack = 1e-6 * (high - low)
    if (outside := value[(value < low - slack) | (value > high + slack)]).numel():
        raise ShaderfitError(
            f"'{name}' is {outside[0]:g}, outside range({param.low:g}, {param.high:g}), "
            "where a module keeps it"
        )


def _moved(param: Param, start: Tensor, offset: Tensor) -> Tensor:
    precision = torch.promote_types(offset.dtype, torch.float32)
    start, offset = start.to(precision), offset.to(precision)
    low, high = param.low, param.high
    if low is None or high is None:
        return start + offset
    if low == high:
        return low + 0.0 * offset
    if param.log:
        span = math.log(high / low)
        start = start.clamp(low, high)
        position = (start / low).log() / span
    else:
        span = high - low
        position = (start - low) / span
    shift = _folded(position + offset, param.periodic) - position
    # From the start, not from the low end, so that an offset of zero gives the start's own bits.
    value = start * (shift * span).exp() if param.log else start + shift * span
    return value.detach().clamp(low, high) + (value - value.detach())


def _folded(x: Tensor, periodic: bool) -> Tensor:
    """Bring ``x`` into [0, 1], with a slope of 1 or -1."""
    plain = x.detach()
    if periodic:
        return x - torch.where(plain == 1, 0.0, plain.floor())
    near = x - 2.0 * (0.5 * plain).round()
    return torch.where(near < 0, -near, near)
