"""Check that a shader renders as it does in OpenGL, and that each parameter has a right gradient."""

import argparse
import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import ShaderfitError
from ..io.files import check_outputs
from . import options

if TYPE_CHECKING:
    from ..checks.diagnose import Diagnosis
    from ..checks.parity import Parity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser)
    add = parser.add_argument
    add("--out", metavar="FILE", type=Path, help="write a picture of both renders and where they differ")
    add("--no-edge-gradients", action="store_true", help="check the gradients of plain autograd")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..backends import opengl
    from ..checks.diagnose import diagnose
    from ..checks.parity import parity
    from ..io.images import check_format

    warnings.filterwarnings("ignore", "no image was given")  # The diagnosis says so.
    shader, record = options.chosen(arguments)
    if arguments.out:
        check_format(arguments.out, None)
        check_outputs([arguments.out], record.inputs)
    compared, unchecked, refused = None, None, False
    try:
        opengl.describe()
    except ShaderfitError as error:
        if arguments.out:
            raise
        unchecked = str(error)
    else:
        try:
            compared = parity(shader, params=record.params)
        except ShaderfitError as error:
            unchecked, refused = str(error), True
    diagnosis = diagnose(shader, record.params, edge_gradients=not arguments.no_edge_gradients)
    if arguments.out and compared is not None:
        compared.save(arguments.out)
    findings = len(diagnosis.problems) + refused + (compared is not None and not compared.ok)
    if arguments.json:
        options.print_json(
            {"shader": shader.name, "ok": not findings} | _plain(compared, unchecked, diagnosis)
        )
    else:
        print(f"parity: {f'not checked: {unchecked}' if compared is None else compared}\n\n{diagnosis}\n")
        print(f"{findings or 'no'} finding{'s' * (findings != 1)}")
    return 1 if findings else 0


def _plain(compared: Parity | None, unchecked: str | None, diagnosis: Diagnosis) -> dict[str, Any]:
    parity: dict[str, Any] = {"ok": None, "message": unchecked}
    if compared is not None:
        parity = {
            "ok": compared.ok,
            "message": str(compared),
            "agreement": compared.agreement,
            "max_error": compared.max_error if math.isfinite(compared.max_error) else None,
        }
    params = {name: {"ok": finding.ok, **vars(finding)} for name, finding in diagnosis.items()}
    return {"parity": parity, "params": params, "warnings": diagnosis.warnings}
