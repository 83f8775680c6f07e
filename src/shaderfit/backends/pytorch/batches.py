"""A plan in which like operations that do not depend on each other are one operation on a stack.

Where there are few points, an operation costs what calling or launching it does, so this saves time. With
many points it would only add copies, and with a gradient, those of the stacks' adjoints.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, NamedTuple

from ...ir.graph import Node
from ...ir.ops import LOOKUPS, Op
from ...ir.program import Program
from .plan import PLAIN, Plan, Step, prepare


class Batched(NamedTuple):
    """``width`` is the most operations at one depth, all of whose results are held at once."""

    plan: Plan
    width: int


def batched(program: Program) -> Batched:
    if "batched" not in program.prepared:
        plan = prepare(program)
        program.prepared["batched"] = (
            Batched(plan, 1) if program.schedule.carried else _batch(program.flat, plan)
        )
    found: Batched = program.prepared["batched"]
    return found


def _alike(order: Sequence[Node]) -> list[tuple[int, list[Node]]]:
    """Groups of nodes that have the same depth, operation and shapes of operands, shallowest first."""
    depths: dict[Node, int] = {}
    groups: dict[tuple[int, Hashable], list[Node]] = defaultdict(list)
    for node in order:
        depths[node] = 1 + max((depths[arg] for arg in node.args), default=0)
        kind: Hashable = node
        if node.args and node.op not in LOOKUPS:
            # A shift by one known distance has a quicker form.
            distance = node.args[1] if node.op == Op.USHR else None
            kind = node.op, node.args[-1].type, distance, *(arg.level for arg in node.args)
        if node.op != Op.CONST:
            groups[depths[node], kind].append(node)
    return sorted(((depth, nodes) for (depth, _), nodes in groups.items()), key=lambda group: group[0])


def _batch(program: Program, plan: Plan) -> Batched:
    size, groups, constants, singles, outputs, infinite = plan
    slots = {node: slot for slot, node in enumerate(program.schedule.order)}
    single, fresh = {step[3]: step for step in singles}, count(size)
    steps: list[Step] = []
    stacked: dict[Node, tuple[int, int]] = {}  # The slot of each node's stack, and its place in that.
    widths: Counter[int] = Counter()

    def step(op: str, args: Sequence[int], detail: Any = None, result: int | None = None) -> int:
        steps.append((op, PLAIN, tuple(args), next(fresh) if result is None else result, detail, ()))
        return steps[-1][3]

    def run_of(column: Sequence[Node]) -> slice | None:
        """Their places, if they are evenly spaced in one stack."""
        if not all(node in stacked for node in column) or len({stacked[node][0] for node in column}) > 1:
            return None
        places = [stacked[node][1] for node in column]
        run = slice(places[0], places[-1] + 1, places[1] - places[0])
        return run if run.step > 0 and list(range(run.start, run.stop, run.step)) == places else None

    def operand(column: Sequence[Node]) -> int:
        if len(set(column)) == 1:
            return slots[column[0]]
        run = run_of(column)
        return (
            step("part", stacked[column[0]][:1], run)
            if run
            else step("stack", [*map(slots.__getitem__, column)])
        )

    for depth, nodes in _alike(program.schedule.order):
        widths[depth] += len(nodes)
        columns = list(zip(*(node.args for node in nodes), strict=True))
        copies = sum(len(set(column)) > 1 and not run_of(column) for column in columns)
        if 1 + copies >= len(nodes):
            steps += (single[slots[node]] for node in nodes)
            continue
        op, _, _, _, detail, _ = single[slots[nodes[0]]]
        stack = step(op, [*map(operand, columns)], detail if op == Op.USHR else None)
        parts = step("unstack", [stack])
        for place, node in enumerate(nodes):
            stacked[node] = stack, place
            step("part", [parts], place, slots[node])
    live = _live(steps, {slot for _, group in outputs for slot in group})
    return Batched((next(fresh), groups, constants, live, outputs, infinite), max(widths.values(), default=1))


def _live(steps: Sequence[Step], read: set[int]) -> tuple[Step, ...]:
    """The steps whose results are ``read`` in the end, each freeing what it is the last to read."""
    kept = []
    for op, care, args, result, detail, _ in reversed(steps):
        if result in read:
            kept.append((op, care, args, result, detail, tuple(set(args) - read)))
            read.update(args)
    return tuple(reversed(kept))
