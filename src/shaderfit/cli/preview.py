"""Open a window that marks a photograph, fits it, shows the material lit, and saves and exports it."""

import argparse
from pathlib import Path

from ..core.errors import ShaderfitError
from ..core.paramtext import parse_assignment
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser, optional=True)
    add = parser.add_argument_group("the target").add_argument
    add("--target", metavar="IMAGE", type=Path, help="an image to compare with and to fit")
    options.add_region(add)


def run(arguments: argparse.Namespace) -> int:
    from ..ui.opening import names_shader, prepared
    from ..ui.window import show

    recompiled = arguments.expose or arguments.range
    if arguments.shader in (None, "material") and (arguments.set or arguments.params or recompiled):
        raise ShaderfitError("--params, --set, --expose and --range are about a shader, so name one")
    marks = {name: getattr(arguments, name) for name in ("mask", "crop", "corners")}
    if names_shader(arguments.shader):
        choice = options.chosen(arguments)
        workbench = prepared(choice.shader, arguments.target, None, marks)
        workbench.load_params(choice.params, choice.size)
    else:
        workbench = prepared(arguments.shader, arguments.target, None, marks)
        if recompiled:
            workbench.set_shader(options.chosen_shader(arguments).shader, keep_values=True)
        if arguments.params:
            workbench.load_params(arguments.params)
        workbench.set(dict(parse_assignment(text, workbench.state.params) for text in arguments.set))
    workbench.begin()
    show(workbench)
    return 0
