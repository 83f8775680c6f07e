"""A shader as one function and what it needs, in a form that passes may change."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from .. import builtins, checks, tree
from ..datatypes import BOOL, INT, VEC2, VEC4, VOID, Type
from ..tree import Expression, Function, Program, Statement, Uniform, Variable
from . import nodes


@dataclass(eq=False)
class Module:
    """What GLSL leaves undefined is written out in it as the compiler defines it.

    Variables start at zero, and an index out of range gives the nearest element.

    Attributes:
        variables: The globals that are not constants. The entry gives them their first values.
        entry: At first ``vec4 sf_shade(vec2 position, vec2 resolution)``, in pixels.
        maps: The outputs besides the colour, with any depth, once the entry has run.
        names: The things that must be printed under exactly these names.
    """

    structs: list[Type]
    uniforms: list[Uniform]
    constants: list[tree.Declare]
    variables: list[Variable]
    entry: Function
    maps: dict[str, Expression]
    names: dict[object, str] = field(default_factory=dict)

    def functions(self) -> list[Function]:
        """Each after those that it calls, and so the entry last."""
        done: dict[Function, None] = {}
        pending = [(self.entry, False)]
        while pending:
            function, leaving = pending.pop()
            if leaving:
                done[function] = None
            elif function not in done:
                pending += [(function, True), *((each, False) for each in nodes.callees(function.body)[::-1])]
        return list(done)

    def rewrite(
        self,
        change: nodes.Change = lambda value: value,
        expand: Callable[[Statement], list[Statement]] = lambda statement: [statement],
    ) -> None:
        """`nodes.rewritten`, on every function."""
        for function in self.functions():
            function.body = nodes.rewritten(body(function), change, expand)

    def walk(self) -> Iterator[Statement]:
        roots: list[Statement] = [*self.constants, *map(body, self.functions())]
        for node in roots:
            yield from nodes.walk(node)


def body(function: Function) -> tree.Block:
    assert function.body is not None
    return function.body


def identifier(text: str) -> str:
    """``light_color`` for ``light.color``, and ``weights_2`` for ``weights[2]``."""
    # Characters beyond ASCII are written as their code points, so that different words stay different.
    text = re.sub(r"[^\0-\x7f]", lambda letter: f"u{ord(letter[0]):04X}", unicodedata.normalize("NFC", text))
    return text if text.isascii() and text.isidentifier() else re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")


def free_name(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted.rstrip('_')}_{number}"
    return name


def module_of(program: Program) -> Module:
    """The program itself is left as it is."""
    at = program.functions[-1].token
    position, size = Variable("position", VEC2, "in"), Variable("size", VEC2, "in")
    depth = [nodes.constant(at, nodes.parts(VEC2)[0], [number]) for number in (0.5, 1.0)]
    statements: list[Statement] = [
        nodes.assign(
            nodes.read(at, tree.FRAG_COORD), tree.Construct(at, VEC4, [nodes.read(at, position), *depth])
        ),
        nodes.assign(nodes.read(at, tree.RESOLUTION), nodes.read(at, size)),
    ]
    constants, variables = [], [tree.FRAG_COORD, tree.RESOLUTION]
    for declaration in program.globals:
        variable, value = declaration.variable, _first_value(declaration)
        if variable.value is not None:
            constants.append(tree.Declare(declaration.token, variable, value))
        else:
            variables.append(variable)
            statements.append(nodes.assign(nodes.read(declaration.token, variable), value))
    statements.append(nodes.call(at, program.functions[-1], []))
    maps = {name: value for name, value in program.outputs.items() if name != "color"}
    for name, value in maps.items():
        if not isinstance(value, tree.Read):
            variables.append(Variable(name, value.type))
            maps[name] = nodes.read(at, variables[-1])
            statements.append(nodes.assign(maps[name], value))
    statements.append(tree.Jump(nodes.spelled(at, "return"), program.outputs["color"]))
    entry = Function(nodes.spelled(at, "shade"), Variable("shade", VEC4), [position, size])
    entry.body = tree.Block(at, statements)
    entry = copied([*program.functions, entry])[-1]
    names = {entry: "sf_shade", position: "sf_position", size: "sf_size"}
    names |= {tree.FRAG_COORD: "sf_FragCoord", tree.RESOLUTION: "sf_resolution"}
    return Module(list(program.structs), list(program.uniforms), constants, variables, entry, maps, {**names})


def copied(functions: list[Function]) -> list[Function]:
    """Copies that call one another, with nothing left undefined."""
    copies = {old: Function(old.token, old.result, list(old.parameters)) for old in functions}

    def change(value: Expression) -> Expression:
        if isinstance(value, tree.Call) and isinstance(value.function, Function):
            return replace(value, function=copies[value.function])
        return _clamped(value) if isinstance(value, tree.Index) else value

    for old, new in copies.items():
        at, result = old.token, old.result.type
        cleared: list[Statement] = [
            nodes.assign(nodes.read(at, parameter), nodes.zero(at, parameter.type))
            for parameter in old.parameters
            if parameter.storage == "out"
        ]
        statements = cleared + nodes.rewritten(body(old), nodes.bottom_up(change), _defined).statements
        last = statements[-1] if statements else None
        if result is not VOID and not (isinstance(last, tree.Jump) and last.token.text == "return"):
            statements.append(tree.Jump(nodes.spelled(at, "return"), nodes.zero(at, result)))
        new.body = tree.Block(at, statements)
    return list(copies.values())


def _clamped(index: tree.Index) -> Expression:
    at, (owner, position) = index.token, index.operands
    if position.constant or owner.type.holds_sampler:
        return index
    position = nodes.grouped(position) if isinstance(position, tree.Sequence) else position
    position = position if position.type is INT else tree.Construct(at, INT, [position])
    ends = [tree.Number(at, INT, [], end) for end in (0, owner.type.length - 1)]
    return replace(index, operands=[owner, checks.call(at, builtins.overloads()["clamp"], [position, *ends])])


def _first_value(declaration: tree.Declare) -> Expression:
    variable, value = declaration.variable, declaration.value
    # Drivers differ in what they accept as a constant expression, beyond operators and constructors.
    if variable.value is not None and (
        value is None or any(isinstance(part, tree.Call | tree.Sequence) for part in nodes.walk(value))
    ):
        return nodes.constant(declaration.token, variable.type, [node.attr for node in variable.value])
    return value or nodes.zero(declaration.token, variable.type)


def _defined(statement: Statement) -> list[Statement]:
    match statement:
        case tree.Declare():
            return [replace(statement, value=_first_value(statement))]
        case tree.Repeat(condition=None):
            return [replace(statement, condition=tree.Number(statement.token, BOOL, [], True))]
        case tree.Switch():
            return [_declared_first(statement)]
        case _:
            return [statement]


def _declared_first(switch: tree.Switch) -> Statement:
    """Variables are declared before a switch, since a later case may jump over their declaration."""
    declared: list[Statement] = []
    for case in switch.cases:
        statements, case.body.statements = case.body.statements, []
        for statement in statements:
            if not isinstance(statement, tree.Declare):
                case.body.statements.append(statement)
            elif statement.variable.value is not None:
                declared.append(statement)
            else:
                at, variable = statement.token, statement.variable
                declared.append(tree.Declare(at, variable, nodes.zero(at, variable.type)))
                case.body.statements.append(nodes.assign(nodes.read(at, variable), _first_value(statement)))
    return tree.Block(switch.token, [*declared, switch]) if declared else switch
