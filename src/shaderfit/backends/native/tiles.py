"""Writes a kernel whose tasks are tiles of a picture.

For every sample, a task computes what is uniform, then what varies by column and by row, then the pixels.
Sums come back down the same levels.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ...ir.levels import COLUMN, PIXEL, ROW
from ...ir.ops import Op
from ..llvm.kernel import VALID
from ..llvm.stages import Stage
from .rows import Chunk, averaging, read, write
from .scratch import TILE_HEIGHT
from .tasks import Source, TaskWriter


class TileWriter(TaskWriter):
    def source(self) -> Source:
        return self._source((self._scratch.tile_width, TILE_HEIGHT), self._cost)

    def _task(self) -> None:
        with self._asm.count(self._buffers.header["samples"]) as self._buffers.sample:
            self._begin()
            for level in (COLUMN, ROW):
                self._line(Stage(level))
            self._pixels()
            for level in (COLUMN, ROW):
                self._line(Stage(level, late=True))
            self._finish()

    def _line(self, stage: Stage) -> None:
        """A stage that runs along the tile's columns or down its rows."""
        stages, level = self._stages, stage.level
        start, length = (self._left, self._columns) if level == COLUMN else (self._top, self._rows)
        inputs = {
            node: self._buffers.address(node, start) for node in stages.nodes[stage] if node.op == Op.INPUT
        }
        cleared = [node for node in stages.slots[level] if node.op == Op.SUM and not stage.late]
        if stages.nodes[stage] or stages.sums[stage] or cleared:
            with self._chunks(length, level) as chunk:
                self._compute(stage, read(self._asm, inputs, chunk))
                for node in cleared:
                    self._scratch.keep(node, "zeroinitializer")

    def _pixels(self) -> None:
        asm, buffers, stage = self._asm, self._buffers, Stage(PIXEL)
        by_row = [node for node in self._stages.sums[stage] if node.op == Op.SUM and node.attr.target == ROW]
        inputs = [node for node in self._stages.nodes[stage] if node.op == Op.INPUT and node is not VALID]
        mean = averaging(asm, buffers.sample, buffers.header["samples"])
        with asm.count(self._rows) as row:
            self._end_block()
            self._scratch.move_to_row(row)
            self._held(row)
            self._start_sums(by_row)
            y = asm.index(self._top, row)
            addresses = {node: buffers.address(node, self._left, y) for node in inputs}
            images = buffers.image_rows(self._left, y)
            with self._chunks(self._columns, COLUMN) as chunk:
                self._compute(stage, {VALID: chunk.mask, **read(asm, addresses, chunk)})
                channels = [(node, address, self._value(node)) for node, address in images]
                write(asm, channels, chunk, mean, self._scratch.zeros)
            for node in by_row:
                self._scratch.keep(node, asm.splat(asm.scalars["float"], self._summed(self._sums[node])))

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
            yield Chunk.of(asm, at, length)
