"""Nodes, and the builder that shares, folds and simplifies them.

A node is one scalar value at one point of the picture. Vectors, matrices and structs are gone by now, and a
branch is a ``select`` between both results, which is how SIMD lanes and tensors run it anyway. Only loops and
calls keep their structure. Nodes are immutable and equal expressions are one object.
"""

import gc
import itertools
import os
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from ..core.weak import WeakCache
from . import numeric
from .levels import PIXEL, UNIFORM, level_of
from .ops import LOOKUPS, SIGNATURES, Array, Channel, Op, Slot, Table, Variable
from .ops import Number as Number
from .ops import Type as Type

_OPS = {op.value: op for op in Op}
# The operations whose result has one type, whatever their arguments'.
_RESULT = {
    op: results.pop()
    for op, signature in SIGNATURES.items()
    if len(results := {form[-1] for form in signature.forms}) == 1
}
_COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ})
_NO_LOOPS: frozenset[int] = frozenset()
_FOLDED = frozenset(numeric.RULES) - {Op.CHAIN}
_TYPED_BY_ATTRIBUTE = LOOKUPS | {Op.FIELD}
# The levels that are not just those of the arguments together, from the attribute and those.
_LEVELS: dict[Op, Callable[[Any, int], int]] = {
    Op.INPUT: lambda slot, _: level_of(slot.group),
    Op.SUM: lambda reduction, _: reduction.target,
    Op.SCATTER: lambda *_: UNIFORM,
    # A kernel has room for one record of each call, not for one in each row or column.
    Op.CALL: lambda function, level: PIXEL if level or function.has_uniforms else UNIFORM,
}
# Reading an enum's member takes Python 3.11 as long as calling a function, and every node is made here.
_CONST, _SELECT, _CALL, _FIELD = Op.CONST, Op.SELECT, Op.CALL, Op.FIELD


def _operator(op: Op, swap: bool = False) -> Callable[[Node, Node | Number], Node]:
    return (lambda a, b: make(op, b, a)) if swap else (lambda a, b: make(op, a, b))


class Node:
    """One operation. ``attr`` is of the class that ``ops.SIGNATURES`` gives for it.

    ``loops`` holds the loops whose state it reads, so it must be computed inside the innermost of them.
    ``level`` says how it varies over a grid of points, that state aside.
    """

    __slots__ = ("__weakref__", "args", "attr", "level", "loops", "op", "type")

    def __init__(self, op: Op, args: tuple[Node, ...], type: Type, attr: Any) -> None:
        self.op = op
        self.args = args
        self.type = type
        self.attr = attr
        loops, level = _NO_LOOPS, UNIFORM
        for arg in args:
            level |= arg.level
            if arg.loops and not arg.loops <= loops:
                loops = loops | arg.loops if loops else arg.loops
        self.loops: frozenset[int] = loops
        self.level: int = _LEVELS[op](attr, level) if op in _LEVELS else level

    __add__, __radd__ = _operator(Op.ADD), _operator(Op.ADD, swap=True)
    __sub__, __rsub__ = _operator(Op.SUB), _operator(Op.SUB, swap=True)
    __mul__, __rmul__ = _operator(Op.MUL), _operator(Op.MUL, swap=True)
    __truediv__, __rtruediv__ = _operator(Op.DIV), _operator(Op.DIV, swap=True)
    __and__, __or__, __xor__ = _operator(Op.AND), _operator(Op.OR), _operator(Op.XOR)
    __lt__, __gt__ = _operator(Op.LT), _operator(Op.LT, swap=True)
    __le__, __ge__ = _operator(Op.LE), _operator(Op.LE, swap=True)

    def __neg__(self) -> Node:
        return make(Op.NEG, self)

    def __abs__(self) -> Node:
        return make(Op.ABS, self)

    def __invert__(self) -> Node:
        return make(Op.NOT, self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no truth value until the shader runs; use select")

    def __repr__(self) -> str:
        attr = "" if self.attr is None or self.op in (Op.LOOP, Op.TABLE, Op.CALL) else f" {self.attr}"
        return f"<{self.op} {self.type}{attr}>"

    def equals(self, value: Number) -> bool:
        """Whether this is the constant ``value``."""
        return self.op is _CONST and self.attr == value

    @property
    def is_uniform(self) -> bool:
        """Whether it is the same at every point, and in every iteration."""
        return not (self.level or self.loops)


_shared: WeakCache[Node] = WeakCache()
sharing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=sharing.acquire, after_in_parent=sharing.release, after_in_child=sharing.release
    )


