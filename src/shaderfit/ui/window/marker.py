"""The Photo view: dragging corners or a crop, and painting the mask."""

from itertools import pairwise, product

import moderngl
import numpy as np
from slimgui import imgui

from ...io.images.thumbnails import fitted_size
from .. import pictures
from ..photo import BRUSH, TOOLS, Photo, Point
from ..pictures import Picture
from ..workbench import Workbench
from . import theme
from .textures import PictureTexture
from .theme import px
from .viewport import Rect

_HANDLE, _GRAB = 6, 16
_LOUPE, _LOUPE_ZOOM = 132, 4
_INSET = 200
# Dear ImGui maps textures without perspective, so straightening takes this many patches each way.
_PATCHES = 12
_OUTSIDE = (0.42, 0.42, 0.42, 1.0)


class Marker:
    """Draws the photograph with its marks, and applies the chosen tool to what the pointer does."""

    def __init__(self, context: moderngl.Context, workbench: Workbench) -> None:
        self.tool = "Corners"
        self.brush = BRUSH[1]
        self._workbench = workbench
        self._textures = PictureTexture(context), PictureTexture(context)
        self._photo: tuple[object, Picture] | None = None
        self._veil: tuple[object, Picture] | None = None
        self._handle: int | None = None
        self._anchor: Point | None = None
        self._slip: Point = 0.0, 0.0

    @property
    def paints(self) -> bool:
        return self.tool in ("Paint out", "Restore")

    def resize_brush(self, factor: float) -> None:
        self.brush = min(max(self.brush * factor, BRUSH[0]), BRUSH[2])

    def toolbar(self, photo: Photo) -> None:
        for tool, hint in TOOLS.items():
            if theme.button(tool, hint, fill=theme.ACCENT if tool == self.tool else None):
                self.tool = tool
            imgui.same_line(spacing=px(14 if tool in ("Crop", "Restore") else 2))
        marked = photo.mask is not None if self.paints else bool(photo.corners or photo.crop)
        label, hint = (
            ("Clear mask", "Count every pixel") if self.paints else ("Whole picture", "Fit all of it")
        )
        if theme.button(f"{label}###clear", hint, enabled=marked):
            self._workbench.mark(photo.cleared(self.tool))
        if self.paints:
            imgui.same_line(spacing=px(14))
            width, (least, _, most) = min(px(150), imgui.get_content_region_avail()[0]), BRUSH
            imgui.set_next_item_width(width)
            with theme.track(float(np.log(self.brush / least) / np.log(most / least)), width):
                flags = imgui.SliderFlags.LOGARITHMIC | imgui.SliderFlags.NO_INPUT
                self.brush = imgui.slider_float("##brush", self.brush, least, most, "Brush size", flags)[1]
            theme.tooltip("Or press [ and ]")

    def press(self, photo: Photo, frame: Rect) -> bool:
        """The button has gone down. Returns whether the tool takes the drag."""
        self._handle, self._anchor = self._hovered(photo, frame), None
        pointer = _in_photo(photo, frame, imgui.get_io().mouse_pos)
        # A handle keeps its distance from the pointer, so that taking hold of it does not move it.
        corner = pointer if self._handle is None else photo.outline[self._handle]
        self._slip = corner[0] - pointer[0], corner[1] - pointer[1]
        if self.paints:
            self._anchor = pointer
            self._paint(photo, pointer)
        elif self.tool == "Crop":
            self._anchor = pointer if self._handle is None else photo.outline[self._handle - 2]
        return self._handle is not None or self._anchor is not None

    def drag(self, photo: Photo, frame: Rect) -> None:
        io = imgui.get_io()
        if not any(io.mouse_delta):
            return
        x, y = _in_photo(photo, frame, io.mouse_pos)
        point = x + self._slip[0], y + self._slip[1]
        if self.paints:
            self._paint(photo, point)
        elif self._anchor is not None:
            self._workbench.mark(photo.with_crop(self._anchor, point), "crop")
        elif self._handle is not None:
            self._workbench.mark(photo.with_corner(self._handle, point), "corner")

    def draw(self, photo: Photo, frame: Rect, area: Rect, hovered: bool, dragging: bool) -> None:
        draw, pointer = imgui.get_window_draw_list(), imgui.get_io().mouse_pos
        outline = [_on_screen(photo, frame, point) for point in photo.outline]
        texture, *veil = self._names(photo, frame.width)
        draw.add_image(texture, frame.start, frame.end, col=theme.packed(_OUTSIDE))
        _quad(texture, outline, [photo.share(point) for point in photo.outline])
        for name in veil:
            draw.add_image(name, frame.start, frame.end)
        if photo.corners is not None and not self.paints:
            for line in photo.guides:
                start, end = (_on_screen(photo, frame, point) for point in line)
                draw.add_line(start, end, theme.packed(theme.TEXT, 0.5), px(1))
        draw.add_polyline(outline, theme.packed(theme.BACKDROP, 0.6), imgui.DrawFlags.CLOSED, px(4))
        draw.add_polyline(outline, theme.packed(theme.ACCENT), imgui.DrawFlags.CLOSED, px(2))
        if self.paints:
            if hovered or dragging:
                radius = self.brush * max(frame.width, frame.height)
                draw.add_circle(pointer, radius, theme.packed(theme.BACKDROP), thickness=px(3))
                draw.add_circle(pointer, radius, theme.packed(theme.TEXT), thickness=px(1))
            return
        held = self._handle if dragging else self._hovered(photo, frame) if hovered else None
        for index, corner in enumerate(outline):
            radius = px(_HANDLE + 2 * (index == held))
            draw.add_circle_filled(corner, radius + px(2), theme.packed(theme.BACKDROP))
            draw.add_circle_filled(
                corner, radius, theme.packed(theme.TEXT if index == held else theme.ACCENT)
            )
        if held is not None:
            imgui.set_mouse_cursor(imgui.MouseCursor.HAND)
        if dragging and held is not None and self.tool == "Corners":
            self._loupe(photo, frame, area, photo.outline[held])
            if self._workbench.state.shader is None:
                return  # The panel shows the straightened picture.
            width, height = fitted_size(photo.resolution[0] / photo.resolution[1], int(px(_INSET)))
            left = (
                area.left + px(14)
                if pointer[0] > area.left + area.width / 2
                else area.end[0] - width - px(14)
            )
            self.draw_surface(photo, Rect(left, area.end[1] - height - px(14), width, height))

    def draw_surface(self, photo: Photo, place: Rect) -> None:
        """The marked part, straightened."""
        draw, steps = imgui.get_window_draw_list(), np.linspace(0, 1, _PATCHES + 1).tolist()
        nodes = {(u, v): photo.share(photo.at(u, v)) for u, v in product(steps, steps)}
        for name in self._names(photo):
            for (u, right), (v, bottom) in product(pairwise(steps), repeat=2):
                patch = (u, v), (right, v), (right, bottom), (u, bottom)
                corners = [(place.left + x * place.width, place.top + y * place.height) for x, y in patch]
                _quad(name, corners, [nodes[node] for node in patch])
        draw.add_rect(place.start, place.end, theme.packed(theme.FAINT), thickness=px(1))

    def _loupe(self, photo: Photo, frame: Rect, area: Rect, point: Point) -> None:
        """What lies under the handle, enlarged beside it."""
        draw, half, (x, y) = imgui.get_window_draw_list(), px(_LOUPE) / 2, _on_screen(photo, frame, point)
        x += 1.4 * half if x < area.left + area.width / 2 else -1.4 * half
        y += 1.4 * half if y < area.top + area.height / 2 else -1.4 * half
        (u, v), reach = photo.share(point), half / _LOUPE_ZOOM
        across, down = reach / frame.width, reach / frame.height
        box, region = (
            ((x - half, y - half), (x + half, y + half)),
            ((u - across, v - down), (u + across, v + down)),
        )
        draw.add_image_rounded(self._names(photo, frame.width)[0], *box, *region, imgui.COL32_WHITE, half)
        draw.add_circle((x, y), half, theme.packed(theme.TEXT), thickness=px(2))
        draw.add_line((x - half / 3, y), (x + half / 3, y), theme.packed(theme.ACCENT), px(1))
        draw.add_line((x, y - half / 3), (x, y + half / 3), theme.packed(theme.ACCENT), px(1))

    def _paint(self, photo: Photo, point: Point) -> None:
        stroke, self._anchor = [self._anchor or point, point], point
        self._workbench.mark(photo.painted(stroke, self.brush, hide=self.tool == "Paint out"), "stroke")

    def _hovered(self, photo: Photo, frame: Rect) -> int | None:
        corners = np.array([_on_screen(photo, frame, point) for point in photo.outline])
        distances = np.linalg.norm(corners - imgui.get_io().mouse_pos, axis=1)
        return int(distances.argmin()) if distances.min() < px(_GRAB) and not self.paints else None

    def _names(self, photo: Photo, width: float = 0.0) -> list[int]:
        """The textures of the photograph and, if there is a mask, of its veil."""
        if self._photo is None or self._photo[0] is not photo.preview:
            self._photo = photo.preview, pictures.plain(photo.preview)
        names = [self._textures[0].name(self._photo[1], width)]
        if photo.shown is not None:
            if self._veil is None or self._veil[0] is not photo.mask:
                self._veil = photo.mask, pictures.veil(photo.shown)
            names.append(self._textures[1].name(self._veil[1]))
        return names


def _quad(texture: int, corners: list[Point], uvs: list[Point]) -> None:
    (a, b, c, d), (s, t, u, v) = corners, uvs
    imgui.get_window_draw_list().add_image_quad(texture, a, b, c, d, s, t, u, v)


def _on_screen(photo: Photo, frame: Rect, point: Point) -> Point:
    u, v = photo.share(point)
    return frame.left + u * frame.width, frame.top + v * frame.height


def _in_photo(photo: Photo, frame: Rect, pointer: Point) -> Point:
    u, v = (pointer[0] - frame.left) / frame.width, (pointer[1] - frame.top) / frame.height
    return u * photo.size[0], v * photo.size[1]
