"""Text files as people save them."""

import codecs
from os import PathLike

from .errors import ShaderfitError
from .files import read_bytes

MAX_BYTES = 64 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: str | PathLike[str]) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and return it with no byte-order mark and ``\\n`` line ends."""
    text = _decode(read_bytes(path, MAX_BYTES))
    # DOS editors end a file with Ctrl-Z, and C programs sometimes write their string's terminator.
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise ShaderfitError(f"{path} is not a text file")
    return text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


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