@contextmanager
def building() -> Iterator[None]:
    """Pause Python's collector, which would go through a growing graph again and again, to free nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _intern(op: Op, args: tuple[Node, ...], type: Type, attr: Any, key: Hashable) -> Node:
    # Keyed on identities, which a live node keeps valid. Holding nodes would free long chains recursively.
    key = (op, type, key, *map(id, args))
    node = _shared.get(key)
    if node is None:
        with sharing:
            node = _shared.get(key)
            if node is None:
                node = _shared.put(key, Node(op, args, type, attr))
    return node


def const(value: Number, type: Type | None = None) -> Node:
    """A constant, typed like the Python value unless ``type`` is given. Integers wrap to 32 bits."""
    if type is None:
        type = "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"
    if type == "float":
        return _intern(_CONST, (), type, float(value), float(value).hex())
    value = bool(value) if type == "bool" else (int(value) + 2**31) % 2**32 - 2**31
    return _intern(_CONST, (), type, value, value)


def input(group: str, index: int = 0, type: Type = "float") -> Node:
    """Component ``index`` of the tensor that the caller supplies as ``group``."""
    return _intern(Op.INPUT, (), type, Slot(group, index), (group, index))


def uniform(name: str, index: int, type: Type) -> Node:
    """Component ``index`` of a parameter, counted in the flattened order of its shape."""
    return input(f"uniform {name}", index, type)


def load(sampler: str, channel: int, texel: Node, type: Type = "float") -> Node:
    """One channel of texel ``row * width + column``, rows counted from the bottom. The index is clamped."""
    return make(Op.LOAD, texel, attr=Channel(f"texels {sampler}", channel, type))


def entries_of(array: Array) -> list[Node]:
    return [input(array.group, array.component + i * array.stride, array.type) for i in range(array.length)]


# Up to this length, selecting among an array's entries is quicker than a gather and a scatter.
_LONGEST_SELECTED = 8


def pick(entries: Sequence[Node], position: Node) -> Node:
    """``entries[position]``, or the nearest one. In a long uniform or constant array, it is one lookup."""
    first, last = entries[0], len(entries) - 1
    if position.op == Op.CONST:
        return entries[min(max(position.attr, 0), last)]
    if len(entries) > _LONGEST_SELECTED:
        clamped = make(Op.MIN, make(Op.MAX, position, 0), last)
        if first.op == entries[1].op == Op.INPUT:
            stride = entries[1].attr.component - first.attr.component
            array = Array(first.attr.group, first.attr.component, first.type, stride, len(entries))
            if stride > 0 and entries_of(array) == list(entries):
                return make(Op.ELEMENT, clamped, attr=array)
        if first.type != "bool" and all(entry.op == Op.CONST for entry in entries) and len(set(entries)) > 1:
            return make(Op.TABLE, clamped, attr=Table(tuple(entry.attr for entry in entries), first.type))
    return select_among(entries, position)


def select_among(entries: Sequence[Node], position: Node, start: int = 0) -> Node:
    """As ``pick``, by a tree of selects."""
    if len(entries) == 1:
        return entries[0]
    half = len(entries) // 2
    low = select_among(entries[:half], position, start)
    return select(position < start + half, low, select_among(entries[half:], position, start + half))


def texture_size(sampler: str) -> tuple[Node, Node]:
    """A sampler's width and height, as integers."""
    return input(f"size {sampler}", 0, "int"), input(f"size {sampler}", 1, "int")


# gl_FragCoord.xy and the size of the picture, all in output pixels.
X, Y = input("x"), input("y")
WIDTH, HEIGHT = input("resolution", 0), input("resolution", 1)


def make(op: Op | str, *operands: Node | Number, attr: Any = None) -> Node:
    """Apply an operation, or the one of this name. Numbers take the nodes' type."""
    op, model = _OPS[op], operands[-1]
    args: Any = operands
    for value in operands:
        if type(value) is not Node:
            args = _as_nodes(op, operands)
            model = args[-1]
            break
    assert isinstance(model, Node)
    result = attr.type if op in _TYPED_BY_ATTRIBUTE else _RESULT.get(op, model.type)
    if (first := args[0]).op is _CONST:
        if op is _SELECT:
            chosen: Node = args[1] if first.attr else args[2]
            return chosen
        if op in _FOLDED and all(arg.op is _CONST for arg in args):
            with np.errstate(over="ignore"):
                arrays = [np.asarray(arg.attr, numeric.DTYPES[arg.type]) for arg in args]
            return const(numeric.evaluate(op, result, *arrays).item(), result)
        if op in _COMMUTATIVE:
            args = args[::-1]
        elif op == Op.ELEMENT:
            return input(attr.group, attr.component + first.attr * attr.stride, attr.type)
        elif op == Op.TABLE:
            return const(attr.values[first.attr], attr.type)
    if op in _IDENTITIES and (simpler := _IDENTITIES[op](op, *args)) is not None:
        return simpler
    # A key outlives its node for a while, and must not keep a function and its code alive.
    key = id(attr) if op is _CALL else (id(attr.function), attr.place) if op is _FIELD else attr
    return _intern(op, args, result, attr, key)


