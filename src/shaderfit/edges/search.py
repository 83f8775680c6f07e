"""Finds where edges pass between neighbouring samples, by the rule in ``crossing``.

There are two orders in which to visit the same spans. Tensors take all of them at once, level by level, since
each operation is a call. A kernel goes down to one crossing at a time, since that needs no memory.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..core.host import peek, points_in_a_call, under_transform
from ..core.view import View
from ..ir.discontinuities import DIRECTION
from ..ir.graph import Loop, Node, X, Y, const, input, load, select
from ..ir.records import Probe
from ..ir.rewrite import substitute
from .crossing import MOST_FORKS, Edges, Pair, Span, halvings

# What `next_crossing` reads, besides the groups `view` and `texels (signatures)`.
PAIR, RESUME = input("pair", 0, "int"), input("resume")


class Surveyed(Protocol):
    """What the search needs of a ``Field``."""

    def signatures(self, view: View) -> Tensor: ...

    def signature(self, x: Tensor, y: Tensor) -> Tensor: ...

    def probe(self, x: Tensor, y: Tensor, direction: Sequence[Tensor]) -> Probe: ...


def next_crossing(probe: Probe, signature: Node) -> tuple[Edges, Node]:
    """The first crossing of ``PAIR`` from ``RESUME`` on, and where to resume after it: 0 after the last.

    ``view`` holds ``View.numbers``, and then the number of halvings.
    """
    *view, depth = (input("view", index, "int") for index in range(7))
    pair = Pair(view, PAIR, RESUME)
    whole = pair.span(lambda point: load("(signatures)", 0, point, "int"))

    loop = Loop(whole.differs)
    count, onward = loop.carry(const(1)), loop.carry(const(0.0))
    span = Span._make(map(loop.carry, whole))
    x, y = pair.at(span.low + span.size * 0.5)
    first, second = span.halves(substitute([signature], {X: x, Y: y})[0])
    early = first.differs & (second.low > RESUME)
    half = [select(early, a, b) for a, b in zip(first, second, strict=True)]
    goes_on = (count < depth) & (first.forks <= MOST_FORKS)
    _, _, onward, *last = loop.close(
        [goes_on, count + 1, select(early & second.differs, second.low, onward), *half]
    )
    span = Span._make(last)
    return pair.measure(span, *_probe_ends(probe, pair, span)), onward


def _probe_ends(probe: Probe, pair: Pair, span: Span) -> list[Probe]:
    """In a loop of two turns, so that the shader is compiled once for both."""
    parts = [*probe[:5], *probe.color]
    loop = Loop(const(True))
    is_first, part = loop.carry(const(True)), loop.carry(span.low)
    # What each turn finds moves through two sets of variables, so the first turn's ends in the second set.
    latest = [loop.carry(const(0, node.type)) for node in 2 * parts][: len(parts)]
    found = substitute(parts, dict(zip((X, Y, *DIRECTION), (*pair.at(part), *pair.direction), strict=True)))
    results = loop.close([is_first, const(False), part + span.size, *found, *latest])[3:]
    return [Probe._make([*end[:5], end[5:]]) for end in (results[len(parts) :], results[: len(parts)])]


def walk_edges(
    signatures: Tensor, cross: Callable[[Tensor, Tensor], dict[str, Tensor]], like: Tensor
) -> Edges | None:
    """Call a kernel of ``next_crossing``, as ``cross(pairs, resume)``, until every pair is finished."""
    pairs = _differing_pairs(signatures)[:, None]
    resume, found = torch.zeros_like(pairs, dtype=like.dtype), []
    while pairs.shape[3]:
        outputs = cross(pairs, resume)
        found.append([outputs[name] for name in Edges._fields])
        places = _compact(outputs["onward"].flatten(1) > 0)[:, None, None]
        pairs = torch.where(places < 0, -1, pairs.gather(3, places.clamp(min=0)))
        resume = outputs["onward"].gather(3, places.clamp(min=0))
    return Edges._make(torch.cat(parts, 3) for parts in zip(*found, strict=True)) if found else None


@torch.no_grad()
def find_edges(field: Surveyed, view: View) -> Edges | None:
    """All the crossings at once. Every tensor here is (B, parts of a span, spans)."""
    if torch.compiler.is_compiling():
        # How many there are depends on the values, so the graph has to break here.
        eager: Edges | None = torch.compiler.disable(find_edges)(field, view)
        return eager
    signatures = field.signatures(view)
    numbers = _differing_pairs(signatures)
    sizes = torch.tensor(view.numbers, dtype=torch.int32, device=view.device).unbind()
    like = signatures.new_zeros((), dtype=view.dtype)
    pair = Pair(sizes, numbers, like)
    span = pair.span(lambda point: signatures.flatten(1)[:, None].gather(2, point.long()))
    remaining = halvings(view.dtype == torch.float64)
    while remaining and numbers.shape[2]:
        room = points_in_a_call(view.device) // numbers.numel()
        levels = next((count for count in (8, 4, 2) if 2**count <= room and count <= remaining), 1)
        remaining -= levels
        numbers, span = _with_edges(numbers, _subdivided(field, pair, span, levels))
        pair = Pair(sizes, numbers, like)
    if not numbers.shape[2]:
        return None
    both = field.probe(*pair.at(torch.cat([span.low, span.low + span.size], 1)), pair.direction)
    before, after = (
        Probe._make([*(part[:, end] for part in both[:5]), [channel[:, end] for channel in both.color]])
        for end in (slice(0, 1), slice(1, 2))
    )
    found = pair.measure(span, before, after)
    # Forward-mode tangents pass through no_grad, so they are dropped here.
    return Edges._make(torch.stack(torch.broadcast_tensors(*parts), 1).detach() for parts in found)


def _subdivided(field: Surveyed, pair: Pair, span: Span, levels: int) -> Span:
    """Several halvings for one run of the shader, which looks at every point that they might visit."""
    parts = torch.arange(1, 2**levels, dtype=span.low.dtype, device=span.low.device)[:, None] / 2**levels
    signatures = field.signature(*pair.at(span.low + span.size * parts))
    for step in (2**level for level in reversed(range(levels))):
        halves = span.halves(signatures[:, step - 1 :: 2 * step])
        span = Span._make(torch.stack(both, 2).flatten(1, 2) for both in zip(*halves, strict=True))
    return span


def _with_edges(numbers: Tensor, span: Span) -> tuple[Tensor, Span]:
    """The spans whose ends differ, in one row for each item, and their pairs' numbers."""
    places = _compact(span.differs.flatten(1))[:, None]
    index = places.clamp(min=0)
    span = Span._make(part.flatten(1)[:, None].gather(2, index) for part in span)
    numbers = torch.where(places < 0, -1, numbers.gather(2, index % numbers.shape[2]))
    return numbers, span._replace(after=torch.where(places < 0, span.before, span.after))


def _differing_pairs(signatures: Tensor) -> Tensor:
    """The numbers (B, 1, N) of the pairs whose two signatures differ."""
    flat, stride = signatures.flatten(1), signatures.shape[2]
    differs = [flat[:, :-stride] != flat[:, step : flat.shape[1] - stride + step] for step in (1, stride)]
    across, down = map(_compact, differs)
    # Padding stays negative.
    return torch.cat([2 * across, 2 * down + 1], 1).int()[:, None]


def _compact(mask: Tensor) -> Tensor:
    """The indices (B, N) at which ``mask`` (B, M) holds, padded with -1."""
    if type(mask) is Tensor and mask.is_cpu and not under_transform():
        # numpy lists them several times as fast.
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
