"""What the engines' formats share: a shader and its inputs, inside the function of surface.glsl."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from ...compiler import tree, uniforms
from ...compiler.datatypes import FLOAT, INT, VEC3, VEC4, Type
from ...compiler.porting import flow, nodes, samplers, stand_ins
from ...compiler.porting.module import Module, body, free_name, identifier, module_of
from ...compiler.printer import scalar
from ...compiler.tree import Expression, Function, Uniform, Variable
from ...core.channels import CHANNELS, DEPTH, DEPTH_OUTPUT
from ...core.errors import ShaderfitError
from ...core.params import Param
from ...shader import controls
from ..comments import one_line
from ..job import Job, picture_size, relief_depth
from . import footprint

RESOLUTION_DOC = "The picture's size in pixels. It sets the pattern's proportions."
DEPTH_DOC = "How far a height of 1 stands above a height of 0, as a share of the picture's height."
SIZE_DOC = "The picture's width in metres."
# Every input is a control in the engine's editor, and Godot has room for 1,024 on mobile devices.
_MOST_INPUTS = 1000
# Where a coverage may come from, in the order that `painted` has them.
_SOURCES = ("value", *(f"{source}_{letter}" for source in ("vertex", "mask") for letter in "rgba"))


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
    """``module.entry`` is the surface function.

    Attributes:
        size: The picture's width in metres if it is mapped in the world, and ``None`` if on a mesh's UVs.
        is_painted: Whether the surface function takes a vertex colour and a mask.
        is_looped: Whether it runs the shader inside a loop.
    """

    module: Module
    inputs: list[Input]
    resolution: tuple[int, int]
    depth: float
    size: float | None
    is_painted: bool
    is_looped: bool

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
        return nodes.constant(self.module.entry.token, each.type, each.numbers)


def is_coverage(name: str, param: Param) -> bool:
    return param.kind == "float" and not param.shape and re.fullmatch(r"(\w*_)?coverage", name) is not None


def material_of(
    job: Job,
    takes: Callable[[Type, bool], bool],
    *,
    lookups: Collection[stand_ins.Definition] = (),
    keeps_srgb: str | None = None,
    paints: bool = False,
    facet: bool = False,
    width: int | None = None,
    height: int | None = None,
    depth: float | None = None,
    mapping: str = "uv",
) -> Material:
    """The shader as a surface function.

    Args:
        takes: Whether an input may have this type, given whether it is a colour. Others are split up.
        lookups: Stand-ins, one after another, for the texture functions that the host lacks.
        keeps_srgb: The host's name for a boolean that says when it converts no colours.
        paints: Whether each coverage needs an input for its source, since the host has no sockets.
        facet: Whether the host gives a face's own normal, in the place of derivatives of the smooth one.
    """
    if mapping not in ("uv", "triplanar"):
        raise ShaderfitError(f"mapping must be 'uv' or 'triplanar', not {mapping!r}")
    fitted = job.resolution if width is None and height is None else None
    resolution = fitted or picture_size(width, height, job.aspect, 1024)
    # The host's depth is that at the exported values, and a depth that the shader states scales it.
    follows = depth is None and DEPTH_OUTPUT in job.program.outputs
    depth = job.depth(resolution) or DEPTH if depth is None else relief_depth(depth)
    macros = {
        "SHEET": mapping == "uv",
        "HEIGHT": "height" in job.shader.outputs,
        "FILTERED": footprint.filters_its_height(job.shader.engine.compiled),
        f"STATED {scalar(depth, 'float')}": follows,
        "PAINTED": (is_painted := paints and any(is_coverage(*item) for item in job.shader.params.items())),
        "KEEPS_SRGB": keeps_srgb is not None,
        "IN_STEP": footprint.needs_neighbours(job.program),
        "FACET": facet,
    }
    code = files(__package__).joinpath("surface.glsl").read_text("utf-8")
    functions = stand_ins.snippet("".join(f"#define {name}\n" for name, on in macros.items() if on) + code)

    module = module_of(job.program)
    for definition in lookups:
        stand_ins.replace_builtins(module, definition)
    samplers.as_uniforms(module)
    if mapping != "uv":
        footprint.by_steps(module, job.program, functions["step_to"])
    shade = module.entry
    _return_maps(module)
    flow.without_discard(module)
    inputs = _take_inputs(
        module, job, takes, functions["to_srgb"], functions["painted"] if is_painted else None
    )

    def calling_the_shader(value: Expression) -> Expression:
        is_stub = isinstance(value, tree.Call) and value.function is functions["shade"]
        return nodes.call(value.token, shade, value.operands) if is_stub else value

    for function in functions.values():
        function.body = nodes.rewritten(body(function), nodes.bottom_up(calling_the_shader))
    module.entry = functions["surface"]
    used = {node.variable for node in module.walk() if isinstance(node, tree.Read)}
    for name in ("to_srgb", "step_to", "painted"):
        for variable in nodes.variables(functions[name].body):
            if variable.storage == "uniform" and keeps_srgb:
                module.names[variable] = keeps_srgb
            elif variable.storage == "plain" and variable in used:
                module.variables.append(variable)
    # Two materials may share a program, so no global keeps a name without its material's prefix.
    for thing in (shade, *shade.parameters, tree.FRAG_COORD, tree.RESOLUTION):
        module.names.pop(thing, None)
    _rename(module, {tree.FRAG_COORD: "frag_coord", tree.RESOLUTION: "resolution"})
    size = None if macros["SHEET"] else job.size or 1.0
    is_looped = size is not None or (macros["HEIGHT"] and not macros["FILTERED"])
    return Material(module, inputs, resolution, depth, size, is_painted, is_looped)


def _rename(module: Module, names: dict[Variable, str]) -> None:
    new = {old: Variable(name, old.type) for old, name in names.items()}

    def change(value: Expression) -> Expression:
        if isinstance(value, tree.Read) and value.variable in new:
            return nodes.read(value.token, new[value.variable])
        return value

    module.rewrite(nodes.bottom_up(change))
    module.variables = [new.get(variable, variable) for variable in module.variables]


def _return_maps(module: Module) -> None:
    """The entry gives the channels and the depth through one ``out`` parameter."""
    at, defaults = (
        module.entry.token,
        {name: each.default for name, each in CHANNELS.items()} | {DEPTH_OUTPUT: DEPTH},
    )
    module.entry.parameters.append(maps := Variable("maps", VEC4, "out"))
    values = [module.maps.get(name) or nodes.constant(at, FLOAT, [value]) for name, value in defaults.items()]
    body(module.entry).statements.insert(
        -1, nodes.assign(nodes.read(at, maps), tree.Construct(at, VEC4, values))
    )
    module.maps = {}


def _take_inputs(
    module: Module, job: Job, takes: Callable[[Type, bool], bool], to_srgb: Function, painted: Function | None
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
        value = _assembled(uniform, whole.type, own[::-1], to_srgb)
        if painted is not None and is_coverage(label, param := own[0].param):
            doc = f"Whether {label} is its value, or a channel of the vertex colour or of the mask."
            source = Param(
                0, kind="int", choices=_SOURCES, fixed=True, advanced=True, group=param.group, doc=doc
            )
            own.append(Input(f"{label}_source", Variable(f"{label}_source", INT, "uniform"), source, [0]))
            value = nodes.call(at, painted, [value, nodes.read(at, own[1].variable)])
        if isinstance(value, tree.Read):
            own = [replace(own[0], variable=whole)]
        elif whole in used:
            built.append(nodes.assign(nodes.read(at, whole), value))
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
