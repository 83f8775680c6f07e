"""What the stages of a fit are asked, and what they answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError
from .model.lighting import Light
from .model.space import Array, Space
from .target import Target

if TYPE_CHECKING:
    from ..kernels.values import Values
    from ..shader.base import BaseShader

Loss = Callable[[Tensor, Tensor], Tensor]
Penalty = Callable[[dict[str, Tensor]], Tensor | float]


@dataclass(frozen=True)
class Options:
    """The arguments of ``fit``, checked. ``init`` and ``fixed`` are in the problem's space.

    Attributes:
        loss: ``"auto"``, ``"mse"``, ``"texture"``, ``"perceptual"`` or the user's function.
        crop, corners, alpha: How the target was read. The ``Target`` already shows their effect.
        placement, lighting, samples: Those of an earlier answer, from which the fit goes on.
    """

    search: bool = True
    loss: str | Loss = "auto"
    align: str | None = None
    tileable: bool = False
    penalty: Penalty | None = None
    time: float | None = None
    seed: int = 0
    crop: tuple[int, ...] | None = None
    corners: tuple[tuple[float, float], ...] | None = None
    alpha: str = "mask"
    placement: Array | None = field(default=None, compare=False)
    lighting: Light | None = None
    samples: int | None = None


@dataclass(frozen=True)
class Problem:
    """A shader, the picture to match, and what may vary."""

    target: Target
    space: Space
    options: Options

    @property
    def shader(self) -> "BaseShader":
        return self.space.shader

    def penalty(self, x: Array | Tensor) -> Tensor:
        """The user's penalty at one point, or zero. A tensor keeps its gradient."""
        if self.options.penalty is None:
            return torch.zeros((), device=self.space.device)
        value = self.options.penalty(self.space.tensors(x))
        if not isinstance(value, Tensor | Real) or (isinstance(value, Tensor) and value.numel() != 1):
            found = (
                f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
            )
            raise ShaderfitError(f"penalty must return one number, not {found}")
        return torch.as_tensor(value).to(self.space.device).reshape(())


@dataclass(frozen=True)
class Solution:
    """An answer, in physical values, so that it means the same in any space.

    Attributes:
        params: Plain values of every parameter but the samplers, as ``Space.params`` gives them.
        mse: The pixel error as its stage measured it, perhaps on a reduced copy.
        placement: A ``(3, 3)`` homography from the picture's uv to the shader's.
        samples: The antialiasing that suits the target: n × n points in a pixel.
        resembles: Whether it looks like the target although the pixels differ; ``None`` if not judged.
        errors: Further measures by name, such as ``"texture"``, for the report and fit.json.
        notes: Sentences for the report.
        unpenalised: With a penalty, the answer that came closest to the pixels.
        layout: The parameters that lay a pattern on a photograph, which a loss by statistics must not move.
        preview: A flat render ``(4, h, w)`` of a draft, which ``image`` resizes so as to compile nothing.
    """

    shader: "BaseShader"
    params: dict[str, Any]
    mse: float
    placement: Array | None = None
    lighting: Light | None = None
    samples: int = 2
    resembles: bool | None = None
    errors: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    unpenalised: "Solution | None" = None
    preview: Tensor | None = None
    layout: tuple[str, ...] = ()

    def values(self, space: Space) -> "Values":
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
            elif (width, height) == size:
                image = engine.render(self.values(problem.space), *size, self.samples, edge_gradients=False)[
                    0
                ]
            else:
                image = engine.rescaled(self.values(problem.space), size, (width, height), self.samples)[0]
            return image if self.lighting is None else self.lighting.apply(image)
