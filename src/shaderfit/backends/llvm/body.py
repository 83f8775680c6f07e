"""Writes lowered nodes in order, for a kernel's stage or for a function, and the functions that they call."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from ...ir.calls import Function, calls_in, size_of
from ...ir.graph import Node
from ...ir.guards import Guard, Side, guards
from ...ir.ops import LOOKUPS, Op
from ...ir.schedule import Schedule
from .instructions import Assembly, carrier
from .lowering import lower

# LLVM's time grows faster than the length of a block, so one may be ended after this many nodes.
_BLOCK = 200
# Jumping over fewer operations than this saves less than the jump costs.
_WORTH_A_JUMP = 8
_FIELD, _WHEN = Op.FIELD, Op.WHEN


class Place(NamedTuple):
    """Memory for numbers of 32 or 64 bits: ``cell`` of them after ``pointer``, ``lanes`` to a value."""

    pointer: str
    cell: int
    lanes: int


class Layout:
    """A function as it is compiled.

    Its record has a value for each output, and then the records of its own calls. It finds its uniform
    arguments in a block of single numbers, which the blocks of those calls follow.
    """

    def __init__(self, function: Function, library: Library) -> None:
        self.parameters = function.parameters
        self.schedule = Schedule(lower(function.outputs, double=library.double, guarded=library.guarded))
        self.outputs = [_unwrapped(node) for node in self.schedule.outputs]
        self.size = len(self.outputs)
        self.records: dict[Node, int] = {}
        self.uniforms = [node for node in self.parameters if node.is_uniform]
        self.blocks: dict[Node, int] = {}
        starts: dict[tuple[Node, ...], int] = {}
        for call in calls_in(self.schedule):
            self.records[call] = self.size
            self.size += library.layout(call.attr).size
            if (block := library.block_of(call)) not in starts:
                starts[block] = len(self.uniforms)
                self.uniforms += block
            self.blocks[call] = starts[block]


def _unwrapped(node: Node) -> Node:
    while node.op is _WHEN:
        node = node.args[1]
    return node


def frugal(nodes: Sequence[Node]) -> list[Node]:
    """The same nodes, each as early as it frees a register for the one that it takes.

    On a GPU, what does not fit in registers goes on a stack that is reserved for every possible thread.
    """
    waiting = dict.fromkeys(nodes)
    users: dict[Node, dict[Node, None]] = defaultdict(dict)
    for node in nodes:
        for arg in waiting.keys() & node.args:
            users[arg][node] = None

    def is_free(node: Node) -> bool:
        if node.op in (Op.LOOP, Op.RESULT, Op.CALL) or any(arg in waiting for arg in node.args):
            return False
        return node.op == Op.FIELD or not users[node] or any(len(users[arg]) == 1 for arg in node.args)

    order = []
    for first in nodes:
        pending = [first]
        while pending:
            node = pending.pop()
            if node in waiting and (node is first or is_free(node)):
                del waiting[node]
                order.append(node)
                for arg in node.args:
                    users[arg].pop(node, None)
                pending += [
                    *users[node],
                    *(user for arg in node.args if len(users[arg]) == 1 for user in users[arg]),
                ]
    return order


class Library:
    """The functions of one module.

    Attributes:
        taped: Whether a call's record lies in memory, as a tape must. If not, it is returned in registers.
        find: Gives the address of a function that is compiled already for some number of lanes, or ``None``.
        defined: The names of the rest.
    """

    def __init__(
        self,
        *,
        double: bool,
        guarded: bool,
        taped: bool,
        find: Callable[[Function, int], int | None] = lambda *_: None,
    ) -> None:
        self.double, self.guarded, self.taped, self.find = double, guarded, taped, find
        self.defined: dict[tuple[Function, int], str] = {}
        self._numbers = count()

    def layout(self, function: Function) -> Layout:
        return function.derive(("layout", self.double, self.guarded), lambda: Layout(function, self))

    def block_of(self, call: Node) -> tuple[Node, ...]:
        """The values in a call's block of uniform arguments."""
        given = dict(zip(call.attr.parameters, call.args, strict=True))
        return tuple([given.get(node, node) for node in self.layout(call.attr).uniforms])

    def callee(self, function: Function, asm: Assembly) -> str:
        key = function, asm.lanes
        if key not in self.defined:
            if address := self.find(*key):
                return f"inttoptr (i64 {address} to ptr)"
            self.defined[key] = f"function{next(self._numbers)}"
            _FunctionWriter(asm.sibling(), self, self.layout(function)).define(self.defined[key])
        return f"@{self.defined[key]}"


