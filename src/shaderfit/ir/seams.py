"""Finds the ``floor``s and comparisons whose jumps cancel, as in lattice noise and bilinear filtering.

Searching the picture for their crossings would cost far more than rendering it, to find nothing. The test is
one of polynomial identity: at an integer argument, follow both answers of the ``floor`` through the graph,
with random values for everything else, and see whether the difference dies out before it reaches an output.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from . import numeric
from .calls import Function
from .graph import Node
from .ops import LOOKUPS, Op
from .schedule import Schedule

_TRIALS = 64
_MOST_NODES = 600  # A jump that spreads further than this is taken to be real.
_DEEPEST = 8  # A value that is further than this from the jump is random, whatever it is computed from.
_DRAWN = 1024  # Of these trials, about one in 16 is a tie between two fractions.
_EVALUATED = frozenset({*numeric.RULES, *LOOKUPS, Op.CALL, Op.FIELD})


def _can_evaluate(node: Node) -> bool:
    return node.op in _EVALUATED


def _evaluate(node: Node, args: list[Any]) -> Any:
    """A record is a list."""
    if node.op in numeric.RULES:
        return np.asarray(numeric.RULES[node.op](*args)).astype(numeric.DTYPES[node.type], copy=False)
    if node.op in LOOKUPS:
        return _arbitrary(node, args[0])
    if node.op == Op.CONST:
        return np.asarray(node.attr).astype(numeric.DTYPES[node.type])
    return _results(node.attr, args) if node.op == Op.CALL else args[0][node.attr.place]


def _results(function: Function, args: list[Any]) -> list[Any]:
    values = dict(zip(function.parameters, args, strict=True))
    for node in function.schedule.order:
        if node not in values:
            values[node] = _evaluate(node, [values[arg] for arg in node.args])
    return np.broadcast_arrays(*(values[node] for node in function.outputs), *args)  # type: ignore[return-value]


def _arbitrary(lookup: Node, index: Any) -> Any:
    """Stands for what a lookup finds: a function of the index, and another for each thing read."""
    phase = lookup.attr.values[0] if lookup.op == Op.TABLE else lookup.attr.component
    wave = np.sin(index * 12.345 + phase)
    return (
        wave > 0
        if lookup.type == "bool"
        else (wave * (1000 if lookup.type == "int" else 1)).astype(numeric.DTYPES[lookup.type])
    )


class Seams:
    """Answers whether the outputs of one graph are continuous across a ``floor`` or a comparison in it."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self._rank = {node: rank for rank, node in enumerate(schedule.order)}
        self._outputs = set(schedule.outputs)
        self._users: dict[Node, list[Node]] = defaultdict(list)
        # The coordinates of lattices, and what is computed from their cells.
        self._coordinates: set[Node] = set()
        self._cellular: set[Node] = set()
        sloped = {node for node in schedule.order if node.level and not node.args and node.type == "float"}
        for node in schedule.order:
            for arg in schedule.operands(node):
                self._users[arg].append(node)
            if node.op == Op.FLOOR and node.args[0] in sloped:
                self._coordinates.add(node.args[0])
                self._cellular.add(node)
                continue
            if node.type == "float" and (
                node.op in (Op.STATE, Op.RESULT, Op.FIELD) or not sloped.isdisjoint(node.args)
            ):
                sloped.add(node)
            if _can_evaluate(node) and not self._cellular.isdisjoint(node.args):
                self._cellular.add(node)
        self._random = np.random.default_rng(0)
        self._known: dict[Node, bool] = {}

    def is_seamless(self, node: Node) -> bool:
        if node not in self._known:
            with np.errstate(all="ignore"):
                self._known[node] = self._of_floor(node) if node.op == Op.FLOOR else self._of_comparison(node)
        return self._known[node]

    def _of_floor(self, floor: Node) -> bool:
        boundary = self._random.integers(-40, 40, _TRIALS).astype(np.float32)
        # Both sides are rows of one array, so each operation is evaluated once.
        values = {floor.args[0]: boundary, floor: np.stack([boundary - 1, boundary])}
        return self._dies_out(floor, values, self._cancels)

    def _of_comparison(self, comparison: Node) -> bool:
        """One that splits the cells of a seamless lattice, as simplex noise picks its triangle."""
        near = [set(comparison.args)]
        for _ in range(_DEEPEST):
            near.append({arg for node in near[-1] if self._is_related(node) for arg in node.args})
        floors = [
            node for node in set().union(*near) if node.op == Op.FLOOR and node.args[0] in self._coordinates
        ]
        if not floors or not all(map(self.is_seamless, sorted(floors, key=self._rank.__getitem__))):
            return False
        drawn: dict[Node, Any] = {}
        a, b = (self._value(arg, drawn, _DRAWN) for arg in comparison.args)
        ties, others = np.flatnonzero(a == b)[: _TRIALS // 2], np.flatnonzero(a != b)[: _TRIALS // 2]
        if len(ties) + len(others) < _TRIALS:
            return False
        chosen = np.concatenate([ties, others])
        values = {
            node: value[chosen] if value.ndim else value
            for node, value in drawn.items()
            if node.type != "record"
        }
        values[comparison] = np.repeat([[False], [True]], _TRIALS, 1)
        return self._dies_out(comparison, values, self._vanishes)

    def _dies_out(self, site: Node, values: dict[Node, Any], ends: Callable[..., bool]) -> bool:
        jumping, queued = {site}, {site}
        queue = [(self._rank[site], site)]
        while queue:
            node = heapq.heappop(queue)[1]
            if node is not site:
                if len(queued) > _MOST_NODES or not _can_evaluate(node):
                    return False
                values[node] = _evaluate(node, [self._value(arg, values) for arg in node.args])
                if node.type == "float" and ends(node, values, jumping):
                    continue
                jumping.add(node)
            if node in self._outputs:
                return False
            for user in self._users[node]:
                if user not in queued:
                    queued.add(user)
                    heapq.heappush(queue, (self._rank[user], user))
        return True

    def _is_related(self, node: Node) -> bool:
        return node in self._cellular and node not in self._coordinates

    def _value(self, node: Node, values: dict[Node, Any], count: int = _TRIALS, depth: int = 0) -> Any:
        """Random, except that cells keep their relation to their coordinates."""
        if node in values:
            return values[node]
        if node.op == Op.CONST:
            return values.setdefault(node, _evaluate(node, []))
        if (self._is_related(node) and depth < _DEEPEST) or node.type == "record":
            value = _evaluate(node, [self._value(arg, values, count, depth + 1) for arg in node.args])
            # A mask that happens to be off in every trial would hide what it multiplies.
            if (
                node.type == "record"
                or value.ndim == 2
                or (np.isfinite(value).all() and value.min() != value.max())
            ):
                return values.setdefault(node, value)
        # Sixteenths add exactly, as the whole numbers that feed a hash do.
        draw = self._random.integers(-63, 63, count)
        draw += draw >= 0
        scaled = draw / 16 if node.type == "float" else draw > 0 if node.type == "bool" else draw
        return values.setdefault(node, scaled.astype(numeric.DTYPES[node.type]))

    @staticmethod
    def _cancels(node: Node, values: dict[Node, Any], jumping: set[Node]) -> bool:
        """Whether a sum is the same on both sides though a term of it plainly is not.

        Equality alone proves nothing: ``cell == 1000`` is false on both sides of every trial.
        """
        if node.op not in (Op.ADD, Op.SUB):
            return False
        terms = [values[arg] for arg in node.args if arg in jumping]
        jump = abs(values[node][0] - values[node][1])
        if not jump.max() < 1e-5 * max(abs(term).max() for term in terms) < np.inf:
            return False
        rounding = 2e-6 * sum(abs(term).max(axis=0) for term in terms)
        plain = any(np.mean(abs(term[0] - term[1]) > 100 * rounding) > 0.5 for term in terms)
        return plain and bool((jump <= rounding + 2e-6 * np.median(abs(terms[0]))).all())

    @staticmethod
    def _vanishes(node: Node, values: dict[Node, Any], _: set[Node]) -> bool:
        """Whether both answers give one value at the ties, the first half of the trials, and only there."""
        at_ties, elsewhere = abs(values[node][0] - values[node][1]).reshape(2, -1)
        return bool(at_ties.max() < 1e-5 * np.median(elsewhere))
