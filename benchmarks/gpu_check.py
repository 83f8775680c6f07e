"""Checks the CUDA back end on a real GPU: parity, gradients, fits and speed. It writes one table.

Exits with 1 if a row misses its target. The reference is the native back end, which the tests hold to OpenGL.
"""

import argparse
import sys
from pathlib import Path

import torch

from harness.gpu_checks import Setup, rows


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("out/gpu-check.md"))


def main(options: argparse.Namespace) -> int:
    out = options.out
    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no CUDA device, so there is nothing to check")
    device = torch.device("cuda", torch.cuda.current_device())
    lines = [f"{torch.cuda.get_device_name(device)}; torch {torch.__version__}", ""]
    lines += "| Check | Found | Target | |", "|---|---|---|---|"
    print(*lines, sep="\n")
    passed = True
    for row in rows(Setup(device)):
        lines.append(f"| {row.check} | {row.found} | {row.target} | {'ok' if row.passed else '**missed**'} |")
        print(lines[-1], flush=True)
        passed &= row.passed
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return 0 if passed else 1
