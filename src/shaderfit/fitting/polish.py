"""From the right basin to the right pixels, with the target's own antialiasing."""

import math

import numpy as np

from .lens import mosaic, plaid, visible_box
from .marquardt import Marquardt, Swarm
from .objectives import Pixels
from .space import Space
from .target import Target

# A little more than the error of rounding to 8 bits, which is 1 / (12 × 255²).
ROUNDING = 1.5e-6
SAMPLES = (1, 2, 3, 4)
# A candidate that leaves more of the variance than this is too far off for antialiasing to matter.
_NEAR = 0.35
# But in a picture of no more pixels than this, antialiasing is most of what there is to see.
_FEW = 256


class Polisher:
    """Descends on single pixels of the full-size target."""

    def __init__(self, space: Space, target: Target, descent: Marquardt, random: np.random.Generator) -> None:
        self.space, self.target, self.descent, self.random = space, target, descent, random
        self.box = visible_box(target)
        self.rough = Pixels(space, plaid(target, self.box, None))
        levels = self.rough.lens.image * 255
        # Nothing is gained below the rounding of an 8-bit target, but a float one can be matched closer.
        self.floor = ROUNDING if float((levels - levels.round()).abs().max()) < 1e-3 else 1e-11
        self._exact: dict[int, Pixels] = {}
        self._whole: dict[int, Pixels] = {}

    def exact(self, samples: int) -> Pixels:
        """The error over some rows and columns."""
        if samples not in self._exact:
            self._exact[samples] = Pixels(self.space, plaid(self.target, self.box, samples))
        return self._exact[samples]

    def whole(self, samples: int) -> Pixels:
        """The error over every pixel, or as many as are needed to know it."""
        if samples not in self._whole:
            self._whole[samples] = Pixels(self.space, mosaic(self.target, self.box, samples))
        return self._whole[samples]

    def measure(self, swarm: Swarm) -> tuple[Swarm, int]:
        """One candidate, measured by ``whole`` with the samples that suit it best, and their number."""
        samples = self._samples(swarm)
        return swarm.on(self.whole(samples)), samples

    def run(self, swarm: Swarm) -> tuple[Swarm, int]:
        """Polish one candidate, and return it as ``measure`` does."""
        descent, variance = self.descent, self.rough.lens.variance
        near = _NEAR * variance if self.rough.lens.cells > _FEW else math.inf
        swarm = swarm.on(self.rough)
        if swarm.losses[0] > 2 * near:
            return swarm.on(self.whole(2)), 2
        if self.exact(1).losses(swarm.x)[0] > 0.2 * swarm.losses[0]:
            swarm = descent.run(self.rough, swarm, 10, patience=1, enough=self.floor)
            if swarm.losses[0] > near:
                return swarm.on(self.whole(2)), 2
        samples = self._samples(swarm)
        swarm = self._descend(self.exact(samples), swarm, 12)
        # Other parameters can imitate a blur, so a rival must be given a few steps before it is judged.
        for count in SAMPLES:
            if count != samples and (count == 1 or swarm.losses[0] > self.floor):
                rival = swarm.on(self.exact(count))
                if rival.losses[0] < (0.01 * variance if count == 1 else 0) + 1.5 * swarm.losses[0]:
                    rival = descent.run(self.exact(count), rival, 2, patience=1)
                    if rival.losses[0] < 0.97 * swarm.losses[0]:
                        swarm, samples = self._descend(self.exact(count), rival, 8), count
        return swarm.on(self.whole(samples)), samples

    def insist(self, swarm: Swarm, samples: int) -> tuple[Swarm, int]:
        """Work harder, on other rows and columns, and doubt the antialiasing."""
        best = swarm, samples
        for count in dict.fromkeys((samples, 4, 1)):
            objective = Pixels(self.space, plaid(self.target, self.box, count, 32, self.random))
            start = Swarm(swarm.x, 4 * swarm.steps, objective.losses(swarm.x))
            if count == samples or start.losses[0] < 6 * swarm.losses[0]:
                found = self._descend(objective, start, 24, patience=4).on(self.whole(count))
                if found.losses[0] < best[0].losses[0]:
                    best = found, count
            if best[0].losses[0] <= ROUNDING:
                break
        return best

    def _samples(self, swarm: Swarm) -> int:
        losses = np.array([self.exact(count).losses(swarm.x)[0] for count in SAMPLES])
        return SAMPLES[int(np.argmax(losses <= 1.01 * losses.min()))]

    def _descend(self, objective: Pixels, swarm: Swarm, iterations: int, patience: int = 2) -> Swarm:
        return self.descent.run(
            objective,
            swarm.on(objective),
            iterations,
            patience=patience,
            enough=self.floor,
            shake=self.random,
        )
