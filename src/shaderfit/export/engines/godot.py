"""A spatial shader for Godot 4.4 or later."""

import math
import re
from dataclasses import replace
from typing import Any

from ...compiler import tree
from ...compiler.datatypes import BOOL, Type
from ...compiler.porting import flow, nodes, stand_ins
from ...compiler.porting.module import Module, identifier
from ...compiler.porting.reserved import safe_name
from ...compiler.porting.sequencing import is_compound, sequence
from ...compiler.printer import Printer, indent, scalar
from ...compiler.tree import Expression, Statement
from ...core.channels import CHANNELS
from ..comments import heading
from ..job import Job
from .material import DEPTH_DOC, RESOLUTION_DOC, SIZE_DOC, Input, Material, material_of

_KEYWORDS = re.compile(
    r"""shader_type|render_mode|stencil_mode|group_uniforms|global|instance|source_color|hint_\w+|filter_\w+
    |repeat_(en|dis)able|color_conversion_disabled|vertex|fragment|light|samplerExternalOES
    |PI|TAU|E|TIME|UV2?|COLOR|VERTEX|NORMAL|TANGENT|BINORMAL|VIEW|ALBEDO|ALPHA|METALLIC|ROUGHNESS|SPECULAR|RIM
    |CLEARCOAT|ANISOTROPY|BACKLIGHT|AO|EMISSION|DEPTH|FOG|RADIANCE|IRRADIANCE|FRAGCOORD|POSITION|LIGHT|ATTENUATION
    |CUSTOM[0-3]|EXPOSURE|(OUTPUT|CLIP|IN|VIEW|VIEWPORT|INV|MODEL|MODELVIEW|PROJECTION|MAIN|NODE|CAMERA|EYE|SCREEN
    |POINT|FRONT|LIGHT|NORMAL|BENT|ALPHA|PREMUL|RIM|CLEARCOAT|ANISOTROPY|SSS|AO|DIFFUSE|SPECULAR|INSTANCE|VERTEX
    |BONE|DEPTH|CURRENT|RENDERER|Z)_[A-Z_]+""",
    re.VERBOSE,
)
_LOCALS = ("sf_position", "sf_facing", "sf_color", "sf_maps", "sf_normal")
_OWN = ("u_resolution", "relief_depth", "world_size", "coverage_mask", *_LOCALS)
_VERTEX = """\
varying vec3 sf_position;
varying vec3 sf_facing;

void vertex() {
    sf_position = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
    sf_facing = normalize(MODEL_NORMAL_MATRIX * NORMAL);
}
"""


def text(job: Job, **options: Any) -> str:
    material = material_of(
        job,
        lambda type, _: not type.is_matrix or type.rows == type.length,
        lookups=(stand_ins.plain_lookup, stand_ins.upside_down_lookup),
        keeps_srgb="OUTPUT_IS_SRGB",
        paints=True,
        **options,
    )
    module = material.module
    _refuse_oblong_matrices(module)
    usual = stand_ins.named(("mix", "normalize", "faceforward", "reflect", "refract"))
    stand_ins.replace_builtins(module, lambda builtin: usual(builtin) if _is_lacking(builtin) else None)
    # Godot counts the screen's rows from the top.
    stand_ins.replace_builtins(
        module, lambda each: ("p", "return -dFdy(p);") if each.name == "dFdy" else None
    )
    stand_ins.plain_operators(module)
    stand_ins.replace_operators(module, _is_uneven_matrix_operation)
    flow.without_switches(module)
    sequence(module, is_compound, everywhere=True)
    flow.as_arguments(module, list(module.variables), module.entry)
    names = material.name_inputs(_legal, _OWN)
    printer, plain = _GodotPrinter(module, _OWN), Printer(module)

    lines = [f"// {heading(job)}", "shader_type spatial;", ""]
    for (group, advanced), inputs in material.sections().items():
        path = ([_group(group)] if group else []) + ["Advanced"] * advanced
        lines += [f"group_uniforms {'.'.join(path)};"] * bool(path)
        for each in inputs:
            lines += [f"/** {each.doc.replace('*/', '* /').replace('/*', '/ *')} */"] * bool(each.doc)
            lines.append(_uniform(each, names[each.label], material, plain))
        lines += ["group_uniforms;"] * bool(path) + [""]
    has_height, in_world = "height" in job.shader.outputs, material.size is not None
    arguments = ["vec2(UV.x, 1.0 - UV.y)"]
    if material.size is not None:
        lines += [
            f"/** {SIZE_DOC} */",
            f"uniform float world_size = {scalar(material.size, 'float')};  // fixed",
        ]
        arguments = [
            "sf_position",
            "FRONT_FACING ? sf_facing : -sf_facing",
            "MODEL_MATRIX[3].xyz",
            "world_size",
        ]
    lines += [
        f"/** {RESOLUTION_DOC} */",
        "uniform vec2 u_resolution = vec2({}.0, {}.0);".format(*material.resolution),
    ]
    if has_height:
        lines += [
            f"/** {DEPTH_DOC} */",
            f"uniform float relief_depth = {scalar(material.depth, 'float')};  // fixed",
        ]
    arguments += ["u_resolution", "relief_depth" if has_height else "0.0"]
    if material.is_painted:
        lines += [
            "/** It lies on the mesh's UVs. */",
            "uniform sampler2D coverage_mask : hint_default_black;",
        ]
        arguments += ["COLOR", "texture(coverage_mask, UV)"]
    normal = (
        "NORMAL = (VIEW_MATRIX * vec4(sf_normal, 0.0)).xyz;"
        if in_world
        else "NORMAL_MAP = 0.5 + 0.5 * sf_normal;"
    )
    statements = [
        *("vec4 sf_color;", "vec4 sf_maps;", "vec3 sf_normal;"),
        f"{printer.names.given[module.entry]}({', '.join(arguments)}, sf_color, sf_maps, sf_normal);",
        "ALBEDO = sf_color.rgb;",
        *["ALPHA = sf_color.a;"] * (not job.is_opaque),
        *[normal] * has_height,
    ]
    for index, (name, channel) in enumerate(CHANNELS.items()):
        if channel.godot and (channel.default or name in job.shader.outputs):
            statements.append(f"{channel.godot} = sf_maps[{index}];")
    lines += ["", printer.structs() + printer.code(), *[_VERTEX] * in_world, "void fragment() {"]
    return "\n".join([*lines, *indent(statements), "}", ""])


