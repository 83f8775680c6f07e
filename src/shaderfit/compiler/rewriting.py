"""Writing new defaults into the author's own text."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from . import isf, limits, uniforms
from .parser import parse
from .printer import literal
from .result import Compiled
from .tokens import Source, Token
from .tree import Uniform

Edit = tuple[int, int, str]


def with_values(compiled: Compiled, values: Mapping[str, Any]) -> str:
    """The shader's text, includes resolved, with ``values`` written where it has its defaults."""
    source = Source("<shader>", compiled.source)
    exposed = [uniform.variable.name for uniform in compiled.program.uniforms if uniform.origin == "exposed"]
    with limits.deep_stack():
        program = parse(source, exposed)
    sharers = Counter(uniform.commented[0] for uniform in program.uniforms if uniform.commented)
    edits: list[Edit] = []
    in_header: dict[str, Any] = {}
    for uniform in program.uniforms:
        type, name = uniform.variable.type, uniform.variable.name
        if type.holds_sampler:
            continue
        numbers = uniforms.numbers(uniform, values)
        text = literal(type, numbers)
        if text == literal(type, uniforms.numbers(uniform, {})):
            continue
        if uniform.origin == "header":
            convert = {"float": float, "bool": bool}.get(type.base, int)
            in_header[name] = convert(numbers[0]) if type.is_scalar else [*map(convert, numbers)]
        elif uniform.origin == "implied":
            edits.append(_at_top(source, f"uniform {type} {name} = {text};\n"))
        else:
            edits.append(_edit(uniform, text, sharers))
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


def _edit(uniform: Uniform, text: str, sharers: Counter[Token]) -> Edit:
    """``sharers`` counts the uniforms that take their default from each comment."""
    declarator, delimiter = uniform.declarator, uniform.delimiter
    if uniform.body is not None:
        return uniform.body[0].offset, uniform.body[1].end, f"({text})" if text.startswith("-") else text
    if uniform.commented is not None and sharers[uniform.commented[0]] == 1:
        comment, rest = uniform.commented
        content = f"= {text} {rest}".rstrip()
        return comment.offset, comment.end, f"/* {content} */" if comment.text[1] == "*" else f"// {content}"
    if declarator and delimiter and _is_written(declarator) and _is_written(delimiter):
        return declarator.end, delimiter.offset, f" = {text}"
    # A macro declares it, so there is no place of its own for a value.
    end = len(uniform.token.site.source.text)
    return end, end, f"\n#pragma shaderfit {uniform.variable.name} = {text}\n"


def _apply(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[copied:start], replacement
        copied = end
    return "".join(pieces) + text[copied:]
