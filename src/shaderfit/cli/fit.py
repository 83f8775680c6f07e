"""Fit a shader's parameters to an image, or to every image in a folder."""

import argparse
import math
import os
import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import library
from ..core.errors import ShaderfitError
from ..core.paramtext import lookup, parse_assignment
from ..io.files import matches, open_input
from ..io.record import COMPARE, FILES, RECORD, Record, as_record, read_record
from . import options

if TYPE_CHECKING:
    from ..shader import Shader
    from ..workflow.result import Fit

_MATERIAL = "material"
# The flags that `fit` takes under the same names. One that was not typed is None.
_PASSED = ("crop", "corners", "mask", "alpha", "align", "loss", "tileable", "time", "seed", "device")


@dataclass
class _Start:
    """What ``--init`` and ``--fix`` say: the values, the names to hold, and where the values came from."""

    values: dict[str, Any] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)

    def as_record(self) -> Record:
        """So that it can be given as ``init``."""
        return Record(self.values, files=tuple(self.files), data=self.data)


def add_arguments(parser: argparse.ArgumentParser, composing: bool = False) -> None:
    add = parser.add_argument
    add("images", metavar="IMAGE", nargs="*", type=Path, help="an image, or a folder of them")
    if composing:
        parser.set_defaults(shader=_MATERIAL)
    else:
        add(
            "--shader",
            metavar="NAME|PATH",
            help="a bundled shader, a GLSL file, a fit's folder, or material (default: try the bundled ones)",
        )
    add("--out", metavar="DIR", type=Path, help="for fit.json, fitted.frag, render.png, compare.png")
    add("--resume", metavar="DIR", type=Path, help="go on with a saved fit; other flags replace its options")
    options.add_expose(parser)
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
        help="fit a normal, normal_dx, roughness, metalness, arm or height map too",
    )
    add("--alpha", choices=("mask", "match"), help="the target's alpha weights it (default), or is fitted")
    add("--align", choices=("shift", "affine", "perspective"), help="also fit how the picture is placed")

    add = parser.add_argument_group("the fit").add_argument
    add("--fix", metavar="NAME[=VALUE]", action="append", default=[], help="hold a parameter still")
    add(
        "--init", metavar="FILE|NAME=VALUE", action="append", default=[], help="a start, besides the search's"
    )
    add("--no-search", action="store_true", help="only refine the start")
    add(
        "--loss",
        metavar="NAME",
        help="mse for pixels, texture for statistics, or perceptual for a network's statistics "
        "(default: auto, pixels and then statistics)",
    )
    add("--tileable", action="store_true", default=None, help="make the result repeat without a seam")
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
    settings = {name: value for name in _PASSED if (value := getattr(arguments, name)) is not None}
    settings |= {"search": False} if arguments.no_search else {}
    settings["progress"] = False if arguments.quiet else None
    if arguments.resume:
        return _resume(arguments, settings)
    shader: Any = arguments.shader
    inputs: list[Path] = []
    if shader not in (None, _MATERIAL):
        saved = [name for text in arguments.init if os.path.exists(text) for name in read_record(text).params]
        choice = options.chosen_shader(arguments, typed=[*arguments.init, *arguments.fix, *saved])
        shader, start = choice.shader, _start(arguments, choice.shader, choice.params)
        start.files += choice.inputs
        settings |= {"init": start, "fixed": start.fixed or None}
        inputs = start.files
    elif arguments.fix or arguments.init or arguments.expose or arguments.range:
        need = "come after composing, with --resume" if shader else "need --shader"
        raise ShaderfitError(
            f"--fix, --init, --expose and --range name a shader's parameters, so they {need}"
        )
    return _fit_one(arguments, shader, settings, inputs) if single else _fit_many(arguments, shader, settings)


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


def _start(arguments: argparse.Namespace, shader: "Shader", values: dict[str, Any]) -> _Start:
    start = _Start(dict(values))
    for text in arguments.init:
        if "=" in text and not os.path.exists(text):
            start.values |= dict([parse_assignment(text, shader.params)])
        elif record := as_record(Path(text), shader.params, shader.name):
            start.values |= record.params
            start.files += record.files
            start.data = record.data or start.data
    for text in arguments.fix:
        if "=" in text:
            name, value = parse_assignment(text, shader.params)
            start.values[name] = value
            start.fixed.append(name)
        else:
            for name in map(str.strip, text.split(",")):
                lookup(name, shader.params)
                start.fixed.append(name)
    start.files += [value for value in start.values.values() if isinstance(value, Path)]
    return start


def _fit_one(arguments: argparse.Namespace, shader: Any, settings: dict[str, Any], inputs: list[Path]) -> int:
    from ..workflow.api import fit
    from ..workflow.saving import check_folder

    target = _target(arguments)
    check_folder(arguments.out, [*target.values(), arguments.mask, *inputs])
    return _finish(fit(shader, target, **settings), arguments.out, arguments.json)


def _resume(arguments: argparse.Namespace, settings: dict[str, Any]) -> int:
    from ..shader import Shader
    from ..shader.saved import saved_shader
    from ..workflow.result import load_fit
    from ..workflow.saving import check_folder

    if arguments.shader not in (None, _MATERIAL):
        raise ShaderfitError(
            "--resume goes on with the fit's own shader; for another, use --shader and --init"
        )
    if os.path.isfile(arguments.resume / "summary.csv") and not os.path.exists(arguments.resume / RECORD):
        raise ShaderfitError(
            f"{arguments.resume} holds the fits of several images; repeat their command to go on"
        )
    record = read_record(arguments.resume)
    earlier, out = load_fit(arguments.resume), arguments.out or record.folder
    shader, request = earlier.shader, earlier.finding.request
    assert isinstance(shader, Shader)
    if arguments.expose or arguments.range:
        shader = saved_shader(record, options.exposed(arguments), dict(arguments.range))[0]
    start, target = _start(arguments, shader, {}), _target(arguments)
    if target:
        settings["target"] = target if "color" in target else {**request.maps, **target}
    given = [*target.values(), arguments.mask, *start.files]
    check_folder(out, [path for path in given if path and path.absolute() not in request.own])
    fixed = [*request.fixed, *start.fixed]
    return _finish(earlier.refine(shader=shader, init=start, fixed=fixed, **settings), out, arguments.json)


def _finish(result: "Fit", out: Path, as_json: bool) -> int:
    from ..workflow.saving import is_saved

    interrupted = result.stopped == "interrupt"
    try:
        result.save(out)
    except KeyboardInterrupt:
        if not is_saved(result.finding, out):
            raise
        interrupted, result.finding.allowance = True, 0.0
    if as_json:
        options.print_json(result.to_json())
    else:
        print(result)
        print(f"wrote {', '.join(FILES)} in {out}")
    if interrupted:
        print("interrupted: the best fit so far was saved", file=sys.stderr)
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
        running = {name: getattr(arguments, name) for name in ("jobs", "redo", "sets")}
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
