"""Helpers for tests in any folder."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import pytest

ROOT = Path(__file__).resolve().parents[1]


def unavailable(reason: str) -> NoReturn:
    """Skip for want of something, except under `make test`, which has installed everything: there, fail."""
    if os.environ.get("SHADERFIT_TEST_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def run_python(*arguments, **options) -> subprocess.CompletedProcess:
    """Run this interpreter in a new process, and capture its output as text."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
