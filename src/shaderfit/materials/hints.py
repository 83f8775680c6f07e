"""Marks that start as a hint of one field each: a few cracks, chips or stalks, which training may take up."""

import itertools
from collections.abc import Mapping

import numpy as np

from .model import Mark, Sum
from .picture import Picture
from .pieces import Pieces

# The plane in each mark's level, and whether the mark is light or dark.
_PIECE_HINTS = (("tones.z", -1), ("bevel.x", 1))
_PILE_HINTS = (("tones.y", 1), ("form.z", 1), ("n7.x", -1), ("tones.x", 1), ("form.y", -1))
# Sticks, and the largest stones.
_DEBRIS_HINTS = (("tones.w", 1), ("form.w", 1))
_CRAG_HINTS = (("ledges.z", -1), ("ledges.w", 1))
_GRAIN_HINTS = (("ripples.x", -1), ("locks.z", 1), ("locks.x", -1))
_STONY_HINTS = (
    ("stones.y", 1),
    ("twigs.x", 1),
    ("chips.x", 1),
    ("grit.y", 1),
    ("stalks.x", 1),
    ("stones.x", 1),
)
_HINTS = (
    ("cracks2.x", -1),
    ("chips.x", 1),
    ("veins2.x", -1),
    ("creases.x", -1),
    ("pebbles.x", 1),
    ("stalks.x", 1),
    ("furrows1.x", -1),
)
# The deviations of a mark's level that come from its hint and from each random weight, which lets gradients
# find the planes that help.
_HINT, _JITTER = 1.4, 0.2
# A plane with no greater deviation hardly varies.
_STILL = 0.02


class Hints:
    """Those that suit a picture, in turn. ``deviations`` are the planes'."""

    def __init__(
        self,
        picture: Picture,
        pieces: Pieces | None,
        grained: bool,
        deviations: Mapping[str, float],
        seed: int,
    ) -> None:
        first = _GRAIN_HINTS * grained if pieces is None else _PIECE_HINTS
        first = _CRAG_HINTS * ("ledges.z" in deviations) + first
        first = _DEBRIS_HINTS if pieces is not None and pieces.structure.is_debris else first
        piled = pieces is not None and pieces.layout.is_loose
        others = _PILE_HINTS if piled else _STONY_HINTS if picture.form == "stony" else _HINTS
        self._hints = itertools.cycle(first + others)
        self._varying = {name: size for name, size in deviations.items() if size > _STILL}
        self._step, self._generator = 100 * picture.tilt / picture.rows, np.random.default_rng(seed)

    def mark(self, contrast: float) -> Mark:
        """The next, for a substance of that contrast."""
        return self._mark(*next(self._hints), contrast)

    def stain(self) -> Mark:
        """Pale patches, for a joint."""
        return self._mark("n5.y", 1, 0.3)

    def _mark(self, plane: str, sign: int, contrast: float) -> Mark:
        terms = {name: _JITTER * self._generator.normal() / size for name, size in self._varying.items()}
        terms[plane] = _HINT / self._varying.get(plane, _STILL)
        color = 1 + 2.0 * sign * min(contrast, 0.35), 0.0, 0.0
        return Mark(Sum(terms, -3.6), color, 0.5, height=sign * self._step)
