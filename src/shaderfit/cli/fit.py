"""Fit a shader's parameters to an image, or to every image in a folder."""

import argparse
import math
import os
import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import library
from ..core.errors import ShaderfitError
from ..core.paramtext import lookup, parse_assignment
from ..io.files import check_outputs, matches, open_input
from ..io.record import FILES
from . import options

if TYPE_CHECKING:
    from ..shader import Shader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", metavar="IMAGE", nargs="+", type=Path, help="an image, or a folder of them")
    add(
        "--shader",
        metavar="NAME|PATH",
        help="a bundled shader or a GLSL file (default: try the bundled ones)",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        required=True,
        help="for fit.json, fitted.frag, render.png, compare.png",
    )
    options.add_expose(parser)
    options.add_json(parser)
    add("--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("the target").add_argument
    options.add_region(add)
    add("--align", choices=("shift", "affine", "perspective"), help="also fit how the picture is placed")

    add = parser.add_argument_group("the fit").add_argument
    add("--fix", metavar="NAME[=VALUE]", action="append", default=[], help="hold a parameter still")
    add(
        "--init", metavar="FILE|NAME=VALUE", action="append", default=[], help="a start, besides the search's"
    )
    add("--no-search", action="store_true", help="only refine the start")
    add(
        "--loss",
        choices=("auto", "mse", "texture"),
        default="auto",
        help="pixels, statistics, or (auto) both",
    )
    add("--tileable", action="store_true", help="make the result repeat without a seam")
    add("--time", metavar="SECONDS", type=_seconds, help="a budget for each image")
    add("--seed", metavar="N", type=int, default=0, help="of the search (default: 0)")
    add("--device", help="a torch device (default: cuda if there is one)")

    group = parser.add_argument_group("several images, each of which gets a folder in DIR")
    add = group.add_mutually_exclusive_group().add_argument
    add("--jobs", metavar="N", type=options.positive_int, default=1, help="fit N images at once")
    add("--scheduler", metavar="ADDRESS", help="fit on this Dask cluster")
    group.add_argument("--redo", action="store_true", help="fit finished images again")


def run(arguments: argparse.Namespace) -> int:
    first, *rest = arguments.images
    for path in filter(_is_shader, arguments.images):
        raise ShaderfitError(f"{path} is a shader, not an image: write --shader {path}")
    single = not rest and not os.path.isdir(first) and not matches(first) and not arguments.scheduler
    if single:
        open_input(first).close()  # Before the wait for torch.
    if arguments.shader is None and (arguments.fix or arguments.init or arguments.expose):
        raise ShaderfitError("--fix, --init and --expose name a shader's parameters, so they need --shader")
    shader = None if arguments.shader is None else options.load_shader(arguments)
    values, inputs = _values(arguments, shader) if shader else ({}, [])
    settings = {
        **values,
        **{
            name: getattr(arguments, name)
            for name in ("crop", "corners", "mask", "align", "loss", "tileable")
        },
        **{name: getattr(arguments, name) for name in ("time", "seed", "device")},
        "search": not arguments.no_search,
        "progress": False if arguments.quiet else None,
    }
    return _fit_one(arguments, shader, settings, inputs) if single else _fit_many(arguments, shader, settings)


def _is_shader(path: Path) -> bool:
    return path.suffix in (".frag", ".glsl", ".fs") or (str(path) in library.names() and not path.exists())


def _values(arguments: argparse.Namespace, shader: "Shader") -> tuple[dict[str, Any], list[Path]]:
    """``init`` and ``fixed`` for `fit`, and the files that they and the shader came from."""
    init: dict[str, Any] = {}
    fixed: dict[str, Any] = {}
    inputs = list(shader._compiled.files)
    for text in arguments.init:
        if "=" in text and not os.path.exists(text):
            init |= dict([parse_assignment(text, shader.params)])
        else:
            init |= options.read_params(Path(text), shader)[0]
            inputs.append(Path(text) / "fit.json" if Path(text).is_dir() else Path(text))
    for text in arguments.fix:
        if "=" in text:
            fixed |= dict([parse_assignment(text, shader.params)])
        else:
            names = [name.strip() for name in text.split(",")]
            fixed |= {name: init.get(name, lookup(name, shader.params).default) for name in names}
    inputs += [value for value in (*init.values(), *fixed.values()) if isinstance(value, Path)]
    return {"init": init or None, "fixed": fixed or None}, inputs


def _fit_one(
    arguments: argparse.Namespace,
    shader: "Shader | None",
    settings: dict[str, Any],
    inputs: list[Path],
) -> int:
    from ..workflow.api import fit

    (image,), out = arguments.images, arguments.out
    check_outputs([out / name for name in FILES], [image, arguments.mask, *inputs])
    result = fit(shader, image, **settings)
    result.save(out)
    if arguments.json:
        options.print_json(result.to_json())
    else:
        print(result)
        print(f"wrote {', '.join(FILES)} in {out}")
    if result.stopped == "interrupt":
        print("interrupted: the best fit so far was saved", file=sys.stderr)
        return 130
    if result.status == "failed":
        print(f"the fit of {image} failed; see {out / 'compare.png'}", file=sys.stderr)
    return int(result.status == "failed")


def _fit_many(arguments: argparse.Namespace, shader: "Shader | None", settings: dict[str, Any]) -> int:
    from ..workflow.many import executors, fit_many, summary

    out = arguments.out
    with executors.dask_client(arguments.scheduler) if arguments.scheduler else nullcontext() as client:
        if client is not None and not client.nthreads():
            print(f"waiting for a worker to join {arguments.scheduler}", file=sys.stderr)
        outcomes = fit_many(
            shader,
            arguments.images,
            out,
            jobs=arguments.jobs,
            executor=client,
            redo=arguments.redo,
            **settings,
        )
    counts = Counter(outcome.status for outcome in outcomes)
    if arguments.json:
        options.print_json([asdict(outcome) for outcome in outcomes])
    else:
        rows = [["image", "status", "shader", "MSE", "folder"]]
        for outcome in outcomes:
            found = [] if outcome.error else [str(outcome.shader), f"{outcome.mse:.3g}", str(outcome.folder)]
            rows.append([str(outcome.path), outcome.status, *found, *["(unchanged)"] * outcome.reused])
        options.print_table(rows)
        tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        print(f"{tally}; wrote {summary.TABLE} and {summary.SHEET} in {out}")
    for outcome in outcomes:
        if outcome.error:
            named = str(outcome.path) in outcome.error
            print(outcome.error if named else f"{outcome.path}: {outcome.error}", file=sys.stderr)
    return int(counts["error"] + counts["failed"] > 0)


def _seconds(text: str) -> float:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
    return seconds
