"""A differentiable GLSL renderer that fits a shader's parameters to an image."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import ShaderfitError
from .params import Param

if TYPE_CHECKING:
    from .images import load_image, save_image
    from .shader import Shader, load
    from .ui.widget import explore
    from .ui.window import preview

__version__ = "0.1.0"

# Imported on first use, so that `shaderfit --help` does not wait for torch.
_LAZY = {
    "load_image": ".images",
    "save_image": ".images",
    "Shader": ".shader",
    "load": ".shader",
    "explore": ".ui.widget",
    "preview": ".ui.window",
}

__all__ = [
    "Param",
    "Shader",
    "ShaderfitError",
    "explore",
    "load",
    "load_image",
    "preview",
    "save_image",
]


def __getattr__(name: str) -> Any:
    if name == "glsl":
        return import_module(".glsl", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module 'shaderfit' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(_LAZY[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*__all__, "glsl"})
