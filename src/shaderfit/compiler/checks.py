"""The typing rules: each function builds one kind of expression or says what is wrong with it."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import suggestion
from . import limits, tree
from .datatypes import BOOL, INT, UINT, Type, completes, converts, matrix, vector
from .tokens import Token
from .tree import Expression, Function, Overload, Variable

_INTEGERS = ("int", "uint")
_NUMBERS = ("int", "uint", "float")
_READ_ONLY = {"const": "a constant", "uniform": "a uniform", "supplied": "an input"}


def convert(value: Expression, target: Type, role: str) -> Expression:
    """``value`` as ``target``, by an implicit conversion. ``role`` names it in the error."""
    if value.type is target:
        return value
    if not converts(value.type, target):
        raise value.token.error(f"{role} must be {target}, not {value.type}")
    return tree.Construct(value.token, target, [value])


def _common_base(operands: list[Expression]) -> list[Expression]:
    if any(operand.type.base not in _NUMBERS for operand in operands):
        return operands
    base = max((operand.type.base for operand in operands), key=_NUMBERS.index)
    return [convert(operand, operand.type.with_base(base), "") for operand in operands]


def unary(token: Token, operand: Expression) -> Expression:
    type = operand.type
    if not (
        type is BOOL if token.text == "!" else type.base in (_INTEGERS if token.text == "~" else _NUMBERS)
    ):
        raise token.error(f"'{token.text}' cannot be applied to {type}")
    return tree.Unary(token, type, [operand])


def _binary_type(symbol: str, a: Type, b: Type) -> Type | None:
    if symbol in ("&&", "||", "^^"):
        return BOOL if a is b is BOOL else None
    if symbol in ("==", "!="):
        return BOOL if a is b and a.size and not a.holds_sampler else None
    if symbol in ("<", ">", "<=", ">="):
        return BOOL if a is b and a.is_scalar and a is not BOOL else None
    if symbol in ("<<", ">>"):
        return a if a.base in _INTEGERS and b.base in _INTEGERS and b.size in (1, a.size) else None
    if a.base != b.base or a.base not in (_NUMBERS if symbol in "+-*/" else _INTEGERS):
        return None
    if a.is_scalar or b.is_scalar:
        return b if a.is_scalar else a
    if symbol != "*" or not (a.is_matrix or b.is_matrix):
        return a if a is b else None
    if a.length != (b.rows if b.is_matrix else b.length):
        return None
    if a.is_matrix and b.is_matrix:
        return matrix(b.length, a.rows)
    return vector("float", a.rows if a.is_matrix else b.length)


def binary(token: Token, left: Expression, right: Expression) -> Expression:
    symbol = token.text if token.text in ("==", "!=", "<=", ">=") else token.text.removesuffix("=")
    operands = [left, right] if symbol in ("<<", ">>") else _common_base([left, right])
    type = _binary_type(symbol, operands[0].type, operands[1].type)
    if type is None:
        advice = "; use mod() for floats" if symbol == "%" and operands[0].type.base == "float" else ""
        raise token.error(f"'{token.text}' cannot be applied to {left.type} and {right.type}{advice}")
    return tree.Binary(token, type, operands)


def conditional(token: Token, condition: Expression, yes: Expression, no: Expression) -> Expression:
    choices = _common_base([yes, no])
    if choices[0].type is not choices[1].type:
        raise token.error(f"the two results of '?' must have one type, not {yes.type} and {no.type}")
    if yes.type.holds_sampler:
        raise token.error("'?' cannot choose between samplers")
    return tree.Conditional(token, choices[0].type, [convert(condition, BOOL, "a condition"), *choices])


def written(target: Expression) -> Variable:
    """The variable that an assignment to ``target`` changes."""
    while isinstance(target, tree.Member | tree.Index | tree.Group):
        if isinstance(target, tree.Member) and len(set(target.components)) < len(target.components):
            raise target.token.error(f"cannot assign to '.{target.token.text}', which repeats a component")
        target = target.operands[0]
    if not isinstance(target, tree.Read):
        raise target.token.error("cannot assign to this, since it is not a variable")
    variable = target.variable
    if variable.storage in _READ_ONLY:
        raise target.token.error(f"cannot assign to '{target.token.text}', {_READ_ONLY[variable.storage]}")
    return variable


def assign(token: Token, target: Expression, value: Expression) -> Expression:
    if target.type.holds_sampler:
        raise token.error("cannot assign to a sampler")
    result = value if token.text == "=" else binary(token, target, value)
    if not (converts(result.type, target.type) if token.text == "=" else result.type is target.type):
        raise token.error(f"cannot assign {result.type} to {target.type}")
    value = convert(value, target.type, "") if token.text == "=" else result.operands[1]
    return tree.Assign(token, target.type, [target, value])


def increment(token: Token, target: Expression, prefix: bool) -> Expression:
    if target.type.base not in _NUMBERS:
        raise token.error(f"'{token.text}' cannot be applied to {target.type}")
    return tree.Increment(token, target.type, [target], prefix)


def member(token: Token, owner: Expression) -> Expression:
    type, name = owner.type, token.text
    if name in type.fields:
        field, offset = type.fields[name]
        return tree.Member(token, field, [owner], range(offset, offset + field.size))
    if (type.is_scalar or type.is_vector) and len(name) <= 4:
        for letters in ("xyzw", "rgba", "stpq"):
            components = tuple(letters[: type.size].find(letter) for letter in name)
            if min(components) >= 0:
                return tree.Member(token, vector(type.base, len(name)), [owner], components)
    noun = "component" if type.is_vector else "member"
    raise token.error(f"{type} has no {noun} '{name}'{suggestion(name, type.fields)}")


def index(token: Token, owner: Expression, position: Expression) -> Expression:
    if owner.type.element is None:
        raise token.error(f"{owner.type} cannot be indexed")
    if position.type is not INT and position.type is not UINT:
        raise position.token.error(f"an index must be int, not {position.type}")
    element: Expression = tree.Index(token, owner.type.element, [owner, position])
    return member(replace(token, text="row"), element) if element.type.is_row else element


def array_of(token: Token, element: Type, length: int) -> Type:
    if element.size == 0 and element.base != "array":
        raise token.error(f"an array cannot hold {element}")
    if element.base == "array" and element.holds_sampler:
        raise token.error("arrays of arrays of samplers are not supported")
    if element.depth >= limits.STRUCT_DEPTH:
        raise token.error(f"arrays and structs are nested more than {limits.STRUCT_DEPTH} deep")
    if element.size * length > limits.COMPONENTS:
        raise token.error(f"an array can hold at most {limits.COMPONENTS:,} numbers")
    return element.array(length)


def construct(token: Token, type: Type, arguments: list[Expression]) -> Expression:
    if type.holds_sampler or type.base == "void" or not arguments:
        raise token.error(f"cannot construct {type}{'' if arguments else ' from nothing'}")
    if type.is_basic:
        _check_components(token, type, arguments)
        return tree.Construct(token, type, arguments)
    if (item := type.item) is not None:
        item = arguments[0].type if completes(item, arguments[0].type) else item
        type = array_of(token, item, type.length or len(arguments))
    if type.element is not None and type.element.is_row:
        arguments = [construct(token, type.element, [argument]) for argument in arguments]
    parts = [type.element] * type.length if type.element else [field for field, _ in type.fields.values()]
    if len(parts) != len(arguments):
        raise token.error(f"{type} needs {len(parts)} values, not {len(arguments)}")
    role = f"this part of {type}"
    return tree.Construct(token, type, [convert(*pair, role) for pair in zip(arguments, parts, strict=True)])


def _check_components(token: Token, type: Type, arguments: list[Expression]) -> None:
    for argument in arguments:
        if not argument.type.is_basic:
            raise argument.token.error(f"cannot construct {type} from {argument.type}")
    first, given = arguments[0].type, sum(argument.type.size for argument in arguments)
    if len(arguments) == 1 and (first.is_scalar or (first.is_matrix and type.is_matrix)):
        return
    if given < type.size or given - arguments[-1].type.size >= type.size:
        raise token.error(f"{type} needs {type.size} component{'s' * (type.size > 1)}, not {given}")


def signature(function: Function | Overload) -> Sequence[Type]:
    if isinstance(function, Overload):
        return function.parameters
    return [parameter.type for parameter in function.parameters]


def directions(function: Function | Overload) -> list[str]:
    """``in``, ``out`` or ``inout`` for each parameter."""
    if isinstance(function, Overload):
        return ["in"] * (len(function.parameters) - function.outputs) + ["out"] * function.outputs
    return ["in" if parameter.storage == "const" else parameter.storage for parameter in function.parameters]


def _conversions(function: Function | Overload, given: list[Type]) -> list[int] | None:
    """How far each argument is from its parameter, or None if one cannot be passed."""
    wanted = signature(function)
    if len(wanted) != len(given):
        return None
    for have, want, direction in zip(given, wanted, directions(function), strict=True):
        if (direction != "out" and not converts(have, want)) or (
            direction != "in" and not converts(want, have)
        ):
            return None
    # Conversion to unsigned is the last resort, since GLSL 3.30 does not have it.
    return [0 if a is b else 2 if b.base == "uint" else 1 for a, b in zip(given, wanted, strict=True)]


def call(token: Token, candidates: Sequence[Function | Overload], arguments: list[Expression]) -> tree.Call:
    """Call the overload that needs the fewest conversions; of equals, the first."""
    given = [argument.type for argument in arguments]
    best = next((function for function in candidates if list(signature(function)) == given), None)
    if best is None:
        costs = [(sum(cost), f) for f in candidates if (cost := _conversions(f, given)) is not None]
        if not costs:
            raise token.error(_no_overload(token.text, candidates, given))
        best = min(costs, key=lambda pair: pair[0])[1]
    passed = [
        convert(argument, type, "") if direction == "in" else argument
        for argument, type, direction in zip(arguments, signature(best), directions(best), strict=True)
    ]
    return tree.Call(token, best.result if isinstance(best, Overload) else best.result.type, passed, best)


def _no_overload(name: str, candidates: Sequence[Function | Overload], given: list[Type]) -> str:
    def distance(types: Sequence[Type]) -> tuple[int, int]:
        return abs(len(types) - len(given)), sum(a is not b for a, b in zip(types, given, strict=False))

    closest = min(map(signature, candidates), key=distance)
    nearest = ", ".join(map(str, closest))
    which = "it takes" if len(candidates) == 1 else "the nearest overload takes"
    return f"'{name}' cannot be called with ({', '.join(map(str, given))}); {which} ({nearest})"
