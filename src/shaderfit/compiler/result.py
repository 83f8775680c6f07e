"""What compiling a shader gives."""

from dataclasses import dataclass
from pathlib import Path

from ..core.params import Param
from ..ir.graph import Node
from .tree import Program


@dataclass(frozen=True, eq=False)
class Compiled:
    """A shader as a graph, with what the other back ends and the exporters need of its text.

    Attributes:
        params: Every uniform that is not supplied, in declaration order, used or not.
        outputs: ``"color"`` (R, G, B, A), then those of ``CHANNELS`` that the shader has.
        depth: The depth of its height, if it states one. It is the same at every pixel.
        source: The text with its includes resolved, comments and hints kept: itself a valid input.
        files: The files that were read, the main one first.
        program: The typed syntax tree, from which ``portable`` prints.
    """

    params: dict[str, Param]
    outputs: dict[str, tuple[Node, ...]]
    depth: Node | None
    source: str
    files: tuple[Path, ...]
    program: Program
