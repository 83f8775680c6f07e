"""The module paths that stored pickles of shaders and their modules name."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, and the one that now has its names.
MOVED = {
    "shaderfit.handwritten": "shaderfit.shader.handwritten",
    "shaderfit.handwritten.shader": "shaderfit.shader.handwritten.shader",
    "shaderfit.module": "shaderfit.shader.module",
    "shaderfit.params": "shaderfit.core.params",
    "shaderfit.values": "shaderfit.kernels.values",
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = import_module(MOVED[module.__name__]).__getattribute__


def forward_old_modules() -> None:
    # Last, so that a module which exists is never hidden.
    sys.meta_path.append(_Forwarder())
