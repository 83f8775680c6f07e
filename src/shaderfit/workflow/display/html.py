"""A fit as HTML."""

from html import escape
from typing import TYPE_CHECKING

from torch import Tensor

from ...io.images.thumbnails import reduced
from ...shader.display import SIDE, block, figure, muted, value_tables

if TYPE_CHECKING:
    from ..result import Fit


def fit_html(fit: "Fit") -> str:
    target, image = reduced(fit.target, 2 * SIDE), reduced(fit.image, 2 * SIDE)
    pictures = (
        figure(target, "target"),
        figure(image, "fit"),
        figure(_difference(target, image), "difference"),
    )
    headline = f"<b>{escape(fit.shader.name)}</b>: {escape(fit.status)}, MSE {fit.mse:.3g}"
    notes = "".join(f"<div>{muted(note)}</div>" for note in fit.notes)
    return f"<div>{headline}{notes}{block(*pictures)}{value_tables(fit.shader.params, fit.params)}</div>"


def _difference(first: Tensor, second: Tensor) -> Tensor:
    return (first[:3] - second[:3]).abs() * first[3:].clamp(0, 1)
