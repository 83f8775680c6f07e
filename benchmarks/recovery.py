"""How often a default fit recovers a random render, beside Adam and differential evolution.

    python -m benchmarks recovery      the library, unseen shaders and damaged targets
    python -m benchmarks recovery library --shaders brick box --targets 5 --peers 0 --verbose

A target is a 256² OpenGL render with 4 × 4 samples, saved as an 8-bit PNG. It is recovered when the OpenGL
render of the fitted parameters explains 99% of its variance. The exit status is 1 if a goal is missed.
"""

import argparse
import io
import itertools
import statistics
import sys
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFilter
from scipy.optimize import differential_evolution

import shaderfit as sf
from shaderfit.core import library
from shaderfit.io.images import as_image, to_pil

SIZE, SAMPLES = 256, 4
# The search was tuned on the library and on practice/. A shader in unseen/ that is tuned on must move there.
PRACTICE, UNSEEN = (Path(__file__).parent / name for name in ("practice", "unseen"))
# Random detail finer than a pixel is off in the targets. The fitter is not told.
FINER_THAN_A_PIXEL = ("grain", "fibres")
# The least distance between two colours in RGB, and the least deviation of a picture worth fitting.
APART, VISIBLE = 0.3, 0.02
# The peers' size of picture: they get more steps from a small one, and do better for it.
PEER_SIZE = 64


def draw(shader, number, seed=0):
    """Random parameters over the whole ranges, and their picture."""
    generator = torch.Generator().manual_seed(zlib.crc32(f"{shader.name} {number} {seed}".encode()))
    while True:
        params = plain(shader, torch.rand(shader.dim, generator=generator))
        params |= {name: 0.0 for name in FINER_THAN_A_PIXEL if name in params}
        colors = [np.array(params[name][:3]) for name in params if shader.params[name].color]
        if all(np.linalg.norm(a - b) >= APART for a, b in itertools.combinations(colors, 2)):
            picture = to_pil(shader.render_gl(params, SIZE, samples=SAMPLES)[:3])
            if as_image(picture)[:3].var((1, 2)).mean() >= VISIBLE**2:
                return params, picture


def plain(shader, unit):
    return {name: value.tolist() for name, value in shader.from_unit(unit).items()}


def explained(shader, params, picture):
    target = as_image(picture)[:3]
    render = shader.render_gl(params, SIZE, samples=SAMPLES)[:3].clamp(0, 1)
    return 1 - float((render - target).square().mean() / target.var((1, 2), correction=0).mean())


def same_counts(found, truth):
    return all(abs(found[name] / truth[name] - 1) <= 0.01 for name in ("brick_scale", "brick_elongate"))


def recovered(shader, found, truth, picture):
    if explained(shader, found, picture) < 0.99:
        return False
    if shader.name != "brick":
        return True
    shift = abs((found["brick_shift"] - truth["brick_shift"] + 0.5) % 1 - 0.5)
    others = [
        np.abs(np.subtract(found[n], truth[n])).max() for n in ("mortar_scale", "color_brick", "color_mortar")
    ]
    return same_counts(found, truth) and max(shift, *others) <= 0.02


