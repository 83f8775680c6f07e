"""Finds where edges pass between neighbouring samples."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..host import peek, under_transform
from ..view import View
from .field import Crossing, Field

# The most crossings followed between one pair of samples.
MOST_CROSSINGS = 6


class Edges(NamedTuple):
    """N crossings for each of B items; an item that has fewer is padded with some whose ``facing`` is 0.

    Attributes:
        crossing: Each value is (B, 1, N), and ``jump`` is (B, C, 1, N).
        direction: (B, 2, 1, N): the unit vector from the first sample of the pair to the second.
        pixels: (B, 2, N): the pixels of the two samples, as ``row * columns + column`` in the view.
        inside: (B, 2, N): 0 for a sample in another band, else 1.
        along: (B, 1, N): how far the crossing is from the first sample, in samples.
    """

    crossing: Crossing
    direction: Tensor
    pixels: Tensor
    inside: Tensor
    along: Tensor


def _compact(mask: Tensor) -> tuple[Tensor, Tensor | None]:
    """The indices (B, N) at which ``mask`` (B, M) holds, and which of them are not padding, if any is."""
    if len(mask) == 1 and mask.device.type == "cpu" and not under_transform():
        return torch.from_numpy(np.flatnonzero(mask.numpy()))[None], None
    counts = peek(mask.sum(1))
    size = mask.shape[1] if counts is None else int(counts.max())
    slots = torch.where(mask, mask.cumsum(1) - 1, size)
    every = torch.arange(mask.shape[1], device=mask.device).expand(mask.shape)
    indices = torch.zeros_like(slots[:, :1]).expand(-1, size + 1).scatter(1, slots, every)[:, :size]
    return indices, every[:, :size] < mask.sum(1, keepdim=True)


def _take(values: Tensor, indices: Tensor) -> Tensor:
    """Pick (B, N) ``indices`` along the last dimension of (B, ..., M) ``values``."""
    shape = (len(indices), *[1] * (values.dim() - 2), indices.shape[1])
    return values.gather(-1, indices.view(shape).expand(*values.shape[:-1], -1))


def _differing_pairs(signatures: Tensor) -> Tensor:
    """(B, 2 * M): whether each lattice point differs from the one to its right, then from the one below."""
    stride = signatures.shape[2]
    flat = signatures.flatten(1)
    tail = torch.zeros_like(flat[:, :stride], dtype=torch.bool)
    parts = (flat[:, :-1] != flat[:, 1:], tail[:, :1], flat[:, :-stride] != flat[:, stride:], tail)
    differs = torch.cat(parts, 1).view(len(flat), 2, *signatures.shape[1:])
    # The lattice's outer ring only ends the pairs that lead out to it.
    differs[:, 0, :, -1] = differs[:, 0, 0] = differs[:, 0, -1] = False
    differs[:, 1, :, 0] = differs[:, 1, :, -1] = False
    return differs.flatten(1)


@torch.no_grad()
def find_edges(field: Field, view: View) -> list[Edges]:
    """The first crossing between each pair of neighbouring samples, then the second, and so on."""
    x, y = view.lattice()
    signatures = field.signature(x.view(1, 1, -1), y.view(1, -1, 1))
    pairs, real = _compact(_differing_pairs(signatures))
    points, stride = len(x) * len(y), len(x)
    down = (pairs >= points).long()
    first = pairs - down * points
    row = first // stride
    column = first - row * stride
    rows, columns = torch.stack([row, row + down], 1), torch.stack([column, column + 1 - down], 1)
    xs, ys = x[columns], y[rows]
    downward = down.to(x.dtype)
    way = torch.stack([xs[:, 0], ys[:, 0], xs[:, 1], ys[:, 1], 1 - downward, -downward], 1)[:, :, None]
    ends = signatures.flatten(1).gather(1, (rows * stride + columns).flatten(1)).view(rows.shape)
    signature, last = ends[:, :1], ends[:, 1:]

    def pixels_of(count: int, samples: int) -> Tensor:
        return ((torch.arange(samples, device=x.device) - 1) // view.samples).clamp(0, count - 1)

    pixels = (pixels_of(view.rows, len(y)) * view.columns)[rows] + pixels_of(view.columns, len(x))[columns]
    kept = torch.ones_like(y)
    kept[0], kept[-1] = view.top == 0, view.bottom == view.height
    inside, origin = kept[rows], way[:, :2]

    found: list[Edges] = []
    while way.shape[-1] and len(found) < MOST_CROSSINGS:
        crossing = field.cross(way, signature)
        more = crossing.signature != last
        if real is not None:
            crossing = crossing._replace(facing=crossing.facing * real[:, None])
            more = more & real[:, None]
        along = ((crossing.x - origin[:, 0]) + (origin[:, 1] - crossing.y)) * view.samples
        found.append(Edges(crossing, way[:, 4:], pixels, inside, along))
        indices, real = _compact(more[:, 0])
        onward = torch.cat([crossing.after_x[:, None], crossing.after_y[:, None], way[:, 2:]], 1)
        way, signature, last, pixels, inside, origin = (
            _take(values, indices) for values in (onward, crossing.signature, last, pixels, inside, origin)
        )
    return found
