"""Finds the work that a kernel can jump over: what only one side of a uniform ``select`` needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

from ...ir.graph import Node
from ...ir.ops import Op

# A select, and the place of one of its two results among its arguments.
Side = tuple[Node, int]
# The nodes that each side alone needs, in order. The rest are under ``None``.
Blocks = dict[Side | None, list[Node]]
# Jumping over fewer operations than this saves less than the jump costs.
_WORTH_A_JUMP = 8
# The writer recurses into each branch.
_DEEPEST = 16


def sides(nodes: Sequence[Node], read: Collection[Node], is_uniform: Callable[[Node], bool]) -> Blocks:
    """Those that are ``read`` from elsewhere are on no side."""
    paths = _paths(nodes, read, lambda node: node.op == Op.SELECT and is_uniform(node.args[0]))
    sizes = Counter(select for path in paths.values() for select, _ in path)
    blocks: Blocks = defaultdict(list)
    for node in nodes:
        worthwhile = [side for side in paths[node] if sizes[side[0]] >= _WORTH_A_JUMP]
        blocks[worthwhile[-1] if worthwhile else None].append(node)
    return blocks


def _paths(
    nodes: Sequence[Node], read: Collection[Node], can_jump: Callable[[Node], bool]
) -> dict[Node, tuple[Side, ...]]:
    """For each node, the sides, outermost first, within which all its uses lie."""
    found: dict[Node, tuple[Side, ...]] = {}
    for node in reversed(nodes):
        # A loop's results are all made at once, and the caller has loaded the inputs.
        if node in read or node.op in (Op.LOOP, Op.RESULT, Op.INPUT):
            found[node] = ()
        outer = found.setdefault(node, ())
        jumps = len(outer) < _DEEPEST and can_jump(node)
        for place, arg in enumerate(node.args):
            path = (*outer, (node, place)) if jumps and place else outer
            known = found.get(arg, path)
            while known != path[: len(known)]:
                known = known[:-1]
            found[arg] = known
    return {node: found[node] for node in nodes}
