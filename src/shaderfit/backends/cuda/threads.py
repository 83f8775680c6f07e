"""Writes a kernel for a GPU, in which each thread is one lane.

Each item of the batch has ``threads`` threads. One computes what is uniform, and then every ``threads``-th
point, summing in its registers. Last, it adds its sums to the totals. Threads share nothing else, so a body
means the same however they are run, and the tests can run it on the CPU.
"""

from typing import NamedTuple

from ...edges.search import PAIR, RESUME
from ...ir.graph import Node, const, load
from ...ir.levels import PIXEL
from ...ir.ops import Op
from ..llvm.body import Library, frugal
from ..llvm.instructions import Assembly
from ..llvm.kernel import VALID, WEIGHT, Kernel
from ..llvm.stages import Stage, Stages
from ..llvm.writer import Writer

# Each total is kept once for each thread of a warp, so that those add to different addresses.
WARP = 32
# Uniform values, and sums, that stay in registers.
_MOST_KEPT = 96
_TRUE = "splat (i1 1)"


class Source(NamedTuple):
    """Its first arguments are ``threads``, and three addresses: of an int that an endless loop sets, of
    ``uniform_cells`` floats for each item, and of ``sums`` floats for each thread of every warp."""

    text: str
    groups: list[str]
    uniform_cells: int
    sums: int


