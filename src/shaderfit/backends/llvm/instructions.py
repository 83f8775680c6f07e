"""LLVM assembly for one function, and for each lowered primitive on a vector of lanes."""

import math
import struct
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from ...ir.graph import Node, const, input
from ...ir.ops import Op, Table
from ...ir.schedule import Schedule
from .elementary import FUNCTIONS

_FLOAT = {Op.ADD: "fadd", Op.SUB: "fsub", Op.MUL: "fmul", Op.DIV: "fdiv", Op.CHAIN: "fmul"}
_FLOAT |= {Op.LT: "fcmp olt", Op.LE: "fcmp ole", Op.EQ: "fcmp oeq"}
_INT = {op: op.value for op in (Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.SHL)}
_INT |= {
    Op.SHR: "ashr",
    Op.USHR: "lshr",
    Op.LT: "icmp slt",
    Op.LE: "icmp sle",
    Op.EQ: "icmp eq",
    Op.ULT: "icmp ult",
}
_FLOAT_CALLS = {op: op.value for op in (Op.FLOOR, Op.SQRT, *FUNCTIONS)}
_FLOAT_CALLS |= {Op.ABS: "fabs", Op.MIN: "minnum", Op.MAX: "maxnum", Op.FMA: "fmuladd"}
_INT_CALLS = {Op.MIN: "smin", Op.MAX: "smax"}
_CASTS = {Op.ITOF: "sitofp", Op.UTOF: "uitofp", Op.RAW_FTOI: "fptosi"}
_SUMS = frozenset({Op.ADD, Op.SUB})
_MUL, _CHAIN, _CONST = Op.MUL, Op.CHAIN, Op.CONST
_SUFFIXES = {"float": "f32", "double": "f64", "i32": "i32", "i1": "i1", "i64": "i64"}


def _may_fuse(node: Node) -> bool:
    """The picture must round as GL's does, so only exact products and a derivative's fuse with a sum."""
    if node.op is not _MUL:
        return node.op is _CHAIN
    factor = node.args[1]
    return factor.op is _CONST and abs(math.frexp(factor.attr)[0]) == 0.5 and abs(factor.attr) <= 2


@lru_cache(4096)
def _hexadecimal(number: str, scalar: str) -> str:
    with np.errstate(over="ignore"):
        value = float.fromhex(number) if scalar == "double" else float(np.float32(float.fromhex(number)))
    return f"0x{struct.pack('>d', value).hex()}"


def carrier(type: str) -> str:
    """The type in which a value lies in memory or is passed to a function. A boolean is then 0 or -1.

    With AVX-512, LLVM 22 aborts the process at some vectors of booleans that are passed as they are.
    """
    return "int" if type == "bool" else type


