"""Forward and reverse differentiation of the graph, from one table of rules."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce

from .graph import Node, const, entries_of, input, make, select, select_among
from .levels import PIXEL, Levels
from .ops import Op, Scatter
from .rewrite import Lanes, Pass, rebuild, rewrite, substitute
from .schedule import Schedule
from .verify import verified

ZERO, ONE = const(0.0), const(1.0)


def _chain(slope: Node, *factors: Node) -> Node:
    for factor in factors:
        slope = make(Op.CHAIN, slope, factor)
    return slope


def _plus(a: Node, b: Node) -> Node:
    """Constant slopes are not folded in float32, since they serve float64 too."""
    return const(a.attr + b.attr) if a.op == b.op == Op.CONST else a + b


def _minus(t: Node) -> Node:
    return const(0.0 - t.attr) if t.op == Op.CONST else -t


def inverse(x: Node, less: Node = ZERO) -> Node:
    """``1 / (x - less)``. As in ``_plus``, constants keep their precision."""
    if x.op == less.op == Op.CONST and x.attr != less.attr:
        return const(1 / (x.attr - less.attr))
    return 1.0 / (x - less)


def _extreme(i: int, t: Node, r: Node, a: Node, b: Node) -> Node:
    return select(make(Op.EQ, r, a), ZERO if i else t, t if i else ZERO)


def _atan2(i: int, t: Node, r: Node, y: Node, x: Node) -> Node:
    square = x * x + y * y
    return _chain(t, select(square > 1e-30, 1.0 / square, 0.0), -y if i else x)


def _ramp(i: int, t: Node, r: Node, x: Node, start: Node, end: Node) -> Node:
    inside = select((r > 0.0) & (r < 1.0), t, 0.0)
    slope = select(abs(end - start) > 0.0, inverse(end, start), 0.0)
    return _chain(inside, slope) if i == 0 else _chain(inside, r - 1.0 if i == 1 else -r, slope)


# rule(i, t, result, *args) is t times the slope in argument i. On scalars that serves tangents and cotangents
# alike. The factor most likely to be the same over the picture comes last, so that it can leave a sum.
RULES: dict[Op, Callable[..., Node]] = {
    Op.ADD: lambda i, t, r, a, b: t,
    Op.SUB: lambda i, t, r, a, b: _minus(t) if i else t,
    Op.NEG: lambda i, t, r, a: _minus(t),
    Op.NUDGE: lambda i, t, r, a: t,
    Op.MUL: lambda i, t, r, a, b: _chain(t, a, const(2.0)) if a is b else _chain(t, a if i else b),
    Op.CHAIN: lambda i, t, r, a, b: _chain(t, a if i else b),
    Op.DIV: lambda i, t, r, a, b: -_chain(t, r, inverse(b)) if i else _chain(t, inverse(b)),
    Op.ABS: lambda i, t, r, a: select(a < 0.0, _minus(t), select(a > 0.0, t, 0.0)),
    Op.MIN: _extreme,
    Op.MAX: _extreme,
    Op.SELECT: lambda i, t, r, c, a, b: select(c, t, 0.0) if i == 1 else select(c, 0.0, t),
    Op.SQRT: lambda i, t, r, a: _chain(t, select(a > 0.0, 0.5 / r, 0.0)),
    Op.SIN: lambda i, t, r, a: _chain(t, make(Op.COS, a)),
    Op.COS: lambda i, t, r, a: -_chain(t, make(Op.SIN, a)),
    Op.EXP2: lambda i, t, r, a: _chain(t, r, const(math.log(2))),
    Op.LOG2: lambda i, t, r, a: _chain(t, select(a > 0.0, (1 / math.log(2)) / a, 0.0)),
    Op.ATAN2: _atan2,
    Op.RAMP: _ramp,
}


def _sloped(op: Op, type: str, args: Sequence[Node]) -> range:
    """The arguments in which an operation has a slope. A square's rule covers both of its own."""
    if op not in RULES or type != "float":
        return range(0)
    return range(op == Op.SELECT, 1 if op == Op.MUL and args[0] is args[1] else len(args))


