"""Which nodes some outputs need, and an order in which to compute them."""

from collections import defaultdict
from collections.abc import Iterable

from .graph import Node
from .ops import READS, Op


def loop_number(loop: Node) -> int:
    """The number by which nodes inside ``loop`` refer to it."""
    return int(loop.attr[0].attr.loop)


class Schedule:
    """The live nodes of ``outputs``, each after its operands and outside every loop that it does not need.

    Attributes:
        order: Every live node.
        blocks: The same, split by the number of the innermost loop around each; ``None`` is outside all.
        carried: For each loop, its live variables as (index, start, state, step), ``running`` first.
    """

    def __init__(self, outputs: Iterable[Node], known: Iterable[Node] = ()) -> None:
        """It leaves out the ``known`` nodes, and what only they need."""
        self.outputs = tuple(outputs)
        self.carried: dict[Node, list[tuple[int, Node, Node, Node]]] = {}
        self.order: list[Node] = []
        if not self._sort(set(known)):
            self._find_live_variables()
            self._sort(set(known))
        self.blocks: dict[int | None, list[Node]] = defaultdict(list)
        if not self.carried:
            self.blocks[None] = self.order
        for node in self.order if self.carried else ():
            if node.op != Op.STATE:
                self.blocks[max(node.loops) if node.loops else None].append(node)

    def operands(self, node: Node) -> tuple[Node, ...]:
        """A node's arguments; for a loop, only the starts and steps of its live variables."""
        if node not in self.carried:
            return node.args
        return tuple(part for _, start, _, step in self.carried[node] for part in (start, step))

    def groups(self) -> list[str]:
        """The input groups that are read, textures included."""
        return list(dict.fromkeys(node.attr.group for node in self.order if node.op in READS))

    def _find_live_variables(self) -> None:
        loops: dict[int, Node] = {}
        live: dict[Node, set[int]] = defaultdict(set)
        seen: set[Node] = set()
        stack = list(self.outputs)
        while stack:
            node = stack.pop()
            if node in seen:
                continue
            seen.add(node)
            if node.op == Op.RESULT:
                loop, index = node.args[0], node.attr
                loops[loop_number(loop)] = loop
                stack += (loop.attr[0], loop.attr[index])
            elif node.op == Op.STATE:
                loop, index = loops[node.attr.loop], node.attr.place
                live[loop].add(index)
                stack += (loop.args[index], loop.args[len(loop.attr) + index])
            else:
                stack += node.args
        for loop, indices in live.items():
            count = len(loop.attr)
            self.carried[loop] = [
                (i, loop.args[i], loop.attr[i], loop.args[count + i]) for i in sorted(indices)
            ]

    def _sort(self, seen: set[Node]) -> bool:
        """Fill ``order``. Gives up at a loop whose live variables are not known yet."""
        order, loop = self.order, Op.LOOP
        order.clear()
        path: list[Node] = []
        pending = [iter(self.outputs)]
        while pending:
            for node in pending[-1]:
                if node not in seen:
                    if node.op is loop and not self.carried:
                        return False
                    seen.add(node)
                    path.append(node)
                    pending.append(iter(self.operands(node) if node.op is loop else node.args))
                    break
            else:
                pending.pop()
                if path:
                    order.append(path.pop())
        return True
