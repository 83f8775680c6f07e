"""A row of controls for each parameter."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from slimgui import imgui

from ...core.params import Param
from ...core.paramtext import format_value
from ...shader.controls import (
    component_labels,
    flatten,
    hints,
    is_color,
    is_logarithmic,
    nest,
    slider_range,
    storable,
)
from ..sections import Section, choices, label, sections
from ..state import lockable
from ..workbench import Workbench
from . import theme
from .theme import px

# Dear ImGui's sliders work in 32 bits, and assert on ranges beyond half of that. Larger numbers are typed.
_INT_LIMIT = 2**30 - 1
_FLOAT_LIMIT = 1e37
_FOLDED_ABOVE = 4


class Parameters:
    """Draws the rows in their groups, and applies what the user does with them.

    Attributes:
        touched: The float component that was last clicked, as a name and an index.
        picture_wanted: A sampler whose button was pressed in this frame.
    """

    def __init__(self, workbench: Workbench) -> None:
        self.touched: tuple[str, int] | None = None
        self.picture_wanted: str | None = None
        self._workbench = workbench
        # Groups start open, and what is advanced or long starts folded. These are the other way round.
        self._toggled: set[Hashable] = set()
        self._state = workbench.state
        self._column = self._width = 0.0
        self._pointed: list[str] = []

    def draw(self) -> None:
        self.picture_wanted, self._state, self._pointed = None, self._workbench.state, []
        params = self._state.params
        if not params:
            imgui.text_disabled("This shader has no parameters.")
        room = imgui.get_content_region_avail()[0]
        longest = max((imgui.calc_text_size(label(*item))[0] for item in params.items()), default=0.0)
        self._column = theme.icon_width() + min(max(longest + px(16), 0.25 * room), 0.45 * room)
        self._width = room - self._column - theme.icon_width() - px(4)
        for section in sections(self._state, beside_fit=self._state.photo is not None):
            if section.title is None or self._heading(section):
                self._rows(section.plain)
                if section.advanced and self._advanced(section):
                    self._rows(section.advanced)
        if not imgui.is_any_item_active():
            self._workbench.point_at(self._state.substance_of(*self._pointed) if self._pointed else None)

    @contextmanager
    def _line(self, identity: str, names: list[str]) -> Iterator[None]:
        """Draws controls of these parameters, and notes whether the pointer is on them."""
        top = imgui.get_cursor_screen_pos()[1]
        imgui.push_id(identity)
        yield
        imgui.pop_id()
        if (
            imgui.is_window_hovered()
            and top <= imgui.get_io().mouse_pos[1] < imgui.get_cursor_screen_pos()[1]
        ):
            self._pointed = names

    def _heading(self, section: Section) -> bool:
        """Returns whether the group is open."""
        key = "group", section.title
        with self._line(f"group {section.title}", section.names):
            imgui.dummy((0, 0))
            self._lock(section.names, "Lock the whole group, so that a fit leaves it alone")
            imgui.same_line(spacing=px(6))
            if theme.fold("fold", section.title or "", key not in self._toggled, strong=True):
                self._toggled ^= {key}
        return key not in self._toggled

    def _advanced(self, section: Section) -> bool:
        key = "advanced", section.title
        imgui.push_id(f"advanced {section.title}")
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + theme.icon_width() + px(6))
        if theme.fold("fold", f"{len(section.advanced)} advanced", key in self._toggled, strong=False):
            self._toggled ^= {key}
        imgui.pop_id()
        return key in self._toggled

    def _rows(self, names: list[str]) -> None:
        for name in names:
            param = self._state.params[name]
            # Hundreds of rows would take longer than a frame, so those out of sight only keep their place.
            line = 1.0, imgui.get_frame_height()
            if not param.shape and not imgui.is_rect_visible(line) and not imgui.is_any_item_focused():
                imgui.dummy(line)
                continue
            with self._line(name, [name]):
                self._row(name, param, self._state.values.get(name))

    def _row(self, name: str, param: Param, value: Any) -> None:
        workbench, width = self._workbench, self._width
        self._lock([name], "Lock, so that a fit leaves it alone")
        imgui.same_line(spacing=px(6))
        imgui.align_text_to_frame_padding()
        imgui.text(theme.shortened(label(name, param), self._column - theme.icon_width() - px(10)))
        if imgui.is_item_hovered():
            theme.tooltip(_explanation(name, param))
        imgui.same_line(self._column)
        imgui.begin_group()
        if param.kind == "sampler":
            if theme.button("Change image..." if value is not None else "Choose image...", width=width):
                self.picture_wanted = name
        elif param.choices:
            shown = param.choices[value] if 0 <= value < len(param.choices) else str(value)
            allowed = choices(param)
            picked = theme.menu(name, shown, list(allowed.values()), width, value - min(allowed))
            if picked is not None:
                workbench.set({name: list(allowed)[picked]})
        elif (edited := self._editor(name, param, flatten(value), width)) is not None:
            workbench.set({name: nest(edited, param)}, gesture=name)
        imgui.end_group()
        if value is not None and (param.kind == "sampler" or flatten(value) != flatten(param.default)):
            imgui.same_line(spacing=px(4))
            if theme.reset_button():
                workbench.reset(name)
            theme.tooltip("Reset to the default")

    def _lock(self, names: list[str], hint: str) -> None:
        state = self._state
        free = {name for name in names if lockable(state.params[name])}
        imgui.begin_disabled(not free or self._workbench.fitting)
        if theme.lock_button(free <= state.locked):
            self._workbench.lock(free, not free <= state.locked)
        imgui.end_disabled()
        theme.tooltip(hint if free else "No fit changes this")

    def _editor(self, name: str, param: Param, flat: list[Any], width: float) -> list[Any] | None:
        """Draw the controls of all components, and return them if one changed."""
        if param.size > _FOLDED_ABOVE:
            unfolded = name in self._toggled
            if theme.button(f"{'Hide' if unfolded else 'Show'} {param.size} values###fold", width=width):
                self._toggled ^= {name}
            if not unfolded:
                return None
        edited, touched = list(flat), False
        labels, limits = _labels(self._state.shader, name), slider_range(param, flat)
        step = param.shape[-1] if is_color(param) else 1
        for index in range(0, param.size, step):
            imgui.set_next_item_width(width)
            identity = f"##{name}{labels[index] if param.size > step else ''}"
            if is_color(param):
                changed, new = _color(identity, flat[index : index + step], width)
            else:
                changed, new = _number(identity, labels[index].lstrip("."), param, flat[index], limits, width)
            if imgui.is_item_activated() and param.kind == "float":
                self.touched = name, index
            if changed and all(map(math.isfinite, new)):
                edited[index : index + step], touched = new, True
        return edited if touched else None


_labels = lru_cache(maxsize=1024)(component_labels)


def _explanation(name: str, param: Param) -> str:
    facts = [hints(param)]
    if 0 < param.size <= _FOLDED_ABOVE:
        facts.insert(0, f"default {format_value(param.default)}")
    return "\n".join(filter(None, [name, param.doc, "; ".join(filter(None, facts))]))


def _color(identity: str, channels: list[float], width: float) -> tuple[bool, list[Any]]:
    """A swatch as wide as a slider, which opens a picker."""
    red, green, blue, alpha = [*channels, 1.0][:4]
    flags = imgui.ColorEditFlags.ALPHA_BAR if len(channels) == 4 else imgui.ColorEditFlags.NO_ALPHA
    swatch = flags | imgui.ColorEditFlags.NO_DRAG_DROP | imgui.ColorEditFlags.NO_BORDER
    if imgui.color_button(identity, (red, green, blue, alpha), swatch, (width, imgui.get_frame_height())):
        imgui.open_popup(identity)
    if not imgui.is_popup_open(identity):
        return False, channels
    # Beside the swatch and inside the window, so that it hides neither the colour nor the picture.
    (right, bottom), top = imgui.get_item_rect_max(), imgui.get_item_rect_min()[1]
    below = bottom < imgui.get_io().display_size[1] / 2
    imgui.set_next_window_pos((right, bottom + px(4) if below else top - px(4)), pivot=(1, 0 if below else 1))
    if not imgui.begin_popup(identity):
        return False, channels
    imgui.set_next_item_width(px(250))
    picker = flags | imgui.ColorEditFlags.FLOAT | imgui.ColorEditFlags.NO_SIDE_PREVIEW
    picker |= imgui.ColorEditFlags.NO_SMALL_PREVIEW
    changed, color = imgui.color_picker4("##picker", (red, green, blue, alpha), picker)
    imgui.end_popup()
    return changed, list(color[: len(channels)])


def _number(
    identity: str, part: str, param: Param, value: Any, limits: tuple[float, float], width: float
) -> tuple[bool, list[Any]]:
    prefix = f"{part}  " if part else ""
    new: float
    if param.kind == "bool":
        changed, new = imgui.checkbox(part + identity, value)
        return changed, [new]
    whole = param.kind != "float"
    low, high = limits
    reach = abs(value) if param.low is None else max(abs(low), abs(high))
    if reach > (_INT_LIMIT if whole else _FLOAT_LIMIT):
        changed, new = imgui.input_double(identity, value, format="%.0f" if whole else "%.7g")
    elif param.low is None and whole:
        changed, new = imgui.drag_int(identity, value, 0.1, format=prefix + "%d")
    elif param.low is None:
        speed = (max(map(abs, flatten(param.default))) or 1.0) / 200
        changed, new = imgui.drag_float(identity, value, speed, format=prefix + "%.4g")
    else:
        logarithmic = is_logarithmic(param, low)
        scale = math.log if logarithmic else float
        with theme.track(
            (scale(value) - scale(low)) / (scale(high) - scale(low)) if high > low else 1.0, width
        ):
            if whole:
                changed, new = imgui.slider_int(identity, value, int(low), int(high), prefix + "%d")
            else:
                changed, new = _float_slider(identity, value, low, high, prefix, logarithmic)
    return changed, [storable(param, new if whole else float(f"{new:.7g}"))]


def _float_slider(
    identity: str, value: float, low: float, high: float, prefix: str, logarithmic: bool
) -> tuple[bool, float]:
    # A logarithmic slider reaches down only as far as its format's decimals.
    finest = min(low, high - low) if logarithmic else high - low
    decimals = min(max(2 + logarithmic - math.floor(math.log10(finest or 1.0)), 0), 12)
    plain = finest >= 1e-3 and high - low > 0.1 * max(abs(low), abs(high))
    flags = imgui.SliderFlags.LOGARITHMIC if logarithmic else imgui.SliderFlags.NONE
    return imgui.slider_float(
        identity, value, low, high, prefix + ("%.4g" if plain else f"%.{decimals}f"), flags
    )
