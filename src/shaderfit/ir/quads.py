"""``dFdx`` and ``dFdy``: a shader is a function of position, so its neighbour's value can be recomputed."""

from collections.abc import Container, Sequence

from .derivatives import ONE, ZERO
from .graph import Node, X, Y, make
from .ops import Op
from .rewrite import Lanes, Pass, rebuild
from .schedule import Schedule


class _Differences(Pass):
    """Computes each value at the partner pixel too, and turns ``op`` into the difference.

    That of an affine function is its slope. So the footprint of ``uv`` is uniform, and so is all that a
    shader decides by it.
    """

    def __init__(self, op: Op, position: Node, towards: Node, wanted: Container[Node] | None) -> None:
        """Only the ``wanted`` nodes get a partner, if those are given."""
        super().__init__()
        self._op, self._position, self._towards, self._wanted = op, position, towards, wanted
        self._slopes = {position: ONE}

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        if node is self._position:
            return {None: node, "partner": node + self._towards}
        if node.op == self._op:
            if "partner" not in args[0]:
                return {None: ZERO}
            difference = (args[0]["partner"] - args[0][None]) * self._towards
            return {None: self._slopes.get(args[0][None], difference)}
        lanes: Lanes = {None: rebuild(node, [arg[None] for arg in args])}
        moving = tuple(["partner" in arg for arg in args])
        if any(moving) and (self._wanted is None or node in self._wanted):
            lanes["partner"] = rebuild(node, [self.lane(arg, "partner") for arg in args])
            affine = all(arg[None] in self._slopes for arg in args if "partner" in arg)
            if affine and (slope := self._slope(node.op, args, moving)) is not None:
                self._slopes[lanes[None]] = slope
        return lanes

    def _slope(self, op: Op, args: list[Lanes], moving: tuple[bool, ...]) -> Node | None:
        """Of an operation on affine arguments, if it is affine too."""
        slopes = [self._slopes.get(arg[None], ZERO) for arg in args]
        if op in (Op.ADD, Op.SUB, Op.NEG, Op.DETACH):
            return make(op, *slopes)
        if op == Op.SELECT:
            return make(op, args[0][None], *slopes[1:])
        if (op == Op.MUL and not all(moving)) or (op == Op.DIV and not moving[1]):
            return make(op, *(slopes[i] if moving[i] else arg[None] for i, arg in enumerate(args)))
        return None


def expand_differences(outputs: Sequence[Node], *, quads: bool) -> tuple[Node, ...]:
    """Remove ``ddx`` and ``ddy``.

    With ``quads``, pixels pair up as GL's do. Without, each point looks one pixel ahead, which suits points
    that lie between pixels: the result then has no seams of its own.
    """
    schedule = Schedule(outputs)
    for op, position in ((Op.DDX, X), (Op.DDY, Y)):
        if differences := [node for node in schedule.order if node.op is op]:
            odd = make(Op.FTOI, make(Op.FLOOR, make(Op.DETACH, position))) & 1
            towards = make(Op.ITOF, 1 - 2 * odd) if quads else ONE
            wanted = None if schedule.carried else set(Schedule(differences).order)
            schedule = Schedule(
                lanes[None] for lanes in _Differences(op, position, towards, wanted).run(schedule)
            )
    return schedule.outputs
