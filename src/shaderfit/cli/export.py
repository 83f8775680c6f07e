"""Write a shader and its values for another program."""

import argparse
import sys
import warnings
from pathlib import Path

from ..export import FORMATS, check_options, export
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser)
    add = parser.add_argument
    add("--to", metavar="FORMAT", required=True, help=", ".join(FORMATS))
    add("--out", metavar="PATH", type=Path, required=True, help="a file, or for maps a folder")
    samples = "maps: average N × N points in each pixel (default: a fit's, or 2)"
    options.add_picture(parser, "maps, html and the engines: in pixels, up to 16384", samples)
    add("--normals", choices=("opengl", "directx"), help="maps: green points up, or down (default: opengl)")
    add(
        "--depth",
        metavar="X",
        type=float,
        help="the relief, over the picture's height (default: the shader's, or 0.02)",
    )
    add(
        "--size",
        metavar="METRES",
        type=float,
        help="the picture's width in the world (default: a fit's, or 1)",
    )
    add(
        "--mapping",
        choices=("uv", "triplanar"),
        help="the engines: on a mesh's UVs (default), or in the world",
    )
    add("--square", action="store_true", default=None, help="maps: a square tile that repeats")
    options.add_force(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    names = dict.fromkeys(name for format in FORMATS.values() for name in format.options)
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    check_options(arguments.to, given)
    shader, record = options.chosen(arguments)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        files = export(
            shader, arguments.to, arguments.out, record.params, record=record, force=arguments.force, **given
        )
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
    if arguments.json:
        options.print_json({"format": arguments.to, "files": files, "warnings": notes})
    else:
        print("\n".join(f"wrote {file}" for file in files))
    return 0
