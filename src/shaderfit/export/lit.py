"""A material's maps, lit on a plane or on a sphere by one light and an even sky.

Maps are ``(C, H, W)`` with the top row first, as `Shader.render` gives them, and colours are sRGB. A light is
``(x, y)`` from -1 to 1 with y up: the point of the sphere's disc that faces it, so a pointer can drag it.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import grid_sample, normalize

from ..core.channels import CHANNELS, DEPTH
from ..shader.base import BaseShader
from . import relief

LIGHT = (-0.55, 0.5)
# With these, a flat matt plane under the default light shows about its own colour.
_SUN, _SKY = 1.1, 0.27
# The light never sinks below this sine of its elevation, where a plane would go black.
_LOWEST = 0.15
# The eye's distance, in picture heights. From infinity, a highlight would cover all of a plane or none.
_EYE = 1.2
# What a dielectric reflects when seen head on.
_REFLECTANCE = 0.04
# Below this roughness, the highlight of a point light is smaller than a pixel.
_SMOOTHEST = 0.12
# The softness of cast shadows, as a range of the horizon's tangent.
_PENUMBRA = 0.35


def glsl(outputs: Sequence[str], depth: str) -> str:
    """The same lighting as GLSL functions, which read each output from a sampler such as ``color_map``.

    ``depth`` is an expression, which may use ``uv``.
    """
    lines = [f"uniform sampler2D {name}_map;" for name in outputs]
    for name, channel in CHANNELS.items():
        value = f"textureLod({name}_map, uv, 0.0).r" if name in outputs else channel.default
        lines.append(f"float {name}_at(vec2 uv) {{ return {value}; }}")
    lines += [
        f"float relief_at(vec2 uv) {{ return {depth if 'height' in outputs else 0.0} * height_at(uv); }}",
        "vec3 color_at(vec2 uv) { return textureLod(color_map, uv, 0.0).rgb; }",
        "vec2 map_size() { return vec2(textureSize(color_map, 0)); }",
    ]
    return "\n".join([*lines, files(__package__).joinpath("lit.glsl").read_text("utf-8")])


class Surface:
    """Maps of one size, ready to be lit. It caches what no light changes, so keep it while one moves.

    Attributes:
        maps: Every channel, by name. Those that were not given have their default.
    """

    def __init__(self, color: Tensor, depth: float = DEPTH, **maps: Tensor) -> None:
        self.color = _shown(color).expand(3, -1, -1) if len(color) == 1 else _shown(color)[:3]
        flat = torch.zeros_like(self.color[:1])
        self.maps = {
            name: maps[name].detach().to(flat).nan_to_num(0, 0, 0)[:1]
            if name in maps
            else flat + each.default
            for name, each in CHANNELS.items()
        }
        self._material = _shown(torch.cat([self.color, self.maps["roughness"], self.maps["metalness"]]))
        rows = self.color.shape[1]
        self._margin = relief.reach(rows)
        self._pixels = self.maps["height"] * depth * rows

    @classmethod
    def of(
        cls, shader: BaseShader, params: Mapping[str, Any] | None, width: int, height: int, samples: int = 1
    ) -> "Surface":
        """Render all of a shader's outputs."""
        with torch.no_grad():
            maps = shader.render(params, width=width, height=height, samples=samples, output=shader.outputs)
            return cls(depth=float(shader.engine.depth(shader.engine.pack(params), (width, height))), **maps)

    @cached_property
    def normals(self) -> Tensor:
        """Unit vectors ``(3, H, W)``, y up. ``0.5 + 0.5 * normals`` is the normal map."""
        return relief.normals(relief.extended(self._pixels, 1))

    @cached_property
    def occlusion(self) -> Tensor:
        """``(1, H, W)``: 1 in the open, and less in a hollow."""
        return relief.occlusion(relief.extended(self._pixels, self._margin), self._margin)

    def plane(self, light: tuple[float, float] = LIGHT, eye: float = _EYE) -> Tensor:
        """The lit plane, face on from ``eye`` picture heights away: sRGB ``(3, H, W)``."""
        towards = _direction(light)
        rows, columns = self.color.shape[1:]
        x, y = _grid(columns, rows)
        to_eye = normalize(torch.stack([-x * columns / rows, -y, torch.full_like(x, 2 * eye)]), dim=0)
        right, up, out = towards.flatten().tolist()
        horizon = relief.horizon(
            relief.extended(self._pixels, self._margin), self._margin, math.atan2(up, right)
        )
        sunlit = (0.5 + (out / max(math.hypot(right, up), 1e-6) - horizon) / _PENUMBRA).clamp(0, 1)
        return _shade(self._material, self.normals, self.occlusion, sunlit, towards, to_eye)

    def sphere(self, light: tuple[float, float] = LIGHT, size: int = 384) -> Tensor:
        """The lit sphere: sRGB with straight alpha, ``(4, size, size)``, transparent outside the disc."""
        x, y = _grid(size, size)
        radius = torch.hypot(x, y)
        outward = normalize(torch.stack([x, y, (1 - radius**2).clamp(min=1e-4).sqrt()]), dim=0)
        x, y, z = outward
        # A stereographic projection keeps shapes, has no poles, and lays one picture over the visible half.
        rows, columns = self.color.shape[1:]
        where = torch.stack([x / columns, -y / rows], -1) * min(rows, columns) / (1 + z[..., None])
        maps = torch.cat([self._material, self.normals, self.occlusion])
        seen = grid_sample(maps[None], where[None], padding_mode="border", align_corners=False)[0]
        material, bumps, occlusion = seen.split([5, 3, 1])
        right = torch.stack([1 - x * x / (1 + z), -x * y / (1 + z), -x])
        up = torch.stack([-x * y / (1 + z), 1 - y * y / (1 + z), -y])
        normals = normalize(bumps[0] * right + bumps[1] * up + bumps[2] * outward, dim=0)
        towards = _direction(light)
        # Bumps on the far side of the sphere are in its shadow, whichever way they face.
        sunlit = (0.5 + _dot(outward, towards) / _PENUMBRA).clamp(0, 1)
        sky = occlusion * (0.7 + 0.3 * normals[1:2])
        eye = torch.tensor([0.0, 0.0, 1.0]).view(3, 1, 1)
        alpha = ((1 - radius) * size / 2).clamp(0, 1)
        return torch.cat([_shade(material, normals, sky, sunlit, towards, eye), alpha[None]])


