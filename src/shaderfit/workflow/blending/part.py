"""A shader as a function of another one: all its names under a prefix, and its values as its defaults."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...compiler import limits, tree, uniforms
from ...compiler.porting import flow, nodes
from ...compiler.porting.module import Module, body, module_of
from ...compiler.printer import Printer, literal
from ...compiler.tokens import Source, Token
from ...export.comments import one_line
from ...export.engines.footprint import filters_its_height
from ...shader import Shader
from ...shader.controls import hints

# The blend's own controls, each of which also acts on a part's control of the same name and type.
_SHARED = {("seed", "int"): "+", ("scale", "float"): "*", ("tileable", "bool"): "||"}
_WIDTH = 120


@dataclass(frozen=True)
class Part:
    """The declarations of a shader's ``controls``, and the rest of it.

    Attributes:
        code: It defines ``vec4 PREFIX_shade()``, which reads ``uv``, ``gl_FragCoord`` and ``u_resolution``.
        maps: An expression for each other output that it has, valid after that call.
        filters: Whether its height fades with the pixel, whose sides are ``PREFIX_dx`` and ``PREFIX_dy``.
    """

    prefix: str
    controls: str
    code: str
    maps: dict[str, str]
    filters: bool


class _Readable(Printer):
    """Keeps the comments that stand above a function or a statement."""

    def __init__(self, module: Module, taken: list[str], prefix: str) -> None:
        super().__init__(module, taken, prefix)
        self._comments: dict[Source, dict[int, str]] = {}

    def statement(self, statement: tree.Statement) -> list[str]:
        return self._above(statement.token) + super().statement(statement)

    def _function(self, function: tree.Function) -> list[str]:
        return self._above(function.token) + super()._function(function)

    def _above(self, token: Token) -> list[str]:
        source, found = token.site.source, list[str]()
        if source not in self._comments:
            lines = enumerate(map(str.strip, source.text.split("\n")), 1)
            self._comments[source] = {at: line.lstrip("/") for at, line in lines if line.startswith("//")}
        while comment := self._comments[source].pop(source.line_of(token.site.offset) - len(found) - 1, ""):
            found.insert(0, f"// {one_line(comment)}")
        return found


def part_of(shader: Shader, values: Mapping[str, Any], prefix: str) -> Part:
    compiled, sides = shader.engine.compiled, {f"dFd{axis}(uv)": f"{prefix}_d{axis}" for axis in "xy"}
    with limits.deep_stack():
        module = module_of(compiled.program)
        # A hole in one material must not be a hole in the other.
        flow.without_discard(module)
        module.names = {module.entry: f"{prefix}_shade"}
        module.names |= {tree.FRAG_COORD: "gl_FragCoord", tree.RESOLUTION: "u_resolution"}
        taken = ["uv", *sides.values(), *(name for name, _ in _SHARED)]
        taken += [f"{prefix}_{name}" for name in ("hills", "rise", "depth")]
        printer = _Readable(module, taken, f"{prefix}_")
        controls = [
            line for uniform in module.uniforms for line in _control(uniform, values, printer, prefix)
        ]
        names = printer.names.given
        for variable in (uniform.variable for uniform in module.uniforms):
            if operator := _SHARED.get((variable.name, variable.type.name)):
                names[variable] = f"({names[variable]} {operator} {variable.name})"
        for each in compiled.program.globals:
            is_supplied = each.variable.storage == "supplied" and each.value is not None
            if is_supplied and printer.initialiser(each) == "(gl_FragCoord.xy / u_resolution)":
                names[each.variable] = "uv"
        _without_inputs(module, [each for each in module.variables if not names[each].startswith(prefix)])
        code, maps = printer.code(), {name: printer.expression(value) for name, value in module.maps.items()}
    if filters := filters_its_height(compiled):
        for call, name in sides.items():
            code = f"vec2 {name};\n" + code.replace(call, name)
    code = "\n".join(map(_wrapped, code.split("\n")))
    return Part(prefix, printer.structs() + "\n".join(controls), code, maps, filters)


def _control(uniform: tree.Uniform, values: Mapping[str, Any], printer: Printer, prefix: str) -> list[str]:
    # The members of a struct share one comment.
    param, type = max(uniform.params.values(), key=lambda each: len(hints(each))), uniform.variable.type
    param = replace(param, group=f"{prefix} {param.group or ''}".strip().capitalize())
    value = "" if type.holds_sampler else f" = {literal(type, uniforms.numbers(uniform, values), printer)}"
    declared = f"uniform {printer.global_declaration(uniform.variable)}{value}; // {one_line(hints(param))}"
    return [f"/// {one_line(param.doc)}"] * bool(param.doc) + [declared]


def _without_inputs(module: Module, inputs: list[tree.Variable]) -> None:
    """The entry neither takes nor sets what the blend declares."""
    block, module.entry.parameters = body(module.entry), []
    module.variables = [variable for variable in module.variables if variable not in inputs]
    block.statements = [
        each
        for each in block.statements
        if not (isinstance(each, tree.Assign) and nodes.variables(each)[0] in inputs)
    ]


def _wrapped(line: str) -> str:
    if len(line) <= _WIDTH or "//" in line:
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
