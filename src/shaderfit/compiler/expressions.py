"""Parsing of expressions and types, which are checked as they are read."""

from ..core.errors import suggestion
from . import builtins, checks, datatypes, limits, tree
from .cursor import PRECEDENCE, Cursor
from .datatypes import BOOL, INT, NAMED, SAMPLER, VEC3, VOID, Type, Value
from .evaluation import Evaluator
from .scopes import KEYWORDS, Deferred, Meaning, Scopes, Unavailable, refuse_unsupported
from .tokens import Token, number
from .tree import Expression, Function, Overload

_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="})
_STORAGE = frozenset({"const", "uniform", "in", "out", "inout", "varying", "attribute"})
# These change nothing here. Most are ordinary names in older versions of the language.
_IGNORED = frozenset(
    {"highp", "mediump", "lowp", "invariant", "precise"}
    | {"flat", "smooth", "noperspective", "centroid", "sample"}
)

Qualifiers = dict[str, int | None]


class ExpressionParser(Cursor):
    """``effects`` and ``calls`` gather those of the code being read."""

    def __init__(self, tokens: list[Token], start: Token) -> None:
        super().__init__(tokens, start)
        self.scopes = Scopes()
        self.functions: dict[str, list[Function]] = {}
        self.structs: list[Type] = []
        self.effects: tree.Effects = {}
        self.calls: list[tuple[Token, Function]] = []
        self.needed: list[Expression | Token] = []
        self._evaluator = Evaluator(start)

    def implied(self, token: Token) -> Meaning | None:
        """What a convention makes of an undeclared name."""
        raise NotImplementedError

    def provided(self, name: str) -> list[Function]:
        """The functions of a name that need no declaration, and are not builtins."""
        raise NotImplementedError

    def called(self, call: tree.Call) -> Expression:
        """What a call comes to, under a host's conventions."""
        return call

    def refuse(self, token: Token) -> None:
        """Raise an error if an unknown name belongs to something that is left out."""
        refuse_unsupported(token)

    def exposed_macro(self) -> Expression:
        """Read the use of a macro that has become a parameter."""
        raise NotImplementedError

    def name(self, wanted: str = "a name") -> Token:
        if self.token.kind == "exposed":
            raise self.token.error(f"'{self.token.text}' cannot be a parameter, since it stands for a name")
        if self.token.kind != "name" or self.token.text in KEYWORDS:
            raise self.unexpected(wanted)
        return self.advance()

    def constant(self, expression: Expression, role: str) -> Value:
        """A constant's value. One that has a ``role`` is ``needed``, and the others are only folded."""
        if not expression.constant:
            culprit = expression
            while inner := [operand for operand in culprit.operands if not operand.constant]:
                culprit = inner[0]
            is_parameter = isinstance(culprit, tree.Read) and culprit.variable.storage == "uniform"
            why = f", but '{culprit.token.text}' is a parameter" if is_parameter else ""
            raise culprit.token.error(f"{role} must be a constant{why}")
        if role:
            self.needed.append(expression)
        return self._evaluator.constant(expression)

    def integer(self, role: str) -> int:
        expression = self.conditional()
        if not expression.type.is_scalar or expression.type.base not in ("int", "uint"):
            raise expression.token.error(f"{role} must be int, not {expression.type}")
        return int(self.constant(expression, role)[0].attr)

    # Types.

    def at_qualifier(self) -> bool:
        text = self.token.text
        if text == "layout":
            return self.peek().text == "(" and text not in self.functions
        if text in _IGNORED:
            return self.peek().kind == "name" and not isinstance(self.scopes.find(text), Type)
        return text in _STORAGE

    def qualifiers(self) -> Qualifiers:
        """The storage qualifiers and the contents of ``layout``."""
        found: Qualifiers = {}
        while self.at_qualifier():
            token = self.advance()
            if token.text == "attribute":
                self.refuse(token)
            elif token.text == "layout":
                self._layout(found)
            elif token.text in _STORAGE:
                found[token.text] = None
        return found

    def _layout(self, found: Qualifiers) -> None:
        self.expect("(")
        while True:
            key = self.name()
            if key.text.startswith("local_size"):
                raise key.error("compute shaders are not supported")
            if key.text in ("max_vertices", "vertices", "points", "lines", "triangles"):
                raise key.error("geometry and tessellation shaders are not supported")
            found[key.text] = self.integer(f"'{key.text}'") if self.accept("=") else None
            if not self.accept(","):
                break
        self.expect(")")

    def type(self) -> Type:
        token = self.token
        if token.text == "struct":
            self.advance()
            name = None if self.token.text == "{" else self.name("the struct's name")
            type = self.struct(name.text if name else "Unnamed")
            if name:
                self.scopes.declare(name, type)
            return self.dimensions(type)
        meaning = self.scopes.find(token.text)
        if not isinstance(meaning, Type):
            if token.kind != "name" or token.text in KEYWORDS:
                raise self.unexpected("a declaration")
            self.refuse(token)
            types = [name for name in self.scopes.names if isinstance(self.scopes.find(name), Type)]
            hint = suggestion(token.text, [*types, *sorted(_STORAGE), "return", "struct"])
            raise token.error(f"no type named '{token.text}'{hint}")
        self.advance()
        return self.dimensions(meaning)

    def dimensions(self, element: Type) -> Type:
        """``element``, or an array of it if brackets follow."""
        lengths = []
        while bracket := self.accept("["):
            length = 0
            if self.token.text != "]":
                with self.nested():
                    length = self.integer("an array's length")
                if length <= 0:
                    raise bracket.error(f"an array's length must be positive, not {length}")
            self.expect("]")
            lengths.append((bracket, length))
        for bracket, length in lengths[::-1]:
            element = self._known(checks.array_of(bracket, element, length))
        return element

    def _known(self, type: Type) -> Type:
        """List among the structs the one that holds the rows of an array of arrays."""
        if type.element is not None and type.element.is_row and type.element.size:
            self.structs += [type.element] * (type.element not in self.structs)
        return type

    def _construct(self, token: Token, type: Type, arguments: list[Expression]) -> Expression:
        value = checks.construct(token, type, arguments)
        self._known(value.type)
        return value

    def sized(self, name: Token, type: Type) -> Type:
        if type is VOID:
            raise name.error(f"'{name.text}' cannot be void")
        if type.size == 0:
            raise name.error(f"the array '{name.text}' needs a length")
        return type

    def struct(self, name: str) -> Type:
        opening = self.expect("{")
        members: dict[str, Type] = {}
        while not members or not self.accept("}"):
            self.qualifiers()
            with self.nested():
                base = self.type()
            while True:
                member = self.name("a member's name")
                if member.text in members:
                    raise member.error(f"'{member.text}' is already a member")
                members[member.text] = self.sized(member, self.dimensions(base))
                if not self.accept(","):
                    break
            self.expect(";")
        return self.add_struct(opening, name, members)

    def add_struct(self, opening: Token, name: str, members: dict[str, Type]) -> Type:
        type = datatypes.struct(name, members)
        if type.size > limits.COMPONENTS:
            raise opening.error(f"a struct can hold at most {limits.COMPONENTS:,} numbers")
        if type.depth > limits.STRUCT_DEPTH:
            raise opening.error(f"structs are nested more than {limits.STRUCT_DEPTH} deep")
        self.structs.append(type)
        return type

    # Expressions, from the weakest operator to the strongest.

    def initialiser(self, type: Type, name: str) -> Expression:
        """A variable's first value. An array with no length takes the value's."""
        if brace := self.accept("{"):
            return self._list(brace, type, name)
        value = self.assignment()
        if type.size == 0 and datatypes.completes(type, value.type):
            return value
        return checks.convert(value, type, f"the value of '{name}'")

    def _list(self, brace: Token, type: Type, name: str) -> Expression:
        fields = [field for field, _ in type.fields.values()]
        parts: list[Expression] = []
        while not self.accept("}"):
            part = fields[len(parts)] if len(parts) < len(fields) else type.item
            if part is None:
                raise self.token.error(f"there are too many values in these braces for {type}")
            with self.nested():
                parts.append(self.initialiser(part, name))
            if self.token.text != "}":
                self.expect(",")
        return self._construct(brace, type, parts)

    def expression(self) -> Expression:
        operands = [self.assignment()]
        comma = self.token
        while self.accept(","):
            operands.append(self.assignment())
        return tree.Sequence(comma, operands[-1].type, operands) if operands[1:] else operands[0]

    def assignment(self) -> Expression:
        with self.nested():
            left = self.conditional()
            if self.token.text not in _ASSIGNMENTS:
                return left
            token = self.advance()
            self.effects[checks.written(left)] = None
            return checks.assign(token, left, self.assignment())

    def conditional(self) -> Expression:
        condition = self._binary(0)
        if not (token := self.accept("?")):
            return condition
        yes = self.expression()
        self.expect(":")
        return checks.conditional(token, condition, yes, self.assignment())

    def _binary(self, weakest: int) -> Expression:
        left = self._unary()
        while (level := PRECEDENCE.get(self.token.text, 0)) > weakest:
            token = self.advance()
            left = self._shallow(checks.binary(token, left, self._binary(level)))
        return left

    @staticmethod
    def _shallow(expression: Expression) -> Expression:
        if expression.depth > limits.NESTING:
            raise expression.token.error(f"this expression is more than {limits.NESTING} operators deep")
        return expression

    def _unary(self) -> Expression:
        if self.token.text not in ("+", "-", "!", "~", "++", "--"):
            return self._postfix(self._primary())
        token = self.advance()
        with self.nested():
            operand = self._unary()
        if len(token.text) == 1:
            return checks.unary(token, operand)
        self.effects[checks.written(operand)] = None
        return checks.increment(token, operand, prefix=True)

    def _postfix(self, value: Expression) -> Expression:
        while self.token.text in (".", "[", "++", "--"):
            token = self.advance()
            if token.text == ".":
                value = self._member(value)
            elif token.text == "[":
                value = self._index(token, value)
            else:
                self.effects[checks.written(value)] = None
                value = checks.increment(token, value, prefix=False)
            self._shallow(value)
        return value

    def _member(self, owner: Expression) -> Expression:
        name = self.name("a member or components")
        if name.text != "length" or not self.accept("("):
            return checks.member(name, owner)
        self.expect(")")
        if owner.type.element is None:
            raise name.error(f"{owner.type} has no length()")
        length = tree.Number(name, INT, [], owner.type.length)
        return tree.Group(name, INT, [tree.Sequence(name, INT, [owner, length])]) if owner.impure else length

    def _index(self, bracket: Token, owner: Expression) -> Expression:
        position = self.expression()
        self.expect("]")
        result = checks.index(bracket, owner, position)
        if position.constant and not 0 <= (index := self.constant(position, "")[0].attr) < owner.type.length:
            raise position.token.error(f"index {index} is outside {owner.type}")
        return result

    def _primary(self) -> Expression:
        token = self.token
        if token.kind == "number":
            base, value = number(self.advance())
            return tree.Number(token, NAMED[base], [], value)
        if token.kind == "exposed":
            return self.exposed_macro()
        if token.text in ("true", "false"):
            return tree.Number(self.advance(), BOOL, [], token.text == "true")
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return tree.Group(token, inner.type, [inner])
        meaning = self.scopes.find(token.text)
        if isinstance(meaning, Type):
            type = self.type()
            return self._construct(token, type, self._arguments())
        self.name("a value")
        if self.token.text == "(":
            return self._call(token)
        meaning = meaning or self.implied(token)
        if isinstance(meaning, Deferred):
            meaning = meaning.resolve(token)
        if isinstance(meaning, Expression):
            return meaning if meaning.depth == 1 else tree.Group(token, meaning.type, [meaning])
        if isinstance(meaning, Unavailable):
            raise token.error(meaning.reason)
        if meaning is None or isinstance(meaning, Type):
            self.refuse(token)
            if token.text in self.functions or token.text in builtins.overloads():
                raise token.error(f"'{token.text}' is a function, and needs arguments in parentheses")
            raise token.error(f"no variable named '{token.text}'{suggestion(token.text, self.scopes.names)}")
        return tree.Read(token, meaning.type, [], meaning)

    def _arguments(self) -> list[Expression]:
        self.expect("(")
        if self.token.text == "void" and self.peek().text == ")":
            self.advance()
        arguments: list[Expression] = []
        if self.token.text != ")":
            arguments.append(self.assignment())
            while self.accept(","):
                arguments.append(self.assignment())
        self.expect(")")
        return arguments

    def _call(self, token: Token) -> Expression:
        name, table = token.text, builtins.overloads()
        candidates: list[Function | Overload] = [*self.functions.get(name, ()), *table.get(name, ())]
        candidates += self.provided(name)
        if not candidates:
            self.refuse(token)
            raise token.error(f"no function named '{name}'{suggestion(name, [*self.functions, *table])}")
        arguments = self._arguments()
        types = [argument.type for argument in arguments[:2]]
        if name in ("texture", "textureLod") and name not in self.functions and types == [SAMPLER, VEC3]:
            raise token.error("a vec3 position reads a cube map or a 3D texture, which are not supported")
        call = checks.call(token, candidates, arguments)
        for argument, direction in zip(call.operands, checks.directions(call.function), strict=True):
            if direction != "in":
                self.effects[checks.written(argument)] = None
        if isinstance(call.function, Function):
            self.effects[call.function] = None
            self.calls.append((token, call.function))
        elif "Offset" in name:
            self.constant(next(a for a in arguments[::-1] if a.type is builtins.IVEC2), "a texel offset")
        return self.called(call)
