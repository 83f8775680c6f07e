"""The picture: its views, and what the pointer does on it."""

from collections.abc import Callable, Hashable
from functools import partial

from slimgui import imgui

from ...core.errors import ShaderfitError
from ...export.lit import LIGHT
from ...io.images.thumbnails import Size, fitted_size
from ...shader import Shader
from ...shader.controls import component_labels
from .. import pictures
from ..photo import TOOLS, Photo
from ..pictures import Picture, Studio
from ..scene import Scene
from ..views import LIT, MARKING, VIEWS, obstacle
from ..workbench import Workbench
from . import theme
from .live import Live, Part
from .marker import Marker
from .system import Window
from .textures import Checkerboard, Painter, PictureTexture
from .theme import px
from .viewport import Rect, Viewport

_CHECKER = 20
# What torch draws has this many pixels along its longer side.
_COMPUTED_SIDE = 512
# A fit under its photograph's sun or flash has the photograph's pixels, up to these. More would lag a slider.
_SHADED_SIDE = 1024
# These do not show the flat material, so each has a zoom of its own and is never tiled.
_APART = ("Photo", "Sphere")


class Stage:
    """Draws the chosen view into an area of the window.

    Attributes:
        caption: A line about what is shown.
        scale: The values at the ends of the heat map, if one is shown.
        problem: Why the view cannot be drawn.
    """

    def __init__(self, window: Window, workbench: Workbench) -> None:
        self.view = "Split"
        self.light = LIGHT
        self.marker = Marker(window.context, workbench)
        self.caption = ""
        self.scale: tuple[float, float] | None = None
        self.problem: str | None = None
        self._workbench = workbench
        self._viewports = {name: Viewport() for name in (*_APART, "flat")}
        self._live, self._studio = Live(window.context), Studio()
        self._painters = {role: Painter(window.wake) for role in ("view", "target")}
        self._textures = {role: PictureTexture(window.context) for role in self._painters}
        self._checkerboard = Checkerboard(window.context)
        self._refused: tuple[object, str] | None = None
        self._split = 0.5
        self._drag: str | None = None

    @property
    def viewport(self) -> Viewport:
        return self._viewports[self.view if self.view in _APART else "flat"]

    @property
    def can_tile(self) -> bool:
        return self.view not in _APART

    @property
    def aspect(self) -> float:
        photo = self._workbench.state.photo
        if self.view == "Photo" and photo is not None:
            return photo.size[0] / photo.size[1]
        return 1.0 if self.view == "Sphere" else self._workbench.aspect

    @property
    def wants_frame(self) -> bool:
        return self._live.layers.has_work

    @property
    def finished(self) -> bool:
        """Whether what is shown is no draft."""
        return self._live.layers.finished and not any(painter.busy for painter in self._painters.values())

    def settle_view(self) -> bool:
        """Leave a view that is no longer available. Returns whether there is any."""
        usable = (
            view for view in (self.view, "Split", "Colour", "Photo") if not obstacle(view, self._workbench)
        )
        self.view = (view := next(usable, None)) or self.view
        return view is not None

    def home(self) -> None:
        for viewport in self._viewports.values():
            viewport.home()

    def finish(self) -> None:
        for painter in self._painters.values():
            painter.wait()

    def clear(self) -> None:
        """Begin a frame, in which it may not be drawn at all."""
        self.caption, self.scale, self.problem = "", None, None
        self._live.layers.forget_unused()

    def draw(self, area: Rect, touched: tuple[str, int] | None) -> None:
        hovered, draw = self._interact(area), imgui.get_window_draw_list()
        photo = self._workbench.state.photo
        scene = self._workbench.scene(self._screen_size(area), marking=self.view in MARKING)
        draw.push_clip_rect(area.start, area.end, True)
        for tile in self._tiles(area) if self.view != "Sphere" else ():
            squares = tile.width / px(_CHECKER), tile.height / px(_CHECKER)
            draw.add_image(self._checkerboard.name, tile.start, tile.end, (0, 0), squares)
        if photo is not None and self.view == "Photo":
            self.marker.draw(
                photo, self.viewport.picture(area, self.aspect), area, hovered, self._drag == "mark"
            )
            self.caption = TOOLS[self.marker.tool]
        elif photo is not None and self.view == "Split":
            self._draw_split(area, photo, scene)
        elif scene is None or self.view not in ("Difference", "Torch", "Parity", "Gradient"):
            self._draw_material(area, scene)
        elif photo is not None and self.view == "Difference":
            self._computed(area, (scene, photo), partial(pictures.difference, photo, scene, _COMPUTED_SIDE))
        elif self.view == "Gradient":
            self._draw_derivative(area, scene, touched)
        elif self.view == "Torch":
            self._computed(area, scene, partial(pictures.torch_copy, scene, self._computed_size))
        else:
            self._computed(area, scene, partial(pictures.parity, scene))
        if self.view in LIT:
            (x, y), radius = _disc(area)
            theme.sun((x + self.light[0] * radius, y - self.light[1] * radius))
        draw.pop_clip_rect()

    def _interact(self, area: Rect) -> bool:
        """The left button does what the view offers, or else pans, as the other two do."""
        imgui.set_cursor_screen_pos(area.start)
        flags = imgui.ButtonFlags
        buttons = flags.MOUSE_BUTTON_LEFT | flags.MOUSE_BUTTON_MIDDLE | flags.MOUSE_BUTTON_RIGHT
        imgui.invisible_button("stage", (area.width, area.height), buttons)
        io, aspect, hovered = imgui.get_io(), self.aspect, imgui.is_item_hovered()
        photo, frame = self._workbench.state.photo, self.viewport.picture(area, aspect)
        on_split = self.view == "Split" and abs(io.mouse_pos[0] - self._split_x(area)) < px(10)
        if not imgui.is_item_active():
            self._drag = None
        elif imgui.is_item_activated():
            self._drag = "pan"
            if imgui.is_mouse_down(imgui.MouseButton.LEFT):
                marks = self.view == "Photo" and photo is not None and self.marker.press(photo, frame)
                self._drag = (
                    "mark" if marks else "light" if self.view in LIT else "split" if on_split else "pan"
                )
        elif self._drag == "pan":
            self.viewport.pan(area, aspect, *io.mouse_delta)
        elif self._drag == "mark" and photo is not None:
            self.marker.drag(photo, frame)
        elif self._drag == "split":
            self._split = min(max((io.mouse_pos[0] - area.left) / area.width, 0.02), 0.98)
        if self._drag == "light":
            (x, y), radius = _disc(area)
            self.light = pictures.within_disc((io.mouse_pos[0] - x) / radius, (y - io.mouse_pos[1]) / radius)
        if hovered and on_split:
            imgui.set_mouse_cursor(imgui.MouseCursor.RESIZE_EW)
        if hovered and io.mouse_wheel:
            self.viewport.zoom_about(area, aspect, 1.2**io.mouse_wheel, io.mouse_pos)
        if self._drag == "pan" and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self.viewport.home()
        return hovered

    def _tiles(self, area: Rect) -> list[Rect]:
        return self.viewport.tiles(area, self.aspect)

    def _screen_size(self, area: Rect) -> Size:
        """What a shader with no target is told. Zooming and tiling leave it alone, and so the picture too."""
        picture = Viewport().picture(area, 1.0).in_pixels(imgui.get_io().display_framebuffer_scale[0])
        return round(picture.width), round(picture.height)

    @property
    def _computed_size(self) -> Size:
        return fitted_size(self._workbench.aspect, _COMPUTED_SIDE)

    def _split_x(self, area: Rect) -> float:
        return round(area.left + self._split * area.width)

    def _draw_split(self, area: Rect, photo: Photo, scene: Scene | None) -> None:
        x, draw = self._split_x(area), imgui.get_window_draw_list()
        draw.push_clip_rect(area.start, (x, area.end[1]), True)
        self._computed(area, photo, lambda: pictures.plain(photo.surface), "target")
        draw.pop_clip_rect()
        draw.push_clip_rect((x, area.top), area.end, True)
        self._draw_material(area, scene)
        draw.pop_clip_rect()
        if scene is not None:
            placed = scene.placement is not None or scene.lighting is not None
            self.caption = "Drag the line to compare"
            self.caption += ". The fit has the photograph's placement and lighting" * placed
        tiles = self._tiles(area)
        top = max(area.top, tiles[0].top) if tiles else area.top
        bottom = min(area.end[1], tiles[-1].end[1]) if tiles else area.end[1]
        draw.add_rect_filled((x - px(1), top), (x + px(1), bottom), theme.packed(theme.TEXT))
        draw.add_circle_filled((x, (top + bottom) / 2), px(7), theme.packed(theme.TEXT))
        theme.badge("Target", (x - px(8), top + px(8)), from_right=True)
        theme.badge("Render", (x + px(8), top + px(8)))

    def _draw_material(self, area: Rect, scene: Scene | None) -> None:
        view, light, size, draft = self.view, self.light, self._computed_size, self._workbench.draft
        if draft is not None and (scene is None or view == "Split"):
            self._computed(
                area, draft.elapsed, lambda: pictures.plain(draft.render(size[0]), "The best so far")
            )
        elif scene is None:
            self.caption = "Waiting for the first picture..."
            for tile in self._tiles(area):
                imgui.get_window_draw_list().add_rect_filled(tile.start, tile.end, theme.packed(theme.PANEL))
        elif view == "Split" and scene.is_shaded:
            size = fitted_size(self._workbench.aspect, min(max(scene.resolution), _SHADED_SIDE))
            self._computed(area, scene, lambda: pictures.plain(scene.as_photographed(size)))
        elif isinstance(scene.shader, Shader):
            self._draw_live(area, scene)
        else:
            caption = VIEWS[view].hint
            self._computed(
                area,
                (scene, light),
                lambda: pictures.plain(self._studio.draw(view, scene, size, light), caption),
            )

    def _draw_derivative(self, area: Rect, scene: Scene, touched: tuple[str, int] | None) -> None:
        params = scene.shader.params
        floats = [(name, i) for name, p in params.items() if p.kind == "float" for i in range(p.size)]
        if not floats:
            self.caption = "This shader has no float parameter to differentiate by"
            return
        name, index = touched if touched is not None and touched in floats else floats[0]
        label = name + component_labels(scene.shader, name)[index]
        self._computed(area, (scene, label), partial(pictures.derivative, scene, name, index, label))

    def _computed(self, area: Rect, key: Hashable, paint: Callable[[], Picture], role: str = "view") -> None:
        """Show the newest picture of this view, while a newer one may be on its way."""
        painter = self._painters[role]
        painter.request((self.view, key), paint)
        done, picture = painter.done or (None, "")
        if not isinstance(done, tuple) or done[0] != self.view:
            self.caption = "Computing..."
        elif isinstance(picture, Picture):
            self.caption, self.scale = picture.caption, picture.scale
            for tile in self._tiles(area):
                name = self._textures[role].name(picture, tile.width)
                imgui.get_window_draw_list().add_image(name, tile.start, tile.end)
        else:
            self.problem = picture

    def _draw_live(self, area: Rect, scene: Scene) -> None:
        if self._refused is not None and self._refused[0] is scene.shader:
            self.problem = self._refused[1]
            return
        density = imgui.get_io().display_framebuffer_scale[0]
        for tile in self._tiles(area):
            # Small tiles share one drawing of the whole picture.
            shown = tile if tile.width * tile.height < area.width * area.height else tile.within(area) or tile
            _, _, width, height = map(round, tile.in_pixels(density))
            part = Rect(shown.left - tile.left, shown.top - tile.top, *shown[2:]).in_pixels(density)
            try:
                texture = self._live.texture(self.view, scene, Part((width, height), part), self.light)
            except ShaderfitError as error:
                self._refused, self.problem = (scene.shader, str(error)), str(error)
                return
            imgui.get_window_draw_list().add_image(texture, shown.start, shown.end, (0, 1), (1, 0))
        self.caption = VIEWS[self.view].hint


def _disc(area: Rect) -> tuple[tuple[float, float], float]:
    """The centre and the radius of the light's range, which is the sphere before any zoom."""
    left, top, side, _ = Viewport().picture(area, 1.0)
    return (left + side / 2, top + side / 2), side / 2
