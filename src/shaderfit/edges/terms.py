"""What edges add to a picture: nothing but a gradient, or, with softness, their coverage too.

An edge that moves by d along one axis hands an area d × (sample spacing) from the colour after it to the colour
before it. Each axis takes the share ``facing`` of that, so the two together give the boundary integral.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..view import View
from .field import Field
from .search import Edges, find_edges


def shares(edges: Edges, view: View) -> Tensor:
    """(B, 2, N): the area that each of the two pixels gains for a unit rise of the gap."""
    area = -edges.crossing.facing / (edges.crossing.slope * view.samples)
    along = edges.along.clamp(0, 1)
    split: Tensor = torch.cat([1 - along, along], 1) * area * edges.inside
    return split


def _gap(field: Field, edges: Edges) -> Tensor:
    gap = field.gap(edges.crossing.x, edges.crossing.y, edges.direction.unbind(1))
    return torch.where(edges.crossing.facing > 0, gap, 0.0)


def _deposit(image: Tensor, deposits: list[tuple[Edges, Tensor, Tensor]]) -> Tensor:
    """Add each jump (B, C, 1, N) times its areas (B, 2, N) to the pixels either side."""
    if not deposits:
        return image
    pixels = torch.cat([edges.pixels.flatten(1) for edges, _, _ in deposits], 1)
    amounts = torch.cat([(jump * areas[:, None]).flatten(2) for _, jump, areas in deposits], 2)
    return image.flatten(2).scatter_add(2, pixels[:, None].expand(amounts.shape), amounts).view(image.shape)


def with_edge_gradients(field: Field, view: View) -> Tensor:
    """The picture as GLSL draws it, with the gradient of its average over each pixel."""
    image = field.shade(*view.positions(), "level")
    if not field.has_edges(moving=True):
        return image
    deposits = []
    for edges in find_edges(field, view):
        gap = _gap(field, edges)
        deposits.append((edges, edges.crossing.jump, shares(edges, view) * (gap - gap.detach())))
    return _deposit(image, deposits)


def softened(field: Field, view: View, softness: float, edge_gradients: bool) -> Tensor:
    """The picture with every edge drawn as a linear ramp ``softness`` pixels wide.

    Up to a pixel, only the samples beside an edge change, by its coverage. Beyond that, a box filter widens it.
    """
    view = replace(view, margin=max(0, math.ceil((softness - 1) / 2)))
    width = min(softness * view.samples, 1.0)
    image = field.shade(*view.positions(), "hard")
    deposits = []
    for edges in find_edges(field, view) if field.has_edges(moving=False) else []:
        crossing, gap = edges.crossing, _gap(field, edges)
        before = field.shade(crossing.before_x[:, None], crossing.before_y[:, None], "hard")
        after = field.shade(crossing.after_x[:, None], crossing.after_y[:, None], "hard")
        jump = torch.where(crossing.jump.isfinite() & (before - after).isfinite(), before - after, 0.0)
        # A ramp that can slip between samples would lose its gradient, so that one comes from the edge terms.
        thin = width < 1 and edge_gradients
        along = edges.along - (gap.detach() if thin else gap) / crossing.slope * view.samples
        covered = torch.cat([-(0.5 - along / width).relu(), (0.5 - (1 - along) / width).relu()], 1)
        areas = covered * _between_samples(edges, view) * crossing.facing / view.samples**2
        if thin:
            areas = areas + shares(edges, view) * (gap - gap.detach())
        deposits.append((edges, jump, areas))
    return _box_filter(_deposit(image, deposits), softness, view.margin)


def _between_samples(edges: Edges, view: View) -> Tensor:
    """Whether a crossing lies between two samples, not between a sample and the border."""
    low = 0.5 / view.samples - view.margin
    across, down = edges.direction.unbind(1)
    position = torch.where(across > 0, edges.crossing.x, edges.crossing.y)
    size = across * view.width - down * view.height
    between: Tensor = (position >= low) & (position <= size - low)
    return between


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
