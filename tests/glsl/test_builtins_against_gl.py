"""Each exact builtin against OpenGL, on negative, zero and boundary arguments."""

import itertools
import math

import numpy as np
import pytest
import torch

from shaderfit import glsl
from shaderfit.backends import opengl

pytestmark = pytest.mark.usefixtures("gl")

BELOW_ONE, BELOW_HALF = (float(np.nextafter(np.float32(x), np.float32(0))) for x in (1, 0.5))
SIZES = [0.0, 1e-9, 0.25, BELOW_HALF, 0.5, BELOW_ONE, 1.0, 1.5, 2.0, 2.5, 3.0, 7.3]
REAL = [*SIZES, *(-x for x in SIZES)]
HUGE = [*REAL, 8388609.0, -8388609.0, 4194304.5, -4194305.5, 1e20, -1e20]
NONZERO = [x for x in REAL if x]
POSITIVE = [x for x in REAL if x > 0]
UNIT = [x for x in REAL if abs(x) <= 1]
FEW = [-2.5, -1.0, 0.0, 0.25, 1.0, 3.0]
SPECIAL = [*FEW, math.inf, -math.inf, math.nan]
VECTORS = [(0, 0, 0), (1, 0, 0), (0, -1, 0), (0.6, 0, -0.8), (-0.48, 0.6, 0.64), (-2.5, 0.3, 7.1)]
PAIRS = list(itertools.product([-3.0, -1.0, -0.3, 0.0, 1e-6, 0.3, 1.0, 65504.0], repeat=2))
WORDS = [0, 1, 0x3C00, 0x7BFF8001, -0x7FFF8000, 0x12345678, -0x3C003C00]

# The name, GL's error beyond which a difference counts, and the values of each argument.
COMPONENTWISE = [
    *[(name, 0, [HUGE]) for name in ("abs", "sign", "floor", "ceil", "trunc", "round", "roundEven")],
    *[(name, 2e-6, [REAL]) for name in ("radians", "degrees", "sin", "cos", "tan", "exp", "exp2")],
    *[(name, 2e-5, [REAL]) for name in ("sinh", "cosh", "asinh", "atan")],
    ("tanh", 2e-6, [HUGE]),
    ("fract", 1e-7, [HUGE]),
    ("asin", 4e-4, [UNIT]),
    ("acos", 4e-4, [UNIT]),
    ("acosh", 2e-6, [[1.0, 1.5, 7.3]]),
    ("atanh", 2e-6, [[x for x in UNIT if abs(x) < 1]]),
    ("log", 2e-6, [[0.0, *POSITIVE]]),
    ("log2", 2e-6, [[0.0, *POSITIVE]]),
    ("sqrt", 2e-7, [[0.0, *POSITIVE]]),
    ("inversesqrt", 2e-7, [[0.0, *POSITIVE]]),
    ("isnan", 0, [SPECIAL]),
    ("isinf", 0, [SPECIAL]),
    ("atan", 2e-5, [NONZERO, REAL]),
    ("atan", 2e-5, [[0.0], NONZERO]),
    ("pow", 2e-5, [[0.0, *POSITIVE], [0.25, 1.0, 2.0, 3.0]]),
    ("pow", 2e-5, [POSITIVE, FEW]),
    ("mod", 0, [REAL, [x for x in NONZERO if abs(x) > 1e-3]]),
    ("min", 0, [SPECIAL, SPECIAL]),
    ("max", 0, [SPECIAL, SPECIAL]),
    ("step", 0, [REAL, REAL]),
    ("clamp", 0, [SPECIAL, [-2.5, 0.0], [0.0, 1.0]]),
    ("mix", 0, [FEW, FEW, REAL]),
    ("smoothstep", 2e-7, [FEW, FEW, REAL]),
]


