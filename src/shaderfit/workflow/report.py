"""A fit in words, and as HTML for a notebook."""

from collections.abc import Iterator
from html import escape

from torch import Tensor

from ..core.paramtext import format_value
from ..io.images.thumbnails import reduced
from ..shader.controls import sections
from ..shader.display import SIDE, block, figure, muted, value_tables
from .result import Result

_STOPS = {"time": "The time ran out", "callback": "The callback stopped the fit", "interrupt": "Interrupted"}
# A longer array is shown by its first values.
_MOST_COMPONENTS = 16


def closeness(result: Result) -> str:
    """A likeness by statistics may explain none of the pixels, which is no fault of it."""
    words = [f"MSE {result.mse:.3g}"]
    if result.explained > 0:
        words.append(f"{result.explained:.2%} of the variance explained")
    if result.loss_name != "mse" or "penalty" in result.errors:
        kind = "" if result.loss_name in ("mse", "function") else f"{result.loss_name} "
        words.insert(0, f"{kind}loss {result.loss:.3g}" + " with the penalty" * ("penalty" in result.errors))
    return ", ".join(words)


def text(result: Result) -> str:
    name = result.solution.shader.name
    result.examine()
    lines = [f"{name}: {result.status}, {closeness(result)} ({result.backend} back end)"]
    lines += [*_values(result), *_changes(result)]
    maps = [key.removesuffix("_mse") for key in result.errors if key.endswith("_mse")]
    if maps:
        lines.append(
            "MSE of each map: " + ", ".join(f"{map} {result.errors[f'{map}_mse']:.3g}" for map in maps)
        )
    if result.ranking:
        scores = ", ".join(f"{name} {score:.3g}" for name, score in result.ranking)
        lines.append(f"Ranking, best first: {scores}")
    return "\n".join([*lines, *result.notes])


def _values(result: Result) -> Iterator[str]:
    """The declared parameters under their groups, with those of no group first."""
    params, values = result.solution.shader.params, result.solution.params
    declared = {name: params[name] for name in values if not params[name].inline}
    groups = {group: names for (group, advanced), names in sections(declared).items() if not advanced}
    names = [name for members in groups.values() for name in members]
    width = max(map(len, names), default=0)
    for group, members in groups.items():
        if group is not None:
            yield f"{group}:"
        for name in members:
            param, value = params[name], values[name]
            parts = format_value(value).split(",")
            shown = ", ".join(parts[:_MOST_COMPONENTS] + ["..."] * (len(parts) > _MOST_COMPONENTS))
            if param.choices and 0 <= value < len(param.choices):
                shown += f" ({param.choices[value]})"
            held = "" if len(result.problem.space.indices(name)) else "  (fixed)"
            yield f"  {name:{width}}  {shown}{held}"
    if hidden := len(declared) - len(names):
        yield f"Advanced parameters, which fit.json lists: {hidden}"


def _changes(result: Result) -> Iterator[str]:
    count = sum(param.inline for param in result.solution.shader.params.values())
    if count:
        yield f"Changed {len(result.changed)} of the {count} numbers in the code" + ":" * bool(result.changed)
    rows = [
        (
            "time" if change.line is None else f"line {change.line}",
            change.name,
            f"{change.old} -> {change.new}",
        )
        for change in result.changed.values()
    ]
    places, names = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    for place, name, change in rows:
        yield f"  {place:{places}}  {name:{names}}  {change}"


def stopping(reason: str | None) -> list[str]:
    return [f"{_STOPS[reason]}; this is the best fit so far."] if reason in _STOPS else []


def html(fit: Result) -> str:
    image = reduced(fit.pictures.image, 2 * SIDE)
    pictures = [figure(image, "fit")]
    if fit.excerpt is not None:
        target = reduced(fit.target.rgba(), 2 * SIDE)
        pictures = [figure(target, "target"), *pictures, figure(_difference(target, image), "difference")]
    fit.examine()
    values = {name: value for name, value in fit.solution.params.items() if fit.is_reported(name)}
    headline = f"<b>{escape(fit.solution.shader.name)}</b>: {escape(fit.status)}, MSE {fit.mse:.3g}"
    notes = "".join(f"<div>{muted(note)}</div>" for note in fit.notes)
    return f"<div>{headline}{notes}{block(*pictures)}{value_tables(fit.solution.shader.params, values)}</div>"


def _difference(first: Tensor, second: Tensor) -> Tensor:
    return (first[:3] - second[:3]).abs() * first[3:].clamp(0, 1)
