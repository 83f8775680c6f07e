"""Fixtures for what a machine may lack."""

import gc
import os
import signal
from pathlib import Path

import pytest
import torch

from harness import DATA
from harness.programs import unavailable
from shaderfit import ShaderfitError

# Every pass over a graph then checks its result.
os.environ.setdefault("SHADERFIT_VERIFY", "1")


def pytest_configure() -> None:
    """A shell starts a background job deaf to Ctrl-C, and some tests press it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The slowest files go first, so that no core waits for one of them at the end."""
    slow = ("tests/ui/", "tests/workflow/test_materials", "tests/fitting/photo/", "tests/test_")
    items.sort(key=lambda item: not item.nodeid.startswith(slow))


def pytest_collection_finish() -> None:
    """Python's collector would go through all that torch and the tests have imported, again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def gl() -> str:
    """The name of the OpenGL renderer."""
    from shaderfit.backends.opengl import describe

    try:
        return describe()
    except ShaderfitError as error:
        unavailable(f"no OpenGL: {error}")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder that holds photos/ and image-formats/, which are not part of the project."""
    folder = DATA
    if not (folder / "photos").is_dir() and not (folder / "image-formats").is_dir():
        pytest.skip(f"no test photographs or format files in {folder}; set SHADERFIT_DATA to their folder")
    return folder


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
