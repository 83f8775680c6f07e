"""Operators, conversions and indexing, on values."""

import operator
from collections.abc import Sequence
from functools import reduce

from ..glsl import _vector
from ..ir.graph import Node, const, make, pick, select
from .datatypes import STORED_AS, Type, Value

_PRIMITIVES = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "^^": "xor",
    "<<": "shl",
}
_BY_BASE = {
    "/": {"float": "div", "int": "idiv", "uint": "udiv"},
    "%": {"int": "irem", "uint": "urem"},
    ">>": {"int": "shr", "uint": "ushr"},
}
_CONVERSIONS = {
    ("float", "int"): "ftoi",
    ("float", "uint"): "ftou",
    ("int", "float"): "itof",
    ("uint", "float"): "utof",
}


def cast(node: Node, source: str, target: str) -> Node:
    """Convert one component between the bases float, int, uint and bool."""
    if source == target:
        return node
    if target == "bool":
        return ~make("eq", node, 0)
    if source == "bool":
        return select(node, const(1, STORED_AS[target]), const(0, STORED_AS[target]))
    return make(_CONVERSIONS[source, target], node) if (source, target) in _CONVERSIONS else node


def compare(symbol: str, base: str, a: Node, b: Node) -> Node:
    if symbol in ("==", "!="):
        equal = ~(a ^ b) if a.type == "bool" else make("eq", a, b)
        return equal if symbol == "==" else ~equal
    if symbol[0] == ">":
        a, b = b, a
    if base == "uint":
        return ~make("ult", b, a) if "=" in symbol else make("ult", a, b)
    return a <= b if "=" in symbol else a < b


def columns(value: Value, type: Type) -> list[list[Node]]:
    return [list(value[start : start + type.rows]) for start in range(0, type.size, type.rows)]


def flatten(parts: Sequence[Sequence[Node]]) -> Value:
    return tuple([node for part in parts for node in part])


def unary(symbol: str, value: Value) -> Value:
    return value if symbol == "+" else tuple([-node if symbol == "-" else ~node for node in value])


def binary(symbol: str, left: Type, a: Value, right: Type, b: Value) -> Value:
    """Any binary operator but ``&&`` and ``||``, on operands that have passed the type check."""
    if symbol in ("==", "!="):
        equal = reduce(operator.and_, [compare("==", "", x, y) for x, y in zip(a, b, strict=True)])
        return (equal if symbol == "==" else ~equal,)
    if symbol in ("<", ">", "<=", ">="):
        return (compare(symbol, left.base, a[0], b[0]),)
    if symbol == "*" and left.is_matrix and right.is_matrix:
        return flatten(_vector.matrix_times_matrix(columns(a, left), columns(b, right)))
    if symbol == "*" and left.is_matrix and right.is_vector:
        return tuple(_vector.matrix_times_vector(columns(a, left), list(b)))
    if symbol == "*" and left.is_vector and right.is_matrix:
        return tuple(_vector.vector_times_matrix(list(a), columns(b, right)))
    primitive = _PRIMITIVES.get(symbol) or _BY_BASE[symbol][left.base]
    size = max(len(a), len(b))
    return tuple([make(primitive, x, y) for x, y in zip(spread(a, size), spread(b, size), strict=True)])


def spread(value: Value, size: int) -> Value:
    """Repeat a scalar to ``size`` components."""
    return value * size if len(value) == 1 else value


def construct(type: Type, types: list[Type], values: list[Value]) -> Value:
    if not type.is_basic:
        return flatten(values)
    given = [cast(node, t.base, type.base) for t, value in zip(types, values, strict=True) for node in value]
    first = types[0]
    if not (type.is_matrix and len(types) == 1 and not first.is_vector):
        return spread(tuple(given[: type.size]), type.size)
    diagonal = given[0] if first.is_scalar else const(1.0)
    return tuple(
        given[column * first.rows + row]
        if first.is_matrix and column < first.length and row < first.rows
        else (diagonal if row == column else const(0.0))
        for column in range(type.length)
        for row in range(type.rows)
    )


def clamp_index(position: Node, length: int) -> Node:
    return make("min", make("max", position, 0), length - 1)


def element(value: Value, length: int, position: Node) -> Value:
    """One of the ``length`` equal parts of a value. A position out of range gives the nearest."""
    size = len(value) // length
    if position.op == "const":
        start = min(max(position.attr, 0), length - 1) * size
        return value[start : start + size]
    return tuple([pick(value[component::size], position) for component in range(size)])
