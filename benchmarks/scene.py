"""Exported materials in three.js, in Chromium's software WebGL: figures for docs/benchmarks.md.

    python -m benchmarks scene wall FIT [FIT ...] [--against OLD.js ...]
    python -m benchmarks scene controls FIT [FIT ...]
    python -m benchmarks scene room WALL FLOOR PILLAR BALL ROCK --out scene.jpg

A material is a fit's folder, a shader's file or a bundled name. `wall` runs each into the distance, moves the
camera a little, and compares the change of its pixels with that of its own baked maps. `--against` gives
for each a module that another version exported with `--to three`, which is drawn and timed in the same run.
`controls` needs no browser: it measures the mean tilt over `scale`, and the share that a blend covers.
"""

import argparse
import base64
import io
import os
import shutil
import statistics
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import torch
from PIL import Image

import shaderfit as sf
from harness.browser import chromium

MOST_SHIMMER, MOST_TIME, MOST_TILT, MOST_SHARE = 1.5, 1 / 3, 0.2, 0.05
_PAGE = """<link rel="icon" href="data:,">
<script type="importmap">{"imports": {"three": "./three.module.js"}}</script>"""
_CALL = """const [name, given, done] = arguments;
import("./scene.js").then((module) => module[name](given))
  .then(done, (error) => done({ error: String(error) }));"""


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments) -> None:
        pass


@contextmanager
def _stage() -> Iterator[tuple[Path, object]]:
    """A folder that is served to Chromium, and a function that calls one of scene.js."""
    build = Path(os.environ.get("SHADERFIT_THREE") or Path(sys.prefix, "node_modules", "three"), "build")
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server,
        chromium() as page,
    ):
        for file in (build / "three.module.js", build / "three.core.js", Path(__file__).with_suffix(".js")):
            shutil.copy(file, folder)
        Path(folder, "index.html").write_text(_PAGE)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.command_executor.client_config.timeout = 900
        page.set_script_timeout(900)
        page.get(f"http://127.0.0.1:{server.server_port}/")

        def call(name: str, **given):
            if "error" in (answer := page.execute_async_script(_CALL, name, given)):
                raise RuntimeError(answer["error"])
            return answer

        try:
            yield Path(folder), call
        finally:
            server.shutdown()


def _pixels(url: str) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB"), float)


def _shimmer(frames: list[np.ndarray], columns: slice) -> float:
    """The mean change from frame to frame, in 8-bit levels, of the pixels that show the wall throughout."""
    stack = np.stack(frames)[:, :, columns]
    on_wall = (stack != (255, 0, 255)).any(-1).all(0)
    return float(np.abs(np.diff(stack, axis=0))[:, on_wall].mean())


def _frames(call, kinds: Iterable[str], steps: int = 4) -> tuple[dict, dict]:
    """Each kind's frames, and the median of the CPU time that Chromium spent on one, in milliseconds."""

    def spent() -> float:
        return 1000 * sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))

    frames, times = defaultdict(list), defaultdict(list)
    for step, kind in product(range(steps), kinds):
        before = spent()
        call("frame", kind=kind, step=step)
        times[kind].append(spent() - before)
        frames[kind].append(_pixels(call("picture")["url"]))
    return frames, {kind: statistics.median(each) for kind, each in times.items()}


def wall(options: argparse.Namespace) -> int:
    print("| Material | Drawn as | Change | Times its maps' | Beyond 8 m | Frame, ms | Times the other's |")
    print("|---|---|--:|--:|--:|--:|--:|")
    met, sheet = True, []
    with _stage() as (folder, call):
        for index, name in enumerate(options.materials):
            shader = sf.load(name)
            shader.export("maps", folder / f"maps{index}", width=1024)
            shader.export("three", folder / f"live{index}.js", size=options.size, mapping=options.mapping)
            kinds = {"maps": f"maps{index}", "live": f"live{index}.js"}
            if options.against:
                kinds["other"] = Path(shutil.copy(options.against[index], folder / f"other{index}.js")).name
            has = [file.name for file in (folder / kinds["maps"]).iterdir()]
            found = call("wall", files=kinds, maps=has, size=options.size, anisotropy=options.anisotropy)
            frames, times = _frames(call, kinds)
            parts = slice(None), slice(found["far"], None)
            changes = {kind: [_shimmer(frames[kind], part) for part in parts] for kind in kinds}
            for kind in kinds:
                whole, far = (own / maps for own, maps in zip(changes[kind], changes["maps"], strict=True))
                share = times[kind] / times["other"] if options.against else float("nan")
                print(
                    f"| {Path(name).stem} | {kind} | {changes[kind][0]:.2f} | {whole:.2f} | {far:.2f} "
                    f"| {times[kind]:.0f} | {share:.2f} |",
                    flush=True,
                )
                met &= kind != "live" or not (max(whole, far) > MOST_SHIMMER or share > MOST_TIME)
            sheet.append(np.concatenate([frames[kind][0] for kind in kinds], 1))
    if options.out:
        Image.fromarray(np.concatenate(sheet).astype(np.uint8)).save(options.out)
    return 0 if met else 1


