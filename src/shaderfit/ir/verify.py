"""Checks that a graph is well formed, so that a wrong pass is not found by a wrong picture.

With ``SHADERFIT_VERIFY=1`` in the environment, as in the tests, every pass checks its result.
"""

import os
from collections.abc import Iterable, Sequence
from weakref import WeakSet

from .graph import Node
from .ops import LOOKUPS, SIGNATURES, Op
from .schedule import Schedule

# Nodes are immutable, and most of them pass from one graph to the next.
_sound: WeakSet[Node] = WeakSet()


class MalformedGraph(Exception):
    """A fault of the package, not of the shader."""


def verify(outputs: Iterable[Node]) -> None:
    for node in Schedule(_outside_loops(outputs)).order:
        if node not in _sound:
            if fault := _fault(node):
                raise MalformedGraph(f"{node!r} of {list(node.args[:4])} {fault}")
            _sound.add(node)


def verified(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """What a pass returns."""
    if os.environ.get("SHADERFIT_VERIFY") == "1":
        verify(outputs)
    return tuple(outputs)


def _outside_loops(outputs: Iterable[Node]) -> list[Node]:
    outputs = list(outputs)
    for node in outputs:
        if node.loops:
            raise MalformedGraph(f"{node!r} is an output, but reads the state of a loop")
    return outputs


def _fault(node: Node) -> str | None:
    if not isinstance(node.op, Op):
        return "is no operation"
    signature, types = SIGNATURES[node.op], [arg.type for arg in node.args]
    if not issubclass(type(node.attr), signature.attr):
        return "has the wrong kind of attribute"
    if node.op == Op.LOOP:
        states = [state.type for state in node.attr if state.op == Op.STATE]
        return None if types == 2 * states and states[0] == "bool" else "does not match its variables"
    if node.op == Op.CALL:
        expected = [parameter.type for parameter in node.attr.parameters]
        return None if types == expected else "does not match its function"
    if (*types, node.type) not in signature.forms:
        return "has the wrong types"
    if node.op == Op.RESULT:
        loop = node.args[0]
        known = loop.op == Op.LOOP and node.attr in range(len(loop.attr))
        return None if known and loop.attr[node.attr].type == node.type else "is no variable of a loop"
    if any(arg.op == Op.LOOP for arg in node.args):
        return "reads a loop, not its result"
    if node.op in (*LOOKUPS, Op.FIELD) and node.attr.type != node.type:
        return "differs in type from what it reads"
    if node.op in (Op.SUM, Op.SCATTER) and node.loops:
        return "is inside a loop"
    if node.op == Op.SUM and node.attr.target & ~node.attr.source:
        return "sums into a level that its source lacks"
    return None
