"""Measure composed materials with default settings, beside the release's.

materials.csv names the pictures, and the third of them that nothing was tuned on. They are read from the
folder SHADERFIT_DATA, by default ../shared:

    snapshots/NAME.jpg   camera pictures, most of which are not freely licensed
    scans/NAME.jpg       CC0 colour maps at 384 pixels, with NAME.normal.jpg (green up), NAME.roughness.jpg,
                         and for some NAME.metal.jpg and the colour at 1,024 pixels, NAME.1024.jpg
    materials/NAME.jpg   CC0 colour maps at 512 pixels, some with the same maps

The counts of rows and columns are model-labelled.
"""

import argparse
import csv
import itertools
import json
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

import shaderfit as sf
from harness import DATA

from .composing import SEED, composed
from .likeness import close_up, likeness
from .studio import LIGHTS, LOW_SUN, Scan, cast_shadow, judge

WINDOW, FAR = 160, 16
# A hue is foreign if its two opponent channels are this many levels of 255 from those of every pixel.
FOREIGN = 8

Figures = dict[str, Any]
Lines = Iterator[tuple[str, bool]]


@dataclass
class Run:
    """One version's fits, which are kept in a folder with what was measured on them."""

    options: argparse.Namespace
    folder: Path
    release: Path | None
    fits: dict[str, Figures] = field(default_factory=dict)

    def pictures(self, folder: str, suffix: str = ".jpg") -> list[tuple[Path, dict[str, str]]]:
        """Those that are there and have a file with this suffix, with their labels."""
        with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["folder"] == folder]
        rows = [row for row in rows if self.options.set in ("all", row["set"])]
        found = [(DATA / folder / f"{row['name']}.jpg", row | {"turn": n}) for n, row in enumerate(rows)]
        found = [(path, row) for path, row in found if path.with_suffix(suffix).exists()]
        found = [(path, row) for path, row in found if any(text in path.name for text in self.options.only)]
        return found[:: self.options.every]

    def measure(self, name: str, target: Any, measures: Callable[[Path], Figures]) -> Figures:
        folder = self.folder / name
        self.fits[name] = composed(target, folder, self.release)
        if not (kept := folder / "measured.json").exists():
            kept.write_text(json.dumps(measures(folder)), encoding="utf-8")
        measured = json.loads(kept.read_text("utf-8"))
        listed = ", ".join(f"{key} {value:.2f}" for key, value in measured.items())
        print(f"    {name:34} {listed}; {self.fits[name]['status']}, {self.fits[name]['seconds']:.0f} s")
        return self.fits[name] | measured


def rgb(path: Path) -> torch.Tensor:
    return sf.load_image(path)[:3]


def foreign_share(image: torch.Tensor, photo: torch.Tensor) -> float:
    def bins(picture: torch.Tensor) -> tuple[np.ndarray, ...]:
        red, green, blue = 255 * picture.clamp(0, 1).numpy()
        return tuple((255.5 + plane).astype(int) for plane in (red - green, (red + green) / 2 - blue))

    absent = np.ones((512, 512), bool)
    absent[bins(photo)] = False
    return float((ndimage.distance_transform_edt(absent)[bins(image)] > FOREIGN).mean())


