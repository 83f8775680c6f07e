"""The rules of differentiation, and forward mode."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import count
from typing import Any

from .calls import Function, outlined, parameter
from .graph import Node, const, make, select
from .ops import Op
from .rewrite import Lanes, Pass, rebuild
from .schedule import Schedule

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


def sloped(op: Op, type: str, args: Sequence[Node]) -> range:
    """The arguments in which an operation has a slope. A square's rule covers both of its own."""
    if op not in RULES or type != "float":
        return range(0)
    return range(len(args) == 3 and op == Op.SELECT, 1 if args[0] is args[-1] and op == Op.MUL else len(args))


class Forward(Pass):
    """Forward mode. ``seeds`` has the tangents of some leaves, and a value gains the lanes that reach it.

    Each lane of a call is a list, with an entry for each of its results.
    """

    def __init__(self, seeds: Mapping[Node, Lanes]) -> None:
        super().__init__()
        self._seeds = seeds

    def lane(self, lanes: Lanes, key: Hashable) -> Node:
        return lanes.get(key, ZERO)

    def foreseen(self, schedule: Schedule) -> dict[Node, dict[Hashable, None]]:
        reached: dict[Node, dict[Hashable, None]] = defaultdict(dict)
        reached.update({node: dict.fromkeys(lanes) for node, lanes in self._seeds.items()})
        feeds: dict[Node, list[Node]] = defaultdict(list)
        for node in schedule.order if schedule.carried else ():
            for i in sloped(node.op, node.type, node.args):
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
                if not reached[source].keys() <= reached[node].keys():
                    reached[node] |= reached[source]
                    pending.append(node)
        states = (state for carried in schedule.carried.values() for _, _, state, _ in carried)
        return {state: {None: None, **reached[state]} for state in states}

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        values = [arg[None] for arg in args]
        if sum(map(len, args)) == len(args):
            return {None: rebuild(node, values), **self._seeds.get(node, {})}
        if node.type == "record":
            return self.call(node, args)
        result = rebuild(node, values)
        lanes: Lanes = {None: result}
        if node.args[0].type == "record":
            lanes = {key: rebuild(node, [results]) for key, results in args[0].items()}
        elif node.op == Op.SELECT:
            for key in {**args[1], **args[2]}:
                lanes.setdefault(key, select(values[0], self.lane(args[1], key), self.lane(args[2], key)))
        else:
            for i in sloped(node.op, node.type, values):
                for key, tangent in args[i].items():
                    if key is not None:
                        term = RULES[node.op](i, tangent, result, *values)
                        lanes[key] = _plus(lanes[key], term) if key in lanes else term
        return {key: value for key, value in lanes.items() if key is None or value is not ZERO}

    def call(self, node: Node, args: list[Lanes]) -> dict[Hashable, Any]:
        keys = list(dict.fromkeys(key for arg in args for key in arg if key is not None))
        pattern = tuple([tuple([i for i, key in enumerate(keys) if key in arg]) for arg in args])
        recipe = node.attr.derive(
            ("forward", pattern), lambda: with_tangents(node.attr, pattern, range(len(keys)), Forward)
        )
        tangents = [arg[keys[i]] for arg, indices in zip(args, pattern, strict=True) for i in indices]
        return by_lane(node.attr, recipe.inlined([*(arg[None] for arg in args), *tangents]), keys)


def with_tangents(
    function: Function,
    pattern: Sequence[Sequence[Hashable]],
    keys: Sequence[Hashable],
    start: Callable[[dict[Node, Lanes]], Forward],
) -> Function:
    """A recipe that also takes each parameter's tangents in ``pattern``.

    After the outputs come their tangents for each of the ``keys``, and then what the pass has threaded.
    """
    places = count(len(function.parameters))
    seeds: dict[Node, Lanes] = {
        node: {key: parameter(next(places), "float") for key in own}
        for node, own in zip(function.parameters, pattern, strict=True)
    }
    forward = start(seeds)
    found = forward.run(function.schedule)
    # No tangent is differentiated again. Saying so keeps them out of the function's adjoint.
    tangents = [make(Op.DETACH, lanes.get(key, ZERO)) for key in keys for lanes in found]
    outputs = [*(lanes[None] for lanes in found), *tangents, *forward.threaded]
    parameters = [*function.parameters, *(node for lanes in seeds.values() for node in lanes.values())]
    return Function(parameters, outlined(outputs, plain=not function.has_uniforms))


def by_lane(function: Function, results: list[Node], keys: Sequence[Hashable]) -> dict[Hashable, Any]:
    """What a recipe of ``with_tangents`` gave, as the lanes of a call."""
    size = len(function.outputs)
    return {key: results[index * size : (index + 1) * size] for index, key in enumerate([None, *keys])}
