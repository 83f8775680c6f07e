"""Reverse mode. A loop goes by forward mode, so it needs no tape, and a function has an adjoint function."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from .calls import Function, outlined, parameter, rewrite_calls
from .derivatives import ONE, RULES, ZERO, Forward, sloped
from .graph import Node, entries_of, input, make, select, select_among
from .guards import guards, within
from .levels import PIXEL, at_points
from .ops import Op, Reduction, Scatter
from .rewrite import rewrite, substitute
from .schedule import Schedule
from .verify import verified


def _elements(nodes: Sequence[Node], inputs: Sequence[Node]) -> list[Node]:
    """The indexed loads from the groups of ``inputs``."""
    groups, element = {node.attr.group for node in inputs}, Op.ELEMENT
    return [node for node in nodes if node.op is element and node.attr.group in groups]


class _Linearizer(Forward):
    def iterate(self, loop: Node) -> None:
        """A few states with many lanes each go through the body as one lane, and are multiplied out after."""
        mapped, carried = self._mapped, self._schedule.carried[loop]
        states = {state: mapped[state] for _, _, state, _ in carried if len(mapped[state]) > 1}
        if len({key for lanes in states.values() for key in lanes}) - 1 <= 2 * len(states):
            return super().iterate(loop)
        mapped.update({state: {None: lanes[None], state: ONE} for state, lanes in states.items()})
        super().iterate(loop)
        steps = {step: dict(mapped[step]) for _, _, _, step in carried}
        for lanes in steps.values():
            for state in [state for state in states if state in lanes]:
                slope = lanes.pop(state)
                for key in filter(lambda key: key is not None, states[state]):
                    lanes[key] = self.lane(lanes, key) + make(Op.CHAIN, states[state][key], slope)
        mapped.update(states | steps)


def linearize_loops(outputs: Sequence[Node], inputs: Sequence[Node]) -> tuple[Node, ...]:
    """The same values, with each loop's result written as a constant plus its slopes times ``inputs``."""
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
    forward = _Linearizer({node: {node: ONE} for node in (*inputs, *elements) if node in read})
    linear = {}
    for result, lanes in zip(results, forward.run(Schedule(results)), strict=True):
        value = lanes.pop(None)
        linear[result] = make(Op.DETACH, value) if lanes else value
        for key, slope in lanes.items():
            assert isinstance(key, Node)
            # A chaotic iteration's slope overflows at some points, which would spoil the sum over all.
            bounded = select(abs(slope) < 1e30, slope, 0.0)
            linear[result] += make(Op.CHAIN, make(Op.NUDGE, key), make(Op.DETACH, bounded))
    return substitute(outputs, linear)


def pull_back(
    outputs: Sequence[Node], cotangents: Sequence[Node], inputs: Sequence[Node], *, grid: bool, taped: bool
) -> list[Node]:
    """The gradient of the sum over all points of ``outputs`` times ``cotangents``.

    A cotangent is summed as soon as it reaches a value that is the same along a row or a column, so what was
    hoisted out of the pixel loop stays out of it on the way back. Loops must have been linearized. With
    ``taped``, the outputs must be ``with_tapes``; without, a function's adjoint computes the function again.
    The adjoint of an indexed load is a ``scatter``, whose own value is 0: it adds to the gradient in memory.
    """
    schedule = Schedule(outputs)
    elements = _elements(schedule.blocks[None], inputs)
    reverse = _Reverse(schedule, [*inputs, *elements], lambda node: at_points(node.level, grid=grid), taped)
    reverse.pull(outputs, cotangents)
    gradient = [reverse.gathered(node) for node in inputs]
    for node in elements:
        if (cotangent := reverse.gathered(node)) is not ZERO:
            first = inputs.index(input(node.attr.group, node.attr.component))
            attr = Scatter(at_points(node.level, grid=grid), first, node.attr.stride)
            gradient[first] += make(Op.SCATTER, cotangent, node.args[0], attr=attr)
    return list(verified(gradient))


