"""The programs that are derived from one output of a compiled shader, each when it is first needed."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any, cast

from ..core.host import constant_while_compiling
from ..core.weak import WeakCache
from ..edges.search import PAIR, RESUME, next_crossing
from ..ir import discontinuities
from ..ir.calls import calls_in, outlined, size_of
from ..ir.discontinuities import DIRECTION
from ..ir.graph import HEIGHT, WIDTH, Node, X, Y, building, const, entries_of, input, make, sharing
from ..ir.inlining import SMALL, arranged, is_small, needed, pruned
from ..ir.levels import PIXEL
from ..ir.ops import LOOKUPS, READS, Op, Type
from ..ir.program import Program
from ..ir.quads import expand_differences
from ..ir.records import Probe
from ..ir.rewrite import rewrite, substitute
from ..ir.schedule import Schedule
from ..ir.seams import Seams
from .values import Layout

_HARD = input("uniform (hard)", 0, "bool")
_ONE_WAY = {DIRECTION[0]: const(1.0), DIRECTION[1]: const(0.0)}
# A large shader is compiled once for all the kernels of its edge terms, unless rows and columns would share
# more than this of its work.
_HOISTED = 0.1
_USUAL_ITERATIONS = 32
_UNIFORM_READS = frozenset({Op.INPUT, Op.ELEMENT})
# Code under ``torch.compile`` can hold text but not a graph, so it names a catalogue or programs by a token.
_by_token: WeakCache[Any] = WeakCache()


def _register(owner: object) -> str:
    token = uuid.uuid4().hex
    with sharing:
        _by_token.put(token, owner)
    return token


def _packed(outputs: Sequence[Node], layout: Layout) -> tuple[Node, ...]:
    """Read uniforms from the groups ``floats`` and ``ints``."""

    def rule(node: Node, args: list[Node]) -> Node | None:
        if node.op not in _UNIFORM_READS or not node.attr.group.startswith("uniform "):
            return None
        index = layout.slots[node.attr.group.removeprefix("uniform ")].start + node.attr.component
        type: Type = "float" if node.type == "float" else "int"
        group = f"{type}s"
        if node.op == Op.INPUT:
            value = input(group, index, type)
        else:
            value = make(Op.ELEMENT, *args, attr=node.attr._replace(group=group, component=index, type=type))
        return ~make(Op.EQ, value, 0) if node.type == "bool" else value

    return rewrite(outputs, rule)


def _placed(outputs: Sequence[Node], rows: int) -> tuple[Node, ...]:
    """Move the position by the group ``placement``: an affine map of two rows, or a homography of three."""
    u, v = X / WIDTH, Y / HEIGHT
    x, y, *w = (
        input("placement", row) * u + (input("placement", row + 1) * v + input("placement", row + 2))
        for row in range(0, 3 * rows, 3)
    )
    x, y = (x / w[0], y / w[0]) if w else (x, y)
    return substitute(outputs, {X: x * WIDTH, Y: y * HEIGHT})


def _can_share(schedule: Schedule) -> bool:
    """Whether a shader is better off as one function, which every kernel calls at its own points."""
    if (
        is_small(schedule)
        or schedule.carried
        or any(node.op in LOOKUPS and node.level for node in schedule.order)
    ):
        return False
    hoisted = sum(0 < node.level < PIXEL for node in schedule.order)
    return hoisted < _HOISTED * sum(size_of(node) for node in schedule.order if node.level)


def _derived[Made](build: Callable[[Any], Made]) -> cached_property[Made]:
    return cached_property(building()(build))


class Programs:
    """They read ``x``, ``y``, ``resolution``, ``floats``, ``ints``, ``placement`` and the samplers.

    ``placed`` counts the rows of the placement.
    """

    def __init__(self, outputs: Sequence[Node], layout: Layout, *, placed: int) -> None:
        self._source = outputs, layout, placed
        self.channels = len(outputs)
        self.token = _register(self)

    @staticmethod
    def find(token: str) -> Programs:
        return cast(Programs, _by_token.get(token))

    @_derived
    def _outputs(self) -> Sequence[Node]:
        outputs, layout, placed = self._source
        outputs = _packed(outputs, layout)
        return _placed(outputs, placed) if placed else outputs

    @_derived
    def _in_quads(self) -> Sequence[Node]:
        return expand_differences(self._outputs, quads=True)

    @_derived
    def exact(self) -> Program:
        """This and the next two are the picture, for each of ``Ramps``."""
        return Program(color=arranged(self._in_quads))

    @_derived
    def level(self) -> Program:
        if self._between is self.exact.schedule and self._shared:
            return Program(color=substitute(self._shared[5:], {_HARD: const(False), **_ONE_WAY}))
        return Program(color=pruned(discontinuities.probe(self._seams, const(False)).color))

    @_derived
    def hard(self) -> Program:
        # The probe's own, so that its jumps are where the crossings were found, even with `fwidth`.
        return Program(color=self._part(self._probe.color))

    @cached_property
    def operations(self) -> int:
        """Those at each pixel, with the body of a loop counted ``_USUAL_ITERATIONS`` times."""
        varying = (node for node in self.exact.schedule.order if node.loops or node.level == PIXEL)
        return sum(max(size_of(node), 1) * (_USUAL_ITERATIONS if node.loops else 1) for node in varying)

    @property
    def is_large(self) -> bool:
        return self.operations >= SMALL

    @_derived
    def _between(self) -> Schedule:
        """The shader at points between the pixels."""
        outputs = expand_differences(self._outputs, quads=False)
        return self.exact.schedule if outputs == self._in_quads else Schedule(arranged(outputs))

    @_derived
    def _seams(self) -> Seams:
        return Seams(self.exact.schedule)

    def _probed(self, hard: Node) -> list[Node]:
        seams = self._seams if self._between is self.exact.schedule else Seams(self._between)
        found = discontinuities.probe(seams, hard)
        return [*found[:5], *found.color]

    @_derived
    def _shared(self) -> Sequence[Node]:
        """The probe as one call, if the shader is better off so."""
        if not _can_share(self._between):
            return ()
        outputs = outlined(pruned(self._probed(_HARD)))
        for call in calls_in(Schedule(outputs)):
            call.attr.is_shared |= not call.is_uniform
        return outputs

    @_derived
    def _probe(self) -> Probe:
        found = substitute(self._shared, {_HARD: const(True)}) if self._shared else self._probed(const(True))
        return Probe._make([*found[:5], found[5:]])

    def _part(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """Values of the probe that do not depend on the direction."""
        return substitute(nodes, _ONE_WAY) if self._shared else pruned(nodes)

    @cached_property
    def has_edges(self) -> bool:
        return bool(self._probe.gap.op != Op.CONST)

    @_derived
    def _moving(self) -> set[Node]:
        """The loads on which the places of edges depend."""
        return {node for node in needed([self._probe.gap]) if node.op in READS}

    @cached_property
    def has_moving_edges(self) -> bool:
        return any(node.attr.group.startswith(("floats", "placement", "texels ")) for node in self._moving)

    @cached_property
    def edge_movers(self) -> frozenset[str]:
        """The float parameters on which the place of some edge depends. The rest need no search for edges."""
        read = self._moving.union(*[entries_of(node.attr) for node in self._moving if node.op == Op.ELEMENT])
        layout = self._source[1]
        return frozenset(
            name
            for name, slot in layout.slots.items()
            if layout.params[name].kind == "float"
            and any(input("floats", index) in read for index in range(slot.start, slot.stop))
        )

    @_derived
    def signature(self) -> Program:
        return Program(signature=self._part([self._probe.signature]))

    @_derived
    def survey(self) -> Program:
        """The signature and, of a large shader, the sum of its channels as a whole number: its shade."""
        if not self.is_large:
            return self.signature
        shade = reduce(Node.__add__, self._probe.color)
        shade = make(Op.FTOI, make(Op.MIN, make(Op.MAX, shade * 1024.0, -(2.0**20)), 2.0**20))
        return Program(signature=self._part([self._probe.signature, shade]))

    @_derived
    def gap(self) -> Program:
        """Also reads ``direction``."""
        return Program(gap=[self._probe.gap] if self._shared else pruned([self._probe.gap]))

    @_derived
    def probe(self) -> Program:
        """Also reads ``direction``."""
        return Program(signature=self._probe[:1], gap=self._probe[1:5], color=self._probe.color)

    @_derived
    def cross(self) -> Program:
        """``next_crossing``: an ``Edges``, and where to go ``onward``."""
        found, onward = next_crossing(self._probe, *self.signature.outputs["signature"])
        return Program(crossing=found.crossing, pixels=found.pixels, jump=found.jump, onward=[onward])

    @_derived
    def step(self) -> Program:
        """``cross`` for a list of pairs, which is the group ``state``, with x for where each resumes."""
        listed = {PAIR: input("state", 0, "int"), RESUME: X}
        return self.cross.replaced(substitute(self.cross.schedule.outputs, listed))


class Catalogue:
    """A shader's ``Programs``, for each choice of its outputs that has been asked for."""

    def __init__(self, outputs: Mapping[str, Sequence[Node]], layout: Layout) -> None:
        self._outputs, self._layout = outputs, layout
        self._made: dict[tuple[tuple[str, ...], int], Programs] = {}
        self._token = _register(self)

    def programs(self, output: str | tuple[str, ...], *, placed: int) -> Programs:
        """The channels of several outputs follow one another."""
        key = (output,) if isinstance(output, str) else output, placed
        if key not in self._made:
            nodes = [node for name in key[0] for node in self._outputs[name]]
            self._made.setdefault(key, Programs(nodes, self._layout, placed=placed))
        return self._made[key]

    def token_of(self, output: str | tuple[str, ...], *, placed: int) -> str:
        return _token_of(self._token, output, placed)


@constant_while_compiling
def _token_of(catalogue: str, output: str | tuple[str, ...], placed: int) -> str:
    return cast(Catalogue, _by_token.get(catalogue)).programs(output, placed=placed).token
