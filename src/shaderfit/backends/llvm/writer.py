"""Writes the stages of a kernel. A machine's own writer puts its loops and threads around them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from ...ir.calls import calls_in
from ...ir.graph import Node, input
from ...ir.levels import UNIFORM
from ...ir.ops import LOOKUPS, Op, Table
from ...ir.program import MOST_ITERATIONS
from ...ir.schedule import loop_number
from .body import Body, Library, Place
from .buffers import Buffers
from .instructions import Assembly
from .kernel import ALLOWANCE, OWN_GROUPS, SIGNATURES, Kernel
from .stages import Stage, Stages

# More parameters or sums than this lie in an array, through which a loop goes, so that each costs no code.
_FEW = 24
_OWN = frozenset({Op.LOOP, Op.RESULT, Op.INPUT, Op.SUM, Op.SCATTER, *LOOKUPS})


class Writer(Body, ABC):
    """The function must have a block ``%endless``, to which a loop goes if it does not end.

    Uniform stages are one lane wide. What the first leaves for the rest lies in memory of its own: the values
    that it passes on, the records of its calls, and for each later call a block of that one's uniform
    arguments.

    Attributes:
        groups: The input groups, in the order of the arguments.
        uniform_cells: The size of that memory, in numbers.
    """

    def __init__(
        self, asm: Assembly, library: Library, kernel: Kernel, stages: Stages, take: Callable[[], str]
    ) -> None:
        super().__init__(asm, library)
        self._kernel, self._stages = kernel, stages
        read = [*stages.schedule.groups(), *[SIGNATURES, ALLOWANCE.attr.group] * (kernel.onward is not None)]
        self.groups = [group for group in dict.fromkeys(read) if group not in OWN_GROUPS]
        self._buffers = Buffers(asm, take, self.groups, kernel.images)
        self._sums: dict[Node, str] = {}
        self._iterations = asm.variable("i64")
        samples = asm.let(f"sitofp i64 {self._buffers.header['samples']} to double")
        self._share = asm.let(f"fdiv double 1.0, {samples}")
        self._lay_out_uniforms()

    def _lay_out_uniforms(self) -> None:
        stages, library = self._stages, self._library
        blocks = {call: library.block_of(call) for call in calls_in(stages.schedule)}
        floats = [
            node for node in stages.nodes[Stage(UNIFORM)] if not node.args and node.attr.group == "floats"
        ]
        self._copied = floats if len(floats) > _FEW else []
        self._constants = [node for block in blocks.values() for node in block if node.op == Op.CONST]
        kept = dict.fromkeys([*self._copied, *stages.slots[UNIFORM], *self._constants])
        self._cells = {node: Place("%uniforms", cell, 1) for cell, node in enumerate(kept)}
        self._gathered: list[int] = []
        self.uniform_cells = len(kept)
        for call in blocks:
            if library.taped and stages.of.get(call) == Stage(UNIFORM):
                self._records[call] = Place("%uniforms", self.uniform_cells, 1)
                self.uniform_cells += library.layout(call.attr).size
        starts: dict[tuple[Node, ...], Place] = {}
        for call, block in blocks.items():
            if block not in starts:
                starts[block] = Place("%uniforms", self.uniform_cells + len(self._gathered), 1)
                self._gathered += [(self._cells.get(node) or self._place(node)).cell for node in block]
            self._blocks[call] = starts[block]
        self.uniform_cells += len(self._gathered)

    @abstractmethod
    def _add_total(self, index: str | int, value: str) -> None:
        """Add a double to one of the item's totals."""

    @abstractmethod
    def _array_of_sums(self, count: int) -> tuple[str, str] | None:
        """The type whose size is the distance between its entries, and its address."""

    def _keep(self, node: Node) -> None:
        """Leave a value for a later stage."""
        self._store(node, self._cells[node])

    def _recall(self, node: Node) -> str:
        if node in self._totalled:
            return self._asm.load("float", self._sum_place(node), single=True)
        return self._load(node, self._cells[node])

    def _sum_place(self, node: Node) -> str:
        if self._array and node in self._totalled:
            return self._asm.offset(*self._array, self._totalled[node])
        return self._sums[node]

    def _start_sums(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._sums[node] = self._asm.variable(self._asm.vectors["float"], "zeroinitializer")

    def _summed(self, place: str) -> str:
        """The sum of the lanes that lie there."""
        asm = self._asm
        return asm.total(asm.let(f"load {asm.vectors['float']}, ptr {place}"))

    def _each(self, *columns: Sequence[int]) -> Iterator[list[str]]:
        """A loop through a table, which gives the row's number and its entries."""
        asm = self._asm
        if columns[0]:
            with asm.count(str(len(columns[0]))) as row:
                places = (
                    asm.offset("i32", asm.table(Table(tuple(column), "int")), row) for column in columns
                )
                yield [row, *(asm.let(f"zext i32 {asm.let(f'load i32, ptr {at}')} to i64") for at in places)]

    def _gather(self, source: str, cells: Sequence[int], first: int) -> None:
        """Copy these cells into the uniform memory, from its cell ``first`` on."""
        asm = self._asm
        bits = "i64" if asm.scalars["float"] == "double" else "i32"
        for row, cell in self._each(cells):
            value = asm.let(f"load {bits}, ptr {asm.offset(bits, source, cell)}")
            asm.do(f"store {bits} {value}, ptr {asm.offset(bits, '%uniforms', asm.index(row, first))}")

    def _begin(self) -> None:
        """What comes before the points. ``%uniforms`` must point to ``uniform_cells`` numbers."""
        asm, vector = self._asm, self._asm.vectors["float"]
        sums = [node for nodes in self._stages.sums.values() for node in nodes if node.op == Op.SUM]
        self._totalled = {
            node: i for i, node in enumerate(node for node in sums if node.attr.target == UNIFORM)
        }
        self._array = self._array_of_sums(len(self._totalled)) if len(self._totalled) > _FEW else None
        if self._array:
            with asm.count(str(len(self._totalled))) as row:
                asm.do(f"store {vector} zeroinitializer, ptr {asm.offset(*self._array, row)}")
        else:
            self._start_sums(list(self._totalled))
        if self._copied:
            self._gather(self._input(input("floats")), [node.attr.component for node in self._copied], 0)
        with asm.one_lane():
            self._compute(Stage(UNIFORM), {}, skipped=set(self._copied))
            for node in dict.fromkeys(self._constants):
                self._store(node, self._cells[node])
        self._gather("%uniforms", self._gathered, self.uniform_cells - len(self._gathered))

    def _finish(self) -> None:
        """What comes after them."""
        asm, totals = self._asm, self._kernel.totals
        real, array = asm.scalars["float"], self._array
        listed = {
            i: self._totalled[node] for i, node in enumerate(totals) if array and node in self._totalled
        }
        if array:
            with asm.count(str(len(self._totalled))) as row:
                place = asm.offset(*array, row)
                asm.do(f"store {real} {self._summed(place)}, ptr {place}")
        else:
            self._sums |= {
                node: asm.variable(real, self._summed(self._sums[node])) for node in self._totalled
            }
        with asm.one_lane():
            for _, index, row in self._each(list(listed), list(listed.values())):
                assert array
                self._add_lane(index, asm.load("float", asm.offset(*array, row), single=True), 0)
            self._compute(Stage(UNIFORM, late=True), {}, skipped=self._totalled)
            for number, node in enumerate(totals):
                if number not in listed and not node.equals(0):
                    self._add_lane(number, self._value(node), 0)

    def _add_lane(self, index: str | int, vector: str, lane: int) -> None:
        asm = self._asm
        value = asm.let(f"extractelement {asm.vectors['float']} {vector}, i32 {lane}")
        value = value if asm.scalars["float"] == "double" else asm.let(f"fpext float {value} to double")
        self._add_total(index, asm.let(f"fmul double {value}, {self._share}"))

    def _compute(self, stage: Stage, inputs: dict[Node, str], skipped: Collection[Node] = ()) -> None:
        """Write a stage's nodes, each followed by what keeps or sums it, to free its register soon."""
        self._values = inputs
        self._asm.do(f"store i64 0, ptr {self._iterations}")
        sums = defaultdict(list)
        for total in self._stages.sums[stage]:
            sums[total.args[0] if total.op == Op.SUM else None].append(total)
        kept = self._stages.slots.get(stage.store, {})

        def then(node: Node) -> None:
            if node in kept and node.op != Op.SUM:
                self._keep(node)
            for total in sums.pop(node, ()):
                self._add_to(total)

        self._write(
            [node for node in self._stages.nodes[stage] if node not in skipped], self._stages.passed_on, then
        )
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

    def _node(self, node: Node) -> None:
        asm, values, op = self._asm, self._values, node.op
        if op not in _OWN:
            super()._node(node)
        elif op == Op.INPUT:
            values[node] = asm.load(node.type, self._input(node), single=True)
        elif op == Op.LOOP:
            self._loop(node)
        elif op == Op.RESULT:
            values[node] = values[node.args[0].attr[node.attr]]
        elif op in LOOKUPS:
            values[node] = self._buffers.lookup(node, self._value(node.args[0]))
        elif op == Op.SCATTER:
            values[node] = "zeroinitializer"

    def _input(self, node: Node) -> str:
        """The address of a uniform one, whose group is dense."""
        group, component = node.attr
        start = self._buffers.groups[group]
        first = self._asm.index((self._buffers.item, start.per_item), component)
        return self._asm.offset(self._asm.scalars[node.type], start.address, first)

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
        self._write(self._stages.schedule.blocks[loop_number(loop)], self._stages.passed_on, lambda _: None)
        for (_, _, state, step), variable in zip(carried, variables, strict=True):
            vector = asm.vectors[state.type]
            value = asm.let(
                f"select {flags} {running}, {vector} {self._value(step)}, {vector} {values[state]}"
            )
            asm.do(f"store {vector} {value}, ptr {variable}")
        asm.do(f"br label {head}")
        asm.label(done)
