"""A composed shader is what was trained, and its controls do what they say."""

import json
from dataclasses import replace

import pytest
import torch
from composing import grain, mean_tilt, picture_of
from fit_cases import load, picture

import shaderfit as sf
from shaderfit.fitting.losses import weights
from shaderfit.materials import model, writer
from shaderfit.materials.layouts import located

SIDE = 192
BRICKS = {
    "brick_scale": 9.0,
    "brick_elongate": 2.25,
    "brick_shift": 0.5,
    "mortar_scale": 0.85,
    "color_brick": [0.55, 0.22, 0.15],
    "color_mortar": [0.8, 0.78, 0.7],
}


@pytest.fixture(scope="module")
def photo():
    return (picture(load("brick"), BRICKS, SIDE) * (1 + 0.06 * grain(SIDE))).clamp(0, 1)


@pytest.fixture(scope="module")
def fit(photo):
    return sf.fit("material", photo)


def draw(fit, width=SIDE, output="color", **changes):
    return fit.shader.render(changes, width, samples=1, output=output)[:3]


def is_mortar(image):
    return image[1] > 0.5


def courses(image):
    """The strongest frequency down the picture."""
    profile = is_mortar(image).float().mean(1)
    return int(torch.fft.rfft(profile - profile.mean()).abs()[:14].argmax())


def test_it_counts_the_bricks_and_looks_like_them(fit, photo):
    assert fit.params["rows"] == pytest.approx(9, rel=0.03)
    assert fit.params["columns"] == pytest.approx(4, rel=0.03)
    assert fit.status == "likeness" and (is_mortar(fit.image) == is_mortar(photo)).float().mean() > 0.9
    assert not any(name.endswith("_coverage") for name in fit.params)
    assert "A guess: the height, the roughness, the metalness." in str(fit)


def test_the_text_is_plain_and_short_with_few_controls_in_groups(fit):
    source, params = fit.shader.source, fit.shader.params.values()
    assert len(source) < 25_000 and "sampler" not in source
    assert source.index("void lay_out") < source.index("base_substance()") < source.index("void main")
    assert sum(not param.advanced for param in params) <= 25 and all(param.group for param in params)


def test_the_saved_model_prints_the_shader(fit):
    saved = json.loads(json.dumps(fit.to_json()))["material"]
    assert writer.write(model.from_json(saved)) == fit.shader.source


def test_a_motif_is_drawn_before_the_joint_that_it_chips(fit):
    material = model.from_json(fit.to_json()["material"])

    def drawn(weight):
        motif, chipping = model.Motif("motif1", ((1, 0, 0.0, 2.0),), 0.0), model.Sum({"motif1.y": weight})
        structure = replace(material.structure, motifs=(motif,), chipping=chipping)
        return sf.Shader(writer.write(replace(material, structure=structure))).render(width=64)

    assert is_mortar(drawn(0.5)).sum() > is_mortar(drawn(0.0)).sum()


def test_every_shown_control_has_a_visible_effect(fit):
    def maps(values):
        return torch.cat(list(fit.shader.render(values, SIDE, output=fit.shader.outputs).values()))

    for name, param in fit.shader.params.items():
        if not param.advanced:
            other = {"seed": 3, "tileable": True}.get(name, [0.1, 0.9, 0.1] if param.color else None)
            far = other or max((param.low, param.high), key=lambda end: abs(end - fit.params[name]))
            assert ((maps({name: far}) - maps({})).abs().amax(0) > 0.015).float().mean() > 0.02, name


def test_the_surfaces_controls_do_what_they_say(fit):
    red, green, blue = draw(fit).mean((1, 2)).tolist()
    assert draw(fit, hue=120.0).mean((1, 2)).tolist() == pytest.approx([blue, red, green], abs=0.005)
    assert draw(fit, saturation=0.0).std(0).max() < 1e-5
    assert torch.allclose((2 * draw(fit, brightness=0.5)).clamp(max=1), draw(fit), atol=1e-4)
    assert draw(fit, wetness=1.0).mean() < 0.8 * draw(fit).mean()
    assert draw(fit, output="roughness", wetness=1.0).max() < 0.2 < draw(fit, output="roughness").min()
    metal = draw(fit, output="metalness", base_metalness=1.0)[0]
    assert metal[~is_mortar(draw(fit))].mean() > 0.9 and draw(fit, output="metalness").max() == 0


