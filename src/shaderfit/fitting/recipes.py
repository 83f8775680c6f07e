"""Which stages a fit of one shader goes through."""

from dataclasses import replace

import torch

from ..checks.hashes import has_sine_hash
from .goal import SIDE, Goal
from .monitor import Monitor, Stop
from .own_loss import minimise
from .photo.choice import Ranking, choose
from .photo.pipeline import SLIVER, fit_photo
from .problem import Options, Problem, Solution
from .search import fit_pixels, starting_solution
from .search.gradients import has_many
from .target import Target
from .verdict import CLOSE, EXACT, is_alike, judge, looks_rendered

# Efforts of the search by pixels: for a target that looks rendered, where a long search is likely to be
# rewarded; for a photograph; and where the pattern is to be placed or tiled afterwards anyway.
_RENDERED, _PHOTOGRAPHED, _PLACED = 2.0, 0.3, 0.1
# The effort where other random values may well be what keeps the pixels from matching.
_HASHED = 1.0

_SINE_NOTE = "The shader hashes with sin, so a screenshot from another GPU has other random values."
_BY_STATISTICS = " The pixels did not match, so it was matched by statistics."


def solve(problem: Problem, monitor: Monitor) -> Solution:
    """Fit one shader, by the loss that was asked for."""
    loss = problem.options.method.function
    hashed = has_sine_hash(problem.shader)
    if loss is None:
        solution = _answers(problem, monitor, hashed)[0]
    else:
        # A faulty function, or a network with no weights, fails now and not after the search.
        Goal(problem, 1, loss).value(problem.space.start)
        offers = [starting_solution(problem)]
        monitor.report(problem, offers[0])
        options = problem.options
        if options.search or options.align is not None or options.tileable:
            found = []
            with monitor.part(0.0, 0.5):
                found = _answers(problem, monitor, hashed)
            assert monitor.best is not None
            offers = (found or [monitor.best[1]]) + ([] if options.tileable else offers)
        solution = minimise(problem, monitor, loss, offers)
    if not hashed:
        return solution
    note = _SINE_NOTE + (_BY_STATISTICS if solution.errors else "")
    return replace(solution, notes=(*solution.notes, note))


def solve_any(target: Target, options: Options, monitor: Monitor, device: torch.device) -> Ranking:
    """Rank the bundled shaders, and let any loss that was asked for finish the best."""
    loss = options.method.function
    if loss is not None:
        picture = target.reduced(SIDE).rgba()
        loss(picture, picture)  # As in ``solve``, a fault shows at once.
    (problem, solution, score), *others = choose(target, options, monitor, device)
    if loss is not None:
        solution = minimise(problem, monitor, loss, [solution])
    return [(problem, solution, score), *others]


def _answers(problem: Problem, monitor: Monitor, hashed: bool) -> list[Solution]:
    """By pixels, and then as a photograph if that is asked for or called for. The better comes first."""
    options, method, space, first = problem.options, problem.options.method, problem.space, None
    placed = options.align is not None or options.tileable
    rendered = looks_rendered(problem.target)
    most = _HASHED if hashed else _RENDERED
    # An earlier answer that was placed or lit was a photograph's, and its pixels will not match now either.
    resumed = (options.placement is not None or options.lighting is not None) and method.statistics
    if not method.pixels or resumed or options.placement is not None:
        monitor.report(problem, starting_solution(problem))
    elif (not method.statistics or min(problem.target.size) < SLIVER) and not placed:
        return [fit_pixels(problem, monitor, _RENDERED if rendered else 1.0, _RENDERED)]
    elif placed:
        with monitor.part(0.0, 0.4):
            first = fit_pixels(problem, monitor, _PLACED, _PLACED)
    elif has_many(space):
        # Statistics cannot tell so many parameters apart.
        return [fit_pixels(problem, monitor, _RENDERED if rendered else 1.0)]
    else:
        # Inline numbers are fitted to screenshots, though compression may hide that they are. So may the
        # pictures that a shader reads.
        reads = any(space.shader.params[name].kind == "sampler" for name in space.given)
        likely = rendered or reads or bool(space.inline.any())
        with monitor.part(0.0, 0.75 if likely else 0.4):
            first = fit_pixels(problem, monitor, most if likely else _PHOTOGRAPHED, most)
        if first is not None and _is_final(problem, first, rendered):
            return [first]
    with monitor.part(0.4, 1.0):
        second = fit_photo(problem, monitor, first)
        if first is None or placed:
            return [second]
        unlike = second.match is not None and not is_alike(problem, second.match)
        if judge(problem, first).explained < CLOSE if hashed else not (rendered and unlike):
            return [second, first]
        # Statistics found no likeness either, so the closest pixels are the more useful answer.
        first = replace(first, match=second.match)
        monitor.report(problem, first)
        return [first, second]
    raise Stop


def _is_final(problem: Problem, solution: Solution, rendered: bool) -> bool:
    """Whether statistics have nothing to add to an answer by pixels."""
    space = problem.space
    # A penalty leads away from the pixels on purpose, which does not make the target a photograph.
    verdict = judge(problem, solution.unpenalised or solution)
    # What looks like damage may be blemishes, if the shader can draw them.
    damaged = verdict.degraded and (verdict.denoised >= EXACT or not space.detail.any())
    settled = not space.dim or (rendered and not problem.options.search)
    near = bool(space.inline.any()) and verdict.explained >= CLOSE
    return verdict.exact or verdict.flat or damaged or settled or near
