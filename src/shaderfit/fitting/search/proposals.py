"""Points to try: fresh ones from all over the ranges, and hops from one basin to its likely rivals."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...compiler.conventions import is_time
from ..model.space import Array, Space
from ..solvers.domain import along
from .survey import Survey

# A pattern at one of these multiples of the right frequency shares edges with it, and so is a local optimum.
_HARMONICS = np.array([2, 1 / 2, 3, 1 / 3, 3 / 2, 2 / 3, 2**0.5, 2**-0.5, 4, 1 / 4])
# The points that are tried with one frequency and its offsets at a multiple.
_RESCALED = 384
# Of each kind of group, a hop draws this many at random, so that its cost does not grow with their number.
_MOST_PAIRS = 8
# A sweep puts four points in each basin, within these limits. Whole numbers get one each, up to the last.
_FEWEST_STOPS, _MOST_STOPS, _MOST_LEVELS = 12, 384, 512
# A sweep of the time over the whole picture is this many times as fine, and in as many families.
_TIME_PARTS = 3
# A wide draw covers this many times a guessed range: half to double becomes an eighth to eight times.
_WIDE = 3.0
# A count whose range spans more than this factor is also drawn on a logarithmic scale, since people choose
# small counts far more often than an even draw does.
_BROAD = 16.0
# How many inline numbers a fresh point changes. Few of those that an author changed are hard to find.
_CHANGES = (1, 2, 2, 3, 3, 4)
# The points in a cloud, the deviations of the clouds, and how many times as far as a rival its line runs.
_CLOUD, _CLOUD_SIZES, _REACH = 192, (0.003, 0.012, 0.05), 3.0


class Proposals:
    """Draws points of a space, by what its survey found.

    Attributes:
        shape: The axes that the search moves: all but colours, overlays and those that do nothing.
        hard: Those of them that have many basins.
        wide: Whether to draw beyond the ranges that were only guessed.
    """

    def __init__(self, space: Space, survey: Survey, random: np.random.Generator) -> None:
        self.space, self.survey, self.random = space, survey, random
        self.shape = ~survey.color & ~survey.overlay & ~survey.unused
        self.hard = self.shape & (survey.sharp | space.periodic | space.whole)
        self._loose = self.hard & ~space.inline  # Those that may be drawn again all at once.
        self._lists, alike = families(space, survey.color)
        pairs = (pair for group in (*self._lists, *alike) for pair in itertools.combinations(group, 2))
        self._twins = [pair for pair in pairs if (self.shape & ~space.inline)[pair[0]].any()]
        low, self._high = space.physical(np.zeros(space.dim)), space.physical(np.ones(space.dim))
        self._low = np.where(low > 0, low, self._high / _BROAD**2)
        self._broad = (
            self.hard & ~space.log & ~space.periodic & (low >= 0) & (self._high > _BROAD * self._low)
        )
        self._broad &= self._high > _BROAD
        self.wide = False

    def fresh(self, count: int) -> Array:
        """A Latin hypercube. Half of it keeps easy axes near their middle, and unranged ones unmoved.

        A quarter keeps many starting values, since people change a few of a shader's defaults and not all.
        """
        space, random = self.space, self.random
        strata = random.permuted(np.broadcast_to(np.arange(count), (space.dim, count)), axis=1).T
        x = self._widened((strata + random.random(strata.shape)) / count)
        x = np.where(self._broad & (np.arange(count) % 3 == 0)[:, None], self._logarithmic(x), x)
        tame = (np.arange(count) % 2 == 0)[:, None]
        x = np.where(tame & ~self.hard, 0.3 + 0.4 * x, x)
        usual = (np.arange(count) % 4 == 0)[:, None] & (
            random.random(x.shape) < np.where(self.hard, 0.5, 0.9)
        )
        kept = usual | (tame & ~space.bounded) | self.survey.unused
        if space.sparsity is not None:
            kept = np.where(space.inline, ~self._few(count, space.sparsity.prices), kept)
        return space.confine(np.where(kept, space.start, x))

    def _few(self, count: int, prices: Array) -> Array:
        """Flags ``(count, dim)`` for a few inline axes each: mostly hard ones, and seldom conventions."""
        chance = self.shape * self.space.inline * np.where(self.hard, 1.0, 0.15) / (prices + 1e-9) ** 2
        order = self.random.exponential(size=(count, self.space.dim)) / (chance + 1e-30)
        few: Array = order.argsort(1).argsort(1) < self.random.choice(_CHANGES, (count, 1))
        few &= chance > 0
        return few

    def _widened(self, x: Array) -> Array:
        return np.where(self.space.bounded, x, 0.5 + _WIDE * (x - 0.5)) if self.wide else x

    def _logarithmic(self, x: Array) -> Array:
        """For the broad axes, the points that lie as far along a logarithmic scale."""
        low, high = (np.where(self._broad, end, 1.0) for end in (self._low, self._high))
        return self.space.unit(low * (high / low) ** x)

    def revived(self, x: Array) -> Array:
        """Move easy axes off their bounds: a layer that fitted badly is off, and hides its own axes."""
        easy = self.shape & ~self.hard & self.space.bounded & ~self.space.inline
        return np.where(easy, np.clip(x, 0.25, 0.75), x)

    def hops(self, x: Array, zoom: float) -> list[Array]:
        """Families of points that differ from ``x`` in a few axes, in a window of size ``zoom``."""
        found = [
            *self._sweeps(x, zoom),
            *self._harmonics(x),
            *self._rescalings(x),
            *self._redraws(x),
            *self._swaps(x),
            *self._returns(x),
        ]
        apart = np.where(self.space.whole, 1e-9, np.minimum(0.7 * self.survey.width / zoom, 0.08))
        distant = [
            family[(self.distance(family, x) > apart).any(1)] for family in map(self.space.confine, found)
        ]
        return [family for family in distant if len(family)]

    def around(self, x: Array, rivals: Array) -> list[Array]:
        """Clouds of points at several distances from ``x``, and lines through it and each of its rivals.

        Good answers often lie in a row, along a valley whose floor is too rough for a descent to follow.
        """
        space, random = self.space, self.random
        axes = self.shape if space.sparsity is None else self.shape & space.sparsity.active(x)
        moves = [size * random.standard_normal((_CLOUD, space.dim)) for size in _CLOUD_SIZES]
        for rival in rivals:
            line = random.uniform(-_REACH, _REACH, (_CLOUD, 1)) * space.offset(rival, x)
            moves.append(line * random.normal(1.0, 0.1, line.shape))
        return [space.confine(x + axes * family) for family in moves]

    def distance(self, a: Array, b: Array) -> Array:
        """Along each axis, the short way round."""
        gap: Array = np.abs(self.space.offset(a, b))
        return gap

    def _sweeps(self, x: Array, zoom: float) -> Iterator[Array]:
        for axis in np.flatnonzero(self.shape & ~self.survey.linear).tolist():
            stretch = _WIDE if self.wide and not self.space.bounded[axis] else 1.0
            # The time moves everything at once, and many moments are partly right.
            timed = self.space.inline[axis] and is_time(self.space.axes[axis].name)
            parts = _TIME_PARTS if timed and zoom == 1 else 1
            stops = np.clip(4 * parts * zoom * stretch / self.survey.width[axis], _FEWEST_STOPS, _MOST_STOPS)
            count = int(min(self.space.levels[axis] * stretch or stops, _MOST_LEVELS))
            places = (np.arange(count) + self.random.uniform(0.05, 0.95, count)) / count
            yield from np.array_split(along(x, axis, 0.5 + stretch * (places - 0.5)), parts)
            if self._broad[axis] and not self.space.whole[axis]:
                yield along(x, axis, self._logarithmic(places[:, None])[:, axis])

    def _harmonics(self, x: Array) -> Iterator[Array]:
        """One frequency, or all of them, at a multiple; the phases and angles drawn again."""
        physical = self.space.physical(x)
        counts = self._loose & ~self.space.periodic & (self.space.physical(0 * x) > 0)
        axes = np.flatnonzero(counts)
        for group in [[axis] for axis in axes] + ([list(axes)] if len(axes) > 1 else []):
            values = np.repeat(physical[None], 12 * len(_HARMONICS), 0)
            values[:, group] *= np.repeat(_HARMONICS, 12)[:, None]
            family = self.space.unit(values)
            family = family[(np.abs(family[:, group] - 0.5) < 0.52).all(1)]
            yield self._redrawn(family, self._loose & ~counts & (self.random.random(family.shape) < 0.6))

    def _rescalings(self, x: Array) -> Iterator[Array]:
        """One frequency at a multiple, and with it some offsets, which may be measured in its cells."""
        space, random = self.space, self.random
        physical, is_positive = space.physical(x), space.physical(0 * x) > 0
        offsets = self.shape & ~self.survey.linear & ~space.inline & ~space.whole & ~is_positive
        for axis in np.flatnonzero(
            self._loose & ~space.periodic & ~space.whole & is_positive & offsets.any()
        ):
            factors = random.choice(_HARMONICS[:3], (_RESCALED, 1), p=(0.6, 0.2, 0.2))
            chosen = offsets & (random.random((_RESCALED, space.dim)) < 0.7)
            values = np.where(chosen, factors * physical, physical)
            values[:, axis] *= factors[:, 0] * np.exp(
                random.normal(0, 0.1, _RESCALED) * random.random(_RESCALED) ** 2
            )
            family = space.unit(values)
            family = np.where(chosen & self.hard, family % 1, family)[np.abs(family[:, axis] - 0.5) < 0.52]
            yield self._redrawn(family, self._loose & space.whole & (random.random(family.shape) < 0.5))

    def _redraws(self, x: Array) -> Iterator[Array]:
        axes = np.flatnonzero(self.hard)
        pairs = list(itertools.combinations(axes, 2))
        groups = [np.array(pairs[index]) for index in self.random.permutation(len(pairs))[:_MOST_PAIRS]]
        for _ in range(4 if len(axes) > 2 else 0):
            size = self.random.integers(3, max(3, int(self._loose.sum())) + 1)
            groups.append(self.random.choice(axes, size, replace=False))
        # The axes of one parameter belong together, like the x and y of a centre.
        names = dict.fromkeys(self.space.axes[axis].name for axis in np.flatnonzero(self.shape))
        groups += [own for own in map(self.space.indices, names) if len(own) > 1]
        items = [item for items in self._lists for item in items if self.hard[item].sum() > 1]
        groups += [items[index] for index in self.random.permutation(len(items))[:_MOST_PAIRS]]
        for group in groups:
            yield self._redrawn(
                np.repeat(x[None], 96, 0), self.shape & np.isin(np.arange(self.space.dim), group)
            )

    def _swaps(self, x: Array) -> Iterator[Array]:
        """Two things of a kind in each other's place, as they are and with the phases drawn again."""
        for index in self.random.permutation(len(self._twins))[:_MOST_PAIRS]:
            first, second = self._twins[index]
            family = np.repeat(x[None], 32, 0)
            family[:, first], family[:, second] = x[second], x[first]
            chosen = self.random.random(family.shape) < np.where(self.space.periodic, 0.7, 0.1)
            chosen &= self.shape & ~self.space.inline
            chosen[0] = chosen[:, first] = chosen[:, second] = False
            yield self._redrawn(family, chosen)

    def _returns(self, x: Array) -> Iterator[Array]:
        """Some axes back at their starting values, and a few others drawn again."""
        for _ in range(2):
            family = np.repeat(x[None], 128, 0)
            family = np.where(self.shape & (self.random.random(family.shape) < 0.5), self.space.start, family)
            yield self._redrawn(family, self._loose & (self.random.random(family.shape) < 0.15))

    def _redrawn(self, family: Array, chosen: Array) -> Array:
        return np.where(chosen, self._widened(self.random.random(family.shape)), family)


def families(space: Space, color: Array) -> tuple[list[Array], list[Array]]:
    """Things of a kind, as the rows of tables of axes.

    The first tables hold the items of all the arrays and vectors of one length, such as the frequency, angle
    and phase of each wave. The others hold parameters of one type and range.
    """
    kinds: defaultdict[object, list[Array]] = defaultdict(list)
    lists: defaultdict[int, list[Array]] = defaultdict(list)
    for name in dict.fromkeys(axis.name for axis in space.axes):
        own = space.indices(name)
        param = space.axes[own[0]].param
        kinds[param.kind, param.shape, param.low, param.high].append(own)
        if len(param.shape) > color[own[0]]:
            lists[param.shape[0]].append(own.reshape(param.shape[0], -1))
    return [np.concatenate(own, 1) for own in lists.values()], [np.stack(own) for own in kinds.values()]
