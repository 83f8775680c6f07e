"""Times shaderfit beside torch, torch.compile, JAX, Dr.Jit and the OpenGL driver, and prints Markdown tables.

Every figure is the least of several rounds, in each of which all the engines take a turn. A peer's gradient
must equal ours before it is timed.
"""

import argparse
import ctypes.util
import gc
import multiprocessing
import os
import platform
import statistics
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

# One thread for every engine. These are read at import.
os.environ["LP_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
if newer := ctypes.util.find_library("LLVM-19"):
    os.environ.setdefault("DRJIT_LIBLLVM_PATH", newer)

import numpy as np
import torch

import shaderfit as sf
from harness.peers import PEERS, Step
from harness.timing import components, flat, least, leaves, ours, seconds, smooth_target, table, use_threads
from harness.workloads import LARGE, WORKLOADS, large_sources
from shaderfit.backends import native
from shaderfit.core import library

from .assembly import assembled
from .translation import translated

SIZE = 512


def pulled(shader: sf.Shader, target: torch.Tensor, **options: Any) -> Step:
    """``render``, and ``backward`` of a given cotangent: that of the mean squared error, to be checked."""
    params, size = leaves(shader, str(target.device)), target.shape[-1]
    cotangent = torch.zeros(4, size, size, device=target.device)
    cotangent[:3] = 2 * (shader.render(width=size, device=target.device)[:3] - target) / target.numel()
    return lambda: torch.autograd.grad(shader.render(params, size, **options), [*params.values()], cotangent)


def overheads(shader: sf.Shader, target: torch.Tensor) -> dict[str, Step]:
    """What a call costs apart from its pixels, and what torch's own loss adds to a render."""
    tiny, image = target[:, :16, :16].contiguous(), torch.cat([target, target[:1]]).requires_grad_()
    return {
        "mse at 16²": ours(shader, tiny, edge_gradients=False),
        "torch's loss alone": lambda: torch.autograd.grad(
            torch.nn.functional.mse_loss(image[:3], target), image
        ),
    }


def difference(steps: Mapping[str, Step], label: str) -> float:
    """Of a gradient from that of mse, relative to it."""
    expected = flat(steps["mse"]())
    return float(np.linalg.norm(flat(steps[label]()) - expected) / np.linalg.norm(expected))


def verify(name: str, steps: Mapping[str, Step], labels: Iterable[str]) -> None:
    for label in labels:
        if not (error := difference(steps, label)) < 2e-3:
            sys.exit(f"{name}: the gradient of {label} differs from that of mse by {error:.2g}")


def against_peers(args: argparse.Namespace) -> None:
    times, ratios, firsts, fixed = {}, {}, {}, {}
    target = smooth_target(SIZE, args.device)
    for name in args.work:
        source, port = WORKLOADS[name]
        first = firsts[name] = {}
        for label, edges in (("shaderfit", False), ("with edge terms", True)):
            first[label] = seconds(lambda: ours(sf.Shader(source), target, edge_gradients=edges)())  # noqa: B023
        shader = sf.Shader(source)
        steps = {
            "mse": ours(shader, target, edge_gradients=False),
            "with edge terms": ours(shader, target),
            "render, backward": pulled(shader, target, edge_gradients=False),
            "render, backward, edge terms": pulled(shader, target),
            "render, loss, backward": ours(shader, target, fused=False, edge_gradients=False),
            "torch back end": ours(shader, target, edge_gradients=False, backend="torch"),
            "forward": lambda shader=shader: shader.render(width=SIZE, device=args.device),
            "OpenGL": lambda shader=shader: shader.render_gl(width=SIZE),
        }
        p = components(shader, args.device)
        for peer in args.peers:
            steps[peer] = PEERS[peer](port, p, target)
            first[peer] = seconds(steps[peer])
        verify(name, steps, ("render, backward", "render, loss, backward", "torch back end", *args.peers))
        parts = overheads(shader, target)
        taken = least(steps | parts, args.rounds)
        times[name], fixed[name] = ({label: taken[label] for label in group} for group in (steps, parts))
        best = min(taken[peer] for peer in args.peers)
        ratios[name] = {label: best / taken[label] for label in list(steps)[:5]}
        ratios[name]["forward, against OpenGL"] = taken["OpenGL"] / taken["forward"]
    table(f"Milliseconds at {SIZE}², one thread", times)
    table("Times as fast as the fastest peer", ratios)
    table("Milliseconds outside the shader's arithmetic", fixed)
    table("Seconds for the first call", firsts)


def first_call(source: str, step_of: Callable[[sf.Shader], Step]) -> float:
    """Seconds from the text to the end of a call, with nothing left of an earlier one."""
    gc.collect()
    return seconds(lambda: step_of(sf.Shader(source))())


def in_renders(args: argparse.Namespace) -> None:
    rows, target, tiny = {}, smooth_target(SIZE, args.device), smooth_target(8, args.device)
    ours(sf.load("box"), tiny)()
    for name, source in (
        large_sources(args.folder) | {name: sf.load(name).source for name in library.names()}
    ).items():
        firsts = [
            min(first_call(source, step_of) for _ in range(3))
            for step_of in (
                lambda shader: partial(shader.render, width=8, device=args.device),
                partial(ours, target=tiny),
            )
        ]
        shader = sf.Shader(source)
        steps = {"plain": ours(shader, target, edge_gradients=False), "edges": ours(shader, target)}
        taken = least(steps | {"render": partial(shader.render, width=SIZE, device=args.device)}, args.rounds)
        rows[name] = {
            "render, ms": taken["render"],
            "gradient, in renders": taken["plain"] / taken["render"],
            "with edge terms": taken["edges"] / taken["render"],
            "text to first render, s": firsts[0],
            "to first gradient with edge terms, s": firsts[1],
            "in first renders": firsts[1] / firsts[0],
        }
        del shader, steps
    table(f"mse and its gradient at {SIZE}², one thread", rows)


def large_against_peers(args: argparse.Namespace) -> None:
    target = smooth_target(SIZE, args.device)
    for name, source in large_sources(args.folder).items():
        shader = sf.Shader(source)
        port = translated(shader, p := components(shader, args.device), SIZE)
        # Eager torch's tape would take tens of gigabytes.
        peers = [peer for peer in args.peers if peer != "torch eager"]
        steps = {"mse": ours(shader, target, edge_gradients=False)}
        steps |= {peer: PEERS[peer](port, p, target) for peer in peers}
        first = {label: seconds(step) for label, step in steps.items()}
        taken = least(steps, min(args.rounds, 2))
        fastest = min(peers, key=taken.__getitem__)
        rows = {
            "ms": taken | {"times the fastest peer": taken[fastest] / taken["mse"]},
            "first call, s": first,
        }
        rows["the gradient's difference, %"] = {peer: 100 * difference(steps, peer) for peer in peers}
        table(f"{name} at {SIZE}², one thread, no edge terms", rows)
        verify(name, steps, [fastest])


def ptxas(args: argparse.Namespace) -> None:
    shaders = {name: sf.Shader(source) for name, source in large_sources(args.folder).items()}
    rows = {f"{name}: {kernel}": row for name, shader in shaders.items() for kernel, row in assembled(shader)}
    table("ptxas at its usual optimisation, for sm_90", rows)


def memory(source: str, size: int) -> tuple[float, float]:
    """The GB that a fresh process holds before one call of mse and its gradient, and at its peak."""

    def status(field: str) -> int:
        line = next(
            line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field)
        )
        return int(line.split()[1]) * 1024

    shader = sf.Shader(source)
    ours(shader, smooth_target(64, "cpu"))()
    step = ours(shader, smooth_target(size, "cpu"))
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    step()
    return before / 1e9, status("VmHWM") / 1e9


