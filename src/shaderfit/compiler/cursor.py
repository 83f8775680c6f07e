"""A position in a list of tokens, for the parsers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..core.errors import ShaderfitError
from . import limits
from .tokens import Token

_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}


class Cursor:
    """``token`` is the next one. After the last comes one of kind ``end``, for ever."""

    def __init__(self, tokens: list[Token], start: Token) -> None:
        self._depth = 0
        self._load(tokens, start)

    def _load(self, tokens: list[Token], start: Token) -> None:
        last = (tokens[-1] if tokens else start).site
        self._tokens = [*tokens, Token("end", "", last.source, min(last.end, len(last.source.text)))]
        self._position = 0
        self.previous = start
        self.token = self._tokens[0]

    @contextmanager
    def reading(self, tokens: list[Token], start: Token) -> Iterator[None]:
        """Read other tokens for a while."""
        saved = self._tokens, self._position, self.previous, self.token
        self._load(tokens, start)
        try:
            yield
        finally:
            self._tokens, self._position, self.previous, self.token = saved

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= limits.NESTING:
            raise self.token.error(f"the code is nested more than {limits.NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def peek(self, distance: int = 1) -> Token:
        return self._tokens[min(self._position + distance, len(self._tokens) - 1)]

    def advance(self) -> Token:
        self.previous = self.token
        self.token = self.peek()
        self._position += 1
        return self.previous

    def accept(self, text: str) -> Token | None:
        return self.advance() if self.token.text == text else None

    def expect(self, text: str) -> Token:
        if self.token.text == text:
            return self.advance()
        before, after = self.previous.site, self.token.site
        same_line = (
            before.source is after.source and "\n" not in before.source.text[before.offset : after.offset]
        )
        if text == ";" and not same_line and self.previous.use is None:
            raise replace(before, offset=before.end).error(f"expected ';' after '{before.text[:40]}'")
        raise self.unexpected(f"'{text}'")

    def unexpected(self, wanted: str) -> ShaderfitError:
        token = self.token
        if token.kind == "other":
            return token.error(f"the character {token.text!a} cannot be used outside a comment")
        found = "nothing more" if token.kind == "end" else f"'{token.text[:40]}'"
        return token.error(f"expected {wanted}, found {found}")
