"""Materials for engines: a few cases in each host. benchmarks/conformance_engines.py has the rest."""

import json
import re
from functools import partial

import pytest
import torch

import shaderfit as sf
from harness.engine_hosts import SHARE, SIZE, Case, blender, changed, encoded, godot, hlsl, samples, three
from harness.engine_hosts.godot_language import faults

ENGINES = ("godot", "three", "hlsl", "osl")
CONTROLS = """
in vec2 uv; out vec4 fragColor; out float height;
/// Courses up the wall.
uniform float rows = 8.0;           // range(2, 40) group(Layout)
uniform int bond = 1;               // choices(running, stack) group(Layout)
uniform float grain = 0.25;         // range(0, 1) group(Clay) advanced
uniform vec3 clay = vec3(0.5, 1, 0); // color group(Clay)
void main() { fragColor = vec4(clay * fract(rows * uv.y + grain * bond), 1); height = uv.x; }
"""


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    inputs, flow, textures = (sf.Shader(getattr(samples, n), name=n) for n in ("INPUTS", "FLOW", "TEXTURES"))
    return [
        changed(sf.load("wall"), {"rows": 5, "seed": 3}),
        changed(inputs, {"flip": False, "light.power": 0.7}),
        changed(sf.Shader(samples.METAL, name="metal"), {"scale": 1.5}),
        Case(sf.Shader(samples.FILTERED, name="filtered")),
        Case(sf.Shader(flow.source + "out float height;", name="flow")),
        Case(textures, {}, samples.images(tmp_path_factory.mktemp("images"))),
    ]


@pytest.mark.parametrize("host", ["three", "hlsl", "blender", "godot", "loaded back"])
def test_the_host_draws_what_we_do_and_follows_a_changed_parameter(host, cases, request, tmp_path):
    if host == "hlsl":
        request.getfixturevalue("gl")
    draw = {"hlsl": hlsl.draw, "blender": blender.draw, "godot": godot.draw, "loaded back": godot.loaded_back}
    if host == "three":
        drawn = three.draw(cases, tmp_path, request.getfixturevalue("page"))
    else:
        drawn = draw[host](cases, tmp_path)
    shares = {case.shader.name: case.agreements(views) for case, views in zip(cases, drawn, strict=True)}
    assert {name: views for name, views in shares.items() if min(views.values()) < SHARE} == {}


def test_three_turns_a_fine_pattern_by_the_exact_angle(page, tmp_path):
    source = """in vec2 uv;
        void main() {
            float angle = floor(64.0 * uv.y) - 32.0;
            gl_FragColor = vec4(abs(2.0 * fract(2000.0 * vec2(cos(angle), sin(angle))) - 1.0), 0, 1);
        }"""
    case = Case(sf.Shader(source))
    assert case.agreements(*three.draw([case], tmp_path, page))["color"] == 1


def test_three_lights_the_relief_as_a_matt_surface(page, tmp_path):
    source = """in vec2 uv; out vec4 color; out float height; out float roughness;
        void main() { color = vec4(0.6, 0.6, 0.6, 1); height = 0.5 + 0.5 * sin(40 * uv.x); roughness = 1; }"""
    case = Case(sf.Shader(source))
    (views,) = three.draw([case], tmp_path, page)
    # The sun is where three.js puts one, at (0, 1, 0), moved by (-1, 0, 1).
    facing = ((2 * case.expected["normal"] - 1) * torch.tensor([-1, 1, 1]).view(3, 1, 1) / 3**0.5).sum(0)
    lambert = encoded(0.3185 * facing)
    assert lambert.max() - lambert.min() > 0.1 and (views["lit"][0] - lambert).abs().max() < 0.03


def test_a_three_material_takes_values_and_is_cloned_with_them(page, tmp_path):
    sf.Shader(CONTROLS).export("three", tmp_path / "old wall.js")
    script = """import("./old wall.js").then(({ OldWallMaterial }) => {
        const first = new OldWallMaterial({ rows: 3, clay: "#ff8000" }, { metalness: 1 });
        const copy = first.clone();
        first.uniforms.clay.value.set("blue");
        const found = [copy.uniforms.rows.value, copy.uniforms.clay.value.getHexString(), copy.metalness];
        try { new OldWallMaterial({ row: 3 }); } catch (error) { found.push(error.message); }
        return found;
    }).catch(String).then(arguments[0])"""
    with three.opened(page, tmp_path):
        found = page.execute_async_script(script)
    assert found == [3, "ff8000", 1, 'OldWallMaterial has no parameter "row"']


