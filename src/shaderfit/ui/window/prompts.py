"""The dialogs that open, save and export."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from slimgui import imgui

from ...export import FORMATS
from ..documents import MAP_SIDES, Documents, Export
from ..workbench import Workbench
from . import theme
from .dialog import Dialog, Question
from .theme import px


class Prompts:
    """Attributes:
    dialog: The one that is open.
    """

    def __init__(self, workbench: Workbench, documents: Documents) -> None:
        self.dialog: Dialog | Question | None = None
        self._workbench, self._documents = workbench, documents
        self._export = Export()

    def draw(self) -> bool:
        """Returns whether a dialog has just closed."""
        if self.dialog is None and (question := self._documents.question):
            self._documents.question = None
            self.dialog = Question(
                "Replace these files?", theme.printable(question[0]), {"Replace": question[1]}
            )
        dialog = self.dialog
        if dialog is None or dialog.draw():
            return False
        if self.dialog is dialog:  # An answer may have opened the next.
            self.dialog = None
        return True

    def open(self, accept: Callable[[Path], None]) -> None:
        self.dialog = Dialog("Open a photograph, a shader or a saved fit", "Open", _here(), accept)

    def picture(self, sampler: str) -> None:
        accept = partial(self._workbench.set_picture, sampler)
        self.dialog = Dialog(f"An image for {sampler}", "Open", _here(), accept)

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        """``then`` is called, on another thread, once all is written."""
        documents = self._documents
        path = theme.printable(str(documents.folder or _here() + documents.suggested("-fit")))
        accept = partial(documents.save, then=then)
        self.dialog = Dialog("Save to a folder", "Save", path, accept, documents.save_replaces)

    def export(self) -> None:
        path = _here() + theme.printable(self._documents.suggested(FORMATS[self._export.to].ending))
        accept = partial(self._documents.export, self._export)
        self.dialog = Dialog("Export", "Export", path, accept, self._export.replaces, self._export_options)

    def before_closing(self, close: Callable[[], None]) -> None:
        answers = {"Discard": close}
        text = "The marks on the photograph will be lost. They are saved with a fit."
        if self._workbench.state.shader is not None:
            answers["Save..."], text = partial(self.save, close), "What you have not saved will be lost."
        if self._workbench.fitting:
            text = "A fit is still running. To keep its best so far, cancel, stop it and save."
            answers.pop("Save...", None)
        self.dialog = Question("Close without saving?", text, answers)

    def _export_options(self, dialog: Dialog) -> None:
        export = self._export
        for name, format in FORMATS.items():
            if theme.button(name, fill=theme.TEXT if name == export.to else None):
                dialog.text = dialog.text.removesuffix(FORMATS[export.to].ending) + format.ending
                export.to = name
            imgui.same_line(spacing=px(2))
        imgui.new_line()
        theme.wrapped(FORMATS[export.to].summary, theme.MUTED)
        if export.to == "maps":
            sides = [f"{side} px" for side in MAP_SIDES]
            picked = theme.menu("side", f"{export.side} px", sides, px(110), MAP_SIDES.index(export.side))
            export.side = export.side if picked is None else MAP_SIDES[picked]
            imgui.same_line(spacing=px(14))
            export.square = imgui.checkbox("Square tile", export.square)[1]
            theme.tooltip("A square that repeats without a seam, with the pattern in its true proportions")
            imgui.same_line(spacing=px(14))
            export.directx = imgui.checkbox("DirectX normals", export.directx)[1]


def _here() -> str:
    return theme.printable(os.path.join(os.getcwd(), ""))
