"""Checking the arguments of ``fit``, all but the target, so that a mistake is found before any work."""

import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..compiler.inline import reads_a_parameter
from ..core import library
from ..core.errors import ShaderfitError, suggestion
from ..core.paramtext import format_value, lookup
from ..io.images import Encoded, as_image, snapshot
from ..io.record import Record, as_record, is_fit, read_record
from ..shader import Shader, load
from ..shader.base import BaseShader, taking
from ..shader.saved import saved_shader
from .corners import check_corners
from .losses import NAMED
from .model.space import Space
from .problem import Options

# In the place of a shader, this word has one composed for the target.
MATERIAL = "material"

_LOSSES = ("auto", "mse", "texture", *NAMED)
_ALIGNMENTS = ("shift", "affine", "perspective")


@dataclass(frozen=True)
class Arguments:
    """The arguments of ``fit``, checked.

    Attributes:
        space: ``None`` where a material is to be ``composed``, or the library tried.
        samplers: The image of each sampler that was given one.
        files: The shader's files and the files of parameters.
        init: The saved fit that was given as ``init``.
    """

    space: Space | None
    options: Options
    device: torch.device
    notes: tuple[str, ...] = ()
    composed: bool = False
    samplers: Mapping[str, Encoded] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    init: Record | None = None


def check_arguments(
    shader: Any,
    *,
    init: Any = None,
    fixed: Any = None,
    search: Any = True,
    loss: Any = "auto",
    align: Any = None,
    tileable: Any = False,
    penalty: Any = None,
    time: Any = None,
    seed: Any = 0,
    device: Any = None,
    callback: Any = None,
    crop: Any = None,
    corners: Any = None,
    alpha: Any = "mask",
    start: Mapping[str, Any] | None = None,
    pictures: Iterable[Any] = (),
) -> Arguments:
    """Raise ``ShaderfitError`` for the first argument that ``fit`` could not use.

    Args:
        start: The values of an earlier fit, which ``init`` and ``fixed`` override.
        pictures: The target and the mask, which have a say in the device.
    """
    if not callable(loss):
        _choice("loss", loss, _LOSSES, ", or a function of image and target")
    if align is not None:
        _choice("align", align, _ALIGNMENTS, ", or None")
    for name, function in (("penalty", penalty), ("callback", callback)):
        if function is not None and not callable(function):
            raise ShaderfitError(f"{name} must be a function, not {function!r:.60}")
    for name, flag in (("search", search), ("tileable", tileable)):
        if not isinstance(flag, int | np.bool_):
            raise ShaderfitError(f"{name} must be True or False, not {flag!r:.60}")
    _choice("alpha", alpha, ("mask", "match"), "")
    if crop is not None and corners is not None:
        raise ShaderfitError("crop and corners each choose the part of the target to fit, so give only one")
    options = Options(
        bool(search),
        loss,
        align,
        bool(tileable),
        penalty,
        _time(time),
        _seed(seed),
        _crop(crop),
        None if corners is None else check_corners(corners),
        alpha,
    )
    where = _device(device, [*pictures, init, fixed, start, getattr(shader, "function", None)])
    composed = isinstance(shader, str) and shader == MATERIAL
    if shader is None or composed:
        if init or fixed or penalty is not None or not search:
            advice = "compose the material first, and then refine it" if composed else "name the shader"
            raise ShaderfitError(f"init, fixed, penalty and search=False concern one shader, so {advice}")
        return Arguments(None, options, where, composed=composed)

    shader, saved = resolved_shader(shader)
    shader = taking(shader, init, fixed)
    files = [*(shader.engine.compiled.files if isinstance(shader, Shader) else ()), *saved.files]
    notes = []
    if start is None and (exposed := _exposed(shader)) is not None:
        shader = exposed
        notes.append(
            f"{shader.name} declares no parameter, so the numbers in its code were fitted (--expose all)."
        )
    record = as_record(init, shader.params, shader.name)
    if record is not None:
        init, files = record.params, [*files, *record.files]
    earlier = {
        name: value for name, value in {**saved.params, **(start or {})}.items() if name in shader.params
    }
    given, names = _given(shader, init, fixed)
    space, samplers = _space(shader, {**earlier, **given}, names, where)
    notes += _outside(space)
    inputs = tuple(Path(file).absolute() for file in files)
    return Arguments(space, options, where, tuple(notes), False, samplers, inputs, record)


def resolved_shader(shader: Any) -> tuple[BaseShader, Record]:
    """The shader of an object, a name or a path. That of a fit's folder comes with its values."""
    if isinstance(shader, str | PathLike):
        if shader not in library.names() and is_fit(shader):
            return saved_shader(read_record(shader))
        shader = load(shader)
    if not isinstance(shader, BaseShader):
        raise ShaderfitError(
            f"the first argument must be a shader, its name or path, or None, not a {type(shader).__name__}"
        )
    return shader, Record({})


def plain_values(space: Space) -> dict[str, Any]:
    """The starting value of every parameter but the samplers, exactly as given, in its range or not."""
    held = Space(space.shader, space.given, frozenset(space.shader.params), space.device)
    return held.params(held.start)