def test_slopes_stay_when_the_scale_or_the_counts_change(fit):
    def tilt(width, **changes):
        return mean_tilt(sf.normal_map(fit.shader, changes, width=width))

    denser = {name: 2 * fit.params[name] for name in ("rows", "columns")}
    assert [tilt(4 * SIDE, scale=4.0), tilt(2 * SIDE, **denser)] == pytest.approx(
        [tilt(SIDE), tilt(2 * SIDE)], rel=0.2
    )
    assert tilt(SIDE, relief=0.0) < 1e-3 and tilt(SIDE, relief=2.0) > 1.5 * tilt(SIDE)


@pytest.mark.parametrize("factor", [8, 48])
def test_far_away_it_is_its_own_average(fit, factor):
    averaged = torch.nn.functional.avg_pool2d(draw(fit, 4 * SIDE, scale=4.0), factor)
    far = draw(fit, 4 * SIDE // factor, scale=4.0)
    assert (far - averaged).square().mean().sqrt() < 0.12 * draw(fit).std((1, 2)).mean() + 5 / 255
    assert torch.allclose(far.mean((1, 2)), averaged.mean((1, 2)), atol=2 / 255)


def test_the_structures_controls_do_what_they_say(fit):
    assert (courses(draw(fit)), courses(draw(fit, rows=12.0)), courses(draw(fit, scale=2 / 3))) == (9, 12, 6)
    wider = draw(fit, joint_width=2 * fit.params["joint_width"])
    assert is_mortar(wider).float().mean() > is_mortar(draw(fit)).float().mean() + 0.1
    blue = draw(fit, joint_color=[0.0, 0.0, 1.0])[:, is_mortar(draw(fit))].mean(1)
    assert blue[2] > 2 * blue[0]


def test_joints_lie_low_and_are_rough(fit):
    joints = is_mortar(draw(fit))
    height, roughness = (draw(fit, output=name)[0] for name in ("height", "roughness"))
    assert height[joints].mean() < height[~joints].mean() - 0.1
    assert roughness[joints].mean() > roughness[~joints].mean()


def test_another_seed_or_place_is_another_piece_of_the_same(fit):
    first, second = draw(fit), draw(fit, seed=3)
    faces = ~is_mortar(first) & ~is_mortar(second)
    assert torch.corrcoef(torch.stack([first[0, faces], second[0, faces]]))[0, 1] < 0.7
    assert torch.allclose(first.mean((1, 2)), second.mean((1, 2)), atol=0.02)
    parts = draw(fit, 4 * SIDE, scale=4.0).unfold(1, SIDE, SIDE).unfold(2, SIDE, SIDE).flatten(1, 2)
    gaps = (parts[:, :, None] - parts[:, None]).abs().mean((0, 3, 4)) + torch.eye(16)
    assert gaps.min() > 0.5 * (first - second).abs().mean()


def test_a_large_render_has_detail_that_the_photograph_lacks(fit):
    def finest(**changes):
        return draw(fit, scale=0.25, **changes)[0].diff(n=2).abs().median()

    assert finest() > 1.5 * finest(micro_detail=0.0)


def test_opengl_draws_the_same(fit, gl):
    gaps = (fit.shader.render_gl(width=SIDE)[:3] - draw(fit)).abs().amax(0)
    assert (gaps <= 2 / 255).float().mean() > 0.995


@pytest.mark.parametrize("turn", [0, 1])
def test_courses_are_found_level_or_upright(photo, turn):
    best = max(located(picture_of(photo.rot90(turn, (1, 2)))), key=lambda found: found.kind == "courses")
    assert best.kind == "courses" and best.size == pytest.approx((SIDE / 4, SIDE / 9), rel=0.03)


@pytest.mark.parametrize("size", [(1, 1), (5, 200)])
def test_a_tiny_or_flat_picture_gives_its_colour(size):
    color = torch.tensor([0.2, 0.5, 0.7])
    fit = sf.fit("material", color[:, None, None].repeat(1, *size), loss="texture", time=0.01)
    assert torch.allclose(fit.image[:3].mean((1, 2)), color, atol=0.02)


def test_a_small_picture_is_judged_as_strictly_as_a_large_one(fit):
    paler = {"base_color": [value + 0.19 for value in fit.params["base_color"]]}
    judged = fit.refine(fixed=fit.params | paler)
    assert judged.status == "failed" and "other colours" in str(judged)


def test_without_weights_it_says_so_once_and_still_composes(photo, tmp_path, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    fit = sf.fit("material", photo[:, :64, :64], time=0.01)
    assert str(fit).count("Composed by the texture loss") == 1 and "height" in fit.shader.outputs
    with pytest.raises(sf.ShaderfitError, match="set SHADERFIT_WEIGHTS"):
        sf.fit("material", photo, loss="perceptual")
