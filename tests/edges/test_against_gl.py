"""Gradients against finite differences of OpenGL's render: a quick form of benchmarks/gradients.py."""

import pytest
import torch
from ports import BRICK_PORT, bundled, from_body

from harness import gradient_shaders
from harness import reference_gradients as gradients
from shaderfit.checks.differences import jitter, smooth_images, weigh

pytestmark = pytest.mark.usefixtures("gl")

GEOMETRY = {"brick_scale": 6.3, "brick_elongate": 2.2, "brick_shift": 0.37, "mortar_scale": 0.8}


def assert_within(rows, method, median=gradients.MEDIAN, worst=gradients.WORST):
    errors = gradients.summary(rows, method)
    assert errors[0] <= median and errors[1] <= worst, rows


@pytest.mark.parametrize("name", gradient_shaders.EDGES)
def test_each_construct(name):
    shader = gradient_shaders.shader(name)
    # The torch back end compiles nothing, so it is the quicker, but for the many crossings of a march.
    renderers = {"edges": (shader, {"backend": "auto" if name == "ray march" else "torch"})}
    passes = 128 if name == "line under a pixel" else 16
    rows = gradients.compare(shader, gradient_shaders.textures(shader), renderers, passes=passes, probes=4)
    assert len(rows) >= 2 and min(row.own for row in rows) < 0.1
    assert_within(rows, "edges")


def test_brick_on_each_back_end_and_by_hand_but_not_by_plain_autograd():
    brick = bundled("brick")
    renderers = {
        "torch": (brick, {"backend": "torch"}),
        "native": (brick, {"backend": "native"}),
        "soft": (brick, {"softness": 2.0}),
        "by hand": (BRICK_PORT, {}),
        "plain": (brick, {"edge_gradients": False}),
    }
    rows = gradients.compare(brick, GEOMETRY, renderers, passes=32, probes=6)
    assert len(rows) == 4
    for method in ("torch", "native", "soft", "by hand"):
        assert_within(rows, method)
    assert all(row.beyond("plain") > 0.9 for row in rows)


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_all_six_of_bricks_gradients_are_within_a_tenth_of_a_finite_difference(backend):
    brick, weights = bundled("brick"), smooth_images(8, 3, (192, 192), 6, seed=0)
    params = {name: torch.tensor(GEOMETRY.get(name, param.default)) for name, param in brick.params.items()}
    leaves = {name: value.clone().requires_grad_() for name, value in params.items()}

    error = brick.mse(leaves, brick.render(width=64), backend=backend)
    for gradient in torch.autograd.grad(error, list(leaves.values()), create_graph=True):
        assert gradient.isfinite().all() and gradient.all() and gradient.requires_grad

    sums = weigh(brick.render(leaves, width=192, backend=backend)[:3], weights)
    rows = (torch.autograd.grad(one, list(leaves.values()), retain_graph=True) for one in sums)
    found = [dict(zip(leaves, row, strict=True)) for row in rows]
    for name, step in zip(params, (0.01, 0.004, 0.01, 0.02, 0.1, 0.1), strict=True):
        above, below = (
            gradients.gl_picture(brick, params | {name: params[name] + move}, 192, jitter(48, 0))
            for move in (step, -step)
        )
        expected = weigh(above - below, weights) / (2 * step)
        error = torch.stack([row[name].sum() for row in found]) - expected
        assert error.norm() < 0.1 * expected.norm(), name


def test_a_joint_between_two_flat_faces_is_found():
    # Within one pixel the ramp's argument goes from flat, through the ramp, to below it.
    shader = from_body(
        "float gap = abs(fract(uv.x * 9.3 + uv.y) - 0.5); "
        "color = vec4(smoothstep(-0.004, 0.004, 0.008 - max(joint - gap, 0.0)));",
        "uniform float joint = 0.05; // range(0.03, 0.1)",
    )
    assert_within(gradients.compare(shader, {}, {"edges": (shader, {})}, passes=16, probes=4), "edges")


def test_a_ramp_of_about_a_pixel_keeps_the_slope_of_its_width():
    shader = from_body(
        "float t = smoothstep(-blur, blur, length(uv - 0.5) - 0.3); color = vec4(t * (1.0 - t));",
        "uniform float blur = 0.003; // range(0.002, 0.004)",
    )
    blur = torch.tensor(0.003, requires_grad=True)
    shader.render({"blur": blur}, 192)[0].mean().backward()
    # The ring's length, times the ramp's width of 2 blur, times the mean of t (1 - t) across it.
    assert blur.grad.item() == pytest.approx(2 * torch.pi * 0.3 * 2 * 9 / 70, rel=0.1)
