"""Writes a kernel: ``void kernel(i64 *arguments)``, which any number of threads may run at once.

Each thread takes tasks from a shared counter. A task is one tile of one item of the batch. For every sample
it computes what is uniform, then what varies by column and by row, keeping those in scratch memory, then the
pixels. Sums come back down the same levels, to totals that each task keeps apart, so that no result depends on
the number of threads.

The arguments are ``HEADER``; for each input group its address, its strides over B, S, K and H, and its length
along W; the address of each image; and that of the totals.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from ...ir.graph import Node, input
from ...ir.levels import COLUMN, PIXEL, ROW, UNIFORM
from ...ir.program import MOST_ITERATIONS
from ...ir.schedule import loop_number
from .instructions import Assembly
from .stages import Stage, Stages

HEADER = ("counter", "status", "batch", "samples", "height", "width")
ENDLESS, NO_MEMORY = 1, 2
TILE_HEIGHT = 32

# False in the lanes past the end of a row, which repeat another lane's inputs and must add nothing to a sum.
VALID = input("valid", 0, "bool")


class Source(NamedTuple):
    text: str
    groups: list[str]
    tile_width: int
    cost: int  # Operations at each pixel; a loop counts as many.


class _Group(NamedTuple):
    address: str
    per_item: str
    per_sample: str
    per_component: str
    per_row: str
    length: str


class _Writer:
    def __init__(
        self,
        images: Mapping[str, Sequence[Node]],
        totals: Sequence[Node],
        levels: Mapping[str, int],
        lanes: int,
        double: bool,
    ) -> None:
        self._images, self._totals = images, totals
        self._stages = Stages(
            [node for nodes in images.values() for node in nodes], totals, {**levels, "valid": PIXEL}
        )
        self._asm = Assembly(lanes, double)
        self._cell = 8 if double else 4
        self._groups: dict[str, _Group] = {}
        self._values: dict[Node, str] = {}
        self._sums: dict[Node, str] = {}
        self._scratch: dict[int, str] = {}
        # Narrower tiles keep the columns' values in the first-level cache.
        columns = len(self._stages.slots[COLUMN]) * self._cell
        self._tile_width = 512 if columns <= 48 else 256 if columns <= 128 else 128

    def source(self) -> Source:
        asm = self._asm
        self._read_arguments()
        memory = self._allocate()
        asm.enter("%task")
        self._take_task()
        with asm.count(self._header["samples"]) as self._sample:
            self._tile()
        asm.do("br label %task")
        for label, status in (("%endless", ENDLESS), ("%no_memory", NO_MEMORY)):
            asm.label(label)
            asm.do(f"store atomic i64 {status}, ptr {asm.offset('i64', '%arguments', 1)} monotonic, align 8")
            asm.do(f"store atomic i64 {2**62}, ptr %arguments monotonic, align 8")
            asm.do("br label %done")
        asm.label("%done")
        asm.call("void", "free", ("ptr", memory))
        lines = [
            "define void @kernel(ptr %arguments) nounwind {",
            *asm.variables,
            *asm.lines,
            "ret void",
            "}",
        ]
        cost = sum(500 if node.op == "loop" else 1 for node in self._stages.nodes[Stage(PIXEL)]) + 8
        return Source("\n".join([*asm.declarations, *lines]), list(self._groups), self._tile_width, cost)

    def _read_arguments(self) -> None:
        asm, places = self._asm, count()

        def take(type: str = "i64") -> str:
            return asm.let(f"load {type}, ptr {asm.offset('i64', '%arguments', next(places))}")

        self._header = {name: take() for name in HEADER}
        for group in self._stages.schedule.groups():
            if group != "valid":
                self._groups[group] = _Group(take("ptr"), *(take() for _ in range(5)))
        self._outputs = {name: take("ptr") for name in self._images}
        self._totals_address = take("ptr")

    def _allocate(self) -> str:
        asm, slots = self._asm, self._stages.slots
        counts = {COLUMN: self._tile_width, ROW: TILE_HEIGHT, UNIFORM: 1}
        size = sum(len(slots[level]) * n for level, n in counts.items()) * self._cell
        memory = asm.call("ptr", "malloc", ("i64", str(size + 192)))
        asm.leave_if(asm.let(f"icmp eq ptr {memory}, null"), "%no_memory")
        address = asm.let(f"and i64 {asm.index(asm.let(f'ptrtoint ptr {memory} to i64'), 63)}, -64")
        self._zeros = asm.let(f"inttoptr i64 {address} to ptr")
        asm.do(
            f"store {asm.vectors['float']} splat ({asm.scalars['float']} -0.0), ptr {self._zeros}, align 4"
        )
        self._areas, start = {}, 128
        for level, n in counts.items():
            self._areas[level] = asm.offset("i8", self._zeros, start)
            start += len(slots[level]) * n * self._cell
        self._scratch[UNIFORM] = self._areas[UNIFORM]
        self._iterations = asm.variable("i64")
        return memory

    def _take_task(self) -> None:
        asm, header = self._asm, self._header
        self._task = rest = asm.let("atomicrmw add ptr %arguments, i64 1 monotonic")
        spans = []
        for size, tile in ((header["width"], self._tile_width), (header["height"], TILE_HEIGHT)):
            tiles = asm.let(f"udiv i64 {asm.index(size, tile - 1)}, {tile}")
            start = asm.index((asm.let(f"urem i64 {rest}, {tiles}"), tile))
            spans.append((start, asm.least(tile, asm.let(f"sub i64 {size}, {start}"))))
            rest = asm.let(f"udiv i64 {rest}, {tiles}")
        (self._left, self._columns), (self._top, self._rows) = spans
        self._item = rest
        asm.leave_if(asm.let(f"icmp sge i64 {rest}, {header['batch']}"), "%done")

    def _tile(self) -> None:
        asm, stages = self._asm, self._stages
        self._start_sums(
            [node for nodes in stages.sums.values() for node in nodes if node.attr[1] == UNIFORM]
        )
        self._begin(Stage(UNIFORM))
        self._compute(Stage(UNIFORM))
        for level in (COLUMN, ROW):
            self._line(Stage(level))
        self._pixels()
        for level in (COLUMN, ROW):
            self._line(Stage(level, late=True))
        self._begin(Stage(UNIFORM, late=True))
        self._compute(Stage(UNIFORM, late=True))
        totals = asm.offset("double", self._totals_address, asm.index((self._task, len(self._totals))))
        for index, node in enumerate(self._totals):
            value = asm.let(f"extractelement {asm.vectors['float']} {self._value(node)}, i32 0")
            value = value if self._cell == 8 else asm.let(f"fpext float {value} to double")
            place = asm.offset("double", totals, index)
            value = asm.let(f"fadd double {asm.let(f'load double, ptr {place}')}, {value}")
            asm.do(f"store double {value}, ptr {place}")

    def _line(self, stage: Stage) -> None:
        """A stage that runs along the tile's columns or down its rows."""
        asm, level = self._asm, stage.level
        if not (self._stages.nodes[stage] or self._stages.sums[stage] or self._stages.slots[level]):
            return
        start, length = (self._left, self._columns) if level == COLUMN else (self._top, self._rows)
        inputs = {
            node: self._address(node, start) for node in self._stages.nodes[stage] if node.op == "input"
        }
        with self._chunks(stage, length, level) as at:
            self._load_inputs(inputs, at)
            self._compute(stage)
            for node in self._stages.slots[level]:
                if node.op == "sum" and not stage.late:
                    self._keep(node, "zeroinitializer")

    def _pixels(self) -> None:
        asm, stage, header = self._asm, Stage(PIXEL), self._header
        by_row = [node for node in self._stages.sums[stage] if node.attr[1] == ROW]
        real = asm.scalars["float"]
        # The last sample scales the sum of them all to their mean.
        last = asm.let(f"icmp eq i64 {asm.index(self._sample, 1)}, {header['samples']}")
        samples = asm.let(f"sitofp i64 {header['samples']} to {real}")
        share = asm.let(f"fdiv {real} 1.0, {samples}")
        scale = asm.splat(real, asm.let(f"select i1 {last}, {real} {share}, {real} 1.0"))
        with asm.count(self._rows) as row:
            lane = asm.let(f"and i64 {row}, {asm.lanes - 1}")
            chunk = asm.index((asm.let(f"sub i64 {row}, {lane}"), len(self._stages.slots[ROW])))
            self._scratch[ROW], self._lane = asm.offset(real, self._areas[ROW], chunk), lane
            self._start_sums(by_row)
            y = asm.index(self._top, row)
            inputs = {
                node: self._address(node, asm.index(self._left, (y, self._groups[node.attr[0]].per_row)))
                for node in self._stages.nodes[stage]
                if node.op == "input" and node is not VALID
            }
            outputs = list(self._output_rows(y))
            with self._chunks(stage, self._columns, COLUMN) as at:
                self._load_inputs(inputs, at)
                self._values[VALID] = self._mask()
                self._compute(stage)
                self._store_outputs(outputs, at, scale)
            for node in by_row:
                total = asm.total(asm.let(f"load {asm.vectors['float']}, ptr {self._sums[node]}"))
                asm.do(f"store {real} {total}, ptr {asm.offset(real, self._slot(node), lane)}")

    @contextmanager
    def _chunks(self, stage: Stage, length: str, level: int) -> Iterator[str]:
        """A loop over one vector at a time, with the scratch memory of ``level`` following it."""
        asm = self._asm
        with asm.count(length, asm.lanes) as at:
            self._begin(stage)
            self._remaining = asm.let(f"sub i64 {length}, {at}")
            self._full = asm.let(f"icmp sge i64 {self._remaining}, {asm.lanes}")
            chunk = asm.index((at, len(self._stages.slots[level])))
            self._scratch[level] = asm.offset(asm.scalars["float"], self._areas[level], chunk)
            yield at

    def _begin(self, stage: Stage) -> None:
        self._stage, self._values = stage, {}
        self._asm.do(f"store i64 0, ptr {self._iterations}")

    def _mask(self) -> str:
        asm = self._asm
        remaining = asm.splat("i32", asm.let(f"trunc i64 {self._remaining} to i32"))
        lanes = ", ".join(f"i32 {lane}" for lane in range(asm.lanes))
        return asm.let(f"icmp slt {asm.vectors['int']} <{lanes}>, {remaining}")

    def _address(self, node: Node, start: str) -> str:
        """Where an input's or a texture's component is, for this item and sample."""
        group = self._groups[node.attr[0]]
        strides = (
            (self._item, group.per_item),
            (self._sample, group.per_sample),
            (node.attr[1], group.per_component),
        )
        return self._asm.offset(self._asm.scalars[node.type], group.address, self._asm.index(*strides, start))

    def _load(self, type: str, place: str, full: bool) -> str:
        asm, scalar, vector = self._asm, self._asm.scalars[type], self._asm.vectors[type]
        if full:
            return asm.let(f"load {vector}, ptr {place}, align 4")
        first = asm.splat(scalar, asm.let(f"load {scalar}, ptr {place}"))
        args = ("ptr", place), ("i32", "4"), (asm.vectors["bool"], self._mask()), (vector, first)
        return asm.call(vector, f"llvm.masked.load.{asm.suffix(scalar)}.p0", *args)

    def _load_inputs(self, inputs: Mapping[Node, str], at: str) -> None:
        asm = self._asm
        variables = {node: asm.variable(asm.vectors[node.type]) for node in inputs}
        for full in asm.either(self._full) if inputs else ():
            for node, address in inputs.items():
                value = self._load(node.type, asm.offset(asm.scalars[node.type], address, at), full)
                asm.do(f"store {asm.vectors[node.type]} {value}, ptr {variables[node]}")
        for node, variable in variables.items():
            self._values[node] = asm.let(f"load {asm.vectors[node.type]}, ptr {variable}")

    def _output_rows(self, y: str) -> Iterator[tuple[Node, str]]:
        asm, header = self._asm, self._header
        for name, nodes in self._images.items():
            for index, node in enumerate(nodes):
                row = asm.index((asm.index((self._item, len(nodes)), index), header["height"]), y)
                start = asm.index((row, header["width"]), self._left)
                yield node, asm.offset(asm.scalars[node.type], self._outputs[name], start)

    def _store_outputs(self, outputs: Sequence[tuple[Node, str]], at: str, scale: str) -> None:
        asm = self._asm
        values = [self._value(node) for node, _ in outputs]
        first = asm.let(f"icmp eq i64 {self._sample}, 0")
        for full in asm.either(self._full) if outputs else ():
            for (node, address), value in zip(outputs, values, strict=True):
                scalar, vector = asm.scalars[node.type], asm.vectors[node.type]
                place = asm.offset(scalar, address, at)
                if node.type == "float":
                    earlier = self._load(
                        "float", asm.let(f"select i1 {first}, ptr {self._zeros}, ptr {place}"), full
                    )
                    value = asm.let(f"fmul {vector} {asm.let(f'fadd {vector} {earlier}, {value}')}, {scale}")
                if full:
                    asm.do(f"store {vector} {value}, ptr {place}, align 4")
                else:
                    args = (vector, value), ("ptr", place), ("i32", "4"), (asm.vectors["bool"], self._mask())
                    asm.call("void", f"llvm.masked.store.{asm.suffix(scalar)}.p0", *args)

    def _slot(self, node: Node) -> str:
        level = self._stages.of[node].level
        cells = self._stages.slots[level][node] * (1 if level == UNIFORM else self._asm.lanes)
        return self._asm.offset(self._asm.scalars["float"], self._scratch[level], cells)

    def _keep(self, node: Node, value: str) -> None:
        asm, type = self._asm, "int" if node.type == "bool" else node.type
        if node.type == "bool":
            value = asm.let(f"sext {asm.vectors['bool']} {value} to {asm.vectors['int']}")
        if self._stages.of[node].level == UNIFORM:
            value = asm.let(f"extractelement {asm.vectors[type]} {value}, i32 0")
            asm.do(f"store {asm.scalars[type]} {value}, ptr {self._slot(node)}")
        else:
            asm.do(f"store {asm.vectors[type]} {value}, ptr {self._slot(node)}, align {asm.lanes * 4}")

    def _recall(self, node: Node) -> str:
        asm, type = self._asm, "int" if node.type == "bool" else node.type
        level, place, scalar = self._stages.of[node].level, self._slot(node), asm.scalars[type]
        if level == ROW and self._stage.level == PIXEL:
            value = asm.splat(scalar, asm.let(f"load {scalar}, ptr {asm.offset(scalar, place, self._lane)}"))
        elif level == UNIFORM:
            value = asm.splat(scalar, asm.let(f"load {scalar}, ptr {place}"))
        else:
            value = asm.let(f"load {asm.vectors[type]}, ptr {place}, align {asm.lanes * 4}")
        return (
            asm.let(f"icmp slt {asm.vectors['int']} {value}, zeroinitializer")
            if node.type == "bool"
            else value
        )

    def _value(self, node: Node) -> str:
        if node.op == "const":
            return self._asm.constant(node)
        return self._values[node] if node in self._values else self._recall(node)

    def _start_sums(self, nodes: Sequence[Node]) -> None:
        self._sums |= {
            node: self._asm.variable(self._asm.vectors["float"], "zeroinitializer") for node in nodes
        }

    def _compute(self, stage: Stage) -> None:
        """Write a stage's nodes, each followed by what keeps or sums it, so that its register is soon free."""
        sums: dict[Node, list[Node]] = {}
        for node in self._stages.sums[stage]:
            sums.setdefault(node.args[0], []).append(node)
        kept = self._stages.slots.get(stage.level, {})
        for node in self._stages.nodes[stage]:
            self._node(node)
            if node in kept and node.op != "sum":
                self._keep(node, self._values[node])
            for total in sums.pop(node, ()):
                self._add_to(total)
        for others in sums.values():
            for total in others:
                self._add_to(total)

    def _add_to(self, node: Node) -> None:
        asm, vector = self._asm, self._asm.vectors["float"]
        place = self._sums[node] if node in self._sums else self._slot(node)
        earlier = asm.let(f"load {vector}, ptr {place}, align {asm.lanes * 4}")
        total = asm.let(f"fadd contract {vector} {earlier}, {self._value(node.args[0])}")
        asm.do(f"store {vector} {total}, ptr {place}, align {asm.lanes * 4}")

    def _node(self, node: Node) -> None:
        asm, values = self._asm, self._values
        if node in values or node.op == "const":
            return
        if node.op == "loop":
            self._loop(node)
        elif node.op == "result":
            values[node] = values[node.args[0].attr[node.attr]]
        elif node.op == "input":
            scalar = asm.scalars[node.type]
            values[node] = asm.splat(scalar, asm.let(f"load {scalar}, ptr {self._address(node, '0')}"))
        elif node.op == "load":
            values[node] = self._gather(node)
        elif node.op != "sum":
            values[node] = asm.operation(node, [self._value(arg) for arg in node.args])
        elif node.attr[1] == UNIFORM:
            lanes = asm.let(f"load {asm.vectors['float']}, ptr {self._sums[node]}")
            values[node] = asm.splat(asm.scalars["float"], asm.total(lanes))

    def _gather(self, node: Node) -> str:
        asm, whole, scalar = self._asm, self._asm.vectors["int"], self._asm.scalars[node.type]
        last = asm.splat(
            "i32", asm.let(f"trunc i64 {asm.index(self._groups[node.attr[0]].length, -1)} to i32")
        )
        index = self._value(node.args[0])
        for name, limit in (("smin", last), ("smax", "zeroinitializer")):
            index = asm.call(whole, f"llvm.{name}.{asm.suffix('i32')}", (whole, index), (whole, limit))
        places = asm.let(f"getelementptr {scalar}, ptr {self._address(node, '0')}, {whole} {index}")
        vector = asm.vectors[node.type]
        args = (
            (asm.vector("ptr"), places),
            ("i32", "4"),
            (asm.vectors["bool"], "splat (i1 1)"),
            (vector, "poison"),
        )
        return asm.call(vector, f"llvm.masked.gather.{asm.suffix(scalar)}.v{asm.lanes}p0", *args)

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
    return _Writer(images, totals, levels, lanes, double).source()
