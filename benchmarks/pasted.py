"""How often a default fit recovers other people's shaders, and shaders with hundreds of parameters.

    python -m benchmarks pasted                                     all three parts
    python -m benchmarks pasted inline --only plasma --targets 3

The public shaders are downloaded as for the conformance benchmark. Each target is an OpenGL render at
384 × 216. Times are CPU seconds on one thread, with compiling. The exit status is 1 if a goal is missed.
"""

import argparse
import io
import math
import statistics
import time
import zlib
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

import shaderfit as sf
from harness import corpora, public_shaders
from shaderfit.io.images import as_image, to_pil

SIZE, JPEG_QUALITY = (384, 216), 75
# The least deviation of a picture worth fitting, and the least share of its variance that a change alters.
VISIBLE, NOTICEABLE = 0.03, 0.005
# A shader whose sample costs more operations than this takes too long to be measured on a CPU.
MOST_OPERATIONS = 4000
FACTOR = 1.6


@dataclass
class Result:
    name: str
    explained: float
    seconds: float
    status: str
    moved: int = 0
    changed: int = 0
    reproducible: bool = True


def generator(*words):
    return np.random.default_rng(zlib.crc32(" ".join(map(str, words)).encode()))


def shown(image):
    return image[:3].nan_to_num().clamp(0, 1)


def variance(image):
    return float(image.var((1, 2), correction=0).mean())


def explained(image, target):
    return 1 - float((image - target).square().mean()) / max(variance(target), 1e-12)


def measured(name, shader, target, clean, given=None, samples=1):
    """Fit, draw the answer as the target was drawn, and compare it with the picture before it was saved."""
    began = time.process_time()
    fit = sf.fit(shader, target, fixed=given, progress=False)
    seconds = time.process_time() - began
    image = shown(fit.shader.render_gl({**(given or {}), **fit.params}, *SIZE, samples=samples))
    return fit, Result(name, explained(image, clean), seconds, fit.status)


def differing(shader, params):
    """How many numbers differ from the author's. A colour counts as one."""
    return sum(
        not np.allclose(value, shader.params[name].default, rtol=1e-6, atol=0)
        for name, value in params.items()
    )


def variant(shader, random, timed):
    """Three to six numbers changed by up to FACTOR, and a colour if there is one. Each change can be seen."""

    def draw(params):
        return shown(shader.render(params, 64, edge_gradients=False))

    free = {name: p for name, p in shader.params.items() if p.inline and not p.fixed and p.kind == "float"}
    clocks = [name for name in free if name in ("iTime", "iGlobalTime", "TIME")]
    params = {name: random.uniform(0, 10) for name in clocks if timed}
    numbers = [name for name, p in free.items() if not p.shape and p.default]
    colors = [name for name, p in free.items() if p.color and p.shape]
    for names, count in ((numbers, random.integers(3, 7)), (colors, 1)):
        for name in map(str, random.permutation(names)):
            param = free[name]
            value = (
                random.random(param.shape) if param.shape else param.default * FACTOR ** random.uniform(-1, 1)
            )
            if not (param.shape or param.guessed or param.periodic):
                value = min(value, param.high)
            before, after = draw(params), draw(params | {name: value})
            if count and variance(after) > VISIBLE**2 and explained(before, after) < 1 - NOTICEABLE:
                params[name], count = value, count - 1
        if count and names is numbers and sum(name in params for name in numbers) < 3:
            return None
    return params


def inline(arguments):
    """Shadertoy shaders that read no texture, with no edit and no flag."""
    for case in public_shaders.shadertoys():
        if not any(word in case.name for word in arguments.only):
            continue
        try:
            if any(p.kind == "sampler" for p in sf.Shader(case.source).params.values()):
                continue
            shader = sf.Shader(case.source, name=case.name, expose="all")
        except sf.ShaderfitError:
            continue
        if shader.engine.operations > MOST_OPERATIONS:
            continue
        for number in range(arguments.targets):
            truth = variant(shader, generator(case.name, number, arguments.seed), arguments.timed)
            if truth is None:
                continue
            clean, file = shown(shader.render_gl(truth, *SIZE)), io.BytesIO()
            to_pil(clean).save(file, "JPEG", quality=JPEG_QUALITY)
            fit, result = measured(case.name, sf.Shader(case.source, name=case.name), Image.open(file), clean)
            result.moved, result.changed = differing(fit.shader, fit.params), len(truth)
            yield result


def pictures():
    """Two smooth pictures with some detail, for transitions to go between."""
    return [shown(sf.load(name).render({}, 128, samples=2)) for name in ("voronoi", "planks")]


def ranged_shaders():
    """ISF shaders with their own ranges, and transitions with half to double their declared defaults."""
    for case in public_shaders.isf_shaders():
        yield case.name, case.source, {}, {"TIME": public_shaders.TIME}
    for case in public_shaders.transitions():
        ranges = {"progress": (0.15, 0.85)}
        for name, value in case.defaults.items():
            flat = np.ravel(value)
            if flat.dtype != bool and flat.any():
                ranges[name] = (
                    float(min(flat.min() * 2, flat.min() / 2)),
                    float(max(flat.max() * 2, flat.max() / 2)),
                )
        if len(ranges) > 2:
            yield case.name, case.source, ranges, {"ratio": 1.0}


