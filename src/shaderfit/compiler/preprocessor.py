"""Directives: conditionals, macros, includes and the version."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..core import library
from ..core.errors import ShaderfitError, suggestion
from ..io.record import is_fitted, is_within
from ..io.text import read_text
from . import hosts, limits
from .conditions import holds
from .hosts import Host
from .macros import DYNAMIC, Expander, Macro, parse_macro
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
        expander: The macros as they stand at the end.
        text: The source with its includes resolved.
        comments: Each source's comments, in order.
        exposed: The macros that become parameters.
        defaults: The value in each ``#pragma shaderfit name = value``.
        directives: The lines of the host's own directives.
        tested: The tokens that conditions read.
    """

    expander: Expander
    tokens: list[Token] = field(default_factory=list)
    text: str = ""
    files: list[Path] = field(default_factory=list)
    comments: dict[Source, list[Token]] = field(default_factory=dict)
    exposed: dict[str, Exposed] = field(default_factory=dict)
    defaults: dict[str, list[Token]] = field(default_factory=dict)
    directives: list[list[Token]] = field(default_factory=list)
    tested: list[Token] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)
    version: int = 330
    es: bool = False


@dataclass
class _Conditional:
    token: Token
    live: bool
    taken: bool
    in_else: bool = False


def preprocess(source: Source, host: Host, prelude: str, exposed: frozenset[str]) -> Preprocessed:
    """Run the directives of ``prelude``, which a convention supplies, and then of ``source``."""
    preprocessor = _Preprocessor(host, exposed)
    if prelude:
        preprocessor.read(Source("<built-in>", prelude))
    preprocessor.result.text = preprocessor.read(source)
    return preprocessor.result


