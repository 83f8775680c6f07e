"""Each construct of the language, on every back end, against the driver's own reading of the same text."""

import numpy as np
import pytest
import torch
from fragments import SIZE, assert_draws, assert_matches_driver, fragment

import shaderfit as sf
from shaderfit.backends import opengl

pytestmark = pytest.mark.usefixtures("gl")

# The body of main, and what stands before main.
CONSTRUCTS = {
    "number forms": ("c = vec4(1.e1 + .5f + 2E-1 + 3., 0x1F + 017, 4294967295u >> 28, 0XaU) * x;", ""),
    "precedence": ("c = vec4(1 + n.x * 2 << 1 | 1 ^ n.y & 3, -x - -x * 2. / 4., x < .5 == n.y > 1, 0);", ""),
    "implicit conversions": ("vec2 v = n; c = vec4(v + 1, x > .5 ? n.x : x, pow(2, n.y) + 1u);", ""),
    "casts": ("c = vec4(int(-p.x), uint(p.y), bool(x - .3125), float(bvec2(n).y) + int(vec3(7, 8, 9)));", ""),
    "swizzle writes": ("c.wx = p; c.zy = c.xw; c.xyz.zx += p; c.rg = c.gr; c.stpq.q *= 2.;", ""),
    "dynamic components": ("c[n.x % 4] = 1.; c.wzyx[n.y % 4] += p[n.x & 1];", ""),
    "matrix constructors": (
        "mat3 m = mat3(mat2(vec4(p, 3, 4))); mat2 s = mat2(mat4x3(x)); c = vec4(m[1] + m[2], s[1][1]);",
        "",
    ),
    "matrix products": (
        "mat2x3 a = mat2x3(1, 2, 3, p, 6); mat3x2 b = transpose(a) + 1.; vec3 v = a * p; v *= a * b;"
        "c = vec4(v * a, b * v) / 1e3;",
        "",
    ),
    "matrix elements": (
        "mat3 m = mat3(1); m[n.x % 3][n.y % 3] = x; m[1].zy -= p; m /= 2.; m++; c.rgb = -m[n.y % 3];",
        "",
    ),
    "inverses": (
        "mat4 m = mat4(9.) + outerProduct(p.xyyx, vec4(1, -1, .5, 0)); c = inverse(m)[1] * determinant(m);",
        "",
    ),
    "integer arithmetic": ("c = vec4(-n.x / 2, n.x % 3, (n.x - 4) >> 1, ~n.y & 5 | n.x << 2);", ""),
    "unsigned arithmetic": (
        "uint u = uint(n.x) * 2654435761u - 7u; u ^= u >> 15; c = vec4(u % 97u, u / 99999999u, u > 9u, u);",
        "",
    ),
    "compound assignments": ("int i = n.x; i <<= 3; i |= 5; i %= 11; i ^= 2; i &= 14; i >>= 1; c += i;", ""),
    "increments": ("int i = n.x, j = i++, k = --i; vec2 v = p--; c = vec4(i + j * k, v.x, ++p);", ""),
    "chained assignments": ("float a, b; c.x = a = b = x; c.y = (a += 1., b *= a, a + b);", ""),
    "whole comparisons": (
        "c = vec4(n == ivec2(1), S(x, n) != S(x, n.yx), int[](1, n.x) == int[2](1, 2), mat2(x) == mat2(x));",
        "struct S { float f; ivec2 i; };",
    ),
    "nested structs": (
        "B b = B(A[2](A(p), A(-p)), 1); b.a[n.x & 1].v.y += 2.; B d = b; d.k++; c.xyz = vec3(d.a[1].v, b.k);",
        "struct A { vec2 v; }; struct B { A a[2]; int k; };",
    ),
    "local and unnamed structs": (
        "struct S { float f; } s = S(x); { struct S { int i; }; c.x = S(n.y).i; } u.g = s.f; c += u.g;",
        "struct { float g; } u;",
    ),
    "arrays": (
        "float a[5]; for (int i = 0; i < a.length(); i++) a[i] = i * x; a[n.y] = 9.; c += a[n.x % 5];",
        "",
    ),
    "arrays as values": (
        "float[2] a = swap(float[](x, 3.)); c = vec4(a[0], swap(a)[n.x & 1], T[n.y % N], T.length());",
        "const int N = 3, T[] = int[N](4, 5, 6); float[2] swap(float a[2]) { return float[](a[1], a[0]); }",
    ),
    "overloads": (
        "c = vec4(f(x), f(n.x), f(p), f(x, 1));",
        "float f(float a) { return a; } float f(int a) { return -1.; } float f(vec2 a) { return a.y; }"
        "float f(float, float); float f(float a, float b) { return a + b; }",
    ),
    "out and inout": (
        "float a = x, b; split(a, b, c.zw); c.xy = vec2(a, b); split(c[n.x & 1], b, p);",
        "void split(inout float a, out float b, out vec2 v) { b = a * 2.; a += 1.; v = vec2(a, b); }",
    ),
    "arguments are copies": (
        "g = x; c.x = f(g, g); c.y = g;",
        "float g; float f(float a, const in float b) { g += 1.; a *= 3.; return a + b + g; }",
    ),
    "mutable globals": (
        "seed += x; float a = next(); if (n.y > 1) next(); c = vec4(a, next(), twice, 1);",
        "float seed = .25, twice = 2. * gl_FragCoord.y; float next() { return seed *= 1.5; }",
    ),
    "shadowing": ("float length = length(p); { float x = x * 2.; c.x = x; } c.yz = vec2(x, length);", ""),
    "short circuits": (
        "bool b = n.x > 2 && f(1) || n.y > 1 ^^ f(10); b ? f(100) : f(1000); c = vec4(calls, b, 0, 0);",
        "int calls = 0; bool f(int k) { calls += k; return k > 5; }",
    ),
    "a dangling else": ("if (n.x > 2) if (n.y > 2) c.x = 1.; else c.y = 1.; else; c.z = 1.;", ""),
    "switch": (
        "switch (n.x) { case 0: c.x++; case 1: c.y++; break; default: c.z++; case 2 + 2: { c.w++; } }",
        "",
    ),
    "switch in a loop": (
        "for (int i = 0; i < n.x; i++) { switch (i) { case 1: continue; case 3: break; case 4: return; "
        "default: c.x++; } c.y++; }",
        "",
    ),
    "a count from a uniform": ("for (int i = 0; i < k; ++i) c += x * i;", "uniform int k = 4;"),
    "a count from the pixel": ("for (float t = 0.; t < p.x; t += .75) c.x += t; c.y = 1.;", ""),
    "while and do": ("while (p.x > 1.) p.x /= 2., c.x++; do c.y++; while (c.y < p.y);", ""),
    "break and continue": (
        "for (int i = 0; i < 9; i++) { if (i == n.y) continue; for (int j = 0;; j++) { if (j >= i) break;"
        "c.x++; } if (i > n.x) break; c.y += i; }",
        "",
    ),
    "continue in do": ("int i = 0; do { if (++i == n.x) continue; c.x += i; } while (i < n.y);", ""),
    "a long loop": ("for (int i = 0; i < 3000; i++) c.x += float((i ^ n.x) & 3);", ""),
    "early returns": (
        "c.x = find(n.x, c.y); if (n.y == 1) return; c.z = 1.;",
        "int find(int k, out float seen) { seen = 0.; for (int i = 0; i < k; i++) for (int j = 0; j < k; j++)"
        "{ seen++; if (i * j == 6) return i; } return -1; }",
    ),
    "discard": (
        "c += 1.; for (int i = 0; i < n.x; i++) drop(i + n.y > 5);",
        "void drop(bool b) { if (b) discard; }",
    ),
    "a loop that discard ends": ("c += 1.; while (n.x > 3) if (n.x-- > 4) discard;", ""),
    "a declaration as a condition": ("while (bool more = n.x > 0) { c.x += float(more); n.x--; }", ""),
    "precision qualifiers": (
        "lowp float a = f(x); const mediump vec2 b = vec2(1); c = vec4(a, b, 0);",
        "precision highp float; precision lowp int; highp float f(in highp float a) { return a; }",
    ),
    "constant expressions": (
        "float a[N]; a[2] = K.y; c = vec4(a[2], a.length(), K.x, M[1][0]);",
        "const vec2 K = normalize(vec2(3, 4)); const int N = int(ceil(K.y * 4.)); const mat2 M = mat2(K, K);",
    ),
    "modf": ("c.xy = modf(p - 3.25, c.zw);", ""),
    "bit casts": (
        "c.xy = vec2(floatBitsToInt(x) >> 20, uintBitsToFloat(0x3f800000u | uint(n.x) << 20));",
        "",
    ),
    "derivatives on quads": ("c = vec4(dFdx(x * x), dFdy(p.y * p.y), fwidth(p * p));", ""),
    "derivatives in a loop": ("for (int i = 0; i < k; i++) c.x += dFdx(x *= x + 1.);", "uniform int k = 2;"),
    "an assignment within an expression": ("c.x = x + (x = 2.); c.y = x++ * 2. + x; c.z = p.x;", ""),
}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct_matches_the_driver(name):
    assert_matches_driver(fragment(*CONSTRUCTS[name]))


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_an_insertion_sort_sorts(backend):
    body = """int a[] = int[](n.x, 3, n.y, 1);
        for (int i = 1; i < 4; i++)
            for (int j = i; j > 0 && a[j - 1] > a[j]; j--) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
        c = vec4(a[0], a[1], a[2], a[3]);"""
    image = sf.Shader(fragment(body)).render(None, *SIZE, backend=backend).flip(1).permute(1, 2, 0)
    assert image.tolist() == [[sorted([x, 3, y, 1]) for x in range(SIZE[0])] for y in range(SIZE[1])]