def exported(to, folder, source=CONTROLS, values=None, **options):
    return (
        sf.Shader(source, name="a.frag").export(to, folder / "wall", values, **options)[0].read_text("utf-8")
    )


def test_godot_has_the_controls_in_its_own_words_and_gives_them_back(tmp_path):
    text = exported("godot", tmp_path)
    for line in (
        "group_uniforms Layout;\n/** Courses up the wall. */\nuniform float rows",
        "uniform float rows : hint_range(2.0, 40.0) = 8.0;",
        'uniform int bond : hint_enum("running", "stack") = 1;',
        "group_uniforms Clay.Advanced;\nuniform float grain",
        "uniform vec3 clay : source_color = vec3(0.5, 1.0, 0.0);",
    ):
        assert line in text
    again = sf.Shader(text).params
    assert {name: again[name] for name in again if name != "relief_depth"} == sf.Shader(CONTROLS).params


def test_three_describes_the_controls(tmp_path):
    table = re.search(r"parameters = (\{.*?),\n\};", exported("three", tmp_path), re.DOTALL)
    entries = json.loads(table[1] + "}")
    assert entries["rows"].items() >= {"value": 8, "min": 2, "max": 40, "group": "Layout"}.items()
    assert entries["bond"]["choices"] == ["running", "stack"] and entries["grain"]["advanced"]
    assert entries["clay"].items() >= {"type": "color", "value": [0.5, 1, 0], "group": "Clay"}.items()


def test_hlsl_has_linear_colours_and_an_input_for_each_main_parameter(tmp_path):
    text = exported("hlsl", tmp_path)
    assert "// -- Layout --\n    /// Courses up the wall.\n    float rows;  // = 8.0 range(2, 40)" in text
    assert "parameters.clay = float3(0.2140411, 1.0, 0.0);" in text
    inputs = re.search(r"void Wall_float\((.*?)out ", text, re.DOTALL)[1]
    assert re.findall(r"(\w+),", inputs) == ["UV", "rows", "bond", "clay"]


def test_osl_has_linear_colours_and_the_controls_as_metadata(tmp_path):
    text = exported("osl", tmp_path)
    for line in (
        'float rows = 8.0 [[ string help = "Courses up the wall.", string page = "Layout", float min = 2.0,',
        'string widget = "mapper", string options = "running:0|stack:1"',
        'color clay = color(0.2140411, 1.0, 0.0) [[ string page = "Clay" ]]',
    ):
        assert line in text


@pytest.mark.parametrize(
    ("to", "body", "message"),
    [
        (
            "godot",
            "mat3x2 m = mat3x2(uv.x); c.xy = m[1];",
            "Godot has only square matrices, and so no mat3x2",
        ),
        ("three", "E e; c.x = e.d.c.b.a.x;", "WebGL nests structs at most 4 deep, and E is 5 deep"),
        *((to, "int i = 0; c = texture(t[i++], uv);", "sampler cannot change a") for to in ENGINES),
    ],
)
def test_what_a_host_cannot_express_is_refused_with_its_line(to, body, message, tmp_path):
    source = f"""in vec2 uv; out vec4 c; uniform sampler2D t[2];
        struct A {{ float x; }}; struct B {{ A a; }}; struct C {{ B b; }}; struct D {{ C c; }};
        struct E {{ D d; }}; void main() {{
            {body}
        }}"""
    with pytest.raises(sf.ShaderfitError, match=rf"a\.frag:4:\d+: .*{message}"):
        exported(to, tmp_path, source)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("void fragment() { ALBEDO = vec3(1.0) * 2; }", "wrong operand types"),
        ("float total; void fragment() { total = 1.0; }", "total is a global variable"),
        (
            "void fragment() { ALBEDO.xy = mat2(1.0, 0.0, 0.0, 1.0) * UV; }",
            "mat2(float, float, float, float)",
        ),
        ("void fragment() { ALPHA = (ROUGHNESS = 1.0, 0.5); }", "the comma operator"),
        ("uniform float x : hint_color = 1.0; void fragment() {}", "syntax error"),
        ("uniform float x = 1.0; void fragment() { float x = 2.0; }", "x hides a global"),
    ],
)
def test_the_check_of_godots_language_finds_what_godot_refuses(code, fault):
    (found,) = faults("shader_type spatial;\n" + code.replace("; void", ";\nvoid"))
    assert fault in found


