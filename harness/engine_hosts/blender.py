"""Blender's Cycles, through the ``bpy`` package. ``make`` installs that in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from . import SIZE, VIEWS, Case, decoded, encoded, spellings


def python() -> Path:
    path = Path(os.environ.get("SHADERFIT_BPY") or Path(sys.prefix, "bpy", "bin", "python"))
    if not path.is_file():
        pytest.skip(f"no {path}; run make test, or set SHADERFIT_BPY to a Python that has bpy")
    return path


def draw(cases: list[Case], folder: Path, slant: float = 0.0):
    """``slant`` turns the planes about the vertical by so many degrees, and widens them to fill the view."""
    jobs = []
    for index, case in enumerate(cases):
        changes = []
        for name, value in case.changes.items():
            param = case.shader.params[name]
            if param.color:
                value = [*decoded(value), 1]
            elif param.kind == "sampler":
                value = str(value)
            elif param.shape:
                value = [*value, 0][:3]
            changes.append((spellings(name), value))
        jobs.append({"file": str(case.export("osl", folder / f"case{index}.osl")), "changes": changes})
    for (pixels,) in run({"jobs": jobs, "slant": slant, **SIZE}, folder):
        strip = torch.from_numpy(pixels).permute(2, 0, 1)[:3].flip(1)
        views = dict(zip(VIEWS, strip.chunk(len(VIEWS), 2), strict=True))
        yield views | {"color": encoded(views["color"])}


def run(request: dict, folder: Path):
    """The pictures of each job of in_blender.py."""
    interpreter = python()
    (folder / "jobs.json").write_text(json.dumps(request))
    # Blender's Script node imports oslquery, which lies among the packages that bpy brings along.
    packages = next(interpreter.parents[1].glob("lib/*/site-packages/bpy/*/python/lib/*/site-packages"))
    done = subprocess.run(
        [interpreter, Path(__file__).with_name("in_blender.py"), folder / "jobs.json"],
        env=os.environ | {"PYTHONPATH": str(packages), "TMPDIR": str(folder)},
        capture_output=True,
        encoding="utf-8",
    )
    for job in request["jobs"]:
        result = Path(job["file"]).with_suffix(".npy")
        assert result.exists(), (done.stdout + done.stderr)[-3000:]
        yield np.load(result)