class Body:
    """``_values`` has the values at hand. What is in a record in memory is loaded at each use."""

    def __init__(self, asm: Assembly, library: Library) -> None:
        self._asm, self._library = asm, library
        self._values: dict[Node, str] = {}
        self._records: dict[Node, Place] = {}
        self._blocks: dict[Node, Place] = {}
        self._written = 0
        # The nodes that need no code of their own.
        self._views = {Op.CONST, Op.WHEN, *[Op.FIELD] * library.taped}

    def _recall(self, node: Node) -> str:
        """A value that is not at hand."""
        raise NotImplementedError

    def _end_block(self) -> None:
        """A chance to branch."""

    def _value(self, node: Node) -> str:
        if (value := self._values.get(node)) is not None:
            return value
        if node.op not in self._views:
            return self._recall(node)
        if node.op is _FIELD:
            return self._load(node, self._place(node))
        return self._value(node.args[1]) if node.args else self._asm.constant(node)

    def _place(self, node: Node) -> Place:
        """Of a record, or of a field."""
        if node.op is not _FIELD:
            return self._records[node]
        pointer, cell, lanes = self._place(node.args[0])
        layout, index = self._library.layout(node.attr.function), node.attr.place
        return Place(pointer, cell + lanes * layout.records.get(layout.outputs[index], index), lanes)

    def _address(self, place: Place) -> str:
        return self._asm.offset(self._asm.scalars["float"], place.pointer, place.cell)

    def _load(self, node: Node, place: Place) -> str:
        return self._asm.load(node.type, self._address(place), single=place.lanes == 1)

    def _store(self, node: Node, place: Place) -> None:
        self._asm.store(node.type, self._value(node), self._address(place), single=place.lanes == 1)

    def _write(self, nodes: Sequence[Node], read: Collection[Node], then: Callable[[Node], None]) -> None:
        """Compute the nodes, each followed by ``then``. Those not ``read`` later may be jumped over."""
        found = guards(nodes, read)
        users: dict[Node, list[Node]] = defaultdict(list)
        for node in nodes if any(found.values()) else ():
            for arg in node.args if node.op is not _WHEN else ():
                users[arg].append(node)
        _Jumps(self, found, users, then).write(nodes, 0)

    def compute(self, node: Node) -> None:
        if node.op in self._views or node in self._values:
            return
        self._written += 1
        if self._written % _BLOCK == 0:
            self._end_block()
        self._node(node)

    def _type(self, node: Node) -> str:
        return self._returned(node.attr.outputs) if node.type == "record" else self._asm.vectors[node.type]

    def _returned(self, outputs: Sequence[Node]) -> str:
        return "void" if self._library.taped else f"{{{', '.join(map(self._type, outputs))}}}"

    def _node(self, node: Node) -> None:
        asm, values = self._asm, self._values
        if node.type == "record":
            self._call(node)
        elif node.op is _FIELD:
            values[node] = asm.let(
                f"extractvalue {self._type(node.args[0])} {values[node.args[0]]}, {node.attr.place}"
            )
        else:
            values[node] = asm.operation(node, [self._value(arg) for arg in node.args])

    def _call(self, call: Node) -> None:
        asm, library = self._asm, self._library
        args = [f"ptr {self._address(self._blocks[call]) if call.attr.has_uniforms else 'null'}"]
        for parameter, arg in zip(call.attr.parameters, call.args, strict=True):
            if arg.type == "record":
                args.append(f"ptr {self._address(self._place(arg))}")
            elif not parameter.is_uniform:
                args.append(f"{asm.vectors[carrier(arg.type)]} {asm.packed(arg.type, self._value(arg))}")
        text = f"call fastcc {self._type(call)} {library.callee(call.attr, asm)}({', '.join(args)}"
        if library.taped:
            asm.do(f"{text}, ptr {self._address(self._records[call])})")
        else:
            self._values[call] = asm.let(f"{text})")

    def jump(self, side: Side, escaping: Sequence[Node]) -> Iterator[None]:
        """Yields while the code for ``side`` is written. Off it, the ``escaping`` values are 0."""
        asm, onward = self._asm, self._asm.name()
        variables = {
            node: asm.variable(self._type(node), "zeroinitializer")
            for node in escaping
            if node.op not in self._views and not (node.type == "record" and self._library.taped)
        }
        holds = asm.let(f"extractelement {asm.vectors['bool']} {self._value(side[0])}, i32 0")
        asm.leave_if(asm.let(f"xor i1 {holds}, 1") if side[1] else holds, onward)
        yield
        for node, variable in variables.items():
            asm.do(f"store {self._type(node)} {self._value(node)}, ptr {variable}")
        asm.enter(onward)
        for node, variable in variables.items():
            self._values[node] = asm.let(f"load {self._type(node)}, ptr {variable}")


