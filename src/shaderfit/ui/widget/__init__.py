"""The notebook widget. Only this file may be imported without the ``notebook`` extra."""

from typing import TYPE_CHECKING, Any

from ...core.extras import require
from ..workbench import ShaderLike, Workbench

if TYPE_CHECKING:
    from .explorer import Explorer


def explore(
    shader: ShaderLike, target: Any = None, params: Any = None, *, size: int = 320, **options: Any
) -> "Explorer":
    """A notebook widget with a control for each parameter, a live picture and, given a target, a fit button.

    Args:
        shader: A shader, a bundled name or a path.
        target: An image to compare with and to fit.
        params: The values to start from: a mapping, a fit, or the path of a JSON file.
        size: The longer side of the picture, in pixels.
        options: What its fits pass to ``sf.fit``, such as ``mask`` or ``align``.

    Returns:
        The widget, whose ``params`` are the present values and whose ``fit`` is the last finished fit.
    """
    require("ipywidgets", "notebook", "explore")
    from .explorer import Explorer

    return Explorer(Workbench(shader, target, params, options), size)
