"""What each axis does to a shader's picture, learnt from its hints and by probing."""

from dataclasses import dataclass

import numpy as np
import torch

from ..space import Array
from .edges import Overlay, Spectrum
from .scene import Measure, Scene
from .solver import along

# The correlation that a step of one pace loses.
PACE = 0.04
_PROBES = (0.004, 0.016, 0.06, 0.21)


@dataclass(frozen=True, eq=False)
class Roles:
    """Flags over the axes of a scene's points.

    Attributes:
        color: Colours, hinted or not.
        detail: Strengths of random detail.
        whole: Integers and booleans.
        phase: It moves the pattern and leaves its spectrum alone.
        sharp: A small change gives another spectrum, as with a count or an angle.
        linked: It moves peaks of the spectrum more gently, as the shift between courses does.
        shape: Any other float, such as a width.
        turning: A small rotation, or whatever else a tileable fit removes.
        placing: The placement's own axes, of which only shifts may be phases.
        grid: How many values a scan needs so as not to step over a peak of the spectrum.
    """

    color: Array
    detail: Array
    whole: Array
    phase: Array
    sharp: Array
    linked: Array
    shape: Array
    turning: Array
    placing: Array
    grid: Array

    @property
    def switches(self) -> Array:
        """Booleans, and integers with only a few values."""
        return self.whole & (self.grid <= 4)

    @property
    def widths(self) -> Array:
        """The axes that change how a pattern looks and leave it where it is."""
        return np.asarray((self.shape | (self.linked & (self.grid <= 8))) & ~self.turning)


def colour_axes(scene: Scene) -> Array:
    """Hinted colours, and vectors of three that look like colours."""

    def plausible(axis: int) -> bool:
        param = scene.space.axes[axis].param
        if param.shape not in ((3,), (4,)) or param.kind != "float":
            return False
        return (param.low, param.high) == (0, 1) or (
            param.low is None and all(0 <= value <= 1 for value in param.default)
        )

    return scene.flag(scene.space.color | np.array([plausible(i) for i in range(scene.space.dim)], bool))


def plain(scene: Scene, x: Array) -> Array:
    """The point ``x`` with no random detail."""
    space, x = scene.space, x.copy()
    nothing = space.confine(space.unit(np.zeros(space.dim)))
    x[: space.dim] = np.where(space.detail, nothing, x[: space.dim])
    return x


def in_contrast(scene: Scene, x: Array) -> Array:
    """The point ``x``, with its colours spread from dark to light if they are too alike to show edges."""
    space, x = scene.space, x.copy()
    axes = np.flatnonzero(colour_axes(scene))
    names = list(dict.fromkeys(space.axes[i].name for i in axes))
    physical = space.physical(x[: space.dim])
    greys = [physical[space.indices(name)][:3].mean() for name in names]
    if names and (np.ptp(greys) < 0.15 if len(names) > 1 else greys[0] < 0.15):
        for name, grey in zip(names, np.linspace(0.8, 0.2, len(names)), strict=True):
            physical[space.indices(name)[:3]] = grey
        x[axes] = space.unit(physical)[axes]
    return x


def find_roles(scene: Scene, x: Array, spectrum: Spectrum, overlay: Overlay) -> Roles:
    """Probe around ``x``, which should be plain and in contrast."""
    space = scene.space
    color, detail, whole = colour_axes(scene), scene.flag(space.detail), scene.flag(space.whole)
    placing = scene.flag(np.zeros(space.dim, bool), True)
    floats = ~(color | detail | whole | placing)
    counts = scene.flag(np.array([axis.param.repeats is not None for axis in space.axes], bool))
    spectral, spatial = (
        _changes(scene, x, floats, m, (0.05, 0.21)) for m in (spectrum.signature, overlay.signature)
    )
    periodic = scene.flag(space.periodic)
    phase = (
        floats
        & ~counts
        & (spectral.max(1) < 0.03 + np.where(periodic, 0.2, 0.03) * spatial[:, 1])
        & (spatial[:, 1] > np.where(periodic, 0.05, 0.25))
    )
    sensitive = floats & ~phase & (spectral[:, 0] > 0.1)
    # Where a shader marks its counts, another axis must be as telling as they are to join them.
    sharp = floats & counts | sensitive & (spectral[:, 0] > 0.3 if counts.any() else ~periodic)
    linked = floats & ~phase & ~sharp & (sensitive | (spectral[:, 1] > 0.17))
    shape = floats & ~(phase | sharp | linked)
    if phase.sum() < 2:
        phase[space.dim :] = [move in ("right", "up") for move in scene.placer.moves]
    turning = floats & scene.flag(np.array([axis.param.tiled is not None for axis in space.axes], bool))
    side = (scene.target.width * scene.target.height) ** 0.5
    grid = np.select([sharp, sensitive, linked], [round(max(side, 128) / 3), 18, 8], 4)
    grid = np.where(whole, scene.flag(space.levels).clip(max=32), grid)
    return Roles(color, detail & ~whole, whole, phase, sharp, linked, shape, turning, placing, grid)


def paces(scene: Scene, x: Array, axes: Array, overlay: Overlay, longest: float = 0.12) -> Array:
    """For each of the flagged axes, the step that moves edges by about half of the overlay's blur."""
    changes = np.maximum.accumulate(_changes(scene, x, axes, overlay.signature, _PROBES), 1)
    steps = np.full(len(x), 0.05)
    for axis in np.flatnonzero(axes):
        # A change grows with the square of a small step.
        probe = min(int(np.searchsorted(changes[axis], 0.02)), len(_PROBES) - 1)
        steps[axis] = _PROBES[probe] * np.sqrt(PACE / (changes[axis, probe] + 1e-9))
    return steps.clip(2e-4, longest)


def _changes(scene: Scene, x: Array, axes: Array, signature: Measure, steps: tuple[float, ...]) -> Array:
    """``(dim, len(steps))``: 1 less the correlation with the picture at ``x``, for each step."""
    result = np.zeros((len(x), len(steps)))
    if axes.any():
        here = scene.measure(x, signature)[0]
        inwards = np.where(x < 0.5, 1.0, -1.0)
        points = [along(x, i, x[i] + inwards[i] * np.array(steps)) for i in np.flatnonzero(axes).tolist()]
        distances = scene.measure(np.concatenate(points), lambda images: _apart(signature(images), here))
        result[axes] = distances.cpu().numpy().reshape(-1, len(steps))
    return result


def _apart(vectors: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    return (vectors - other).square().sum(-1) / 2
