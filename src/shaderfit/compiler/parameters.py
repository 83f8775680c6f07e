"""Parsing of what becomes a parameter: uniforms, the members of blocks, and exposed constants and macros."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ..core.errors import ShaderfitError, suggestion
from . import checks, conventions, datatypes, hints, tree, uniforms
from .datatypes import SAMPLER, VEC3, VEC4, Type
from .hosted import HostedParser
from .hosts import Annotations, Host
from .preprocessor import Preprocessed
from .scopes import Deferred, Meaning, Unavailable
from .statements import Declarator
from .tokens import Token, tokenize
from .tree import Expression, Uniform, Variable


class ParameterParser(HostedParser):
    """``supplied`` declares the variables that are computed before the shader's own globals."""

    def __init__(self, text: Preprocessed, start: Token, host: Host, expose: Sequence[str]) -> None:
        self._annotations: Annotations = {}
        tokens = host.adapt(text.tokens, text.directives, self._annotations) if host.adapt else text.tokens
        super().__init__(tokens, start, host)
        self.text, self.start = text, start
        self.uniforms: dict[str, Uniform] = {}
        self.supplied: list[tree.Declare] = []
        self.given_uniforms: list[str] = []
        self._comments = hints.Comments(text.comments)
        self._wanted = dict.fromkeys(expose)
        self._constants: list[str] = []

    def supply(self, name: Token, value: Expression) -> Variable:
        if isinstance(value, tree.Read):
            return value.variable
        variable = Variable(
            name.text, value.type, "supplied", self.constant(value, "") if value.constant else None
        )
        self.supplied.append(tree.Declare(name, variable, value))
        return variable

    def given(self, name: Token, type: Type) -> Meaning | None:
        """What the host gives a declared name. It may depend on a sampler that is declared later."""
        text = self.host.given.get(name.text)
        if text is None or type.base != "float" or type.is_matrix:
            return None
        # Text that names a uniform cannot be read before the declarations end.
        if not re.search(r"textureSize|\bu_", text):
            size = self.snippet(text, name).type.size
            if size < type.size or (size == 1) != type.is_scalar:
                return None
        variable = cache(lambda: self.supply(name, self.snippet(f"{type}({text})", name)))
        return Deferred(lambda token: variable())

    def refusal(self, name: str) -> str | None:
        """Why a sampler cannot be read."""
        annotation = self._annotations.get(name)
        if annotation and annotation.refusal:
            return f"'{name}' of {self.host.name} {annotation.refusal}"
        if conventions.is_buffer(name):
            return f"'{name}' holds another pass; multipass is not supported"
        return self.host.refusal(name)

    def _is_sampler(self, name: str) -> bool:
        return name in self.uniforms and self.uniforms[name].variable.type is SAMPLER

    def _is_tuned(self, declarator: Declarator) -> bool:
        """A default or a range makes a parameter of what a host would set."""
        return declarator.value is not None or any(
            hints.content(comment).startswith(("=", "range("))
            for comment in self._comments.after(declarator.delimiter)
        )

    def _conventional(self, declarator: Declarator) -> Expression | None:
        name, type = declarator.name, declarator.type
        text = conventions.supplied_uniform(name.text, type, self._is_sampler)
        if text is None or (name.text != "u_resolution" and self._is_tuned(declarator)):
            return None
        value = self.snippet(text, name)
        return value if value.type is type else None

    def uniform(self, declarator: Declarator, *, in_block: bool = False) -> Uniform | None:
        """Declare a uniform, and return it if it is a parameter, for ``complete`` once its line is read."""
        name, type, value = declarator.name, declarator.type, declarator.value
        earlier = self.uniforms.get(name.text)
        if earlier is not None and earlier.origin in ("header", "implied") and earlier.variable.type is type:
            return None
        meaning: Meaning | None = None
        if type is SAMPLER and (reason := self.refusal(name.text)):
            meaning = Unavailable(reason)
        elif conventional := self._conventional(declarator):
            meaning = self.supply(name, conventional)
        elif name.text in self.host.given and name.text in self._wanted:
            del self._wanted[name.text]
        elif not self._is_tuned(declarator) and name.text not in self.text.defaults:
            meaning = self.given(name, type)
            self.given_uniforms += [] if meaning is None else [name.text]
        if meaning is not None:
            self.scopes.declare(name, meaning)
            return None
        default = self.constant(value, "a uniform's default") if value else None
        variable = Variable(name.text, _flattened(type), "uniform")
        uniform = Uniform(name, variable, "declared", default, declarator.last, declarator.delimiter)
        uniform.annotation = self._annotations.get(name.text)
        uniform.written = type if variable.type is not type else None
        uniform.takes_initialiser = value is not None or (self.host.initialisers and not in_block)
        self.scopes.declare(name, self.supply(name, self._as_seen(uniform)))
        return uniform

    def _as_seen(self, uniform: Uniform) -> Expression:
        """A uniform as the code sees it."""
        token, variable = uniform.token, uniform.variable
        read = tree.Read(token, variable.type, [], variable)
        if uniform.written is not None:
            indices = iter(range(variable.type.length))

            def rows(type: Type) -> Expression:
                if type.base == "array" and type.item is not None:
                    return checks.construct(token, type, [rows(type.item) for _ in range(type.length)])
                return checks.index(token, read, tree.Number(token, datatypes.INT, [], next(indices)))

            return rows(uniform.written)
        if not self._is_encoded(uniform):
            return read
        if variable.type in (VEC3, VEC4):
            return self.snippet("sf_to_linear(sf_a)", token, sf_a=read)
        if variable.type.element in (VEC3, VEC4) and variable.type.base == "array":
            parts = ", ".join(f"sf_to_linear(sf_a[{index}])" for index in range(variable.type.length))
            return self.snippet(f"{variable.type}({parts})", token, sf_a=read)
        return read

    def _is_encoded(self, uniform: Uniform) -> bool:
        return self.host.decodes and uniform.annotation is not None and uniform.annotation.linear

    def complete(self, uniform: Uniform) -> None:
        """Read the comments of a declaration that has just ended."""
        self.add(uniform, self._read_comments(uniform, self.previous))

    def named_block(self, block: Token, instance: Token) -> None:
        """Read ``{ members } instance;``. The block is a struct, without the members that a host sets."""
        opening = self.expect("{")
        types: dict[str, Type] = {}
        supplied: dict[str, Expression] = {}
        members: list[Uniform] = []
        while not types or not self.accept("}"):
            self.qualifiers()
            declared = []
            for declarator in self.declarators(self.type()):
                name, type = declarator.name, declarator.type
                if name.text in types or declarator.value is not None:
                    raise name.error("a block's members need different names, and cannot have initialisers")
                types[name.text] = type
                if conventional := self._conventional(declarator):
                    supplied[name.text] = conventional
                    continue
                variable = Variable(f"{instance.text}.{name.text}", type, "uniform")
                declared.append(
                    Uniform(name, variable, "declared", None, declarator.last, declarator.delimiter)
                )
            for member in declared:
                member.takes_initialiser = False
                self._describe(member, self._read_comments(member, self.previous))
            members += declared
        self.name()
        self.expect(";")
        parts = dict(supplied)
        if members:
            own = self.add_struct(opening, block.text, {m.token.text: m.variable.type for m in members})
            default = tuple(
                node for member in members for node in member.default or member.variable.type.zero
            )
            uniform = Uniform(
                instance, Variable(instance.text, own, "uniform"), "declared", default, members=members
            )
            uniform.params = {name: param for member in members for name, param in member.params.items()}
            self._register(uniform)
            value: Expression = tree.Read(instance, own, [], uniform.variable)
            parts |= {member.token.text: checks.member(member.token, value) for member in members}
        if supplied:
            whole = self.add_struct(opening, block.text, types)
            value = checks.construct(instance, whole, [parts[name] for name in types])
        self.scopes.declare(instance, self.supply(instance, value))

    def add(self, uniform: Uniform, options: dict[str, Any]) -> None:
        self._register(uniform)
        self._describe(uniform, options)

    def _register(self, uniform: Uniform) -> None:
        name = uniform.variable.name
        if name in self.uniforms:
            raise uniform.token.error(f"there is already a parameter named '{name}'")
        self.uniforms[name] = uniform

    def _describe(self, uniform: Uniform, options: dict[str, Any]) -> None:
        name, clocks = uniform.variable.name, self.host.clocks
        annotation = self._annotations.get(name)
        # A filter that is named takes the place of the host's, mipmaps and all.
        usual = {**self.host.samplers, **({"mipmap": False} if "filter" in options else {})}
        options = usual | (annotation.options if annotation else {}) | options
        is_unset = uniform.default is None
        is_clock = conventions.is_clock(name) or (name in (*clocks, *self.host.defaults) and is_unset)
        if is_unset and name in self.host.defaults and uniform.variable.type is datatypes.FLOAT:
            uniform.default = self.constant(self.snippet(self.host.defaults[name], uniform.token), "")
        if uniform.origin in ("declared", "implied") and is_clock and "low" not in options:
            uniform.is_clock = True
            uniform.is_time = (conventions.is_time(name) or name in clocks[:1]) and not options.get("fixed")
            options["fixed"] = True
        if tokens := self.text.defaults.get(name):
            uniform.pragma = tokens[0], tokens[-1]
            with self.reading(tokens, tokens[0]):
                value = self.initialiser(uniform.written or uniform.variable.type, name)
            uniform.default = self.constant(value, "a default")
        uniforms.describe(uniform, options)

    def settle_samplers(self) -> None:
        """Once all the code is read: give mipmaps to the samplers that need them, and decode colours."""
        leveled = self.leveled_samplers()
        for uniform in self.uniforms.values():
            for name, param in uniform.params.items():
                if param.kind == "sampler" and uniform.variable in leveled:
                    uniform.params[name], uniform.is_leveled = replace(param, mipmap=True), True
        self.decode_samplers(
            {uniform.variable for uniform in self.uniforms.values() if self._is_encoded(uniform)}
        )

    def _read_comments(self, uniform: Uniform, end: Token) -> dict[str, Any]:
        """The hints and description. In ``a, b; // hints``, a name with no comment shares the last one's."""
        anchors = [token for token in (uniform.declarator, uniform.delimiter) if token is not None]
        comments = list(
            dict.fromkeys(comment for token in anchors for comment in self._comments.after(token))
        )
        site, last = uniform.token.site, end.site
        if not comments and site.source.line_of(site.offset) == last.source.line_of(last.offset):
            comments = self._comments.after(end)
        doc = self._comments.description(uniform.token, in_blocks=uniform.annotation is not None)
        options: dict[str, Any] = {"doc": doc}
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
        self.add(uniform, self._read_comments(uniform, end))
        self._wanted.pop(name.text, None)
        return uniform.variable

    def expose(self, declarator: Declarator) -> bool:
        name = declarator.name
        self._constants.append(name.text)
        earlier = self.uniforms.get(name.text)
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
            macro = self.text.exposed[name].macro
            self._exposed(macro.name, value, macro.name, None, macro.body[-1])
            self.uniforms[name].body = macro.body[0], macro.body[-1]
        return self.uniforms[name].variable

    def expose_unused(self) -> None:
        for name in list(self._wanted):
            if name in self.text.exposed:
                exposed = self.text.exposed[name]
                with self.reading(exposed.tokens, exposed.macro.name):
                    self._macro_parameter(name, self.expression())
            elif name not in self.uniforms:
                hint = suggestion(name, self._constants + self.text.macros)
                where = self.start.source.name
                raise ShaderfitError(
                    f"{where} has no const or #define named '{name}' to make a parameter{hint}"
                )


def _flattened(type: Type) -> Type:
    """An array of arrays of numbers as one long array, which every host can set. Any other type as it is."""
    item = type
    while item.base == "array" and item.item is not None:
        item = item.item
    return item.array(type.size // item.size) if item.is_basic and item is not type else type
