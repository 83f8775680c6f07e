"""Keeps the module paths of release 0.1 importable, since pickles name classes by them."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, and the one that now has its names.
MOVED = {
    "shaderfit.base": "shaderfit.shader.base",
    "shaderfit.errors": "shaderfit.core.errors",
    "shaderfit.fitting.api": "shaderfit.workflow.api",
    "shaderfit.fitting.many": "shaderfit.workflow.many",
    "shaderfit.fitting.many.outcome": "shaderfit.workflow.many.outcome",
    "shaderfit.fitting.many.run": "shaderfit.workflow.many.run",
    "shaderfit.fitting.pictures": "shaderfit.workflow.pictures",
    "shaderfit.fitting.result": "shaderfit.workflow.result",
    "shaderfit.fitting.space": "shaderfit.fitting.model.space",
    "shaderfit.handwritten": "shaderfit.shader.handwritten",
    "shaderfit.handwritten.shader": "shaderfit.shader.handwritten.shader",
    "shaderfit.images": "shaderfit.io.images",
    "shaderfit.images.load": "shaderfit.io.images",
    "shaderfit.images.save": "shaderfit.io.images",
    "shaderfit.module": "shaderfit.shader.module",
    "shaderfit.params": "shaderfit.core.params",
    "shaderfit.spatial": "shaderfit.shader.spatial",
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
