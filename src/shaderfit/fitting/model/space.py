"""The unknowns of a fit, as a point in unit coordinates."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...core.params import Param
from ...kernels.values import Values
from ...shader import unit
from ...shader.base import BaseShader
from ...shader.controls import shortest
from ..solvers.domain import Array, Domain
from ..solvers.sparsity import Sparsity
from .lighting import Light
from .placement import Placer

__all__ = ["Array", "Axis", "Space"]

# A guessed range may be left by this many times its length: half to double becomes 1/32 to 32 times.
_LEEWAY = 2.0
# The share of the error that changing an inline number must gain. The best of some dozens gains 1 or 2% by
# chance. Numbers that are conventions, such as a 0.5 that centres, pay double.
_PRICE = 0.03
_MOVE = Param(0.5, 0, 1)


@dataclass(frozen=True)
class Axis:
    """One component of one free parameter, or one move of the placement. 0 and 1 are ``low`` and ``high``.

    A whole number owns an equal share of the axis, and sits in the middle of it.
    """

    name: str
    component: int
    param: Param
    low: float
    high: float


@dataclass
class Work:
    """How many samples have been drawn. Effort is limited by this, since a clock would not repeat."""

    samples: int = 0


class Space(Domain):
    """Converts between unit coordinates ``(..., dim)`` and the values that a shader takes.

    The axes are the shader's free parameters, followed by the moves of ``placer``. The lighting has no axes,
    since it is solved in closed form.

    Args:
        start: Values that replace the defaults, of free and fixed parameters alike.
        fixed: The names that keep their starting value, besides those that the shader marks as fixed.

    Attributes:
        axes: What each coordinate is.
        start: The starting point, ``(dim,)``.
        bounded: The axes with a range that was declared. The others may leave 0 to 1.
        log, color, detail, inline, whole, placing: A flag for each axis.
        levels: How many values each axis of whole numbers has; 0 for a float.
    """

    def __init__(
        self,
        shader: BaseShader,
        start: Mapping[str, Any] | None = None,
        fixed: frozenset[str] = frozenset(),
        device: torch.device | None = None,
        *,
        placer: Placer | None = None,
        work: Work | None = None,
    ) -> None:
        self.shader = shader
        self.given = dict(start or {})
        self.fixed = fixed
        self.device = device or torch.device("cpu")
        self.placer = placer or Placer()
        self.light: Light | None = None
        self.work = work or Work()
        self._base = shader.engine.pack(self.given, self.device)
        self._rows = self._read(self._base)
        own = [axis for name, param in shader.params.items() for axis in self._axes_of(name, param)]
        self.axes = own + [Axis(f"({move})", 0, _MOVE, 0, 1) for move in self.placer.moves]
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        for index, axis in enumerate(self.axes):
            self._named[axis.name].append(index)

        def each(read: Any, dtype: type = bool) -> Array:
            return np.array([read(axis) for axis in self.axes], dtype)

        ranged, periodic = each(lambda axis: axis.param.low is not None), each(lambda a: a.param.periodic)
        self.bounded = ranged & (periodic | ~each(lambda axis: axis.param.guessed))
        leeway = np.where(self.bounded, 0.0, np.where(ranged, _LEEWAY, np.inf))
        super().__init__(0.0 - leeway, 1.0 + leeway, periodic)
        self.color = each(lambda axis: axis.param.color)
        self.detail = each(lambda axis: axis.param.detail)
        self.inline = each(lambda axis: axis.param.inline)
        self.whole = each(lambda axis: axis.param.kind != "float")
        self.log = each(lambda axis: axis.param.log) & ~self.whole
        self.placing = np.arange(self.dim) >= len(own)
        low, high = each(lambda axis: axis.low, float), each(lambda axis: axis.high, float)
        self.levels = np.where(self.whole, high - low + 1, 0).astype(np.int64)
        self._origin = np.log(low, out=low.copy(), where=self.log) - 0.5 * self.whole
        self._span = each(lambda axis: unit.scale(axis.param, axis.low, axis.high), float)
        self._least = np.where(self.bounded, low, np.where(self.whole, -(2.0**31), -np.inf))
        self._most = np.where(self.bounded, high, np.where(self.whole, 2.0**31 - 1, np.inf))
        self._floats, self._ints = np.flatnonzero(~self.whole & ~self.placing), np.flatnonzero(self.whole)
        self._columns = np.array([self._slot(axis.name).start + axis.component for axis in own], np.int64)
        self.start = self._unit(self._rows)

    def holding(self, values: Mapping[str, Any], start: Mapping[str, Any] | None = None) -> Space:
        """A smaller space, in which ``values`` are fixed too, and which starts from ``start``."""
        given = {**self.given, **(start or {}), **values}
        return Space(
            self.shader, given, self.fixed | set(values), self.device, placer=self.placer, work=self.work
        )

    def placed(self, placer: Placer) -> Space:
        return Space(self.shader, self.given, self.fixed, self.device, placer=placer, work=self.work)

    def lit(self, light: Light | None) -> Space:
        other = copy(self)
        other.light = light
        return other

    def seen(self, placement: Array | None, light: Light | None) -> Space:
        """The same parameters, through a placement from uv to uv and a light that are both held."""
        return (self if placement is None else self.placed(Placer.holding(placement))).lit(light)

    def pinned(self, x: Array, axes: Array) -> Space:
        """The same coordinates, in which ``axes`` cannot leave ``x``."""
        other = copy(self)
        other.lower, other.upper, other.periodic = self.lower.copy(), self.upper.copy(), self.periodic.copy()
        other.lower[axes], other.upper[axes], other.periodic[axes] = x[axes], x[axes], False
        return other

    def within(self, ranges: Mapping[str, tuple[float, float]]) -> Space:
        """The same coordinates, with some parameters kept to narrower ranges."""
        other, ends = copy(self), np.stack([self.physical(self.start)] * 2)
        for name, limits in ranges.items():
            ends[:, self.indices(name)] = np.array(limits)[:, None]
        narrowed = np.isin(np.arange(self.dim), self.indices(*ranges))
        other.lower, other.upper = np.where(narrowed, self.confine(self.unit(ends)), [self.lower, self.upper])
        return other

    def near(self) -> Space:
        """The same coordinates, in which inline numbers keep to the ranges that were guessed for them."""
        other, kept = copy(self), self.inline & ~self.periodic
        other.lower = np.where(kept, np.minimum(self.start, 0.0), self.lower)
        other.upper = np.where(kept, np.maximum(self.start, 1.0), self.upper)
        return other

    def photographic(self) -> Space:
        """The same coordinates, with each parameter kept to the range that its ``photo`` hint gives."""
        return self.within({name: param.photo for name, param in self.shader.params.items() if param.photo})

    @cached_property
    def sparsity(self) -> Sparsity | None:
        """What it costs to change each number that is written inline; ``None`` if there are none."""
        if not self.inline.any():
            return None
        prices = [_PRICE * (2 if axis.param.advanced else 1) for axis in self.axes]
        return Sparsity(self.start, self.inline * np.array(prices))

    def indices(self, *names: str) -> Array:
        """The axes of the named parameters."""
        return np.array(sorted(i for name in set(names) for i in self._named.get(name, ())), np.int64)

    def by_parameter(self) -> list[Array]:
        """The axes of each parameter that has any."""
        return [own for own in map(self.indices, self.shader.params) if len(own)]

    def confine(self, x: Array) -> Array:
        """Wrap periodic axes, clamp bounded ones, and move whole numbers to the middle of their share."""
        x = super().confine(x)
        if len(self._ints):
            x = np.where(self.whole, (self.physical(x) - self._origin) / self._span, x)
        return x

    def physical(self, x: Array) -> Array:
        """The value of each axis in the shader's own units. Floats are neither wrapped nor clamped."""
        value: Array = self._origin + x * self._span
        np.exp(value, out=value, where=self.log)
        if len(self._ints):
            value = np.where(self.whole, np.clip(np.floor(value + 0.5), self._least, self._most), value)
        return value

    def unit(self, physical: Array) -> Array:
        """The inverse of ``physical``."""
        value = np.log(np.maximum(physical, 1e-300), out=np.array(physical, float), where=self.log)
        x: Array = (value - self._origin) / self._span
        return x

    def placement(self, x: Array) -> Array | None:
        """The homographies ``(B, 3, 3)`` from the picture's uv to the shader's; ``None`` if nothing moves."""
        return self.placer.matrices(np.atleast_2d(x)[:, self.placing])

    def values(self, x: Array | Tensor) -> Values:
        """The packed values of ``(dim,)`` or ``(B, dim)``. A tensor keeps the gradient of the parameters."""
        plain = np.atleast_2d(x.detach().cpu().numpy() if isinstance(x, Tensor) else x).astype(float)
        value = self.physical(plain)
        floats, ints = (np.repeat(row[None], len(plain), 0) for row in self._rows)
        floats[:, self._columns[self._floats]] = value[:, self._floats]
        ints[:, self._columns[self._ints]] = value[:, self._ints].astype(np.int64)
        packed = torch.from_numpy(floats.astype(np.float32)).to(self.device)
        if isinstance(x, Tensor) and x.requires_grad:
            slope = np.where(self.log, value, 1.0) * self._span
            change = (x - x.detach()).reshape(plain.shape).to(packed) * packed.new_tensor(slope)
            free = torch.from_numpy(self._floats).to(self.device)
            packed = packed.index_add(1, free.new_tensor(self._columns[self._floats]), change[:, free])
        whole = torch.from_numpy(ints.astype(np.int32)).to(self.device)
        matrices = self.placement(plain)
        placement = None if matrices is None else packed.new_tensor(matrices)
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
        value = np.clip(self.physical(self.confine(x)), self._least, self._most)
        # A value that has not moved keeps its own digits, which the way there and back may round.
        start = self._gathered(self._rows)
        value = np.where(np.abs(value - start) < 1e-12 * self._span, start, value)
        return {
            name: shortest(value[self._named[name]] if name in self._named else self._flat(name), param)
            for name, param in self.shader.params.items()
            if param.kind != "sampler"
        }

    def encode(self, params: Mapping[str, Any]) -> Array:
        """The point of some physical values. What they omit takes its starting value."""
        return self._unit(self._read(self.shader.engine.pack({**self.given, **params}, self.device)))

    def _unit(self, rows: tuple[Array, Array]) -> Array:
        return self.confine(self.unit(self._gathered(rows)))

    def _gathered(self, rows: tuple[Array, Array]) -> Array:
        """The physical value of each axis."""
        value = np.full(self.dim, _MOVE.default, float)
        for row, axes in zip(rows, (self._floats, self._ints), strict=True):
            value[axes] = row[self._columns[axes]]
        return value

    def _slot(self, name: str) -> slice:
        return self.shader.engine.layout.slots[name]

    def _read(self, values: Values) -> tuple[Array, Array]:
        floats, ints = (part[0].detach().cpu().numpy() for part in (values.floats, values.ints))
        ints = ints.astype(np.int64)
        for name, param in self.shader.params.items():
            if param.kind == "uint":
                ints[self._slot(name)] %= 2**32
        return floats.astype(float), ints

    def _flat(self, name: str) -> Array:
        return self._rows[self.shader.params[name].kind != "float"][self._slot(name)]

    def _axes_of(self, name: str, param: Param) -> list[Axis]:
        if param.kind == "sampler" or param.fixed or name in self.fixed:
            return []
        start = self._flat(name).astype(float)
        lows, highs = (np.broadcast_to(end, start.shape).tolist() for end in unit.ends(param, start))
        axes = [Axis(name, i, param, *ends) for i, ends in enumerate(zip(lows, highs, strict=True))]
        return axes if highs[0] > lows[0] else []
