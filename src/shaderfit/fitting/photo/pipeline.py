"""A whole fit of one shader to a photograph."""

import math
from dataclasses import replace

from ..monitor import Monitor
from ..problem import Match, Problem, Solution
from ..search import fit_pixels
from ..target import Target
from ..verdict import EXACT
from .peaks import THOROUGH
from .straighten import find_tilt
from .study import Study
from .tiling import snap, tiles
from .views import Views

# A fit that leaves less than this share of the variance is worth finishing pixel by pixel.
_NEAR = 0.15
# One that leaves less than this share has found some of the pattern.
_PARTLY = 0.7
# Edges that correlate this well need no advice to align. Below the second, a turn may be what they lack.
_LEVEL, _ASKEW = 0.7, 0.45
# The least perspective and turn that are worth that advice.
_KEYSTONE, _DEGREES = 0.05, 2.0
# A picture narrower than this, in pixels, has no edges or statistics to fit.
SLIVER = 8


def fit_photo(problem: Problem, monitor: Monitor, first: Solution | None = None) -> Solution:
    """Fit layout by edges, and colours and detail by statistics, with ``align`` and ``tileable``.

    ``first`` is the result of a search by pixels, which is built upon if it came near.
    """
    options, target = problem.options, problem.target
    if first is not None and first.mse <= (1 - EXACT) * target.variance and not options.tileable:
        return first
    if is_sliver(target):
        return fit_sliver(problem, monitor)
    views = Views(target, options)
    study = Study(problem, monitor, views)
    if monitor.best is None:
        study.report()
    if first is not None and first.mse <= _NEAR * target.variance and options.align is None:
        study.resume(first.params)
    elif problem.space.inline.any() and options.align is None:
        # An author's own numbers are a better layout than any that a search of so many would find.
        study.resume(first.params if first is not None and first.mse <= _PARTLY * target.variance else {})
    else:
        with monitor.part(0.0, 0.5):
            monitor.stage("layout", 0.0)
            study.find_layout(THOROUGH)
    return complete(study, monitor, first)


def complete(
    study: Study, monitor: Monitor, first: Solution | None = None, sketched: bool = False
) -> Solution:
    """Carry a study on from its layout to its answer."""
    options = study.problem.options
    by_pixels, either = not options.method.statistics, options.method.statistics and options.method.pixels
    with monitor.part(0.5, 0.6):
        unexplained = first is None or options.align is not None
        if by_pixels or (either and study.unexplained() < _NEAR and unexplained):
            monitor.stage("pixels", 0.0)
            by_pixels = study.match_pixels(forced=by_pixels)
    by_pixels = by_pixels or (either and study.unexplained() < 1 - EXACT)
    if not by_pixels and not sketched:
        with monitor.part(0.6, 0.8):
            monitor.stage("appearance", 0.0)
            study.sketch(THOROUGH)
    if options.tileable:
        study = study.tiled()
    with monitor.part(0.8, 1.0):
        monitor.stage("detail", 0.0)
        if not by_pixels:
            study.finish(pin=not options.tileable)
        elif options.tileable:
            study.match_pixels(forced=not either)
    solution = concluded(study, by_pixels)
    monitor.report(study.problem, solution)
    return solution


def concluded(study: Study, by_pixels: bool = False, advise: bool = True) -> Solution:
    """The study's solution, with its match and any advice."""
    solution, problem = study.solution(), study.problem
    notes = _advice(study) if advise else []
    if advise and problem.options.tileable and not tiles(problem.space, solution.params, study.views.aspect):
        notes.append(
            "The result does not tile. Mark the shader's counts with the hint 'repeats', give its rotation "
            "the hint 'tiled(0)', and wrap its hashes; a fixed value may also be in the way."
        )
    if by_pixels or not math.isfinite(study.distance):
        return replace(solution, notes=tuple(notes))
    errors = {"statistics": study.distance, "edges": min(1.0, study.layout.spatial)}
    match = Match(study.distance, study.agreement, study.regular)
    return replace(solution, match=match, errors=errors, notes=tuple(notes))


def _advice(study: Study) -> list[str]:
    align = study.problem.options.align
    if align == "perspective" or study.agreement > _LEVEL or not study.regular:
        return []
    tilt = find_tilt(study.views.target, perspective=True)
    if math.hypot(*tilt.keystone) > _KEYSTONE:
        return [
            "The target looks tilted, as if seen at an angle: try align='perspective' (--align perspective)."
        ]
    if align != "affine" and abs(tilt.degrees) > _DEGREES and study.agreement < _ASKEW:
        return [
            f"The target looks tilted by about {abs(tilt.degrees):.0f}°: try align='affine' (--align affine)."
        ]
    return []


def is_sliver(target: Target) -> bool:
    """Whether the smallest copy that a study uses would be a sliver."""
    small = target.reduced(96)
    return min(small.width, small.height) < SLIVER


def fit_sliver(problem: Problem, monitor: Monitor, effort: float = 1.0) -> Solution:
    """Fit by pixels, and say which options that leaves out."""
    options, (width, height) = problem.options, problem.target.size
    if not options.method.pixels:
        problem = replace(problem, options=replace(options, loss="mse"))
    solution = fit_pixels(problem, monitor, effort)
    if options.tileable:
        held = snap(problem.space, solution.params, width / height, None)
        space = problem.space.holding(held, solution.params | held)
        solution = fit_pixels(replace(problem, space=space), monitor, 0.0)
    if options.method.pixels and options.align is None:
        return solution
    note = f"A target of {width} × {height} is too thin for statistics or align, so it was fitted by pixels."
    return replace(solution, notes=(*solution.notes, note))
