"""The window's layout, its keys and its loop."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from slimgui import imgui

from ...core.errors import ShaderfitError
from ...io.images.thumbnails import fitted_size
from ...shader import Shader
from ..documents import Documents
from ..views import obstacle
from ..workbench import Workbench
from . import bars, fitbox, theme
from .parameters import Parameters
from .prompts import Prompts
from .shelf import Shelf
from .stage import Stage
from .system import Window
from .theme import px
from .viewport import Rect

_PANEL_WIDTH = 370
_MESSAGE_SECONDS = 5.0
_POLL_SECONDS = 0.14
# A frame calls OpenGL some hundred times, and after each call waits this long for a busy fit to let go of
# the interpreter. At Python's own 5 ms, that would be half a second.
_SWITCH_SECONDS = 1e-4
_STEPS = (
    "Drop a photograph on the window.",
    "If it is taken at an angle, or shows more than the material, drag four corners or a crop.",
    "Paint out whatever is in the way.",
    "Press Fit.",
)


class App:
    """``returns_values`` says that the caller gets the values at the end, so closing does not lose them."""

    def __init__(self, window: Window, workbench: Workbench, *, returns_values: bool) -> None:
        self.window = window
        self.workbench = workbench
        self.stage = Stage(window, workbench)
        self.shelf = Shelf(window.context, window.wake)
        self.parameters = Parameters(workbench)
        self.documents = Documents(workbench, window.wake)
        self.prompts = Prompts(workbench, self.documents)
        self.browsing = False
        self._returns_values = returns_values
        self._closed = self._stale = False
        self._message: tuple[object, float] = None, 0.0

    def run(self) -> None:
        window, polled, usual = self.window, 0.0, sys.getswitchinterval()
        self.workbench.on_change = self._fit_moved
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            while not self._closed:
                due = window.wait(hurry=self.stage.wants_frame)
                if time.monotonic() > polled + _POLL_SECONDS:
                    polled, due = time.monotonic(), self.documents.poll() | self._expire_message() | due
                    due, self._stale = due or self._stale, False
                self._open_dropped()
                if due:
                    with window.frame():
                        self.draw()
                if window.closing:
                    window.closing = False
                    self._ask_close()
        finally:
            sys.setswitchinterval(usual)
            self.workbench.close()
            self.stage.finish()
            self.shelf.painter.wait()
            self.documents.finish()

    def close(self) -> None:
        """Without asking, and from any thread."""
        self._closed = True
        self.window.wake()

    def draw(self) -> None:
        workbench = self.workbench
        self.window.set_title(f"{'*' * self._at_risk}{workbench.title} - shaderfit")
        for key in self.window.keys:
            self._press(key)
        width, height = imgui.get_io().display_size
        left = max(width - px(_PANEL_WIDTH), px(100))
        # The panel comes first, so that the picture shows this frame's values.
        with theme.region("panel", (left, 0), (width - left, height), background=True):
            self._panel()
        with theme.region("stage", (0, 0), (left, height), background=False):
            self._stage(left, height)
        if self.prompts.draw():
            self.window.wake()
        if not imgui.is_any_item_active():
            workbench.end_gesture()

    def _fit_moved(self) -> None:
        """A fit reports far more often than anyone can read, and each frame takes time from it."""
        self._stale = True
        if not self.workbench.fitting:
            self.window.wake()

    def _stage(self, width: float, height: float) -> None:
        stage, workbench, documents = self.stage, self.workbench, self.documents
        stage.clear()
        usable = stage.settle_view()
        if bars.toolbar(stage, workbench, usable and not self.browsing):
            self.browsing = False
        shown, photo = usable and not self.browsing, workbench.state.photo
        if shown and photo is not None and stage.view == "Photo":
            stage.marker.toolbar(photo)
        top, bottom = imgui.get_cursor_screen_pos()[1], height - px(34)
        area = Rect(0, top, width, max(bottom - top, 1))
        if shown:
            stage.draw(area, self.parameters.touched)
        elif (chosen := self.shelf.draw(area, photo is not None)) == "photo":
            self.prompts.open(self._open)
        elif chosen is not None:
            documents.choose(chosen)
            self.browsing, stage.view = False, "Split"
        text, color = stage.caption, theme.MUTED
        if documents.error and workbench.state.shader is not None:
            text = "This is the last shader that compiled. Saving the file reloads it."
        if (message := documents.message) is not None:
            text, color = message[0], theme.GOOD if message[1] else theme.BAD
        bars.footer(Rect(px(14), bottom + px(6), width - px(28), px(20)), text, color, stage.scale)
        if problem := documents.error or stage.problem:
            bars.problem(area, problem, self.window.mono)

    def _panel(self) -> None:
        workbench = self.workbench
        self._heading()
        self._buttons()
        imgui.dummy((0, px(2)))
        imgui.begin_child("parameters", (0, -fitbox.height(workbench)))
        if workbench.state.shader is None or workbench.drafting:
            self._steps()
        else:
            self.parameters.draw()
            self._inline_numbers()
        imgui.end_child()
        if name := self.parameters.picture_wanted:
            self.parameters.picture_wanted = None
            self.prompts.picture(name)
        if (pressed := fitbox.draw(workbench)) == "choose":
            self.prompts.open(self._open)
        elif pressed is not None:
            self._fit(search=pressed == "fit")

    def _heading(self) -> None:
        workbench, right = self.workbench, imgui.get_window_size()[0] - px(14)
        buttons = px(62) + px(122) * workbench.has_seed
        theme.heading(workbench.title, buttons + px(6))
        imgui.same_line(right - buttons)
        if workbench.has_seed:
            if theme.button("Another seed", "Another piece of the same material (N)", width=px(116)):
                workbench.reseed()
            imgui.same_line()
        if theme.step_button("Undo", "Undo (Ctrl+Z)", -1, enabled=workbench.can_undo):
            workbench.undo()
        imgui.same_line(spacing=px(2))
        if theme.step_button("Redo", "Redo (Ctrl+Shift+Z)", 1, enabled=workbench.can_redo):
            workbench.redo()

    def _buttons(self) -> None:
        width, actions = (imgui.get_content_region_avail()[0] - px(18)) / 4, self._actions()
        for label, hint, key in (
            ("Open", "A photograph, a shader or a saved fit; or drop one here (Ctrl+O)", "ctrl+o"),
            ("Gallery", "Start from a bundled shader (G)", "g"),
            ("Save", "All that is needed to open it again (Ctrl+S)", "ctrl+s"),
            ("Export", "For an engine or another program (Ctrl+E)", "ctrl+e"),
        ):
            fill = theme.TEXT if label == "Gallery" and self.browsing else None
            if theme.button(label, hint, width=width, enabled=key in actions, fill=fill):
                actions[key]()
            imgui.same_line()
        imgui.new_line()

    def _steps(self) -> None:
        """What stands in for the controls until there is a shader."""
        photo = self.workbench.state.photo
        if self.workbench.drafting:
            theme.wrapped("The controls appear when the fit ends. Stop keeps its best so far.", theme.MUTED)
            return
        for number, step in enumerate(_STEPS, 1):
            done = (photo is not None, photo and (photo.corners or photo.crop), photo and photo.shown, False)
            imgui.text_colored(theme.FAINT if done[number - 1] else theme.ACCENT, str(number))
            imgui.same_line(px(22))
            theme.wrapped(step, theme.FAINT if done[number - 1] else theme.TEXT)
        if photo is not None:
            imgui.dummy((0, px(6)))
            imgui.text_disabled("What the fit sees: {} × {}".format(*photo.resolution))
            (left, top), (across, down) = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
            aspect = self.workbench.aspect
            side = min(across * max(1, 1 / aspect), (down - px(6)) * max(1, aspect))
            self.stage.marker.draw_surface(photo, Rect(left, top, *fitted_size(aspect, int(side))))

    def _inline_numbers(self) -> None:
        if self.documents.can_expose:
            imgui.dummy((0, px(2)))
            hint = "Give a control to each number that is written in the code"
            if theme.button("Show inline numbers", hint, width=imgui.get_content_region_avail()[0]):
                self._try(self.documents.expose)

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

    def _actions(self) -> dict[str, Callable[[], None]]:
        """What each key does now."""
        workbench, stage, state = self.workbench, self.stage, self.workbench.state
        actions: dict[str, Callable[[], None]] = {
            "ctrl+o": partial(self.prompts.open, self._open),
            "ctrl+z": workbench.undo,
            "ctrl+shift+z": workbench.redo,
            "ctrl+y": workbench.redo,
            "g": partial(setattr, self, "browsing", not self.browsing),
            "0": stage.viewport.home,
            "[": partial(stage.marker.resize_brush, 0.8),
            "]": partial(stage.marker.resize_brush, 1.25),
        }
        if stage.can_tile:
            actions["t"] = stage.viewport.toggle_tiles
        if workbench.has_seed:
            actions["n"] = workbench.reseed
        if state.shader is not None and not workbench.drafting:
            actions["ctrl+s"] = self.prompts.save
            if isinstance(state.shader, Shader):
                actions["ctrl+e"] = self.prompts.export
        if workbench.fitting:
            actions["f"] = workbench.stop_fit
        elif state.photo is not None:
            actions["f"] = partial(self._fit, search=True)
            if state.shader is not None:
                actions["r"] = partial(self._fit, search=False)
        for key, view in bars.KEYS.items():
            if not obstacle(view, workbench):
                actions[key] = partial(self._show, view)
        return actions

    def _press(self, key: str) -> None:
        # An undo in the middle of a drag would be overwritten by the rest of it.
        busy = self.prompts.dialog is not None or imgui.is_any_item_active()
        if key == "ctrl+q":
            self.window.closing = True
        elif not busy and (action := self._actions().get(key)):
            action()

    def _show(self, view: str) -> None:
        self.stage.view, self.browsing = view, False

    def _fit(self, *, search: bool) -> None:
        self.workbench.start_fit(search=search)
        self._show("Split" if self.stage.view == "Photo" else self.stage.view)

    def _open(self, path: Path, *, dropped: bool = False) -> None:
        before = self.workbench.state
        (self.documents.drop if dropped else self.documents.open)(path)
        after, self.browsing = self.workbench.state, False
        if after.photo is not before.photo:
            self.stage.home()
            self._show("Photo" if after.fit is None and after.photo is not None else "Split")

    def _open_dropped(self) -> None:
        # Values belong to a shader that may have been dropped with them.
        for path in sorted(self.window.dropped, key=lambda path: path.suffix.lower() == ".json"):
            self._try(partial(self._open, path, dropped=True))
        self.window.dropped.clear()

    def _try(self, action: Callable[[], None]) -> None:
        try:
            action()
        except ShaderfitError as error:
            self.documents.message = str(error), False

    @property
    def _at_risk(self) -> bool:
        return self.workbench.is_unsaved(values_are_kept=self._returns_values)

    def _ask_close(self) -> None:
        self.documents.finish()
        if self._at_risk:
            self.prompts.before_closing(self.close)
            self.window.wake()
        else:
            self.close()
