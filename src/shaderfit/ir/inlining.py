"""Decides which calls a kernel makes, and trims them to what it needs at each point."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any

from .calls import Function, calls_in, flattened, outlined, parameter, rewrite_calls, size_of
from .graph import Node, const
from .levels import PIXEL
from .ops import Op
from .rewrite import Rule
from .schedule import Schedule

# Under this many operations, a shader is inlined whole: that runs quickest, and is still built in a moment.
SMALL = 3000
# A function is kept if copies of it would add this many operations.
_WORTH_A_FUNCTION = 150
# Unless this share of them could be done once for each row or column, which only inlined work is.
_SEPARABLE = 0.3
# A node, and the function that it is in.
_Placed = tuple[Function | None, Node]


def is_small(schedule: Schedule) -> bool:
    return sum(map(size_of, schedule.order)) < SMALL


def arranged(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """The same values. Each call that is left is worth making, and is uniform or does no uniform work."""
    schedule = Schedule(outputs)
    if not calls_in(schedule):
        return tuple(outputs)
    if is_small(schedule):
        return flattened(outputs)
    outputs = rewrite_calls(_thinned(outputs), _unless_separable)
    outputs = rewrite_calls(outputs, _splitting(lambda node: node.op == Op.CONST, folding=True))
    outputs = rewrite_calls(outputs, _splitting(lambda node: node.is_uniform, folding=False))
    return _thinned(pruned(outputs))


def _unless_separable(call: Node, args: list[Node]) -> Any:
    function, levels = call.attr, tuple([PIXEL if arg.loops else arg.level for arg in args])
    by_line, by_pixel, _ = _work(function, levels)
    return function.inlined(args, _unless_separable) if by_line > _SEPARABLE * (by_line + by_pixel) else None


def _work(function: Function, given: tuple[int, ...]) -> tuple[int, int, list[int]]:
    """Its operations for each line and for each pixel, and its outputs' levels, given its arguments'."""

    def count() -> tuple[int, int, list[int]]:
        levels: dict[Node, Any] = defaultdict(int, zip(function.parameters, given, strict=True))
        by_line = by_pixel = 0
        for node in function.schedule.order:
            if node.type == "record":
                *inner, levels[node] = _work(node.attr, tuple([levels[arg] for arg in node.args]))
                by_line, by_pixel = by_line + inner[0], by_pixel + inner[1]
            elif node.args and node.args[0].type == "record":
                levels[node] = levels[node.args[0]][node.attr.place]
            elif node.args:
                for arg in node.args:
                    levels[node] |= levels[arg]
                by_line, by_pixel = by_line + (0 < levels[node] < PIXEL), by_pixel + (levels[node] == PIXEL)
        return by_line, by_pixel, [levels[node] for node in function.outputs]

    return function.derive(("work", given), count)


def _splitting(is_early: Callable[[Node], bool], *, folding: bool) -> Rule:
    """Takes what depends on the early arguments alone out of each call.

    With ``folding``, that is left in the open, where constants fold. Otherwise it is a call of its own.
    """

    def recipe(function: Function, early: tuple[bool, ...]) -> Function:
        parameters = [parameter(i, node.type, uniform=early[i]) for i, node in enumerate(function.parameters)]
        body = function.inlined(parameters, _splitting(lambda node: node.is_uniform, folding=folding))
        late = outlined(body, plain=folding)
        return Function(
            parameters, late if folding else outlined(late, lambda node: node.is_uniform, plain=True)
        )

    def rule(call: Node, args: list[Node]) -> Any:
        function, early = call.attr, tuple(map(is_early, args))
        if all(early) and folding:
            return function.inlined(args, rule)
        if not (any(early) or function.calls) or all(early):
            return None
        return function.derive(("split", early, folding), lambda: recipe(function, early)).inlined(args)

    return rule


def _reached(calls: Iterable[Node]) -> list[Function]:
    """Each function that these calls lead to, before those that it calls."""
    found = dict.fromkeys(call.attr for call in calls)
    for function in (pending := list(found)):
        pending += [new for new in dict.fromkeys(call.attr for call in function.calls) if new not in found]
        found.update(dict.fromkeys(call.attr for call in function.calls))
    return sorted(found, key=lambda function: -function.depth)


def _thinned(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """Inline the functions that are short or seldom called."""
    calls = calls_in(Schedule(outputs))
    copies, kept = Counter(call.attr for call in calls), set()
    for function in _reached(calls):
        passed = sum(not node.is_uniform for node in function.parameters) + len(function.outputs)
        saved = len(function.schedule.order) - len(function.parameters) - passed
        if (copies[function] - 1) * saved >= _WORTH_A_FUNCTION:
            kept.add(function)
        for call in function.calls:
            copies[call.attr] += 1 if function in kept else copies[function]

    @cache
    def recipe(function: Function) -> Function:
        body = function.inlined(function.parameters, rule)
        return Function(function.parameters, outlined(body, plain=not function.has_uniforms))

    def rule(call: Node, args: list[Node]) -> Any:
        function = call.attr
        if function not in kept:
            return function.inlined(args, rule)
        return None if kept.issuperset(_reached([call])) else recipe(function).inlined(args)

    return rewrite_calls(outputs, rule)


def pruned(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """Without the results that no call's caller reads, and the arguments that only those need."""
    schedule = Schedule(outputs)
    if not calls_in(schedule):
        return tuple(outputs)
    used = _used(schedule)

    @cache
    def is_whole(function: Function) -> bool:
        own = all((function, node) in used for node in function.outputs)
        return own and all(is_whole(call.attr) for call in function.calls)

    @cache
    def recipe(function: Function) -> Function:
        wanted = [node if (function, node) in used else const(0, node.type) for node in function.outputs]
        body = rewrite_calls(wanted, rule)
        return Function(function.parameters, outlined(body, plain=not function.has_uniforms))

    def rule(call: Node, args: list[Node]) -> Any:
        return None if is_whole(call.attr) else recipe(call.attr).inlined(args)

    return rewrite_calls(outputs, rule)


