"""Code that reads a kernel's arguments, and reads and writes the caller's tensors.

The arguments are 64 bits each: ``HEADER``; for each input group its address, its strides over B, S, K and H,
and its length along W; the address of each image; and that of the totals.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from ...ir.graph import Node
from .instructions import Assembly

HEADER = ("counter", "status", "batch", "samples", "height", "width")


class _Group(NamedTuple):
    address: str
    per_item: str
    per_sample: str
    per_component: str
    per_row: str
    length: str


class Chunk(NamedTuple):
    """One vector of a row or column: where it starts, whether it fills the vector, and which lanes."""

    at: str
    full: str
    mask: str


class Buffers:
    """``item`` and ``sample`` say where the code being written is in the batch and in the pixel."""

    def __init__(self, asm: Assembly, groups: Sequence[str], images: Mapping[str, Sequence[Node]]) -> None:
        self._asm, self._images = asm, images
        places = count()

        def take(type: str = "i64") -> str:
            return asm.let(f"load {type}, ptr {asm.offset('i64', '%arguments', next(places))}")

        self.header = {name: take() for name in HEADER}
        self._groups = {group: _Group(take("ptr"), *(take() for _ in range(5))) for group in groups}
        self._outputs = {name: take("ptr") for name in images}
        self._totals = take("ptr")
        self.item = self.sample = "0"

    def address(self, node: Node, start: str = "0", row: str = "0") -> str:
        """Where an input's component is, or a texture's channel."""
        group = self._groups[node.attr[0]]
        steps = (self.item, self.sample, node.attr[1], row)
        index = self._asm.index(*zip(steps, group[1:5], strict=True), start)
        return self._asm.offset(self._asm.scalars[node.type], group.address, index)

    def uniform(self, node: Node) -> str:
        scalar = self._asm.scalars[node.type]
        return self._asm.splat(scalar, self._asm.let(f"load {scalar}, ptr {self.address(node)}"))

    def gather(self, node: Node, index: str) -> str:
        """A ``load``, whose index is clamped to the texture."""
        asm = self._asm
        last = asm.let(f"trunc i64 {asm.index(self._groups[node.attr[0]].length, -1)} to i32")
        index = asm.intrinsic("smin", "int", [index, asm.splat("i32", last)])
        return self._gathered(node, asm.intrinsic("smax", "int", [index, "zeroinitializer"]))

    def element(self, node: Node, position: str) -> str:
        """An indexed load, whose position the graph has clamped."""
        asm, whole = self._asm, self._asm.vectors["int"]
        step = asm.index((self._groups[node.attr.group].per_component, node.attr.stride))
        step = asm.let(f"trunc i64 {step} to i32")
        return self._gathered(node, asm.let(f"mul {whole} {position}, {asm.splat('i32', step)}"))

    def _gathered(self, node: Node, index: str) -> str:
        asm = self._asm
        scalar, vector = asm.scalars[node.type], asm.vectors[node.type]
        places = asm.let(f"getelementptr {scalar}, ptr {self.address(node)}, {asm.vectors['int']} {index}")
        args = (asm.vector("ptr"), places), ("i32", "4"), (asm.vectors["bool"], "splat (i1 1)")
        return asm.call(
            vector, f"llvm.masked.gather.{asm.suffix(scalar)}.v{asm.lanes}p0", *args, (vector, "poison")
        )

    def _load(self, type: str, place: str, mask: str | None) -> str:
        """Lanes past the end repeat the first, so that they compute nothing stranger than it does."""
        asm = self._asm
        scalar, vector = asm.scalars[type], asm.vectors[type]
        if mask is None:
            return asm.let(f"load {vector}, ptr {place}, align 4")
        first = asm.splat(scalar, asm.let(f"load {scalar}, ptr {place}"))
        args = ("ptr", place), ("i32", "4"), (asm.vectors["bool"], mask), (vector, first)
        return asm.call(vector, f"llvm.masked.load.{asm.suffix(scalar)}.p0", *args)

    def read(self, addresses: Mapping[Node, str], chunk: Chunk) -> dict[Node, str]:
        asm = self._asm
        variables = {node: asm.variable(asm.vectors[node.type]) for node in addresses}
        for full in asm.either(chunk.full) if addresses else ():
            for node, address in addresses.items():
                place = asm.offset(asm.scalars[node.type], address, chunk.at)
                value = self._load(node.type, place, None if full else chunk.mask)
                asm.do(f"store {asm.vectors[node.type]} {value}, ptr {variables[node]}")
        return {
            node: asm.let(f"load {asm.vectors[node.type]}, ptr {name}") for node, name in variables.items()
        }

    def image_rows(self, start: str, row: str) -> list[tuple[Node, str]]:
        """Each channel of each image, and its address."""
        asm, rows = self._asm, []
        for name, nodes in self._images.items():
            for channel, node in enumerate(nodes):
                line = asm.index((asm.index((self.item, len(nodes)), channel), self.header["height"]), row)
                index = asm.index((line, self.header["width"]), start)
                rows.append((node, asm.offset(asm.scalars[node.type], self._outputs[name], index)))
        return rows

    def averaging(self) -> tuple[str, str]:
        """Whether this is the first sample, and the factor by which the last turns their sum into a mean."""
        asm, real, samples = self._asm, self._asm.scalars["float"], self.header["samples"]
        last = asm.let(f"icmp eq i64 {asm.index(self.sample, 1)}, {samples}")
        share = asm.let(f"fdiv {real} 1.0, {asm.let(f'sitofp i64 {samples} to {real}')}")
        scale = asm.splat(real, asm.let(f"select i1 {last}, {real} {share}, {real} 1.0"))
        return asm.let(f"icmp eq i64 {self.sample}, 0"), scale

    def write(
        self, channels: Sequence[tuple[Node, str, str]], chunk: Chunk, averaging: tuple[str, str], zeros: str
    ) -> None:
        """Store each (node, address, value). A float is added to those of the earlier samples."""
        asm, (first, scale) = self._asm, averaging
        for full in asm.either(chunk.full) if channels else ():
            for node, address, value in channels:
                scalar, vector = asm.scalars[node.type], asm.vectors[node.type]
                place = asm.offset(scalar, address, chunk.at)
                if node.type == "float":
                    source = asm.let(f"select i1 {first}, ptr {zeros}, ptr {place}")
                    earlier = self._load("float", source, None if full else chunk.mask)
                    value = asm.let(f"fmul {vector} {asm.let(f'fadd {vector} {earlier}, {value}')}, {scale}")
                if full:
                    asm.do(f"store {vector} {value}, ptr {place}, align 4")
                else:
                    args = (vector, value), ("ptr", place), ("i32", "4"), (asm.vectors["bool"], chunk.mask)
                    asm.call("void", f"llvm.masked.store.{asm.suffix(scalar)}.p0", *args)

    def move_to_totals(self, task: str, count: int) -> None:
        """Each task has its own row of ``count`` float64 totals."""
        self._row = self._asm.offset("double", self._totals, self._asm.index((task, count)))

    def add_total(self, index: str | int, value: str, lane: str | int = 0) -> None:
        asm = self._asm
        value = asm.let(f"extractelement {asm.vectors['float']} {value}, i64 {lane}")
        value = value if asm.scalars["float"] == "double" else asm.let(f"fpext float {value} to double")
        place = asm.offset("double", self._row, index)
        total = asm.let(f"fadd double {asm.let(f'load double, ptr {place}')}, {value}")
        asm.do(f"store double {total}, ptr {place}")

    def scatter(self, node: Node, value: str, position: str) -> None:
        """Add each lane to the total that its position picks."""
        asm, (level, _, first, stride) = self._asm, node.attr
        for lane in range(asm.lanes if level else 1):
            entry = asm.let(f"extractelement {asm.vectors['int']} {position}, i32 {lane}")
            self.add_total(asm.index((asm.let(f"zext i32 {entry} to i64"), stride), first), value, lane)
