"""``expose="all"``: which numbers become parameters, and the text with new values in their place."""

import math
import random

import numpy as np
import pytest
from fragments import refusal
from fuzz_glsl import SAMPLES

import shaderfit as sf
from shaderfit import Param
from shaderfit.compiler import compile_shader
from shaderfit.compiler.rewriting import Change, changes, with_values

TRUCHET = """float hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }
mat2 turn(float a) { return mat2(cos(a), -sin(a), sin(a), cos(a)); }
#define WIDTH 0.12
void mainImage(out vec4 O, vec2 U) {
    vec2 p = turn(.3) * U / iResolution.y * 6.;  // The cells.
    p.x += iTime;
    vec2 g = fract(p) - .5;
    if (hash(floor(p) + 7.7) < .4) g.x *= -1.;
    float line = smoothstep(.01, -.01, abs(g.x + g.y) - WIDTH);
    O.rgb = mix(vec3(.05, .08, .15), vec3(1., .6, .2), line);
}
"""


def toy(body, before=""):
    return f"{before}\nvoid mainImage(out vec4 O, vec2 U) {{ vec2 p = U / iResolution.xy; {body} }}"


def found(source):
    params = compile_shader(source, expose="all").params
    return {name: param for name, param in params.items() if param.inline}


def test_numbers_are_named_after_the_variables_they_feed():
    params = found(TRUCHET)
    assert {name: param.default for name, param in params.items()} == {
        **{"iTime": 0, "WIDTH": 0.12, "p_1": 0.3, "p_2": 6, "g_1": 0.5, "g_3": 0.4},
        **{"line_1": 0.01, "line_2": -0.01, "O_1": (0.05, 0.08, 0.15), "O_2": (1, 0.6, 0.2)},
    }
    assert params["p_1"].periodic and params["p_1"].high == 2 * math.pi and not params["p_1"].guessed
    assert (params["p_2"].low, params["p_2"].high, params["p_2"].log, params["p_2"].guessed) == (3, 12, 1, 1)
    assert params["O_2"].color and not params["iTime"].fixed
    assert [name for name, param in params.items() if param.advanced] == ["g_1"]
    assert params["p_2"].group == "mainImage" and params["p_2"].doc.startswith("Line 5: vec2 p = turn(.3)")


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("O.x = sin(p.x * 6.2831) + cos(p.y * 3.14) * 0.70710678;", ""),
        ("O.x = p.x * TAU;", "#define TAU (2.0 * 3.14159)"),
        ("O = vec4(1.0 - clamp(p, 0.0, 1.0), 0, 1);", ""),
        ("for (float i = 2.; i < 5.; i += .75) O.x += p.x;", ""),
        ("for (int i = 0; i < N; i++) O.x += p.x / float(N);", "#define N 6"),
        (
            "O.x = sum(p.x, 3.);",
            "float sum(float x, float n) { for (float i; i < n; i++) x *= x; return x; }",
        ),
        ("float a[N]; a[2] = p.x; O.x = a[2];", "const int N = 4;"),
        ("O.x = p.x * float(N);", "#define N 4\n#if N > 2\n#endif"),
        ("O.x = p.x * K + k;", "const float K = 3.; uniform float k = K; // range(0, 9)"),
        ("O.x = fract(sin(p.x * 12.9898 + 4.1) * BIG);", "const float BIG = 43758.5;"),
        (
            "O.x = f(p + 3.3);",
            "float f(vec2 p) { p = fract(p * 123.34); p += dot(p, p + 45.3); return fract(p.x); }",
        ),
        ("O.x = float((uint(U.x) * 747796405u >> 9) & 255u) / 255.;", ""),
        ("O.xy = p * p * (3.0 - 2.0 * p);", ""),
        ("O.x = dot(p.xyx, vec3(0.299, 0.587, 0.114));", ""),
        ("O.x = pow(p.x - p.y, 2.0);", ""),
        (
            "float unused = 0.37; O.xy = p; O.a = 0.4 * unused == 0.3 ? 0. : 1.;",
            "float dead() { return 2.5; }",
        ),
        ("vec3 sum = vec3(0.0); sum += p.xyx; O.rgb = sum;", ""),
        ("O.x = min(p.x, 1e20) / (p.y + 1e-6);", ""),
    ],
)
def test_structure_hashes_and_formulas_are_left_alone(body, before):
    assert found(toy(body, before)) == {}


@pytest.mark.parametrize(
    ("body", "before", "expected"),
    [
        ("O.x = p.x * 8;", "", {"O_1": 8.0}),
        ("O.x = p.x * GAIN;", "const float GAIN = 1.0;", {"GAIN": 1.0}),
        ("O.x = sin(p.x * float(PETALS));", "#define PETALS 5", {"PETALS": 5}),
        (
            "vec2 centre = vec2(0.0, .3); O.x = length(p - centre) - 1.;",
            "",
            {"centre_x": 0.0, "centre_y": 0.3, "O_1": 1.0},
        ),
        (
            "O.x = hash(floor(p.x * 9.) + 2.5);",
            "float hash(float x) { return fract(x * .1031); }",
            {"O_1": 9.0},
        ),
        ("O.x = pow(abs(p.x), 2.0);", "", {"O_1": 2.0}),
        ("O = vec4(.2, .4, .6, 1.);", "", {"O_1": (0.2, 0.4, 0.6)}),
        ("O.rgb = SKY;", "#define SKY vec3(0, 0.5, 1)", {"SKY": (0.0, 0.5, 1.0)}),
        ("O.rgb = vec3(255, 51, 0) / 255.;", "", {"O_1": (1.0, 0.2, 0.0)}),
        ("O.rgb = mix(vec3(.5), p.xyx, p.y);", "", {"O_1": (0.5, 0.5, 0.5)}),
        ("O.rgb = cos(p.x + vec3(.1, .2, .3));", "", {"O_1": 0.1, "O_2": 0.2, "O_3": 0.3}),
        ("O.xy = vec2(F(p.x), F(p.y));", "#define F(x) (x * 1.5)", {"F_1": 1.5}),
    ],
)
def test_what_an_author_chose_is_exposed(body, before, expected):
    defaults = {name: param.default for name, param in found(toy(body, before)).items()}
    assert repr(defaults) == repr(expected)


