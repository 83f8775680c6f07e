import pytest
from fragments import assert_matches_driver, constant_color, fragment, refusal

import shaderfit as sf

# Directives, and an expression that depends on them.
MACROS = {
    "a negative body after a minus": ("#define A -1", "3 - -A"),
    "names that are parts of numbers": ("#define e 2\n#define f 3", "1e-1 + 1.0f + e * f"),
    "arguments with commas and lines": ("#define F(a, b) (a).y * b", "F(vec2(1,\n2),\n3)"),
    "a space before the parenthesis": ("#define F (2) + 1", "F * 3"),
    "a name with no arguments": ("#define x(a) a", "x(x)"),
    "self-reference": ("#define x (x * 2.)\n#define A B\n#define B x + 1.", "A"),
    "a macro that names another": ("#define G(a) a * 2\n#define F G", "F(3)"),
    "a macro as an argument": ("#define G(a) a + 1\n#define T(f, a) f(f(a))", "T(G, 3)"),
    "pasting": ("#define P(a, b) a##b\n#define xy 5", "P(x, y) + P(1, 2) + P(, 3) + P(vec, 2)(4).y"),
    "an empty argument": ("#define S(op) (op 2)\n#define N() 4", "S() + S(-) + N()"),
    "an unclosed body": ("#define L length(", "L p) + L x)"),
    "continued lines": ("#define A 1 + \\\n 2 // a comment \\\n + 4", "A"),
    "a comment within a directive": ("/* */ # /**/ define A /* one\ntwo */ 3", "A"),
    "redefinition": ("#define A 1\n#undef A\n#define A 2", "A"),
    "conditions": (
        "#define N 3\n#if N * 2 > 7 || !defined N\n#define A 1\n#elif defined(M) && M\n#define A 2\n"
        "#elif (N << 1 | 1) % 4 == 3\n#define A 3\n#else\n#define A 4\n#endif",
        "A",
    ),
    "defined within a macro": ("#define B 0\n#define HAS defined(B)\n#if HAS\n#define A 1\n#endif", "A"),
    "skipped text": ("#if 0\nit's $ not ` GLSL\n#if 1\n#error no\n#else\n#endif\n#endif\n#", "1"),
    "the line and the version": ("#line 40\n#pragma optimize(off)", "__LINE__ + __VERSION__"),
}


@pytest.mark.parametrize("name", MACROS)
def test_macros_expand_as_in_the_driver(name, gl):
    directives, value = MACROS[name]
    start = "#version 330\nout vec4 c; vec2 p = gl_FragCoord.xy; float x = p.x;"
    assert_matches_driver(f"{start}\n{directives}\nvoid main() {{ c = vec4({value}); }}")


@pytest.mark.parametrize(("version", "es"), [("100", 1), ("300 es", 1), ("120", 0), ("330 core", 0)])
def test_gl_es_is_defined_by_the_version(version, es):
    source = f"""#version {version}
        #ifndef GL_ES
        #define GL_ES 0
        #endif
        void main() {{ gl_FragColor = vec4(GL_ES, __VERSION__, 0, 0); }}"""
    assert constant_color(source) == [es, int(version[:3]), 0, 0]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_includes_are_found_beside_the_file_that_names_them_before_the_bundled_ones(write):
    write("lib/box.glsl", '#include "inner.glsl"\n')
    write("lib/inner.glsl", "const float box = 2.0;")
    path = write("a.frag", fragment("c += box;", '#include "lib/box.glsl"\n#include <lib/hash.glsl>'))
    shader = sf.load(path)
    assert "#include" not in shader.source
    assert constant_color(shader.source) == [2, 2, 2, 2]


@pytest.mark.parametrize("guard", ["#pragma once\n{}", "#ifndef A\n#define A\n{}\n#endif"])
def test_guarded_files_may_include_each_other(write, guard):
    write("a.glsl", guard.format('#include "b.glsl"\nconst float a = 3.0;'))
    write("b.glsl", '#include "a.glsl"')
    path = write("a.frag", fragment("c.x = a;", '#include "a.glsl"\n#include "./a.glsl"'))
    assert constant_color(sf.load(path).source) == [3, 0, 0, 0]


def test_a_guarded_file_counts_once_however_often_it_is_included(write):
    """As in LYGIA, the includes stand outside the guards, so 2²⁰ paths lead to the last file."""
    for index in range(20):
        includes = f'#include "{index + 1}.glsl"\n' * 2
        write(f"{index}.glsl", f"{includes}#ifndef G{index}\n#define G{index}\n#endif")
    write("20.glsl", f"/*{' ' * 100_000}*/\n#ifndef A\n#define A 3.0\n#endif")
    shader = sf.load(write("a.frag", fragment("c.x = A;", '#include "0.glsl"')))
    assert len(shader.source) < 110_000 and constant_color(shader.source) == [3, 0, 0, 0]


def test_an_unguarded_file_is_read_each_time(write):
    write("add.glsl", "c.x += K;")
    body = '\n#define K 1\n#include "add.glsl"\n#undef K\n#define K 5' + '\n#include "add.glsl"' * 2
    assert constant_color(sf.load(write("a.frag", fragment(body))).source) == [11, 0, 0, 0]


def test_a_conditional_may_stand_among_a_macros_arguments():
    body = "c.x = ADD(1.0,\n#ifdef X\n2.0\n#else\n3.0\n#endif\n);"
    assert constant_color(fragment(body, "#define ADD(a, b) a + b")) == [4, 0, 0, 0]


def test_an_include_cycle_is_spelled_out(write):
    write("a.glsl", '#include "b.glsl"')
    write("b.glsl", '#include "a.glsl"')
    message = refusal('#include "a.glsl"', path=write("a.frag", ""))
    assert "b.glsl:1:10: the includes form a cycle: a.glsl -> b.glsl -> a.glsl" in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    before = "#define A 1 + \\\n2\n/// Größe\nuniform\xa0float k = A;\t// range(0, 4)  "
    path = tmp_path / "a.frag"
    path.write_bytes(fragment("c += k;", before).replace("\n", newline).encode(encoding))
    assert sf.load(path).params == {"k": sf.Param(3.0, 0, 4, doc="Größe")}
