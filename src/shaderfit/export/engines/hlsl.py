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
from ...core.channels import CHANNELS
from ..comments import heading, one_line, reading
from ..job import Job
from .material import (
    DEPTH_DOC,
    RESOLUTION_DOC,
    SIZE_DOC,
    Input,
    Material,
    is_coverage,
    material_of,
    symbol,
    with_linear_color,
)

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
_OUTPUTS = [
    "float3 Color",
    "float Alpha",
    "float Height",
    "float Roughness",
    "float3 Normal",
    "float Metalness",
]
# The short form's, which are those of Shader Graph's master stack.
_SHORT_OUTPUTS = ["float3 Color", "float3 Normal", "float Metalness", "float Smoothness"]
_IN_THE_WORLD = ["float3 Position", "float3 WorldNormal", "float3 Origin"]
_OWN = (
    *(declared.split()[1] for declared in (*_OUTPUTS, *_SHORT_OUTPUTS, *_IN_THE_WORLD)),
    *("UV", "resolution", "relief_depth", "world_size", "parameters", "sf_color", "sf_maps"),
)

_GUIDE = """\
//
// Unity: in a Custom Function node of single precision, name {name}_short for a few inputs, {name} for each
//   main parameter, or {name}_fitted for none. Give the node the function's arguments, in their order.
// Unreal: in a Custom node, include this file, define SHADERFIT_V_DOWN, and call {name}_float, or
//     {name}_Parameters p = {name}_defaults();
//     // Copy the node's inputs into p here.
//     {name}_evaluate({place}, p, {textures}Color, Alpha, Height, Roughness, Normal, Metalness);
// A last argument Metalness may be left out. Colours are linear, in and out. Normal is in {space} space."""
# Both engines are left-handed. Unreal has z up, and measures in centimetres.
_SPACE = """\
#ifndef SHADERFIT_AXES
#ifdef SHADERFIT_V_DOWN
#define SHADERFIT_AXES(v) (v).xzy
#define SHADERFIT_METRES 0.01
#else
#define SHADERFIT_AXES(v) ((v) * float3(1.0, 1.0, -1.0))
#define SHADERFIT_METRES 1.0
#endif
#endif"""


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
    ends = ("in", "Parameters", "defaults", "evaluate", "float", "fitted_float", "short_float")
    own = [*(f"{name}_{end}" for end in ends), *(f"{names[t.label]}Sampler" for t in textures)]
    printer = _HlslPrinter(module, own, f"{name}_")
    printer.mipmapped = {names[each.label] for each in textures if each.param.mipmap}

    images = [names[each.label] for each in textures]
    passed = "".join(f"{image}, {image}Sampler, " for image in images)
    place = ["float2 UV"] if material.size is None else _IN_THE_WORLD
    evaluate = [f"{name}_in = parameters;", "float4 sf_color, sf_maps;"]
    call = f"parameters.resolution, parameters.relief_depth, {f'sf_color, sf_maps, Normal, {passed}'[:-2]});"
    if material.size is None:
        flipped = "#ifdef SHADERFIT_V_DOWN\n    {};\n    #endif".format
        call = f"{printer.names.given[module.entry]}(UV, {call}"
        evaluate += [flipped("UV.y = 1.0 - UV.y"), call, flipped("Normal.y = -Normal.y")]
    else:
        position, origin = (f"SHADERFIT_METRES * SHADERFIT_AXES({point})" for point in ("Position", "Origin"))
        evaluate += [
            f"{printer.names.given[module.entry]}({position}, SHADERFIT_AXES(WorldNormal), {origin},",
            f"    parameters.world_size, {call}",
            "Normal = SHADERFIT_AXES(Normal);",
        ]
    evaluate += ["Color = sf_color.rgb;", "Alpha = sf_color.a;"]
    evaluate += [f"{channel.title()} = sf_maps[{index}];" for index, channel in enumerate(CHANNELS)]

    def node(head: str, inputs: list[Input], outputs: list[str]) -> list[str]:
        statements = [
            f"{name}_Parameters parameters = {name}_defaults();",
            *(f"parameters.{names[each.label]} = {names[each.label]};" for each in inputs),
            *(f"{output};" for output in _OUTPUTS if output not in outputs),
            f"{name}_evaluate({_names(place)}, parameters, {passed}{_names(_OUTPUTS)});",
            *["Smoothness = 1.0 - Roughness;"] * (outputs is _SHORT_OUTPUTS),
        ]
        arguments = [*place, *(printer.declaration(each.type, names[each.label]) for each in inputs)]
        return _overloads(f"{name}_{head}", arguments, images, outputs, statements)

    main = [each for each in numbers if not each.param.advanced]
    few = [each for each in numbers if each.label in ("seed", "scale") or is_coverage(each.label, each.param)]
    lines = [
        f"// {heading(job)}",
        _GUIDE.format(
            name=name,
            place=_names(place),
            textures=passed,
            space="tangent" if material.size is None else "world",
        ),
        *(f"// {names[each.label]}: sRGB turned off; {reading(each.param)}." for each in textures),
        f"#ifndef SHADERFIT_HAS_{name}\n#define SHADERFIT_HAS_{name}",
        "#undef SHADERFIT_GAMMA\n#ifdef UNITY_COLORSPACE_GAMMA\n#define SHADERFIT_GAMMA true",
        "#else\n#define SHADERFIT_GAMMA false\n#endif",
        *[_SPACE] * (material.size is not None),
        "",
        *_parameters(name, material, names, printer),
        "",
        f"static {name}_Parameters {name}_in;",
        *([_TEXTURES] if textures else []),
        printer.structs() + printer.code(),
        *_overloads(
            f"{name}_evaluate", [*place, f"{name}_Parameters parameters"], images, _OUTPUTS, evaluate
        ),
        *node("short_float", few, _SHORT_OUTPUTS),
        *node("float", main, _OUTPUTS),
        *node("fitted_float", [], _OUTPUTS),
    ]
    return "\n".join([*lines, "#endif", ""])


