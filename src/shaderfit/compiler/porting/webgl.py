"""What WebGL 2 forbids beyond GLSL ES 3.00, and what ES 3.00 lacks of the GLSL that the compiler accepts."""

from collections.abc import Iterable

from .. import tree
from ..builtins import PACKING, overloads
from ..datatypes import VOID
from ..tokens import Token
from ..tree import Expression, Overload, Program, Statement
from . import nodes, samplers
from .module import Module, module_of
from .reserved import safe_name
from .sequencing import sequence
from .stand_ins import Definition, replace_builtins

_STRUCT_DEPTH = 4
# Chromium's limit on operators inside one another, which counts the statements around them too.
_EXPRESSION_DEPTH = 200

_INTEGER_OPERATORS = ("%", "&", "|", "^", "~", "<<", ">>")
_SINCE_ES_3 = frozenset(
    """sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf floatBitsToInt floatBitsToUint
    intBitsToFloat uintBitsToFloat outerProduct transpose determinant inverse dFdx dFdy fwidth
    """.split()  # noqa: SIM905
).union(PACKING)


def is_lacking(value: Expression) -> bool:
    """Whether WebGL refuses this operator on these types."""
    if isinstance(value, tree.Conditional):
        return not value.type.is_basic
    return isinstance(value, tree.Sequence) and any(
        operand.type is VOID or operand.type.holds_array for operand in value.operands
    )


def for_webgl(
    program: Program, *, plain_samplers: bool = False, lookups: Iterable[Definition] = ()
) -> Module:
    """With ``plain_samplers``, none is left in an array, a struct or a function's parameters.

    ``lookups`` stand in, one after another, for the texture functions that a host lacks.
    """
    module = module_of(program)
    for definition in lookups:
        replace_builtins(module, definition)
    if plain_samplers:
        samplers.as_uniforms(module)
    else:
        samplers.constant_indices(module)
    sequence(module, is_lacking, everywhere=False)
    check(module)
    return module


def check(module: Module) -> None:
    """Refuse what no rewriting here gets past a browser."""
    uses = [(uniform.token, uniform.variable.type) for uniform in module.uniforms]
    for node in module.walk():
        if isinstance(node, Expression):
            uses.append((node.token, node.type))
            if node.depth > _EXPRESSION_DEPTH:
                raise node.token.error(f"WebGL takes expressions at most {_EXPRESSION_DEPTH} operators deep")
    for token, type in uses:
        if type.depth > _STRUCT_DEPTH:
            raise token.error(
                f"WebGL nests structs at most {_STRUCT_DEPTH} deep, and {type} is {type.depth} deep"
            )
    module.structs = [struct for struct in module.structs if struct.depth <= _STRUCT_DEPTH]


def takes_as_written(program: Program) -> bool:
    """Whether the author's own text needs no rewriting for WebGL 2, as far as its tree shows."""
    own = [each for each in program.globals if each.variable.storage in ("plain", "const")]
    names = [struct.name for struct in program.structs] + [name for s in program.structs for name in s.fields]
    for function in program.functions[:-1]:
        names += [function.name, *(parameter.name for parameter in function.parameters)]
    for node in (
        node for whole in [*own, *(f.body for f in program.functions)] for node in nodes.walk(whole)
    ):
        if isinstance(node, tree.Declare):
            names += [node.variable.name] * (not node.token.source.name.startswith("<built-in"))
            # ES wants a constant expression for a constant, and for any global.
            is_constant = node.value is None or node.value.constant
            if not is_constant and (node.variable.storage == "const" or node in own):
                return False
        elif isinstance(node, Expression) and not _is_es(node):
            return False
    # Variables may hide builtin functions, but functions may not.
    hiding = overloads().keys() - {function.name for function in program.functions}
    return all(safe_name(name) == name or name == "mainImage" or name in hiding for name in names)


def _is_es(value: Expression) -> bool:
    at, operands = value.token, value.operands
    if is_lacking(value) or samplers.is_dynamic(value):
        return False
    if value.type.depth > _STRUCT_DEPTH or value.depth > _EXPRESSION_DEPTH:
        return False
    if isinstance(value, tree.Construct):
        # An implicit conversion has its operand's token.
        return at.text != "{" and at is not operands[0].token
    if isinstance(value, tree.Call):
        if isinstance(value.function, Overload):
            return at.text == value.function.name != "fma"
        return not value.function.token.source.name.startswith("<built-in")
    return not (isinstance(value, tree.Member) and operands[0].type.is_scalar)


def beyond_webgl1(module: Module) -> tuple[Token, str] | None:
    """The first thing that GLSL ES 1.00 lacks, and where it is."""
    return next(((node.token, what) for node in module.walk() if (what := _beyond_es_1(node))), None)


def _beyond_es_1(node: Statement) -> str | None:
    word = node.token.text
    if isinstance(node, tree.Switch) or (isinstance(node, tree.Repeat) and word != "for"):
        return f"'{word}'"
    if isinstance(node, tree.Repeat):
        bounds = node.condition.operands[1:] if node.condition else []
        bounds = bounds + [each.value for each in node.start if isinstance(each, tree.Declare) and each.value]
        return (
            None if len(bounds) == 2 and all(each.constant for each in bounds) else "loops of varying length"
        )
    if not isinstance(node, Expression):
        return None
    type = node.type
    if type.base == "uint" or (type.is_matrix and type.rows != type.length):
        return str(type)
    if isinstance(node, tree.Binary | tree.Assign | tree.Unary) and word.rstrip("=") in _INTEGER_OPERATORS:
        return f"'{word}'"
    if isinstance(node, tree.Construct) and type.base == "array":
        return "array constructors"
    if isinstance(node, tree.Call) and isinstance(node.function, Overload):
        name = node.function.name
        if name in _SINCE_ES_3 or (type.base == "int" and name != "textureSize"):
            return f"{name}({node.function.parameters[0]})"
    return None
