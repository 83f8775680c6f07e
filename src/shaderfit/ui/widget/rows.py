"""One parameter's controls in a notebook."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import ipywidgets as widgets

from ...shader import controls
from ...shader.base import BaseShader
from ..sections import choices, label

# A browser sends a slider's value back with this much rounding, as a share of its range, and perhaps late.
_ECHO_ERROR = 1e-6
_ECHOES_AWAITED = 1000
_LOCKS = {True: ("lock", "#d9741a"), False: ("lock-open", "#9a9aa3")}


class Lock:
    """A padlock. It is a plain button, so that only the workbench knows what is locked."""

    def __init__(self, on_toggle: Callable[[bool], None]) -> None:
        self._locked = False
        self.widget = widgets.Button(
            tooltip="Lock, so that a fit leaves it alone",
            layout={"width": "28px", "min_width": "28px", "padding": "0"},
        )
        self.widget.on_click(lambda _: on_toggle(not self._locked))

    def show(self, locked: bool, *, enabled: bool) -> None:
        self._locked, self.widget.disabled = locked, not enabled
        self.widget.icon, self.widget.style.text_color = _LOCKS[locked]


class Row:
    """A lock, a name and a control for each component, or for each colour.

    Attributes:
        inputs: The controls, by the index of their first component.
    """

    def __init__(
        self, shader: BaseShader, name: str, value: Any, lock: Lock, on_edit: Callable[[Any], None]
    ) -> None:
        param = shader.params[name]
        self._param, self._on_edit = param, on_edit
        self._flat = controls.flatten(value)
        self._showing: int | None = None
        self._shown: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_ECHOES_AWAITED))
        self.lock = lock.widget
        self.inputs: dict[int, Any] = {}
        lines = []
        about = escape(" ".join(filter(None, [f"{name}:", param.doc, controls.hints(param)])))
        for index, suffix in enumerate(controls.component_labels(shader, name)):
            colored = controls.is_color(param) and not suffix.endswith(".a")
            if colored and not suffix.endswith(".r"):
                continue
            control = self.inputs[index] = widgets.ColorPicker() if colored else self._number()
            control.layout = {"width": "auto", "min_width": "0", "flex": "1 1 0"}
            text = escape(label(name, param) + (suffix[:-2] if colored else suffix))
            style = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
            caption = widgets.HTML(
                f'<div title="{about}" style="{style}">{text}</div>',
                layout={"width": "116px", "min_width": "116px"},
            )
            lines.append(widgets.HBox([caption, control]))
        self.show(value)
        for index, control in self.inputs.items():
            control.observe(partial(self._edited, index), "value")
        self.widget = widgets.HBox(
            [self.lock, widgets.VBox(lines, layout={"flex": "1 1 0"})], layout={"flex": "0 0 auto"}
        )

    def show(self, value: Any) -> None:
        """Move the controls without reporting an edit."""
        self._flat, self._showing = controls.flatten(value), threading.get_ident()
        try:
            for index, control in self.inputs.items():
                if isinstance(control, widgets.ColorPicker):
                    control.value = self._control_value(index)
                else:
                    self._show_number(index, control, self._flat[index])
        finally:
            self._showing = None

    def _control_value(self, index: int) -> Any:
        colored = isinstance(self.inputs[index], widgets.ColorPicker)
        return controls.to_hex(self._flat[index:]) if colored else self._flat[index]

    def _number(self) -> Any:
        param = self._param
        low, high = controls.slider_range(param, self._flat)
        if param.kind == "bool":
            return widgets.Checkbox(indent=False)
        if param.choices:
            return widgets.Dropdown(options=[(text, value) for value, text in choices(param).items()])
        if param.kind != "float":
            return widgets.IntText() if param.low is None else widgets.IntSlider(min=low, max=high)
        # With a step, the browser would round a fitted value to it.
        smooth = {"step": None, "readout_format": ".4g"}
        if controls.is_logarithmic(param, low):
            return widgets.FloatLogSlider(min=math.log10(low), max=math.log10(high), **smooth)
        return widgets.FloatSlider(min=low, max=high, **smooth)

    def _show_number(self, index: int, control: Any, number: Any) -> None:
        # A fit may take a parameter with no range beyond its slider.
        if isinstance(control, widgets.FloatSlider | widgets.IntSlider):
            control.min, control.max = min(control.min, number), max(control.max, number)
        if isinstance(control, widgets.Dropdown) and number not in choices(self._param):
            number = None
        if self._param.kind == "float":
            self._shown[index].append(number)
        control.value = number

    def _edited(self, index: int, change: Any) -> None:
        if self._showing == threading.get_ident() or self._is_echo(index, change):
            return
        # While the kernel handles a control's message, it is the one to report what a fit's thread shows.
        if change.new in (None, self._control_value(index)):
            return
        self._shown[index].clear()
        new = [change.new]
        if isinstance(change.new, str):
            new = controls.from_css(change.new)
        self._flat[index : index + len(new)] = new
        self._on_edit(controls.nest(self._flat, self._param))

    def _is_echo(self, index: int, change: Any) -> bool:
        """Taken for an edit, an echo would end a running fit. An exact value is never echoed."""
        shown, slider = list(self._shown[index]), change.owner
        if not shown or change.new in shown:
            return False
        span = change.new if isinstance(slider, widgets.FloatLogSlider) else slider.max - slider.min
        return any(abs(change.new - number) <= _ECHO_ERROR * span for number in shown)
