"""What GLSL 4 added, and mipmaps, against the driver's own reading of the text."""

import numpy as np
import pytest
import torch
from fragments import SIZE, assert_draws, assert_matches_driver, fragment, refusal

import shaderfit as sf
from shaderfit.backends import opengl
from shaderfit.compiler import compile_shader
from shaderfit.compiler.rewriting import with_values

pytestmark = pytest.mark.usefixtures("gl")
IMAGE = torch.rand(4, 8, 16, generator=torch.Generator().manual_seed(0))


def modern(body, before=""):
    return fragment(body, before).replace("#version 330", "#version 450")


@pytest.mark.parametrize(
    "body",
    [
        "bits(bitfieldExtract(u, n.x, n.y * 6)); bits(uint(bitfieldExtract(i, n.x, n.y * 6)));",
        "bits(bitfieldInsert(u, ~v, n.x, n.y * 6)); bits(bitfieldExtract(u, 0, 32)); "
        "bits(bitfieldReverse(v));",
        "c = vec4(bitCount(ivec2(i, v)), findLSB(u << n.x), findMSB(i >> n.x)) + float(findMSB(u >> n.y));",
        "uint k; bits(uaddCarry(u, v, k)); bits(k); bits(usubBorrow(u, v, k)); bits(k);",
        "uint h, l; umulExtended(u, v, h, l); bits(h); bits(l); int a, b; "
        "imulExtended(i, int(v), a, b); bits(uint(a));",
        "ivec2 e; c.xy = frexp(vec2(p.x * 3.7, -float(n.y) / 9.), e); c.zw = ldexp(vec2(e), n - 3);",
        "bits(packUnorm4x8(unpackSnorm4x8(u))); bits(packSnorm4x8(unpackUnorm4x8(v).wzyx * 1.7 - 0.9));",
        "c = vec4(dFdxFine(p.x * p.y), dFdyFine(p.x * p.y), fwidthCoarse(p.x), 1);",
    ],
)
def test_bit_functions_match_the_driver(body):
    before = "void bits(uint b) { c = c.wxyz * 0.5 + vec4((uvec4(b) >> uvec4(0, 8, 16, 24)) & 255u); }"
    numbers = "uint u = uint(n.x + 7 * n.y) * 2654435769u, v = ~u * 747796405u; int i = int(u);"
    assert_matches_driver(modern(numbers + body, before))


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (
            "const float B[2][3] = {{0, .5, 1}, {.75, .25, 2}};",
            "c.xyz = vec3(B[n.y % 2][n.x % 3], B.length(), B[0].length());",
        ),
        (
            "const int[2] B[] = int[][](int[](1, 2), int[](3, 4), int[](5, 6));",
            "c.x = float(B[n.y % 3][n.x % 2]);",
        ),
        (
            "void fill(out vec2 a[2], float k) { a = vec2[2](vec2(k), vec2(k, 1)); }",
            "vec2 a[2][2][2]; for (int i = 0; i < 4; i++) fill(a[i / 2][i % 2], float(i));"
            "a[n.x % 2][0][1].y += x; a[0] = a[n.y % 2]; c = vec4(a[0][0][1], a[1][1][0].x, a[0] == a[1]);",
        ),
    ],
)
def test_arrays_of_arrays_match_the_driver(before, body):
    assert_matches_driver(modern(body, before))


def test_a_uniform_array_of_arrays_is_one_parameter_of_its_shape():
    source = modern("c = vec4(w[0][2], w[1][0], 0, 1);", "uniform float w[2][3] = {{1, 2, 3}, {4, 5, 6}};")
    assert sf.Shader(source).params["w"].default == ((1, 2, 3), (4, 5, 6))
    values = {"w": [[0, 0, 7], [8, 0, 0]]}
    assert_draws(sf.Shader(source), (7, 8, 0, 1), values)
    assert_matches_driver(with_values(compile_shader(source), values))
    assert "must be float[3], not float[2]" in refusal("float a[2][3] = {{1, 2, 3}, float[](1, 2)};")


