"""The author's own text as a driver can run it, so that a mistake of our parser's shows against OpenGL.

Only the declarations of inputs and outputs are changed, and a ``main`` is put around the author's.
"""

import re
from collections.abc import Iterator

from ..compiler import conventions, isf, tree
from ..compiler.datatypes import NAMED
from ..compiler.hosts import Host
from ..compiler.lowering import is_defined
from ..compiler.porting.nodes import variables
from ..compiler.result import Compiled
from ..compiler.tokens import Source, Token

_VERSION = re.compile(r"^[ \t]*#[ \t]*version[ \t]+(\d+).*", re.MULTILINE)
_FOR_ES = re.compile(r"#\s*ifdef\s+GL_ES\s+(precision[^;]*;\s*)+#\s*endif")
_STORAGE = ("in", "varying", "out", "uniform")
_PRELUDE = """uniform vec2 sf_resolution, sf_offset;
#define SHADERFIT 1
#define gl_FragCoord (gl_FragCoord + vec4(sf_offset, 0.0, 0.0))
#define gl_FragColor sf_FragColor
#define texture2D texture
#define main sf_main
vec4 sf_FragColor;"""
_PADDING = {1: ", 0.0, 0.0, 1.0", 2: ", 0.0, 1.0", 3: ", 1.0", 4: ""}


def own_source(compiled: Compiled) -> str | None:
    """With the outputs and ``sf_offset`` of ``portable.standard_source``, and the size as ``sf_resolution``.

    ``None`` if the text means something else to a driver: it is for another host, has numbers that were made
    parameters, asks which driver it is on, or leans on what only we define.
    """
    program, text = compiled.program, _FOR_ES.sub("", compiled.source)
    plain = all(
        uniform.origin in ("declared", "implied") and not uniform.members for uniform in program.uniforms
    )
    foreign = program.host != Host() or isf.header(Source("", text)) or re.search(r"\bGL_|__VERSION__", text)
    if not plain or foreign or not is_defined(program):
        return None
    version = max([330, *map(int, _VERSION.findall(text))])
    text = _VERSION.sub("", text)
    code = [token for line in Source("", text).scan()[0] if line[0].text != "#" for token in line]
    declared = set()
    for start, end, names, new in reversed(list(_declarations(code, compiled))):
        text = text[:start] + new + text[end:]
        declared.update(names)
    implied = [uniform.variable for uniform in program.uniforms if uniform.origin == "implied"]
    supplied = set(re.findall(r"\w+", text)).intersection(conventions.SUPPLIED) - declared
    lines = [f"#version {version}", _PRELUDE]
    lines += [
        f"uniform {variable.type} {variable.name};" for variable in implied if variable.name not in declared
    ]
    lines += [f"#define {name} ({conventions.SUPPLIED[name]})" for name in sorted(supplied)]
    lines += [text, *conventions.SHADERTOY_MAIN * all(token.text != "main" for token in code), "#undef main"]
    lines += [f"layout(location = {i}) out vec4 sf_out{i};" for i in range(len(compiled.outputs))]
    results = (f"sf_out{i} = {_result(program, name)};" for i, name in enumerate(compiled.outputs))
    return "\n".join([*lines, f"void main() {{ sf_main(); {' '.join(results)} }}", ""])


def _declarations(code: list[Token], compiled: Compiled) -> Iterator[tuple[int, int, list[str], str]]:
    """Of each input, output and uniform: where it is, its names, and the text that is to stand there."""
    start = depth = 0
    for index, token in enumerate(code):
        depth += (token.text in "({") - (token.text in ")}")
        if depth or token.text not in (";", "}"):
            continue
        first, words = code[start], [token.text for token in code[start:index]]
        start = index + 1
        storage = next((word for word in words if word in _STORAGE), None)
        at = next((place for place, word in enumerate(words) if word in NAMED), 0)
        if storage not in words[:at]:
            continue
        type, names = NAMED[words[at]], words[at + 1 :: 2]
        if storage == "out":
            yield first.offset, token.offset, names, " ".join(words[at:])
            continue
        values = [
            None
            if any(uniform.variable.name == name for uniform in compiled.program.uniforms)
            else conventions.supplied_uniform(name, type, compiled.params.__contains__)
            if storage == "uniform"
            else conventions.supplied_input(name, type)
            for name in names
        ]
        pairs = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
        yield (first.offset, token.offset, names, f"{type} {pairs}") if all(values) else (0, 0, names, "")


def _result(program: tree.Program, output: str) -> str:
    variable = variables(program.outputs[output])[0]
    if output != "color":
        return f"vec4({variable.name})"
    type = variable.type.element if variable.type.base == "array" else variable.type
    assert type is not None
    return f"vec4({variable.name}{'[0]' * (type is not variable.type)}{_PADDING[type.size]})"
