"""The tree as text that is valid both in GLSL 3.30 and in GLSL ES 3.00."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import tree
from .datatypes import Type
from .porting.module import Module, body
from .porting.reserved import safe_name
from .tree import Expression, Function, Statement, Variable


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


def literal(type: Type, numbers: list[Any], printer: Printer | None = None) -> str:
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


class Names:
    """Gives everything a name that hides no other, so the host resolves names as the parser did."""

    def __init__(
        self, fixed: Mapping[object, str], taken: Iterable[str], legal: Callable[[str], str]
    ) -> None:
        self.given = dict(fixed)
        self._fixed = fixed
        self._legal = legal
        self._taken = {*fixed.values(), *taken}
        self._scope: list[tuple[str, str, int]] = []
        self._suffixes: dict[str, int] = {}

    def give(self, thing: object, wanted: str) -> str:
        if thing not in self._fixed:
            self.given[thing] = self.claim(wanted)
        return self.given[thing]

    def claim(self, wanted: str) -> str:
        name = stem = self._legal(wanted)
        suffix = self._suffixes.get(stem, 1)
        while name in self._taken:
            self._suffixes[stem] = self._suffixes.get(stem, 1) + 1
            name = f"{stem.removesuffix('_') or 'x'}_{self._suffixes[stem]}"
        self._taken.add(name)
        self._scope.append((name, stem, suffix))
        return name

    @contextmanager
    def inner(self) -> Iterator[None]:
        outer, self._scope = self._scope, []
        yield
        for name, stem, suffix in reversed(self._scope):
            self._taken.remove(name)
            self._suffixes[stem] = suffix
        self._scope = outer


class Printer:
    """Writes a module as GLSL. A subclass writes a language that is close to it.

    ``taken`` are further names to keep clear of. Every global's name begins with ``prefix``.
    """

    def __init__(self, module: Module, taken: Iterable[str] = (), prefix: str = "") -> None:
        self.module = module
        self.functions = module.functions()
        self.names = Names(module.names, taken, self.legal)
        variables = [uniform.variable for uniform in module.uniforms] + module.variables
        constants = [declaration.variable for declaration in module.constants]
        things: list[Type | Variable | Function] = [*module.structs, *constants, *variables, *self.functions]
        for thing in things:
            self.names.give(thing, prefix + thing.name.lstrip("_") if prefix else thing.name)

    def legal(self, name: str) -> str:
        return safe_name(name)

    def type(self, type: Type) -> str:
        if type.base == "array" and type.element is not None:
            return f"{self.type(type.element)}[{type.length}]"
        return self.names.given.get(type, type.name)

    def declaration(self, type: Type, name: str) -> str:
        if type.base == "array" and type.element is not None:
            return f"{self.type(type.element)} {name}[{type.length}]"
        return f"{self.type(type)} {name}"

    def global_declaration(self, variable: Variable) -> str:
        return self.declaration(variable.type, self.names.given[variable])

    def structs(self) -> str:
        lines = []
        for struct in self.module.structs:
            fields = (
                f" {self.declaration(type, self.legal(name))};" for name, (type, _) in struct.fields.items()
            )
            lines.append(f"struct {self.type(struct)} {{{''.join(fields)} }};\n")
        return "".join(lines)

    def globals(self) -> list[str]:
        lines = [
            f"const {self.global_declaration(constant.variable)} = {self.initialiser(constant)};"
            for constant in self.module.constants
        ]
        return lines + [f"{self.global_declaration(variable)};" for variable in self.module.variables]

    def code(self) -> str:
        """The globals and the functions, and last the entry."""
        lines = self.globals()
        for function in self.functions:
            lines += ["", *self._function(function)]
        return "\n".join([*lines, ""])

    def initialiser(self, declaration: tree.Declare) -> str:
        assert declaration.value is not None
        return self.argument(declaration.value)

    def parameter(self, parameter: Variable) -> str:
        direction = f"{parameter.storage} " if "out" in parameter.storage else ""
        return direction + self.declaration(parameter.type, self.names.give(parameter, parameter.name))

    def _function(self, function: Function) -> list[str]:
        with self.names.inner():
            parameters = ", ".join([self.parameter(parameter) for parameter in function.parameters])
            head = f"{self.type(function.result.type)} {self.names.given[function]}({parameters})"
            return self._braces(head, body(function))

    def _braces(self, head: str, block: tree.Block, tail: str = "") -> list[str]:
        with self.names.inner():
            lines = [line for statement in block.statements for line in self.statement(statement)]
        return [f"{head} {{".lstrip(), *indent(lines), f"}}{tail}"]

    def statement(self, statement: Statement) -> list[str]:
        match statement:
            case tree.Declare(_, variable, _):
                value = self.initialiser(statement)
                declaration = self.declaration(variable.type, self.names.give(variable, variable.name))
                return [f"{'const ' * (variable.value is not None)}{declaration} = {value};"]
            case tree.Block():
                return self._braces("", statement)
            case tree.If(_, condition, yes, no):
                lines = self._braces(f"if ({self.expression(condition)})", yes)
                if no is not None:
                    chained = len(no.statements) == 1 and isinstance(no.statements[0], tree.If)
                    rest = self.statement(no.statements[0]) if chained else self._braces("", no)
                    lines[-1:] = [f"}} else {rest[0]}", *rest[1:]]
                return lines
            case tree.Repeat():
                with self.names.inner():
                    return self._repeat(statement)
            case tree.Switch():
                return self._switch(statement)
            case tree.Jump(token, returned):
                return [f"{token.text} {self.expression(returned)};" if returned else f"{token.text};"]
            case _:
                return [f"{self.expression(statement)};"]

    def _repeat(self, loop: tree.Repeat) -> list[str]:
        start = [line for statement in loop.start for line in self.statement(statement)]
        condition, step = (self.expression(part) if part else "" for part in (loop.condition, loop.step))
        if loop.token.text == "do":
            return self._braces("do", loop.body, f" while ({condition});")
        first = start.pop() if len(start) == 1 else ";"
        head = f"while ({condition})" if first == ";" and not step else f"for ({first} {condition}; {step})"
        lines = self._braces(head, loop.body)
        return ["{", *indent(start + lines), "}"] if start else lines

    def _switch(self, switch: tree.Switch) -> list[str]:
        base, lines = switch.selector.type.base, []
        for case in switch.cases:
            lines += [
                "default:" if label is None else f"case {scalar(label, base)}:" for label in case.labels
            ]
            with self.names.inner():
                inside = [line for statement in case.body.statements for line in self.statement(statement)]
            # Rewriting may have declared a temporary, which the next case must not jump over.
            declares = any(isinstance(statement, tree.Declare) for statement in case.body.statements)
            lines += indent(["{", *indent(inside), "}"] if declares else inside)
        if not lines or lines[-1].endswith(":"):
            lines += ["default:"] * (not lines) + ["    break;"]
        return [f"switch ({self.expression(switch.selector)}) {{", *lines, "}"]

    def argument(self, expression: Expression) -> str:
        text = self.expression(expression)
        return f"({text})" if isinstance(expression, tree.Sequence) else text

    def expression(self, expression: Expression) -> str:
        symbol, type, operands = expression.token.text, expression.type, expression.operands
        if isinstance(expression, tree.Call):
            return self.call(expression, [self.argument(operand) for operand in operands])
        if isinstance(expression, tree.Construct):
            return self.construct(expression, [self.argument(operand) for operand in operands])
        parts = [self.expression(operand) for operand in operands]
        match expression:
            case tree.Number():
                text = scalar(expression.value, type.base)
                if symbol[:2] == "0x" and type.base == "uint":
                    return f"0x{int(text[:-1]):X}u"
                return f"({text})" if text.startswith("-") else text
            case tree.Read():
                return self.names.given[expression.variable]
            case tree.Group():
                return f"({parts[0]})"
            case tree.Increment() if not expression.prefix:
                return parts[0] + symbol
            case tree.Unary() | tree.Increment():
                return symbol + " " * (parts[0][0] in "+-") + parts[0]
            case tree.Binary() | tree.Assign():
                return self.operator(expression, *parts)
            case tree.Conditional():
                return f"{parts[0]} ? {parts[1]} : {parts[2]}"
            case tree.Sequence():
                return ", ".join(parts)
            case tree.Member() if operands[0].type.is_scalar:
                return parts[0] if type.is_scalar else f"{type}({parts[0]})"
            case tree.Member():
                return f"{parts[0]}.{self.legal(symbol) if operands[0].type.fields else symbol}"
            case _:
                return f"{parts[0]}[{parts[1]}]"

    def operator(self, expression: Expression, left: str, right: str) -> str:
        return f"{left} {expression.token.text} {right}"

    def call(self, call: tree.Call, arguments: list[str]) -> str:
        function = call.function
        if not isinstance(function, Function) and function.name == "fma":
            return "(({}) * ({}) + ({}))".format(*arguments)
        return f"{self.names.given.get(function, function.name)}({', '.join(arguments)})"

    def construct(self, construct: Expression, arguments: list[str]) -> str:
        first = construct.operands[0]
        if construct.type.name == "float" and isinstance(first, tree.Number) and arguments[0].isdigit():
            return scalar(first.value, "float")
        return f"{self.type(construct.type)}({', '.join(arguments)})"


def indent(lines: list[str]) -> list[str]:
    # Indenting stops at a depth, which keeps the text linear in the source.
    return [line if not line or line.startswith(" " * 64) else f"    {line}" for line in lines]
