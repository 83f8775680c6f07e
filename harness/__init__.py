"""What the tests and the benchmarks share: hosts, corpora, references and workloads. It imports neither."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Photographs and scans, which are not part of the project.
DATA = Path(os.environ.get("SHADERFIT_DATA") or ROOT.parent / "shared")
