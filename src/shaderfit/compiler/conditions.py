"""The integer expressions of ``#if`` and ``#elif``."""

import operator
from collections.abc import Callable

from .cursor import PRECEDENCE, Cursor
from .tokens import Token, number

_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
}


def holds(tokens: list[Token], directive: Token) -> bool:
    """Whether a condition is true, once ``defined`` and macros are replaced. Other names count as 0."""
    cursor = Cursor(tokens, directive)
    value = _expression(cursor, 0, live=True)
    if cursor.token.kind != "end":
        raise cursor.unexpected("the end of the condition")
    return bool(value)


def _expression(cursor: Cursor, weakest: int, live: bool) -> int:
    left = _operand(cursor, live)
    while cursor.token.text in _BINARY and PRECEDENCE[cursor.token.text] > weakest:
        token = cursor.advance()
        decided = (token.text == "&&" and not left) or (token.text == "||" and left)
        right = _expression(cursor, PRECEDENCE[token.text], live and not decided)
        if token.text in ("/", "%") and right == 0:
            if live:
                raise token.error("division by zero in a condition")
            right = 1
        left = (_BINARY[token.text](left, right) + 2**63) % 2**64 - 2**63
    return left


def _operand(cursor: Cursor, live: bool) -> int:
    token = cursor.token
    if token.kind == "exposed":
        raise token.site.error(f"'{token.text}' cannot be a parameter, since this #if depends on its value")
    if token.kind == "name":
        cursor.advance()
        return 0
    if token.kind == "number":
        value = number(cursor.advance())[1]
        if isinstance(value, float):
            raise token.error("a condition can only use integers")
        return value
    with cursor.nested():
        if token.text in _UNARY:
            cursor.advance()
            return _UNARY[token.text](_operand(cursor, live))
        if not cursor.accept("("):
            raise cursor.unexpected("an integer")
        value = _expression(cursor, 0, live)
        cursor.expect(")")
        return value
