"""Writes a kernel: ``void kernel(i64 *arguments)``, which any number of threads may run at once.

Each thread takes tasks from a shared counter. A task is one tile of one item of the batch. For every sample
it computes what is uniform, then what varies by column and by row, then the pixels. Sums come back down the
same levels, to totals that each task keeps apart, so that no result depends on the number of threads.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ...ir.graph import Node, input
from ...ir.levels import COLUMN, PIXEL, ROW, UNIFORM
from ...ir.program import MOST_ITERATIONS
from ...ir.schedule import loop_number
from .buffers import HEADER, Buffers, Chunk
from .instructions import Assembly
from .overlap import interleaved, vectors_at_once
from .scratch import TILE_HEIGHT, Scratch
from .stages import Stage, Stages

# The values of the argument "status" when a kernel has given up.
ENDLESS, NO_MEMORY, INTERRUPTED = 1, 2, 3
# False in the lanes past the end of a row, which must add nothing to a sum.
VALID = input("valid", 0, "bool")
# LLVM's time grows faster than the length of a block, so one is ended after this many nodes.
_BLOCK = 400


class Source(NamedTuple):
    text: str
    groups: list[str]
    tile_width: int
    cost: int  # Operations at each pixel; a loop counts as many.
    loops: bool


class _Writer:
    def __init__(
        self, asm: Assembly, stages: Stages, images: Mapping[str, Sequence[Node]], totals: Sequence[Node]
    ) -> None:
        self._asm, self._stages, self._totals = asm, stages, totals
        self._groups = [group for group in stages.schedule.groups() if group != "valid"]
        self._buffers, self._scratch = Buffers(asm, self._groups, images), Scratch(asm, stages)
        self._values: dict[Node, str] = {}
        self._sums: dict[Node, str] = {}
        self._iterations = asm.variable("i64")
        self._written = 0

    def source(self) -> Source:
        asm, buffers = self._asm, self._buffers
        self._scratch.allocate("%no_memory")
        asm.enter("%task")
        buffers.move_to_totals(self._take_task(), len(self._totals))
        with asm.count(buffers.header["samples"]) as buffers.sample:
            self._tile()
            for index, node in enumerate(self._totals):
                if not node.equals(0):
                    buffers.add_total(index, self._value(node))
        asm.do("br label %task")
        for label, status in (("%endless", ENDLESS), ("%no_memory", NO_MEMORY)):
            asm.label(label)
            for name, value in (("status", status), ("counter", 2**62)):
                place = asm.offset("i64", "%arguments", HEADER.index(name))
                asm.do(f"store atomic i64 {value}, ptr {place} monotonic, align 8")
            asm.do("br label %done")
        asm.label("%done")
        self._scratch.free()
        lines = [
            "define void @kernel(ptr %arguments) nounwind {",
            *asm.variables,
            *asm.lines,
            "ret void",
            "}",
        ]
        cost = sum(500 if node.op == "loop" else 1 for node in self._stages.nodes[Stage(PIXEL)]) + 8
        text, loops = "\n".join([*asm.declarations, *lines]), bool(self._stages.schedule.carried)
        return Source(text, self._groups, self._scratch.tile_width, cost, loops)

    def _take_task(self) -> str:
        asm, header = self._asm, self._buffers.header
        task = rest = asm.let("atomicrmw add ptr %arguments, i64 1 monotonic")
        spans = []
        for size, tile in ((header["width"], self._scratch.tile_width), (header["height"], TILE_HEIGHT)):
            tiles = asm.let(f"udiv i64 {asm.index(size, tile - 1)}, {tile}")
            start = asm.index((asm.let(f"urem i64 {rest}, {tiles}"), tile))
            spans.append((start, asm.least(tile, asm.let(f"sub i64 {size}, {start}"))))
            rest = asm.let(f"udiv i64 {rest}, {tiles}")
        (self._left, self._columns), (self._top, self._rows) = spans
        self._buffers.item = rest
        asm.leave_if(asm.let(f"icmp sge i64 {rest}, {header['batch']}"), "%done")
        return task

    def _tile(self) -> None:
        sums = [node for nodes in self._stages.sums.values() for node in nodes]
        self._start_sums([node for node in sums if node.op == "sum" and node.attr[1] == UNIFORM])
        self._compute(Stage(UNIFORM), {})
        for level in (COLUMN, ROW):
            self._line(Stage(level))
        self._pixels()
        for level in (COLUMN, ROW):
            self._line(Stage(level, late=True))
        self._compute(Stage(UNIFORM, late=True), {})

    def _line(self, stage: Stage) -> None:
        """A stage that runs along the tile's columns or down its rows."""
        stages, level = self._stages, stage.level
        start, length = (self._left, self._columns) if level == COLUMN else (self._top, self._rows)
        inputs = {
            node: self._buffers.address(node, start) for node in stages.nodes[stage] if node.op == "input"
        }
        cleared = [node for node in stages.slots[level] if node.op == "sum" and not stage.late]
        if stages.nodes[stage] or stages.sums[stage] or cleared:
            with self._chunks(length, level) as chunk:
                self._compute(stage, self._buffers.read(inputs, chunk))
                for node in cleared:
                    self._scratch.keep(node, "zeroinitializer")

    def _pixels(self) -> None:
        asm, buffers, stage = self._asm, self._buffers, Stage(PIXEL)
        by_row = [node for node in self._stages.sums[stage] if node.attr[1] == ROW]
        inputs = [node for node in self._stages.nodes[stage] if node.op == "input" and node is not VALID]
        averaging = buffers.averaging()
        with asm.count(self._rows) as row:
            self._stop_if_asked()
            self._scratch.move_to_row(row)
            self._held(row)
            self._start_sums(by_row)
            y = asm.index(self._top, row)
            addresses = {node: buffers.address(node, self._left, y) for node in inputs}
            images = buffers.image_rows(self._left, y)
            with self._chunks(self._columns, COLUMN) as chunk:
                self._compute(stage, {VALID: chunk.mask, **buffers.read(addresses, chunk)})
                channels = [(node, address, self._value(node)) for node, address in images]
                buffers.write(channels, chunk, averaging, self._scratch.zeros)
            for node in by_row:
                self._scratch.keep(node, self._summed(node))

    def _held(self, row: str) -> None:
        asm = self._asm
        first = asm.let(f"icmp eq i64 {row}, 0")
        changes = {node: self._scratch.has_changed(node) for node in self._stages.steps}
        for stage in self._stages.held:
            stale, onward = first, asm.name()
            for node in filter(stage.steps.__contains__, changes):
                stale = asm.let(f"select i1 {stale}, i1 1, i1 {changes[node]}")
            asm.leave_if(asm.let(f"xor i1 {stale}, 1"), onward)
            with self._chunks(self._columns, COLUMN):
                self._compute(stage, {})
            asm.enter(onward)

    @contextmanager
    def _chunks(self, length: str, level: int) -> Iterator[Chunk]:
        """A loop over one vector at a time, with the scratch memory of ``level`` following it."""
        asm = self._asm
        with asm.count(length, asm.lanes) as at:
            self._scratch.move_to(level, at)
            remaining = asm.let(f"trunc i64 {asm.let(f'sub i64 {length}, {at}')} to i32")
            lanes = ", ".join(f"i32 {lane}" for lane in range(asm.lanes))
            mask = asm.let(f"icmp slt {asm.vectors['int']} <{lanes}>, {asm.splat('i32', remaining)}")
            yield Chunk(at, asm.let(f"icmp sge i32 {remaining}, {asm.lanes}"), mask)

    def _value(self, node: Node) -> str:
        if node.op == "const":
            return self._asm.constant(node)
        return self._values[node] if node in self._values else self._scratch.recall(node)

    def _start_sums(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._sums[node] = self._asm.variable(self._asm.vectors["float"], "zeroinitializer")

    def _summed(self, node: Node) -> str:
        asm = self._asm
        return asm.total(asm.let(f"load {asm.vectors['float']}, ptr {self._sums[node]}"))

    def _compute(self, stage: Stage, inputs: dict[Node, str]) -> None:
        """Write a stage's nodes, each followed by what keeps or sums it, to free its register soon."""
        self._values = inputs
        self._asm.do(f"store i64 0, ptr {self._iterations}")
        sums = defaultdict(list)
        for total in self._stages.sums[stage]:
            sums[total.args[0] if total.op == "sum" else total].append(total)
        kept = self._stages.slots.get(stage.store, {})
        for node in self._stages.nodes[stage]:
            self._node(node)
            if node in kept and node.op != "sum":
                self._scratch.keep(node, self._values[node])
            if node.op != "scatter":
                self._add_to(sums.pop(node, []))
        for others in sums.values():
            self._add_to(others)

    def _add_to(self, sums: list[Node]) -> None:
        asm, vector = self._asm, self._asm.vectors["float"]
        for node in sums:
            if node.op == "scatter":
                self._buffers.scatter(node, *map(self._value, node.args))
                continue
            place = self._sums[node] if node in self._sums else self._scratch.place(node)[0]
            earlier, term = asm.let(f"load {vector}, ptr {place}"), self._value(node.args[0])
            asm.do(f"store {vector} {asm.let(f'fadd contract {vector} {earlier}, {term}')}, ptr {place}")

    def _stop_if_asked(self) -> None:
        asm = self._asm
        status = asm.offset("i64", "%arguments", HEADER.index("status"))
        status = asm.let(f"load atomic i64, ptr {status} monotonic, align 8")
        asm.leave_if(asm.let(f"icmp ne i64 {status}, 0"), "%done")

    def _node(self, node: Node) -> None:
        asm, values = self._asm, self._values
        if node in values:
            return
        self._written += 1
        if self._written % _BLOCK == 0:
            # Stopping when another thread has given up is a branch that LLVM cannot merge away.
            self._stop_if_asked()
        if node.op == "loop":
            self._loop(node)
        elif node.op == "result":
            values[node] = values[node.args[0].attr[node.attr]]
        elif node.op == "input":
            values[node] = self._buffers.uniform(node)
        elif node.op == "load":
            values[node] = self._buffers.gather(node, self._value(node.args[0]))
        elif node.op == "element":
            values[node] = self._buffers.element(node, self._value(node.args[0]))
        elif node.op == "scatter":
            values[node] = "zeroinitializer"
        elif node.op != "sum":
            values[node] = asm.operation(node, [self._value(arg) for arg in node.args])
        elif node.attr[1] == UNIFORM:
            values[node] = self._summed(node)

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
        for node in self._stages.schedule.blocks[loop_number(loop)]:
            self._node(node)
        for (_, _, state, step), variable in zip(carried, variables, strict=True):
            vector = asm.vectors[state.type]
            value = asm.let(
                f"select {flags} {running}, {vector} {self._value(step)}, {vector} {values[state]}"
            )
            asm.do(f"store {vector} {value}, ptr {variable}")
        asm.do(f"br label {head}")
        asm.label(done)


def write_kernel(
    images: Mapping[str, Sequence[Node]],
    totals: Sequence[Node],
    levels: Mapping[str, int],
    lanes: int,
    double: bool,
) -> Source:
    """Lowered ``images`` are stored for each pixel; ``totals`` are uniform, and linear in their sums."""
    stages = Stages([node for nodes in images.values() for node in nodes], totals, {**levels, "valid": PIXEL})
    pixel = stages.nodes[Stage(PIXEL)] = interleaved(stages.nodes[Stage(PIXEL)])
    looping = sum(bool(node.loops) for node in stages.schedule.order)
    asm = Assembly(lanes * vectors_at_once(len(pixel) + looping), double)
    return _Writer(asm, stages, images, totals).source()
