"""Open a window that marks a photograph, fits it, shows the material lit, and saves and exports it."""

import argparse
from pathlib import Path

from ..core.errors import ShaderfitError
from ..io.record import Record
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser, optional=True)
    add = parser.add_argument_group("the target").add_argument
    add("--target", metavar="IMAGE", type=Path, help="an image to compare with and to fit")
    options.add_region(add)


def run(arguments: argparse.Namespace) -> int:
    from ..shader import Shader
    from ..ui.opening import is_saved, prepared
    from ..ui.window import show

    name, marks = arguments.shader, {name: getattr(arguments, name) for name in ("mask", "crop", "corners")}
    saved = name is not None and is_saved(Path(name))
    workbench = prepared(name if saved else None, arguments.target, None, marks)
    if not saved and name in (None, "material"):
        if arguments.set or arguments.params or arguments.expose or arguments.range:
            raise ShaderfitError("--params, --set, --expose and --range are about a shader, so name one")
    elif not saved or arguments.expose or arguments.range:
        shader, record = options.chosen(arguments)
        workbench.set_shader(shader, keep_values=True)
        workbench.load_params(record)
    elif isinstance(found := workbench.state.shader, Shader):
        given = [*filter(None, [arguments.params]), *arguments.set]
        workbench.load_params(options.with_values(found, Record({}), given))
    workbench.begin()
    show(workbench)
    return 0