class Forward(Pass):
    """Forward mode: adds a lane for each key of ``seeds`` whose node a value depends on."""

    def __init__(self, seeds: Mapping[Node, Hashable]) -> None:
        super().__init__()
        self._seeds = seeds

    def lane(self, lanes: Lanes, key: Hashable) -> Node:
        return lanes.get(key, ZERO)

    def foreseen(self, schedule: Schedule) -> dict[Node, dict[Hashable, None]]:
        reached = defaultdict(int, {node: 1 << bit for bit, node in enumerate(self._seeds)})
        feeds: dict[Node, list[Node]] = defaultdict(list)
        for node in schedule.order if schedule.carried else ():
            for i in _sloped(node.op, node.type, node.args):
                feeds[node.args[i]].append(node)
            if node.op == Op.RESULT:
                feeds[node.args[0].attr[node.attr]].append(node)
            for _, start, state, step in schedule.carried.get(node, ()):
                feeds[start].append(state)
                feeds[step].append(state)
        pending = list(self._seeds)
        while pending:
            source = pending.pop()
            for node in feeds[source]:
                if reached[source] & ~reached[node]:
                    reached[node] |= reached[source]
                    pending.append(node)
        keys = list(enumerate(self._seeds.values()))
        return {
            state: dict.fromkeys([None, *(key for bit, key in keys if reached[state] >> bit & 1)])
            for carried in schedule.carried.values()
            for _, _, state, _ in carried
        }

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        values = [arg[None] for arg in args]
        result = rebuild(node, values)
        lanes: Lanes = {None: result}
        if node in self._seeds:
            lanes[self._seeds[node]] = ONE
        elif node.op == Op.SELECT:
            for key in {**args[1], **args[2]}:
                lanes.setdefault(key, select(values[0], self.lane(args[1], key), self.lane(args[2], key)))
        else:
            for i in _sloped(node.op, node.type, values):
                for key, tangent in args[i].items():
                    if key is not None:
                        term = RULES[node.op](i, tangent, result, *values)
                        lanes[key] = _plus(self.lane(lanes, key), term)
        return {key: value for key, value in lanes.items() if key is None or value is not ZERO}


def _elements(nodes: Sequence[Node], inputs: Sequence[Node]) -> list[Node]:
    """The indexed loads from the groups of ``inputs``."""
    groups = {node.attr.group for node in inputs}
    return [node for node in nodes if node.op == Op.ELEMENT and node.attr.group in groups]


def linearize_loops(outputs: Sequence[Node], inputs: Sequence[Node]) -> tuple[Node, ...]:
    """The same values, with each loop's result written as a constant plus its slopes times ``inputs``.

    Forward mode finds those slopes as the loop runs, so reverse mode needs no tape.
    """
    schedule = Schedule(outputs)
    if not (schedule.carried and inputs):
        return tuple(outputs)
    elements = _elements(schedule.order, inputs)
    if inside := {node for node in elements if node.loops}:
        # Each iteration may read another entry, so every entry needs a slope of its own.
        outputs = rewrite(
            outputs,
            lambda node, args: select_among(entries_of(node.attr), args[0]) if node in inside else None,
        )
        schedule = Schedule(outputs)
        elements = _elements(schedule.order, inputs)
    results = [node for node in schedule.blocks[None] if node.op == Op.RESULT]
    read = set(schedule.order)
    inputs = [*(node for node in inputs if node in read), *elements]
    linear = {}
    for result, lanes in zip(results, Forward({node: node for node in inputs}).run(results), strict=True):
        value = lanes.pop(None)
        linear[result] = make(Op.DETACH, value) if lanes else value
        for key, slope in lanes.items():
            assert isinstance(key, Node)
            # A chaotic iteration's slope overflows at some points, which would spoil the sum over all.
            bounded = select(abs(slope) < 1e30, slope, 0.0)
            linear[result] += make(Op.CHAIN, make(Op.NUDGE, key), make(Op.DETACH, bounded))
    return substitute(outputs, linear)


def pull_back(
    outputs: Sequence[Node], cotangents: Sequence[Node], inputs: Sequence[Node], levels: Levels
) -> list[Node]:
    """Reverse mode: the gradient of the sum over all points of ``outputs`` times ``cotangents``.

    A cotangent is summed as soon as it reaches a value that is the same along a row or a column, so what was
    hoisted out of the pixel loop stays out of it on the way back. Loops must have been linearized.
    The adjoint of an indexed load is a ``scatter``, whose own value is 0: it adds to the gradient in memory.
    """
    outside = Schedule(outputs).blocks[None]
    elements = _elements(outside, inputs)
    active, nodes = {*inputs, *elements}, []
    for node in outside:
        if any(node.args[i] in active for i in _sloped(node.op, node.type, node.args)):
            active.add(node)
            nodes.append(node)

    # For each node, the terms of its cotangent, by the level at which they arose.
    terms: dict[Node, dict[int, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for output, cotangent in zip(outputs, cotangents, strict=True):
        terms[output][PIXEL].append(cotangent)

    def gathered(node: Node) -> Node:
        sums = (
            levels.total(reduce(Node.__add__, parts), level, levels[node])
            for level, parts in terms[node].items()
        )
        return reduce(Node.__add__, sums, ZERO)

    for node in reversed(nodes):
        if not terms[node]:
            continue
        cotangent, level = gathered(node), levels[node]
        for i in _sloped(node.op, node.type, node.args):
            if node.args[i] in active:
                terms[node.args[i]][level].append(RULES[node.op](i, cotangent, node, *node.args))
    gradient = [gathered(node) if node in terms else ZERO for node in inputs]
    for node in elements:
        if terms[node]:
            first = inputs.index(input(node.attr.group, node.attr.component))
            attr = Scatter(levels[node], first, node.attr.stride)
            gradient[first] += make(Op.SCATTER, gathered(node), node.args[0], attr=attr)
    return list(verified(gradient))
