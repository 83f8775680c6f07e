"""Shaders that between them use the whole language."""

import itertools
from pathlib import Path

import torch

import shaderfit as sf
from harness import random_glsl
from shaderfit.compiler import builtins, checks
from shaderfit.compiler.datatypes import NAMED

# Every kind of uniform, and names that one host or another has taken.
INPUTS = """
struct Light { vec3 tint; float power; };
in vec2 uv;
out vec4 fragColor;
out float height;
/// A "quoted" */ word ??/
uniform float UV = 0.25;                       // range(0, 1) group(Wear and tear)
uniform float filter = 0.003;                  // range(0.001, 0.01) log group(Wear and tear) advanced
uniform float relief_depth = -0.1, frac = 0.1, normal = 0.2, PI = 0.3, lerp = 0.1;
uniform int sides = 5;                         // range(3, 12)
uniform int bond = 1;                          // choices(running, "stack" bond)
uniform uint mask = 4000000000u;
uniform bool flip = true;
uniform vec2 centre = vec2(0.4, 0.6);          // range(0, 1)
uniform float centre_x = 0.05, weights_2 = 0.1;
uniform vec3 color = vec3(0.7, 0.2, 0.1);      // color
uniform vec4 glaze = vec4(0.1, 0.5, 0.9, 0.5); // color
uniform vec4 slope = vec4(0.1, -0.2, 0.3, 0.1);
uniform float weights[3] = float[3](0.1, 0.2, 0.3);
uniform vec3 palette[2] = vec3[2](vec3(0.2, 0.9, 0.4), vec3(0.8, 0.1, 0.5)); // color
uniform ivec2 cells = ivec2(3, 2);
uniform bvec2 mirrored = bvec2(true, false);
uniform mat2 turn = mat2(0.8, 0.6, -0.6, 0.8);
uniform Light light = Light(vec3(0.9, 0.8, 0.6), 0.4);
uniform float unused[2], grid[2][3] = {{0.0, 0.1, 0.2}, {0.3, 0.4, 0.5}};
float saturate(float x) { return clamp(x, 0, 1); }
vec3 lit(Light l) { return l.tint * l.power; }
void main() {
    vec2 p = turn * (uv - centre) * cells;
    vec3 sum = color * filter * 100 + dot(slope, vec4(uv, 1, 1)) + glaze.rgb * glaze.a * sin(sides * p.x);
    sum += palette[int(2 * uv.x)] * weights[int(3 * uv.y)] + lit(light) + 0.1 * vec3(mirrored, flip);
    sum += UV * uv.x + relief_depth + frac * normal + PI * lerp + centre_x + weights_2 + 0.1 * bond;
    fragColor = vec4(0.35 * sum + grid[1][0] - grid[0][2] + float(mask >> 28u) / 100, 1);
    height = saturate(0.5 + 0.4 * sin(p.y));
}
"""

TEXTURES = """
struct Layer { sampler2D image; float gain; };
in vec2 uv;
uniform sampler2D paper;  // nearest clamp
uniform sampler2D ink[2];
uniform Layer layer;
vec3 tap(sampler2D image, vec2 p) { return texture(image, p).rgb; }
vec3 tap(Layer l) { return (0.1 + l.gain) * tap(l.image, uv); }
void main() {
    vec3 sum = tap(paper, 1.3 * uv - 0.107) + tap(layer);
    for (int i = 0; i < 2; i++) sum += tap(ink[i], uv * float(2 + i));
    sum += texelFetch(paper, ivec2(uv * vec2(textureSize(paper, 0) - 1)), 0).rgb;
    sum += textureProjOffset(paper, vec3(uv, 1.87), ivec2(1, 2)).rgb;
    gl_FragColor = vec4(0.2 * sum + 4 * vec3(dFdx(uv.x), dFdy(uv.y), fwidth(uv.x - uv.y)), 1);
}
"""