def _shade(
    material: Tensor, normals: Tensor, sky: Tensor, sunlit: Tensor, light: Tensor, eye: Tensor
) -> Tensor:
    """Lambert's diffuse term and a GGX highlight, as engines light a colour, roughness and metalness."""
    color, roughness, metalness = material.split([3, 1, 1])
    albedo = torch.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
    half = normalize(light + eye, dim=0)
    to_light, to_eye = _dot(normals, light).clamp(min=0), _dot(normals, eye).clamp(min=1e-3)
    alpha = roughness.clamp(min=_SMOOTHEST) ** 2
    distribution = (alpha / (_dot(normals, half).clamp(min=0) ** 2 * (alpha**2 - 1) + 1)) ** 2
    visibility = 0.5 / torch.lerp(2 * to_light * to_eye, to_light + to_eye, alpha)
    head_on, diffuse = _REFLECTANCE + metalness * (albedo - _REFLECTANCE), (1 - metalness) * albedo
    fresnel = head_on + (1 - head_on) * (1 - _dot(half, eye)) ** 5
    sheen = (1 - metalness) * _REFLECTANCE * (1 - roughness) * (1 + 4 * (1 - to_eye) ** 4)
    linear = _SUN * sunlit * to_light * (diffuse + distribution * visibility * fresnel) + _SKY * sky * (
        albedo + sheen
    )
    linear = linear.clamp(0, 1)
    return torch.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def _shown(values: Tensor) -> Tensor:
    return values.detach().to("cpu", torch.float32).nan_to_num().clamp(0, 1)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(0, keepdim=True)


def _direction(light: tuple[float, float]) -> Tensor:
    x, y = light
    shrink = max(1.0, math.hypot(x, y) / math.sqrt(1 - _LOWEST**2))
    x, y = x / shrink, y / shrink
    return torch.tensor([x, y, math.sqrt(1 - x * x - y * y)]).view(3, 1, 1)


def _grid(columns: int, rows: int) -> tuple[Tensor, Tensor]:
    """Pixel centres from -1 to 1, y up."""
    x, y = ((2 * torch.arange(count) + 1) / count - 1 for count in (columns, rows))
    return x.expand(rows, -1), -y[:, None].expand(-1, columns)
