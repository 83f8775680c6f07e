"""A heap of stones so small that a sketch of them would pass for noise."""

from dataclasses import replace

from .outlines import Shapes, measure_shapes
from .picture import Photo, Picture

# They are under this many pixels across at the working size.
_WIDEST = 16.0


def gravel_of(picture: Picture) -> Shapes | None:
    """Measured in the photograph's own pixels, if its kind is heaped and its stones are that small."""
    if picture.kind is None or not picture.kind.is_heaped:
        return None
    found = _measured(Photo(picture.even, picture.photo.weight), picture)
    if picture.large is not None and (found is None or found.width < _WIDEST):
        found = _measured(picture.large, picture)
    return found if found and found.width < _WIDEST else None


def _measured(photo: Photo, picture: Picture) -> Shapes | None:
    """In as much of its middle as the picture has pixels, with the width at the working size."""
    rows, columns = photo.color.shape[1:]
    top, left = (rows - picture.rows) // 2, (columns - picture.columns) // 2
    part = ..., slice(top, top + picture.rows), slice(left, left + picture.columns)
    found = measure_shapes(photo.color[part].cpu().numpy(), photo.shown[part].cpu().numpy())
    return found and replace(found, width=found.width * picture.rows / rows)
