"""Code that reads a kernel's arguments, and the caller's tensors.

The arguments are 64 bits each: the machine's own; ``HEADER``; a ``Group`` for each input group; and the
address of each image.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from torch import Tensor

from ...ir.graph import Node
from ...ir.ops import Op
from .instructions import Assembly

# The grid's size, the address of the totals, and how many of those each item has.
HEADER = ("batch", "samples", "height", "width", "totals", "count")


class Group(NamedTuple):
    address: str
    per_item: str
    per_sample: str
    per_component: str
    per_row: str
    per_column: str
    length: str


def describe(tensors: Iterable[Tensor]) -> list[int]:
    """The ``Group`` of each."""
    numbers: list[int] = []
    for tensor in tensors:
        (b, s, k, h, w), (db, ds, dk, dh, dw) = tensor.shape, tensor.stride()
        numbers += (
            tensor.data_ptr(),
            db * (b != 1),
            ds * (s != 1),
            dk * (k != 1),
            dh * (h != 1),
            dw * (w != 1),
            w,
        )
    return numbers


class Buffers:
    """``take()`` gives the next argument. ``item`` and ``sample`` say where the code being written is."""

    def __init__(
        self,
        asm: Assembly,
        take: Callable[[], str],
        groups: Sequence[str],
        images: Mapping[str, Sequence[Node]],
    ) -> None:
        def pointer(value: str) -> str:
            return asm.let(f"inttoptr i64 {value} to ptr")

        self._asm, self._images = asm, images
        self.header = {name: take() for name in HEADER}
        self.totals = pointer(self.header["totals"])
        self.groups = {
            group: Group(pointer(take()), *(take() for _ in Group._fields[1:])) for group in groups
        }
        self._outputs = {name: pointer(take()) for name in images}
        self.item = self.sample = "0"

    def address(self, node: Node, start: str | tuple[str, str] = "0", row: str = "0") -> str:
        """Where an input's component is, or a texture's channel."""
        group = self.groups[node.attr.group]
        steps = (self.item, self.sample, node.attr.component, row)
        index = self._asm.index(*zip(steps, group[1:5], strict=True), start)
        return self._asm.offset(self._asm.scalars[node.type], group.address, index)

    def single(self, node: Node, address: str) -> str:
        """One number, in every lane."""
        scalar = self._asm.scalars[node.type]
        return self._asm.splat(scalar, self._asm.let(f"load {scalar}, ptr {address}"))

    def lookup(self, node: Node, index: str) -> str:
        """A texel's index is clamped here. The graph has clamped that of an array."""
        asm = self._asm
        scalar, vector, whole = asm.scalars[node.type], asm.vectors[node.type], asm.vectors["int"]

        def narrowed(*terms: str | int | tuple[str, int]) -> str:
            return asm.splat("i32", asm.let(f"trunc i64 {asm.index(*terms)} to i32"))

        if node.op == Op.LOAD:
            index = asm.intrinsic("smin", "int", [index, narrowed(self.groups[node.attr.group].length, -1)])
            index = asm.intrinsic("smax", "int", [index, "zeroinitializer"])
        elif node.op == Op.ELEMENT:
            step = narrowed((self.groups[node.attr.group].per_component, node.attr.stride))
            index = asm.let(f"mul {whole} {index}, {step}")
        start = asm.table(node.attr) if node.op == Op.TABLE else self.address(node)
        if asm.lanes == 1:
            index = asm.let(f"extractelement {whole} {index}, i32 0")
            return self.single(node, asm.let(f"getelementptr {scalar}, ptr {start}, i32 {index}"))
        places = asm.let(f"getelementptr {scalar}, ptr {start}, {whole} {index}")
        args = (asm.vector("ptr"), places), ("i32", "4"), (asm.vectors["bool"], "splat (i1 1)")
        name = f"llvm.masked.gather.{asm.suffix(scalar)}.v{asm.lanes}p0"
        return asm.call(vector, name, *args, (vector, "poison"))

    def image_rows(self, start: str, row: str) -> list[tuple[Node, str]]:
        """Each channel of each image, and its address."""
        asm, rows = self._asm, []
        for name, nodes in self._images.items():
            for channel, node in enumerate(nodes):
                line = asm.index((asm.index((self.item, len(nodes)), channel), self.header["height"]), row)
                index = asm.index((line, self.header["width"]), start)
                rows.append((node, asm.offset(asm.scalars[node.type], self._outputs[name], index)))
        return rows
