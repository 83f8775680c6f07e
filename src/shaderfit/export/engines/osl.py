"""An Open Shading Language shader, for a Script node in Blender's Cycles."""

import json
from typing import Any

from ...compiler import builtins, tree
from ...compiler.datatypes import VEC2, VEC3
from ...compiler.porting import flow, nodes, stand_ins
from ...compiler.porting.sequencing import sequence
from ...compiler.printer import indent, scalar
from ...compiler.tree import Expression
from ...core.channels import CHANNELS
from ..comments import heading, one_line
from ..job import Job
from . import osl_builtins
from .material import DEPTH_DOC, RESOLUTION_DOC, SIZE_DOC, Input, material_of, symbol, with_linear_color
from .osl_printer import OslPrinter, legal

_LACKING = (
    *("modf", "asinh", "acosh", "atanh", "mix", "length", "distance", "normalize", "cross", "faceforward"),
    *("reflect", "refract", "outerProduct", "determinant", "inverse", *builtins.PACKING),
)
_OWN = ("UV", "Size", "Resolution", "Depth", "Color", "Alpha", *map(str.title, CHANNELS), "Normal")

# Blender connects the mesh's UVs by one of these keys: up to 5.1 the first, and since then the second.
_UV = (
    'vector UV = 0 [[ string widget = "null", '
    'string defaultgeomprop = "UV0", string mtlx_defaultgeomprop = "UV0" ]],'
)

_DERIVATIVES = """\
// The steps on the surface to the next pixels. Cycles's Dx and Dy point anywhere, and are not drawn out where
// the surface is seen at a slant, so they are turned to run along the picture's axes, and then stretched.
vector sf_first = cross(Dy(P), Ng), sf_second = cross(Ng, Dx(P));
float sf_area = dot(Dx(P), sf_first);
vector sf_gradient(float x) {{ return (Dx(x) * sf_first + Dy(x) * sf_second) / sf_area; }}
vector sf_step(vector along) {{
    float facing = max(abs(dot(I, Ng)), 0.01);
    vector away = I - Ng * dot(I, Ng);
    return min(length(Dx(P)), length(Dy(P))) * (along + away * dot(away, along) / (facing + facing * facing));
}}
vector sf_upwards = normalize({up});
vector sf_sideways = cross(sf_upwards, Ng);
vector sf_step_x = sf_step({right}), sf_step_y = sf_step(sf_upwards);
float sf_dFdx(float x) {{ return dot(sf_gradient(x), sf_step_x); }}
float sf_dFdy(float x) {{ return dot(sf_gradient(x), sf_step_y); }}
float sf_fwidth(float x) {{ return abs(sf_dFdx(x)) + abs(sf_dFdy(x)); }}
"""
_ON_UVS = {
    "up": "sf_gradient(UV[1])",
    "right": "sf_sideways * sign(dot(sf_sideways, sf_gradient(UV[0])))",
    "place": "UV[0], UV[1]",
    "normal": """\
// The tangents follow from how the UVs change over the surface.
vector sf_right = cross(sf_gradient(UV[1]), N), sf_up = cross(N, sf_gradient(UV[0]));
float sf_turn = sign(dot(sf_right, sf_gradient(UV[0])));
Normal = normalize(sf_turn * (sf_x * normalize(sf_right) + sf_y * normalize(sf_up)) + sf_z * N);""",
}
# Blender has z up.
_IN_THE_WORLD = {
    "up": "Dy(P)",
    "right": "sf_sideways",
    "place": "".join(f"{v}[0], {v}[2], -{v}[1], " for v in ("P", "N", "sf_origin", "Ng")) + "Size",
    "normal": "Normal = normal(sf_x, -sf_z, sf_y);",
}
_END = """\
float sf_r, sf_g, sf_b, sf_depth, sf_x, sf_y, sf_z;
point sf_origin = transform("object", "world", point(0));
{entry}({place}, Resolution[0], Resolution[1], Depth,
    sf_r, sf_g, sf_b, Alpha, Height, Roughness, Metalness, sf_depth, sf_x, sf_y, sf_z);
Color = color(sf_r, sf_g, sf_b);
{normal}"""


