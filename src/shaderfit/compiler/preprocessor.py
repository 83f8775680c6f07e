"""Directives: conditionals, macros, includes and the version."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from .. import library
from ..errors import ShaderfitError, suggestion
from ..text import read_text
from . import limits
from .conditions import holds
from .macros import Expander, Macro, parse_macro
from .tokens import Source, Token, tokenize

# Extensions whose features are all in the language that is accepted anyway.
_EXTENSIONS = (
    "GL_OES_standard_derivatives",
    "GL_EXT_shader_texture_lod",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_shader_bit_encoding",
)
_DIRECTIVES = ("define", "undef", "include", "version", "extension", "pragma", "line", "error", "warning")
_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")


@dataclass(frozen=True)
class Exposed:
    """A macro, and its body as expanded where it is defined."""

    macro: Macro
    tokens: list[Token]


@dataclass
class Preprocessed:
    """The tokens to parse, and what else the directives said.

    Attributes:
        text: The source with its includes resolved.
        comments: Each source's comments, in order.
        exposed: The macros that become parameters.
        defaults: The value in each ``#pragma shaderfit name = value``.
    """

    tokens: list[Token] = field(default_factory=list)
    text: str = ""
    files: list[Path] = field(default_factory=list)
    comments: dict[Source, list[Token]] = field(default_factory=dict)
    exposed: dict[str, Exposed] = field(default_factory=dict)
    defaults: dict[str, list[Token]] = field(default_factory=dict)
    macros: list[str] = field(default_factory=list)
    version: int = 330
    es: bool = False


@dataclass
class _Conditional:
    token: Token
    live: bool
    taken: bool
    in_else: bool = False


def preprocess(source: Source, prelude: Source | None, exposed: frozenset[str]) -> Preprocessed:
    """Run the directives of ``prelude``, which a convention supplies, and then of ``source``."""
    preprocessor = _Preprocessor(exposed)
    if prelude is not None:
        preprocessor.read(prelude)
    preprocessor.result.text = preprocessor.read(source)
    return preprocessor.result


class _Preprocessor:
    def __init__(self, exposed: frozenset[str]) -> None:
        self.result = Preprocessed()
        self._exposed = exposed
        self._expander = Expander(exposed, self._dynamic_macro)
        self._open: list[Source] = []
        self._once: set[Path] = set()
        self._characters = 0
        self._line_shifts: dict[Source, int] = {}
        self._file_number = 0
        for name in ("GL_FRAGMENT_PRECISION_HIGH", *_EXTENSIONS):
            self._predefine(name)

    def _predefine(self, name: str) -> None:
        token, *body = tokenize(f"{name} 1")
        self._expander.macros[name] = parse_macro(token, body)

    def _dynamic_macro(self, token: Token) -> int:
        site = token.site
        if token.text == "__LINE__":
            return site.source.line_of(site.offset) + self._line_shifts.get(site.source, 0)
        return self.result.version if token.text == "__VERSION__" else self._file_number

    def read(self, source: Source) -> str:
        """Add a source's tokens to the result, and return its text with the includes resolved."""
        self._characters += len(source.text)
        if self._characters > limits.SOURCE_CHARACTERS:
            message = f"the shader is longer than {limits.SOURCE_CHARACTERS:,} characters, includes counted"
            raise ShaderfitError(source.point(0, message))
        if source.path is not None and source.path not in self.result.files:
            self.result.files.append(source.path)
        self._open.append(source)
        lines, self.result.comments[source] = source.scan()
        conditionals: list[_Conditional] = []
        code: list[Token] = []
        pieces: list[str] = []
        copied = 0
        for line in lines:
            live = not conditionals or conditionals[-1].live
            if line[0].text != "#":
                code += line if live else ()
                continue
            self.result.tokens += self._expander.expand(code)
            code = []
            if len(line) == 1:
                continue
            if line[1].text in _CONDITIONALS:
                self._conditional(line[1], line[2:], conditionals)
            elif live and (replacement := self._directive(line[1], line[2:])) is not None:
                pieces += source.text[copied : line[0].offset], replacement
                copied = line[-1].end
        if conditionals:
            raise conditionals[-1].token.error(f"this #{conditionals[-1].token.text} has no #endif")
        self.result.tokens += self._expander.expand(code)
        self._open.pop()
        return "".join(pieces) + source.text[copied:]

    def _conditional(self, directive: Token, rest: list[Token], stack: list[_Conditional]) -> None:
        name = directive.text
        if name.startswith("if"):
            skipped = bool(stack) and not stack[-1].live
            live = not skipped and self._test(directive, rest)
            stack.append(_Conditional(directive, live, taken=live or skipped))
        elif not stack:
            raise directive.error(f"this #{name} has no #if")
        elif name == "endif":
            stack.pop()
        elif stack[-1].in_else:
            raise directive.error(f"this #{name} follows an #else")
        else:
            current = stack[-1]
            current.in_else = name == "else"
            current.live = not current.taken and (current.in_else or self._test(directive, rest))
            current.taken |= current.live

    def _is_defined(self, name: str) -> bool:
        return name in self._expander.macros or name in ("__LINE__", "__FILE__", "__VERSION__")

    def _test(self, directive: Token, rest: list[Token]) -> bool:
        if directive.text in ("ifdef", "ifndef"):
            return self._is_defined(_macro_name(directive, rest).text) == (directive.text == "ifdef")
        tokens: list[Token] = []
        pending = rest[::-1]
        while pending:
            token = pending.pop()
            if token.text != "defined":
                tokens.append(token)
                continue
            bracketed = bool(pending) and pending[-1].text == "(" and pending.pop()
            name = _macro_name(token, pending[-1:])
            pending.pop()
            if bracketed and (not pending or pending.pop().text != ")"):
                raise name.error("expected ')' after this name")
            tokens += tokenize(str(int(self._is_defined(name.text))), token)
        return holds(self._expander.expand(tokens), directive)

    def _directive(self, directive: Token, rest: list[Token]) -> str | None:
        """Obey a directive. Returns what replaces it in the resolved text, if it is not to stay."""
        words = [token.text for token in rest]
        included = len(self._open) > 1
        match directive.text:
            case "define":
                self._define(_macro_name(directive, rest), rest[1:])
            case "undef":
                self._expander.macros.pop(_macro_name(directive, rest).text, None)
            case "include":
                return self._include(directive, rest)
            case "version" if included:
                return ""
            case "version":
                self._version(directive, words)
            case "line":
                self._line(directive, self._expander.expand(rest))
            case "error":
                said = directive.source.text[rest[0].offset : rest[-1].end] if rest else ""
                raise directive.error(f"#error {said[:200]}".rstrip())
            case "pragma" if words == ["once"] and directive.source.path is not None:
                self._once.add(directive.source.path.resolve())
                return ""
            case "pragma" if words[:1] == ["include"]:
                return self._include(directive, rest[1:])
            case "pragma" if words[:1] == ["glslify"] and "require" in words:
                raise directive.error("glslify modules are not supported; run glslify first, or use #include")
            case "pragma" if words[:1] == ["shaderfit"]:
                if len(rest) < 4 or words[2] != "=":
                    raise directive.error("expected #pragma shaderfit name = value")
                self.result.defaults[words[1]] = rest[3:]
            case "pragma" | "extension" | "warning":
                pass
            case name:
                hint = suggestion(name, _DIRECTIVES + _CONDITIONALS)
                raise directive.error(f"no directive named '{name[:40]}'{hint}")
        return None

    def _define(self, name: Token, rest: list[Token]) -> None:
        macro = self._expander.macros[name.text] = parse_macro(name, rest)
        if macro.parameters is None and macro.body:
            self.result.macros.append(name.text)
            if name.text in self._exposed:
                if name.text in self.result.exposed:
                    raise name.error(f"'{name.text}' cannot be a parameter, since it is defined twice")
                self.result.exposed[name.text] = Exposed(macro, self._expander.expand(macro.body))

    def _version(self, directive: Token, words: list[str]) -> None:
        if not words or len(words[0]) != 3 or not words[0].isdigit():
            raise directive.error("expected a version such as 330 or 300 es")
        self.result.version = int(words[0])
        self.result.es = words[0] == "100" or words[1:] == ["es"]
        if self.result.es:
            self._predefine("GL_ES")
        elif self.result.version >= 150:
            self._predefine("GL_core_profile")

    def _line(self, directive: Token, rest: list[Token]) -> None:
        """Set ``__LINE__`` and ``__FILE__``. Errors keep the true position, which is what an editor shows."""
        numbers = [int(token.text) for token in rest if token.text.isdigit() and len(token.text) < 10]
        if not numbers:
            raise directive.error("expected a line number")
        # Before GLSL 3.30 the number is that of the directive's own line, not of the next.
        names_next = self.result.es or self.result.version >= 330
        source = directive.source
        self._line_shifts[source] = numbers[0] - source.line_of(directive.offset) - names_next
        self._file_number = numbers[1] if len(numbers) > 1 else self._file_number

    def _include(self, directive: Token, rest: list[Token]) -> str:
        spelled = directive.source.text[rest[0].offset : rest[-1].end] if rest else ""
        if len(spelled) < 3 or spelled[0] + spelled[-1] not in ('""', "<>"):
            raise directive.error('expected a file name, as in #include "lib/box.glsl"')
        name = spelled[1:-1].replace("\\", "/")
        beside = directive.source.path
        folders = [library.FOLDER] if beside is None else [beside.parent, library.FOLDER]
        path = next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
        if path is None:
            bundled = (file.relative_to(library.FOLDER).as_posix() for file in library.FOLDER.rglob("*.glsl"))
            where = "among" if beside is None else "beside this file or among"
            raise rest[0].error(f"no file '{name}' {where} the bundled shaders{suggestion(name, bundled)}")
        resolved = path.resolve()
        if resolved in self._once:
            return ""
        # A file may come round once more, since its include guard can end the cycle.
        chain = [source.path for source in self._open if source.path is not None]
        repeats = [index for index, earlier in enumerate(chain) if earlier.resolve() == resolved]
        if len(repeats) > 1:
            cycle = " -> ".join(file.name for file in [*chain[repeats[-1] :], path])
            raise rest[0].error(f"the includes form a cycle: {cycle}")
        if len(self._open) > limits.INCLUDE_DEPTH:
            raise rest[0].error(f"includes are nested more than {limits.INCLUDE_DEPTH} deep")
        # Opening a file costs as much as reading this many characters, however short it is.
        self._characters += 200
        if path.stat().st_size > 4 * limits.SOURCE_CHARACTERS:
            raise rest[0].error(f"'{name}' is longer than {limits.SOURCE_CHARACTERS:,} characters")
        try:
            text = read_text(path)
        except ShaderfitError as error:
            raise rest[0].error(str(error)) from None
        return self.read(Source(os.path.normpath(path), text, path)).removesuffix("\n") + "\n"


def _macro_name(directive: Token, rest: list[Token]) -> Token:
    if not rest or rest[0].kind != "name":
        raise (rest[0] if rest else directive).error("expected the name of a macro")
    return rest[0]
