"""Macro definitions and their expansion."""

from collections.abc import Callable
from dataclasses import dataclass

from . import limits
from .tokens import Token, tokenize

DYNAMIC = ("__LINE__", "__FILE__", "__VERSION__")


@dataclass(frozen=True)
class Macro:
    """A ``#define``. ``parameters`` is None when it has no parentheses."""

    name: Token
    parameters: tuple[str, ...] | None
    body: list[Token]


def parse_macro(name: Token, rest: list[Token]) -> Macro:
    """The macro that ``#define name rest`` defines."""
    parameters = None
    if rest and rest[0].text == "(" and not rest[0].spaced:
        close = next((index for index, token in enumerate(rest) if token.text == ")"), None)
        if close is None:
            raise rest[0].error("this macro's parameter list is never closed")
        inside, rest = rest[1:close], rest[close + 1 :]
        for index, token in enumerate(inside):
            if token.text != "," if index % 2 else token.kind != "name":
                raise token.error(f"expected {'a comma' if index % 2 else 'the name of a parameter'}")
        parameters = tuple(token.text for token in inside[::2])
    for token in rest[:1] + rest[-1:]:
        if token.text == "##":
            raise token.error("'##' needs a token on each side")
    if rest and rest[-1].text == "\\":
        raise rest[-1].error("a backslash continues a line only if nothing follows it, not even a space")
    return Macro(name, parameters, rest)


class Expander:
    """Expands macros as C does. A macro in ``exposed`` becomes a marker, then its body in parentheses."""

    def __init__(self, exposed: frozenset[str], dynamic: Callable[[Token], int]) -> None:
        self.macros: dict[str, Macro] = {}
        self._exposed = exposed
        self._dynamic = dynamic
        self._spent = 0

    def expand(self, tokens: list[Token], depth: int = 0, *, in_condition: bool = False) -> list[Token]:
        """In a condition, the name after ``defined`` stays as it is."""
        pending = tokens[::-1]
        done: list[Token] = []
        while pending:
            token = pending.pop()
            macro = self.macros.get(token.text)
            if in_condition and _after_defined(done):
                done.append(token)
            elif token.text in DYNAMIC:
                done += tokenize(str(self._dynamic(token)), token)
            elif macro is None or token.text in token.hidden:
                done.append(token)
            elif macro.parameters is None:
                body = self._substitute(token, macro, {}, token.hidden, depth)
                if token.text in self._exposed:
                    opening, closing = tokenize("()", token)
                    done.append(
                        Token("exposed", token.text, macro.name.source, macro.name.offset, use=token.site)
                    )
                    body = [opening, *body, closing]
                pending += body[::-1]
            elif pending and pending[-1].text == "(":
                arguments, closing = self._arguments(token, macro.parameters, pending)
                hidden = token.hidden & closing.hidden
                pending += self._substitute(token, macro, arguments, hidden, depth)[::-1]
            else:
                done.append(token)
        return done

    def _spend(self, use: Token, count: int) -> None:
        self._spent += count
        if self._spent > limits.MACRO_TOKENS:
            raise use.site.error(f"macros expand to more than {limits.MACRO_TOKENS:,} tokens")

    def _arguments(
        self, use: Token, parameters: tuple[str, ...], pending: list[Token]
    ) -> tuple[dict[str, list[Token]], Token]:
        pending.pop()
        available = len(pending)
        arguments: list[list[Token]] = [[]]
        level = 0
        while pending:
            token = pending.pop()
            level += (token.text == "(") - (token.text == ")")
            if level < 0:
                break
            if token.text == "," and level == 0:
                arguments.append([])
            else:
                arguments[-1].append(token)
        else:
            raise use.error(f"the arguments of macro '{use.text}' are never closed")
        self._spend(use, available - len(pending))
        if not parameters and arguments == [[]]:
            arguments = []
        if len(arguments) != len(parameters):
            raise use.error(f"macro '{use.text}' takes {len(parameters)} argument(s), not {len(arguments)}")
        return dict(zip(parameters, arguments, strict=True)), token

    def _substitute(
        self, use: Token, macro: Macro, arguments: dict[str, list[Token]], hidden: frozenset[str], depth: int
    ) -> list[Token]:
        if depth + len(hidden) > limits.NESTING:
            raise use.site.error(f"macros are nested more than {limits.NESTING} deep")
        hidden = hidden | {use.text}
        expanded: dict[str, list[Token]] = {}
        result: list[Token] = []
        left_is_empty = False
        body = macro.body
        for index, token in enumerate(body):
            if token.text == "##":
                continue
            pasted = index > 0 and body[index - 1].text == "##"
            if token.text not in arguments:
                piece = [Token(token.kind, token.text, token.source, token.offset, True, use.site, hidden)]
            elif pasted or (index + 1 < len(body) and body[index + 1].text == "##"):
                piece = _hide(arguments[token.text], hidden)
            else:
                if token.text not in expanded:
                    expanded[token.text] = _hide(self.expand(arguments[token.text], depth + 1), hidden)
                piece = expanded[token.text]
            self._spend(use, len(piece) + 1)
            if pasted and piece and not left_is_empty:
                left = result.pop()
                self._spend(use, len(left.text) + len(piece[0].text))
                result += [*_hide(tokenize(left.text + piece[0].text, use), hidden), *piece[1:]]
            else:
                result += piece
            left_is_empty = not piece and (left_is_empty or not pasted)
        return result


def _after_defined(tokens: list[Token]) -> bool:
    last = [token.text for token in tokens[-2:]]
    return last[-1:] == ["defined"] or last == ["defined", "("]


def _hide(tokens: list[Token], hidden: frozenset[str]) -> list[Token]:
    unions = {names: names | hidden for names in {token.hidden for token in tokens}}
    return [Token(t.kind, t.text, t.source, t.offset, t.spaced, t.use, unions[t.hidden]) for t in tokens]
