"""How a value varies over the picture, which decides how often it must be computed."""

from collections.abc import Mapping

from .graph import Node, make
from .ops import Op, Reduction

# Bits: a value that varies with the column and with the row is computed for each pixel.
UNIFORM, COLUMN, ROW, PIXEL = 0, 1, 2, 3


class Levels:
    """The level of any node, given those of the input groups. Worked out on demand."""

    def __init__(self, groups: Mapping[str, int]) -> None:
        self.groups = groups
        self._known: dict[Node, int] = {}

    def __getitem__(self, node: Node) -> int:
        known, stack = self._known, [node]
        while stack:
            top = stack[-1]
            unknown = [] if top in known else [arg for arg in top.args if arg not in known]
            if unknown:
                stack += unknown
            elif stack.pop() not in known:
                known[top] = self._of(top)
        return known[node]

    def _of(self, node: Node) -> int:
        if node.op == Op.INPUT:
            return self.groups.get(node.attr.group, UNIFORM)
        if node.op in (Op.SUM, Op.SCATTER):
            return int(node.attr.target) if node.op == Op.SUM else UNIFORM
        level = UNIFORM
        for arg in node.args:
            level |= self._known[arg]
        return level

    def total(self, value: Node, source: int, target: int) -> Node:
        """Sum ``value`` over the axes that level ``source`` has and ``target`` lacks."""
        factors = []
        while source != target and value.op in (Op.NEG, Op.CHAIN):
            if value.op == Op.CHAIN and self[value.args[1]] & ~target:
                break
            factors.append(value)
            value = value.args[0]
        if source != target and not value.equals(0):
            value = make(Op.SUM, value, attr=Reduction(source, target))
        for factor in reversed(factors):
            value = make(factor.op, value, *factor.args[1:])
        return value
