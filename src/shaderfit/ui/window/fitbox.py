"""The part of the panel that starts, shows and stops a fit."""

import math

from slimgui import imgui

from ..workbench import ALIGNMENTS, OPTION_HINTS, Workbench
from . import theme
from .theme import px

_CURVE_HEIGHT = 56


def height(workbench: Workbench) -> float:
    row = imgui.get_frame_height_with_spacing()
    if workbench.state.photo is None:
        return row * 2 + px(13)
    return row * 3 + px(13) + (px(_CURVE_HEIGHT + 6) if workbench.losses else 0)


def draw(workbench: Workbench) -> str | None:
    """Returns what the user asked for: ``"choose"`` a target, ``"fit"`` or ``"refine"``."""
    imgui.separator()
    imgui.spacing()
    width, state = imgui.get_content_region_avail()[0], workbench.state
    if state.photo is None:
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("To fit, drop an image on the window.")
        return "choose" if theme.button("Choose an image...", width=width, fill=theme.ACCENT) else None
    if workbench.losses:
        _curve(workbench.losses, width, workbench.progress.fraction if workbench.progress else None)
    _status(workbench, width)
    half = (width - px(6)) / 2
    _options(workbench, half)
    if workbench.fitting:
        if theme.button("Stop", width=width):
            workbench.stop_fit()
        return None
    fit = theme.button("Fit", f"{workbench.fit_hint} (F)", width=half, fill=theme.ACCENT)
    imgui.same_line()
    hint = "Improve the unlocked values, without a search (R)"
    refine = theme.button("Refine", hint, width=half, enabled=state.shader is not None)
    return "fit" if fit else "refine" if refine else None


def _status(workbench: Workbench, width: float) -> None:
    text, color, state = workbench.status, theme.MUTED, workbench.state
    fit = state.fit if state.is_fitted and not workbench.fitting else None
    if workbench.failure or (fit is not None and fit.status == "failed"):
        color = theme.BAD
    elif fit is not None:
        color = theme.GOOD if fit.status == "exact" else theme.TEXT
    imgui.align_text_to_frame_padding()
    imgui.text_colored(color, theme.shortened(text, width))
    theme.tooltip(workbench.failure or ("\n".join(fit.notes) if fit is not None else ""))


def _options(workbench: Workbench, width: float) -> None:
    options = workbench.options
    imgui.begin_disabled(workbench.fitting)
    align, names = options.get("align"), [align or "off" for align in ALIGNMENTS]
    picked = theme.menu("align", f"Align: {align or 'off'}", names, width, ALIGNMENTS.index(align))
    if picked is not None:
        options["align"] = ALIGNMENTS[picked]
    theme.tooltip(OPTION_HINTS["align"])
    imgui.same_line()
    changed, tileable = imgui.checkbox("Tileable", workbench.state.tiles)
    if changed:
        workbench.set_tileable(tileable)
    theme.tooltip(OPTION_HINTS["tileable"])
    imgui.end_disabled()


def _curve(losses: list[float], width: float, done: float | None) -> None:
    """The error on a logarithmic scale, over a bar of the share of the work that is done."""
    (left, top), draw, tall = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), px(_CURVE_HEIGHT)
    imgui.dummy((width, tall))
    theme.tooltip(
        "The error of each best answer in turn, on a logarithmic scale. "
        "An MSE rises when a fit gives up matching pixels for a better likeness."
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
