"""GLSL expressions that can also be drawn, so that what is trained and what is written cannot differ."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import library

_SUM, _PRODUCT, _ATOM = range(3)
_DIGITS = 4


def rounded(value: float, digits: int = _DIGITS) -> float:
    """The number as it is written in a shader."""
    return float(f"{float(value):.{digits}g}") if abs(value) > 1e-7 else 0.0


def literal(value: float, digits: int = _DIGITS) -> str:
    return np.format_float_positional(rounded(value, digits), trim="0")


@dataclass(frozen=True, eq=False)
class Expression:
    """GLSL text, and how to compute it from its operands' values and the canvas.

    A value is a tensor ``(C, H, W)`` or ``(C, 1, 1)``, a matrix ``(2, 2)``, or a piece.
    """

    text: str
    operands: tuple["Expression", ...]
    compute: Callable[..., Any]
    precedence: int = _ATOM
    function: str | None = None

    def __add__(self, other: "Expression | float") -> "Expression":
        return _binary("+", self, other)

    def __radd__(self, other: float) -> "Expression":
        return _binary("+", other, self)

    def __sub__(self, other: "Expression | float") -> "Expression":
        return _binary("-", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return _binary("-", other, self)

    def __mul__(self, other: "Expression | float") -> "Expression":
        return _binary("*", self, other)

    def __rmul__(self, other: float) -> "Expression":
        return _binary("*", other, self)

    def __truediv__(self, other: "Expression | float") -> "Expression":
        return _binary("/", self, other)

    def __rtruediv__(self, other: float) -> "Expression":
        return _binary("/", other, self)

    def __neg__(self) -> "Expression":
        return Expression(f"-{_within(self, _ATOM)}", (self,), lambda _, value: -value, _SUM)

    def __getitem__(self, member: str) -> "Expression":
        """A swizzle, or a member of a piece."""

        def compute(_: "Canvas", value: Any) -> Any:
            if isinstance(value, Tensor):
                picked = ["xyzw".index(letter) for letter in member]
                return value[picked[0] : picked[0] + 1] if len(picked) == 1 else value[picked]
            return value[member]

        return Expression(f"{self.text}.{member}", (self,), compute)


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    """A named value in ``main``. Its one operand is its definition."""

    type: str = "float"
    section: str = ""


@dataclass(frozen=True, eq=False)
class Control(Expression):
    """A uniform. ``hints`` is its comment."""

    type: str = "float"
    default: Any = 0.0
    hints: str = ""
    doc: str = ""


@dataclass
class Canvas:
    """One picture's worth of values. A variable is drawn once.

    Attributes:
        settings: Values of controls by name, where they are not the defaults.
    """

    width: int
    height: int
    device: torch.device
    settings: Mapping[str, Any] = field(default_factory=dict)
    known: dict[Expression, Any] = field(default_factory=dict)

    def __call__(self, expression: Expression) -> Any:
        if expression in self.known:
            return self.known[expression]
        value = expression.compute(self, *map(self, expression.operands))
        if isinstance(expression, Variable):
            self.known[expression] = value
        return value

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device).view(-1, 1, 1)


def let(kind: str, name: str, value: Expression, section: str) -> Variable:
    return Variable(name, (value,), lambda _, value: value, type=kind, section=section)


def control(kind: str, name: str, default: Any, hints: str, doc: str) -> Control:
    if kind not in ("int", "bool"):
        default = rounded(default) if kind == "float" else [rounded(item, 3) for item in default]

    def compute(canvas: Canvas) -> Tensor:
        return canvas.tensor(canvas.settings.get(name, default))

    return Control(name, (), compute, type=kind, default=default, hints=hints, doc=doc)


def number(value: "Expression | float") -> Expression:
    if isinstance(value, Expression):
        return value
    if isinstance(value, bool | int):
        return Expression(str(value).lower(), (), lambda canvas: canvas.tensor(value))
    return Expression(literal(value), (), lambda canvas: canvas.tensor(rounded(value)))


def vector(*items: "Expression | float") -> Expression:
    parts = tuple(item if isinstance(item, Expression) else number(float(item)) for item in items)
    listed = _listed(parts if len({part.text for part in parts}) > 1 else parts[:1])
    return Expression(
        f"vec{len(parts)}({listed})", parts, lambda _, *x: torch.cat(torch.broadcast_tensors(*x))
    )


def matrix(rows: Any, digits: int = _DIGITS) -> Expression:
    """A constant ``mat2``, from its rows as mathematics writes them."""
    columns = [rounded(item, digits) for item in np.asarray(rows).T.ravel()]
    text = f"mat2({', '.join(map(literal, columns))})"
    return Expression(text, (), lambda canvas: canvas.tensor(columns).view(2, 2).T)


def diagonal(x: Expression, y: Expression) -> Expression:
    return Expression(
        f"mat2({x.text}, 0.0, 0.0, {y.text})", (x, y), lambda _, *items: torch.cat(items).flatten().diag()
    )


def builtin(name: str, *arguments: "Expression | float") -> Expression:
    parts = tuple(map(number, arguments))
    return Expression(f"{name}({_listed(parts)})", parts, lambda _, *values: _BUILTINS[name](*values))


def call(name: str, *arguments: "Expression | float") -> Expression:
    """A function of the GLSL library, which is drawn by compiling that very function."""
    parts = tuple(map(number, arguments))

    def compute(canvas: Canvas, *values: Tensor) -> Any:
        return library.draw(name, values, canvas.settings)

    return Expression(f"{name}({_listed(parts)})", parts, compute, function=name)


def wave(place: Expression, along: int, across: int, phase: float) -> Expression:
    phase = round(phase % 1, 2)

    def compute(_: Canvas, place: Tensor) -> Tensor:
        return torch.cos(2 * torch.pi * (along * place[:1] + across * place[1:] + phase))

    text = f"wave({place.text}, {along}, {across}, {literal(phase)})"
    return Expression(text, (place,), compute, function="wave")


def sawtooth(level: Expression, drop: float) -> Expression:
    drop = rounded(drop)

    def compute(_: Canvas, level: Tensor) -> Tensor:
        part = level - level.floor()
        return torch.minimum(part / (1 - drop), (1 - part) / drop)

    return Expression(f"sawtooth({level.text}, {literal(drop)})", (level,), compute, function="sawtooth")


def weighted(terms: Iterable[tuple[float, Expression]], constant: float = 0.0) -> Expression:
    """A sum of multiples, with three digits to each weight."""
    kept = [(weight, term) for raw, term in terms if (weight := rounded(raw, 3))]
    words = [(w, ("" if abs(w) == 1 else f"{literal(abs(w))}*") + _within(t, _PRODUCT)) for w, t in kept]
    if (constant := rounded(round(constant, 3))) or not kept:
        words.append((constant, literal(abs(constant))))
    text = " ".join(f"{'-' if weight < 0 else '+'} {word}" for weight, word in words)

    def compute(canvas: Canvas, *values: Tensor) -> Tensor:
        total = canvas.tensor(constant)
        for (weight, _), value in zip(kept, values, strict=True):
            total = torch.add(total, value, alpha=weight)
        return total

    return Expression(
        text[2:] if text[0] == "+" else f"-{text[2:]}", tuple(t for _, t in kept), compute, _SUM
    )


def walk(roots: Iterable[Expression]) -> Iterator[Expression]:
    """Every expression that the roots need, once, each after its operands."""
    seen: set[Expression] = set()

    def visit(expression: Expression) -> Iterator[Expression]:
        if expression not in seen:
            seen.add(expression)
            for operand in expression.operands:
                yield from visit(operand)
            yield expression

    for root in roots:
        yield from visit(root)


def _position(canvas: Canvas) -> Tensor:
    x = (torch.arange(canvas.width, device=canvas.device) + 0.5) / canvas.height
    y = 1 - (torch.arange(canvas.height, device=canvas.device)[:, None] + 0.5) / canvas.height
    return torch.stack(torch.broadcast_tensors(x, y)) * float(canvas.settings.get("scale", 1.0))


# The point on the surface, in heights of the photograph, with y up.
POSITION = let("vec2", "p", Expression("uv * extent()", (), _position, _PRODUCT, "grid"), "")

_BUILTINS: dict[str, Callable[..., Tensor]] = {
    "abs": torch.abs,
    "clamp": torch.clamp,
    "cos": torch.cos,
    "exp": torch.exp,
    "fract": lambda x: x - x.floor(),
    "max": torch.maximum,
    "min": torch.minimum,
    "radians": torch.deg2rad,
    "sin": torch.sin,
    "bool": lambda x: (x != 0).float(),
}


def _times(left: Tensor, right: Tensor) -> Tensor:
    return left @ right if left.dim() == right.dim() == 2 else left * right


_OPERATORS: dict[str, tuple[Callable[[Tensor, Tensor], Tensor], int]] = {
    "+": (operator.add, _SUM),
    "-": (operator.sub, _SUM),
    "*": (_times, _PRODUCT),
    "/": (operator.truediv, _PRODUCT),
}


def _binary(symbol: str, left: "Expression | float", right: "Expression | float") -> Expression:
    function, precedence = _OPERATORS[symbol]
    a, b = (item if isinstance(item, Expression) else number(float(item)) for item in (left, right))
    text = f"{_within(a, precedence)} {symbol} {_within(b, precedence + (symbol != '+'))}"
    return Expression(text, (a, b), lambda _, x, y: function(x, y), precedence)


def _within(expression: Expression, precedence: int) -> str:
    return expression.text if expression.precedence >= precedence else f"({expression.text})"


def _listed(parts: Sequence[Expression]) -> str:
    return ", ".join(part.text for part in parts)
