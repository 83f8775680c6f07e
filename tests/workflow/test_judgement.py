"""The status, the figures and the notes never mislead."""

import numpy as np
import pytest
import torch
from fit_cases import BRICK, clutter, load, picture, shader
from support import RAMP

import shaderfit as sf
from harness.programs import module
from shaderfit.io.images import to_pil

DISC = "c = vec3(step(length(uv - 0.5), radius));", "float radius = 0.1; // range(0.02, 0.4)"
BUMPS = """in vec2 uv;
layout(location = 0) out vec4 o;
layout(location = 1) out float height;
layout(location = 2) out float roughness;
uniform float count = 3.0; // range(2, 6)
uniform float lift = 0.2;  // range(0.05, 0.5)
uniform float gloss = 0.5; // range(0, 1)
void main() {
    float wave = sin(6.2832 * count * uv.x) * sin(6.2832 * count * uv.y + 1.0);
    o = vec4(vec3(0.5 + 0.3 * wave), 1.0);
    height = 0.5 + lift * wave;
    roughness = gloss * (0.75 + 0.25 * wave);
}
"""
RELIEF = {"count": 4.0, "lift": 0.4, "gloss": 0.8}


@pytest.fixture(scope="module")
def bumps():
    return sf.Shader(BUMPS, name="bumps")


def test_every_pixel_of_a_large_target_counts():
    disc = shader(*DISC)
    target = disc.render({"radius": 0.1}, 2048)[:3]
    target[:, :, 30:70] = 1  # Between the patches that the search looks at.
    fit = sf.fit(disc, target, fixed={"radius": 0.1}, loss="mse")
    mse = float((fit.image[:3] - target).square().mean())
    assert fit.mse == fit.loss == pytest.approx(mse, rel=1e-4)
    assert (
        fit.explained
        == pytest.approx(1 - mse / float(target.var()), abs=1e-4)
        == pytest.approx(0.6, abs=0.02)
    )
    assert fit.status != "exact" and "noise, blur or compression" not in str(fit)


def test_what_is_brighter_than_white_is_compared_as_white():
    glow = shader(
        "c = vec3(0.02 / abs(length(uv - 0.5) - radius));", "float radius = 0.2; // range(0.1, 0.45)"
    )
    target = picture(glow, {"radius": 0.31}, samples=2)
    fit = sf.fit(glow, target, fixed={"radius": 0.31})
    assert fit.status == "exact" and fit.image.max() > 10
    assert fit.mse == pytest.approx(float((fit.image[:3].clamp(0, 1) - target).square().mean()), rel=1e-4)


def test_nan_counts_as_black_and_is_named():
    gamma = shader(
        "c = pow(vec3(0.2 + 0.5 * sin(freq * uv.x)), vec3(0.4545));", "float freq = 5.0; // range(2, 20)"
    )
    fit = sf.fit(gamma, picture(gamma, {"freq": 13.0}, samples=2).nan_to_num(), fixed={"freq": 13.0})
    assert fit.status == "exact" and fit.mse < 1e-5
    share = float(fit.image[0].isnan().float().mean())
    assert f"NaN on {100 * share:.0f}% of the pixels" in str(fit)


def gram(image, target):
    def moments(picture):
        features = torch.cat(
            [picture[:3, 1:, 1:], 4 * picture[:3, 1:].diff(dim=2), 4 * picture[:3, :, 1:].diff(dim=1)]
        )
        return features.flatten(1).cov()

    return (moments(image) - moments(target)).square().sum()


def test_a_loss_of_ones_own_decides_the_status_and_is_reported():
    brick = load("brick")
    elsewhere = picture(brick, BRICK).roll((4, 9), (1, 2))
    fit = sf.fit(brick, elsewhere, fixed=BRICK, loss=gram)
    assert fit.explained < 0.1 and fit.status == "likeness"
    assert fit.loss == pytest.approx(float(gram(fit.image, fit.target)), rel=1e-4)
    assert f"loss {fit.loss:.3g}" in str(fit) and fit.to_json()["loss"] == {
        "name": "function",
        "value": fit.loss,
    }
    assert sf.fit(brick, clutter(), fixed=BRICK, loss=gram).status == "failed"


def test_a_shape_that_is_only_in_alpha_is_pointed_out_and_then_judged():
    cutout = sf.Shader(
        "in vec2 uv; out vec4 o; uniform float radius = 0.2; // range(0.1, 0.45)\n"
        "void main() { o = vec4(vec3(uv.y), 1.0 - smoothstep(radius - 0.02, radius, length(uv - 0.5))); }"
    )
    target = cutout.render({"radius": 0.38}, 48, samples=2)
    assert "--alpha match" in str(sf.fit(cutout, target))
    assert sf.fit(cutout, target, alpha="match", fixed=["radius"]).status == "failed"
    right = sf.fit(cutout, target, alpha="match", fixed={"radius": 0.38})
    assert right.status == "exact" and "--alpha" not in str(right) and torch.equal(right.target[3], target[3])


