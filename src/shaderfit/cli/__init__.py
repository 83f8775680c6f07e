"""The ``shaderfit`` command.

Each subcommand is a module of this package with ``add_arguments(parser)`` and ``run(arguments) -> int``,
and a line in `COMMANDS`; ``material`` is ``fit`` with its shader given.
A module imports torch only inside ``run``, so that ``--help`` and typing mistakes answer at once.
"""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .. import __version__
from ..core.errors import ShaderfitError, is_out_of_memory, suggestion
from ..io.interrupts import never_lost, postponed

COMMANDS = {
    "material": "compose a material for a photograph, or for each in a folder",
    "fit": "fit a shader's parameters to images",
    "render": "render a shader to an image file",
    "check": "check a shader against OpenGL, and its gradients against finite differences",
    "preview": "open a window with sliders, a live picture and a fit button",
    "blend": "lay one material over another, as one shader",
    "export": "write a shader for another program, or texture maps",
    "list": "list the bundled shaders, or one shader's parameters",
    "doctor": "show what this machine offers",
}

# Wrong flags for which the nearest spelling is not what was meant.
_SYNONYMS = {
    "--set": ("--fix", "--init"),
    "--params": ("--init",),
    "--size": ("--width", "--height"),
    "-o": ("--out",),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, without the screen of usage that would hide it."""
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line. Return 0, 1 for a mistake or a failed result, 2 for bad usage, or 130 on Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        # A file name or a × must not end a finished fit on a terminal that cannot show it.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    _share_the_cores()
    try:
        with never_lost(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments = parse(sys.argv[1:] if argv is None else argv)
            status = int(arguments.run(arguments))
            sys.stdout.flush()
        return status
    except ShaderfitError as error:
        print(error, file=sys.stderr)
        return 1
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        print("not enough memory: use a smaller image or size, or fewer --jobs", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Without the line of Python that raised it."""
    print(f"warning: {message}", file=sys.stderr)


def _share_the_cores() -> None:
    """Let torch's idle threads sleep sooner: spinning, two commands at once slow each other tenfold."""
    if "torch" not in sys.modules and "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The arguments, with the command's function as ``run``. Exits after help or bad usage."""
    if argv and argv[0] == "help":
        argv = [*argv[1:], "--help"]
    if not argv or argv[0] not in COMMANDS:
        _exit_without_command(argv)
    parser = command_parser(argv[0])
    with postponed():  # Ctrl-C inside it becomes an AttributeError of argparse's.
        arguments, unknown = parser.parse_known_intermixed_args(_with_corners_joined(argv[1:]))
    if unknown:
        flags = re.findall(r"--[\w-]+", parser.format_usage())
        parser.error(f"unknown argument '{unknown[0]}'{_advice(unknown[0], flags)}")
    return arguments


def _with_corners_joined(words: Sequence[str]) -> list[str]:
    """A corner may lie left of the picture, and argparse would take -5,20,... for a flag."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["--corners"] and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _advice(word: str, flags: list[str]) -> str:
    name, equals, _ = word.partition("=")
    if equals and name.isidentifier() and "--set" in flags:
        return "; put --set before each NAME=VALUE"
    meant = [flag for flag in _SYNONYMS.get(name, ()) if flag in flags]
    return f"; did you mean {' or '.join(map(repr, meant))}?" if meant else suggestion(name, flags)


def command_parser(name: str) -> argparse.ArgumentParser:
    command = import_module(".fit" if name == "material" else f".{name}", __name__)
    # No abbreviations: a new flag must never change what an old command line means.
    parser = _Parser(
        prog=f"shaderfit {name}",
        description=COMMANDS[name].capitalize() if name == "material" else command.__doc__,
        allow_abbrev=False,
    )
    parser.set_defaults(run=command.run, **{"shader": name} if name == "material" else {})
    command.add_arguments(parser)
    return parser


def _exit_without_command(argv: Sequence[str]) -> NoReturn:
    parser = _Parser(
        prog="shaderfit",
        usage="shaderfit COMMAND ...",
        description="Fit a GLSL shader's parameters to an image.\n\ncommands:\n"
        + "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        epilog="Run 'shaderfit COMMAND --help' for a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"shaderfit {__version__}")
    if argv and not argv[0].startswith("-"):
        parser.error(f"no command named '{argv[0]}'{suggestion(argv[0], COMMANDS)}")
    parser.parse_args(argv)
    parser.exit(2, parser.format_help())
