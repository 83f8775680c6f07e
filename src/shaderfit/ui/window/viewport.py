"""Where the picture lies in the window, as panning, zooming and tiling move it."""

from dataclasses import dataclass
from typing import NamedTuple

_ZOOM_LIMITS = 0.1, 200.0
_MARGIN = 0.97


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def start(self) -> tuple[float, float]:
        return self.left, self.top

    @property
    def end(self) -> tuple[float, float]:
        return self.left + self.width, self.top + self.height

    def within(self, other: Rect) -> Rect | None:
        """The part that lies inside ``other``, if any."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = map(min, self.end, other.end, strict=True)
        return Rect(left, top, right - left, bottom - top) if right > left and bottom > top else None

    def in_pixels(self, density: float) -> Rect:
        """From window units to the framebuffer's pixels."""
        left, top, width, height = (round(length * density) for length in self)
        return Rect(left, top, max(width, 1), max(height, 1))


@dataclass
class Viewport:
    """``x`` and ``y`` are the point of the picture, 0 to 1 from its top left, at the middle of the area."""

    zoom: float = 1.0
    x: float = 0.5
    y: float = 0.5
    tiled: bool = False

    def picture(self, area: Rect, aspect: float) -> Rect:
        """The picture, or the middle one of the nine. Whole units, so that tiles meet without a seam."""
        width = min(area.width, area.height * aspect) * _MARGIN * self.zoom / (3 if self.tiled else 1)
        width, height = max(1, round(width)), max(1, round(width / aspect))
        left = area.left + area.width / 2 - self.x * width
        return Rect(round(left), round(area.top + area.height / 2 - self.y * height), width, height)

    def tiles(self, area: Rect, aspect: float) -> list[Rect]:
        """Each copy of the picture that shows in the area."""
        left, top, width, height = self.picture(area, aspect)
        steps = (-1, 0, 1) if self.tiled else (0,)
        tiles = (Rect(left + i * width, top + j * height, width, height) for j in steps for i in steps)
        return [tile for tile in tiles if tile.within(area)]

    def pan(self, area: Rect, aspect: float, right: float, down: float) -> None:
        picture = self.picture(area, aspect)
        # The middle of the area stays on the picture, so that it cannot be lost.
        low, high = (-1, 2) if self.tiled else (0, 1)
        self.x = min(max(self.x - right / picture.width, low), high)
        self.y = min(max(self.y - down / picture.height, low), high)

    def zoom_about(self, area: Rect, aspect: float, factor: float, pointer: tuple[float, float]) -> None:
        """Zoom, keeping what is under the pointer there."""
        before = self.zoom
        self.zoom = min(max(before * factor, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1])
        drift = 1 - self.zoom / before
        right, down = pointer[0] - area.left - area.width / 2, pointer[1] - area.top - area.height / 2
        self.pan(area, aspect, drift * right, drift * down)

    def toggle_tiles(self) -> None:
        self.tiled = not self.tiled
        self.home()

    def home(self) -> None:
        self.zoom, self.x, self.y = 1.0, 0.5, 0.5
