"""Compares exported materials in their hosts with shaderfit's render: a table of docs/benchmarks.md.

Exits with 1 if a view of any case has under 99% of its pixels within 2/255.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import shaderfit as sf
from harness import DATA
from harness.browser import chromium
from harness.engine_hosts import SHARE, Case, blender, changed, godot, hlsl, samples, shapes, three
from shaderfit.core import library

# Bricks, pebbles, boards, paving and wicker need different functions of the composer.
PICTURES = ("Bricks008", "Rocks006", "WoodFloor012", "PavingStones069", "Wicker001")


def _three(cases: list[Case], folder: Path):
    with chromium() as page:
        yield from three.draw(cases, folder, page)


HOSTS = {"three": _three, "blender": blender.draw, "hlsl": hlsl.draw, "loaded-back": godot.loaded_back}
if shutil.which("godot"):
    HOSTS["godot"] = godot.draw


def _pairs(shaders: list[sf.Shader]) -> list[Case]:
    return [case for shader in shaders for case in (Case(shader), changed(shader, {}))]


def _language(folder: Path) -> list[Case]:
    whole = [
        sf.Shader(getattr(samples, name), name=name.lower())
        for name in ("INPUTS", "FLOW", "METAL", "FILTERED")
    ]
    generated = [*samples.builtin_functions(), *samples.operators(), *map(samples.random_program, range(8))]
    textures = Case(sf.Shader(samples.TEXTURES, name="textures"), {}, samples.images(folder))
    return [*map(Case, whole + generated), textures]


def _composed(seconds: float | None) -> list[sf.Shader]:
    """For the sample photographs or, where those are absent, for renders of bundled shaders."""
    folder = DATA / "materials"
    if folder.is_dir():
        pictures = {name: folder / f"{name}.jpg" for name in PICTURES}
    else:
        print(f"There are no photographs in {folder}, so renders stand in for them.", file=sys.stderr)
        names = ("wall", "voronoi", "wood", "marble", "weave")
        pictures = {name: sf.load(name).render(width=512).clamp(0, 1) for name in names}
    fits = {name: sf.fit("material", picture, time=seconds) for name, picture in pictures.items()}
    return [sf.Shader(fit.shader.source, name=name) for name, fit in fits.items()]


def _cases(group: str, options: argparse.Namespace, folder: Path) -> list[Case]:
    if group == "language":
        return _language(folder)
    if group == "composed":
        return _pairs(_composed(options.time))
    return _pairs([sf.load(name) for name in (library.names() if group == "bundled" else [group])])


def _shapes() -> None:
    print(
        "",
        "| Shape | Host | Size within 3% | Courses level | Normals within 4° |",
        "|---|---|--:|--:|--:|",
        sep="\n",
    )
    sources = list(shapes.RULERS.values())
    with tempfile.TemporaryDirectory() as scratch, chromium() as page:
        folder = Path(scratch)
        for host, drawn in (
            ("three", shapes.in_three(sources, folder, page)),
            ("blender", shapes.in_blender(sources, folder)),
        ):
            found = list(map(shapes.measures, drawn))
            for name, shares in found[0].items():
                lowest = (f"{min(each[name][key] for each in found):.1%}" for key in shares)
                print(f"| {name} | {host} | {' | '.join(lowest)} |")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=list(HOSTS))
    groups = ["bundled", "composed", "language", "shapes"]
    parser.add_argument("groups", nargs="*", default=groups, help=f"{', '.join(groups)}, or a shader")
    parser.add_argument("--time", type=float, help="the most seconds for composing each material")


def main(options: argparse.Namespace) -> int:
    print("| Shaders | Host | Cases that match | Lowest share of pixels |", "|---|---|---|---|", sep="\n")
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        for group in (group for group in options.groups if group != "shapes"):
            cases = _cases(group, options, Path(scratch))
            for host in options.hosts:
                folder, lowest = Path(tempfile.mkdtemp(dir=scratch)), []
                for case, views in zip(cases, HOSTS[host](cases, folder), strict=True):
                    lowest.append(min((shares := case.agreements(views)).values()))
                    if lowest[-1] < SHARE:
                        label = case.shader.name + ", changed" * bool(case.changes)
                        print(f"{label}, in {host}: {shares}", file=sys.stderr)
                matched = sum(share >= SHARE for share in lowest)
                print(f"| {group} | {host} | {matched} of {len(cases)} | {min(lowest):.2%} |", flush=True)
                met &= matched == len(cases)
    if "shapes" in options.groups:
        _shapes()
    return 0 if met else 1
