"""The search for counts, angles and whole numbers, by the peaks of the spectrum."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy

from ..model.space import Array
from ..solvers.domain import along, best_of, spread
from .edges import Spectrum
from .roles import Roles
from .scene import Scene

# Blends of the spectrum's six scores. The sums alone can be right about one axis while the rest are wrong.
_WHOLE = np.array([0.2, 0.025, 0.025, 0.025, 0.025, 0.7])
_SUMS = np.array([0.1, 0.2, 0.15, 0.2, 0.2, 0.15])
# The scores that each may propose a rival value: the sums along x, along y and along rings.
_PROPOSING = (3, 4, 1)
# A brief search leaves the defaults only for a start whose cost is this much lower, since they are likelier.
_DEFAULTS_FAVOUR = 0.1
# How far a candidate may trail and still have its other axes scanned. A harmonic has more to gain by that.
_COMPLETION_MARGIN, _HARMONIC_MARGIN = 0.2, 0.35
_HARMONICS = (0.5, 2.0, 3.0)
# In steps of an axis's grid: the reaches of a line search that halves its bracket after a scan, that of one
# after a linked axis has been scanned, and that of the last.
_BRACKETS, _LINKED_BRACKET, _LAST_BRACKET = (0.4, 0.15), (0.35,), (0.2,)
# In the same steps: values this close lie on one peak, for a count and for a linked axis.
_SAME_PEAK, _SAME_LINKED_PEAK = 0.8, 2.0
# Every combination of switches is tried, so only this many are.
_SWITCHES = 2

Candidate = tuple[Array, float]


@dataclass(frozen=True)
class Effort:
    """The width of a beam search, step by step. Time grows in proportion, and wrong layouts become rarer.

    Attributes:
        thorough: Whether to take the steps that only a final answer needs.
        starts: Quasi-random points, from the best of which the counts are scanned.
        rivals: Further peaks along each count that are followed up.
        completed: Leaders whose linked axes and switches are scanned.
        harmonics: Multiples and fractions of the best counts that get the same.
        placed: Candidates that are slid over the picture.
        refined: Those of them that are fitted to finer edges.
        iterations: Of the descent on the statistics.
    """

    thorough: bool
    starts: int
    rivals: int
    completed: int
    harmonics: int
    placed: int
    refined: int
    iterations: int


THOROUGH = Effort(True, starts=64, rivals=2, completed=4, harmonics=4, placed=6, refined=4, iterations=6)
# Enough to rank a shader among the others.
BRIEF = Effort(False, starts=24, rivals=1, completed=2, harmonics=1, placed=2, refined=1, iterations=2)


class PeakSearch:
    """Scans one axis at a time, then follows up each rival value with the axes that go with it."""

    def __init__(
        self,
        scene: Scene,
        spectrum: Spectrum,
        roles: Roles,
        prior: Callable[[Array], Array],
        rng: np.random.Generator,
    ) -> None:
        self._scene, self._spectrum, self._roles, self._prior, self._rng = scene, spectrum, roles, prior, rng

    def cost(self, points: Array, scene: Scene | None = None) -> Array:
        """1 less the agreement of the spectra, in this scene or in another with the same target."""
        if scene is not None:
            return np.asarray(1 - scene.measure(points, self._spectrum.scores).cpu().numpy() @ _WHOLE)
        return np.asarray(self._costs(points) @ _WHOLE)

    def values(self, axis: int) -> Array:
        """What a scan of the axis tries."""
        count = int(self._roles.grid[axis])
        return (np.arange(count) + 0.5) / count if self._roles.whole[axis] else spread(count, self._rng)

    def candidates(self, start: Array, effort: Effort) -> list[Candidate]:
        """Distinct peaks with their costs, best first."""
        roles = self._roles
        leading = roles.sharp | roles.whole
        starts = [start]
        if leading.any():
            points = np.repeat(start[None], effort.starts, 0)
            points[:, leading] = scipy.stats.qmc.Halton(int(leading.sum()), seed=self._rng).random(
                len(points)
            )
            costs = self._costs(points) @ _SUMS
            best = points[np.argsort(costs)]
            starts = (
                [start, *best[:2]]
                if effort.thorough
                else [best_of(self.cost, best[:1], start, self._of(start) - _DEFAULTS_FAVOUR)[0]]
            )
        found = [self._sweep(x, leading, _SUMS) for x in starts]
        x = self._sweep(min(found, key=self._of), roles.linked | roles.shape, _WHOLE)
        rivals = [x, *found]
        # The other axes are likeliest at their defaults, and a wrong count may have led them astray.
        usual = np.where(roles.linked | roles.whole, start, x)
        rivals.append(self._sweep(usual, roles.sharp, _WHOLE) if effort.thorough or roles.linked.any() else x)
        for axis in np.flatnonzero(roles.sharp).tolist():
            x, *others = self._rivals(x, axis, effort.rivals)
            rivals += [x, *others]
        ranked = self.distinct([(x, self._of(x)) for x in rivals])
        close = [x for x, cost in ranked[: effort.completed] if cost < ranked[0][1] + _COMPLETION_MARGIN]
        ranked = self.distinct([*ranked, *(found for x in close for found in self.completions(x))])
        # Every second joint of a pattern is a pattern too, and matches it well.
        harmonics = self.distinct([(x, self._of(x)) for x in self._harmonics(ranked[0][0])])
        close = [x for x, cost in harmonics[: effort.harmonics] if cost < ranked[0][1] + _HARMONIC_MARGIN]
        return self.distinct([*ranked, *(found for x in close for found in self.completions(x))])

    def _costs(self, points: Array) -> Array:
        scores = self._scene.measure(points, self._spectrum.scores).cpu().numpy()
        return np.asarray(1 - np.nan_to_num(scores) + self._prior(points)[:, None])

    def _of(self, x: Array) -> float:
        return float(self.cost(x[None])[0])

    def _sweep(self, x: Array, axes: Array, blend: Array) -> Array:
        for axis in np.flatnonzero(axes).tolist():
            points = along(x, axis, [x[axis], *self.values(axis)])
            x = points[(self._costs(points) @ blend).argmin()]
            if self._roles.sharp[axis]:
                x = self._close_in(x, axis, blend)
        return x

    def _close_in(self, x: Array, axis: int, blend: Array, reaches: tuple[float, ...] = _BRACKETS) -> Array:
        for reach in reaches:
            points = along(x, axis, x[axis] + np.array([0, -reach, reach]) / self._roles.grid[axis])
            x = points[(self._costs(points) @ blend).argmin()]
        return x

    def _harmonics(self, x: Array) -> list[Array]:
        """``x`` with one count halved, doubled or trebled."""
        space, found = self._scene.space, []
        for axis, factor in product(np.flatnonzero(self._roles.sharp).tolist(), _HARMONICS):
            physical = space.physical(x)
            physical[axis] *= factor
            value = space.unit(physical)[axis]
            if 0 <= value <= 1 and not space.periodic[axis]:
                found.append(along(x, axis, [value])[0])
        return found

    def _rivals(self, x: Array, axis: int, count: int) -> list[Array]:
        """The best point along an axis, and then the best by each sum alone."""
        grid = int(self._roles.grid[axis])
        points = along(x, axis, [x[axis], *self.values(axis)])
        costs = self._costs(points)
        order = np.argsort(costs @ _WHOLE)
        picks = [(order[0], _WHOLE), *((costs[:, part].argmin(), np.eye(6)[part]) for part in _PROPOSING)]
        picks += [(index, _WHOLE) for index in order]
        chosen: list[tuple[int, Array]] = []
        for index, blend in picks:
            if all(
                abs(points[index, axis] - points[other, axis]) > 2 * _SAME_PEAK / grid for other, _ in chosen
            ):
                chosen.append((int(index), blend))
        return [self._close_in(points[index], axis, blend) for index, blend in chosen[: count + 1]]

    def completions(self, x: Array) -> list[Candidate]:
        """``x`` with the best of its linked axes, for each setting of a few small whole numbers."""
        roles = self._roles
        switches = np.flatnonzero(roles.switches)[:_SWITCHES]
        leading = roles.linked & (roles.grid == roles.grid[roles.linked].max(initial=0))
        found = []
        for setting in product(*map(self.values, switches.tolist())):
            point = x.copy()
            point[switches] = setting
            point = self._sweep(point, leading, _WHOLE)
            for axis in np.flatnonzero(leading).tolist():
                point = self._close_in(point, axis, _WHOLE, _LINKED_BRACKET)
            found.append((point, self._of(point)))
        x = min(found, key=lambda candidate: candidate[1])[0]
        for axis in np.flatnonzero(roles.sharp).tolist():
            x = self._close_in(x, axis, _WHOLE, _LAST_BRACKET)
        return [*found, (x, self._of(x))]

    def distinct(self, found: list[Candidate]) -> list[Candidate]:
        """Best first, without those that lie on the same peak as a better one."""
        roles = self._roles
        tolerance = np.select(
            [roles.sharp, roles.whole, roles.linked & ~roles.gentle],
            [_SAME_PEAK, 0.5, _SAME_LINKED_PEAK],
            np.inf,
        )
        kept: list[Candidate] = []
        for x, cost in sorted(found, key=lambda item: item[1]):
            if all((np.abs(x - other) * roles.grid > tolerance).any() for other, _ in kept):
                kept.append((x, cost))
        return kept
