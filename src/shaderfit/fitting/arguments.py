"""Checks of a fit's options. Each takes the keyword and its value, and returns the value in a plain form."""

import math
import operator
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.errors import ShaderfitError, suggestion

Check = Callable[[str, Any], Any]


def one_of(*known: str, otherwise: str = "", functions: bool = False) -> Check:
    def check(name: str, value: Any) -> Any:
        if (isinstance(value, str) and value in known) or (functions and callable(value)):
            return value
        listed = ", ".join(map(repr, known)) + otherwise
        raise ShaderfitError(f"{name} must be {listed}, not {value!r:.60}{suggestion(str(value), known)}")

    return check


def function(name: str, value: Any) -> Any:
    if not callable(value):
        raise ShaderfitError(f"{name} must be a function, not {value!r:.60}")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_):
        raise ShaderfitError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def positive(unit: str) -> Check:
    """Infinity stands for no value."""

    def check(name: str, value: Any) -> float | None:
        if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
            raise ShaderfitError(f"{name} must be a positive number of {unit}, not {value!r:.60}")
        return float(value) if math.isfinite(value) else None

    return check


def seed(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ShaderfitError(f"{name} must be a whole number, not {value!r:.60}") from None
    if not 0 <= number < 2**63:
        raise ShaderfitError(f"{name} must be from 0 to 2⁶³ − 1, not {number}")
    return number


def rectangle(name: str, value: Any) -> tuple[int, ...]:
    try:
        sides = tuple(map(operator.index, value))
    except TypeError:
        sides = ()
    if len(sides) != 4 or min(sides[:2]) < 0 or min(sides[2:]) < 1:
        raise ShaderfitError(
            f"{name} must be left, top, width and height, in whole pixels, not {value!r:.60}"
        )
    return sides


def one_number(value: Any, demand: str, kinds: Any = Tensor) -> Tensor:
    """What a user's function returned, as a tensor with no dimensions."""
    if not isinstance(value, kinds) or (isinstance(value, Tensor) and value.numel() != 1):
        found = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
        raise ShaderfitError(f"{demand}, not {found}")
    return torch.as_tensor(value).reshape(())
