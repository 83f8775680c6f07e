"""The one place that gives a fit its status and figures, from all its pixels and by the loss asked for."""

import math
from dataclasses import replace
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from ..fitting.losses import LOSSES, Loss
from ..fitting.problem import Problem, Solution, starting_values
from ..fitting.target import Target
from ..fitting.verdict import EXACT, Verdict, judge
from ..materials import can_refit
from . import notes
from .excerpt import Excerpt
from .likeness import LIKENESS, measure, resemblance
from .pictures import Error, Pictures
from .request import Request
from .result import Result

# The full-size picture may take this many seconds after the time is up, before its antialiasing is reduced.
_PICTURE_GRACE = 1.0
# A loss of the user's own may be a network, so it sees a larger target reduced to this many pixels a side.
_LOSS_SIDE = 1448
# A map that has no variance to explain is matched if its error is within two 8-bit levels.
_LEVEL_MATCH = (2 / 255) ** 2


def judged(
    request: Request,
    excerpt: Excerpt,
    problem: Problem,
    solution: Solution,
    stopped: str | None,
    seconds: float,
) -> Result:
    """``seconds`` are left of the budget."""
    # As fit.json holds it, so that a saved fit draws the very same picture.
    solution = replace(solution, preview=None, **Solution.read(solution.to_json()))
    material, measured = can_refit(problem), None
    # A named loss that was descended with no fit by statistics before it has only itself to be judged by.
    if material or (solution.errors and solution.match is None):
        solution, measured = measure(problem, solution, material)
    more = [*request.notes, *solution.notes]
    pictures = Pictures.within(max(seconds, _PICTURE_GRACE), problem, solution)
    if pictures.stride > 1:
        more.append(
            f"To save time, 1 row in {pictures.stride} was compared, and the saved pictures are small."
        )
    if (samples := pictures.solution.samples) < solution.samples:
        more.append(f"To save time, the picture has samples={samples}, though {solution.samples} suits it.")
    solution, comparison = pictures.solution, pictures.compare()
    errors, others = comparison.errors, dict(solution.errors)
    varied = [error.explained for error in errors.values() if not error.flat]
    mean = fmean(error.mse for error in errors.values())
    name = next((name for name in LOSSES if name in others), "mse")
    loss = others.get(name, mean)

    verdict = _verdict(problem, solution, errors["color"], material) if "color" in errors else None
    alike, faults = resemblance(problem, pictures, verdict, varied, measured)
    for map, error in errors.items() if problem.target.maps else ():
        others |= {f"{map}_mse": error.mse, f"{map}_explained": error.explained}
    if callable(function := problem.options.loss):
        name, (loss, share) = "function", _by_function(function, problem, pictures)
        if share is not None:
            others["loss_explained"], alike = share, share >= LIKENESS or (alike and share > 0)
    if problem.options.penalty is not None:
        others["penalty"] = float(problem.penalty(problem.space.encode(solution.params)).detach())
    status = (
        "exact" if all(_is_matched(one) for one in errors.values()) else "likeness" if alike else "failed"
    )

    result = Result(
        request,
        excerpt,
        problem,
        solution,
        _settings(problem, excerpt.mask is not None, request.composes or material),
        solution.shader.engine.backend(solution.values(problem.space)),
        status if varied else "failed",
        errors["color"].mse if "color" in errors else mean,
        min(varied, default=0.0),
        loss + others.get("penalty", 0.0),
        name,
        others,
        stopped=stopped,
    )
    result.pictures = pictures
    if result.composed:
        result.undetermined = []  # Statistics never determine a material's hundreds of weights.
    result.notes += notes.on_the_match(result, not varied, verdict is not None and verdict.degraded, faults)
    result.notes += [*notes.on_the_pictures(result, comparison), *notes.on_the_values(result), *more]
    return result


def _settings(problem: Problem, masked: bool, composed: bool) -> dict[str, Any]:
    space, options, start = problem.space, problem.options, starting_values(problem.space)
    return {
        "init": {name: start[name] for name in start if name in space.given and name not in space.fixed},
        "fixed": {name: start[name] for name in start if name in space.fixed},
        **options.keywords(),
        "loss": options.loss if isinstance(options.loss, str) else "function",
        "penalty": options.penalty is not None,
        "mask": masked,
        "device": str(space.device),
        "composed": composed,
    }


def _is_matched(error: Error) -> bool:
    return error.mse <= _LEVEL_MATCH if error.flat else error.explained >= EXACT


def _verdict(problem: Problem, solution: Solution, error: Error, material: bool) -> Verdict:
    """What kind of error is left is told from patches. What those have missed counts as pattern."""
    if error.flat or error.explained >= EXACT or material:
        return Verdict(error.flat, error.explained, 0.0, 0.0, 0.0, 0.0)
    patches = judge(problem, solution)
    unseen = max(0.0, patches.explained - error.explained)
    shares = {name: getattr(patches, name) - unseen for name in ("denoised", "blurred", "outlines")}
    return replace(patches, flat=False, explained=error.explained, **shares)


def _by_function(function: Loss, problem: Problem, pictures: Pictures) -> tuple[float, float | None]:
    """The loss, and how far it has come from a blank picture's to the target's own, if those differ."""
    target = problem.target.reduced(_LOSS_SIDE)

    def value(image: Tensor) -> float:
        with torch.no_grad():
            return float(function(image, target.rgba()))

    loss = value(pictures.like(target))
    best = value(_as_render(target, target.image))
    # A loss on the mean colour cannot tell that from the target, and is measured from black instead.
    for blank in (target.mean[:, None, None], torch.zeros_like(target.image)):
        worst = value(_as_render(target, blank))
        if math.isfinite(worst - best) and worst - best > 1e-6 * max(abs(worst), abs(loss)):
            return loss, (worst - loss) / (worst - best) if math.isfinite(loss) else 0.0
    return loss, None


def _as_render(target: Target, color: Tensor) -> Tensor:
    alpha = torch.ones_like(target.image[:1]) if target.alpha is None else target.alpha
    return torch.cat([color.expand_as(target.image), alpha])
