"""Lay one material over another, and write both as one shader."""

import argparse
from pathlib import Path

from ..io.files import check_outputs, write_atomic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("under", metavar="UNDER", help="a fit's folder, a GLSL file, or a bundled shader's name")
    add("over", metavar="OVER", help="likewise")
    add("--out", metavar="FILE", type=Path, required=True, help="the shader to write")
    add("--coverage", metavar="X", type=float, default=0.3, help="the share that OVER takes (default: 0.3)")
    add(
        "--where",
        choices=("hollows", "peaks", "patches"),
        default="hollows",
        help="where on UNDER it lies (default: hollows)",
    )


def run(arguments: argparse.Namespace) -> int:
    from ..workflow.blending import blended, material_of

    both = material_of(arguments.under, "UNDER"), material_of(arguments.over, "OVER")
    inputs = [file for shader, record in both for file in (*shader.engine.compiled.files, *record.inputs)]
    check_outputs([arguments.out], inputs)
    write_atomic(arguments.out, blended(*both, arguments.coverage, arguments.where).source.encode(), inputs)
    print(f"wrote {arguments.out}")
    return 0
