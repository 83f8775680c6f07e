"""The window's layout, its keys and its loop."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from slimgui import imgui

from ...core.errors import ShaderfitError
from ...export import FORMATS
from ...io.images.thumbnails import fitted_size
from ...shader import Shader
from ..workbench import Workbench
from . import fitbox, theme
from .dialog import Dialog
from .documents import Documents
from .parameters import Parameters
from .pictures import HEAT
from .stage import VIEWS, Stage
from .system import Window
from .theme import px
from .viewport import Rect

_PANEL_WIDTH = 370
_MESSAGE_SECONDS = 5.0
_POLL_SECONDS = 0.1
_MAP_SIDES = (1024, 2048, 4096, 8192, 16384)


class App:
    def __init__(self, window: Window, workbench: Workbench) -> None:
        self.window = window
        self.workbench = workbench
        self.stage = Stage(window, workbench)
        self.parameters = Parameters(workbench)
        self.documents = Documents(workbench, window.wake)
        self.dialog: Dialog | None = None
        self._format = "glsl"
        self._map_side = 2048
        self._directx = False
        self._message: tuple[object, float] = None, 0.0

    def run(self) -> None:
        window, polled = self.window, 0.0
        self.workbench.on_change = window.wake
        try:
            while not window.closing:
                due = window.wait()
                if time.monotonic() > polled + _POLL_SECONDS:
                    polled, due = time.monotonic(), self.documents.poll() | self._expire_message() | due
                self._open_dropped()
                if due or self.stage.wants_frame:
                    with window.frame():
                        self.draw()
        finally:
            self.workbench.close()
            self.stage.finish()
            self.documents.finish()

    def draw(self) -> None:
        self.window.set_title(f"{self.workbench.shader.name} - shaderfit")
        for key in self.window.keys:
            self._press(key)
        width, height = imgui.get_io().display_size
        left = max(width - px(_PANEL_WIDTH), px(100))
        # The panel comes first, so that the picture shows this frame's values.
        with theme.region("panel", (left, 0), (width - left, height), background=True):
            self._panel()
        with theme.region("stage", (0, 0), (left, height), background=False):
            self._toolbar(left)
            top, bottom = imgui.get_cursor_screen_pos()[1], height - px(34)
            area = Rect(0, top, left, max(bottom - top, 1))
            self.stage.draw(area, self.parameters.touched)
            self._footer(Rect(px(14), bottom + px(6), left - px(28), px(20)))
            if problem := self.documents.error or self.stage.problem:
                self._problem(area, problem)
        if self.dialog is not None and not self.dialog.draw():
            self.dialog = None
            self.window.wake()

    def _panel(self) -> None:
        workbench, width = self.workbench, imgui.get_content_region_avail()[0]
        theme.heading(workbench.shader.name)
        third, glsl = (width - px(12)) / 3, isinstance(workbench.shader, Shader)
        if theme.button("Open", "A shader, an image or a fit.json; or drop one here (Ctrl+O)", width=third):
            self._ask_open()
        imgui.same_line()
        if theme.button("Save", "The values, the shader and a picture (Ctrl+S)", width=third):
            self._ask_save()
        imgui.same_line()
        if theme.button("Export", "For another program (Ctrl+E)", width=third, enabled=glsl):
            self._ask_export()
        imgui.dummy((0, px(2)))
        imgui.begin_child("parameters", (0, -fitbox.height(workbench)))
        self.parameters.draw()
        imgui.end_child()
        if name := self.parameters.picture_wanted:
            accept = partial(workbench.set_picture, name)
            self.dialog = Dialog(f"An image for {name}", "Open", _here(), accept)
        if fitbox.draw(workbench):
            self._ask_open()

    def _toolbar(self, width: float) -> None:
        stage, viewport = self.stage, self.stage.viewport
        for number, (view, hint) in enumerate(VIEWS.items(), 1):
            obstacle = stage.obstacle(view)
            fill = theme.TEXT if view == stage.view else None
            if theme.button(view, obstacle or f"{hint} ({number})", enabled=not obstacle, fill=fill):
                stage.view = view
            imgui.same_line(spacing=px(2))
        if (left := width - px(14 + 128)) > imgui.get_cursor_pos_x():
            imgui.set_cursor_pos_x(left)
        else:
            imgui.new_line()
        if theme.button(
            "3 × 3", "Show how it tiles (T)", width=px(60), fill=theme.TEXT if viewport.tiled else None
        ):
            viewport.toggle_tiles()
        imgui.same_line(spacing=px(2))
        hint = "Scroll to zoom and drag to pan; click here to see all of it (0)"
        if theme.button(f"{viewport.zoom:.0%}###zoom", hint, width=px(66)):
            viewport.home()

    def _footer(self, line: Rect) -> None:
        draw, room = imgui.get_window_draw_list(), line.width
        if (limit := self.stage.limit) is not None:
            room -= _legend(line, limit) + px(12)
        text, color = self.stage.caption, theme.MUTED
        if self.documents.error:
            text = "This is the last shader that compiled. Saving the file reloads it."
        if (message := self.documents.message) is not None:
            text, color = message[0], theme.GOOD if message[1] else theme.BAD
        draw.add_text(line.start, theme.packed(color), theme.shortened(text.partition("\n")[0], room))

    def _problem(self, area: Rect, problem: str) -> None:
        """Show an error over the foot of the picture."""
        draw, pad = imgui.get_window_draw_list(), px(14)
        text = "\n".join(theme.printable(line) for line in problem.expandtabs(4).splitlines()[:14])
        imgui.push_font(self.window.mono, theme.FONT_SIZE)
        room = area.width - 4 * pad
        top = area.end[1] - imgui.calc_text_size(text, wrap_width=room)[1] - 2 * pad
        box = (pad, top), (area.end[0] - pad, area.end[1])
        draw.add_rect_filled(*box, theme.packed(theme.PANEL), px(6))
        draw.add_rect(*box, theme.packed(theme.BAD, 0.6), px(6))
        color = theme.packed(theme.BAD)
        draw.add_text(imgui.get_font(), imgui.get_font_size(), (2 * pad, top + pad), color, text, room)
        imgui.pop_font()

    def _expire_message(self) -> bool:
        """Let the caption come back after a while, and say whether the footer has changed."""
        message, (seen, since) = self.documents.message, self._message
        if message is not seen:
            self._message = message, time.monotonic()
            return True
        lasting = _MESSAGE_SECONDS * (1 if message is None or message[1] else 3)
        if message is not None and not message[0].endswith("...") and time.monotonic() > since + lasting:
            self.documents.message = None
        return False

    def _press(self, key: str) -> None:
        workbench, stage = self.workbench, self.stage
        actions: dict[str, Callable[[], None]] = {
            "ctrl+o": self._ask_open,
            "ctrl+s": self._ask_save,
            "t": stage.viewport.toggle_tiles,
            "0": stage.viewport.home,
        }
        if isinstance(workbench.shader, Shader):
            actions["ctrl+e"] = self._ask_export
        if workbench.fitting:
            actions["f"] = workbench.stop_fit
        elif workbench.target is not None:
            actions["f"] = partial(workbench.start_fit, search=True)
            actions["r"] = partial(workbench.start_fit, search=False)
        for number, view in enumerate(VIEWS, 1):
            if not stage.obstacle(view):
                actions[str(number)] = partial(setattr, stage, "view", view)
        if key == "ctrl+q":
            self.window.close()
        elif key in actions and self.dialog is None and not imgui.get_io().want_text_input:
            actions[key]()

    def _open(self, path: Path) -> None:
        target = self.workbench.target
        self.documents.open(path)
        if self.workbench.target is not target:
            self.stage.view = "Split"

    def _open_dropped(self) -> None:
        # Values belong to a shader that may have been dropped with them.
        for path in sorted(self.window.dropped, key=lambda path: path.suffix.lower() == ".json"):
            try:
                self._open(path)
            except ShaderfitError as error:
                self.documents.message = str(error), False
        self.window.dropped.clear()

    def _ask_open(self) -> None:
        self.dialog = Dialog("Open a shader, an image or a fit.json", "Open", _here(), self._open)

    def _ask_save(self) -> None:
        def replaces(folder: Path) -> bool:
            return any(map(os.path.exists, self.documents.saved_files(folder)))

        self.dialog = Dialog(
            "Save to a folder", "Save", self._suggested("-fit"), self.documents.save, replaces
        )

    def _ask_export(self) -> None:
        def accept(path: Path) -> None:
            width, height = fitted_size(self.workbench.aspect, self._map_side)
            maps = {"width": width, "height": height, "normals": "directx" if self._directx else "opengl"}
            self.documents.export(self._format, path, **maps if self._format == "maps" else {})

        def replaces(path: Path) -> bool:
            return os.path.isfile(path / "color.png" if self._format == "maps" else path)

        path = self._suggested(FORMATS[self._format].ending)
        self.dialog = Dialog("Export", "Export", path, accept, replaces, self._export_options)

    def _export_options(self, dialog: Dialog) -> None:
        for name, format in FORMATS.items():
            if theme.button(name, fill=theme.TEXT if name == self._format else None):
                dialog.text = dialog.text.removesuffix(FORMATS[self._format].ending) + format.ending
                self._format = name
            imgui.same_line(spacing=px(2))
        imgui.new_line()
        theme.wrapped(FORMATS[self._format].summary, theme.MUTED)
        if self._format == "maps":
            for side in _MAP_SIDES:
                fill = theme.TEXT if side == self._map_side else None
                if theme.button(f"{side} px", "The longer side", fill=fill):
                    self._map_side = side
                imgui.same_line(spacing=px(14 if side == _MAP_SIDES[-1] else 2))
            self._directx = imgui.checkbox("DirectX normals", self._directx)[1]

    def _suggested(self, ending: str) -> str:
        return _here() + theme.printable(self.workbench.shader.name.strip("<>")) + ending


def _here() -> str:
    return theme.printable(os.path.join(os.getcwd(), ""))


def _legend(line: Rect, limit: float) -> float:
    """Draw the heat map's scale at the right end of a line, and return its width."""
    draw, low, high = imgui.get_window_draw_list(), f"-{limit:.2g}", f"+{limit:.2g}"
    step, muted = px(28), theme.packed(theme.MUTED)
    right = line.end[0] - imgui.calc_text_size(high)[0]
    left = right - px(8) - step * (len(HEAT) - 1)
    colors = [theme.packed((red, green, blue, 1.0)) for red, green, blue in HEAT]
    for index in range(len(HEAT) - 1):
        x, a, b = left + index * step, colors[index], colors[index + 1]
        draw.add_rect_filled_multi_color((x, line.top + px(3)), (x + step, line.top + px(13)), a, b, b, a)
    start = left - px(8) - imgui.calc_text_size(low)[0]
    draw.add_text((start, line.top), muted, low)
    draw.add_text((right, line.top), muted, high)
    return line.end[0] - start