def ranged(arguments):
    """Every parameter that has a range is drawn at random over it, and the target is a PNG."""
    images = pictures()
    for name, source, ranges, given in ranged_shaders():
        if not any(word in name for word in arguments.only):
            continue
        try:
            known = sf.Shader(source).params
            shader = sf.Shader(
                source, name=name, ranges={n: ends for n, ends in ranges.items() if n in known}
            )
        except sf.ShaderfitError:
            continue
        samplers = [key for key, param in known.items() if param.kind == "sampler"]
        given = {key: value for key, value in given.items() if key in known}
        given |= {key: images[index % 2] for index, key in enumerate(samplers)}
        free = [key for key, p in shader.params.items() if p.low is not None and not (p.fixed or p.guessed)]
        if len(free) < 2 or shader.engine.operations > MOST_OPERATIONS:
            continue
        for number in range(arguments.targets):
            drawn = shader.sample(1, int(generator(name, number, arguments.seed).integers(2**31)))
            truth = {key: drawn[key][0] for key in free if key not in given}
            target = to_pil(shown(shader.render_gl(truth | given, *SIZE)))
            clean = as_image(target)[:3]
            if variance(clean) > VISIBLE**2:
                result = measured(name, shader, target, clean, given)[1]
                result.reproducible = explained(shown(shader.render(truth | given, *SIZE)), clean) >= 0.99
                yield result


HEAD = "#version 330 core\nin vec2 uv;\nout vec4 o;\n"
# Each has 300 floats and hard edges. Arrays with no default start with every item in one place.
MANY = {
    "discs": """uniform vec2 centre[50]; // range(0, 1)
        uniform float radius[50]; // range(0.02, 0.08)
        uniform vec3 ink[50]; // color
        void main() {
            vec3 c = vec3(0.1);
            for (int i = 0; i < 50; i++) if (distance(uv, centre[i]) < radius[i]) c = ink[i];
            o = vec4(c, 1.0);
        }""",
    "cells": """uniform vec2 site[60]; // range(0, 1)
        uniform vec3 ink[60]; // color
        void main() {
            float nearest = 9.0; vec3 c = vec3(0.0);
            for (int i = 0; i < 60; i++) {
                float d = dot(uv - site[i], uv - site[i]);
                if (d < nearest) { nearest = d; c = ink[i]; }
            }
            o = vec4(c, 1.0);
        }""",
    "halftone": """uniform vec2 offset[100]; // range(-0.15, 0.15)
        uniform float radius[100]; // range(0.1, 0.35)
        void main() {
            ivec2 cell = ivec2(uv * 10.0); int i = cell.x + 10 * cell.y;
            o = vec4(vec3(step(length(fract(uv * 10.0) - 0.5 - offset[i]), radius[i])), 1.0);
        }""",
    "bars": """uniform float level[75]; // range(0.05, 0.95)
        uniform vec3 ink[75]; // color
        void main() { int i = int(uv.x * 75.0); o = vec4(uv.y < level[i] ? ink[i] : vec3(1.0), 1.0); }""",
}


def many(arguments):
    for name, source in MANY.items():
        for number in range(arguments.targets if any(word in name for word in arguments.only) else 0):
            shader = sf.Shader(HEAD + source, name=name)
            drawn = shader.sample(1, int(generator(name, number, arguments.seed).integers(2**31)))
            target = to_pil(
                shown(shader.render_gl({key: value[0] for key, value in drawn.items()}, *SIZE, samples=2))
            )
            yield measured(name, shader, target, as_image(target)[:3], samples=2)[1]


# For each part: the share of the variance that recovers a target, and the share of targets that must be.
PARTS = {"inline": (inline, 0.98, 0.9), "ranged": (ranged, 0.99, 0.95), "many": (many, 0.99, 1.0)}


def report(part, arguments):
    run, needed, goal = PARTS[part]
    print(f"\n## {part}\n\n| shader | explained | status | CPU s | moved / changed |\n|---|---|---|---|---|")
    results = []
    for result in run(arguments):
        results.append(result)
        counts = f"{result.moved} / {result.changed}" if result.changed else ""
        mark = "" if result.explained >= needed else " MISSED"
        mark += "" if result.reproducible else " (the driver rounds otherwise)"
        cells = result.name, f"{result.explained:.4f}{mark}", result.status, f"{result.seconds:.1f}", counts
        print(f"| {' | '.join(cells)} |")
    if not results:
        return True
    wins, seconds = [r for r in results if r.explained >= needed], [r.seconds for r in results]
    print(f"\nRecovered {len(wins)} of {len(results)}, from {len({r.name for r in results})} shaders.")
    print(f"CPU seconds: median {statistics.median(seconds):.1f}, longest {max(seconds):.1f}.")
    if lost := sum(not r.reproducible and r not in wins for r in results):
        print(f"In {lost} of the misses, the true values miss too: the shader magnifies a driver's rounding.")
    met = len(wins) >= math.ceil(goal * len(results))
    if part != "inline":
        return met and max(seconds) <= (30 if part == "ranged" else 20)
    ratio = statistics.median(r.moved / r.changed for r in results)
    print(f"Numbers moved for each that was changed: median {ratio:.2f}.")
    return met and statistics.median(seconds) <= 10 and ratio <= 2


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", nargs="?", choices=PARTS, help="run this part only")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="use the shaders whose name contains one of these"
    )
    parser.add_argument("--targets", type=int, default=1, help="for each shader")
    parser.add_argument(
        "--timed", action="store_true", help="take inline targets at a random time up to 10 s"
    )
    parser.add_argument("--seed", type=int, default=0, help="draw other targets")


def main(arguments: argparse.Namespace) -> int:
    torch.set_num_threads(1)
    try:
        missed = [
            part for part in ([arguments.part] if arguments.part else PARTS) if not report(part, arguments)
        ]
    except corpora.Unobtainable as reason:
        print(f"Skipped: {reason}")
        return 0
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nEvery goal was met.")
    return int(bool(missed))
