import pytest
from fragments import fragment, refusal

import shaderfit as sf


def test_an_error_shows_its_line_and_the_nearest_name():
    assert refusal("void main() {\n    float edge = smoothstpe(0.0, 1.0, 2.0);\n}") == (
        "a.frag:2:18: no function named 'smoothstpe'; did you mean 'smoothstep'?\n"
        "    float edge = smoothstpe(0.0, 1.0, 2.0);\n"
        "                 ^"
    )


def test_an_error_in_a_macro_shows_its_use_and_its_definition():
    assert refusal("#define B(v) v.q\n#define A(v) B(v)\nvoid main() {\n\tA(vec2(0));\n}") == (
        "a.frag:4:2: vec2 has no component 'q'\n"
        "\tA(vec2(0));\n"
        "\t^\n"
        "a.frag:1:16: in the expansion of 'A'\n"
        "#define B(v) v.q\n"
        "               ^"
    )


def test_lines_are_counted_within_each_file(tmp_path):
    (tmp_path / "good.glsl").write_text("/* one\ntwo */\n#define A \\\n1\n")
    (tmp_path / "bad.glsl").write_text('#include "good.glsl"\n\nint i = 1.5;')
    path = tmp_path / "a.frag"
    assert refusal('\n#include "bad.glsl"', path=path).startswith(f"{tmp_path / 'bad.glsl'}:3:9: ")
    assert refusal('#include "good.glsl"\n#line 90\nint i = \\\n 1.5;', path=path).startswith("a.frag:4:2: ")


def test_a_long_line_is_cut_around_the_caret():
    _, line, caret = refusal(f"void main() {{ {'1;' * 900} oops; {'1;' * 900} }}").splitlines()
    assert len(line) <= 160 and line[caret.index("^") :].startswith("oops")


# A statement of main, with § where the error points, and the whole message.
STATEMENTS = {
    "float a = 1.0§\n a++;": "expected ';' after '1.0'",
    "c = (c§;": "expected ')', found ';'",
    "c = §;": "expected a value, found ';'",
    "x = §“1”;": "the character '\\u201c' cannot be used outside a comment",
    "x = §1.2.3;": "'1.2.3' is not a number",
    "n.x = §4294967296;": "this integer does not fit in 32 bits",
    "§flaot a;": "no type named 'flaot'; did you mean 'float'?",
    "c = §gl_FragCord;": "no variable named 'gl_FragCord'; did you mean 'gl_FragCoord'?",
    "x = §sin;": "'sin' is a function, and needs arguments in parentheses",
    "float §x;": "'x' is already declared",
    "int i = §x;": "the value of 'i' must be int, not float",
    "c §= p;": "cannot assign vec2 to vec4",
    "n §*= x;": "cannot assign vec2 to ivec2",
    "c §+ p;": "'+' cannot be applied to vec4 and vec2",
    "x §% 2.0;": "'%' cannot be applied to float and float; use mod() for floats",
    "§!x;": "'!' cannot be applied to float",
    "if (§x);": "a condition must be bool, not float",
    "true §? c : p;": "the two results of '?' must have one type, not vec4 and vec2",
    "c.§xx = p;": "cannot assign to '.xx', which repeats a component",
    "§gl_FragCoord.x = 1.0;": "cannot assign to 'gl_FragCoord', an input",
    "modf(x, §1.0);": "cannot assign to this, since it is not a variable",
    "c[§4];": "index 4 is outside vec4",
    "c[§x];": "an index must be int, not float",
    "§vec3(p);": "vec3 needs 3 components, not 2",
    "§dot(p, c);": "'dot' cannot be called with (vec2, vec4); the nearest overload takes (vec2, vec2)",
    "float a[§n.x];": "an array's length must be a constant",
    "float a§[0];": "an array's length must be positive, not 0",
    "const float §k;": "the constant 'k' needs a value",
    "§break;": "'break' must be inside a loop or a switch",
    "switch (§x) {}": "a switch needs an int, not float",
    "switch (n.x) { case 1: §case 1:; }": "this switch already has this case",
    "return §x;": "what 'main' returns must be void, not float",
    "§for (;;) x++;": "this loop never ends",
}

