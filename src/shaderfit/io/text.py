"""Text files as people save them."""

import codecs
import re
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import chardet
import jsonc

from ..core.errors import ShaderfitError
from .files import StrPath, read_bytes

MAX_BYTES = 64 << 20

# Told to choose among all code pages, a detector misreads the few accents of a shader's comments.
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_FENCED = re.compile(r"(\s*)```[^\n]*(\n.*\n)```\s*", re.DOTALL)
# Characters either side of an error by which it is found again among the comments.
_CONTEXT = 24


def read_text(path: StrPath) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252. The text has no byte-order mark, and ``\\n`` ends lines."""
    # Editors leave UTF-8's mark on files in other encodings too.
    data = read_bytes(path, MAX_BYTES).removeprefix(codecs.BOM_UTF8)
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    text = data.decode(encoding or "utf-8", errors="replace")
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
    try:
        return jsonc.loads(text, object_pairs_hook=partial(_mapping, path))
    except jsonc.JSONDecodeError as error:
        raise ShaderfitError(f"{path}:{_place(error, text)}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise ShaderfitError(
            f"{path}: not valid JSON: it nests too deeply, or a number is too long"
        ) from None


def _place(error: jsonc.JSONDecodeError, text: str) -> str:
    """An error's line and column in ``text``. Its own are in the text without comments."""
    position = error.pos
    if not text.startswith(error.doc[:position]):
        start = max(position - _CONTEXT, 0)
        around = error.doc[start : position + _CONTEXT]
        match = SequenceMatcher(None, around, text, autojunk=False).find_longest_match()
        position = max(match.b - match.a + position - start, 0)
    placed = jsonc.JSONDecodeError(error.msg, text, position)
    return f"{placed.lineno}:{placed.colno}"


def _mapping(path: StrPath, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for name, value in pairs:
        if name in mapping and mapping[name] != value:
            raise ShaderfitError(f"{path} gives '{name}' twice, as {mapping[name]} and as {value}")
        mapping[name] = value
    return mapping