# What expressions and statements may do that some host's may not.
FLOW = """
in vec2 uv;
struct Hit { float d; int id; vec2 at[2]; };
const Hit NONE = Hit(9.0, 0, vec2[2](vec2(0), vec2(1)));
const mat2 TURN = mat2(0.5) * mat2(1, 2, 3, 4);
int calls = 0;
float total = uv.x < 0.5 ? 0.1 : 0.2;
Hit nearer(Hit a, Hit b) { return a.d < b.d ? a : b; }
float[2] pair(float x) { return float[2](x, 1.0 - x); }
void up() { calls++; }
void down() { calls--; }
bool counted(bool x) { up(); return x; }
void swap(inout float a, inout float b) { float t = a; a = b; b = t; }
float halved(inout float x) { x *= 0.5; total += 0.01; return x; }
void hole() { if (length(uv - 0.5) < 0.2) discard; }
void main() {
    hole();
    Hit h = nearer(nearer(NONE, Hit(uv.x, 1, vec2[2](uv, uv.yx))), Hit(uv.y, 2, NONE.at));
    float ends[2] = uv.x < uv.y ? pair(uv.x) : pair(0.3);
    uv.y < 0.4 ? up() : down();
    (up(), ends = (calls++, pair(ends[1])));
    vec3 c = vec3(h.d, h.at[h.id - 1]);
    if (counted(uv.x < 0.3) && counted(uv.y < 0.7) || (h == NONE ^^ ends != pair(0.7))) swap(c.x, c[h.id]);
    int i, j;
    for (i = 0, j = 5; counted(i < j); i++, j--) {
        switch (i + h.id) {
            case 1: c.x += 0.05;
            case 2: if (uv.y > 0.8) continue; float step = 0.03; c.y += step; break;
            default: c.z *= 0.9;
        }
        total += 0.01;
    }
    do { if (++i == 4) continue; c = c.yzx; } while (halved(c.x) > 0.2);
    switch (uint(h.id)) { case 1u: c.xy = TURN * c.xy * 0.3; break; default: c.stp += 0.1; }
    gl_FragColor = vec4(0.6 * c + 0.4 * vec3(total, 0.05 * calls, 0.5 * ends[0]), 1);
}
"""


def images(folder: Path) -> dict[str, Path]:
    """Files for the samplers of TEXTURES. The rest are left black."""
    files = {
        name: folder / f"image{index}.png" for index, name in enumerate(["paper", "ink[1]", "layer.image"])
    }
    for seed, file in enumerate(files.values()):
        sf.save_image(torch.rand(3, 5, 7, generator=torch.Generator().manual_seed(seed)), file)
    return files


def _argument(type, index: int) -> str:
    """A value that varies up the picture, and keeps away from where a function jumps or has no value."""
    numbers = [f"wave({index * 16 + part}.0)" for part in range(type.size)]
    forms = {
        "float": "{}",
        "int": "int(32.0 * {}) - 16",
        "uint": "uint(4096.0 * {}) * 1000003u",
        "bool": "{} < 0.5",
    }
    return f"{type}({', '.join(forms[type.base].format(number) for number in numbers)})"


def _table(name: str, expressions: list[tuple[str, object]], columns: int = 96) -> list[sf.Shader]:
    """Shaders that show one expression in each column, so that a wrong one is over 1% of the picture."""
    shaders = []
    for start in range(0, len(expressions), columns):
        rows = []
        for column, (text, type) in enumerate(expressions[start : start + columns]):
            cells = (
                [f"r[{c}][{r}]" for c in range(type.length) for r in range(type.rows)]
                if type.is_matrix
                else None
            )
            cells = cells or ([f"r[{index}]" for index in range(type.size)] if type.size > 1 else ["r"])
            form = "float({0} % 251u + ({0} >> 24u)) * 0.1" if type.base == "uint" else "float({})"
            form = "float({0} & 1023) * 0.1" if type.base == "int" else form
            terms = " + ".join(f"{1 + index / 4} * {form.format(cell)}" for index, cell in enumerate(cells))
            rows.append(f"if (column == {column}) {{ {type} r = {text}; sum = {terms}; }}")
        source = f"""
        // It is exact in float32, however a host orders the arithmetic.
        float wave(float k) {{
            int mixed = int(gl_FragCoord.y) * (7 + 2 * int(k)) + int(k * k);
            return (float(mixed % 53) + 5.25 + k / 64.0) / 64.0;
        }}
        void main() {{
            int column = int(gl_FragCoord.x);
            float sum = 0.0;
            {chr(10).join(rows)}
            gl_FragColor = vec4(0.5 + 0.4 * sin(vec3(1.0, 0.3, 0.01) * sum), 1.0);
        }}"""
        shaders.append(sf.Shader(source, name=f"{name} {len(shaders) + 1}"))
    return shaders


def _is_used(type) -> bool:
    """Godot has no oblong matrices."""
    return type.is_basic and not (type.is_matrix and type.rows != type.length)


