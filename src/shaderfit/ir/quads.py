"""``dFdx`` and ``dFdy``: a shader is a function of position, so its neighbour's value can be recomputed."""

from collections.abc import Sequence

from .graph import Node, X, Y, const, make
from .ops import Op
from .rewrite import Lanes, Pass, rebuild
from .schedule import Schedule


class _Differences(Pass):
    """Computes each value at the partner pixel too, and turns ``op`` into the difference."""

    def __init__(self, op: Op, position: Node, towards: Node) -> None:
        super().__init__()
        self._op, self._position, self._towards = op, position, towards

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        if node is self._position:
            return {None: node, "partner": node + self._towards}
        if node.op == self._op:
            if "partner" not in args[0]:
                return {None: const(0.0)}
            return {None: (args[0]["partner"] - args[0][None]) * self._towards}
        lanes: Lanes = {None: rebuild(node, [arg[None] for arg in args])}
        if any("partner" in arg for arg in args):
            lanes["partner"] = rebuild(node, [self.lane(arg, "partner") for arg in args])
        return lanes


def expand_differences(outputs: Sequence[Node], *, quads: bool) -> tuple[Node, ...]:
    """Remove ``ddx`` and ``ddy``.

    With ``quads``, pixels pair up as GL's do. Without, each point looks one pixel ahead, which suits points
    that lie between pixels: the result then has no seams of its own.
    """
    used = {node.op for node in Schedule(outputs).order}
    for op, position in ((Op.DDX, X), (Op.DDY, Y)):
        if op in used:
            odd = make(Op.FTOI, make(Op.FLOOR, make(Op.DETACH, position))) & 1
            towards = make(Op.ITOF, 1 - 2 * odd) if quads else const(1.0)
            outputs = [lanes[None] for lanes in _Differences(op, position, towards).run(outputs)]
    return tuple(outputs)
