"""The frame of every pass: rebuild a graph node by node, through its loops."""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from .graph import Loop, Node, make, select
from .ops import Op
from .schedule import Schedule, loop_number
from .verify import verified

# What one old node becomes: its new value under the key None, and any companions, such as tangents.
Lanes = dict[Hashable, Node]
# From a node and its new arguments to what replaces it, or ``None``. A call may become a list of its results.
Rule = Callable[[Node, list[Node]], Any]


def rebuild(node: Node, args: Sequence[Any]) -> Node:
    """The same operation on other arguments."""
    if tuple(args) == node.args:
        return node
    if type(args[0]) is list:
        result: Node = args[0][node.attr.place]
        return result
    return make(node.op, *args, attr=node.attr)


class Pass:
    """Maps each node to ``Lanes``. Loops carry whichever lanes reach them, and the ``threaded`` values.

    ``threaded`` is for a pass that accumulates something over everything that a point executes.
    """

    def __init__(self) -> None:
        self.threaded: list[Node] = []

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        raise NotImplementedError

    def result(self, node: Node, lanes: Lanes) -> Lanes:
        """What a loop's result becomes, given what the rebuilt loop gives."""
        return lanes

    def lane(self, lanes: Lanes, key: Hashable) -> Node:
        """One lane, or what its absence stands for."""
        return lanes.get(key, lanes[None])

    def foreseen(self, schedule: Schedule) -> dict[Node, dict[Hashable, None]]:
        """The lanes that loops' states are known to need, which saves building those loops again."""
        return {}

    def run(self, schedule: Schedule) -> list[Lanes]:
        self._schedule = schedule
        self._mapped: dict[Node, Lanes] = {}
        self._results: dict[Node, dict[int, Lanes]] = {}
        self._keys = self.foreseen(self._schedule)
        self._block(None)
        results = [self._mapped[node] for node in self._schedule.outputs]
        # A pass may rebuild part of a loop that is still open, which is checked with the whole of it later.
        verified([node for lanes in results for node in lanes.values() if not node.loops] + self.threaded)
        return results

    def _block(self, number: int | None) -> None:
        mapped, loop, result = self._mapped, Op.LOOP, Op.RESULT
        for node in self._schedule.blocks[number]:
            if node.op is loop:
                # A step may gain a lane that its state lacks; then the loop is built again with it.
                while not self._try_loop(node):
                    pass
            elif node.op is result:
                mapped[node] = self.result(node, self._results[node.args[0]][node.attr])
            else:
                mapped[node] = self.visit(node, [mapped[arg] for arg in node.args])

    def iterate(self, loop: Node) -> None:
        """Map a loop's body, once its states have been."""
        self._block(loop_number(loop))

    def _try_loop(self, old: Node) -> bool:
        mapped, carried, threaded = self._mapped, self._schedule.carried[old], self.threaded
        _, first_running, running, next_running = carried[0]
        for _, start, state, _ in carried:
            keys = self._keys.setdefault(state, {})
            keys.update(dict.fromkeys((*mapped[start], *self._keys[running])))
        # Lanes with a `running` of their own stop separately, so the new loop goes on while any of them does.
        forks = list(self._keys[running])
        loop = Loop(reduce(operator.or_, (self.lane(mapped[first_running], key) for key in forks)))
        shares_running = len(forks) == 1
        variables = [
            (index, start, state, step, key)
            for index, start, state, step in carried[shares_running:]
            for key in self._keys[state]
        ]
        mapped.update({state: {} for _, _, state, _ in carried})
        mapped[running][None] = loop.running
        for _, start, state, _, key in variables:
            mapped[state][key] = loop.carry(self.lane(mapped[start], key))
        self.threaded = [loop.carry(value) for value in threaded]
        self.iterate(old)

        if any(key not in self._keys[state] for _, _, state, step in carried for key in mapped[step]):
            for _, _, state, step in carried:
                self._keys[state].update(dict.fromkeys(mapped[step]))
            self.threaded = threaded
            return False

        def advance(state: Node, step: Node, key: Hashable) -> Node:
            value = self.lane(mapped[step], key)
            return value if shares_running else select(mapped[running][key], value, mapped[state][key])

        goes_on = reduce(operator.or_, (advance(running, next_running, key) for key in forks))
        steps = [advance(state, step, key) for _, _, state, step, key in variables]
        stopped, *results = loop.close([goes_on, *steps, *self.threaded])
        self._results[old] = {index: {None: stopped} for index, _, _, _ in carried}
        for (index, _, _, _, key), result in zip(variables, results, strict=False):
            self._results[old][index][key] = result
        self.threaded = results[len(variables) :]
        return True


class _Rewrite(Pass):
    def __init__(self, rule: Rule) -> None:
        super().__init__()
        self._rule = rule

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        values = [arg[None] for arg in args]
        new = self._rule(node, values)
        return {None: rebuild(node, values) if new is None else new}

    def result(self, node: Node, lanes: Lanes) -> Lanes:
        new = self._rule(node, [])
        return lanes if new is None else {None: new}


def rewrite(outputs: Iterable[Node] | Schedule, rule: Rule) -> tuple[Node, ...]:
    """Rebuild ``outputs``, replacing each node by ``rule(node, new_args)`` unless that is ``None``."""
    schedule = outputs if isinstance(outputs, Schedule) else Schedule(outputs)
    if schedule.carried:
        return tuple(lanes[None] for lanes in _Rewrite(rule).run(schedule))
    return rewritten(schedule, rule, {})


def rewritten(schedule: Schedule, rule: Rule, known: Mapping[Node, Node]) -> tuple[Node, ...]:
    """The same, for a graph with no loop of its own, of which some nodes' replacements are ``known``."""
    mapped = dict(known)
    for node in schedule.order:
        args = [mapped[arg] for arg in node.args]
        new = rule(node, args)
        mapped[node] = rebuild(node, args) if new is None else new
    results = tuple([mapped[node] for node in schedule.outputs])
    verified([node for node in results if not node.loops])
    return results


def substitute(outputs: Iterable[Node], replacements: Mapping[Node, Node]) -> tuple[Node, ...]:
    """Rebuild ``outputs`` with some nodes replaced."""
    outputs = tuple(outputs)
    schedule = Schedule(outputs, known=replacements)
    if schedule.carried:
        return rewrite(outputs, lambda node, _: replacements.get(node))
    return rewritten(schedule, lambda node, _: None, replacements)
