"""The programs that exported materials are for, each drawing cases on a plane that faces the camera."""

import itertools
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch

import shaderfit as sf
from shaderfit.core.channels import CHANNELS
from shaderfit.export.engines.footprint import filters_its_height
from shaderfit.shader import controls

SIZE = {"width": 96, "height": 64}
VIEWS = ("color", "roughness", "normal", "metalness")
SHARE = 0.99


@dataclass
class Case:
    """A shader exported with ``values``. The host then sets ``changes``, with colours in sRGB."""

    shader: sf.Shader
    values: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)

    def export(self, to: str, path: Path) -> Path:
        return self.shader.export(to, path, self.values, **SIZE)[0]

    def agreements(self, views: dict[str, torch.Tensor]) -> dict[str, float]:
        shares = {view: agreement(views[view], self.expected[view]) for view in VIEWS if view in views}
        if "normal" in shares and filters_its_height(self.shader.engine.compiled):
            shares["normal"] = max(agreement(views["normal"], normals) for normals in self._by_derivatives())
        return shares

    def _by_derivatives(self):
        """The normals of a height that is filtered, by each way in which a host may take its derivatives."""
        values, (width, height) = self.values | self.changes, SIZE.values()
        yield sf.normal_map(self.shader, values, **SIZE)
        engine = self.shader.engine
        scale = engine.depth(engine.pack(values), (width, height)) * height
        quads = (self.shader.render(values, **SIZE, output="height")[0] * scale).view(height // 2, 2, -1, 2)
        # Each row and column of a quad has its own difference, or one of them stands for both.
        for rows, columns in itertools.product((slice(None), slice(1), slice(1, 2)), repeat=2):
            slopes = -quads.diff(dim=3)[:, rows], quads.diff(dim=1)[..., columns], torch.ones(())
            normal = torch.stack([slope.expand_as(quads).reshape(height, width) for slope in slopes])
            yield 0.5 + 0.5 * normal / normal.norm(dim=0)

    @cached_property
    def expected(self) -> dict[str, torch.Tensor]:
        """Each view as ``(3, H, W)``. The normals are differences to the next pixel right and up."""
        engine, (width, height) = self.shader.engine, SIZE.values()
        x, y = torch.arange(width + 1)[None] + 0.5, height + 0.5 - torch.arange(height + 1)[:, None]
        values = engine.pack(self.values | self.changes, "cpu")
        image = engine.shade(values, x, y, (width, height), "torch", self.shader.outputs)[0].nan_to_num()
        maps = engine.split(image, self.shader.outputs)
        heights = maps.get("height", 0 * image[:1])[0] * engine.depth(values, (width, height)) * height
        here = heights[1:, :-1]
        normal = torch.stack([here - heights[1:, 1:], here - heights[:-1, :-1], torch.ones_like(here)])
        greys = {name: maps.get(name, 0 * image[:1] + each.default) for name, each in CHANNELS.items()}
        return {
            "color": maps["color"][:3, 1:, :-1].clamp(0, 1),
            **{
                name: greys[name].expand(3, -1, -1)[:, 1:, :-1].clamp(0, 1) for name in VIEWS if name in greys
            },
            "normal": 0.5 + 0.5 * normal / normal.norm(dim=0),
        }


def changed(shader: sf.Shader, values: dict) -> Case:
    """The host sets every second number, vector or colour at random. The rest stay as exported."""
    other = {name: value[0].tolist() for name, value in shader.sample(1, seed=4).items()}
    types = controls.glsl_types(shader)
    names = [name for name in other if types[name].is_scalar or types[name].name in ("vec2", "vec3")]
    case = Case(shader, values, {name: other[name] for name in names[::2]})
    unchanged = min(Case(shader, values).agreements(case.expected).values())
    assert unchanged < 0.9, "a host that ignored the changes would pass"
    return case


def spellings(name: str) -> list[str]:
    """What a host may call a parameter. The plain name is last, since the host may have it for its own."""
    plain = re.sub(r"\W+", "_", name).strip("_")
    return [f"sf_{plain}", f"my_{plain}", f"{plain}_2", plain]


def agreement(picture: torch.Tensor, expected: torch.Tensor) -> float:
    """The share of pixels that are within 2/255 in every channel."""
    return ((picture[:3] - expected[:3]).abs().amax(0) <= 2 / 255).float().mean().item()


def encoded(linear: torch.Tensor) -> torch.Tensor:
    return torch.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def decoded(color) -> list[float]:
    return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color]
