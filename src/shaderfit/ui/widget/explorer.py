"""The widget that ``sf.explore`` returns."""

import threading
import time
from collections.abc import Mapping
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from torch import Tensor

from ...core.errors import ShaderfitError
from ...io.images import encode_png
from ...io.images.thumbnails import fitted_size, reduced
from ...shader.base import _whole
from ..workbench import Workbench
from .rows import Row

if TYPE_CHECKING:
    from ...fitting.result import Fit

# While a fit runs, the page is brought up to date no more often than this.
_REFRESH_SECONDS = 0.2


class Explorer(widgets.Box):  # type: ignore[misc]
    """Controls beside a live picture. A fit runs on a thread, so the kernel stays free."""

    def __init__(self, workbench: Workbench, size: int) -> None:
        self._workbench = workbench
        self._size = fitted_size(workbench.aspect, _whole("size", size, 1))
        self._mutex = threading.RLock()
        self._refreshed = 0.0
        self._drawn: int | None = None
        values = workbench.values
        self._rows = {
            name: Row(workbench.shader, name, values[name], partial(self._edit, name))
            for name, param in workbench.shader.params.items()
            if param.kind != "sampler"
        }
        self._picture = self._image("render")
        self._status = widgets.HTML()
        self._bar = widgets.FloatProgress(max=1, layout={"width": "auto", "height": "10px"})
        self._buttons = {
            "Fit": self._button("Fit", "Search every unlocked parameter's range", lambda: self.start_fit()),
            "Refine": self._button(
                "Refine", "Improve the present values", lambda: self.start_fit(search=False)
            ),
            "Stop": self._button("Stop", "Keep the best values so far", workbench.stop_fit),
            "Reset": self._button("Reset", "Go back to the defaults", lambda: workbench.reset(*self._rows)),
        }
        self._buttons["Fit"].button_style = "primary"
        rows = widgets.VBox(
            [row.widget for row in self._rows.values()],
            layout={
                "flex": "1 1 340px",
                "max_width": "520px",
                "max_height": "440px",
                "overflow": "hidden auto",
            },
        )
        super().__init__([self._stage(), rows], layout={"flex_flow": "row wrap", "grid_gap": "16px"})
        workbench.on_change = self._fit_moved
        self._refresh()

    @property
    def params(self) -> dict[str, Any]:
        """The present values. Assigning a mapping moves the controls that it names."""
        return self._workbench.values

    @params.setter
    def params(self, values: Mapping[str, Any]) -> None:
        self._workbench.load_params(values)
        self._refresh()

    @property
    def fit(self) -> "Fit | None":
        """The last finished fit."""
        return self._workbench.fit

    def start_fit(self, *, search: bool = True) -> None:
        """Do what the Fit button does or, with no ``search``, the Refine button. Returns at once."""
        if self._workbench.target is None:
            raise ShaderfitError("there is no target to fit; give one to explore(shader, target)")
        self._workbench.locked = {name for name, row in self._rows.items() if row.lock.value}
        self._workbench.start_fit(search=search)
        self._refresh()

    def wait(self) -> "Fit | None":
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
        return f"<Explorer of {self._workbench.shader.name}>"

    def _stage(self) -> Any:
        target, pictures = self._workbench.target, [self._captioned(self._picture, "render")]
        if target is None:
            return widgets.VBox([self._picture, self._buttons["Reset"], self._status])
        shown = self._image("target")
        shown.value = encode_png(reduced(target, 2 * max(self._size)))
        pictures.insert(0, self._captioned(shown, "target"))
        buttons = widgets.HBox(list(self._buttons.values()))
        parts = [widgets.HBox(pictures), buttons, self._bar, self._status]
        return widgets.VBox(parts, layout={"width": f"{max(2 * self._size[0] + 8, 340)}px"})

    def _image(self, role: str) -> Any:
        image = widgets.Image(
            format="png", width=self._size[0], layout={"margin": "2px", "object_fit": "contain"}
        )
        return image.add_class(f"shaderfit-{role}")

    def _captioned(self, image: Any, caption: str) -> Any:
        return widgets.VBox([image, widgets.HTML(f'<span style="opacity:0.7">{caption}</span>')])

    def _button(self, label: str, hint: str, action: Any) -> Any:
        def clicked(_: Any) -> None:
            action()
            self._refresh()

        button = widgets.Button(description=label, tooltip=hint, layout={"width": "80px"})
        button.on_click(clicked)
        return button

    def _edit(self, name: str, value: Any) -> None:
        self._workbench.set({name: value})
        self._refresh()

    def _fit_moved(self) -> None:
        if not self._workbench.fitting or time.monotonic() > self._refreshed + _REFRESH_SECONDS:
            self._refresh()

    def _refresh(self) -> None:
        with self._mutex:
            workbench = self._workbench
            fitting, progress = workbench.fitting, workbench.progress
            revision, values = workbench.revision, workbench.values
            status = workbench.status if workbench.losses or fitting or workbench.failure else ""
            if revision != self._drawn:
                self._drawn = revision
                for name, row in self._rows.items():
                    row.show(values[name])
                try:
                    self._picture.value = encode_png(self._render(values))
                except ShaderfitError as error:
                    status = str(error)
            for name, row in self._rows.items():
                row.lock.disabled = fitting or workbench.shader.params[name].fixed
            for label in ("Fit", "Refine", "Stop"):
                self._buttons[label].disabled = fitting != (label == "Stop")
            self._bar.value = progress.fraction if progress else 0.0
            self._bar.layout.visibility = "visible" if fitting else "hidden"
            self._status.value = escape(status)
            self._refreshed = time.monotonic()

    def _render(self, values: Mapping[str, Any]) -> Tensor:
        workbench = self._workbench
        if (placed := workbench.placed_picture()) is not None:
            return placed(self._size[0])
        shader = workbench.shader
        return shader._rescaled(shader._pack(values), workbench.resolution or self._size, self._size, 2)[0]
