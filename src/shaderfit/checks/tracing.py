"""Follows each parameter through a hand-written shader, to find where its gradient is lost."""

import linecache
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..glsl._sampler import Sampler
from ..shader.handwritten.shader import TorchShader, is_users

_KEEP = "keep it a tensor, and use glsl's functions on it"
_JOIN = "use glsl.vec2, vec3 or vec4"
_WHOLE = "use glsl.floor or glsl.trunc, and keep it a tensor"
# By torch's name for an operation: what the user wrote, and what to write.
_CUTS = {
    **{name: (f"torch.{name}()", _JOIN) for name in ("tensor", "as_tensor", "asarray")},
    **{name: (f".{name}()", _KEEP) for name in ("item", "tolist", "numpy")},
    "new_tensor": (".new_tensor()", _JOIN),
    "float()": ("float() or a function of math", _KEEP),
    "int()": ("int()", _WHOLE),
    "data": (".data", "leave it out"),
    "detach": (".detach()", "leave it out"),
    "no_grad": ("torch.no_grad()", "leave it out"),
}
_RAW = {
    **dict.fromkeys(("lt", "less"), ("a torch comparison, <", "use glsl.step or glsl.lessThan")),
    **dict.fromkeys(("le", "less_equal"), ("a torch comparison, <=", "use glsl.step or glsl.lessThanEqual")),
    **dict.fromkeys(("gt", "greater"), ("a torch comparison, >", "use glsl.step or glsl.greaterThan")),
    **dict.fromkeys(
        ("ge", "greater_equal"), ("a torch comparison, >=", "use glsl.step or glsl.greaterThanEqual")
    ),
    **{name: (f"torch.{name}", f"use glsl.{name}") for name in ("floor", "ceil", "round", "trunc", "sign")},
    **dict.fromkeys(("remainder", "mod", "rmod", "imod"), ("% or torch.remainder", "use glsl.mod")),
    **dict.fromkeys(("floor_divide", "floordiv", "rfloordiv", "ifloordiv"), ("//", "use glsl.floor(a / b)")),
    **dict.fromkeys(("atan2", "arctan2"), ("torch.atan2", "use glsl.atan")),
    "fmod": ("torch.fmod", "use glsl.mod"),
    "frac": ("torch.frac", "use glsl.fract"),
    "heaviside": ("torch.heaviside", "use glsl.step"),
    "argmin": ("torch.argmin", "choose with glsl.lessThan and glsl.mix"),
    "argmax": ("torch.argmax", "choose with glsl.lessThan and glsl.mix"),
    "cast": ("a cast to integers", "use glsl.floor or glsl.trunc first"),
}
_RENAMED = {"__float__": "float()", "__int__": "int()", "__index__": "int()"}


class Break(NamedTuple):
    """An operation that drops a gradient: a "cut" leaves the graph, and a "raw" one jumps."""

    cause: Literal["cut", "raw"]
    operation: str
    advice: str
    place: str
    code: str


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)


def _operation(function: Any, options: Mapping[str, Any], result: Any) -> str:
    name = getattr(function, "__name__", "")
    if name == "__get__":
        return str(function.__self__.__name__)
    if name in ("int", "long", "short", "to", "type") and not getattr(result, "is_floating_point", bool)():
        return "cast"
    if options.get("rounding_mode"):
        return "floor_divide"
    return _RENAMED.get(name) or name.strip("_")


class _Tracer(TorchFunctionMode):
    def __init__(self, sources: Mapping[str, Tensor]) -> None:
        super().__init__()
        # By identity; the tensor is kept so that no other can take that over.
        self._reached = {id(tensor): (tensor, {name}) for name, tensor in sources.items()}
        self.breaks: dict[str, list[Break]] = {name: [] for name in sources}

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        options = kwargs or {}
        given = _tensors([*args, *options.values()])
        names = {name for tensor in given for name in self._reached.get(id(tensor), (None, ()))[1]}
        result = function(*args, **options)
        if not names:
            return result
        operation = _operation(function, options, result)
        made = list(_tensors(args[0] if operation == "setitem" else result))
        # The forward of an autograd.Function has both modes off, and its result joins the graph afterwards.
        custom = not torch._C._is_fwd_grad_enabled()
        live = [tensor for tensor in made if tensor.requires_grad or custom]
        self._reached |= {id(tensor): (tensor, names) for tensor in live}
        if custom:
            return result
        if made and not torch.is_grad_enabled():
            operation = "no_grad"
        if operation in _RAW or (operation in _CUTS and not live):
            self._note(names, operation)
        return result

    def _note(self, names: set[str], operation: str) -> None:
        frame = sys._getframe(2)
        while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(Path(torch.__file__).parent):
            frame = frame.f_back
        file, line = frame.f_code.co_filename, frame.f_lineno
        if is_users(file):
            table = _CUTS if operation in _CUTS else _RAW
            lost = Break(
                "cut" if table is _CUTS else "raw",
                *table[operation],
                f"{Path(file).name}:{line}",
                linecache.getline(file, line).strip(),
            )
            for name in names:
                self.breaks[name] += [lost] * (lost not in self.breaks[name])


def breaks(shader: TorchShader, params: Mapping[str, Tensor]) -> dict[str, list[Break]]:
    """For each float or sampler parameter, where it is cut from the graph, then where it meets a raw jump."""
    arguments = shader.engine.arguments(shader.engine.pack(params), (64, 64))
    sources = {}
    for name, param in shader.params.items():
        if param.kind == "float":
            sources[name] = arguments[name] = arguments[name].detach().requires_grad_()
        elif param.kind == "sampler":
            sources[name] = arguments[name].texels.detach().requires_grad_()
            arguments[name] = Sampler(sources[name], param.filter, param.wrap)
    like = next(iter(sources.values()), torch.empty(0))
    uv = torch.rand(1, 101, 2, generator=torch.Generator().manual_seed(0)).to(like)
    with warnings.catch_warnings(), _Tracer(sources) as tracer:
        warnings.simplefilter("ignore")
        shader.engine.color(uv, arguments)
    return {name: sorted(found, key=lambda lost: lost.cause) for name, found in tracer.breaks.items()}
