"""Splits a graph into the stages of a kernel, and finds what each stage must leave for the later ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...ir.graph import Node
from ...ir.levels import COLUMN, PIXEL, ROW, UNIFORM, at_points
from ...ir.ops import Op
from ...ir.schedule import Schedule, loop_number

_STEPPED = (Op.FLOOR, Op.RAW_FTOI, Op.LT, Op.LE, Op.EQ)
_MOST_HELD = 32
_NEVER_HELD = frozenset({Op.INPUT, Op.LOOP, Op.RESULT, Op.SUM, Op.SCATTER, Op.CALL})
_SUMS = frozenset({Op.SUM, Op.SCATTER})


class Stage(NamedTuple):
    """Runs once for each value of its level. A late stage works on sums from the pixel stage.

    A held stage has values that depend on the row only through ``steps``, such as the hashes of a lattice's
    cells. It runs along a row when one of those has changed, and its results serve the rows that follow.
    """

    level: int
    late: bool = False
    steps: frozenset[Node] = frozenset()

    @property
    def store(self) -> int:
        """The level in whose scratch memory its results are kept."""
        return COLUMN if self.steps else self.level


class Stages:
    """Which stage computes each node.

    Attributes:
        nodes: For each stage, its nodes that are outside any loop, in order.
        held: The held stages, in order.
        sums: For each stage, the ``sum`` nodes to which it adds.
        slots: For each level below the pixel's, the place in scratch memory of each value that is passed on.
    """

    def __init__(self, images: Sequence[Node], totals: Sequence[Node], *, grid: bool, taped: bool) -> None:
        self.schedule = Schedule([*images, *totals])
        self._grid = grid
        self._in_memory = {Op.CALL, Op.FIELD} if taped else set()
        self._assign(images, totals, self._find_steps() if grid else {})
        saved = sum(len(self.nodes[stage]) for stage in self.held)
        loaded = sum(bool(self.of[node].steps) for node in self.slots[COLUMN])
        if self.held and (saved < 1.5 * loaded + 4 or len(self.held) > _MOST_HELD):
            self._assign(images, totals, {})

    def _find_steps(self) -> dict[Node, frozenset[Node]]:
        """For each node that varies with the row only through stepped values, those values."""
        steps: dict[Node, frozenset[Node]] = {}
        for node in self.schedule.blocks[None]:
            if node.op in _NEVER_HELD or not node.level & ROW:
                continue
            varying = [arg for arg in node.args if arg.level & ROW]
            if all(arg in steps for arg in varying):
                steps[node] = frozenset().union(*(steps[arg] for arg in varying))
            elif node.op in _STEPPED and node.level == ROW:
                steps[node] = frozenset({node})
        return steps

    def _assign(
        self, images: Sequence[Node], totals: Sequence[Node], steps: Mapping[Node, frozenset[Node]]
    ) -> None:
        self.nodes: dict[Stage, list[Node]] = defaultdict(list)
        self.sums: dict[Stage, list[Node]] = defaultdict(list)
        self.slots: dict[int, dict[Node, int]] = {UNIFORM: {}, COLUMN: {}, ROW: {}}
        self.of: dict[Node, Stage] = {}
        summed: set[Node] = set()
        constant, plain = (
            Op.CONST,
            [[Stage(level, late) for level in range(PIXEL + 1)] for late in (False, True)],
        )
        for node in self.schedule.blocks[None]:
            if node.op is constant:
                continue
            if late := node.op in _SUMS or not summed.isdisjoint(node.args):
                summed.add(node)
            level = at_points(node.level, grid=self._grid)
            stage = (
                Stage(level, late, steps[node]) if level == PIXEL and node in steps else plain[late][level]
            )
            self.of[node] = stage
            self.nodes[stage].append(node)
            if node.op in _SUMS:
                source = Stage(node.attr.source, late=node.attr.source != PIXEL)
                self.sums[source].append(node)
                for arg in node.args:
                    self._read(arg, source)
                if level != UNIFORM:
                    self._keep(node)
            else:
                for operand in self._operands(node) if node in self.schedule.carried else node.args:
                    self._read(operand, stage)
        for node in images:
            self._read(node, Stage(PIXEL))
        for node in totals:
            self._read(node, Stage(UNIFORM, late=True))
        # A held stage reads only those whose steps are among its own.
        self.held = sorted((stage for stage in self.nodes if stage.steps), key=lambda stage: len(stage.steps))
        watched = {step for stage in self.held for step in stage.steps}
        self.steps = [node for node in self.nodes[Stage(ROW)] if node in watched]
        for node in self.steps:
            self._keep(node)

    @cached_property
    def passed_on(self) -> set[Node]:
        """The nodes that are read other than by an operation in their own stage or loop."""
        found = {*self.schedule.outputs, *(node for slots in self.slots.values() for node in slots)}
        found.update(arg for nodes in self.sums.values() for node in nodes for arg in node.args)
        for node in self.schedule.order if self.schedule.carried else ():
            if node.loops or node.op == Op.LOOP:
                inner = None if node.op == Op.LOOP else max(node.loops)
                found.update(arg for arg in node.args if max(arg.loops, default=-1) != inner)
        return found

    def _operands(self, node: Node) -> Iterator[Node]:
        """What a node reads; for a loop, also all that its body reads."""
        yield from self.schedule.operands(node)
        if node.op == Op.LOOP:
            for inner in self.schedule.blocks[loop_number(node)]:
                yield from self._operands(inner)

    def _read(self, node: Node, stage: Stage) -> None:
        if self.of.get(node, stage) != stage and node.op not in self._in_memory:
            self._keep(node)

    def _keep(self, node: Node) -> None:
        slots = self.slots[self.of[node].store]
        slots.setdefault(node, len(slots))
