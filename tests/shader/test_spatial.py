"""Spatial gradients and normal maps, against slopes that are known in closed form."""

import pytest
import torch
from ports import from_body

import shaderfit as sf
from shaderfit import glsl

BOWL = from_body(
    "height = k * uv.x * uv.x + 3.0 * uv.y; color = vec4(6.0 * uv.x, 0.0, 0.0, uv.y);",
    "out float height; uniform float k = 2.0;",
)
U = (torch.arange(6) + 0.5) / 6
SLOPES = torch.stack([(4 * U).expand(4, 6), torch.full((4, 6), 3.0)])


def bowl(uv, k=2.0):
    return k * uv[..., :1] ** 2 + 3 * uv[..., 1:]


@pytest.mark.parametrize("samples", [1, 2])
@pytest.mark.parametrize(
    "field", [BOWL, bowl, sf.TorchShader(bowl, {"k": 2.0})], ids=["glsl", "function", "port"]
)
def test_slopes_are_per_unit_of_uv_with_v_up(field, samples):
    with torch.no_grad():
        torch.testing.assert_close(sf.spatial_gradient(field, width=6, height=4, samples=samples), SLOPES)


def test_a_colour_counts_as_the_mean_of_red_green_and_blue():
    assert sf.spatial_gradient(BOWL, width=1, output="color").flatten().tolist() == pytest.approx([2, 0])


def test_it_is_differentiable_twice_in_a_batch_of_parameters():
    k = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)

    def slopes(k):
        return sf.spatial_gradient(BOWL, {"k": k * k}, width=2)

    assert slopes(k)[:, 0, 0, 0].tolist() == [0.5, 2]
    assert torch.autograd.gradcheck(slopes, k) and torch.autograd.gradgradcheck(slopes, k)
    torch.testing.assert_close(torch.func.vmap(slopes)(k), slopes(k))


def test_a_distance_fields_gradient_is_its_normal_at_any_points():
    points = torch.tensor([[[0.0, 3.0, 4.0]], [[-2.0, 0.0, 0.0]], [[0.0, 0.0, 0.0]]], requires_grad=True)
    normals = sf.spatial_gradient(lambda p: glsl.length(p) - 1, points)
    torch.testing.assert_close(normals, torch.tensor([[[0, 0.6, 0.8]], [[-1, 0, 0]], [[0, 0, 0]]]))
    assert torch.autograd.grad(normals[1, 0, 1], points)[0][1, 0].tolist() == [0, 0.5, 0]


def test_a_networks_slopes_reach_its_weights():
    network = torch.nn.Linear(2, 1).double()
    slopes = sf.spatial_gradient(network, width=3)
    slopes[0].mean().backward()
    torch.testing.assert_close(network.weight.grad, torch.tensor([[1.0, 0.0]]).double())


def test_a_normal_map_leans_away_from_rising_ground():
    options = {"width": 8, "height": 4, "depth": 1.0}
    # Rising by 2 over a width of two heights, and by 1 over the height.
    plane = sf.TorchShader(lambda uv: 2 * uv[..., :1] + uv[..., 1:])
    expected = (0.5 + 0.5 * torch.tensor([-1.0, -1.0, 1.0]) / 3**0.5).view(3, 1, 1).expand(3, 4, 8)
    torch.testing.assert_close(sf.normal_map(plane, **options), expected)
    torch.testing.assert_close(sf.normal_map(plane.render(width=8, height=4)[:1], depth=1.0), expected)
    torch.testing.assert_close(sf.normal_map(plane, convention="directx", **options)[1], 1 - expected[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sf.spatial_gradient("waves"), "a field is a shader or a function of position, not a str"),
        (lambda: sf.spatial_gradient(BOWL, torch.ones(3, 2)), "pass params, not points"),
        (lambda: sf.spatial_gradient(bowl, {"k": 1}), "a float tensor of shape"),
        (lambda: sf.spatial_gradient(torch.sin, torch.ones(3, 2)), r"one number for each .*, not \(3, 2\)"),
        (lambda: sf.spatial_gradient(BOWL, output="depth"), "no output named 'depth'"),
        (lambda: sf.normal_map(BOWL, convention="vulkan"), "must be 'opengl' or 'directx'"),
        (lambda: sf.normal_map(torch.ones(3, 4, 4)), r"heights are .*, not \(3, 4, 4\)"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        call()
