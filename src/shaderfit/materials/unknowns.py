"""A material's trained numbers as one vector."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .model import Material, Step, Sum, mapped

# The unit of the constant in each kind of sum. Other sums have none, or it would repeat another number.
_CONSTANTS = {"level": "level", "outline": "coverage", "roughness": "mean roughness"}


@dataclass(frozen=True)
class Units:
    """How far a step of 1 moves each kind of number. What has no unit here is not trained.

    Attributes:
        deviations, slopes: Of each plane, and of its change from pixel to pixel.
    """

    sizes: Mapping[str, float]
    deviations: Mapping[str, float] = field(default_factory=dict)
    slopes: Mapping[str, float] = field(default_factory=dict)

    def of_number(self, value: float, step: Step) -> float:
        return (
            self.sizes.get(step.unit, 0.0) * step.size * (value if step.unit in ("count", "relative") else 1)
        )

    def of_term(self, plane: str, step: Step) -> float:
        size = self.sizes.get(step.unit, 0.0) * step.size
        if step.unit in ("height", "relief"):
            # Light shows slopes, so a broad plane needs a larger weight than a fine one to be seen.
            return size / max(self.slopes[plane], self.deviations[plane] / 16)
        return size / self.deviations[plane]

    def of_constant(self, step: Step) -> float:
        return self.sizes.get(_CONSTANTS.get(step.unit, ""), 0.0) * step.size


class Unknowns:
    """Attributes:
    keys: What each number is, which stays the same when others are pruned. A term's is (sum, plane).
    """

    def __init__(self, material: Material, units: Units) -> None:
        self.material, self._units = material, units
        self.keys: list[tuple[int, str]] = []
        self.values: list[float] = []
        self.steps: list[float] = []
        self.bounds: list[tuple[float, float]] = []
        # For each number, and for each sum's constant and terms: its index in the vector, if it is trained.
        self.numbers: list[int | None] = []
        self.sums: list[tuple[Sum, dict[str, int]]] = []
        self._with_fields = "field" in units.sizes
        mapped(material, self._add_number, self._add_sum, self._with_fields)

    def _add(self, key: tuple[int, str], value: float, size: float, step: Step) -> int:
        self.keys.append(key)
        self.values.append(value)
        self.steps.append(size)
        self.bounds.append((step.low, step.high))
        return len(self.keys) - 1

    def _add_number(self, value: float, step: Step) -> None:
        size = self._units.of_number(value, step)
        self.numbers.append(self._add((-1, step.unit), value, size, step) if size else None)

    def _add_sum(self, each: Sum, step: Step) -> None:
        row, free = len(self.sums), Step(step.unit, 1.0, -math.inf, math.inf)
        sizes = {"": self._units.of_constant(step)} | {p: self._units.of_term(p, step) for p in each.terms}
        values = {"": each.constant, **each.terms}
        indices = {
            name: self._add((row, name), values[name], size, free) for name, size in sizes.items() if size
        }
        self.sums.append((each, indices))

    def filled(
        self, x: Sequence[Any] | Mapping[int, Any], sums: Callable[[int], Any] | None = None
    ) -> Material:
        """The material with these in the place of its trained numbers, and ``sums`` of each sum's index."""
        numbers, rows = iter(self.numbers), iter(range(len(self.sums)))

        def number(value: float, _: Step) -> Any:
            return value if (index := next(numbers)) is None else x[index]

        def plain(row: int) -> Sum:
            each, indices = self.sums[row]
            values = {"": each.constant, **each.terms} | {name: x[index] for name, index in indices.items()}
            constant = values.pop("")
            return Sum(values, constant)

        return mapped(self.material, number, lambda *_: (sums or plain)(next(rows)), self._with_fields)
