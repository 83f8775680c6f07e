import shutil

import pytest
import torch
from support import RAMP, tree

import shaderfit as sf
from harness import ROOT
from harness.programs import glslang_errors
from shaderfit import cli
from shaderfit.export import FORMATS
from shaderfit.export.engines.footprint import filters_its_height, needs_neighbours

pytestmark = pytest.mark.filterwarnings("ignore:no image was given", "ignore:.*GLSL ES 1.00")

DATA = ROOT / "tests/data"
# Furrows that fade with the pixel, on a hill that moves with the seed, as a composed material has them.
FURROWS = """in vec2 uv;
out vec4 fragColor;
out float height, roughness, height_depth;
uniform vec2 u_resolution;
uniform int seed = 0;
uniform float scale = 1.0; // range(0.25, 8) log group(Surface)
uniform bool tileable = false; // tiled(1)
void main() {
    vec2 p = uv * scale;
    float pixel = scale * max(length(dFdx(uv)), length(dFdy(uv)));
    // The hill
    height = 0.5 + 0.3 * float(!tileable) * sin(2.0 * p.x + float(seed));
    height += 0.1 * max(1.0 - 16.0 * pixel, 0.0) * sin(radians(3600.0 * p.y));
    height_depth = 0.04 / scale;
    roughness = 0.3;
    fragColor = vec4(0.0, 0.5, 0.0, 1.0);
}"""
PLAIN = "out vec4 c; out float height; void main() { c = vec4(0.0, 0.0, 0.0, 1.0); height = 0.7; }"
RED = """in vec2 uv; out vec4 c; out float height, metalness;
uniform vec3 ink = vec3(1.0, 0.0, 0.0); // color
void main() { c = vec4(ink, 1.0); height = fract(8.0 * uv.x); metalness = 1.0; }"""


def drawn(shader, width=96, output="color", **params):
    return shader.render(params, width=width, output=output, backend="torch")


def share(shader, width=96, **params):
    return drawn(shader, width, **params)[..., 0, :, :]


@pytest.fixture(scope="module")
def rusty():
    return sf.blend(sf.Shader(FURROWS), sf.Shader(RED))


@pytest.mark.parametrize("under", [FURROWS, PLAIN, PLAIN.replace("height", "other")])
def test_coverage_is_the_share_that_is_covered_with_any_seed(under):
    blend, asked = sf.blend(sf.Shader(under), sf.Shader(RED)), torch.tensor([0.0, 0.1, 0.3, 0.7, 1.0])
    for seed in (0, 31, 32):
        shares = share(blend, seed=seed, coverage=asked)
        assert (shares.mean((1, 2)) - asked).abs().max() < 0.05
        assert shares[0].max() < 1e-6 and shares[-1].min() > 1 - 1e-6
    assert (share(blend, seed=1) - share(blend)).abs().mean() > 0.1


@pytest.mark.parametrize(
    ("where", "low", "high"), [("hollows", -1, -0.5), ("peaks", 0.5, 1), ("patches", -0.1, 0.1)]
)
def test_it_lies_where_it_is_asked_to(where, low, high):
    under = sf.Shader(FURROWS)
    mask = share(sf.blend(under, sf.Shader(RED), coverage=0.5, where=where))
    furrows = drawn(under, output="height", tileable=True)
    assert low < torch.corrcoef(torch.stack([mask.flatten(), furrows.flatten()]))[0, 1] < high


def test_every_channel_goes_from_one_material_to_the_other_at_its_own_depth(rusty):
    for coverage, source, depth, roughness in ((0.0, FURROWS, 0.04, 0.3), (1.0, RED, 0.02, 0.8)):
        maps = drawn(rusty, output=rusty.outputs, coverage=coverage)
        alone = drawn(sf.Shader(source), output=("color", "height"))
        assert torch.allclose(maps["color"], alone["color"], atol=1e-6)
        assert torch.allclose((maps["height"] - 0.5) * 0.04, (alone["height"] - 0.5) * depth, atol=1e-6)
        assert maps["roughness"].mean() == pytest.approx(roughness, abs=1e-5)
        assert maps["metalness"].mean() == pytest.approx(coverage, abs=1e-5)
    assert float(rusty.engine.depth(rusty.engine.pack({}, "cpu"), (8, 8))) == pytest.approx(0.04)


