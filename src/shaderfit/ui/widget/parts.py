"""Buttons, menus and lines as the whole widget has them."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

# Does something, if anything, to the workbench; shows any error; and brings the whole widget up to date.
Act = Callable[[Callable[[], object] | None], None]


def button(label: str, hint: str, action: Callable[[], None]) -> Any:
    made = widgets.Button(description=label, tooltip=hint, layout={"width": "auto", "min_width": "64px"})
    made.on_click(lambda _: action())
    return made


def menu(options: Sequence[Any], value: Any, hint: str, on_change: Callable[[], None], width: int) -> Any:
    made = widgets.Dropdown(options=options, value=value, tooltip=hint, layout={"width": f"{width}px"})
    made.observe(lambda _: on_change(), "value")
    return made


def line(*children: Any) -> Any:
    return widgets.HBox(
        children, layout={"flex_flow": "row wrap", "flex": "0 0 auto", "align_items": "center"}
    )
