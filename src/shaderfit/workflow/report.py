"""A fit in words."""

from collections.abc import Iterator
from itertools import groupby

from ..core import library
from ..core.paramtext import format_value
from ..fitting.doubts import on_bounds
from ..fitting.origin import looks_rendered
from ..shader import Shader
from .finding import Finding
from .judgement import Figures, Judgement

_TOO_BRIGHT = 8.0
_STOPS = {"time": "The time ran out", "callback": "The callback stopped the fit", "interrupt": "Interrupted"}
# A longer array is shown by its first values.
_MOST_COMPONENTS = 16


def closeness(figures: Figures) -> str:
    """A likeness by statistics may explain none of the pixels, which is no fault of it."""
    words = [f"MSE {figures.mse:.3g}"]
    if figures.explained > 0:
        words.append(f"{figures.explained:.2%} of the variance explained")
    if figures.loss_name != "mse" or "penalty" in figures.others:
        kind = "" if figures.loss_name in ("mse", "function") else f"{figures.loss_name} "
        words.insert(
            0, f"{kind}loss {figures.loss:.3g}" + " with the penalty" * ("penalty" in figures.others)
        )
    return ", ".join(words)


def text(finding: Finding) -> str:
    figures, name = finding.figures, finding.solution.shader.name
    finding.examine()
    lines = [f"{name}: {figures.status}, {closeness(figures)} ({finding.backend} back end)"]
    lines += [*_values(finding), *_changes(finding)]
    maps = [key.removesuffix("_mse") for key in figures.others if key.endswith("_mse")]
    if maps:
        lines.append(
            "MSE of each map: " + ", ".join(f"{map} {figures.others[f'{map}_mse']:.3g}" for map in maps)
        )
    if finding.ranking:
        scores = ", ".join(f"{name} {score:.3g}" for name, score in finding.ranking)
        lines.append(f"Ranking, best first: {scores}")
    return "\n".join([*lines, *finding.notes])


def _values(finding: Finding) -> Iterator[str]:
    """The declared parameters under their groups, with those of no group first."""
    params, values = finding.solution.shader.params, finding.solution.params
    declared = [name for name in values if not params[name].inline]
    names = [name for name in declared if not params[name].advanced]
    order = list(dict.fromkeys([None, *(params[name].group for name in names)]))
    names.sort(key=lambda name: order.index(params[name].group))
    width = max(map(len, names), default=0)
    for group, members in groupby(names, lambda name: params[name].group):
        if group is not None:
            yield f"{group}:"
        for name in members:
            param, value = params[name], values[name]
            parts = format_value(value).split(",")
            shown = ", ".join(parts[:_MOST_COMPONENTS] + ["..."] * (len(parts) > _MOST_COMPONENTS))
            if param.choices and 0 <= value < len(param.choices):
                shown += f" ({param.choices[value]})"
            held = "" if len(finding.problem.space.indices(name)) else "  (fixed)"
            yield f"  {name:{width}}  {shown}{held}"
    if hidden := len(declared) - len(names):
        yield f"Advanced parameters, which fit.json lists: {hidden}"


def _changes(finding: Finding) -> Iterator[str]:
    count = sum(param.inline for param in finding.solution.shader.params.values())
    if count:
        yield f"Changed {len(finding.changed)} of the {count} numbers in the code" + ":" * bool(
            finding.changed
        )
    rows = [
        (
            "time" if change.line is None else f"line {change.line}",
            change.name,
            f"{change.old} -> {change.new}",
        )
        for change in finding.changed.values()
    ]
    places, names = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    for place, name, change in rows:
        yield f"  {place:{places}}  {name:{names}}  {change}"


def notes(finding: Finding, judgement: Judgement) -> Iterator[str]:
    """All but the note on undetermined parameters, which takes time to write."""
    yield from _on_the_match(finding, judgement)
    yield from _on_the_pictures(finding, judgement)
    yield from _on_the_values(finding)


def stopping(reason: str | None) -> list[str]:
    return [f"{_STOPS[reason]}; this is the best fit so far."] if reason in _STOPS else []


