"""Both back ends against OpenGL, over whole ranges of parameters and at awkward sizes."""

import pytest
import torch
from ports import bundled, from_body

pytestmark = [pytest.mark.usefixtures("gl"), pytest.mark.parametrize("backend", ["torch", "native"])]

SIZES = [(64, 64), (97, 53), (41, 128), (255, 125), (33, 33)]


def agreement(image, reference):
    return ((image - reference).abs().amax(-3) <= 1 / 255).float().mean((-1, -2))


@pytest.mark.parametrize("name", ["box", "brick", "wall", "waves"])
def test_fifty_random_parameter_sets(name, backend):
    shader = bundled(name)
    for seed, size in enumerate(SIZES):
        params = shader.sample(10, seed)
        shares = agreement(shader.render(params, *size, backend=backend), shader.render_gl(params, *size))
        assert shares.shape == (10,) and shares.min() >= 0.999, (size, shares)


@pytest.mark.parametrize(("output", "samples"), [("color", 3), ("height", 1), ("roughness", 2)])
def test_supersampling_and_the_other_outputs(output, samples, backend):
    options = {"width": 61, "height": 47, "samples": samples, "output": output}
    wall = bundled("wall")
    assert agreement(wall.render(backend=backend, **options), wall.render_gl(**options)) >= 0.999


@pytest.mark.parametrize(("filter", "wrap"), [("", ""), ("", "clamp"), ("nearest", ""), ("nearest", "clamp")])
def test_samplers(filter, wrap, backend):
    shader = from_body(
        "color = texture(image, uv * 2.7 - 0.9);", f"uniform sampler2D image; // {filter} {wrap}"
    )
    generator = torch.Generator().manual_seed(0)
    for shape in [(4, 5, 7), (3, 1, 9), (1, 6, 1), (2, 4, 8, 8)]:
        params = {"image": torch.rand(shape, generator=generator)}
        ours, theirs = shader.render(params, 67, 43, backend=backend), shader.render_gl(params, 67, 43)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4)
