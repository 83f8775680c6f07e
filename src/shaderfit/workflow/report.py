"""A fit in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..core.paramtext import format_value
from ..fitting.doubts import on_bounds
from ..fitting.origin import looks_rendered

if TYPE_CHECKING:
    from .result import Fit

_TOO_BRIGHT = 8.0
_STOPS = {"time": "The time ran out", "callback": "The callback stopped the fit", "interrupt": "Interrupted"}


def closeness(fit: "Fit") -> str:
    """A likeness by statistics may explain none of the pixels, which is no fault of it."""
    explained = f", {fit.explained:.2%} of the variance explained" if fit.explained > 0 else ""
    return f"MSE {fit.mse:.3g}{explained}"


def text(fit: "Fit") -> str:
    lines = [f"{fit.shader.name}: {fit.status}, {closeness(fit)} ({fit.backend} back end)"]
    width = max(map(len, fit.params), default=0)
    space = fit._problem.space
    for name, value in fit.params.items():
        held = "" if len(space.indices(name)) else "  (fixed)"
        lines.append(f"  {name:{width}}  {format_value(value).replace(',', ', ')}{held}")
    if fit.ranking:
        lines.append(
            "Ranking, best first: " + ", ".join(f"{name} {score:.3g}" for name, score in fit.ranking)
        )
    return "\n".join([*lines, *fit.notes])


def notes(fit: "Fit") -> Iterator[str]:
    space, options, verdict = fit._problem.space, fit._problem.options, fit._verdict
    target = fit._problem.target
    unhindered = options.loss in ("auto", "mse") and not (fit.stopped or options.penalty or options.tileable)
    if fit.stopped:
        yield f"{_STOPS[fit.stopped]}; this is the best fit so far."
    if not space.dim:
        yield "Every parameter is fixed, so nothing was fitted."
    if verdict.flat:
        yield "The target is one flat colour, so it says nothing about a pattern."
    elif fit.status == "likeness" and verdict.degraded:
        yield "The pattern matches; what is left looks like noise, blur or compression in the target."
    elif fit.status == "failed" and not fit.stopped:
        advice = (
            "another shader, wider ranges or an init" if options.search else "search=True or a closer init"
        )
        yield f"No parameters were found that make {fit.shader.name} look like the target. Try {advice}."
    elif fit.status == "likeness" and unhindered and looks_rendered(target):
        yield (
            "No parameters were found that match the pixels. If this shader drew the target, try another "
            "seed, narrower ranges or an init."
        )
    if fit.status != "exact" and float(target.image[:, ::8, ::8].mean()) > _TOO_BRIGHT:
        yield "The target's values are far above 1, which is white. Divide floats from 0 to 255 by 255."
    if fit.undetermined:
        listed = ", ".join(fit.undetermined)
        yield f"The target does not determine {listed}: other values give the same picture."
    ends = on_bounds(space, fit._solution.params)
    if ends:
        listed = ", ".join(f"{name} ({end:g})" for name, end in ends.items())
        yield f"On a bound: {listed}. A wider range may fit better."
    unranged = dict.fromkeys(axis.name for axis in space.axes if axis.param.low is None)
    if unranged:
        listed = ", ".join(unranged)
        yield f"Fitted only locally: {listed}. A range, as in `// range(0, 1)`, lets the search cover it."
    unbound = [
        name for name, p in fit.shader.params.items() if p.kind == "sampler" and name not in space.given
    ]
    if unbound:
        yield f"No image was given for {', '.join(unbound)}, so it reads as black; pass one in fixed."
