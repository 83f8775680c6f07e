"""What the engines' formats share: one function from a mesh's UV to the colour, each channel and the normal.

    void surface(vec2 uv, vec2 size, float depth, out vec4 color, out float height, out float roughness,
                 out float metalness, out vec3 normal)

``uv`` has y up, ``size`` is the picture's size in pixels, ``color`` is linear, and ``normal`` is in tangent
space with y up.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from string import Template
from typing import Any

from ...compiler import tree, uniforms
from ...compiler.datatypes import FLOAT, VEC3, VEC4, Type
from ...compiler.porting import flow, nodes, samplers, stand_ins
from ...compiler.porting.module import Module, body, free_name, identifier, module_of
from ...compiler.printer import scalar
from ...compiler.tree import Expression, Function, Uniform, Variable
from ...core.channels import CHANNELS, DEPTH, DEPTH_OUTPUT
from ...core.params import Param
from ...shader import controls
from ..comments import one_line
from ..job import Job
from ..size import picture_size, relief_depth

SIZE_DOC = "The size in pixels of the picture that fills UV from 0 to 1. It sets the pattern's proportions."
DEPTH_DOC = "How far a height of 1 stands above a height of 0, as a share of the picture's height."
# Every input is a control in the engine's editor, and Godot has room for 1,024 on mobile devices.
_MOST_INPUTS = 1000

# A host may define `keeps_srgb`, for where it lights in sRGB and so converts no colours.
_KEPT = "if (keeps_srgb) return color;"
_COLORS = """
vec3 to_srgb(vec3 color) {
    if (keeps_srgb) return color;
    return mix(12.92 * color, 1.055 * pow(max(color, 0.0), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}
vec3 to_linear(vec3 color) {
    if (keeps_srgb) return color;
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}
"""
_FLAT = """
    color = shade(uv * size, size, $maps, stated);
    normal = vec3(0.0, 0.0, 1.0);
"""
# Differences over one pixel see a cliff, as those of the normal map do. A loop keeps the compiled code short.
_RELIEF = """
    vec3 heights;
    for (int tap = 2; tap >= 0; tap--) {
        color = shade(uv * size + vec2(tap == 1, tap == 2), size, $maps, stated);
        heights = vec3(height, heights.xy);
    }
    normal = normalize(vec3((heights.x - heights.yz) * $depth * size.y, 1.0));
"""
_SURFACE = """
vec4 shade(vec2 position, vec2 size, $outputs, out float stated) { return vec4(0.0); }
void surface(vec2 uv, vec2 size, float depth, out vec4 color, $outputs, out vec3 normal) {
    float stated;
    %s
    color = clamp(color, 0.0, 1.0);
    color = vec4(to_linear(color.rgb), color.a);
    $clamps
}
void main() { vec4 c; float h, $maps; vec3 n; surface(to_srgb(n).xy, n.xy, h, c, $maps, n); }
"""


@dataclass(frozen=True)
class Input:
    """A parameter, or a part of one, as an engine's editor shows it.

    Attributes:
        label: ``rows``, ``light.tint`` or ``weights[2]``.
        numbers: Its value's components. A colour's are sRGB here, though the engine passes it as linear.
    """

    label: str
    variable: Variable
    param: Param
    numbers: list[Any]
    is_color: bool = False

    @property
    def type(self) -> Type:
        return self.variable.type

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The declared range, widened to hold the value."""
        if self.param.low is None or self.is_color or self.param.kind == "bool":
            return None
        return controls.slider_range(self.param, self.numbers)

    @property
    def hints(self) -> str:
        return one_line(controls.hints(self.param))

    @property
    def doc(self) -> str:
        return one_line(self.param.doc)


@dataclass(frozen=True)
class Material:
    """``module.entry`` is the surface function, and ``shade`` the one that runs the shader once."""

    module: Module
    shade: Function
    inputs: list[Input]
    size: tuple[int, int]
    depth: float
    has_height: bool

    def sections(self) -> dict[tuple[str | None, bool], list[Input]]:
        """The inputs under each group, and whether they are advanced."""
        by_label = {each.label: each for each in self.inputs}
        found = controls.sections({label: each.param for label, each in by_label.items()})
        return {section: [by_label[label] for label in labels] for section, labels in found.items()}

    def name_inputs(self, legal: Callable[[str], str], taken: Collection[str]) -> dict[str, str]:
        """Give each input the nearest name to its own that the host allows. Returns them by label."""
        names: dict[str, str] = {}
        used = set(taken)
        # A parameter that is whole has the first claim to its name.
        for each in sorted(self.inputs, key=lambda each: not each.label.isidentifier()):
            used.add(name := free_name(legal(identifier(each.label)), used))
            names[each.label] = self.module.names[each.variable] = name
        return names

    def value(self, each: Input) -> Expression:
        return nodes.constant(self.shade.token, each.type, each.numbers)


def material_of(
    job: Job,
    takes: Callable[[Type, bool], bool],
    *,
    lookups: Collection[stand_ins.Definition] = (),
    keeps_srgb: str | None = None,
    width: int | None = None,
    height: int | None = None,
    depth: float | None = None,
) -> Material:
    """The shader as a surface function.

    Args:
        takes: Whether an input may have this type, given whether it is a colour. Others are split up.
        lookups: Stand-ins, one after another, for the texture functions that the host lacks.
        keeps_srgb: The host's name for a boolean that says when it converts no colours.
    """
    fitted = job.size if width is None and height is None else None
    size = fitted or picture_size(width, height, job.aspect, 1024)
    module = module_of(job.program)
    for definition in lookups:
        stand_ins.replace_builtins(module, definition)
    samplers.as_uniforms(module)
    shade, has_height = module.entry, "height" in module.maps
    _return_maps(module)
    flow.without_discard(module)

    colors = f"uniform bool keeps_srgb; {_COLORS}" if keeps_srgb else _COLORS.replace(_KEPT, "")
    # The host's depth is that at the exported values, and a depth that the shader states scales it.
    follows = depth is None and DEPTH_OUTPUT in job.program.outputs
    depth = job.depth(size) or DEPTH if depth is None else relief_depth(depth)
    surface = Template(_SURFACE % (_RELIEF if has_height else _FLAT)).substitute(
        maps=", ".join(CHANNELS),
        outputs=", ".join(f"out float {name}" for name in CHANNELS),
        clamps="".join(f"{name} = clamp({name}, 0.0, 1.0);" for name in CHANNELS if name != "height"),
        depth=f"(depth * stated / {scalar(depth, 'float')})" if follows else "depth",
    )
    functions = stand_ins.snippet(colors + surface)
    for variable in nodes.variables(functions["to_srgb"].body):
        if variable.storage == "uniform" and keeps_srgb:
            module.names[variable] = keeps_srgb
    inputs = _take_inputs(module, job, takes, functions["to_srgb"])

    def calling_the_shader(value: Expression) -> Expression:
        is_stub = isinstance(value, tree.Call) and value.function is functions["shade"]
        return nodes.call(value.token, shade, value.operands) if is_stub else value

    module.entry = functions["surface"]
    module.entry.body = nodes.rewritten(body(module.entry), nodes.bottom_up(calling_the_shader))
    # Two materials may share a program, so no global keeps a name without its material's prefix.
    for thing in (shade, *shade.parameters, tree.FRAG_COORD, tree.RESOLUTION):
        module.names.pop(thing, None)
    _rename(module, {tree.FRAG_COORD: "frag_coord", tree.RESOLUTION: "resolution"})
    return Material(module, shade, inputs, size, depth, has_height)


def _rename(module: Module, names: dict[Variable, str]) -> None:
    new = {old: Variable(name, old.type) for old, name in names.items()}

    def change(value: Expression) -> Expression:
        if isinstance(value, tree.Read) and value.variable in new:
            return nodes.read(value.token, new[value.variable])
        return value

    module.rewrite(nodes.bottom_up(change))
    module.variables = [new.get(variable, variable) for variable in module.variables]


def _return_maps(module: Module) -> None:
    """The entry gives each channel and the depth through ``out`` parameters."""
    at, statements = module.entry.token, body(module.entry).statements
    for name, default in (*((name, each.default) for name, each in CHANNELS.items()), (DEPTH_OUTPUT, DEPTH)):
        module.entry.parameters.append(parameter := Variable(f"{name}_out", FLOAT, "out"))
        value = module.maps.get(name) or nodes.constant(at, FLOAT, [default])
        statements.insert(-1, nodes.assign(nodes.read(at, parameter), value))
    module.maps = {}


def _take_inputs(
    module: Module, job: Job, takes: Callable[[Type, bool], bool], to_srgb: Function
) -> list[Input]:
    """Make the inputs the module's uniforms. A uniform that is not simply one input is built from them."""
    inputs: list[Input] = []
    built: list[tree.Statement] = []
    renamed: dict[Variable, str] = {}
    used = {node.variable for node in module.walk() if isinstance(node, tree.Read)}
    for uniform in module.uniforms:
        whole, at = uniform.variable, uniform.token
        numbers = uniforms.numbers(uniform, job.values)
        label = (
            next(iter(uniform.params)) if len(uniform.params) == 1 and not whole.type.depth else whole.name
        )
        own = list(_leaves(uniform, label, whole.type, numbers, takes, None))
        if len(inputs) + len(own) > _MOST_INPUTS:
            raise at.error(f"with '{whole.name}', the material would have over {_MOST_INPUTS:,} inputs")
        if own[0].type is whole.type and not own[0].is_color:
            own = [replace(own[0], variable=whole)]
        elif whole in used:
            built.append(
                nodes.assign(nodes.read(at, whole), _assembled(uniform, whole.type, own[::-1], to_srgb))
            )
            module.variables.append(whole)
            renamed[whole] = f"{whole.name.rstrip('_')}_{'srgb' if own[0].is_color else 'whole'}"
        inputs += own
    body(module.entry).statements[:0] = built
    module.uniforms = [Uniform(module.entry.token, each.variable, "declared") for each in inputs]
    _rename(module, renamed)
    return inputs


def _leaves(
    uniform: Uniform,
    label: str,
    type: Type,
    numbers: list[Any],
    takes: Callable[[Type, bool], bool],
    param: Param | None,
) -> Iterator[Input]:
    """``param`` is the one that this is a part of, once that is known."""
    param = uniform.params.get(label, param)
    is_color = param is not None and controls.is_color(param) and type in (VEC3, VEC4)
    if param is not None and (
        type.is_scalar or type.holds_sampler or (type.is_basic and takes(type, is_color))
    ):
        yield Input(label, Variable(identifier(label), type, "uniform"), param, numbers, is_color)
        return
    if is_color:
        parts = [("", VEC3), (".a", FLOAT)]
    elif type.is_vector:
        parts = [(f".{letter}", part) for letter, part in zip("xyzw", nodes.parts(type), strict=False)]
    else:
        steps = [f".{name}" for name in type.fields] or [f"[{index}]" for index in range(type.length)]
        parts = list(zip(steps, nodes.parts(type), strict=True))
    start = 0
    for step, part in parts:
        yield from _leaves(uniform, label + step, part, numbers[start : start + part.size], takes, param)
        start += part.size


def _assembled(uniform: Uniform, type: Type, pending: list[Input], to_srgb: Function) -> Expression:
    """A value made of the next inputs, which it takes from the end of ``pending``."""
    at, first = uniform.token, pending[-1]
    if first.type is not type:
        parts = [VEC3, FLOAT] if type is VEC4 and first.is_color else nodes.parts(type)
        return tree.Construct(at, type, [_assembled(uniform, part, pending, to_srgb) for part in parts])
    value = nodes.read(at, pending.pop().variable)
    if not first.is_color:
        return value
    if type is VEC3:
        return nodes.call(at, to_srgb, [value])
    rgb = tree.Member(nodes.spelled(at, "rgb"), VEC3, [value], range(3))
    alpha = tree.Member(nodes.spelled(at, "a"), FLOAT, [value], (3,))
    return tree.Construct(at, VEC4, [nodes.call(at, to_srgb, [rgb]), alpha])


def linear(channel: float) -> float:
    """An sRGB channel as a host that takes linear colours needs it."""
    return channel / 12.92 if channel <= 0.04045 else float(((channel + 0.055) / 1.055) ** 2.4)


def with_linear_color(each: Input) -> Input:
    if not each.is_color:
        return each
    return replace(
        each, numbers=[float(f"{linear(number):.7g}") for number in each.numbers[:3]] + each.numbers[3:]
    )


def symbol(job: Job) -> str:
    """The file's name as a capitalised identifier. Many shaders have one name, but their files do not."""
    name = "".join(word[:1].upper() + word[1:] for word in identifier(job.path.stem).split("_"))
    return name if name[:1].isalpha() else f"Shader{name}"