@pytest.mark.parametrize(
    "call",
    [
        "texture(image, p / 5.)",
        "texture(image, p / 5., 2.)",
        "textureLod(image, p / 5., 1.)",
        "textureProj(image, vec4(p, 9, 5))",
        # A whole level, since the specification lets a driver approximate the level's logarithm.
        "textureGradOffset(image, p / 5., vec2(.5, 0), vec2(0, .25), ivec2(1, -2))",
        "texelFetch(image, n % 3, 0) + texelFetchOffset(image, n % 2, 0, ivec2(1))",
        "vec4(textureSize(image, 0), 0, 0)",
    ],
)
def test_texture_function_matches_the_driver(call):
    source = fragment(f"c = {call};", "uniform sampler2D image;")
    image = torch.rand(4, 3, 4, generator=torch.Generator().manual_seed(0))
    texture = opengl.Texture(image.numpy(), "linear", "repeat", mipmap="Lod" in call or "Grad" in call)
    expected = opengl.draw(source, {"image": texture}, *SIZE)
    assert_draws(sf.Shader(source), expected, {"image": image}, tolerance=1e-4)


# What GLSL leaves open and docs/glsl-support.md settles, and what only later versions allow.
@pytest.mark.parametrize(
    ("body", "before", "color"),
    [
        ("float a; vec2 b; c = vec4(a, b, 1);", "", (0, 0, 0, 1)),
        ("c += 1.; c.x = f(c.y);", "float f(out float a) {}", (0, 0, 1, 1)),
        (
            "c = vec4(A[n.x - 99], A[n.x + 2147483000], 0, 0);",
            "const int A[] = int[](4, 5, 6);",
            (4, 6, 0, 0),
        ),
        ("c[n.x + 99] = 1.; c[-1 - n.x] = 2.;", "", (2, 0, 0, 1)),
        ("vec2 a[] = {{1, 2}, vec2(3, 4),}; c = vec4(a[0], a[1].x.xx);", "", (1, 2, 3, 3)),
        ("c.x = sin(true);", "float sin(bool b) { return cos(0.) + sin(0.); }", (1, 0, 0, 0)),
        ("sample s = sample(2.); c.x = s.flat;", "struct sample { float flat; };", (2, 0, 0, 0)),
        ("c.x = round(x);", "float round(float a) { return 7.; }", (7, 0, 0, 0)),
        (
            "float half = 1., input = 2., a__b = 3., gl_x = 4.; c = vec4(half, input, a__b, gl_x);",
            "",
            (1, 2, 3, 4),
        ),
    ],
)
def test_what_drivers_disagree_on_has_one_meaning(body, before, color):
    assert_draws(sf.Shader(fragment(body, before)), color)


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_dividing_integers_by_zero_or_into_overflow_does_not_crash(backend):
    body = "c = vec4(9 / n.x + 9 % n.x, uint(n.y) / uint(n.x), (-2147483647 - 1) / (n.x - 1), 1 / 0);"
    image = sf.Shader(fragment(body)).render(None, *SIZE, backend=backend).numpy()
    assert np.isfinite(image).all() and (image[0, :, 2] == 5).all()