def _legal(name: str) -> str:
    return f"sf_{name}" if _KEYWORDS.fullmatch(name) else safe_name(name)


def _group(name: str) -> str:
    word = identifier(name).strip("_")
    return _legal(word[:1].upper() + word[1:]) if word[:1].isalpha() else f"Group_{word}".rstrip("_")


def _uniform(each: Input, name: str, material: Material, printer: Printer) -> str:
    """Godot's hints make its controls. Ours follow in a comment, for what Godot has no word for."""
    param, type, hints = each.param, each.type, []
    if type.holds_sampler:
        wrap = "repeat_enable" if param.wrap == "repeat" else "repeat_disable"
        filter = f"filter_{param.filter}{'_mipmap' * param.mipmap}"
        blank = param.blank if param.blank in ("normal", "anisotropy") else f"default_{param.blank}"
        return f"uniform sampler2D {name} : hint_{blank}, {filter}, {wrap};"
    if each.is_color:
        hints.append("source_color")
    elif param.choices and type.name == "int":
        labels = (re.sub(r'["\\:]|[^ -~\w]', " ", choice) for choice in param.choices)
        hints.append("hint_enum({})".format(", ".join(f'"{label}"' for label in labels)))
    elif each.bounds and type.name in ("float", "int"):
        low, high = each.bounds
        numbers = [low, high]
        # The editor rounds to the step, which is otherwise 0.001.
        finest = min(high - low, abs(low) * 100 if param.log else math.inf)
        numbers += (
            [10 ** math.floor(math.log10(finest / 100))] if type.name == "float" and 0 < finest < 0.1 else []
        )
        hints.append(f"hint_range({', '.join(scalar(number, type.base) for number in numbers)})")
    hinted = f" : {', '.join(hints)}" if hints else ""
    comment = f"  // {each.hints}" if each.hints else ""
    return f"uniform {type} {name}{hinted} = {printer.expression(material.value(each))};{comment}"


def _refuse_oblong_matrices(module: Module) -> None:
    def oblong(type: Type) -> Type | None:
        if type.is_basic:
            return type if type.is_matrix and type.rows != type.length else None
        return next(filter(None, map(oblong, dict.fromkeys(nodes.parts(type)))), None)

    for node in module.walk():
        if isinstance(node, Expression) and (found := oblong(node.type)):
            raise node.token.error(f"Godot has only square matrices, and so no {found}")
    module.structs = [struct for struct in module.structs if not oblong(struct)]


def _is_lacking(builtin: tree.Overload) -> bool:
    """Godot has the geometric functions only for some sizes of vector."""
    return builtin.result.size == 1 if builtin.name in ("mix", "normalize") else builtin.result.size != 3


def _is_uneven_matrix_operation(value: Expression) -> bool:
    """Godot multiplies matrices, and adds or subtracts two of them, but does little else with one."""
    types = [operand.type for operand in value.operands]
    symbol = value.token.text.removesuffix("=")
    return value.type.is_matrix and symbol != "*" and (symbol == "/" or types != [value.type] * 2)


class _GodotPrinter(Printer):
    def legal(self, name: str) -> str:
        return _legal(name)

    def expression(self, expression: Expression) -> str:
        """Godot keeps 14 decimals of a number in the code, so a smaller one is written as a quotient."""
        value = expression.value if isinstance(expression, tree.Number) else 0
        if not 0 < abs(value) < 1 or scalar(round(value, 14), "float") == scalar(value, "float"):
            return super().expression(expression)
        power = 2.0 ** min(-math.frexp(value)[1], 126)
        return f"({scalar(value * power, 'float')} / {scalar(power, 'float')})"

    def initialiser(self, declaration: tree.Declare) -> str:
        """Here Godot takes no constructor of an array of structs."""
        value = declaration.value
        if isinstance(value, tree.Construct) and value.type.base == "array":
            return f"{{{', '.join(map(self.argument, value.operands))}}}"
        return super().initialiser(declaration)

    def statement(self, statement: Statement) -> list[str]:
        if not isinstance(statement, tree.Repeat) or statement.token.text != "for":
            return super().statement(statement)
        # A loop's start must declare a plain variable, and its condition must be a comparison.
        assert statement.condition is not None
        at, start, condition = statement.token, statement.start, statement.condition
        if statement.step is not None and not isinstance(condition, tree.Binary):
            condition = nodes.binary("==", nodes.grouped(condition), tree.Number(at, BOOL, [], True))
        if all(isinstance(each, tree.Declare) and each.variable.type.is_basic for each in start):
            return super().statement(replace(statement, condition=condition))
        return super().statement(tree.Block(at, [*start, replace(statement, start=[])]))
