"""The widget that ``sf.explore`` returns."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from ...core import library
from ...core.errors import ShaderfitError
from ...shader.engine import whole
from ...workflow.api import Fit
from ..documents import Documents
from ..workbench import ALIGNMENTS, OPTION_HINTS, Workbench
from .files import Files
from .groups import Groups
from .panes import PhotoPane, ViewPane
from .parts import button, line, menu

# While a fit runs, the page is brought up to date no more often than this.
_REFRESH_SECONDS = 0.2


class Explorer(widgets.Box):  # type: ignore[misc]
    """Controls beside a live picture. A fit runs on a thread, so the kernel stays free."""

    def __init__(self, workbench: Workbench, size: int) -> None:
        side, act = whole("size", size, 1), self._act
        self._workbench, self._documents = workbench, Documents(workbench, self._refresh)
        self._mutex = threading.RLock()
        self._refreshing: int | None = None
        self._refreshed = 0.0
        self._photo = PhotoPane(workbench, side, act, self._open)
        self._view = ViewPane(workbench, side, act, self._open)
        self._files = Files(workbench, self._documents, act)
        self._groups = Groups(workbench, act, self._mutex)
        self._view.canvas.on_press = self._pressed
        self._view.canvas.on_point = self._pointed
        self._status = widgets.HTML()
        self._bar = widgets.FloatProgress(max=1, layout={"width": "auto", "height": "10px"})
        actions: dict[str, tuple[str, Callable[[], object]]] = {
            "Fit": ("", partial(workbench.start_fit, search=True)),
            "Refine": ("Improve the unlocked values", partial(workbench.start_fit, search=False)),
            "Stop": ("Keep the best values so far", workbench.stop_fit),
            "Undo": ("", workbench.undo),
            "Redo": ("", workbench.redo),
            "Another seed": ("Another piece of the same material", workbench.reseed),
            "Reset": ("Go back to the defaults", self._reset),
        }
        self._buttons = {name: button(name, hint, partial(act, do)) for name, (hint, do) in actions.items()}
        self._buttons["Fit"].button_style = "primary"
        alignments = [(f"Align: {align or 'off'}", align or "") for align in ALIGNMENTS]
        self._align = menu(alignments, "", OPTION_HINTS["align"], partial(act, self._take_align), 150)
        self._tileable = widgets.Checkbox(
            description="Tileable", tooltip=OPTION_HINTS["tileable"], indent=False, layout={"width": "auto"}
        )
        self._tileable.observe(lambda change: act(partial(workbench.set_tileable, change.new)), "value")
        self._shaders = menu([""], "", "Start from another shader", partial(act, self._choose), 130)
        super().__init__(self._columns(), layout={"flex_flow": "row wrap", "grid_gap": "16px"})
        self.add_class("shaderfit-explorer")
        workbench.on_change = self._fit_moved
        self._refresh()

    @property
    def params(self) -> dict[str, Any]:
        """The present values. Assigning a mapping, a fit or a path moves the controls that it names."""
        return dict(self._workbench.state.values)

    @params.setter
    def params(self, values: Any) -> None:
        self._workbench.load_params(values)
        self._refresh()

    @property
    def fit(self) -> Fit | None:
        """The last finished fit."""
        return self._workbench.state.fit

    def start_fit(self, *, search: bool = True) -> None:
        """Do what the Fit button does or, with no ``search``, the Refine button. Returns at once."""
        self._workbench.start_fit(search=search)
        self._refresh()

    def wait(self) -> Fit | None:
        """Wait for the running fit, and return it."""
        self._workbench.wait()
        if self._workbench.failure:
            raise ShaderfitError(self._workbench.failure)
        return self.fit

    def close(self) -> None:
        # ipywidgets also calls this when it collects a widget, perhaps a half-built one.
        if workbench := getattr(self, "_workbench", None):
            workbench.stop_fit()
        super().close()

    def __repr__(self) -> str:
        return f"<Explorer of {self._workbench.title}>"

    def _columns(self) -> list[Any]:
        fit, refine, stop, *editing = self._buttons.values()
        panes = widgets.HBox([self._photo.widget, self._view.widget])
        width = 2 * int(self._view.widget.layout.width.removesuffix("px"))
        fitting = line(fit, refine, stop, self._align, self._tileable)
        left = [panes, fitting, self._bar, self._files.widget, self._status]
        right = [line(self._shaders, *editing), self._groups.widget]
        return [
            widgets.VBox(left, layout={"width": f"{width + 4}px"}),
            widgets.VBox(right, layout={"flex": "1 1 340px", "max_width": "520px"}),
        ]

    def _act(self, action: Callable[[], object] | None) -> None:
        if self._refreshing == threading.get_ident():
            return  # A control has reported the change that was made to show the state.
        self._documents.message = None
        try:
            if action is not None:
                action()
        except ShaderfitError as error:
            self._documents.message = str(error), False
        self._refresh()

    def _open(self, path: Path) -> None:
        """A dropped file lies in a temporary folder, of which the user knows nothing."""
        try:
            self._documents.open(path)
        except ShaderfitError as error:
            self._documents.message = str(error).replace(f"{path.parent}{os.sep}", ""), False
        self._refresh()

    def _pressed(self, slider: bool) -> None:
        """A press begins a step of undo. On a slider it ends a fit, which would pull the handle away."""
        if slider and self._workbench.fitting:
            self._act(self._workbench.abandon)
        self._workbench.end_gesture()

    def _pointed(self, substance: str | None) -> None:
        self._workbench.point_at(substance)
        self._refresh()

    def _reset(self) -> None:
        params = self._workbench.state.params
        self._workbench.reset(*(name for name, param in params.items() if param.kind != "sampler"))

    def _choose(self) -> None:
        if self._shaders.value:
            self._documents.choose(self._shaders.value)

    def _take_align(self) -> None:
        self._workbench.options["align"] = self._align.value or None

    def _fit_moved(self) -> None:
        if not self._workbench.fitting or time.monotonic() > self._refreshed + _REFRESH_SECONDS:
            self._refresh()

    def _refresh(self) -> None:
        with self._mutex:
            self._refreshing, workbench = threading.get_ident(), self._workbench
            try:
                self._show_controls()
                self._photo.refresh()
                self._view.refresh()
                lines = [workbench.status, self._view.caption, self._documents.error]
            except ShaderfitError as error:
                lines = [str(error)]
            finally:
                self._refreshing, self._refreshed = None, time.monotonic()
            lines += (self._documents.message or ("",))[:1]
            self._status.value = "<br>".join(escape(line) for line in lines if line)

    def _show_controls(self) -> None:
        workbench, state, fitting = self._workbench, self._workbench.state, self._workbench.fitting
        enabled = {
            "Fit": not fitting and state.photo is not None,
            "Refine": not fitting and state.photo is not None and state.shader is not None,
            "Stop": fitting,
            "Undo": workbench.can_undo,
            "Redo": workbench.can_redo,
            "Another seed": workbench.has_seed,
            "Reset": state.shader is not None and not workbench.drafting,
        }
        for name, made in self._buttons.items():
            made.disabled = not enabled[name]
        self._buttons["Fit"].tooltip = workbench.fit_hint
        self._align.value = workbench.options.get("align") or ""
        self._tileable.value = state.tiles
        self._align.disabled = self._tileable.disabled = fitting
        shaders = (
            (workbench.title, ""),
            ("New material", "material"),
            *((name, name) for name in library.names()),
        )
        if self._shaders.options != shaders:
            self._shaders.options = shaders
        self._shaders.value = ""
        self._bar.value = progress.fraction if (progress := workbench.progress) else 0.0
        self._bar.layout.visibility = "visible" if fitting else "hidden"
        self._groups.widget.layout.display = "none" if workbench.drafting else None
        self._groups.show()
        self._files.refresh()
