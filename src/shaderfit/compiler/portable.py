"""A compiled shader as text for a driver or another host, whichever convention it was written in."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.channels import DEPTH_OUTPUT
from . import builtins, limits, uniforms
from .porting.module import Module, module_of
from .porting.reserved import safe_name
from .porting.stand_ins import named, replace_builtins
from .printer import Printer, literal
from .result import Compiled
from .tree import Uniform


@dataclass(frozen=True)
class Declaration:
    """One uniform. ``text`` is ``vec3 clay`` or ``float weights[4]``; a sampler has no ``value``.

    ``params`` names its parameters: one, or the members of a struct or of a named block.
    """

    text: str
    value: str | None
    params: tuple[str, ...]
    is_block: bool


@dataclass(frozen=True)
class Translation:
    """Pieces that are valid in GLSL 3.30 and in ES 3.00, in the order in which to write them.

    Attributes:
        uniforms: For the host to declare, as uniforms, constants or plain globals.
        code: The rest. It ends with ``vec4 sf_shade(vec2 position, vec2 resolution)``, in pixels.
        maps: An expression for each channel that the shader has, valid after a call of ``sf_shade``.
        depth: Likewise for the depth of its height, if it states one.
    """

    structs: str
    uniforms: list[Declaration]
    code: str
    maps: dict[str, str]
    depth: str | None


def uniform_name(name: str) -> str:
    """What the translated code calls a parameter: its own name, unless a driver reserves that."""
    return re.sub(r"[A-Za-z_]\w*", lambda match: safe_name(match[0]), name)


def translate(compiled: Compiled) -> Translation:
    """With the defaults as the values of its uniforms."""
    with limits.deep_stack():
        module = module_of(compiled.program)
        # GLSL 3.30 has these only through an extension, which macOS lacks.
        replace_builtins(module, named(builtins.PACKING))
        return printed(module, {})


def printed(
    module: Module,
    values: Mapping[str, Any],
    *,
    taken: Iterable[str] = (),
    names: Mapping[str, str] | None = None,
    language: type[Printer] = Printer,
) -> Translation:
    """``names`` gives uniforms other names than ``uniform_name`` does.

    Nothing but a uniform is given one of the host's ``taken`` names.
    """
    for uniform in module.uniforms:
        name = uniform.variable.name
        module.names[uniform.variable] = (names or {}).get(name) or safe_name(name)
    printer = language(module, taken)

    def declare(uniform: Uniform) -> Declaration:
        variable, type = uniform.variable, uniform.variable.type
        value = None if type.holds_sampler else literal(type, uniforms.numbers(uniform, values), printer)
        return Declaration(
            printer.global_declaration(variable), value, tuple(uniform.params), bool(uniform.members)
        )

    maps = {name: printer.expression(value) for name, value in module.maps.items()}
    depth = maps.pop(DEPTH_OUTPUT, None)
    return Translation(printer.structs(), [*map(declare, module.uniforms)], printer.code(), maps, depth)


def standard_source(compiled: Compiled) -> str:
    """The shader as ``#version 330 core``, needing no inputs from a vertex shader.

    The host sets ``vec2 u_resolution``, and may set ``vec2 sf_offset``, which is added to ``gl_FragCoord``.
    Each output is a vec4, at its index in ``compiled.outputs``.
    """
    translation = translate(compiled)
    lines = ["#version 330 core"]
    lines.append(translation.structs + "uniform vec2 u_resolution;\nuniform vec2 sf_offset;")
    lines += [f"uniform {u.text}{f' = {u.value}' if u.value else ''};" for u in translation.uniforms]
    lines += [
        f"layout(location = {index}) out vec4 sf_{name};" for index, name in enumerate(compiled.outputs)
    ]
    lines += [
        translation.code,
        "void main() {",
        "    sf_color = sf_shade(gl_FragCoord.xy + sf_offset, u_resolution);",
    ]
    lines += [f"    sf_{name} = vec4({value});" for name, value in translation.maps.items()]
    return "\n".join([*lines, "}", ""])
