"""All of a shader's controls in a notebook, in their groups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from ..sections import Section, lockable, sections
from ..state import State
from .rows import Lock, Row


class Groups:
    """Folded rows are made when they are first opened, since each is several widgets for the browser.

    Attributes:
        rows: Those made so far, by name.
        folds: The buttons that open and close, by group and by whether they hold its advanced rows.
    """

    def __init__(
        self, on_edit: Callable[[str, Any], None], on_lock: Callable[[set[str], bool], None]
    ) -> None:
        self.rows: dict[str, Row] = {}
        self.folds: dict[tuple[str | None, bool], Any] = {}
        self.widget = widgets.VBox(layout={"max_height": "440px", "overflow": "hidden auto"})
        self._on_edit, self._on_lock = on_edit, on_lock
        self._state, self._fitting = State(), False
        self._locks: list[tuple[Lock, set[str]]] = []

    def show(self, state: State, *, fitting: bool) -> None:
        before, self._state, self._fitting = self._state, state, fitting
        if state.shader is not before.shader:
            self.rows, self.folds, self._locks = {}, {}, []
            parts = [part for section in sections(state.params) for part in self._section(section)]
            stale, self.widget.children = self.widget.children, parts
            for part in stale:
                _close(part)
        elif state.edits is not before.edits:
            for name, row in self.rows.items():
                row.show(state.values[name])
        self._show_locks()

    def _show_locks(self) -> None:
        for lock, names in self._locks:
            lock.show(names <= self._state.locked, enabled=bool(names) and not self._fitting)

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
        return [widgets.HBox([self._lock(section.names).widget, fold], layout={"flex": "0 0 auto"}), box]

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
        state = self._state
        assert state.shader is not None
        names = [name for name in names if state.params[name].kind != "sampler"]
        for name in names:
            edit = partial(self._on_edit, name)
            self.rows[name] = Row(state.shader, name, state.values[name], self._lock([name]), edit)
        return [self.rows[name].widget for name in names]

    def _lock(self, names: list[str]) -> Lock:
        free = {name for name in names if lockable(self._state.params[name])}
        self._locks.append((lock := Lock(partial(self._on_lock, free)), free))
        return lock


def _close(widget: Any) -> None:
    """ipywidgets keeps every widget, in the kernel and in the page, until it is closed."""
    for child in getattr(widget, "children", ()):
        _close(child)
    widget.close()
