"""How soon the window answers the pointer, at rest and during fits. It needs Xvfb and xdotool.

The time runs from just before xdotool starts until the frame that shows the move has been handed to X. OpenGL
is Mesa's software driver, on the same cores as the fit.
"""

import argparse
import tempfile
import time

import numpy as np

from harness import ROOT
from harness.desktop import Preview, screen

LIMIT_SECONDS = 0.1
QUANTILE = 0.95


def delays(window: Preview, seconds: float, *, fitting: bool) -> list[float]:
    found: list[float] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        began = time.monotonic()
        window.point(100 + 5 * (len(found) % 100), 300)
        if (state := window.state)["fitting"] != fitting:
            break
        found.append(state["answered"] - began)
    return found


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=60, help="the most to spend on each fit")


def main(options: argparse.Namespace) -> int:
    seconds, missed = options.seconds, False
    print("| While | Moves | Median, ms | 95%, ms | Slowest, ms |\n|---|--:|--:|--:|--:|")
    for shader, doing in (("wall", "fitting `wall`"), ("material", "composing a material")):
        with (
            tempfile.TemporaryDirectory() as folder,
            screen() as display,
            Preview(display, folder, shader, "--target", ROOT / "assets" / "real_wall.png") as window,
        ):
            window.resize(1280, 720)
            window.expect(settled=True, final=True)
            rows = {"at rest": delays(window, 3, fitting=False)} if shader == "wall" else {}
            window.click("Fit")
            window.expect(fitting=True)
            rows[doing] = delays(window, seconds, fitting=True)
        for name, found in rows.items():
            middle, high, most = 1000 * np.quantile(found, [0.5, QUANTILE, 1])
            print(f"| {name} | {len(found)} | {middle:.0f} | {high:.0f} | {most:.0f} |", flush=True)
            missed |= high > 1000 * LIMIT_SECONDS
    return int(missed)
