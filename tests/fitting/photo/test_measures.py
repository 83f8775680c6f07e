"""The measures that a fit to a photograph rests on, against pictures made without a shader."""

import math

import pytest
import torch

from shaderfit.fitting.filters import blur
from shaderfit.fitting.photo.lighting import estimate_light, evenly_lit
from shaderfit.fitting.photo.statistics import WEIGHTS, Statistics
from shaderfit.fitting.photo.straighten import find_tilt
from shaderfit.fitting.photo.views import Views
from shaderfit.fitting.problem import Options
from shaderfit.fitting.target import Target

SIDE = 128
X = ((torch.arange(SIDE) + 0.5) / SIDE - 0.5).expand(SIDE, SIDE)
Y = -X.T


def target(image, weight=None):
    return Target(image.expand(3, -1, -1).contiguous(), weight, (SIDE, SIDE))


def clouds(seed, sigma=1.5, contrast=0.1):
    noise = blur(torch.randn(1, SIDE, SIDE, generator=torch.Generator().manual_seed(seed)), sigma)
    return (0.5 + contrast * noise / noise.std()).expand(3, -1, -1)


def texture_loss(image, other, weight=None):
    statistics = Statistics(target(other, weight), torch.ones(1, SIDE, SIDE) if weight is None else weight)
    return float(statistics.residuals(image[None]).square().sum())


def grid(degrees, keystone=(0.0, 0.0)):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    depth = 1 + keystone[0] * X + keystone[1] * Y
    along, across = (cosine * X + sine * Y) / depth, (cosine * Y - sine * X) / depth
    return 0.8 - 0.5 * torch.maximum(
        torch.cos(math.pi * 7 * along) ** 12, torch.cos(math.pi * 11 * across) ** 12
    )


@pytest.mark.parametrize(
    "other",
    [
        clouds(1, sigma=3.0),
        clouds(1, contrast=0.05),
        clouds(1) + 0.05,
        clouds(1) * torch.tensor([1.1, 1.0, 0.9])[:, None, None],
        0.5 + 0.1 * (clouds(1) - 0.5).sign(),
        clouds(1)[..., :1].expand(-1, -1, SIDE),
    ],
    ids=["coarser", "fainter", "lighter", "warmer", "two-toned", "streaked"],
)
def test_the_texture_loss_ignores_the_seed_but_not_the_material(other):
    assert texture_loss(other, clouds(0)) > 5 * texture_loss(clouds(1), clouds(0))


def test_each_statistic_measures_what_it_is_named_for():
    statistics = Statistics(target(clouds(0)), torch.ones(1, SIDE, SIDE))
    lighter = statistics.terms(clouds(0)[None] + 0.05)
    assert lighter["mean"][0].tolist() == pytest.approx([0.05 * WEIGHTS["mean"]] * 3, rel=1e-3)
    assert {name for name, term in lighter.items() if term.abs().max() > 1e-3} == {"mean", "histogram"}

    # The octaves of a picture of 128 pixels are six, and the third holds most of these clouds.
    doubled = statistics.terms(clouds(0, contrast=0.2)[None])
    assert float(doubled["octaves"][0, 2]) == pytest.approx(
        WEIGHTS["octaves"] * math.log(2) / 6**0.5, rel=0.01
    )
    assert doubled["skewness"].abs().max() < 0.01

    inverted = statistics.terms(1 - grid(0).expand(1, 3, -1, -1))["skewness"]
    upright = statistics.terms(grid(0).expand(1, 3, -1, -1))["skewness"]
    assert inverted[0, 0] > 0 > upright[0, 0]  # Light lines on a dark ground, and dark ones on a light.


def test_the_texture_loss_ignores_what_a_mask_hides():
    weight = (X.abs().maximum(Y.abs()) > 0.2).float()[None]
    assert texture_loss(clouds(0), clouds(0) * weight, weight) < 1e-3
    assert texture_loss(clouds(0), clouds(0) * weight) > 1


def test_a_ramp_of_light_is_removed_and_the_mean_colour_kept():
    material = grid(0)[None]
    lit = target(material * torch.exp(0.5 * X - 0.3 * Y))
    light = estimate_light(lit)
    assert [light.to_json()[axis] for axis in "xy"] == pytest.approx([0.25, -0.15], abs=0.02)
    assert float((evenly_lit(lit, light).image - material).abs().mean()) < 0.02


@pytest.mark.parametrize(
    ("degrees", "keystone"), [(0, (0, 0)), (10, (0, 0)), (-27, (0, 0)), (10, (0.25, 0)), (-6, (-0.15, 0.3))]
)
def test_turn_and_perspective_are_found_with_no_shader(degrees, keystone):
    tilt = find_tilt(target(grid(degrees, keystone)), perspective=True)
    assert tilt.degrees == pytest.approx(degrees, abs=0.5)
    assert tilt.keystone == pytest.approx(keystone, abs=0.03)


def test_joints_are_counted_around_a_hole_in_the_mask():
    weight = (X.abs().maximum(Y.abs()) > 0.15).float()[None]
    counts = Views(target(grid(0) * weight, weight), Options()).counts(None)
    assert counts == pytest.approx({"rows": 11, "columns": 7}, rel=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(8, 8), (9, 300), (2000, 10), (40, 40), (128, 128)])
@pytest.mark.parametrize("kind", ["flat", "noise", "pinhole"])
def test_pictures_without_joints_give_no_counts_or_finite_ones(size, kind):
    image = torch.rand(3, *size[::-1], generator=torch.Generator().manual_seed(0)) * (kind != "flat")
    weight = torch.zeros_like(image[:1]).index_fill(1, torch.arange(3), 1) if kind == "pinhole" else None
    counts = Views(Target(image, weight, size), Options()).counts(None)
    assert all(0 < count < math.inf for count in counts.values())
    assert not counts or (kind != "flat" and min(size) < SIDE)


def test_noise_has_no_perspective():
    assert find_tilt(target(clouds(0)), perspective=True).keystone == (0, 0)
