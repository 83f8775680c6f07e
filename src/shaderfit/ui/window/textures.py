"""What the window keeps on the graphics card: pictures, and the shader as OpenGL draws it."""

from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from ...backends import opengl
from ...backends.opengl_canvas import Canvas
from ...compiler import portable
from ...io.images.thumbnails import Size
from ...shader import Shader
from .pictures import Picture
from .viewport import Rect


class Scene(NamedTuple):
    """``revision`` changes with the shader or the values. ``resolution`` is what the shader is told."""

    revision: int
    shader: Shader
    values: Mapping[str, Any]
    resolution: Size


class Checkerboard:
    """Shows through where a picture is transparent."""

    def __init__(self, context: moderngl.Context) -> None:
        dark, light = (44, 44, 48, 255), (62, 62, 68, 255)
        self._texture = context.texture((2, 2), 4, bytes([*dark, *light, *light, *dark]))
        self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self.name = self._texture.glo


class PictureTexture:
    """The picture that was last shown, uploaded once."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._held: tuple[Picture, moderngl.Texture] | None = None

    def name(self, picture: Picture, width: float) -> int:
        """Shown ``width`` wide: smoothly or, once its pixels are large, as squares."""
        if self._held is None or self._held[0] is not picture:
            if self._held is not None:
                self._held[1].release()
            height, width, _ = picture.pixels.shape
            texture = self._context.texture((width, height), 4, picture.pixels.tobytes())
            texture.build_mipmaps()
            texture.repeat_x = texture.repeat_y = False
            self._held = picture, texture
        texture = self._held[1]
        enlarging = moderngl.NEAREST if width > 4 * texture.width else moderngl.LINEAR
        texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, enlarging
        return texture.glo


class LiveCanvas(Canvas):
    """Draws only the parts of the picture that show, at the screen's resolution, so zoom costs nothing."""

    def __init__(self, context: moderngl.Context) -> None:
        super().__init__(context)
        self._frames: dict[Rect, tuple[Hashable, moderngl.Framebuffer]] = {}
        self._used: set[Rect] = set()
        self._texels: dict[str, tuple[Any, NDArray[Any]]] = {}

    def part(self, scene: Scene, whole: Rect, part: Rect, samples: int) -> int:
        """The name of a texture, bottom row first, with ``part`` of the scene at the size of ``whole``."""
        revision, shader, values, resolution = scene
        self._used.add(part)
        key = revision, resolution, whole, samples
        drawn, frame = self._frames.get(part, (None, None))
        if frame is None:
            size = round(part.width), round(part.height)
            frame = self._context.framebuffer(self._context.texture(size, 4, dtype="f2"))
            self._frames[part] = None, frame
        if drawn != key:
            arrays = {name: self._array(name, shader, values.get(name)) for name in shader.params}
            uniforms = opengl.inputs(shader._compiled, arrays, *resolution)[1]
            uniforms["sf_scale"] = resolution[0] / whole.width, resolution[1] / whole.height
            corner = part.left, whole.height - part.top - part.height
            self._draw(frame, _source(shader), uniforms, corner, samples)
            self._frames[part] = key, frame
        return frame.color_attachments[0].glo

    def forget_unused(self) -> None:
        """Release the parts that were not asked for since the last call."""
        for part in self._frames.keys() - self._used:
            frame = self._frames.pop(part)[1]
            frame.color_attachments[0].release()
            frame.release()
        self._used.clear()

    def _array(self, name: str, shader: Shader, value: Any) -> NDArray[Any]:
        if shader.params[name].kind != "sampler":
            return np.asarray(value)
        if name not in self._texels or self._texels[name][0] is not value:
            self._texels[name] = value, shader._pack({name: value}, "cpu").textures[name][0].detach().numpy()
        return self._texels[name][1]

    def _draw(
        self, frame: Any, source: str, uniforms: Mapping[str, Any], corner: tuple[float, float], samples: int
    ) -> None:
        from OpenGL import GL

        context, triangle = self._context, self._triangle(source)
        shift = triangle.program.get("sf_offset", None)
        steps = [(index + 0.5) / samples - 0.5 for index in range(samples)]
        with ExitStack() as cleanup:
            cleanup.callback(context.screen.use)
            self._set_uniforms(triangle.program, uniforms, cleanup)
            frame.use()
            frame.clear(0.0, 0.0, 0.0, 0.0)
            # Each pass adds its share; moderngl has no constant blend factor.
            GL.glEnable(GL.GL_BLEND)
            GL.glBlendColor(0.0, 0.0, 0.0, 1 / samples**2)
            GL.glBlendFunc(GL.GL_CONSTANT_ALPHA, GL.GL_ONE)
            for y in steps:
                for x in steps:
                    if shift is not None:
                        shift.value = corner[0] + x, corner[1] + y
                    triangle.render(vertices=3)


@lru_cache(maxsize=1)
def _source(shader: Shader) -> str:
    """The shader for a screen of which each pixel is ``sf_scale`` of the shader's own."""
    translation = portable.translate(shader._compiled)
    uniforms = "\n".join(f"uniform {uniform.text};" for uniform in translation.uniforms)
    return f"""#version 330 core
#extension GL_ARB_shading_language_packing : enable
#define dFdx(v) (dFdx(v) / sf_scale.x)
#define dFdy(v) (dFdy(v) / sf_scale.y)
#define fwidth(v) (fwidth(v) / sf_scale.x)
{translation.structs}
uniform vec2 u_resolution, sf_offset, sf_scale;
{uniforms}
out vec4 sf_color;
{translation.code}
void main() {{ sf_color = sf_shade((gl_FragCoord.xy + sf_offset) * sf_scale, u_resolution); }}
"""
