"""The status and the figures of a finished fit, from all its pixels and by the loss that was asked for."""

import math
from dataclasses import dataclass, field, replace
from statistics import fmean

import torch
from torch import Tensor

from ..fitting.losses import NAMED
from ..fitting.losses.resemblance import Shortcoming, shortcomings
from ..fitting.problem import Loss, Problem, Solution
from ..fitting.target import Target, area_resize
from ..fitting.verdict import CLOSE, EXACT, LOSS_LIKENESS, Verdict, judge
from .pictures import Comparison, Error, Pictures

STATUSES = ("exact", "likeness", "failed")

# A loss of the user's own may be a network, so it sees a larger target reduced to this many pixels a side.
_LOSS_SIDE = 1448
# A map that has no variance to explain is matched if its error is within two 8-bit levels.
_LEVEL_MATCH = (2 / 255) ** 2
# The share of a map's variance that a likeness explains, where there is no colour to judge by.
_MAP_LIKENESS = 0.25
# Looks are compared at this many pixels a side.
_LOOK_SIDE = 512
# A shortcoming is named if it is at least this share of the worst.
_NOTABLE = 0.7


@dataclass(frozen=True)
class Figures:
    """What a report and fit.json say of the match.

    Attributes:
        mse: Of the colour, or the mean over the maps if there is none.
        explained: The share of the variance, of the map that is matched worst.
        loss: What was minimised, with any penalty.
        loss_name: ``"mse"``, ``"texture"``, ``"perceptual"`` or ``"function"``.
        others: Further measures by name, such as ``"edges"`` or ``"normal_mse"``.
    """

    status: str
    mse: float
    explained: float
    loss: float
    loss_name: str = "mse"
    others: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Judgement:
    """Attributes:
    degraded: The target looks like this very render, after noise, compression or a blur.
    missing: In words, how the picture differs most from the target.
    """

    figures: Figures
    comparison: Comparison
    flat: bool
    degraded: bool
    missing: tuple[str, ...] = ()


def judged(problem: Problem, solution: Solution, pictures: Pictures) -> Judgement:
    comparison = pictures.compare()
    errors = comparison.errors
    varied = [error.explained for error in errors.values() if not error.flat]
    exact = bool(varied) and all(map(_is_matched, errors.values()))
    verdict = _verdict(problem, solution, errors["color"]) if "color" in errors else None
    if verdict is not None and not verdict.flat:
        alike = verdict.status(solution.resembles) != "failed"
    else:
        alike = (
            max(varied, default=0.0) >= _MAP_LIKENESS if solution.resembles is None else solution.resembles
        )

    faults: list[Shortcoming] = []
    if verdict is not None and not verdict.flat and not verdict.degraded and verdict.explained < CLOSE:
        by_statistics = any(name in solution.errors for name in (*NAMED, "texture"))
        if by_statistics or not alike:
            faults = _shortcomings(problem, solution, pictures)
        if by_statistics:
            alike = solution.resembles is not False and faults[0].size < 1

    mean = fmean(error.mse for error in errors.values())
    others = dict(solution.errors)
    if problem.target.maps:
        for name, error in errors.items():
            others |= {f"{name}_mse": error.mse, f"{name}_explained": error.explained}
    name = next((name for name in (*NAMED, "texture") if name in others), "mse")
    loss = others.get(name, mean)
    if callable(function := problem.options.loss):
        name, (loss, share) = "function", _by_function(function, problem, solution, pictures)
        if share is not None:
            others["loss_explained"], alike = share, share >= LOSS_LIKENESS or (alike and share > 0)
    if problem.options.penalty is not None:
        others["penalty"] = float(problem.penalty(problem.space.encode(solution.params)).detach())

    status = "exact" if exact else "likeness" if alike and varied else "failed"
    mse = errors["color"].mse if "color" in errors else mean
    figures = Figures(status, mse, min(varied, default=0.0), loss + others.get("penalty", 0.0), name, others)
    missing = tuple(fault.words for fault in faults[:3] if fault.size >= min(1.0, _NOTABLE * faults[0].size))
    return Judgement(figures, comparison, not varied, verdict is not None and verdict.degraded, missing)


def _shortcomings(problem: Problem, solution: Solution, pictures: Pictures) -> list[Shortcoming]:
    target = problem.target.reduced(_LOOK_SIDE)
    image = (
        pictures.image if target is problem.target else solution.image(problem, target.width, target.height)
    )
    return shortcomings(image[:3], target.image, target.weight)


def _is_matched(error: Error) -> bool:
    return error.mse <= _LEVEL_MATCH if error.flat else error.explained >= EXACT


def _verdict(problem: Problem, solution: Solution, error: Error) -> Verdict:
    """What kind of error is left is told from patches. What those have missed counts as pattern."""
    if error.flat or error.explained >= EXACT:
        return Verdict(error.flat, error.explained, 0.0, 0.0, 0.0, 0.0)
    patches = judge(problem, solution)
    unseen = max(0.0, patches.explained - error.explained)
    shares = {name: getattr(patches, name) - unseen for name in ("denoised", "blurred", "outlines")}
    return replace(patches, flat=False, explained=error.explained, **shares)


def _by_function(
    function: Loss, problem: Problem, solution: Solution, pictures: Pictures
) -> tuple[float, float | None]:
    """The loss, and how far it has come from a blank picture's to the target's own, if those differ."""
    target = problem.target.reduced(_LOSS_SIDE)
    size = target.width, target.height

    def value(image: Tensor) -> float:
        with torch.no_grad():
            return float(function(image, target.rgba()))

    image = solution.image(problem, *size) if pictures.large else pictures.image
    loss = value(area_resize(problem.target.shown(image), *size))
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
