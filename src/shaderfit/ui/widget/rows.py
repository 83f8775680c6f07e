"""One parameter's controls in a notebook."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from html import escape
from os import PathLike
from typing import Any

import ipywidgets as widgets

from ...core.params import Param
from ...core.paramtext import parse_value
from ...shader import controls
from ..documents import typed_path
from ..sections import choices, label
from ..workbench import Workbench
from .parts import Act

# A browser sends a slider's value back with this much rounding, as a share of its range, and perhaps late.
_ECHO_ERROR = 1e-6
_ECHOES_AWAITED = 1000
_COLOR = Param((0.0, 0.0, 0.0), color=True)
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
        boxes: Those in which a colour, or the path of a sampler's image, is typed.
    """

    def __init__(
        self, workbench: Workbench, name: str, lock: Lock, act: Act, mutex: AbstractContextManager[Any]
    ) -> None:
        shader, value = workbench.state.shader, workbench.state.values.get(name)
        assert shader is not None
        param = self._param = shader.params[name]
        self._workbench, self._name, self._act = workbench, name, act
        self._value, self._flat = value, controls.flatten(value) if param.size else []
        self._showing: int | None = None
        self._shown: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_ECHOES_AWAITED))
        self.lock = lock.widget
        self.inputs: dict[int, Any] = {}
        self.boxes: dict[int, Any] = {}
        lines, wide = [], {"width": "auto", "min_width": "0", "flex": "1 1 0"}
        about = escape(" ".join(filter(None, [f"{name}:", param.doc, controls.hints(param)])))
        for index, suffix in enumerate(controls.component_labels(shader, name)):
            colored = controls.is_color(param) and not suffix.endswith(".a")
            if colored and not suffix.endswith(".r"):
                continue
            if colored:
                # The picker's own box takes no Enter in JupyterLab, and drops what it refuses in silence.
                self.inputs[index] = widgets.ColorPicker(concise=True, layout={"width": "32px"})
            elif param.size:
                self.inputs[index] = self._number()
                self.inputs[index].layout = wide
            if colored or not param.size:
                hint = "" if colored else "The path of an image"
                self.boxes[index] = widgets.Text(placeholder=hint, continuous_update=False, layout=wide)
            text = escape(label(name, param) + (suffix[:-2] if colored else suffix))
            style = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
            caption = widgets.HTML(
                f'<div title="{about}" style="{style}">{text}</div>',
                layout={"width": "116px", "min_width": "116px"},
            )
            lines.append(
                widgets.HBox([caption, *filter(None, [self.inputs.get(index), self.boxes.get(index)])])
            )
        self._show()
        for index, control in self.inputs.items():
            control.observe(partial(self._edited, index), "value")
            control.set_state = partial(_alone, mutex, control.set_state)
        for index, box in self.boxes.items():
            box.observe(partial(self._typed, index), "value")
        self.widget = widgets.HBox(
            [self.lock, widgets.VBox(lines, layout={"flex": "1 1 0"})], layout={"flex": "0 0 auto"}
        )

    def show(self, value: Any, fitting: bool) -> None:
        """Move the controls without reporting an edit."""
        sliders = [control for control in self.inputs.values() if control.has_trait("readout")]
        # A slider that reports as it moves also sends a fit's values back, and they could overtake a click.
        for slider in sliders if fitting else ():
            slider.continuous_update = False
        if value is not self._value and (not self._param.size or value != self._value):
            self._value, self._flat = value, controls.flatten(value) if self._param.size else []
            self._show()
        for slider in sliders:
            slider.continuous_update = not fitting

    def _show(self) -> None:
        self._showing = threading.get_ident()
        try:
            for index, control in self.inputs.items():
                if index in self.boxes:
                    control.value = self._control_value(index)
                else:
                    self._show_number(index, control, self._flat[index])
            for index, box in self.boxes.items():
                path = self._value if isinstance(self._value, str | PathLike) else ""
                box.value = self._control_value(index) if self._param.size else str(path)
        finally:
            self._showing = None

    def _typed(self, index: int, change: Any) -> None:
        def apply() -> None:
            try:
                if not self._param.size:
                    self._workbench.set_picture(self._name, typed_path(change.new))
                else:
                    self._set(index, parse_value(self._name, change.new, _COLOR))
            finally:
                self._show()

        if self._showing != threading.get_ident():
            self._act(apply)

    def _set(self, index: int, numbers: list[Any]) -> None:
        flat = [*self._flat[:index], *numbers, *self._flat[index + len(numbers) :]]
        self._workbench.set({self._name: controls.nest(flat, self._param)}, self._name)

    def _control_value(self, index: int) -> Any:
        return controls.to_hex(self._flat[index:]) if index in self.boxes else self._flat[index]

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
        new = controls.from_css(change.new) if isinstance(change.new, str) else [change.new]
        self._act(partial(self._set, index, new))

    def _is_echo(self, index: int, change: Any) -> bool:
        """Taken for an edit, an echo would end a running fit. An exact value is never echoed."""
        shown, slider = list(self._shown[index]), change.owner
        if not shown or change.new in shown:
            return False
        span = change.new if isinstance(slider, widgets.FloatLogSlider) else slider.max - slider.min
        return any(abs(change.new - number) <= _ECHO_ERROR * span for number in shown)


def _alone(mutex: AbstractContextManager[Any], set_state: Callable[[Any], None], state: Any) -> None:
    """Take a control's message while no fit moves it, or the fit's value would be reported in its place."""
    with mutex:
        set_state(state)
