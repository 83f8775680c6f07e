"""Writes the kernel that finds a tile's edges and adds their gradient, in one go.

A task lists the pairs in its rows of the lattice whose signatures differ. It then takes a vector of them at a
time off the end of the list, and puts back those that have another crossing.
"""

from ...edges.search import PAIR, RESUME
from ...ir.graph import const, load
from ...ir.levels import PIXEL
from ..llvm.kernel import VALID
from ..llvm.stages import Stage
from .rows import Chunk, lane_numbers, read
from .tasks import Source, TaskWriter

# A tile is as wide as any lattice. It is tall enough that the list's last, partly empty vectors are few.
_TILE = 1 << 30, 32
# About one pair in this many has a crossing, in a picture with plenty of edges.
_SPARSENESS = 16


class WalkWriter(TaskWriter):
    def source(self) -> Source:
        asm = self._asm
        self._capacity = asm.index((self._buffers.header["width"], 2 * _TILE[1]), asm.lanes)
        # For each entry, a pair's number and where it resumes, in at most 8 bytes each.
        return self._source(_TILE, self._cost // _SPARSENESS + 4, asm.index((self._capacity, 16)))

    def _task(self) -> None:
        asm = self._asm
        self._lists = {
            PAIR: self._scratch.extra,
            RESUME: asm.offset("i64", self._scratch.extra, self._capacity),
        }
        self._length = asm.variable("i64", "0")
        self._scan()
        more, done = asm.name(), asm.name()
        asm.leave_if(asm.let(f"icmp eq i64 {asm.let(f'load i64, ptr {self._length}')}, 0"), "%task")
        self._begin()
        asm.enter(more)
        self._end_block()
        self._cross()
        asm.do(f"br i1 {asm.let(f'icmp eq i64 {self._listed()}, 0')}, label {done}, label {more}")
        asm.label(done)
        self._finish()

    def _listed(self) -> str:
        return self._asm.let(f"load i64, ptr {self._length}")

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
                self._append(differs, chunk, numbers, "zeroinitializer")

    def _cross(self) -> None:
        asm, end = self._asm, self._listed()
        start = asm.let(f"sub i64 {end}, {asm.least(end, asm.lanes)}")
        asm.do(f"store i64 {start}, ptr {self._length}")
        chunk = Chunk.of(asm, start, end)
        self._compute(Stage(PIXEL), {VALID: chunk.mask, **read(asm, self._lists, chunk)})
        assert self._kernel.onward is not None
        onward = self._value(self._kernel.onward)
        unfinished = asm.let(f"fcmp ogt {asm.vectors['float']} {onward}, zeroinitializer")
        self._append(unfinished, chunk, self._values[PAIR], onward)

    def _append(self, chosen: str, chunk: Chunk, pairs: str, resumes: str) -> None:
        """Add the chosen lanes to the list, lowest first."""
        asm, flags, bits = self._asm, self._asm.vectors["bool"], f"i{self._asm.lanes}"
        mask = asm.let(f"bitcast {flags} {asm.let(f'and {flags} {chosen}, {chunk.mask}')} to {bits}")
        left, head, done = asm.variable(bits, mask), asm.name(), asm.name()
        asm.enter(head)
        mask = asm.let(f"load {bits}, ptr {left}")
        asm.leave_if(asm.let(f"icmp eq {bits} {mask}, 0"), done)
        lane, place = asm.call(bits, f"llvm.cttz.{bits}", (bits, mask), ("i1", "1")), self._listed()
        for (node, address), vector in zip(self._lists.items(), (pairs, resumes), strict=True):
            value, scalar = (
                asm.let(f"extractelement {asm.vectors[node.type]} {vector}, {bits} {lane}"),
                asm.scalars[node.type],
            )
            asm.do(f"store {scalar} {value}, ptr {asm.offset(scalar, address, place)}")
        asm.do(f"store i64 {asm.index(place, 1)}, ptr {self._length}")
        rest = asm.let(f"and {bits} {mask}, {asm.let(f'sub {bits} {mask}, 1')}")
        asm.do(f"store {bits} {rest}, ptr {left}")
        asm.do(f"br label {head}")
        asm.label(done)
