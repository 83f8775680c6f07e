"""A material's maps, lit on a plane or on a sphere by one light and an even sky.

Maps are ``(C, H, W)`` with the top row first, as `Shader.render` gives them, and colours are sRGB. A light is
``(x, y)`` from -1 to 1 with y up: the point of the sphere's disc that faces it, so a pointer can drag it.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import torch
from torch import Tensor

from ..core import relief
from ..core.channels import CHANNELS, DEPTH
from ..shader import Shader
from ..shader.base import BaseShader

LIGHT = (-0.55, 0.5)
_MAIN = """
uniform float depth;
uniform vec2 light, u_resolution;
uniform sampler2D occlusion_map;
#define KNOWN_OCCLUSION(uv) textureLod(occlusion_map, uv, 0.0).r
{}
in vec2 uv;
void main() {{ gl_FragColor = {}; }}
"""


def glsl(outputs: Sequence[str], depth: str) -> str:
    """The lighting as GLSL functions, which read each output from a sampler such as ``color_map``.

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
        self._depth, self._pixels = depth, self.maps["height"] * depth * self.color.shape[1]

    @classmethod
    def of(
        cls, shader: BaseShader, params: Mapping[str, Any] | None, width: int, height: int, samples: int = 1
    ) -> Surface:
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
        margin = relief.reach(self.color.shape[1])
        return relief.occlusion(relief.extended(self._pixels, margin), margin)

    def plane(self, light: tuple[float, float] = LIGHT) -> Tensor:
        """The lit plane, face on: sRGB ``(3, H, W)``."""
        rows, columns = self.color.shape[1:]
        return self._drawn("vec4(lit_plane(uv, light), 1.0)", columns, rows, light=light)[:3]

    def sphere(self, light: tuple[float, float] = LIGHT, size: int = 384) -> Tensor:
        """The lit sphere: sRGB with straight alpha, ``(4, size, size)``, transparent outside the disc."""
        return self._drawn("lit_sphere(2.0 * uv - 1.0, light, u_resolution.y)", size, size, light=light)

    def _drawn(self, call: str, width: int, height: int, **values: Any) -> Tensor:
        maps = self.maps | {"color": self.color, "occlusion": self.occlusion}
        values |= {f"{name}_map": map for name, map in maps.items()} | {"depth": self._depth}
        return _shader(call).render(values, width, height, device="cpu")


@cache
def _shader(call: str) -> Shader:
    return Shader(_MAIN.format(glsl(["color", *CHANNELS], "depth"), call).replace("_map;", "_map; // clamp"))


def _shown(values: Tensor) -> Tensor:
    return values.detach().to("cpu", torch.float32).nan_to_num().clamp(0, 1)
