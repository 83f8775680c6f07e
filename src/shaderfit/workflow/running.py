"""A fit from its arguments to its finding, and what to answer when it is cut short."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..core.errors import ShaderfitError
from ..fitting.arguments import Arguments, check_arguments, plain_values
from ..fitting.model.lighting import Light
from ..fitting.modes import ordinary_modes
from ..fitting.monitor import Monitor, Stop
from ..fitting.problem import Problem, Solution
from ..fitting.reading import drawable, read_target
from ..fitting.recipes import solve, solve_any
from ..fitting.target import Target
from ..io.interrupts import never_lost
from ..io.record import section
from ..materials import can_refit, fit_material, measured, refit_material
from . import report
from .finding import Finding
from .judgement import STATUSES, judged
from .pictures import Pictures
from .request import LOST, Request

# The share of a time budget that is kept for the comparison and the report.
_REPORT_SHARE = 0.1
# The search keeps this share, however long it took to compile the shader and to read the target.
_LEAST_SHARE = 0.5
# The full-size picture may take this many seconds after the time is up, before its antialiasing is reduced.
_PICTURE_GRACE = 1.0
# The least time for finding undetermined parameters: enough for a dozen of them.
_EXAMINE_GRACE = 0.3
_USUAL_SAMPLES = 2
# What an earlier answer was measured against. If a keyword changes one, the two answers cannot be compared.
_GOAL = ("crop", "corners", "align", "alpha", "loss", "penalty", "tileable")

_COMPOSE = (
    "No bundled shader draws this picture exactly. To have one composed for it, run shaderfit material, "
    'or sf.fit("material", target).'
)


def run(
    shader: Any,
    target: Any,
    mask: Any,
    keywords: Mapping[str, Any],
    progress: bool | None = None,
    earlier: Finding | None = None,
) -> Finding:
    """``keywords`` are the rest of those of ``fit``. It goes on from the placement of ``earlier``."""
    began = time.monotonic()
    with never_lost(), ordinary_modes():
        arguments, request, picture = _read(shader, target, mask, keywords, earlier)
        budget = arguments.options.time or math.inf
        seconds = max((1 - _REPORT_SHARE) * budget - (time.monotonic() - began), _LEAST_SHARE * budget)
        monitor = Monitor(seconds, keywords.get("callback"), progress)
        ranking: list[tuple[str, float]] = []

        def concluded() -> Finding:
            stopped = monitor.stopped or ("time" if monitor.hurried else None)
            left = 0.0 if stopped == "interrupt" else began + budget - time.monotonic()
            finding = _conclude(problem, solution, request, arguments, stopped, left)
            if arguments.space is None and not arguments.composed and finding.figures.status != "exact":
                finding.notes.append(_COMPOSE)
            if stopped == "interrupt":
                finding.allowance = 0.0
            elif finding.allowance:
                finding.allowance = max(left, _REPORT_SHARE * budget, _EXAMINE_GRACE)
            finding.trace, finding.ranking = monitor.trace, ranking
            finding.history = [step.mse for step in monitor.trace if math.isfinite(step.mse)]
            finding.seconds = time.monotonic() - began
            return finding

        with ordinary_modes(arguments.device.type):
            best = None
            try:
                try:
                    best = _search(picture, arguments, monitor, ranking)
                except Stop:
                    if monitor.best is None:
                        raise
                    best, monitor.stopped = monitor.best, monitor.stopped or "time"
                finally:
                    monitor.close()
                problem, solution = best
                return concluded()
            except KeyboardInterrupt:
                if (best := best or monitor.best) is None:
                    raise
                (problem, solution), monitor.stopped = best, "interrupt"
                return concluded()


def go_on(earlier: Finding, values: Mapping[str, Any], keywords: Mapping[str, Any]) -> Finding:
    """Fit again from ``values``, with the earlier request but for ``keywords``."""
    request, keywords = earlier.request, dict(keywords)
    for name in request.lost:
        if name not in keywords:
            raise ShaderfitError(LOST[name])
    shader = keywords.pop("shader", earlier.solution.shader)
    target, mask = keywords.pop("target", request.target), keywords.pop("mask", request.mask)
    progress = keywords.pop("progress", None)
    options = dict(request.options)
    if keywords.get("crop") is not None or keywords.get("corners") is not None:
        options |= {"crop": None, "corners": None}
    options |= {"fixed": request.fixed, "device": earlier.problem.space.device, **keywords}
    options["start"] = {**request.samplers, **values}
    finding = run(shader, target, mask, options, progress, earlier)
    finding.ranking = finding.ranking or earlier.ranking
    return _with_answer_of(earlier, finding) if _is_worse(finding, earlier) else finding


def assess(
    shader: Any,
    target: Any,
    params: Mapping[str, Any],
    *,
    like: Finding | None = None,
    fixed: Iterable[str] = (),
    mask: Any = None,
    **keywords: Any,
) -> Finding:
    """Judge values that were set by hand, with the placement, lighting and antialiasing of ``like``."""
    with never_lost(), ordinary_modes():
        keywords |= {"start": params, "fixed": list(fixed)}
        arguments, request, picture = _read(shader, target, mask, keywords, like)
        space, options = arguments.space, arguments.options
        if space is None:
            raise ShaderfitError("values belong to one shader, so name the shader")
        samples = options.samples or _USUAL_SAMPLES
        solution = Solution(
            space.shader, plain_values(space), math.nan, options.placement, options.lighting, samples
        )
        with ordinary_modes(arguments.device.type):
            problem = Problem(picture, space, options)
            finding = _conclude(problem, solution, request, arguments, None, math.inf)
        finding.notes.append("These values were set by hand.")
        return finding


def _read(
    shader: Any, target: Any, mask: Any, keywords: Mapping[str, Any], earlier: Finding | None
) -> tuple[Arguments, Request, Target]:
    arguments = check_arguments(shader, pictures=(target, mask), **keywords)
    own = () if earlier is None else earlier.request.own
    request = Request.of(target, mask, arguments, own)
    picture = read_target(request.maps, request.mask, arguments.device, arguments.options)
    notes = _dropped(arguments, request, picture)
    if arguments.space is not None:
        picture, unused = drawable(picture, arguments.space.shader.outputs, arguments.space.shader.name)
    else:
        # The outputs of the bundled shaders, and of composed ones.
        picture, unused = drawable(picture, ("color", "height", "roughness"), "the material")
    notes += unused
    options = arguments.options
    if earlier is not None:
        request = replace(request, files=tuple(dict.fromkeys([*request.files, *earlier.request.files])))
        solution = earlier.solution
        options = replace(options, samples=solution.samples)
        if picture.size == earlier.problem.target.size:
            placement = None if options.align is None else solution.placement
            options = replace(options, placement=placement, lighting=solution.lighting)
    return replace(arguments, options=options, notes=(*arguments.notes, *notes)), request, picture


def _dropped(arguments: Arguments, request: Request, target: Target) -> list[str]:
    """A note if ``init`` is a fit whose values meant something only with what is now left out."""
    if arguments.init is None:
        return []
    data = arguments.init.data
    settings = section(data, "settings")
    given = {**request.options, "mask": target.weight}
    names = [name for name in ("mask", "crop", "corners") if settings.get(name) and given[name] is None]
    names += [name for name in ("placement", "lighting") if data.get(name)]
    if not names:
        return []
    return [
        f"init took only the values of the earlier fit, and not its {', '.join(names)}. "
        "To go on with all of it, use shaderfit fit --resume DIR, or sf.load_fit(DIR).refine()."
    ]


def _search(
    target: Target, arguments: Arguments, monitor: Monitor, ranking: list[tuple[str, float]]
) -> tuple[Problem, Solution]:
    options, device = arguments.options, arguments.device
    if arguments.composed:
        return fit_material(target, options, monitor, device)
    if arguments.space is None:
        tried = solve_any(target, options, monitor, device)
        ranking += [(problem.shader.name, score) for problem, _, score in tried]
        return tried[0][:2]
    problem = Problem(target, arguments.space, options)
    return problem, (refit_material if can_refit(problem) else solve)(problem, monitor)


def _conclude(
    problem: Problem,
    solution: Solution,
    request: Request,
    arguments: Arguments,
    stopped: str | None,
    seconds: float,
) -> Finding:
    # The light as fit.json holds it, so that a saved fit draws the very same picture.
    light = None if solution.lighting is None else Light(tuple(solution.lighting.to_json().values()))
    solution = replace(solution, preview=None, lighting=light)
    if material := can_refit(problem):
        solution = measured(problem, solution)
    notes = [*arguments.notes, *solution.notes]
    if seconds < math.inf:
        samples = Pictures(problem, solution).affordable_samples(max(seconds, _PICTURE_GRACE))
        if samples < solution.samples:
            notes.append(
                f"To save time, the picture has samples={samples}, though {solution.samples} suits it."
            )
            solution = replace(solution, samples=samples)
    pictures = Pictures(problem, solution)
    judgement = judged(problem, solution, pictures)
    backend = solution.shader.engine.backend(solution.values(problem.space))
    settings = settings_of(problem, arguments.composed or material)
    finding = Finding(problem, solution, request, judgement.figures, settings, backend, stopped=stopped)
    finding.pictures = pictures
    if settings["composed"]:
        finding.undetermined = []  # Statistics never determine a material's hundreds of weights.
    finding.notes = [*report.notes(finding, judgement), *notes]
    return finding


def settings_of(problem: Problem, composed: bool) -> dict[str, Any]:
    space, options = problem.space, problem.options
    start = plain_values(space)
    return {
        "init": {name: start[name] for name in start if name in space.given and name not in space.fixed},
        "fixed": {name: start[name] for name in start if name in space.fixed},
        "search": options.search,
        "loss": options.loss if isinstance(options.loss, str) else "function",
        "mask": problem.target.weight is not None,
        "crop": None if options.crop is None else list(options.crop),
        "corners": None if options.corners is None else [list(corner) for corner in options.corners],
        "alpha": options.alpha,
        "align": options.align,
        "tileable": options.tileable,
        "penalty": options.penalty is not None,
        "time": options.time,
        "device": str(space.device),
        "composed": composed,
    }


def _is_worse(new: Finding, old: Finding) -> bool:
    """Whether a fit that only went on has ended behind where it began, as a short budget can make it."""
    before, after = old.request, new.request
    same = (
        new.solution.shader is old.solution.shader
        and plain_values(new.problem.space) == old.solution.params
        and (dict(before.maps), before.mask, dict(before.samplers))
        == (dict(after.maps), after.mask, dict(after.samplers))
        and all(before.options[name] == after.options[name] for name in _GOAL)
    )
    if not same:
        return False
    ranks = [STATUSES.index(finding.figures.status) for finding in (new, old)]
    if new.figures.loss_name != old.figures.loss_name:
        return ranks[0] > ranks[1] or (ranks[0] == ranks[1] and new.stopped is not None)
    return not new.figures.loss <= old.figures.loss


def _with_answer_of(old: Finding, new: Finding) -> Finding:
    kept = "Going on found nothing better, so this is the earlier answer."
    notes = [note for note in old.notes if note != kept and note not in report.stopping(old.stopped)]
    return replace(
        new,
        solution=old.solution,
        figures=old.figures,
        notes=[*report.stopping(new.stopped), kept, *notes],
        undetermined=old.undetermined,
    )
