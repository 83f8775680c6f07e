"""What each axis does to a shader's picture, learnt from its hints and by probing."""

from dataclasses import dataclass

import numpy as np

from ..model.probing import flags, nudged
from ..model.space import Array, Space
from .edges import Overlay, Spectrum
from .scene import Measure, Scene

# The correlation that one difference step should lose: enough to rise above the noise of a single picture.
STEP_LOSS = 0.04
# A phase changes the spectrum by less than the first of these, and the edges by more than the second.
_SAME_SPECTRUM, _MOVED_EDGES = 0.03, 0.25
# What a short step changes of the spectrum, for an axis that needs a fine scan and for one like a count.
_SENSITIVE, _LIKE_A_COUNT = 0.1, 0.3
# A long step of a width changes the spectrum by less than this.
_LINKED = 0.17
# Colours whose greys lie closer than this draw edges too faint to probe.
_CONTRAST = 0.15
# The short and the long step of a probe, and those from which a difference step is read. None is a simple
# fraction, which could move a pattern onto itself.
_SHORT_AND_LONG, _PROBES = (0.05, 0.21), (0.004, 0.016, 0.06, 0.21)
# Moving a pattern changes its windowed spectrum by up to this share of what it changes its edges. An axis
# that is hinted as periodic is very likely a phase, so it is allowed more, and need move the edges less.
_LEAKAGE, _PERIODIC_LEAKAGE, _PERIODIC_MOVED_EDGES = 0.03, 0.2, 0.05
# The values in a scan: of a count, one for this many pixels of the side, which is about a peak's width; of
# a sensitive axis, of a gentle one, of a width, and at most of a whole number.
_PIXELS_PER_VALUE, _SENSITIVE_GRID, _GENTLE_GRID, _SHAPE_GRID, _WHOLE_GRID = 3, 18, 8, 4, 32
# A whole number with no more values than this is a switch between kinds of pattern, and not a count.
_SWITCH_LEVELS = 4
# A difference step lies between these: float32 cannot resolve less, and more would leave the basin.
_SHORTEST_STEP, _LONGEST_STEP = 2e-4, 0.12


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
        return self.whole & (self.grid <= _SWITCH_LEVELS)

    @property
    def gentle(self) -> Array:
        """The linked axes that only a long step shows in the spectrum."""
        return self.linked & (self.grid <= _GENTLE_GRID)

    @property
    def moving(self) -> Array:
        """The axes that move edges."""
        return np.asarray(self.phase | self.sharp | self.linked | self.shape | self.placing)

    @property
    def widths(self) -> Array:
        """The axes that change how a pattern looks and leave it where it is."""
        return np.asarray((self.shape | self.gentle) & ~self.turning)

    def appearance(self, pinned: bool) -> Array:
        """The axes that statistics may move. Scales are among them unless the edges have settled those."""
        free = self.color | self.detail | self.widths
        return np.asarray(free if pinned else free | self.linked | self.sharp)


def plain(space: Space, x: Array) -> Array:
    """The point ``x`` with no random detail."""
    return np.where(space.detail, space.confine(space.unit(np.zeros(space.dim))), x)


def in_contrast(space: Space, x: Array, colors: list[Array]) -> Array:
    """The point ``x``, with its colours spread from dark to light if they are too alike to show edges."""
    physical = space.physical(x)
    greys = [physical[axes].mean() for axes in colors]
    if not colors or (np.ptp(greys) if len(colors) > 1 else greys[0]) >= _CONTRAST:
        return x
    for axes, grey in zip(colors, np.linspace(0.8, 0.2, len(colors)), strict=True):
        physical[axes] = grey
    return np.where(flags(space, colors), space.unit(physical), x)


def find_roles(scene: Scene, x: Array, colors: list[Array], spectrum: Spectrum, overlay: Overlay) -> Roles:
    """Probe around ``x``, which should be plain and in contrast.

    Each axis takes a short and a long step, and its role follows from how much of the correlation the
    spectrum and the edges lose by each.
    """
    space = scene.space
    color, whole, periodic = flags(space, colors) | space.color, space.whole, space.periodic
    floats = ~(color | space.detail | whole | space.placing)
    counts = np.array([axis.param.repeats is not None for axis in space.axes], bool)
    spectral, spatial = (
        _changes(scene, x, floats, m, _SHORT_AND_LONG) for m in (spectrum.signature, overlay.signature)
    )
    phase = (
        floats
        & ~counts
        & (spectral.max(1) < _SAME_SPECTRUM + np.where(periodic, _PERIODIC_LEAKAGE, _LEAKAGE) * spatial[:, 1])
        & (spatial[:, 1] > np.where(periodic, _PERIODIC_MOVED_EDGES, _MOVED_EDGES))
    )
    sensitive = floats & ~phase & (spectral[:, 0] > _SENSITIVE)
    # Where a shader marks its counts, another axis must be as telling as they are to join them.
    sharp = floats & counts | sensitive & (spectral[:, 0] > _LIKE_A_COUNT if counts.any() else ~periodic)
    linked = floats & ~phase & ~sharp & (sensitive | (spectral[:, 1] > _LINKED))
    shape = floats & ~(phase | sharp | linked)
    if phase.sum() < 2:
        phase[space.placing] = [move in ("right", "up") for move in space.placer.moves]
    turning = floats & np.array([axis.param.tiled is not None for axis in space.axes], bool)
    side = (scene.target.width * scene.target.height) ** 0.5
    finest = round(max(side, 128) / _PIXELS_PER_VALUE)
    grid = np.select([sharp, sensitive, linked], [finest, _SENSITIVE_GRID, _GENTLE_GRID], _SHAPE_GRID)
    grid = np.where(whole, space.levels.clip(max=_WHOLE_GRID), grid)
    return Roles(
        color, space.detail & ~whole, whole, phase, sharp, linked, shape, turning, space.placing, grid
    )


def step_sizes(
    scene: Scene, x: Array, axes: Array, overlay: Overlay, longest: float = _LONGEST_STEP
) -> Array:
    """For each of the flagged axes, the step that moves edges by about half of the overlay's blur."""
    changes = np.maximum.accumulate(_changes(scene, x, axes, overlay.signature, _PROBES), 1)
    steps = np.full(len(x), 0.05)
    for axis in np.flatnonzero(axes):
        # A change grows with the square of a small step.
        probe = min(int(np.searchsorted(changes[axis], STEP_LOSS / 2)), len(_PROBES) - 1)
        steps[axis] = _PROBES[probe] * np.sqrt(STEP_LOSS / (changes[axis, probe] + 1e-9))
    return steps.clip(_SHORTEST_STEP, longest)


def _changes(scene: Scene, x: Array, axes: Array, signature: Measure, steps: tuple[float, ...]) -> Array:
    """``(dim, len(steps))``: 1 less the correlation with the picture at ``x``, for each step."""
    result = np.zeros((len(x), len(steps)))
    if axes.any():
        here, points = scene.measure(x, signature)[0], nudged(x, np.flatnonzero(axes), np.array(steps))
        gaps = scene.measure(
            points.reshape(-1, len(x)), lambda shown: (signature(shown) - here).square().sum(-1)
        )
        result[axes] = np.nan_to_num(gaps.cpu().numpy().reshape(-1, len(steps))) / 2
    return result
