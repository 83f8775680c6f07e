"""A digest of everything that a fit depends on, to tell whether a saved result still holds."""

import hashlib
import pickle
import secrets
import site
import sys
import sysconfig
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor

from ... import __version__
from ...core import library
from ...io.files import digest
from ...io.images import Encoded
from ...shader import Shader

_INSTALLED = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
    str(Path(__file__).parents[2]),
)


def fingerprint(shader: object, options: dict[str, Any]) -> str:
    """The same in any process for the same settings. What cannot be looked into counts as changed."""
    if shader is None:
        shader = [path.read_bytes() for path in sorted(library.FOLDER.rglob("*.*"))]
    buffer = BytesIO()
    try:
        _Describer(buffer).dump((__version__, shader, sorted(options.items())))
    except Exception:  # A user's object may raise anything when it is pickled.
        return secrets.token_hex(32)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    """Writes what objects hold, not where they live. Nothing ever loads the result."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, protocol=4)
        # No memo: it would tell equal objects from identical ones.
        self.fast = True
        self._seen: set[object] = set()

    def reducer_override(self, value: Any) -> Any:
        description = self._describe(value)
        return NotImplemented if description is None else (list, (description,))

    def _describe(self, value: Any) -> list[Any] | None:
        if isinstance(value, Shader):
            return [value.name, value.source, value.engine.expose, value.engine.ranges]
        if isinstance(value, Encoded):
            return [value.sha256]
        if isinstance(value, Tensor):
            return [value.numpy(force=True)]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, FunctionType | ModuleType | type) and value is not list:
            return self._definition(value)
        return None

    def _definition(self, value: FunctionType | ModuleType | type) -> list[Any]:
        """The user's own code counts with all that it refers to. What is installed stands by name."""
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        name, file = getattr(value, "__qualname__", value.__name__), getattr(module, "__file__", None)
        is_script = module is None or module.__name__ == "__main__"
        if value in self._seen or not (is_script or (file and not str(file).startswith(_INSTALLED))):
            return [getattr(module, "__name__", None), name]
        self._seen.add(value)
        if not isinstance(value, FunctionType):
            members = [*vars(value).values(), *getattr(value, "__bases__", ())]
            code = [one for one in members if isinstance(one, FunctionType | ModuleType | type)]
            return [name, code, digest(file) if value is module and file else None]
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used]


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]
