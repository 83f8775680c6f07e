"""A composed shader is what was trained, and its controls do what they say."""

from functools import partial

import pytest
import torch
from fit_cases import load, picture

import shaderfit as sf
from shaderfit.fitting.losses import weights
from shaderfit.fitting.losses.network import load_network
from shaderfit.materials import writer
from shaderfit.materials.candidates import Scout
from shaderfit.materials.layouts import located
from shaderfit.materials.objective import Objective, subject_distance
from shaderfit.materials.picture import Picture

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
    grain = torch.randn(1, SIDE, SIDE, generator=torch.Generator().manual_seed(0))
    return (picture(load("brick"), BRICKS, SIDE) * (1 + 0.06 * grain)).clamp(0, 1)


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
    assert "The height and the roughness are a guess" in str(fit)


def test_the_text_is_plain_and_short_with_few_controls_in_groups(fit):
    source, params = fit.shader.source, fit.shader.params.values()
    assert len(source) < 25_000 and "sampler" not in source
    assert source.index("// Structure") < source.index("// Fields") < source.index("// Layers")
    assert sum(not param.advanced for param in params) <= 30 and all(param.group for param in params)


def test_the_structures_controls_do_what_they_say(fit):
    assert (courses(draw(fit)), courses(draw(fit, rows=12.0)), courses(draw(fit, scale=2 / 3))) == (9, 12, 6)
    wider = draw(fit, joint_width=2 * fit.params["joint_width"])
    assert is_mortar(wider).float().mean() > is_mortar(draw(fit)).float().mean() + 0.1
    blue = draw(fit, joint_color=[0.0, 0.0, 1.0])[:, is_mortar(draw(fit))].mean(1)
    assert blue[2] > 2 * blue[0]


def test_a_layers_coverage_runs_from_nothing_to_all(fit):
    layer = [name for name in fit.params if name.endswith("_coverage")][-1].removesuffix("_coverage")

    def painted(coverage):
        values = {f"{layer}_coverage": coverage, f"{layer}_opacity": 1.0, "mottling": 0.0}
        green, black = (draw(fit, **values, **{f"{layer}_color": [0.0, level, 0.0]}) for level in (0.5, 0.0))
        return float((green - black)[1].mean()) / 0.5

    assert [painted(coverage) for coverage in (0.0, 0.3, 1.0)] == pytest.approx([0, 0.3, 1], abs=0.15)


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


def test_the_shader_draws_what_was_trained():
    blobs = torch.rand(1, 3, 12, 12, generator=torch.Generator().manual_seed(1))
    target = Picture(torch.nn.functional.interpolate(0.2 + 0.6 * blobs, 96, mode="bicubic")[0])
    scout = Scout(target, Objective(target, None), 0)
    trainer = next(scout.entrants(lambda: True))
    for step in range(4):
        trainer.step(step / 4)
    trainer.prune(1.0)
    design, which = trainer.design, trainer.which
    fields = design.layers.draw_fields(design.canvas(5), which)
    drawn = sf.Shader(writer.write(design, fields, which)).render({"seed": 5}, 96, samples=1)[:3]
    # The weights are written with two digits.
    assert (drawn - design.layers(fields, which).color).abs().mean() < 0.05 * drawn.std()


@pytest.mark.parametrize("turn", [0, 1])
def test_courses_are_found_level_or_upright(photo, turn):
    best = max(located(Picture(photo.rot90(turn, (1, 2)))), key=lambda found: found.kind == "courses")
    assert best.kind == "courses" and best.size == pytest.approx((SIDE / 4, SIDE / 9), rel=0.03)


@pytest.mark.parametrize("size", [(1, 1), (5, 200)])
def test_a_tiny_or_flat_picture_gives_its_colour(size):
    color = torch.tensor([0.2, 0.5, 0.7])
    fit = sf.fit("material", color[:, None, None].repeat(1, *size), loss="texture", time=0.01)
    assert torch.allclose(fit.image[:3].mean((1, 2)), color, atol=0.02)


def test_without_weights_it_says_so_once_and_still_composes(photo, tmp_path, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    fit = sf.fit("material", photo[:, :64, :64], time=0.01)
    assert str(fit).count("Composed by the texture loss") == 1 and "height" in fit.shader.outputs
    with pytest.raises(sf.ShaderfitError, match="set SHADERFIT_WEIGHTS"):
        sf.fit("material", photo, loss="perceptual")


def test_stains_in_the_colours_of_bricks_are_another_subject(photo):
    stains = torch.nn.functional.interpolate(photo[None, :, ::13, ::11], SIDE, mode="bicubic")[0].clamp(0, 1)
    shown = torch.ones(1, SIDE, SIDE)
    distance = partial(subject_distance, load_network(photo.device))
    assert distance(stains, photo, shown) > 0.3 > 3 * distance(photo.roll((7, 20), (1, 2)), photo, shown)
    shown[:, :, 96:] = 0
    assert distance(photo, torch.lerp(stains, photo, shown), shown) == pytest.approx(0, abs=1e-4)
