"""Arguments that several commands share."""

import argparse
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import ShaderfitError
from ..core.paramtext import parse_assignment
from ..io.record import Record, read_record

if TYPE_CHECKING:
    from ..shader import Shader


def add_shader(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    """Add SHADER, ``--params``, ``--set``, ``--expose`` and ``--range``, which `chosen` reads."""
    parser.add_argument(
        "shader",
        metavar="SHADER",
        nargs="?" if optional else None,
        help="a bundled shader's name, a GLSL file, or a fit's folder",
    )
    parser.add_argument("--params", metavar="FILE", type=Path, help="a fit.json, or a JSON mapping of values")
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="set a parameter: 4, 0.7,0.3,0.2, '#b5533c', true, or an image's path for a sampler",
    )
    add_expose(parser)


def add_expose(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--expose",
        metavar="NAME",
        action="append",
        default=[],
        help="make a #define or a constant a parameter, or with 'all' every number worth fitting",
    )
    parser.add_argument(
        "--range",
        metavar="NAME=LOW,HIGH",
        type=_range,
        action="append",
        default=[],
        help="replace a parameter's range",
    )


def add_picture(parser: argparse.ArgumentParser, width: str, samples: str) -> None:
    """Add ``--width``, ``--height`` and ``--samples``, given the help that differs between commands."""
    height = "default: square, or the shape of a fit's target"
    for flag, help in (("--width", width), ("--height", height), ("--samples", samples)):
        parser.add_argument(flag, metavar="N", type=positive_int, help=help)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files that are edited, or are not ours")


def exposed(arguments: argparse.Namespace) -> list[str]:
    return [name.strip() for text in arguments.expose for name in text.split(",")]


def chosen(
    arguments: argparse.Namespace, values: Iterable[str | Path] | None = None, held: Iterable[str] = ()
) -> tuple[Shader, Record]:
    """SHADER, and its values with the files that they came from.

    ``values`` are paths, and texts such as ``NAME=VALUE``: by default ``--params`` and ``--set``. Each
    overrides those before it, and what a fit's folder brings. The shader exposes what their fits did,
    and takes any of its host's uniforms that they or ``held`` name.
    """
    from ..shader.base import taking
    from ..shader.loading import opened

    given = list([*filter(None, [arguments.params]), *arguments.set] if values is None else values)
    records = [read_record(path) for path in given if isinstance(path, Path)]
    name, names, ranges = arguments.shader, exposed(arguments), dict(arguments.range)
    shader, record = opened(name, names, ranges, fitting=values is not None)
    if more := [one for saved in records for one in saved.expose if saved.params.keys() - shader.params]:
        with suppress(ShaderfitError):  # It is another shader, which is reported below.
            shader, record = opened(name, dict.fromkeys([*names, *more]), ranges, fitting=values is not None)
    typed = [one.strip() for text in (*given, *held) for one in str(text).partition("=")[0].split(",")]
    shader = taking(shader, typed, *(saved.params for saved in records))
    return shader, with_values(shader, record or Record({}), given)


def with_values(shader: Shader, record: Record, given: Iterable[str | Path]) -> Record:
    from ..shader.saved import as_record

    for value in given:
        if isinstance(value, Path) and (new := as_record(value, shader.params, shader.name)):
            params, files = record.params | new.params, (*record.files, *new.files)
            record = replace(new if new.data else record, params=params, files=files)
        else:
            record = replace(
                record, params=record.params | dict([parse_assignment(str(value), shader.params)])
            )
    images = [value for value in record.params.values() if isinstance(value, Path)]
    return replace(record, files=(*record.files, *shader.engine.compiled.files, *images))


def picture_size(width: int | None, height: int | None, like: tuple[int, int] | None) -> tuple[int, int]:
    """Fill in what is missing: with the aspect ratio of ``like``, or else square; 512 wide by default."""
    aspect = Fraction(*like or (1, 1))
    if width is None:
        width = max(1, round(height * aspect)) if height else 512
    return width, height or max(1, round(width / aspect))


def positive_int(text: str) -> int:
    """An argparse type."""
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not '{text}'")
    return int(text)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, default=str))


def print_table(rows: list[list[str]]) -> None:
    """Print rows, of any lengths, in aligned columns."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def add_region(add: Any) -> None:
    """Add ``--crop``, ``--corners`` and ``--mask`` with a parser's or a group's ``add_argument``."""
    add("--crop", metavar="X,Y,W,H", type=_crop, help="fit this region, in pixels from the top left")
    add(
        "--corners",
        metavar="X,Y,X,Y,X,Y,X,Y",
        type=_corners,
        help="straighten the surface with these corners: in pixels, clockwise from its top left",
    )
    add("--mask", metavar="IMAGE", type=Path, help="weights the pixels: white counts, black does not")


def _crop(text: str) -> tuple[int, ...]:
    parts = text.replace(",", " ").split()
    if len(parts) != 4 or not all(part.isdecimal() for part in parts):
        raise argparse.ArgumentTypeError(
            f"expected left, top, width and height, such as 0,0,800,600, not '{text}'"
        )
    return tuple(map(int, parts))


def _corners(text: str) -> list[tuple[float, float]]:
    numbers = _numbers(text)
    if len(numbers) != 8:
        raise argparse.ArgumentTypeError(
            f"expected x and y of four corners, such as 10,20,790,60,780,560,30,590, not '{text}'"
        )
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.partition("=")
    numbers = _numbers(ends)
    if len(numbers) != 2:
        raise argparse.ArgumentTypeError(f"expected a name and two ends, such as rows=40,90, not '{text}'")
    return name.strip(), (numbers[0], numbers[1])


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in re.findall(r"[^\s,;()\[\]]+", text.replace("−", "-"))]
    except ValueError:
        return []
