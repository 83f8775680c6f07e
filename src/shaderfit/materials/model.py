"""A material as data: fields, a structure and substances. fit.json holds it, and the GLSL is printed from it.

Lengths are in heights of the photograph, and heights in hundredths of that. A *plane* is one channel of a
field, named as GLSL reads it, such as ``n3.x``. Every plane has a mean of 0.
"""

import math
import types
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from . import library

# A number that is trained. ``mapped`` puts a tensor or GLSL text in its place.
Number = Any
CHANNELS = "xyzw"
# The position that starts anew in each piece.
GRAIN = "piece.grain"
# The relief of a stone in a pile, in a wall and among cobbles, as shares of its width.
_HEAPED, _SPLIT = {"form.x": 0.22, "form.z": 0.1}, {"form.z": 0.3, "tones.z": 0.08, "bevel.y": -0.11}
_COBBLED = {"form.z": 0.08, "tones.z": 0.03, "bevel.y": -0.06, "bevel.z": -0.25}


@dataclass(frozen=True)
class Step:
    """How a number is trained: in steps of ``size`` times the ``unit`` of that name, within a range."""

    unit: str
    size: float = 1.0
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Sum:
    """A constant plus multiples of planes."""

    terms: Mapping[str, float] = field(default_factory=dict)
    constant: float = 0.0

    def __add__(self, other: Sum) -> Sum:
        terms = {name: self.terms.get(name, 0.0) + weight for name, weight in other.terms.items()}
        return Sum({**self.terms, **terms}, self.constant + other.constant)

    def __mul__(self, factor: float) -> Sum:
        return Sum({name: factor * weight for name, weight in self.terms.items()}, factor * self.constant)

    def without(self, planes: Container[str]) -> Sum:
        return Sum({name: weight for name, weight in self.terms.items() if name not in planes}, self.constant)


NOTHING = Sum()


@dataclass(frozen=True)
class Field:
    """One call of a kind in the library.

    Attributes:
        size: Of its features.
        inputs: The kind's, where they are not its defaults. A matrix is flat, by columns.
        at: The position before any warp, as GLSL.
        warp: Multiples of pairs of planes, such as ``n3.yz``, that are added to it.
    """

    name: str
    kind: str
    size: float
    inputs: Mapping[str, Number]
    salt: int
    at: str = "p"
    warp: Mapping[str, Number] = field(default_factory=dict)

    @property
    def planes(self) -> list[str]:
        return [f"{self.name}.{channel}" for channel in CHANNELS]

    def given(self, **inputs: Number) -> Field:
        return replace(self, inputs={**self.inputs, **inputs})


@dataclass(frozen=True)
class Mark:
    """Specks, veins or stains within a substance, where the logistic function of ``level`` is high.

    Attributes:
        color: Relative to the substance's, as in ``Substance.ground``.
        grain: The relative change in its lightness.
        widening: How much wider its mask grows at each of four distances, as the GLSL's ``mask`` takes it.
    """

    level: Annotated[Sum, Step("level")] = NOTHING
    color: Annotated[tuple[Number, ...], Step("color")] = (1.0, 0.0, 0.0)
    opacity: Annotated[Number, Step("share", 0.6, 0.0, 1.0)] = 0.5
    grain: Annotated[Sum, Step("tone")] = NOTHING
    height: Annotated[Number, Step("step")] = 0.0
    roughness: Annotated[Number, Step("gloss")] = 0.0
    widening: tuple[float, ...] = (0.0,) * 4


