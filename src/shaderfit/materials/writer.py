"""A material as GLSL: controls, the library, the fields, a function for each substance, and main."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.params import Param
from ..shader.controls import flatten, hints
from . import library
from .model import Field, Material, Motif, Structure, Substance, Sum, source
from .planes import HALF_SPAN, motif_blur

# The second line of every composed shader, by which a later fit knows it.
MARK = "// A material composed by shaderfit."
# The octaves of noise that are finer than the working size, which `micro_detail` scales.
MICRO = ("n9", "n10", "n11", "n12")
# While a shader is trained, it is this much darker, so that its clamp hides no colour that is too bright.
DIMMED = 0.5
_WIDTH = 124
_SURFACE = {
    "seed": Param(0, kind="int", fixed=True, doc="Another number gives another piece of the same material."),
    "scale": Param(
        1.0, 0.25, 8, log=True, doc="How much of the surface is shown, in heights of the photograph."
    ),
    "tileable": Param(
        False, kind="bool", fixed=True, tiled=1, doc="Makes the picture repeat without a seam."
    ),
    "hue": Param(0.0, -180, 180, doc="Turns every colour, in degrees."),
    "saturation": Param(1.0, 0, 2),
    "brightness": Param(1.0, 0, 2),
    "mottling": Param(1.0, 0, 2, doc="How much lightness and hue vary within each substance."),
    "relief": Param(1.0, 0, 3, doc="How high and low the surface goes."),
    "wetness": Param(0.0, 0, 1),
    "micro_detail": Param(1.0, 0, 3, advanced=True, doc="The finest grain, which shows in large renders."),
}


def write(material: Material) -> str:
    return _Writer(material, None).source()


def write_trainable(material: Material, count: int) -> str:
    """The same code with no controls, of a material whose trained numbers read ``x[0]`` to ``x[count - 1]``.

    Its alpha is the joints' share.
    """
    return _Writer(material, count).source()


def literal(value: Any, digits: int = 3) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | int):
        return str(value).lower()
    return np.format_float_positional(float(f"{value:.{digits}g}") if abs(value) > 1e-6 else 0.0, trim="0")


class _Writer:
    def __init__(self, material: Material, unknowns: int | None) -> None:
        self._material, self._unknowns = material, unknowns
        self._controls: dict[str, tuple[Param, Any]] = {}

    def source(self) -> str:
        material, structure = self._material, self._material.structure
        surface = {name: replace(param, group="Surface") for name, param in _SURFACE.items()}
        values = {name: param.default for name, param in surface.items()} | {"tileable": material.tileable}
        if self._unknowns is not None:
            values["brightness"] = DIMMED
        self._controls = {name: (param, values[name]) for name, param in surface.items()}
        body = [
            *self._lay_out(),
            *(line for each in material.all_substances() for line in self._substance(each)),
        ]
        body += self._main()
        files = [each.kind for each in material.fields] + ["substance"]
        files += ["coverage"] * any(each.thresholds for each in material.substances)
        if structure is not None:
            files += [structure.pieces.kind, "joints", *["wave"] * bool(structure.motifs)]
        lines = [
            "#version 330 core",
            f"{MARK} After the controls and the functions come its fields, its substances and main().",
            "in vec2 uv;\nout vec4 fragColor;",
            *(f"out float {name};" for name in ("height", "roughness", "metalness", "height_depth")),
            "uniform vec2 u_resolution;\n",
            *([f"uniform float x[{self._unknowns}];"] if self._unknowns else []),
            *(self._declaration(name, *control) for name, control in self._controls.items()),
            "",
            library.text(files),
            *map(_wrapped, body),
        ]
        return "\n".join(lines).replace(" " * 4, "\t") + "\n"

    def _control(self, name: str, value: Any, param: Param, group: str) -> str:
        if self._unknowns is not None:
            return _constant(value, param, 4)
        self._controls[name] = replace(param, group=group), value
        return name

    def _declaration(self, name: str, param: Param, value: Any) -> str:
        declared = f"{_type(param)} {name} = {_constant(value, param, 3 if param.color else 4)};"
        if self._unknowns is not None and name != "seed":
            return f"const {declared}"
        param = replace(param, advanced=param.advanced or name in self._material.folded)
        return f"/// {param.doc}\n" * bool(param.doc) + f"uniform {declared} // {hints(param)}"

    def _lay_out(self) -> Iterator[str]:
        material, structure = self._material, self._material.structure
        yield "// Random fields, each with a mean of 0. n1, n2 and so on are noise, from coarse to fine."
        if material.fields:
            yield f"vec4 {', '.join(each.name for each in material.fields)};"
        yield "float contrast; // Leaves some parts calm."
        if structure is not None:
            yield "Piece piece;\nvec4 tones, form;\nvec3 bevel;\nfloat reach; // Half the width of the joint."
            yield "float growth; // The pieces' heights follow their size."
            yield from (f"vec2 {motif.name};" for motif in structure.motifs)
        yield "\nvoid lay_out(vec2 p) {"
        early = material.before_pieces()
        yield from (self._field(each) for each in material.fields if each.name in early)
        if structure is not None:
            yield f"    piece = {self._pieces(structure)};"
        yield from (self._field(each) for each in material.fields if each.name not in early)
        if structure is not None:
            yield from self._profiles(structure)
        level = _sum(material.contrast)
        level = f"own * ({level})" if structure is not None and structure.is_jointed else level
        yield f"    contrast = 2.0 * logistic({level});"
        yield "}"

    def _field(self, item: Field) -> str:
        factor = "micro_detail * " * (item.name in MICRO)
        return f"    {item.name} = {factor}{_call(item, _position(item), {})};"

    def _pieces(self, structure: Structure) -> str:
        pieces, given = structure.pieces, {}
        counts = {}
        for name, value, side in (
            ("rows", structure.rows, "height"),
            ("columns", structure.columns, "width"),
        ):
            low, high = (1, 8) if isinstance(value, str) else (min(1.0, value), math.ceil(max(4 * value, 8)))
            param = Param(low, low, high, log=True, doc=f"Pieces over the {side} of the photograph.")
            counts[name] = self._control(name, value, param, "Structure")
        shape = _constant(pieces.inputs["shape"], library.kind(pieces.kind).inputs["shape"], 5)
        given["shape"] = f"{shape} * mat2({counts['columns']}, 0.0, 0.0, {counts['rows']})"
        for name, param in library.kind(pieces.kind).inputs.items():
            if param.group and name in pieces.inputs:
                given[name] = self._control(
                    name, pieces.inputs[name], replace(param, fixed=False), param.group
                )
        at = pieces.at
        if pieces.warp:
            wobble = self._control(
                "wobble", 1.0, Param(1.0, 0, 3, doc="How much the outlines bend."), "Structure"
            )
            at += f" + {wobble} * ({_sum(Sum(pieces.warp))})"
        return _call(pieces, at, given)

    def _joint_width(self, structure: Structure) -> str:
        if structure.joint is None:
            return "0.0"
        param = Param(0.0, 0, 0.6, doc="As a share of a piece's width.")
        return self._control("joint_width", structure.joint_width, param, "Structure")

    def _profiles(self, structure: Structure) -> Iterator[str]:
        material = self._material
        yield f"    growth = piece.size / {literal(structure.pieces.size)};"
        yield "    tones = piece.tones;"
        yield f"    form = shown(piece.blur) * (piece.form - {_vector(structure.form_mean)});"
        # The chipping of the joints may read these.
        for motif in structure.motifs:
            yield from _motif(motif, structure.aspect, material.pixel / material.zoom / structure.pieces.size)
        width, chipping = self._joint_width(structure), _sum(structure.chipping)
        yield f"    reach = {width} * max(0.5 + {chipping}, 0.0);"
        if structure.is_jointed:
            inside = f"max(1.0 - piece.edge / (reach + 1e-4), 0.0) / {literal(1 - structure.mortar)}"
            yield f"    float own = max(1.0 - {inside}, 0.0); // No seam runs along the joint."
            yield "    tones *= own;\n    form.xyz *= own;"
        widths, mean = _vector(structure.bevel_widths), _vector(structure.bevel_mean)
        yield f"    bevel = bevels(piece, reach, {widths}, {mean});"

    def _substance(self, each: Substance) -> Iterator[str]:
        name, group = each.name, each.name.replace("_", " ").capitalize()
        joint, base = name == "joint", name == "base"
        group = "Structure" if joint else group
        color = self._control(f"{name}_color", each.color, Param((0.5,) * 3, color=True), group)
        if each.thresholds:
            self._control(f"{name}_coverage", each.coverage, Param(0.5, 0, 1), group)
        share = Param(0.5, 0, 1, advanced=joint)
        roughness = self._control(f"{name}_roughness", each.roughness.constant, share, group)
        metalness = self._control(f"{name}_metalness", each.metalness, share, group)
        rise = literal(each.rise)
        if not base:
            most = (
                1
                if isinstance(each.rise, str)
                else float(f"{abs(each.rise) + 25 * self._material.depth:.2g}")
            )
            param = Param(0.0, -most, most, advanced=joint, doc="In hundredths of the photograph's height.")
            rise = self._control(f"{name}_height", each.rise, param, group)
        rise += " * growth" * (joint or self._follows_pieces(each.level))
        varied = f" + {_sum(Sum(each.roughness.terms))}" * bool(each.roughness.terms)
        yield f"\nSubstance {name}_substance() {{"
        yield f"    float bumps = {_sum(each.height)};"
        surface = f"vec3({rise} + contrast * bumps, {roughness}{varied}, {metalness})"
        yield f"    Substance s = Substance({_vector(each.ground)}, {surface});"
        for mark in each.marks:
            yield f"    // {_described(each, mark.color, mark.level, self._material)}"
            where = f"{_sum(mark.level)}, {_vector(mark.widening, 2)}"
            paint = f"{literal(mark.opacity, 2)}, {_vector(mark.color)}, {_sum(mark.grain)}"
            height = literal(mark.height, 2) + " * growth" * self._follows_pieces(mark.level)
            yield f"    mark(s, {where}, {paint}, {_vector((height, mark.roughness), 2)});"
        if each.redder.terms or each.bluer.terms:
            yield f"    s.color.yz += vec2({_sum(each.redder)}, {_sum(each.bluer)}); // Each piece's own hue."
        tone = f"contrast * ({_sum(each.tone)})" + f" + {_sum(each.grain)}" * bool(each.grain.terms)
        yield f"    return tinted(s, {color}, {tone}, {literal(each.dust, 2)});"
        yield "}"

    def _follows_pieces(self, level: Sum | None) -> bool:
        """Whether its first term, which is its largest once it is finished, is a plane of the structure."""
        if level is None or not level.terms:
            return False
        return source(next(iter(level.terms))) not in {each.name for each in self._material.fields}

    def _main(self) -> Iterator[str]:
        material, structure = self._material, self._material.structure
        base, *others = material.substances
        yield "\nvoid main() {"
        yield "    measure(dFdx(uv), dFdy(uv));"
        yield f"    float octaves = 0.5 * log2(blur2(mat2({literal(1 / material.pixel, 4)})) + 1e-9);"
        yield "    distance_steps = clamp(0.631 * octaves - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);"
        yield f"    closeness = clamp(-0.5 * (octaves + {literal(math.log2(material.zoom))}), 0.0, 1.0);"
        yield "    lay_out(uv * extent());"
        yield f"    float ground = {_sum(material.ground)};"
        ground = "ground"
        if structure is not None:
            yield f"    float raised = growth * ({_sum(structure.relief)});"
            ground = "(ground + raised)"
        if any(each.thresholds for each in others):
            asked = [f"{each.name}_coverage" for each in others] + ["0.0"] * (3 - len(others))
            yield f"    vec3 share = shares(vec3({', '.join(asked)}));"
        yield f"    Substance s = {base.name}_substance();"

        def coats(over_joints: bool) -> Iterator[str]:
            for each, channel in zip(others, "xyz", strict=False):
                if each.over_joints == over_joints and each.level is not None:
                    level = f"{_sum(each.level)} + {literal(each.follows, 2)} * {ground}"
                    if each.thresholds:
                        level += (
                            f" + threshold(share.{channel}, mat3({', '.join(map(literal, each.thresholds))}))"
                        )
                    where = f"mask({level}, {_vector(each.widening, 2)})"
                    yield f"    s = over(s, {each.name}_substance(), {where});"

        yield from coats(False)
        if structure is not None and structure.joint is not None:
            left = f"exp(-{literal(structure.perimeter)} * {self._joint_width(structure)})"
            mean = f"1.0 - {literal(1 - structure.bare)} * {left}"
            yield f"    float joint = joint_share(piece, reach, {literal(structure.softness, 2)}, {mean});"
            yield "    s = over(s, joint_substance(), joint);"
        if structure is not None:
            yield "    s.surface.x += raised;"
        yield from coats(True)
        yield "    s.surface.x += ground;"
        yield "    // Far away it keeps its mean colour, and the slopes that have faded make it rougher."
        drift = ", ".join(literal(round(number, 3)) for number in material.drift)
        yield f"    s.color *= 1.0 + mat3({drift}) * distance_steps.yzw;"
        slopes = f"dot({_vector(material.lost_slopes, 2)}, distance_steps.xyz)"
        yield f"    finish(s, {slopes}, {literal(material.middle)}, {literal(material.depth)});"
        if self._unknowns is not None:
            yield f"    fragColor.a = {'0.0' if structure is None or structure.joint is None else 'joint'};"
        yield "}"


def _motif(motif: Motif, aspect: float, pixel: float) -> Iterator[str]:
    """It stays as blurred as by the photograph's ``pixel``, in pieces. Sharper, its waves would ring."""
    place = [
        f"piece.place.{axis}"
        if mirror is None
        else f"{2 * HALF_SPAN} * abs(fract(piece.place.{axis} + {literal(0.5 - mirror)}) - 0.5)"
        for axis, mirror in zip("xy", motif.mirrors, strict=True)
    ]
    squares = [width**2 for width in motif_blur(motif, (1 / aspect, 1.0))]
    waves = {f"wave(p, {x:.0f}, {y:.0f}, {literal(phase, 2)})": height for x, y, phase, height in motif.waves}
    yield f"    p = vec2({', '.join(place)});"
    yield f"    motif_blur = max(blur2(mat2(1.0 / piece.size)), {literal(pixel**2)}) * {_vector(squares)};"
    yield f"    {motif.name}.x = {_sum(Sum(waves))};"
    logistic = f"logistic({motif.name}.x + {literal(motif.bias)})"
    yield f"    {motif.name}.y = shown(3.0 * piece.blur) * ({logistic} - {literal(motif.cover)});"


