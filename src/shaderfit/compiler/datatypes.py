"""GLSL's types. Equal types are one object, and a value of any type is a flat tuple of nodes."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ..ir import graph
from ..ir.graph import Node, const

Value = tuple[Node, ...]

STORED_AS: dict[str, graph.Type] = {"float": "float", "int": "int", "uint": "int", "bool": "bool"}


@dataclass(eq=False)
class Type:
    """A type. ``base`` is float, int, uint or bool (scalars, vectors and matrices), or else says what it is.

    Attributes:
        size: The number of scalars. A sampler is one: its number among the shader's samplers.
        element, length: What indexing gives, and how many of them. An array's length is 0 until it is known.
        fields: A struct's members, each with its type and offset.
        is_row: It is a struct of one array, ``row``. An array of arrays is an array of these, which GLSL 3.30
            and every export can write.
    """

    name: str
    base: str
    size: int = 1
    element: Type | None = None
    length: int = 0
    fields: dict[str, tuple[Type, int]] = field(default_factory=dict)
    is_row: bool = False
    _arrays: dict[int, Type] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    @property
    def is_basic(self) -> bool:
        return self.base in STORED_AS

    @property
    def is_scalar(self) -> bool:
        return self.is_basic and self.size == 1

    @property
    def is_vector(self) -> bool:
        return self.is_basic and self.size == self.length

    @property
    def is_matrix(self) -> bool:
        return self.is_basic and self.size > self.length > 0

    @property
    def rows(self) -> int:
        """The length of a matrix's columns."""
        return self.size // self.length

    @cached_property
    def holds_array(self) -> bool:
        return self.base == "array" or any(member.holds_array for member, _ in self.fields.values())

    @cached_property
    def holds_sampler(self) -> bool:
        parts = [self.element] if self.element else [member for member, _ in self.fields.values()]
        return self.base == "sampler" or any(part.holds_sampler for part in parts)

    @cached_property
    def depth(self) -> int:
        """How many structs lie inside one another in it."""
        if self.element is not None:
            return self.element.depth
        return max([member.depth + 1 for member, _ in self.fields.values()], default=0)

    @cached_property
    def zero(self) -> Value:
        if self.element is not None:
            return self.element.zero * self.length
        if self.base == "struct":
            return tuple(node for member, _ in self.fields.values() for node in member.zero)
        return (const(0, STORED_AS.get(self.base, "int")),) * self.size

    @property
    def item(self) -> Type | None:
        """What indexing gives, as the author sees it."""
        return self.element.fields["row"][0] if self.element and self.element.is_row else self.element

    @cached_property
    def _as_row(self) -> Type:
        row = struct("_".join(["Row", *re.findall(r"\w+", self.name)]), {"row": self})
        row.is_row = True
        return row

    def array(self, length: int) -> Type:
        stem, bracket, inner = self.name.partition("[")
        name = f"{stem}[{length or ''}]{bracket}{inner}"
        element = self._as_row if self.base == "array" else self
        return self._arrays.setdefault(length, Type(name, "array", self.size * length, element, length))

    def with_base(self, base: str) -> Type:
        """The scalar or vector type of the same size. A matrix stays as it is."""
        return self if self.is_matrix else vector(base, self.size)


def vector(base: str, size: int) -> Type:
    """A vector type, or the scalar type for a size of 1."""
    return NAMED[base if size == 1 else f"{_PREFIXES[base]}vec{size}"]


def matrix(columns: int, rows: int) -> Type:
    return NAMED[f"mat{columns}x{rows}"]


def struct(name: str, members: dict[str, Type]) -> Type:
    result = Type(name, "struct", 0)
    for member, type in members.items():
        result.fields[member] = type, result.size
        result.size += type.size
    return result


def completes(unsized: Type | None, whole: Type | None) -> bool:
    """Whether a type is another with its missing lengths filled in."""
    if unsized is None or whole is None or unsized.base != "array" or whole.base != "array":
        return unsized is whole
    return unsized.length in (0, whole.length) and completes(unsized.item, whole.item)


def converts(source: Type, target: Type) -> bool:
    """Whether GLSL converts implicitly. Integers become unsigned too, as from GLSL 4.00."""
    widens = (source.base, target.base) in (("int", "float"), ("uint", "float"), ("int", "uint"))
    return source is target or (widens and source.with_base(target.base) is target)


_PREFIXES = {"float": "", "int": "i", "uint": "u", "bool": "b"}


def _named_types() -> dict[str, Type]:
    named = {"void": Type("void", "void", 0), "sampler2D": Type("sampler2D", "sampler")}
    for base, prefix in _PREFIXES.items():
        named[base] = Type(base, base)
        for size in (2, 3, 4):
            named[f"{prefix}vec{size}"] = Type(f"{prefix}vec{size}", base, size, named[base], size)
    for columns in (2, 3, 4):
        for rows in (2, 3, 4):
            name = f"mat{columns}" if columns == rows else f"mat{columns}x{rows}"
            type = Type(name, "float", columns * rows, named[f"vec{rows}"], columns)
            named[name] = named[f"mat{columns}x{rows}"] = type
    return named


NAMED = _named_types()
VOID, SAMPLER = NAMED["void"], NAMED["sampler2D"]
FLOAT, INT, UINT, BOOL = (NAMED[base] for base in _PREFIXES)
VEC2, VEC3, VEC4 = (vector("float", size) for size in (2, 3, 4))
