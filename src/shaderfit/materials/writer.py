"""A trained design as GLSL: controls, the library's functions, and then structure, fields and layers."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import library, naming
from .expressions import (
    POSITION,
    Control,
    Expression,
    Variable,
    call,
    control,
    literal,
    matrix,
    rounded,
    walk,
    weighted,
)
from .layers import HEIGHT, ROUGHNESS, SHADING, STEEPNESS, UNREST
from .spectrum import turn
from .start import Design

# The second line of every composed shader, by which a later fit knows it.
MARK = "// A material composed by shaderfit."
# A layer that covers less than this share, counting its opacity, is left out.
_SLIGHTEST = 2e-4
# The spacing of the noise that carries on where the photograph ends, in the photograph's pixels.
_MICRO = 0.55
# Fields finer than this many pixels set the strength of that noise.
_FINEST = 4.0
# How far that noise moves a mask's level.
_FRAYING = 0.4
# A layer's height or roughness is left out, or is a control, from these shares of the map's usual deviation.
_UNSEEN, _MARKED, _ROUGHNESS_SPREAD = 0.05, 0.7, 0.1
_WIDTH = 120


@dataclass(frozen=True)
class _Layer:
    index: int
    name: str
    coverage: float
    spread: float


def write(design: Design, fields: Tensor, which: list[int]) -> str:
    """The shader. ``fields`` is a sample of the standardised fields ``which``, to measure coverage on."""
    with torch.no_grad():
        return _Writer(design, fields[:, ::3, ::3].flatten(1), which).source()


class _Writer:
    def __init__(self, design: Design, sample: Tensor, which: list[int]) -> None:
        self._design, self._layers = design, design.layers
        self._weights = self._layers.scaled_weights()
        self._sums = self._weights[:, which] @ sample
        self._used: list[Expression] = [POSITION]
        self._controls: list[Control] = []

    def source(self) -> str:
        self._surface_controls()
        layers = self._visible()
        body = [*self._micro(), *self._color(layers), *self._surface()]
        if self._design.structure is not None:
            self._used.insert(1, self._design.structure.piece)
        needed = list(walk(self._used))
        controls = [item for item in needed if isinstance(item, Control)] + self._controls
        functions = {item.function for item in needed if item.function} | {"cover"}
        # The structure comes as early as the noise that bends it allows.
        early = [item for item in needed if isinstance(item, Variable) and item.section != "Fields"]
        first = {item: "Structure" for item in walk(early) if isinstance(item, Variable)}
        variables = first | {
            item: "Fields" for item in needed if isinstance(item, Variable) and item not in first
        }
        groups = list(map(_group_of, controls))
        return "\n".join(
            [
                "#version 330 core",
                f"{MARK} main() reads from top to bottom: structure, fields, layers.",
                "in vec2 uv;\nout vec4 fragColor;\nout float height;\nout float roughness;",
                "uniform vec2 u_resolution;\n",
                *map(self._declaration, sorted(controls, key=lambda item: groups.index(_group_of(item)))),
                "",
                library.text(functions),
                "void main() {",
                *map(_wrapped, [*_definitions(variables), *body]),
                "}\n",
            ]
        ).replace(" " * 4, "\t")

    def _declaration(self, item: Control) -> str:
        value = self._design.settings.get(item.text, item.default)
        if item.type in ("int", "bool"):
            text = str(value).lower()
        else:
            text = literal(value) if item.type == "float" else _vector(value)
        doc = f"/// {item.doc}\n" if item.doc else ""
        return f"{doc}uniform {item.type} {item.text} = {text}; // {item.hints}"

    def _control(self, name: str, default: object, hints: str, doc: str = "", group: str = "Surface") -> str:
        kind = {bool: "bool", int: "int", float: "float", list: "vec3"}[type(default)]
        self._controls.append(control(kind, name, default, f"{hints} group({group})", doc))
        return name

    def _surface_controls(self) -> None:
        ground = self._layers.colors()[0].clamp(0, 1).tolist()
        roughness = float((self._layers.middles + self._layers.levels * self._layers.level_units)[1, 0])
        for arguments in (
            ("seed", 0, "fixed", "Another number gives another piece of the same material."),
            (
                "scale",
                1.0,
                "range(0.25, 8) log",
                "How much of the surface is shown, in heights of the photograph.",
            ),
            (
                "tileable",
                self._design.picture.tileable,
                "fixed tiled(1)",
                "Makes the picture repeat without a seam.",
            ),
            ("base_color", ground, "color", "The colour under all the layers."),
            ("mottling", 1.0, "range(0, 2)", "How much lightness and hue vary within each colour."),
            ("relief", 1.0, "range(0, 3)", "How high and low the surface goes."),
            (
                "base_roughness",
                min(max(roughness, 0.0), 1.0),
                "range(0, 1)",
                "The roughness under all the layers.",
            ),
            (
                "micro_detail",
                1.0,
                "range(0, 3) advanced",
                "Grain finer than the photograph, for larger renders.",
            ),
        ):
            self._control(*arguments)

    def _visible(self) -> list[_Layer]:
        layers, found, names = self._layers, [], []
        for index, role in enumerate(layers.roles):
            level = STEEPNESS * (self._sums[layers.mask_row(index)] + layers.biases[index])
            coverage = float(level.sigmoid().mean())
            if role or coverage * layers.opacity()[index] > _SLIGHTEST:
                coverage = rounded(min(max(coverage, 1e-4), 0.99), 2)
                found.append((index, coverage, _spread(level, coverage)))
                kind = naming.kind_of(layers.fields, self._weights[layers.mask_row(index)].tolist())
                names.append(role or f"{naming.shade_of(layers.colors()[1 + index], layers.mean)}_{kind}")
        return [
            _Layer(index, name, *rest)
            for (index, *rest), name in zip(found, naming.distinct(names), strict=True)
        ]

    def _sum(self, row: int, gain: float = 1.0, constant: float = 0.0) -> str:
        """A row of weights as a sum of the fields themselves, the largest term first."""
        layers, weights = self._layers, gain * self._weights[row]
        order = weights.abs().argsort(descending=True, stable=True)[: int((weights != 0).sum())].tolist()
        raw = [rounded(weight, 2) for weight in (weights / layers.deviations)[order].tolist()]
        constant -= sum(weight * mean for weight, mean in zip(raw, layers.means[order].tolist(), strict=True))
        total = weighted(zip(raw, (layers.fields[index].value for index in order), strict=True), constant)
        self._used.append(total)
        return total.text

    def _micro(self) -> list[str]:
        rows = self._design.picture.rows
        noise = call("noise", POSITION, matrix(rows / _MICRO * turn(0.4)), 9)
        self._used.append(noise)
        fade = f"clamp(u_resolution.y / ({rows}.0 * scale) - 1.5, 0.0, 1.0)"
        return [
            "// Grain that fades in as the render grows larger than the photograph.",
            f"vec4 micro = {_FRAYING} * micro_detail * {fade} * {noise.text};",
        ]

    def _fine(self, row: int) -> float:
        """The strength of the finest fields in a sum."""
        fine = self._weights.new_tensor([field.size < _FINEST for field in self._layers.fields])
        return float((self._weights[row] * fine).norm())

    def _color(self, visible: list[_Layer]) -> list[str]:
        layers = self._layers
        hues = [
            f"{_vector((axis / axis.norm()).tolist())} * ({self._sum(row, float(axis.norm()))})"
            for row, axis in enumerate(layers.base_axes().T)
            if self._weights[row].any()
        ]
        lines = [
            "",
            "// Layers",
            f"float mask, mottle = 2.0 * mottling * cover({self._sum(UNREST, 2.0)}, 0.5, 0.0);",
            "vec3 color = base_color" + (f" * (1.0 + mottle * ({' + '.join(hues)}));" if hues else ";"),
            "vec2 surface = vec2(0.0); // Height and roughness.",
        ]
        for layer in (layer for layer in visible if layer.index < layers.joint):
            lines += self._paint(layer)
        tint = _vector((layers.shading_axis() / layers.contrast).tolist())
        lines += ["", f"color *= 1.0 + mottle * {tint} * ({self._sum(SHADING, layers.contrast)});"]
        for layer in (layer for layer in visible if layer.index >= layers.joint):
            lines += self._paint(layer)
        grain = layers.contrast * (0.04 + 0.6 * math.hypot(self._fine(0), self._fine(SHADING))) / _FRAYING
        return [
            *lines,
            "",
            f"fragColor = vec4(clamp(color * (1.0 + {literal(grain, 2)}*micro.x), 0.0, 1.0), 1.0);",
        ]

    def _paint(self, layer: _Layer) -> list[str]:
        layers, index, name = self._layers, layer.index, layer.name
        group = _group(name)
        color = layers.colors()[1 + index].clamp(0, 1).tolist()
        paint = self._control(f"{name}_color", color, "color", group=group)
        constant, coverage, spread = STEEPNESS * float(layers.biases[index]), "0.5", 0.0
        if layers.roles[index] != "joint":
            coverage = self._control(f"{name}_coverage", layer.coverage, "range(0, 1)", group=group)
            spread = layer.spread
            constant -= spread * math.log(layer.coverage / (1 - layer.coverage))
        opacity = rounded(float(layers.opacity()[index]), 2)
        alpha = self._control(f"{name}_opacity", opacity, "range(0, 1) advanced", group=group)
        level = f"{self._sum(layers.mask_row(index), STEEPNESS, constant)} + micro.{'yzw'[index % 3]}"
        rim = literal(round(float(layers.outline_shades()[index]), 2))
        shade = self._sum(layers.shade_row(index), layers.contrast)
        return [
            "",
            f"mask = cover({level}, {coverage}, {literal(spread)});",
            f"color = paint(color, mask, {paint}, {alpha}, {rim}, {shade});",
            *self._raise(layer),
        ]

    def _raise(self, layer: _Layer) -> list[str]:
        """What a layer adds to the height and the roughness. Where that is marked, it is a control."""
        levels = (self._layers.levels * self._layers.level_units)[:, 1 + layer.index].tolist()
        units, parts = (float(self._sums[HEIGHT].std()), _ROUGHNESS_SPREAD), []
        for word, level, unit in zip(("height", "roughness"), levels, units, strict=True):
            if abs(level) > _MARKED * unit or layer.name == "joint":
                most = math.ceil(abs(level) + 1e-6)
                hints = f"range({-most}, {most}) advanced"
                parts.append(
                    self._control(f"{layer.name}_{word}", rounded(level, 2), hints, group=_group(layer.name))
                )
            else:
                parts.append(literal(level if abs(level) > _UNSEEN * unit else 0.0, 2))
        return [] if parts == ["0.0", "0.0"] else [f"surface += mask * vec2({', '.join(parts)});"]

    def _surface(self) -> list[str]:
        layers = self._layers
        height = self._sum(HEIGHT, constant=float((layers.levels * layers.level_units)[0, 0]))
        height += f" + {literal((0.1 * self._fine(HEIGHT) + 2e-5) / _FRAYING, 2)}*micro.x"
        return [
            f"surface += vec2({height}, {self._sum(ROUGHNESS)});",
            f"height = clamp({literal(float(layers.middles[0]))} + relief * surface.x, 0.0, 1.0);",
            "roughness = clamp(base_roughness + surface.y, 0.0, 1.0);",
        ]


def _spread(level: Tensor, coverage: float) -> float:
    """How far a mask's level must move to change the log odds of its coverage by 1, on the way to half."""
    odds = math.log(coverage / (1 - coverage))
    change = math.copysign(max(1.0, abs(odds) / 2), -odds)
    low, high = 0.0, 200.0
    for _ in range(16):
        middle = (low + high) / 2
        reached = torch.logit((level + middle * change).sigmoid().mean(), 1e-6) - odds
        low, high = (middle, high) if reached / change < 1 else (low, middle)
    return rounded(max(high, 1.0), 3)


def _definitions(sections: dict[Variable, str]) -> list[str]:
    lines, section = [], ""
    for variable in sections:
        if variable is not POSITION and sections[variable] != section:
            section = sections[variable]
            lines += [
                "",
                f"// {section}" + ". n1 to n8 are noise, from coarse to fine." * (section == "Fields"),
            ]
        lines.append(f"{variable.type} {variable.text} = {variable.operands[0].text};")
    return lines


def _group(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _group_of(item: Control) -> str:
    return item.hints.partition("group(")[2].partition(")")[0]


def _vector(values: Any) -> str:
    return f"vec{len(values)}({', '.join(literal(value, 3) for value in values)})"


def _wrapped(line: str) -> str:
    glued = line.replace(" * ", "\0*\0").replace(" + ", " +\0").replace(" - ", " -\0")
    wrapped = textwrap.fill(
        glued, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8, break_long_words=False
    )
    return wrapped.replace("\0", " ")