def _position(item: Field) -> str:
    parts = [item.at] * bool(item.at) + [_sum(Sum(item.warp))] * bool(item.warp)
    return " + ".join(parts)


def _call(item: Field, at: str, given: Mapping[str, str]) -> str:
    inputs = library.kind(item.kind).inputs
    values = [
        given.get(name) or _constant(item.inputs.get(name, flatten(param.default)), param)
        for name, param in inputs.items()
    ]
    return f"{item.kind}({at}, {', '.join(values)}, {item.salt})"


def _sum(each: Sum) -> str:
    terms = [f"{literal(weight, 2)}*{name}" for name, weight in each.terms.items()]
    if isinstance(each.constant, str) or abs(each.constant) > 1e-4 or not terms:
        terms.append(literal(each.constant))
    return " + ".join(terms)


def _described(substance: Substance, color: tuple[Any, ...], level: Sum, material: Material) -> str:
    """In a word or two, for the reader."""
    if isinstance(color[0], str) or not level.terms:
        return "Marks"
    name = source(next(iter(level.terms)))
    size = next((each.size for each in material.fields if each.name == name), 0.0)
    words = {
        "n": "patches" if size > 10 * material.pixel else "specks",
        "tones": "pieces",
        "bevel": "edges",
        "form": "pieces",
    }
    stem = name.rstrip("0123456789")
    return f"{'Light' if color[0] > substance.ground[0] else 'Dark'} {words.get(stem, stem)}"


def _type(param: Param) -> str:
    return param.kind if not param.shape else f"{'vec' if len(param.shape) == 1 else 'mat'}{param.shape[0]}"


def _constant(value: Any, param: Param, digits: int = 3) -> str:
    numbers = list(value) if isinstance(value, tuple | list) else [value]
    if param.kind == "float":
        numbers = [number if isinstance(number, str) else float(number) for number in numbers]
    listed = ", ".join(literal(number, digits) for number in numbers)
    return f"{_type(param)}({listed})" if param.shape else listed


def _vector(values: Any, digits: int = 3) -> str:
    parts = [literal(value if isinstance(value, str) else float(value), digits) for value in values]
    return f"vec{len(parts)}({', '.join(parts if len(set(parts)) > 1 else parts[:1])})"


def _wrapped(line: str) -> str:
    line = line.replace("+ -", "- ")
    if len(line) <= _WIDTH or "\n" in line:
        return line
    glued = line.replace(" * ", "\0*\0").replace(" + ", " +\0").replace(" - ", " -\0")
    return textwrap.fill(glued, _WIDTH, subsequent_indent=" " * 8, break_long_words=False).replace("\0", " ")
