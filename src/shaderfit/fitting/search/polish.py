"""From the right basin to the right pixels, with the target's own antialiasing."""

import math

import numpy as np

from ..model.sampling import lattice, scanlines, visible_box
from ..model.space import Space
from ..solvers.least_squares import LevenbergMarquardt, Population
from ..target import Target
from .objectives import LumaError, PixelError

# A little more than the error of rounding to 8 bits, which is 1 / (12 × 255²).
ROUNDING = 1.5e-6
SAMPLES = (1, 2, 3, 4)
# A candidate that leaves more of the variance than this is too far off for antialiasing to matter.
_NEAR = 0.35
# But in a picture of no more pixels than this, antialiasing is most of what there is to see.
_FEW = 256
# Another antialiasing gets a few steps if its error is within this factor, and wins if it then falls to this.
_WORTH_A_TRY, _CLEARLY_BETTER = 1.5, 0.97
# Below this share of the variance, what is left of a hard-edged picture is a staircase of single samples.
_STAIR = 0.3


class Polisher:
    """Descends on single pixels of the full-size target."""

    def __init__(
        self, space: Space, target: Target, descent: LevenbergMarquardt, random: np.random.Generator
    ) -> None:
        self.space, self.target, self.descent, self.random = space, target, descent, random
        self.box = visible_box(target)
        # Inline numbers are many, so some would always be found to imitate a JPEG's blur.
        self._error = PixelError if space.sparsity is None else LumaError
        self.rough = self._error(space, scanlines(target, self.box, None))
        levels = self.rough.sampling.image * 255
        # Nothing is gained below the rounding of an 8-bit target, but a float one can be matched closer.
        self.floor = ROUNDING if float((levels - levels.round()).abs().max()) < 1e-3 else 1e-11
        self._exact: dict[int, PixelError] = {}
        self._whole: dict[int, PixelError] = {}

    def exact(self, samples: int) -> PixelError:
        """The error over some rows and columns."""
        if samples not in self._exact:
            self._exact[samples] = self._error(self.space, scanlines(self.target, self.box, samples))
        return self._exact[samples]

    def lines(self, samples: int) -> PixelError:
        """The same, with at most four points in a pixel."""
        return self.exact(samples) if samples <= 2 else self.rough

    def whole(self, samples: int) -> PixelError:
        """The error over every pixel, or as many as are needed to know it."""
        if samples not in self._whole:
            self._whole[samples] = self._error(self.space, lattice(self.target, self.box, samples))
        return self._whole[samples]

    def measure(self, point: Population) -> tuple[Population, int]:
        """One candidate, measured by ``whole`` with the samples that suit it best, and their number."""
        samples = self._samples(point)
        return point.on(self.whole(samples)), samples

    def run(self, point: Population) -> tuple[Population, int]:
        """Polish one candidate, and return it as ``measure`` does."""
        descent, variance = self.descent, self.rough.sampling.variance
        near = _NEAR * variance if self.rough.sampling.cells > _FEW else math.inf
        point = point.on(self.rough)
        # Noise that is hashed from the pixel's position matches at one sample, and is far off at any more.
        if self.exact(1).losses(point.x)[0] > 0.2 * point.losses[0]:
            if point.losses[0] > 2 * near:
                return point.on(self.whole(2)), 2
            point = descent.run(self.rough, point, 10, patience=1, enough=self.floor)
            if point.losses[0] > near:
                return point.on(self.whole(2)), 2
        samples = self._samples(point)
        point = self._descend(self.exact(samples), point, 12)
        # Other parameters can imitate a blur, so a rival must be given a few steps before it is judged.
        for count in (*SAMPLES[1:], 1):
            if count != samples and (count == 1 or point.losses[0] > self.floor):
                rival = point.on(self.exact(count))
                if rival.losses[0] < (0.01 * variance if count == 1 else 0) + _WORTH_A_TRY * point.losses[0]:
                    rival = descent.run(self.exact(count), rival, 2, patience=1)
                    if rival.losses[0] < _CLEARLY_BETTER * point.losses[0]:
                        point, samples = self._descend(self.exact(count), rival, 8), count
        return point.on(self.whole(samples)), samples

    def insist(self, point: Population, samples: int) -> tuple[Population, int]:
        """Work harder, on other rows and columns, and doubt the antialiasing."""
        best = point, samples
        for count in dict.fromkeys((samples, 4, 1)):
            objective = self._error(self.space, scanlines(self.target, self.box, count, 32, self.random))
            start = Population(point.x, 4 * point.steps, objective.losses(point.x))
            if count == samples or start.losses[0] < 6 * point.losses[0]:
                found = self._descend(objective, start, 24, patience=4).on(self.whole(count))
                if found.losses[0] < best[0].losses[0]:
                    best = found, count
            if best[0].losses[0] <= ROUNDING:
                break
        return best

    def _samples(self, point: Population) -> int:
        losses = np.array([self.exact(count).losses(point.x)[0] for count in SAMPLES])
        return SAMPLES[int(np.argmax(losses <= 1.01 * losses.min()))]

    def _descend(
        self, objective: PixelError, point: Population, iterations: int, patience: int = 2
    ) -> Population:
        return self.descent.run(
            objective,
            point.on(objective),
            iterations,
            patience=patience,
            enough=self.floor,
            random=self.random,
            stair=_STAIR * objective.sampling.variance,
        )
