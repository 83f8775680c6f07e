"""Finds the work that matters only on one side of a uniform condition, which a kernel can jump over."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from .graph import Node, select
from .ops import Op

# A uniform condition, and the value that it has on this side.
Side = tuple[Node, bool]
# Sides, outermost first.
Guard = tuple[Side, ...]

# The writer of a kernel recurses into each side.
_DEEPEST = 16
_CHOICES = frozenset({Op.SELECT, Op.WHEN})


def guards(nodes: Sequence[Node], read: Collection[Node]) -> dict[Node, Guard]:
    """For each node, the sides on which all its uses lie. Those that are ``read`` elsewhere are on none."""
    found: dict[Node, Guard] = defaultdict(tuple)
    choices = {
        node for node in nodes if node.op in _CHOICES and node.args[0].is_uniform and not node.is_uniform
    }
    for node in reversed(nodes) if choices else ():
        # A loop's results are all made at once.
        if node in read or node.is_uniform or node.op in (Op.LOOP, Op.RESULT, Op.STATE, Op.INPUT):
            found[node] = ()
        outer = found[node]
        chooses = node in choices and len(outer) < _DEEPEST
        for place, arg in enumerate(node.args):
            guard = outer
            if chooses and place:
                side = node.args[0], (node.attr if node.op == Op.WHEN else place == 1)
                guard = outer if side in outer else (*outer, side)
            known = found.get(arg, guard)
            found[arg] = guard if known is guard else tuple([side for side in known if side in guard])
    return found


def within(guard: Iterable[Side], value: Node, otherwise: Node) -> Node:
    """``value`` on all these sides, and ``otherwise`` off any."""
    for condition, holds in reversed(tuple(guard)):
        value = select(condition, value, otherwise) if holds else select(condition, otherwise, value)
    return value
