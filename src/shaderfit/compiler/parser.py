"""Parsing of a whole shader: its globals, inputs, outputs and entry point, in any convention."""

import re
from collections.abc import Sequence

from ..core.errors import ShaderfitError
from . import checks, conventions, hosts, isf, linking, tree
from .datatypes import VEC2, VEC4, VOID, Type
from .expressions import Qualifiers
from .hosts.host import PIXEL_DOWN
from .parameters import ParameterParser
from .preprocessor import preprocess
from .scopes import KEYWORDS, Deferred, Meaning, Unavailable, refuse_unsupported
from .statements import Declarator
from .tokens import Source, Token, tokenize
from .tree import Expression, Function, Program, Uniform, Variable


def parse(source: Source, expose: Sequence[str]) -> Program:
    try:
        return _Parser(source, expose).program()
    except ShaderfitError:
        if language := hosts.foreign_language(source.text):
            raise ShaderfitError(f"{source.name} is written in {language}; only GLSL is supported") from None
        raise


def parse_functions(source: Source) -> list[Function]:
    """The compiler's own code, which needs no ``main``, with the library's functions that it calls."""
    parser = _Parser(source, ())
    parser.declarations()
    own = [function for overloads in parser.functions.values() for function in overloads]
    return linking.reached([(function.token, function) for function in own[:-1]], own[-1])


