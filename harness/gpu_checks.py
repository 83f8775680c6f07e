"""Checks of a GPU's kernels and its OpenGL against the native back end: parity, gradients, fits and speed."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import shaderfit as sf
from harness import ROOT
from harness.counting import Counter
from harness.peers import PEERS
from harness.timing import components, flat, least, ours, seconds, smooth_target
from harness.workloads import LARGE, WORKLOADS
from shaderfit.backends import cuda
from shaderfit.backends.opengl import describe
from shaderfit.core import library

# How many times as fast as each peer the loss and its gradient should be.
SPEEDUPS = {"torch eager": 20.0, "torch.compile": 1.0}
_FITTED, _SAMPLES = "brick", 12


class Row(NamedTuple):
    check: str
    found: str
    target: str
    passed: bool


class Setup(NamedTuple):
    device: torch.device
    shaders: Sequence[str] = library.names()
    large: Sequence[Path] = tuple(sorted(LARGE.glob("*.frag")))
    work: Sequence[str] = tuple(WORKLOADS)
    peers: Sequence[str] = tuple(SPEEDUPS)
    size: int = 2048  # For speed. The other checks are at an eighth of it.


def first_use(setup: Setup) -> Iterator[Row]:
    yield Row("The check on first use", cuda.describe(setup.device), "", True)


def parity(setup: Setup) -> Iterator[Row]:
    for shader in map(sf.load, (*setup.shaders, *setup.large)):
        name = shader.name
        found, expected = (
            shader.render(shader.sample(3), setup.size // 8, **options).cpu()
            for options in ({"device": setup.device, "backend": "cuda"}, {"backend": "native"})
        )
        share = ((found - expected).abs().amax(1) < 1 / 255).float().mean().item()
        yield Row(f"`{name}`: pixels within 1/255", f"{share:.3%}", "99.9%", share >= 0.999)


def _in_opengl(shader: sf.Shader, setup: Setup) -> Row:
    """A frame's time is that of each further pass of a supersampled render, which leaves out reading it."""
    size, passes = setup.size // 8, _SAMPLES**2 - 1
    gaps = (shader.render_gl(width=size) - shader.render(width=size, backend="native")).abs().amax(0)
    share = (gaps <= 2 / 255).float().mean().item()
    steps = {str(n): partial(shader.render_gl, None, setup.size // 2, samples=n) for n in (1, _SAMPLES)}
    once, often = least(steps, 1).values()
    found = f"{share:.3%}; {(often - once) / passes:.2f} ms a frame at {setup.size // 2}²"
    return Row(f"`{shader.name}` in OpenGL: pixels within 2/255", found, "99.5%", share >= 0.995)


def opengl(setup: Setup) -> Iterator[Row]:
    yield Row("OpenGL", describe(), "", True)
    for shader in map(sf.load, (*setup.shaders, *setup.large)):
        yield _in_opengl(shader, setup)


def gradients(setup: Setup) -> Iterator[Row]:
    cases = [(name, {}) for name in setup.shaders]
    cases += [(_FITTED, options) for options in ({"samples": 2}, {"softness": 1.5}, {"fused": False})]
    cases += [(path, {}) for path in setup.large]
    for name, options in cases:
        # In a picture of more pixels, the CPU would take a sample of a large shader's crossings.
        shader, target = sf.load(name), smooth_target(10 if name in setup.large else setup.size // 8, "cpu")
        found = flat(ours(shader, target.to(setup.device), backend="cuda", **options)())
        expected = flat(ours(shader, target, backend="native", **options)())
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        label = "".join(f", {key}={value}" for key, value in options.items())
        yield Row(f"`{shader.name}`{label}: the gradient's error", f"{error:.1e}", "1e-3", bool(error < 1e-3))
        if name in setup.large:
            yield _against_the_cpu(shader, setup)


def _against_the_cpu(shader: sf.Shader, setup: Setup) -> Row:
    size = setup.size // 2
    steps = {}
    for backend, device in (("cuda", str(setup.device)), ("native", "cpu")):
        steps[f"{backend} render"] = partial(shader.render, None, size, device=device, backend=backend)
        steps[f"{backend} gradient"] = ours(shader, smooth_target(size, device), backend=backend)
    taken = least(steps, 1)
    ratios = {work: taken[f"native {work}"] / taken[f"cuda {work}"] for work in ("render", "gradient")}
    found = "; ".join(
        f"{work} {ratio:.0f} ({taken[f'cuda {work}']:.1f} ms)" for work, ratio in ratios.items()
    )
    check = (
        f"`{shader.name}` at {size}²: times as fast as the CPU, on {torch.get_num_threads()} of its threads"
    )
    return Row(check, found, "1", min(ratios.values()) > 1)


def fit(setup: Setup) -> Iterator[Row]:
    shader = sf.load(_FITTED)
    wanted = {"brick_scale": 6.3, "brick_elongate": 2.2}
    target = shader.render(wanted, setup.size // 8, samples=4, device=setup.device)
    fits = []
    taken = seconds(lambda: fits.append(sf.fit(shader, target, time=60)))
    status, device = fits[0].status, fits[0].image.device
    found = f"{status}, on {device}, in {taken:.1f} s"
    yield Row(f"A fit of `{_FITTED}`", found, "exact", status == "exact" and device == setup.device)


def material(setup: Setup) -> Iterator[Row]:
    fits, photograph = [], ROOT / "assets/rock.jpg"
    taken = seconds(lambda: fits.append(sf.fit("material", photograph, device=setup.device)))
    status, device = fits[0].status, fits[0].image.device
    passed = status != "failed" and device == setup.device
    yield Row(
        "A material composed for `rock.jpg`", f"{status}, on {device}, in {taken:.1f} s", "a likeness", passed
    )
    yield _in_opengl(fits[0].shader, setup)


def speed(setup: Setup) -> Iterator[Row]:
    target = smooth_target(setup.size, str(setup.device))
    for name in setup.work:
        source, port = WORKLOADS[name]
        shader = sf.Shader(source)
        p = components(shader, str(setup.device))
        steps = {peer: PEERS[peer](port, p, target) for peer in setup.peers}
        steps["mse"] = ours(shader, target, backend="cuda", edge_gradients=False)
        steps["edges"] = ours(shader, target, backend="cuda")
        expected, taken = flat(steps["mse"]()), least(steps, 5)
        for peer in setup.peers:
            agrees = np.linalg.norm(flat(steps[peer]()) - expected) < 2e-3 * np.linalg.norm(expected)
            ratio, edged = taken[peer] / taken["mse"], taken[peer] / taken["edges"]
            found = f"{ratio:.1f} ({taken['mse']:.2f} ms); {edged:.1f} with edge terms"
            yield Row(
                f"{name} at {setup.size}²: times as fast as {peer}",
                found if agrees else "the gradients differ",
                f"{SPEEDUPS[peer]:g}",
                bool(agrees and ratio > SPEEDUPS[peer]),
            )
        with Counter() as counted:
            steps["edges"]()
        yield Row(f"{name}: waits, with edge terms", str(counted.waits), "1", counted.waits <= 1)


Check = Callable[[Setup], Iterator[Row]]
CHECKS: tuple[Check, ...] = first_use, parity, gradients, fit, opengl, material, speed


def rows(setup: Setup, checks: Sequence[Check] = CHECKS) -> Iterator[Row]:
    """A check that fails with an error is a row too, so that the others still run."""
    for check in checks:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "the cuda back end cannot be used")
                yield from check(setup)
        except Exception as error:
            message = str(error).strip().partition("\n")[0].replace("|", "\\|")
            yield Row(check.__name__.replace("_", " "), f"{type(error).__name__}: {message}", "", False)
