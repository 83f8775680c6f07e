"""Shaders that measure the pixel, by ``dFdx`` and ``dFdy`` of their coordinates."""

from collections.abc import Iterator

from ...compiler import Compiled, tree
from ...compiler.datatypes import INT, VEC4
from ...compiler.porting import nodes
from ...compiler.porting.module import Module
from ...compiler.tree import Expression, Function, Overload, Program
from ...ir.ops import Op
from ...ir.schedule import Schedule

_SIDES = ("dFdx", "dFdy")


def filters_its_height(compiled: Compiled) -> bool:
    """Whether the height depends on both. With ``fwidth`` alone, a shader only softens its outlines."""
    sides = {call.function.name for call in _calls(compiled.program) if _measures(call)}
    needed = {node.op for node in Schedule(compiled.outputs.get("height", ())).order}
    return len(sides) == 2 and {Op.DDX, Op.DDY} <= needed


def needs_neighbours(program: Program) -> bool:
    """Whether it takes any other derivative, as reading through mipmaps also does."""
    others = (call.function.name for call in _calls(program) if not _measures(call))
    has_mipmaps = any(param.mipmap for uniform in program.uniforms for param in uniform.params.values())
    return has_mipmaps or any(name in (*_SIDES, "fwidth") for name in others)


def by_steps(module: Module, program: Program, step_to: Function) -> None:
    """Take the coordinates' derivatives from the steps to the next pixels, which holds in a branch too."""
    supplied = {each.variable: each.value for each in program.globals if each.variable.storage == "supplied"}

    def moved(value: Expression, step: Expression) -> Expression:
        def change(part: Expression) -> Expression:
            if not isinstance(part, tree.Read):
                return part
            if part.variable is tree.FRAG_COORD:
                return nodes.grouped(nodes.binary("+", part, step, VEC4))
            definition = supplied.get(part.variable)
            return part if definition is None else nodes.grouped(moved(definition, step))

        return nodes.bottom_up(change)(value)

    def replaced(call: Expression) -> Expression:
        if not (isinstance(call, tree.Call) and _measures(call)):
            return call
        at, (here,) = call.token, call.operands
        step = nodes.call(at, step_to, [nodes.constant(at, INT, [_SIDES.index(call.function.name)])])
        return nodes.grouped(
            nodes.binary("-", nodes.grouped(moved(here, step)), nodes.grouped(here), call.type)
        )

    module.rewrite(nodes.bottom_up(replaced))


def _calls(program: Program) -> Iterator[tree.Call]:
    roots: list[tree.Statement | None] = [
        *program.globals,
        *(function.body for function in program.functions),
    ]
    return (node for root in roots for node in nodes.walk(root) if isinstance(node, tree.Call))


def _measures(call: tree.Call) -> bool:
    """Whether it is a derivative of the coordinates, perhaps scaled or moved by uniforms."""
    if not (isinstance(call.function, Overload) and call.function.name in _SIDES):
        return False
    parts = nodes.expressions(call.operands[0])
    storages = {variable.storage for variable in nodes.variables(call.operands[0])}
    is_plain = not any(isinstance(part, tree.Call) or part.impure for part in parts)
    return is_plain and "supplied" in storages and storages <= {"supplied", "uniform", "const"}
