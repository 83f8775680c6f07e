"""Finds where edges pass between neighbouring samples."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ..core.host import peek, under_transform
from ..core.view import View
from .field import Edges, Field

# Between two samples the usual number of crossings is followed. So are more, up to the most, while those come
# to no more than one for each pair: a ray marcher's silhouette lies among dozens, where its steps multiply.
USUAL_CROSSINGS, MOST_CROSSINGS = 6, 48


def _on_host(tensor: Tensor) -> bool:
    """Whether numpy can read it, which compares and lists several times as fast."""
    return type(tensor) is Tensor and tensor.is_cpu and not under_transform()


def _compact(mask: Tensor) -> Tensor:
    """The indices (B, N) at which ``mask`` (B, M) holds, padded with -1."""
    if _on_host(mask):
        lists = [np.flatnonzero(row) for row in mask.numpy()]
        padded = np.full((len(lists), max(map(len, lists))), -1)
        for row, found in zip(padded, lists, strict=True):
            row[: len(found)] = found
        return torch.from_numpy(padded)
    counts = peek(mask.sum(1))
    size = mask.shape[1] if counts is None else int(counts.max())
    slots = torch.where(mask, mask.cumsum(1) - 1, size)
    every = torch.arange(mask.shape[1], device=mask.device).expand(mask.shape)
    return torch.full_like(slots[:, :1], -1).expand(-1, size + 1).scatter(1, slots, every)[:, :size]


def _differing_pairs(signatures: Tensor) -> Tensor:
    """(B, 2 * points): whether each lattice point differs from the one to its right, then from the one below.

    The lattice's outer ring only ends the pairs that lead out to it.
    """
    if not _on_host(signatures):
        across = pad(signatures[:, 1:-1, :-1] != signatures[:, 1:-1, 1:], (0, 1, 1, 1))
        down = pad(signatures[:, :-1, 1:-1] != signatures[:, 1:, 1:-1], (1, 1, 0, 1))
        return torch.cat([across, down], 1).flatten(1)
    count, rows, stride = signatures.shape
    flat = signatures.numpy().reshape(count, -1)
    differs = np.empty((count, 2, rows * stride), bool)
    for axis, step in enumerate((1, stride)):
        np.not_equal(flat[:, :-step], flat[:, step:], out=differs[:, axis, :-step])
    grid = differs.reshape(count, 2, rows, stride)
    grid[:, :, -1] = grid[:, :, :, -1] = grid[:, 0, 0] = grid[:, 1, :, 0] = False
    return torch.from_numpy(differs.reshape(count, -1))


def _bisections(crossed: int, dtype: torch.dtype) -> int:
    """How often to halve what is left of a pair. In a crowd, less often takes several crossings as one."""
    if crossed >= 2 * USUAL_CROSSINGS:
        return 4 if crossed < 6 * USUAL_CROSSINGS else 2
    # Across the last interval even a seam seems to jump a little, which `gradcheck` would see.
    return 24 if dtype == torch.float64 else 8


@torch.no_grad()
def find_edges(field: Field, view: View) -> list[Edges]:
    """The first crossing between each pair of neighbouring samples, then the second, and so on."""
    if torch.compiler.is_compiling():
        # How many there are depends on the values, so the graph has to break here.
        eager: list[Edges] = torch.compiler.disable(find_edges)(field, view)
        return eager
    signatures = field.signatures(view)
    pairs = _compact(_differing_pairs(signatures)).int()[:, None, None]
    state, travelled = pairs.expand(-1, 2, -1, -1), torch.zeros_like(pairs, dtype=view.dtype)
    found: list[Edges] = []
    while state.shape[3]:
        edges = field.cross(view, signatures, state, travelled, _bisections(len(found), view.dtype))
        found.append(edges)
        onward = _compact(edges.indices[:, 0, 0] >= 0)[:, None, None]
        extra = sum(more.jump.shape[3] for more in found[USUAL_CROSSINGS:])
        if len(found) == MOST_CROSSINGS or extra >= 2 * signatures.shape[1:].numel() or not onward.shape[3]:
            break
        places = onward.clamp(min=0)
        state = torch.where(onward < 0, -1, edges.indices[:, :2].gather(3, places.expand(-1, 2, -1, -1)))
        travelled = edges.crossing[:, -1:].gather(3, places)
    return found
