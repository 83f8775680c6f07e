"""From the right basin to the right pixels, with the target's own antialiasing."""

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

    def run(self, swarm: Swarm) -> tuple[Swarm, int]:
        """Polish one candidate. Returns it, measured by ``whole``, and the samples that suit the target."""
        swarm = self.descent.run(self.rough, swarm.on(self.rough), 10, patience=1, enough=self.floor)
        samples, tried = 2, set()
        while swarm.losses[0] < _NEAR * self.rough.lens.variance:
            losses = np.array([self.exact(count).losses(swarm.x)[0] for count in SAMPLES])
            samples = SAMPLES[int(np.argmax(losses <= 1.01 * losses.min()))]
            if samples in tried:
                break
            tried.add(samples)
            objective = self.exact(samples)
            swarm = self.descent.run(objective, swarm.on(objective), 12, enough=self.floor, shake=self.random)
        return swarm.on(self.whole(samples)), samples

    def insist(self, swarm: Swarm, samples: int) -> tuple[Swarm, int]:
        """Work harder on a candidate that is close but not exact, and doubt its antialiasing."""
        best = swarm, samples
        for count in dict.fromkeys((samples, 4, 1)):
            objective = Pixels(self.space, plaid(self.target, self.box, count, 32, self.random))
            start = Swarm(swarm.x, 4 * swarm.steps, objective.losses(swarm.x))
            if count != samples and start.losses[0] > 6 * swarm.losses[0]:
                continue
            found = self.descent.run(objective, start, 24, patience=5, enough=self.floor, shake=self.random)
            found = found.on(self.whole(count))
            if found.losses[0] < best[0].losses[0]:
                best = found, count
            if best[0].losses[0] <= ROUNDING:
                break
        return best
