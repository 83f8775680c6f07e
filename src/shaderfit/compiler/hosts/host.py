"""What one host adds to the conventions that all shaders have."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..tokens import Token, number

# GLSL for the picture's coordinates with y up, and with y down.
UP = "(gl_FragCoord.xy / sf_resolution)"
PIXEL_DOWN = "vec2(gl_FragCoord.x, sf_resolution.y - gl_FragCoord.y)"
DOWN = f"({PIXEL_DOWN} / sf_resolution)"


@dataclass
class Annotation:
    """What a host's own syntax says of a uniform.

    Attributes:
        options: Arguments of ``Param``. Hints in a comment override them.
        after, value_end: A default is written between the ends of these, in place of what is there.
        constructor: What the default calls ``vec3``.
        linear: It is given in sRGB, and the shader sees it decoded.
        refusal: Why it cannot be read.
    """

    options: dict[str, Any] = field(default_factory=dict)
    after: Token | None = None
    value_end: Token | None = None
    constructor: str = "vec3"
    linear: bool = False
    refusal: str | None = None


Annotations = dict[str, Annotation]
# Takes the code and the lines of the host's directives, fills in the annotations, and returns plain GLSL.
Adapter = Callable[[list[Token], list[list[Token]], Annotations], list[Token]]


@dataclass(frozen=True)
class Host:
    """Values are GLSL expressions of ``gl_FragCoord`` and ``sf_resolution``.

    Attributes:
        supplied: Read-only names that need no declaration.
        given: The values of uniforms and inputs that the shader declares.
        implied: The types of parameters that need no declaration.
        variables: Names that need no declaration and can be written, with their first values.
        defaults: The values of further uniforms that a fit leaves alone.
        clocks: Further uniforms that a fit leaves alone. The first is the time.
        refused: Why each pattern of names cannot be read.
        prelude: Code that comes before the shader's.
        chunks: The text of each file that the host gives to ``#include``.
        functions: The definitions of each function that needs no declaration.
        directives: A pattern of the directives that ``adapt`` reads.
        entry: The body of ``main``, where ``{name}`` calls that function if the shader has it.
        color, maps: The picture after ``main``, in which ``sf_color`` is the usual output, and the variables
            that hold other outputs.
        y_down: Textures have their first row at the top.
        frag_coord_down: So has the picture, for ``gl_FragCoord`` and ``dFdy``.
        premultiplied: Colours are multiplied by alpha, in textures and in the output.
        decodes: Annotations may ask for colours to be made linear.
        samplers: Arguments of ``Param`` for each sampler, unless it says otherwise.
        initialisers: Whether a uniform may be declared with a value.
        pragma: How to write a line that the host is to pass over.
    """

    name: str = ""
    supplied: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, str] = field(default_factory=dict)
    implied: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    clocks: tuple[str, ...] = ()
    refused: Mapping[str, str] = field(default_factory=dict)
    prelude: str = ""
    chunks: Mapping[str, str] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)
    directives: str | None = None
    adapt: Adapter | None = None
    entry: str | None = None
    color: str | None = None
    maps: Mapping[str, str] = field(default_factory=dict)
    y_down: bool = False
    frag_coord_down: bool = False
    premultiplied: bool = False
    decodes: bool = False
    samplers: Mapping[str, Any] = field(default_factory=dict)
    initialisers: bool = True
    pragma: str = "{}"

    def refusal(self, name: str) -> str | None:
        reasons = [reason for pattern, reason in self.refused.items() if re.fullmatch(pattern, name)]
        return f"'{name}' of {self.name} {reasons[0]}" if reasons else None


def until(tokens: list[Token], start: int, ends: tuple[str, ...]) -> int:
    """Where the first of ``ends`` from ``start`` is, outside brackets opened since; or else the length."""
    depth = 0
    for index in range(start, len(tokens)):
        text = tokens[index].text
        if depth <= 0 and text in ends:
            return index
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
    return len(tokens)


def numbers_in(tokens: list[Token]) -> list[float]:
    """The literals among some tokens, with their signs."""
    return [
        (-1 if index and tokens[index - 1].text == "-" else 1) * float(number(token)[1])
        for index, token in enumerate(tokens)
        if token.kind == "number"
    ]