def unshared(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """With the functions that kernels share inlined, and trimmed to these outputs."""
    return pruned(
        rewrite_calls(outputs, lambda call, args: call.attr.inlined(args) if call.attr.is_shared else None)
    )


def needed(outputs: Sequence[Node]) -> set[Node]:
    """The nodes that ``pruned`` would leave outside the functions, without its work."""
    return {node for owner, node in _used(Schedule(outputs)) if owner is None}


def feeding(schedule: Schedule, ops: Collection[Op]) -> set[Node]:
    """The nodes on which some of these operations may depend, in the graph and in its functions."""
    bodies = {None: schedule} | {function: function.schedule for function in _reached(calls_in(schedule))}
    wanted = {*ops, Op.CALL}
    roots = [(owner, node) for owner, body in bodies.items() for node in body.order if node.op in wanted]
    return {node for _, node in _used(schedule, roots)}


def _used(schedule: Schedule, roots: Sequence[_Placed] | None = None) -> set[_Placed]:
    """The nodes that the ``roots`` need, or else the outputs."""
    used: set[_Placed] = set()
    sites: dict[Function | None, list[_Placed]] = defaultdict(list)
    pending: list[_Placed] = [(None, node) for node in schedule.outputs] if roots is None else list(roots)
    while pending:
        owner, node = entry = pending.pop()
        if entry in used:
            continue
        used.add(entry)
        if node.type == "record":
            sites[node.attr].append(entry)
            given = zip(node.attr.parameters, node.args, strict=True)
            pending += [(owner, arg) for parameter, arg in given if (node.attr, parameter) in used]
        elif node.args:
            pending += [(owner, arg) for arg in schedule.operands(node)]
            if node.args[0].type == "record":
                pending.append((node.attr.function, node.attr.function.outputs[node.attr.place]))
        elif owner and node.op == Op.INPUT:
            pending += [(caller, call.args[node.attr.component]) for caller, call in sites[owner]]
    return used
