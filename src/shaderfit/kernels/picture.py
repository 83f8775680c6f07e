"""A whole picture, or its error against a target, made band by band so that memory stays bounded."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ..core.host import has_tangent, under_transform
from ..core.view import View
from ..edges.field import Comparison, Field
from ..edges.terms import softened, with_edge_gradients
from .values import Values

__all__ = ["Comparison", "Style", "bands_of", "draw", "mse"]

# Samples in a band, over the whole batch.
_BAND = {"cpu": 1 << 20, "gpu": 1 << 24}
# Past this many bands, each is recomputed on the way back, in place of keeping its tape.
_TAPED_BANDS = 4


class Style(NamedTuple):
    """How to draw, and what is known of the values drawn."""

    softness: float
    edge_gradients: bool
    items: int
    taped: bool  # Plain reverse mode is recording.

    @classmethod
    def of(cls, values: Values, softness: float, edge_gradients: bool) -> Style:
        differentiated = values.is_differentiated()
        taped = differentiated and not under_transform() and not any(map(has_tangent, values.tensors()))
        return cls(softness, bool(edge_gradients) and differentiated, values.count, taped)


def _band(field: Field, view: View, style: Style) -> Tensor:
    if style.items and style.softness:
        return softened(field, view, style.softness, style.edge_gradients)
    if style.items and style.edge_gradients:
        return with_edge_gradients(field, view)
    return field.shade(*view.positions())


def bands_of(view: View, items: int) -> list[View]:
    if torch.compiler.is_compiling():
        return [view]
    return view.bands(_BAND["cpu" if view.device.type == "cpu" else "gpu"] // max(items, 1))


def _each(function: Callable[[View], Tensor], bands: list[View], style: Style) -> list[Tensor]:
    if style.taped and len(bands) > _TAPED_BANDS:
        return [checkpoint(function, band, use_reentrant=False, preserve_rng_state=False) for band in bands]
    return [function(band) for band in bands]


def _whole_batch(result: Tensor, style: Style) -> Tensor:
    """A shader need not read all that is batched."""
    return result if len(result) != 1 or style.items == 1 else result.expand(style.items, *result.shape[1:])


def draw(field: Field, view: View, style: Style) -> Tensor:
    """The picture, (B, C, H, W)."""
    bands = bands_of(view, style.items)

    def plain() -> Tensor:
        parts = _each(lambda band: _band(field, band, style), bands, style)
        return parts[0] if len(parts) == 1 else torch.cat(parts, 2)

    fused = (
        field.fused_picture(bands, style.edge_gradients, plain)
        if style.items and not style.softness
        else None
    )
    return _whole_batch(plain() if fused is None else fused, style)


def _clipped(image: Tensor) -> Tensor:
    return image.nan_to_num(0.0).clamp(0.0, 1.0)


def mse(field: Field, view: View, style: Style, comparison: Comparison) -> Tensor:
    """The weighted mean of the squared error against (B, 3, H, W), as (B,)."""
    target, weight, clip = comparison
    bands = bands_of(view, style.items)

    def error_of(band: View) -> Tensor:
        image = draw(field, band, style) if torch.compiler.is_compiling() else _band(field, band, style)
        image, rows = image[:, :3], target[:, :, band.top : band.bottom]
        squares = (_clipped(image) - _clipped(rows) if clip else image - rows).square()
        return (squares if weight is None else squares * weight[:, :, band.top : band.bottom]).sum((1, 2, 3))

    def plain() -> Tensor:
        parts = _each(error_of, bands, style)
        total = parts[0] if len(parts) == 1 else torch.stack(parts).sum(0)
        return total / (3 * (view.width * view.height if weight is None else weight.sum((1, 2, 3))))

    fused = None
    if style.items and not style.softness:
        fused = field.fused_mse(bands, style.edge_gradients, plain, comparison)
    return _whole_batch(plain() if fused is None else fused, style)
