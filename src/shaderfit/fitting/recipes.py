"""Which stages a fit of one shader goes through."""

from dataclasses import replace

from .monitor import Monitor, Stop
from .origin import looks_rendered
from .photo import fit_photo
from .pixels import fit_pixels, starting_solution
from .problem import Problem, Solution
from .verdict import CLOSE, EXACT, judge

# A picture narrower than this, in pixels, has no statistics to fit.
_SLIVER = 8
# The effort for a target that looks rendered, where a longer search is likely to be rewarded.
_KEEN = 2.0


def solve(problem: Problem, monitor: Monitor) -> Solution:
    """Fit one shader: by pixels, and then as a photograph if that is asked for or called for."""
    options, first = problem.options, None
    placed = options.align is not None or options.tileable
    rendered = looks_rendered(problem.target)
    if options.loss == "texture":
        monitor.report(problem, starting_solution(problem))
    elif (options.loss != "auto" or min(problem.target.size) < _SLIVER) and not placed:
        return fit_pixels(problem, monitor, _KEEN if rendered else 1.0, _KEEN)
    else:
        with monitor.part(0.0, 0.75 if rendered and not placed else 0.4):
            effort, keen = (0.1, 0.1) if placed else (_KEEN if rendered else 0.3, _KEEN)
            first = fit_pixels(problem, monitor, effort, keen)
        if first is not None and not placed:
            # A penalty leads away from the pixels on purpose, which does not make the target a photograph.
            verdict = judge(problem, first.unpenalised or first)
            settled = not problem.space.dim or (rendered and not options.search)
            # What looks like damage may be blemishes, if the shader can draw them.
            damaged = verdict.degraded and (verdict.denoised >= EXACT or not problem.space.detail.any())
            if verdict.exact or damaged or verdict.flat or settled:
                return first
    with monitor.part(0.4, 1.0):
        second = fit_photo(problem, monitor, first)
        if first is None or placed or not rendered or second.resembles is not False:
            return second
        # Statistics found no likeness either, so the closest pixels are the more useful answer.
        first = replace(first, resembles=judge(problem, first).explained >= CLOSE)
        monitor.report(problem, first)
        return first
    raise Stop
