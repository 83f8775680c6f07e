"""The search's arithmetic, against slower ways to the same numbers."""

import numpy as np
import pytest
import torch
from fit_cases import BOX, BRICK, clutter, load, picture, shader

from shaderfit.fitting.model.sampling import jittered, patches, scanlines, visible_box
from shaderfit.fitting.model.space import Space
from shaderfit.fitting.reading import read_target
from shaderfit.fitting.search.objectives import PixelError, ProjectedError
from shaderfit.fitting.search.survey import survey
from shaderfit.fitting.solvers.least_squares import LevenbergMarquardt
from shaderfit.fitting.target import area_resize
from shaderfit.fitting.verdict import looks_rendered


def read(image, mask=None):
    return read_target(image, mask)


def labels(space, chosen):
    return list(dict.fromkeys(axis.name for axis, flag in zip(space.axes, chosen, strict=True) if flag))


@pytest.mark.parametrize("samples", [1, 2, 3, 4])
def test_patches_measure_the_shaders_own_mse(samples):
    space, image = Space(load("brick"), BRICK), clutter()[:, :61]
    mask = torch.rand(1, 61, 96, generator=torch.Generator().manual_seed(0))
    target = read(image, mask)
    found = PixelError(space, patches(target, visible_box(target), samples)).losses(space.start[None])[0]
    assert found == pytest.approx(float(load("brick").mse(BRICK, image, mask, samples)), rel=1e-3)


@pytest.mark.parametrize(
    "pattern", ["0.5 + 0.5 * sin(170.0 * uv.x + 150.0 * uv.y)", "step(0.5, fract(9.0 * uv.x + 7.0 * uv.y))"]
)
def test_a_busy_render_is_told_from_a_noisy_copy(pattern):
    image = picture(shader(f"c = mix(vec3(0.8, 0.3, 0.1), vec3(0.2, 0.4, 0.9), {pattern});"), {})
    noise = 0.01 * torch.randn(image.shape, generator=torch.Generator().manual_seed(0))
    assert looks_rendered(read(image)) and not looks_rendered(read(image + noise))


def test_scanlines_see_no_error_at_the_truth_and_some_beside_it():
    space, target = Space(load("brick"), BRICK), read(load("brick").render(BRICK, 700, 450, samples=3))
    losses = PixelError(space, scanlines(target, visible_box(target), 3)).losses(
        space.start + np.array([[0], [2e-4]])
    )
    assert losses[0] < 1e-9 and losses[1] > 1e-5


def test_the_projected_error_is_that_of_a_least_squares_colouring():
    space = Space(
        load("gradient"), {"color_start": [1, 0, 0], "color_middle": [0, 1, 0], "color_end": [0, 0, 1]}
    )
    target = read(clutter() * torch.linspace(0, 1, 96)[:, None])
    sampling = jittered(target, visible_box(target), 24, 2, np.random.default_rng(0))
    basis = np.c_[sampling.shade(space, space.start[None])[0, :3].T.numpy(), np.ones(sampling.cells)]
    wanted = sampling.image.T.numpy()
    expected = np.mean((basis @ np.linalg.lstsq(basis, wanted, rcond=1e-4)[0] - wanted) ** 2)
    assert ProjectedError(space, sampling, apart=False).losses(space.start[None])[0] == pytest.approx(
        expected, rel=0.01
    )


@pytest.mark.parametrize(
    "kind", [PixelError, lambda space, sampling: ProjectedError(space, sampling, apart=False)]
)
def test_the_normal_equations_point_down_the_slope(kind):
    space = Space(load("box"), BOX | {"size": [0.4, 0.6], "edge_smooth": 0.15})
    target = read(picture(load("box"), BOX))
    objective = kind(space, jittered(target, visible_box(target), 48, 1, np.random.default_rng(0)))
    descent = LevenbergMarquardt(np.arange(3), np.arange(0), lambda: None)
    downhill = descent.normal(objective, space.start[None], np.full((1, space.dim), 0.003))[1][0]
    nudges = 0.003 * np.eye(space.dim)[:3]
    slope = (objective.losses(space.start + nudges) - objective.losses(space.start - nudges)) / 0.006
    np.testing.assert_allclose(-2 * downhill, slope, rtol=0.03)


def test_probing_finds_the_roles_of_unhinted_parameters():
    probed = shader(
        "c = mix(ink, paper, step(duty, fract(n * uv.y))) + shade * (uv.x - 0.5);",
        "float n = 5.0; // range(3, 30)",
        "float duty = 0.5; // range(0.2, 0.8)",
        "float shade = 0.0; // range(0, 0.5)",
        "vec3 ink; // range(0, 1)",
        "vec3 paper;",
    )
    space, target = Space(probed), read(clutter())
    found = survey(space, target, visible_box(target), np.random.default_rng(0))
    assert labels(space, found.color) == ["ink", "paper"]
    assert labels(space, found.overlay) == ["shade"]
    assert labels(space, found.sharp) == ["n"]
    assert found.anchor[1] == 1.0  # The bottom edge, where uv.y is 0 whatever n is.


def test_unit_coordinates_go_there_and_back():
    space = Space(load("wall"))
    for x in space.confine(np.random.default_rng(0).uniform(-0.2, 1.2, (10, space.dim))):
        np.testing.assert_allclose(space.encode(space.params(x)), x, atol=1e-5)


def test_the_gradient_reaches_unit_coordinates_through_a_log_range():
    space = Space(load("brick"))
    x = torch.from_numpy(space.start).requires_grad_()
    space.tensors(x)["brick_scale"].backward()
    assert x.grad[0] == pytest.approx(8 * np.log(20 / 3)) and not x.grad[1:].any()


def test_a_reduced_copy_averages_exact_areas():
    image = clutter(21)
    expected = image.repeat_interleave(5, 1).repeat_interleave(8, 2).view(3, 5, 21, 8, 21).mean((2, 4))
    assert torch.allclose(area_resize(image, 8, 5), expected, atol=1e-5)
