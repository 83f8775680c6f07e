"""The programs that are derived from one output of a compiled shader, each when it is first needed."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from ..core.host import constant_while_compiling
from ..core.weak import WeakCache
from ..edges.search import PAIR, RESUME, next_crossing
from ..ir import discontinuities
from ..ir.graph import HEIGHT, WIDTH, Node, X, Y, entries_of, input, make, sharing
from ..ir.levels import COLUMN, PIXEL, ROW, Levels
from ..ir.ops import Op, Type
from ..ir.program import Program
from ..ir.quads import expand_differences
from ..ir.records import Probe
from ..ir.rewrite import rewrite, substitute
from ..ir.schedule import Schedule
from ..ir.seams import Seams
from .values import Layout

_USUAL_ITERATIONS = 32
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
        if node.op not in (Op.INPUT, Op.ELEMENT) or not node.attr.group.startswith("uniform "):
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


def _placed(outputs: Sequence[Node]) -> tuple[Node, ...]:
    """Move the position by the homography in the group ``placement``."""
    u, v = X / WIDTH, Y / HEIGHT
    x, y, w = (
        input("placement", row) * u + (input("placement", row + 1) * v + input("placement", row + 2))
        for row in (0, 3, 6)
    )
    return substitute(outputs, {X: x / w * WIDTH, Y: y / w * HEIGHT})


class Programs:
    """They read ``x``, ``y``, ``resolution``, ``floats``, ``ints``, ``placement`` and the samplers."""

    def __init__(self, outputs: Sequence[Node], layout: Layout, *, placed: bool) -> None:
        self._source = outputs, layout, placed
        self.channels = len(outputs)
        self.token = _register(self)

    @staticmethod
    def find(token: str) -> "Programs":
        return cast(Programs, _by_token.get(token))

    @cached_property
    def _outputs(self) -> Sequence[Node]:
        outputs, layout, placed = self._source
        outputs = _packed(outputs, layout)
        return _placed(outputs) if placed else outputs

    @cached_property
    def exact(self) -> Program:
        """This and the next two are the picture, for each of ``Ramps``."""
        return Program(color=expand_differences(self._outputs, quads=True))

    @cached_property
    def operations(self) -> int:
        """Those at each pixel, with the body of a loop counted ``_USUAL_ITERATIONS`` times."""
        levels = Levels({"x": COLUMN, "y": ROW})
        looped = (node for node in self.exact.schedule.order if node.loops or levels[node] == PIXEL)
        return sum(_USUAL_ITERATIONS if node.loops else 1 for node in looped)

    @cached_property
    def level(self) -> Program:
        return Program(color=discontinuities.without_edge_slopes(self._seams))

    @cached_property
    def _seams(self) -> Seams:
        return Seams(self.exact.schedule)

    @cached_property
    def hard(self) -> Program:
        # The probe's own, so that its jumps are where the crossings were found, even with `fwidth`.
        return Program(color=self._probe.color)

    @cached_property
    def _probe(self) -> Probe:
        outputs = tuple(expand_differences(self._outputs, quads=False))
        same = outputs == self.exact.schedule.outputs
        return discontinuities.probe(self._seams if same else Seams(Schedule(outputs)))

    @cached_property
    def has_edges(self) -> bool:
        return bool(self._probe.gap.op != Op.CONST)

    @cached_property
    def has_moving_edges(self) -> bool:
        groups = Schedule([self._probe.gap]).groups()
        return any(group in ("floats", "placement") or group.startswith("texels ") for group in groups)

    @cached_property
    def edge_movers(self) -> frozenset[str]:
        """The float parameters on which the place of some edge depends. The rest need no search for edges."""
        read = set(self.gap.schedule.order)
        read.update(*[entries_of(node.attr) for node in read if node.op == Op.ELEMENT])
        layout = self._source[1]
        return frozenset(
            name
            for name, slot in layout.slots.items()
            if layout.params[name].kind == "float"
            and any(input("floats", index) in read for index in range(slot.start, slot.stop))
        )

    @cached_property
    def signature(self) -> Program:
        return Program(signature=[self._probe.signature])

    @cached_property
    def gap(self) -> Program:
        """Also reads ``direction``."""
        return Program(gap=[self._probe.gap])

    @cached_property
    def probe(self) -> Program:
        """Also reads ``direction``."""
        return Program(signature=self._probe[:1], gap=self._probe[1:5], color=self._probe.color)

    @cached_property
    def cross(self) -> Program:
        """``next_crossing``: an ``Edges``, and where to go ``onward``."""
        found, onward = next_crossing(self._probe)
        return Program(crossing=found.crossing, pixels=found.pixels, jump=found.jump, onward=[onward])

    @cached_property
    def step(self) -> Program:
        """``cross`` for a list of pairs, which is the group ``state``, with x for where each resumes."""
        names = self.cross.outputs
        nodes = iter(substitute(self.cross.schedule.outputs, {PAIR: input("state", 0, "int"), RESUME: X}))
        return Program(**{name: [next(nodes) for _ in parts] for name, parts in names.items()})


class Catalogue:
    """A shader's ``Programs``, for each choice of its outputs that has been asked for."""

    def __init__(self, outputs: Mapping[str, Sequence[Node]], layout: Layout) -> None:
        self._outputs, self._layout = outputs, layout
        self._made: dict[tuple[tuple[str, ...], bool], Programs] = {}
        self._token = _register(self)

    def programs(self, output: str | tuple[str, ...], *, placed: bool) -> Programs:
        """The channels of several outputs follow one another."""
        key = (output,) if isinstance(output, str) else output, placed
        if key not in self._made:
            nodes = [node for name in key[0] for node in self._outputs[name]]
            self._made.setdefault(key, Programs(nodes, self._layout, placed=placed))
        return self._made[key]

    def token_of(self, output: str | tuple[str, ...], *, placed: bool) -> str:
        return _token_of(self._token, output, placed)


@constant_while_compiling
def _token_of(catalogue: str, output: str | tuple[str, ...], placed: bool) -> str:
    return cast(Catalogue, _by_token.get(catalogue)).programs(output, placed=placed).token
