"""Points to try: fresh ones from all over the ranges, and hops from one basin to its likely rivals."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .space import Array, Space
from .survey import Survey

# A pattern at one of these multiples of the right frequency shares edges with it, and so is a local optimum.
_HARMONICS = np.array([2, 1 / 2, 3, 1 / 3, 3 / 2, 2 / 3, 2**0.5, 2**-0.5, 4, 1 / 4])
_MOST_PAIRS = 8


class Proposals:
    """Draws points of a space, by what its survey found."""

    def __init__(self, space: Space, survey: Survey, random: np.random.Generator) -> None:
        self.space, self.survey, self.random = space, survey, random
        self.shape = ~survey.paint & ~survey.overlay
        self.hard = self.shape & (survey.sharp | space.periodic | space.whole)
        self._lists, alike = _families(space, survey.paint)
        pairs = (pair for group in (*self._lists, *alike) for pair in itertools.combinations(group, 2))
        self._twins = [pair for pair in pairs if self.shape[pair[0]].any()]

    def fresh(self, count: int) -> Array:
        """A Latin hypercube. Half of it keeps easy axes near their middle, and unranged ones unmoved.

        A quarter keeps many starting values, since people change a few of a shader's defaults and not all.
        """
        space, random = self.space, self.random
        strata = random.permuted(np.broadcast_to(np.arange(count), (space.dim, count)), axis=1).T
        x = (strata + random.random(strata.shape)) / count
        tame = (np.arange(count) % 2 == 0)[:, None]
        x = np.where(tame & ~self.hard, 0.3 + 0.4 * x, x)
        usual = (np.arange(count) % 4 == 0)[:, None] & (
            random.random(x.shape) < np.where(self.hard, 0.5, 0.9)
        )
        return space.confine(np.where(usual | (tame & ~space.bounded), space.start, x))

    def revived(self, x: Array) -> Array:
        """Move easy axes off their bounds: a layer that fitted badly is off, and hides its own axes."""
        easy = self.shape & ~self.hard & self.space.bounded
        return np.where(easy, np.clip(x, 0.25, 0.75), x)

    def hops(self, x: Array, zoom: float) -> list[Array]:
        """Families of points that differ from ``x`` in a few axes, in a window of size ``zoom``."""
        families = [
            *self._sweeps(x, zoom),
            *self._harmonics(x),
            *self._redraws(x),
            *self._swaps(x),
            *self._returns(x),
        ]
        apart = np.where(self.space.whole, 1e-9, np.minimum(0.7 * self.survey.width / zoom, 0.08))
        distant = [
            family[(self.distance(family, x) > apart).any(1)] for family in map(self.space.confine, families)
        ]
        return [family for family in distant if len(family)]

    def distance(self, a: Array, b: Array) -> Array:
        """Along each axis, the short way round."""
        gap: Array = np.abs(a - b)
        return np.where(self.space.periodic, np.minimum(gap, 1 - gap), gap)

    def _sweeps(self, x: Array, zoom: float) -> Iterator[Array]:
        for axis in np.flatnonzero(self.shape & ~self.survey.linear):
            count = self.space.levels[axis] or int(np.clip(4 * zoom / self.survey.width[axis], 12, 384))
            count = min(count, 512)
            family = np.repeat(x[None], count, 0)
            family[:, axis] = (np.arange(count) + self.random.uniform(0.05, 0.95, count)) / count
            yield family

    def _harmonics(self, x: Array) -> Iterator[Array]:
        """One frequency, or all of them, at a multiple; the phases and angles drawn again."""
        physical = self.space.physical(x)
        counts = self.hard & ~self.space.periodic & (self.space.physical(0 * x) > 0)
        axes = np.flatnonzero(counts)
        for group in [[axis] for axis in axes] + ([list(axes)] if len(axes) > 1 else []):
            values = np.repeat(physical[None], 12 * len(_HARMONICS), 0)
            values[:, group] *= np.repeat(_HARMONICS, 12)[:, None]
            family = self.space.unit(values)
            family = family[(np.abs(family[:, group] - 0.5) < 0.52).all(1)]
            yield self._redrawn(family, self.hard & ~counts & (self.random.random(family.shape) < 0.6))

    def _redraws(self, x: Array) -> Iterator[Array]:
        axes = np.flatnonzero(self.hard)
        pairs = list(itertools.combinations(axes, 2))
        groups = [np.array(pairs[index]) for index in self.random.permutation(len(pairs))[:_MOST_PAIRS]]
        for _ in range(4 if len(axes) > 2 else 0):
            groups.append(self.random.choice(axes, self.random.integers(3, len(axes) + 1), replace=False))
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
            chosen = self.shape & (self.random.random(family.shape) < np.where(self.space.periodic, 0.7, 0.1))
            chosen[0] = chosen[:, first] = chosen[:, second] = False
            yield self._redrawn(family, chosen)

    def _returns(self, x: Array) -> Iterator[Array]:
        """Some axes back at their starting values, and a few others drawn again."""
        for _ in range(2):
            family = np.repeat(x[None], 128, 0)
            family = np.where(self.shape & (self.random.random(family.shape) < 0.5), self.space.start, family)
            yield self._redrawn(family, self.hard & (self.random.random(family.shape) < 0.15))

    def _redrawn(self, family: Array, chosen: Array) -> Array:
        return np.where(chosen, self.random.random(family.shape), family)


def _families(space: Space, paint: Array) -> tuple[list[Array], list[Array]]:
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
        if len(param.shape) > paint[own[0]]:
            lists[param.shape[0]].append(own.reshape(param.shape[0], -1))
    return [np.concatenate(own, 1) for own in lists.values()], [np.stack(own) for own in kinds.values()]
