"""Builtins, constructors and operators that a host lacks, written in the GLSL that it has."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from .. import limits, tree
from ..datatypes import Type, vector
from ..parser import parse_functions
from ..tokens import Source, Token
from ..tree import Expression, Function, Overload, Variable
from . import nodes
from .module import Module, body, copied

# The parameters and body of a function, for a builtin that needs one. T is the result's type.
Definition = Callable[[Overload], tuple[str, str] | None]

_ON_BITS = ("<<", ">>", "&", "|", "^", "%")
_UNPACKED = "vec2(uvec2(bits & 65535u, bits >> 16u))"
_JOINED = "return (halves.x & 65535u) | (halves.y << 16u);"
_DEFINITIONS = {
    "mod": ("x y", "return x - y * floor(x / y);"),
    "modf": ("x whole", "whole = trunc(x); return x - whole;"),
    "asinh": ("x", "return sign(x) * log(abs(x) + sqrt(x * x + 1.0));"),
    "acosh": ("x", "return log(x + sqrt(x * x - 1.0));"),
    "atanh": ("x", "return 0.5 * (log(1.0 + x) - log(1.0 - x));"),
    "length": ("x", "return sqrt(dot(x, x));"),
    "distance": ("a b", "return length(a - b);"),
    "normalize": ("x", "float squared = dot(x, x); return x * (squared == 0.0 ? 0.0 : 1.0 / sqrt(squared));"),
    "cross": ("a b", "return a.yzx * b.zxy - a.zxy * b.yzx;"),
    "faceforward": ("n i reference", "return dot(reference, i) < 0.0 ? n : -n;"),
    "reflect": ("i n", "return i - 2.0 * dot(n, i) * n;"),
    "refract": (
        "i n eta",
        "float along = dot(n, i), k = 1.0 - eta * eta * (1.0 - along * along);"
        "return k < 0.0 ? T(0.0) : eta * i - (eta * along + sqrt(abs(k))) * n;",
    ),
    "packUnorm2x16": ("v", f"uvec2 halves = uvec2(round(clamp(v, 0.0, 1.0) * 65535.0)); {_JOINED}"),
    "packSnorm2x16": ("v", f"uvec2 halves = uvec2(ivec2(round(clamp(v, -1.0, 1.0) * 32767.0))); {_JOINED}"),
    "packHalf2x16": (
        "v",
        "uvec2 bits = floatBitsToUint(v), size = bits & 0x7FFFFFFFu;"
        "uvec2 usual = min((size - 0x38000000u + 0xFFFu + ((size >> 13u) & 1u)) >> 13u, 0x7C00u);"
        "uvec2 small = uvec2(roundEven(min(abs(v), 1.0) * 16777216.0));"
        "uvec2 is_small = uvec2(lessThan(size, uvec2(0x38800000u)));"
        "uvec2 is_nan = uvec2(greaterThan(size, uvec2(0x7F800000u)));"
        "uvec2 halves = (is_small * small + (1u - is_small) * usual) | is_nan * 0x200u;"
        "halves |= (bits >> 16u) & 0x8000u;" + _JOINED,
    ),
    "unpackHalf2x16": (
        "bits",
        "uvec2 halves = uvec2(bits & 65535u, bits >> 16u), size = halves & 0x7FFFu;"
        "uvec2 bias = 0x38000000u * (1u + uvec2(greaterThanEqual(size, uvec2(0x7C00u))));"
        "vec2 usual = uintBitsToFloat((size << 13u) + bias), small = vec2(size) / 16777216.0;"
        "vec2 v = mix(usual, small, lessThan(size, uvec2(0x400u)));"
        "return uintBitsToFloat(floatBitsToUint(v) | (halves & 0x8000u) << 16u);",
    ),
    "unpackUnorm2x16": ("bits", f"return {_UNPACKED} / 65535.0;"),
    "unpackSnorm2x16": (
        "bits",
        f"vec2 v = {_UNPACKED}; return clamp((v - 65536.0 * step(32768.0, v)) / 32767.0, -1.0, 1.0);",
    ),
}

# Taylor's series about the nearest zero. Pi is taken off in two parts, of which the first is exact.
_SINE = (
    "{type} turns = round(x * 0.31830989 + {half}), zero = turns - {half};"
    "{type} r = x - zero * 3.140625 - zero * 9.6765359e-4, q = r * r;"
    "r += r * q * (-0.16666667 + q * (8.3333333e-3 + q * (-1.984127e-4 + q * (2.7557319e-6 - q * 2.47e-8))));"
    "return r * (1.0 - 2.0 * mod(turns, 2.0));"
)


def snippet(text: str) -> dict[str, Function]:
    """The functions of a piece of GLSL, by name."""
    with limits.deep_stack():
        functions = parse_functions(Source("<built-in>", text))
    return {function.name: function for function in copied(functions)}


def function_of(name: str, result: Type, parameters: Sequence[Variable], code: str) -> Function:
    declared = ", ".join(f"{p.storage} {p.type} {p.name}" for p in parameters)
    function = snippet(f"{result} sf_function({declared}) {{ {code} }}")["sf_function"]
    function.token = nodes.spelled(function.token, name)
    return function


def replace_builtins(module: Module, define: Definition, within: list[Function] | None = None) -> None:
    """A definition may use other builtins, which are replaced in turn, and the one that it stands for."""
    made: dict[Overload, Function | None] = {}

    def stand_in(builtin: Overload) -> Function | None:
        if builtin not in made:
            made[builtin] = None
            if definition := define(builtin):
                names, code = definition[0].split(), definition[1]
                outputs = len(names) - builtin.outputs
                parameters = [
                    Variable(name, type, "in" if index < outputs else "out")
                    for index, (name, type) in enumerate(zip(names, builtin.parameters, strict=True))
                ]
                code = code.replace("T(", f"{builtin.result}(")
                name = f"{builtin.name}_{builtin.parameters[0]}"
                function = function_of(name, builtin.result, parameters, code)
                function.body = nodes.rewritten(body(function), nodes.bottom_up(change))
                made[builtin] = function
        return made[builtin]

    def change(value: Expression) -> Expression:
        if isinstance(value, tree.Call) and isinstance(value.function, Overload):
            return replace(value, function=stand_in(value.function) or value.function)
        return value

    for function in module.functions() if within is None else within:
        function.body = nodes.rewritten(body(function), nodes.bottom_up(change))


def exact_rotations(module: Module) -> None:
    """Give sines of full precision to the functions that take both a sine and a cosine, as rotations do.

    A driver's may be off by 2⁻¹¹, which a pattern of a thousand cells to the picture shows as half a cell.
    """

    def define(builtin: Overload) -> tuple[str, str] | None:
        half = {"sin": 0.0, "cos": 0.5}.get(builtin.name)
        return None if half is None else ("x", _SINE.format(type=builtin.result, half=half))

    def rotates(function: Function) -> bool:
        calls = (node for node in nodes.walk(function.body) if isinstance(node, tree.Call))
        return {"sin", "cos"} <= {call.function.name for call in calls}

    replace_builtins(module, define, list(filter(rotates, module.functions())))


def named(names: Collection[str]) -> Definition:
    """The usual definitions of these builtins. ``mix`` is only the one that picks by booleans."""

    def define(builtin: Overload) -> tuple[str, str] | None:
        name, result, last = builtin.name, builtin.result, builtin.parameters[-1]
        if name not in names:
            return None
        if name == "mix":
            picks = [f"a{place} ? y{place} : x{place}" for place in _places(result)]
            return ("x y a", f"return T({', '.join(picks)});") if last.base == "bool" else None
        if name == "outerProduct":
            return "column row", f"return T({', '.join(f'column * row{place}' for place in _places(last))});"
        if name == "matrixCompMult":
            return "a b", f"return T({', '.join(f'a[{at}] * b[{at}]' for at in range(last.length))});"
        if name == "determinant":
            return "m", f"return {_minor(range(last.length), range(last.length))};"
        if name == "inverse":
            return "m", f"return T({', '.join(_adjugate(last.length))}) / determinant(m);"
        return _DEFINITIONS[name]

    return define


def _minor(columns: Sequence[int], rows: Sequence[int]) -> str:
    if len(rows) == 1:
        return f"m[{columns[0]}][{rows[0]}]"
    terms = [f"m[{columns[0]}][{row}] * {_minor(columns[1:], [r for r in rows if r != row])}" for row in rows]
    return f"({terms[0]}{''.join(f' {sign} {term}' for sign, term in zip('-+-', terms[1:], strict=False))})"


def _adjugate(size: int) -> list[str]:
    others = [[index for index in range(size) if index != left_out] for left_out in range(size)]
    pairs = itertools.product(range(size), repeat=2)
    return ["-" * ((column + row) % 2) + _minor(others[row], others[column]) for column, row in pairs]


def plain_lookup(builtin: Overload) -> tuple[str, str] | None:
    """Texture lookups with a projection or an offset, in terms of those without."""
    name, types = builtin.name, builtin.parameters
    if "Proj" not in name and "Offset" not in name:
        return None
    rest = ["offset" if type.name == "ivec2" else f"level{index}" for index, type in enumerate(types[2:])]
    position = f"p.xy / p{_places(types[1])[-1]}" if "Proj" in name else "p"
    if "Offset" in name:
        position += (
            " + offset" if name.startswith("texel") else " + vec2(offset) / vec2(textureSize(image, 0))"
        )
    arguments = ["image", position, *(argument for argument in rest if argument != "offset")]
    plain = name.replace("Proj", "").replace("Offset", "")
    return " ".join(["image", "p", *rest]), f"return {plain}({', '.join(arguments)});"


def lookup_by_position(builtin: Overload) -> tuple[str, str] | None:
    """``texelFetch``, for a host that has only ``texture``."""
    if builtin.name != "texelFetch":
        return None
    return "image p level", "return texture(image, (vec2(p) + 0.5) / vec2(textureSize(image, 0)));"


def upside_down_lookup(builtin: Overload) -> tuple[str, str] | None:
    """Plain lookups, for a host whose textures begin with their top row."""
    name, types = builtin.name, builtin.parameters
    if not types[0].holds_sampler or name == "textureSize":
        return None
    rest = [f"level{index}" for index in range(len(types) - 2)]
    position = (
        "ivec2(p.x, textureSize(image, level0).y - 1 - p.y)"
        if name == "texelFetch"
        else "vec2(p.x, 1.0 - p.y)"
    )
    return " ".join(["image", "p", *rest]), f"return {name}({', '.join(['image', position, *rest])});"


def _places(type: Type) -> list[str]:
    """What follows a name to give each component, in storage order."""
    if type.is_matrix:
        return [f"[{column}].{letter}" for column in range(type.length) for letter in "xyzw"[: type.rows]]
    return [""] if type.is_scalar else [f".{letter}" for letter in "xyzw"[: type.size]]


def plain_operators(module: Module) -> None:
    """Leave only the constructors and operators that every host has.

    A vector is made of one scalar or of pieces that fit it exactly, all of its own base, or else converts one
    vector of its size. A matrix is made of its columns. There is no ``^^``, and operators on bits have
    one type on both sides.
    """
    made: dict[tuple[Type, ...], Function] = {}

    def rearranged(value: Expression) -> Expression:
        key = (value.type, *(operand.type for operand in value.operands))
        if key not in made:
            made[key] = _constructor(*key)
        return nodes.call(value.token, made[key], value.operands)

    def change(value: Expression) -> Expression:
        at, type, operands = value.token, value.type, value.operands
        if isinstance(value, tree.Binary) and at.text == "^^":
            return nodes.grouped(nodes.binary("!=", nodes.grouped(operands[0]), nodes.grouped(operands[1])))
        if isinstance(value, tree.Binary | tree.Assign) and at.text.removesuffix("=") in _ON_BITS:
            sides = [_converted(side, type.base) for side in operands]
            return replace(
                value, operands=[s if s.type is type else tree.Construct(at, type, [s]) for s in sides]
            )
        if isinstance(value, tree.Member) and operands[0].type.is_scalar:
            return operands[0] if type.is_scalar else tree.Construct(at, type, operands)
        if isinstance(value, tree.Member) and operands[0].type.is_vector:
            letters = "rgba" if at.text[0] in "rgba" else "xyzw"
            return replace(
                value, token=nodes.spelled(at, "".join(letters[index] for index in value.components))
            )
        if isinstance(value, tree.Construct) and type.is_basic:
            return _construct(value) or rearranged(value)
        return value

    # A constant cannot call a function, so it is written as its value.
    def folded(node: tree.Declare) -> tree.Declare:
        variable = node.variable
        if variable.value is None:
            return node
        return replace(
            node, value=nodes.constant(node.token, variable.type, [n.attr for n in variable.value])
        )

    module.constants = [folded(constant) for constant in module.constants]
    module.rewrite(
        nodes.bottom_up(change), lambda node: [folded(node) if isinstance(node, tree.Declare) else node]
    )


def _converted(value: Expression, base: str) -> Expression:
    if value.type.base == base:
        return value
    if isinstance(value, tree.Number) and value.type.base != "float" and 0 <= value.value < 2**24:
        return tree.Number(value.token, vector(base, 1), [], value.value)
    return tree.Construct(value.token, value.type.with_base(base), [value])


def _construct(value: Expression) -> Expression | None:
    """The same constructor in plain form, if that needs no operand twice."""
    at, type, operands = value.token, value.type, value.operands
    if len(operands) == 1 and operands[0].type is type:
        return nodes.grouped(operands[0])
    if any(operand.type.is_matrix for operand in operands):
        return None
    *others, last = operands
    if (spare := sum(operand.type.size for operand in operands) - type.size) > 0:
        kept = last.type.size - spare
        letters = nodes.spelled(at, "xyzw"[:kept])
        last = tree.Member(letters, vector(last.type.base, kept), [nodes.grouped(last)], range(kept))
    operands = [_converted(operand, type.base) for operand in [*others, last]]
    if not type.is_matrix:
        return operands[0] if operands[0].type is type else tree.Construct(at, type, operands)
    columns: list[list[Expression]] = []
    filled = 0
    for operand in operands:
        if filled % type.rows + operand.type.size > type.rows or spare < 0:
            return None
        columns += [[]] * (filled % type.rows == 0)
        columns[-1].append(operand)
        filled += operand.type.size
    column = nodes.parts(type)[0]
    return tree.Construct(at, type, [c[0] if len(c) == 1 else tree.Construct(at, column, c) for c in columns])


def _constructor(type: Type, *given: Type) -> Function:
    parameters = [Variable(f"part{index}", each, "in") for index, each in enumerate(given)]
    cells = [name.name + place for name in parameters for place in _places(name.type)]
    cells = [f"{type.base}({cell})" if {t.base for t in given} != {type.base} else cell for cell in cells]
    first = given[0]
    if type.is_matrix and len(given) == 1 and not first.is_vector:
        diagonal = cells[0] if first.is_scalar else "1.0"
        cells = [
            cells[column * first.rows + row]
            if first.is_matrix and column < first.length and row < first.rows
            else (diagonal if row == column else "0.0")
            for column, row in itertools.product(range(type.length), range(type.rows))
        ]
    cells = cells[: type.size]
    if type.is_matrix:
        starts = range(0, type.size, type.rows)
        cells = [f"vec{type.rows}({', '.join(cells[start : start + type.rows])})" for start in starts]
    result = cells[0] if type.is_scalar else f"{type}({', '.join(cells)})"
    return function_of(f"to_{type}", type, parameters, f"return {result};")


def replace_operators(module: Module, lacking: Callable[[Expression], bool]) -> None:
    """Apply operators that are ``lacking`` on a matrix to each of its columns."""
    made: dict[tuple[object, ...], Function] = {}

    def by_columns(at: Token, symbol: str, type: Type, operands: list[Expression]) -> Expression:
        key = (symbol, *(operand.type for operand in operands))
        if key not in made:
            parameters = [Variable(name, each.type, "in") for name, each in zip("ab", operands, strict=False)]
            columns = []
            for column in range(type.length):
                sides = [p.name + f"[{column}]" * p.type.is_matrix for p in parameters]
                columns.append(f" {symbol} ".join(sides) if sides[1:] else symbol + sides[0])
            made[key] = function_of(
                f"each_of_{type}", type, parameters, f"return {type}({', '.join(columns)});"
            )
        return nodes.call(at, made[key], operands)

    def change(value: Expression) -> Expression:
        at, symbol, type, operands = value.token, value.token.text, value.type, value.operands
        is_operator = isinstance(value, tree.Unary | tree.Binary | tree.Assign | tree.Increment)
        if not is_operator or symbol == "=" or not lacking(value):
            return value
        if isinstance(value, tree.Unary | tree.Binary):
            return by_columns(at, symbol, type, operands)
        if operands[0].impure:
            raise at.error(f"write '{symbol}' on this matrix as a plain assignment, which the host can take")
        one = nodes.constant(at, vector("float", 1), [1.0])
        result = nodes.assign(operands[0], by_columns(at, symbol[0], type, [*operands, one][:2]))
        if isinstance(value, tree.Increment) and not value.prefix:
            return by_columns(at, "-" if symbol == "++" else "+", type, [result, one])
        return result

    module.rewrite(nodes.bottom_up(change))
