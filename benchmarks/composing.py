"""Composes materials for the benchmark, each once, in a process of its own with one thread.

The process may run the release, so `compose` uses only names that are public there.
"""

import io
import json
import os
import resource
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import Any

import shaderfit as sf

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "0bbb20d"
SEED = 7


def compose(target: Any, folder: Path) -> None:
    """Leaves the shader, its picture as photographed, the maps of another seed, and the figures."""
    began, calls = time.process_time(), []
    fit = sf.fit("material", target, progress=False, callback=lambda _: calls.append(time.process_time()))
    figures = {
        "seconds": time.process_time() - began,
        "first": calls[0] - began,
        "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "kilobytes": len(fit.shader.source) / 1e3,
        "controls": sum(not param.advanced for param in fit.shader.params.values()),
        "status": fit.status,
        "params": fit.params,
    }
    height, width = fit.image.shape[1:]
    if width <= 2048:
        fit.shader.export("maps", folder, {"seed": SEED}, width=width, height=height, samples=1)
        sf.save_image(fit.image, folder / "photographed.png")
    folder.mkdir(exist_ok=True)
    (folder / "fitted.frag").write_text(fit.shader.source, encoding="utf-8")
    (folder / "figures.json").write_text(json.dumps(figures), encoding="utf-8")


def composed(target: Any, folder: Path, release: Path | None) -> dict[str, Any]:
    """The figures of the fit in ``folder``, which is made if it is not there."""
    if not (folder / "figures.json").exists():
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        if release is not None:
            environment["PYTHONPATH"] = str(_checked_out(release) / "src")
        command = [sys.executable, __file__, json.dumps(target, default=str), str(folder)]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "figures.json").read_text("utf-8"))


def _checked_out(folder: Path) -> Path:
    if not folder.exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    return folder


if __name__ == "__main__":
    compose(json.loads(sys.argv[1]), Path(sys.argv[2]))
