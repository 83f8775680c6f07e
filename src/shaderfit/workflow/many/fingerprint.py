"""A digest of everything that a fit depends on, to tell whether a saved result still holds."""

import hashlib
import pickle
import secrets
from io import BytesIO
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor

from ... import __version__
from ...core import library
from ...io.images import Encoded
from ...shader import Shader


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
        self._seen: set[FunctionType] = set()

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
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, FunctionType):
            return self._function(value)
        return None

    def _function(self, function: FunctionType) -> list[Any]:
        """Its code and what it refers to; functions of other modules stand by name."""
        if function in self._seen:
            return [function.__qualname__]
        self._seen.add(function)
        used = [function.__globals__.get(name) for name in _names(function.__code__)]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        used = [
            item.__qualname__
            if isinstance(item, FunctionType) and item.__module__ != function.__module__
            else item
            for item in used
        ]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, used]


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]