class _Parser(ParameterParser):
    def __init__(self, source: Source, expose: Sequence[str]) -> None:
        self._header = isf.header(source)
        host = hosts.Host() if self._header else hosts.recognise(source.text)
        text = preprocess(source, host, isf.PRELUDE if self._header else host.prelude, frozenset(expose))
        if not self._header and text.text != source.text and (whole := hosts.recognise(text.text)) != host:
            # The host's signs are in an included file.
            host, text = whole, preprocess(source, whole, whole.prelude, frozenset(expose))
        super().__init__(text, Token("start", "", source, 0), host, expose)
        self._globals: list[tree.Declare] = []
        self._outputs: list[linking.Output] = []
        self._variables_of_host: dict[str, Variable] = {}
        self._coordinates: Token | None = None
        self._guessed: dict[str, Token] = {}
        position = f"vec4({PIXEL_DOWN}, gl_FragCoord.zw)" if host.frag_coord_down else "gl_FragCoord"
        (name,) = tokenize("gl_FragCoord", self.start)
        self.scopes.imply(name.text, self.supply(name, self.snippet(position, name)))

    def program(self) -> Program:
        for entry in self._header.inputs() if self._header else ():
            uniform = Uniform(
                entry.token, Variable(entry.token.text, entry.type, "uniform"), "header", entry.default
            )
            if entry.token.text not in KEYWORDS and entry.token.text not in self.uniforms:
                self.add(uniform, entry.options)
                self.scopes.imply(entry.token.text, uniform.variable)
        self.declarations()
        main = self._main()
        functions = linking.reached(self.calls, main)
        self.expose_unused()
        outputs = self._results(functions)
        self.settle_samplers()
        # The outputs and the decoding of samplers have added calls.
        functions = linking.reached(self.calls, main)
        return Program(
            self.structs,
            list(self.uniforms.values()),
            self.supplied + self._globals,
            functions,
            outputs,
            self.text.text,
            tuple(self.text.files),
            [*self.needed, *self.text.tested],
            self.host,
            tuple(self.given_uniforms),
            tuple(self._guessed.values()),
        )

    def declarations(self) -> None:
        while self.token.kind != "end":
            if not (self.accept(";") or self.skip_precision()):
                self._declaration()

    def _results(self, functions: list[Function]) -> dict[str, Expression]:
        host = self.host
        color = host.color or ("sf_unmultiply(sf_color)" if host.premultiplied else None)
        outputs = {} if color and "sf_color" not in color else linking.outputs(self._outputs, functions)
        if color is not None:
            usual = {"sf_color": outputs["color"]} if outputs else {}
            outputs["color"] = self.snippet(color, self.start, **usual)
        written = {effect for function in functions for effect in function.effects}
        for output, name in host.maps.items():
            if (variable := self._variables_of_host.get(name)) and variable in written:
                outputs[output] = tree.Read(self.start, variable.type, [], variable)
        return outputs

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

    def _variables(self, base: Type, qualifiers: Qualifiers, *, in_block: bool = False) -> None:
        declared = []
        for declarator in self.declarators(base):
            if "uniform" in qualifiers:
                declared.append(self.uniform(declarator, in_block=in_block))
            elif "in" in qualifiers or "varying" in qualifiers:
                self._input(declarator, qualifiers)
            elif "out" in qualifiers:
                self._output(declarator.name, declarator.type, qualifiers.get("location"))
            else:
                self._globals += self.variable(declarator, qualifiers)
        for uniform in filter(None, declared):
            self.complete(uniform)

    def _interface_block(self, qualifiers: Qualifiers) -> None:
        name = self.name()
        distance = 1
        while self.peek(distance).text != "}" and self.peek(distance).kind != "end":
            distance += 1
        instance = self.peek(distance + 1)
        if "uniform" in qualifiers and instance.kind == "name" and self.peek(distance + 2).text == ";":
            self.named_block(name, instance)
        elif instance.text != ";":
            type = self.struct(name.text)
            # A pragma names the type, in the default of an array of blocks.
            self.scopes.imply(name.text, type)
            self._variables(type, qualifiers, in_block=True)
        else:
            self.expect("{")
            while not self.accept("}"):
                self.qualifiers()
                self._variables(self.type(), qualifiers, in_block=True)
            self.expect(";")

    def _input(self, declarator: Declarator, qualifiers: Qualifiers) -> None:
        name, type = declarator.name, declarator.type
        if given := self.given(name, type):
            self.scopes.declare(name, given)
            return
        if name.text == "gl_FragCoord":
            xy = PIXEL_DOWN if "origin_upper_left" in qualifiers else "gl_FragCoord.xy"
            text: str | None = (
                f"vec4({xy}{' - 0.5' * ('pixel_center_integer' in qualifiers)}, gl_FragCoord.zw)"
            )
        else:
            text = conventions.supplied_input(name.text, type)
        variable = self.supply(name, self.snippet(text, name, sf_block=type)) if text else None
        reason = f"the input '{name.text}' needs a vertex shader, which is not supported; use 'in vec2 uv'"
        if variable is None or (variable.type is not type and not name.text.startswith("gl_")):
            self.scopes.declare(name, Unavailable(reason))
        else:
            self.scopes.declare(name, Deferred(lambda token: self._read_input(name, token, variable)))

    def _read_input(self, name: Token, token: Token, variable: Variable) -> Variable:
        if conventions.guesses(name.text, variable.type):
            self._guessed[name.text] = name
        if not conventions.is_coordinate(name.text) or name.text.lower().endswith("fragcoord"):
            return variable
        first = self._coordinates = self._coordinates or token
        if first.text != token.text:
            raise token.error(
                f"'{first.text}' and '{token.text}' are different coordinates, which need a vertex shader; "
                "that is not supported, so compute one from the other"
            )
        return variable

    def _output(self, name: Token, type: Type, location: int | None, *, implied: bool = False) -> Variable:
        variable = Variable(name.text, type, "output")
        if type.holds_sampler:
            raise name.error("a sampler cannot be an output")
        if not implied:
            self.scopes.declare(name, variable)
        self.supplied.append(tree.Declare(name, variable, None))
        if not name.text.startswith("gl_FragDepth"):
            self._outputs.append(linking.Output(name, variable, location))
        return variable

    def implied(self, token: Token) -> Meaning | None:
        name, host = token.text, self.host
        if text := host.supplied.get(name) or conventions.SUPPLIED.get(name):
            variable = self.supply(token, self.snippet(text, token))
        elif text := host.implied.get(name) or conventions.IMPLIED.get(name):
            if reason := self.refusal(name):
                return Unavailable(reason)
            variable = Variable(name, self._type_named(text, token), "uniform")
            self.add(Uniform(token, variable, "implied"), {})
        elif name in host.variables:
            value = self.snippet(host.variables[name], token)
            variable = self._variables_of_host[name] = Variable(name, value.type)
            self.supplied.append(tree.Declare(token, variable, value))
        elif name in conventions.WRITABLE:
            variable = self._output(
                token, self._type_named(conventions.WRITABLE[name], token), None, implied=True
            )
        else:
            return None
        self.scopes.imply(name, variable)
        return variable

    def _type_named(self, text: str, at: Token) -> Type:
        with self.reading(tokenize(text, at), at):
            return self.type()

    def _defined(self, name: str) -> list[Function]:
        return [function for function in self.functions.get(name, ()) if function.body is not None]

    def _call_main_image(self) -> None:
        """Write Shadertoy's main. In golfed code, mainImage is a macro."""
        images, macro = self._defined("mainImage"), self.text.expander.macros.get("mainImage")
        if images:
            entry = images[0].token
            if not any(checks.signature(image) == [VEC4, VEC2] for image in images):
                raise entry.error("mainImage must take (out vec4 fragColor, in vec2 fragCoord)")
        elif macro:
            entry = macro.name
        else:
            return
        before, call, after = (tokenize(text, entry) for text in conventions.SHADERTOY_MAIN)
        with self.reading([*before, *(call if images else self.text.expander.expand(call)), *after], entry):
            self._declaration()

    def _call_entry(self, entry: str) -> None:
        """Write the main of a host whose shaders have other entry points."""
        calls = {name: f"{name}();" * bool(self._defined(name)) for name in re.findall(r"{(\w+)}", entry)}
        with self.reading(tokenize(f"void main() {{ {entry.format(**calls)} }}", self.start), self.start):
            self._declaration()

    def _main(self) -> Function:
        if self.host.entry is not None:
            self._call_entry(self.host.entry)
        elif not self._defined("main"):
            self._call_main_image()
        if not (mains := self._defined("main")):
            for overloads in self.functions.values():
                if overloads[0].name.startswith("main"):
                    refuse_unsupported(overloads[0].token)
            raise self.start.error("the shader has no main() and no mainImage()")
        if mains[0].parameters or mains[0].result.type is not VOID:
            raise mains[0].token.error("main must be declared as 'void main()'")
        return mains[0]
