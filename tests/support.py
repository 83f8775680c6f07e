"""Helpers for tests in any folder."""

import os
import shutil
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]

# A shader that is fitted in a moment, for tests of everything around a fit.
RAMP = """#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform float slope = 0.5;     // range(0.1, 1)
uniform vec3 ink = vec3(0.0);  // color
void main() { fragColor = vec4(ink * 0.25 + 0.75 * slope * uv.x, 1.0); }
"""


def save_ramp(path: Path, slope: float, ink=(0.8, 0.4, 0.2), size=(32, 16)) -> Path:
    """Write what RAMP draws, worked out without shaderfit."""
    x = (np.arange(size[0]) + 0.5) / size[0]
    row = 0.25 * np.array(ink) + 0.75 * slope * x[:, None]
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(np.tile(row, (size[1], 1, 1)) * 255).astype(np.uint8)).save(path)
    return path


def tree(folder: Path) -> dict[str, bytes]:
    """Every file below a folder."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def die_once(marker: Path, _progress) -> None:
    """A fit's callback that kills the first process to call it. It is here so that workers can import it."""
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def unavailable(reason: str) -> NoReturn:
    """Skip for want of something, except under `make test`, which has installed everything: there, fail."""
    if os.environ.get("SHADERFIT_TEST_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def run_python(*arguments, **options) -> subprocess.CompletedProcess:
    """Run this interpreter in a new process, and capture its output as text."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)


def glslang_errors(source: str, vulkan: bool = False) -> str:
    """What Khronos's compiler has against a fragment shader, if anything."""
    if not shutil.which("glslangValidator"):
        unavailable("glslangValidator is not installed")
    command = ["glslangValidator", "--stdin", "-S", "frag", *["-V", "-o", os.devnull] * vulkan]
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    return result.stdout if result.returncode else ""


def module(name: str):
    """Import an optional package that a test needs."""
    try:
        return import_module(name)
    except ImportError:
        unavailable(f"{name} is not installed")


def hide_module(monkeypatch, name: str) -> None:
    """Make a package look uninstalled for the rest of a test."""
    monkeypatch.setitem(sys.modules, name, None)