def adam(shader, picture, seconds):
    """Adam from the defaults, with the renderer's edge gradients, its rate falling to zero with the time."""
    target = as_image(picture.reduce(SIZE // PEER_SIZE))[:3]
    unit = shader.to_unit().requires_grad_()
    optimizer = torch.optim.Adam([unit], 0.02)
    began = time.process_time()
    while (spent := (time.process_time() - began) / seconds) < 1:
        if spent > 0.7 and target.shape[-1] != SIZE:
            target = as_image(picture)[:3]
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - spent) ** 3
        optimizer.zero_grad()
        shader.mse(shader.from_unit(unit), target, samples=2).backward()
        optimizer.step()
        unit.data.nan_to_num_(0.5).clamp_(0, 1)
    return plain(shader, unit.detach())


def evolution(shader, picture, seconds):
    """SciPy's differential evolution with its default strategy, each generation rendered as one batch."""
    target = as_image(picture.reduce(SIZE // PEER_SIZE))[:3]
    deadline = time.process_time() + seconds

    def errors(population):
        params = shader.from_unit(torch.from_numpy(population.T).float())
        return shader.mse(params, target, samples=2, edge_gradients=False).nan_to_num(1e9).numpy()

    result = differential_evolution(
        errors,
        [(0, 1)] * shader.dim,
        maxiter=10**9,
        tol=0,
        seed=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=lambda *_, **__: time.process_time() > deadline,
    )
    return plain(shader, torch.from_numpy(result.x).float())


PEERS = {"Adam": adam, "differential evolution": evolution}


@dataclass
class Tally:
    """Each list has an entry for every target."""

    name: str
    wins: list = field(default_factory=list)
    seconds: list = field(default_factory=list)
    peers: dict = field(default_factory=lambda: {name: [] for name in PEERS})
    false_claims: int = 0


def measure(shader, arguments):
    tally = Tally(shader.name)
    # Compiling is left out of the times, for the peers too.
    picture = draw(shader, 0, arguments.seed)[1]
    sf.fit(shader, picture, loss="mse", search=False, progress=False)
    for peer in PEERS.values() if arguments.peers else ():
        peer(shader, picture, 1e-3)
    for number in range(arguments.targets):
        truth, picture = draw(shader, number, arguments.seed)
        began = time.process_time()
        fit = sf.fit(shader, picture, progress=False)
        tally.seconds.append(time.process_time() - began)
        tally.wins.append(recovered(shader, fit.params, truth, picture))
        tally.false_claims += fit.status == "exact" and explained(shader, fit.params, picture) < 0.98
        if arguments.verbose:
            outcome = "recovered" if tally.wins[-1] else "MISSED"
            print(f"  {number}: {outcome} in {tally.seconds[-1]:.2f} s, {fit!r}", file=sys.stderr)
        for name, peer in PEERS.items() if number < arguments.peers else ():
            found = peer(shader, picture, arguments.peer_seconds or tally.seconds[-1])
            tally.peers[name].append(recovered(shader, found, truth, picture))
    return tally


def share(wins):
    return f"{sum(wins)}/{len(wins)}" if wins else "-"


def table(title, shaders, arguments):
    print(
        f"\n## {title}\n\n| shader | shaderfit | {' | '.join(PEERS)} | median CPU s |\n|---|---|---|---|---|"
    )
    tallies, total = [], Tally("**all**")

    def show(tally):
        cells = [tally.name, share(tally.wins), *map(share, tally.peers.values())]
        print(f"| {' | '.join(cells)} | {statistics.median(tally.seconds):.2f} |", flush=True)

    for shader in shaders:
        tallies.append(tally := measure(sf.load(shader), arguments))
        show(tally)
        total.wins += tally.wins
        total.seconds += tally.seconds
        for name in PEERS:
            total.peers[name] += tally.peers[name]
    show(total)
    print(f"\nCalled exact though under 98% explained: {sum(tally.false_claims for tally in tallies)}")
    return np.mean(total.wins), {tally.name: np.mean(tally.wins) for tally in tallies}


def bundled(arguments):
    overall, each = table("The library", arguments.shaders or library.names(), arguments)
    return overall >= 0.95 and all(
        rate >= (0.95 if name in ("brick", "box") else 0.8) for name, rate in each.items()
    )


def unseen(arguments):
    paths = arguments.shaders or sorted(UNSEEN.glob("*.frag"))
    return table("Shaders that the search was not tuned on", paths, arguments)[0] >= 0.9


def practice(arguments):
    """Some of these are out of reach on purpose, so there is no goal."""
    table("Shaders for tuning", arguments.shaders or sorted(PRACTICE.glob("*.frag")), arguments)
    return True


def with_noise(picture, number):
    pixels = np.asarray(picture) + np.random.default_rng(number).normal(0, 0.03 * 255, (SIZE, SIZE, 3))
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def as_jpeg(picture, _):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=75)
    return Image.open(file)


DAMAGE = {
    "noise, σ = 0.03": with_noise,
    "JPEG, quality 75": as_jpeg,
    "Gaussian blur, σ = 1 pixel": lambda picture, _: picture.filter(ImageFilter.GaussianBlur(1)),
}


def damaged(arguments):
    print("\n## Damaged bricks\n\n| damage | scale and elongation within 1% | median CPU s |\n|---|---|---|")
    shader, met = sf.load("brick"), True
    for name, damage in DAMAGE.items():
        wins, seconds = [], []
        for number in range(arguments.targets):
            truth, picture = draw(shader, number, arguments.seed)
            began = time.process_time()
            fit = sf.fit(shader, damage(picture, number), progress=False)
            seconds.append(time.process_time() - began)
            wins.append(same_counts(fit.params, truth))
            if arguments.verbose:
                print(f"  {number}: {wins[-1]} in {seconds[-1]:.2f} s, {fit!r}", file=sys.stderr)
        print(f"| {name} | {share(wins)} | {statistics.median(seconds):.2f} |", flush=True)
        met &= np.mean(wins) >= 0.9
    return met


PARTS = {"library": bundled, "unseen": unseen, "damaged": damaged, "practice": practice}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", nargs="?", choices=PARTS, help="run this part only")
    parser.add_argument("--shaders", nargs="+", help="names or paths, in place of a part's own")
    parser.add_argument("--targets", type=int, default=20, help="for each shader")
    parser.add_argument("--peers", type=int, default=5, help="run the peers on the first so many of those")
    parser.add_argument("--peer-seconds", type=float, help="for each target, in place of the fit's own time")
    parser.add_argument("--seed", type=int, default=0, help="draw other targets")
    parser.add_argument("--verbose", action="store_true", help="print every fit")


def main(arguments: argparse.Namespace) -> int:
    torch.set_num_threads(1)
    chosen = [arguments.part] if arguments.part else ["library", "unseen", "damaged"]
    missed = [name for name in chosen if not PARTS[name](arguments)]
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nEvery goal was met.")
    return int(bool(missed))