def builtin_functions() -> list[sf.Shader]:
    """Every overload of every builtin but those of textures and derivatives."""
    expressions = []
    for name, overloads in builtins.overloads().items():
        for overload in overloads:
            types = overload.parameters
            if overload.pure and name == overload.name and all(map(_is_used, (*types, overload.result))):
                arguments = [_argument(type, index) for index, type in enumerate(types)]
                if name in ("acosh", "inverse"):
                    arguments[0] += f" + {types[0]}(3.0)"
                elif name in ("clamp", "smoothstep"):
                    arguments[name == "clamp"] += f" / {types[name == 'clamp']}(64)"
                    arguments[1 + (name == "clamp")] += " + 40" * (types[0].base == "int")
                elif name.endswith("BitsToFloat"):
                    arguments[0] = f"({arguments[0]} & {types[0]}(0xFFFFFF)) | {types[0]}(0x3F000000)"
                elif name == "unpackHalf2x16":
                    arguments[0] += " & 0xBFFFBFFFu"
                expressions.append((f"{name}({', '.join(arguments)})", overload.result))
    return _table("builtins", expressions)


def operators() -> list[sf.Shader]:
    """Operators and constructors, on every pair of some types that allows them."""
    names = ["float", "int", "uint", "bool", "vec2", "vec3", "ivec3", "uvec2", "bvec2", "mat2", "mat3"]
    found = []
    symbols = ["+", "-", "*", "/", "%", "<<", ">>", "&", "^", "<", "==", "!="]
    for (left, right), symbol in itertools.product(
        itertools.product(map(NAMED.get, names), repeat=2), symbols
    ):
        type = checks._binary_type(symbol, left, right)
        if type is not None:
            a, b = _argument(left, 0), _argument(right, 1)
            if symbol in ("<<", ">>", "%", "/") and right.base != "float":
                b = f"(({b} & {right}(15)) + {right}(1))"
            a = f"abs({a})" if symbol == "%" and left.base == "int" else a
            found.append((f"{a} {symbol} {b}", type))
    for form in [
        "mat3(mat2)",
        "mat2(mat3)",
        "mat3(float)",
        "mat2(vec4)",
        "mat2(vec3,float)",
        "mat3(vec2,vec4,vec3)",
        "vec4(mat2)",
        "float(vec3)",
        "vec3(ivec3)",
        "vec2(vec4)",
        "vec3(int,vec3)",
        "ivec3(vec2,bool)",
        "bvec2(vec2)",
        "uvec2(int)",
        "mat2(int,bool,vec2)",
        "vec3(bool)",
    ]:
        type, *given = map(NAMED.get, form.rstrip(")").replace("(", ",").split(","))
        found.append((f"{type}({', '.join(_argument(each, at) for at, each in enumerate(given))})", type))
    found += [(f"-{_argument(NAMED[name], 0)}", NAMED[name]) for name in ("mat2", "uvec2", "ivec3")]
    return _table("operators", found)


def random_program(seed: int) -> sf.Shader:
    """Its colour is a checksum of all that it computed."""
    source = random_glsl.program(seed).replace("& 255u);\n}", "& 255u) / 255.0;\n    color.a = 1.0;\n}")
    return sf.Shader(source, name=f"random {seed}")


# Every channel, and a depth that follows a parameter.
METAL = """
in vec2 uv; out vec4 fragColor;
out float metalness; out float height_depth; out float height; out float roughness;
uniform float scale = 1.0;  // range(0.5, 4)
uniform float worn = 0.5;   // range(0, 1)
void main() {
    height = 0.5 + 0.5 * sin(9.0 * scale * uv.x) * cos(7.0 * scale * uv.y);
    height_depth = 0.15 / scale;
    metalness = smoothstep(-0.3, 0.3, height - worn);
    roughness = 0.9 - 0.5 * metalness;
    fragColor = vec4(mix(vec3(0.5, 0.25, 0.1), vec3(0.9, 0.8, 0.6), metalness), 1.0);
}
"""

# It measures the pixel, fades a wave by that, and skips what has faded. Its colour shows the measure.
FILTERED = """
in vec2 uv; out vec4 fragColor; out float height;
uniform float waves = 9.0;  // range(5, 12)
mat2 footprint;
void main() {
    footprint = mat2(dFdx(uv), dFdy(uv));
    float kept = 1.0 - smoothstep(0.1, 0.5, waves * max(length(footprint[0]), length(footprint[1])));
    height = 0.5;
    if (kept > 0.0) height += 0.4 * kept * sin(3.0 * waves * uv.x + 5.0 * atan(uv.y + 0.2, uv.x - 0.5));
    fragColor = vec4(30.0 * length(footprint[0]), 30.0 * length(footprint[1]), height, 1.0);
}
"""