def two_threads(args: argparse.Namespace) -> None:
    def on_threads(count: int, step: Step) -> Step:
        return lambda: (torch.set_num_threads(count), step())

    rows, target = {}, smooth_target(2 * SIZE, "cpu")
    use_threads(2)
    for name in args.work:
        shader, row = sf.Shader(WORKLOADS[name].source), {}
        for label, edges in (("mse", False), ("with edge terms", True)):
            step = ours(shader, target, edge_gradients=edges)
            taken = least({"one": on_threads(1, step), "two": on_threads(2, step)}, args.rounds)
            row[label] = taken["one"] / taken["two"]
        rows[name] = row
    use_threads(1)
    table(f"Speed on two threads, relative to one, at {2 * SIZE}²", rows)


def sizes(args: argparse.Namespace) -> None:
    rows, large = {}, 8 * SIZE
    targets = {size: smooth_target(size, "cpu") for size in (SIZE, large)}
    for name in args.work:
        shader, row = sf.Shader(WORKLOADS[name].source), {}
        for label, edges in (("time per pixel", False), ("with edge terms", True)):
            small, big = (ours(shader, target, edge_gradients=edges) for target in targets.values())
            row[label] = least({"": big}, 1)[""] / 64 / least({"": small}, args.rounds)[""]
        rows[name] = row
    table(f"mse and its gradient at {large}², relative to {SIZE}²", rows)


