"""What a shader declares about each of its parameters."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, get_args

from .errors import ShaderfitError

Kind = Literal["float", "int", "uint", "bool", "sampler"]
Filter = Literal["linear", "nearest"]
Wrap = Literal["repeat", "clamp"]

# What a sampler may read as until it has an image, in 8 bits. The last two are a level normal and flow.
BLANKS = {
    "black": (0, 0, 0, 255),
    "white": (255, 255, 255, 255),
    "transparent": (0, 0, 0, 0),
    "normal": (128, 128, 255, 255),
    "anisotropy": (255, 128, 255, 255),
}

_CHOICES = {"kind": get_args(Kind), "filter": get_args(Filter), "wrap": get_args(Wrap), "blank": BLANKS}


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
        filter, wrap, mipmap: How a sampler is read.
        blank: What a sampler reads as until it has an image: one of ``BLANKS``.
        doc: The ``///`` comment above the uniform.
        group: The heading under which controls show it, or ``None``.
        advanced: It is fitted, but folded away in controls and left out of the printed report.
        choices: The names of an integer's values from 0, which also give it its range.
        inline: It is a number written in the code, which ``expose="all"`` found.
        guessed: Its range was guessed from its use, not declared, so a fit may widen it.
        photo: The range that a fit to a photograph keeps to.
        counts: It counts courses over the height, or units over the width, which a fit to a photograph reads
            from the joints.
        typical: A colour whose default is usual for the material, which counts in a choice among shaders.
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
    # Older pickles lack the fields from here on, and so read these defaults from the class.
    group: str | None = None
    advanced: bool = False
    choices: tuple[str, ...] = ()
    inline: bool = False
    guessed: bool = False
    mipmap: bool = False
    photo: tuple[float, float] | None = None
    counts: Literal["rows", "columns"] | None = None
    typical: bool = False
    blank: str = "black"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ShaderfitError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        if self.group is not None and not (isinstance(self.group, str) and self.group.strip()):
            raise ShaderfitError(f"group must be a name, not {self.group!r}")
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
        self._check_choices()
        self._check_photo()

    def _check_photo(self) -> None:
        if self.counts not in (None, "rows", "columns"):
            raise ShaderfitError(f"counts must be rows or columns, not {self.counts!r}")
        if self.typical and not (self.color and self.shape in ((3,), (4,))):
            raise ShaderfitError("'typical' marks one vec3 or vec4 that has the hint 'color'")
        if self.photo is None:
            return
        if not isinstance(self.photo, list | tuple) or len(self.photo) != 2 or None in self.photo:
            raise ShaderfitError(f"photo must be two numbers, low and high, not {self.photo!r}")
        low, high = (_number("photo", end) for end in self.photo)
        if not (low <= high and math.isfinite(high - low)):
            raise ShaderfitError(f"photo({low:g}, {high:g}) must be finite, with the low end first")
        object.__setattr__(self, "photo", (low, high))

    def _check_choices(self) -> None:
        names = self.choices
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) and n.strip() for n in names):
            raise ShaderfitError(f"choices must be a sequence of names, not {names!r}")
        object.__setattr__(self, "choices", tuple(names))
        if not names:
            return
        if self.kind not in ("int", "uint") or self.shape:
            raise ShaderfitError("'choices' names the values of one int or uint")
        if len({name.casefold() for name in names}) < len(names):
            raise ShaderfitError(f"choices({', '.join(names)}) has a name twice")
        last = len(names) - 1
        if self.low is None or self.high is None:
            object.__setattr__(self, "low", 0)
            object.__setattr__(self, "high", last)
        elif self.low < 0 or self.high > last:
            raise ShaderfitError(f"range({self.low:g}, {self.high:g}) goes beyond its choices, 0 to {last}")
        if not 0 <= self.default <= last:
            raise ShaderfitError(f"the default, {self.default}, is not among its choices, 0 to {last}")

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


def with_range(name: str, param: Param, ends: Any) -> Param:
    """A parameter with another range. It stays ``log`` or ``periodic`` only where the new range can be."""
    if param.kind in ("sampler", "bool"):
        raise ShaderfitError(f"'{name}' is a {param.kind}, which has no range")
    ends = ends.tolist() if hasattr(ends, "tolist") else ends
    if not isinstance(ends, list | tuple) or len(ends) != 2 or None in ends:
        raise ShaderfitError(f"the range of '{name}' must be two numbers, low and high, not {ends!r}")
    try:
        low, high = _number("low", ends[0]), _number("high", ends[1])
        if param.kind != "float" and math.isfinite(high - low) and low <= high < math.ceil(low):
            raise ShaderfitError(f"range({low:g}, {high:g}) holds no whole number")
        period = 0 if param.low is None or param.high is None else param.high - param.low
        periodic = param.periodic and math.isclose(high - low, period)
        return replace(param, low=low, high=high, log=param.log and low > 0, periodic=periodic, guessed=False)
    except ShaderfitError as error:
        raise ShaderfitError(f"'{name}': {error}") from None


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
