"""Checking the arguments of ``fit``, all but the target, so that a mistake is found before any work."""

import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import torch

from ..core.errors import ShaderfitError, suggestion
from ..core.paramtext import format_value, lookup
from ..shader import load
from ..shader.base import BaseShader
from .corners import check_corners
from .problem import Options
from .space import Space

# In the place of a shader, this word has one composed for the target.
MATERIAL = "material"

_LOSSES = ("auto", "mse", "texture", "perceptual")
_ALIGNMENTS = ("shift", "affine", "perspective")


@dataclass(frozen=True)
class Arguments:
    """``space`` is ``None`` where a material is to be ``composed``, or the library tried."""

    space: Space | None
    options: Options
    device: torch.device
    notes: tuple[str, ...]
    composed: bool = False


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
) -> Arguments:
    """Raise ``ShaderfitError`` for the first argument that ``fit`` could not use."""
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
    where = _device(device)
    composed = isinstance(shader, str) and shader == MATERIAL
    if shader is None or composed:
        if init or fixed or penalty is not None or not search:
            raise ShaderfitError(
                "init, fixed, penalty and search=False concern one shader, so name the shader"
            )
        return Arguments(None, options, where, (), composed)
    if isinstance(shader, str | PathLike):
        shader = load(shader)
    if not isinstance(shader, BaseShader):
        raise ShaderfitError(
            f"the first argument must be a shader, its name or path, or None, not a {type(shader).__name__}"
        )
    space = _space(shader, init, fixed, where)
    return Arguments(space, options, where, _outside(space))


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


def _device(value: Any) -> torch.device:
    if value is None:
        value = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.empty(0, device=value).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise ShaderfitError(f"device '{value}' cannot be used: {str(error).splitlines()[0]}") from None
    if device.type == "meta":
        raise ShaderfitError("device 'meta' holds no pixels, so nothing can be fitted on it")
    return device


def _space(shader: BaseShader, init: Any, fixed: Any, device: torch.device) -> Space:
    if init is not None and not isinstance(init, Mapping):
        raise ShaderfitError(f"init must map names to values, not be a {type(init).__name__}")
    fixed = [fixed] if isinstance(fixed, str) else () if fixed is None else fixed
    if not isinstance(fixed, Iterable):
        raise ShaderfitError(f"fixed must be names, or map names to values, not be a {type(fixed).__name__}")
    names = [str(name) for name in fixed]
    for name in names:
        lookup(name, shader.params)
    given = {**(init or {}), **(fixed if isinstance(fixed, Mapping) else {})}
    given = {
        name: value.detach() if isinstance(value, torch.Tensor) else value for name, value in given.items()
    }
    values = shader._pack(given, device)
    if values.count != 1:
        raise ShaderfitError(
            f"init and fixed must hold one value for each name, not a batch of {values.batch}"
        )
    return Space(shader, given, frozenset(names), device)


def _outside(space: Space) -> tuple[str, ...]:
    """A note for each starting value that lies outside its range."""
    notes = []
    for name, value in space.shader._layout.unpack(space.shader._pack(space.given, "cpu")).items():
        param = space.shader.params[name]
        if name in space.given and len(space.indices(name)) and not param.periodic:
            low = -math.inf if param.low is None else param.low
            high = math.inf if param.high is None else param.high
            if param.kind != "uint" and ((value < low) | (value > high)).any():
                text = format_value(value[0].tolist())
                notes.append(
                    f"init gave {name} as {text}, outside range({low:g}, {high:g}), so it began at the bound."
                )
    return tuple(notes)
