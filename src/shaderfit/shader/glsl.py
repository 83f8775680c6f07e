"""A shader written in GLSL."""

import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..backends.choice import choose, direct_numbers
from ..backends.native.direct import Direct
from ..compiler import Compiled, compile_shader
from ..core.channels import DEPTH_OUTPUT
from ..core.errors import ShaderfitError
from ..edges.field import Field
from ..io.files import StrPath
from ..kernels.programs import Catalogue
from ..kernels.values import Device, Values
from .base import BaseShader, one_output, taking
from .engine import Engine, Output, Params

Ranges = Mapping[str, tuple[float, float]]


class GlslEngine(Engine):
    """Draws what the compiler made. ``expose`` and ``ranges`` are what that was given."""

    is_compiled = True

    def __init__(self, name: str, compiled: Compiled, expose: tuple[str, ...], ranges: Ranges) -> None:
        super().__init__(name, compiled.params, {key: len(nodes) for key, nodes in compiled.outputs.items()})
        self.compiled, self.expose, self.ranges = compiled, expose, dict(ranges)
        stated = {} if compiled.depth is None else {DEPTH_OUTPUT: (compiled.depth,)}
        self.catalogue = Catalogue(compiled.outputs | stated, self.layout)
        self._variants: dict[tuple[str, ...], Self] = {}

    def taking(self, names: Any) -> Self:
        given = self.compiled.program.given
        if not given or not isinstance(names, Collection) or isinstance(names, str):
            return self
        expose = (*self.expose, *(name for name in given if name in names))
        if expose == self.expose:
            return self
        if expose not in self._variants:
            compiled = compile_shader(self.compiled.source, name=self.name, expose=expose, ranges=self.ranges)
            compiled = replace(compiled, files=self.compiled.files)
            self._variants[expose] = type(self)(self.name, compiled, expose, self.ranges)
        return self._variants[expose]

    def field(
        self, values: Values, size: tuple[int, int], spacing: float, output: Output, backend: str
    ) -> Field:
        token = self.catalogue.token_of(
            output, placed=0 if values.placement is None else values.placement.shape[1]
        )
        return choose(backend, values).bind(token, values, size, spacing)

    @property
    def operations(self) -> int:
        return self.catalogue.programs("color", placed=False).operations

    def depth(self, values: Values, size: tuple[int, int]) -> Tensor:
        if self.compiled.depth is None:
            return super().depth(values, size)
        anywhere = values.floats.new_zeros(1)
        return self.shade(values, anywhere, anywhere, size, "torch", DEPTH_OUTPUT).flatten()

    def direct(
        self, params: Params, view: tuple[int, int, int], output: Output, device: Device, backend: str
    ) -> Direct | None:
        numbers = direct_numbers(backend, device, self.layout, params)
        if numbers is None:
            return None
        return Direct(self.catalogue.programs(output, placed=False), numbers, view)

    def for_opengl(self, values: Values) -> Iterator[dict[str, NDArray[Any]]]:
        """Each set of values in the batch, as arrays by name."""
        arrays = {
            name: (value.float() if value.is_floating_point() else value).detach().numpy()
            for name, value in self.unpack(values).items()
        }
        for item in range(math.prod(values.batch)):
            yield {name: np.asarray(array[item % len(array)]) for name, array in arrays.items()}


class Shader(BaseShader):
    """A GLSL fragment shader, compiled so that it renders differentiably.

    Args:
        source: The shader's text.
        name: What errors and reports call it; by default, the stem of ``path``.
        path: The file that the text came from, beside which ``#include`` looks first.
        expose: Names of ``const`` or ``#define`` numbers to turn into parameters, or ``"all"`` for
            every number that is worth fitting.
        ranges: A low and a high end, by parameter, in place of those declared.

    Attributes:
        source: The text with its includes resolved.
        path: The file, or ``None``.
    """

    engine: GlslEngine

    def __init__(
        self,
        source: str,
        *,
        name: str | None = None,
        path: StrPath | None = None,
        expose: Iterable[str] = (),
        ranges: Ranges | None = None,
    ) -> None:
        if not isinstance(source, str):
            raise ShaderfitError(
                f"Shader takes GLSL text, not a {type(source).__name__}; load() takes a path"
            )
        self.path = None if path is None else Path(path)
        expose = _names(expose)
        label = name or "<shader>" if self.path is None else self.path.name
        compiled = compile_shader(source, path=self.path, name=label, expose=expose, ranges=ranges)
        for token in compiled.program.guessed:
            warnings.warn(
                f"{label}: the input '{token.text}' comes from a vertex shader, so it was guessed from its "
                "name, as on a flat quad with coordinates from 0 to 1; "
                "if that is wrong, compute it from 'in vec2 uv'",
                stacklevel=2,
            )
        self.source = compiled.source
        name = name or ("shader" if self.path is None else self.path.stem)
        super().__init__(GlslEngine(name, compiled, expose, ranges or {}))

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

        engine = self.engine.taking(params)
        width, height, samples = engine.check_view(width, height, samples, one_output(output, "render_gl"))
        values = engine.pack(params, "cpu")
        engine.warn_of_missing_images(params)
        shape = (len(engine.compiled.outputs[output]), height, width)
        images = np.empty((math.prod(values.batch), *shape), np.float32)
        for item, one in enumerate(engine.for_opengl(values)):
            images[item] = opengl.render(engine.compiled, one, width, height, samples, output)
        return torch.from_numpy(images).reshape(*values.batch, *shape)

    def export(self, to: str, path: StrPath, params: Params = None, **options: Any) -> Any:
        """Write it, with ``params`` as its defaults, in another format. See ``shaderfit export``."""
        from ..export import export

        return export(taking(self, params), to, path, params=params, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.source, self.name, self.path, self.engine.expose, self.engine.ranges)

    def __deepcopy__(self, memo: dict[int, Any]) -> Shader:
        # Nothing in it changes, and a copy would compile every kernel again.
        return self


def _restore(
    source: str, name: str, path: Path | None, expose: tuple[str, ...], ranges: Ranges | None = None
) -> Shader:
    """Pickles name this function, so it keeps its name and arguments."""
    return Shader(source, name=name, path=path, expose=expose, ranges=ranges)


def with_inline_numbers(shader: Shader) -> Shader:
    """The same shader, with every number that is worth fitting as a parameter."""
    expose, ranges = ("all", *shader.engine.expose), shader.engine.ranges
    return Shader(shader.source, name=shader.name, path=shader.path, expose=expose, ranges=ranges)


def _names(expose: Iterable[str]) -> tuple[str, ...]:
    return (expose,) if isinstance(expose, str) else tuple(expose)
