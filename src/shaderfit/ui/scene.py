"""A shader with its values, as the views draw it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..core import library
from ..export.engines.footprint import filters_its_height
from ..fitting.model.lighting import Light
from ..io.images.thumbnails import Size
from ..kernels.values import Values
from ..shader import Shader
from ..shader.base import BaseShader


@dataclass(frozen=True, eq=False)
class Scene:
    """A new one means that the picture may have changed, so caches compare scenes by identity.

    Attributes:
        resolution: The size that the shader is told, however large it is shown, unless it ``scales``.
        placement, lighting: How the last fit found the material to lie in its photograph.
    """

    shader: BaseShader
    values: Mapping[str, Any]
    resolution: Size
    placement: list[list[float]] | None = None
    lighting: Light | None = None

    @cached_property
    def scales(self) -> bool:
        """Whether it is drawn for the size at which it is shown, as an export of that size would be.

        Composed, blended and bundled shaders use their size only to leave out grain. Others may count pixels.
        """
        shader = self.shader
        filters = isinstance(shader, Shader) and filters_its_height(shader.engine.compiled)
        return filters or shader.name in (library.MATERIAL, *library.names())

    @property
    def is_shaded(self) -> bool:
        """Whether the photograph's light shows the relief, and is more than an uneven exposure."""
        return self.lighting is not None and self.lighting.shades

    def draw(
        self, size: Size, output: str = "color", samples: int = 2, backend: str = "auto", placed: bool = False
    ) -> Tensor:
        """One of the flat material's maps, ``(C, H, W)``."""
        values = self._packed(placed)
        resolution = size if self.scales and size[0] > self.resolution[0] else self.resolution
        with torch.no_grad():
            return self.shader.engine.rescaled(values, resolution, size, samples, backend, output)[0]

    @cached_property
    def depth(self) -> float:
        return float(self.shader.engine.depth(self._packed(False), self.resolution))

    def as_photographed(self, size: Size) -> Tensor:
        """With the placement and the lighting, to compare with the target."""
        if self.lighting is not None and self.is_shaded:
            with torch.no_grad():
                return self.lighting.draw(self.shader.engine, self._packed(True), size)
        image = self.draw(size, placed=True)
        return image if self.lighting is None else self.lighting.apply(image)

    def _packed(self, placed: bool) -> Values:
        values = self.shader.engine.pack(self.values, "cpu")
        if placed and self.placement is not None:
            return replace(values, placement=torch.tensor([self.placement]))
        return values
