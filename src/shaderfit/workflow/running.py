"""A fit from its request to its result, and what to answer when it is cut short."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import torch

from ..core.channels import CHANNELS
from ..core.errors import ShaderfitError
from ..core.host import ordinary_modes
from ..fitting import arguments
from ..fitting.losses.network import has_network
from ..fitting.maps import settled
from ..fitting.monitor import Monitor, Progress, Stop
from ..fitting.problem import Problem, Solution, starting_values
from ..fitting.reading import drawable, named_maps
from ..fitting.recipes import solve, solve_any
from ..fitting.target import Target
from ..io.interrupts import never_lost
from ..materials import can_refit, fit_material, refit_material
from ..materials.networks import networks_for
from .excerpt import Excerpt
from .judgement import judged
from .report import stopping
from .request import LOST, Request, out_of_range
from .result import STATUSES, Result

# The share of a time budget that is kept for the comparison and the report.
_REPORT_SHARE = 0.1
# Judging and saving a target take about this many times as long as reading it did.
_SAVING_COST = 1.5
# A composed shader has then still to be compiled and drawn, whatever its size.
_MATERIAL_SECONDS = 0.7
# The search keeps this share, however long it took to compile the shader and to read the target.
_LEAST_SHARE = 0.5
# The least time for finding undetermined parameters: enough for a dozen of them.
_EXAMINE_GRACE = 0.3
# The options that leave a fit's goal as it is, so that two answers can be compared.
_EFFORT = ("search", "time", "seed")


def run(
    request: Request,
    callback: Callable[[Progress], Any] | None = None,
    progress: bool | None = None,
    *,
    earlier: Result | None = None,
    spent: float = 0.0,
) -> Result:
    """It goes on from the answer of ``earlier``. ``spent`` seconds of the budget are gone already."""
    device, budget = request.torch_device(), request.options.time or math.inf
    if callback is not None:
        arguments.function("callback", callback)
    # Before the clock starts, since the weights may have to be downloaded.
    network = request.options.method.network
    wants_network = request.is_material if network is None else network
    without_weights = wants_network and not has_network(device)
    if request.is_material and request.options.method.composes and not without_weights:
        networks_for(request.options.loss, device)
    began = time.monotonic() - spent
    with never_lost(), ordinary_modes(device.type):
        reading = time.monotonic()
        request, excerpt, target = _read(request, earlier)
        saving = _SAVING_COST * (time.monotonic() - reading) + _MATERIAL_SECONDS * request.composes
        left = (1 - _REPORT_SHARE) * budget - (time.monotonic() - began) - saving
        seconds = max(left, _LEAST_SHARE * budget)
        monitor, best = Monitor(seconds, callback, progress), None
        ranking: list[tuple[str, float]] = []

        def concluded(problem: Problem, solution: Solution) -> Result:
            stopped = monitor.stopped or ("time" if monitor.hurried else None)
            left = 0.0 if stopped == "interrupt" else began + budget - time.monotonic()
            result = judged(request, excerpt, problem, solution, stopped, left)
            result.allowance = (
                max(left, _REPORT_SHARE * budget, _EXAMINE_GRACE) if stopped != "interrupt" else 0
            )
            if earlier is not None and _is_worse(result, earlier):
                result = _with_answer_of(earlier, result)
            result.trace, result.ranking = monitor.trace, ranking or (earlier.ranking if earlier else [])
            result.history = [step.mse for step in monitor.trace if math.isfinite(step.mse)]
            result.without_weights = without_weights or bool(earlier and earlier.without_weights)
            result.seconds = time.monotonic() - began
            return result

        try:
            try:
                best = _search(request, target, monitor, device, ranking)
            except Stop:
                if monitor.best is None:
                    raise
                best, monitor.stopped = monitor.best, monitor.stopped or "time"
            finally:
                monitor.close()
            return concluded(*best)
        except KeyboardInterrupt:
            if (best := best or monitor.best) is None:
                raise
            monitor.stopped = "interrupt"
            return concluded(*best)


def continued(earlier: Result, values: Mapping[str, Any], **keywords: Any) -> Request:
    """The earlier request, but from ``values``, and with any keywords of ``fit`` in the place of its own."""
    before, fitted = earlier.request, earlier.solution.shader
    for name in before.lost:
        if name not in keywords:
            raise ShaderfitError(LOST[name])
    maps = named_maps(keywords.pop("target")) if "target" in keywords else before.maps
    kept = {**before.options.keywords(), "fixed": before.fixed, "mask": before.mask, "device": before.device}
    if keywords.get("crop") is not None or keywords.get("corners") is not None:
        kept |= {"crop": None, "corners": None}
    shader = keywords.pop("shader", fitted)
    request = Request.of(shader, maps, {**before.samplers, **values}, **kept | keywords)
    files = tuple(path for path in dict.fromkeys([*request.files, *before.files]) if path not in before.own)
    same = getattr(request.shader, "source", None) == getattr(fitted, "source", None)
    return replace(request, files=files, own=before.own, seen=before.seen if same else {})


def assess(request: Request, like: Result | None = None) -> Result:
    """Judge the starting values, which were set by hand, with the placement and lighting of ``like``."""
    with never_lost(), ordinary_modes(request.torch_device().type):
        request, excerpt, target = _read(request, like)
        space, earlier = request.space(), request.options.earlier
        kept = {} if earlier is None else Solution.read(earlier.to_json())
        solution = Solution(space.shader, starting_values(space), math.nan, **kept)
        problem = Problem(target.with_height_scale(solution.height_scale), space, request.options)
        result = judged(request, excerpt, problem, solution, None, math.inf)
    result.notes.append("These values were set by hand.")
    return result


def _read(request: Request, earlier: Result | None) -> tuple[Request, Excerpt, Target]:
    options, shader = request.options, request.shader
    space = None if shader is None else request.space()
    if "color" in request.maps and request.is_material:
        # For any other shader, a file of floats may hold the very values that it drew.
        request = replace(request, maps={**request.maps, "color": request.maps["color"].in_srgb()})
    excerpt = Excerpt.of(request.maps, request.mask, options)
    # The outputs of composed shaders, and of the bundled ones.
    outputs = ("color", *CHANNELS) if request.composes else ("color", "height", "roughness")
    outputs, name = (shader.outputs, shader.name) if shader else (outputs, "the material")
    target, unused = drawable(excerpt.target(options, request.torch_device()), outputs, name)
    if earlier is not None:
        answer = earlier.solution
        if target.size != earlier.problem.target.size:
            answer = replace(answer, placement=None, lighting=None)
        options = replace(options, earlier=answer if options.align else replace(answer, placement=None))
    notes = (*request.notes, *(out_of_range(space) if space else ()), *excerpt.notes, *unused)
    return replace(request, options=options, notes=notes), excerpt, target


def _search(
    request: Request, target: Target, monitor: Monitor, device: torch.device, ranking: list[tuple[str, float]]
) -> tuple[Problem, Solution]:
    if request.composes:
        return fit_material(target, request.options, monitor, device)
    if request.shader is None:
        tried = solve_any(target, request.options, monitor, device)
        ranking += [(problem.shader.name, score) for problem, _, score in tried]
        return settled(*tried[0][:2], monitor)
    problem = Problem(target, request.space(), request.options)
    if can_refit(problem):
        return problem, refit_material(problem, monitor)
    return settled(problem, solve(problem, monitor), monitor)


def _is_worse(new: Result, old: Result) -> bool:
    """Whether a fit that only went on has ended behind where it began, as a short budget can make it."""

    def goal(result: Result) -> tuple[Any, ...]:
        options = {k: v for k, v in result.request.options.keywords().items() if k not in _EFFORT}
        return result.solution.shader, result.request.images, options

    if goal(new) != goal(old) or starting_values(new.problem.space) != old.solution.params:
        return False
    if new.loss_name != old.loss_name:
        ranks = STATUSES.index(new.status), STATUSES.index(old.status)
        return ranks[0] > ranks[1] or (ranks[0] == ranks[1] and new.stopped is not None)
    return not new.loss <= old.loss


def _with_answer_of(old: Result, new: Result) -> Result:
    kept = "Going on found nothing better, so this is the earlier answer."
    notes = [note for note in old.notes if note != kept and note not in stopping(old.stopped)]
    how = {name: getattr(new, name) for name in ("request", "settings", "stopped", "allowance")}
    how["problem"] = replace(new.problem, target=old.problem.target)
    return replace(old, notes=[*stopping(new.stopped), kept, *notes], files={}, **how)
