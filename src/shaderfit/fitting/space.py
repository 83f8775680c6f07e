"""The free parameters of a fit, as a point in unit coordinates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.params import Param

if TYPE_CHECKING:
    from ..kernels.values import Values
    from ..shader.base import BaseShader

Array = NDArray[Any]


@dataclass(frozen=True)
class Axis:
    """One component of one free parameter. 0 and 1 stand for ``low`` and ``high``.

    A parameter with no range gets a nominal one around its starting value, which it may leave.
    A whole number owns an equal share of the axis, and sits in the middle of it.
    """

    name: str
    component: int
    param: Param
    low: float
    high: float

    @property
    def label(self) -> str:
        return f"{self.name}[{self.component}]" if self.param.shape else self.name


class Space:
    """Converts between unit coordinates ``(..., dim)`` and the values that a shader takes.

    Args:
        start: Values that replace the defaults, of free and fixed parameters alike.
        fixed: The names that keep their starting value, besides those that the shader marks as fixed.

    Attributes:
        axes: What each coordinate is.
        start: The starting point, ``(dim,)``.
        bounded, periodic, log, color, detail: A flag for each axis.
        levels: How many values each axis of whole numbers has; 0 for a float.
    """

    def __init__(
        self,
        shader: "BaseShader",
        start: Mapping[str, Any] | None = None,
        fixed: frozenset[str] = frozenset(),
        device: torch.device | None = None,
    ) -> None:
        self.shader = shader
        self.given = dict(start or {})
        self.fixed = fixed
        self.device = device or torch.device("cpu")
        self._base = shader._pack(self.given, self.device)
        self._rows = self._read(self._base)
        self.axes = [axis for name, param in shader.params.items() for axis in self._axes_of(name, param)]
        self.dim = len(self.axes)

        def each(read: Any, dtype: type = bool) -> Array:
            return np.array([read(axis) for axis in self.axes], dtype)

        self.bounded = each(lambda axis: axis.param.low is not None)
        self.color = each(lambda axis: axis.param.color)
        self.detail = each(lambda axis: axis.param.detail)
        self.whole = each(lambda axis: axis.param.kind != "float")
        self.periodic = each(lambda axis: axis.param.periodic)
        self.log = each(lambda axis: axis.param.log) & ~self.whole
        low, high = each(lambda axis: axis.low, float), each(lambda axis: axis.high, float)
        self.levels = np.where(self.whole, high - low + 1, 0).astype(np.int64)
        self._low, self._high = low, high
        self._origin = np.log(low, out=low.copy(), where=self.log) - 0.5 * self.whole
        self._span = np.log(high, out=high.copy(), where=self.log) + 0.5 * self.whole - self._origin
        self._columns = each(lambda axis: shader._layout.slots[axis.name].start + axis.component, np.int64)
        self.start = self._unit(self._rows)

    def holding(self, values: Mapping[str, Any], start: Mapping[str, Any] | None = None) -> "Space":
        """A smaller space, in which ``values`` are fixed too, and which starts from ``start``."""
        given = {**self.given, **(start or {}), **values}
        return Space(self.shader, given, self.fixed | set(values), self.device)

    def indices(self, *names: str) -> Array:
        """The axes of the named parameters."""
        return np.array([i for i, axis in enumerate(self.axes) if axis.name in names], np.int64)

    def confine(self, x: Array) -> Array:
        """Wrap periodic axes, clamp bounded ones, and move whole numbers to the middle of their share."""
        x = np.where(self.periodic, x % 1.0, np.where(self.bounded, np.clip(x, 0.0, 1.0), x))
        if self.whole.any():
            x = np.where(self.whole, (self.physical(x) - self._origin) / self._span, x)
        return x

    def physical(self, x: Array) -> Array:
        """The value of each axis in the shader's own units. Floats are neither wrapped nor clamped."""
        value = self._origin + x * self._span
        np.exp(value, out=value, where=self.log)
        if self.whole.any():
            low = np.where(self.bounded, self._low, -(2.0**31))
            high = np.where(self.bounded, self._high, 2.0**31 - 1)
            value = np.where(self.whole, np.clip(np.floor(value + 0.5), low, high), value)
        return value

    def unit(self, physical: Array) -> Array:
        """The inverse of ``physical``."""
        value = np.log(np.maximum(physical, 1e-300), out=np.array(physical, float), where=self.log)
        unit: Array = (value - self._origin) / self._span
        return unit

    def values(self, x: Array | Tensor, placement: Tensor | None = None) -> "Values":
        """What the shader's ``_shade``, ``_render`` and ``_mse`` take, for ``(dim,)`` or ``(B, dim)``.

        A tensor keeps its gradient.
        """
        plain = np.atleast_2d(x.detach().cpu().numpy() if isinstance(x, Tensor) else x).astype(float)
        value = self.physical(plain)
        floats, ints = (np.repeat(row[None], len(plain), 0) for row in self._rows)
        floats[:, self._columns[~self.whole]] = value[:, ~self.whole]
        ints[:, self._columns[self.whole]] = value[:, self.whole].astype(np.int64)
        packed = torch.from_numpy(floats.astype(np.float32)).to(self.device)
        if isinstance(x, Tensor) and x.requires_grad:
            slope = np.where(self.log, value, 1.0) * self._span
            change = (x - x.detach()).reshape(plain.shape).to(packed) * packed.new_tensor(slope)
            free = torch.from_numpy(np.flatnonzero(~self.whole)).to(self.device)
            packed = packed.index_add(1, free.new_tensor(self._columns[~self.whole]), change[:, free])
        whole = torch.from_numpy(ints.astype(np.int32)).to(self.device)
        return replace(self._base, floats=packed, ints=whole, placement=placement)

    def tensors(self, x: Array | Tensor) -> dict[str, Tensor]:
        """Every parameter but the samplers, in its own shape, at one point. A tensor keeps its gradient."""
        values = self.values(x)
        return {
            name: (values.floats if param.kind == "float" else values.ints)[0, self._slot(name)].reshape(
                param.shape
            )
            for name, param in self.shader.params.items()
            if param.kind != "sampler"
        }

    def params(self, x: Array) -> dict[str, Any]:
        """Every parameter but the samplers, as plain Python values, at one point."""
        value = self.physical(self.confine(x))
        value = np.where(self.bounded, np.clip(value, self._low, self._high), value)
        result = {}
        for name, param in self.shader.params.items():
            if param.kind != "sampler":
                own = self.indices(name)

                flat = value[own] if len(own) else self._components(self._rows, name)
                result[name] = _plain(flat, param)
        return result

    def encode(self, params: Mapping[str, Any]) -> Array:
        """The point of some physical values. What they omit takes its starting value."""
        return self._unit(self._read(self.shader._pack({**self.given, **params}, self.device)))

    def _unit(self, rows: tuple[Array, Array]) -> Array:
        physical = [self._components(rows, axis.name)[axis.component] for axis in self.axes]
        return self.confine(self.unit(np.array(physical, float)))

    def _slot(self, name: str) -> slice:
        return self.shader._layout.slots[name]

    @staticmethod
    def _read(values: "Values") -> tuple[Array, Array]:
        floats, ints = (part[0].detach().cpu().numpy() for part in (values.floats, values.ints))
        return floats.astype(float), ints.astype(np.int64)

    def _components(self, rows: tuple[Array, Array], name: str) -> Array:
        kind = self.shader.params[name].kind
        flat = rows[kind != "float"][self._slot(name)]
        return flat % 2**32 if kind == "uint" else flat

    def _axes_of(self, name: str, param: Param) -> list[Axis]:
        if param.kind == "sampler" or param.fixed or name in self.fixed:
            return []
        if param.low is not None and param.high is not None:
            low, high = float(param.low), float(param.high)
            if param.kind != "float":
                low, high = math.ceil(low), math.floor(high)
            return [Axis(name, i, param, low, high) for i in range(param.size)] if high > low else []
        start = self._components(self._rows, name).astype(float)
        reach = float(np.abs(start).max()) or 1.0
        if param.kind != "float":
            reach = min(max(reach, 4.0), 32.0)
        return [Axis(name, i, param, value - reach, value + reach) for i, value in enumerate(start)]


def _plain(flat: Array, param: Param) -> Any:
    if param.kind == "float":
        # The shortest decimal that reads back as the same float32.
        items: list[Any] = [float(str(np.float32(item))) for item in flat]
    else:
        items = [bool(item) if param.kind == "bool" else int(item) for item in flat]
    return np.array(items, object).reshape(param.shape).tolist()
