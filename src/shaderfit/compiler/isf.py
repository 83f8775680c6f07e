"""The JSON header of a shader in the Interactive Shader Format."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ..core.errors import ShaderfitError
from ..ir.graph import const
from .datatypes import NAMED, STORED_AS, Type, Value
from .tokens import Source, Token

PRELUDE = """
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, position) texture(image, position)
#define IMG_PIXEL(image, position) texture(image, (position) / IMG_SIZE(image))
#define IMG_THIS_NORM_PIXEL(image) texture(image, isf_FragNormCoord)
#define IMG_THIS_PIXEL(image) texture(image, isf_FragNormCoord)
"""

_TYPES = {
    "float": "float",
    "bool": "bool",
    "event": "bool",
    "long": "int",
    "int": "int",
    "point2D": "vec2",
    "color": "vec4",
    "image": "sampler2D",
}
_KEYS = re.compile(r'"(INPUTS|ISFVSN|PASSES|CATEGORIES|CREDIT|DESCRIPTION|IMPORTED)"\s*:')
_COMMENT = re.compile(r"//[^\n]*|/\*(\s*\{)?.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])', re.DOTALL)


@dataclass(frozen=True)
class Input:
    token: Token
    type: Type
    default: Value | None
    options: dict[str, Any]


@dataclass(frozen=True)
class Header:
    comment: Token
    data: dict[str, Any]

    def inputs(self) -> list[Input]:
        imported = self.data.get("IMPORTED") or []
        if isinstance(imported, dict):
            imported = [
                {"NAME": name, **(entry if isinstance(entry, dict) else {})}
                for name, entry in imported.items()
            ]
        declared = self.data.get("INPUTS") or []
        for entries in (declared, imported):
            if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
                raise self.comment.error("INPUTS and IMPORTED in an ISF header must be lists of objects")
        return [
            self._input(entry) for entry in [*declared, *({"TYPE": "image", **entry} for entry in imported)]
        ]

    def _input(self, entry: dict[str, Any]) -> Input:
        name, kind = entry.get("NAME"), str(entry.get("TYPE"))
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise self.comment.error(f"an ISF input needs a NAME that is a GLSL name, not {name!a:.40}")
        offset = self.comment.offset + self.comment.text.find(f'"{name}"') + 1
        token = Token("name", name, self.comment.source, offset)
        if kind in ("audio", "audioFFT", "cube"):
            raise token.error(f"{'cube maps' if kind == 'cube' else 'audio inputs'} are not supported")
        if kind not in _TYPES:
            raise token.error(f"no ISF input type named {kind!a:.40}")
        type = NAMED[_TYPES[kind]]
        options: dict[str, Any] = {"doc": " ".join(str(entry.get("LABEL") or "").split()), "wrap": "clamp"}
        if kind == "image":
            return Input(token, type, None, options)
        default, low, high, choices = (
            _numbers(token, entry, key) for key in ("DEFAULT", "MIN", "MAX", "VALUES")
        )
        if kind == "color":
            options["color"] = True
            default = [*default, 1.0] if len(default) == 3 else default
        elif choices or (low and high):
            ends = choices or low + high
            options.update(low=min(ends), high=max(ends))
        if type.base == "int" and (labels := _menu(entry.get("LABELS"), choices, default)):
            options["choices"] = labels
        options["fixed"] = kind == "event"
        default = default or (choices[:1] if choices else [0.0])
        if len(default) != 1 and len(default) < type.size:
            raise token.error(f"the DEFAULT of '{name}' needs {type.size} numbers, not {len(default)}")
        nodes = tuple(const(number, STORED_AS[type.base]) for number in (default * type.size)[: type.size])
        return Input(token, type, nodes, options)


def _menu(labels: Any, values: list[float], default: list[float]) -> tuple[str, ...]:
    """A menu's labels, if they can be ``choices``: all different, and for the values from 0."""
    names = tuple(str(label).strip() for label in labels) if isinstance(labels, list) else ()
    are_distinct = len({name.casefold() for name in names if name}) == len(names)
    return names if are_distinct and values == list(range(len(names))) and {*default} <= {*values} else ()


def _numbers(token: Token, entry: dict[str, Any], key: str) -> list[float]:
    value = entry.get(key)
    items = [] if value is None or value == "" else value if isinstance(value, list) else [value]
    try:
        numbers = [float({"true": 1, "false": 0}.get(item, item)) for item in items]
    except TypeError, ValueError, OverflowError:
        numbers = [float("nan")]
    if not all(abs(number) < 3.4e38 for number in numbers):
        raise token.error(f"the {key} of '{token.text}' must be a number or a list of numbers")
    return numbers


def header(source: Source) -> Header | None:
    """The first block comment that is a header. One that asks for several passes is refused."""
    blocks = (match for match in _COMMENT.finditer(source.text) if match[1] and _KEYS.search(match[0]))
    if (block := next(blocks, None)) is None:
        return None
    start, text = block.start(), block[0]
    comment = Token("comment", text, source, start)
    try:
        data = json.JSONDecoder(strict=False).raw_decode(
            _TRAILING_COMMA.sub(lambda match: match[1] or " ", text), text.index("{")
        )[0]
    except json.JSONDecodeError as error:
        message = f"the ISF header is not valid JSON: {error.msg}"
        raise ShaderfitError(source.point(start + error.pos, message)) from None
    except RecursionError, ValueError:
        raise comment.error("the ISF header is not valid JSON") from None
    passes = data.get("PASSES")
    passes = passes if isinstance(passes, list) else []
    keeps = any(isinstance(entry, dict) and entry.get("PERSISTENT") for entry in passes)
    if len(passes) > 1 or keeps or data.get("PERSISTENT_BUFFERS"):
        raise comment.error(
            "multipass shaders are not supported, and this header has passes or persistent buffers"
        )
    return Header(comment, data)