@dataclass(frozen=True)
class Substance:
    """What an artist would name: brick, rust or moss.

    Attributes:
        color: Its mean, in sRGB.
        ground: Its colour under its marks: a factor on ``color``, and how much redder and bluer it is.
        tone, grain: Relative changes in its lightness. The second is as strong in calm parts as elsewhere.
        redder, bluer: How its hue changes from piece to piece.
        rise, height: Its mean height over the ground, and its own relief.
        dust: How much rougher it is where it is darker.
        level, follows: It covers what is under it where the first plus the second times the ground's height
            is high. The base has no level.
        coverage, thresholds: The share that it takes, and what the GLSL's ``threshold`` adds for each share.
        over_joints: Whether it hides the structure, as plaster does.
    """

    name: str
    color: tuple[float, ...]
    ground: Annotated[tuple[Number, ...], Step("color")] = (1.0, 0.0, 0.0)
    tone: Annotated[Sum, Step("tone")] = NOTHING
    rise: Annotated[Number, Step("step")] = 0.0
    height: Annotated[Sum, Step("height")] = NOTHING
    roughness: Annotated[Sum, Step("roughness")] = NOTHING
    dust: Annotated[Number, Step("gloss", 3.0, -1.0, 1.0)] = 0.0
    metalness: float = 0.0
    marks: tuple[Mark, ...] = ()
    level: Annotated[Sum | None, Step("outline")] = None
    follows: Annotated[Number, Step("follows")] = 0.0
    coverage: float = 1.0
    thresholds: tuple[float, ...] = ()
    widening: tuple[float, ...] = (0.0,) * 4
    over_joints: bool = False
    grain: Annotated[Sum, Step("grain")] = NOTHING
    redder: Annotated[Sum, Step("tint")] = NOTHING
    bluer: Annotated[Sum, Step("tint")] = NOTHING


@dataclass(frozen=True)
class Motif:
    """What every piece has in common. Its planes are a sum of waves, and the logistic function of that.

    Attributes:
        waves: For each, its cycles along and across the piece, its phase in cycles, and its height.
        mirrors: Where the piece is mirrored along and across, if it is.
        cover: The mean of the logistic function.
    """

    name: str
    waves: tuple[tuple[float, ...], ...]
    bias: float
    mirrors: tuple[float | None, ...] = (None, None)
    cover: float = 0.0


@dataclass(frozen=True)
class Structure:
    """A division into pieces. Its planes are those of ``tones``, ``form`` and ``bevel``, and its motifs'.

    Attributes:
        pieces: Its ``shape`` is for one row and one column, and its ``size`` is a cell's width.
        aspect: A piece's length over its width.
        joint_width, softness, bevel_widths: As shares of a piece's width.
        mortar: The share of a joint's width that is level. Over the rest, it slopes up to each piece.
        chipping: Widens and narrows the joints, as a share of their width.
        relief: The pieces' own height, which follows their size.
        perimeter: The joints take 1 - exp(-perimeter × joint_width) of what the pieces cover.
        bare: The share that no piece covers.
    """

    pieces: Field
    rows: Annotated[Number, Step("count")] = 1.0
    columns: Annotated[Number, Step("count")] = 1.0
    aspect: float = 1.0
    joint: Substance | None = None
    joint_width: Annotated[Number, Step("joint", 1.0, 0.0, 0.6)] = 0.0
    softness: Annotated[Number, Step("softness", 0.5, 0.0, 0.3)] = 0.0
    chipping: Annotated[Sum, Step("chipping")] = NOTHING
    bevel_widths: Annotated[tuple[Number, ...], Step("relative", 0.5, 0.004, 1.0)] = (0.03, 0.1, 0.3)
    relief: Annotated[Sum, Step("relief")] = NOTHING
    motifs: tuple[Motif, ...] = ()
    form_mean: tuple[float, ...] = (0.0,) * 4
    bevel_mean: tuple[float, ...] = (0.0,) * 3
    perimeter: float = 1.0
    mortar: float = 0.0
    bare: float = 0.0

    @property
    def width(self) -> float:
        """Of a piece at the default counts."""
        return self.pieces.size / float(self.pieces.inputs.get("slender", 1.0))

    @property
    def is_heap(self) -> bool:
        """Whether it is of loose stones, which bulge: in a pile, or side by side."""
        return self.is_cobbled or (self.is_piled and not self.is_foliage)

    @property
    def is_piled(self) -> bool:
        """Whether its pieces lie on each other."""
        return self.pieces.kind in ("scatter", "debris", "foliage")

    @property
    def is_debris(self) -> bool:
        """Whether its pieces lie about on open ground, which is then its joint."""
        return self.pieces.kind == "debris"

    @property
    def is_cobbled(self) -> bool:
        """Whether its pieces are worn stones that touch or lie apart."""
        return "worn" in self.pieces.inputs

    @property
    def is_foliage(self) -> bool:
        """Whether it is a pile of leaves, whose ``form.y`` is their veins."""
        return self.pieces.kind == "foliage"

    @property
    def withered(self) -> Number:
        """How far, if its pieces are dead leaves."""
        return self.pieces.inputs.get("withered", 0.0)

    @property
    def is_masonry(self) -> bool:
        """Whether its pieces are rough stones that were fitted together, and no cracks in a level surface."""
        return "facets" in self.pieces.inputs

    @property
    def bulge(self) -> Sum:
        """The dome and the facets that its stones have, however little of them soft light shows."""
        shapes = _COBBLED if self.is_cobbled else _HEAPED if self.is_heap else _SPLIT
        return Sum(shapes if self.is_heap or self.is_masonry else {}) * (100 * self.width)

    @property
    def is_jointed(self) -> bool:
        """Whether its pieces meet in the middle of a joint."""
        return self.joint is not None and not self.is_piled

    def field(self) -> Field:
        """``pieces`` at these counts."""
        a, b, c, d = self.pieces.inputs["shape"]
        shape = a * self.columns, b * self.columns, c * self.rows, d * self.rows
        return self.pieces.given(shape=shape)


