"""The window's colours, fonts and icons."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PIL import ImageFont
from slimgui import imgui

Color = tuple[float, float, float, float]
Point = tuple[float, float]


def _color(code: int, alpha: float = 1.0) -> Color:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha


# Neutral greys, so that the surroundings do not tint the material.
BACKDROP = _color(0x141416)
PANEL = _color(0x202024)
FIELD = _color(0x2F2F35)
HOVER = _color(0x3C3C44)
TEXT = _color(0xE8E8EA)
MUTED = _color(0x9A9AA3)
FAINT = _color(0x5C5C66)
ACCENT = _color(0xF0A04B)
GOOD = _color(0x7FCB8F)
BAD = _color(0xFF8578)
SHADE = _color(0x141416, 0.88)
CLEAR = _color(0, 0.0)

FONT_SIZE = 15.0

_SANS = ("segoeui.ttf", "SFNS.ttf", "Helvetica.ttc", "NotoSans-Regular.ttf", "DejaVuSans.ttf")
_MONO = ("consola.ttf", "Menlo.ttc", "DejaVuSansMono.ttf", "NotoSansMono-Regular.ttf")

_COLORS = {
    TEXT: ("TEXT", "INPUT_TEXT_CURSOR"),
    MUTED: ("TEXT_DISABLED",),
    PANEL: ("WINDOW_BG", "POPUP_BG", "TITLE_BG", "TITLE_BG_ACTIVE"),
    FIELD: ("FRAME_BG", "BUTTON", "HEADER", "SEPARATOR", "CHECKBOX_SELECTED_BG"),
    HOVER: (
        *("FRAME_BG_HOVERED", "FRAME_BG_ACTIVE", "BUTTON_HOVERED", "HEADER_HOVERED"),
        *("BORDER", "SCROLLBAR_GRAB"),
    ),
    FAINT: ("BUTTON_ACTIVE", "HEADER_ACTIVE", "SCROLLBAR_GRAB_HOVERED", "TEXT_SELECTED_BG"),
    ACCENT: ("CHECK_MARK", "NAV_CURSOR"),
    CLEAR: ("SCROLLBAR_BG", "SLIDER_GRAB", "SLIDER_GRAB_ACTIVE"),
    _color(0, 0.55): ("MODAL_WINDOW_DIM_BG",),
}


def load_fonts() -> imgui.Font:
    """Make the system's interface font the default, and return a monospaced one."""
    _add_font(_SANS)
    return _add_font(_MONO)


def _add_font(candidates: tuple[str, ...]) -> imgui.Font:
    atlas = imgui.get_io().fonts
    for name in candidates:
        try:
            # Pillow knows where each system keeps its fonts.
            data = Path(str(ImageFont.truetype(name).path)).read_bytes()
            return atlas.add_font_from_memory_ttf(data, FONT_SIZE)
        except OSError:
            continue
    return atlas.add_font_default()


def apply(scale: float) -> None:
    """Set the style for a screen on which one unit of the design is ``scale`` window units."""
    style = imgui.get_style()
    for color, names in _COLORS.items():
        for name in names:
            style.colors[getattr(imgui.Col, name)] = color
    style.font_scale_main = scale
    style.window_padding = 14 * scale, 12 * scale
    style.frame_padding = 9 * scale, 5 * scale
    style.item_spacing = 6 * scale, 6 * scale
    style.item_inner_spacing = 6 * scale, 4 * scale
    style.frame_rounding = style.popup_rounding = style.scrollbar_rounding = 4 * scale
    style.scrollbar_size = 10 * scale
    style.grab_min_size = 2 * scale
    style.window_border_size = 0
    style.disabled_alpha = 0.4


def px(length: float) -> float:
    """A length of the design in window units."""
    return float(round(length * imgui.get_style().font_scale_main))


def packed(color: Color, alpha: float = 1.0) -> int:
    return imgui.get_color_u32((*color[:3], color[3] * alpha))


def tooltip(text: str) -> None:
    """Explain the last item, even if it is disabled."""
    hovered = imgui.is_item_hovered(imgui.HoveredFlags.FOR_TOOLTIP | imgui.HoveredFlags.ALLOW_WHEN_DISABLED)
    if text and hovered and not imgui.is_item_active() and imgui.begin_tooltip():
        imgui.push_text_wrap_pos(px(340))
        imgui.text(printable(text))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def button(
    label: str, hint: str = "", *, width: float = 0.0, enabled: bool = True, fill: Color | None = None
) -> bool:
    """A button with a tooltip. ``fill`` marks the main action, or the chosen one of a set."""
    if fill is not None:
        for part in (imgui.Col.BUTTON, imgui.Col.BUTTON_HOVERED, imgui.Col.BUTTON_ACTIVE):
            imgui.push_style_color(part, fill)
        imgui.push_style_color(imgui.Col.TEXT, BACKDROP)
    imgui.begin_disabled(not enabled)
    clicked = imgui.button(label, (width, 0.0))
    imgui.end_disabled()
    if fill is not None:
        imgui.pop_style_color(4)
    tooltip(hint)
    return clicked