class Assembly:
    """The text of a function as it is written. Methods that make a value return its name."""

    def __init__(self, lanes: int, double: bool) -> None:
        self.scalars = {"float": "double" if double else "float", "int": "i32", "bool": "i1"}
        self._set_lanes(lanes)
        self.lines: list[str] = []
        self.variables: list[str] = []
        # These two are the module's.
        self.declarations: dict[str, None] = {}
        self._defined: dict[Hashable, str] = {}
        self._names = 0

    def _set_lanes(self, lanes: int) -> None:
        self.lanes = lanes
        self.vectors = {type: self.vector(scalar) for type, scalar in self.scalars.items()}

    @contextmanager
    def one_lane(self) -> Iterator[None]:
        """For code that computes uniform values."""
        lanes = self.lanes
        self._set_lanes(1)
        yield
        self._set_lanes(lanes)

    def sibling(self) -> Assembly:
        """For another function of the same module."""
        other = Assembly(self.lanes, self.scalars["float"] == "double")
        other.declarations, other._defined = self.declarations, self._defined
        return other

    def define(self, heading: str, ending: str = "ret void") -> None:
        """Add the function to its module."""
        lines = f"define {heading} nounwind {{", *self.variables, *self.lines, ending, "}"
        self.declarations["\n".join(lines)] = None

    def text(self, heading: str) -> str:
        """The module, of which this is the last function."""
        self.define(heading)
        return "\n".join(self.declarations)

    def vector(self, scalar: str) -> str:
        return f"<{self.lanes} x {scalar}>"

    def suffix(self, scalar: str) -> str:
        return f"v{self.lanes}{_SUFFIXES[scalar]}"

    def name(self) -> str:
        self._names += 1
        return f"%n{self._names}"

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def let(self, instruction: str) -> str:
        self._names += 1
        name = f"%n{self._names}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def label(self, name: str) -> None:
        self.lines.append(f"{name[1:]}:")

    def enter(self, name: str) -> None:
        """Fall through into a new block."""
        self.do(f"br label {name}")
        self.label(name)

    def leave_if(self, condition: str, target: str) -> None:
        onward = self.name()
        self.do(f"br i1 {condition}, label {target}, label {onward}")
        self.label(onward)

    def variable(self, type: str, start: str | None = None) -> str:
        """A mutable value, which LLVM will keep in a register."""
        name = self.name()
        self.variables.append(f"{name} = alloca {type}")
        if start is not None:
            self.do(f"store {type} {start}, ptr {name}")
        return name

    def call(self, result: str, function: str, *args: tuple[str, str], flags: str = "") -> str:
        self.declarations[f"declare {result} @{function}({', '.join(type for type, _ in args)})"] = None
        text = f"call {flags} {result} @{function}({', '.join(f'{type} {value}' for type, value in args)})"
        if result != "void":
            return self.let(text)
        self.do(text)
        return ""

    def index(self, *terms: str | int | tuple[str | int, str | int]) -> str:
        """A sum of 64-bit values and products of two."""
        total = ""
        for term in terms:
            if total and (term in ("0", 0) or (isinstance(term, tuple) and term[0] in ("0", 0))):
                continue
            value = self.let(f"mul i64 {term[0]}, {term[1]}") if isinstance(term, tuple) else str(term)
            total = self.let(f"add i64 {total}, {value}") if total else value
        return total

    def offset(self, scalar: str, pointer: str, count: str | int) -> str:
        return self.let(f"getelementptr {scalar}, ptr {pointer}, i64 {count}") if count else pointer

    def least(self, a: str | int, b: str | int) -> str:
        return self.call("i64", "llvm.smin.i64", ("i64", str(a)), ("i64", str(b)))

    def splat(self, scalar: str, value: str) -> str:
        vector = self.vector(scalar)
        first = self.let(f"insertelement {vector} poison, {scalar} {value}, i32 0")
        return self.let(
            f"shufflevector {vector} {first}, {vector} poison, {self.vectors['int']} zeroinitializer"
        )

    def packed(self, type: str, value: str) -> str:
        """In its ``carrier``."""
        return (
            self.let(f"sext {self.vectors[type]} {value} to {self.vectors['int']}")
            if type == "bool"
            else value
        )

    def unpacked(self, type: str, value: str) -> str:
        return (
            self.let(f"icmp slt {self.vectors['int']} {value}, zeroinitializer") if type == "bool" else value
        )

    def load(self, type: str, address: str, *, single: bool) -> str:
        """A vector, or a ``single`` number in every lane."""
        stored = carrier(type)
        if single and self.lanes > 1:
            value = self.splat(self.scalars[stored], self.let(f"load {self.scalars[stored]}, ptr {address}"))
        else:
            value = self.let(f"load {self.vectors[stored]}, ptr {address}")
        return self.unpacked(type, value)

    def store(self, type: str, value: str, address: str, *, single: bool) -> None:
        type, value = carrier(type), self.packed(type, value)
        stored = self.vectors[type]
        if single and self.lanes > 1:
            stored, value = self.scalars[type], self.let(f"extractelement {stored} {value}, i32 0")
        self.do(f"store {stored} {value}, ptr {address}")

    def total(self, value: str) -> str:
        """The sum of a float vector's lanes, as a scalar."""
        scalar = self.scalars["float"]
        args = (scalar, "-0.0"), (self.vectors["float"], value)
        name = f"llvm.vector.reduce.fadd.{self.suffix(scalar)}"
        return self.call(scalar, name, *args, flags="reassoc")

    @contextmanager
    def count(self, stop: str, step: str | int = 1, first: str = "0") -> Iterator[str]:
        """A loop from ``first`` up to ``stop``, which is greater."""
        counter, start, done = self.variable("i64", first), self.name(), self.name()
        self.enter(start)
        value = self.let(f"load i64, ptr {counter}")
        yield value
        following = self.index(value, step)
        self.do(f"store i64 {following}, ptr {counter}")
        self.do(f"br i1 {self.let(f'icmp slt i64 {following}, {stop}')}, label {start}, label {done}")
        self.label(done)

    def either(self, holds: str, odds: int = 30) -> Iterator[bool]:
        """Yields True while the branch for ``holds`` is written, then False for the other."""
        yes, no, done = self.name(), self.name(), self.name()
        self.do(f'br i1 {holds}, label {yes}, label {no}, !prof !{{!"branch_weights", i32 {odds}, i32 1}}')
        for label in (yes, no):
            self.label(label)
            yield label is yes
            self.do(f"br label {done}")
        self.label(done)

    def _literal(self, node: Node) -> str:
        scalar = self.scalars[node.type]
        return f"{scalar} {_hexadecimal(node.attr.hex(), scalar) if node.type == 'float' else int(node.attr)}"

    def constant(self, node: Node) -> str:
        return f"splat ({self._literal(node)})"

    def table(self, table: Table) -> str:
        """The address of a constant array."""
        if table not in self._defined:
            name = self._defined[table] = f"@table{len(self._defined)}"
            entries = ", ".join(self._literal(const(value, table.type)) for value in table.values)
            kind = f"[{len(table.values)} x {self.scalars[table.type]}]"
            self.declarations[f"{name} = private constant {kind} [{entries}]"] = None
        return self._defined[table]

    def _outlined(self, op: Op, args: Sequence[str]) -> str:
        """Call the polynomial for a transcendental that lowering has left whole."""
        vector = self.vectors["float"]
        name = f"@own_{op}{self.lanes}"
        if name not in self._defined:
            self._defined[name], inner = name, self.sibling()
            values = {input("argument", index): f"%a{index}" for index in range(len(args))}
            parameters = ", ".join(f"{vector} {name}" for name in values.values())
            result = FUNCTIONS[op](*values)
            for node in Schedule([result]).order:
                if node not in values:
                    operands = [values[arg] for arg in node.args]
                    values[node] = inner.operation(node, operands) if operands else inner.constant(node)
            inner.define(f"internal fastcc {vector} {name}({parameters})", f"ret {vector} {values[result]}")
        return self.let(f"call fastcc {vector} {name}({', '.join(f'{vector} {arg}' for arg in args)})")

    def operation(self, node: Node, args: Sequence[str]) -> str:
        """Compute a lowered node from its arguments' values."""
        op, type, result = node.op, node.args[-1].type, self.vectors[node.type]
        vector = self.vectors[type]
        if type == "float" and op in _FLOAT:
            fuses = any(map(_may_fuse, node.args)) if op in _SUMS else _may_fuse(node)
            return self.let(f"{_FLOAT[op]}{' contract' * fuses} {vector} {args[0]}, {args[1]}")
        if op == Op.SELECT:
            return self.let(
                f"select {self.vectors['bool']} {args[0]}, {vector} {args[1]}, {vector} {args[2]}"
            )
        if op in _CASTS:
            return self.let(f"{_CASTS[op]} {vector} {args[0]} to {result}")
        if op in (Op.BITS, Op.FROM_BITS):
            return self._reinterpret(op, args[0])
        if type == "float":
            return self._float(node, args)
        if op in _INT:
            return self.let(f"{_INT[op]} {vector} {args[0]}, {args[1]}")
        if op in _INT_CALLS:
            return self.intrinsic(_INT_CALLS[op], "int", args)
        if op == Op.NOT:
            return self.let(f"xor {vector} {args[0]}, splat ({self.scalars[type]} -1)")
        if op in (Op.NEG, Op.ABS):
            negated = self.let(f"sub {vector} zeroinitializer, {args[0]}")
            return negated if op == Op.NEG else self.intrinsic("smax", "int", [args[0], negated])
        return self._quotient(node, args)

    def intrinsic(self, name: str, type: str, args: Sequence[str]) -> str:
        vector = self.vectors[type]
        return self.call(
            vector, f"llvm.{name}.{self.suffix(self.scalars[type])}", *((vector, arg) for arg in args)
        )

    def _float(self, node: Node, args: Sequence[str]) -> str:
        op, vector = node.op, self.vectors["float"]
        if op == Op.NEG:
            return self.let(f"fneg {vector} {args[0]}")
        numbers = [arg.op == Op.CONST and arg.attr == arg.attr for arg in node.args]
        if op in (Op.MIN, Op.MAX) and any(numbers):
            # Against a number this drops a NaN too, in one instruction where x86 would need three.
            value, limit = args if numbers[1] else args[::-1]
            keep = self.let(f"fcmp {'olt' if op == Op.MIN else 'ogt'} {vector} {value}, {limit}")
            return self.let(f"select {self.vectors['bool']} {keep}, {vector} {value}, {vector} {limit}")
        if op in FUNCTIONS and self.scalars["float"] == "float":
            return self._outlined(op, args)
        return self.intrinsic(_FLOAT_CALLS[op], "float", args)

    def _reinterpret(self, op: Op, value: str) -> str:
        single, own, whole = self.vector("float"), self.vectors["float"], self.vectors["int"]
        if op == Op.BITS:
            value = value if own == single else self.let(f"fptrunc {own} {value} to {single}")
            return self.let(f"bitcast {single} {value} to {whole}")
        value = self.let(f"bitcast {whole} {value} to {single}")
        return value if own == single else self.let(f"fpext {single} {value} to {own}")

    def _quotient(self, node: Node, args: Sequence[str]) -> str:
        sign, whole, double = (
            {Op.RAW_IDIV: "s", Op.RAW_UDIV: "u"}[node.op],
            self.vectors["int"],
            self.vector("double"),
        )
        if node.args[1].op == Op.CONST and node.args[1].attr > 0:
            return self.let(f"{sign}div {whole} {args[0]}, {args[1]}")
        # SIMD has no integer division, and the scalar one traps. Doubles divide 32-bit integers exactly.
        a, b = (self.let(f"{sign}itofp {whole} {arg} to {double}") for arg in args)
        return self.let(f"fpto{sign}i {double} {self.let(f'fdiv {double} {a}, {b}')} to {whole}")