@dataclass(frozen=True)
class Material:
    """The substances go from the bottom up.

    Attributes:
        pixel: The size of the pixels at which the photograph was read.
        zoom: How many times finer than that its detail was read. Masks grow sharper only beyond.
        ground: The broad height under all the substances.
        contrast: Twice its logistic function scales their tone and their fine height, so that parts are calm.
        middle, depth: The height that the shader gives as 0.5, and how far its 1 stands above its 0.
        drift: What keeps the mean red, green and blue the same, at each of the three furthest distances.
        lost_slopes: The variance of the slopes that fade at each of the three nearest.
        folded: The controls that show no effect at the defaults, and so are advanced.
    """

    pixel: float
    fields: tuple[Field, ...]
    substances: tuple[Substance, ...]
    structure: Structure | None = None
    ground: Annotated[Sum, Step("height")] = NOTHING
    contrast: Annotated[Sum, Step("contrast")] = NOTHING
    tileable: bool = False
    zoom: float = 1.0
    middle: float = 0.0
    depth: float = 0.02
    drift: tuple[float, ...] = (0.0,) * 9
    lost_slopes: tuple[float, ...] = (0.0,) * 3
    folded: tuple[str, ...] = ()

    def all_substances(self) -> list[Substance]:
        """With the joint last."""
        joint = None if self.structure is None else self.structure.joint
        return [*self.substances, *([] if joint is None else [joint])]

    def with_substances(self, substances: list[Substance]) -> Material:
        """In the place of ``all_substances``."""
        count, structure = len(self.substances), self.structure
        if structure is not None and structure.joint is not None:
            structure = replace(structure, joint=substances[count])
        return replace(self, substances=tuple(substances[:count]), structure=structure)

    def before_pieces(self) -> set[str]:
        """The names of the fields that do not depend on the structure."""
        names: set[str] = set()
        for each in self.fields:
            if each.at != GRAIN and names.issuperset(map(source, each.warp)):
                names.add(each.name)
        return names

    def needed(self, planes: set[str]) -> set[str]:
        """The names of the fields that the planes and the structure are drawn from."""
        warps = [] if self.structure is None else self.structure.pieces.warp
        names = {source(plane) for plane in (*planes, *warps)}
        for each in reversed(self.fields):
            if each.name in names:
                names.update(map(source, each.warp))
        return names

    def trimmed(self) -> Material:
        """Without the fields and motifs that nothing reads."""
        names, structure = self.needed({plane for each in sums(self) for plane in each.terms}), self.structure
        if structure is not None:
            structure = replace(structure, motifs=tuple(m for m in structure.motifs if m.name in names))
        return replace(self, fields=tuple(f for f in self.fields if f.name in names), structure=structure)


