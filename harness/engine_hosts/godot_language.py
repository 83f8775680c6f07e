"""Checks a spatial shader against "Shading language" in Godot 4's manual, without the engine.

That language is GLSL ES 3.00 with other declarations and with less in it. So glslang checks the code as ES,
which has no implicit conversions either, and the rules here check the rest.
"""

import re
from collections import Counter

from harness.programs import glslang_errors
from shaderfit.compiler import compile_shader, tree
from shaderfit.compiler.porting import nodes

_TYPE = r"(?:bool|int|uint|float|[biu]?vec[234]|mat[234]|sampler2D)"
_NUMBER = r"-?[\d.]+(?:e[+-]?\d+)?"
_HINT = (
    rf"(?:source_color|hint_range\({_NUMBER}(?:, {_NUMBER}){{1,2}}\)|hint_enum\(\"[^\"]*\"(?:, \"[^\"]*\")*\)"
    r"|hint_default_\w+|hint_normal|filter_(?:nearest|linear)(?:_mipmap)?|repeat_(?:en|dis)able)"
)
_UNIFORM = re.compile(rf"^uniform ({_TYPE} \w+)(?: : {_HINT}(?:, {_HINT})*)?(?: = (.+?))?;", re.MULTILINE)
_OTHERS = re.compile(r"\Ashader_type spatial;|^group_uniforms(?: \w+(?:\.\w+)?)?;", re.MULTILINE)
_BUILT_IN = """#version 300 es
precision highp float;
const float PI = 3.14, TAU = 6.28, E = 2.72;
const bool OUTPUT_IS_SRGB = false;
uniform mat4 MODEL_MATRIX, VIEW_MATRIX;
out vec4 godot_output;
"""
_IN_FRAGMENT = (
    "vec2 UV; vec3 ALBEDO, NORMAL, NORMAL_MAP; vec4 COLOR; float ALPHA, ROUGHNESS, METALLIC;"
    "bool FRONT_FACING;"
)
_IN_VERTEX = "vec3 VERTEX, NORMAL; mat3 MODEL_NORMAL_MATRIX;"


def faults(shader: str) -> list[str]:
    code = re.sub(r"//.*|/\*.*?\*/", "", shader).strip()
    code = _UNIFORM.sub(lambda m: f"const {m[1]} = {m[2]};" if m[2] else f"uniform {m[1]};", code)
    code = re.sub(r"(\w+) (\w+)(\[\d+\]) = \{(.*)\};", r"\1 \2\3 = \1\3(\4);", _OTHERS.sub("", code))
    code = code.replace("void fragment() {", f"void main() {{ {_IN_FRAGMENT}")
    varyings = re.findall(r"^varying \w+ (\w+);", code, re.MULTILINE)
    code = code.replace("void vertex() {", f"void vertex() {{ {_IN_VERTEX}").replace("varying ", "")
    if errors := glslang_errors(_BUILT_IN + code):
        return [errors]
    names = Counter(re.findall(r"^\w\S* (\w+)\(", code, re.MULTILINE))
    found = [f"{name} is overloaded" for name, count in names.items() if count > 1]
    found += re.findall(r"\bmat[234]x[234]\b|\^\^", code)
    program = compile_shader(_BUILT_IN + code).program
    found += [
        f"{g.variable.name} is a global variable"
        for g in program.globals
        if g.variable.storage == "plain" and g.variable.name not in varyings
    ]
    outer = {
        *names,
        *(g.variable.name for g in program.globals),
        *(u.variable.name for u in program.uniforms),
    }
    for function in program.functions:
        own = [each.variable for each in nodes.walk(function.body) if isinstance(each, tree.Declare)]
        found += [f"{v.name} hides a global" for v in (*function.parameters, *own) if v.name in outer]
        found += filter(None, map(_fault, nodes.walk(function.body)))
    return found


def _fault(node: tree.Statement) -> str | None:
    if isinstance(node, tree.Sequence):
        return "the comma operator"
    if isinstance(node, tree.Jump) and node.token.text == "discard":
        return "discard"
    if not (isinstance(node, tree.Construct) and node.type.is_basic):
        return None
    type, given = node.type, [operand.type for operand in node.operands]
    if type.is_matrix:
        is_known = given == [type.element] * type.length or (not given[1:] and not given[0].is_vector)
    else:
        converts = len(given) == 1 and given[0].size == type.size and not given[0].is_matrix
        fits = all(each.base == type.base and not each.is_matrix for each in given)
        is_known = converts or (fits and sum(each.size for each in given) in (1, type.size))
    return None if is_known else f"{type}({', '.join(map(str, given))})"
