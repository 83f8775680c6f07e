"""The first thing that an empty window shows: where to drop a photograph, and the bundled shaders."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import moderngl
from slimgui import imgui

from ...core import library
from ...shader import load
from ..pictures import Picture, plain
from . import theme
from .textures import Painter, PictureTexture
from .theme import px
from .viewport import Rect

_SMALLEST_CARD, _GAP, _THUMBNAIL = 108, 12, 192
_INVITATION_HEIGHT = 130


class Shelf:
    """Attributes:
    thumbnails: Each bundled shader's name, and its picture once that is drawn.
    """

    def __init__(self, context: moderngl.Context, on_drawn: Callable[[], None]) -> None:
        self.thumbnails: dict[str, Picture | None] = dict.fromkeys(library.names())
        self.painter = Painter(on_drawn)
        self._textures: dict[str, PictureTexture] = defaultdict(lambda: PictureTexture(context))

    def draw(self, area: Rect, has_photo: bool) -> str | None:
        """Returns what was clicked: a shader's name, ``"material"``, or ``"photo"``."""
        if (done := self.painter.done) and isinstance(done[1], Picture):
            self.thumbnails[str(done[0])] = done[1]
        if waiting := next((name for name, picture in self.thumbnails.items() if picture is None), None):
            self.painter.request(waiting, partial(_thumbnail, waiting))
        imgui.set_cursor_screen_pos(area.start)
        flags = imgui.ChildFlags.ALWAYS_USE_WINDOW_PADDING
        imgui.begin_child("shelf", (area.width, area.height), flags)
        room = imgui.get_content_region_avail()[0]
        chosen = ("material" if has_photo else "photo") if _invitation(room, has_photo) else None
        imgui.dummy((0, px(6)))
        imgui.text_disabled("Or start from a bundled shader")
        columns = max(1, int((room + px(_GAP)) // px(_SMALLEST_CARD + _GAP)))
        side = (room + px(_GAP)) // columns - px(_GAP)
        for index, (name, picture) in enumerate(self.thumbnails.items()):
            if index % columns:
                imgui.same_line(spacing=px(_GAP))
            if _card(name, side, None if picture is None else self._textures[name].name(picture)):
                chosen = name
        imgui.end_child()
        return chosen


def _thumbnail(name: str) -> Picture:
    # For one small picture, torch is done before a kernel would have compiled.
    return plain(load(library.path(name)).render(width=_THUMBNAIL, samples=2, backend="torch"))


def _invitation(width: float, has_photo: bool) -> bool:
    (left, top), draw, height = (
        imgui.get_cursor_screen_pos(),
        imgui.get_window_draw_list(),
        px(_INVITATION_HEIGHT),
    )
    clicked = imgui.invisible_button("invitation", (width, height))
    box = (left, top), (left + width, top + height)
    draw.add_rect_filled(*box, theme.packed(theme.PANEL), px(8))
    draw.add_rect(
        *box, theme.packed(theme.ACCENT, 1.0 if imgui.is_item_hovered() else 0.45), px(8), thickness=px(1)
    )
    title, hint = "Drop a photograph here", "or click to choose one. Fit then writes a material for it."
    if has_photo:
        title, hint = "A new material", "Fit writes a shader of its own for your photograph."
    for text, scale, color, down in ((title, 1.5, theme.TEXT, -28), (hint, 1.0, theme.MUTED, 8)):
        imgui.push_font(None, scale * theme.FONT_SIZE)
        start = left + (width - imgui.calc_text_size(text)[0]) // 2, top + height // 2 + px(down)
        draw.add_text(start, theme.packed(color), text)
        imgui.pop_font()
    return clicked


def _card(name: str, side: float, texture: int | None) -> bool:
    (left, top), draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    clicked = imgui.invisible_button(f"card {name}", (side, side + px(26)))
    hovered, box = imgui.is_item_hovered(), ((left, top), (left + side, top + side))
    if texture is None:
        draw.add_rect_filled(*box, theme.packed(theme.PANEL), px(6))
    else:
        draw.add_image_rounded(texture, *box, (0, 0), (1, 1), imgui.COL32_WHITE, px(6))
    if hovered:
        draw.add_rect(*box, theme.packed(theme.ACCENT), px(6), thickness=px(2))
    draw.add_text(
        (left + px(2), top + side + px(4)), theme.packed(theme.TEXT if hovered else theme.MUTED), name
    )
    return clicked
