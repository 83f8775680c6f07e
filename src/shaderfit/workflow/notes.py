"""What a fit's report says besides its values: why it is no better, and what to try."""

from collections.abc import Iterator

from ..core import library
from ..fitting.losses.resemblance import Shortcoming
from ..fitting.verdict import looks_rendered
from ..shader import Shader
from .pictures import Errors
from .report import stopping
from .result import Result

_TOO_BRIGHT = 8.0
# A shortcoming is named if it is at least this share of the worst.
_NOTABLE = 0.7


def on_the_match(result: Result, flat: bool, degraded: bool, faults: list[Shortcoming]) -> Iterator[str]:
    """``degraded``: the target looks like this very render, after noise, compression or a blur."""
    options, target = result.problem.options, result.problem.target
    stopped, name = result.stopped, result.solution.shader.name
    unhindered = options.loss in ("auto", "mse") and not (stopped or options.penalty or options.tileable)
    yield from stopping(stopped)
    if not result.problem.space.dim:
        yield "Every parameter is fixed, so nothing was fitted."
    if flat:
        yield "The target is one flat colour, so it says nothing about a pattern."
    elif result.status == "likeness" and degraded:
        yield "The pattern matches; what is left looks like noise, blur or compression in the target."
    elif result.status == "failed" and not stopped and not result.composed:
        advice = (
            "another shader, wider ranges or an init" if options.search else "search=True or a closer init"
        )
        yield f"No parameters were found that make {name} look like the target. Try {advice}."
    elif result.status == "likeness" and unhindered and not result.composed and looks_rendered(target):
        yield (
            "No parameters were found that match the pixels. If this shader drew the target, try another "
            "seed, narrower ranges or an init."
        )
    shader = result.solution.shader
    is_own = isinstance(shader, Shader) and name not in library.names() and not result.composed
    unmatched = result.status != "exact" and not (degraded or flat or stopped)
    if is_own and unmatched and not any(param.inline for param in shader.params.values()):
        yield "To fit the numbers written in the code too, use expose='all' (--expose all)."
    missing = [fault.words for fault in faults[:3] if fault.size >= min(1.0, _NOTABLE * faults[0].size)]
    if result.status == "failed" and missing:
        yield f"Beside the target, the fit has {'; '.join(missing)}."
        if result.composed and not stopped:
            yield "A crop or a mask that leaves one even material, with no objects on it, may do better."
    if (share := result.errors.get("loss_explained")) is not None and result.status != "exact":
        yield f"By your loss, the fit is {max(share, 0):.0%} of the way from a blank picture to the target."
    if result.request.shader is None and not result.composed and result.status != "exact":
        yield (
            "No bundled shader draws this picture exactly. To have one composed for it, run shaderfit "
            'material, or sf.fit("material", target).'
        )


def on_the_pictures(result: Result, comparison: Errors) -> Iterator[str]:
    target, request = result.problem.target, result.request
    if result.status != "exact" and float(target.image[:, ::8, ::8].mean()) > _TOO_BRIGHT:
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
    params = result.solution.shader.params
    unbound = [name for name in params if params[name].kind == "sampler" and name not in request.samplers]
    if unbound:
        yield f"No image was given for {', '.join(unbound)}, so it reads as one colour; pass one in fixed."


def on_the_values(result: Result) -> Iterator[str]:
    space, params = result.problem.space, result.solution.shader.params
    # At 0 an amount is off, and there is nothing beyond. A range that was guessed is no bound.
    ends = {
        name: end
        for name, end in result.bounds.items()
        if end != 0 and not params[name].guessed and result.is_reported(name)
    }
    if ends and not result.composed:
        listed = ", ".join(f"{name} ({end:g})" for name, end in ends.items())
        yield f"On a bound: {listed}. A wider range may fit better. To set one: --range NAME=LOW,HIGH."
    unranged = [name for name in params if params[name].low is None and len(space.indices(name))]
    if unranged := list(filter(result.is_reported, unranged)):
        listed = ", ".join(unranged)
        yield f"Fitted only locally: {listed}. A range, as in `// range(0, 1)`, lets the search cover it."
