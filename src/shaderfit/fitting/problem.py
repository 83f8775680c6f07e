"""What the stages of a fit are asked, and what they answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError, suggestion
from ..kernels.values import Values
from ..shader.base import BaseShader
from . import arguments
from .arguments import one_of
from .corners import Corners, check_corners
from .losses import LOSSES, Loss, Method, method_of
from .model.lighting import Light
from .model.space import Array, Space
from .target import Target

Penalty = Callable[[dict[str, Tensor]], Tensor | float]


def _option(default: Any, check: arguments.Check) -> Any:
    """A keyword of ``fit``. Saved fits, folder runs, the commands and the window learn of it from here."""
    return field(default=default, metadata={"check": check})


def _saved(default: Any, write: Callable[[Any], Any], read: Callable[[Any], Any]) -> Any:
    """A part of an answer that fit.json keeps under its name, and that values set by hand inherit."""
    return field(default=default, metadata={"write": write, "read": read})


def _placement(value: Any) -> Array:
    matrix = np.array(value, float)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise ShaderfitError("the placement must be three rows of three numbers")
    return matrix


@dataclass(frozen=True)
class Options:
    """The keywords of ``fit`` that are remembered. ``init`` and ``fixed`` are in the problem's space.

    Attributes:
        crop, corners, alpha: How the target was read. The ``Target`` already shows their effect.
        earlier: The answer from which the fit goes on, less a placement or a lighting that no longer holds.
    """

    search: bool = _option(True, arguments.flag)
    loss: str | Loss = _option(
        "auto", one_of(*LOSSES, otherwise=", or a function of image and target", functions=True)
    )
    align: str | None = _option(None, one_of("shift", "affine", "perspective", otherwise=", or None"))
    tileable: bool = _option(False, arguments.flag)
    penalty: Penalty | None = _option(None, arguments.function)
    time: float | None = _option(None, arguments.positive("seconds"))
    seed: int = _option(0, arguments.seed)
    crop: tuple[int, ...] | None = _option(None, arguments.rectangle)
    corners: Corners | None = _option(None, lambda _, value: check_corners(value))
    alpha: str = _option("mask", one_of("mask", "match"))
    light: str = _option("auto", one_of("auto", "flash", "none"))
    size: float | None = _option(None, arguments.positive("metres"))
    earlier: Solution | None = field(default=None, compare=False)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], also: Iterable[str] = ()) -> Options:
        """Checked. ``also`` are the caller's other keywords, for a suggestion."""
        values = {}
        for name, value in keywords.items():
            if (option := OPTIONS.get(name)) is None:
                raise ShaderfitError(f"fit has no option named '{name}'{suggestion(name, [*OPTIONS, *also])}")
            if value is not None or option.default is not None:
                values[name] = option.metadata["check"](name, value)
        if "crop" in values and "corners" in values:
            raise ShaderfitError(
                "crop and corners each choose the part of the target to fit, so give only one"
            )
        return cls(**values)

    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTIONS}

    @property
    def method(self) -> Method:
        return method_of(self.loss)

    @property
    def placement(self) -> Array | None:
        return None if self.earlier is None else self.earlier.placement

    @property
    def lighting(self) -> Light | None:
        return None if self.earlier is None else self.earlier.lighting


OPTIONS = {one.name: one for one in fields(Options) if one.metadata}


@dataclass(frozen=True)
class Problem:
    """A shader, the picture to match, and what may vary."""

    target: Target
    space: Space
    options: Options

    @property
    def shader(self) -> BaseShader:
        return self.space.shader

    def penalty(self, x: Array | Tensor) -> Tensor:
        """The user's penalty at one point, or zero. A tensor keeps its gradient."""
        if self.options.penalty is None:
            return torch.zeros((), device=self.space.device)
        value = self.options.penalty(self.space.tensors(x))
        return arguments.one_number(value, "penalty must return one number", Tensor | Real).to(
            self.space.device
        )


class Match(NamedTuple):
    """How a shader's picture compares with a photograph.

    Attributes:
        distance: Between their summary statistics.
        agreement: The correlation of their edges.
        regular: The shader draws a pattern that can slide, and not a random field.
    """

    distance: float
    agreement: float
    regular: bool


@dataclass(frozen=True)
class Solution:
    """An answer, in physical values, so that it means the same in any space.

    Attributes:
        params: Plain values of every parameter but the samplers, as ``Space.params`` gives them.
        mse: The pixel error as its stage measured it, perhaps on a reduced copy.
        placement: A ``(3, 3)`` homography from the picture's uv to the shader's.
        samples: The antialiasing that suits the target: n × n points in a pixel.
        height_scale: The factor and the offset that put the target's height map in the shader's units.
        material: The model that a composed shader was printed from.
        match: What a fit by statistics found, if there was one.
        errors: Further measures by name, such as ``"texture"``, for the report and fit.json.
        notes: Sentences for the report.
        unpenalised: With a penalty, the answer that came closest to the pixels.
        layout: The parameters that lay a pattern on a photograph, which a loss by statistics must not move.
        preview: A draft ``(4, h, w)`` before its exposure, which ``image`` resizes so as to compile nothing.
    """

    shader: BaseShader
    params: dict[str, Any]
    mse: float
    placement: Array | None = _saved(None, np.ndarray.tolist, _placement)
    lighting: Light | None = _saved(None, Light.to_json, Light.from_json)
    samples: int = _saved(2, int, int)
    height_scale: tuple[float, ...] | None = _saved(None, list, lambda pair: (float(pair[0]), float(pair[1])))
    material: dict[str, Any] | None = _saved(None, dict, dict)
    match: Match | None = None
    errors: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    unpenalised: Solution | None = None
    preview: Tensor | None = None
    layout: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        parts = {one: getattr(self, one.name) for one in fields(self) if one.metadata}
        return {
            one.name: None if part is None else one.metadata["write"](part) for one, part in parts.items()
        }

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of ``to_json``, as keywords for a solution."""
        saved = [one for one in fields(cls) if one.metadata and data.get(one.name) is not None]
        return {one.name: one.metadata["read"](data[one.name]) for one in saved}

    def values(self, space: Space) -> Values:
        """Packed for the shader, with the samplers and the device of ``space``."""
        given = space.given if space.shader is self.shader else {}
        values = self.shader.engine.pack({**given, **self.params}, space.device)
        if self.placement is None:
            return values
        return replace(values, placement=values.floats.new_tensor(self.placement)[None])

    def image(self, problem: Problem, width: int, height: int) -> Tensor:
        """The placed and lit render, ``(4, height, width)``, to compare with the target.

        At any size it is the same picture, also from a shader that counts pixels.
        """
        size, engine = problem.target.size, self.shader.engine
        with torch.no_grad():
            if self.preview is not None:
                flat = self.preview[None]
                image = functional.interpolate(flat, (height, width), mode="bilinear", antialias=True)[0]
            elif self.lighting is not None and self.lighting.shades:
                return self.lighting.draw(engine, self.values(problem.space), (width, height))
            elif (width, height) == size or self.material is not None:
                size = width, height
                image = engine.render(self.values(problem.space), *size, self.samples, edge_gradients=False)[
                    0
                ]
            else:
                image = engine.rescaled(self.values(problem.space), size, (width, height), self.samples)[0]
            return image if self.lighting is None else self.lighting.apply(image)


def starting_values(space: Space) -> dict[str, Any]:
    """The starting value of every parameter but the samplers, exactly as given, in its range or not."""
    held = Space(space.shader, space.given, frozenset(space.shader.params), space.device)
    return held.params(held.start)