def controls(options: argparse.Namespace) -> int:
    print("| Material | Tilt, scale 2 over 0.5: same sharpness | Same size | Share missed: worst, RMS |")
    print("|---|--:|--:|--:|")
    met, clear = True, sf.Shader("out vec4 color; void main() { color = vec4(0.0); }")
    for name in options.materials:
        shader, misses = sf.load(name), []
        near, far, small = (
            float(
                (2 * sf.normal_map(shader, {"scale": scale}, width=width)[2] - 1).clamp(max=1).acos().mean()
            )
            for scale, width in ((0.5, 256), (2.0, 1024), (0.5, 1024))
        )
        for where in ("hollows", "peaks", "patches"):
            # The blend's alpha is then the share that is left. Its own calibration takes other seeds.
            blend, seeds = sf.blend(shader, clear, where=where), torch.arange(100, 108)
            for coverage in (0.1, 0.3, 0.5, 0.8):
                left = blend.render({"seed": seeds, "coverage": coverage}, 128)[:, 3].mean((1, 2))
                misses += (1 - left - coverage).abs().tolist()
        shares = f"{max(misses):.3f}, {np.mean(np.square(misses)) ** 0.5:.3f}"
        print(f"| {Path(name).stem} | {far / near:.2f} | {far / small:.2f} | {shares} |", flush=True)
        met &= max(abs(far / near - 1), abs(far / small - 1)) <= MOST_TILT and max(misses) <= MOST_SHARE
    return 0 if met else 1


def room(options: argparse.Namespace) -> int:
    with _stage() as (folder, call):
        files = [f"material{index}.js" for index in range(5)]
        for name, file, size in zip(options.materials, files, options.sizes or [None] * 5, strict=True):
            sf.load(name).export("three", folder / file, mapping="triplanar", size=size)
        views = call("room", files=files, width=2 * options.width)["views"]
    sheet = Image.fromarray(np.concatenate(list(map(_pixels, views)), 1).astype(np.uint8))
    sheet.reduce(2).save(options.out, quality=87)
    return 0


def add_options(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="command")
    add = (default := commands.add_parser("wall")).add_argument
    add("materials", nargs="*", default=[str(Path(__file__).with_name("filtered_wall.frag"))])
    add("--against", nargs="+", metavar="FILE", help="another version's three.js module for each material")
    add("--size", type=float, default=2.0, help="the picture's width in metres")
    add("--mapping", choices=("uv", "triplanar"), default="uv")
    add("--anisotropy", type=int, default=1, help="of the maps; 1 is three.js's default")
    add("--out", type=Path, help="a picture of each first frame")
    parser.set_defaults(**vars(default.parse_args([])))
    commands.add_parser("controls").add_argument("materials", nargs="+")
    add = commands.add_parser("room").add_argument
    add("materials", nargs=5, metavar="MATERIAL", help="for the wall, the floor, a pillar, a ball and a rock")
    add("--sizes", nargs=5, type=float, metavar="METRES", help="by default each fit's own, or 1")
    add("--width", type=int, default=680, help="of each of the two views, at 2 × 2 samples a pixel")
    add("--out", type=Path, required=True)


def main(options: argparse.Namespace) -> int:
    if options.against and len(options.against) != len(options.materials):
        sys.exit("--against needs one file for each material")
    return {"room": room, "controls": controls}.get(options.command, wall)(options)
