import pytest
from fragments import fragment, refusal

from shaderfit import Param
from shaderfit.compiler import compile_shader


def params(declarations):
    return compile_shader(fragment("", declarations)).params


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("float a;", Param(0.0)),
        ("float a = 0.1; // range(0.02, 0.3) log", Param(0.1, 0.02, 0.3, log=True)),
        ("float a = 1; /* periodic, range( -1e0 , +2.f ) */", Param(1.0, -1, 2, periodic=True)),
        ("vec3 a = vec3(0.5); // colour", Param((0.5, 0.5, 0.5), color=True)),
        ("int a = 6; // range(3, 12) fixed", Param(6, 3, 12, kind="int", fixed=True)),
        ("uint a = 4000000000u;", Param(4_000_000_000, kind="uint")),
        ("bool a = true;", Param(True, kind="bool")),
        ("mat2 a = mat2(1, 2, 3, 4);", Param(((1.0, 2.0), (3.0, 4.0)))),
        ("float a[] = float[](1, 2); // range(0, 3) detail", Param((1.0, 2.0), 0, 3, detail=True)),
        ("float a = 4; // range(1, 9) repeats(2) tiled(4)", Param(4.0, 1, 9, repeats=2, tiled=4)),
        ("sampler2D a; // nearest clamp", Param(None, kind="sampler", filter="nearest", wrap="clamp")),
        ("float a; // group( Wear, and tear ) advanced", Param(0.0, group="Wear, and tear", advanced=True)),
        ("bool a; // advanced group(Größe)", Param(False, kind="bool", group="Größe", advanced=True)),
        ("sampler2D a; // group(Maps)", Param(None, kind="sampler", group="Maps")),
        ("int a = 1; // choices(x, y z, 3d)", Param(1, 0, 2, kind="int", choices=("x", "y z", "3d"))),
        ("float a; // photo(0, 0.5) counts(rows)", Param(0.0, photo=(0, 0.5), counts="rows")),
        ("float a; // = 0.5", Param(0.5)),
        ("float a; // = 2.0 (in pixels)", Param(2.0)),
        ("float a; // = 3 range(1, 9)", Param(3.0, 1, 9)),
        ("vec2 a; // = vec2(0.5, -1); the centre", Param((0.5, -1.0))),
        ("ivec2 a /* = ivec2(4) */;", Param((4, 4), kind="int")),
        ("float a = 1; // = 2", Param(1.0)),
        ("float a =\n  2; // range(0, 3)", Param(2.0, 0, 3)),
    ],
)
def test_a_declaration_gives_its_default_and_hints(declaration, expected):
    assert params(f"uniform {declaration}") == {"a": expected}


@pytest.mark.parametrize(
    "prose",
    [
        *("color of the sky", "log of the size", "range of the light", "= 2 times the width"),
        *("radius (0 to 1)", "typical", "fixed, typical"),
    ],
)
def test_prose_is_no_hint(prose):
    assert params(f"uniform vec3 a; // {prose}") == {"a": Param((0.0, 0.0, 0.0))}


@pytest.mark.parametrize(
    "hint", ["range(0)", "range(0, 1", "range(0, 1) lgo", "rnage(0, 1)", "Range(0, 1)", "range[0, 1]"]
)
def test_a_range_that_is_written_wrongly_is_an_error(hint):
    assert refusal(f"\nuniform float a; // {hint}").startswith("a.frag:2:18: cannot read these hints; write")


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ("range(2, 1)", "range(2, 1) is reversed: the low end comes first"),
        ("range(0, 1) log", "a 'log' range must be positive, but this one starts at 0"),
        ("periodic", "'periodic' needs a range"),
        ("choices(a, b)", "'choices' names the values of one int or uint"),
    ],
)
def test_impossible_hints_are_an_error_at_the_comment(hint, message):
    assert refusal(f"uniform float a; // {hint}").split("\n")[0] == f"a.frag:1:18: 'a': {message}"


def test_a_comment_belongs_to_the_declaration_just_before_it():
    found = params(
        "uniform float a; uniform float b, d; // range(0, 1)\n// range(0, 2)\n"
        "uniform float e, // range(0, 3)\n f;"
    )
    assert {name: p.high for name, p in found.items()} == {"a": None, "b": 1, "d": 1, "e": 3, "f": None}


def test_only_the_triple_slashes_directly_above_describe_a_parameter():
    found = params("/// Far.\n\n/// One\n/// two.\nuniform float a;\n// Prose.\nuniform float b;")
    assert [param.doc for param in found.values()] == ["One two.", ""]


def test_the_members_of_structs_are_parameters_under_gls_names():
    found = params("struct L { vec2 at; int k; }; uniform L l[2] = L[](L(vec2(1), 2), L(vec2(3), 4));")
    defaults = {name: param.default for name, param in found.items()}
    assert defaults == {"l[0].at": (1, 1), "l[0].k": 2, "l[1].at": (3, 3), "l[1].k": 4}


def test_a_uniform_that_a_macro_declares_takes_the_hints_of_the_use():
    found = params("#define KNOB(n) uniform float n;\nKNOB(a) // range(0, 2)\n#pragma shaderfit a = 1.5")
    assert found == {"a": Param(1.5, 0, 2)}
