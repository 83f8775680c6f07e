"""The widget's two pictures: the photograph with its tools, and the material in a chosen view."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import torch

from ...export.lit import LIGHT
from ...io.images.thumbnails import Size, fitted_size, reduced
from .. import pictures
from ..photo import BRUSH, TOOLS, Photo, Point
from ..pictures import Picture, Studio
from ..scene import Scene
from ..views import FOR_AUTHORS, LIT, MARKING, VIEWS, obstacle
from ..workbench import Workbench
from .parts import Act, button, line, menu
from .picture import PictureBox

# Narrower than this, a pane could not hold its controls.
_NARROWEST = 250
_VIEWS = [view for view in VIEWS if view not in ("Photo", *FOR_AUTHORS)]


class PhotoPane:
    def __init__(self, workbench: Workbench, side: int, act: Act, on_file: Callable[[Path], None]) -> None:
        self._workbench, self._side, self._shown = workbench, side, workbench.state.photo
        self._drawn = False
        self.canvas = PictureBox("target", lambda message: act(lambda: self._dragged(message)), on_file)
        self.canvas.placeholder = "Drop a photograph here, or click to choose one"
        self.tool = menu(list(TOOLS), "Corners", "What a drag on the photograph does", lambda: act(None), 100)
        self.brush = widgets.FloatSlider(
            BRUSH[1], min=BRUSH[0], max=BRUSH[2], step=BRUSH[0] / 2, readout=False, tooltip="The brush's size"
        )
        self.brush.layout = {"width": "auto", "flex": "1 1 60px"}
        widgets.dlink((self.brush, "value"), (self.canvas, "brush"))
        self.clear = button("Clear", "Remove this tool's marks", lambda: act(self._clear))
        self._tools = line(self.tool, self.clear, self.brush)
        self.widget = _pane(self.canvas, self._tools, side)

    def refresh(self) -> None:
        photo, canvas, tool = self._workbench.state.photo, self.canvas, self.tool.value
        self._tools.layout.visibility = "hidden" if photo is None else "visible"
        self.brush.layout.display = "none" if tool in ("Corners", "Crop") else None
        self.tool.tooltip = TOOLS[tool]
        with canvas.hold_sync():
            canvas.tool = "" if photo is None else tool
            if photo is self._shown and self._drawn:
                return
            self._shown, self._drawn = photo, True
            if photo is None:
                canvas.size, canvas.outline = (self._side, self._side), []
                canvas.show()
                return
            canvas.size = fitted_size(photo.size[0] / photo.size[1], self._side)
            canvas.outline = [photo.share(point) for point in photo.outline]
            canvas.guides = [list(map(photo.share, ends)) for ends in photo.guides if photo.corners]
            veils = [] if photo.shown is None else [pictures.veil(photo.shown)]
            canvas.show(pictures.plain(reduced(photo.preview, 2 * self._side)), *veils)

    def _clear(self) -> None:
        if (photo := self._workbench.state.photo) is not None:
            self._workbench.mark(photo.cleared(self.tool.value))

    def _dragged(self, message: dict[str, Any]) -> None:
        if (photo := self._workbench.state.photo) is None:
            return
        points = [(u * photo.size[0], v * photo.size[1]) for u, v in message["points"]]
        if message["kind"] == "corner":
            photo = photo.with_corner(message["index"], points[0])
        elif message["kind"] == "crop":
            photo = photo.with_crop(*points)
        else:
            photo = photo.painted(points, self.brush.value, hide=self.tool.value == "Paint out")
        self._workbench.mark(photo)


class ViewPane:
    """Attributes:
    caption: What the picture has to say.
    """

    def __init__(self, workbench: Workbench, side: int, act: Act, on_file: Callable[[Path], None]) -> None:
        self.caption = ""
        self._workbench, self._side, self._studio = workbench, side, Studio()
        self._light, self._split = LIGHT, 0.5
        self._shown: object = None
        self.canvas = PictureBox(
            "render", lambda message: act(lambda: self._dragged(message["point"])), on_file
        )
        self.view = menu(_VIEWS, "Colour", "", lambda: act(None), 120)
        self.tiled = widgets.ToggleButton(
            description="3 × 3", tooltip="Show how it tiles", layout={"width": "64px"}
        )
        self.tiled.observe(lambda _: act(None), "value")
        self.widget = _pane(self.canvas, line(self.view, self.tiled), side)

    def refresh(self) -> None:
        workbench, canvas, view = self._workbench, self.canvas, self.view.value
        self.tiled.disabled, self.view.tooltip = view in ("Sphere", "Split"), VIEWS[view].hint
        size, tiled = fitted_size(workbench.aspect, self._side), self.tiled.value and not self.tiled.disabled
        reason, draft = obstacle(view, workbench), workbench.draft
        scene = workbench.scene(size, marking=view in MARKING)
        subject = scene, workbench.state.photo, draft and draft.elapsed
        key = view, reason, subject, size, tiled, self._light, self._split
        if key == self._shown:
            return
        self._shown, self.caption = key, ""
        picture = None if reason else self._picture(view, size, scene)
        with canvas.hold_sync():
            canvas.placeholder = reason or "Waiting for the first picture..."
            canvas.size = (self._side, self._side) if view == "Sphere" else size
            canvas.tool = "" if picture is None else "Light" if view in LIT else "Split" * (view == "Split")
            x, y = self._light
            canvas.point = (self._split, 0.5) if view == "Split" else ((1 + x) / 2, (1 - y) / 2)
            canvas.show(*[] if picture is None else [pictures.tiled(picture) if tiled else picture])

    def _picture(self, view: str, size: Size, scene: Scene | None) -> Picture | None:
        draft, photo = self._workbench.draft, self._workbench.state.photo
        if draft is not None and (scene is None or view == "Split"):
            image = draft.render(size[0]).cpu()
        elif scene is None:
            return None
        elif view == "Difference" and photo is not None:
            picture = pictures.difference(photo, scene, self._side)
            self.caption = picture.caption
            return picture
        else:
            image = self._studio.draw(view, scene, size, self._light)
        return pictures.plain(self._beside(photo, image) if view == "Split" and photo else image)

    def _beside(self, photo: Photo, image: torch.Tensor) -> torch.Tensor:
        target = torch.nn.functional.adaptive_avg_pool2d(photo.surface, (image.shape[1], image.shape[2]))
        column = round(self._split * image.shape[2])
        return torch.cat([target[..., :column], image[..., column:]], -1)

    def _dragged(self, point: Point) -> None:
        if self.view.value == "Split":
            self._split = point[0]
        else:
            self._light = pictures.within_disc(2 * point[0] - 1, 1 - 2 * point[1])


def _pane(canvas: PictureBox, controls: Any, side: int) -> Any:
    controls.layout.margin = "0 6px"
    return widgets.VBox([canvas, controls], layout={"width": f"{max(side + 16, _NARROWEST)}px"})
