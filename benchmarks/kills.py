"""Kill and interrupt commands at random moments, and look at what they leave.

    python -m benchmarks kills [--trials 200] [--seed 0]

A fit, a run over a folder and an export of maps each replace an earlier result. They get SIGKILL or SIGINT:
half at any moment, and half in the last fifth of their time, where most of the writing is. Each is forked
from this process, which saves importing torch. It exits with 1 if an input changed, a result is torn, a
draft took the place of a finished fit, a hidden file is left, a Ctrl-C was swallowed, or what is left would
need --force to be replaced. A command that ends before its signal is no trial.
"""

import argparse
import os
import random
import select
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import torch

import shaderfit as sf
from shaderfit import cli

STRIPES = """#version 330 core
in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 1) out float height;
uniform float count = 3.0;    // range(2, 9)
uniform vec3 ink = vec3(0.5); // color
void main() {
    height = 0.5 + 0.5 * sin(6.2832 * count * uv.x);
    color = vec4(ink * height, 1.0);
}
"""
RAMP = "in vec2 uv; out vec4 color; void main() { color = vec4(uv, 0.5, 1.0); }"
# For each command: what made the earlier result, and what replaces it.
COMMANDS = {
    "fit": ("fit in/0.png --shader stripes.frag --mask mask.png", "fit in/1.png --shader stripes.frag"),
    "folder": ("fit in --shader stripes.frag --fix count --no-search", "fit in --shader stripes.frag"),
    "export": ("export stripes.frag --to maps --width 64", "export ramp.frag --to maps --width 1024"),
}
SWALLOWED = 99
FINISHED = "had finished, and were run again"


def tree(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(line: str, ending: int | None = None, delay: float = 0.0) -> int:
    """The exit status of a command, which is negative if it was killed."""
    ready, waiting = os.pipe()
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = command(line, waiting)
        finally:
            os._exit(status)
    os.close(waiting)
    os.read(ready, 1)
    # The pipe closes when the command ends.
    if ending is not None and not select.select([ready], [], [], delay)[0]:
        os.kill(child, ending)
    os.close(ready)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def command(line: str, ready: int) -> int:
    pressed = []

    def press(*_: object) -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    signal.signal(signal.SIGINT, press)
    try:
        os.write(ready, b"!")
        status = cli.main([*line.split(), "--out", "../out"])
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt:  # Just before or after the command.
        return 130
    return SWALLOWED if pressed and status != 130 else status


def is_whole(folder: Path, shader: sf.Shader) -> bool:
    """Whether the files of a fit's folder, and no others, belong together."""
    try:
        fit, render = sf.load_fit(folder), sf.load_image(folder / "render.png")
    except sf.ShaderfitError:
        return False
    width = render.shape[2]
    panels = sf.load_image(folder / "compare.png")[:3].split(width + 8, 2)
    drawn = shader.render(folder, width, render.shape[1], fit.samples)
    known = {path.name for path in fit.as_record().files} | {".finished.json"}
    return (
        not fit.result.request.lost
        and sf.load(folder / "fitted.frag").params["count"].default == fit.params["count"]
        and float((drawn - render).abs().max()) < 1 / 255
        and torch.equal(panels[1][..., :width], render[:3])
        and (fit.result.request.mask is not None or torch.equal(panels[0][..., :width], fit.target[:3]))
        and {name for name in os.listdir(folder) if not name.startswith(".shaderfit")} <= known
    )


def faults(name: str, out: Path, old: dict, new: dict, shader: sf.Shader) -> Iterator[str]:
    left = tree(out)
    if any(Path(path).name.startswith(".shaderfit") for path in left):
        yield "a hidden file was left"
    if left in (old, new):
        return
    fits = {"fit": [out], "folder": [path for path in out.iterdir() if path.is_dir()], "export": []}[name]
    if not fits or not all(is_whole(folder, shader) for folder in fits):
        yield "a result was torn"
    elif any(sf.load_fit(folder).stopped for folder in fits):
        yield "a draft replaced a finished fit"
    elif run(COMMANDS[name][1]) != 0:
        yield "the command could not be repeated"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)


def main(arguments: argparse.Namespace) -> int:
    rng, found, statuses = random.Random(arguments.seed), Counter(), Counter()
    shader = sf.Shader(STRIPES, name="stripes")
    with tempfile.TemporaryDirectory() as scratch:
        given, out = Path(scratch, "given"), Path(scratch, "out")
        for index in range(3):
            image = shader.render({"count": 4.0 + index, "ink": [0.9, 0.3 * index, 0.2]}, 64, samples=2)
            sf.save_image(image, given / f"in/{index}.png")
        sf.save_image(torch.linspace(0.5, 1, 64).expand(64, 64), given / "mask.png")
        (given / "stripes.frag").write_text(STRIPES)
        (given / "ramp.frag").write_text(RAMP)
        os.chdir(given)
        inputs, results, seconds = tree(given), {}, {}
        # Once here, so that every module is imported before the forks.
        sf.fit_many(shader, "in/0.png", Path(scratch, "warm"))
        shader.export("maps", Path(scratch, "warm"), width=8)
        for name, (earlier, line) in COMMANDS.items():
            run(earlier)
            shutil.copytree(out, Path(scratch, name))
            began = time.monotonic()
            assert run(line) == 0, line
            seconds[name], results[name] = time.monotonic() - began, (tree(Path(scratch, name)), tree(out))
            shutil.rmtree(out)

        while (trial := statuses.total() - statuses[FINISHED]) < arguments.trials:
            name, ending = list(COMMANDS)[trial % 3], (signal.SIGKILL, signal.SIGINT)[trial % 2]
            shutil.copytree(Path(scratch, name), out)
            began = time.monotonic()
            status = run(COMMANDS[name][1], ending, seconds[name] * rng.uniform(rng.choice([0, 0.8]), 1))
            # The load may change, so the span grows until a command outruns its signal.
            seconds[name] = time.monotonic() - began if status == 0 else 1.03 * seconds[name]
            wrong = list(faults(name, out, *results[name], shader))
            wrong += ["an input changed"] * (tree(given) != inputs)
            wrong += ["a Ctrl-C was swallowed"] * (status == SWALLOWED)
            wrong += [f"exit status {status}"] * (status not in (0, 130, -signal.SIGKILL, SWALLOWED))
            found.update(f"{name}, {ending.name}: {fault}" for fault in wrong)
            statuses[{0: FINISHED, 130: "interrupted", -signal.SIGKILL: "killed"}.get(status, "other")] += 1
            shutil.rmtree(out)
            shutil.rmtree(f"{out}-interrupted", ignore_errors=True)
        os.chdir(Path(scratch).parent)
    print(", ".join(f"{count} {what}" for what, count in statuses.most_common()))
    print("\n".join(f"MISS {fault}: {count}" for fault, count in found.items()) or "ok   nothing was lost")
    return int(bool(found))