@contextmanager
def region(name: str, corner: Point, size: Point, *, background: bool) -> Iterator[None]:
    """A fixed part of the window."""
    flags = (
        imgui.WindowFlags.NO_DECORATION | imgui.WindowFlags.NO_MOVE | imgui.WindowFlags.NO_SCROLL_WITH_MOUSE
    )
    imgui.set_next_window_pos(corner)
    imgui.set_next_window_size(size)
    imgui.begin(name, flags=flags if background else flags | imgui.WindowFlags.NO_BACKGROUND)
    yield
    imgui.end()


def heading(text: str, spare: float = 0.0) -> None:
    """``spare`` is room to leave for what follows it on the line."""
    imgui.push_font(None, 1.3 * FONT_SIZE)
    imgui.align_text_to_frame_padding()
    imgui.text(shortened(text, imgui.get_content_region_avail()[0] - spare))
    imgui.pop_font()


@contextmanager
def track(fraction: float, width: float) -> Iterator[None]:
    """A bar filled up to the value, under a slider whose own frame and grab are transparent."""
    (left, top), draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    end = left + width, top + imgui.get_frame_height()
    draw.add_rect_filled((left, top), end, packed(FIELD), px(4))
    draw.push_clip_rect((left, top), (left + fraction * width, end[1]), True)
    draw.add_rect_filled((left, top), end, packed(ACCENT, 0.36), px(4))
    draw.pop_clip_rect()
    for part in (imgui.Col.FRAME_BG, imgui.Col.FRAME_BG_HOVERED, imgui.Col.FRAME_BG_ACTIVE):
        imgui.push_style_color(part, (1.0, 1.0, 1.0, 0.0 if part == imgui.Col.FRAME_BG else 0.06))
    yield
    imgui.pop_style_color(3)


def menu(
    identity: str, shown: str, items: Sequence[str], width: float, chosen: int | None = None
) -> int | None:
    """A drop-down list. Returns the index of what was picked in this frame."""
    (left, top), draw, picked = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), None
    if button(f"###{identity}", width=width):
        imgui.open_popup(identity)
    height, padding = imgui.get_frame_height(), imgui.get_style().frame_padding
    draw.add_text((left + padding[0], top + padding[1]), packed(TEXT), shortened(shown, width - px(30)))
    _chevron((left + width - px(13), top + height / 2), True, packed(MUTED))
    imgui.set_next_window_size_constraints((width, 0), (px(600), px(400)))
    below = top < imgui.get_io().display_size[1] * 2 / 3
    imgui.set_next_window_pos((left, top + height + px(2) if below else top - px(2)), pivot=(0, not below))
    if imgui.begin_popup(identity):
        for index, item in enumerate(items):
            if selectable(f"{identity} {index}", item, index == chosen):
                picked = index
        imgui.end_popup()
    return picked


def selectable(identity: str, text: str, selected: bool, color: Color = TEXT) -> bool:
    """A line of a list. The text is drawn apart, since Dear ImGui would hide what follows a ## in it."""
    corner, text = imgui.get_cursor_screen_pos(), printable(text)
    width = max(imgui.calc_text_size(text)[0], imgui.get_content_region_avail()[0])
    clicked = imgui.selectable(f"##{identity}", selected, size=(width, 0))[0]
    imgui.get_window_draw_list().add_text(corner, packed(color), text)
    return clicked


def fold(identity: str, text: str, is_open: bool, *, strong: bool) -> bool:
    """A line that opens and closes what follows it. Returns whether it was clicked."""
    (left, top), draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    width, height = max(imgui.get_content_region_avail()[0], 1), imgui.get_frame_height()
    clicked = imgui.invisible_button(identity, (width, height))
    hovered, text = imgui.is_item_hovered(), shortened(text, width - px(40))
    color, middle = packed(TEXT if hovered or strong else MUTED), top + height / 2
    start = left if strong else left + px(16)
    draw.add_text(
        (start, top + imgui.get_style().frame_padding[1]), packed(ACCENT) if strong else color, text
    )
    if strong:
        end = start + imgui.calc_text_size(text)[0] + px(10)
        draw.add_rect_filled((end, middle), (left + width - px(26), middle + px(1)), packed(HOVER))
    _chevron((left + width - px(10) if strong else left + px(5), middle), is_open, color)
    return clicked


def wrapped(text: str, color: Color) -> None:
    imgui.push_style_color(imgui.Col.TEXT, color)
    imgui.text_wrapped(printable(text))
    imgui.pop_style_color()


