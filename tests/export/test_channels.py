"""Metalness, and a depth that the shader states, from the source to each place that uses them."""

import json
import math

import pytest
import torch

import shaderfit as sf
from harness.engine_hosts.samples import METAL
from harness.programs import glslang_errors
from shaderfit.export.lit import Surface

SHADER = sf.Shader(METAL, name="metal")


def tilt(normals):
    return float((2 * normals[2] - 1).acos().mean())


def test_metalness_is_an_output_and_the_depth_is_not(gl):
    assert SHADER.outputs == ("color", "height", "roughness", "metalness")
    ours = SHADER.render(width=24, output="metalness")
    assert ours.std() > 0.2 and (SHADER.render_gl(width=24, output="metalness") - ours).abs().max() < 1e-3
    with pytest.raises(sf.ShaderfitError, match="no output named 'height_depth'"):
        SHADER.render(output="height_depth")


def test_the_depth_follows_a_batch_of_values_and_has_a_gradient():
    scale = torch.tensor([1.0, 3.0], requires_grad=True)
    depth = SHADER.engine.depth(SHADER.engine.pack({"scale": scale}), (8, 8))
    assert depth.tolist() == pytest.approx([0.15, 0.05])
    assert torch.autograd.grad(depth.sum(), scale)[0].tolist() == pytest.approx([-0.15, -0.15 / 9])
    plain = sf.load("box").engine
    assert plain.depth(plain.pack(None), (8, 8)).tolist() == pytest.approx([0.02])


def test_a_depth_that_varies_over_the_picture_is_refused_but_a_discard_does_not_vary_it():
    with pytest.raises(sf.ShaderfitError, match=r":3:\d+: 'height_depth' must be the same at every pixel"):
        sf.Shader(METAL.replace("0.15 / scale", "0.15 * uv.x"))
    engine = sf.Shader(METAL.replace("height_depth =", "if (uv.x < 0.5) discard; height_depth =")).engine
    assert float(engine.depth(engine.pack(None), (8, 8))) == pytest.approx(0.15)


def test_normals_have_the_stated_depth_unless_another_is_given(tmp_path):
    values, size = {"scale": 2.0}, {"width": 128, "height": 128}
    expected = tilt(sf.normal_map(SHADER, values, depth=0.075, **size))
    assert expected > math.radians(15)
    SHADER.export("maps", tmp_path / "own", values, **size)
    SHADER.export("maps", tmp_path / "given", values, depth=0.02, **size)
    for normals in (
        sf.normal_map(SHADER, values, **size),
        sf.load_image(tmp_path / "own" / "normal_gl.png"),
        0.5 + 0.5 * Surface.of(SHADER, values, **size).normals,
    ):
        assert tilt(normals) == pytest.approx(expected, rel=0.02)
    assert tilt(sf.load_image(tmp_path / "given" / "normal_gl.png")) < expected / 3


def test_maps_hold_the_metalness_alone_and_packed_with_a_fits_own_samples(tmp_path):
    record = {"format": 2, "params": {}, "target": {"width": 16, "height": 16}, "samples": 1}
    (tmp_path / "fit.json").write_text(json.dumps(record))
    SHADER.export("maps", tmp_path, tmp_path / "fit.json", width=16)
    expected = SHADER.render(width=16, output="metalness")[0]
    assert (SHADER.render(width=16, samples=2, output="metalness") - expected).abs().max() > 5 / 255
    for plane in (sf.load_image(tmp_path / "metalness.png")[0], sf.load_image(tmp_path / "orm.png")[2]):
        assert (plane - expected).abs().max() < 0.6 / 255
    gltf = json.loads((tmp_path / "material.gltf").read_text())
    surface = gltf["materials"][0]["pbrMetallicRoughness"]
    assert gltf["images"][surface["metallicRoughnessTexture"]["index"]]["uri"] == "orm.png"
    assert surface["metallicFactor"] == 1


def test_webgl2_keeps_to_four_attachments_and_loads_back_with_its_depth(tmp_path):
    (file,) = SHADER.export("webgl2", tmp_path / "metal.frag", {"scale": 3.0})
    assert not glslang_errors(file.read_text()) and file.read_text().count("layout(location") == 4
    again = sf.load(file)
    assert again.outputs == SHADER.outputs
    assert float(again.engine.depth(again.engine.pack(None), (8, 8))) == pytest.approx(0.05)


def test_a_smooth_metal_has_no_diffuse_light_and_a_highlight_of_its_own_colour():
    gold, ones = torch.tensor([0.7, 0.5, 0.1]).view(3, 1, 1).expand(3, 64, 64), torch.ones(1, 64, 64)
    paint, metal = (Surface(gold, roughness=0.4 * ones, metalness=m * ones).sphere(size=64) for m in (0, 1))
    assert metal[0].median() < paint[0].median() - 0.1
    brightest = metal[:3].flatten(1)[:, metal[1].argmax()]
    assert brightest[0] == pytest.approx(1) and brightest[2] < 0.5


@pytest.mark.parametrize("key", ["metalness", "orm"])
def test_a_fit_reads_metalness_alone_or_packed_and_normals_at_the_stated_depth(key, tmp_path):
    truth = {"scale": 1.7, "worn": 0.35}
    SHADER.export("maps", tmp_path, truth, width=48)
    fit = sf.fit(SHADER, {"normal": tmp_path / "normal_gl.png", key: tmp_path / f"{key}.png"}, loss="mse")
    assert fit.status == "exact" and fit.params == pytest.approx(truth, abs=0.01)
    assert "metalness" in str(fit)


def test_a_shader_without_metalness_is_fitted_to_the_other_maps():
    box = sf.load("gradient")
    fit = sf.fit(box, {"color": box.render(width=16), "metalness": torch.ones(1, 16, 16)}, search=False)
    assert fit.status == "exact" and "The shader has no metalness, so that map was left out." in fit.notes
