"""A differentiable GLSL renderer that fits a shader's parameters to an image."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.errors import ShaderfitError
from .core.forking import make_safe as _make_forks_safe
from .core.params import Param

if TYPE_CHECKING:
    from . import glsl as glsl
    from . import losses as losses
    from .checks.diagnose import diagnose as diagnose
    from .checks.parity import parity as parity
    from .fitting.monitor import Progress as Progress
    from .io.images import load_image as load_image
    from .io.images import save_image as save_image
    from .shader import Shader as Shader
    from .shader import load as load
    from .shader.handwritten.shader import TorchShader as TorchShader
    from .shader.spatial import normal_map as normal_map
    from .shader.spatial import spatial_gradient as spatial_gradient
    from .ui.widget import explore as explore
    from .ui.window import preview as preview
    from .workflow.api import Fit as Fit
    from .workflow.api import fit as fit
    from .workflow.api import load_fit as load_fit
    from .workflow.blending import blend as blend
    from .workflow.many import Outcome as Outcome
    from .workflow.many import fit_many as fit_many

__version__ = "0.2.0"

# Now, since a parent may fork without having used anything else of the package.
_make_forks_safe()

# Imported on first use, so that `shaderfit --help` does not wait for torch.
_LAZY = {
    "fit": ".workflow.api",
    "Fit": ".workflow.api",
    "load_fit": ".workflow.api",
    "blend": ".workflow.blending",
    "fit_many": ".workflow.many",
    "Outcome": ".workflow.many",
    "Progress": ".fitting.monitor",
    "TorchShader": ".shader.handwritten.shader",
    "spatial_gradient": ".shader.spatial",
    "normal_map": ".shader.spatial",
    "parity": ".checks.parity",
    "diagnose": ".checks.diagnose",
    "load_image": ".io.images",
    "save_image": ".io.images",
    "Shader": ".shader",
    "load": ".shader",
    "explore": ".ui.widget",
    "preview": ".ui.window",
}
_MODULES = ("glsl", "losses")

__all__ = ["Param", "ShaderfitError", *_LAZY]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module 'shaderfit' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(_LAZY[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
