"""Variables along the paths through a shader, and their merging into selects where paths meet.

Each branch, call and loop iteration writes into a layer of its own. A ``break``, ``continue`` or ``return``
hands its layers to the region that it leaves, which merges them when it ends. So the statements after an
early exit need no mask, and what is constant along one path stays constant there.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..ir.graph import Node, const, select
from .datatypes import Value
from .tree import Variable

TRUE, FALSE = const(True), const(False)

Values = dict[Variable, Value]


@dataclass(slots=True)
class Layer:
    """``guard`` says which points enter from the layer below, and ``alive`` which have not left since.

    ``reach`` is the depth of the outermost region that any of them left. ``below`` is what its writes hide.
    """

    guard: Node
    reach: int
    alive: Node = TRUE
    values: Values = field(default_factory=dict)
    below: dict[Variable, Value | None] = field(default_factory=dict)


@dataclass(slots=True)
class Region:
    """Code that can be left early. Each exit has its condition and what it had written."""

    depth: int
    exits: list[tuple[Node, Values]] = field(default_factory=list)


def choose(condition: Node, yes: Value, no: Value) -> Value:
    if yes is no:
        return yes
    return tuple([a if a is b else select(condition, a, b) for a, b in zip(yes, no, strict=True)])


class Flow:
    """``spend`` is told of each merged value and ``step`` of other work, so that they can be limited."""

    def __init__(self, spend: Callable[[Value], None], step: Callable[[int], None]) -> None:
        self._step = step
        self._layers = [Layer(TRUE, 0)]
        self._current: dict[Variable, Value | None] = {}
        self._spend = spend

    @property
    def is_dead(self) -> bool:
        """Whether every point has left the current path."""
        return self._layers[-1].alive is FALSE

    def active(self, depth: int = 0) -> Node:
        """Which points are on the current path, of those that reached layer ``depth``."""
        condition = TRUE
        for layer in self._layers[depth:]:
            for part in (layer.guard, layer.alive):
                condition = condition if part is TRUE else condition & part
        return condition

    def find(self, variable: Variable) -> Value | None:
        return self._current.get(variable)

    def visible(self) -> Values:
        return {variable: value for variable, value in self._current.items() if value}

    def read(self, variable: Variable) -> Value:
        return self.find(variable) or variable.type.zero

    def write(self, variable: Variable, value: Value) -> None:
        layer = self._layers[-1]
        layer.below.setdefault(variable, self._current.get(variable))
        layer.values[variable] = self._current[variable] = value

    def forget(self, variable: Variable) -> Value:
        """End the life of a variable of the current layer, and return its last value."""
        layer = self._layers[-1]
        if variable in layer.below:
            self._current[variable] = layer.below.pop(variable)
        return layer.values.pop(variable, ())

    @contextmanager
    def layer(self, guard: Node = TRUE) -> Iterator[Layer]:
        """A layer whose writes are dropped unless the caller merges them."""
        layer = Layer(guard, len(self._layers))
        self._layers.append(layer)
        try:
            yield layer
        finally:
            self._current.update(self._layers.pop().below)
        self._layers[-1].reach = min(self._layers[-1].reach, layer.reach)

    def branch[Result](
        self, condition: Node, yes: Callable[[], Result], no: Callable[[], Result]
    ) -> tuple[Result, Result]:
        """Run both sides, or the only one that a constant condition takes, and return what each gave."""
        if condition.op == "const":
            result = yes() if condition.attr else no()
            return result, result
        with self.layer(condition) as first:
            first_result = yes()
        with self.layer(~condition) as second:
            second_result = no()
        self._layers[-1].alive &= select(condition, first.alive, second.alive)
        self._merge([(layer.guard, layer.values) for layer in (first, second) if layer.alive is not FALSE])
        return first_result, second_result

    @contextmanager
    def region(self) -> Iterator[Region]:
        region = Region(len(self._layers))
        with self.layer() as layer:
            yield region
        paths = region.exits if layer.alive is FALSE else [*region.exits, (layer.alive, layer.values)]
        if layer.reach < region.depth:
            arrived = FALSE
            for condition, _ in paths:
                arrived |= condition
            self._layers[-1].alive &= arrived
        self._merge(paths)

    def leave(self, region: Region) -> None:
        written: Values = {}
        for layer in self._layers[region.depth :]:
            written.update(layer.values)
        region.exits.append((self.active(region.depth), written))
        self._step(len(self._layers) - region.depth + len(written) // 64)
        top = self._layers[-1]
        top.alive, top.reach = FALSE, min(top.reach, region.depth)

    def _merge(self, paths: list[tuple[Node, Values]]) -> None:
        """Join paths that exclude one another. If all wrote a variable, the last needs no condition."""
        changed: Values = {}
        for _, values in paths:
            changed.update(values)
        changes: dict[Variable, list[tuple[Node, Value]]] = {v: [] for v in changed if self.find(v)}
        for condition, values in paths:
            for variable in values.keys() & changes.keys():
                changes[variable].append((condition, values[variable]))
        for variable, written in changes.items():
            value = written.pop()[1] if len(written) == len(paths) else self.read(variable)
            for condition, other in written[::-1]:
                value = choose(condition, other, value)
                self._spend(value)
            self.write(variable, value)
