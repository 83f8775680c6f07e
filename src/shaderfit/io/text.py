"""Text files as people save them."""

import codecs
import json
import re
from functools import partial
from typing import Any

from ..core.errors import ShaderfitError
from .files import StrPath, read_bytes

MAX_BYTES = 64 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_FENCED = re.compile(r"(\s*)```[^\n]*(\n.*\n)```\s*", re.DOTALL)
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")


def read_text(path: StrPath) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252. The text has no byte-order mark, and ``\\n`` ends lines."""
    text = _decode(read_bytes(path, MAX_BYTES))
    # DOS editors end a file with Ctrl-Z, and C programs sometimes write their string's terminator.
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise ShaderfitError(f"{path} is not a text file")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.replace("\ufeff", ""))
    # Code is often copied with its Markdown fence. The fence's line stays, so that line numbers hold.
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def read_json(path: StrPath) -> Any:
    """Read JSON as editors let people write it: with comments, and a comma after the last item."""
    text = read_text(path)
    if not text.strip():
        raise ShaderfitError(f"{path} is empty")
    for pattern in (_COMMENT, _LAST_COMMA):
        # Blanked, not removed, so that an error's line and column stay right.
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    try:
        return json.loads(text, object_pairs_hook=partial(_mapping, path))
    except json.JSONDecodeError as error:
        raise ShaderfitError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise ShaderfitError(
            f"{path}: not valid JSON: it nests too deeply, or a number is too long"
        ) from None


def _mapping(path: StrPath, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for name, value in pairs:
        if name in mapping and mapping[name] != value:
            raise ShaderfitError(f"{path} gives '{name}' twice, as {mapping[name]} and as {value}")
        mapping[name] = value
    return mapping


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # UTF-16 with no mark: in mostly ASCII text, every other byte is zero.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 4 and min(even, odd) < len(data) / 40:
        return data.decode("utf-16-le" if odd > even else "utf-16-be", errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