class _Preprocessor:
    def __init__(self, host: Host, exposed: frozenset[str]) -> None:
        self._host = host
        self._exposed = exposed
        self._expander = Expander(exposed, self._dynamic_macro)
        self.result = Preprocessed(self._expander)
        self._open: list[Source] = []
        self._once: set[Path] = set()
        self._included: dict[Path, Source] = {}
        self._lines: dict[Source, list[list[Token]]] = {}
        # A count of the code and definitions read, and its value when each file was last read to no effect.
        self._changes = 0
        self._idle: dict[Source, int] = {}
        self._characters = 0
        self._line_shifts: dict[Source, int] = {}
        self._file_number = 0
        for name in ("SHADERFIT", "GL_FRAGMENT_PRECISION_HIGH", *_EXTENSIONS):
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
        if source in self._lines:
            return self._read_again(source)
        self._count(source, len(source.text))
        if source.path is not None and source.path not in self.result.files:
            self.result.files.append(source.path)
        self._lines[source], self.result.comments[source] = source.scan()
        return self._run(source)

    def _read_again(self, source: Source) -> str:
        """Libraries include a guarded file from hundreds of places. That adds nothing, so it costs little."""
        if self._idle.get(source) == self._changes:
            return ""
        changes = self._changes
        self._count(source, sum(len(line) if line[0].text == "#" else 1 for line in self._lines[source]))
        text = self._run(source)
        if self._changes == changes:
            self._idle[source] = changes
            return ""
        self._count(source, len(source.text))
        return text

    def _run(self, source: Source) -> str:
        self._open.append(source)
        conditionals: list[_Conditional] = []
        code: list[Token] = []
        pieces: list[str] = []
        copied = 0
        for line in self._lines[source]:
            live = not conditionals or conditionals[-1].live
            if line[0].text != "#":
                code += line if live else ()
            elif len(line) > 1 and line[1].text in _CONDITIONALS:
                # The code so far waits, since a macro's arguments may go on after this line.
                self._conditional(line[1], line[2:], conditionals)
            elif len(line) > 1 and live:
                self._emit(code)
                if (replacement := self._directive(line[1], line[2:])) is not None:
                    pieces += source.text[copied : line[0].offset], replacement
                    copied = line[-1].end
        if conditionals:
            raise conditionals[-1].token.error(f"this #{conditionals[-1].token.text} has no #endif")
        self._emit(code)
        self._open.pop()
        return "".join(pieces) + source.text[copied:]

    def _emit(self, code: list[Token]) -> None:
        self._changes += len(code)
        self.result.tokens += self._expander.expand(code)
        code.clear()

    def _count(self, source: Source, characters: int) -> None:
        self._characters += characters
        if self._characters > limits.SOURCE_CHARACTERS:
            message = f"the shader is longer than {limits.SOURCE_CHARACTERS:,} characters, includes counted"
            raise ShaderfitError(source.point(0, message))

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
        return name in self._expander.macros or name in DYNAMIC

    def _test(self, directive: Token, rest: list[Token]) -> bool:
        if directive.text in ("ifdef", "ifndef"):
            return self._is_defined(_macro_name(directive, rest).text) == (directive.text == "ifdef")
        tokens: list[Token] = []
        pending = self._expander.expand(rest, in_condition=True)[::-1]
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
        self.result.tested += tokens
        return holds(tokens, directive)

    def _directive(self, directive: Token, rest: list[Token]) -> str | None:
        """Obey a directive. Returns what replaces it in the resolved text, if it is not to stay."""
        words = [token.text for token in rest]
        included = len(self._open) > 1
        self._changes += directive.text not in ("include", "version") and words[:1] != ["include"]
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
            case "pragma" if words[:3] == ["shaderfit", "host", "("]:
                if words[3:] not in ([key, ")"] for key in hosts.NAMES):
                    raise directive.error(f"expected host(name), with one of {', '.join(hosts.NAMES)}")
            case "pragma" if words[:1] == ["shaderfit"]:
                if "=" not in words[2:-1]:
                    raise directive.error("expected #pragma shaderfit name = value")
                equals = words.index("=", 2)
                self.result.defaults["".join(words[1:equals])] = rest[equals + 1 :]
            case name if self._host.directives and re.fullmatch(self._host.directives, name):
                self.result.directives.append([directive, *rest])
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

    def _include(self, directive: Token, rest: list[Token]) -> str | None:
        spelled = directive.source.text[rest[0].offset : rest[-1].end] if rest else ""
        if len(spelled) < 3 or spelled[0] + spelled[-1] not in ('""', "<>"):
            raise directive.error('expected a file name, as in #include "lib/box.glsl"')
        name = spelled[1:-1].replace("\\", "/")
        beside = directive.source.path
        folders = [library.FOLDER] if beside is None else [beside.parent, library.FOLDER]
        if name.startswith("res://") and beside is not None:
            projects = [folder for folder in beside.absolute().parents if (folder / "project.godot").exists()]
            name, folders = name.removeprefix("res://"), [*projects, beside.parent]
        path = next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
        if path is None and name in self._host.chunks:
            # The line stays, since the host has its own text for it.
            self.read(Source("<built-in>", self._host.chunks[name]))
            return None
        if path is None:
            if reason := self._host.refusal(name):
                raise rest[0].error(reason)
            bundled = (file.relative_to(library.FOLDER).as_posix() for file in library.FOLDER.rglob("*.glsl"))
            where = "among" if beside is None else "beside this file or among"
            raise rest[0].error(f"no file '{name}' {where} the bundled shaders{suggestion(name, bundled)}")
        # A saved fit may come from anyone, and so may text that has no file of its own.
        root = self._open[0].path
        allowed = [library.FOLDER] if root is None else [library.FOLDER, root.parent]
        if (root is None or is_fitted(root)) and not any(is_within(path, folder) for folder in allowed):
            where = "the bundled shaders; give the text a path" if root is None else "the fit's own folder"
            raise rest[0].error(f"'{name}' leads out of {where}")
        resolved = path.resolve()
        if resolved in self._once:
            return ""
        if resolved not in self._included:
            self._included[resolved] = _load(rest[0], path)
        source = self._included[resolved]
        # A file may come round once more, since its include guard can end the cycle.
        repeats = [index for index, earlier in enumerate(self._open) if earlier is source]
        if len(repeats) > 1:
            cycle = " -> ".join(Path(link.name).name for link in [*self._open[repeats[-1] :], source])
            raise rest[0].error(f"the includes form a cycle: {cycle}")
        if len(self._open) > limits.INCLUDE_DEPTH:
            raise rest[0].error(f"includes are nested more than {limits.INCLUDE_DEPTH} deep")
        # Finding a file costs as much as reading this many characters, however short it is.
        self._count(source, 50)
        text = self.read(source)
        return text and text.removesuffix("\n") + "\n"


def _load(name: Token, path: Path) -> Source:
    if path.stat().st_size > 4 * limits.SOURCE_CHARACTERS:
        raise name.error(f"'{path.name}' is longer than {limits.SOURCE_CHARACTERS:,} characters")
    try:
        return Source(os.path.normpath(path), read_text(path), path)
    except ShaderfitError as error:
        raise name.error(str(error)) from None


def _macro_name(directive: Token, rest: list[Token]) -> Token:
    if not rest or rest[0].kind != "name":
        raise (rest[0] if rest else directive).error("expected the name of a macro")
    return rest[0]