class ThreadWriter(Writer):
    def __init__(self, kernel: Kernel, stages: Stages) -> None:
        stages.nodes[Stage(PIXEL)] = frugal(stages.nodes[Stage(PIXEL)])
        self._parameters = ["%threads", "%status", "%memory", "%sums"]
        self._spilled = 0
        self._kept: dict[Node, str] = {}
        super().__init__(
            Assembly(1, double=False),
            Library(double=False, guarded=True, taped=False),
            kernel,
            stages,
            self._take,
        )

    def _take(self) -> str:
        self._parameters.append(f"%a{len(self._parameters)}")
        return self._parameters[-1]

    def source(self) -> Source:
        asm, buffers = self._asm, self._buffers
        block, size, within = (self._register(name) for name in ("ctaid", "ntid", "tid"))
        number = self._number = asm.index((block, size), within)
        buffers.item, self._thread = (asm.let(f"{op} i64 {number}, %threads") for op in ("udiv", "urem"))
        asm.leave_if(asm.let(f"icmp uge i64 {buffers.item}, {buffers.header['batch']}"), "%done")
        # An item's threads all write the same numbers there, and each reads only what it has written itself.
        first = asm.index((buffers.item, self.uniform_cells))
        asm.do(f"%uniforms = getelementptr float, ptr {asm.let('inttoptr i64 %memory to ptr')}, i64 {first}")
        self._begin()
        if self._kernel.onward is None:
            self._pixels()
        else:
            self._crossings(self._kernel.onward)
        self._finish()
        asm.do("br label %done")
        asm.label("%endless")
        if self._kernel.endless:
            asm.do(f"store i32 1, ptr {asm.let('inttoptr i64 %status to ptr')}")
        asm.enter("%done")
        parameters = ", ".join(f"i64 {name}" for name in self._parameters)
        return Source(
            asm.text(f"ptx_kernel void @kernel({parameters})"), self.groups, self.uniform_cells, self._spilled
        )

    def _register(self, name: str) -> str:
        return self._asm.let(f"zext i32 {self._asm.call('i32', f'llvm.nvvm.read.ptx.sreg.{name}.x')} to i64")

    def _pixels(self) -> None:
        asm, buffers, header = self._asm, self._buffers, self._buffers.header
        inputs = [
            node for node in self._stages.nodes[Stage(PIXEL)] if node.op == Op.INPUT and node is not VALID
        ]
        channels = self._kernel.pointwise()
        share = asm.splat("float", asm.let(f"fptrunc double {self._share} to float"))
        with asm.count(asm.index((header["height"], header["width"])), "%threads", self._thread) as point:
            # In 32 bits, since a GPU divides 64 in a long subroutine.
            narrow = ", ".join(asm.let(f"trunc i64 {value} to i32") for value in (point, header["width"]))
            row, column = (
                asm.let(f"zext i32 {asm.let(f'{op} i32 {narrow}')} to i64") for op in ("udiv", "urem")
            )
            sums = [
                asm.variable(asm.vectors[node.type], asm.constant(const(-0.0, node.type)))
                for node in channels
            ]
            with asm.count(header["samples"]) as buffers.sample:
                given = {
                    node: buffers.single(
                        node, buffers.address(node, (column, buffers.groups[node.attr.group].per_column), row)
                    )
                    for node in inputs
                }
                self._compute(Stage(PIXEL), {VALID: _TRUE, **given})
                for node, variable in zip(channels, sums, strict=True):
                    vector, value = asm.vectors[node.type], self._value(node)
                    if node.type == "float":
                        value = asm.let(f"fadd {vector} {asm.let(f'load {vector}, ptr {variable}')}, {value}")
                    asm.do(f"store {vector} {value}, ptr {variable}")
            buffers.sample = "0"
            for (node, address), variable in zip(buffers.image_rows(column, row), sums, strict=True):
                vector = asm.vectors[node.type]
                value = asm.let(f"load {vector}, ptr {variable}")
                value = asm.let(f"fmul {vector} {value}, {share}") if node.type == "float" else value
                asm.do(f"store {vector} {value}, ptr {address}, align 4")

    def _crossings(self, onward: Node) -> None:
        """Each thread takes every ``threads``-th entry, and stays with it for as long as it has crossings."""
        asm, width, real = self._asm, self._buffers.header["width"], self._asm.vectors["float"]
        # The last row begins no pair.
        entries = asm.index((asm.index((asm.index(self._buffers.header["height"], -1), width)), 2))
        current, resume = asm.variable("i64", self._thread), asm.variable(real, "zeroinitializer")
        seek, advance, cross, done = (asm.name() for _ in range(4))
        asm.enter(seek)
        entry = asm.let(f"load i64, ptr {current}")
        asm.leave_if(asm.let(f"icmp uge i64 {entry}, {entries}"), done)
        pair, weight = self._pair(entry)
        asm.do(f"br i1 {asm.let(f'fcmp oeq float {weight}, 0.0')}, label {advance}, label {cross}")
        asm.label(advance)
        asm.do(f"store i64 {asm.index(entry, '%threads')}, ptr {current}")
        asm.do(f"br label {seek}")

        asm.label(cross)
        given = {PAIR: asm.splat("i32", pair), WEIGHT: asm.splat("float", weight), VALID: _TRUE}
        self._compute(Stage(PIXEL), given | {RESUME: asm.let(f"load {real}, ptr {resume}")})
        rest = self._value(onward)
        asm.do(f"store {real} {rest}, ptr {resume}")
        again = asm.let(f"fcmp ogt float {asm.let(f'extractelement {real} {rest}, i32 0')}, 0.0")
        following = asm.let(f"select i1 {again}, i64 {entry}, i64 {asm.index(entry, '%threads')}")
        asm.do(f"store i64 {following}, ptr {current}")
        asm.do(f"br label {seek}")
        asm.label(done)

    def _pair(self, entry: str) -> tuple[str, str]:
        """Its number, and how many pairs it stands for: 0 if it has no edge.

        A warp follows a crossing whenever one of its threads has one, so a large shader's come in a list with
        no gaps, from ``thinned``.
        """
        asm = self._asm

        def read(type: str, channel: int, at: str) -> str:
            node = load("(signatures)", channel, const(0), "int")
            return asm.let(f"load {type}, ptr {self._buffers.address(node, at)}")

        if self._kernel.shaded:
            return read("i32", 1, entry), read("float", 3, entry)
        point, down = asm.let(f"lshr i64 {entry}, 1"), asm.let(f"trunc i64 {entry} to i1")
        other = asm.index(point, asm.let(f"select i1 {down}, i64 {self._buffers.header['width']}, i64 1"))
        differs = asm.let(f"icmp ne i32 {read('i32', 0, point)}, {read('i32', 0, other)}")
        return asm.let(f"trunc i64 {entry} to i32"), asm.let(f"uitofp i1 {differs} to float")

    def _array_of_sums(self, count: int) -> tuple[str, str] | None:
        """Not on the stack, which the driver reserves for as many threads as the GPU could ever run."""
        if count <= _MOST_KEPT:
            return None
        asm, self._spilled = self._asm, count
        warp, lane = (asm.let(f"{op} i64 {self._number}, {WARP}") for op in ("udiv", "urem"))
        first = asm.index((warp, count * WARP), lane)
        return f"[{WARP} x float]", asm.offset("float", asm.let("inttoptr i64 %sums to ptr"), first)

    def _keep(self, node: Node) -> None:
        # The uniform stage runs before all the others, so a few values can simply stay in scope.
        if len(self._cells) <= _MOST_KEPT:
            self._kept[node] = self._values[node]
        if self._gathered or node not in self._kept:
            super()._keep(node)

    def _recall(self, node: Node) -> str:
        return self._kept.get(node) or super()._recall(node)

    def _add_total(self, index: str | int, value: str) -> None:
        asm, buffers, onward = self._asm, self._buffers, self._asm.name()
        asm.leave_if(asm.let(f"fcmp oeq double {value}, 0.0"), onward)
        total = asm.index((buffers.item, buffers.header["count"]), index)
        place = asm.index((total, WARP), asm.let(f"and i64 {self._thread}, {WARP - 1}"))
        asm.let(f"atomicrmw fadd ptr {asm.offset('double', buffers.totals, place)}, double {value} monotonic")
        asm.enter(onward)
