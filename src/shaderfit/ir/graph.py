"""Nodes, and the builder that shares, folds and simplifies them.

A node is one scalar value at one point of the picture. Vectors, matrices, structs and calls are gone by
now, and a branch is a ``select`` between both results, which is how SIMD lanes and tensors run it anyway.
Only loops keep their structure. Nodes are immutable and equal expressions are one object.
"""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from ..core.weak import WeakCache
from . import numeric

Type = Literal["float", "int", "bool"]
Number = float | int | bool

_RESULT: dict[str, Type] = {
    **dict.fromkeys(("lt", "le", "eq", "ult"), "bool"),
    **dict.fromkeys(("ftoi", "ftou", "bits"), "int"),
    **dict.fromkeys(("itof", "utof", "from_bits"), "float"),
}
_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor", "eq"})
_NO_LOOPS: frozenset[int] = frozenset()


def _operator(op: str, swap: bool = False) -> Callable[[Node, Node | Number], Node]:
    return (lambda a, b: make(op, b, a)) if swap else (lambda a, b: make(op, a, b))


class Node:
    """One operation. ``attr`` is a constant's value, an input's (group, index), and so on.

    ``loops`` holds the loops whose state it reads, so it must be computed inside the innermost of them.
    """

    __slots__ = ("__weakref__", "args", "attr", "loops", "op", "type")

    def __init__(self, op: str, args: tuple[Node, ...], type: Type, attr: Any) -> None:
        self.op = op
        self.args = args
        self.type = type
        self.attr = attr
        self.loops = _NO_LOOPS
        for arg in args:
            if not arg.loops <= self.loops:
                self.loops = self.loops | arg.loops if self.loops else arg.loops

    __add__, __radd__ = _operator("add"), _operator("add", swap=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lt__, __gt__ = _operator("lt"), _operator("lt", swap=True)
    __le__, __ge__ = _operator("le"), _operator("le", swap=True)

    def __neg__(self) -> Node:
        return make("neg", self)

    def __abs__(self) -> Node:
        return make("abs", self)

    def __invert__(self) -> Node:
        return make("not", self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no truth value until the shader runs; use select")

    def __repr__(self) -> str:
        return f"<{self.op} {self.type}{'' if self.attr is None or self.op == 'loop' else f' {self.attr}'}>"

    def equals(self, value: Number) -> bool:
        """Whether this is the constant ``value``."""
        return self.op == "const" and self.attr == value


_shared: WeakCache[Node] = WeakCache()
sharing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=sharing.acquire, after_in_parent=sharing.release, after_in_child=sharing.release
    )


def _intern(op: str, args: tuple[Node, ...], type: Type, attr: Any, key: Hashable) -> Node:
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
        return _intern("const", (), type, float(value), float(value).hex())
    value = bool(value) if type == "bool" else (int(value) + 2**31) % 2**32 - 2**31
    return _intern("const", (), type, value, value)


def input(group: str, index: int = 0, type: Type = "float") -> Node:
    """Component ``index`` of the tensor that the caller supplies as ``group``."""
    return _intern("input", (), type, (group, index), (group, index))


def uniform(name: str, index: int, type: Type) -> Node:
    """Component ``index`` of a parameter, counted in the flattened order of its shape."""
    return input(f"uniform {name}", index, type)


def load(sampler: str, channel: int, texel: Node, type: Type = "float") -> Node:
    """One channel of texel ``row * width + column``, rows counted from the bottom. The index is clamped."""
    return make("load", texel, attr=(f"texels {sampler}", channel, type))


class Array(NamedTuple):
    """The components ``start``, ``start + stride`` and so on of an input group."""

    group: str
    start: int
    type: Type
    stride: int
    length: int

    def entries(self) -> list[Node]:
        return [input(self.group, self.start + i * self.stride, self.type) for i in range(self.length)]


# Up to this length, selecting among an array's entries is quicker than a gather and a scatter.
_LONGEST_SELECTED = 8


def pick(entries: Sequence[Node], position: Node) -> Node:
    """``entries[position]``, or the nearest one. In a long uniform array that is one indexed load."""
    first, last = entries[0], len(entries) - 1
    if position.op == "const":
        return entries[min(max(position.attr, 0), last)]
    if len(entries) > _LONGEST_SELECTED and first.op == entries[1].op == "input":
        array = Array(*first.attr, first.type, entries[1].attr[1] - first.attr[1], len(entries))
        if array.stride > 0 and array.entries() == list(entries):
            return make("element", make("min", make("max", position, 0), last), attr=array)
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


def make(op: str, *operands: Node | Number, attr: Any = None) -> Node:
    """Apply a primitive of ``numeric.RULES``, ``ddx`` or ``ddy``. Numbers take the nodes' type."""
    values = operands[1:] if op == "select" else operands
    type = next((value.type for value in values if isinstance(value, Node)), None)
    args = tuple(value if isinstance(value, Node) else const(value, type) for value in values)
    result = attr[2] if op in ("load", "element") else _RESULT.get(op, args[0].type)
    if op == "select":
        condition = operands[0]
        args = (condition if isinstance(condition, Node) else const(condition, "bool"), *args)
    if op == "element" and args[0].op == "const":
        return input(attr.group, attr.start + args[0].attr * attr.stride, attr.type)
    if op == "select" and args[0].op == "const":
        return args[1] if args[0].attr else args[2]
    if op in numeric.RULES and op != "chain" and all(arg.op == "const" for arg in args):
        with np.errstate(over="ignore"):
            arrays = [np.asarray(arg.attr, numeric.DTYPES[arg.type]) for arg in args]
        return const(numeric.evaluate(op, result, *arrays).item(), result)
    if op in _COMMUTATIVE and args[0].op == "const":
        args = args[::-1]
    simpler = _simplify(op, args)
    return _intern(op, args, result, attr, attr) if simpler is None else simpler


def select(condition: Node | bool, yes: Node | Number, no: Node | Number) -> Node:
    """``condition ? yes : no``."""
    return make("select", condition, yes, no)


def _simplify(op: str, args: tuple[Node, ...]) -> Node | None:
    """Identities that change no finite value."""
    a, b = args[0], args[-1]
    if op == "select":
        return _simplify_select(*args)
    if op in ("add", "sub", "or", "xor", "shl", "shr", "ushr") and b.equals(0):
        return a
    if op in ("mul", "chain", "div", "idiv") and b.equals(1):
        return a
    if op in ("mul", "chain", "and") and b.equals(0):
        return b
    if op == "chain" and a.op == "const" and a.attr in (0, 1):
        return b if a.attr else a
    if op == "chain" and a.op == b.op == "const":
        return const(a.attr * b.attr)
    if op in ("and", "or"):
        if a is b:
            return a
        if a.type == "bool" and b.equals(True):
            return a if op == "and" else b
        if a.type == "bool" and ((a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)):
            return const(op == "or")
    if op in ("neg", "not") and a.op == op:
        return a.args[0]
    if op in ("floor", "abs", "detach") and a.op == op:
        return a
    if op in ("ddx", "ddy") and a.op == "const":
        return const(0.0)
    return None


def _simplify_select(condition: Node, yes: Node, no: Node) -> Node | None:
    if yes is no:
        return yes
    if condition.op == "not":
        return select(condition.args[0], no, yes)
    if yes.op == "select" and yes.args[0] is condition:
        return select(condition, yes.args[1], no)
    if no.op == "select" and no.args[0] is condition:
        return select(condition, yes, no.args[2])
    if yes.type == "bool" and yes.op == "const":
        return condition | no if yes.attr else ~condition & no
    if no.type == "bool" and no.op == "const":
        return ~condition | yes if no.attr else condition & yes
    return None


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
        state = Node("state", (), start.type, (self._number, len(self._states)))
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
        loop = Node("loop", (*self._starts, *steps), "bool", tuple(self._states))
        loop.loops -= {self._number}
        return [
            start if step is state else _intern("result", (loop,), state.type, index, index)
            for index, (start, state, step) in enumerate(zip(self._starts, self._states, steps, strict=True))
        ]
