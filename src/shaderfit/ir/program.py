"""A graph with named outputs, ready for a back end."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from .calls import calls_in, flattened
from .graph import Node
from .schedule import Schedule
from .verify import verified

# Iterations at one point, of all loops together, after which a shader is taken never to end.
MOST_ITERATIONS = 100_000
ENDLESS = f"a loop in the shader did not end within {MOST_ITERATIONS:,} iterations"


class Program:
    """Groups of outputs, each of one type, as functions of groups of inputs.

    A back end takes each input group as a tensor (B, S, K, H, W) of K components, in which any other
    dimension may be 1, and gives each output group as (B, K, H, W), averaged over S. A texture is
    (B, 1, channels, 1, texels).
    The groups ``x`` and ``y`` are always given, and set the precision, the device and the size of the grid.
    """

    def __init__(self, **outputs: Sequence[Node]) -> None:
        self.outputs = {name: verified(nodes) for name, nodes in outputs.items()}
        self.prepared: dict[Hashable, Any] = {}  # What the back ends have made of it.

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(node for nodes in self.outputs.values() for node in nodes)

    def replaced(self, nodes: Iterable[Node]) -> Program:
        """One with the same groups, of these nodes in turn."""
        remaining = iter(nodes)
        return Program(**{name: [next(remaining) for _ in parts] for name, parts in self.outputs.items()})

    @property
    def flat(self) -> Program:
        """With no calls."""
        return self._flattened if calls_in(self.schedule) else self

    @cached_property
    def _flattened(self) -> Program:
        return self.replaced(flattened(self.schedule.outputs))

    @cached_property
    def groups(self) -> list[str]:
        return self.schedule.groups()


def is_texture(group: str) -> bool:
    return group.startswith("texels ")


def grid_shape(inputs: Mapping[str, Any]) -> tuple[int, int, int, int]:
    """The (B, S, H, W) to which the input tensors broadcast."""
    batch = samples = rows = columns = 1
    for group, tensor in inputs.items():
        b, s, _, h, w = tensor.shape
        batch = b if b != 1 else batch
        if not is_texture(group):
            samples, rows, columns = s if s != 1 else samples, h if h != 1 else rows, w if w != 1 else columns
    return batch, samples, rows, columns
