"""A shader as the rest of the package uses it: packed values in, tensors out, and no checks in between."""

import operator
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import torch
from torch import Tensor

from ..backends.choice import choose
from ..backends.native.direct import Direct
from ..core.channels import DEPTH
from ..core.errors import ShaderfitError, suggestion
from ..core.params import Param
from ..core.view import View
from ..edges.field import Field
from ..io.images.raster import check_size
from ..kernels import picture
from ..kernels.values import Device, Layout, Values
from .saved import as_record

Params = Mapping[str, Any] | None
# The name of an output, or several, whose channels then follow one another.
Output = str | tuple[str, ...]

MOST_SAMPLES = 64
_UNKNOWN_OPERATIONS = 500  # About those of a bundled shader.


class Engine(ABC):
    """What ``shader.engine`` holds. B is the batch, flattened.

    Attributes:
        layout: Where each parameter lies in ``Values``.
        channels: How many channels each output has.
    """

    is_compiled = False

    def __init__(self, name: str, params: Mapping[str, Param], channels: Mapping[str, int]) -> None:
        self.name = name
        self.layout = Layout(params)
        self.channels = dict(channels)

    @abstractmethod
    def field(
        self, values: Values, size: tuple[int, int], spacing: float, output: Output, backend: str
    ) -> Field:
        """Bind ``values``, for a picture of this width and height."""

    @property
    def operations(self) -> int:
        """Roughly what one sample of the colour costs, for work that is sized without a clock."""
        return _UNKNOWN_OPERATIONS

    def depth(self, values: Values, size: tuple[int, int]) -> Tensor:
        """How far a height of 1 stands above 0, as a share of the picture's height: (B,), differentiable."""
        return values.floats.new_full((values.count,), DEPTH)

    def direct(
        self, params: Params, view: tuple[int, int, int], output: Output, device: Device, backend: str
    ) -> Direct | None:
        """The short way to a view of this width, height and samples, where there is one."""
        return None

    def taking(self, names: Any) -> Self:
        """The engine for a user's ``params``, which may name uniforms that are otherwise left to a host."""
        return self

    def backend(self, values: Values, backend: str = "auto") -> str:
        """The name of the back end that will draw ``values``."""
        return choose(backend, values, compiled=self.is_compiled).name

    def plain(self, params: Any) -> Params:
        """A user's ``params``, with a ``Fit`` or the path of a saved one replaced by its values."""
        if params is None or isinstance(params, Mapping):
            return params
        record = as_record(params, self.layout.params, self.name)
        plain: Params = params if record is None else record.params
        return plain

    def pack(self, params: Params, device: Device = None) -> Values:
        """Check a user's ``params``."""
        return self.layout.pack(self.plain(params), device)

    def unpack(self, values: Values) -> dict[str, Tensor]:
        """The inverse of ``pack``: each parameter as (B, *shape), or as a sampler's texels."""
        named = self.layout.unpack(values) | dict(values.textures)
        unsigned = [name for name, param in self.layout.params.items() if param.kind == "uint"]
        return named | {name: named[name].long() & 0xFFFFFFFF for name in unsigned}

    def warn_of_missing_images(self, params: Params) -> None:
        """For the calls that draw a user's ``params``."""
        samplers = [name for name, param in self.layout.params.items() if param.kind == "sampler"]
        given = (samplers and self.plain(params)) or {}
        for name in samplers:
            if given.get(name) is None:
                blank = self.layout.params[name].blank
                warnings.warn(
                    f"no image was given for the sampler '{name}', so it reads as {blank}", stacklevel=2
                )

    def check_view(self, width: Any, height: Any, samples: Any, output: Output) -> tuple[int, int, int]:
        """A user's width, height and samples, as whole numbers."""
        width = whole("width", width, 1)
        height = width if height is None else whole("height", height, 1)
        check_size("the picture", width, height)
        samples = whole("samples", samples, 1)
        if samples > MOST_SAMPLES:
            raise ShaderfitError(
                f"samples is {samples}, but counts along each side: the limit is {MOST_SAMPLES}"
            )
        for name in output if isinstance(output, tuple) and output else (output,):
            if not (isinstance(name, str) and name in self.channels):
                known = suggestion(str(name), self.channels) or f"; it has {', '.join(self.channels)}"
                raise ShaderfitError(f"{self.name} has no output named {name!r}{known}")
        return width, height, samples

    def split(self, image: Tensor, outputs: Sequence[str]) -> dict[str, Tensor]:
        """A picture (..., C, H, W) of several outputs, by name."""
        parts, start = {}, 0
        for name in outputs:
            parts[name] = image.narrow(-3, start, self.channels[name])
            start += self.channels[name]
        return parts

    def bind(
        self, values: Values, width: int, height: int, samples: int, output: Output, backend: str
    ) -> tuple[Field, View]:
        """The picture as a function of position, and where its samples lie."""
        field = self.field(values, (width, height), 1 / samples, output, backend)
        return field, View(width, height, samples, 0, height, values.floats.dtype, values.floats.device)

    def render(
        self,
        values: Values,
        width: int,
        height: int,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        backend: str = "auto",
        output: Output = "color",
    ) -> Tensor:
        """The picture, (B, C, H, W)."""
        with _full_precision(values):
            field, view = self.bind(values, width, height, samples, output, backend)
            return picture.draw(field, view, picture.Style.of(values, softness, edge_gradients))

    def mse(
        self,
        values: Values,
        target: Tensor,
        weight: Tensor | None = None,
        samples: int = 1,
        softness: float = 0.0,
        edge_gradients: bool = True,
        backend: str = "auto",
        output: str = "color",
        *,
        clip: bool = False,
    ) -> Tensor:
        """The mean squared error against (B, 3, H, W) under weights (B, 1, H, W), as (B,)."""
        with _full_precision(values):
            field, view = self.bind(values, target.shape[3], target.shape[2], samples, output, backend)
            style = picture.Style.of(values, softness, edge_gradients)
            return picture.mse(field, view, style, picture.Comparison(target, weight, clip))

    def shade(
        self,
        values: Values,
        x: Tensor,
        y: Tensor,
        size: tuple[int, int],
        backend: str = "auto",
        output: Output = "color",
    ) -> Tensor:
        """(B, C, H, W) at any ``gl_FragCoord`` positions that broadcast to (S, H, W), with no edge terms."""
        x, y = (part.to(values.floats)[(None,) * (4 - part.dim())] for part in (x, y))
        with _full_precision(values):
            image = self.field(values, size, 1.0, output, backend).shade(x, y)
        return image if values.count == 1 else image.expand(values.count, -1, -1, -1)

    def rescaled(
        self,
        values: Values,
        resolution: tuple[int, int],
        size: tuple[int, int],
        samples: int,
        backend: str = "auto",
        output: Output = "color",
    ) -> Tensor:
        """The picture of ``resolution`` pixels, drawn at ``size``, as (B, C, H, W).

        A plain render at another size would be another picture, if the shader counts pixels.
        """
        x, y = View(*size, samples, 0, size[1], values.floats.dtype, values.floats.device).positions()
        x, y = x * (resolution[0] / size[0]), y * (resolution[1] / size[1])
        return self.shade(values, x, y, resolution, backend, output)


def whole(name: str, value: Any, least: int) -> int:
    """A user's argument as a whole number of at least ``least``."""
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise ShaderfitError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ShaderfitError(f"{name} must be at least {least}, not {number}")
    return number


def _full_precision(values: Values) -> AbstractContextManager[Any]:
    kind = values.floats.device.type
    if kind != "meta" and torch.is_autocast_enabled(kind):
        return torch.autocast(kind, enabled=False)
    return nullcontext()
