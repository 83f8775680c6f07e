"""What control a parameter gets. The window, the notebook widget and the exported formats all ask here."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np
from PIL import ImageColor

from ..compiler import uniforms
from ..compiler.datatypes import Type
from ..core.params import Param

_STORABLE = {"int": (-(2**31), 2**31 - 1), "uint": (0, 2**32 - 1), "bool": (0, 1), "float": (-3.4e38, 3.4e38)}


class _Drawn(Protocol):
    """What is needed of a shader, whose own display uses this module."""

    params: dict[str, Param]
    engine: Any


def flatten(value: Any) -> list[Any]:
    """The components of a value in storage order, as Python numbers."""
    flat: list[Any] = np.array(value, object).ravel().tolist()
    return flat


def nest(flat: list[Any], param: Param) -> Any:
    """The inverse of ``flatten``: a number or nested lists, of the parameter's kind."""
    convert = {"float": float, "bool": bool}.get(param.kind, int)
    return np.array([convert(item) for item in flat], object).reshape(param.shape).tolist()


def shortest(flat: Iterable[Any], param: Param) -> Any:
    """As ``nest``, with each float as the shortest decimal that reads back as the same 32 bits."""
    return nest([float(str(np.float32(item))) if param.kind == "float" else item for item in flat], param)


def glsl_types(shader: _Drawn) -> dict[str, Type]:
    """The type of each parameter."""
    variables = (uniform.variable for uniform in shader.engine.compiled.program.uniforms)
    return dict(member for variable in variables for member in uniforms.members(variable.name, variable.type))


def component_labels(shader: _Drawn, name: str) -> list[str]:
    """What follows the name for each component: ``""``, ``".x"``, ``"[2]"``, ``"[2].x"``."""
    param = shader.params[name]
    if not param.shape:
        return [""]
    *outer, last = param.shape
    indices = [[f"[{index}]" for index in range(length)] for length in outer]
    vector = 2 <= last <= 4
    if vector and not outer and not param.color and shader.engine.is_compiled:
        vector = glsl_types(shader)[name].is_vector
    letters = "rgba" if param.color else "xyzw"
    ends = [f".{letters[index]}" if vector else f"[{index}]" for index in range(last)]
    return ["".join(parts) for parts in itertools.product(*indices, ends)]


def is_color(param: Param) -> bool:
    """Whether a colour picker can show it: one colour or an array of them, within 0 to 1."""
    within = param.high is not None and param.high <= 1
    return param.color and within and param.kind == "float" and param.shape[-1:] in ((3,), (4,))


def slider_range(param: Param, value: Any) -> tuple[float, float]:
    """The declared range, or one around the default, widened to hold ``value``."""
    components = [float(item) for item in flatten(value)]
    if param.low is not None and param.high is not None:
        low, high = float(param.low), float(param.high)
    else:
        defaults = [float(item) for item in flatten(param.default)]
        high = 2 * max(map(abs, defaults)) or 1.0
        if param.kind != "float":
            high = max(high, 10.0)
        low = 0.0 if min(defaults) > 0 or param.kind != "float" else -high
        low = -high if min(defaults) < 0 else low
    low, high = min(low, *components), max(high, *components)
    if param.kind != "float":
        low, high = math.ceil(low), math.floor(high)
    return storable(param, low), storable(param, high)


def storable(param: Param, number: float) -> float:
    """The nearest number that a component's 32 bits can hold."""
    least, most = _STORABLE[param.kind]
    return min(max(number, least), most)


def is_logarithmic(param: Param, low: float) -> bool:
    """A value from outside the declared range may have stretched the slider to zero or below."""
    return param.log and param.kind == "float" and low > 0


def to_hex(color: list[float]) -> str:
    return "#" + "".join(f"{round(255 * min(max(channel, 0.0), 1.0)):02x}" for channel in color[:3])


def from_css(text: str) -> list[float]:
    """R, G and B of a colour code or name, or nothing if it is neither."""
    try:
        return [channel / 255 for channel in ImageColor.getrgb(text)[:3]]
    except ValueError:
        return []


def hints(param: Param) -> str:
    """The parameter's hints as a shader's comment has them."""
    words = []
    ends = param.low, param.high
    implied = (param.color or param.kind == "bool") and ends == (0, 1)
    if param.low is not None and not implied and ends != (0, len(param.choices) - 1):
        words.append(f"range({param.low:.9g}, {param.high:.9g})")
    words += [
        flag for flag in ("log", "periodic", "color", "fixed", "detail", "typical") if getattr(param, flag)
    ]
    if param.repeats is not None:
        words.append("repeats" if param.repeats == 1 else f"repeats({param.repeats})")
    if param.tiled is not None:
        words.append(f"tiled({param.tiled:.9g})")
    if param.photo is not None:
        words.append("photo({:.9g}, {:.9g})".format(*param.photo))
    words += [f"counts({param.counts})"] * bool(param.counts)
    if param.kind == "sampler":
        words += [word for word in (param.filter, param.wrap) if word in ("nearest", "clamp")]
        words += ["mipmap"] * param.mipmap + [f"blank({param.blank})"] * (param.blank != "black")
    if param.choices:
        words.append(f"choices({', '.join(param.choices)})")
    words += [f"group({param.group})"] * bool(param.group) + ["advanced"] * param.advanced
    return " ".join(words)


def sections(params: Mapping[str, Param]) -> dict[tuple[str | None, bool], list[str]]:
    """The names under each group, and whether they are advanced, in the order in which to show them.

    Those in no group come first, and a group's advanced ones follow its others.
    """
    groups = dict.fromkeys([None, *(param.group for param in params.values())])
    found: dict[tuple[str | None, bool], list[str]] = {
        (group, advanced): [] for group in groups for advanced in (False, True)
    }
    for name, param in params.items():
        found[param.group, param.advanced].append(name)
    return {key: names for key, names in found.items() if names}
