"""A target, with the surface marked in it and what is in the way painted out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn.functional import interpolate

from ..core.errors import ShaderfitError
from ..fitting.corners import Corners, check_corners, homography, straightened_size
from ..fitting.problem import Options
from ..fitting.reading import named_maps, read_mask
from ..io.images import Encoded, as_image, snapshot
from ..io.images.encoded import focal_length
from ..io.images.thumbnails import Size, fitted_size, reduced
from ..io.record import title_of
from ..workflow.excerpt import Excerpt, region
from ..workflow.request import snapshots

Point = tuple[float, float]

TOOLS = {
    "Corners": "Drag the handles to the corners of a rectangle on the surface, to fit it as if face on",
    "Crop": "Drag a rectangle around the part to fit",
    "Paint out": "Paint over what a fit should ignore",
    "Restore": "Paint back what was painted out",
}
# A brush's radius, as a share of the photograph's longer side: the least, the first and the most.
BRUSH = 0.004, 0.03, 0.15
# Fits read the original. This copy is for the screen, where 24 megapixels would only cost time and memory.
_PREVIEW_SIDE = 2048
# Finer than a hand paints, and small enough to keep one for each step of undo.
_MASK_SIDE = 1024
# A smaller crop, in pixels, is a click that slipped.
_SMALLEST_CROP = 4
# The outline is divided this often each way, to be lined up with courses and joints.
_GUIDES = 4


@dataclass(frozen=True, eq=False)
class Photo:
    """It never changes: each method that marks it returns another. Points are pixels from the top left.

    Attributes:
        source, mask, crop, corners: As ``sf.fit`` takes them.
        preview: A reduced copy, ``(4, H, W)``.
        focal: What its EXIF says of the lens.
        files: Those that it was read from.
        folder: That of the saved fit that it came from.
    """

    source: dict[str, Encoded]
    size: Size
    preview: Tensor
    focal: float | None = None
    files: tuple[Path, ...] = ()
    folder: Path | None = None
    mask: Any = None
    crop: tuple[int, ...] | None = None
    corners: Corners | None = None

    @classmethod
    def read(cls, source: Any, folder: Path | None = None, mask: Any = None, **framing: Any) -> Photo:
        """Raises at once for a picture that cannot be read, or marks that do not lie in it."""
        maps, options = snapshots(named_maps(source)), Options.of(framing)
        mask = None if mask is None else snapshot(mask, "mask")
        image = as_image(first := next(iter(maps.values())))
        size, preview = (image.shape[2], image.shape[1]), reduced(image, _PREVIEW_SIDE)
        region(options, *size)
        files = tuple(picture.path for picture in (*maps.values(), mask) if picture and picture.path)
        photo = cls(
            maps, size, preview, focal_length(first), files, folder, mask, options.crop, options.corners
        )
        _ = photo.shown
        return photo

    @property
    def title(self) -> str | None:
        """What the user calls it: by its fit's folder, or else by its file."""
        path = next(iter(self.source.values())).path
        return title_of(self.folder) if self.folder else None if path is None else path.stem

    @property
    def marks(self) -> dict[str, Any]:
        """Keywords for ``sf.fit``."""
        return {"mask": self.mask, "crop": self.crop, "corners": self.corners}

    @property
    def is_marked(self) -> bool:
        return any(mark is not None for mark in self.marks.values())

    @cached_property
    def resolution(self) -> Size:
        """The size of what a fit sees."""
        if self.corners is not None:
            return straightened_size(self.corners, self.size, self.focal)
        return self.size if self.crop is None else (self.crop[2], self.crop[3])

    @cached_property
    def surface(self) -> Tensor:
        """What a fit sees, ``(4, H, W)`` with the mask as alpha, from the reduced copy."""
        rows, columns = self.preview.shape[1:]
        scale = np.array([columns, rows]) / self.size
        options = Options()
        if self.corners is not None:
            options = Options(corners=check_corners(np.array(self.corners) * scale))
        elif self.crop is not None:
            start, end = np.array(self.outline)[[0, 2]] * scale
            start, end = np.floor(start + 1e-6), np.minimum(np.ceil(end - 1e-6), (columns, rows))
            options = Options(crop=tuple(int(number) for number in (*start, *(end - start))))
        mask = None if self.shown is None else snapshot(self.shown, "mask")
        excerpt = Excerpt.of({"color": snapshot(self.preview, "target")}, mask, options)
        image = excerpt.target(options, torch.device("cpu")).rgba()
        size = fitted_size(self.resolution[0] / self.resolution[1], max(image.shape[1:]))
        # The copy has lost the lens's EXIF, and so may have come out in other proportions.
        return interpolate(image[None], size[::-1], mode="bilinear")[0]

    @cached_property
    def shown(self) -> Image.Image | None:
        """The mask as a grey picture to paint on, white where pixels count."""
        size = self._mask_size
        if self.mask is None or (
            isinstance(self.mask, Image.Image) and self.mask.mode == "L" and self.mask.size == size
        ):
            return self.mask
        weight = read_mask(self.mask, *size)
        return Image.fromarray((weight[0] / weight.max().clamp(min=1) * 255).round().byte().numpy())

    @property
    def outline(self) -> Corners:
        """The corners of the part to fit, clockwise from its top left."""
        if self.corners is not None:
            return self.corners
        left, top, width, height = self.crop or (0, 0, *self.size)
        return (left, top), (left + width, top), (left + width, top + height), (left, top + height)

    @property
    def guides(self) -> list[tuple[Point, Point]]:
        """Lines across the outline that are level or upright on the surface."""
        at, steps = self.at, [step / _GUIDES for step in range(1, _GUIDES)]
        return [(at(t, 0), at(t, 1)) for t in steps] + [(at(0, t), at(1, t)) for t in steps]

    def at(self, u: float, v: float) -> Point:
        """Where a point of the surface, from 0 to 1 each way, lies in the photograph."""
        x, y, w = (a * u + b * v + c for a, b, c in self._homography)
        return x / w, y / w

    def share(self, point: Point) -> Point:
        """From pixels to 0 to 1 each way."""
        return point[0] / self.size[0], point[1] / self.size[1]

    def with_corner(self, index: int, point: Point) -> Photo:
        """Unchanged, if no rectangle could look like that."""
        points = list(self.outline)
        points[index] = self._inside(point)
        try:
            moved = replace(self, corners=check_corners(np.round(points, 1)), crop=None)
            _ = moved.resolution
        except ShaderfitError:
            return self
        return moved

    def with_crop(self, first: Point, second: Point) -> Photo:
        """The rectangle between two opposite corners."""
        (left, top), (right, bottom) = np.sort(np.rint([self._inside(first), self._inside(second)]), 0)
        crop = int(left), int(top), int(right - left), int(bottom - top)
        return self if min(crop[2:]) < _SMALLEST_CROP else replace(self, crop=crop, corners=None)

    def painted(self, stroke: Sequence[Point], radius: float, *, hide: bool) -> Photo:
        """``radius`` is a share of the longer side."""
        mask = Image.new("L", self._mask_size, 255) if self.shown is None else self.shown.copy()
        scale, reach, ink = mask.width / self.size[0], radius * max(mask.size), 0 if hide else 255
        # Pillow puts a pixel's centre, not its corner, at whole coordinates.
        points = [(x * scale - 0.5, y * scale - 0.5) for x, y in stroke]
        draw = ImageDraw.Draw(mask)
        draw.line(points, ink, round(2 * reach))
        for point in points:
            draw.circle(point, reach, ink)
        return replace(self, mask=None if mask.getextrema()[0] == 255 else mask)

    def cleared(self, tool: str) -> Photo:
        """Without the marks of one of the ``TOOLS``."""
        framing = tool in ("Corners", "Crop")
        return replace(self, corners=None, crop=None) if framing else replace(self, mask=None)

    @cached_property
    def _homography(self) -> Any:
        return homography(np.array(self.outline, float)).tolist()

    @property
    def _mask_size(self) -> Size:
        return fitted_size(self.size[0] / self.size[1], min(max(self.size), _MASK_SIDE))

    def _inside(self, point: Point) -> Point:
        return min(max(point[0], 0), self.size[0]), min(max(point[1], 0), self.size[1])
