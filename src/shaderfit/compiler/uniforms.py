"""From a uniform's type, default and hints to its parameters, and from their values back to numbers."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..core.errors import ShaderfitError
from ..core.params import Kind, Param, with_range
from ..core.paramtext import lookup
from . import conventions, limits
from .datatypes import Type
from .tree import Uniform


def members(name: str, type: Type) -> Iterator[tuple[str, Type]]:
    """The parameters in a uniform, under GL's names: ``light.color``, ``layers[2]``."""
    if type.base == "struct":
        for field, (member, _) in type.fields.items():
            yield from members(f"{name}.{field}", member)
    elif type.base == "array" and type.element is not None and not type.element.is_basic:
        for index in range(type.length):
            yield from members(f"{name}[{index}]", type.element)
    else:
        yield name, type


def _shape(type: Type) -> tuple[int, ...]:
    return () if type.item is None else (type.length, *_shape(type.item))


def _base(type: Type) -> str:
    return type.base if type.element is None else _base(type.element)


def _plain(number: Any, base: str) -> Any:
    """A float becomes the shortest decimal with the same float32 value, as its author would write it."""
    if base == "float":
        return float(str(np.float32(number))) if math.isfinite(number) else number
    return number % 2**32 if base == "uint" else number


def describe(uniform: Uniform, options: Mapping[str, Any]) -> None:
    """Fill in a uniform's parameters. ``options`` are arguments of ``Param``, and apply to each."""
    variable = uniform.variable
    numbers = [node.attr for node in uniform.default or variable.type.zero]
    position = 0
    for name, type in members(variable.name, variable.type):
        if len(uniform.params) >= limits.PARAMETERS:
            raise uniform.token.error(f"a uniform can have at most {limits.PARAMETERS:,} members")
        base, own = _base(type), numbers[position : position + type.size]
        position += type.size
        is_sampler = base == "sampler"
        kept = {
            key: value for key, value in options.items() if key in _SHOWING or (key in _READING) == is_sampler
        }
        if base == "bool" or (kept.get("color") and base != "float"):
            kept = {
                key: value for key, value in kept.items() if key in (*_SHOWING, "fixed", "detail", "tiled")
            }
        with np.errstate(over="ignore"):
            default = (
                np.array([_plain(number, base) for number in own], object)
                .reshape(_shape(uniform.written or type))
                .tolist()
            )
        try:
            uniform.params[name] = Param(None if is_sampler else default, kind=cast(Kind, base), **kept)
        except ShaderfitError as error:
            raise (uniform.hint or uniform.token).error(f"'{name}': {error}") from None


_READING = ("filter", "wrap", "mipmap", "blank")
_SHOWING = ("doc", "group", "advanced")


def replace_ranges(declared: list[Uniform], ranges: Mapping[str, Any]) -> None:
    """A range frees the time and the mouse to be fitted, as it does in a hint."""
    if not isinstance(ranges, Mapping):
        raise ShaderfitError(f"ranges must be a dict such as {{'rows': (40, 90)}}, not {ranges!r}")
    owners = {name: uniform for uniform in declared for name in uniform.params}
    params = {name: uniform.params[name] for name, uniform in owners.items()}
    for name, ends in ranges.items():
        param = with_range(name, lookup(str(name), params), ends)
        is_freed = params[name].low is None and (owners[name].is_clock or conventions.is_clock(name))
        owners[name].params[name] = replace(param, fixed=False) if is_freed else param


def numbers(uniform: Uniform, values: Mapping[str, Any]) -> list[Any]:
    """A uniform's components, from ``values`` or else its defaults. A sampler's is ``None``."""
    flat: list[Any] = []
    for name, param in uniform.params.items():
        if param.kind == "sampler":
            flat.append(None)
            continue
        value = values.get(name, param.default)
        given = np.array(value.tolist() if hasattr(value, "tolist") else value, object).ravel().tolist()
        if len(given) != param.size:
            raise ShaderfitError(f"'{name}' needs {param.size} number(s), not {len(given)}")
        flat += given
    return flat
