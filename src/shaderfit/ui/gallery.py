"""Thumbnails of the bundled shaders."""

import threading
from collections.abc import Callable

from ..core import library
from ..shader import load
from .pictures import Picture, plain

_SIDE = 192


class Gallery:
    """Draws the thumbnails on a thread, once they are first wanted.

    Attributes:
        thumbnails: Each shader's name, and its picture once that is ready.
    """

    def __init__(self, on_drawn: Callable[[], None]) -> None:
        self.thumbnails: dict[str, Picture | None] = dict.fromkeys(library.names())
        self._on_drawn = on_drawn
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._draw, name="shaderfit-gallery")

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _draw(self) -> None:
        for name in self.thumbnails:
            if self._closing.is_set():
                return
            # For one small picture, torch is done before a kernel would have compiled.
            self.thumbnails[name] = plain(
                load(library.path(name)).render(width=_SIDE, samples=2, backend="torch")
            )
            self._on_drawn()