def source(plane: str) -> str:
    return plane.partition(".")[0]


def mapped[Node](
    node: Node, number: Callable[[Any, Step], Any], sum: Callable[[Any, Step], Any], with_fields: bool = False
) -> Node:
    """A copy with each trained number and each sum put through a function, always in the same order."""

    def leaf(value: Any, step: Step) -> Any:
        if isinstance(value, tuple):
            steps = [
                step,
                *[replace(step, unit="chroma") if step.unit == "color" else step] * (len(value) - 1),
            ]
            return tuple(map(number, value, steps, strict=True))
        return value if value is None else (sum if isinstance(value, Sum) else number)(value, step)

    def visit(item: Any) -> Any:
        if isinstance(item, Field):
            return _mapped_field(item, leaf) if with_fields else item
        if isinstance(item, tuple) and item and is_dataclass(item[0]):
            return tuple(map(visit, item))
        if not is_dataclass(item):
            return item
        members = ((name, getattr(item, name), step) for name, step in _steps(item.__class__).items())
        return item.__class__(
            **{name: leaf(value, step) if step else visit(value) for name, value, step in members}
        )

    copy: Node = visit(node)
    return copy


@cache
def _steps(kind: Any) -> dict[str, Step | None]:
    """For each member of a class, how it is trained."""
    hints = get_type_hints(kind, include_extras=True)
    return {name: getattr(hint, "__metadata__", (None,))[0] for name, hint in hints.items()}


def _mapped_field(item: Field, leaf: Callable[[Any, Step], Any]) -> Field:
    inputs, declared = dict(item.inputs), library.kind(item.kind).inputs
    for name, value in inputs.items():
        param = declared[name]
        if name in ("shape", "across") and item.name != "piece":
            # Each row of the matrix is one direction of the lattice, and moves in proportion to its length.
            rows = [value[0::2], value[1::2]] * 2 if name == "shape" else [value] * 2
            steps = (Step("lattice", math.hypot(*row)) for row in rows)
            inputs[name] = tuple(map(leaf, value, steps, strict=True))
        elif param.kind != "float":
            continue
        elif param.low is not None and param.high is not None and not param.fixed and value >= param.low:
            size = value if param.log else 0.6 * (param.high - param.low)
            inputs[name] = leaf(value, Step("field", size, param.low, param.high))
    warp = {name: leaf(amount, Step("warp", abs(amount))) for name, amount in item.warp.items()}
    return replace(item, inputs=inputs, warp=warp)


def sums(node: Any) -> list[Sum]:
    found: list[Sum] = []
    mapped(node, lambda value, _: value, lambda each, _: found.append(each))
    return found


def with_sums[Node](node: Node, change: Callable[[Sum, Step], Sum]) -> Node:
    return mapped(node, lambda value, _: value, change)


def from_json(data: Any, kind: Any = Material) -> Any:
    """The inverse of ``dataclasses.asdict``, once JSON has made lists of the tuples."""
    if data is None:
        return None
    if get_origin(kind) is types.UnionType:
        return from_json(data, get_args(kind)[0])
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: from_json(value, hints[name]) for name, value in data.items()})
    if isinstance(data, dict):
        return {name: from_json(value, Any) for name, value in data.items()}
    if isinstance(data, list):
        return tuple(from_json(item, (get_args(kind) or (Any,))[0]) for item in data)
    return data
