"""A shader written by hand as a torch function."""

import inspect
import traceback
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...core.errors import ShaderfitError
from ...core.host import is_differentiated
from ...core.params import Param
from ...edges.field import Field
from ...glsl._sampler import Sampler
from ...kernels.values import Values
from ..base import BaseShader
from ..engine import Engine, Output
from .field import HandwrittenField

_RESOLUTION = "u_resolution"
_LIBRARIES = tuple(str(Path(file).parents[up]) for file, up in ((__file__, 2), (torch.__file__, 0)))
_SHAPES = (
    "a float is (..., 1), so write uv[..., :1], not uv[..., 0], "
    "and build vectors with glsl.vec2, vec3 or vec4"
)
# By words of torch's error. Most others are about shapes.
_ADVICE = {
    "Boolean value of Tensor": "all points are shaded at once, so for `a < b ? x : y` or an `if`, "
    "write glsl.mix(y, x, glsl.lessThan(a, b))",
    "numpy": "numpy cuts the graph, so use glsl's functions or torch's",
    "converted to": "a tensor holds many points or parameter sets, so keep it one: use glsl's functions, "
    "not math's, and glsl.vec2, vec3 or vec4, not torch.tensor",
}


class TorchShader(BaseShader):
    """A shader written in torch. It renders, differentiates and fits as a ``Shader`` does.

    Args:
        function: ``function(uv, **params)`` takes (..., 2) positions to (..., 3) or (..., 4) colours, each
            point by itself. Parameters broadcast against ``uv``: a float or an integer is (..., 1), a vector
            (..., n), a matrix (..., columns, rows), and a sampler a ``glsl.Sampler``. If it has an argument
            named ``u_resolution``, that gets the width and height. Edges that it draws with
            ``shaderfit.glsl`` have gradients; those that it draws with torch's own comparisons and ``floor``
            have none.
        params: A ``Param``, or just a default, for each argument after ``uv``.
        name: What reports call it; by default, the function's name.
    """

    engine: HandwrittenEngine

    def __init__(
        self,
        function: Callable[..., Tensor],
        params: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
    ) -> None:
        if not callable(function):
            raise ShaderfitError(f"TorchShader takes a function of uv, not a {type(function).__name__}")
        if not isinstance(params, Mapping | None):
            raise ShaderfitError(f"params must map names to Param, not be a {type(params).__name__}")
        declared = {
            key: value if isinstance(value, Param) else Param(value) for key, value in (params or {}).items()
        }
        self.function = function
        name = name or getattr(function, "__name__", type(function).__name__)
        super().__init__(HandwrittenEngine(self, str(name), declared))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({key: state[key] for key in state.keys() - {"_layout", "_takes_resolution"}})
        self.engine = HandwrittenEngine(self, self.name, self.params)


class HandwrittenEngine(Engine):
    """Draws by calling a ``TorchShader``'s function."""

    def __init__(self, shader: TorchShader, name: str, params: Mapping[str, Param]) -> None:
        super().__init__(name, params, {"color": 4})
        self._shader, self.params = shader, params
        self._takes_resolution = self._check_arguments()

    @property
    def function(self) -> Callable[..., Tensor]:
        return self._shader.function

    def _check_arguments(self) -> bool:
        """Whether the function is to be given the resolution."""
        try:
            function = getattr(self.function, "forward", self.function)
            signature = inspect.signature(function, annotation_format=Format.STRING)
        except ValueError:
            return False
        supplied = _RESOLUTION in signature.parameters and _RESOLUTION not in self.params
        try:
            signature.bind(None, **dict.fromkeys([*self.params, *[_RESOLUTION] * supplied]))
        except TypeError as error:
            raise ShaderfitError(f"{self.name} cannot be called with uv and these params: {error}") from None
        return supplied

    def arguments(self, values: Values, size: tuple[int, int]) -> dict[str, Any]:
        """The function's arguments after ``uv``, for points of shape (B, N, 2)."""
        arguments: dict[str, Any] = {
            name: value[:, None] if self.params[name].shape else value[:, None, None]
            for name, value in self.layout.unpack(values).items()
        }
        for name, texels in values.textures.items():
            arguments[name] = Sampler(texels, self.params[name].filter, self.params[name].wrap)
        if self._takes_resolution:
            arguments[_RESOLUTION] = torch.stack([values.floats.new_full((1, 1), side) for side in size], -1)
        return arguments

    def color(self, uv: Tensor, arguments: Mapping[str, Any]) -> Tensor:
        # Copies, since a port may well write `size *= 0.5`, as its GLSL does.
        own = {
            name: value.clone() if isinstance(value, Tensor) else value for name, value in arguments.items()
        }
        try:
            color = self.function(uv, **own)
        except (RuntimeError, ValueError, TypeError, IndexError) as error:
            if "memory" in str(error):
                raise
            advice = next((advice for words, advice in _ADVICE.items() if words in str(error)), _SHAPES)
            raise ShaderfitError(
                f"{_user_line(error)}{self.name} failed on uv of shape {tuple(uv.shape)}: {error} ({advice})"
            ) from error
        return self._as_rgba(color, uv)

    def _as_rgba(self, color: Any, uv: Tensor) -> Tensor:
        if not isinstance(color, Tensor):
            raise ShaderfitError(f"{self.name} must return a tensor, not a {type(color).__name__}")
        shape = (1, 1, 1, *color.shape)
        fits = shape[-3] in (1, uv.shape[0]) and shape[-2] in (1, uv.shape[1]) and set(shape[:-3]) <= {1}
        if not fits or shape[-1] not in (1, 3, 4):
            raise ShaderfitError(
                f"{self.name} returned shape {tuple(color.shape)} for uv of shape {tuple(uv.shape)}, "
                f"but must return (..., 3) or (..., 4): {_SHAPES}"
            )
        color = color.to(uv).reshape(shape[-3:]).expand(*uv.shape[:2], max(3, shape[-1]))
        return color if shape[-1] == 4 else torch.cat([color, torch.ones_like(color[..., :1])], -1)

    def field(
        self, values: Values, size: tuple[int, int], spacing: float, output: Output, backend: str
    ) -> Field:
        self.backend(values, backend)  # Refuses any but torch.
        arguments = self.arguments(values, size)
        return HandwrittenField(lambda uv: self.color(uv, arguments), values, size, spacing)

    def _with_closure(self, values: Values) -> Values:
        """Mark ``values`` as differentiated if the function's own tensors are, such as a network's."""
        if not torch.is_grad_enabled() or values.is_differentiated() or not values.count:
            return values
        one = values.floats.new_ones((1, 1, 1))
        probe = self.field(values, (2, 2), 1.0, "color", "torch").probe(one, one, (one, one))
        nothing = (probe.gap + probe.color[0])[:0].sum()
        if not is_differentiated(nothing):
            return values
        return replace(values, floats=values.floats + nothing)

    def render(self, values: Values, *args: Any, **options: Any) -> Tensor:
        return super().render(self._with_closure(values), *args, **options)

    def mse(self, values: Values, *args: Any, **options: Any) -> Tensor:
        return super().mse(self._with_closure(values), *args, **options)


def is_users(filename: str) -> bool:
    """Whether code in this file is the user's own, not torch's or this package's."""
    return not any(Path(filename).is_relative_to(folder) for folder in _LIBRARIES)


def _user_line(error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    return f"{Path(frames[-1].filename).name}:{frames[-1].lineno}: " if frames else ""
