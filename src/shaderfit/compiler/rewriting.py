"""Writing new defaults into the author's own text."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from . import isf, limits, uniforms
from .datatypes import Type
from .hosts import Host
from .parser import parse
from .printer import literal, scalar
from .result import Compiled
from .tokens import Source, Token
from .tree import Uniform

Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Change:
    """An inline number's old and new text, and its line in what `with_values` gives. The time has no line."""

    name: str
    line: int | None
    old: str
    new: str


def changes(compiled: Compiled, values: Mapping[str, Any]) -> list[Change]:
    """The inline numbers that ``values`` change, in the order of the text, and then the time."""
    source = Source("<shader>", compiled.source)
    found = []
    for uniform in compiled.program.uniforms:
        name, type = uniform.variable.name, uniform.variable.type
        if edits := _inline_edits(source.text, uniform, values):
            start, end = uniform.spans[0][0], uniform.spans[-1][1]
            old = source.text[start:end]
            new = _apply(old, [(first - start, last - start, text) for first, last, text in edits])
            old, new = (" ".join(text.split()) for text in (old, new.replace("(", "").replace(")", "")))
            found.append(Change(name, source.line_of(start), old, new))
        elif uniform.is_time and uniform.params[name].inline:
            old, new = (literal(type, uniforms.numbers(uniform, given)) for given in ({}, values))
            found += [Change(name, None, old, new)] * (old != new)
    return sorted(found, key=lambda change: change.line is None)


def _inline_edits(text: str, uniform: Uniform, values: Mapping[str, Any]) -> list[Edit]:
    """Replace those literals of an inline number that change. A grey may need three in place of its one."""
    if not uniform.spans:
        return []
    base = uniform.variable.type.base
    old, new = (
        [scalar(number * uniform.levels, base) for number in uniforms.numbers(uniform, given)]
        for given in ({}, values)
    )
    if len(uniform.spans) < len(new):
        old, new = old[:1], [new[0] if len(set(new)) == 1 else ", ".join(new)]
    edits = []
    for (start, end), before, after in zip(uniform.spans, old, new, strict=True):
        if after == before:
            continue
        lead = text[max(0, start - 40) : start]
        if after.startswith("-") and text[start] != "-" and not re.search(r"[(,=]\s*$", lead):
            after = f"({after})"
        # In golfed code such as ``return-.5``, only the sign kept the number from the word before it.
        edits.append((start, end, f" {after}" if re.search(r"\w$", lead) else after))
    return edits


def with_values(compiled: Compiled, values: Mapping[str, Any]) -> str:
    """The shader's text, includes resolved, with ``values`` written where it has its defaults."""
    source = Source("<shader>", compiled.source)
    origins = {uniform.variable.name: uniform.origin for uniform in compiled.program.uniforms}
    exposed = [name for name, origin in origins.items() if origin == "exposed"]
    exposed += [name for name in compiled.program.host.given if origins.get(name) == "declared"]
    with limits.deep_stack():
        program = parse(source, exposed)
    declared = [member for uniform in program.uniforms for member in uniform.members or [uniform]]
    sharers = Counter(uniform.commented[0] for uniform in declared if uniform.commented)
    edits = [
        edit for uniform in compiled.program.uniforms for edit in _inline_edits(source.text, uniform, values)
    ]
    host = program.host
    in_header: dict[str, Any] = {}
    for uniform in declared:
        type, name = uniform.written or uniform.variable.type, uniform.variable.name
        if type.holds_sampler:
            continue
        numbers = uniforms.numbers(uniform, values)
        text = _written(type, numbers)
        if text == _written(type, uniforms.numbers(uniform, {})):
            continue
        if uniform.pragma is not None:
            edits.append((uniform.pragma[0].offset, uniform.pragma[1].end, text))
        elif (uniform.is_time and compiled.params[name].inline) or (
            uniform.origin == "implied" and host.name
        ):
            # Hosts set these themselves and ignore the pragma, and at the end it moves no line.
            edits.append(_pragma(source, host, name, text))
        elif uniform.origin == "header":
            convert = {"float": float, "bool": bool}.get(type.base, int)
            in_header[name] = convert(numbers[0]) if type.is_scalar else [*map(convert, numbers)]
        elif uniform.origin == "implied":
            edits.append(_at_top(source, f"uniform {type} {name} = {text};\n"))
        else:
            edits.append(_edit(uniform, text, sharers) or _pragma(source, host, name, text))
    if in_header and (header := isf.header(source)):
        for entry in header.data["INPUTS"]:
            if entry["NAME"] in in_header:
                entry["DEFAULT"] = in_header[entry["NAME"]]
        text = json.dumps(header.data, indent=2, ensure_ascii=False).replace("*/", "*\\/")
        edits.append((header.comment.offset, header.comment.end, f"/*{text}*/"))
    return _apply(source.text, edits)


def _at_top(source: Source, text: str) -> Edit:
    """Insert after the header, ``#version`` and any ``#extension`` lines that follow it."""
    offset = header.comment.end if (header := isf.header(source)) else 0
    for line in source.scan()[0]:
        if line[0].text != "#" or len(line) < 2 or line[1].text not in ("version", "extension"):
            break
        offset = max(offset, line[-1].end)
    return offset, offset, f"\n{text.rstrip()}" if offset else text


def _is_written(token: Token | None) -> bool:
    return token is not None and not token.hidden and token.use is None


def _edit(uniform: Uniform, text: str, sharers: Counter[Token]) -> Edit | None:
    """``None`` where the text has no place for the value, as when a macro or a block declares it.

    ``sharers`` counts the uniforms that take their default from each comment.
    """
    declarator, delimiter, annotation = uniform.declarator, uniform.delimiter, uniform.annotation
    if annotation is not None:
        after, end = annotation.after, annotation.value_end
        if not (after and end and _is_written(after) and _is_written(delimiter)):
            return None
        stop = end.end if _is_written(end) or delimiter is None else delimiter.offset
        return after.end, stop, f" = {text.replace('vec3', annotation.constructor)}"
    if uniform.body is not None:
        return uniform.body[0].offset, uniform.body[1].end, f"({text})" if text.startswith("-") else text
    if uniform.commented is not None and sharers[uniform.commented[0]] == 1:
        comment, rest = uniform.commented
        content = f"= {text} {rest}".rstrip()
        return comment.offset, comment.end, f"/* {content} */" if comment.text[1] == "*" else f"// {content}"
    if (
        uniform.takes_initialiser
        and declarator
        and delimiter
        and _is_written(declarator)
        and _is_written(delimiter)
    ):
        return declarator.end, delimiter.offset, f" = {text}"
    return None


def _written(type: Type, numbers: list[Any]) -> str:
    """A value as its author could write it. Arrays of arrays take braces, since their rows have no name."""
    if not _has_rows(type):
        return literal(type, numbers)
    parts = [type.item] * type.length if type.item else [member for member, _ in type.fields.values()]
    starts = accumulate((part.size for part in parts), initial=0)
    items = [_written(part, numbers[at : at + part.size]) for part, at in zip(parts, starts, strict=False)]
    return f"{{{', '.join(items)}}}"


def _has_rows(type: Type) -> bool:
    parts = [type.element] if type.element else [member for member, _ in type.fields.values()]
    return type.is_row or any(map(_has_rows, parts))


def _pragma(source: Source, host: Host, name: str, text: str) -> Edit:
    end = len(source.text)
    return end, end, f"\n{host.pragma.format(f'#pragma shaderfit {name} = {text}')}\n"


def _apply(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[copied:start], replacement
        copied = end
    return "".join(pieces) + text[copied:]