class _Reverse:
    def __init__(
        self, schedule: Schedule, inputs: Sequence[Node], level: Callable[[Node], int], taped: bool
    ) -> None:
        self._schedule, self._level, self._taped = schedule, level, taped
        # For each node, the terms of its cotangent, by the level at which they arose.
        self._terms: dict[Node, dict[int, list[Node]]] = defaultdict(lambda: defaultdict(list))
        self._fields: dict[Node, dict[int, Node]] = defaultdict(dict)
        self.active: dict[Node, Sequence[int]] = dict.fromkeys(inputs, ())
        for node in schedule.blocks[None]:
            if places := [i for i in self._sloped(node) if node.args[i] in self.active]:
                self.active[node] = places

    def _sloped(self, node: Node) -> Sequence[int]:
        if node.type == "record":
            reached = any(arg in self.active for arg in node.args)
            return adjoint_of(node.attr, taped=self._taped).parameters if reached else ()
        if node.args and node.args[0].type == "record" and node.args[0] in self.active:
            self._fields[node.args[0]][node.attr.place] = node
            return range(node.attr.place in adjoint_of(node.attr.function, taped=self._taped).outputs)
        return sloped(node.op, node.type, node.args)

    def pull(self, outputs: Sequence[Node], cotangents: Sequence[Node]) -> None:
        terms, level, order = self._terms, self._level, self._schedule.order
        # A kernel jumps within one level's work. What leaves a side that it jumps over must be 0.
        crossing = (arg for node in order for arg in node.args if arg.level != node.level)
        found = guards(order, {*outputs, *crossing})
        for output, cotangent in zip(outputs, cotangents, strict=True):
            terms[output][PIXEL].append(cotangent)
        for node, places in reversed(self.active.items()):
            if places and node.args[0].type == "record":
                continue
            for i, term in self._passed_back(node, places):
                arg = node.args[i]
                left = [side for side in found[node] if side not in found[arg]]
                terms[arg][level(node)].append(within(left, term, ZERO) if left else term)

    def _passed_back(self, node: Node, places: Sequence[int]) -> list[tuple[int, Node]]:
        if node.type == "record":
            adjoint, fields = adjoint_of(node.attr, taped=self._taped), self._fields[node]
            seeds = [self.gathered(fields[place]) if place in fields else ZERO for place in adjoint.outputs]
            if all(seed is ZERO for seed in seeds):
                return []
            cotangents = adjoint.backward.inlined([*node.args, *seeds, node])
            return [(i, cotangents[i]) for i in places]
        cotangent = self.gathered(node) if places else ZERO
        return (
            [] if cotangent is ZERO else [(i, RULES[node.op](i, cotangent, node, *node.args)) for i in places]
        )

    def gathered(self, node: Node) -> Node:
        """Its cotangent, once all its users have passed theirs back."""
        target = self._level(node)
        sums = [
            self._total(reduce(Node.__add__, parts), source, target)
            for source, parts in self._terms.pop(node, {}).items()
        ]
        return reduce(Node.__add__, sums) if sums else ZERO

    def _total(self, value: Node, source: int, target: int) -> Node:
        """Sum ``value`` over the axes that level ``source`` has and ``target`` lacks."""
        factors = []
        while source != target and value.op in (Op.NEG, Op.CHAIN):
            if value.op == Op.CHAIN and self._level(value.args[1]) & ~target:
                break
            factors.append(value)
            value = value.args[0]
        if source != target and not value.equals(0):
            value = make(Op.SUM, value, attr=Reduction(source, target))
        for factor in reversed(factors):
            value = make(factor.op, value, *factor.args[1:])
        return value


class Adjoint(NamedTuple):
    """A function's derivative. It is one for all calls, whichever of their arguments have a gradient.

    Attributes:
        forward: The function, with what ``backward`` needs of its work as further outputs: its tape.
        outputs, parameters: The places of those between which there are slopes.
        backward: A recipe from the arguments, those outputs' cotangents, and the record of ``forward``, to a
            cotangent for each argument.
    """

    forward: Function
    outputs: list[int]
    parameters: list[int]
    backward: Function


def adjoint_of(function: Function, *, taped: bool) -> Adjoint:
    return function.derive(("adjoint", taped), lambda: _adjoint(function, taped))


def _adjoint(function: Function, taped: bool) -> Adjoint:
    parameters, first = function.parameters, len(function.parameters)
    schedule = Schedule(with_tapes(function.outputs)) if taped and function.calls else function.schedule
    reverse = _Reverse(
        schedule, [node for node in parameters if node.type == "float"], lambda _: PIXEL, taped
    )
    places = [place for place, node in enumerate(schedule.outputs) if node in reverse.active]
    seeds = [parameter(first + index, "float") for index in range(len(places))]
    reverse.pull([schedule.outputs[place] for place in places], seeds)
    gradient = tuple([reverse.gathered(node) for node in parameters])
    record, forward = parameter(first + len(seeds), "record"), function
    if taped and places:
        forward, gradient = _taped(parameters, schedule, gradient, record)
    backward = Function([*parameters, *seeds, record], outlined(gradient, plain=not function.has_uniforms))
    adjoint = Adjoint(forward, places, [i for i, node in enumerate(gradient) if node is not ZERO], backward)
    forward.derived["adjoint", taped] = adjoint
    return adjoint


def _taped(
    parameters: Sequence[Node], schedule: Schedule, gradient: Sequence[Node], record: Node
) -> tuple[Function, tuple[Node, ...]]:
    """A function that also gives the values that ``gradient`` reads, and that in terms of its ``record``."""
    # The record of a call lies inside its caller's, so its fields need no copies.
    computed = {node for node in schedule.order if node.args and node.args[0].type != "record"}
    read = (arg for node in Schedule(gradient, known=computed).order for arg in node.args)
    places = {node: place for place, node in enumerate(schedule.outputs)}
    outputs, found = list(schedule.outputs), guards(schedule.order, set(places))
    for node in dict.fromkeys(read):
        if node in computed and node not in places:
            places[node] = len(outputs)
            for condition, holds in reversed(found[node]):
                node = make(Op.WHEN, condition, node, attr=holds)
            outputs.append(node)
    forward = Function(parameters, outputs)
    fields = forward.fields(record)
    return forward, substitute(
        gradient, {node: fields[place] for node, place in places.items() if node in computed}
    )


def with_tapes(outputs: Sequence[Node], *, shared_only: bool = False) -> tuple[Node, ...]:
    """The same values, from calls that keep what their adjoints need."""

    def rule(call: Node, args: list[Node]) -> Any:
        if not call.attr.is_shared and (shared_only or call.loops):
            return None
        return adjoint_of(call.attr, taped=True).forward.called(args, len(call.attr.outputs))

    return rewrite_calls(outputs, rule)
