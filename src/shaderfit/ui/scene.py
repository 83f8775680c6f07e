"""A shader with its values, as the views draw it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..core import library
from ..fitting.model.lighting import Light
from ..io.images.thumbnails import Size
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

    @property
    def scales(self) -> bool:
        """Whether it is drawn for the size at which it is shown, as an export of that size would be.

        Composed and bundled shaders use their size only to leave out grain. Any other may count pixels.
        """
        return self.shader.name in (library.MATERIAL, *library.names())

    def draw(
        self, size: Size, output: str = "color", samples: int = 2, backend: str = "auto", placed: bool = False
    ) -> Tensor:
        """One of the flat material's maps, ``(C, H, W)``."""
        values = self.shader.engine.pack(self.values, "cpu")
        if placed and self.placement is not None:
            values = replace(values, placement=torch.tensor([self.placement]))
        resolution = size if self.scales and size[0] > self.resolution[0] else self.resolution
        with torch.no_grad():
            return self.shader.engine.rescaled(values, resolution, size, samples, backend, output)[0]

    @cached_property
    def depth(self) -> float:
        return float(self.shader.engine.depth(self.shader.engine.pack(self.values, "cpu"), self.resolution))

    def as_photographed(self, size: Size) -> Tensor:
        """With the placement and the lighting, to compare with the target."""
        image = self.draw(size, placed=True)
        return image if self.lighting is None else self.lighting.apply(image)