def _exposed(shader: BaseShader) -> Shader | None:
    """With its inline numbers as parameters, if it reads no uniform but samplers and its host's own."""
    if not isinstance(shader, Shader) or "all" in shader.engine.expose:
        return None
    if reads_a_parameter(shader.engine.compiled.program):
        return None
    expose, ranges = ("all", *shader.engine.expose), shader.engine.ranges
    exposed = Shader(shader.source, name=shader.name, path=shader.path, expose=expose, ranges=ranges)
    return exposed if exposed.dim else None


def _choice(name: str, value: Any, known: tuple[str, ...], more: str) -> None:
    if not isinstance(value, str) or value not in known:
        listed = ", ".join(f"'{item}'" for item in known)
        raise ShaderfitError(
            f"{name} must be {listed}{more}, not {value!r:.60}{suggestion(str(value), known)}"
        )


def _time(value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
        raise ShaderfitError(f"time must be a positive number of seconds, not {value!r:.60}")
    return float(value) if math.isfinite(value) else None


def _seed(value: Any) -> int:
    try:
        seed = operator.index(value)
    except TypeError:
        raise ShaderfitError(f"seed must be a whole number, not {value!r:.60}") from None
    if not 0 <= seed < 2**63:
        raise ShaderfitError(f"seed must be from 0 to 2⁶³ − 1, not {seed}")
    return seed


def _crop(value: Any) -> tuple[int, ...] | None:
    if value is None:
        return None
    try:
        crop = tuple(map(operator.index, value))
    except TypeError:
        crop = ()
    if len(crop) != 4 or min(crop[:2]) < 0 or min(crop[2:]) < 1:
        raise ShaderfitError(f"crop must be left, top, width and height, in whole pixels, not {value!r:.60}")
    return crop


def _device(value: Any, given: Iterable[Any]) -> torch.device:
    """The device follows the tensors, and is otherwise the CPU."""
    if value is None:
        value = next((tensor.device for tensor in _tensors(given) if tensor.device.type != "cpu"), "cpu")
    try:
        device = torch.empty(0, device=value).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise ShaderfitError(f"device '{value}' cannot be used: {str(error).splitlines()[0]}") from None
    if device.type == "meta":
        raise ShaderfitError("device 'meta' holds no pixels, so nothing can be fitted on it")
    return device


def _tensors(given: Iterable[Any]) -> Iterator[torch.Tensor]:
    for item in given:
        if isinstance(item, torch.Tensor):
            yield item
        elif isinstance(item, Mapping):
            yield from _tensors(item.values())
        elif isinstance(item, torch.nn.Module):
            yield from (*item.parameters(), *item.buffers())


def _given(shader: BaseShader, init: Any, fixed: Any) -> tuple[dict[str, Any], frozenset[str]]:
    if init is not None and not isinstance(init, Mapping):
        raise ShaderfitError(f"init must map names to values, not be a {type(init).__name__}")
    fixed = [fixed] if isinstance(fixed, str) else () if fixed is None else fixed
    if not isinstance(fixed, Iterable):
        raise ShaderfitError(f"fixed must be names, or map names to values, not be a {type(fixed).__name__}")
    names = [str(name) for name in fixed]
    for name in names:
        lookup(name, shader.params)
    return {**(init or {}), **(fixed if isinstance(fixed, Mapping) else {})}, frozenset(names)


def _space(
    shader: BaseShader, given: dict[str, Any], fixed: frozenset[str], device: torch.device
) -> tuple[Space, dict[str, Encoded]]:
    samplers = {
        name: snapshot(value, f"'{name}'")
        for name, value in given.items()
        if lookup(str(name), shader.params).kind == "sampler" and value is not None
    }
    # Copies, since the caller may go on to change a tensor.
    given = {
        name: value.detach().clone() if isinstance(value, torch.Tensor) else value
        for name, value in given.items()
        if name not in samplers
    }
    given |= {name: as_image(image).to(device) for name, image in samplers.items()}
    values = shader.engine.pack(given, device)
    if values.count != 1:
        raise ShaderfitError(
            f"init and fixed must hold one value for each name, not a batch of {values.batch}"
        )
    return Space(shader, given, fixed, device), samplers


def _outside(space: Space) -> tuple[str, ...]:
    """A note for each starting value that lies outside its range."""
    notes = []
    for name, value in space.shader.engine.layout.unpack(
        space.shader.engine.pack(space.given, "cpu")
    ).items():
        param = space.shader.params[name]
        if name in space.given and len(space.indices(name)) and not (param.periodic or param.guessed):
            low = -math.inf if param.low is None else param.low
            high = math.inf if param.high is None else param.high
            if param.kind != "uint" and ((value < low) | (value > high)).any():
                text = format_value(value[0].tolist())
                notes.append(
                    f"init gave {name} as {text}, outside range({low:g}, {high:g}), so it began at the bound."
                )
    return tuple(notes)