def on_gl(expression, arguments):
    """The vec4 ``expression`` for each row of (N, k) ``arguments``, which it reads as vec4 a, b, c and d."""
    count = len(arguments[0])
    texels = np.zeros((4, 4, count), np.float32)
    for row, argument in enumerate(arguments):
        texels[: argument.shape[1], 3 - row] = argument.T
    reads = "".join(
        f"vec4 {name} = texelFetch(t, ivec2(gl_FragCoord.x, {row}), 0);" for row, name in enumerate("abcd")
    )
    source = f"""#version 330 core
        #extension GL_ARB_shading_language_packing : enable
        uniform sampler2D t; out vec4 o; void main() {{ {reads} mat3 M = mat3(a.xyz, b.xyz, c.xyz);
        o = {expression}; }}"""
    return torch.from_numpy(opengl.draw(source, {"t": opengl.Texture(texels, "nearest")}, count, 1)[:, 0].T)


def crossed(*choices):
    """Every combination, as one (N, k) tensor for each argument."""
    rows = list(itertools.product(*choices))
    return [
        torch.tensor(column, dtype=torch.float32).view(len(rows), -1) for column in zip(*rows, strict=True)
    ]


def assert_same(ours, theirs, tolerance):
    torch.testing.assert_close(
        ours.float(), theirs[:, : ours.shape[1]], rtol=tolerance, atol=tolerance, equal_nan=True
    )


@pytest.mark.parametrize(
    ("name", "tolerance", "choices"), COMPONENTWISE, ids=[row[0] for row in COMPONENTWISE]
)
def test_componentwise_builtin(name, tolerance, choices):
    arguments = crossed(*choices)
    expected = on_gl(f"vec4({name}({', '.join('abc'[: len(choices)])}))", arguments)
    assert_same(getattr(glsl, name)(*arguments), expected, tolerance)


@pytest.mark.parametrize(
    "name", ["lessThan", "lessThanEqual", "greaterThan", "greaterThanEqual", "equal", "notEqual"]
)
def test_comparison(name):
    arguments = crossed(SPECIAL, SPECIAL)
    assert_same(getattr(glsl, name)(*arguments), on_gl(f"vec4({name}(a, b))", arguments), 0)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("length", 1),
        ("distance", 2),
        ("dot", 2),
        ("cross", 2),
        ("reflect", 2),
        ("faceforward", 3),
        ("normalize", 1),
    ],
)
def test_geometric_builtin(name, count):
    arguments = crossed(*[VECTORS[name == "normalize" :]] * count)
    call = f"{name}({', '.join(f'{letter}.xyz' for letter in 'abc'[:count])})"
    assert_same(getattr(glsl, name)(*arguments), on_gl(f"vec4(vec3({call}), 0.0)", arguments), 1e-6)


def turned(a, b, c):
    return torch.stack([a, b, c], -2)


@pytest.mark.parametrize(
    ("expression", "ours"),
    [
        ("refract(a.xyz, b.xyz, c.x)", lambda a, b, c: glsl.refract(a, b, c[:, :1])),
        ("vec3(determinant(M))", lambda *m: glsl.determinant(turned(*m))),
        ("inverse(M + 9.0 * mat3(1.0))[1]", lambda *m: glsl.inverse(turned(*m) + 9 * torch.eye(3))[:, 1]),
        ("transpose(M)[2]", lambda *m: glsl.transpose(turned(*m))[:, 2]),
        ("matrixCompMult(M, M)[1]", lambda *m: glsl.matrixCompMult(turned(*m), turned(*m))[:, 1]),
        ("outerProduct(a.xyz, b.xy)[1]", lambda a, b, c: glsl.outerProduct(a, b[:, :2])[:, 1]),
        ("mat2x3(M) * c.xy", lambda a, b, c: glsl.matmul(turned(a, b, c)[:, :2], c[:, :2])),
        ("mix(a, b, lessThan(c, a)).xyz", lambda a, b, c: glsl.mix(a, b, glsl.lessThan(c, a))),
        ("vec3(any(lessThan(a.xyz, b.xyz)))", lambda a, b, c: glsl.any(glsl.lessThan(a, b))),
        ("vec3(all(not(lessThan(a.xyz, b.xyz))))", lambda a, b, c: glsl.all(glsl.not_(glsl.lessThan(a, b)))),
        ("vec3(a.z, vec2(b.y))", lambda a, b, c: glsl.vec3(a[:, 2:], glsl.vec2(b[:, 1:2]))),
        ("vec4(1.0, a.xy, b.x).yzw", lambda a, b, c: glsl.vec4(1, a[:, :2], b[:, :1])[:, 1:]),
        ("modf(a.xyz, d.xyz)", lambda a, b, c: glsl.modf(a)[0]),
        ("(modf(a.xyz, d.xyz), d.xyz)", lambda a, b, c: glsl.modf(a)[1]),
        ("(a * b + c).xyz", glsl.fma),
        ("pow(a.xyz, vec3(2.0))", lambda a, b, c: glsl.pow(a, 2)),
        (
            "vec3(clamp(ivec3(a), -1, 2) * sign(ivec3(b)))",
            lambda a, b, c: glsl.clamp(a.int(), -1, 2) * glsl.sign(b.int()),
        ),
        ("vec3(floatBitsToInt(a.xyz) >> 16)", lambda a, b, c: glsl.floatBitsToInt(a) >> 16),
        ("vec3(floatBitsToUint(a.xyz) & 65535u)", lambda a, b, c: glsl.floatBitsToUint(a) & 65535),
        (
            "intBitsToFloat(ivec3(a * 1e6) + 1000000000)",
            lambda a, b, c: glsl.intBitsToFloat((a * 1e6).int() + 10**9),
        ),
        (
            "uintBitsToFloat(uvec3(ivec3(a) - 1000000000))",
            lambda a, b, c: glsl.uintBitsToFloat(a.int() - 10**9),
        ),
    ],
)
def test_matrices_constructors_and_the_rest(expression, ours):
    arguments = crossed(VECTORS, VECTORS, VECTORS)
    expected = on_gl(f"vec4({expression}, 0.0)", arguments)
    assert_same(ours(*arguments), expected, 2e-5)


