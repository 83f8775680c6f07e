"""Writes the stages of a kernel. A machine's own writer puts its loops and threads around them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence

from ...ir.graph import Node
from ...ir.levels import UNIFORM
from ...ir.ops import LOOKUPS, Op
from ...ir.program import MOST_ITERATIONS
from ...ir.schedule import loop_number
from .branches import Blocks
from .buffers import Buffers
from .instructions import Assembly
from .kernel import OWN_GROUPS, SIGNATURES, Kernel
from .stages import Stage, Stages

# LLVM's time grows faster than the length of a block, so one may be ended after this many nodes.
_BLOCK = 400


class Writer(ABC):
    """The function must have a block ``%endless``, to which a loop goes if it does not end.

    Attributes:
        groups: The input groups, in the order of the arguments.
    """

    def __init__(self, asm: Assembly, kernel: Kernel, stages: Stages, take: Callable[[], str]) -> None:
        self._asm, self._kernel, self._stages = asm, kernel, stages
        read = [*stages.schedule.groups(), *[SIGNATURES] * (kernel.onward is not None)]
        self.groups = [group for group in dict.fromkeys(read) if group not in OWN_GROUPS]
        self._buffers = Buffers(asm, take, self.groups, kernel.images)
        self._values: dict[Node, str] = {}
        self._sums: dict[Node, str] = {}
        self._iterations = asm.variable("i64")
        self._written = 0
        samples = asm.let(f"sitofp i64 {self._buffers.header['samples']} to double")
        self._share = asm.let(f"fdiv double 1.0, {samples}")

    @abstractmethod
    def _keep(self, node: Node, value: str) -> None:
        """Leave a value for a later stage."""

    @abstractmethod
    def _recall(self, node: Node) -> str: ...

    @abstractmethod
    def _add_total(self, index: str | int, value: str) -> None:
        """Add a double to one of the item's totals."""

    @abstractmethod
    def _end_block(self) -> None:
        """A chance to branch."""

    def _sum_place(self, node: Node) -> str:
        return self._sums[node]

    def _value(self, node: Node) -> str:
        if node.op == Op.CONST:
            return self._asm.constant(node)
        return self._values[node] if node in self._values else self._recall(node)

    def _start_sums(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._sums[node] = self._asm.variable(self._asm.vectors["float"], "zeroinitializer")

    def _summed(self, node: Node) -> str:
        asm = self._asm
        return asm.total(asm.let(f"load {asm.vectors['float']}, ptr {self._sums[node]}"))

    def _begin(self) -> None:
        """What comes before the points."""
        sums = [node for nodes in self._stages.sums.values() for node in nodes if node.op == Op.SUM]
        self._start_sums([node for node in sums if node.attr.target == UNIFORM])
        self._compute(Stage(UNIFORM), {})

    def _finish(self) -> None:
        """What comes after them."""
        self._compute(Stage(UNIFORM, late=True), {})
        for index, node in enumerate(self._kernel.totals):
            if not node.equals(0):
                self._add_lane(index, self._value(node), 0)

    def _add_lane(self, index: str | int, vector: str, lane: int) -> None:
        asm = self._asm
        value = asm.let(f"extractelement {asm.vectors['float']} {vector}, i32 {lane}")
        value = value if asm.scalars["float"] == "double" else asm.let(f"fpext float {value} to double")
        self._add_total(index, asm.let(f"fmul double {value}, {self._share}"))

    def _compute(self, stage: Stage, inputs: dict[Node, str]) -> None:
        """Write a stage's nodes, each followed by what keeps or sums it, to free its register soon."""
        self._values = inputs
        self._asm.do(f"store i64 0, ptr {self._iterations}")
        sums = defaultdict(list)
        for total in self._stages.sums[stage]:
            sums[total.args[0] if total.op == Op.SUM else None].append(total)
        kept = self._stages.slots.get(stage.store, {})
        blocks = self._stages.split(self._stages.nodes[stage])
        for node in blocks[None]:
            self._node(node, blocks)
            if node in kept and node.op != Op.SUM:
                self._keep(node, self._values[node])
            for total in sums.pop(node, ()):
                self._add_to(total)
        for total in (total for others in sums.values() for total in others):
            self._add_to(total)

    def _add_to(self, node: Node) -> None:
        asm, vector, term = self._asm, self._asm.vectors["float"], self._value(node.args[0])
        if node.op == Op.SUM:
            place = self._sum_place(node)
            earlier = asm.let(f"load {vector}, ptr {place}")
            asm.do(f"store {vector} {asm.let(f'fadd contract {vector} {earlier}, {term}')}, ptr {place}")
            return
        positions = self._value(node.args[1])
        # A uniform value is the same in every lane, and counts once.
        for lane in range(1 if node.attr.source == UNIFORM else asm.lanes):
            position = asm.let(f"extractelement {asm.vectors['int']} {positions}, i32 {lane}")
            position = asm.let(f"zext i32 {position} to i64")
            self._add_lane(asm.index((position, node.attr.stride), node.attr.first), term, lane)

    def _node(self, node: Node, blocks: Blocks) -> None:
        values, op = self._values, node.op
        if node in values:
            return
        self._written += 1
        if self._written % _BLOCK == 0:
            self._end_block()
        if op == Op.LOOP:
            self._loop(node)
        elif (node, 1) in blocks or (node, 2) in blocks:
            self._branch(node, blocks)
        elif op == Op.RESULT:
            values[node] = values[node.args[0].attr[node.attr]]
        elif op == Op.INPUT:
            values[node] = self._buffers.single(node, self._buffers.address(node))
        elif op in LOOKUPS:
            values[node] = self._buffers.lookup(node, self._value(node.args[0]))
        elif op == Op.SCATTER:
            values[node] = "zeroinitializer"
        elif op != Op.SUM:
            values[node] = self._asm.operation(node, [self._value(arg) for arg in node.args])
        elif node.attr.target == UNIFORM:
            values[node] = self._summed(node)

    def _branch(self, select: Node, blocks: Blocks) -> None:
        """A select whose condition is the same in every lane computes only the side that it takes."""
        asm, vector = self._asm, self._asm.vectors[select.type]
        result = asm.variable(vector)
        holds = asm.let(f"extractelement {asm.vectors['bool']} {self._value(select.args[0])}, i32 0")
        for taken in asm.either(holds, odds=1):
            place = 1 if taken else 2
            for node in blocks[select, place]:
                self._node(node, blocks)
            asm.do(f"store {vector} {self._value(select.args[place])}, ptr {result}")
        self._values[select] = asm.let(f"load {vector}, ptr {result}")

    def _loop(self, loop: Node) -> None:
        """Run until every lane has stopped; those that have keep their state."""
        asm, values, carried = self._asm, self._values, self._stages.schedule.carried[loop]
        variables = [asm.variable(asm.vectors[start.type], self._value(start)) for _, start, _, _ in carried]
        head, done, flags = asm.name(), asm.name(), asm.vectors["bool"]
        asm.enter(head)
        for (_, _, state, _), variable in zip(carried, variables, strict=True):
            values[state] = asm.let(f"load {asm.vectors[state.type]}, ptr {variable}")
        running = values[carried[0][2]]
        bits = asm.let(f"bitcast {flags} {running} to i{asm.lanes}")
        asm.leave_if(asm.let(f"icmp eq i{asm.lanes} {bits}, 0"), done)
        iterations = asm.index(asm.let(f"load i64, ptr {self._iterations}"), 1)
        asm.do(f"store i64 {iterations}, ptr {self._iterations}")
        asm.leave_if(asm.let(f"icmp sgt i64 {iterations}, {MOST_ITERATIONS}"), "%endless")
        blocks = self._stages.split(self._stages.schedule.blocks[loop_number(loop)])
        for node in blocks[None]:
            self._node(node, blocks)
        for (_, _, state, step), variable in zip(carried, variables, strict=True):
            vector = asm.vectors[state.type]
            value = asm.let(
                f"select {flags} {running}, {vector} {self._value(step)}, {vector} {values[state]}"
            )
            asm.do(f"store {vector} {value}, ptr {variable}")
        asm.do(f"br label {head}")
        asm.label(done)