def test_far_away_the_mask_tends_to_its_coverage(rusty):
    near = share(rusty, 512)
    assert (share(rusty, 64) - torch.nn.functional.avg_pool2d(near[None], 8)).square().mean().sqrt() < 0.15
    assert (share(rusty, 32, scale=8.0) - 0.3).abs().max() < 0.01
    assert share(rusty, 256, under_scale=3.0).mean() == pytest.approx(0.3, abs=0.05)


def test_it_is_an_ordinary_shader_that_can_be_read(rusty):
    assert rusty.params["under_scale"].log and rusty.params["under_scale"].group == "Under surface"
    assert rusty.params["over_ink"].color and "// The hill" in rusty.source
    assert glslang_errors(rusty.source) == ""
    # Engines then run it once for each pixel.
    assert filters_its_height(rusty.engine.compiled) and not needs_neighbours(rusty.engine.compiled.program)
    tile = rusty.engine.pack({"tileable": True}, "cpu")
    x, y = torch.arange(64.0)[None] + 0.3, torch.arange(64.0)[:, None] + 0.3
    here, beyond = (rusty.engine.shade(tile, x + far, y + far, (64, 64), "torch") for far in (0, 64))
    assert torch.allclose(here, beyond, atol=0.02)


def test_a_blend_of_a_blend_has_its_own_patches():
    once = sf.blend(sf.Shader(PLAIN), sf.Shader(RED), coverage=0.5, where="patches")
    twice = sf.blend(once, sf.Shader(RED), coverage=0.5, where="patches")
    red, _, blue, _ = drawn(twice, over_ink=(0, 0, 1)).mean((1, 2))
    assert (red, blue) == pytest.approx((0.25, 0.5), abs=0.06)
    assert share(twice, coverage=0.0, under_coverage=0.0).max() < 1e-6


@pytest.mark.parametrize(
    "name", ["golf", "isf", "macro", "modern", "viewer", "hosts/godot", "hosts/twigl", "hosts/vulkan"]
)
def test_a_shader_of_any_convention_draws_the_same_in_a_blend(name):
    shader = sf.load(ROOT / f"tests/compiler/samples/{name}.frag")
    blend = sf.blend(sf.Shader(PLAIN), shader, coverage=1)
    assert torch.allclose(drawn(blend, 16), drawn(shader, 16), atol=1e-4)
    assert sum(name.startswith("over_") for name in blend.params) == len(shader.params)


def test_it_exports_to_every_format(rusty, tmp_path):
    for to, format in FORMATS.items():
        options = {"width": 16} if to == "maps" else {"mapping": "triplanar"} if format.engine else {}
        assert rusty.export(to, tmp_path / f"rusty{format.ending}", **options)
    assert torch.allclose(drawn(sf.load(tmp_path / "rusty-webgl2.frag")), drawn(rusty), atol=1e-4)
    assert "coverage_source" in (tmp_path / "rusty.gdshader").read_text()


def test_the_command_takes_stored_fits_at_their_values_and_replaces_no_input(tmp_path, capsys):
    under = shutil.copytree(DATA / "format-1/plain", tmp_path / "under")
    over = shutil.copytree(DATA / "format-2/placed", tmp_path / "over")
    command, before = ["blend", str(under), str(over), "--coverage", "0.6", "--out"], tree(tmp_path)
    for out in (under / "fitted.frag", over / "fit.json"):
        assert cli.main([*command, str(out)]) == 1 and "would replace the input" in capsys.readouterr().err
    assert tree(tmp_path) == before and cli.main([*command, str(tmp_path / "both.frag")]) == 0
    blend, fit = sf.load(tmp_path / "both.frag"), sf.load_fit(over)
    assert (
        blend.params["coverage"].default == 0.6 and blend.source == sf.blend(under, fit, coverage=0.6).source
    )
    for coverage, folder in enumerate((under, over)):
        assert torch.allclose(drawn(blend, coverage=coverage), drawn(sf.load(folder)), atol=1e-5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"coverage": 30}, "coverage must be a number from 0 to 1, not 30"),
        ({"coverage": float("nan")}, "coverage must be"),
        ({"where": "cracks"}, "where must be 'hollows', 'peaks' or 'patches', not 'cracks'"),
        ({"over": 3}, "over must be a fit, a shader or the path of one"),
        ({"over": "mosss"}, "no shader named 'mosss'"),
        ({"over": sf.TorchShader(lambda uv: uv[..., [0, 1, 0]])}, "only a GLSL shader can be blended"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        sf.blend(**{"under": sf.Shader(RAMP), "over": sf.Shader(RAMP)} | given)
