"""An include file with a function for Unity's Custom Function node and Unreal's Custom node."""

import re
from typing import Any

from ...compiler import builtins, tree
from ...compiler.datatypes import Type
from ...compiler.porting import flow, nodes, stand_ins
from ...compiler.porting.reserved import safe_name
from ...compiler.porting.sequencing import is_compound, sequence
from ...compiler.printer import Printer, indent, scalar
from ...compiler.tree import Expression, Function, Variable
from ..comments import heading, one_line, reading
from ..job import Job
from .material import DEPTH_DOC, SIZE_DOC, Input, Material, material_of, symbol, with_linear_color

# The language's words, the intrinsics that the code calls, and those of the engines' macros that are likely.
_KEYWORDS = re.compile(
    r"""(bool|int|uint|dword|half|float|double|real|fixed|min\d+\w+|u?int\d+_t|float\d+_t)([1-4](x[1-4])?)?
    |vector|matrix|string|texture|sampler|sampler_state|(RW)?(Texture\w*|\w*Buffer)|Sampler\w*State|[ct]buffer
    |linear|point|line|lineadj|triangle|triangleadj|nointerpolation|groupshared|register|packoffset|pass|export
    |technique\d*|compile\w*|column_major|[su]norm|(pixel|vertex)(shader|fragment)|stateblock\w*|auto|catch|char
    |\w+_cast|delete|explicit|friend|mutable|new|operator|private|protected|signed|throw|try|typename|virtual
    |indices|vertices|primitives|payload|center|mul|frac|lerp|rsqrt|atan2|dd[xy]|as(float|u?int)|NULL|TRUE|FALSE
    |(TWO_|HALF_|FOUR_|INV_\w*)?PI|EPSILON|LOOP|UNROLL|BRANCH|FLATTEN|(UNITY|SHADER|MATERIAL|FLT|HALF|REAL)_\w+""",
    re.VERBOSE,
)
_LACKING = (
    *("mod", "modf", "asinh", "acosh", "atanh", "mix", "normalize", "faceforward", "reflect", "refract"),
    *("matrixCompMult", "outerProduct", "inverse", *builtins.PACKING),
)
_RENAMED = {
    "fract": "frac",
    "mix": "lerp",
    "inversesqrt": "rsqrt",
    "roundEven": "round",
    "dFdx": "ddx",
    "dFdy": "ddy",
    "floatBitsToInt": "asint",
    "floatBitsToUint": "asuint",
    "intBitsToFloat": "asfloat",
    "uintBitsToFloat": "asfloat",
}
_OUTPUTS = {
    "Color": "float3",
    "Alpha": "float",
    "Height": "float",
    "Roughness": "float",
    "Normal": "float3",
    "Metalness": "float",
}
_OWN = ("UV", *_OUTPUTS, "resolution", "relief_depth", "parameters", "sf_color")

_GUIDE = """\
//
// Unity: in a Custom Function node of single precision, name {name} for an input for each main parameter,
//   or {name}_fitted for none. Connect UV, and give the node the outputs below, in their order.
// Unreal: in a Custom node, include this file, define SHADERFIT_V_DOWN, and call {name}_float, or
//     {name}_Parameters p = {name}_defaults();
//     // Copy the node's inputs into p here.
//     {name}_evaluate(UV, p, {textures}Color, Alpha, Height, Roughness, Normal, Metalness);
// Every function also comes without Metalness. Colours are linear, in and out. Normal is in tangent space."""


