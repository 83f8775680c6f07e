"""Texture maps: the colour, each channel that the shader has, and normals and occlusion from its height."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core import relief
from ..core.channels import CHANNELS
from ..core.errors import ShaderfitError
from ..io.files import digest
from ..io.images.png import PngWriter
from ..io.results import ResultFolder
from ..shader import Shader
from . import alpha, gltf, materialx
from .job import Job, picture_size, relief_depth
from .square import square_tile

_BAND_SAMPLES = 1 << 20
_NORMAL_FILES = {"opengl": "normal_gl.png", "directx": "normal_dx.png"}
# The channels and bits of each file.
_FILES = {
    "color.png": (3, 8),
    "height.png": (1, 16),
    "normal_gl.png": (3, 8),
    "normal_dx.png": (3, 8),
    **{f"{name}.png": (1, 8) for name in CHANNELS if name != "height"},
    "ao.png": (1, 8),
    "orm.png": (3, 8),
    "mask_map.png": (4, 8),
}
# Noise may push a few heights past 0 or 1. Clipping more than this share of them would flatten something.
_CLIPPED_SHARE = 0.005
# Clear texels this near to the picture take the nearest value, in whichever band that lies.
_BLEED = 16


def write(
    job: Job,
    width: int | None = None,
    height: int | None = None,
    samples: int | None = None,
    normals: str = "opengl",
    depth: float | None = None,
    square: bool = False,
) -> list[Path]:
    """``depth`` is how far a height of 1 stands above a height of 0, as a share of the picture's height."""
    shader, values, folder = job.shader, job.values, job.path
    size = picture_size(width, height, 1.0, 2048) if square else job.picture_size(width, height, 2048)
    if square and size[0] != size[1]:
        raise ShaderfitError(f"a square tile cannot be {size[0]} × {size[1]}; give only its width")
    samples = shader.engine.check_view(1, 1, (job.samples or 2) if samples is None else samples, "color")[2]
    if normals not in tuple(_NORMAL_FILES):
        raise ShaderfitError(f"normals must be 'opengl' or 'directx', not {normals!r}")
    aspect = (job.aspect or 1.0) if square else size[0] / size[1]
    depth = job.depth((round(size[1] * aspect), size[1])) if depth is None else relief_depth(depth)
    wanted = {f"{name}.png" for name in shader.outputs}
    if square or shader.outputs[1:]:
        wanted |= {"orm.png", "mask_map.png"}
    if "height" in shader.outputs:
        # glTF takes normals in OpenGL's convention only.
        wanted |= {_NORMAL_FILES["opengl"], _NORMAL_FILES[normals], "ao.png"}
    names = [name for name in _FILES if name in wanted]
    paths = [folder / name for name in (*names, materialx.FILE, gltf.FILE)]

    guarded = ResultFolder(folder, gltf.listed_files, job.inputs, job.force)
    with guarded.writing([path.name for path in paths]) as drafts, torch.no_grad():
        metres = (job.size or 1.0), (job.size or 1.0) / aspect
        if square:
            values, scale = square_tile(shader, values, aspect)
            depth, metres = depth / scale, (metres[1] * scale if job.size else 1.0,) * 2
        baker = _Baker(shader, values, size, samples)
        mean = None if job.is_opaque else baker.opaque_mean()
        transparent, (low, span) = mean is not None, baker.height_range()
        with ExitStack() as stack:
            writers = {}
            for name in names:
                channels, bits = (4, 8) if name == "color.png" and transparent else _FILES[name]
                writers[name] = PngWriter(
                    stack.enter_context(drafts[folder / name].open("wb")), size, channels, bits
                )
            for band in baker.maps(mean, depth, low, span):
                for name in band.keys() & writers.keys():
                    writers[name].add(band[name])
            for writer in writers.values():
                writer.finish()
        rise = depth * span * metres[1]
        drafts[paths[-2]].write_bytes(materialx.document(job.title, names, transparent, rise))
        digests = {path.name: digest(drafts[path]) for path in paths[:-1]}
        drafts[paths[-1]].write_bytes(gltf.document(shader.name, metres, digests, transparent))
    return paths


