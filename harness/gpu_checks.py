"""Checks of the CUDA back end against the native one: parity, gradients, fits and speed."""

import warnings
from collections.abc import Callable, Iterator, Sequence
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
from shaderfit.core import library

# How many times as fast as each peer the loss and its gradient should be.
SPEEDUPS = {"torch eager": 20.0, "torch.compile": 1.0}
_FITTED = "brick"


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


CHECKS: tuple[Callable[[Setup], Iterator[Row]], ...] = first_use, parity, gradients, fit, material, speed


def rows(setup: Setup, checks: Sequence[Callable[[Setup], Iterator[Row]]] = CHECKS) -> Iterator[Row]:
    """A check that fails with an error is a row too, so that the others still run."""
    for check in checks:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "the cuda back end cannot be used")
                yield from check(setup)
        except Exception as error:
            message = str(error).strip().partition("\n")[0].replace("|", "\\|")
            yield Row(check.__name__.replace("_", " "), f"{type(error).__name__}: {message}", "", False)
