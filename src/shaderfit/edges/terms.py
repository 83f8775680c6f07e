"""What edges add to a picture: nothing but a gradient, or, with softness, their coverage too.

An edge that moves by d along one axis hands an area d × (sample spacing) from the colour after it to the
colour before it. Each axis takes a share of that, the squared cosine between it and the edge's normal, so
the two together give the boundary integral.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..core.view import View
from .crossing import Crossing, Edges
from .field import Field


def _gap(field: Field, crossing: Crossing) -> Tensor:
    gap = field.gap(crossing.x, crossing.y, (crossing.across, crossing.up))
    return torch.where(crossing.rate != 0, gap, 0.0)


def _swept(crossing: Crossing, gap: Tensor) -> Tensor:
    """(B, 2, N): zeros, with the gradient of the area that each of the two pixels gains."""
    return torch.cat([crossing.first_share, crossing.second_share], 1) * (gap - gap.detach())


def _deposit(image: Tensor, edges: Edges, jump: Tensor, areas: Tensor) -> Tensor:
    """Add each jump (B, C, 1, N) times its areas (B, 2, N) to the pixels either side."""
    pixels, amounts = edges.pixels.flatten(1).long(), (jump * areas[:, None]).flatten(2)
    return image.flatten(2).scatter_add(2, pixels[:, None].expand(amounts.shape), amounts).view(image.shape)


def with_edge_gradients(field: Field, view: View) -> Tensor:
    """The picture as GLSL draws it, with the gradient of its average over each pixel."""
    return add_edge_terms(field, view, field.shade(*view.positions(), "level"))


def add_edge_terms(field: Field, view: View, image: Tensor) -> Tensor:
    """Add zeros that carry the gradient of the moving edges."""
    edges = field.edges(view) if field.has_edges(moving=True) else None
    if edges is None:
        return image
    crossing = Crossing._make(edges.crossing.unbind(1))
    return _deposit(image, edges, edges.jump, _swept(crossing, _gap(field, crossing)))


def softened(field: Field, view: View, softness: float, edge_gradients: bool) -> Tensor:
    """The picture with every edge drawn as a linear ramp ``softness`` pixels wide.

    Up to a pixel, only the samples beside an edge change, by its coverage. Beyond, a box filter widens it.
    """
    view = replace(view, margin=max(0, math.ceil((softness - 1) / 2)))
    width = min(softness * view.samples, 1.0)
    # A ramp that can slip between samples would lose its gradient, so that one comes from the edge terms.
    thin = width < 1 and edge_gradients
    image = field.shade(*view.positions(), "hard")
    edges = field.edges(view) if field.has_edges(moving=False) else None
    if edges is not None:
        crossing = Crossing._make(edges.crossing.unbind(1))
        gap = _gap(field, crossing)
        before = field.shade(crossing.before_x[:, None], crossing.before_y[:, None], "hard")
        jump = before - field.shade(crossing.after_x[:, None], crossing.after_y[:, None], "hard")
        along = crossing.along - (gap.detach() if thin else gap) * crossing.rate
        lost = (0.5 - along / width).clamp(min=0) * crossing.first_cover
        gained = (0.5 - (1 - along) / width).relu() * crossing.second_cover
        areas = torch.cat([-lost, gained], 1)
        areas = areas + _swept(crossing, gap) if thin else areas
        image = _deposit(image, edges, torch.where(jump.isfinite(), jump, 0.0), areas)
    return _box_filter(image, softness, view.margin)


def _box_filter(image: Tensor, width: float, margin: int) -> Tensor:
    """Average over a square ``width`` pixels wide, and drop the margin."""
    for dim in (-1, -2) if margin else ():
        size = image.shape[dim] - 2 * margin
        weights = [min(1.0, width / 2 + 0.5 - abs(shift - margin)) / width for shift in range(2 * margin + 1)]
        total = image.narrow(dim, 0, size) * weights[0]
        for shift, weight in enumerate(weights[1:], 1):
            total = total.add(image.narrow(dim, shift, size), alpha=weight)
        image = total
    return image