class _Baker:
    """Draws every map in one pass, in bands from the top down."""

    def __init__(
        self, shader: Shader, values: Mapping[str, Any], size: tuple[int, int], samples: int
    ) -> None:
        self._engine, self._size, self._samples = shader.engine, size, samples
        self._values = shader.engine.pack(values, "cpu")
        self._outputs = shader.outputs

    def _bands(self, margin: int, transparent: bool) -> Iterator[Tensor]:
        """The outputs as ``(C, rows, W)``, of the picture with ``margin`` more pixels on every side."""
        field, view = self._engine.bind(self._values, *self._size, self._samples, self._outputs, "auto")
        columns = replace(view, margin=margin).positions()[0]
        rows = max(1, _BAND_SAMPLES // columns.numel())
        for top in range(-margin, view.height + margin, rows):
            y = replace(view, top=top, bottom=min(top + rows, view.height + margin)).positions()[1]
            band = alpha.shade(field, columns, y) if transparent else field.shade(columns, y)
            yield band[0]

    def opaque_mean(self) -> Tensor | None:
        """Each output's mean over what is not clear, or ``None`` if the whole picture is opaque."""
        total, weight, translucent = torch.zeros(()), 0.0, False
        for band in self._bands(0, True):
            opacity = band[3].nan_to_num().clamp(0, 1)
            total, weight = total + (band.nan_to_num() * opacity).sum((1, 2)), weight + float(opacity.sum())
            translucent |= alpha.is_translucent(band)
        return total / max(weight, 1e-9) if translucent else None

    def height_range(self) -> tuple[float, float]:
        """The height that height.png stores as 0, and how far above it is the one stored as 1."""
        if "height" not in self._outputs:
            return 0.0, 1.0
        coarse = min(self._size[0], 251), min(self._size[1], 251)
        heights = self._engine.rescaled(self._values, self._size, coarse, 1, output="height")[0, 0]
        heights = heights.nan_to_num(0, 0, 0)
        if ((heights < 0) | (heights > 1)).float().mean() <= _CLIPPED_SHARE:
            return 0.0, 1.0
        low, high = min(0.0, float(heights.min())), max(1.0, float(heights.max()))
        warnings.warn(f"height.png holds heights from {low:.3g} to {high:.3g} as 0 to 1", stacklevel=2)
        return low, high - low

    def maps(self, mean: Tensor | None, depth: float, low: float, span: float) -> Iterator[dict[str, Tensor]]:
        """The next rows of each file. With the ``mean`` of a translucent picture, what is clear is filled."""
        height = self._size[1]
        # The margin is the shader carried on past the border, so a tileable one's maps have no seam.
        reach = relief.reach(height) if "height" in self._outputs else 0
        spare = 0 if mean is None else _BLEED
        margin = reach + spare
        top, waiting = -margin, []
        for band in self._bands(margin, mean is not None):
            top += band.shape[1]
            waiting.append(band.nan_to_num())
            # A row is ready once the rows below it are drawn. Taking many at once limits the copying.
            if sum(part.shape[1] for part in waiting) <= 3 * margin and top < height + margin:
                continue
            rows = torch.cat(waiting, 1)
            waiting = [rows[:, rows.shape[1] - 2 * margin :]]
            planes = self._engine.split(
                rows if mean is None else _within(alpha.bled(rows, mean), spare), self._outputs
            )
            if "height" in planes:
                planes["height"] = (planes["height"] - low) / span
            color = _within(planes["color"][: 3 if mean is None else 4], reach)
            yield {"color.png": color} | _surface_maps(planes, reach, depth * span * height)


def _within(rows: Tensor, border: int) -> Tensor:
    return rows[:, border : rows.shape[1] - border, border : rows.shape[2] - border]


def _surface_maps(drawn: Mapping[str, Tensor], margin: int, scale: float) -> dict[str, Tensor]:
    """All but the colour, from rows with a margin. A height of 1 is ``scale`` pixels."""
    flat = torch.zeros_like(drawn["color"][:1])
    planes = {name: drawn.get(name, flat + channel.default).clamp(0, 1) for name, channel in CHANNELS.items()}
    height, maps = planes["height"], {f"{name}.png": _within(rows, margin) for name, rows in planes.items()}
    maps["ao.png"] = torch.ones_like(maps["height.png"])
    if margin:
        normals = relief.normals(_within(height, margin - 1) * scale)
        maps |= {
            "normal_gl.png": 0.5 + 0.5 * normals,
            "normal_dx.png": 0.5 + 0.5 * normals * torch.tensor([1, -1, 1]).view(3, 1, 1),
            "ao.png": relief.occlusion(height * scale, margin),
        }
    occlusion, roughness, metalness = (maps[f"{name}.png"] for name in ("ao", "roughness", "metalness"))
    # Unity's blue is where a detail map may show.
    mask = torch.cat([metalness, occlusion, torch.ones_like(occlusion), 1 - roughness])
    return maps | {"orm.png": torch.cat([occlusion, roughness, metalness]), "mask_map.png": mask}
