"""Splits a graph into the stages of a kernel, and finds what each stage must leave for the later ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...ir.graph import Node
from ...ir.levels import COLUMN, PIXEL, ROW, UNIFORM, Levels
from ...ir.schedule import Schedule, loop_number


class Stage(NamedTuple):
    """Runs once for each value of its level. A late stage works on sums from the pixel stage."""

    level: int
    late: bool = False


class Stages:
    """Which stage computes each node.

    Attributes:
        nodes: For each stage, its nodes that are outside any loop, in order.
        sums: For each stage, the ``sum`` nodes to which it adds.
        slots: For each level below the pixel's, the place in scratch memory of each value that is passed on.
    """

    def __init__(self, images: Sequence[Node], totals: Sequence[Node], groups: Mapping[str, int]) -> None:
        self.schedule = Schedule([*images, *totals])
        levels = Levels(groups)
        self.nodes: dict[Stage, list[Node]] = defaultdict(list)
        self.sums: dict[Stage, list[Node]] = defaultdict(list)
        self.slots: dict[int, dict[Node, int]] = {UNIFORM: {}, COLUMN: {}, ROW: {}}
        self.of: dict[Node, Stage] = {}
        for node in self.schedule.blocks[None]:
            if node.op == "const":
                continue
            late = node.op == "sum" or any(self.of[arg].late for arg in node.args if arg in self.of)
            stage = self.of[node] = Stage(levels[node], late)
            self.nodes[stage].append(node)
            if node.op == "sum":
                source = Stage(node.attr[0], late=node.attr[0] != PIXEL)
                self.sums[source].append(node)
                self._read(node.args[0], source)
                if stage.level != UNIFORM:
                    self._keep(node)
            else:
                for operand in self._operands(node):
                    self._read(operand, stage)
        for node in images:
            self._read(node, Stage(PIXEL))
        for node in totals:
            self._read(node, Stage(UNIFORM, late=True))

    def _operands(self, node: Node) -> Iterator[Node]:
        """What a node reads; for a loop, also all that its body reads."""
        yield from self.schedule.operands(node)
        if node.op == "loop":
            for inner in self.schedule.blocks[loop_number(node)]:
                yield from self._operands(inner)

    def _read(self, node: Node, stage: Stage) -> None:
        if self.of.get(node, stage) != stage:
            self._keep(node)

    def _keep(self, node: Node) -> None:
        slots = self.slots[self.of[node].level]
        slots.setdefault(node, len(slots))