def text(job: Job, **options: Any) -> str:
    for token in (uniform.token for uniform in job.program.uniforms if uniform.is_leveled):
        raise token.error(
            f"'{token.text}' is read through mipmaps, and Cycles gives a script no level of them"
        )
    material = material_of(
        job,
        lambda type, _: type in (VEC2, VEC3),
        lookups=(stand_ins.plain_lookup, stand_ins.lookup_by_position),
        facet=True,
        **options,
    )
    module = material.module
    stand_ins.replace_builtins(module, stand_ins.named(_LACKING))
    flow.without_switches(module)
    sequence(module, _is_lacking, everywhere=True)
    names = material.name_inputs(legal, _OWN)
    printer = OslPrinter(module, _OWN, {each.variable: each.param for each in material.inputs})
    mapped = _ON_UVS if material.size is None else _IN_THE_WORLD
    code = [*_DERIVATIVES.format(**mapped).splitlines(), *printer.code()]

    sockets = [_UV]
    if material.size is not None:
        sockets = [f"// {SIZE_DOC}", f"float Size = {scalar(material.size, 'float')},"]
    for (group, advanced), inputs in material.sections().items():
        page = ".".join([group or ""] * bool(group) + ["Advanced"] * advanced)
        sockets += ["", f"// {one_line(page)}"] * bool(page)
        sockets += [_socket(with_linear_color(each), names[each.label], page) for each in inputs]
    sockets += [
        "",
        f"// {RESOLUTION_DOC}",
        "vector Resolution = vector({}, {}, 0),".format(*material.resolution),
        f"// {DEPTH_DOC}",
        f"float Depth = {scalar(material.depth, 'float')},",
        "output color Color = 0,",
        "output float Alpha = 1,",
        *(f"output float {name.title()} = 0," for name in CHANNELS),
        "output normal Normal = N",
    ]
    lines = [
        f"// {heading(job)}",
        "// Turn on Open Shading Language in Cycles, open this file in a Script node, and connect Color,",
        "// Roughness, Metalness and Normal to a Principled BSDF. What was p.x in GLSL is p_x here.",
        "",
        *osl_builtins.helpers("\n".join(code)),
        f"shader {symbol(job)}_material(",
        *indent(sockets),
        ") {",
        *indent([*code, "", *_END.format(entry=printer.names.given[module.entry], **mapped).splitlines()]),
    ]
    return "\n".join([*lines, "}", ""])


def _is_lacking(value: Expression) -> bool:
    """A call may need statements before it, which must run only if its side of a choice does."""
    if isinstance(value, tree.Conditional) or (
        isinstance(value, tree.Binary) and value.token.text in ("&&", "||")
    ):
        return not value.type.is_basic or any(nodes.callees(side) for side in value.operands[1:])
    return False


def _socket(each: Input, name: str, page: str) -> str:
    param, type = each.param, each.type
    notes: dict[str, Any] = {
        "label": each.label if name != each.label else "",
        "help": each.doc,
        "page": page,
    }
    if type.holds_sampler:
        declared, notes["widget"] = f'string {name} = ""', "filename"
    elif type.is_scalar:
        kind = "float" if type.base == "float" else "int"
        declared = f"{kind} {name} = {osl_builtins.number(each.numbers[0], type.base)}"
        notes["widget"] = "checkBox" if type.base == "bool" else "mapper" if param.choices else ""
        notes["options"] = "|".join(f"{choice}:{index}" for index, choice in enumerate(param.choices))
    else:
        kind = "color" if each.is_color else "vector"
        numbers = [osl_builtins.number(number, "float") for number in [*each.numbers, 0.0][:3]]
        declared = f"{kind} {name} = {kind}({', '.join(numbers)})"
    metadata = [
        f"string {key} = {json.dumps(one_line(words), ensure_ascii=False)}"
        for key, words in notes.items()
        if words
    ]
    if each.bounds and type.base != "uint":
        ends = zip(("min", "max"), each.bounds, strict=True)
        metadata += [f"{type.base} {key} = {osl_builtins.number(end, type.base)}" for key, end in ends]
    return f"{declared} [[ {', '.join(metadata)} ]]," if metadata else f"{declared},"