MAIN = "\nvoid main() { gl_FragColor = vec4(0); }"
SHADERS = {
    "§": "the shader has no main() and no mainImage()",
    "void §main() {}": "the shader has no colour output; declare 'out vec4 fragColor;' and assign to it",
    "void main() §{": "this '{' is never closed",
    "§/* never": "this comment is never closed",
    "int §main() { return 0; }": "main must be declared as 'void main()'",
    "void §mainImage(vec2 p) {}": "mainImage must take (out vec4 fragColor, in vec2 fragCoord)",
    "void f() {} void §f() {}": "'f' is already defined with these parameters",
    "void f(); void main() { §f(); }": "'f' is declared but never defined",
    "void f(); void g() { §f(); } void f() { g(); } void main() { f(); }": (
        "GLSL does not allow recursion: f -> g -> f"
    ),
    "uniform int k; float a[§k];": "an array's length must be a constant, but 'k' is a parameter",
    "#§if 1": "this #if has no #endif",
    "#define A §\\ \n1": "a backslash continues a line only if nothing follows it, not even a space",
    "#§endif": "this #endif has no #if",
    "#if 1 §/ 0\n#endif": "division by zero in a condition",
    "#§error needs  more": "#error needs  more",
    "#§defin A": "no directive named 'defin'; did you mean 'define'?",
    "#define F(a) a\n§F(1, 2)": "macro 'F' takes 1 argument(s), not 2",
    '#include §"lib/bx.glsl"': (
        "no file 'lib/bx.glsl' among the bundled shaders; did you mean 'lib/box.glsl'?"
    ),
}

UNSUPPORTED = {
    "uniform §samplerCube sky;": "'samplerCube': cube maps are not supported",
    "uniform §sampler3D cloud;": "'sampler3D': 1D and 3D textures are not supported",
    "void main() { §texture(iChannel0, vec3(1)); }": (
        "a vec3 position reads a cube map or a 3D texture, which are not supported"
    ),
    "§attribute vec4 at;": "'attribute': vertex shaders are not supported",
    "void main() { §gl_Position = vec4(0); }": "'gl_Position': vertex shaders are not supported",
    "layout(§local_size_x = 8) in;": "compute shaders are not supported",
    "layout(§triangles) in;": "geometry and tessellation shaders are not supported",
    "in vec3 eye; void main() { §eye; }": (
        "the input 'eye' needs a vertex shader, which is not supported; use 'in vec2 uv'"
    ),
    "float x = §interpolateAtCentroid(1.);": "'interpolateAtCentroid': multisampling is not supported",
    "§double d;": "'double': double precision is not supported",
    "uniform sampler2D a§[2][2];": "arrays of arrays of samplers are not supported",
    "vec2 §mainSound(int s, float t) { return vec2(t); }": "'mainSound': sound shaders are not supported",
    "void mainImage(out vec4 c, vec2 p) {} void §mainImage(out vec4 c, vec2 p) {}": (
        "this is a second mainImage; multipass shaders are not supported"
    ),
    "uniform sampler2D u_buffer0; void main() { texture2D(§u_buffer0, vec2(0)); }": (
        "'u_buffer0' holds another pass; multipass is not supported"
    ),
    '§/*{"PASSES": [{"TARGET": "a"}, {}]}*/': (
        "multipass shaders are not supported, and this header has passes or persistent buffers"
    ),
    '/*{"INPUTS": [{"NAME": "§wave", "TYPE": "audio"}]}*/': "audio inputs are not supported",
}


@pytest.mark.parametrize(
    ("marked", "message"),
    [*((fragment(body), message) for body, message in STATEMENTS.items()), *(SHADERS | UNSUPPORTED).items()],
    ids=[*STATEMENTS, *SHADERS, *UNSUPPORTED],
)
def test_an_error_names_its_place_and_cause(marked, message):
    lines = marked[: marked.index("§")].split("\n")
    heading = refusal(marked.replace("§", "")).split("\n")[0]
    assert heading == f"a.frag:{len(lines)}:{len(lines[-1]) + 1}: {message}"


def test_source_text_never_runs_as_python(tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    for text in (f"#if {code}\n#endif", f"uniform float k; // range({code}, 1)"):
        refusal(text + MAIN)
    shader = sf.Shader(f"uniform float __import__; // = {code}{MAIN}")
    assert shader.render({"__import__": 1.0}, 2).shape == (4, 2, 2)
    assert not (tmp_path / "ran").exists()