@pytest.mark.parametrize(
    ("call", "hints", "tolerance"),
    [
        ("textureGather(image, p / 4.3) + textureGather(image, -p / 6.1, 2)", "", 1e-4),
        ("textureGatherOffset(image, p / 4.3, ivec2(-1, 2), 3)", "nearest clamp", 1e-4),
        ("textureLod(image, p / 4.3, 2.0) + textureLod(image, p / 4.3, 9.0)", "", 1e-4),
        ("textureLodOffset(image, p / 4.3, x * 6.0 - 1.0, ivec2(1, -1))", "clamp", 1e-4),
        ("textureLod(image, p / 4.3, x * 4.0)", "nearest", 1e-4),
        (
            "texelFetch(image, n % 2, 2) + vec4(textureSize(image, 4), textureQueryLevels(image), 0)",
            "",
            1e-4,
        ),
        # Drivers may approximate the level of detail, and llvmpipe's logarithm is linear between octaves.
        ("textureGrad(image, p / 4.3, vec2(x, 0.0), vec2(0.0, 0.1))", "", 0.03),
        ("texture(image, p / 5.3) + texture(image, p / 9.0, 1.5)", "mipmap", 0.03),
    ],
)
def test_gathers_and_mipmaps_match_the_driver(call, hints, tolerance):
    source = modern(f"c = {call};", f"uniform sampler2D image; // {hints}")
    shader = sf.Shader(source)
    param = shader.params["image"]
    assert param.mipmap == ("Gather" not in call)
    texture = opengl.Texture(IMAGE.numpy(), param.filter, param.wrap, param.mipmap)
    assert_draws(shader, opengl.draw(source, {"image": texture}, *SIZE), {"image": IMAGE}, tolerance)


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_a_mipmap_is_the_mean_of_its_texels_and_has_gradients(backend):
    before = "uniform sampler2D a, b; uniform float lod = 3.5;"
    before += "vec4 blur(sampler2D s) { return textureLod(s, vec2(0.25, 0.5), lod); }"
    shader = sf.Shader(modern("c = blur(a) + 0.0 * textureLod(b, p, 0.0);", before))
    assert shader.params["a"].mipmap and not shader.params["b"].mipmap
    image, lod = IMAGE.clone().requires_grad_(), torch.tensor(3.5, requires_grad=True)
    color = shader.render({"a": image, "b": IMAGE, "lod": lod}, 1, backend=backend)[0, 0, 0]
    left, whole = IMAGE[0, :, :8].mean(), IMAGE[0].mean()
    color.backward()
    np.testing.assert_allclose([color.item(), lod.grad], [(left + whole) / 2, whole - left], atol=1e-5)
    np.testing.assert_allclose(image.grad[0, 3, 7:9], [0.5 / 64 + 0.5 / 128, 0.5 / 128], rtol=1e-4)


@pytest.mark.parametrize("backend", ["torch", "native"])
@pytest.mark.parametrize(
    ("red", "slope"),
    [
        ("unpackUnorm2x16(packUnorm2x16(vec2(uv.x * k, 0.0))).x", 0.5),
        ("unpackHalf2x16(packHalf2x16(vec2(1.0, uv.x * k))).y", 0.5),
        ("0.5 + 0.5 * normalize(vec2(uv.x - k, 0.0)).x", -1),
    ],
)
def test_the_mean_has_its_slope_through_packing_and_through_a_flat_normalize(red, slope, backend):
    shader = sf.Shader(f"in vec2 uv; uniform float k; void main() {{ gl_FragColor = vec4({red}); }}")
    k = torch.tensor(0.37, requires_grad=True)
    shader.render({"k": k}, 32, backend=backend)[0].mean().backward()
    assert k.grad == pytest.approx(slope, rel=0.02)
