"""Parsing of a whole shader: its globals, uniforms, inputs and outputs, in any convention."""

from collections.abc import Sequence
from typing import Any

from ..core.errors import ShaderfitError, suggestion
from . import checks, conventions, hints, isf, linking, tree, uniforms
from .datatypes import NAMED, SAMPLER, VEC2, VEC4, VOID, Type
from .expressions import Qualifiers
from .preprocessor import preprocess
from .scopes import KEYWORDS, Unavailable, refuse_unsupported
from .statements import Declarator, StatementParser
from .tokens import Source, Token, tokenize
from .tree import Expression, Function, Program, Uniform, Variable


def parse(source: Source, expose: Sequence[str]) -> Program:
    return _Parser(source, expose).program()


class _Parser(StatementParser):
    def __init__(self, source: Source, expose: Sequence[str]) -> None:
        self._header = isf.header(source)
        prelude = Source("<built-in>", isf.PRELUDE) if self._header else None
        self._text = preprocess(source, prelude, frozenset(expose))
        self._start = Token("start", "", source, 0)
        super().__init__(self._text.tokens, self._start)
        self._comments = hints.Comments(self._text.comments)
        self._wanted = dict.fromkeys(expose)
        self._constants: list[str] = []
        self._uniforms: dict[str, Uniform] = {}
        self._supplied: list[tree.Declare] = []
        self._globals: list[tree.Declare] = []
        self._outputs: list[linking.Output] = []
        self.scopes.imply("gl_FragCoord", tree.FRAG_COORD)

    def program(self) -> Program:
        for entry in self._header.inputs() if self._header else ():
            uniform = Uniform(
                entry.token, Variable(entry.token.text, entry.type, "uniform"), "header", entry.default
            )
            if entry.token.text not in KEYWORDS and entry.token.text not in self._uniforms:
                self._add(uniform, entry.options)
                self.scopes.imply(entry.token.text, uniform.variable)
        while self.token.kind != "end":
            if not (self.accept(";") or self.skip_precision()):
                self._declaration()
        functions = linking.reached(self.calls, self._main())
        self._expose_unused()
        return Program(
            self.structs,
            list(self._uniforms.values()),
            self._supplied + self._globals,
            functions,
            linking.outputs(self._outputs, functions),
            self._text.text,
            tuple(self._text.files),
            [*self.needed, *self._text.tested],
        )

    # Declarations.

    def _declaration(self) -> None:
        qualifiers = self.qualifiers()
        if qualifiers and self.accept(";"):
            return
        if (
            qualifiers
            and self.token.kind == "name"
            and self.token.text != "struct"
            and self.peek().text == "{"
        ):
            self._interface_block(qualifiers)
            return
        base = self.type()
        if self.at_function():
            self.function(base)
            return
        self._variables(base, qualifiers)

    def _variables(self, base: Type, qualifiers: Qualifiers) -> None:
        declared = []
        for declarator in self.declarators(base):
            if "uniform" in qualifiers:
                declared.append(self._uniform(declarator))
            elif "in" in qualifiers or "varying" in qualifiers:
                self._input(declarator, qualifiers)
            elif "out" in qualifiers:
                self._output(declarator.name, declarator.type, qualifiers.get("location"))
            else:
                self._globals += self.variable(declarator, qualifiers)
        for uniform in filter(None, declared):
            self._add(uniform, self._read_comments(uniform, self.previous))

    def _interface_block(self, qualifiers: Qualifiers) -> None:
        name = self.name()
        distance = 1
        while self.peek(distance).text != "}" and self.peek(distance).kind != "end":
            distance += 1
        if self.peek(distance + 1).text != ";":
            self._variables(self.struct(name.text), qualifiers)
            return
        self.expect("{")
        while not self.accept("}"):
            self.qualifiers()
            self._variables(self.type(), qualifiers)
        self.expect(";")

    def _snippet(self, text: str, at: Token) -> Expression:
        with self.scopes.overriding({"sf_resolution": tree.RESOLUTION}), self.reading(tokenize(text, at), at):
            return self.expression()

    def _supply(self, name: Token, text: str) -> Variable:
        value = self._snippet(text, name)
        if isinstance(value, tree.Read):
            return value.variable
        variable = Variable(
            name.text, value.type, "supplied", self.constant(value, "") if value.constant else None
        )
        self._supplied.append(tree.Declare(name, variable, value))
        return variable

    def _input(self, declarator: Declarator, qualifiers: Qualifiers) -> None:
        name, type = declarator.name, declarator.type
        if name.text == "gl_FragCoord":
            y = "sf_resolution.y - gl_FragCoord.y" if "origin_upper_left" in qualifiers else "gl_FragCoord.y"
            shift = " - 0.5" * ("pixel_center_integer" in qualifiers)
            text: str | None = f"vec4(vec2(gl_FragCoord.x, {y}){shift}, gl_FragCoord.zw)"
        else:
            text = conventions.supplied_input(name.text, type)
        with self.scopes.overriding({"sf_block": type}):
            variable = self._supply(name, text) if text else None
        if variable is None or (variable.type is not type and not name.text.startswith("gl_")):
            reason = (
                f"the input '{name.text}' needs a vertex shader, which is not supported; use 'in vec2 uv'"
            )
            self.scopes.declare(name, Unavailable(reason))
        else:
            self.scopes.declare(name, variable)

    def _output(self, name: Token, type: Type, location: int | None, *, implied: bool = False) -> Variable:
        variable = Variable(name.text, type, "output")
        if type.holds_sampler:
            raise name.error("a sampler cannot be an output")
        if not implied:
            self.scopes.declare(name, variable)
        self._supplied.append(tree.Declare(name, variable, None))
        if not name.text.startswith("gl_FragDepth"):
            self._outputs.append(linking.Output(name, variable, location))
        return variable

    def implied(self, token: Token) -> Variable | None:
        name = token.text
        if name in conventions.SUPPLIED:
            variable = self._supply(token, conventions.SUPPLIED[name])
        elif name in conventions.IMPLIED:
            variable = Variable(name, NAMED[conventions.IMPLIED[name]], "uniform")
            self._add(Uniform(token, variable, "implied"), {})
        elif name in conventions.WRITABLE:
            with self.reading(tokenize(conventions.WRITABLE[name], token), token):
                variable = self._output(token, self.type(), None, implied=True)
        else:
            return None
        self.scopes.imply(name, variable)
        return variable

    # Parameters.

    def _is_sampler(self, name: str) -> bool:
        return name in self._uniforms and self._uniforms[name].variable.type is SAMPLER

    def _uniform(self, declarator: Declarator) -> Uniform | None:
        name, type, value = declarator.name, declarator.type, declarator.value
        earlier = self._uniforms.get(name.text)
        if earlier is not None and earlier.origin in ("header", "implied") and earlier.variable.type is type:
            return None
        if type is SAMPLER and conventions.is_buffer(name.text):
            self.scopes.declare(
                name, Unavailable(f"'{name.text}' holds another pass; multipass is not supported")
            )
            return None
        text = conventions.supplied_uniform(name.text, type, self._is_sampler)
        is_tuned = value is not None or any(
            hints.content(comment).startswith(("=", "range("))
            for comment in self._comments.after(declarator.delimiter)
        )
        if text and (name.text == "u_resolution" or not is_tuned) and self._snippet(text, name).type is type:
            self.scopes.declare(name, self._supply(name, text))
            return None
        default = self.constant(value, "a uniform's default") if value else None
        variable = Variable(name.text, type, "uniform")
        self.scopes.declare(name, variable)
        return Uniform(name, variable, "declared", default, declarator.last, declarator.delimiter)

    def _add(self, uniform: Uniform, options: dict[str, Any]) -> None:
        name = uniform.variable.name
        if name in self._uniforms:
            raise uniform.token.error(f"there is already a parameter named '{name}'")
        if uniform.origin in ("declared", "implied") and conventions.is_clock(name) and "low" not in options:
            uniform.is_time = conventions.is_time(name) and not options.get("fixed")
            options["fixed"] = True
        if tokens := self._text.defaults.get(name):
            uniform.pragma = tokens[0], tokens[-1]
            with self.reading(tokens, tokens[0]):
                uniform.default = self.constant(self.initialiser(uniform.variable.type, name), "a default")
        uniforms.describe(uniform, options)
        self._uniforms[name] = uniform

    def _read_comments(self, uniform: Uniform, end: Token) -> dict[str, Any]:
        """The hints and description. In ``a, b; // hints``, a name with no comment shares the last one's."""
        anchors = [token for token in (uniform.declarator, uniform.delimiter) if token is not None]
        comments = list(
            dict.fromkeys(comment for token in anchors for comment in self._comments.after(token))
        )
        site, last = uniform.token.site, end.site
        if not comments and site.source.line_of(site.offset) == last.source.line_of(last.offset):
            comments = self._comments.after(end)
        options: dict[str, Any] = {"doc": self._comments.description(uniform.token)}
        for comment in comments:
            text = hints.content(comment)
            if text.startswith("=") and uniform.default is None and not uniform.variable.type.holds_sampler:
                text = self._commented_default(uniform, comment, text[1:])
            if found := hints.read(comment, text):
                options.update(found)
                uniform.hint = comment
        return options

    def _commented_default(self, uniform: Uniform, comment: Token, text: str) -> str:
        """Read the value in ``// = value``, and return the text after it. Prose sets nothing."""
        type = uniform.variable.type
        try:
            with self.reading(tokenize(text), comment):
                value = self.conditional()
                rest = text[self.previous.end :].strip()
            if value.type is not type:
                value = checks.construct(comment, type, [value])
            default = self.constant(value, "")
        except ShaderfitError:
            return ""
        if (
            rest.startswith((";", ",", "/", "("))
            or hints.parse(rest) is not None
            or hints.read(comment, rest)
        ):
            uniform.default, uniform.commented = default, (comment, rest)
        return rest.lstrip(";,/ ")

    def _exposed(
        self, name: Token, value: Expression, before: Token, after: Token | None, end: Token
    ) -> Variable:
        default = self.constant(value, f"to be a parameter, '{name.text}'")
        uniform = Uniform(name, Variable(name.text, value.type, "uniform"), "exposed", default, before, after)
        self._add(uniform, self._read_comments(uniform, end))
        self._wanted.pop(name.text, None)
        return uniform.variable

    def expose(self, declarator: Declarator) -> bool:
        name = declarator.name
        self._constants.append(name.text)
        earlier = self._uniforms.get(name.text)
        if earlier is not None and earlier.origin == "exposed":
            raise name.error(f"'{name.text}' cannot be a parameter, since it is defined twice")
        if name.text not in self._wanted or declarator.value is None:
            return False
        delimiter = declarator.delimiter
        self.scopes.declare(
            name, self._exposed(name, declarator.value, declarator.last, delimiter, delimiter)
        )
        return True

    def exposed_macro(self) -> Expression:
        marker = self.advance()
        self.expect("(")
        value = self.expression()
        self.expect(")")
        variable = self._macro_parameter(marker.text, value)
        return tree.Read(marker, variable.type, [], variable)

    def _macro_parameter(self, name: str, value: Expression) -> Variable:
        if name in self._wanted:
            macro = self._text.exposed[name].macro
            self._exposed(macro.name, value, macro.name, None, macro.body[-1])
            self._uniforms[name].body = macro.body[0], macro.body[-1]
        return self._uniforms[name].variable

    def _expose_unused(self) -> None:
        for name in list(self._wanted):
            if name in self._text.exposed:
                exposed = self._text.exposed[name]
                with self.reading(exposed.tokens, exposed.macro.name):
                    self._macro_parameter(name, self.expression())
            elif name not in self._uniforms:
                hint = suggestion(name, self._constants + self._text.macros)
                where = self._start.source.name
                raise ShaderfitError(
                    f"{where} has no const or #define named '{name}' to make a parameter{hint}"
                )

    def _defined(self, name: str) -> list[Function]:
        return [function for function in self.functions.get(name, ()) if function.body is not None]

    def _call_main_image(self) -> None:
        """Write Shadertoy's main. In golfed code, mainImage is a macro."""
        images, macro = self._defined("mainImage"), self._text.expander.macros.get("mainImage")
        if images:
            entry = images[0].token
            if not any(checks.signature(image) == [VEC4, VEC2] for image in images):
                raise entry.error("mainImage must take (out vec4 fragColor, in vec2 fragCoord)")
        elif macro:
            entry = macro.name
        else:
            return
        before, call, after = (tokenize(text, entry) for text in conventions.SHADERTOY_MAIN)
        with self.reading([*before, *(call if images else self._text.expander.expand(call)), *after], entry):
            self._declaration()

    def _main(self) -> Function:
        if not self._defined("main"):
            self._call_main_image()
        if not (mains := self._defined("main")):
            for overloads in self.functions.values():
                if overloads[0].name.startswith("main"):
                    refuse_unsupported(overloads[0].token)
            raise self._start.error("the shader has no main() and no mainImage()")
        if mains[0].parameters or mains[0].result.type is not VOID:
            raise mains[0].token.error("main must be declared as 'void main()'")
        return mains[0]
