"""What a shader declares about each of its parameters."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

from .errors import ShaderfitError

Kind = Literal["float", "int", "uint", "bool", "sampler"]
Filter = Literal["linear", "nearest"]
Wrap = Literal["repeat", "clamp"]

_CHOICES = {"kind": get_args(Kind), "filter": get_args(Filter), "wrap": get_args(Wrap)}


@dataclass(frozen=True)
class Param:
    """A parameter's default, range and hints.

    Attributes:
        default: A number, or nested tuples of the parameter's shape (a matrix is a tuple of columns).
            ``None`` for a sampler.
        low, high: The range of every component, or ``None``. It bounds fits and sliders, not ``render``.
        kind: The type of each component.
        log: The range is searched and shown on a logarithmic scale.
        periodic: ``high`` means the same as ``low``, so the value wraps around.
        color: An sRGB colour, whose range is 0 to 1 unless another is given.
        fixed: A fit leaves it alone.
        detail: It controls random detail, which a photograph determines only in its statistics.
        repeats: It counts repeats over the image; a tileable fit makes it a multiple of this number.
        tiled: The value that it takes in a tileable fit, such as 0 for a rotation.
        filter, wrap: How a sampler is read.
        doc: The ``///`` comment above the uniform.
    """

    default: Any
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    kind: Kind = "float"
    log: bool = False
    periodic: bool = False
    color: bool = False
    fixed: bool = False
    detail: bool = False
    repeats: int | None = None
    tiled: float | None = None
    filter: Filter = "linear"
    wrap: Wrap = "repeat"
    doc: str = ""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ShaderfitError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        if self.kind == "sampler":
            return
        for name in ("low", "high", "tiled"):
            object.__setattr__(self, name, _number(name, getattr(self, name)))
        if self.repeats is not None and not (isinstance(self.repeats, int) and self.repeats > 0):
            raise ShaderfitError(f"repeats must be a whole number of at least 1, not {self.repeats!r}")
        object.__setattr__(self, "default", _plain(self.default, self.kind))
        if self.low is None and self.high is None and (self.color or self.kind == "bool"):
            object.__setattr__(self, "low", 0)
            object.__setattr__(self, "high", 1)
        self._check_range()

    def _check_range(self) -> None:
        if self.low is None and self.high is None:
            if self.log or self.periodic:
                raise ShaderfitError(f"'{'log' if self.log else 'periodic'}' needs a range")
            return
        if self.low is None or self.high is None:
            raise ShaderfitError("a range needs both ends, low and high")
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            raise ShaderfitError(f"range({self.low:g}, {self.high:g}) is not finite")
        if self.low > self.high:
            raise ShaderfitError(f"range({self.low:g}, {self.high:g}) is reversed: the low end comes first")
        if self.log and self.low <= 0:
            raise ShaderfitError(f"a 'log' range must be positive, but this one starts at {self.low:g}")

    @property
    def shape(self) -> tuple[int, ...]:
        """``()`` for a scalar, ``(n,)`` for a vector, ``(columns, rows)`` for a matrix; arrays add one."""
        return _shape(self.default)

    @property
    def size(self) -> int:
        """The number of components; 0 for a sampler."""
        return 0 if self.kind == "sampler" else math.prod(self.shape)


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value), *_shape(value[0])) if isinstance(value, tuple) else ()


def _number(name: str, value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is not None and not isinstance(value, int | float):
        raise ShaderfitError(f"{name} must be one number, for every component, not {value!r}")
    return value


def _plain(value: Any, kind: Kind) -> Any:
    """Turn a number, sequence, array or tensor into a Python number or nested tuples."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = tuple(_plain(item, kind) for item in value)
        if len({_shape(item) for item in items}) != 1:
            raise ShaderfitError(f"a default must be a number or a rectangular sequence, not {value!r}")
        return items
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ShaderfitError(f"a default must hold finite numbers, not {value!r}")
    if kind in ("int", "uint") and value != int(value):
        raise ShaderfitError(f"a default of kind '{kind}' must be whole, not {value!r}")
    return float(value) if kind == "float" else bool(value) if kind == "bool" else int(value)