@pytest.mark.parametrize("to", ENGINES)
def test_a_fits_proportions_go_with_it(to, tmp_path):
    (tmp_path / "fit.json").write_text(json.dumps({"format": 1, "params": {}, "target": SIZE}))
    assert re.search(r"\(96(\.0)?, 64", exported(to, tmp_path, values=tmp_path / "fit.json"))


BLUR = (
    "// Blurred.\nvoid mainImage(out vec4 c, vec2 p) { c = textureLod(iChannel0, p / iResolution.xy, 1.0); }"
)


def test_mipmaps_are_read_where_the_host_has_them_and_otherwise_named(page, gl, tmp_path):
    sf.save_image(torch.rand(3, 8, 8, generator=torch.Generator().manual_seed(0)), tmp_path / "noise.png")
    case = Case(sf.Shader(BLUR, name="a.frag"), {}, {"iChannel0": tmp_path / "noise.png"})
    for views in (*three.draw([case], tmp_path, page), *hlsl.draw([case], tmp_path)):
        assert case.agreements(views)["color"] >= SHARE
    with pytest.raises(sf.ShaderfitError, match=r"a\.frag:2:\d+: 'iChannel0' is read through mipmaps"):
        exported("osl", tmp_path, BLUR)
    with pytest.warns(UserWarning, match=r"a\.frag:2: ISF has no mipmaps, so 'iChannel0'"):
        exported("isf", tmp_path, BLUR)


def test_names_and_descriptions_stay_text_in_every_host(page, gl, tmp_path):
    words = 'é */ `${alert(1)}` $name "\\ .'
    source = f"""/// {words}
        uniform int x = 0;  // choices({words.replace("(1)", "")}, b) group(2 "*/` é)
        void main() {{ gl_FragColor = vec4(0.2, 0.4, x, 1); }}"""
    case = Case(sf.Shader(source, name=f"a\n#error {words}"), {}, {"x": 1})
    assert case.shader.params["x"].choices
    for draw in (partial(three.draw, page=page), hlsl.draw, godot.loaded_back, blender.draw):
        assert case.agreements(*draw([case], tmp_path))["color"] == 1


def test_two_files_with_names_in_another_script_can_be_included_together(tmp_path):
    files = [
        sf.load(shader).export("hlsl", tmp_path / f"{name}.hlsl")[0]
        for shader, name in (("box", "木材"), ("dots", "石材"))
    ]
    texts = [file.read_text("utf-8") for file in files]
    names = [re.search(r"void (\w+_fitted_float)", text)[1] for text in texts]
    calls = "".join(f"{name}(uv, c, a, h, r, n); sum += c;" for name in names)
    assert names[0] != names[1]
    hlsl.to_glsl(
        "".join(texts) + "float4 main(float2 uv : TEXCOORD) : SV_Target {"
        f"float3 c, n, sum = 0; float a, h, r; {calls} return float4(sum, 1); }}",
        tmp_path,
    )


def test_a_small_number_survives_the_14_decimals_that_godot_keeps(tmp_path):
    source = """in vec2 uv; const float UNIT = 2.3283064e-10; uniform float tiny = 1e-20;
        void main() { gl_FragColor = vec4(max(-uv.x, 1e-20) * 5e19, fract(UNIT * 4e13), tiny * 2e19, 1); }"""
    head, code = exported("godot", tmp_path, source).split("const float", 1)
    assert not faults(f"{head}const float{code}") and "tiny = 1e-20;" in head
    code = re.sub(r"\b\d[\d.]*e-\d+", lambda number: f"{float(number[0]):.14f}", code)
    drawn, wanted = (sf.Shader(text).render(width=1) for text in (f"{head}const float{code}", source))
    assert wanted[0] == pytest.approx(0.5) and (drawn - wanted).abs().max() < 1e-3
