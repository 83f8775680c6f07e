"""The pixels that a fit uses, and no others. The fit reads these, and they are what its folder holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..core.errors import ShaderfitError
from ..fitting.corners import Frame, covered, straighten
from ..fitting.problem import Options
from ..fitting.reading import read_mask, read_target, resized_like
from ..fitting.target import Target
from ..io.images import Encoded
from ..io.images.encoded import focal_length
from ..io.images.raster import Raster, at_depth, white

_MASKED = (
    "A saved fit holds only the pixels that were fitted, so the rest of the picture was masked. "
    "To fit more of it, give the target again."
)
# Fewer missing pixels than this share come from a mask's soft outline, and are not worth a note.
_NOTABLE_SHARE = 0.02


@dataclass(frozen=True)
class Excerpt:
    """The rectangle around the crop or the corners, with no metadata, and flat where it is not ``used``."""

    maps: Mapping[str, Encoded]
    mask: Encoded | None
    frame: Frame
    used: NDArray[np.bool_]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, maps: Mapping[str, Encoded], mask: Encoded | None, options: Options) -> Excerpt:
        rasters = {key: picture.raster().upright() for key, picture in maps.items()}
        height, width = next(iter(rasters.values())).pixels.shape[:2]
        left, top, inside = region(options, width, height)
        box = np.s_[top : top + inside.shape[0], left : left + inside.shape[1]]
        weight, used, notes = None, inside, []
        if mask is not None:
            pixels = mask.raster().plain()
            weight = at_depth(read_mask(Encoded(pixels, mask.name), width, height).numpy(), pixels.dtype)[box]
            used = used & (weight[..., 0] > 0)
        kept = next((one.kept for one in maps.values() if one.kept is not None), None)
        if kept is not None and kept.shape == (height, width) and (missing := used & ~kept[box]).any():
            notes += [_MASKED] * bool(missing.sum() > _NOTABLE_SHARE * used.sum())
            weight = np.full((*used.shape, 1), 255, np.uint8) if weight is None else weight
            if not (used := used & ~missing).any():
                raise ShaderfitError(
                    "a saved fit holds only the pixels that were fitted; give the target again"
                )

        parts, shown = {}, used
        for key, raster in rasters.items():
            # A map of another size keeps it only if all of it is used.
            if raster.pixels.shape[:2] != (height, width) and shown.sum() < width * height:
                raster = _resized(raster, width, height, key)
            part = replace(raster, pixels=raster.pixels[box]) if used.size < width * height else raster
            pixels = _flat_outside(part.plain(convert=key == "color"), shown)
            if key == "color" and pixels.shape[2] == 4:
                pixels = np.where(pixels[..., 3:] == 0, pixels.dtype.type(0), pixels)
                shown = used if options.alpha == "match" else used & (pixels[..., 3] > 0)
            parts[key] = maps[key].stripped(pixels, focal_length(maps[key]) if options.corners else None)
        if weight is not None:
            within = weight * used[..., None]
            padded = np.where(inside[..., None], within, white(weight))
            mask = (mask or Encoded(weight, "mask")).stripped(padded)
        return cls(parts, mask, Frame(left, top, width, height), used, tuple(notes))

    def target(self, options: Options, device: torch.device) -> Target:
        target = read_target(self.maps, self.mask, device, options)
        if options.corners is None:
            return target
        return straighten(target, options.corners, next(iter(self.maps.values())).focal, self.frame)


def placed(pixels: NDArray[Any], frame: Frame, fill: Any = 0) -> NDArray[Any]:
    """An excerpt's pixels in a flat picture of the whole size."""
    rows, columns = pixels.shape[:2]
    margins = (frame.top, frame.height - frame.top - rows), (frame.left, frame.width - frame.left - columns)
    return np.pad(pixels, [*margins, (0, 0)][: pixels.ndim], constant_values=fill)


def region(options: Options, width: int, height: int) -> tuple[int, int, NDArray[np.bool_]]:
    """The left and top of a rectangle, and which of its pixels the crop or the corners take in."""
    if options.corners is not None:
        return covered(options.corners, (width, height))
    left, top, across, down = options.crop or (0, 0, width, height)
    if left + across > width or top + down > height:
        ends = f"{left + across}, {top + down}"
        raise ShaderfitError(f"the crop ends at {ends}, but the target is {width} × {height}")
    return left, top, np.ones((down, across), bool)


def _resized(raster: Raster, width: int, height: int, key: str) -> Raster:
    pixels = raster.plain(convert=False)
    planes = torch.from_numpy(Raster(pixels).to_rgba())[: pixels.shape[2]]
    return Raster(at_depth(resized_like(planes, width, height, f"{key} map").numpy(), pixels.dtype))


def _flat_outside(pixels: NDArray[Any], used: NDArray[np.bool_]) -> NDArray[Any]:
    """The mean of the rest changes neither a map's range nor what its pixels say of its kind."""
    if used.all() or not used.any():
        return pixels
    mean = pixels[used].mean(0, dtype=np.float64)
    return np.where(
        used[..., None], pixels, (mean if pixels.dtype.kind == "f" else mean.round()).astype(pixels.dtype)
    )
