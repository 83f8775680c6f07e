"""The widget's line for opening, saving and exporting."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets

from ...core.errors import ShaderfitError
from ...export import FORMATS
from ...shader import Shader
from ..documents import MAP_SIDES, Documents, Export
from ..workbench import Workbench
from .parts import Act, button, line, menu


class Files:
    """Paths are the kernel's. What would replace a file takes a second click."""

    def __init__(self, workbench: Workbench, documents: Documents, act: Act) -> None:
        self._workbench, self._documents = workbench, documents
        self._asked: tuple[str, Path] | None = None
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
        self.widget = widgets.VBox([line(self.path, first, second, self.format, third), self._map_options])

    def refresh(self) -> None:
        workbench, format = self._workbench, FORMATS[self.format.value]
        shader = None if workbench.drafting else workbench.state.shader
        self.buttons["Save"].disabled = shader is None
        self.buttons["Export"].disabled = not isinstance(shader, Shader)
        self.format.tooltip = format.summary
        self._map_options.layout.display = None if self.format.value == "maps" else "none"
        names = (self._documents.suggested(ending) for ending in ("-fit", format.ending))
        self.path.placeholder = "A path, or else " + " and ".join(names) if shader else "A path"

    def _path(self, ending: str) -> Path:
        # File managers quote the paths that they copy.
        return Path(self.path.value.strip().strip("'\"") or self._documents.suggested(ending)).expanduser()

    def _open(self) -> None:
        self._documents.open(self._path("-fit"))

    def _save(self) -> None:
        path = self._path("-fit")
        self._write("Save", path, self._documents.save_replaces(path), self._documents.save)

    def _export(self) -> None:
        choice = Export(self.format.value, self.side.value, self.square.value, self.directx.value)
        path = self._path(FORMATS[choice.to].ending)
        self._write("Export", path, choice.replaces(path), lambda path: self._documents.export(choice, path))

    def _write(self, verb: str, path: Path, replaces: bool, write: Callable[[Path], None]) -> None:
        confirmed, self._asked = self._asked == (verb, path), None
        if replaces and not confirmed:
            self._asked = verb, path
            raise ShaderfitError(f"{path} exists; press {verb} again to replace it")
        write(path)
