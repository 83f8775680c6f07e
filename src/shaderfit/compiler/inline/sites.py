"""The places in the text where a number, or the three of a colour, are written."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from .. import tree
from ..datatypes import VEC3, VEC4
from ..tokens import Source
from ..tree import Expression
from .dataflow import Dataflow

_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(\s[\s(]*)?")
_END_OF_MACRO = re.compile(r"[\s)]*(//.*|/\*.*)?")


@dataclass(eq=False)
class Site:
    """One literal with its sign. A macro's is used in several places, and so has several ``uses``.

    Attributes:
        uses: The literal, or the negation of it.
        wholes: Each use with the parentheses and conversions around it.
    """

    start: int
    end: int
    number: tree.Number
    value: float
    uses: list[Expression]
    wholes: list[Expression]


def whole(part: Expression, flow: Dataflow) -> Expression:
    """An expression with any parentheses and conversions to ``float`` around it."""
    while isinstance(parent := flow.parent(part), tree.Group) or (
        isinstance(parent, tree.Construct) and parent.type.name == "float"
    ):
        part = parent
    return part


def find_sites(source: Source, flow: Dataflow) -> list[Site]:
    """In the order of the text. Numbers that a host or a pasting macro supplies have no site."""
    found: dict[int, list[tree.Number]] = defaultdict(list)
    for part in flow.places:
        token = part.token
        is_written = token.source is source and source.text.startswith(token.text, token.offset)
        if isinstance(part, tree.Number) and token.kind == "number" and is_written:
            found[token.offset].append(part)
    return [_site(source, found[offset], flow) for offset in sorted(found)]


def _site(source: Source, numbers: list[tree.Number], flow: Dataflow) -> Site:
    first = numbers[0]
    start, value, uses = first.token.offset, float(first.value), list[Expression](numbers)
    signs = [
        parent
        for number in numbers
        if isinstance(parent := flow.parent(number), tree.Unary)
        and parent.token.source is source
        and source.text[parent.token.offset : start].rstrip(" ") == "-"
    ]
    if len(signs) == len(numbers):
        start, value, uses = signs[0].token.offset, 0.0 - value, list(signs)
    return Site(start, first.token.end, first, value, uses, [whole(use, flow) for use in uses])


def triples(source: Source, sites: list[Site], flow: Dataflow) -> list[tuple[Expression, list[Site]]]:
    """Each vector that starts with three literals, and each ``vec3`` of one, with their sites."""
    found = []
    for index, site in enumerate(sites):
        vectors = [flow.parent(part) for part in site.wholes]
        if not all(isinstance(v, tree.Construct) and v.type in (VEC3, VEC4) for v in vectors):
            continue
        vector = vectors[0]
        assert vector is not None
        count = 1 if vector.type is VEC3 and len(vector.operands) == 1 else 3
        run = sites[index : index + count]
        gaps = [source.text[a.end : b.start].strip() for a, b in pairwise(run)]
        # In ``vec3(GAIN)``, the macro may be used as a float elsewhere.
        is_direct = not macro_of(source, site.start, site.end)[1] or vector.token.use is not None
        in_order = all(
            v is not None
            and [part.wholes[use : use + 1] for part in run] == [[o] for o in v.operands[:count]]
            for use, v in enumerate(vectors)
        )
        if len(run) == count and in_order and is_direct and gaps == [","] * (count - 1):
            found.append((vector, run))
    return found


def macro_of(source: Source, start: int, end: int) -> tuple[str | None, bool]:
    """The macro in whose definition some text stands, and whether the text is all of its body."""
    first, last = source.line_span(source.line_of(start))
    heading = _DEFINE.match(source.text, first, start)
    if heading is None:
        return None, False
    before = source.text[heading.end() : start]
    opens = heading[2] is not None and re.fullmatch(r"(vec[34]\s*\(\s*)?", before) is not None
    return heading[1], opens and _END_OF_MACRO.fullmatch(source.text, end, last) is not None
