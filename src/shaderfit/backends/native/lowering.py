"""Rewrites the IR's primitives into those that are single vector instructions."""

from collections.abc import Callable, Sequence

from ...ir.derivatives import inverse
from ...ir.graph import Node, const, make, select
from ...ir.numeric import INT_LIMIT, UINT_LIMIT
from ...ir.rewrite import rewrite
from .elementary import FUNCTIONS


def _ramp(x: Node, start: Node, end: Node) -> Node:
    # The width seldom varies over the picture, so its inverse leaves the pixel loop.
    return make("min", make("max", (x - start) * inverse(end, start), 0.0), 1.0)


def _clamped(x: Node, high: float) -> Node:
    return select(make("eq", x, x), make("min", make("max", x, -(2.0**31)), high), 0.0)


def _ftou(x: Node) -> Node:
    x = _clamped(x, UINT_LIMIT)
    return make("ftoi", select(x < 2.0**31, x, make("floor", x) - 2.0**32), attr="in range")


def _idiv(a: Node, b: Node) -> Node:
    return select(make("eq", b, 0), 0, select(make("eq", b, -1), -a, make("idiv", a, b, attr="in range")))


def _udiv(a: Node, b: Node) -> Node:
    return select(make("eq", b, 0), -1, make("udiv", a, b, attr="in range"))


def _shift(op: str) -> Callable[[Node, Node], Node]:
    return lambda a, b: make(op, a, b & 31)


def _guarded_chain(a: Node, b: Node) -> Node:
    return make("chain", select(make("eq", b, 0.0), 0.0, a), select(make("eq", a, 0.0), 0.0, b))


_RULES: dict[str, Callable[..., Node]] = {
    "detach": lambda x: x,
    "nudge": lambda x: const(0.0),
    "ramp": _ramp,
    "ftoi": lambda x: make("ftoi", _clamped(x, INT_LIMIT), attr="in range"),
    "ftou": _ftou,
    "idiv": _idiv,
    "udiv": _udiv,
    "irem": lambda a, b: select(make("eq", b, 0), 0, a - _idiv(a, b) * b),
    "urem": lambda a, b: select(make("eq", b, 0), -1, a - _udiv(a, b) * b),
    **{op: _shift(op) for op in ("shl", "shr", "ushr")},
}


def lower(outputs: Sequence[Node], *, double: bool, guarded: bool) -> tuple[Node, ...]:
    """With ``guarded``, a zero in the chain rule beats an infinity or a NaN, at some cost."""
    rules = _RULES | ({} if double else FUNCTIONS) | ({"chain": _guarded_chain} if guarded else {})

    def rule(node: Node, args: list[Node]) -> Node | None:
        if node.op not in rules or all(arg.op == "const" for arg in args):
            return None
        return rules[node.op](*args)

    return rewrite(outputs, rule)