def badge(text: str, corner: Point, *, from_right: bool = False) -> None:
    """A label that can be read over any picture."""
    draw, (width, height) = imgui.get_window_draw_list(), imgui.calc_text_size(text)
    left, top = corner[0] - from_right * (width + px(14)), corner[1]
    draw.add_rect_filled((left, top), (left + width + px(14), top + height + px(6)), packed(SHADE), px(4))
    draw.add_text((left + px(7), top + px(3)), packed(TEXT), text)


def sun(centre: Point) -> None:
    """Where the light is."""
    draw, (x, y), unit = imgui.get_window_draw_list(), centre, px(100) / 100
    draw.add_circle_filled(centre, 15 * unit, packed(SHADE, 0.7))
    draw.add_circle_filled(centre, 4.5 * unit, packed(ACCENT))
    for ray in range(8):
        right, down = unit * math.cos(ray * math.pi / 4), unit * math.sin(ray * math.pi / 4)
        ends = [(x + far * right, y + far * down) for far in (7, 11)]
        draw.add_polyline(ends, packed(ACCENT), imgui.DrawFlags.NONE, 1.5 * unit)


def printable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def shortened(text: str, width: float) -> str:
    """As much of the text as fits."""
    text = printable(text)
    if imgui.calc_text_size(text)[0] <= width:
        return text
    text = text[:400]
    while text and imgui.calc_text_size(text + "...")[0] > width:
        text = text[:-1]
    return text + "..."


def lock_button(locked: bool) -> bool:
    clicked, (x, y), color = _icon("lock", ACCENT if locked else FAINT)
    draw, unit = imgui.get_window_draw_list(), px(100) / 100
    draw.add_rect_filled((x - 5 * unit, y - unit), (x + 5 * unit, y + 6 * unit), color, 1.5 * unit)
    hinge = x if locked else x + 5.5 * unit
    draw.path_line_to((hinge - 3 * unit, y - unit))
    draw.path_arc_to((hinge, y - 3.5 * unit), 3 * unit, math.pi, 2 * math.pi)
    draw.path_line_to((hinge + 3 * unit, y - (1 if locked else 2) * unit))
    draw.path_stroke(color, thickness=1.5 * unit)
    return clicked


def reset_button() -> bool:
    clicked, (x, y), color = _icon("reset", MUTED)
    draw, unit = imgui.get_window_draw_list(), px(100) / 100
    draw.path_arc_to((x, y), 5 * unit, -0.8 * math.pi, 0.8 * math.pi)
    draw.path_stroke(color, thickness=1.5 * unit)
    corner = x - 6 * unit, y - 1 * unit
    draw.add_triangle_filled(corner, (corner[0], y - 6.5 * unit), (x - 0.5 * unit, corner[1]), color)
    return clicked


def step_button(name: str, hint: str, direction: int, *, enabled: bool) -> bool:
    """An arrow that turns back, for undo, or with a ``direction`` of 1 forward."""
    (left, top), draw, unit = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), px(100) / 100
    clicked = button(f"###{name}", hint, width=px(30), enabled=enabled)
    x, y, color = left + px(15), top + imgui.get_frame_height() / 2, packed(TEXT if enabled else FAINT)

    def at(along: float, down: float) -> Point:
        return x + direction * along * unit, y + down * unit

    turn = [
        at(-2 - 4 * math.sin(step * math.pi / 8), 1.5 - 4 * math.cos(step * math.pi / 8)) for step in range(9)
    ]
    draw.add_polyline([at(3, -2.5), *turn, at(2, 5.5)], color, imgui.DrawFlags.NONE, 1.5 * unit)
    # Dear ImGui smooths only what is wound clockwise.
    draw.add_triangle_filled(at(2, -2.5 - 4 * direction), at(7, -2.5), at(2, -2.5 + 4 * direction), color)
    return clicked


def _chevron(centre: Point, down: bool, color: int) -> None:
    (x, y), unit = centre, px(100) / 100
    offsets = [(-4, -2), (0, 2), (4, -2)] if down else [(-2, -4), (2, 0), (-2, 4)]
    points = [(x + right * unit, y + below * unit) for right, below in offsets]
    imgui.get_window_draw_list().add_polyline(points, color, imgui.DrawFlags.NONE, 1.5 * unit)


def icon_width() -> float:
    return px(20)


def _icon(name: str, color: Color) -> tuple[bool, Point, int]:
    left, top = imgui.get_cursor_screen_pos()
    height = imgui.get_frame_height()
    clicked = imgui.invisible_button(name, (icon_width(), height))
    shown = TEXT if imgui.is_item_hovered() and color != ACCENT else color
    return clicked, (left + icon_width() / 2, top + height / 2), packed(shown)
