"""The GLSL that materials are made of: one file for each kind of field or structure, and what they share.

A kind's file defines the function of its name, which takes a position, its inputs and a salt. After the line
``// Inputs. Cost: N`` it declares those inputs in order, as uniforms with hints, which are not printed. N is
what a call costs, in calls of ``noise``. An input that has a range and is not ``fixed`` is trained, and one
in the group ``Structure`` is a control where the kind is a material's structure. ``mean`` is measured.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import torch
from torch import Tensor

from ..core.params import Param
from ..shader import Shader

_INCLUDE = re.compile(r'^#include "(\w+)\.glsl"\n', re.MULTILINE)
# Comments that start with three slashes are for the library's readers, and would make a shader too long.
_DETAILS = re.compile(r"^/// .*\n", re.MULTILINE)
_INPUTS = "\n// Inputs. Cost: "
# A piece is drawn four numbers at a time.
PIECE_PARTS = {
    "outline": "vec4(value.edge, value.blur, value.bare, value.size)",
    "tones": "value.tones",
    "form": "value.form",
    "positions": "vec4(value.place, value.grain)",
}
# And after those, what only a far pixel needs.
_SECOND = "vec4(value.second, 0.0, 0.0)"
_PROBE = """#version 330 core
out vec4 fragColor;
uniform vec2 probe_resolution;
uniform int seed, salt, part;
uniform float pixel;
uniform bool tileable;
#define scale 1.0
#define u_resolution probe_resolution
{text}
{inputs}
void main() {{
    footprint = mat2(pixel);
    {type} value = {name}(gl_FragCoord.xy, {arguments}, salt);
    fragColor = {result};
}}
"""


def text(names: Iterable[str]) -> str:
    """The functions of these files and of all that they include."""
    order: dict[str, str] = {}

    def add(name: str) -> None:
        source = _read(name).partition(_INPUTS)[0]
        for other in _INCLUDE.findall(source):
            add(other)
        order.setdefault(name, _DETAILS.sub("", _INCLUDE.sub("", source)))

    for name in names:
        add(name)
    return "\n".join(order.values())


@dataclass(frozen=True)
class Kind:
    """A function that gives four fields with a mean of 0, or a ``Piece``."""

    name: str
    cost: float
    declarations: str

    @cached_property
    def inputs(self) -> dict[str, Param]:
        """In the order of the function's arguments."""
        source = (
            f"#version 330 core\nout vec4 color;\n{self.declarations}\nvoid main() {{ color = vec4(1.0); }}"
        )
        return dict(Shader(source).params)

    @cached_property
    def _probe(self) -> Shader:
        piece = f"\nPiece {self.name}(" in _read(self.name)
        parts = "".join(f"part == {index} ? {part} : " for index, part in enumerate(PIECE_PARTS.values()))
        source = _PROBE.format(
            text=text([self.name]),
            inputs=self.declarations,
            type="Piece" if piece else "vec4",
            name=self.name,
            arguments=", ".join(self.inputs),
            result=parts + _SECOND if piece else "value",
        )
        return Shader(source, name=self.name)

    @torch.no_grad()
    def draw(self, points: Tensor, values: Mapping[str, Any]) -> Tensor:
        """``(4, H, W)`` at the points ``(2, H, W)``. ``values`` has the inputs and the probe's uniforms."""
        engine = self._probe.engine
        return engine.shade(engine.pack(values, points.device), points[0], points[1], (1, 1))[0]


@cache
def kind(name: str) -> Kind:
    cost, _, declarations = _read(name).partition(_INPUTS)[2].partition("\n")
    return Kind(name, float(cost), declarations)


@cache
def _read(name: str) -> str:
    return files(__package__).joinpath("glsl", f"{name}.glsl").read_text("utf-8")
