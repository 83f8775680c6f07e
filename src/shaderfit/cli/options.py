"""Arguments that several commands share."""

import argparse
import json
import os
import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import library
from ..core.errors import ShaderfitError
from ..core.paramtext import lookup, parse_assignment, parse_value

if TYPE_CHECKING:
    from ..shader import Shader
    from ..shader.base import BaseShader


@dataclass(frozen=True)
class Choice:
    """A shader and its values, as a command line gives them.

    Attributes:
        size: The width and height of the target, if ``--params`` is a fit.json.
        inputs: The files that were read, which no output may replace.
    """

    shader: "Shader"
    params: dict[str, Any]
    size: tuple[int, int] | None
    inputs: list[Path]


def add_shader(parser: argparse.ArgumentParser) -> None:
    """Add SHADER, ``--params``, ``--set`` and ``--expose``, which `chosen` reads."""
    parser.add_argument(
        "shader", metavar="SHADER", help="a bundled shader's name, or the path of a GLSL file"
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
        help="make a #define or a constant a parameter",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def load_shader(arguments: argparse.Namespace) -> "Shader":
    from ..shader import load

    path = Path(arguments.shader)
    if path.suffix.lower() == ".json" or (
        arguments.shader not in library.names() and os.path.isfile(path / "fit.json")
    ):
        fitted = (path.parent if path.suffix else path) / "fitted.frag"
        raise ShaderfitError(f"{path} is not a shader but values for one; a fit's shader is {fitted}")
    names = [name.strip() for text in arguments.expose for name in text.split(",")]
    return load(arguments.shader, expose=names)


def chosen(arguments: argparse.Namespace) -> Choice:
    shader = load_shader(arguments)
    params, size = read_params(arguments.params, shader) if arguments.params else ({}, None)
    params |= dict(parse_assignment(text, shader.params) for text in arguments.set)
    textures = [value for value in params.values() if isinstance(value, Path)]
    return Choice(
        shader,
        params,
        size,
        [path for path in (*shader._compiled.files, arguments.params, *textures) if path],
    )


def read_params(path: Path, shader: "BaseShader") -> tuple[dict[str, Any], tuple[int, int] | None]:
    """The values in a fit.json or a plain mapping, and the target's size if the file has it."""
    from ..io.record import read_record

    record = read_record(path)
    if record.shader not in (None, shader.name) and not record.params.keys() <= shader.params.keys():
        raise ShaderfitError(f"{path} is a fit of the shader '{record.shader}', not of '{shader.name}'")
    params = {}
    for name, value in record.params.items():
        try:
            param = lookup(name, shader.params)
            # Through text, so that a file's values are read, and refused, just as typed ones are.
            text = value if isinstance(value, str) else json.dumps(value).replace('"', "")
            params[name] = parse_value(name, text, param)
        except ShaderfitError as error:
            raise ShaderfitError(f"{path}: {error}") from None
        if isinstance(params[name], Path):
            params[name] = (path if path.is_dir() else path.parent) / params[name]
    return params, record.size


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


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in re.findall(r"[^\s,;()\[\]]+", text.replace("−", "-"))]
    except ValueError:
        return []
