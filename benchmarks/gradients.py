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

import torch

import shaderfit as sf
from harness import gradient_shaders
from harness.reference_gradients import MEDIAN, WORST, compare, summary
from harness.workloads import large_sources
from shaderfit.backends import opengl
from shaderfit.core import library
from shaderfit.edges.terms import with_edge_gradients

METHODS = {
    "plain autograd": {"edge_gradients": False},
    "soft edges": {"softness": 2.0},
    "edge gradients": {},
    "edge gradients, samples=4": {"samples": 4},
}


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


def line(name, rows):
    columns = [[row.own for row in rows], *([row.methods[method] for row in rows] for method in METHODS)]
    cells = (f"{statistics.median(errors):.1%} / {max(errors):.1%}" for errors in columns)
    return f"| {name} | {len(rows)} | {' | '.join(cells)} |"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", help="constructs, bundled shaders or large workloads (default: all)"
    )
    parser.add_argument(
        "--random", type=int, default=0, metavar="N", help="random sets, not one near the defaults"
    )
    parser.add_argument("--passes", type=int, default=128, help="jittered samples in each reference pixel")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--sampling", action="store_true")


def main(arguments: argparse.Namespace) -> int:
    large = large_sources()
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
