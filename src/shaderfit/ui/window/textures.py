"""Pictures that torch computes: the thread that keeps them out of the frames, and their textures."""

import threading
from collections.abc import Callable, Hashable

import moderngl

from ...core.errors import ShaderfitError
from ..pictures import Picture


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

    def name(self, picture: Picture, width: float = 0.0) -> int:
        """Shown ``width`` wide: smoothly or, once its pixels are large, as squares."""
        if self._held is None or self._held[0] is not picture:
            size, texture = picture.pixels.shape[1::-1], None if self._held is None else self._held[1]
            # At the same size it keeps its name, which this frame may already have drawn with.
            if texture is not None and texture.size != size:
                texture.release()
            if texture is None or texture.size != size:
                texture = self._context.texture((size[0], size[1]), 4)
                texture.repeat_x = texture.repeat_y = False
            texture.write(picture.pixels.tobytes())
            texture.build_mipmaps()
            self._held = picture, texture
        texture = self._held[1]
        enlarging = moderngl.NEAREST if width > 4 * texture.width else moderngl.LINEAR
        texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, enlarging
        return texture.glo


class Painter:
    """Computes one picture at a time. Asked while busy, it does nothing: the next frame asks again.

    Attributes:
        done: The key of the last request that finished, and its picture or the reason why there is none.
    """

    def __init__(self, on_done: Callable[[], None]) -> None:
        self.done: tuple[Hashable, Picture | str] | None = None
        self._on_done = on_done
        self._thread: threading.Thread | None = None
        self.busy = False

    def request(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        if not self.busy and (self.done is None or self.done[0] != key):
            self.busy = True
            self._thread = threading.Thread(target=self._run, args=(key, paint), name="shaderfit-painter")
            self._thread.start()

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _run(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        try:
            self.done = key, paint()
        except ShaderfitError as error:
            self.done = key, str(error)
        except Exception as error:
            # A hand-written shader may raise anything, and the window must survive it.
            self.done = key, f"{type(error).__name__}: {error}"
        self.busy = False
        self._on_done()
