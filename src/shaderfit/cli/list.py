"""List the bundled shaders, or the parameters of one shader."""

import argparse
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..core import library
from ..core.params import Param
from ..core.paramtext import format_value
from ..io.record import is_fit
from ..io.text import read_text
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shader", metavar="SHADER", nargs="?", help="a bundled shader's name, or the path of a GLSL file"
    )
    options.add_expose(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    result: Any
    if arguments.shader is None:
        result = [_bundled(name) for name in library.names()]
        rows = [[shader["name"], shader["summary"]] for shader in result]
    else:
        from ..shader import load
        from ..shader.controls import hints

        path = Path(arguments.shader) if is_fit(arguments.shader) else arguments.shader
        shader = load(path, expose=options.exposed(arguments), ranges=dict(arguments.range))
        result = {name: asdict(param) for name, param in shader.params.items()}
        rows = [[name, _default(param), hints(param), param.doc] for name, param in shader.params.items()]
        rows = (
            [["parameter", "default", "hints", ""], *rows] if rows else [[f"{shader.name} has no parameters"]]
        )
    if arguments.json:
        options.print_json(result)
    else:
        options.print_table(rows)
    return 0


def _bundled(name: str) -> dict[str, str]:
    """Read, not compiled, so that the list comes at once. The summary is the comment that heads the file."""
    path = library.path(name)
    comment = takewhile(lambda line: line.startswith("//"), read_text(path).splitlines()[1:])
    return {"name": name, "summary": " ".join(line[2:].strip() for line in comment), "path": str(path)}


def _default(param: Param) -> str:
    return "(an image)" if param.kind == "sampler" else format_value(param.default)
