"""The comments around a uniform: its hints, its ``///`` description and a default written ``// = 0.5``."""

import re
from bisect import bisect_left
from difflib import SequenceMatcher
from typing import Any

from ..core.params import BLANKS
from .tokens import Source, Token

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[fF]?\s*"
_NAME = r"\s*+[^(),]++"
_HINT = re.compile(
    rf"""(?: (range|photo)\s*\({_NUMBER},{_NUMBER}\)
           | tiled\s*\({_NUMBER}\)
           | repeats\s*\(\s*([1-9]\d{{0,5}})\s*\)
           | counts\s*\(\s*(rows|columns)\s*\)
           | group\s*\(\s*({_NAME}(?:,{_NAME})*)\)
           | blank\s*\(\s*({"|".join(BLANKS)})\s*\)
           | choices\s*\(({_NAME}(?:,{_NAME})*)\)
           | (log|periodic|colou?r|fixed|detail|advanced|typical|repeats?|mipmap|nearest|linear|clamp)\b
         )[\s,]*""",
    re.VERBOSE | re.ASCII,
)
_SAMPLER_WORDS = {"nearest": "filter", "linear": "filter", "clamp": "wrap", "repeat": "wrap"}
_SPACE = re.compile(r"[^\S\n]*")


def content(comment: Token) -> str:
    """A comment without its delimiters."""
    text = comment.text[2:-2] if comment.text.startswith("/*") else comment.text.lstrip("/")
    return " ".join(text.split())


def parse(text: str) -> dict[str, Any] | None:
    """The arguments of ``Param`` that hints give, or ``None`` unless all of the text is hints."""
    options: dict[str, Any] = {}
    position = 0
    while position < len(text):
        if not (match := _HINT.match(text, position)):
            return None
        kind, low, high, tiled, repeats, counts, group, blank, choices, word = match.groups()
        if kind == "photo":
            options["photo"] = float(low), float(high)
        elif counts:
            options["counts"] = counts
        elif low:
            options.update(low=float(low), high=float(high))
        elif tiled:
            options["tiled"] = float(tiled)
        elif repeats or word == "repeats":
            options["repeats"] = int(repeats or 1)
        elif group:
            options["group"] = group.strip()
        elif blank:
            options["blank"] = blank
        elif choices:
            options["choices"] = tuple(name.strip() for name in choices.split(","))
        elif word in _SAMPLER_WORDS:
            options[_SAMPLER_WORDS[word]] = word
        else:
            options[word.replace("colour", "color")] = True
        position = match.end()
    if "typical" in options and options.keys().isdisjoint(("color", "low")):
        return None  # As in `ior = 1.5;  // typical`, which is a remark.
    return options


def read(comment: Token, text: str) -> dict[str, Any]:
    """The hints in a comment's text: none for prose, and an error for a range that is written wrongly."""
    options = parse(text)
    if options is not None:
        return options
    attempt = re.match(r"(r[a-z]{2,5}|ange)(\s?\(|\[)\s?[-+.\d]", text.lower())
    is_near = attempt is not None and SequenceMatcher(None, attempt[1], "range").ratio() >= 0.8
    if is_near or text.startswith(("range(", "choices(")) or re.match(r"group\([^()]*\)\s*range\(", text):
        raise comment.error(
            "cannot read these hints; write range(low, high), then any of log, periodic, color, fixed, "
            "detail, repeats, tiled(value), choices(a, b), group(Name) and advanced, and put a description "
            "in a /// comment above"
        )
    return {}


class Comments:
    """Finds the comments that belong to a declaration."""

    def __init__(self, comments: dict[Source, list[Token]]) -> None:
        self._comments = comments

    def _index(self, source: Source, offset: int) -> int:
        return bisect_left(self._comments.get(source, []), offset, key=lambda comment: comment.offset)

    def after(self, token: Token) -> list[Token]:
        """Those right after a token, on its line. For a macro's token, all on the rest of the line."""
        site = token.site
        source, position = site.source, site.end
        comments, index = self._comments.get(source, []), self._index(source, site.end)
        line_end = source.line_span(source.line_of(site.offset))[1]
        found = []
        while index < len(comments) and comments[index].offset < line_end:
            gap = _SPACE.match(source.text, position)
            if token.use is None and gap and gap.end() != comments[index].offset:
                break
            found.append(comments[index])
            position, index = comments[index].end, index + 1
        return found

    def description(self, token: Token, *, in_blocks: bool = False) -> str:
        """The ``///`` lines directly above a token's line, or if ``in_blocks`` a ``/** comment */``."""
        source = token.site.source
        line = source.line_of(token.site.offset)
        comments, index = self._comments.get(source, []), self._index(source, source.line_span(line)[0])
        if in_blocks and index and (comment := comments[index - 1]).text.startswith("/**"):
            is_above = not source.text[comment.end : source.line_span(line)[0]].strip()
            return " ".join(re.sub(r"(?m)^\s*\*", "", comment.text[3:-2]).split()) if is_above else ""
        lines: list[str] = []
        while index > 0 and re.match("///(?!/)", (comment := comments[index - 1]).text):
            index, line = index - 1, line - 1
            start = source.line_span(line)[0]
            if source.line_of(comment.offset) != line or source.text[start : comment.offset].strip():
                break
            lines.append(content(comment))
        return " ".join(lines[::-1]).strip()
