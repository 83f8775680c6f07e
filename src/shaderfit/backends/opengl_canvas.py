"""A headless OpenGL context and the drawing done in it. Only the thread that made a canvas may use it."""

import ctypes
import os
import sys
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ShaderfitError

# One triangle that covers the viewport, so that no diagonal seam crosses the picture.
_VERTEX_SHADER = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }
"""
_PROGRAMS_KEPT = 32
# Even, so that the quads of dFdx and dFdy pair the same pixels in every tile.
_TILE = 2048


class Refused(ShaderfitError):
    """The driver would not compile a shader."""


class Texture(NamedTuple):
    """A sampler's texels, as (4, H, W) with the top row first, and how they are read."""

    texels: NDArray[Any]
    filter: str = "linear"
    wrap: str = "repeat"
    mipmap: bool = False


def before_the_driver() -> None:
    """Call this before a context is made.

    Mesa lays its LLVM open to every library that is loaded later. Triton has its own, and then crashes the
    process. It comes with torch's usual build for Linux, and an optimiser or ``torch.func`` imports it.
    So it is loaded first, unless a context of the caller's own has made it too late.
    """
    if sys.platform == "linux" and not hasattr(ctypes.CDLL(None), "LLVMContextCreate"):
        with suppress(ImportError):
            import_module("triton")


def _create_context() -> Any:
    try:
        import moderngl
    except ImportError as error:
        raise ShaderfitError(
            f"OpenGL is not available: moderngl cannot be imported ({error}). Run 'pip install moderngl', "
            "which on ARM Linux needs a C++ compiler and the headers of EGL and X11"
        ) from None

    before_the_driver()
    # EGL needs no display, and does not share Xlib with a window of this process.
    attempts: list[dict[str, Any]] = [{"backend": "egl"}] if sys.platform == "linux" else []
    # With no display named, the X11 back end would connect to :0, which may be someone else's.
    if not attempts or os.environ.get("DISPLAY"):
        attempts.append({})
    # moderngl hands the last context made to the next caller who asks for their own window's.
    store = getattr(moderngl, "_store", None)
    earlier = getattr(store, "default_context", None)
    failures = []
    for settings in attempts:
        try:
            return moderngl.create_context(require=330, standalone=True, **settings)
        except Exception as error:  # glcontext raises plain Exception.
            failures.append(f"{settings.get('backend', 'default')}: {error}")
        finally:
            if store is not None:
                store.default_context = earlier
    advice = "; on Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri" * (sys.platform == "linux")
    raise ShaderfitError(f"OpenGL 3.3 is not available ({'; '.join(failures)}){advice}")


def _set_numbers(program: Any, name: str, value: NDArray[Any]) -> None:
    # To the driver, an array of arrays is one uniform for each innermost array.
    if value.ndim > 1 and any(other.startswith(f"{name}[") for other in program):
        for index, row in enumerate(value):
            _set_numbers(program, f"{name}[{index}]", row)
    if (uniform := program.get(name, None)) is None:
        return
    # The driver trims an array after the last element that the shader reads.
    components = value.reshape(-1)[: uniform.array_length * uniform.dimension]
    is_float = uniform.fmt.endswith("f")
    uniform.write(components.astype(np.float32) if is_float else components.astype(np.int64).astype(np.int32))


