"""Finds the ``floor``s whose jumps cancel, as those of lattice noise and bilinear filtering do.

Searching the picture for their crossings would cost far more than rendering it, to find nothing. The test is
one of polynomial identity: at an integer argument, follow both answers of the ``floor`` through the graph,
with random values for everything else, and see whether the difference dies out before it reaches an output.
"""

import heapq
from collections import defaultdict
from typing import Any

import numpy as np

from . import numeric
from .graph import Node
from .ops import LOOKUPS, Op
from .schedule import Schedule

_TRIALS = 64
_MOST_NODES = 600  # A jump that spreads further than this is taken to be real.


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
    """Answers, for the ``floor`` nodes of one graph, whether the outputs are continuous across them."""

    def __init__(self, schedule: Schedule) -> None:
        self._rank = {node: rank for rank, node in enumerate(schedule.order)}
        self._outputs = set(schedule.outputs)
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in schedule.order:
            for arg in schedule.operands(node):
                self._users[arg].append(node)
        self._random = np.random.default_rng(0)
        self._known: dict[Node, bool] = {}

    def is_seamless(self, floor: Node) -> bool:
        if floor not in self._known:
            self._known[floor] = self._dies_out(floor)
        return self._known[floor]

    def _dies_out(self, floor: Node) -> bool:
        boundary = self._random.integers(-40, 40, _TRIALS).astype(np.float32)
        # Both sides are rows of one array, so each operation is evaluated once.
        values = {floor.args[0]: boundary, floor: np.stack([boundary - 1, boundary])}
        jumping, queued = {floor}, {floor}
        queue = [(self._rank[floor], floor)]
        while queue:
            node = heapq.heappop(queue)[1]
            if node is not floor:
                if len(queued) > _MOST_NODES or (node.op not in numeric.RULES and node.op not in LOOKUPS):
                    return False
                values[node] = self._evaluate(node, [self._value(arg, values) for arg in node.args])
                if self._cancels(node, values, jumping):
                    continue
                jumping.add(node)
            if node in self._outputs:
                return False
            for user in self._users[node]:
                if user not in queued:
                    queued.add(user)
                    heapq.heappush(queue, (self._rank[user], user))
        return True

    def _value(self, node: Node, values: dict[Node, Any]) -> Any:
        if node not in values:
            if node.op == Op.CONST:
                values[node] = np.asarray(node.attr).astype(numeric.DTYPES[node.type])
            else:
                # Sixteenths add exactly, as the whole numbers that feed a hash do.
                draw = self._random.integers(1, 64, _TRIALS) * self._random.choice([-1, 1], _TRIALS)
                scaled = draw / 16 if node.type == "float" else draw > 0 if node.type == "bool" else draw
                values[node] = scaled.astype(numeric.DTYPES[node.type])
        return values[node]

    @staticmethod
    def _evaluate(node: Node, args: list[Any]) -> Any:
        if node.op in LOOKUPS:
            return _arbitrary(node, args[0])
        return numeric.evaluate(node.op, node.type, *args)

    @staticmethod
    def _cancels(node: Node, values: dict[Node, Any], jumping: set[Node]) -> bool:
        """Whether a sum is the same on both sides though a term of it plainly is not.

        Equality alone proves nothing: ``cell == 1000`` is false on both sides of every trial.
        """
        if node.type != "float" or node.op not in (Op.ADD, Op.SUB) or not np.isfinite(values[node]).all():
            return False
        terms = [values[arg] for arg in node.args if arg in jumping]
        with np.errstate(all="ignore"):
            rounding = 2e-6 * sum(abs(term).max(axis=0) for term in terms)
            plain = any(np.mean(abs(term[0] - term[1]) > 100 * rounding) > 0.5 for term in terms)
            slack = rounding + 2e-6 * np.median(abs(terms[0]))
            return plain and bool((abs(values[node][0] - values[node][1]) <= slack).all())