def test_hints_after_a_named_number_hold_and_a_uniform_without_a_range_gets_one():
    before = "#define N 3 // range(1, 9)\nconst float A = .5; // fixed\nuniform float k = 4.;"
    params = compile_shader(toy("for (int i; i < N; i++) O.x += A * k;", before), expose=["all"]).params
    assert (params["N"].kind, params["N"].high, params["N"].guessed, params["A"].fixed) == ("int", 9, 0, 1)
    assert params["k"] == Param(4.0, 2, 8, log=True, guessed=True)


def test_only_the_changed_numbers_are_replaced_and_each_is_listed():
    compiled = compile_shader(TRUCHET, expose="all")
    values = {name: param.default for name, param in compiled.params.items()}
    assert with_values(compiled, values) == TRUCHET and changes(compiled, values) == []
    values |= {"WIDTH": -0.2, "p_2": 8.5, "line_2": 0.02, "O_2": (1, 0.25, 0.2), "iTime": 7.3}
    expected = TRUCHET.replace("0.12", "(-0.2)").replace("6.;", "8.5;").replace("-.01", "0.02")
    assert (
        with_values(compiled, values)
        == expected.replace(".6,", "0.25,") + "\n#pragma shaderfit iTime = 7.3\n"
    )
    assert changes(compiled, values) == [
        Change("WIDTH", 3, "0.12", "-0.2"),
        Change("p_2", 5, "6.", "8.5"),
        Change("line_2", 9, "-.01", "0.02"),
        Change("O_2", 10, "1., .6, .2", "1., 0.25, .2"),
        Change("iTime", None, "0.0", "7.3"),
    ]
    again = compile_shader(with_values(compiled, values), expose="all")
    assert with_values(again, {"iTime": 2}).endswith("}\n\n#pragma shaderfit iTime = 2.0\n")


GOLFED = toy(
    "O.rgb = mix(vec3(.3), vec3(200, 90, 0) / 255., f(p.x-.2)) * G + p.y-K;",
    '#include "lib/stripe.glsl"\n#define K .1\nconst float F = 1.2, G = F * F;\n'
    "float f(float x) { return-.5*x; }",
)


@pytest.mark.parametrize("name", ["golf", "marcher", "macro", "viewer", "modern", "isf", ""])
def test_the_rewritten_text_draws_what_the_parameters_do(name):
    source = (SAMPLES / f"{name}.frag").read_text("utf-8") if name else GOLFED
    shader, draw = sf.Shader(source, expose="all"), {"width": 12, "height": 8, "backend": "torch"}
    np.testing.assert_allclose(shader.render(**draw), sf.Shader(source).render(**draw), atol=1e-4)
    chance = random.Random(0)
    values = {
        key: (np.array(param.default) * chance.choice([1.1] if name else [-1.1, 1.1]) + 0.01).tolist()
        for key, param in shader.params.items()
        if param.inline and param.kind == "float"
    }
    text = with_values(compile_shader(source, expose="all"), values)
    np.testing.assert_allclose(sf.Shader(text).render(**draw), shader.render(values, **draw), atol=1e-3)
    assert sf.Shader(shader.source, expose="all").params == shader.params


def test_the_driver_draws_exposed_numbers_too(gl):
    shader, values = sf.Shader(GOLFED, expose="all"), {"F": 0.9, "O_2": (0.1, 0.9, 0.4), "f_1": 2.0}
    np.testing.assert_allclose(shader.render_gl(values, 8), shader.render(values, 8), atol=1e-5)


RANGED = """uniform float rows = 8.; // range(2, 20) log
uniform float phase; // range(0, 1) periodic
uniform int n; uniform sampler2D image;""" + toy("O.x = iTime + 3.;")


def test_ranges_replace_those_declared_or_guessed():
    ranges = {"rows": (0, 90), "phase": [0, 0.5], "iTime": (0, 5)}
    params = compile_shader(RANGED, ranges=ranges).params
    assert [params[name] for name in ranges] == [Param(8.0, 0, 90), Param(0.0, 0, 0.5), Param(0.0, 0, 5)]
    assert not compile_shader(RANGED, expose="all", ranges={"O_1": (1, 9)}).params["O_1"].guessed


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"row": (1, 2)}, "no parameter named 'row'; did you mean 'rows'?"),
        ({"rows": (2, 1)}, "'rows': range(2, 1) is reversed: the low end comes first"),
        ({"rows": (1, math.inf)}, "'rows': range(1, inf) is not finite"),
        ({"rows": 3}, "the range of 'rows' must be two numbers, low and high, not 3"),
        ({"n": (0.2, 0.8)}, "'n': range(0.2, 0.8) holds no whole number"),
        ({"image": (0, 1)}, "'image' is a sampler, which has no range"),
        ([1, 2], "ranges must be a dict such as {'rows': (40, 90)}, not [1, 2]"),
    ],
)
def test_a_range_that_cannot_be_is_refused(ranges, message):
    assert refusal(RANGED, ranges=ranges) == message
