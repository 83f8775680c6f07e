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
from ..io.files import matches, open_input
from ..io.record import COMPARE, RECORD, Record, read_record
from . import options

if TYPE_CHECKING:
    from ..workflow.request import Request
    from ..workflow.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", metavar="IMAGE", nargs="*", type=Path, help="an image, or a folder of them")
    if parser.get_default("shader") is None:
        add(
            "--shader",
            metavar="NAME|PATH",
            help="a bundled shader, a GLSL file, a fit's folder, or material (default: try the bundled ones)",
        )
    add("--out", metavar="DIR", type=Path, help="for fit.json, fitted.frag, render.png, compare.png")
    add("--resume", metavar="DIR", type=Path, help="go on with a saved fit; other flags replace its options")
    options.add_expose(parser)
    options.add_force(parser)
    options.add_json(parser)
    add("--quiet", action="store_true", help="show no progress")
    parser.set_defaults(usage_error=parser.error)

    add = parser.add_argument_group("the target").add_argument
    options.add_region(add)
    add(
        "--map",
        metavar="KIND=FILE",
        type=_map,
        action="append",
        default=[],
        help="fit a normal, height, roughness, gloss or metalness map too, or a pack such as orm",
    )
    add("--alpha", choices=("mask", "match"), help="the target's alpha weights it (default), or is fitted")
    add("--align", choices=("shift", "affine", "perspective"), help="also fit how the picture is placed")

    add = parser.add_argument_group("the fit").add_argument
    add("--fix", metavar="NAME[=VALUE]", action="append", default=[], help="hold a parameter still")
    add(
        "--init", metavar="FILE|NAME=VALUE", action="append", default=[], help="a start, besides the search's"
    )
    add("--no-search", dest="search", action="store_false", default=None, help="only refine the start")
    add(
        "--loss",
        metavar="NAME",
        help="mse, statistics, texture or perceptual (default: auto, pixels and then statistics)",
    )
    add("--tileable", action="store_true", default=None, help="make the result repeat without a seam")
    add("--light", metavar="auto|flash|none", help="of a material's photograph; none for a colour map")
    add("--size", metavar="METRES", type=float, help="how wide the surface in the picture is, for exports")
    add("--time", metavar="SECONDS", type=_seconds, help="a budget for each image")
    add("--seed", metavar="N", type=int, help="of the search (default: 0)")
    add("--device", help="a torch device, such as cuda (default: cpu)")

    group = parser.add_argument_group("several images, each of which gets a folder in DIR")
    add = group.add_mutually_exclusive_group().add_argument
    add("--jobs", metavar="N", type=options.positive_int, default=1, help="fit N images at once")
    add("--scheduler", metavar="ADDRESS", help="fit on this Dask cluster")
    group.add_argument("--sets", action="store_true", help="files named as one set of maps are one target")
    group.add_argument("--redo", action="store_true", help="fit finished images again")


def run(arguments: argparse.Namespace) -> int:
    single = _is_single(arguments)
    from ..fitting.problem import OPTIONS
    from ..workflow.request import Request

    # A flag has its keyword's name, and is None if it was not typed.
    typed = {name: getattr(arguments, name, None) for name in (*OPTIONS, "mask", "device")}
    keywords = {name: value for name, value in typed.items() if value is not None}
    values = [text if "=" in text and not os.path.exists(text) else Path(text) for text in arguments.init]
    values += [text for text in arguments.fix if "=" in text]
    held = [name.strip() for text in arguments.fix for name in text.partition("=")[0].split(",")]
    if arguments.resume:
        return _resume(arguments, keywords, values, held)
    shader = arguments.shader
    if shader not in (None, library.MATERIAL):
        shader, start = options.chosen(arguments, values, held)
        keywords |= {"init": start, "fixed": held}
    elif arguments.fix or arguments.init or arguments.expose or arguments.range:
        need = "come after composing, with --resume" if shader else "need --shader"
        raise ShaderfitError(
            f"--fix, --init, --expose and --range name a shader's parameters, so they {need}"
        )
    if not single:
        return _fit_many(arguments, shader, keywords)
    return _fit_one(arguments, Request.of(shader, _target(arguments), **keywords), arguments.out)


