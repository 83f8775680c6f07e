"""The picture: its views, and panning and zooming it."""

import time
from collections.abc import Callable, Hashable
from functools import partial

from slimgui import imgui
from torch import Tensor

from ...core.errors import ShaderfitError
from ...export.controls import component_labels
from ...io.images.thumbnails import Size, fitted_size
from ...shader import Shader
from ..workbench import Workbench
from . import pictures, theme
from .pictures import Painter, Picture
from .system import Window
from .textures import Checkerboard, LiveCanvas, PictureTexture, Scene
from .theme import px
from .viewport import Rect, Viewport

VIEWS = {
    "GL": "The shader as OpenGL draws it",
    "Torch": "The differentiable copy",
    "Difference": "Where GL and torch differ",
    "Target": "The image to fit",
    "Split": "The target on the left and the render on the right",
    "Gradient": "How each pixel changes with the parameter that was last clicked",
}
_CHECKER = 20
# While values move, one sample a pixel keeps the frames quick. Once they rest, it is four.
_REST_SECONDS = 0.3


class Stage:
    """Draws the chosen view into an area of the window.

    Attributes:
        caption: A line about what is shown.
        limit: The value at the ends of the heat map, if one is shown.
        problem: Why the view cannot be drawn.
    """

    def __init__(self, window: Window, workbench: Workbench) -> None:
        self.view = "GL" if workbench.target is None else "Split"
        self.viewport = Viewport()
        self.caption = ""
        self.limit: float | None = None
        self.problem: str | None = None
        self._workbench = workbench
        self._canvas = LiveCanvas(window.context)
        self._painter = Painter(window.wake)
        self._computed = PictureTexture(window.context)
        self._target = PictureTexture(window.context)
        self._checkerboard = Checkerboard(window.context)
        self._target_picture: tuple[Tensor, Picture] | None = None
        self._drawn: tuple[Hashable, float] = None, 0.0
        self._refused: tuple[Shader, str] | None = None
        self._rough = False
        self._split = 0.5
        self._moving_split = False

    @property
    def wants_frame(self) -> bool:
        """Whether the picture has come to rest, and should be drawn again with smooth edges."""
        return self._rough and time.monotonic() > self._drawn[1] + _REST_SECONDS

    def obstacle(self, view: str) -> str | None:
        """Why a view is not available."""
        if view in ("GL", "Difference") and not isinstance(self._workbench.shader, Shader):
            return "A shader written in torch has no GLSL to run"
        if view in ("Target", "Split") and self._workbench.target is None:
            return "Drop an image on the window first"
        return None

    def finish(self) -> None:
        self._painter.wait()

    def draw(self, area: Rect, touched: tuple[str, int] | None) -> None:
        if self.obstacle(self.view):
            self.view = "Torch" if self.obstacle("GL") else "GL"
        self.caption, self.limit, self.problem, self._rough = "", None, None, False
        self._interact(area)
        draw = imgui.get_window_draw_list()
        draw.push_clip_rect(area.start, area.end, True)
        for tile in self.viewport.tiles(area, self._workbench.aspect):
            squares = tile.width / px(_CHECKER), tile.height / px(_CHECKER)
            draw.add_image(self._checkerboard.name, tile.start, tile.end, (0, 0), squares)
        if self.view == "Split":
            self._draw_split(area)
        elif self.view == "Target":
            self._draw_target(area)
        elif self.view == "GL":
            self._draw_gl(area)
        elif self.view == "Gradient":
            self._draw_derivative(area, touched)
        else:
            paint = pictures.rendered if self.view == "Torch" else pictures.difference
            self._draw_computed(area, self.view, paint)
        draw.pop_clip_rect()
        self._canvas.forget_unused()

    def _interact(self, area: Rect) -> None:
        imgui.set_cursor_screen_pos(area.start)
        buttons = imgui.ButtonFlags.MOUSE_BUTTON_LEFT | imgui.ButtonFlags.MOUSE_BUTTON_MIDDLE
        imgui.invisible_button("stage", (area.width, area.height), buttons)
        io, aspect, hovered = imgui.get_io(), self._workbench.aspect, imgui.is_item_hovered()
        on_split = self.view == "Split" and abs(io.mouse_pos[0] - self._split_x(area)) < px(10)
        if imgui.is_item_activated():
            self._moving_split = on_split
        elif imgui.is_item_active() and self._moving_split:
            self._split = min(max((io.mouse_pos[0] - area.left) / area.width, 0.02), 0.98)
        elif imgui.is_item_active():
            self.viewport.pan(area, aspect, *io.mouse_delta)
        if hovered and on_split:
            imgui.set_mouse_cursor(imgui.MouseCursor.RESIZE_EW)
        if hovered and io.mouse_wheel:
            self.viewport.zoom_about(area, aspect, 1.2**io.mouse_wheel, io.mouse_pos)
        if hovered and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self.viewport.home()

    def _resolution(self, area: Rect) -> Size:
        """The size that the shader is told. Zooming and tiling leave it alone, and so the picture too."""
        density = imgui.get_io().display_framebuffer_scale[0]
        picture = Viewport().picture(area, self._workbench.aspect).in_pixels(density)
        return self._workbench.resolution or (round(picture.width), round(picture.height))

    def _split_x(self, area: Rect) -> float:
        return round(area.left + self._split * area.width)

    def _draw_split(self, area: Rect) -> None:
        workbench, x, draw = self._workbench, self._split_x(area), imgui.get_window_draw_list()
        draw.push_clip_rect(area.start, (x, area.end[1]), True)
        self._draw_target(area)
        draw.pop_clip_rect()
        draw.push_clip_rect((x, area.top), area.end, True)
        if (placed := workbench.placed_picture()) is not None:
            width = fitted_size(workbench.aspect, pictures.SIDE)[0]
            self._draw_computed(area, "placed", lambda *_: pictures.plain(placed(width)))
            self.caption = "The target beside the fit, with its placement and lighting"
        elif self.obstacle("GL"):
            self._draw_computed(area, "Torch", pictures.rendered)
        else:
            self._draw_gl(area)
            self.caption = "Drag the line to compare"
        draw.pop_clip_rect()
        tiles = self.viewport.tiles(area, workbench.aspect)
        top = max(area.top, tiles[0].top) if tiles else area.top
        bottom = min(area.end[1], tiles[-1].end[1]) if tiles else area.end[1]
        draw.add_rect_filled((x - px(1), top), (x + px(1), bottom), theme.packed(theme.TEXT))
        draw.add_circle_filled((x, (top + bottom) / 2), px(7), theme.packed(theme.TEXT))
        theme.badge("Target", (x - px(8), top + px(8)), from_right=True)
        theme.badge("Render", (x + px(8), top + px(8)))

    def _draw_target(self, area: Rect) -> None:
        target = self._workbench.target
        assert target is not None
        if self._target_picture is None or self._target_picture[0] is not target:
            self._target_picture = target, pictures.plain(target)
        self.caption = f"{self._workbench.target_name}, {target.shape[-1]} × {target.shape[-2]}"
        self._tile(area, self._target, self._target_picture[1])

    def _draw_derivative(self, area: Rect, touched: tuple[str, int] | None) -> None:
        params = self._workbench.shader.params
        floats = [(name, i) for name, p in params.items() if p.kind == "float" for i in range(p.size)]
        if not floats:
            self.caption = "This shader has no float parameter to differentiate by"
            return
        name, index = touched if touched is not None and touched in floats else floats[0]
        label = name + component_labels(self._workbench.shader, name)[index]
        self._draw_computed(
            area, label + "'", partial(pictures.derivative, name=name, index=index, label=label)
        )

    def _draw_computed(self, area: Rect, kind: str, paint: Callable[..., Picture]) -> None:
        """Show the newest picture of this kind, while a newer one may be on its way."""
        workbench = self._workbench
        key = kind, workbench.revision, (resolution := self._resolution(area))
        self._painter.request(key, partial(paint, workbench.shader, workbench.values, resolution))
        done, picture = self._painter.done or (None, "")
        if isinstance(picture, Picture):
            self._tile(area, self._computed, picture)
        if not isinstance(done, tuple) or done[0] != kind:
            self.caption = "Computing..."
        elif isinstance(picture, Picture):
            self.caption, self.limit = picture.caption, picture.limit
        else:
            self.problem = picture

    def _tile(self, area: Rect, texture: PictureTexture, picture: Picture) -> None:
        for tile in self.viewport.tiles(area, self._workbench.aspect):
            imgui.get_window_draw_list().add_image(texture.name(picture, tile.width), tile.start, tile.end)

    def _draw_gl(self, area: Rect) -> None:
        workbench, density = self._workbench, imgui.get_io().display_framebuffer_scale[0]
        shader, revision, values = workbench.shader, workbench.revision, workbench.values
        assert isinstance(shader, Shader)
        if self._refused is not None and self._refused[0] is shader:
            self.problem = self._refused[1]
            return
        tiles = self.viewport.tiles(area, workbench.aspect)
        if (state := (revision, area, *tiles)) != self._drawn[0]:
            self._drawn = state, time.monotonic()
        self._rough = time.monotonic() <= self._drawn[1] + _REST_SECONDS
        scene = Scene(revision, shader, values, self._resolution(area))
        for tile in tiles:
            # Small tiles share one drawing of the whole picture.
            shown = tile if tile.width * tile.height < area.width * area.height else tile.within(area) or tile
            whole = Rect(0, 0, tile.width, tile.height).in_pixels(density)
            part = Rect(shown.left - tile.left, shown.top - tile.top, *shown[2:]).in_pixels(density)
            try:
                texture = self._canvas.part(scene, whole, part, 1 if self._rough else 2)
            except ShaderfitError as error:
                self._refused, self.problem = (shader, str(error)), str(error)
                return
            imgui.get_window_draw_list().add_image(texture, shown.start, shown.end, (0, 1), (1, 0))
            self.caption = f"OpenGL at {whole.width} × {whole.height}"
