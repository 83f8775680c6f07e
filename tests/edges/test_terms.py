"""Edge terms and soft edges, against areas that are known in closed form."""

import math

import pytest
import torch

import shaderfit as sf
from shaderfit.kernels import picture


def shade(expression):
    return sf.Shader(f"in vec2 uv; out vec4 c; uniform float a; void main() {{ c = vec4({expression}); }}")


HALF = shade("step(uv.x, a)")
DISC = shade("length(uv - 0.5) < a ? 1.0 : 0.0")
LINE = shade("step(abs(uv.y - 0.4), a)")

backends = pytest.mark.parametrize("backend", ["torch", "native"])


def slope(shader, value, width=32, height=24, **options):
    """The gradient of the mean of the picture, for each item."""
    a = torch.tensor(value, requires_grad=True)
    shader.render({"a": a}, width, height, **options).mean((-3, -2, -1)).sum().backward()
    return a.grad.tolist()


@backends
@pytest.mark.parametrize("position", [0.005, 0.37, 0.5, 0.995])
def test_a_straight_edge_sweeps_its_length_even_in_the_half_pixel_at_the_border(backend, position):
    assert slope(HALF, position, backend=backend) == pytest.approx(1, rel=1e-4)


@backends
@pytest.mark.parametrize(
    "options", [{}, {"samples": 3}, {"softness": 0.5}, {"softness": 1}, {"softness": 3.5}]
)
def test_a_disc_grows_by_its_circumference(backend, options):
    radii = [0.13, 0.31, 2.0]
    assert slope(DISC, radii, 64, 48, backend=backend, **options) == pytest.approx(
        [2 * math.pi * 0.13, 2 * math.pi * 0.31, 0], rel=0.04
    )


@backends
def test_a_line_that_no_sample_touches_still_widens(backend):
    assert LINE.render({"a": 0.001}, 32, 24).max() == 0
    assert slope(LINE, 0.001, backend=backend) == pytest.approx(2, rel=1e-4)


@backends
@pytest.mark.parametrize("pixels", [0.0, 1.0, 1.7, 2.5, 3.5])
@pytest.mark.parametrize("ramp", ["smoothstep(0.0, W, a - uv.x)", "clamp((a - uv.x) / (W + 1e-7), 0.0, 1.0)"])
def test_an_upright_ramp_sweeps_its_length_wherever_the_samples_fall(backend, ramp, pixels):
    shader = shade(ramp.replace("W", str(pixels / 128)))
    assert slope(shader, [0.5, 0.502, 0.505], 128, 2, backend=backend) == pytest.approx([1] * 3, rel=1e-3)


@backends
@pytest.mark.parametrize("pixels", [0.2, 1.0, 3.0])
def test_the_width_of_an_upright_ramp_moves_the_picture_by_its_mean(backend, pixels):
    # A smoothstep takes half of its width from the bright side.
    shader = shade("smoothstep(0.3, 0.3 + a, uv.x)")
    assert slope(shader, pixels / 128, 128, 2, backend=backend) == pytest.approx(-0.5, rel=1e-3)


@backends
def test_a_hash_does_not_magnify_the_slope_of_cells_finer_than_a_sample(backend):
    # Tiles that run to a horizon. Their colours lie between 0 and 1, and `a` moves them by about their size.
    cell = "floor(vec2(uv.x - 0.5, 1.0) / (1.01 - uv.y) * a)"
    shader = shade(f"fract(sin(dot({cell}, vec2(12.9898, 78.233))) * 43758.5453)")
    assert 0 < abs(slope(shader, 1.0, 64, 64, backend=backend)) < 1


@backends
def test_without_edge_gradients_an_edges_gradient_is_zero_and_no_error(backend):
    assert slope(DISC, 0.3, edge_gradients=False, backend=backend) == 0
    a = torch.tensor(0.3, requires_grad=True)
    error = DISC.mse({"a": a}, torch.zeros(3, 8, 8), edge_gradients=False, backend=backend)
    assert torch.autograd.grad(error, a)[0] == 0


@backends
def test_a_branch_with_no_jump_passes_gradcheck(backend):
    shader, a = shade("uv.x < a ? uv.x : a"), torch.tensor(0.4, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda a: shader.render({"a": a}, 4, 1, backend=backend)[0], a)


@backends
def test_a_soft_edge_that_fwidth_already_smooths_grows_by_its_circumference(backend):
    gap, blur = "a - length(uv - 0.5)", "0.6 * fwidth(length(uv - 0.5))"
    shader = shade(f"smoothstep(-{blur}, {blur}, {gap})")
    assert slope(shader, 0.3, 96, 96, softness=2, backend=backend) == pytest.approx(0.6 * math.pi, rel=0.02)


@backends
def test_edge_gradients_change_no_pixel(backend):
    a = torch.tensor(0.3, requires_grad=True)
    on, off = (DISC.render({"a": a}, 33, edge_gradients=edges, backend=backend) for edges in (True, False))
    assert torch.equal(on, off)


@backends
@pytest.mark.parametrize("softness", [0.5, 1.0, 3.0, 4.4])
def test_a_soft_edge_is_a_linear_ramp_of_that_width(backend, softness):
    edge, centres = 7.4, torch.arange(16) + 0.5
    row = HALF.render({"a": edge / 16}, 16, 3, softness=softness, backend=backend)[0, 1]
    # Wider than a pixel, the ramp is sampled as each pixel's coverage, which rounds its two corners.
    tolerance = 0.01 if softness <= 1 else 0.25 / softness
    torch.testing.assert_close(row, (0.5 + (edge - centres) / softness).clamp(0, 1), atol=tolerance, rtol=0)
    if softness >= 1:
        assert row.sum() == pytest.approx(edge, abs=0.01)


@backends
@pytest.mark.parametrize("options", [{}, {"samples": 2}, {"softness": 0.5}, {"softness": 1}, {"softness": 3}])
def test_bands_leave_no_seams(monkeypatch, backend, options):
    target = torch.rand(4, 23, 20, generator=torch.Generator().manual_seed(0))

    def results():
        a = torch.tensor([0.21, 0.38], requires_grad=True)
        image = DISC.render({"a": a}, 20, 23, backend=backend, **options)
        error = DISC.mse({"a": a}, target, backend=backend, **options)
        return image, error, *(torch.autograd.grad(value.sum(), a) for value in (image * target, error))

    whole = results()
    monkeypatch.setitem(picture._BAND, "cpu", 170)
    torch.testing.assert_close(results(), whole, rtol=1e-4, atol=1e-5)