def camera(run: Run) -> Lines:
    def measures(folder: Path, photo: torch.Tensor) -> Figures:
        pair, shader = (rgb(folder / "photographed.png"), photo), sf.load(folder / "fitted.frag")
        large = shader.render({"seed": SEED}, 2048, samples=1)[:3]
        far = shader.render({"seed": SEED}, 1024 // FAR, samples=1)[:3]
        error = far - torch.nn.functional.avg_pool2d(large, 2 * FAR)
        return {
            "whole": likeness(*pair),
            "close": close_up(*pair),
            "foreign %": 100 * foreign_share(large, photo),
            "far": 255 * float(error.square().mean().sqrt()),
        }

    fits = [
        run.measure(path.stem, path, lambda folder, path=path: measures(folder, rgb(path)))
        for path, _ in run.pictures("snapshots")
    ]
    if fits:
        whole, close, far = (fmean(fit[key] for fit in fits) for key in ("whole", "close", "far"))
        yield (
            f"{len(fits)} camera pictures: {whole:.3f}, close up {close:.3f}",
            whole >= 0.85 and close >= 0.82,
        )
        poor = [fit["status"] != "failed" for fit in fits if fit["whole"] < 0.7]
        yield f"  {sum(poor)} of {len(poor)} under 0.7 are not called failed", sum(poor) <= len(fits) / 24
        good = [fit["status"] == "failed" for fit in fits if fit["whole"] > 0.8]
        yield f"  {sum(good)} of {len(good)} over 0.8 are called failed", sum(good) <= len(good) / 10
        foreign = max(fit["foreign %"] for fit in fits)
        yield f"  At most {foreign:.1f}% of a 2048² render has a foreign hue", foreign <= 1
        yield (
            f"  Far away, {far:.1f}/255 from the average, at most {max(f['far'] for f in fits):.1f}",
            far <= 5,
        )


def studio(run: Run) -> Lines:
    """The scans take the three lights in turn."""
    fits = []
    for path, row in run.pictures("scans"):
        light, true = list(LIGHTS)[row["turn"] % len(LIGHTS)], Scan.read(path)
        sf.save_image(true.photograph(**LIGHTS[light]), photo := run.folder / f"{path.stem}-{light}.png")
        fits.append(run.measure(photo.stem, photo, lambda out, true=true: judge(Scan.exported(out), true)))
    if fits:
        yield f"{len(fits)} scans in the studio:", True
        for key, goal in (("relit", 0.86), ("relief", 0.82), ("colour", 0.84)):
            yield f"  {key} {(mean := fmean(fit[key] for fit in fits)):.3f}", mean >= goal
        for key, gap, most in (
            ("tilt", math.log, 1.4),
            ("contrast", math.log, 1.25),
            ("roughness", float, 0.15),
        ):
            right = sum(abs(gap(fit[key])) <= gap(most) for fit in fits)
            yield f"  {key} within {most}: {right}", right >= 5 / 6 * len(fits)


def shadows(run: Run) -> Lines:
    """The scans that `studio` photographs in the sun, with a shadow across them."""
    fits, scans = [], [path for path, row in run.pictures("scans") if row["turn"] % len(LIGHTS) == 0]
    for turn, path in enumerate(scans):
        true, photo = Scan.read(path), run.folder / f"{path.stem}-shadowed.png"
        sf.save_image(true.photograph(**LIGHTS["sun"], shadow=cast_shadow(true.color.shape[1:], turn)), photo)
        fits.append(run.measure(photo.stem, photo, lambda out, true=true: judge(Scan.exported(out), true)))
    if fits:
        colour, relit = (fmean(fit[key] for fit in fits) for key in ("colour", "relit"))
        yield f"{len(fits)} scans with a shadow across them: colour {colour:.3f}, relit {relit:.3f}", True


def colour(run: Run) -> Lines:
    fits, counted = [], []
    for path, row in run.pictures("materials"):

        def measures(folder: Path, path: Path = path) -> Figures:
            pair = rgb(folder / "color.png"), rgb(path)
            lit = likeness(rgb(folder / "photographed.png"), pair[1])
            return {"whole": likeness(*pair), "close": close_up(*pair), "lit": lit}

        fits.append(run.measure(f"{path.stem}-colour", {"color": path}, measures))
        for name in (name for name in ("rows", "columns") if row[name]):
            ratio = fits[-1]["params"].get(name, 1e-9) / float(row[name])
            counted.append(max(ratio, 1 / ratio) <= (1.5 if name == "columns" and row["irregular"] else 1.03))
    if fits:
        whole, close, lit = (fmean(fit[key] for fit in fits) for key in ("whole", "close", "lit"))
        yield f"{len(fits)} colour maps: {whole:.3f}, close up {close:.3f}", whole >= 0.87
        yield f"  With the light that was taken out of them, {lit:.3f}", True
        yield f"  {sum(counted)} of {len(counted)} counts are right", sum(counted) >= 0.9 * len(counted)


def windows(run: Run) -> Lines:
    def measures(folder: Path, photo: torch.Tensor) -> Figures:
        image, starts = rgb(folder / "photographed.png"), np.linspace(0, 1024 - WINDOW, 3).astype(int)
        scores = [
            likeness(*(each[:, top : top + WINDOW, left : left + WINDOW] for each in (image, photo)))
            for top, left in itertools.product(starts, starts)
        ]
        return {"windows": fmean(scores)}

    paths = [path.with_suffix(".1024.jpg") for path, _ in run.pictures("scans", ".1024.jpg")]
    fits = [run.measure(path.stem, path, lambda out, path=path: measures(out, rgb(path))) for path in paths]
    if fits:
        mean = fmean(fit["windows"] for fit in fits)
        yield f"{len(fits)} pictures of 1,024 pixels: {mean:.3f} in windows of {WINDOW}", mean >= 0.88


def maps(run: Run) -> Lines:
    fits = []
    for path, _ in run.pictures("materials", ".normal.jpg"):
        target = {"color": path} | {
            name: path.with_suffix(f".{name}.jpg") for name in ("normal", "roughness")
        }
        true = Scan.read(path)
        fits.append(
            run.measure(f"{path.stem}-maps", target, lambda out, true=true: judge(Scan.exported(out), true))
        )
    if fits:
        right = sum(abs(fit["tilt"] - 1) <= 0.25 and abs(fit["roughness"]) <= 0.04 for fit in fits)
        yield f"{len(fits)} sets of maps: relit {fmean(fit['relit'] for fit in fits):.3f}", True
        yield f"  {right} have the scan's tilt and roughness", right >= 0.9 * len(fits)


def large(run: Run) -> Lines:
    for path, _ in run.pictures("scans", ".1024.jpg")[:1]:
        photo, larger = path.with_suffix(".1024.jpg"), run.folder / "large.jpg"
        Image.open(photo).resize((4900, 4900), Image.Resampling.BICUBIC).save(larger, quality=90)
        small, fit = (composed(each, run.folder / each.stem, run.release) for each in (photo, larger))
        ratio = fit["seconds"] / small["seconds"]
        yield f"24 megapixels: {ratio:.2f} times as long, {fit['gigabytes']:.2f} GB", ratio <= 1.5


def costs(run: Run, release: Run | None) -> Lines:
    """Of all the fits that were made."""
    keys = "seconds", "first", "gigabytes", "kilobytes", "controls"
    seconds, first, memory, size, controls = ([fit[key] for fit in run.fits.values()] for key in keys)
    yield f"Median {median(seconds):.0f} CPU s, first picture {median(first):.1f} s", median(first) <= 5
    if release is not None:
        ratio = median(seconds) / median(fit["seconds"] for fit in release.fits.values())
        yield f"  {ratio:.2f} times the release's", ratio <= 1.2
    yield f"Memory: median {median(memory):.2f} GB, most {max(memory):.2f}", median(memory) <= 2
    yield f"Size: median {median(size):.1f} kB, most {max(size):.1f}", max(size) < 25
    yield f"Shown controls: median {median(controls):.0f}, most {max(controls)}", max(controls) <= 25


def save_sheets(run: Run, folder: Path) -> None:
    """Each fit as photographed, its colour, lit from two sides, and as bare relief."""
    for name in run.fits:
        scan = Scan.exported(run.folder / name)
        lit = [scan.photograph(**LOW_SUN | {"azimuth": azimuth}) for azimuth in (30.0, 150.0)]
        panels = [
            rgb(run.folder / name / "photographed.png"),
            scan.color,
            *lit,
            scan.clay().photograph(**LOW_SUN),
        ]
        sf.save_image(torch.cat(panels, 2), folder / f"{name}.jpg")


PARTS = {part.__name__: part for part in (camera, studio, shadows, colour, windows, maps, large)}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--versions", nargs="+", choices=("release", "this"), default=["release", "this"])
    parser.add_argument("--set", choices=("held-out", "tuning", "all"), default="held-out")
    parser.add_argument("--only", nargs="+", default=[""], help="the pictures whose names hold one of these")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="one picture in N")
    parser.add_argument("--sheets", type=Path, help="a folder for pictures of each fit")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the fits, so that a run can go on")


def main(options: argparse.Namespace) -> int:
    missed, runs = False, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        for version in sorted(options.versions):
            print(f"{version.capitalize()}:")
            run = runs[version] = Run(
                options, folder / version, folder / "source" if version == "release" else None
            )
            lines = [line for name in options.parts for line in PARTS[name](run)]
            lines += costs(run, runs.get("release") if version == "this" else None) if run.fits else []
            for line, met in lines or [
                (f"Skipped: {DATA} has none of the pictures. Set SHADERFIT_DATA.", True)
            ]:
                print(f"  {line}" + ("" if met or version == "release" else "  (misses its goal)"))
                missed |= not met and version == "this"
        if options.sheets:
            save_sheets(run, options.sheets)
    return int(missed)
