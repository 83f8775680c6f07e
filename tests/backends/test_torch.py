"""The torch back end's plans: batched ones give the same values, and in fewer operations."""

import pytest
import torch
from ports import bundled, from_body

from harness import counting
from shaderfit.backends.pytorch import field


def render(shader, params):
    with counting.Counter() as counted:
        return shader.render(params, 9, 7, samples=2, backend="torch"), counted.kernels


@pytest.mark.parametrize("name", ["voronoi", "wall", "marble", "weave"])
def test_batching_like_operations_changes_no_pixel_and_saves_a_third(name, monkeypatch):
    shader = bundled(name)
    found, fewer = render(shader, shader.sample(2))
    monkeypatch.setattr(field, "_MOST_STACKED", 0)
    expected, all_of_them = render(shader, shader.sample(2))
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-6)
    assert fewer < 2 / 3 * all_of_them


def test_a_stack_may_mix_constants_and_values_with_and_without_a_batch():
    shader = from_body("color = vec4(a, float(n), 3.0, b) * uv.x;", "uniform float a, b; uniform int n;")
    image = shader.render({"a": [2.0, 4.0], "b": 6.0, "n": 8}, 1, backend="torch")
    assert image.flatten(1).tolist() == [[1, 4, 1.5, 3], [2, 4, 1.5, 3]]


def test_a_render_of_voronoi_takes_under_two_thousand_operations():
    with counting.Counter() as counted:
        bundled("voronoi").render(width=128, backend="torch")
    assert counted.operations <= 2000 and counted.waits == 1