@pytest.mark.parametrize("backend", ["torch", "native"])
@pytest.mark.parametrize(
    "body",
    [
        "float a[3] = float[](k, k * k, 1.); a[n.x % 3] *= k; c += a[n.y % 3];",
        "for (int i = 0; i < n.x; i++) { c.x = c.x * k + x; if (i == n.y) break; c.y += sin(c.x); }",
        "if (n.x > 3) c.x = sqrt(k * (p.x - 4.)) + log(p.x - 4.); else c.y = k / (4. - p.x);",
        "switch (n.x) { case 1: c.x = k; case 2: c.x += k * k; break; default: c.y = dFdx(k * x * x); }",
    ],
)
def test_gradient_through_control_flow_matches_a_finite_difference_of_the_driver(body, backend):
    source, k = fragment(body, "uniform float k;"), torch.tensor(0.75, requires_grad=True)
    sf.Shader(source).render({"k": k}, *SIZE, backend=backend).sum().backward()
    above, below = (opengl.draw(source, {"k": 0.75 + step}, *SIZE).sum() for step in (0.005, -0.005))
    assert k.grad.item() == pytest.approx((above - below) / 0.01, rel=2e-3)


def clipped_gradient(body, backend):
    k = torch.tensor(0.7, requires_grad=True)
    image = sf.Shader(fragment(body, "uniform float k;")).render({"k": k}, *SIZE, backend=backend)
    image.nan_to_num().clamp(0, 1).square().mean().backward()
    return k.grad


@pytest.mark.parametrize("backend", ["torch", "native"])
@pytest.mark.parametrize(
    "body",
    [
        "c += pow(k * (x - .4), 1.5) + acos(k * p.y);",
        "for (int i = 0; i < 60; i++) x = x * x + k - .6; c += x < 2. ? x : k;",
        "float t = k / (p.y - 2.5); c += t > 0. && t < 9. ? fract(t * x) : k;",
    ],
    ids=["outside a domain", "overflow", "a horizon"],
)
def test_a_few_wild_pixels_leave_the_gradient_finite(body, backend):
    assert clipped_gradient(body, backend).isfinite()


def test_a_kernel_drops_a_chaotic_loops_slope_where_it_overflows():
    body = "for (int i = 0; i < 200; i++) p = abs(p) / dot(p, p) - k; c.xy = p;"
    assert clipped_gradient(body, "native").isfinite()