class _Jumps(NamedTuple):
    body: Body
    guards: Mapping[Node, Guard]
    users: Mapping[Node, list[Node]]
    then: Callable[[Node], None]

    def write(self, nodes: Sequence[Node], depth: int) -> None:
        """The nodes of a side wait until one of them is needed, so that one jump passes over many."""
        waiting: dict[Side, list[Node]] = defaultdict(list)
        sides: dict[Node, Side] = {}

        def flush(side: Side) -> None:
            block = waiting.pop(side)
            for node in block:
                del sides[node]
            self._side(side, block, depth)

        for node in nodes:
            side = self.guards[node][depth] if self.users and len(self.guards[node]) > depth else None
            for arg in node.args if sides else ():
                if sides.get(arg, side) != side:
                    flush(sides[arg])
            if side:
                sides[node] = side
                waiting[side].append(node)
            else:
                self.body.compute(node)
                self.then(node)
        for side in list(waiting):
            flush(side)

    def _side(self, side: Side, nodes: Sequence[Node], depth: int) -> None:
        # Where an earlier jump has left a record as it was, an index from that must not be used.
        if sum(map(size_of, nodes)) < _WORTH_A_JUMP and not any(node.op in LOOKUPS for node in nodes):
            return self.write(nodes, depth + 1)
        inside = set(nodes)
        for _ in self.body.jump(side, [node for node in nodes if not inside.issuperset(self.users[node])]):
            self.write(nodes, depth + 1)


class _FunctionWriter(Body):
    def __init__(self, asm: Assembly, library: Library, layout: Layout) -> None:
        super().__init__(asm, library)
        self._layout = layout
        self._records = {
            call: Place("%record", at * asm.lanes, asm.lanes) for call, at in layout.records.items()
        }
        self._blocks = {call: Place("%uniforms", at, 1) for call, at in layout.blocks.items()}

    @cached_property
    def _uniforms(self) -> dict[Node, int]:
        return {node: cell for cell, node in reversed(list(enumerate(self._layout.uniforms)))}

    def define(self, name: str) -> None:
        asm, layout, taped = self._asm, self._layout, self._library.taped
        heading = ["ptr noalias %uniforms"]
        for index, node in enumerate(layout.parameters):
            if node.type == "record":
                self._records[node] = Place(f"%a{index}", 0, asm.lanes)
                heading.append(f"ptr noalias %a{index}")
            elif not node.is_uniform:
                self._values[node] = asm.unpacked(node.type, f"%a{index}")
                heading.append(f"{asm.vectors[carrier(node.type)]} %a{index}")
        places = defaultdict(list)
        for index, node in enumerate(layout.outputs if taped else ()):
            places[node].append(Place("%record", index * asm.lanes, asm.lanes))

        def keep(node: Node) -> None:
            for place in places.pop(node, ()) if node.type != "record" else ():
                self._store(node, place)

        nodes = [node for node in layout.schedule.order if node.args]
        self._write(nodes if taped else frugal(nodes), set(layout.schedule.outputs), keep)
        for node in list(places):
            keep(node)
        kind, result = self._returned(layout.outputs), "" if taped else "poison"
        for index, node in enumerate(() if taped else layout.outputs):
            result = asm.let(f"insertvalue {kind} {result}, {self._type(node)} {self._value(node)}, {index}")
        asm.enter("%done")
        parameters = ", ".join(heading + ["ptr noalias %record"] * taped)
        asm.define(f"fastcc {kind} @{name}({parameters}) noinline", f"ret {kind} {result}")

    def _recall(self, node: Node) -> str:
        return self._load(node, Place("%uniforms", self._uniforms[node], 1))

    def _end_block(self) -> None:
        if self._library.taped:
            self._asm.leave_if(self._asm.let("icmp eq ptr %record, null"), "%done")
