"""Measure composed materials, with default settings and another seed for the render.

    python -m benchmarks materials [PART ...] [--set held-out|tuning|all] [--only TEXT ...] [--sheets FOLDER]

The pictures, the judge and the prototype are read from the folder SHADERFIT_DATA, by default ../shared. Each
fit has a process of its own and one thread. It exits with 1 if a part misses its goal.
"""

import argparse
import csv
import io
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch
from PIL import Image, ImageDraw

import shaderfit as sf

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SHADERFIT_DATA", ROOT.parent / "shared"))
RELEASE = "e91969f"
SEED = 7
# The kinds whose pieces differ in length, as in photos.py, so that the label of their columns is approximate.
IRREGULAR = ("brick", "stonewall")
SHEET_SIDE, SHEET_ROWS = 330, 4

sys.path.append(str(DATA / "experiments"))


@dataclass(frozen=True)
class Material:
    path: Path
    kind: str
    rows: float | None
    columns: float | None
    held_out: bool

    def map(self, name: str) -> Path:
        return self.path.with_suffix(f".{name}.jpg")


def read_materials() -> list[Material]:
    """Every third, in the order of kind and name, is held out: nothing was tuned on it."""
    with (DATA / "materials/materials.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["kind"], row["file"]))
    return [
        Material(
            DATA / "materials" / row["file"],
            row["kind"],
            *(float(row[count]) if row[count] else None for count in ("rows", "columns")),
            index % 3 == 1,
        )
        for index, row in enumerate(rows)
    ]


def fit_here(method: str, target: Any, out: Path) -> None:
    """One fit, in this process. It writes the shader as out.frag, and its figures as out.json."""
    if method == "layers.py":
        import layers

        began = time.process_time()
        source, figures = layers.compose(layers.read(target), 4), {}
    else:
        shader = "material" if method == "material" else None
        began, calls = time.process_time(), []
        fit = sf.fit(shader, target, progress=False, callback=lambda _: calls.append(time.process_time()))
        source, figures = fit.shader.source, {"status": fit.status, "params": fit.params}
        figures["first"] = calls[0] - began
    figures["seconds"] = time.process_time() - began
    figures["gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    out.with_suffix(".frag").write_text(source, encoding="utf-8")
    out.with_suffix(".json").write_text(json.dumps(figures), encoding="utf-8")


class Run:
    """Fits, each of which is made once and kept in a folder."""

    def __init__(self, folder: Path, materials: list[Material], peers: int) -> None:
        self.folder, self.materials = folder, materials
        self.with_peers = materials[:: max(1, len(materials) // peers)][:peers]

    def fit(self, method: str, name: str, target: Any) -> tuple[sf.Shader, dict[str, Any]]:
        out = self.folder / f"{name}-{method.removesuffix('.py')}"
        if not out.with_suffix(".json").exists():
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            if method == "release":
                environment["PYTHONPATH"] = str(self._release())
            command = [sys.executable, "-m", "benchmarks", "materials", "--fit", method]
            command += [json.dumps(target, default=str), str(out)]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return sf.load(out.with_suffix(".frag")), json.loads(out.with_suffix(".json").read_text("utf-8"))

    def judged(self, method: str, material: Material) -> dict[str, Any]:
        from likeness import likeness

        shader, figures = self.fit(method, material.path.stem, material.path)
        kept = self.folder / f"{material.path.stem}-{method.removesuffix('.py')}-likeness.json"
        if not kept.exists():
            photo = sf.load_image(material.path)[:3]
            params = figures.get("params", {}) | ({"seed": SEED} if "seed" in shader.params else {})
            image = shader.render(
                params, photo.shape[2], photo.shape[1], samples=2 if method == "release" else 1
            )
            kept.write_text(json.dumps(likeness(image[:3].detach(), photo)), encoding="utf-8")
        whole, close = json.loads(kept.read_text("utf-8"))
        figures |= {"whole": whole, "close": close, "kilobytes": len(shader.source) / 1e3}
        print(
            f"  {material.path.stem:28} {method:9} {whole:.2f} {close:.2f} {figures['seconds']:3.0f} s",
            end=" ",
        )
        print(figures.get("status", ""), flush=True)
        return figures

    def _release(self) -> Path:
        folder = self.folder / "release"
        if not folder.exists():
            archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(folder, filter="data")
        return folder / "src"


Lines = Iterator[tuple[str, bool]]


def likeness_part(run: Run) -> Lines:
    found = {material: run.judged("material", material) for material in run.materials}
    for title, held_out in (("Held out", True), ("Tuned on", False)):
        part = {material: figures for material, figures in found.items() if material.held_out == held_out}
        if not part:
            continue
        whole, close = (fmean(figures[key] for figures in part.values()) for key in ("whole", "close"))
        yield (
            f"{title}, {len(part)}: likeness {whole:.3f}, close up {close:.3f}",
            whole >= 0.85 and close >= 0.8,
        )
        good = sum(figures["whole"] >= 0.75 for figures in part.values())
        yield f"  {good} reach 0.75", good >= 0.9 * len(part)
        kinds = {
            kind: fmean(figures["whole"] for material, figures in part.items() if material.kind == kind)
            for kind in {material.kind for material in part}
        }
        worst = sorted(kinds, key=kinds.__getitem__)[:3]
        yield (
            "  lowest kinds: " + ", ".join(f"{kind} {kinds[kind]:.2f}" for kind in worst),
            kinds[worst[0]] >= 0.7,
        )
        poor = [figures["status"] != "failed" for figures in part.values() if figures["whole"] < 0.65]
        yield f"  {sum(poor)} of {len(poor)} under 0.65 are not called failed", sum(poor) <= len(part) / 30
        fine = [figures["status"] == "failed" for figures in part.values() if figures["whole"] > 0.8]
        yield f"  {sum(fine)} of {len(fine)} over 0.8 are called failed", sum(fine) <= len(fine) / 10
    seconds, first, memory, size = (
        [figures[key] for figures in found.values()] for key in ("seconds", "first", "gigabytes", "kilobytes")
    )
    yield (
        f"Median {median(seconds):.0f} CPU s, first picture {median(first):.1f} s",
        median(first) <= median(seconds) / 10,
    )
    yield f"Memory: median {median(memory):.2f} GB, most {max(memory):.2f}", median(memory) <= 2
    yield f"Size: median {median(size):.0f} kB, most {max(size):.0f}", median(size) < 15 and max(size) < 80


def peers_part(run: Run) -> Lines:
    found: dict[str, list[dict[str, Any]]] = {method: [] for method in ("material", "layers.py", "release")}
    for material in run.with_peers:
        for method, figures in found.items():
            figures.append(run.judged(method, material))
    ours = median(figures["seconds"] for figures in found["material"])
    for method, part in found.items():
        whole, close = (fmean(figures[key] for figures in part) for key in ("whole", "close"))
        seconds = median(figures["seconds"] for figures in part)
        line = (
            f"{method}, {len(part)}: likeness {whole:.3f}, close up {close:.3f}, median {seconds:.0f} CPU s"
        )
        yield line, method != "layers.py" or ours <= seconds


def counts_part(run: Run) -> Lines:
    missed: dict[str, list[str]] = {"rows": [], "columns": []}
    for name, misses in missed.items():
        labelled = [material for material in run.materials if getattr(material, name)]
        for material in labelled:
            label = getattr(material, name)
            count = run.fit("material", material.path.stem, material.path)[1]["params"].get(name, 0.0)
            factor = 1.5 if name == "columns" and material.kind in IRREGULAR else 1.03
            if not label / factor <= count <= label * factor:
                misses.append(f"{material.path.stem} {count:.3g} for {label:g}")
        yield (
            f"{name}: {len(labelled) - len(misses)} of {len(labelled)} right {misses}",
            len(misses) <= (name == "rows"),
        )


def maps_part(run: Run) -> Lines:
    def tilt(normal: torch.Tensor) -> float:
        vectors = 2 * normal[:3] - 1
        return float(torch.atan2(vectors[:2].norm(dim=0), vectors[2]).mean())

    tilts, gaps = [], []
    for material in (material for material in run.materials if material.map("normal").exists()):
        target = {"color": material.path} | {name: material.map(name) for name in ("normal", "roughness")}
        shader, _ = run.fit("material", f"{material.path.stem}-maps", target)
        scan = {name: sf.load_image(path) for name, path in target.items()}
        with tempfile.TemporaryDirectory() as folder:
            shader.export(
                "maps", folder, {"seed": SEED}, width=scan["normal"].shape[2], height=scan["normal"].shape[1]
            )
            normal, roughness = (
                sf.load_image(Path(folder, f"{name}.png")) for name in ("normal_gl", "roughness")
            )
        tilts.append(tilt(normal) / tilt(scan["normal"]))
        gaps.append(float(roughness[0].mean() - scan["roughness"][0].mean()))
        print(f"  {material.path.stem:28} tilt x {tilts[-1]:.2f}, roughness {gaps[-1]:+.3f}", flush=True)
    right = sum(abs(ratio - 1) <= 0.25 and abs(gap) <= 0.04 for ratio, gap in zip(tilts, gaps, strict=True))
    yield f"Map sets: {right} of {len(tilts)} have the scan's tilt and roughness", right >= 0.9 * len(tilts)


def large_part(run: Run) -> Lines:
    material, path = run.materials[0], run.folder / "large.jpg"
    Image.open(material.path).resize((4900, 4900), Image.Resampling.BICUBIC).save(path, quality=90)
    large, small = (
        run.fit("material", "large", path)[1],
        run.fit("material", material.path.stem, material.path)[1],
    )
    ratio = large["seconds"] / small["seconds"]
    yield f"24 megapixels: {ratio:.2f} times as long, {large['gigabytes']:.2f} GB", ratio <= 1.5


def opengl_part(run: Run) -> Lines:
    def seconds(shader: sf.Shader) -> float:
        shader.render_gl(width=64)
        began = time.process_time()
        shader.render_gl(width=1024)
        return time.process_time() - began

    wall = min(seconds(sf.load("wall")) for _ in range(3))
    ratios = [seconds(run.fit("material", item.path.stem, item.path)[0]) / wall for item in run.materials]
    yield f"OpenGL: median {median(ratios):.1f} times wall's time, most {max(ratios):.1f}", max(ratios) <= 8


def save_sheets(run: Run, folder: Path) -> None:
    """Each photograph beside its fit, flat and lit."""
    from shaderfit.export.lit import Surface
    from shaderfit.io.images import to_pil

    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(run.materials), 2 * SHEET_ROWS):
        sheet = Image.new("RGB", (6 * SHEET_SIDE, SHEET_ROWS * SHEET_SIDE))
        for index, material in enumerate(run.materials[start : start + 2 * SHEET_ROWS]):
            photo, shader = (
                Image.open(material.path),
                run.fit("material", material.path.stem, material.path)[0],
            )
            surface = Surface.of(shader, {"seed": SEED}, *photo.size)
            left, top = index % 2 * 3 * SHEET_SIDE, index // 2 * SHEET_SIDE
            for column, image in enumerate((photo, to_pil(surface.color), to_pil(surface.plane()))):
                sheet.paste(image.resize((SHEET_SIDE, SHEET_SIDE)), (left + column * SHEET_SIDE, top))
            ImageDraw.Draw(sheet).text(
                (left + 4, top + 2), material.path.stem, stroke_width=1, stroke_fill="black"
            )
        sheet.save(folder / f"sheet{start // (2 * SHEET_ROWS)}.png")


PARTS: dict[str, Callable[[Run], Lines]] = {
    "likeness": likeness_part,
    "counts": counts_part,
    "opengl": opengl_part,
    "maps": maps_part,
    "large": large_part,
    "peers": peers_part,
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--set", choices=("held-out", "tuning", "all"), default="all")
    parser.add_argument("--only", nargs="+", default=[""], help="the pictures whose names hold one of these")
    parser.add_argument(
        "--peers", type=int, default=91, help="on how many pictures, evenly spread, peers run"
    )
    parser.add_argument("--sheets", type=Path, help="a folder for each photograph beside its fit")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the fits, so that a run can go on")
    parser.add_argument("--fit", nargs=3, help=argparse.SUPPRESS)


def main(options: argparse.Namespace) -> int:
    if options.fit:
        fit_here(options.fit[0], json.loads(options.fit[1]), Path(options.fit[2]))
        return 0
    if unknown := set(options.parts) - set(PARTS):
        sys.exit(f"no part is named {', '.join(sorted(unknown))}")
    if not (DATA / "materials").is_dir():
        print(f"Skipped: there is no {DATA / 'materials'}. Set SHADERFIT_DATA to the folder that holds it.")
        return 0
    materials = [
        material
        for material in read_materials()
        if options.set in ("all", "held-out" if material.held_out else "tuning")
        and any(text in material.path.name for text in options.only)
    ]
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(options.keep or Path(scratch), materials, options.peers)
        run.folder.mkdir(parents=True, exist_ok=True)
        for name in options.parts or PARTS:
            for line, met in PARTS[name](run):
                print(line + ("" if met else "  (misses its goal)"), flush=True)
                missed |= not met
        if options.sheets:
            save_sheets(run, options.sheets)
    return int(missed)
