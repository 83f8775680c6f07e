"""The errors that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class ShaderfitError(Exception):
    """A mistake in a shader, an image, a parameter or an option. The message names the cause."""


class EndlessLoop(ShaderfitError):
    """A loop in a shader did not end, at these values of its parameters."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return ``"; did you mean 'x'?"`` for the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name, list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def is_out_of_memory(error: BaseException) -> bool:
    """torch reports a failed allocation as a RuntimeError."""
    signs = ("allocate memory", "out of memory", "bad_alloc")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(words in str(error) for words in signs)
    )


def require(module: str, extra: str, purpose: str) -> Any:
    """Import an optional module, or say that ``purpose`` needs it and which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        broken = "" if isinstance(error, ModuleNotFoundError) else f" (importing it failed: {error})"
        raise ShaderfitError(
            f"{purpose} needs {module}{broken}, from the '{extra}' extra: "
            f'run pip install ".[{extra}]" in shaderfit\'s folder'
        ) from None
