"""Asking for a path, with a listing to pick from, or for a choice."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from slimgui import imgui

from ...core.errors import ShaderfitError
from ..documents import typed_path
from . import theme
from .theme import px

_MOST_LISTED = 2000
_WIDTH = 660


@dataclass
class Dialog:
    """A modal question. It stays open, with the reason, while ``accept`` raises.

    Attributes:
        verb: The label of the main button.
        text: The path as typed so far.
        replaces: Whether accepting this path would replace a file, which is then said before the fact.
        extra: Draws further controls.
    """

    title: str
    verb: str
    text: str
    accept: Callable[[Path], None]
    replaces: Callable[[Path], bool] | None = None
    extra: Callable[[Dialog], None] | None = None
    _error: str = ""
    _focus: bool = True
    _listing: tuple[Path | None, list[str]] = field(default=(None, []))

    @property
    def path(self) -> Path:
        return typed_path(self.text)

    def draw(self) -> bool:
        """Returns whether it is still open."""
        if not _begin(self.title, _WIDTH):
            return False
        if self.extra is not None:
            self.extra(self)
        self._list(max(px(60), min(px(240), imgui.get_io().display_size[1] - px(380))))
        if self._focus:
            imgui.set_keyboard_focus_here()
            self._focus = False
        imgui.set_next_item_width(-1)
        entered, self.text = imgui.input_text("##path", self.text, imgui.InputTextFlags.ENTER_RETURNS_TRUE)
        finished = self._buttons(entered)
        if finished:
            imgui.close_current_popup()
        imgui.end_popup()
        return not finished

    def _buttons(self, entered: bool) -> bool:
        replacing = self.replaces is not None and self.replaces(self.path)
        if self._error or replacing:
            theme.wrapped(
                self._error or "This replaces what is there.", theme.BAD if self._error else theme.ACCENT
            )
        imgui.set_cursor_pos_x(px(_WIDTH) - px(14) - px(226))
        cancelled = theme.button("Cancel", width=px(110)) or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE)
        imgui.same_line()
        label = "Replace" if replacing else self.verb
        if theme.button(f"{label}###accept", width=px(110), fill=theme.ACCENT) or entered:
            try:
                self.accept(self.path)
                return True
            except ShaderfitError as error:
                self._error, self._focus = str(error), True
        return cancelled

    def _list(self, height: float) -> None:
        inside = self.text.endswith(("/", os.sep))
        folder = Path(os.path.abspath(self.path if inside else self.path.parent))
        if self._listing[0] != folder:
            self._listing = folder, _entries(folder)
        imgui.push_style_color(imgui.Col.CHILD_BG, theme.BACKDROP)
        imgui.begin_child("listing", (0, height), imgui.ChildFlags.ALWAYS_USE_WINDOW_PADDING)
        for index, name in enumerate(self._listing[1]):
            color = theme.MUTED if name.endswith(os.sep) else theme.TEXT
            if theme.selectable(str(index), name, not inside and name == self.path.name, color):
                self._pick(folder, name, "" if inside else self.path.name)
        imgui.end_child()
        imgui.pop_style_color()

    def _pick(self, folder: Path, name: str, typed: str) -> None:
        picked = os.path.normpath(folder / name)
        if name.endswith(os.sep):
            # What is being saved keeps its name on the way through folders.
            picked = os.path.join(picked, typed if self.replaces is not None else "")
        self.text, self._error = theme.printable(picked), ""


@dataclass
class Question:
    """A modal choice between ``answers``, of which the last is the main one, and Cancel."""

    title: str
    text: str
    answers: dict[str, Callable[[], None]]

    def draw(self) -> bool:
        """Returns whether it is still open."""
        if not _begin(self.title, 440):
            return False
        theme.wrapped(self.text, theme.MUTED)
        imgui.dummy((0, px(6)))
        imgui.set_cursor_pos_x(px(440 - 14 - 110) - len(self.answers) * px(116))
        finished = theme.button("Cancel", width=px(110)) or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE)
        for number, (label, action) in enumerate(self.answers.items(), 1):
            imgui.same_line()
            main = number == len(self.answers)
            if theme.button(label, width=px(110), fill=theme.ACCENT if main else None):
                action()
                finished = True
        if finished:
            imgui.close_current_popup()
        imgui.end_popup()
        return not finished


def _begin(title: str, width: float) -> bool:
    if not imgui.is_popup_open("dialog"):
        imgui.open_popup("dialog")
    middle = tuple(length / 2 for length in imgui.get_io().display_size)
    imgui.set_next_window_pos((middle[0], middle[1]), imgui.Cond.ALWAYS, (0.5, 0.5))
    imgui.set_next_window_size((px(width), 0))
    flags = imgui.WindowFlags.NO_DECORATION | imgui.WindowFlags.NO_MOVE
    if shown := imgui.begin_popup_modal("dialog", flags=flags)[0]:
        theme.heading(title)
    return shown


def _entries(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as found:
            names = [
                entry.name + os.sep * entry.is_dir() for entry in found if not entry.name.startswith(".")
            ]
    except OSError, ValueError:
        names = []
    names.sort(key=lambda name: (not name.endswith(os.sep), name.casefold()))
    return [".." + os.sep, *names[:_MOST_LISTED]]
