"""Texture maps: colour, and height, normals and roughness where the shader has them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..io.files import StrPath, check_outputs, replacing
from ..io.images.png import PngWriter
from ..kernels.values import Values
from ..shader import Shader
from . import gltf
from .size import picture_size

_BAND_SAMPLES = 1 << 20
_NORMAL_FILES = {"opengl": "normal_gl.png", "directx": "normal_dx.png"}


def write(
    shader: Shader,
    values: Mapping[str, Any],
    aspect: float | None,
    folder: Path,
    inputs: list[StrPath | None],
    width: int | None = None,
    height: int | None = None,
    samples: int = 2,
    normals: str = "opengl",
    depth: float = 0.02,
) -> list[Path]:
    """``depth`` is how far a height of 1 stands above a height of 0, as a share of the picture's height."""
    size = picture_size(width, height, aspect, 2048)
    samples = shader._check_view(1, 1, samples, "color")[2]
    if normals not in tuple(_NORMAL_FILES):
        raise ShaderfitError(f"normals must be 'opengl' or 'directx', not {normals!r}")
    if not isinstance(depth, int | float) or not math.isfinite(depth):
        raise ShaderfitError(f"depth must be a finite number, not {depth!r}")
    names = ["color.png"]
    if "height" in shader.outputs:
        # glTF takes normals in OpenGL's convention only.
        names += dict.fromkeys(["height.png", _NORMAL_FILES["opengl"], _NORMAL_FILES[normals]])
    names += [*["roughness.png"] * ("roughness" in shader.outputs), "material.gltf"]
    check_outputs([folder / name for name in names], inputs)

    maps = _Maps(shader, shader._pack(values, "cpu"), size, samples)
    # The files take their places together, so an interrupted export leaves an earlier one whole.
    with ExitStack() as stack, torch.no_grad():
        paths = {name: stack.enter_context(replacing(folder / name)) for name in names}
        transparent = not maps.write_plain(paths["color.png"], "color", 3)
        if transparent:
            maps.write_plain(paths["color.png"], "color", 4)
        if "height.png" in paths:
            maps.write_relief(paths, depth)
        if "roughness.png" in paths:
            maps.write_plain(paths["roughness.png"], "roughness", 1)
        paths["material.gltf"].write_text(gltf.document(shader.name, size[0] / size[1], names, transparent))
    return [folder / name for name in names]


@dataclass(frozen=True)
class _Maps:
    shader: Shader
    values: Values
    size: tuple[int, int]
    samples: int

    def bands(self, output: str, margin: int = 0) -> Iterator[Tensor]:
        """``(C, rows, W)`` from the top down, each with ``margin`` more pixels on every side."""
        field, view = self.shader._bind(self.values, *self.size, self.samples, output, "auto")
        for band in view.bands(_BAND_SAMPLES):
            yield field.shade(*replace(band, margin=margin).positions())[0]

    def write_plain(self, path: Path, output: str, channels: int) -> bool:
        """Gives up, and returns False, where leaving alpha out would lose something."""
        with path.open("wb") as file:
            writer = PngWriter(file, self.size, channels, 8)
            for band in self.bands(output):
                if (band[channels:] < 254.5 / 255).any():
                    return False
                writer.add(band[:channels])
            writer.finish()
        return True

    def write_relief(self, paths: Mapping[str, Path], depth: float) -> None:
        with ExitStack() as stack:
            writers = {
                name: PngWriter(stack.enter_context(paths[name].open("wb")), self.size, channels, bits)
                for name, channels, bits in (
                    ("height.png", 1, 16),
                    ("normal_gl.png", 3, 8),
                    ("normal_dx.png", 3, 8),
                )
                if name in paths
            }
            # The margin is the shader carried on past the border, so a tileable one's normals have no seam.
            for band in self.bands("height", margin=1):
                writers["height.png"].add(band[:, 1:-1, 1:-1])
                normal = _normals(band[0].nan_to_num() * depth * self.size[1])
                writers["normal_gl.png"].add(0.5 + 0.5 * normal)
                if "normal_dx.png" in writers:
                    writers["normal_dx.png"].add(0.5 + 0.5 * normal * torch.tensor([1, -1, 1]).view(3, 1, 1))
            for writer in writers.values():
                writer.finish()


def _normals(height: Tensor) -> Tensor:
    """Unit normals, y up, from heights in pixels. Differences see a cliff, which a derivative would not."""
    right = (height[1:-1, 2:] - height[1:-1, :-2]) / 2
    up = (height[:-2, 1:-1] - height[2:, 1:-1]) / 2
    scale = (right * right + up * up + 1).rsqrt()
    return torch.stack([-right * scale, -up * scale, scale])
