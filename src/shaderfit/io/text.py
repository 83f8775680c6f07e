"""Text files as people save them."""

import codecs
import re
from functools import partial
from typing import Any

import chardet
import jsonc

from ..core.errors import ShaderfitError
from .files import StrPath, read_bytes

MAX_BYTES = 64 << 20

_FENCED = re.compile(r"(\s*)```[^\n]*(\n.*\n)```\s*", re.DOTALL)


def read_text(path: StrPath) -> str:
    """A file in any encoding, with ``\\n`` ending its lines."""
    data = read_bytes(path, MAX_BYTES).removeprefix(codecs.BOM_UTF8)
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES)
    if (encoding := found["encoding"]) is None:
        raise ShaderfitError(f"{path} is not a text file")
    # Files that were joined have byte-order marks inside, and DOS editors end one with Ctrl-Z.
    text = re.sub(r"\r\r\n|\r\n?", "\n", data.decode(encoding).replace("\ufeff", "").rstrip("\0\x1a"))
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
        # The place is in the text without its comments, so after a comment it is quoted instead.
        exact, line = text.startswith(error.doc[: error.pos]), error.doc.split("\n")[error.lineno - 1]
        place = f":{error.lineno}:{error.colno}" if exact else f", in '{line.strip():.60}'"
        raise ShaderfitError(f"{path}{place}: not valid JSON: {error.msg}") from None
    except RecursionError, ValueError:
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