@pytest.mark.parametrize(
    ("name", "bits", "noted"), [("a.exr", 32, True), ("a.tif", 32, True), ("a.tif", 16, False)]
)
def test_a_file_of_floats_is_said_to_be_linear(tmp_path, name, bits, noted):
    module("OpenImageIO")
    sf.save_image(picture(shader(*DISC), None, 32), tmp_path / name, bits)
    fit = sf.fit(shader(*DISC), tmp_path / name, search=False)
    assert ("linear light, and was taken as stored" in str(fit)) == noted
    fit.save(tmp_path / "out")
    assert torch.equal(sf.load_fit(tmp_path / "out").target, fit.target)


def test_an_amount_that_is_off_calls_for_no_wider_range():
    stained = shader("c = vec3(uv.x - stains * uv.y);", "float stains = 0.5; // range(0, 1)")
    fit = sf.fit(stained, picture(stained, {"stains": -0.05}, 24), loss="mse")
    assert fit.params["stains"] == 0 and "wider range may" not in str(fit)


def test_the_report_shows_groups_and_menus_and_leaves_out_what_is_advanced():
    tidy = shader(
        "c = vec3(gain * uv.x + fine * float(bond)) + lift;",
        "float gain = 0.5; // range(0, 1) group(Tone)",
        "float fine = 0.0; // range(0, 1) advanced",
        "int bond = 1; // choices(running, english)",
        "float lift = 0.25; // range(0, 1) group(Tone)",
    )
    fit = sf.fit(tidy, tidy.render(width=8), fixed=list(tidy.params))
    assert str(fit).splitlines()[1:6] == [
        "  bond  1 (english)  (fixed)",
        "Tone:",
        "  gain  0.5  (fixed)",
        "  lift  0.25  (fixed)",
        "Advanced parameters, which fit.json lists: 1",
    ]


def test_a_choice_that_is_not_exact_points_to_composing():
    assert "shaderfit material" in str(sf.fit(None, clutter(48), callback=lambda _: True))


def test_each_map_of_a_set_is_judged(bumps, tmp_path):
    bumps.export("maps", tmp_path, RELIEF, width=64, normals="directx")
    maps = {name: tmp_path / f"{name}.png" for name in ("color", "height", "roughness")}
    for normal in ("normal_gl.png", "normal_dx.png"):
        fit = sf.fit(bumps, maps | {"normal": tmp_path / normal}, fixed=RELIEF)
        assert fit.status == "exact" and fit.to_json()["errors"]["normal_explained"] > 0.99
    fit.save(tmp_path / "out")
    assert sf.load_image(tmp_path / "out/compare.png").shape[1:] == (4 * 64 + 24, 4 * 64 + 24)
    assert sf.load_fit(tmp_path / "out").refine().status == "exact"
    wrong = sf.fit(bumps, maps, fixed=RELIEF | {"gloss": 0.3})
    assert wrong.status != "exact" and wrong.mse < 1e-4 and "roughness 0.1" in str(wrong)
    assert sf.fit(bumps, {"height": maps["height"]}, fixed=RELIEF | {"gloss": 0.3}).status == "exact"


def test_data_maps_get_no_colour_conversion_and_arm_gives_its_green(bumps, tmp_path):
    from PIL import PngImagePlugin

    roughness = bumps.render(RELIEF, 32, samples=2, output="roughness")
    linear = PngImagePlugin.PngInfo()
    linear.add(b"cICP", bytes([1, 8, 0, 1]))
    to_pil(torch.cat([roughness**0, roughness, 0 * roughness])).save(
        tmp_path / "rock_arm_1k.png", pnginfo=linear
    )
    assert (sf.load_image(tmp_path / "rock_arm_1k.png")[1] - roughness).mean() > 0.1
    assert sf.fit(bumps, {"roughness": tmp_path / "rock_arm_1k.png"}, fixed=RELIEF).mse < 1e-5


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({}, "the target holds no map"),
        ({"colour": np.zeros((8, 8))}, "no map named 'colour'; did you mean 'color'"),
        ({"height": np.zeros((8, 8))}, "box has no output named 'height'"),
        ({"normal": np.full((8, 8), 0.9)}, "the normal map is not one"),
        (
            {"color": np.zeros((8, 8)), "height": np.zeros((8, 16))},
            "the height map is 16 × 8, but the target is 8 × 8",
        ),
    ],
)
def test_a_mistake_in_a_set_is_named(target, words):
    with pytest.raises(sf.ShaderfitError, match=words):
        sf.fit(load("box"), target)


def test_a_shader_with_a_height_is_also_shown_lit(bumps, tmp_path):
    sf.fit(bumps, picture(bumps, RELIEF, 64), fixed=RELIEF).save(tmp_path)
    _, flat, _, lit = (panel[..., :64] for panel in sf.load_image(tmp_path / "compare.png")[:3].split(72, 2))
    assert 0.01 < (lit - flat).abs().mean() < 0.2


def test_a_material_takes_a_file_of_floats_as_linear_light_unless_a_shader_drew_it(tmp_path):
    material, color = sf.Shader(RAMP, name="material"), np.full((4, 4, 3), 0.214, np.float32)
    module("tifffile").imwrite(tmp_path / "scan.tif", color, photometric="rgb")
    for name in ("render.tif", "render.exr"):
        sf.save_image(color, tmp_path / name, bits=32)
    for path in tmp_path.iterdir():
        target = sf.fit(material, path, fixed=["slope", "ink"], loss="mse").target
        assert float(target[:3].mean()) == pytest.approx(0.5 if path.stem == "scan" else 0.214, abs=0.002), (
            path
        )
