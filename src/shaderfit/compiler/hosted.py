"""Parsing within a host: its functions, and textures as it has them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from . import builtins, library, tree
from .datatypes import SAMPLER, VEC2, VEC3, VEC4
from .hosts import Host
from .samplers import SamplerFlow
from .scopes import Meaning, refuse_unsupported
from .statements import Declarator, StatementParser
from .tokens import Token, tokenize
from .tree import Expression, Function, Overload, Variable

# A texture's position, with y turned over. The longer ones are divided by their last component.
_FLIPPED = {
    VEC2: "vec2(0.0, 1.0) + vec2(1.0, -1.0) * sf_a",
    VEC3: "mat3(1, 0, 0, 0, -1, 0, 0, 1, 1) * sf_a",
    VEC4: "mat4(1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1) * sf_a",
    builtins.IVEC2: "ivec2(0, textureSize(sf_b, sf_c).y - 1) + ivec2(1, -1) * sf_a",
}
_READS_TEXELS = re.compile(r"texture(Proj)?(Lod|Grad)?(Offset)?|texelFetch(Offset)?")


@dataclass(frozen=True)
class _TextureRead:
    """``place`` holds the call, so that something else can be put there. ``calls`` are its function's."""

    sampler: Expression
    place: Expression
    calls: list[tuple[Token, Function]]


class LibraryParser(StatementParser):
    """Finds a function that no one declared among ``definitions``, and reads it when it is first called."""

    def __init__(self, tokens: list[Token], start: Token, definitions: Mapping[str, str]) -> None:
        super().__init__(tokens, start)
        self._definitions = definitions
        self._provided: dict[str, list[Function]] = {}

    def implied(self, token: Token) -> Meaning | None:
        return None

    def expose(self, declarator: Declarator) -> bool:
        return False

    def provided(self, name: str) -> list[Function]:
        if name in self._definitions and name not in self._provided:
            self._provided[name] = []
            tokens = tokenize(library.for_every_size(self._definitions[name]), self.previous)
            reader = LibraryParser(tokens, tokens[0], self._definitions)
            reader._provided = self._provided
            while reader.token.kind != "end":
                reader.function(reader.type())
            self._provided[name] = reader.functions[name]
        return self._provided.get(name, [])


class HostedParser(LibraryParser):
    """The picture and its textures have y up, so a host's other ways are written out in the tree."""

    def __init__(self, tokens: list[Token], start: Token, host: Host) -> None:
        super().__init__(tokens, start, {**library.FUNCTIONS, **host.functions})
        self.host = host
        self._samplers = SamplerFlow()
        self._reads: list[_TextureRead] = []
        self._leveled: list[Expression] = []

    def snippet(self, text: str, at: Token, **parts: Meaning) -> Expression:
        """The compiler's own code, in which ``sf_resolution`` and each of ``parts`` is a name."""
        names = {"sf_resolution": tree.RESOLUTION, "gl_FragCoord": tree.FRAG_COORD} | parts
        with self.scopes.overriding(names), self.reading(tokenize(text, at), at):
            return self.expression()

    def refuse(self, token: Token) -> None:
        if reason := self.host.refusal(token.text):
            raise token.error(reason)
        refuse_unsupported(token)

    def called(self, call: tree.Call) -> Expression:
        self._samplers.note(call)
        function, token = call.function, call.token
        if function.name == "dFdy" and isinstance(function, Overload) and self.host.frag_coord_down:
            return self.snippet("(-sf_a)", token, sf_a=call)
        is_standard = isinstance(function, Overload) or function in self._provided.get(function.name, ())
        if not is_standard or not call.operands or call.operands[0].type is not SAMPLER:
            return call
        if self._names_a_level(call):
            self._leveled.append(call.operands[0])
        gathers = function.name.startswith("textureGather")
        if self.host.y_down and (gathers or _READS_TEXELS.fullmatch(function.name)):
            self._flip(call)
            if gathers:
                return self.snippet("sf_a.wzyx", token, sf_a=call)
        if not _READS_TEXELS.fullmatch(function.name):
            return call
        if self.host.premultiplied:
            return self.snippet("sf_premultiply(sf_a)", token, sf_a=call)
        if self.host.decodes:
            self._reads.append(_TextureRead(call.operands[0], tree.Group(token, VEC4, [call]), self.calls))
            return self._reads[-1].place
        return call

    def _names_a_level(self, call: tree.Call) -> bool:
        """Whether it asks for anything but the texture itself."""
        name = call.function.name
        if "Grad" in name or name == "textureQueryLevels":
            return True
        if not re.fullmatch(r"texture(Proj)?Lod\w*|texelFetch\w*", name):
            return False
        level = call.operands[2]
        return not level.constant or self.constant(level, "")[0].attr > 0

    def _flip(self, call: tree.Call) -> None:
        sampler, position, *rest = call.operands
        level = rest[0] if rest else position
        call.operands[1] = self.snippet(
            _FLIPPED[position.type], call.token, sf_a=position, sf_b=sampler, sf_c=level
        )
        call.operands[2:] = [
            self.snippet("ivec2(1, -1) * sf_a", call.token, sf_a=part)
            if part.type is builtins.IVEC2
            else part
            for part in rest
        ]

    def leveled_samplers(self) -> set[Variable]:
        """The uniforms that the code reads at a level of detail."""
        return {variable for sampler in self._leveled for variable in self._samplers.uniforms(sampler)}

    def decode_samplers(self, encoded: set[Variable]) -> None:
        """Have the reads of some samplers give linear colours."""
        outer = self.calls
        for read in self._reads:
            if self._samplers.uniforms(read.sampler) & encoded:
                self.calls, place = read.calls, read.place
                place.operands = [self.snippet("sf_to_linear(sf_a)", place.token, sf_a=place.operands[0])]
        self.calls = outer
