"""Rewrites the IR's primitives into those that are single vector instructions."""

from collections.abc import Callable, Sequence
from functools import partial

from ...ir.derivatives import inverse
from ...ir.graph import Node, const, make, select
from ...ir.numeric import INT_LIMIT, UINT_LIMIT
from ...ir.ops import Op
from ...ir.rewrite import rewrite
from ...ir.schedule import Schedule
from .elementary import FUNCTIONS

# Each transcendental is some 25 instructions. Past this many they are called, which runs a little slower and
# compiles several times as fast.
_MOST_INLINED = 160


def _ramp(x: Node, start: Node, end: Node) -> Node:
    # The width seldom varies over the picture, so its inverse leaves the pixel loop.
    return make(Op.MIN, make(Op.MAX, (x - start) * inverse(end, start), 0.0), 1.0)


def _clamped(x: Node, high: float) -> Node:
    return select(make(Op.EQ, x, x), make(Op.MIN, make(Op.MAX, x, -(2.0**31)), high), 0.0)


def _ftou(x: Node, double: bool) -> Node:
    x = _clamped(x, UINT_LIMIT)
    # A float32 that large is whole already.
    whole = select(x < 2.0**31, x, make(Op.FLOOR, x)) if double else x
    return make(Op.RAW_FTOI, whole - select(x < 2.0**31, 0.0, 2.0**32))


def _idiv(a: Node, b: Node) -> Node:
    return select(make(Op.EQ, b, 0), 0, select(make(Op.EQ, b, -1), -a, make(Op.RAW_IDIV, a, b)))


def _udiv(a: Node, b: Node) -> Node:
    return select(make(Op.EQ, b, 0), -1, make(Op.RAW_UDIV, a, b))


def _shift(op: Op) -> Callable[[Node, Node], Node]:
    return lambda a, b: make(op, a, b & 31)


def _product(a: Node, b: Node) -> Node | None:
    """The hashes of a lattice's neighbouring cells share ``cell * prime``. Integers wrap, so it is exact."""
    if a.type == "int" and a.op == Op.ADD and a.args[1].op == b.op == Op.CONST:
        return a.args[0] * b + a.args[1] * b
    return None


def _guarded_chain(a: Node, b: Node) -> Node:
    return make(Op.CHAIN, select(make(Op.EQ, b, 0.0), 0.0, a), select(make(Op.EQ, a, 0.0), 0.0, b))


_RULES: dict[Op, Callable[..., Node | None]] = {
    Op.MUL: _product,
    Op.DETACH: lambda x: x,
    Op.NUDGE: lambda x: const(0.0),
    Op.RAMP: _ramp,
    Op.FTOI: lambda x: make(Op.RAW_FTOI, _clamped(x, INT_LIMIT)),
    Op.IDIV: _idiv,
    Op.UDIV: _udiv,
    Op.IREM: lambda a, b: select(make(Op.EQ, b, 0), 0, a - _idiv(a, b) * b),
    Op.UREM: lambda a, b: select(make(Op.EQ, b, 0), -1, a - _udiv(a, b) * b),
    **{op: _shift(op) for op in (Op.SHL, Op.SHR, Op.USHR)},
}


def lower(outputs: Sequence[Node], *, double: bool, guarded: bool) -> tuple[Node, ...]:
    """With ``guarded``, a zero in the chain rule beats an infinity or a NaN, at some cost."""
    schedule = Schedule(outputs)
    inline = not double and sum(node.op in FUNCTIONS for node in schedule.order) <= _MOST_INLINED
    rules = _RULES | (FUNCTIONS if inline else {}) | ({Op.CHAIN: _guarded_chain} if guarded else {})
    rules[Op.FTOU], constant = partial(_ftou, double=double), Op.CONST

    def rule(node: Node, args: list[Node]) -> Node | None:
        if node.op not in rules or all(arg.op is constant for arg in args):
            return None
        return rules[node.op](*args)

    return rewrite(schedule, rule)
