"""Open a window with a control for each parameter. It fits, exports, and reloads a saved shader."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser)
    parser.add_argument("--target", metavar="IMAGE", type=Path, help="an image to compare with and to fit")


def run(arguments: argparse.Namespace) -> int:
    from ..ui.window import show
    from ..ui.workbench import Workbench

    choice = options.chosen(arguments)
    workbench = Workbench(choice.shader, arguments.target, choice.params)
    if choice.size is not None and arguments.target is None:
        workbench.aspect = choice.size[0] / choice.size[1]
    show(workbench)
    return 0
