"""The views that OpenGL draws: only the part of the picture that shows, at the screen's resolution."""

from functools import lru_cache
from typing import Any, NamedTuple

import moderngl
import numpy as np
import torch
from numpy.typing import NDArray

from ...backends import opengl
from ...compiler import portable
from ...core.channels import CHANNELS
from ...export import lit
from ...io.images.thumbnails import Size, fitted_size
from ...shader import Shader
from ..pictures import Light
from ..scene import Scene
from .layers import Layer, Layers, Pass
from .viewport import Rect

_OUTPUTS = {"Colour": "color", "Split": "color", **{name.title(): name for name in CHANNELS}}
# Light needs the heights around each point, so its maps cover the whole picture, up to this side.
_LARGEST_MAPS = 3072
# The middle of the sphere magnifies its maps twice, and its rim not at all.
_SPHERE_DETAIL = 1.5
# A photograph's uneven light is smooth, so this many texels a side hold it.
_GAIN_SIDE = 128
_WHOLE = 0.0, 0.0, 1.0, 1.0


class Part(NamedTuple):
    """In pixels: the size of the whole picture, and what shows of it."""

    whole: Size
    shown: Rect

    @property
    def size(self) -> Size:
        return round(self.shown.width), round(self.shown.height)

    @property
    def region(self) -> tuple[float, ...]:
        """The corner and the size in uv, which has y up."""
        (width, height), shown = self.whole, self.shown
        return shown.left / width, 1 - shown.end[1] / height, shown.width / width, shown.height / height


class Live:
    """Gives textures, bottom row first. Raises ``ShaderfitError`` for a shader that the driver refuses."""

    def __init__(self, context: moderngl.Context) -> None:
        self.layers = Layers(context)
        self._texels: dict[str, tuple[Any, NDArray[Any]]] = {}
        self._uniforms: dict[tuple[Scene, bool, Size], dict[str, Any]] = {}

    def texture(self, view: str, scene: Scene, part: Part, light: Light) -> int:
        outputs = list(scene.shader.outputs)
        if view in _OUTPUTS:
            layer = self._maps(part.shown, scene, part.size, part.region, placed=view == "Split")
            return layer.textures[outputs.index(_OUTPUTS[view])].glo
        aspect, side = scene.resolution[0] / scene.resolution[1], float(max(part.whole))
        if view == "Sphere":
            side *= _SPHERE_DETAIL * max(aspect, 1 / aspect)
        size = fitted_size(aspect, min(round(side), _LARGEST_MAPS))
        # Where they can be, these are the flat views' own maps, so that a change of view draws nothing again.
        size = part.whole if max(size) == max(part.whole) else size
        maps = self._maps(Rect(0, 0, *size), scene, size, _WHOLE, placed=False)
        uniforms = {f"{name}_map": texture for name, texture in zip(outputs, maps.textures, strict=True)}
        settings = {
            "sf_region": part.region,
            "depth": scene.depth,
            "light": light if view != "Normals" else (0.0, 0.0),
        }
        source = _lit_source(view, tuple(outputs))
        job = Pass((source, maps, maps.version, *settings.values()), source, uniforms | settings, part.size)
        return self.layers.layer(("lit", part.shown), job).textures[0].glo

    def _maps(self, name: Any, scene: Scene, size: Size, region: tuple[float, ...], *, placed: bool) -> Layer:
        placed &= scene.placement is not None or scene.lighting is not None
        shown = round(size[0] / region[2]), round(size[1] / region[3])
        if (key := (scene, placed, shown if scene.scales else scene.resolution)) not in self._uniforms:
            self._uniforms = {key: self._inputs(*key)}
        uniforms = {**self._uniforms[key], "sf_region": region}
        job = Pass(
            (scene, placed, region), _source(scene.shader), uniforms, size, 2, len(scene.shader.outputs)
        )
        return self.layers.layer(name, job)

    def _inputs(self, scene: Scene, placed: bool, resolution: Size) -> dict[str, Any]:
        shader = scene.shader
        assert isinstance(shader, Shader)
        arrays = {name: self._array(name, shader, scene.values.get(name)) for name in shader.params}
        gain = torch.ones(4, 1, 1)
        if placed and scene.lighting is not None:
            gain = scene.lighting.apply(torch.ones(4, _GAIN_SIDE, _GAIN_SIDE))
        placement = np.array(scene.placement) if placed and scene.placement is not None else np.eye(3)
        uniforms = opengl.uniforms_of(shader.engine.compiled, arrays, *resolution)
        return uniforms | {"sf_placement": placement.T, "sf_gain": opengl.Texture(gain.numpy(), wrap="clamp")}

    def _array(self, name: str, shader: Shader, value: Any) -> NDArray[Any]:
        if shader.params[name].kind != "sampler":
            return np.asarray(value)
        if name not in self._texels or self._texels[name][0] is not value:
            self._texels[name] = (
                value,
                shader.engine.pack({name: value}, "cpu").textures[name][0].detach().numpy(),
            )
        return self._texels[name][1]


@lru_cache(maxsize=4)
def _source(shader: Shader) -> str:
    """The shader and all its outputs, for a screen whose pixels are not the shader's own."""
    translation = portable.translate(shader.engine.compiled)
    uniforms = "\n".join(f"uniform {uniform.text};" for uniform in translation.uniforms)
    outputs = "\n".join(
        f"layout(location = {index}) out vec4 sf_{name};" for index, name in enumerate(shader.outputs)
    )
    maps = "\n".join(f"sf_{name} = vec4(sf_finite({value}));" for name, value in translation.maps.items())
    return f"""#version 330 core
#extension GL_ARB_shading_language_packing : enable
#define sf_scale (sf_region.zw * u_resolution / sf_size)
#define dFdx(v) (dFdx(v) / sf_scale.x)
#define dFdy(v) (dFdy(v) / sf_scale.y)
#define fwidth(v) (fwidth(v) / sf_scale.x)
{translation.structs}
uniform vec2 u_resolution, sf_offset, sf_size;
uniform vec4 sf_region;
uniform mat3 sf_placement;
uniform sampler2D sf_gain;
{uniforms}
{outputs}
float sf_finite(float x) {{ return isnan(x) || isinf(x) ? 0.0 : x; }}
{translation.code}
void main() {{
    vec2 sf_uv = sf_region.xy + (gl_FragCoord.xy + sf_offset) / sf_size * sf_region.zw;
    vec3 sf_placed = sf_placement * vec3(sf_uv, 1.0);
    sf_color = sf_shade(sf_placed.xy / sf_placed.z * u_resolution, u_resolution) * texture(sf_gain, sf_uv);
    {maps}
}}
"""


@lru_cache
def _lit_source(view: str, outputs: tuple[str, ...]) -> str:
    color = {
        "Lit": "vec4(lit_plane(uv, light), 1.0)",
        "Sphere": "lit_sphere(2.0 * uv - 1.0, light, sf_size.x / sf_region.z)",
        "Normals": "vec4(0.5 + 0.5 * normal_at(uv), 1.0)",
    }[view]
    return f"""#version 330 core
uniform float depth;
uniform vec2 sf_size, light;
uniform vec4 sf_region;
out vec4 sf_color;
{lit.glsl(outputs, "depth")}
void main() {{
    vec2 uv = sf_region.xy + gl_FragCoord.xy / sf_size * sf_region.zw;
    sf_color = {color};
}}
"""
