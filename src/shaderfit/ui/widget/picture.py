"""A picture in a notebook that can be dragged on, and have a file dropped on it."""

import tempfile
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from PIL import Image

from ..pictures import Picture


class PictureBox(anywidget.AnyWidget):
    """``picture.js`` draws it. Points run from 0 to 1, from the picture's top left.

    Attributes:
        tool: What a drag does: one of the photograph's tools, ``"Light"``, ``"Split"``, or nothing.
        point: Where the light or the split is.
        placeholder: What it says while it has no picture.
        on_press: Told of each press of a button or a key anywhere in the widget, and if it is on a slider.
        on_point: Told of the substance whose controls the pointer has come to, or ``None``.
    """

    _esm = Path(__file__).with_suffix(".js").read_text("utf-8")
    _css = Path(__file__).with_suffix(".css").read_text("utf-8")

    role = traitlets.Unicode().tag(sync=True)
    png = traitlets.Bytes().tag(sync=True)
    size = traitlets.Tuple((1, 1)).tag(sync=True)
    tool = traitlets.Unicode().tag(sync=True)
    outline: Any = traitlets.List().tag(sync=True)
    guides: Any = traitlets.List().tag(sync=True)
    point = traitlets.Tuple((0.5, 0.5)).tag(sync=True)
    brush = traitlets.Float().tag(sync=True)
    placeholder = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, role: str, on_drag: Callable[[dict[str, Any]], None], on_file: Callable[[Path], None]
    ) -> None:
        super().__init__(role=role)
        self._on_drag, self._on_file = on_drag, on_file
        self.on_press: Callable[[bool], None] = lambda _: None
        self.on_point: Callable[[str | None], None] = lambda _: None
        self._upload = BytesIO()
        self.on_msg(self._received)

    def show(self, *layers: Picture) -> None:
        """Later layers are stretched over the first."""
        file = BytesIO()
        if layers:
            image, *others = (Image.fromarray(layer.pixels) for layer in layers)
            for other in others:
                image = Image.alpha_composite(image, other.resize(image.size))
            image.save(file, "PNG", compress_level=1)
        self.png = file.getvalue()

    def _received(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["kind"] == "press":
            self.on_press(message["slider"])
            return
        if message["kind"] == "substance":
            self.on_point(message["name"])
            return
        if message["kind"] != "file":
            try:
                self._on_drag(message)
            finally:
                self.send({"kind": "done"})
            return
        self._upload = self._upload if message["start"] else BytesIO()
        self._upload.write(buffers[0])
        if message["last"]:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, Path(message["name"]).name)
                path.write_bytes(self._upload.getvalue())
                self._upload = BytesIO()
                self._on_file(path)