def _is_single(arguments: argparse.Namespace) -> bool:
    """Whether there is one target. This finds the mistakes that need not wait for torch."""
    images = arguments.images
    missing = {"IMAGE": not (images or arguments.map), "--out": arguments.out is None}
    if any(missing.values()) and not arguments.resume:
        names = ", ".join(name for name in missing if missing[name])
        arguments.usage_error(f"the following arguments are required: {names}")
    for path in filter(_is_shader, images):
        raise ShaderfitError(f"{path} is a shader, not an image: write --shader {path}")
    several = len(images) > 1 or any(os.path.isdir(path) or matches(path) for path in images)
    if several or arguments.scheduler or arguments.sets:
        if arguments.resume:
            raise ShaderfitError(
                "--resume takes one fit; to go on with a folder of images, repeat its command"
            )
        if arguments.map:
            raise ShaderfitError(
                "--map adds to one image; for several, name the files as sets and use --sets"
            )
        return False
    for path in (*images, *(path for _, path in arguments.map)):
        open_input(path).close()
    return True


def _is_shader(path: Path) -> bool:
    return path.suffix in (".frag", ".glsl", ".fs") or (str(path) in library.names() and not path.exists())


def _target(arguments: argparse.Namespace) -> dict[str, Path]:
    pairs = [*(("color", image) for image in arguments.images), *arguments.map]
    for kind, count in Counter(kind for kind, _ in pairs).items():
        if count > 1:
            raise ShaderfitError(f"the {kind} map is given twice")
    return dict(pairs)


def _resume(
    arguments: argparse.Namespace, keywords: dict[str, Any], values: list[Any], held: list[str]
) -> int:
    from ..shader.loading import saved_shader
    from ..workflow.loading import load
    from ..workflow.running import continued

    path = arguments.resume
    if arguments.shader not in (None, library.MATERIAL):
        raise ShaderfitError(
            "--resume goes on with the fit's own shader; for another, use --shader and --init"
        )
    if os.path.isfile(path / "summary.csv") and not os.path.exists(path / RECORD):
        raise ShaderfitError(f"{path} holds the fits of several images; repeat their command to go on")
    record, earlier = read_record(path), load(path)
    shader: Any = earlier.solution.shader
    if arguments.expose or arguments.range:
        shader = saved_shader(record, options.exposed(arguments), dict(arguments.range))[0]
    if target := _target(arguments):
        keywords["target"] = target if "color" in target else {**earlier.request.maps, **target}
    keywords |= {
        "init": options.with_values(shader, Record({}), values),
        "fixed": [*earlier.request.fixed, *held],
    }
    request = continued(earlier, earlier.solution.params, shader=shader, **keywords)
    return _fit_one(arguments, request, arguments.out or record.folder, earlier)


def _fit_one(
    arguments: argparse.Namespace, request: Request, out: Path, earlier: Result | None = None
) -> int:
    from ..workflow import report, running, saving

    saving.check(out, request, force=arguments.force)
    result = running.run(request, progress=False if arguments.quiet else None, earlier=earlier)
    interrupted, force = result.stopped == "interrupt", arguments.force
    try:
        saving.refuse_draft(result, out)
    except saving.Unfinished as error:
        print(f"interrupted: the earlier fit stays in {out}", file=sys.stderr)
        if error.repeats:
            return 130
        out, force = Path(f"{os.path.abspath(out)}-interrupted"), False
    try:
        saving.save(result, out, force=force)
    except KeyboardInterrupt:
        if not saving.is_saved(result, out):
            raise
        interrupted, result.allowance = True, 0.0
    if arguments.json:
        result.examine()
        options.print_json(saving.to_json(result))
    else:
        print(f"{report.text(result)}\nwrote {', '.join(reversed(result.files))} in {out}")
    if interrupted:
        print(f"interrupted: the best fit so far was saved in {out}", file=sys.stderr)
        return 130
    if result.status == "failed":
        print(f"the fit failed; see {out / COMPARE}", file=sys.stderr)
    return int(result.status == "failed")


def _fit_many(arguments: argparse.Namespace, shader: Any, settings: dict[str, Any]) -> int:
    from ..workflow.many import executors, fit_many, summary

    out = arguments.out
    with executors.dask_client(arguments.scheduler) if arguments.scheduler else nullcontext() as client:
        if client is not None and not client.nthreads():
            print(f"waiting for a worker to join {arguments.scheduler}", file=sys.stderr)
        running = {name: getattr(arguments, name) for name in ("jobs", "redo", "sets", "force")}
        running["progress"] = False if arguments.quiet else None
        outcomes = fit_many(shader, arguments.images, out, executor=client, **running, **settings)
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


def _map(text: str) -> tuple[str, Path]:
    kind, _, path = text.partition("=")
    if not (kind.strip() and path):
        raise argparse.ArgumentTypeError(
            f"expected a kind of map and a file, such as normal=wall_n.png, not '{text}'"
        )
    return kind.strip().lower(), Path(path)


def _seconds(text: str) -> float:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
    return seconds
