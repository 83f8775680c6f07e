"""The tree as text that is valid both in GLSL 3.30 and in GLSL ES 3.00.

What the language leaves undefined is written out as the compiler defines it: variables start at zero, and an
index out of range gives the nearest element.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import builtins, tree
from .datatypes import INT, NAMED, VOID, Type
from .scopes import KEYWORDS
from .tree import Expression, Function, Program, Statement, Variable

_RESERVED = KEYWORDS.union(NAMED, ("highp", "mediump", "lowp")) | frozenset(
    """
    active asm atomic_uint buffer cast centroid class coherent common double enum extern external filter
    fixed flat goto half inline input interface invariant layout long main mainImage namespace noinline
    noperspective output packed partition patch precise public readonly resource restrict row_major sample
    shared short sizeof smooth static subroutine superp template this typedef u_resolution union unsigned
    using volatile writeonly ftransform frexp ldexp bitCount findLSB findMSB bitfieldExtract bitfieldInsert
    bitfieldReverse
    """.split()  # noqa: SIM905
)
_RESERVED_FORMS = re.compile(
    r"(sf_|gl_|GL_|_?webgl_|[iu]?(sampler|image)([123]D|Cube|Buffer)|(texture|shadow)([123]D|Cube)).*"
    r"|[dfh]vec[234]|dmat[234].*|noise[1-4]"
)


def safe_name(name: str) -> str:
    """The name, changed if a driver reserves it. No two names give the same one."""
    if "__" in name or (name.startswith("_") and _RESERVED_FORMS.fullmatch(name)):
        return "sf_0" + name.replace("_", "_0")
    reserved = name in _RESERVED or name in builtins.overloads() or _RESERVED_FORMS.fullmatch(name)
    return f"sf_{name}" if reserved else name


def scalar(value: Any, base: str) -> str:
    if base == "bool":
        return "true" if value else "false"
    if base == "uint":
        return f"{int(value) % 2**32}u"
    if base == "int":
        signed = (int(value) + 2**31) % 2**32 - 2**31
        return "(-2147483647 - 1)" if signed == -(2**31) else str(signed)
    if math.isnan(value) or abs(value) > 3.4028235e38:
        bits = "7FC" if math.isnan(value) else "7F8" if value > 0 else "FF8"
        return f"uintBitsToFloat(0x{bits}00000u)"
    return str(np.float32(value))


def literal(type: Type, numbers: list[Any], printer: "Printer | None" = None) -> str:
    """A value as a constructor, under a printer's names for structs or else the author's."""
    if type.is_scalar:
        return scalar(numbers[0], type.base)
    if type.is_basic:
        parts = [scalar(number, type.base) for number in numbers]
        parts = parts[:1] if len(set(parts)) == 1 and (type.is_vector or not any(numbers)) else parts
    elif type.element is not None:
        size = type.element.size
        parts = [literal(type.element, numbers[at : at + size], printer) for at in range(0, type.size, size)]
    else:
        parts = [literal(field, numbers[at : at + field.size], printer) for field, at in type.fields.values()]
    return f"{printer.type(type) if printer else type}({', '.join(parts)})"


class Printer:
    """Gives everything a name that hides no other, so the driver resolves names as the parser did.

    ``taken`` are further names to keep clear of. A uniform has its name in ``renamed``, or its ``safe_name``.
    """

    def __init__(self, program: Program, taken: Iterable[str], renamed: Mapping[str, str]) -> None:
        self._program = program
        self._names: dict[object, str] = {tree.FRAG_COORD: "sf_FragCoord", tree.RESOLUTION: "sf_resolution"}
        for uniform in program.uniforms:
            name = uniform.variable.name
            self._names[uniform.variable] = renamed.get(name) or safe_name(name)
        self._taken = {*self._names.values(), *taken}
        self._scope: list[str] = []
        self._suffixes: dict[str, int] = {}
        for struct in program.structs:
            self._name(struct, struct.name)
        for declaration in program.globals:
            self._name(declaration.variable, declaration.variable.name)
        for function in program.functions:
            self._name(function, function.name)

    def _name(self, thing: object, wanted: str) -> str:
        name = stem = safe_name(wanted)
        while name in self._taken:
            self._suffixes[stem] = self._suffixes.get(stem, 1) + 1
            name = f"{stem.removesuffix('_') or 'x'}_{self._suffixes[stem]}"
        self._names[thing] = name
        self._taken.add(name)
        self._scope.append(name)
        return name

    @contextmanager
    def _inner(self) -> Iterator[None]:
        outer, self._scope = self._scope, []
        yield
        self._taken.difference_update(self._scope)
        self._scope = outer

    def type(self, type: Type) -> str:
        if type.base == "array" and type.element is not None:
            return f"{self.type(type.element)}[{type.length}]"
        return self._names.get(type, type.name)

    def declaration(self, type: Type, name: str) -> str:
        if type.base == "array" and type.element is not None:
            return f"{self.type(type.element)} {name}[{type.length}]"
        return f"{self.type(type)} {name}"

    def global_declaration(self, variable: Variable) -> str:
        return self.declaration(variable.type, self._names[variable])

    def _zero(self, type: Type) -> str:
        return literal(type, [0] * type.size, self)

    def structs(self) -> str:
        lines = []
        for struct in self._program.structs:
            fields = (
                f" {self.declaration(type, safe_name(name))};" for name, (type, _) in struct.fields.items()
            )
            lines.append(f"struct {self.type(struct)} {{{''.join(fields)} }};\n")
        return "".join(lines)

    def code(self) -> str:
        """The globals and the functions, and last ``sf_shade``."""
        program = self._program
        lines = ["vec4 sf_FragCoord;", "vec2 sf_resolution;"]
        entry = ["sf_FragCoord = vec4(sf_position, 0.5, 1.0);", "sf_resolution = sf_size;"]
        for declaration in program.globals:
            variable, name = declaration.variable, self._names[declaration.variable]
            value = self._first_value(declaration)
            if variable.value is not None:
                lines.append(f"const {self.declaration(variable.type, name)} = {value};")
            else:
                lines.append(f"{self.declaration(variable.type, name)};")
                entry.append(f"{name} = {value};")
        for function in program.functions:
            lines += ["", *self._function(function)]
        entry += [
            f"{self._names[program.functions[-1]]}();",
            f"return {self.expression(program.outputs['color'])};",
        ]
        return "\n".join(
            [*lines, "", "vec4 sf_shade(vec2 sf_position, vec2 sf_size) {", *_indent(entry), "}", ""]
        )

    def _first_value(self, declaration: tree.Declare) -> str:
        variable, value = declaration.variable, declaration.value
        if variable.value is not None and not (value and _is_plain(value)):
            # Drivers differ in what they accept as a constant expression.
            return literal(variable.type, [node.attr for node in variable.value], self)
        return self.expression(value) if value else self._zero(variable.type)

    def _function(self, function: Function) -> list[str]:
        result, statements = function.result.type, function.body.statements if function.body else []
        with self._inner():
            parameters, body = [], []
            for parameter in function.parameters:
                name = self._name(parameter, parameter.name)
                direction = f"{parameter.storage} " if "out" in parameter.storage else ""
                parameters.append(direction + self.declaration(parameter.type, name))
                if parameter.storage == "out":
                    body.append(f"{name} = {self._zero(parameter.type)};")
            body += self._statements(statements)
        if result is not VOID and not (body and body[-1].startswith("return ")):
            body.append(f"return {self._zero(result)};")
        return [
            f"{self.type(result)} {self._names[function]}({', '.join(parameters)}) {{",
            *_indent(body),
            "}",
        ]

    def _statements(self, statements: list[Statement]) -> list[str]:
        with self._inner():
            return [line for statement in statements for line in self._statement(statement)]

    def _braces(self, head: str, block: tree.Block, tail: str = "") -> list[str]:
        return [f"{head} {{".lstrip(), *_indent(self._statements(block.statements)), f"}}{tail}"]

    def _statement(self, statement: Statement) -> list[str]:
        match statement:
            case tree.Declare(_, variable, _):
                value = self._first_value(statement)
                declaration = self.declaration(variable.type, self._name(variable, variable.name))
                return [f"{'const ' * (variable.value is not None)}{declaration} = {value};"]
            case tree.Block():
                return self._braces("", statement)
            case tree.If(_, condition, yes, no):
                lines = self._braces(f"if ({self.expression(condition)})", yes)
                if no is not None:
                    chained = len(no.statements) == 1 and isinstance(no.statements[0], tree.If)
                    rest = self._statement(no.statements[0]) if chained else self._braces("", no)
                    lines[-1:] = [f"}} else {rest[0]}", *rest[1:]]
                return lines
            case tree.Repeat():
                with self._inner():
                    return self._repeat(statement)
            case tree.Switch():
                with self._inner():
                    return self._switch(statement)
            case tree.Jump(token, returned):
                return [f"{token.text} {self.expression(returned)};" if returned else f"{token.text};"]
            case _:
                return [f"{self.expression(statement)};"]

    def _repeat(self, loop: tree.Repeat) -> list[str]:
        start = [line for statement in loop.start for line in self._statement(statement)]
        condition, step = (self.expression(part) if part else "" for part in (loop.condition, loop.step))
        if loop.token.text == "do":
            return self._braces("do", loop.body, f" while ({condition});")
        first = start.pop() if len(start) == 1 else ";"
        head = (
            f"while ({condition})"
            if first == ";" and condition and not step
            else f"for ({first} {condition}; {step})"
        )
        lines = self._braces(head, loop.body)
        return ["{", *_indent(start + lines), "}"] if start else lines

    def _switch(self, switch: tree.Switch) -> list[str]:
        """Variables are declared before the switch, since a later case may jump over their declaration."""
        selector, declared, body = self.expression(switch.selector), [], []
        for case in switch.cases:
            for label in case.labels:
                body.append(
                    "default:" if label is None else f"case {scalar(label, switch.selector.type.base)}:"
                )
            for statement in case.body.statements:
                if not isinstance(statement, tree.Declare):
                    body += _indent(self._statement(statement))
                elif statement.variable.value is not None:
                    declared += self._statement(statement)
                else:
                    declared += self._statement(tree.Declare(statement.token, statement.variable, None))
                    body.append(f"    {self._names[statement.variable]} = {self._first_value(statement)};")
        if not body or body[-1].endswith(":"):
            body += ["default:"] * (not body) + ["    break;"]
        lines = [f"switch ({selector}) {{", *body, "}"]
        return ["{", *_indent(declared + lines), "}"] if declared else lines

    def expression(self, expression: Expression) -> str:
        symbol, type, operands = expression.token.text, expression.type, expression.operands
        parts = [self.expression(operand) for operand in operands]
        match expression:
            case tree.Number():
                text = scalar(expression.value, type.base)
                return f"({text})" if text.startswith("-") else text
            case tree.Read():
                return self._names[expression.variable]
            case tree.Group():
                return f"({parts[0]})"
            case tree.Increment() if not expression.prefix:
                return parts[0] + symbol
            case tree.Unary() | tree.Increment():
                return symbol + " " * (parts[0][0] in "+-") + parts[0]
            case tree.Binary() | tree.Assign():
                return f"{parts[0]} {symbol} {parts[1]}"
            case tree.Conditional():
                return f"{parts[0]} ? {parts[1]} : {parts[2]}"
            case tree.Sequence():
                return ", ".join(parts)
            case tree.Member() if operands[0].type.is_scalar:
                return parts[0] if type.is_scalar else f"{type}({parts[0]})"
            case tree.Member():
                return f"{parts[0]}.{safe_name(symbol) if operands[0].type.fields else symbol}"
            case tree.Index() if operands[1].constant or type.holds_sampler:
                return f"{parts[0]}[{parts[1]}]"
            case tree.Index():
                position = _argument(operands[1], parts[1])
                position = position if operands[1].type is INT else f"int({position})"
                return f"{parts[0]}[clamp({position}, 0, {operands[0].type.length - 1})]"
            case tree.Call(function=Function() as function):
                name = self._names[function]
            case tree.Call(function=builtin) if builtin.name == "fma":
                return "(({}) * ({}) + ({}))".format(*parts)
            case tree.Call(function=builtin):
                name = builtin.name
            case _ if type.name == "float" and isinstance(operands[0], tree.Number) and parts[0].isdigit():
                return scalar(operands[0].value, "float")
            case _:
                name = self.type(type)
        return f"{name}({', '.join(map(_argument, operands, parts))})"


def _argument(expression: Expression, text: str) -> str:
    return f"({text})" if isinstance(expression, tree.Sequence) else text


def _is_plain(expression: Expression) -> bool:
    """Whether an expression has only numbers, names, operators and constructors."""
    if isinstance(expression, tree.Call | tree.Sequence):
        return False
    return all([_is_plain(operand) for operand in expression.operands])  # noqa: C419


def _indent(lines: list[str]) -> list[str]:
    # Indenting stops at a depth, which keeps the text linear in the source.
    return [line if line.startswith(" " * 64) else f"    {line}" for line in lines]
