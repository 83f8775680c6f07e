"""The checks that need the whole shader: which functions run, and which variables are its result."""

from typing import NamedTuple

from ..core.channels import CHANNELS, DEPTH_OUTPUT
from . import checks, limits, tree
from .datatypes import FLOAT, INT, VEC4
from .tokens import Token
from .tree import Expression, Function, Variable


class Output(NamedTuple):
    token: Token
    variable: Variable
    location: int | None


def reached(global_calls: list[tuple[Token, Function]], main: Function) -> list[Function]:
    """The functions that run, each after those that it calls, and ``main`` last."""
    inlined: dict[Function, int] = {}
    path: dict[Function, None] = {}
    pending = [(token, root, False) for token, root in [*global_calls, (main.token, main)][::-1]]
    while pending:
        token, function, leaving = pending.pop()
        if leaving:
            del path[function]
            inlined[function] = function.length + sum(inlined[callee] for _, callee in function.calls)
            if inlined[function] > limits.INLINED_TOKENS:
                size = f"over {limits.INLINED_TOKENS:,} tokens long"
                raise function.token.error(f"'{function.name}' is {size} once its calls are inlined")
        elif function in path:
            chain = [*list(path)[list(path).index(function) :], function]
            names = " -> ".join(link.name for link in chain[-10:])
            raise token.error(f"GLSL does not allow recursion: {names}")
        elif function.body is None:
            raise token.error(f"'{function.name}' is declared but never defined")
        elif function is main and token is not main.token:
            raise token.error("main cannot be called")
        elif function not in inlined:
            path[function] = None
            pending += [
                (token, function, True),
                *((at, callee, False) for at, callee in function.calls[::-1]),
            ]
    return list(inlined)


def outputs(declared: list[Output], functions: list[Function]) -> dict[str, Expression]:
    """The colour as a vec4, then any channels and the depth. ``functions`` are those that run."""
    names = *CHANNELS, DEPTH_OUTPUT
    maps: dict[str, Expression] = {
        variable.name: tree.Read(token, FLOAT, [], variable)
        for token, variable, _ in declared
        if variable.name in names and variable.type is FLOAT
    }
    colors = [output for output in declared if output.variable.name not in maps]
    if not colors:
        main = functions[-1].token
        raise main.error("the shader has no colour output; declare 'out vec4 fragColor;' and assign to it")
    written = {effect for function in functions for effect in function.effects}
    token, variable, _ = min(
        colors, key=lambda out: (out.variable not in written, out.location != 0, out.variable.type.size < 3)
    )
    color: Expression = tree.Read(token, variable.type, [], variable)
    if color.type.base == "array":
        color = checks.index(token, color, tree.Number(token, INT, [], 0))
    if color.type.base != "float" or color.type.is_matrix:
        raise token.error(f"the colour output must be a float, vec2, vec3 or vec4, not {color.type}")
    if color.type is not VEC4:
        padding = [tree.Number(token, FLOAT, [], number) for number in (0.0, 0.0, 1.0)[color.type.size - 1 :]]
        color = checks.construct(token, VEC4, [color, *padding])
    return {"color": color} | {name: maps[name] for name in names if name in maps}
