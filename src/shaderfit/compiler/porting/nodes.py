"""Making, visiting and rewriting the nodes of the syntax tree."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .. import checks, tree
from ..datatypes import BOOL, INT, Type
from ..evaluation import Evaluator
from ..tokens import Token
from ..tree import Expression, Function, Statement, Variable

Change = Callable[[Expression], Expression]


def spelled(at: Token, text: str) -> Token:
    """A token that reads ``text``, and reports errors where ``at`` does."""
    return replace(at, text=text)


def read(at: Token, variable: Variable) -> Expression:
    return tree.Read(at, variable.type, [], variable)


def assign(target: Expression, value: Expression) -> Expression:
    return tree.Assign(spelled(target.token, "="), target.type, [target, value])


def grouped(value: Expression) -> Expression:
    """In parentheses, unless it binds as tightly as they do."""
    tight = tree.Read | tree.Number | tree.Group | tree.Member | tree.Index | tree.Call | tree.Construct
    return value if isinstance(value, tight) else tree.Group(value.token, value.type, [value])


def binary(symbol: str, left: Expression, right: Expression, type: Type = BOOL) -> Expression:
    return tree.Binary(spelled(left.token, symbol), type, [left, right])


def negation(condition: Expression) -> Expression:
    return tree.Unary(spelled(condition.token, "!"), BOOL, [grouped(condition)])


def call(at: Token, function: Function, arguments: list[Expression]) -> Expression:
    return tree.Call(at, function.result.type, arguments, function)


def when(condition: Expression, yes: list[Statement], no: list[Statement] | None = None) -> tree.If:
    at = condition.token
    return tree.If(at, condition, tree.Block(at, yes), tree.Block(at, no) if no else None)


def parts(type: Type) -> list[Type]:
    """The types of a struct's members, an array's elements, a matrix's columns or a vector's components."""
    return [type.element] * type.length if type.element else [member for member, _ in type.fields.values()]


def pieces(value: Expression) -> list[Expression]:
    """Each of the `parts` of a value."""
    at, type = value.token, value.type
    if type.element is not None:
        indices = (tree.Number(at, INT, [], index) for index in range(type.length))
        return [tree.Index(at, type.element, [grouped(value), index]) for index in indices]
    return [
        tree.Member(spelled(at, name), member, [grouped(value)], range(offset, offset + member.size))
        for name, (member, offset) in type.fields.items()
    ]


def constant(at: Token, type: Type, numbers: Sequence[Any]) -> Expression:
    """A value, from its components, as numbers and constructors."""
    if type.is_scalar:
        (number,) = numbers
        if type.base in ("float", "int") and math.copysign(1, number) < 0 and number != -(2**31):
            return tree.Unary(spelled(at, "-"), type, [tree.Number(at, type, [], -number)])
        return tree.Number(at, type, [], number)
    operands, start = [], 0
    for part in parts(type)[:1] if type.is_vector and len(set(numbers)) == 1 else parts(type):
        operands.append(constant(at, part, numbers[start : start + part.size]))
        start += part.size
    return tree.Construct(at, type, operands)


def zero(at: Token, type: Type) -> Expression:
    return constant(at, type, [0] * type.size)


def integer(value: Expression) -> int:
    """The value of a constant expression."""
    return int(Evaluator(value.token).constant(value)[0].attr)


def root(place: Expression) -> Expression:
    """What is left of ``a.b[i]`` without its members and indices."""
    while isinstance(place, tree.Member | tree.Index | tree.Group):
        place = place.operands[0]
    return place


def targets(value: Expression) -> list[Expression]:
    """The operands that an expression itself writes to."""
    if isinstance(value, tree.Call):
        directions = checks.directions(value.function)
        return [
            place for place, direction in zip(value.operands, directions, strict=True) if direction != "in"
        ]
    return value.operands[:1] if isinstance(value, tree.Assign | tree.Increment) else []


def children(node: Statement) -> Sequence[Statement | None]:
    match node:
        case tree.Declare() | tree.Jump():
            return [node.value]
        case tree.Block():
            return node.statements
        case tree.If():
            return [node.condition, node.yes, node.no]
        case tree.Repeat():
            return [*node.start, node.condition, node.step, node.body]
        case tree.Switch():
            return [node.selector, *(case.body for case in node.cases)]
        case _:
            return node.operands


def walk(node: Statement | None) -> Iterator[Statement]:
    """Every statement and expression in it, in the order of the text."""
    pending = [node]
    while pending:
        if (node := pending.pop()) is not None:
            yield node
            pending += children(node)[::-1]


def expressions(node: Statement | None) -> Iterator[Expression]:
    return (inner for inner in walk(node) if isinstance(inner, Expression))


def variables(node: Statement | None) -> list[Variable]:
    """Those that it reads or writes."""
    return list(dict.fromkeys(inner.variable for inner in walk(node) if isinstance(inner, tree.Read)))


def written(node: Statement | None) -> set[Variable]:
    """The variables that it assigns to, in whole or in part, or passes as ``out`` arguments."""
    roots = (root(place) for value in expressions(node) for place in targets(value))
    return {place.variable for place in roots if isinstance(place, tree.Read)}


def callees(node: Statement | None) -> list[Function]:
    called = (inner.function for inner in walk(node) if isinstance(inner, tree.Call))
    return list(dict.fromkeys(function for function in called if isinstance(function, Function)))


def bottom_up(change: Change) -> Change:
    """Apply ``change`` to every part of an expression, operands first."""

    def apply(value: Expression) -> Expression:
        operands = [apply(operand) for operand in value.operands]
        return change(value if operands == value.operands else replace(value, operands=operands))

    return apply


def rewritten(
    block: tree.Block,
    change: Change = lambda value: value,
    expand: Callable[[Statement], list[Statement]] = lambda statement: [statement],
) -> tree.Block:
    """A copy with ``change`` applied to each whole expression, and then ``expand`` to each statement."""

    def optional(value: Expression | None) -> Expression | None:
        return value and change(value)

    def several(statements: list[Statement]) -> list[Statement]:
        return [new for statement in statements for new in expand(one(statement))]

    def inner(body: tree.Block) -> tree.Block:
        return tree.Block(body.token, several(body.statements))

    def one(node: Statement) -> Statement:
        match node:
            case tree.Declare() | tree.Jump():
                return replace(node, value=optional(node.value))
            case tree.Block():
                return inner(node)
            case tree.If(token, condition, yes, no):
                return tree.If(token, change(condition), inner(yes), no and inner(no))
            case tree.Repeat(token, start, condition, step, body, _):
                return tree.Repeat(
                    token, several(start), optional(condition), optional(step), inner(body), {}
                )
            case tree.Switch(token, selector, cases):
                return tree.Switch(
                    token, change(selector), [tree.Case(c.labels, inner(c.body)) for c in cases]
                )
            case _:
                return change(node)

    return inner(block)
