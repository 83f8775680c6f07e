"""Parsing of statements, local declarations and functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from . import checks, limits, tree
from .datatypes import BOOL, VOID, Type
from .expressions import ExpressionParser, Qualifiers
from .scopes import KEYWORDS
from .tokens import Token, number
from .tree import Expression, Function, Statement, Variable


@dataclass
class Declarator:
    """One name in a declaration. ``last`` comes before any ``=``, and ``delimiter`` is the ``,`` or ``;``."""

    name: Token
    type: Type
    value: Expression | None
    last: Token
    delimiter: Token


class StatementParser(ExpressionParser):
    def __init__(self, tokens: list[Token], start: Token) -> None:
        super().__init__(tokens, start)
        self._code = tokens
        self._function: Function | None = None
        self._loops = 0
        self._switches = 0

    def expose(self, declarator: Declarator) -> bool:
        """Declare a constant as a parameter, if the user asked for that."""
        raise NotImplementedError

    def skip_precision(self) -> bool:
        """Pass over ``precision highp float;`` or ``invariant name;``."""
        redeclares = self.token.text in ("invariant", "precise") and self.peek(2).text in (",", ";")
        if self.token.text != "precision" and not redeclares:
            return False
        while self.token.kind == "name" or self.token.text == ",":
            self.advance()
            if not redeclares and self.previous.text not in ("precision", "highp", "mediump", "lowp"):
                break
        self.expect(";")
        return True

    def declarators(self, base: Type) -> Iterator[Declarator]:
        """The caller declares each before the next is read, since the next may use it."""
        more = self.token.text != ";"
        self.accept(",")
        while more:
            name = self.name()
            type = self.dimensions(base)
            last = self.previous
            value = self.initialiser(type, name.text) if type is not VOID and self.accept("=") else None
            if value is None and type.length == 0 and type.item is not None:
                type = checks.array_of(name, type.item, self._implicit_length(name))
            yield Declarator(name, self.sized(name, value.type if value else type), value, last, self.token)
            more = self.accept(",") is not None
        self.expect(";")

    def _implicit_length(self, name: Token) -> int:
        """An array with no length reaches as far as the largest number that indexes it."""
        return self._largest_indices.get(name.text, -1) + 1

    @cached_property
    def _largest_indices(self) -> dict[str, int]:
        largest: dict[str, int] = {}
        for name, bracket, index in zip(self._code, self._code[1:], self._code[2:], strict=False):
            if bracket.text == "[" and index.kind == "number" and index.text.isdigit():
                largest[name.text] = max(largest.get(name.text, 0), int(number(index)[1]))
        return largest

    def variable(self, declarator: Declarator, qualifiers: Qualifiers) -> list[tree.Declare]:
        """Declare a variable that is not an input, an output or a uniform."""
        name, value = declarator.name, declarator.value
        variable = Variable(name.text, declarator.type, "const" if "const" in qualifiers else "plain")
        if variable.type.holds_sampler:
            raise name.error("a sampler must be a uniform or a function's parameter")
        if variable.storage == "const":
            if value is None:
                raise name.error(f"the constant '{name.text}' needs a value")
            if self.expose(declarator):
                return []
            if value.constant:
                variable.value = self.constant(value, "")
        self.scopes.declare(name, variable)
        return [tree.Declare(name, variable, value)]

    def at_function(self) -> bool:
        return self.token.kind == "name" and self.peek().text == "("

    def function(self, result: Type) -> None:
        """Read a prototype or a definition, from its name on."""
        name = self.name()
        if result is not VOID and self.sized(name, result).holds_sampler:
            raise name.error("a function cannot return a sampler")
        with self.scopes.inner():
            parameters = self._parameters()
            function = self._overload(Function(name, Variable(name.text, result), parameters))
            if self.token.text != "{" or self._function is not None:
                self.expect(";")
                return
            if function.body is not None and name.text == "mainImage":
                raise name.error("this is a second mainImage; multipass shaders are not supported")
            if function.body is not None:
                raise name.error(f"'{name.text}' is already defined with these parameters")
            function.token, function.parameters = name, parameters
            outer, start = (self.effects, self.calls, None), self._position
            self.effects, self.calls, self._function = function.effects, function.calls, function
            function.body = self._block()
            function.length = self._position - start
            self.effects, self.calls, self._function = outer

    def _overload(self, new: Function) -> Function:
        overloads = self.functions.setdefault(new.name, [])
        for function in overloads:
            if checks.signature(function) == checks.signature(new):
                if function.result.type is not new.result.type:
                    raise new.token.error(f"'{new.name}' was declared to return {function.result.type}")
                if checks.directions(function) != checks.directions(new):
                    raise new.token.error(f"'{new.name}' was declared with other 'in' and 'out' qualifiers")
                return function
        if len(overloads) >= limits.OVERLOADS:
            raise new.token.error(f"'{new.name}' has more than {limits.OVERLOADS} overloads")
        overloads.append(new)
        return new

    def _parameters(self) -> list[Variable]:
        self.expect("(")
        if self.token.text == "void" and self.peek().text == ")":
            self.advance()
        parameters: list[Variable] = []
        while not self.accept(")"):
            if parameters and not self.accept(","):
                raise self.unexpected("',' or ')'")
            qualifiers = self.qualifiers()
            start, type = self.token, self.type()
            name = self.name() if self.token.kind == "name" else None
            variable = Variable(
                name.text if name else "unused", self.sized(name or start, self.dimensions(type))
            )
            if "inout" in qualifiers or "out" in qualifiers:
                variable.storage = "inout" if "inout" in qualifiers or "in" in qualifiers else "out"
                if variable.type.holds_sampler:
                    raise start.error("a sampler cannot be an 'out' parameter")
            else:
                variable.storage = "const" if "const" in qualifiers else "in"
            if name:
                self.scopes.declare(name, variable)
            parameters.append(variable)
        return parameters

    def _at_declaration(self) -> bool:
        token = self.token
        if token.kind != "name":
            return False
        if token.text == "struct" or self.at_qualifier():
            return True
        meaning = self.scopes.find(token.text)
        if not isinstance(meaning, Type):
            after = self.peek()
            return meaning is None and after.kind == "name" and not {token.text, after.text} & KEYWORDS
        distance, depth = 1, 0
        while (ahead := self.peek(distance)).text == "[" or (depth and ahead.kind != "end"):
            depth += (ahead.text == "[") - (ahead.text == "]")
            distance += 1
        return ahead.text != "("

    def _simple(self) -> list[Statement]:
        """A declaration, an expression or nothing, with its semicolon."""
        if self.accept(";") or self.skip_precision():
            return []
        if not self._at_declaration():
            expression = self.expression()
            self.expect(";")
            return [expression]
        start, qualifiers = self.token, self.qualifiers()
        if qualifiers.keys() - {"const"}:
            raise start.error(f"'{start.text}' cannot be used inside a function")
        base = self.type()
        if self.at_function():
            self.function(base)
            return []
        return [
            part for declarator in self.declarators(base) for part in self.variable(declarator, qualifiers)
        ]

    def _statement(self) -> list[Statement]:
        token = self.token
        with self.nested():
            match token.text:
                case "{":
                    return [self._block()]
                case "if":
                    self.advance()
                    condition, yes = self._bracketed_condition(), self._body()
                    return [tree.If(token, condition, yes, self._body() if self.accept("else") else None)]
                case "for" | "while" | "do":
                    with self.scopes.inner():
                        return [self._repeat()]
                case "switch":
                    return [self._switch()]
                case "break" | "continue" | "discard" | "return":
                    jump = self._jump(self.advance())
                    self.expect(";")
                    return jump
                case "case" | "default":
                    raise token.error(f"'{token.text}' must be directly inside a switch")
            return self._simple()

    def _closes(self, opening: Token) -> bool:
        if self.token.kind == "end":
            raise opening.error("this '{' is never closed")
        return self.accept("}") is not None

    def _block(self) -> tree.Block:
        block = tree.Block(self.expect("{"), [])
        with self.scopes.inner():
            while not self._closes(block.token):
                block.statements += self._statement()
        return block

    def _body(self) -> tree.Block:
        token = self.token
        if token.text == "{":
            return self._block()
        with self.scopes.inner():
            return tree.Block(token, self._statement())

    def _bracketed_condition(self) -> Expression:
        self.expect("(")
        condition = checks.convert(self.expression(), BOOL, "a condition")
        self.expect(")")
        return condition

    def _loop_condition(self, start: list[Statement]) -> Expression:
        if not self._at_declaration():
            return checks.convert(self.expression(), BOOL, "a condition")
        self.qualifiers()
        type, name, equals = self.type(), self.name(), self.expect("=")
        variable = Variable(name.text, type)
        value = checks.assign(equals, tree.Read(name, type, [], variable), self.assignment())
        self.scopes.declare(name, variable)
        self.effects[variable] = None
        start.append(tree.Declare(name, variable, None))
        return checks.convert(value, BOOL, "a condition")

    def _repeat(self) -> tree.Repeat:
        token = self.advance()
        condition = step = None
        if token.text != "do":
            self.expect("(")
        start = self._simple() if token.text == "for" else []
        outer, self.effects = self.effects, {}
        if token.text == "while" or (token.text == "for" and self.token.text != ";"):
            condition = self._loop_condition(start)
        if token.text == "for":
            self.expect(";")
            step = None if self.token.text == ")" else self.expression()
        if token.text != "do":
            self.expect(")")
        self._loops += 1
        body = self._body()
        self._loops -= 1
        if token.text == "do":
            self.expect("while")
            condition = self._bracketed_condition()
            self.expect(";")
        effects, self.effects = self.effects, outer
        outer.update(effects)
        return tree.Repeat(token, start, condition, step, body, effects)

    def _switch(self) -> tree.Switch:
        token = self.advance()
        self.expect("(")
        selector = self.expression()
        if not selector.type.is_scalar or selector.type.base not in ("int", "uint"):
            raise selector.token.error(f"a switch needs an int, not {selector.type}")
        self.expect(")")
        opening = self.expect("{")
        cases: list[tree.Case] = []
        seen: set[int | None] = set()
        self._switches += 1
        with self.scopes.inner():
            while not self._closes(opening):
                if self.token.text in ("case", "default"):
                    word = self.advance()
                    label = self.integer("a case") if word.text == "case" else None
                    self.expect(":")
                    if label in seen:
                        raise word.error("this switch already has this case")
                    seen.add(label)
                    if not cases or cases[-1].body.statements:
                        cases.append(tree.Case([], tree.Block(word, [])))
                    cases[-1].labels.append(label)
                elif cases:
                    cases[-1].body.statements += self._statement()
                else:
                    raise self.unexpected("'case' or 'default'")
        self._switches -= 1
        return tree.Switch(token, selector, cases)

    def _jump(self, token: Token) -> list[Statement]:
        if token.text == "break" and not (self._loops or self._switches):
            raise token.error("'break' must be inside a loop or a switch")
        if token.text == "continue" and not self._loops:
            raise token.error("'continue' must be inside a loop")
        if token.text == "discard":
            self.effects[tree.DISCARDED] = None
        if token.text != "return" or self._function is None:
            return [tree.Jump(token)]
        result = self._function.result
        self.effects[result] = None
        if self.token.text == ";":
            if result.type is not VOID:
                raise token.error(f"'{result.name}' must return {result.type}")
            return [tree.Jump(token)]
        value = checks.convert(self.expression(), result.type, f"what '{result.name}' returns")
        return [value, tree.Jump(token)] if result.type is VOID else [tree.Jump(token, value)]
