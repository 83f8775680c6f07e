"""Seeded, well-typed random programs, for comparing the back ends with OpenGL.

``python harness/random_glsl.py FIRST LAST`` runs more seeds than the tests do, and prints those that differ.
"""

import random
import re
import sys
from dataclasses import dataclass, field

SIZE = 9, 5

_VECTORS = {
    f"{prefix}vec{size}": (base, size)
    for prefix, base in (("", "float"), ("i", "int"), ("u", "uint"), ("b", "bool"))
    for size in (2, 3)
}
_SHAPES = {base: (base, 1) for base in ("float", "int", "uint", "bool")} | _VECTORS
_BY_SHAPE = {shape: name for name, shape in _SHAPES.items()}
_PARTS = {
    **{name: [(f".{letter}", base) for letter in "xyz"[:size]] for name, (base, size) in _VECTORS.items()},
    "mat2": [("[0]", "vec2"), ("[1]", "vec2")],
    "Item": [(".weight", "float"), (".cell", "ivec2"), (".tags", "int[3]")],
    "int[3]": [(f"[{index}]", "int") for index in range(3)],
    "vec2[3]": [(f"[{index}]", "vec2") for index in range(3)],
    "Item[2]": [(f"[{index}]", "Item") for index in range(2)],
}
_TYPES = [*_SHAPES, "float", "int", "int", "vec2", "mat2", "Item", "int[3]", "vec2[3]", "Item[2]"]

# Every float stays a multiple of 1/8 within ±8, so arithmetic is exact and results agree bit for bit.
_PRELUDE = """#version 330
#define TIDY(x) (floor(clamp(x, -8.0, 8.0) * 8.0) / 8.0)
struct Item { float weight; ivec2 cell; int tags[3]; };
uniform int count = 3;
uniform vec2 shift = vec2(0.375, -1.25);
out vec4 color;
uint sum = 1u;
void note(uint x) { sum = sum * 31u + x + (sum >> 27u); }
bool noted(int x) { note(uint(x)); return (x & 2) == 0; }
mat2 tidy(mat2 m) { return mat2(TIDY(m[0]), TIDY(m[1])); }
"""


@dataclass
class _Context:
    readable: list[tuple[str, str]]
    writable: list[tuple[str, str]]
    result: str | None = None
    jumps: list[str] = field(default_factory=list)

    def inner(self, *jumps: str) -> _Context:
        return _Context(list(self.readable), list(self.writable), self.result, [*self.jumps, *jumps])