def text(job: Job, **options: Any) -> str:
    name = symbol(job)
    material = material_of(
        job,
        lambda type, _: not type.is_matrix,
        lookups=(stand_ins.plain_lookup,),
        keeps_srgb="SHADERFIT_GAMMA",
        **options,
    )
    module = material.module
    stand_ins.replace_builtins(module, stand_ins.named(_LACKING))
    stand_ins.plain_operators(module)
    flow.without_switches(module)
    sequence(module, is_compound, everywhere=True)
    names = material.name_inputs(_legal, _OWN)
    textures = [each for each in material.inputs if each.type.holds_sampler]
    numbers = [each for each in material.inputs if not each.type.holds_sampler]
    module.names |= {each.variable: f"{name}_in.{names[each.label]}" for each in numbers}
    flow.as_arguments(module, [each.variable for each in textures])
    own = [f"{name}_{end}" for end in ("in", "Parameters", "defaults", "evaluate", "float", "fitted_float")]
    printer = _HlslPrinter(module, [*own, *(f"{names[t.label]}Sampler" for t in textures)], f"{name}_")
    printer.mipmapped = {names[each.label] for each in textures if each.param.mipmap}

    declared = [f"Texture2D {names[t.label]}, SamplerState {names[t.label]}Sampler" for t in textures]
    passed = "".join(f"{names[each.label]}, {names[each.label]}Sampler, " for each in textures)
    outputs = ", ".join(f"out {type} {output}" for output, type in _OUTPUTS.items())
    last = ", ".join([*declared, outputs])
    main = [each for each in numbers if not each.param.advanced]
    guide = [f"// {names[each.label]}: sRGB turned off; {reading(each.param)}." for each in textures]

    def without_metalness(head: str, arguments: list[str]) -> list[str]:
        arguments = ", ".join([*arguments, *declared, outputs]).split(", ")[:-1]
        call = f"{head}({', '.join(argument.split()[-1] for argument in arguments)}, Metalness);"
        return ["", f"void {head}({', '.join(arguments)}) {{", *indent(["float Metalness;", call]), "}"]

    def node(head: str, inputs: list[Input]) -> list[str]:
        own = ["float2 UV", *(printer.declaration(i.type, names[i.label]) for i in inputs)]
        arguments = [*own, *declared, outputs]
        statements = [
            f"{name}_Parameters parameters = {name}_defaults();",
            *(f"parameters.{names[each.label]} = {names[each.label]};" for each in inputs),
            f"{name}_evaluate(UV, parameters, {passed}{', '.join(_OUTPUTS)});",
        ]
        return [
            "",
            f"void {head}(",
            *indent(",\n".join(arguments).splitlines()),
            ") {",
            *indent(statements),
            "}",
            *without_metalness(head, own),
        ]

    lines = [
        f"// {heading(job)}",
        _GUIDE.format(name=name, textures=passed),
        *guide,
        f"#ifndef SHADERFIT_HAS_{name}\n#define SHADERFIT_HAS_{name}",
        "#undef SHADERFIT_GAMMA\n#ifdef UNITY_COLORSPACE_GAMMA\n#define SHADERFIT_GAMMA true",
        "#else\n#define SHADERFIT_GAMMA false\n#endif",
        "",
        *_parameters(name, material, names, printer),
        "",
        f"static {name}_Parameters {name}_in;",
        *([_TEXTURES] if textures else []),
        printer.structs() + printer.code(),
        f"void {name}_evaluate(float2 UV, {name}_Parameters parameters, {last}) {{",
        f"    {name}_in = parameters;",
        "#ifdef SHADERFIT_V_DOWN\n    UV.y = 1.0 - UV.y;\n#endif",
        "    float4 sf_color;",
        f"    {printer.names.given[module.entry]}(UV, parameters.resolution, parameters.relief_depth, "
        f"{f'sf_color, Height, Roughness, Metalness, Normal, {passed}'[:-2]});",
        "    Color = sf_color.rgb;\n    Alpha = sf_color.a;",
        "#ifdef SHADERFIT_V_DOWN\n    Normal.y = -Normal.y;\n#endif",
        "}",
        *without_metalness(f"{name}_evaluate", ["float2 UV", f"{name}_Parameters parameters"]),
        *node(f"{name}_float", main),
        *node(f"{name}_fitted_float", []),
    ]
    return "\n".join([*lines, "#endif", ""])


def _parameters(name: str, material: Material, names: dict[str, str], printer: Printer) -> list[str]:
    """The struct of all the numbers, and the function that gives their fitted values."""
    members, defaults = [], []
    for (group, advanced), inputs in material.sections().items():
        title = ", ".join([one_line(group or "")] * bool(group) + ["advanced"] * advanced)
        members += ["", f"// -- {title} --"] * bool(title)
        for each in inputs:
            if not each.type.holds_sampler:
                own, value = names[each.label], printer.expression(material.value(with_linear_color(each)))
                members += [f"/// {each.doc}"] * bool(each.doc)
                members.append(f"{printer.declaration(each.type, own)};  // = {value} {each.hints}".rstrip())
                defaults.append(f"parameters.{own} = {value};")
    members += [
        "",
        f"/// {SIZE_DOC}",
        "float2 resolution;",
        f"/// {DEPTH_DOC}",
        "float relief_depth;",
    ]
    defaults += [
        "parameters.resolution = float2({}.0, {}.0);".format(*material.size),
        f"parameters.relief_depth = {scalar(material.depth, 'float')};",
    ]
    return [
        f"struct {name}_Parameters {{",
        *indent(members),
        "};",
        "",
        f"{name}_Parameters {name}_defaults() {{",
        *indent([f"{name}_Parameters parameters;", *defaults, "return parameters;"]),
        "}",
    ]


