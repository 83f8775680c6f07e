"""A fit as HTML."""

from html import escape

from torch import Tensor

from ...io.images.thumbnails import reduced
from ...shader.display import SIDE, block, figure, muted, value_tables
from ..finding import Finding


def fit_html(fit: Finding) -> str:
    image = reduced(fit.pictures.image, 2 * SIDE).cpu()
    pictures = [figure(image, "fit")]
    if fit.request.maps:
        target = reduced(fit.target.rgba(), 2 * SIDE).cpu()
        pictures = [figure(target, "target"), *pictures, figure(_difference(target, image), "difference")]
    fit.examine()
    values = {name: value for name, value in fit.solution.params.items() if fit.is_reported(name)}
    headline = (
        f"<b>{escape(fit.solution.shader.name)}</b>: {escape(fit.figures.status)}, MSE {fit.figures.mse:.3g}"
    )
    notes = "".join(f"<div>{muted(note)}</div>" for note in fit.notes)
    return f"<div>{headline}{notes}{block(*pictures)}{value_tables(fit.solution.shader.params, values)}</div>"


def _difference(first: Tensor, second: Tensor) -> Tensor:
    return (first[:3] - second[:3]).abs() * first[3:].clamp(0, 1)
