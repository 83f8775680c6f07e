"""Measures how compile time and a gradient grow with a shader, and counts the torch back end's operations."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

import shaderfit as sf
from harness.counting import Counter, gradient

_HEAD = "#version 330 core\nin vec2 uv;\nout vec4 fragColor;\nuniform float k = 0.5; // range(0, 1)\n"


def sines(count: int) -> str:
    lines = (f"v += k * sin({1 + 0.013 * i:.3f} * uv.x + {0.37 * i % 7:.3f} * uv.y);\n" for i in range(count))
    return f"{_HEAD}void main() {{ float v = uv.x * k;\n{''.join(lines)}fragColor = vec4(vec3(v), 1.0); }}"


def array(length: int) -> str:
    color = f"vec4(vec3(uv.x * k + a[int(uv.x * {length}.0)]), 1.0)"
    return f"{_HEAD}uniform float a[{length}];\nvoid main() {{ fragColor = {color}; }}"


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compile_times() -> None:
    print("\n| CPU seconds | From text to a picture | Then the first gradient |\n|---|--:|--:|")
    gradient(sf.Shader(sines(1)), ["k"], 8)()
    sources = {f"{count:,} lines, each with a `sin`": sines(count) for count in (500, 2000)}
    sources |= {f"An array of {length:,} floats": array(length) for length in (4096, 16384)}
    for name, source in sources.items():
        start = time.process_time()
        shader = sf.Shader(source)
        shader.render(width=8)
        first = time.process_time() - start
        print(f"| {name} | {first:.2f} | {cpu_seconds(gradient(shader, list(shader.params), 8)):.2f} |")


def arrays() -> None:
    print("\n| Milliseconds for an array's gradient at 256² | 5 entries | 500 entries | Ratio |")
    print("|---|--:|--:|--:|")
    shaders = [sf.Shader(array(length)) for length in (5, 500)]
    for backend in ("native", "torch"):
        steps = [gradient(shader, ["a"], 256, backend=backend) for shader in shaders]
        short, long = (1000 * min(cpu_seconds(step) for _ in range(10)) for step in steps)
        print(f"| {backend} | {short:.2f} | {long:.2f} | {long / short:.1f} |")


def operations() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(f"\n| The torch back end at 256², on {device} | Operations | Launches: not views | Waits |")
    print("|---|--:|--:|--:|")
    wall, voronoi, options = sf.load("wall"), sf.load("voronoi"), {"backend": "torch", "device": device}
    floats = [name for name, param in wall.params.items() if param.kind == "float"]
    for name, work in {
        "`wall`'s loss and gradient, with edge terms": gradient(wall, floats, 256, **options),
        "A render of `voronoi`": partial(voronoi.render, width=256, **options),
    }.items():
        with Counter() as counted:
            work()
        print(f"| {name} | {counted.operations:,} | {counted.kernels:,} | {counted.waits} |")


def main(options: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    compile_times()
    arrays()
    operations()
