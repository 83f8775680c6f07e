"""The frame of a kernel for the CPU: ``void kernel(i64 *arguments)``, which many threads may run at once.

Each thread takes tasks from a shared counter. A task is one tile of one item of the batch, and keeps its own
totals, so that no result depends on the number of threads.
"""

from abc import abstractmethod
from itertools import count
from typing import NamedTuple

from ...ir.calls import size_of
from ...ir.graph import Node
from ...ir.levels import PIXEL
from ..llvm.body import Library
from ..llvm.instructions import Assembly
from ..llvm.kernel import Kernel
from ..llvm.stages import Stage, Stages
from ..llvm.writer import Writer
from .overlap import interleaved, vectors_at_once
from .scratch import Scratch

# The arguments that come first, and their number. A kernel that another has called uses that one's status,
# which is ``SHARED`` bytes from its own.
COUNTER, STATUS, SHARED, OWN = range(4)
# The values of the status when a kernel has given up.
ENDLESS, NO_MEMORY, INTERRUPTED = 1, 2, 3
# What a loop counts as, in operations.
_LOOP_COST = 500


class Source(NamedTuple):
    text: str
    groups: list[str]
    tile: tuple[int, int]  # Its width and height.
    cost: int  # Operations at each point.


class TaskWriter(Writer):
    def __init__(self, kernel: Kernel, stages: Stages, library: Library, lanes: int) -> None:
        pixel = stages.nodes[Stage(PIXEL)] = interleaved(stages.nodes[Stage(PIXEL)])
        work = sum(max(size_of(node), 1) for node in pixel)
        looping = sum(max(size_of(node), 1) for node in stages.schedule.order if node.loops)
        asm, places = Assembly(lanes * vectors_at_once(work + looping), kernel.form.double), count(SHARED)

        def take() -> str:
            return asm.let(f"load i64, ptr {asm.offset('i64', '%arguments', next(places))}")

        self._status = asm.offset("i8", asm.offset("i64", "%arguments", STATUS), take())
        super().__init__(asm, library, kernel, stages, take)
        self._scratch = Scratch(asm, stages)
        self._cost = work + _LOOP_COST * sum(node in stages.schedule.carried for node in pixel) + 8

    @abstractmethod
    def _task(self) -> None:
        """The work on ``_columns`` from ``_left`` and ``_rows`` from ``_top``."""

    def _source(self, tile: tuple[int, int], cost: int, extra_bytes: str = "0") -> Source:
        asm = self._asm
        self._scratch.allocate("%no_memory", self.uniform_cells, extra_bytes)
        asm.enter("%task")
        self._take_task(tile)
        self._task()
        asm.do("br label %task")
        for label, status in (("%endless", ENDLESS), ("%no_memory", NO_MEMORY)):
            asm.label(label)
            for place, value in ((self._status, status), (asm.offset("i64", "%arguments", COUNTER), 2**62)):
                asm.do(f"store atomic i64 {value}, ptr {place} monotonic, align 8")
            asm.do("br label %done")
        asm.label("%done")
        self._scratch.free()
        return Source(asm.text("void @kernel(ptr %arguments)"), self.groups, tile, cost)

    def _take_task(self, tile: tuple[int, int]) -> None:
        asm, header = self._asm, self._buffers.header
        task = rest = asm.let("atomicrmw add ptr %arguments, i64 1 monotonic")
        spans = []
        for size, side in zip((header["width"], header["height"]), tile, strict=True):
            tiles = asm.let(f"udiv i64 {asm.index(size, side - 1)}, {side}")
            start = asm.index((asm.let(f"urem i64 {rest}, {tiles}"), side))
            spans.append((start, asm.least(side, asm.let(f"sub i64 {size}, {start}"))))
            rest = asm.let(f"udiv i64 {rest}, {tiles}")
        (self._left, self._columns), (self._top, self._rows) = spans
        self._buffers.item = rest
        asm.leave_if(asm.let(f"icmp sge i64 {rest}, {header['batch']}"), "%done")
        self._totals = asm.offset("double", self._buffers.totals, asm.index((task, header["count"])))

    def _array_of_sums(self, count: int) -> tuple[str, str]:
        return self._asm.vectors["float"], self._address(self._scratch.reserve(count))

    def _call(self, call: Node) -> None:
        if call not in self._records:
            self._records[call] = self._scratch.reserve(self._library.layout(call.attr).size)
        super()._call(call)

    def _keep(self, node: Node) -> None:
        if node.level:
            self._scratch.keep(node, self._values[node])
        else:
            super()._keep(node)

    def _recall(self, node: Node) -> str:
        return self._scratch.recall(node) if node.level else super()._recall(node)

    def _sum_place(self, node: Node) -> str:
        return (
            self._scratch.place(node)[0]
            if node.level and node not in self._sums
            else super()._sum_place(node)
        )

    def _add_total(self, index: str | int, value: str) -> None:
        asm = self._asm
        place = asm.offset("double", self._totals, index)
        total = asm.let(f"fadd double {asm.let(f'load double, ptr {place}')}, {value}")
        asm.do(f"store double {total}, ptr {place}")

    def _end_block(self) -> None:
        """Stop if another thread has given up, or Ctrl-C was pressed. LLVM cannot merge this branch away."""
        asm = self._asm
        status = asm.let(f"load atomic i64, ptr {self._status} monotonic, align 8")
        asm.leave_if(asm.let(f"icmp ne i64 {status}, 0"), "%done")
