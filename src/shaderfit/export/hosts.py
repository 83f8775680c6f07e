"""Fitting a shader's uniforms in among the names that a host declares."""

from collections.abc import Collection, Mapping
from typing import Any

from ..shader import Shader
from ..shader.controls import flatten


def uniform_types(shader: Shader) -> dict[str, str]:
    """Each uniform's name and GLSL type, in the order of a translation's declarations."""
    return {
        uniform.variable.name: uniform.variable.type.name for uniform in shader._compiled.program.uniforms
    }


def left_to_host(shader: Shader, values: Mapping[str, Any], clocks: Mapping[str, str]) -> set[str]:
    """The host's time and mouse drive the shader again, unless they were given a value other than zero."""
    types = uniform_types(shader)
    return {
        name for name, type in clocks.items() if types.get(name) == type and not any(flatten(values[name]))
    }


def free_name(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted.rstrip('_')}_{number}"
    return name
