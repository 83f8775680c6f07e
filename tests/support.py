"""Helpers for tests in any folder."""

import os
import subprocess
import sys
from importlib import import_module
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


def module(name: str):
    """Import an optional package that a test needs."""
    try:
        return import_module(name)
    except ImportError:
        unavailable(f"{name} is not installed")


def hide_module(monkeypatch, name: str) -> None:
    """Make a package look uninstalled for the rest of a test."""
    monkeypatch.setitem(sys.modules, name, None)