def _on_the_match(finding: Finding, judgement: Judgement) -> Iterator[str]:
    options, target, figures = finding.problem.options, finding.problem.target, finding.figures
    stopped, name = finding.stopped, finding.solution.shader.name
    unhindered = options.loss in ("auto", "mse") and not (stopped or options.penalty or options.tileable)
    yield from stopping(stopped)
    if not finding.problem.space.dim:
        yield "Every parameter is fixed, so nothing was fitted."
    if judgement.flat:
        yield "The target is one flat colour, so it says nothing about a pattern."
    elif figures.status == "likeness" and judgement.degraded:
        yield "The pattern matches; what is left looks like noise, blur or compression in the target."
    elif figures.status == "failed" and not stopped and not finding.settings["composed"]:
        advice = (
            "another shader, wider ranges or an init" if options.search else "search=True or a closer init"
        )
        yield f"No parameters were found that make {name} look like the target. Try {advice}."
    elif (
        figures.status == "likeness"
        and unhindered
        and not finding.settings["composed"]
        and looks_rendered(target)
    ):
        yield (
            "No parameters were found that match the pixels. If this shader drew the target, try another "
            "seed, narrower ranges or an init."
        )
    shader = finding.solution.shader
    is_own = isinstance(shader, Shader) and name not in library.names() and not finding.settings["composed"]
    unmatched = figures.status != "exact" and not (judgement.degraded or judgement.flat or stopped)
    if is_own and unmatched and not any(param.inline for param in shader.params.values()):
        yield "To fit the numbers written in the code too, use expose='all' (--expose all)."
    if figures.status == "failed" and judgement.missing:
        yield f"Beside the target, the fit has {'; '.join(judgement.missing)}."
        if finding.settings["composed"] and not stopped:
            yield "A crop or a mask that leaves one even material, with no objects on it, may do better."
    if (share := figures.others.get("loss_explained")) is not None and figures.status != "exact":
        yield f"By your loss, the fit is {max(share, 0):.0%} of the way from a blank picture to the target."


def _on_the_pictures(finding: Finding, judgement: Judgement) -> Iterator[str]:
    target, request, comparison = finding.problem.target, finding.request, judgement.comparison
    if finding.figures.status != "exact" and float(target.image[:, ::8, ::8].mean()) > _TOO_BRIGHT:
        yield "The target's values are far above 1, which is white. Divide floats from 0 to 255 by 255."
    if "color" in request.maps and request.maps["color"].linear:
        yield (
            "The target is a file of floats, which are usually linear light, and was taken as stored; a "
            "shader's colours are sRGB. For the colours that a viewer shows, encode it to sRGB first: save "
            "it as a PNG, or fit sf.load_image(path) ** (1 / 2.2)."
        )
    if comparison.nan:
        yield (
            f"The shader gives NaN on {100 * comparison.nan:.2g}% of the pixels, which count as black. "
            "Graphics cards differ there; shaderfit check helps to find the cause."
        )
    if comparison.translucent and target.translucent and target.alpha is None:
        yield (
            "The target's alpha only weighted its pixels, and the shader's alpha was not fitted. "
            "To fit it too, use alpha='match' (--alpha match)."
        )
    params = finding.solution.shader.params
    unbound = [name for name in params if params[name].kind == "sampler" and name not in request.samplers]
    if unbound:
        yield f"No image was given for {', '.join(unbound)}, so it reads as one colour; pass one in fixed."


def _on_the_values(finding: Finding) -> Iterator[str]:
    space, params = finding.problem.space, finding.solution.shader.params
    # At 0 an amount is off, and there is nothing beyond. A range that was guessed is no bound.
    ends = {
        name: end
        for name, end in on_bounds(space, finding.solution.params).items()
        if end != 0 and not params[name].guessed and finding.is_reported(name)
    }
    if ends and not finding.settings["composed"]:
        listed = ", ".join(f"{name} ({end:g})" for name, end in ends.items())
        yield f"On a bound: {listed}. A wider range may fit better. To set one: --range NAME=LOW,HIGH."
    unranged = [name for name in params if params[name].low is None and len(space.indices(name))]
    if unranged := list(filter(finding.is_reported, unranged)):
        listed = ", ".join(unranged)
        yield f"Fitted only locally: {listed}. A range, as in `// range(0, 1)`, lets the search cover it."
