"""The last descent on the pixels, placement included, for targets that a shader can match."""

from dataclasses import replace

import numpy as np

from ..model.channels import first_only
from ..model.space import Array
from .edges import Overlay
from .roles import step_sizes
from .scene import Residuals, Scene

# A step for what moves no edge, such as a colour.
_WIDEST_STEP = 0.03
# The placement should do only what the parameters cannot, so a move costs this share of the variance.
_PLACEMENT_STIFFNESS = 0.01
# For each size of step. A descent that needs more, or gains a smaller share, is not near an exact fit.
_ITERATIONS, _LEAST_GAIN = 6, 0.02


def match_pixels(scene: Scene, x: Array, scales: tuple[float, ...]) -> Array:
    """Lower the MSE, with differences over a fraction of a pixel that shrinks by ``scales``."""
    space, shown = scene.space, replace(scene, target=first_only(scene.target))
    moving = ~(space.whole | space.color | space.detail)
    steps = np.minimum(step_sizes(shown, x, moving, Overlay(shown.target, shown.weight, 1)), _WIDEST_STEP)
    stiffness = _PLACEMENT_STIFFNESS * scene.sampling.variance * space.placing
    residuals = Residuals(scene, scene.differences, space.start, stiffness)
    for scale in scales:
        x = residuals.descend(x, ~space.whole, scale * steps, _ITERATIONS, _LEAST_GAIN)
    return x
