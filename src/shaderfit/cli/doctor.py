"""Show what this machine offers, and what to install for the rest."""

import argparse
import os
import platform
import re
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from .. import __version__
from ..core import library
from ..core.errors import ShaderfitError
from . import options

# Fitting needs nothing else: it falls back to torch, and never uses OpenGL.
_NEEDED = ("shaderfit", "torch")
_NOT_FEATURES = ("all", "test", "lint", "benchmark")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    probes = {
        "shaderfit": _shaderfit,
        "torch": _torch,
        "gpu": _gpu,
        "cuda": _cuda,
        "native": _native,
        "opengl": _opengl,
    }
    report = {name: _probe(probe) for name, probe in probes.items()} | _extras()
    if arguments.json:
        options.print_json({name: {"ok": ok, "detail": detail} for name, (ok, detail) in report.items()})
    else:
        options.print_table([[name, "ok" if ok else "no", detail] for name, (ok, detail) in report.items()])
    return 0 if all(report[name][0] for name in _NEEDED) else 1


def _probe(probe: Callable[[], str]) -> tuple[bool, str]:
    try:
        return True, probe()
    except (ShaderfitError, ImportError, OSError) as error:
        return False, " ".join(str(error).split())


def _shaderfit() -> str:
    if not library.names():
        raise ShaderfitError(f"no bundled shaders in {library.FOLDER}; install shaderfit again")
    python = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    return f"{__version__} in {Path(__file__).parents[1]}, {len(library.names())} shaders, {python}"


def _torch() -> str:
    import torch

    return f"{torch.__version__}, using {torch.get_num_threads()} of {os.cpu_count()} CPU threads"


def _gpu() -> str:
    import torch

    if not torch.cuda.is_available():
        raise ShaderfitError("torch finds no CUDA device, so everything runs on the CPU")
    return ", ".join(torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count()))


def _cuda() -> str:
    import torch

    from ..backends.cuda import describe

    if not torch.cuda.is_available():
        raise ShaderfitError("fused kernels for a GPU need an NVIDIA one, and a CUDA build of torch")
    return "; ".join(describe(torch.device("cuda", index)) for index in range(torch.cuda.device_count()))


def _native() -> str:
    from ..backends.native import describe

    return describe()


def _opengl() -> str:
    from ..backends.opengl import describe

    return describe()


def _extras() -> dict[str, tuple[bool, str]]:
    """Each optional feature, from the package's own metadata."""
    try:
        requirements = metadata.requires("shaderfit") or []
    except metadata.PackageNotFoundError:
        return {}
    packages: dict[str, list[str]] = {}
    for requirement in requirements:
        match = re.match(r"([\w.-]+).*extra == ['\"]([\w-]+)", requirement)
        if match and match[2] not in _NOT_FEATURES and match[1] != "shaderfit":
            packages.setdefault(match[2], []).append(match[1])
    return {extra: _extra(extra, names) for extra, names in packages.items()}


def _extra(extra: str, packages: list[str]) -> tuple[bool, str]:
    try:
        return True, ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    except metadata.PackageNotFoundError as error:
        return False, f'{error.name} is missing: run pip install ".[{extra}]" in shaderfit\'s folder'
