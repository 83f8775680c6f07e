"""Code that reads and writes the caller's tensors a vector at a time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...ir.graph import Node
from ..llvm.instructions import Assembly


class Chunk(NamedTuple):
    """One vector of a row or column: where it starts, whether it fills the vector, and which lanes."""

    at: str
    full: str
    mask: str

    @classmethod
    def of(cls, asm: Assembly, at: str, end: str) -> Chunk:
        remaining = asm.let(f"trunc i64 {asm.let(f'sub i64 {end}, {at}')} to i32")
        mask = asm.let(f"icmp slt {asm.vectors['int']} {lane_numbers(asm)}, {asm.splat('i32', remaining)}")
        return cls(at, asm.let(f"icmp sge i32 {remaining}, {asm.lanes}"), mask)


def lane_numbers(asm: Assembly) -> str:
    return f"<{', '.join(f'i32 {lane}' for lane in range(asm.lanes))}>"


def _load(asm: Assembly, type: str, place: str, mask: str | None) -> str:
    """Lanes past the end repeat the first, so that they compute nothing stranger than it does."""
    scalar, vector = asm.scalars[type], asm.vectors[type]
    if mask is None:
        return asm.let(f"load {vector}, ptr {place}, align 4")
    first = asm.splat(scalar, asm.let(f"load {scalar}, ptr {place}"))
    args = ("ptr", place), ("i32", "4"), (asm.vectors["bool"], mask), (vector, first)
    return asm.call(vector, f"llvm.masked.load.{asm.suffix(scalar)}.p0", *args)


def read(asm: Assembly, addresses: Mapping[Node, str], chunk: Chunk) -> dict[Node, str]:
    variables = {node: asm.variable(asm.vectors[node.type]) for node in addresses}
    for full in asm.either(chunk.full) if addresses else ():
        for node, address in addresses.items():
            place = asm.offset(asm.scalars[node.type], address, chunk.at)
            value = _load(asm, node.type, place, None if full else chunk.mask)
            asm.do(f"store {asm.vectors[node.type]} {value}, ptr {variables[node]}")
    return {node: asm.let(f"load {asm.vectors[node.type]}, ptr {name}") for node, name in variables.items()}


def averaging(asm: Assembly, sample: str, samples: str) -> tuple[str, str]:
    """Whether this is the first sample, and the factor by which the last turns their sum into a mean."""
    real = asm.scalars["float"]
    last = asm.let(f"icmp eq i64 {asm.index(sample, 1)}, {samples}")
    share = asm.let(f"fdiv {real} 1.0, {asm.let(f'sitofp i64 {samples} to {real}')}")
    scale = asm.splat(real, asm.let(f"select i1 {last}, {real} {share}, {real} 1.0"))
    return asm.let(f"icmp eq i64 {sample}, 0"), scale


def write(
    asm: Assembly,
    channels: Sequence[tuple[Node, str, str]],
    chunk: Chunk,
    averaging: tuple[str, str],
    zeros: str,
) -> None:
    """Store each (node, address, value). A float is added to those of the earlier samples."""
    first, scale = averaging
    for full in asm.either(chunk.full) if channels else ():
        for node, address, value in channels:
            scalar, vector = asm.scalars[node.type], asm.vectors[node.type]
            place = asm.offset(scalar, address, chunk.at)
            if node.type == "float":
                source = asm.let(f"select i1 {first}, ptr {zeros}, ptr {place}")
                earlier = _load(asm, "float", source, None if full else chunk.mask)
                value = asm.let(f"fmul {vector} {asm.let(f'fadd {vector} {earlier}, {value}')}, {scale}")
            if full:
                asm.do(f"store {vector} {value}, ptr {place}, align 4")
            else:
                args = (vector, value), ("ptr", place), ("i32", "4"), (asm.vectors["bool"], chunk.mask)
                asm.call("void", f"llvm.masked.store.{asm.suffix(scalar)}.p0", *args)
