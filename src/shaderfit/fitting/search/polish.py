"""From the right basin to the right pixels, with the target's own antialiasing."""

import math

import numpy as np

from ..model.sampling import blocks, lattice, scanlines, visible_box
from ..model.space import Space
from ..solvers.least_squares import LevenbergMarquardt, Population
from ..target import Target
from .objectives import BlockError, PixelError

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
# A screenshot was antialiased if more samples leave less than the first share of its variance, and less than
# the second of what one sample leaves. Further off, a blur only hides what is wrong.
_CLOSE, _SMOOTHED = 0.05, 0.75


class Polisher:
    """Descends on single pixels of the full-size target."""

    usual = 2
    _doubted: tuple[int, ...] = (4, 1)

    def __init__(
        self, space: Space, target: Target, descent: LevenbergMarquardt, random: np.random.Generator
    ) -> None:
        self.space, self.target, self.descent, self.random = space, target, descent, random
        self.box = visible_box(target)
        self.rough = self._some(None)
        levels = self.rough.sampling.image * 255
        # Nothing is gained below the rounding of an 8-bit target, but a float one can be matched closer.
        self.floor = ROUNDING if float((levels - levels.round()).abs().max()) < 1e-3 else 1e-11
        self._exact: dict[int, PixelError] = {}
        self._whole: dict[int, PixelError] = {}

    def exact(self, samples: int) -> PixelError:
        """The error over some rows and columns."""
        if samples not in self._exact:
            self._exact[samples] = self._some(samples)
        return self._exact[samples]

    def lines(self, samples: int) -> PixelError:
        """The same, with at most four points in a pixel."""
        return self.exact(samples) if samples <= 2 else self.rough

    def whole(self, samples: int) -> PixelError:
        """The error over every pixel, or as many as are needed to know it."""
        if samples not in self._whole:
            self._whole[samples] = self._all(samples)
        return self._whole[samples]

    def glance(self, point: Population) -> tuple[Population, int]:
        """One candidate, measured by ``whole`` with the usual samples, and their number."""
        return point.on(self.whole(self.usual)), self.usual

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
                return self.glance(point)
            point = descent.run(self.rough, point, 10, patience=1, enough=self.floor)
            if point.losses[0] > near:
                return self.glance(point)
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
        for count in dict.fromkeys((samples, *self._doubted)):
            objective = self._some(count, self.random)
            start = Population(point.x, 4 * point.steps, objective.losses(point.x))
            if count == samples or start.losses[0] < 6 * point.losses[0]:
                found = self._descend(objective, start, 24, patience=4).on(self.whole(count))
                if found.losses[0] < best[0].losses[0]:
                    best = found, count
            if best[0].losses[0] <= ROUNDING:
                break
        return best

    def _some(self, samples: int | None, random: np.random.Generator | None = None) -> PixelError:
        """The error over the usual pixels, or with ``random`` over twice as many others."""
        lines = 16 if random is None else 32
        return PixelError(self.space, scanlines(self.target, self.box, samples, lines, random))

    def _all(self, samples: int) -> PixelError:
        return PixelError(self.space, lattice(self.target, self.box, samples))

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


class ScreenshotPolisher(Polisher):
    """For inline numbers, which are so many that some would always be found to imitate a JPEG's blur.

    A host runs a shader once in each pixel, so more samples are tried only where they plainly suit better.
    """

    usual = 1
    _doubted = ()

    def run(self, point: Population) -> tuple[Population, int]:
        point = self._descend(self.exact(1), point, 16)
        if (samples := self._samples(point)) > 1:
            point = self._descend(self.lines(samples), point, 8)
        return point.on(self.whole(samples)), samples

    def _some(self, samples: int | None, random: np.random.Generator | None = None) -> PixelError:
        side = 80 if random is None else 112
        return BlockError(self.space, blocks(self.target, self.box, samples, side, random))

    def _all(self, samples: int) -> PixelError:
        return BlockError(self.space, blocks(self.target, self.box, samples, 320))

    def _samples(self, point: Population) -> int:
        one, two = (self.exact(count).losses(point.x)[0] for count in (1, 2))
        is_near = two < _CLOSE * self.rough.sampling.variance
        return super()._samples(point) if is_near and two < _SMOOTHED * one else 1
