"""The preview window. Only this file may be imported without the ``preview`` extra."""

import os
import sys
import threading
from typing import Any

from ...core.errors import ShaderfitError, require
from ..opening import NO_WINDOW, ShaderLike, prepared
from ..workbench import Workbench


def preview(
    shader: ShaderLike = None, target: Any = None, params: Any = None, **options: Any
) -> dict[str, Any]:
    """Open a window with a control for each parameter, and return their values once it is closed.

    Args:
        shader: A shader, a bundled name, a path, or a fit or its folder. With none, Fit composes a material.
        target: An image to compare with and to fit.
        params: The values to start from: a mapping, a fit, or the path of a JSON file.
        options: What the window's fits pass to ``sf.fit``, such as ``mask``, ``corners`` or ``loss``.
    """
    workbench = prepared(shader, target, params, options)
    show(workbench, returns_values=True)
    return dict(workbench.state.values)


def show(workbench: Workbench, *, returns_values: bool = False) -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise ShaderfitError(f"there is no display to open a window on; {NO_WINDOW}")
    if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
        raise ShaderfitError("macOS opens windows only on the main thread")
    for module in ("glfw", "slimgui"):
        require(module, "preview", "the preview window")
    from .app import App
    from .system import opened

    with opened() as window:
        App(window, workbench, returns_values=returns_values).run()