def _as_nodes(op: Op, operands: Sequence[Node | Number]) -> tuple[Node, ...]:
    conditions = op is _SELECT
    like = next((value.type for value in operands[conditions:] if isinstance(value, Node)), None)
    return tuple(
        [
            value if isinstance(value, Node) else const(value, "bool" if place < conditions else like)
            for place, value in enumerate(operands)
        ]
    )


def select(condition: Node | bool, yes: Node | Number, no: Node | Number) -> Node:
    """``condition ? yes : no``."""
    return make(Op.SELECT, condition, yes, no)


def _plus_zero(_: Op, a: Node, b: Node) -> Node | None:
    return a if b.op is _CONST and b.attr == 0 else None


def _product(_: Op, a: Node, b: Node) -> Node | None:
    return None if b.op is not _CONST else a if b.attr == 1 else b if b.attr == 0 else None


def _chain(op: Op, a: Node, b: Node) -> Node | None:
    if (simpler := _product(op, a, b)) is not None or a.op is not _CONST:
        return simpler
    return b if a.attr == 1 else a if a.attr == 0 else const(a.attr * b.attr) if b.op is _CONST else None


def _logic(op: Op, a: Node, b: Node) -> Node | None:
    if b.equals(0) or (a.type == "bool" and b.equals(True)):
        return a if (op == Op.AND) == bool(b.attr) else b
    if a.type == "bool" and ((a.op == Op.NOT and a.args[0] is b) or (b.op == Op.NOT and b.args[0] is a)):
        return const(op == Op.OR)
    return a if a is b else None


def _choice(_: Op, condition: Node, yes: Node, no: Node) -> Node | None:
    if yes is no:
        return yes
    if condition.op == Op.NOT:
        return select(condition.args[0], no, yes)
    if yes.op is _SELECT and yes.args[0] is condition:
        return select(condition, yes.args[1], no)
    if no.op is _SELECT and no.args[0] is condition:
        return select(condition, yes, no.args[2])
    if yes.type == "bool" and yes.op == Op.CONST:
        return condition | no if yes.attr else ~condition & no
    if no.type == "bool" and no.op == Op.CONST:
        return ~condition | yes if no.attr else condition & yes
    return None


# Each gives a simpler node with the same value wherever that is finite, or else ``None``.
_IDENTITIES: dict[Op, Callable[..., Node | None]] = {
    **dict.fromkeys((Op.ADD, Op.SUB, Op.XOR, Op.SHL, Op.SHR, Op.USHR), _plus_zero),
    **dict.fromkeys((Op.DIV, Op.IDIV), lambda _, a, b: a if b.equals(1) else None),
    **dict.fromkeys((Op.AND, Op.OR), _logic),
    **dict.fromkeys((Op.NEG, Op.NOT), lambda op, a: a.args[0] if a.op is op else None),
    **dict.fromkeys((Op.FLOOR, Op.ABS, Op.DETACH), lambda op, a: a if a.op is op else None),
    **dict.fromkeys((Op.DDX, Op.DDY), lambda _, a: const(0.0) if a.op is _CONST else None),
    Op.MUL: _product,
    Op.CHAIN: _chain,
    Op.SELECT: _choice,
}


class Loop:
    """Builds ``while state[0]: state = step(state)``, which runs separately at every point.

    ``carry`` adds a variable and returns its value at the start of an iteration; it may be called at any time
    before ``close``. ``running`` is variable 0. A point that has stopped keeps its state, so the step need
    not mask by ``running``, but a loop nested in this one must start with ``running`` in its own condition.
    Create an inner loop after the one around it.
    """

    _numbers = itertools.count()

    def __init__(self, running: Node) -> None:
        self._number = next(self._numbers)
        self._starts: list[Node] = []
        self._states: list[Node] = []
        self.running = self.carry(running)

    def carry(self, start: Node) -> Node:
        state = Node(Op.STATE, (), start.type, Variable(self._number, len(self._states)))
        state.loops = frozenset({self._number})
        self._starts.append(start)
        self._states.append(state)
        return state

    def close(self, steps: Sequence[Node]) -> list[Node]:
        """Take every variable's next value, in the order carried, and return their values after the loop."""
        if [step.type for step in steps] != [state.type for state in self._states]:
            raise TypeError("a loop needs one next value, of the same type, for each variable")
        if self._starts[0].equals(False):
            return list(self._starts)
        loop = Node(Op.LOOP, (*self._starts, *steps), "bool", tuple(self._states))
        loop.loops -= {self._number}
        return [
            start if step is state else _intern(Op.RESULT, (loop,), state.type, index, index)
            for index, (start, state, step) in enumerate(zip(self._starts, self._states, steps, strict=True))
        ]