@pytest.mark.parametrize("kind", ["Unorm", "Snorm", "Half"])
def test_packing(kind):
    pairs = crossed(PAIRS)
    packed = getattr(glsl, f"pack{kind}2x16")(*pairs)
    halves = on_gl(f"vec4((uvec4(pack{kind}2x16(a.xy)) >> uvec4(0, 16, 0, 0)) & 65535u)", pairs)
    assert_same(torch.cat([packed, packed >> 16], 1) & 65535, halves, 0)

    words = torch.tensor(WORDS, dtype=torch.int32)[:, None]
    split = (torch.cat([words, words >> 16], 1) & 65535).float()
    expected = on_gl(f"unpack{kind}2x16(uint(a.x) | uint(a.y) << 16).xyxy", [split])
    assert_same(getattr(glsl, f"unpack{kind}2x16")(words), expected, 2e-7)


@pytest.mark.parametrize("wrap", ["repeat", "clamp"])
@pytest.mark.parametrize("filter", ["linear", "nearest"])
def test_texture(filter, wrap):
    texels = torch.rand(4, 3, 5, generator=torch.Generator().manual_seed(0))
    source = """#version 330 core
        uniform sampler2D t; out vec4 o; void main() { o = texture(t, (gl_FragCoord.xy - 24.5) / 16.0); }"""
    expected = opengl.draw(source, {"t": opengl.Texture(texels.numpy(), filter, wrap)}, 64, 64)
    line = (torch.arange(64) - 24) / 16
    uv = glsl.vec2(line[None, :, None], line.flip(0)[:, None, None])
    image = glsl.texture(glsl.Sampler(texels, filter, wrap), uv).movedim(-1, 0)
    torch.testing.assert_close(image, torch.from_numpy(expected), rtol=0, atol=1e-5)


def test_texel_fetch_and_size():
    texels = torch.rand(4, 3, 5, generator=torch.Generator().manual_seed(0))
    source = """#version 330 core
        uniform sampler2D t; out vec4 o;
        void main() { o = texelFetch(t, ivec2(gl_FragCoord.xy), 0) + vec4(textureSize(t, 0), 0, 0); }"""
    expected = opengl.draw(source, {"t": opengl.Texture(texels.numpy())}, 5, 3)
    position = glsl.vec2(torch.arange(5)[None, :, None], torch.arange(3).flip(0)[:, None, None])
    image = glsl.texelFetch(texels, position) + glsl.vec4(glsl.textureSize(texels), 0, 0)
    torch.testing.assert_close(image.movedim(-1, 0), torch.from_numpy(expected))
