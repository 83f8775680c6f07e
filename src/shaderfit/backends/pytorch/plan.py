"""A program as plain tuples, which ``torch.compile`` can trace through."""

import math
from collections import defaultdict
from typing import Any

from ...ir.graph import HEIGHT, WIDTH, Node
from ...ir.ops import LOOKUPS, Op
from ...ir.program import Program
from ...ir.schedule import Schedule, loop_number

# How much care an operation needs, where a derivative may be taken.
PLAIN = 0  # None: it only decides, so no gradient passes through it.
HOPEFUL = 1  # It takes its arguments to be finite.
WATCHED = 2  # The same, and its result joins the checksum which shows whether they were.
GUARDED = 3  # No gradient passes where it meets an infinity or a NaN.

# These can make an infinity or a NaN from finite arguments.
_SOURCES = frozenset({Op.DIV, Op.SQRT, Op.LOG2, Op.EXP2, Op.FROM_BITS})

# An operation between numbered slots: its name, care, arguments, result and detail, and the slots it frees.
Step = tuple[str, int, tuple[int, ...], int, Any, tuple[int, ...]]
_Slots = tuple[tuple[str, tuple[int, ...]], ...]
# The number of slots; the components read of each input group; the constants by type; the steps; the outputs
# by name; and whether a constant rules out hoping for finite values.
Plan = tuple[int, _Slots, tuple[tuple[str, tuple[Any, ...]], ...], tuple[Step, ...], _Slots, bool]


def prepare(program: Program) -> Plan:
    if "torch" not in program.prepared:
        program.prepared["torch"] = _plan(program.flat)
    plan: Plan = program.prepared["torch"]
    return plan


def _flowing(schedule: Schedule) -> set[Node]:
    """The nodes whose values reach an output as floats, not just through a comparison or an index."""
    variables = {
        state: (start, step) for carried in schedule.carried.values() for _, start, state, step in carried
    }
    found, pending = set(), list(schedule.outputs)
    while pending:
        node = pending.pop()
        if node.type == "float" and node not in found:
            found.add(node)
            pending += (
                [node.args[0].attr[node.attr]] if node.op == Op.RESULT else variables.get(node, node.args)
            )
    return found


def _is_source(node: Node) -> bool:
    if node.op == Op.DIV:
        divisor = node.args[1]
        return divisor not in (WIDTH, HEIGHT) and (divisor.op != Op.CONST or divisor.equals(0))
    return node.op in _SOURCES or (node.op == Op.TABLE and not all(map(math.isfinite, node.attr.values)))


def _care(schedule: Schedule) -> dict[Node, int]:
    """Uniform work in a branch is cheap to guard always, so a division never taken spoils nothing."""
    flowing = _flowing(schedule)
    users = defaultdict(list)
    for node in schedule.order:
        for operand in schedule.operands(node) if node in flowing or node.op == Op.LOOP else ():
            users[operand].append(node)
    in_branch: set[Node] = set()
    for node in reversed(schedule.blocks[None]):
        chosen = (user in in_branch or (user.op == Op.SELECT and not user.level) for user in users[node])
        if node in flowing and node.op != Op.RESULT and node not in schedule.outputs and all(chosen):
            in_branch.add(node)
    care: dict[Node, int] = defaultdict(int)
    for node in filter(flowing.__contains__, schedule.order):
        doubtful = _is_source(node) or any(care[arg] == GUARDED for arg in node.args)
        care[node] = HOPEFUL if not doubtful else GUARDED if node in in_branch else WATCHED
    return care


def _plan(program: Program) -> Plan:
    schedule, care = program.schedule, _care(program.schedule)
    states = [state for carried in schedule.carried.values() for _, _, state, _ in carried]
    slots = {node: slot for slot, node in enumerate(dict.fromkeys(schedule.order + states))}
    looping = [node for node in schedule.order if node.loops or node.op == Op.LOOP]
    kept = {*schedule.outputs, *(arg for node in looping for arg in schedule.operands(node))}

    def block(number: int | None) -> tuple[Step, ...]:
        steps: list[Step] = []
        read: set[Node] = set()
        for node in reversed(schedule.blocks[number]):
            op, args = node.op, node.args
            detail: Any = None
            if op == Op.CONST:
                continue
            if op == Op.LOOP:
                variables = tuple(
                    tuple(slots[part] for part in parts[1:]) for parts in schedule.carried[node]
                )
                args, detail = (), (variables, block(loop_number(node)))
            elif op == Op.RESULT:
                args = (node.args[0].attr[node.attr],)
                read.update(args)
            elif op == Op.INPUT or op in LOOKUPS:
                detail = tuple(node.attr)
            elif args[-1].op == Op.CONST:
                detail = args[-1].attr
            spent = tuple(slots[arg] for arg in dict.fromkeys(args) if arg not in read and arg not in kept)
            read.update(args)
            steps.append(
                (op.value, care[node], tuple(slots[arg] for arg in args), slots[node], detail, spent)
            )
        return tuple(reversed(steps))

    known = [node for node in schedule.order if node.op == Op.CONST]
    constants = tuple(
        (type, tuple((slots[node], node.attr) for node in known if node.type == type))
        for type in ("float", "int", "bool")
    )
    reads = [node.attr for node in schedule.order if node.op in (Op.INPUT, Op.LOAD)]
    groups = tuple(
        (group, tuple(at.component for at in reads if at.group == group)) for group in program.groups
    )
    outputs = tuple((name, tuple(slots[node] for node in nodes)) for name, nodes in program.outputs.items())
    infinite = any(care[node] and not math.isfinite(node.attr) for node in known)
    return len(slots), groups, constants, block(None), outputs, infinite