class _Writer:
    """Avoids what GLSL leaves undefined: an expression has side effects only between sequence points."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.functions: list[tuple[str, str, list[tuple[str, str]]]] = []
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def place(self, type: str, variables: list[tuple[str, str]], context: _Context) -> str | None:
        """A part of a variable, by members, swizzles and indices."""
        for _ in range(12):
            text, found = self.pick(variables)
            while found != type and found in _PARTS:
                if found in _VECTORS and type in _VECTORS and _VECTORS[found] == (_VECTORS[type][0], 3):
                    return f"{text}.{''.join(self.random.sample('xyz', 2))}"
                suffix, part = self.pick(_PARTS[found])
                if found != "Item" and self.random.random() < 0.4:
                    position = self.pick(["pixel.x", *(name for name, t in context.readable if t == "int")])
                    suffix = f"[uint({position}) % {len(_PARTS[found])}u]"
                text, found = text + suffix, part
            if found == type:
                return text
        return None

    def literal(self, type: str) -> str:
        if type in _PARTS:
            return f"{type}({', '.join(self.literal(part) for _, part in _PARTS[type])})"
        number = self.random.randint(-24, 24)
        texts = {"float": f"({number / 8})", "int": f"({number})", "uint": f"{abs(number) ** 6}u"}
        return texts.get(type, "true" if number > 0 else "false")

    def value(self, type: str, context: _Context, depth: int = 2) -> str:
        if depth <= 0 or self.random.random() < 0.15:
            found = self.random.random() < 0.85 and self.place(type, context.readable, context)
            return found or self.literal(type)
        form = self.pick(self.forms(type))
        return re.sub(r"<([\w\[\]]+)>", lambda match: self.value(match[1], context, depth - 1), form)

    def forms(self, type: str) -> list[str]:
        own, pick = f"<{type}>", self.pick
        forms = [f"(<bool> ? {own} : {own})"]
        if type in _PARTS:
            forms.append(f"{type}({', '.join(f'<{part}>' for _, part in _PARTS[type])})")
        if type == "mat2":
            forms += ["tidy(<mat2> * <mat2>)", "transpose(<mat2>)", "mat2(<float>)", "tidy(<mat2> - <float>)"]
        if type not in _SHAPES:
            return forms
        base, size = _SHAPES[type]
        other = {name: f"<{_BY_SHAPE[name, size]}>" for name in ("float", "int", "uint", "bool")}
        if base != "bool":
            forms += [f"{pick(['min', 'max'])}({own}, {own})", f"{type}({other['bool']})"]
        if base == "float":
            forms += [f"TIDY({own} {pick('+-*')} {own} {pick('+-*')} <float>)"]
            forms += [f"{pick(['abs', 'sign', 'floor', 'ceil', 'fract', 'trunc', 'roundEven', '-'])}({own})"]
            forms += [f"mod({own}, 2.0)", f"step(<float>, {own})", f"TIDY(mix({own}, {own}, <float>))"]
            forms += [f"TIDY(({other['int']} & 7) + {own})", f"mix({own}, {own}, {other['bool']})"]
            forms += {
                1: ["TIDY(dot(<vec3>, <vec3>))"],
                2: ["TIDY(<mat2> * <vec2>)", "TIDY(<vec2> * <mat2>)"],
            }.get(size, ["TIDY(cross(<vec3>, <vec3>))"])
        elif base != "bool":
            u = "u" * (base == "uint")
            forms += [f"({own} {pick('+-*&|^')} {own} {pick('+-*&|^')} <{base}>)", f"(~{own})"] * 2
            forms += [
                f"(({own} & 255{u}) {pick('/%')} (({own} & 7{u}) + 1{u}))",
                f"{type}(abs({other['float']}))",
            ]
            forms += [
                f"({own} {pick(['<<', '>>'])} (<int> & 15))",
                f"{type}({other['int' if u else 'uint']})",
            ]
        elif size == 1:
            scalar, whole = pick(["<float>", "<int>", "<uint>"]), f"<{pick(_TYPES)}>"
            forms += [f"({scalar} {pick(['<', '<=', '>', '>='])} {scalar})"] * 4
            forms += [
                f"({whole} {pick(['==', '!='])} {whole})",
                f"(!{own})",
                f"{pick(['any', 'all'])}(<bvec3>)",
            ]
            forms += [f"({own} {pick(['&&', '||', '^^'])} {own} {pick(['&&', '||'])} {own})"]
        else:
            pair = other[pick(["float", "int", "uint"])]
            forms += [f"{pick(['lessThan', 'greaterThanEqual', 'notEqual'])}({pair}, {pair})", f"not({own})"]
        return forms

    def condition(self, context: _Context) -> str:
        text = self.pick(["{0}", "{0}", "{0} && noted({1})", "{0} || noted({1})", "(note(3u), {0})"])
        return text.format(self.value("bool", context), self.value("int", context, 1))

    def notes(self, text: str, type: str) -> str:
        if type in _PARTS:
            return "".join(self.notes(text + suffix, part) for suffix, part in _PARTS[type])
        return f"note(uint({f'int({text} * 8.0)' if type == 'float' else text}));"

    def block(self, context: _Context, depth: int, *jumps: str) -> str:
        inner = context.inner(*jumps)
        lines = [self.statement(inner, depth) for _ in range(self.random.randint(1, 3))]
        return "{\n" + "\n".join([*lines, self.notes(*self.pick(inner.writable))]) + "\n}"

    def statement(self, context: _Context, depth: int) -> str:
        kinds = ["declare", "assign", "assign", "update", "jump", "call"] + [
            "branch",
            "loop",
            "switch",
        ] * depth
        return getattr(self, self.pick(kinds))(context, depth - 1)

    def declare(self, context: _Context, depth: int = 0) -> str:
        type, name = self.pick(_TYPES), self.name()
        text = f"{type} {name} = {self.value(type, context)};"
        context.readable.append((name, type))
        context.writable.append((name, type))
        return text

    def assign(self, context: _Context, depth: int) -> str:
        type = self.pick(_TYPES)
        target = self.place(type, context.writable, context)
        return f"{target} = {self.value(type, context)};" if target else self.declare(context)

    def update(self, context: _Context, depth: int) -> str:
        type = self.pick(["int", "uint", "ivec2"])
        target = self.place(type, context.writable, context)
        form = self.pick(["{0} += {1};", "{0} ^= {1};", "{0} *= {1};", "{0}++;", "--{0};"])
        return form.format(target, self.value(type, context)) if target else self.declare(context)

    def jump(self, context: _Context, depth: int) -> str:
        returns = [f"return {self.value(context.result, context)}"] if context.result else ["return"]
        condition = f"{self.condition(context)} && {self.value('bool', context)}"
        return f"if ({condition}) {self.pick(context.jumps * 2 + returns)};"

    def call(self, context: _Context, depth: int) -> str:
        if not self.functions:
            return self.declare(context)
        name, result, parameters = self.pick(self.functions)
        arguments = []
        free = [variable for variable in context.writable if variable[0] != "shared_cell"]
        fixed = _Context([("count", "int"), ("pixel", "ivec2")], [])
        for direction, type in parameters:
            argument = (
                self.value(type, context) if direction == "in" else free and self.place(type, free, fixed)
            )
            if not argument:
                return self.declare(context)
            arguments.append(argument)
            free = [variable for variable in free if not re.match(rf"{variable[0]}\b", argument)]
        variable = self.name()
        context.readable.append((variable, result))
        return f"{result} {variable} = {name}({', '.join(arguments)}); {self.notes(variable, result)}"

    def branch(self, context: _Context, depth: int) -> str:
        text = f"if ({self.condition(context)}) {self.block(context, depth)}"
        return text + self.pick(["", f" else {self.block(context, depth)}"])

    def loop(self, context: _Context, depth: int) -> str:
        i, inner = self.name(), context.inner()
        inner.readable.append((i, "int"))
        bound = self.pick(["2", "3", "count", "pixel.x - 4", f"({self.value('int', context, 1)} & 3)"])
        form = self.pick(
            [
                "for (int {0} = 0; {0} < {1}; {0}++) {2}",
                "for (int {0} = 0; noted({0}) || {0} < {1}; {0} += 2) {2}",
                "int {0} = 0; while (++{0} <= {1}) {2}",
                "int {0} = 0; do {2} while (++{0} < {1});",
            ]
        )
        return form.format(i, bound, self.block(inner, depth, "break", "continue"))

    def switch(self, context: _Context, depth: int) -> str:
        labels = self.random.sample(["case 0:", "case 1:", "case 2: case 3:", "default:"], 3)
        cases = [
            f"{label} {self.block(context, depth, 'break')} {self.pick(['break;', ''])}" for label in labels
        ]
        return f"switch ({self.value('int', context)} & 3) {{ {' '.join(cases)} }}"

    def function(self, outer: _Context) -> str:
        context = outer.inner()
        context.result, name = self.pick(_TYPES), self.name()
        parameters = [(self.pick(["in", "inout", "out"]), self.pick(_TYPES[:-4])) for _ in range(2)]
        variables = [(self.name(), type) for _, type in parameters]
        outs = [
            variable
            for variable, (direction, _) in zip(variables, parameters, strict=True)
            if direction == "out"
        ]
        first = "".join(f"{variable} = {self.value(type, context)};" for variable, type in outs)
        context.readable += variables
        context.writable += variables
        listed = ", ".join(
            f"{direction} {type} {v}" for (direction, type), (v, _) in zip(parameters, variables, strict=True)
        )
        body = f"{first} {self.block(context, 1)} return {self.value(context.result, context)};"
        self.functions.append((name, context.result, parameters))
        return f"{context.result} {name}({listed}) {{ {body} }}\n"

    def program(self) -> str:
        inputs = [
            ("count", "int"),
            ("shift", "vec2"),
            ("pixel", "ivec2"),
            ("point", "vec3"),
            ("bits", "uvec3"),
        ]
        context = _Context([*inputs, ("shared_cell", "ivec3")], [("shared_cell", "ivec3")])
        functions = "".join(self.function(context) for _ in range(2))
        body = "\n".join(
            [*(self.declare(context) for _ in range(4)), *(self.statement(context, 2) for _ in range(4))]
        )
        return f"""{_PRELUDE}ivec2 pixel; vec3 point; uvec3 bits; ivec3 shared_cell = ivec3(1, 2, 3);
{functions}void run() {{
{body}
{"".join(self.notes(*variable) for variable in context.writable)}
}}
void main() {{
    pixel = ivec2(gl_FragCoord.xy);
    bits = uvec3(pixel, pixel.x + 9 * pixel.y) * 2654435761u;
    point = vec3(bits >> 27u) / 8.0 - 2.0;
    run();
    color = vec4(uvec4(sum, sum >> 8u, sum >> 16u, sum >> 24u) & 255u);
}}
"""


def program(seed: int) -> str:
    """A program whose four channels are the bytes of a checksum of all that it computed."""
    return _Writer(seed).program()


def disagreements(seed: int) -> list[str]:
    """The back ends that differ from the driver's own reading of a program."""
    import shaderfit as sf
    from shaderfit.backends import opengl

    source = program(seed)
    expected, shader = opengl.draw(source, {}, *SIZE), sf.Shader(source)
    images = {backend: shader.render({}, *SIZE, backend=backend) for backend in ("torch", "native")}
    images["render_gl"] = shader.render_gl({}, *SIZE)
    return [name for name, image in images.items() if (image.numpy() != expected).any()]


if __name__ == "__main__":
    for number in range(*map(int, sys.argv[1:3])):
        if found := disagreements(number):
            print(number, found, flush=True)