def memories(args: argparse.Namespace) -> None:
    rows = {}
    for name, source in large_sources(args.folder).items() if sys.platform == "linux" else ():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows[name] = dict(
                zip(("before", "peak"), pool.submit(memory, source, 8 * SIZE).result(), strict=True)
            )
    table(f"GB of the process for mse and its gradient at {8 * SIZE}², with edge terms", rows)


def adam_steps(shader: sf.Shader, target: torch.Tensor) -> float:
    """Seconds for 500 steps of Adam on ``mse`` with edge terms, going by the best of five."""
    params = leaves(shader, str(target.device))
    optimizer = torch.optim.Adam(params.values(), 1e-4)

    def step() -> None:
        optimizer.zero_grad()
        shader.mse(params, target[:3]).backward()
        optimizer.step()

    return 500 * min(seconds(step) for _ in range(5))


def fits(args: argparse.Namespace) -> None:
    rows = {}
    for name in library.names():
        shader = sf.load(name)
        plain = {key for key, param in shader.params.items() if not param.detail}
        drawn = {key: value for key, value in shader.sample(3, seed=1).items() if key in plain}
        targets = (shader.render(drawn, 256, samples=4).clamp(0, 1) * 255).round().div(255).to(args.device)
        taken = [seconds(lambda: sf.fit(shader, target, device=args.device)) for target in targets]  # noqa: B023
        typical, budget = statistics.median(taken[1:]), adam_steps(shader, targets[0])
        rows[name] = {"first fit": taken[0], "later fits": typical, "500 Adam steps": budget}
    rows["median"] = {
        column: statistics.median(row[column] for row in rows.values()) for column in rows["brick"]
    }
    table("Seconds for a default fit at 256²", rows)

    wall = sf.load("wall")
    large = wall.render({"rows": 11.0, "columns": 4.0}, 8 * SIZE).to(args.device)
    large[:3] += 0.05 * (sf.load("noise").render(width=8 * SIZE)[:1].to(args.device) - 0.5)
    small = torch.nn.functional.avg_pool2d(large, 8)
    sf.fit(wall, small, device=args.device)
    taken = [seconds(lambda: sf.fit(wall, target, device=args.device)) for target in (small, large)]  # noqa: B023
    row = {f"{SIZE}²": taken[0], f"{8 * SIZE}²": taken[1], "ratio": taken[1] / taken[0]}
    table("Seconds to fit a stained wall, which no parameters match exactly", {"wall": row})


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "peers": against_peers,
    "renders": in_renders,
    "large": large_against_peers,
    "ptxas": ptxas,
    "memory": memories,
    "threads": two_threads,
    "sizes": sizes,
    "fits": fits,
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--folder", type=Path, default=LARGE, help="of the large workloads' .frag files")
    for option, choices in (("--parts", PARTS), ("--work", WORKLOADS), ("--peers", PEERS)):
        parser.add_argument(option, nargs="+", choices=choices, default=list(choices))


def main(args: argparse.Namespace) -> None:
    use_threads(1)
    print(f"{platform.machine()}; {native.describe()}; torch {torch.__version__}; device {args.device}")
    for part in args.parts:
        PARTS[part](args)
