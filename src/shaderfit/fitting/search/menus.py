"""Searching each setting of a shader's menus and switches by itself.

One setting may use other parameters than the next, or the same ones in other ways. In a race among all of
them, the setting that is easiest to fit roughly drives out the right one before that has found its basin.
"""

import itertools
import math

import numpy as np

from ..model.space import Array
from ..solvers.least_squares import Population
from .rounds import Search

# A whole number with more values than this is a count, which a sweep serves better.
_MOST_CHOICES = 12
# Menus are combined, the longest first, for as long as there are no more settings than this.
_MOST_SETTINGS = 24
# Every setting gets a turn within this many rounds.
_TURN = 3


class Menus:
    """A search for each setting, with its own survey. They are made when their first turn comes."""

    def __init__(self, search: Search) -> None:
        self._search, space = search, search.space
        self._searches: dict[tuple[float, ...], Search] = {}
        self._names: list[str] = []
        levels: list[int] = []
        for index in np.argsort(-space.levels, kind="stable"):
            axis, count = space.axes[index], int(space.levels[index])
            is_menu = 1 < count <= _MOST_CHOICES and not (axis.param.shape or axis.param.inline)
            if is_menu and search.proposals.shape[index] and math.prod(levels) * count <= _MOST_SETTINGS:
                self._names.append(axis.name)
                levels.append(count)
        lows = [space.axes[space.indices(name)[0]].low for name in self._names]
        settings = list(itertools.product(*(low + np.arange(n) for low, n in zip(lows, levels, strict=True))))
        # With nothing else to search, the ordinary sweeps have tried every setting already.
        self._settings = settings if levels and search.proposals.shape.sum() > len(levels) else []
        self._turns = 0

    def explore(self) -> list[Population]:
        """A round for each of the next few settings, and the best point of each."""
        found = []
        for _ in range(math.ceil(len(self._settings) / _TURN)):
            number, index = divmod(self._turns, len(self._settings))
            self._turns += 1
            found.append(self._explore(self._settings[index], number))
        return found

    def _explore(self, setting: tuple[float, ...], number: int) -> Population:
        whole = self._search
        if setting not in self._searches:
            space = whole.space.holding(dict(zip(self._names, map(int, setting), strict=True)))
            self._searches[setting] = Search(
                space, whole.target, int(whole.random.integers(2**62)), whole.tick
            )
        search = self._searches[setting]
        best = search.explore(number, search.space.start)
        x: Array = whole.space.encode(search.space.params(best.x[0]))[None]
        return whole.candidates(x, whole.overall.losses(x))
