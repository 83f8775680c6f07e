"""The widget's line for opening, saving and exporting."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path

import ipywidgets as widgets

from ...export import FORMATS
from ...shader import Shader
from ..documents import MAP_SIDES, Documents, Export, typed_path
from ..workbench import Workbench
from .parts import Act, button, line, menu


class Files:
    """Paths are the kernel's. Replacing a file takes an answer, on a button of its own."""

    def __init__(self, workbench: Workbench, documents: Documents, act: Act) -> None:
        self._workbench, self._documents = workbench, documents
        self.path = widgets.Text(layout={"width": "auto", "flex": "1 1 160px"}, tooltip="A folder or a file")
        self.buttons = {
            "Open": button("Open", "A photograph, a shader or a saved fit", lambda: act(self._open)),
            "Save": button("Save", "To a folder, with all that is needed to go on", lambda: act(self._save)),
            "Export": button("Export", "For an engine or another program", lambda: act(self._export)),
        }
        self.format = menu(list(FORMATS), Export.to, "", lambda: act(None), 100)
        sides = [(f"{side} px", side) for side in MAP_SIDES]
        self.side = menu(sides, Export.side, "The longer side", lambda: None, 100)
        self.square, self.directx = (
            widgets.Checkbox(description=label, indent=False, layout={"width": "auto"})
            for label in ("Square tile", "DirectX normals")
        )
        self._map_options = line(self.side, self.square, self.directx)
        first, second, third = self.buttons.values()
        self.warning = widgets.HTML()
        self.buttons["Replace"] = button("Replace", "", lambda: act(partial(self._answer, True)))
        self.buttons["Cancel"] = button("Cancel", "", lambda: act(partial(self._answer, False)))
        self._question = line(self.warning, self.buttons["Replace"], self.buttons["Cancel"])
        self.path.observe(lambda _: act(partial(self._answer, False)), "value")
        rows = [line(self.path, first, second, self.format, third), self._map_options, self._question]
        self.widget = widgets.VBox(rows)

    def refresh(self) -> None:
        workbench, format = self._workbench, FORMATS[self.format.value]
        shader = None if workbench.drafting else workbench.state.shader
        self.buttons["Save"].disabled = shader is None
        self.buttons["Export"].disabled = not isinstance(shader, Shader)
        self.format.tooltip = format.summary
        self._map_options.layout.display = None if self.format.value == "maps" else "none"
        question = self._documents.question
        self.warning.value = escape(question[0]) if question else ""
        self._question.layout.display = None if question else "none"
        names = (self._documents.suggested(ending) for ending in ("-fit", format.ending))
        self.path.placeholder = "A path, or else " + " and ".join(names) if shader else "A path"

    def _path(self, ending: str) -> Path:
        return typed_path(self.path.value.strip() or self._documents.suggested(ending))

    def _open(self) -> None:
        self._documents.open(self._path("-fit"))

    def _save(self) -> None:
        path = self._path("-fit")
        self._write(path, self._documents.save_replaces(path), self._documents.save)

    def _export(self) -> None:
        choice = Export(self.format.value, self.side.value, self.square.value, self.directx.value)
        path = self._path(FORMATS[choice.to].ending)
        self._write(path, choice.replaces(path), partial(self._documents.export, choice))

    def _write(self, path: Path, replaces: bool, write: Callable[[Path], None]) -> None:
        if replaces:
            self._documents.question = f"{path} exists already.", partial(write, path)
        else:
            write(path)

    def _answer(self, replace: bool) -> None:
        question, self._documents.question = self._documents.question, None
        if replace and question:
            question[1]()
