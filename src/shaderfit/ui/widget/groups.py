"""All of a shader's controls in a notebook, in their groups."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import ipywidgets as widgets

from ..sections import Section, sections
from ..state import State, lockable
from ..workbench import Workbench
from .parts import Act
from .rows import Lock, Row


class Groups:
    """Folded rows are made when they are first opened, since each is several widgets for the browser.

    Attributes:
        rows: Those made so far, by name.
        folds: The buttons that open and close, by group and by whether they hold its advanced rows.
    """

    def __init__(self, workbench: Workbench, act: Act, mutex: AbstractContextManager[Any]) -> None:
        self.rows: dict[str, Row] = {}
        self.folds: dict[tuple[str | None, bool], Any] = {}
        self.widget = widgets.VBox(layout={"max_height": "440px", "overflow": "hidden auto"})
        self._workbench, self._act, self._mutex = workbench, act, mutex
        self._state = State()
        self._locks: list[tuple[Lock, set[str]]] = []

    def show(self) -> None:
        before = self._state
        state = self._state = self._workbench.state
        if state.shader is not before.shader:
            self.rows, self.folds, self._locks = {}, {}, []
            parts = [part for section in sections(state) for part in self._section(section)]
            stale, self.widget.children = self.widget.children, parts
            for part in stale:
                _close(part)
        for name, row in self.rows.items():
            row.show(state.values.get(name), self._workbench.fitting)
        self._show_locks()

    def _show_locks(self) -> None:
        for lock, names in self._locks:
            lock.show(names <= self._state.locked, enabled=bool(names) and not self._workbench.fitting)

    def _section(self, section: Section) -> list[Any]:
        parts = self._rows(section.plain)
        if section.advanced:
            label = f"{len(section.advanced)} advanced"
            fold, box = self._fold((section.title, True), label, partial(self._rows, section.advanced))
            fold.layout.margin = "0 0 0 32px"
            parts += [fold, box]
        if section.title is None:
            return parts
        fold, box = self._fold((section.title, False), section.title, lambda: parts)
        fold.style.font_weight = "bold"
        fold.click()
        heading = widgets.HBox([self._lock(section.names).widget, fold], layout={"flex": "0 0 auto"})
        return [self._tagged(heading, *section.names), box]

    def _fold(self, key: tuple[str | None, bool], label: str, contents: Callable[[], list[Any]]) -> Any:
        box = widgets.VBox(layout={"display": "none", "flex": "0 0 auto"})
        fold = widgets.Button(
            description=label, icon="angle-right", layout={"width": "auto", "flex": "0 0 auto"}
        )
        self.folds[key] = fold.add_class("shaderfit-fold")

        def toggle(_: Any) -> None:
            opening = box.layout.display == "none"
            box.children = box.children or contents()
            box.layout.display, fold.icon = (None, "angle-down") if opening else ("none", "angle-right")
            self._show_locks()

        fold.on_click(toggle)
        return fold, box

    def _rows(self, names: list[str]) -> list[Any]:
        for name in names:
            self.rows[name] = Row(self._workbench, name, self._lock([name]), self._act, self._mutex)
        return [self._tagged(self.rows[name].widget, name) for name in names]

    def _tagged(self, line: Any, *names: str) -> Any:
        """With a class by which picture.js knows the substance under the pointer."""
        substance = self._state.substance_of(*names)
        return line.add_class(f"shaderfit-substance-{substance}") if substance else line

    def _lock(self, names: list[str]) -> Lock:
        free = {name for name in names if lockable(self._state.params[name])}
        lock = Lock(lambda locked: self._act(partial(self._workbench.lock, free, locked)))
        self._locks.append((lock, free))
        return lock


def _close(widget: Any) -> None:
    """ipywidgets keeps every widget, in the kernel and in the page, until it is closed."""
    for child in getattr(widget, "children", ()):
        _close(child)
    widget.close()
