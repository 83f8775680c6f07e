"""Strips and specks, which are too thin to have edges or statistics."""

from dataclasses import replace

from ..monitor import Monitor
from ..problem import Problem, Solution
from ..search import fit_pixels
from ..target import Target
from .tiling import snap

_THINNEST = 8


def is_sliver(target: Target) -> bool:
    """Whether the smallest copy that a study uses would be under 8 pixels across."""
    small = target.reduced(96)
    return min(small.width, small.height) < _THINNEST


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
