import cProfile
import pstats
import re

import pytest
from fragments import constant_color, fragment, refusal

import shaderfit as sf
from harness import ROOT
from shaderfit.compiler import compile_shader, limits, portable
from shaderfit.ir.program import MOST_ITERATIONS


def chain(first, link, count):
    """Definitions of which each uses the one before: ``{1}`` is its number, and ``{0}`` the last one's."""
    return "\n".join([first, *(link.format(index, index + 1) for index in range(count))])


DOUBLING = "float f{1}(float a) {{ return f{0}(f{0}(a)); }}"
DEEP = limits.NESTING + 1
TOO_MUCH = {
    "source": (" " * 1_000_001, "longer than 1,000,000 characters"),
    "parentheses": (fragment("(" * DEEP), "nested more than 1000 deep"),
    "blocks": (fragment("{" * DEEP), "nested more than 1000 deep"),
    "signs": (fragment("!" * DEEP), "nested more than 1000 deep"),
    "a sum": (fragment("x" + "+x" * DEEP + ";"), "more than 1000 operators deep"),
    "a condition": ("#if " + "(" * DEEP, "nested more than 1000 deep"),
    "macros in macros": (
        chain("", "#define M{1} M{0}", DEEP + 1) + f"\nM{DEEP + 1}",
        "nested more than 1000",
    ),
    "macro tokens": (chain("#define M0", "#define M{1} M{0} M{0}", 40) + "\nM40", "more than 500,000 tokens"),
    "an array": ("vec4 a[16385];", "at most 65,536 numbers"),
    "a struct": (chain("struct S0 { mat4 m; };", "struct S{1} {{ S{0} a, b; }};", 20), "at most 65,536 num"),
    "structs": (chain("struct S0 { int i; };", "struct S{1} {{ S{0} s; }};", 40), "nested more than 32 deep"),
    "members": ("struct S { int i; }; uniform S s[4097];", "at most 4,096 members"),
    "overloads": (chain("", "void f(int a[{1}]);", 257), "more than 256 overloads"),
    "loops": (fragment("while (x++ < 1.)" * 33 + ";"), "loops are nested more than 32 deep"),
    "inlined tokens": (
        fragment("c += f40(x);", chain("float f0(float a) { return a; }", DOUBLING, 40)),
        "over 3,000,000 tokens long once its calls are inlined",
    ),
    "calls in calls": (
        fragment("f999();", chain("void f0() {}", "void f{1}() {{ f{0}(); }}", 999)),
        "nested more than 2000 deep",
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_with_the_limit(name):
    source, message = TOO_MUCH[name]
    assert re.match(rf"a\.frag:\d+:\d+: .*{message}", refusal(source))


@pytest.mark.parametrize(
    ("limit", "message", "work"),
    [("OPERATIONS", "operations", "a = sin(a);"), ("STEPS", "steps", "while (a > 9.0) a--;")],
)
def test_inlining_stops_at_its_limits(limit, message, work, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    source = fragment("c += f12(x);", chain(f"float f0(float a) {{ {work} return a; }}", DOUBLING, 12))
    assert f"over 1,000 {message}" in refusal(source)


def test_includes_nest_only_so_deep(tmp_path):
    for index in range(40):
        (tmp_path / f"{index}.glsl").write_text(f'#include "{index + 1}.glsl"')
    assert "includes are nested more than 32 deep" in refusal('#include "0.glsl"', path=tmp_path / "a.frag")


@pytest.mark.parametrize(
    "body",
    [
        "c.x = " + "(" * 900 + "900" + ")" * 900 + ";",
        "c.x = 0" + "+1" * 900 + ";",
        "{c.x++;" * 900 + "}" * 900,
    ],
    ids=["parentheses", "a sum", "blocks"],
)
def test_code_just_within_the_nesting_limit_compiles(body):
    assert constant_color(fragment(body)) == [900, 0, 0, 0]


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_an_endless_loop_ends_in_an_error(backend):
    with pytest.raises(sf.ShaderfitError, match="a loop in the shader did not end within 100,000 iterations"):
        sf.Shader(fragment("while (x > 0.) c.x++;")).render(None, 1, backend=backend)


# Text before main and text within it, of which each is repeated with {0} counting up.
REPEATED = {
    "statements": ("", "x = x * x + {0}.;"),
    "branches": ("", "float v{0} = x; if (x > {0}.) x += v{0};"),
    "functions": ("float f{0}(float a) {{ return a * {0}.; }}", "x += f{0}(x);"),
    "loops": ("float g{0};", "for (int i = 0; i < n.x; i++) g{0} += x; x += g{0};"),
    "returns": ("", "if (x < {0}.) return; c += x;"),
    "switches": ("", "switch (n.x) {{ case {0}: x++; break; default: x--; }}"),
    "macros": ("#define M{0}(a) (a * {0}.)\n", "x += M{0}(x);"),
    "uniforms": ("/// About.\nuniform float u{0} = 1.; // range(0, 2)\n", "x += u{0};"),
}


@pytest.mark.parametrize("name", REPEATED)
def test_the_work_of_compiling_grows_in_step_with_the_source(name):
    def calls(count):
        before, body = ("".join(map(text.format, range(count))) for text in REPEATED[name])
        with cProfile.Profile() as profile:
            portable.standard_source(compile_shader(fragment(body + "c += x;", before)))
        return pstats.Stats(profile).total_calls

    calls(1)
    assert calls(200) < 4.2 * calls(50)


def test_the_docs_state_every_limit():
    table = (ROOT / "docs" / "glsl-support.md").read_text("utf-8").partition("## Limits")[2]
    stated = [int(number.replace(",", "")) for number in re.findall(r"^\|[^|]+\| ([\d,]+) \|$", table, re.M)]
    actual = [value for name, value in vars(limits).items() if name.isupper()]
    assert sorted(stated) == sorted([*actual, MOST_ITERATIONS])