_TEXTURES = """\
#ifndef SHADERFIT_TEXTURES
#define SHADERFIT_TEXTURES
int2 sf_size(Texture2D image, int level) {
    uint width, height, levels;
    image.GetDimensions(level, width, height, levels);
    return int2(width, height);
}

float2 sf_at(float2 position) {
#ifdef SHADERFIT_V_DOWN
    position.y = 1.0 - position.y;
#endif
    return position;
}

float4 sf_fetch(Texture2D image, int2 position, int level) {
#ifdef SHADERFIT_V_DOWN
    position.y = sf_size(image, level).y - 1 - position.y;
#endif
    return image.Load(int3(position, level));
}
#endif
"""


def _legal(name: str) -> str:
    return f"sf_{name}" if _KEYWORDS.fullmatch(name) else safe_name(name)


class _HlslPrinter(Printer):
    """A GLSL matrix is held transposed, so that indices keep their meaning and products swap their sides."""

    mipmapped: set[str]

    def legal(self, name: str) -> str:
        return _legal(name)

    def type(self, type: Type) -> str:
        if type.base == "array" and type.element is not None:
            return f"{self.type(type.element)}_array{type.length}"
        if type.is_matrix:
            return f"float{type.length}x{type.rows}"
        return f"{type.base}{type.size}" if type.is_vector else super().type(type)

    def globals(self) -> list[str]:
        arrays = dict.fromkeys(f.result.type for f in self.functions if f.result.type.base == "array")
        lines = [f"typedef {self.declaration(array, self.type(array))};" for array in arrays]
        return lines + [f"static {line}" for line in super().globals()]

    def parameter(self, parameter: Variable) -> str:
        if not parameter.type.holds_sampler:
            return super().parameter(parameter)
        name = self.names.give(parameter, parameter.name)
        return f"Texture2D {name}, SamplerState {name}Sampler"

    def argument(self, expression: Expression) -> str:
        text = self.expression(expression)
        return f"{text}, {text}Sampler" if expression.type.holds_sampler else text

    def expression(self, expression: Expression) -> str:
        return (
            super()
            .expression(expression)
            .replace("uintBitsToFloat(", "asfloat(", isinstance(expression, tree.Number))
        )

    def operator(self, expression: Expression, left: str, right: str) -> str:
        word, types = expression.token.text, [operand.type for operand in expression.operands]
        if word in ("*", "*=") and any(t.is_matrix for t in types) and not any(t.is_scalar for t in types):
            return f"{left} = " * (word == "*=") + f"mul({right}, {left})"
        if word in ("==", "!=") and not types[0].is_scalar:
            return f"{'all' if word == '==' else 'any'}({left} {word} {right})"
        return super().operator(expression, left, right)

    def construct(self, construct: Expression, arguments: list[str]) -> str:
        type, first = construct.type, construct.operands[0]
        if not type.is_basic:
            return f"{{{', '.join(arguments)}}}"
        if not (type.is_vector and len(arguments) == 1 and first.type.is_scalar):
            return super().construct(construct, arguments)
        if isinstance(first, tree.Number | tree.Read):
            return super().construct(construct, arguments * type.size)
        return f"(({self.type(type)})({arguments[0]}))"

    def call(self, call: tree.Call, arguments: list[str]) -> str:
        name = call.function.name
        if isinstance(call.function, Function) or name == "fma":
            return super().call(call, arguments)
        if call.operands[0].type.holds_sampler:
            return self._lookup(name, self.expression(call.operands[0]), *arguments[1:])
        if name in builtins.RELATIONS or name == "not":
            sides = [self.expression(nodes.grouped(operand)) for operand in call.operands]
            return f"({f' {builtins.RELATIONS[name]} '.join(sides)})" if sides[1:] else f"(!{sides[0]})"
        if name == "sign":
            return f"{self.type(call.type)}(sign({arguments[0]}))"
        name = "atan2" if name == "atan" and arguments[1:] else _RENAMED.get(name, name)
        return f"{name}({', '.join(arguments)})"

    def _lookup(self, name: str, image: str, *arguments: str) -> str:
        if name in ("textureSize", "texelFetch"):
            return f"{'sf_size' if name == 'textureSize' else 'sf_fetch'}({', '.join([image, *arguments])})"
        position, *levels = arguments
        method = {"textureLod": "SampleLevel", "textureGrad": "SampleGrad"}.get(
            name, "SampleBias" if levels else "Sample"
        )
        if image not in self.mipmapped:
            method, levels = "SampleLevel", ["0.0"]
        return f"{image}.{method}({', '.join([f'{image}Sampler', f'sf_at({position})', *levels])})"
