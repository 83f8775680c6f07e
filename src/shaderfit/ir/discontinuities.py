"""The pass that prepares a shader for edge terms: it finds the discontinuities and records them."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from .calls import Function
from .derivatives import ONE, ZERO, Forward, by_lane, with_tangents
from .graph import HEIGHT, WIDTH, Node, X, Y, const, input, make, select
from .guards import guards, within
from .inlining import feeding, is_small
from .ops import Op
from .records import STAIRS, WAVY, WAVY_LOGISTIC, Noise, Probe, Records, Stairs
from .rewrite import Lanes
from .schedule import Schedule
from .seams import Seams

# The distance between samples, and the unit direction in which a crossing is sought.
SPACING = input("resolution", 2)
DIRECTION = input("direction", 0), input("direction", 1)

# An equality can hold over an area, as `min(a, b) == a` does. Its gap then has a slope on the other side.
_COMPARISONS = (Op.LT, Op.LE, Op.EQ)
_CELLS = (Op.FLOOR, Op.FTOI, Op.FTOU)
_RAMPS = (Op.RAMP, Op.EXP2, Op.MIN, Op.MAX)
_MAGNIFIES = 10.0
# Beyond this power of two either way, a logistic curve is within a thousandth of its limit.
_LOGISTIC = 10.0
_LONGEST_SUM = 100
_ALWAYS = const(True)


_AXES = "x", "y"


class _Traits(NamedTuple):
    """What is known of a value that crosses into or out of a function."""

    noisy: bool  # It depends on lattice noise.
    shaped: bool  # It depends on a recorded discontinuity that is more than a contour of noise.
    stepped: bool  # Its only slopes are those that dense cells give it.


class _Recorder(Forward):
    """Carries slopes along x and y, since only an argument that varies over the picture can draw an edge.

    ``hard`` is a uniform boolean: see ``probe``. ``compared`` has each ``abs`` on which a comparison or a
    ramp may depend. ``traits`` are those of the parameters, if the graph is a function's.
    """

    def __init__(
        self,
        seams: Seams,
        hard: Node,
        compared: frozenset[Node],
        seeds: Mapping[Node, Lanes],
        traits: Mapping[Node, _Traits],
    ) -> None:
        super().__init__(seeds)
        schedule = seams.schedule
        self._hard = hard
        self._seams = seams
        # Only a large shader keeps its functions.
        self._is_large = bool(traits) or not is_small(schedule)
        self._compared = compared
        self._unhashed = _unhashed(schedule)
        self._guards = guards(schedule.order, set(schedule.outputs))
        self._noisy = {node for node, known in traits.items() if known.noisy}
        self._shaped = {node for node, known in traits.items() if known.shaped}
        self._stepped = {node for node, known in traits.items() if known.stepped}
        self._regulars: dict[Node, tuple[Node, Node]] = {}
        self._returned: dict[Node, Sequence[_Traits]] = {}
        self._logistics = _logistics(schedule)
        self._harmless = {curve.clamp for curve in self._logistics.values()}
        self.threaded = [const(value) for value in Records.START]
        self._handlers: dict[Op, Callable[[Records, Node, list[Lanes], Lanes], Lanes]] = {
            **dict.fromkeys(_COMPARISONS, self._comparison),
            **dict.fromkeys(_CELLS, self._cell),
            Op.ATAN2: self._angle,
            **dict.fromkeys((Op.MIN, Op.MAX), self._clamp),
            Op.ABS: self._fold,
            Op.DIV: self._sign,
            Op.EXP2: self._logistic,
            Op.RAMP: self._ramp,
        }

    def visit(self, node: Node, args: list[Lanes]) -> Lanes:
        lanes = super().visit(node, args)
        moving = [arg for arg, own in zip(node.args, args, strict=True) if len(own) > 1]
        if moving and moving[0] in self._returned:
            noisy, shaped, stepped = self._returned[moving[0]][node.attr.place]
        else:
            noisy, shaped = not self._noisy.isdisjoint(node.args), not self._shaped.isdisjoint(node.args)
            stepped = self._stepped.issuperset(moving)
        if noisy:
            self._noisy.add(node)
        if shaped:
            self._shaped.add(node)
        if moving:
            (self._stepped.add if stepped else self._stepped.discard)(node)
        # The steps of a hash's own arithmetic could show only where its cells are dense, and it is noise
        # there.
        if moving and node.op in self._handlers and (not stepped or node in self._unhashed):
            records = self._records()
            lanes = self._handlers[node.op](records, node, args, lanes)
            jumps = records.state[1] is not self.threaded[1] and node.op not in _RAMPS
            # The contours of noise alone are as wavy as it is.
            if jumps and not all(slope.equals(0) for arg in moving for slope in self._regular(arg)):
                self._shaped.add(node)
            self._thread(records, node)
        return lanes

    def _records(self) -> Records:
        return Records(make, self.threaded, DIRECTION, SPACING, make(Op.MAX, WIDTH, HEIGHT))

    def _thread(self, records: Records, node: Node) -> None:
        """Keep what was recorded of a node, unless a uniform condition leaves that unused."""
        pairs = zip(records.state, self.threaded, strict=True)
        self.threaded = [within(self._guards[node], new, old) for new, old in pairs]

    def run(self, schedule: Schedule) -> list[Lanes]:
        found = super().run(schedule)
        # Of the records, only the gap is differentiated.
        self.threaded = [
            node if i in (0, 2) else make(Op.DETACH, node) for i, node in enumerate(self.threaded)
        ]
        return found

    def traits(self, nodes: Sequence[Node]) -> tuple[_Traits, ...]:
        return tuple(
            [_Traits(node in self._noisy, node in self._shaped, node in self._stepped) for node in nodes]
        )

    def call(self, node: Node, args: list[Lanes]) -> dict[Hashable, Any]:
        # Both axes or neither, so that most calls of a function share one form of it.
        function, pattern = node.attr, tuple([_AXES * (len(arg) > 1) for arg in args])
        key = self._hard, self._compared & _folds_in(function), pattern, self.traits(node.args)
        recipe, returned = function.derive(("records", *key), lambda: _recorded(function, *key))
        slopes = [self.lane(arg, axis) for arg, axes in zip(args, pattern, strict=True) for axis in axes]
        results = recipe.inlined([*(arg[None] for arg in args), *slopes])
        self._returned[node], records = returned, self._records()
        signature, *nearest = results[-len(Records.START) :]
        if signature.op != Op.CONST:
            # Scrambled, or a step up in one call could cancel a step down in the next.
            records.note_cell((mixed := signature * 0x297A2D39) ^ make(Op.USHR, mixed, 15))
        if nearest[0].op != Op.CONST:
            records.keep_nearer(nearest)
        self._thread(records, node)
        return by_lane(function, results, _AXES)

    def _slopes(self, lanes: Lanes) -> tuple[Node, Node]:
        return self.lane(lanes, "x"), self.lane(lanes, "y")

    def _comparison(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        if node in self._noisy and self._seams.is_seamless(node):
            return lanes
        gap, *slopes = (self.lane(args[0], key) - self.lane(args[1], key) for key in (None, "x", "y"))
        records.note(lanes[None])
        records.offer(gap, (slopes[0], slopes[1]))
        return lanes

    def _cell(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        if node.op == Op.FLOOR and self._seams.is_seamless(node):
            self._noisy.add(node)
            return lanes
        self._stepped.add(node)
        argument, slopes, cell = args[0][None], self._slopes(args[0]), lanes[None]
        dense = records.is_dense(slopes)
        records.note_cell(select(dense, 0, _whole(cell) if node.op == Op.FLOOR else cell))
        records.offer(argument - make(Op.FLOOR, argument + 0.5), slopes, ~dense)
        if node.op == Op.FLOOR:
            # Averaged over many cells, a floor rises with its argument. So a fract is level, and so is a
            # hash of the cell, whose own floor is then dense too.
            rising = {key: select(dense, slope, 0.0) for key, slope in args[0].items() if key}
            return rising | {None: cell + select(dense, make(Op.NUDGE, argument), 0.0)}
        return lanes

    def _angle(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        y, behind = args[0][None], args[1][None] < 0.0
        records.note(behind & (y < 0.0))
        if not behind.equals(False):
            records.offer(y, self._slopes(args[0]), behind)
        if (quotient := node.args[0]).op == Op.DIV:
            # `atan(y / x)` jumps where x changes sign.
            self._zero(records, self._mapped[quotient.args[1]])
        return lanes

    def _sign(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        """``x / abs(x)`` is a step, and its slope is only rounding, which is huge beside that."""
        for signed, size in (node.args, node.args[::-1]):
            if size.op == Op.ABS and size.args[0] is signed:
                self._zero(records, self._mapped[signed])
                return {None: make(Op.DETACH, lanes[None])}
        return lanes

    def _zero(self, records: Records, x: Lanes) -> None:
        if len(x) > 1:
            records.note(x[None] < 0.0)
            records.offer(x[None], self._slopes(x))

    def _fold(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        # A line `abs(d) < w` may pass between two samples that are both off it. The sign of d still differs.
        if node in self._compared:
            records.note(args[0][None] < 0.0)
        return lanes

    def _ramp(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        stairs, falls = (
            self._stairs(records, node, node.args[0], args[1], args[2]),
            args[2][None] < args[1][None],
        )
        return self._levelled(lanes, stairs, select(falls, 1.0 - stairs.height, stairs.height))

    def _logistic(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        """``1 / (1 + exp(x))`` is a ramp too, and with it ``tanh``."""
        if node not in self._logistics:
            return lanes
        argument, factor, _ = self._logistics[node]
        ends: list[Lanes] = [{None: const(side * _LOGISTIC / abs(factor))} for side in (-1, 1)]
        stairs = self._stairs(records, node, argument, ends[0], ends[1])
        power = math.copysign(_LOGISTIC, factor) * (2.0 * stairs.height - 1.0)
        return self._levelled(lanes, stairs, make(Op.EXP2, power))

    def _clamp(self, records: Records, node: Node, args: list[Lanes], lanes: Lanes) -> Lanes:
        """``clamp(d * 1000.0, 0.0, 1.0)`` is a ramp too."""
        inner, outer_bound = self._by_variation(node)
        if not _is_clamp(node, inner) or len(self._mapped[inner]) == 1 or node in self._harmless:
            return lanes
        scaled, inner_bound = self._by_variation(inner)
        first, second = self._mapped[inner_bound], self._mapped[outer_bound]
        if len(first) > 1 or len(second) > 1 or (magnified := self._is_magnified(scaled)).equals(False):
            return lanes
        low, high = (first, second) if node.op == Op.MIN else (second, first)
        stairs = self._stairs(records, node, scaled, low, high, magnified)
        # With the bounds reversed, the result is one of them everywhere.
        ends = [make(node.op, make(inner.op, end[None], first[None]), second[None]) for end in (low, high)]
        return self._levelled(lanes, stairs, ends[0] + stairs.height * (ends[1] - ends[0]))

    def _by_variation(self, node: Node) -> tuple[Node, Node]:
        """Its two arguments, with one that varies over the picture first."""
        a, b = node.args
        return (a, b) if len(self._mapped[a]) > 1 else (b, a)

    def _is_magnified(self, node: Node) -> Node:
        """Whether it is scaled by what may be a large number. The clamp of a finished colour is not."""
        varying = [arg for arg in node.args if len(self._mapped.get(arg, ())) > 1]
        if len(varying) != 1 or node.op not in (Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.DIV):
            # What another function has done to it is not known here.
            return const(node.op == Op.FIELD or (node.op == Op.INPUT and node not in (X, Y)))
        if node.op not in (Op.MUL, Op.DIV):
            return self._is_magnified(varying[0])
        factor = node.args[-1] if varying[0] is node.args[0] else node.args[0]
        # Stairs that are not needed do no harm where all their crossings are followed.
        if factor.op != Op.CONST and not (self._is_large and node in self._noisy):
            return _ALWAYS
        size = abs(self._mapped[factor][None])
        large = size >= _MAGNIFIES if node.op == Op.MUL else size <= 1 / _MAGNIFIES
        return large if large.equals(True) else large | self._is_magnified(varying[0])

    def _stairs(
        self, records: Records, node: Node, argument: Node, start: Lanes, end: Lanes, counts: Node = _ALWAYS
    ) -> Stairs:
        """Record a ramp as stairs, where it ``counts``."""
        x = self._mapped[argument]
        gap, slope_x, slope_y = (
            self.lane(x, key) - (self.lane(start, key) + self.lane(end, key)) * 0.5
            for key in (None, "x", "y")
        )
        width, slopes = end[None] - start[None], (slope_x, slope_y)
        wavy = node in self._noisy and (node.op == Op.EXP2 or self._is_large)
        noise = (
            Noise(self._regular(argument), WAVY_LOGISTIC if node.op == Op.EXP2 else WAVY) if wavy else None
        )
        stairs = records.stairs(gap, width, slopes, noise)
        stairs = stairs._replace(steep=stairs.steep & counts)
        # Where it is not steep it has a state of its own, so that a gentle ramp costs no crossing. But noise
        # is steep in patches, even far from the ramp, and their outlines would outnumber the true edges.
        gentle = select(gap > 0.0, float(STAIRS), 0.0) if node in self._noisy and not wavy else -1.0
        records.note_cell(_whole(select(stairs.steep, stairs.tread, gentle)))
        records.offer(stairs.gap, slopes, stairs.steep)
        return stairs

    def _regular(self, node: Node, depth: int = 0) -> tuple[Node, Node]:
        """The slopes of a sum, without those of its terms that are noise and nothing else."""
        lanes = self._mapped[node]
        if node not in self._noisy or node in self._regulars:
            return self._regulars.get(node) or self._slopes(lanes)
        found = self._slopes(lanes) if node in self._shaped else (ZERO, ZERO)
        moving = [arg for arg in node.args if len(self._mapped.get(arg, ())) > 1]
        scaled = len(moving) == 1 and (node.op == Op.MUL or (node.op == Op.DIV and moving[0] is node.args[0]))
        if depth > _LONGEST_SUM:
            found = self._slopes(lanes)
        elif node.op in (Op.MIN, Op.MAX) and len(moving) == 1:
            found = self._regular(moving[0], depth + 1)
        elif scaled or node.op in (Op.ADD, Op.SUB, Op.NEG):
            parts = [
                2 * (self._mapped[arg][None],)
                if scaled and arg not in moving
                else self._regular(arg, depth + 1)
                for arg in node.args
            ]
            x, y = (make(node.op, *along) for along in zip(*parts, strict=True))
            found = x, y
        return self._regulars.setdefault(node, found)

    def _levelled(self, lanes: Lanes, stairs: Stairs, tread: Node) -> Lanes:
        """Where a ramp is steep, its slopes are those of the ``tread`` that stands for it."""
        level = select(self._hard, tread, make(Op.DETACH, lanes[None]) + make(Op.NUDGE, tread))
        return {key: select(stairs.steep, ZERO if key else level, value) for key, value in lanes.items()}


def _whole(cell: Node) -> Node:
    """An integer that differs between neighbouring cells: cheaper than ``ftoi``, which must saturate."""
    return make(Op.BITS, cell + 1.5 * 2**23)


def _is_clamp(node: Node, inner: Node) -> bool:
    return {node.op, inner.op} == {Op.MIN, Op.MAX}


class _Logistic(NamedTuple):
    """Its exponent is ``argument * factor``, but for a ``clamp`` that only keeps the power finite."""

    argument: Node
    factor: float = 1.0
    clamp: Node | None = None


def _logistics(schedule: Schedule) -> dict[Node, _Logistic]:
    """By the ``exp2`` of each."""
    found = {}
    for total in (node.args[1] for node in schedule.order if node.op == Op.DIV):
        if total.op != Op.ADD or total.args[0].op != Op.EXP2 or not total.args[1].equals(1):
            continue
        power = total.args[0]
        node, factor, found[power] = power.args[0], 1.0, _Logistic(power.args[0])
        while node.op == Op.NEG or (node.op == Op.MUL and node.args[1].op == Op.CONST):
            node, factor = node.args[0], factor * (-1.0 if node.op == Op.NEG else node.args[1].attr)
        if node.args and _is_clamp(node, inner := node.args[0]):
            bounds = sorted(end.args[1].attr * factor for end in (node, inner) if end.args[1].op == Op.CONST)
            if len(bounds) == 2 and min(-bounds[0], bounds[1]) >= _LOGISTIC:
                found[power] = _Logistic(inner.args[0], factor, node)
    return found


def _folds_in(function: Function) -> frozenset[Node]:
    """Each ``abs`` in it, and in what it calls."""

    def find() -> frozenset[Node]:
        own = frozenset(node for node in function.schedule.order if node.op == Op.ABS)
        return own.union(*(_folds_in(call.attr) for call in function.calls))

    return function.derive("folds", find)


def _unhashed(schedule: Schedule) -> set[Node]:
    """The nodes that reach an output other than through a hash, which is known by its ``xor`` of integers."""
    found, xor = set(schedule.outputs), Op.XOR
    for node in reversed(schedule.order):
        if node in found and not (node.op is xor and node.type == "int"):
            found.update(schedule.operands(node))
    return found


def _recorded(
    function: Function,
    hard: Node,
    compared: frozenset[Node],
    pattern: Sequence[Sequence[str]],
    given: Sequence[_Traits],
) -> tuple[Function, Sequence[_Traits]]:
    """The recipe for a call that keeps records of its own, and the traits of its outputs."""
    seams = function.derive("seams", lambda: Seams(function.schedule))
    recorders = []

    def start(seeds: dict[Node, Lanes]) -> Forward:
        recorders.append(
            _Recorder(seams, hard, compared, seeds, dict(zip(function.parameters, given, strict=True)))
        )
        return recorders[0]

    return with_tangents(function, pattern, _AXES, start), recorders[0].traits(function.outputs)


def probe(seams: Seams, hard: Node) -> Probe:
    """A ``Probe`` of its graph, as nodes. Its signature is a constant if the shader can draw no edge.

    Unless it is ``hard``, the colour is as written, but without the slopes that edge terms replace: those of
    steep ramps and dense cells.
    """
    compared = frozenset(
        node for node in feeding(seams.schedule, (Op.RAMP, *_COMPARISONS)) if node.op == Op.ABS
    )
    recorder = _Recorder(seams, hard, compared, {X: {"x": ONE}, Y: {"y": ONE}}, {})
    color = [lanes[None] for lanes in recorder.run(seams.schedule)]
    signature, distance, gap, slope_x, slope_y = recorder.threaded
    return Probe(signature, distance, gap, slope_x, slope_y, color)