class Canvas:
    """Draws fragment shaders in ``context``, a current moderngl context, or else in a new headless one."""

    def __init__(self, context: Any = None) -> None:
        self._context = context or _create_context()
        self._programs: OrderedDict[str, Any] = OrderedDict()
        # moderngl rebinds the last framebuffer used, so there must be one that is never released.
        self._resting = self._context.framebuffer(self._context.renderbuffer((1, 1)))
        self._resting.use()

    def describe(self) -> str:
        info = self._context.info
        return f"{info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}"

    def uniforms(self, source: str) -> list[str]:
        """The names of those that it reads, and of its blocks."""
        return [name for name in self._triangle(source).program if name != "gl_VertexID"]

    def draw(
        self,
        source: str,
        uniforms: Mapping[str, Any],
        width: int,
        height: int,
        offsets: Sequence[tuple[float, float]],
        location: int,
    ) -> NDArray[np.float32]:
        context, triangle = self._context, self._triangle(source)
        shift = triangle.program.get("sf_offset", None)
        # Without sf_offset, a shader that reads its position cannot be told which tile it is in.
        tiles = shift is not None or "sf_offset" in source
        limit = _TILE if tiles else context.info["GL_MAX_RENDERBUFFER_SIZE"]
        if not tiles and max(width, height) > limit:
            raise ShaderfitError(f"{width} × {height} is more than this OpenGL driver's limit of {limit}")
        image = np.empty((4, height, width), np.float32)
        with ExitStack() as cleanup:
            self._set_uniforms(triangle.program, uniforms, cleanup)
            frame = self._frame((min(width, limit), min(height, limit)), location + 1, cleanup)
            context.enable_only(context.BLEND if len(offsets) > 1 else 0)
            context.blend_func = context.ONE, context.ONE
            for bottom in range(0, height, limit):
                for left in range(0, width, limit):
                    frame.clear(0.0, 0.0, 0.0, 0.0)
                    for x, y in offsets:
                        if shift is not None:
                            shift.value = (left + x, bottom + y)
                        triangle.render(vertices=3)
                    data = frame.read(components=4, attachment=location, dtype="f4")
                    pixels = np.frombuffer(data, np.float32).reshape(frame.height, frame.width, 4)
                    window = image[:, ::-1][:, bottom : bottom + limit, left : left + limit]
                    window[:] = pixels.transpose(2, 0, 1)[:, : window.shape[1], : window.shape[2]]
        if (error := context.error) != "GL_NO_ERROR":
            raise ShaderfitError(f"OpenGL failed with {error} while rendering {width} × {height} pixels")
        image /= len(offsets)
        return image

    def _triangle(self, source: str) -> Any:
        """The vertex array that draws with ``source``, compiled now or not long ago."""
        import moderngl

        if source not in self._programs:
            try:
                program = self._context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=source)
            except moderngl.Error as error:
                log = str(error).rpartition("=\n")[2].strip()
                raise Refused(f"the OpenGL driver refused the shader:\n{log}") from None
            self._programs[source] = self._context.vertex_array(program, [])
            if len(self._programs) > _PROGRAMS_KEPT:
                oldest = self._programs.popitem(last=False)[1]
                oldest.program.release()
                oldest.release()
        self._programs.move_to_end(source)
        return self._programs[source]

    def _frame(self, size: tuple[int, int], outputs: int, cleanup: ExitStack) -> Any:
        buffers = []
        for _ in range(outputs):
            buffers.append(self._context.renderbuffer(size, 4, dtype="f4"))
            cleanup.callback(buffers[-1].release)
        frame = self._context.framebuffer(buffers)
        cleanup.callback(frame.release)
        cleanup.callback(self._resting.use)
        frame.use()
        return frame

    def _set_uniforms(self, program: Any, uniforms: Mapping[str, Any], cleanup: ExitStack) -> None:
        unit = 0
        units: dict[str, dict[int, int]] = {}
        for name, value in uniforms.items():
            if not isinstance(value, Texture):
                _set_numbers(program, name, np.asarray(value))
                continue
            # The elements of an array of samplers come one by one, as "layers[2]".
            array, _, index = name[:-1].rpartition("[") if name.endswith("]") else (name, "", "0")
            if program.get(array, None) is not None:
                self._upload(name, value, cleanup).use(unit)
                units.setdefault(array, {})[int(index)] = unit
                unit += 1
        for name, bound in units.items():
            elements = [bound.get(index, 0) for index in range(program[name].array_length)]
            program[name].write(np.array(elements, np.int32).tobytes())

    def _upload(self, name: str, value: Texture, cleanup: ExitStack) -> Any:
        context = self._context
        _, height, width = value.texels.shape
        if max(width, height) > (limit := context.info["GL_MAX_TEXTURE_SIZE"]):
            raise ShaderfitError(
                f"the texture '{name}' is {width} × {height}, more than this OpenGL driver's limit of {limit}"
            )
        rows = np.ascontiguousarray(value.texels[:, ::-1].transpose(1, 2, 0), np.float32)
        texture = context.texture((width, height), 4, rows.tobytes(), dtype="f4")
        cleanup.callback(texture.release)
        is_nearest = value.filter == "nearest"
        magnified = reduced = context.NEAREST if is_nearest else context.LINEAR
        if value.mipmap:
            texture.build_mipmaps()
            reduced = context.NEAREST_MIPMAP_LINEAR if is_nearest else context.LINEAR_MIPMAP_LINEAR
        texture.filter = reduced, magnified
        texture.repeat_x = texture.repeat_y = value.wrap == "repeat"
        return texture
