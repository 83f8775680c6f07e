"""The lines above and below the picture."""

from slimgui import imgui

from ..pictures import HEAT
from ..views import FOR_AUTHORS, VIEWS, obstacle
from ..workbench import Workbench
from . import theme
from .stage import Stage
from .theme import px
from .viewport import Rect

KEYS = dict(zip("123456789m", (view for view in VIEWS if view not in FOR_AUTHORS), strict=True))
# A wider gap follows these, which end the views of the target, of the lit material and of its maps.
_GROUP_ENDS = ("Difference", "Sphere", "Metalness")
_MENU_WIDTH, _ZOOM_WIDTH = 100, 128


def toolbar(stage: Stage, workbench: Workbench, shown: bool) -> bool:
    """``shown`` says whether the stage is. Returns whether a view was chosen."""
    chosen, right = None, imgui.get_window_size()[0] - px(14)

    def make_room(width: float) -> None:
        if imgui.get_cursor_pos_x() + width > right:
            imgui.new_line()

    for key, view in KEYS.items():
        reason, fill = obstacle(view, workbench), theme.TEXT if shown and view == stage.view else None
        make_room(imgui.calc_text_size(view)[0] + 2 * imgui.get_style().frame_padding[0])
        if theme.button(view, reason or f"{VIEWS[view].hint} ({key})", enabled=not reason, fill=fill):
            chosen = view
        imgui.same_line(spacing=px(10 if view in _GROUP_ENDS else 2))
    others = [view for view in FOR_AUTHORS if not obstacle(view, workbench)]
    current = others.index(stage.view) if shown and stage.view in others else None
    make_room(px(_MENU_WIDTH))
    imgui.begin_disabled(not others)
    picked = theme.menu("more", "More" if current is None else stage.view, others, px(_MENU_WIDTH), current)
    imgui.end_disabled()
    stage.view = (chosen := chosen if picked is None else others[picked]) or stage.view
    imgui.same_line()
    make_room(px(_ZOOM_WIDTH))
    imgui.set_cursor_pos_x(right - px(_ZOOM_WIDTH))
    viewport = stage.viewport
    fill = theme.TEXT if viewport.tiled and shown else None
    if theme.button(
        "3 × 3", "Show how it tiles (T)", width=px(60), enabled=shown and stage.can_tile, fill=fill
    ):
        viewport.toggle_tiles()
    imgui.same_line(spacing=px(2))
    hint = "Scroll to zoom, and drag with the right button to pan; click here to see all of it (0)"
    if theme.button(f"{viewport.zoom:.0%}###zoom", hint, width=px(66), enabled=shown):
        viewport.home()
    return chosen is not None


def footer(line: Rect, text: str, color: theme.Color, scale: tuple[float, float] | None) -> None:
    room = line.width - (0 if scale is None else _legend(line, *scale) + px(12))
    shortened = theme.shortened(text.partition("\n")[0], room)
    imgui.get_window_draw_list().add_text(line.start, theme.packed(color), shortened)


def problem(area: Rect, text: str, font: imgui.Font) -> None:
    """Show an error over the foot of the picture."""
    draw, pad = imgui.get_window_draw_list(), px(14)
    text = "\n".join(theme.printable(line) for line in text.expandtabs(4).splitlines()[:14])
    imgui.push_font(font, theme.FONT_SIZE)
    room = area.width - 4 * pad
    top = area.end[1] - imgui.calc_text_size(text, wrap_width=room)[1] - 2 * pad
    box = (pad, top), (area.end[0] - pad, area.end[1])
    draw.add_rect_filled(*box, theme.packed(theme.PANEL), px(6))
    draw.add_rect(*box, theme.packed(theme.BAD, 0.6), px(6))
    color = theme.packed(theme.BAD)
    draw.add_text(imgui.get_font(), imgui.get_font_size(), (2 * pad, top + pad), color, text, room)
    imgui.pop_font()


def _legend(line: Rect, least: float, most: float) -> float:
    """Draw the heat map's scale at the right end of a line, and return its width."""
    draw, low, high = imgui.get_window_draw_list(), f"{least:.2g}", f"{most:.2g}"
    stops, step, muted = HEAT if least < 0 else HEAT[len(HEAT) // 2 :], px(28), theme.packed(theme.MUTED)
    right = line.end[0] - imgui.calc_text_size(high)[0]
    left = right - px(8) - step * (len(stops) - 1)
    colors = [theme.packed((red, green, blue, 1.0)) for red, green, blue in stops]
    for index in range(len(stops) - 1):
        x, a, b = left + index * step, colors[index], colors[index + 1]
        draw.add_rect_filled_multi_color((x, line.top + px(3)), (x + step, line.top + px(13)), a, b, b, a)
    start = left - px(8) - imgui.calc_text_size(low)[0]
    draw.add_text((start, line.top), muted, low)
    draw.add_text((right, line.top), muted, high)
    return line.end[0] - start
