"""Optional dependencies, each of which belongs to an extra."""

from importlib import import_module
from typing import Any

from .errors import ShaderfitError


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
