"""Code for a thread's scratch memory, in which one stage leaves values for another.

Columns and rows are stored a vector at a time, with all the slots of one vector together, so that a loop
needs one pointer and reads its memory in order.
"""

from ...ir.graph import Node
from ...ir.levels import COLUMN, ROW
from ..llvm.body import Place
from ..llvm.instructions import Assembly
from ..llvm.stages import Stages

TILE_HEIGHT = 32


class Scratch:
    def __init__(self, asm: Assembly, stages: Stages) -> None:
        self._asm, self._stages = asm, stages
        self._real = asm.scalars["float"]
        self._cell = 8 if self._real == "double" else 4
        # Narrower tiles keep the columns' values in the first-level cache.
        size = len(stages.slots[COLUMN]) * self._cell
        self.tile_width = 512 if size <= 48 else 256 if size <= 128 else 128

    def allocate(self, failure: str, uniform_cells: int, extra_bytes: str) -> None:
        """``%uniforms`` is then the address of those cells, and ``extra`` that of that many more bytes."""
        asm, slots = self._asm, self._stages.slots
        columns, rows = (len(slots[COLUMN]) * self.tile_width, len(slots[ROW]) * TILE_HEIGHT)
        size = (columns + rows + uniform_cells) * self._cell
        self._memory = asm.call("ptr", "malloc", ("i64", asm.index(extra_bytes, "%frame_bytes", size + 384)))
        asm.leave_if(asm.let(f"icmp eq ptr {self._memory}, null"), failure)
        address = asm.index(asm.let(f"ptrtoint ptr {self._memory} to i64"), 127)
        self.zeros = asm.let(f"inttoptr i64 {asm.let(f'and i64 {address}, -128')} to ptr")
        asm.do(f"store {asm.vectors['float']} splat ({self._real} -0.0), ptr {self.zeros}")
        start = asm.offset("i8", self.zeros, 128)
        self._areas = {COLUMN: start, ROW: asm.offset(self._real, start, columns)}
        asm.do(f"%uniforms = getelementptr {self._real}, ptr {start}, i64 {columns + rows}")
        asm.do(f"%frame = getelementptr i8, ptr {start}, i64 {-(-size // 128) * 128}")
        self.extra, self._reserved = asm.offset("i8", "%frame", "%frame_bytes"), 0
        self._current: dict[int, str] = {}
        self._lane: str | None = None

    def reserve(self, values: int) -> Place:
        """Room for that many vectors. A large shader's tapes would overflow a thread's stack."""
        place = Place("%frame", self._reserved, self._asm.lanes)
        self._reserved += -(-values * self._asm.lanes // 32) * 32
        return place

    def free(self) -> None:
        self._asm.variables.append(f"%frame_bytes = add i64 {self._reserved * self._cell}, 0")
        self._asm.call("void", "free", ("ptr", self._memory))

    def move_to(self, level: int, at: str) -> None:
        """Follow a loop along the columns or the rows to the vector that starts ``at``."""
        cells = self._asm.index((at, len(self._stages.slots[level])))
        self._current[level] = self._asm.offset(self._real, self._areas[level], cells)
        if level == ROW:
            self._lane = None

    def move_to_row(self, row: str) -> None:
        """From here on a row's value is one number, the same in every lane."""
        lane = self._asm.let(f"and i64 {row}, {self._asm.lanes - 1}")
        self.move_to(ROW, self._asm.let(f"sub i64 {row}, {lane}"))
        self._lane = lane

    def place(self, node: Node) -> tuple[str, bool]:
        """A value's address, and whether one number is there, not a vector."""
        asm, level = self._asm, self._stages.of[node].store
        place = asm.offset(self._real, self._current[level], self._stages.slots[level][node] * asm.lanes)
        if level == ROW and self._lane:
            return asm.offset(self._real if node.type == "float" else "i32", place, self._lane), True
        return place, False

    def keep(self, node: Node, value: str) -> None:
        place, single = self.place(node)
        self._asm.store(node.type, value, place, single=single)

    def recall(self, node: Node) -> str:
        place, single = self.place(node)
        return self._asm.load(node.type, place, single=single)

    def has_changed(self, node: Node) -> str:
        """Whether a row's value differs in any bit from when this code last ran."""
        asm, bits = self._asm, f"i{8 * self._cell if node.type == 'float' else 32}"
        variable = asm.variable(bits)
        before, now = (asm.let(f"load {bits}, ptr {place}") for place in (variable, self.place(node)[0]))
        asm.do(f"store {bits} {now}, ptr {variable}")
        return asm.let(f"icmp ne {bits} {before}, {now}")
