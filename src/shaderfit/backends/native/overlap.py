"""Gives the processor independent work to do while it waits for a result.

A core looks only some dozens of instructions ahead, and a shader in source order is mostly long chains.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...ir.graph import Node
from ...ir.ops import Op

# With fewer operations at a pixel, successive vectors overlap by themselves. With more, compiling the second
# vector would take longer than it saves in a typical fit.
_PAIRED = range(120, 2000)
# Past this share of polynomial terms, overlapping the chains is worth the values that it spills.
_POLYNOMIAL = 0.1
# Rough cycles until a result is ready; the rest take 2. About three operations start in each cycle.
_LATENCY = {Op.DIV: 12, Op.SQRT: 16, Op.BITS: 0, Op.FROM_BITS: 0, Op.INPUT: 0}
_LATENCY |= dict.fromkeys((Op.MUL, Op.FLOOR, Op.RAW_FTOI, Op.ITOF), 3) | dict.fromkeys(
    (Op.CHAIN, Op.FMA, Op.LT, Op.LE), 4
)
_ISSUE = 1 / 3
# Operations move only within runs of this length, which keeps the time linear.
_RUN = 1000


def vectors_at_once(operations: int) -> int:
    """How many registers of pixels to carry through a pixel stage of this length side by side."""
    return 2 if operations in _PAIRED else 1


def interleaved(nodes: Sequence[Node]) -> list[Node]:
    """The same nodes; where chains of transcendentals dominate, in the order in which they become ready."""
    polynomial = sum(node.op == Op.FMA for node in nodes) > _POLYNOMIAL * len(nodes)
    if not polynomial or any(node.op in (Op.LOOP, Op.RESULT) for node in nodes):
        return list(nodes)
    return [node for start in range(0, len(nodes), _RUN) for node in _as_ready(nodes[start : start + _RUN])]


def _as_ready(nodes: Sequence[Node]) -> list[Node]:
    places = {node: place for place, node in enumerate(nodes)}
    users, waiting = defaultdict(list), {}
    for node in nodes:
        operands = places.keys() & node.args
        waiting[node] = len(operands)
        for operand in operands:
            users[operand].append(node)
    ready, order, clock = [node for node in nodes if not waiting[node]], [], 0.0
    starts: dict[Node, float] = defaultdict(float)
    while ready:
        _, place = min((max(starts[node], clock), places[node]) for node in ready)
        node = nodes[place]
        ready.remove(node)
        order.append(node)
        latency, clock = _LATENCY.get(node.op, 2), max(clock, starts[node])
        for user in users[node]:
            starts[user] = max(starts[user], clock + latency)
            waiting[user] -= 1
            if not waiting[user]:
                ready.append(user)
        clock += _ISSUE if latency else 0
    return order
