"""Source text, its tokens, and errors that point into it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..core.errors import ShaderfitError

_SHOWN_WIDTH = 160
_SPLICE = "\\\n"

_TOKEN = re.compile(
    r"""
      (?P<name>[A-Za-z_]\w*)
    | (?P<space>[ \t\f\v\xa0\u2000-\u200d\u202f\u3000\ufeff\x00]+)
    | (?P<number>0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*)
    | (?P<newline>\n)
    | (?P<comment>//[^\n]*|/\*.*?\*/)
    | (?P<unclosed>/\*)
    | (?P<symbol><<=|>>=|\+\+|--|<<|>>|&&|\|\||\^\^|\#\#|[-+*/%<>=!&|^]=|[-+*/%<>=!&|^~?:;,.(){}\[\]\#])
    | (?P<string>"[^"\n]*")
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class Source:
    """One file, or a piece of text that the compiler supplies. Lines end in ``\\n`` alone."""

    def __init__(self, name: str, text: str, path: Path | None = None) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.path = path

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        """The number, from 1, of the line that holds a character."""
        return bisect_right(self._line_starts, offset)

    def line_span(self, line: int) -> tuple[int, int]:
        """Where a line starts and ends, without its newline."""
        starts = self._line_starts
        return starts[line - 1], starts[line] - 1 if line < len(starts) else len(self.text)

    def point(self, offset: int, message: str) -> str:
        """``file:line:column: message``, then the line, then a caret."""
        line = self.line_of(offset)
        start, end = self.line_span(line)
        heading = f"{self.name}:{line}:{offset - start + 1}: {message}"
        if end - start > _SHOWN_WIDTH:
            start = max(start, offset - _SHOWN_WIDTH // 2)
            end = min(end, start + _SHOWN_WIDTH)
        shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in self.text[start:end])
        indent = "".join(c if c == "\t" else " " for c in shown[: offset - start])
        return f"{heading}\n{shown}\n{indent}^"

    def scan(self) -> tuple[list[list[Token]], list[Token]]:
        """The tokens of each logical line that has any, and the comments."""
        pieces = self.text.split(_SPLICE)
        splices: list[int] = []
        for piece in pieces[:-1]:
            splices.append(len(piece) + (splices[-1] if splices else 0))
        lines: list[list[Token]] = [[]]
        comments: list[Token] = []
        spaced = False
        for match in _TOKEN.finditer("".join(pieces)):
            kind = match.lastgroup or ""
            if kind == "newline" and lines[-1]:
                lines.append([])
            if kind in ("space", "newline"):
                spaced = True
                continue
            offset = match.start() + len(_SPLICE) * bisect_right(splices, match.start())
            token = Token(kind, match.group(), self, offset, spaced)
            if kind == "unclosed":
                raise token.error("this comment is never closed")
            spaced = kind == "comment"
            (comments if spaced else lines[-1]).append(token)
        return [line for line in lines if line], comments


@dataclass(slots=True, eq=False)
class Token:
    """A name, number or symbol. One that a macro's body produced has that macro's ``use``.

    ``hidden`` holds the macros that produced it, which therefore may not expand it again.
    """

    kind: str
    text: str
    source: Source
    offset: int
    spaced: bool = False
    use: Token | None = None
    hidden: frozenset[str] = frozenset()

    @property
    def site(self) -> Token:
        """Where it stands in the code: itself, or the use of the outermost macro that produced it."""
        return self.use or self

    @property
    def end(self) -> int:
        return self.offset + len(self.text)

    def error(self, message: str) -> ShaderfitError:
        """An error at this token, which also shows the macro definition that it came from, if any."""
        text = self.site.source.point(self.site.offset, message)
        if self.use is not None and not self.source.name.startswith("<built-in"):
            text += "\n" + self.source.point(self.offset, f"in the expansion of '{self.use.text}'")
        return ShaderfitError(text)


def tokenize(text: str, at: Token | None = None) -> list[Token]:
    """The tokens of text that the compiler supplies. Errors in it are reported ``at`` the user's token."""
    tokens = [token for line in Source("<built-in>", text).scan()[0] for token in line]
    for token in tokens:
        token.use = at and at.site
    return tokens


_INTEGER = re.compile(r"(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9]\d*))([uU]?)")
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+|\d+(?=[fF]))[fF]?")


def number(token: Token) -> tuple[str, int | float]:
    """A number token's type name and value."""
    if match := _INTEGER.fullmatch(token.text):
        hexadecimal, octal, decimal, unsigned = match.groups()
        digits, base = (hexadecimal, 16) if hexadecimal else (octal, 8) if octal else (decimal, 10)
        if len(digits.lstrip("0")) > 11 or int(digits, base) >= 2**32:
            raise token.error("this integer does not fit in 32 bits")
        return "uint" if unsigned else "int", int(digits, base)
    if match := _FLOAT.fullmatch(token.text):
        value = float(match[1])
        return "float", value if value < 3.4028235677973366e38 else float("inf")
    if token.text[-2:] in ("lf", "LF"):
        raise token.error("double precision is not supported")
    raise token.error(f"'{token.text[:40]}' is not a number")
