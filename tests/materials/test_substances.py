"""Each substance owns its region and its colours, and its controls are exact."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from composing import blotches, grain, picture_of

import shaderfit as sf
from shaderfit.materials import writer
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.fields import Catalogue
from shaderfit.materials.knots import Knots
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import Material, Substance, Sum
from shaderfit.materials.naming import names_of
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.regions import regions
from shaderfit.materials.spectrum import Grain
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones
from shaderfit.materials.training import Trainer

SIDE = 128
PAINT, RUST, YELLOW = torch.tensor([[0.3, 0.45, 0.55], [0.55, 0.27, 0.12], [0.9, 0.8, 0.1]])[..., None, None]
EVERYWHERE = torch.ones(SIDE, SIDE, dtype=torch.bool)


def rusty():
    return torch.where(blotches(0, SIDE, 12) > 0.65, RUST, PAINT) * (1 + 0.08 * grain(SIDE))


@pytest.fixture(scope="module")
def fit():
    return sf.fit("material", rusty(), light="none", loss="texture")


def draw(fit, width=2 * SIDE, **changes):
    return fit.shader.render(changes | {"scale": 4.0}, 2 * width)[:3]


def is_rust(image):
    return image[0] > image[2]


def test_it_is_named_and_takes_the_share_that_it_has_in_the_picture(fit):
    assert [name for name in fit.params if name.endswith("_coverage")] == ["rust_coverage"]
    assert fit.params["rust_coverage"] == pytest.approx(float(is_rust(rusty()).float().mean()), abs=0.07)
    assert fit.params["rust_color"] == pytest.approx(RUST.flatten().tolist(), abs=0.05)


@pytest.mark.parametrize("coverage", [0.0, 0.1, 0.5, 0.85, 1.0])
def test_coverage_is_the_share_that_it_takes(fit, coverage):
    image = draw(fit, rust_coverage=coverage, rust_color=[1, 1, 1], base_color=[0, 0, 0], mottling=0.0)
    assert float(image.mean()) == pytest.approx(coverage, abs=0.04 if 0 < coverage < 1 else 1e-4)


def test_a_colour_is_its_substances_mean_and_keeps_its_variation(fit):
    green, before = [0.2, 0.5, 0.2], draw(fit, rust_coverage=1.0)
    after = draw(fit, rust_coverage=1.0, rust_color=green)
    assert after.mean((1, 2)).tolist() == pytest.approx(green, abs=0.02)
    assert float(after.mean(0).std() / after.mean()) == pytest.approx(
        float(before.mean(0).std() / before.mean()), rel=0.1
    )
    assert torch.equal(draw(fit, rust_coverage=0.0, rust_color=green), draw(fit, rust_coverage=0.0))


def test_a_large_render_invents_no_hue(fit):
    image = fit.shader.render(width=8 * SIDE)[:3].flatten(1)
    # Any mixture of the two colours lies in their plane.
    normal = torch.nn.functional.normalize(torch.linalg.cross(PAINT.flatten(), RUST.flatten()), dim=0)
    assert ((normal @ image).abs() > 0.03).float().mean() < 0.01


def test_regions_are_as_many_as_the_picture_shows():
    shaded = PAINT * (0.4 + blotches(1, SIDE)) * (1 + 0.08 * grain(SIDE))
    rare = torch.where(blotches(2, SIDE) > 0.97, YELLOW, rusty())
    assert [len(regions(color, EVERYWHERE)) for color in (shaded, rusty(), rare)] == [1, 2, 3]


@pytest.mark.parametrize("ground", [(235, 228, 205), (205, 225, 240)])
def test_a_pale_ground_keeps_its_colour(ground):
    ground = torch.tensor(ground)[:, None, None] / 255
    chips = torch.where(blotches(3, 96, 4) > 0.8, RUST * 0.6, ground)
    image = sf.fit("material", chips, loss="texture").image[:3].flatten(1)
    assert image.median(1).values.tolist() == pytest.approx(ground.flatten().tolist(), abs=0.035)


def test_plaster_hides_the_joints_of_the_bricks_under_it():
    y, x = torch.meshgrid(torch.arange(192), torch.arange(192), indexing="ij")
    joints = (y % 16 < 2) | ((x + y // 16 * 16) % 32 < 2)
    wall = torch.where(blotches(4, 192, 48) > 0.6, 0.8, torch.where(joints, 0.12, RUST)) * (
        1 + 0.03 * grain(192)
    )
    material = Candidates(Objective(picture_of(wall), None), 0).sketch().material
    assert [each.over_joints for each in material.substances] == [False, True]
    assert material.structure.rows == pytest.approx(12, rel=0.03) and min(material.substances[1].color) > 0.7


@pytest.mark.parametrize("kind", ["pile", "debris", "stones"])
def test_the_shader_as_written_is_what_was_trained_and_trains_its_shapes(kind):
    picture = picture_of(rusty()[:, :96, :96], "auto")
    stones = Stones(picture, Starter(picture, None, 0).catalogue)
    layout = stones.layout((stones.sizes(kind) or [Guess(kind, 12.0)])[0])
    trainer = Trainer(Starter(picture, pieces_of(picture, layout), 0).start(), Objective(picture, None), 0)
    for step in range(4):
        trainer.step(step / 8)
    trainer.prune(1.0)
    material = replace(trainer.material.trimmed(), depth=1.0)
    drawn = sf.Shader(writer.write(material)).render({"seed": 5}, 96, output=("color", "height", "roughness"))
    maps = mixed(material, picture.sheet(5)).maps
    # The numbers are written with two or three digits.
    assert (drawn["color"][:3] - maps.color.clamp(0, 1)).abs().mean() < 0.08 * maps.color.std()
    assert (drawn["height"] - 0.5 - maps.height).abs().mean() < 0.08 * maps.height.std()
    assert (drawn["roughness"] - maps.roughness).abs().mean() < 0.01
    if kind == "pile":
        trainer.write()
        trainer.step(0.5)
        before, after = material.structure, trainer.material.structure
        assert after.rows != before.rows and not np.isclose(
            after.pieces.inputs["slender"], before.pieces.inputs["slender"]
        )


def test_a_substance_has_a_name_whichever_field_it_follows():
    picture = picture_of(rusty())
    catalogue = Catalogue(Grain(picture.bands, picture.even[:1]), picture.rows, zoom=2.0)
    fields = Knots(4.0, 4000.0, 0.5).among([*catalogue.fields, catalogue.blades()], catalogue)
    for each in fields:
        plane = f"{each.name}.x"
        substances = (
            Substance("base", (0.5, 0.5, 0.5)),
            Substance("top", (0.1, 0.2, 0.8), level=Sum({plane: 1.0})),
        )
        assert names_of(Material(1 / picture.rows, tuple(fields), substances), {plane: 1.0})[1].startswith(
            "blue_"
        )
