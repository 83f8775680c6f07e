"""Helpers for tests in any folder."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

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


def run_python(*arguments, **options) -> subprocess.CompletedProcess:
    """Run this interpreter in a new process, and capture its output as text."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)


def hide_module(monkeypatch, name: str) -> None:
    """Make a package look uninstalled for the rest of a test."""
    monkeypatch.setitem(sys.modules, name, None)