def _names(declarations: list[str]) -> str:
    return ", ".join(declared.split()[-1] for declared in declarations)


def _overloads(
    head: str, inputs: list[str], images: list[str], outputs: list[str], body: list[str]
) -> list[str]:
    """A function, again without a last Metalness, and both again for Shader Graph's kind of texture."""

    def function(kind: str, outputs: list[str], statements: list[str]) -> list[str]:
        textures = [f"{kind}Texture2D {image}, {kind}SamplerState {image}Sampler" for image in images]
        arguments = ",\n".join([*inputs, *textures, ", ".join(f"out {output}" for output in outputs)])
        return [f"void {head}(", *indent(arguments.splitlines()), ") {", *indent(statements), "}", ""]

    def forwarding(kind: str, kept: list[str], passed: str) -> list[str]:
        arguments = ", ".join([_names(inputs), *(passed.format(image) for image in images), _names(outputs)])
        return function(kind, kept, [*(f"{o};" for o in outputs[len(kept) :]), f"{head}({arguments});"])

    forms = [outputs, *[outputs[:-1]] * (outputs is _OUTPUTS)]
    lines = function("", outputs, body)
    lines += [line for kept in forms[1:] for line in forwarding("", kept, "{0}, {0}Sampler")]
    if images:
        wrapped = (forwarding("Unity", kept, "{0}.tex, {0}Sampler.samplerstate") for kept in forms)
        lines += ["#ifdef UNITY_TEXTURE_INCLUDED", *(line for form in wrapped for line in form), "#endif"]
    return lines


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
    members += ["", f"/// {RESOLUTION_DOC}", "float2 resolution;", f"/// {DEPTH_DOC}", "float relief_depth;"]
    defaults += [
        "parameters.resolution = float2({}.0, {}.0);".format(*material.resolution),
        f"parameters.relief_depth = {scalar(material.depth, 'float')};",
    ]
    if material.size is not None:
        members += [f"/// {SIZE_DOC}", "float world_size;"]
        defaults.append(f"parameters.world_size = {scalar(material.size, 'float')};")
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
