"""Arguments that several commands share."""

import argparse
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import library
from ..core.errors import ShaderfitError
from ..core.paramtext import parse_assignment
from ..io.record import Record, as_record, is_fit, read_record, record_beside

if TYPE_CHECKING:
    from ..shader import Shader


@dataclass(frozen=True)
class Choice:
    """A shader and its values, as a command line gives them.

    Attributes:
        inputs: The files that were read, which no output may replace.
        record: The fit that the values are from, by ``--params`` or by the fit's folder as the shader.
    """

    shader: "Shader"
    params: dict[str, Any]
    inputs: list[Path]
    record: Record | None = None

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height of the fit's target."""
        return None if self.record is None else self.record.size

    @property
    def samples(self) -> int | None:
        """The antialiasing that suited it."""
        return None if self.record is None else self.record.samples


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


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files that are edited, or are not ours")


def exposed(arguments: argparse.Namespace) -> list[str]:
    return [name.strip() for text in arguments.expose for name in text.split(",")]


def load_shader(arguments: argparse.Namespace) -> "Shader":
    """A fit's folder gives its fitted.frag, whose defaults are the fitted values."""
    from ..shader import load

    return load(arguments.shader, expose=exposed(arguments), ranges=dict(arguments.range))


def chosen_shader(
    arguments: argparse.Namespace, values: Record | None = None, typed: Iterable[str] = ()
) -> Choice:
    """SHADER, with what a fit's folder says of it. It exposes what the fit of ``values`` did.

    ``typed`` are the texts of the flags that name parameters.
    """
    from ..shader import load
    from ..shader.base import taking
    from ..shader.saved import saved_shader

    name, names, ranges = arguments.shader, exposed(arguments), dict(arguments.range)
    if name not in library.names() and is_fit(name):
        shader, record = saved_shader(read_record(name), names, ranges)
        return Choice(shader, record.params, list(record.files), record)
    shader = load(name, expose=names, ranges=ranges)
    if values is not None and values.expose and not values.params.keys() <= shader.params.keys():
        with suppress(ShaderfitError):  # It is another shader, which `chosen` reports.
            shader = load(name, expose=list(dict.fromkeys([*names, *values.expose])), ranges=ranges)
    named = [name.strip() for text in typed for name in text.partition("=")[0].split(",")]
    shader = taking(shader, named, values and values.params)
    beside = record_beside(shader.path)
    images = {} if beside is None else beside.params
    images = {name: path for name, path in images.items() if isinstance(path, Path) and name in shader.params}
    return Choice(shader, images, [*shader.engine.compiled.files, *images.values()], beside)


def chosen(arguments: argparse.Namespace) -> Choice:
    choice = chosen_shader(arguments, arguments.params and read_record(arguments.params), arguments.set)
    shader, params, inputs, record = choice.shader, choice.params, choice.inputs, choice.record
    if given := as_record(arguments.params, shader.params, shader.name):
        params, inputs, record = (
            params | given.params,
            [*inputs, *given.files],
            given if given.data else record,
        )
    params = params | dict(parse_assignment(text, shader.params) for text in arguments.set)
    return Choice(
        shader, params, [*inputs, *(value for value in params.values() if isinstance(value, Path))], record
    )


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
        print("  ".join(map(str.ljust, row, widths)).rstrip())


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
