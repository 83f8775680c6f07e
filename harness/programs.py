"""Programs and packages that a machine may lack."""

import os
import shutil
import subprocess
from importlib import import_module
from typing import NoReturn

import pytest


def unavailable(reason: str) -> NoReturn:
    """Skip for want of something, except under `make test`, which has installed everything: there, fail."""
    if os.environ.get("SHADERFIT_TEST_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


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
