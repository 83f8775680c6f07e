"""A shader written in GLSL."""

import math
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..backends import native
from ..compiler import compile_shader
from ..core import library
from ..core.errors import ShaderfitError, suggestion
from ..edges.field import Field
from ..io.files import StrPath
from ..io.text import read_text
from ..kernels.direct import Direct
from ..kernels.field import TorchField
from ..kernels.fused import NativeField
from ..kernels.programs import Programs
from ..kernels.values import Values
from .base import BaseShader, Options, Params


class Shader(BaseShader):
    """A GLSL fragment shader, compiled so that it renders differentiably.

    Args:
        source: The shader's text.
        name: What errors and reports call it; by default, the stem of ``path``.
        path: The file that the text came from, beside which ``#include`` looks first.
        expose: Names of ``const`` or ``#define`` numbers to turn into parameters.

    Attributes:
        source: The text with its includes resolved.
        path: The file, or ``None``.
    """

    def __init__(
        self, source: str, *, name: str | None = None, path: StrPath | None = None, expose: Iterable[str] = ()
    ) -> None:
        if not isinstance(source, str):
            raise ShaderfitError(
                f"Shader takes GLSL text, not a {type(source).__name__}; load() takes a path"
            )
        self.path = None if path is None else Path(path)
        self._expose = (expose,) if isinstance(expose, str) else tuple(expose)
        label = name or "<shader>" if self.path is None else self.path.name
        self._compiled = compile_shader(source, path=self.path, name=label, expose=self._expose)
        self.source = self._compiled.source
        name = name or ("shader" if self.path is None else self.path.stem)
        super().__init__(name, self._compiled.params, tuple(self._compiled.outputs))
        self._programs = {
            (output, placed): Programs(nodes, self._layout, placed=placed)
            for output, nodes in self._compiled.outputs.items()
            for placed in (False, True)
        }

    def render_gl(
        self,
        params: Params = None,
        width: int = 512,
        height: int | None = None,
        samples: int = 1,
        output: str = "color",
    ) -> Tensor:
        """Draw it as ``render`` does, but with the OpenGL driver: float32, on the CPU, with no gradient."""
        from ..backends import opengl

        width, height, samples = self._check_view(width, height, samples, output)
        values = self._pack(params, "cpu")
        arrays = {
            name: (value.float() if value.is_floating_point() else value).detach().numpy()
            for name, value in (self._layout.unpack(values) | dict(values.textures)).items()
        }
        for name, param in self.params.items():
            if param.kind == "uint":
                arrays[name] = arrays[name].astype(np.uint32)
        shape = (len(self._compiled.outputs[output]), height, width)
        images = np.empty((math.prod(values.batch), *shape), np.float32)
        for item in range(len(images)):
            one = {name: np.asarray(array[item % len(array)]) for name, array in arrays.items()}
            images[item] = opengl.render(self._compiled, one, width, height, samples, output)
        return torch.from_numpy(images).reshape(*values.batch, *shape)

    def export(self, to: str, path: StrPath, params: Params = None, **options: Any) -> Any:
        """Write it, with ``params`` as its defaults, in another format. See ``shaderfit export``."""
        from ..export import export

        return export(self, to, path, params=params, **options)

    def _field(
        self, values: Values, size: tuple[int, int], spacing: float, output: str, backend: str
    ) -> Field:
        kind = NativeField if backend == "native" and NativeField.accepts(values) else TorchField
        return kind(
            self._programs[output, values.placement is not None].token,
            kind.bind(values, size, spacing),
            spacing,
        )

    def _direct(self, params: Params, view: tuple[int, int, int], options: Options) -> Direct | None:
        softness, output, device, backend = options
        usual = not softness and output == "color" and backend in ("auto", "native")
        if torch.compiler.is_compiling() or not (
            usual and isinstance(params, dict) and device in (None, "cpu")
        ):
            return None
        numbers = Direct.numbers(self._layout, params)
        return None if numbers is None else Direct(self._programs[output, False], numbers, *view)

    def _why_not_native(self) -> str | None:
        return None if torch.compiler.is_compiling() else native.why_not()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.source, self.name, self.path, self._expose)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Shader":
        # Nothing in it changes, and a copy would compile every kernel again.
        return self


def _restore(source: str, name: str, path: Path | None, expose: tuple[str, ...]) -> Shader:
    """Pickles name this function, so it keeps its name and arguments."""
    return Shader(source, name=name, path=path, expose=expose)


def load(shader: StrPath, *, expose: Iterable[str] = ()) -> Shader:
    """Compile a bundled shader, such as ``"brick"``, or a file. For ``expose``, see ``Shader``."""
    if not isinstance(shader, str | PathLike):
        raise ShaderfitError(f"load takes a bundled shader's name or a path, not a {type(shader).__name__}")
    path, names = Path(shader), library.names()
    if isinstance(shader, str) and shader in names:
        path = library.FOLDER / f"{shader}.frag"
    elif "\n" in str(shader) or "void main" in str(shader):
        raise ShaderfitError("load takes a bundled shader's name or a path; Shader(source) takes GLSL text")
    elif len(path.parts) == 1 and (not path.suffix or path.stem in names) and not _exists(path):
        nearby = [file.name for file in Path().glob("*.frag")]
        known = suggestion(str(shader), names + nearby) or f"; the bundled ones are {', '.join(names)}"
        raise ShaderfitError(f"no shader named '{shader}'{known}")
    return Shader(read_text(path), path=path, expose=expose)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
