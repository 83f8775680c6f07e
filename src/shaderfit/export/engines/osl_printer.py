"""The tree as OSL, one component at a time.

OSL has no swizzles, no small matrices and no vectors of two or four, and its structs do not nest reliably. So
``vec2 p`` is the floats ``p_x`` and ``p_y``, and a variable that holds an array is a flat array of each
base. Functions are declared inside the shader, where they see its parameters and the globals.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from ...compiler import builtins, checks, tree
from ...compiler.cursor import PRECEDENCE
from ...compiler.datatypes import VOID, Type
from ...compiler.porting import nodes
from ...compiler.porting.module import Module, body
from ...compiler.printer import Names, indent
from ...compiler.tree import Expression, Function, Statement, Variable
from ...core.params import BLANKS, Param
from .osl_builtins import NAMES, UNSIGNED, number

# The language's words, its global variables, and those of its functions that a shader might also declare.
_KEYWORDS = re.compile(
    r"""and|or|not|closure|color|point|vector|normal|matrix|string|emit|illuminance|illuminate|output|public|shader
    |surface|displacement|volume|light|bool|catch|char|class|delete|double|enum|extern|friend|goto|inline|long|new
    |operator|private|protected|short|signed|sizeof|static|template|this|throw|try|typedef|union|unsigned|varying
    |virtual|volatile|[PINuv]|Ng|Ps|Ci|dPd(u|v|time)|d?time|D[xyz]|M_\w+|FLT_\w+|OSL_\w+|[A-Z]*BUILTIN\w*|sf_\w*
    |[ps]?noise|(cell|hash)noise|hash|rotate|transform[cu]?|luminance|blackbody|fresnel\w*|select|spline\w*|hypot
    |aastep|area|filterwidth|linearstep|smooth_linearstep|fmod|fabs|atan2|sincos|log10|logb|cbrt|erfc?|expm1|random
    |isfinite|isconnected|getattribute|gettextureinfo|diffuse|emission|background|transparent|translucent|phong
    |reflection|refraction|sheen|holdout|microfacet|subsurface|oren_nayar|ward|debug|layer|trace|environment|error
    |warning|format|printf|concat|split|exit|raytype|backfacing|calculatenormal|surfacearea|arraylength|bump
    |displace|ambient_occlusion|wireframe""",
    re.VERBOSE,
)
_TIGHT, _UNARY = 100, 99


def legal(name: str) -> str:
    is_taken = _KEYWORDS.fullmatch(name) or name in builtins.overloads() or name.startswith("__")
    return f"my_{name}" if is_taken else name


class Term(NamedTuple):
    """One component, and how tightly its text binds."""

    text: str
    level: int = _TIGHT

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


def _infix(symbol: str, left: Term, right: Term) -> Term:
    level = PRECEDENCE[symbol]
    # Few readers know how the bitwise operators bind, so their operands are always bracketed.
    needed = _UNARY if symbol in ("&", "|", "^", "<<", ">>") else level
    return Term(f"{left.within(needed)} {symbol} {right.within(max(needed, level + 1))}", level)


def _applied(name: str, *arguments: Term) -> Term:
    return Term(f"{name}({', '.join(argument.text for argument in arguments)})")


def _joined(symbol: str, terms: Iterable[Term]) -> Term:
    return reduce(lambda left, right: _infix(symbol, left, right), terms)


def _components(type: Type) -> list[tuple[str, str]]:
    """What follows a name for each component, and its type in OSL."""
    if type.is_scalar:
        return [("", "float" if type.base == "float" else "int")]
    steps = list(type.fields) or list("xyzw"[: type.size] if type.is_vector else map(str, range(type.length)))
    inner = {part: _components(part) for part in set(nodes.parts(type))}
    return [
        (f"_{step}{rest}", kind)
        for step, part in zip(steps, nodes.parts(type), strict=True)
        for rest, kind in inner[part]
    ]


@dataclass(frozen=True)
class _Place:
    """Components of a variable. If the names are those of arrays, each has an index, plus ``shift``."""

    names: Sequence[str]
    kinds: Sequence[str]
    indices: Sequence[int] | None = None
    shift: Term | None = None

    def picked(self, components: Sequence[int]) -> _Place:
        indices = self.indices and [self.indices[index] for index in components]
        names, kinds = ([whole[index] for index in components] for whole in (self.names, self.kinds))
        return _Place(names, kinds, indices, self.shift)

    @property
    def terms(self) -> list[Term]:
        if self.indices is None:
            return [Term(name) for name in self.names]
        start = f"{self.shift.text} + " if self.shift else ""
        return [
            Term(f"{name}[{start}{at}]".replace(" + 0]", "]"))
            for name, at in zip(self.names, self.indices, strict=True)
        ]

    @property
    def declarators(self) -> dict[str, str]:
        """The kind of each thing to declare or pass."""
        return dict(zip(self.names, self.kinds, strict=True))


class OslPrinter:
    """``inputs`` are the shader's parameters, under the names in the module."""

    def __init__(self, module: Module, taken: Iterable[str], inputs: Mapping[Variable, Param]) -> None:
        self.names = Names(module.names, taken, legal)
        self._module, self._inputs = module, inputs
        self._places: dict[Variable, _Place] = {}
        self._out: list[str] = []
        self._functions = module.functions()
        self._function_names = {self.names.give(function, function.name) for function in self._functions}
        self._result = module.entry.result
        for variable in inputs:
            if not variable.type.holds_sampler:
                name, type = module.names[variable], variable.type
                cells = [name] if type.is_scalar else [f"{name}[{index}]" for index in range(type.size)]
                self._places[variable] = _Place(cells, [kind for _, kind in _components(type)])

    def code(self) -> list[str]:
        for constant in self._module.constants:
            self._statement(constant)
        for variable in self._module.variables:
            self._places[variable] = self._declared(variable.name, variable.type)
        for function in self._functions:
            self._function(function)
        return self._out

    @contextmanager
    def _collecting(self) -> Iterator[list[str]]:
        outer, self._out = self._out, []
        yield self._out
        self._out = outer

    @contextmanager
    def _braces(self, head: str, tail: str = "") -> Iterator[None]:
        with self.names.inner(), self._collecting() as lines:
            yield
        self._out += [f"{head} {{".lstrip(), *indent(lines), f"}}{tail}"]

    # Storage.

    def _place_for(self, name: str, type: Type, *, flat: bool = False) -> _Place:
        components = _components(type)
        kinds = [kind for _, kind in components]
        if not (flat or type.holds_array):
            return _Place(
                [self.names.claim(name.rstrip("_") + step if step else name) for step, _ in components], kinds
            )
        arrays = {kind: self.names.claim(name) for kind in dict.fromkeys(kinds)}
        return _Place([arrays[kind] for kind in kinds], kinds, range(len(kinds)))

    def _declared(
        self, name: str, type: Type, terms: Sequence[Term] | None = None, *, flat: bool = False
    ) -> _Place:
        place = self._place_for(name, type, flat=flat)
        if place.indices is None:
            values = [f" = {term.text}" for term in terms] if terms else [""] * type.size
            parts = [own + value for own, value in zip(place.names, values, strict=True)]
            if len(set(place.kinds)) == 1 and sum(map(len, parts)) < 80:
                self._out.append(f"{place.kinds[0]} {', '.join(parts)};")
            else:
                self._out += [f"{kind} {part};" for kind, part in zip(place.kinds, parts, strict=True)]
            return place
        for array, kind in place.declarators.items():
            own = [
                term.text if each == kind else "0"
                for term, each in zip(terms or (), place.kinds, strict=False)
            ]
            self._out.append(f"{kind} {array}[{type.size}]" + (f" = {{{', '.join(own)}}};" if own else ";"))
        return place

    def _once(self, term: Term, kind: str) -> Term:
        """A term that may be written several times, and is computed once."""
        if re.fullmatch(r"-?[\w.]+(\[\w+\])?", term.text):
            return term
        self._out.append(f"{kind} {(name := self.names.claim('value'))} = {term.text};")
        return Term(name)

    def _reusable(self, value: Expression) -> list[Term]:
        return [
            self._once(*pair)
            for pair in zip(self._value(value), (k for _, k in _components(value.type)), strict=True)
        ]

    def _place(self, value: Expression) -> _Place | None:
        """Where the value is stored, if that can be named."""
        if isinstance(value, tree.Read):
            return self._places[value.variable]
        if not isinstance(value, tree.Group | tree.Member | tree.Index) or not (
            owner := self._place(value.operands[0])
        ):
            return None
        return self._part(owner, value)

    def _part(self, owner: _Place, value: Expression) -> _Place | None:
        size = value.type.size
        if not isinstance(value, tree.Index):
            return owner.picked(value.components) if isinstance(value, tree.Member) else owner
        position = value.operands[1]
        if position.constant:
            start = size * nodes.integer(position)
            return owner.picked(range(start, start + size))
        if owner.indices is None or list(owner.indices) != list(
            range(owner.indices[0], owner.indices[-1] + 1)
        ):
            return None
        (shift,) = self._value(position)
        shift = _infix("*", Term(str(size)), shift) if size > 1 else shift
        shift = _infix("+", owner.shift, shift) if owner.shift else shift
        return replace(owner.picked(range(size)), shift=self._once(shift, "int"))

    def _through_a_copy(self, value: Expression) -> tuple[_Place, _Place]:
        """A flat copy of what a member or an index is taken from, and the part of it that this takes."""
        owner = value.operands[0]
        copy = self._declared("parts", owner.type, self._value(owner), flat=True)
        part = self._part(copy, value)
        assert part is not None
        return copy, part

    def _store(self, target: Expression, terms: list[Term]) -> None:
        place = self._place(target)
        if place is None:
            copy, part = self._through_a_copy(target)
            self._write(part, terms)
            self._store(target.operands[0], copy.terms)
            return
        # A later component must not see an earlier one's new value, by name or inside a call.
        is_global = any(
            variable in self._module.variables for variable in nodes.variables(nodes.root(target))
        )
        calls = self._function_names if is_global else set()
        words = [set(re.findall(r"\w+", term.text)) for term in terms]
        if any(words[index] & {*place.names[:index], *calls} for index in range(1, len(terms))):
            terms = self._declared("next", target.type, terms).terms
        self._write(place, terms)

    def _write(self, place: _Place, terms: Sequence[Term]) -> None:
        self._out += [
            f"{cell.text} = {term.text};"
            for cell, term in zip(place.terms, terms, strict=True)
            if cell != term
        ]

    # Functions and statements.

    def _function(self, function: Function) -> None:
        """A result of several components goes to ``output`` parameters. Arguments are passed by reference."""
        result = function.result.type
        written = nodes.written(function.body)
        self._out.append("")
        with self.names.inner():
            parameters = []
            for parameter in [
                *function.parameters,
                *[function.result] * (result is not VOID and not result.is_scalar),
            ]:
                is_result = parameter is function.result
                place = self._places[parameter] = self._place_for(
                    "result" if is_result else parameter.name, parameter.type
                )
                direction = "output " * (is_result or "out" in parameter.storage)
                length = "" if place.indices is None else f"[{parameter.type.size}]"
                parameters += [
                    f"{direction}{kind} {name}{length}" for name, kind in place.declarators.items()
                ]
            kind = _components(result)[0][1] if result.is_scalar else "void"
            self._result = function.result
            with self._braces(f"{kind} {self.names.given[function]}({', '.join(parameters)})"):
                for parameter in function.parameters:
                    if parameter in written and "out" not in parameter.storage:
                        self._places[parameter] = self._declared(
                            parameter.name, parameter.type, self._places[parameter].terms
                        )
                self._statements(body(function))
                if self._out[-1:] == ["return;"]:
                    self._out.pop()

    def _statements(self, block: tree.Block) -> None:
        for statement in block.statements:
            self._statement(statement)

    def _statement(self, node: Statement) -> None:
        match node:
            case tree.Declare(_, variable, tree.Call(function=Function()) as call) if (
                not variable.type.is_scalar
            ):
                self._places[variable] = self._call(call, variable.name)
            case tree.Declare(_, variable, Expression() as value):
                self._places[variable] = self._declared(variable.name, variable.type, self._value(value))
            case tree.Block():
                with self._braces(""):
                    self._statements(node)
            case tree.If(_, condition, yes, no):
                with self._braces(f"if ({self._value(condition)[0].text})"):
                    self._statements(yes)
                if no is not None:
                    self._out.pop()
                    with self._braces("} else"):
                        self._statements(no)
            case tree.Repeat():
                self._repeat(node)
            case tree.Jump(_, Expression() as value) if value.type.is_scalar:
                self._out.append(f"return {self._value(value)[0].text};")
            case tree.Jump(token, value):
                if value is not None:
                    self._write(self._places[self._result], self._value(value))
                self._out.append(f"{token.text};")
            case tree.Assign(token, _, [target, source]):
                symbol = token.text[:-1]
                self._store(target, self._binary(symbol, target, source) if symbol else self._value(source))
            case tree.Increment(token, type, [target]):
                one = Term(number(1, type.base))
                self._store(target, [_infix(token.text[0], term, one) for term in self._value(target)])
            case tree.Call():
                self._call(node, "unused")
            case _:
                raise AssertionError(f"the passes left a {node.__class__.__name__} as a statement")

    def _repeat(self, loop: tree.Repeat) -> None:
        """A condition or a step that takes several statements becomes a function of its own."""
        assert loop.condition is not None
        with self.names.inner(), self._collecting() as lines:
            for statement in loop.start:
                self._statement(statement)
            start = (
                self._out.pop()
                if len(self._out) == 1 and loop.token.text == "for" and "[" not in self._out[0]
                else ";"
            )
            with self._collecting() as test:
                condition = self._value(loop.condition)[0].text
            with self._collecting() as steps:
                if loop.step is not None:
                    self._statement(loop.step)
            step = steps[0].rstrip(";") if steps else ""
            if test or steps[1:]:
                self._out += [start] * (start != ";")
                start = ";"
            if test:
                name = self.names.claim("goes_on")
                self._out += [f"int {name}() {{", *indent([*test, f"return {condition};"]), "}"]
                condition = f"{name}()"
            if steps[1:]:
                step = f"{self.names.claim('advance')}()"
                self._out += [f"void {step} {{", *indent(steps), "}"]
            before = len(self._out)
            head = (
                f"while ({condition})" if start == ";" and not step else f"for ({start} {condition}; {step})"
            )
            with (
                self._braces("do", f" while ({condition});")
                if loop.token.text == "do"
                else self._braces(head)
            ):
                self._statements(loop.body)
        self._out += ["{", *indent(lines), "}"] if before else lines

    def _call(self, call: tree.Call, name: str) -> _Place:
        """Call one of the shader's functions as a statement. Returns the new variable that has its result."""
        arguments = self._arguments(call)
        result = _Place([], []) if call.type is VOID else self._declared(name, call.type)
        outputs = [] if call.type.is_scalar else list(result.declarators)
        stored = f"{result.names[0]} = " if call.type.is_scalar else ""
        self._out.append(f"{stored}{self.names.given[call.function]}({', '.join(arguments + outputs)});")
        return result

    def _arguments(self, call: tree.Call) -> list[str]:
        """An ``out`` argument is a whole variable by now."""
        arguments: list[str] = []
        for operand, direction in zip(call.operands, checks.directions(call.function), strict=True):
            if isinstance(operand, tree.Read) and (direction != "in" or operand.type.holds_array):
                arguments += self._places[operand.variable].declarators
            elif operand.type.holds_array:
                arguments += self._declared("passed", operand.type, self._value(operand)).declarators
            else:
                arguments += [term.text for term in self._value(operand)]
        return arguments

    # Expressions, which only read.

    def _value(self, value: Expression) -> list[Term]:
        symbol, type, operands = value.token.text, value.type, value.operands
        if place := self._place(value):
            return place.terms
        match value:
            case tree.Number():
                text = number(value.value, type.base)
                return [Term(text, _UNARY if text[0] == "-" else _TIGHT)]
            case tree.Group():
                return self._value(operands[0])
            case tree.Member():
                repeats = len(set(value.components)) < len(value.components)
                whole = self._reusable(operands[0]) if repeats else self._value(operands[0])
                return [whole[index] for index in value.components]
            case tree.Index() if operands[1].constant:
                start = type.size * nodes.integer(operands[1])
                return self._value(operands[0])[start : start + type.size]
            case tree.Index():
                return self._through_a_copy(value)[1].terms
            case tree.Unary():
                terms = self._value(operands[0])
                return (
                    terms if symbol == "+" else [Term(symbol + term.within(_TIGHT), _UNARY) for term in terms]
                )
            case tree.Binary():
                return self._binary(symbol, *operands)
            case tree.Conditional():
                (condition,) = self._value(operands[0]) if type.is_scalar else self._reusable(operands[0])
                sides = zip(self._value(operands[1]), self._value(operands[2]), strict=True)
                return [
                    Term(f"{condition.within(1)} ? {yes.within(1)} : {no.within(1)}", 0) for yes, no in sides
                ]
            case tree.Call(function=Function()) if type.is_scalar:
                return [Term(f"{self.names.given[value.function]}({', '.join(self._arguments(value))})")]
            case tree.Call(function=Function()):
                return self._call(value, f"{value.function.name}_result").terms
            case tree.Call():
                return self._builtin(value)
            case _:
                return self._construct(value)

    def _spread(self, values: Sequence[Expression]) -> Iterator[tuple[Term, ...]]:
        """The components side by side, with scalars repeated."""
        size = max(value.type.size for value in values)
        terms = [
            self._value(each) if each.type.size == size else self._reusable(each) * size for each in values
        ]
        return zip(*terms, strict=True)

    def _binary(self, symbol: str, left: Expression, right: Expression) -> list[Term]:
        a, b = left.type, right.type
        if symbol == "*" and (a.is_matrix or b.is_matrix) and not (a.is_scalar or b.is_scalar):
            x, y, inner = self._reusable(left), self._reusable(right), a.length
            rows, columns = a.size // inner, b.size // inner
            return [
                _joined("+", (_infix("*", x[k * rows + row], y[column * inner + k]) for k in range(inner)))
                for column in range(columns)
                for row in range(rows)
            ]
        terms = [self._operation(symbol, a.base, *pair) for pair in self._spread([left, right])]
        return [_joined("&&" if symbol == "==" else "||", terms)] if symbol in ("==", "!=") else terms

    def _operation(self, symbol: str, base: str, left: Term, right: Term) -> Term:
        if base == "uint" and symbol in UNSIGNED:
            return _applied(UNSIGNED[symbol], left, right)
        if base == "uint" and symbol in ("<", ">", "<=", ">="):
            left, right = _applied("sf_ordered", left), _applied("sf_ordered", right)
        return _infix("!=" if symbol == "^^" else symbol, left, right)

    def _construct(self, value: Expression) -> list[Term]:
        type, operands = value.type, value.operands
        if not type.is_basic:
            return [term for operand in operands for term in self._value(operand)]
        first = operands[0].type
        given = [
            _converted(term, each.type.base, type.base) for each in operands for term in self._value(each)
        ]
        if len(given) == 1 < type.size:
            given = [self._once(given[0], _components(type)[0][1])]
        if not (type.is_matrix and len(operands) == 1 and not first.is_vector):
            return (given * type.size)[: type.size]
        diagonal = given[0] if first.is_scalar else Term("1.0")
        return [
            given[column * first.rows + row]
            if first.is_matrix and column < first.length and row < first.rows
            else (diagonal if row == column else Term("0.0"))
            for column in range(type.length)
            for row in range(type.rows)
        ]

    def _builtin(self, call: tree.Call) -> list[Term]:
        name, operands = call.function.name, call.operands
        first = operands[0].type
        if first.holds_sampler:
            return self._lookup(call)
        if name == "transpose":
            terms = self._value(operands[0])
            return [term for row in range(first.rows) for term in terms[row :: first.rows]]
        rows = list(self._spread(operands))
        if name in ("any", "all"):
            return [_joined("||" if name == "any" else "&&", (term for (term,) in rows))]
        if name == "not":
            return [Term(f"!{term.within(_TIGHT)}", _UNARY) for (term,) in rows]
        if symbol := (builtins.RELATIONS | {"matrixCompMult": "*", "dot": "*"}).get(name):
            terms = [self._operation(symbol, first.base, *pair) for pair in rows]
            return [_joined("+", terms)] if name == "dot" else terms
        name = "sf_atan2" if name == "atan" and operands[1:] else NAMES.get((name, first.base), name)
        return [_applied(name, *row) for row in rows]

    def _lookup(self, call: tree.Call) -> list[Term]:
        (sampler,) = nodes.variables(call.operands[0])
        param, file = self._inputs[sampler], self.names.given[sampler]
        if call.function.name == "textureSize":
            helper, arguments = "sf_texture_size", [file]
        else:
            repeats, blends = (str(int(flag)) for flag in (param.wrap == "repeat", param.filter != "nearest"))
            blank = "color({}, {}, {}), {}".format(*(f"{level / 255:.6g}" for level in BLANKS[param.blank]))
            position = (term.text for term in self._value(call.operands[1]))
            helper, arguments = "sf_texture", [file, repeats, blends, blank, *position]
        result = self._declared("texel" if call.type.base == "float" else "texels", call.type)
        self._out.append(f"{helper}({', '.join([*arguments, *result.names])});")
        return result.terms


def _converted(term: Term, source: str, target: str) -> Term:
    if source == target or (target != "bool" and "float" not in (source, target)):
        return term
    if target == "bool":
        return _infix("!=", term, Term(number(0, source)))
    if target == "float" and term.text.isdigit():
        return Term(number(int(term.text), target))
    return _applied(f"sf_{target}" if "uint" in (source, target) else target, term)
