"""Writes the kernel that finds a tile's edges and adds their gradient, in one go.

A task lists the pairs in its rows of the lattice whose signatures differ. It then takes a vector of them at a
time off the end of the list, and puts back those that have another crossing.

If they have more crossings than its allowance, it keeps each pair with some chance, and weights it by the
inverse. A few pairs are first followed with no weight, to count their crossings. The choice is by an even
pattern whose place is a hash of the parameters, so the sum is unbiased, and the same for the same input.
"""

from ...edges.search import PAIR, RESUME
from ...ir.graph import Node, const, input, load
from ...ir.levels import PIXEL, UNIFORM
from ..llvm.kernel import ALLOWANCE, PATTERN, VALID, WEIGHT
from ..llvm.stages import Stage
from .rows import Chunk, lane_numbers, read
from .tasks import Source, TaskWriter

# A tile is as wide as any lattice. It is tall enough that the list's last, partly empty vectors are few.
_TILE = 1 << 30, 32
# About one pair in this many has a crossing, in a picture with plenty of edges.
_SPARSENESS = 16
# The pairs whose crossings are counted, unless each of the list's could have this many within the allowance.
_COUNTED, _MANY = 32, 8
_SHADE = load("(signatures)", 1, const(0), "int")


class WalkWriter(TaskWriter):
    def source(self) -> Source:
        asm = self._asm
        self._capacity = asm.index((self._buffers.header["width"], 2 * _TILE[1]), asm.lanes + _COUNTED)
        # For each entry, a pair's number, where it resumes and its weight, in at most 8 bytes each.
        return self._source(_TILE, self._cost // _SPARSENESS + 4, asm.index((self._capacity, 24)))

    def _task(self) -> None:
        asm, real = self._asm, self._asm.scalars["float"]
        starts = (asm.offset("i64", self._scratch.extra, asm.index((self._capacity, i))) for i in range(3))
        self._lists = dict(zip((PAIR, RESUME, WEIGHT), starts, strict=True))
        self._length = asm.variable("i64", "0")
        self._scan()
        pairs = self._listed()
        asm.leave_if(asm.let(f"icmp eq i64 {pairs}, 0"), "%task")
        self._begin()
        allowance = asm.let(f"load {real}, ptr {self._input(ALLOWANCE)}")
        allowed = asm.let(f"fmul {real} {allowance}, {self._real(asm.index((self._rows, self._columns)))}")
        # The list is worked down to ``floor``. While that is above 0, crossings are only counted.
        floor, followed = asm.variable("i64", "0"), asm.variable("i64", "0")
        more, ended, done = asm.name(), asm.name(), asm.name()
        asm.leave_if(asm.let(f"fcmp ole {real} {self._real(asm.index((pairs, _MANY)))}, {allowed}"), more)
        self._copy_some(pairs)
        asm.do(f"store i64 {pairs}, ptr {floor}")

        asm.enter(more)
        self._end_block()
        lowest = asm.let(f"load i64, ptr {floor}")
        asm.leave_if(asm.let(f"icmp eq i64 {self._listed()}, {lowest}"), ended)
        count = self._cross(lowest)
        asm.do(f"store i64 {asm.index(asm.let(f'load i64, ptr {followed}'), count)}, ptr {followed}")
        asm.do(f"br label {more}")

        asm.label(ended)
        asm.leave_if(asm.let(f"icmp eq i64 {lowest}, 0"), done)
        crossings = self._real(asm.index((asm.let(f"load i64, ptr {followed}"), pairs)))
        excess = asm.let(f"fdiv {real} {crossings}, {asm.let(f'fmul {real} {allowed}, {float(_COUNTED)}')}")
        asm.do(f"store i64 0, ptr {floor}")
        asm.leave_if(asm.let(f"fcmp ole {real} {excess}, 1.0"), more)
        self._thin(pairs, excess)
        asm.do(f"br label {more}")
        asm.label(done)
        self._finish()

    def _real(self, whole: str) -> str:
        return self._asm.let(f"sitofp i64 {whole} to {self._asm.scalars['float']}")

    def _listed(self) -> str:
        return self._asm.let(f"load i64, ptr {self._length}")

    def _entry(self, node: Node, place: str) -> str:
        return self._asm.offset(self._asm.scalars[node.type], self._lists[node], place)

    def _put(self, place: str, *values: str) -> None:
        for node, value in zip(self._lists, values, strict=True):
            self._asm.do(f"store {self._asm.scalars[node.type]} {value}, ptr {self._entry(node, place)}")

    def _copy_some(self, pairs: str) -> None:
        """Add ``_COUNTED`` of the list's pairs to its end, with no weight."""
        asm = self._asm
        with asm.count(str(_COUNTED)) as index:
            source = self._entry(PAIR, asm.let(f"udiv i64 {asm.index((index, pairs))}, {_COUNTED}"))
            self._put(asm.index(pairs, index), asm.let(f"load i32, ptr {source}"), "0.0", "0.0")
        asm.do(f"store i64 {asm.index(pairs, _COUNTED)}, ptr {self._length}")

    def _importance(self, pair: str) -> str:
        """How much its samples differ in shade, if that is known: the jumps that matter most show there."""
        asm, real = self._asm, self._asm.scalars["float"]
        if not self._kernel.shaded:
            return "1.0"
        point = asm.let(f"zext i32 {asm.let(f'lshr i32 {pair}, 1')} to i64")
        step = asm.let(f"select i1 {asm.let(f'trunc i32 {pair} to i1')}, i64 {self._columns}, i64 1")
        shades = [self._buffers.address(_SHADE, at) for at in (point, asm.index(point, step))]
        a, b = (asm.let(f"load i32, ptr {place}") for place in shades)
        size = asm.call("i32", "llvm.abs.i32", ("i32", asm.let(f"sub i32 {a}, {b}")), ("i1", "0"))
        return asm.let(f"sitofp i32 {asm.let(f'add i32 {size}, 1')} to {real}")

    def _thin(self, pairs: str, excess: str) -> None:
        """Keep about one pair in ``excess``. A third of each one's chance is the same for all."""
        asm, real, start = self._asm, self._asm.scalars["float"], self._hash(pairs)

        def apply(op: str, a: str | float, b: str | float) -> str:
            return asm.let(f"{op} {real} {a}, {b}")

        total = asm.variable(real, "0.0")
        with asm.count(pairs) as index:
            importance = self._importance(asm.let(f"load i32, ptr {self._entry(PAIR, index)}"))
            asm.do(
                f"store {real} {apply('fadd', asm.let(f'load {real}, ptr {total}'), importance)}, ptr {total}"
            )
        mean = apply("fdiv", asm.let(f"load {real}, ptr {total}"), self._real(pairs))
        scale, base = apply("fmul", apply("fmul", mean, 1.5), excess), apply("fmul", mean, 0.5)
        stride = asm.let(f"trunc i64 {self._columns} to i32")
        asm.do(f"store i64 0, ptr {self._length}")
        with asm.count(pairs) as index:
            pair, place, turn = asm.let(f"load i32, ptr {self._entry(PAIR, index)}"), self._listed(), start
            point = asm.let(f"lshr i32 {pair}, 1")
            parts = asm.let(f"urem i32 {point}, {stride}"), asm.let(f"udiv i32 {point}, {stride}"), pair
            for part, step in zip(parts, PATTERN, strict=True):
                turn = asm.let(f"add i32 {turn}, {asm.let(f'mul i32 {part}, {step}')}")
            weight = apply("fdiv", scale, apply("fadd", self._importance(pair), base))
            drawn = apply("fmul", asm.let(f"uitofp i32 {turn} to {real}"), weight)
            kept = asm.let(f"zext i1 {apply('fcmp olt', drawn, 2.0**32)} to i64")
            weight = asm.let(f"select i1 {apply('fcmp olt', weight, 1.0)}, {real} 1.0, {real} {weight}")
            self._put(place, pair, "0.0", weight)
            asm.do(f"store i64 {asm.index(place, kept)}, ptr {self._length}")

    def _hash(self, pairs: str) -> str:
        """Of the float parameters that the kernel reads, the tile's first row, and its number of pairs."""
        asm = self._asm
        nodes = self._stages.nodes[Stage(UNIFORM)]
        read = [node.attr.component for node in nodes if not node.args and node.attr.group == "floats"]
        first = asm.let(f"trunc i64 {asm.index((pairs, 65537), self._top)} to i32")
        state = asm.variable("i32", first)

        def mix(bits: str) -> str:
            value = asm.let(f"xor i32 {asm.let(f'load i32, ptr {state}')}, {bits}")
            value = asm.let(f"mul i32 {value}, {0x2C1B3C6D}")
            value = asm.let(f"xor i32 {value}, {asm.let(f'lshr i32 {value}, 15')}")
            asm.do(f"store i32 {value}, ptr {state}")
            return value

        for _, component in self._each(read):
            place = asm.offset(asm.scalars["float"], self._input(input("floats")), component)
            mix(asm.let(f"load i32, ptr {place}"))
        mix("0")
        return mix("0")

    def _scan(self) -> None:
        asm, header, whole = self._asm, self._buffers.header, self._asm.vectors["int"]
        # The last row begins no pair.
        bottom = asm.least(asm.index(self._top, self._rows), asm.index(header["height"], -1))
        start, end = (asm.index((row, header["width"])) for row in (self._top, bottom))
        asm.leave_if(asm.let(f"icmp sge i64 {start}, {end}"), "%task")
        # Three nodes, which only stand for a point's signature, the next one's and that of the one below.
        nodes = [load("(signatures)", 0, const(index), "int") for index in range(3)]
        addresses = {
            node: self._buffers.address(node, step)
            for node, step in zip(nodes, ("0", "1", header["width"]), strict=True)
        }
        with asm.count(end, asm.lanes, start) as at:
            chunk = Chunk.of(asm, at, end)
            here, *others = read(asm, addresses, chunk).values()
            for down, other in enumerate(others):
                differs = asm.let(f"icmp ne {whole} {here}, {other}")
                first = asm.let(f"trunc i64 {asm.index((at, 2), down)} to i32")
                offsets = asm.let(f"shl {whole} {lane_numbers(asm)}, splat (i32 1)")
                numbers = asm.let(f"add {whole} {asm.splat('i32', first)}, {offsets}")
                self._append(differs, chunk, numbers, "zeroinitializer", asm.constant(const(1.0)))

    def _cross(self, floor: str) -> str:
        """Follow a vector of pairs to their next crossings. Returns how many there were."""
        asm, end = self._asm, self._listed()
        count = asm.least(asm.let(f"sub i64 {end}, {floor}"), asm.lanes)
        start = asm.let(f"sub i64 {end}, {count}")
        asm.do(f"store i64 {start}, ptr {self._length}")
        chunk = Chunk.of(asm, start, end)
        self._compute(Stage(PIXEL), {VALID: chunk.mask, **read(asm, self._lists, chunk)})
        assert self._kernel.onward is not None
        onward = self._value(self._kernel.onward)
        unfinished = asm.let(f"fcmp ogt {asm.vectors['float']} {onward}, zeroinitializer")
        self._append(unfinished, chunk, self._values[PAIR], onward, self._values[WEIGHT])
        return count

    def _append(self, chosen: str, chunk: Chunk, *vectors: str) -> None:
        """Add the chosen lanes to the list, lowest first."""
        asm, flags, bits = self._asm, self._asm.vectors["bool"], f"i{self._asm.lanes}"
        mask = asm.let(f"bitcast {flags} {asm.let(f'and {flags} {chosen}, {chunk.mask}')} to {bits}")
        left, head, done = asm.variable(bits, mask), asm.name(), asm.name()
        asm.enter(head)
        mask = asm.let(f"load {bits}, ptr {left}")
        asm.leave_if(asm.let(f"icmp eq {bits} {mask}, 0"), done)
        lane, place = asm.call(bits, f"llvm.cttz.{bits}", (bits, mask), ("i1", "1")), self._listed()
        types = (asm.vectors[node.type] for node in self._lists)
        lanes = zip(types, vectors, strict=True)
        self._put(
            place, *(asm.let(f"extractelement {type} {vector}, {bits} {lane}") for type, vector in lanes)
        )
        asm.do(f"store i64 {asm.index(place, 1)}, ptr {self._length}")
        rest = asm.let(f"and {bits} {mask}, {asm.let(f'sub {bits} {mask}, 1')}")
        asm.do(f"store {bits} {rest}, ptr {left}")
        asm.do(f"br label {head}")
        asm.label(done)
