"""Gradients against finite differences of a jittered, supersampled OpenGL render."""

import math
import statistics
from typing import NamedTuple

import torch

from shaderfit.backends import opengl
from shaderfit.checks.differences import best_step, jitter, smooth_images, weigh
from shaderfit.checks.parity import explicit

MEDIAN, WORST = 0.02, 0.15
# Gives each quad of pixels a jitter of its own. With one for all, the noise along an upright edge adds up.
SCATTER = """
vec2 sf_scatter() { return fract(floor(gl_FragCoord.xy / 2.0) * mat2(.7549, .5698, .4142, .7321)); }
#define sf_offset (fract(sf_offset + sf_scatter()) - 0.5)
"""


class Row(NamedTuple):
    """One component's relative errors: the reference's ``own``, and that of each of ``methods``."""

    label: str
    own: float
    methods: dict[str, float]

    def beyond(self, method):
        return max(self.methods[method] - self.own, 0.0)


def gl_picture(shader, params, size, offsets):
    arrays = {name: value.numpy() for name, value in params.items()}
    source, uniforms = opengl.inputs(shader.engine.compiled, arrays, size, size)
    before, declaration, after = source.partition("sf_offset;")
    assert declaration
    image = opengl.draw(before + declaration + SCATTER + after, uniforms, size, size, offsets.tolist())
    return torch.from_numpy(image[:3])


def either_side(shader, params, name, index, step, size, offsets):
    """The pictures a step above and below, and the distance between them after rounding."""
    values = [params[name].clone() for _ in range(2)]
    values[0].view(-1)[index] += step
    values[1].view(-1)[index] -= step
    above, below = (gl_picture(shader, params | {name: value}, size, offsets) for value in values)
    return above, below, (values[0] - values[1]).sum().item()


def step_for(shader, params, name, index, size, centre):
    param = shader.params[name]
    extent = 1.0 if param.low is None else param.high - param.low
    step = best_step(
        lambda h: either_side(shader, params, name, index, h, size, jitter(16, 9))[:2], centre, extent
    )
    return step or 0.01 * extent


def reference(shader, params, weights, passes):
    """Two estimates of each component's gradients."""
    size, estimates = weights.shape[-1], {}
    centre = gl_picture(shader, params, size, jitter(16, 9))
    for name in measured(shader):
        for index in range(shader.params[name].size):
            step, pair = step_for(shader, params, name, index, size, centre), []
            for seed, share in enumerate((1.0, 0.6)):
                sides = either_side(shader, params, name, index, step * share, size, jitter(passes, seed))
                pair.append(weigh(sides[0] - sides[1], weights) / sides[2])
            estimates[name, index] = pair
    return estimates


def measured(shader):
    return [name for name, param in shader.params.items() if param.kind == "float" and not param.color]


def gradients(shader, params, weights, **options):
    """By name, (K, size): the gradient under each weight."""
    leaves = {name: params[name].clone().requires_grad_() for name in measured(shader)}
    sums = weigh(shader.render(params | leaves, width=weights.shape[-1], **options)[:3], weights)
    inputs = list(leaves.values())
    rows = [torch.autograd.grad(one, inputs, retain_graph=True, materialize_grads=True) for one in sums]
    return {name: torch.stack([row[index].flatten() for row in rows]) for index, name in enumerate(leaves)}


def compare(shader, params, renderers, size=192, passes=128, probes=12):
    """A row for each component. ``renderers`` maps a method's name to a shader and its render options."""
    params, weights = explicit(shader, params, 0), smooth_images(probes, 3, (size, size), 6, seed=0)
    found = {
        method: gradients(drawn, params, weights, **options) for method, (drawn, options) in renderers.items()
    }
    rows = []
    for (name, index), (first, second) in reference(shader, params, weights, passes).items():
        truth, own = (first + second) / 2, (first - second).norm().item()
        errors = {method: (found[method][name][:, index] - truth).norm().item() for method in found}
        if truth.any() or any(errors.values()):
            scale = max(truth.norm().item(), 1e-12)
            errors = {
                method: math.inf if math.isnan(error) else error / scale for method, error in errors.items()
            }
            rows.append(Row(f"{name}[{index}]" if shader.params[name].shape else name, own / scale, errors))
    return rows


def summary(rows, method):
    errors = [row.beyond(method) for row in rows]
    return statistics.median(errors), max(errors)
