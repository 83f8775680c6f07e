"""Runs the benchmarks that are named, and exits with 1 if any fails or misses a target.

    python -m benchmarks NAME [NAME ...] [OPTION ...]
    python -m benchmarks NAME --help

A benchmark is a module of this folder with main(options), and add_options(parser) if it takes any.
"""

import argparse
import subprocess
import sys
from importlib import import_module
from itertools import takewhile
from pathlib import Path

# Found by their text, because some import what only `make benchmark` or `make conformance` installs.
NAMES = sorted(
    file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if b"\ndef main(" in file.read_bytes()
)


def run(words: list[str]) -> int:
    names = list(takewhile(NAMES.__contains__, words))
    if len(names) > 1:
        return run_each(names, words[len(names) :])
    module = import_module(f"benchmarks.{names[0]}") if names else sys.modules[__name__]
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=module.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=names or NAMES)
    if hasattr(module, "add_options"):
        module.add_options(parser)
    options = parser.parse_args(words)
    sys.stdout.reconfigure(line_buffering=True)
    return module.main(options) or 0


def run_each(names: list[str], options: list[str]) -> int:
    """Each has a process of its own, since they set threads, fork, and time their first calls."""
    missed = []
    for name in names:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", "benchmarks", name, *options]).returncode:
            missed.append(name)
    if missed:
        print(f"Failed, or missed a target: {', '.join(missed)}", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
