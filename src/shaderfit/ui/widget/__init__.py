"""The notebook widget. Only this file may be imported without the ``notebook`` extra."""

# Names that only the type checker imports stay text, so that inspect.signature works.
from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import require
from ..opening import ShaderLike, prepared

if TYPE_CHECKING:
    from .explorer import Explorer


def explore(
    shader: ShaderLike = None, target: Any = None, params: Any = None, *, size: int = 320, **options: Any
) -> Explorer:
    """A notebook widget with a control for each parameter, live views, and buttons to fit, save and export.

    Args:
        shader: A shader, a bundled name, a path, or a fit or its folder. With none, Fit composes a material.
        target: An image to compare with and to fit.
        params: The values to start from: a mapping, a fit, or the path of a JSON file.
        size: The longer side of the picture, in pixels.
        options: What its fits pass to ``sf.fit``, such as ``mask``, ``corners`` or ``align``.

    Returns:
        The widget, whose ``params`` are the present values and whose ``fit`` is the last finished fit.
    """
    for module in ("ipywidgets", "anywidget"):
        require(module, "notebook", "explore")
    from .explorer import Explorer

    return Explorer(prepared(shader, target, params, options), size)
