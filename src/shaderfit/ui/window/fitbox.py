"""The part of the panel that starts, shows and stops a fit."""

import math

from slimgui import imgui

from ..workbench import Workbench
from . import theme
from .theme import px

_ALIGNMENTS = (None, "shift", "affine", "perspective")
_CURVE_HEIGHT = 72


def height(workbench: Workbench) -> float:
    row = imgui.get_frame_height_with_spacing()
    if workbench.target is None:
        return row * 2 + px(13)
    return row * 3 + px(13) + (px(_CURVE_HEIGHT + 6) if workbench.losses else 0)


def draw(workbench: Workbench) -> bool:
    """Returns whether the user asked to choose a target."""
    imgui.separator()
    imgui.spacing()
    width = imgui.get_content_region_avail()[0]
    if workbench.target is None:
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("To fit this shader, drop an image on the window.")
        return theme.button("Choose an image...", width=width, fill=theme.ACCENT)
    if workbench.losses:
        _curve(workbench.losses, width, workbench.progress.fraction if workbench.progress else None)
    _status(workbench, width)
    half = (width - px(6)) / 2
    _options(workbench, half)
    if workbench.fitting:
        if theme.button("Stop", width=width):
            workbench.stop_fit()
        return False
    if theme.button("Fit", "Search every unlocked parameter's range (F)", width=half, fill=theme.ACCENT):
        workbench.start_fit(search=True)
    imgui.same_line()
    if theme.button("Refine", "Improve the present values, without a search (R)", width=half):
        workbench.start_fit(search=False)
    return False


def _status(workbench: Workbench, width: float) -> None:
    text, color = workbench.status, theme.MUTED
    fit = workbench.fit if workbench.fit_is_current else None
    if workbench.failure or (fit is not None and fit.status == "failed"):
        color = theme.BAD
    elif fit is not None:
        color = theme.GOOD if fit.status == "exact" else theme.TEXT
    imgui.align_text_to_frame_padding()
    imgui.text_colored(color, theme.shortened(text, width))
    theme.tooltip(workbench.failure or ("\n".join(workbench.notes) if fit is not None else ""))


def _options(workbench: Workbench, width: float) -> None:
    options = workbench.options
    imgui.begin_disabled(workbench.fitting)
    imgui.set_next_item_width(width)
    if imgui.begin_combo(
        "##align", f"Align: {options.get('align') or 'off'}", imgui.ComboFlags.NO_ARROW_BUTTON
    ):
        for align in _ALIGNMENTS:
            if imgui.selectable(align or "off", align == options.get("align"))[0]:
                options["align"] = align
        imgui.end_combo()
    theme.tooltip("Also fit where the pattern lies in the image, as for a photograph taken at an angle")
    imgui.same_line()
    changed, tileable = imgui.checkbox("Tileable", bool(options.get("tileable")))
    if changed:
        options["tileable"] = tileable
    theme.tooltip("Fit whole numbers of repeats, so that the result tiles")
    imgui.end_disabled()


def _curve(losses: list[float], width: float, done: float | None) -> None:
    """The error on a logarithmic scale, over a bar of the share of the work that is done."""
    (left, top), draw, tall = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), px(_CURVE_HEIGHT)
    imgui.dummy((width, tall))
    theme.tooltip(
        "The MSE of each best answer in turn, on a logarithmic scale. "
        "It rises when a fit gives up matching pixels for a better likeness."
    )
    draw.add_rect_filled((left, top), (left + width, top + tall), theme.packed(theme.BACKDROP), px(4))
    logs = [math.log10(max(loss, 1e-12)) for loss in losses if math.isfinite(loss)] or [0.0]
    logs *= 2 if len(logs) == 1 else 1
    high, span, pad = max(logs), max(max(logs) - min(logs), 0.1), px(10)
    points = [
        (
            left + pad + (width - 2 * pad) * i / (len(logs) - 1),
            top + pad + (tall - 2 * pad) * (high - y) / span,
        )
        for i, y in enumerate(logs)
    ]
    draw.add_polyline(points, theme.packed(theme.ACCENT), imgui.DrawFlags.NONE, px(3) / 2)
    draw.add_circle_filled(points[-1], px(3), theme.packed(theme.ACCENT))
    if done is not None:
        end = left + done * width, top + tall
        draw.add_rect_filled((left, top + tall - px(2)), end, theme.packed(theme.MUTED))
