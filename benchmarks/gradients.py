"""Measures gradients against finite differences of a jittered, supersampled OpenGL render.

The picture is weighted by smooth random images, which gives a vector of gradients for each component of each
parameter. Colours are left out: they are exact by any method, and would flatter the median. The reference is
the mean of two finite differences with different steps and jitter, and its own error is the distance between
them. The table has the errors as measured. Exits with 1 if, for any shader, their median exceeds the
reference's own by over 2%, or their worst by over 15%.

With --sampling, it measures what taking a sample of the crossings adds to the error of a larger picture.
"""

import argparse
import math
import statistics
import sys
from typing import NamedTuple

import gradient_shaders
import torch
from workloads import large_sources

import shaderfit as sf
from shaderfit.backends import opengl
from shaderfit.checks.differences import best_step, jitter, smooth_images, weigh
from shaderfit.checks.parity import explicit
from shaderfit.core import library
from shaderfit.edges.terms import with_edge_gradients

MEDIAN, WORST = 0.02, 0.15
METHODS = {
    "plain autograd": {"edge_gradients": False},
    "soft edges": {"softness": 2.0},
    "edge gradients": {},
    "edge gradients, samples=4": {"samples": 4},
}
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
    rows = [torch.autograd.grad(one, leaves, retain_graph=True, materialize_grads=True) for one in sums]
    return {name: torch.stack([row[name].flatten() for row in rows]) for name in leaves}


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


def parameter_sets(shader, randoms):
    """Random ones, or else one near the defaults, which often put an edge exactly on the border."""
    if randoms:
        drawn = shader.sample(randoms, seed=1)
    else:
        unit = shader.to_unit()
        moves = 0.02 + 0.03 * torch.rand(1, shader.dim, generator=torch.Generator().manual_seed(1))
        drawn = shader.from_unit(unit + torch.where(unit > 0.5, -moves, moves))
    sets = ({name: value[index] for name, value in drawn.items()} for index in range(randoms or 1))
    return [params | gradient_shaders.textures(shader) for params in sets]


def sampling_errors(shader, size=512, draws=8):
    """The gradient of ``mse`` against a picture of nearby parameters, in the unit cube.

    Returns its RMS error relative to the one that follows every crossing, and that of plain autograd.
    """
    start = shader.to_unit(parameter_sets(shader, 0)[0])
    moves = 0.002 * torch.randn(shader.dim, generator=torch.Generator().manual_seed(0))
    target = shader.render(shader.from_unit(start + moves), size)[:3]
    colors = torch.cat([torch.full((p.size,), p.color) for p in shader.params.values() if not p.fixed])

    def gradient(loss, draw=0):
        # The last bits of a colour choose another sample, and change nothing else.
        unit = (start + colors * draw * 2e-7).requires_grad_()
        return torch.autograd.grad(loss(shader.from_unit(unit)), unit)[0]

    def unsampled(params):
        image = with_edge_gradients(
            *shader.engine.bind(shader.engine.pack(params), size, size, 1, "color", "auto")
        )
        return (image[0, :3] - target).square().mean()

    whole = gradient(unsampled)
    sampled = torch.stack(
        [gradient(lambda params: shader.mse(params, target), draw) for draw in range(draws)]
    )
    plain = gradient(lambda params: shader.mse(params, target, edge_gradients=False))
    return (sampled - whole).norm() / math.sqrt(draws) / whole.norm(), (plain - whole).norm() / whole.norm()


def summary(rows, method):
    errors = [row.beyond(method) for row in rows]
    return statistics.median(errors), max(errors)


def line(name, rows):
    columns = [[row.own for row in rows], *([row.methods[method] for row in rows] for method in METHODS)]
    cells = (f"{statistics.median(errors):.1%} / {max(errors):.1%}" for errors in columns)
    return f"| {name} | {len(rows)} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="constructs, bundled shaders or large workloads (default: all)"
    )
    parser.add_argument(
        "--random", type=int, default=0, metavar="N", help="random sets, not one near the defaults"
    )
    parser.add_argument("--passes", type=int, default=128, help="jittered samples in each reference pixel")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--sampling", action="store_true")
    arguments, large = parser.parse_args(), large_sources()
    if arguments.sampling:
        print("| shader | sampled crossings | plain autograd |\n|---|--:|--:|")
        for name in arguments.names or [*large, "weave"]:
            errors = sampling_errors(sf.Shader(large[name]) if name in large else sf.load(name))
            print(f"| {name} | {errors[0]:.1%} | {errors[1]:.1%} |", flush=True)
        return 0
    print(f"{opengl.describe()}; median / worst error\n")
    print(f"| shader | gradients | reference's own | {' | '.join(METHODS)} |\n{'|---' * (3 + len(METHODS))}|")
    groups, misses = {"all constructs": [], "all bundled": [], "all large": []}, []
    for name in arguments.names or dict.fromkeys([*gradient_shaders.EDGES, *library.names(), *large]):
        if name in gradient_shaders.EDGES:
            group, shader = "all constructs", gradient_shaders.shader(name)
        elif name in library.names():
            group, shader = "all bundled", sf.load(name)
        else:
            group, shader = "all large", sf.Shader(large[name])
        renderers = {
            method: (shader, options | {"backend": arguments.backend}) for method, options in METHODS.items()
        }
        sets = parameter_sets(shader, arguments.random)
        rows = [row for params in sets for row in compare(shader, params, renderers, passes=arguments.passes)]
        groups[group] += rows
        print(line(name, rows), flush=True)
        median, worst = summary(rows, "edge gradients")
        if median > MEDIAN or worst > WORST:
            errors = ((row, row.beyond("edge gradients")) for row in rows)
            listed = (f"{row.label} {error:.0%}" for row, error in errors if error > MEDIAN)
            misses.append(f"{name}: {', '.join(listed)}")
    print(*(line(f"**{name}**", rows) for name, rows in groups.items() if rows), sep="\n")
    print(*(f"\nmissed: {miss}" for miss in misses), sep="")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
