"""Several outputs, clipped errors and indexed arrays, on each back end."""

import pytest
import torch
from ports import from_body

import shaderfit as sf

each_backend = pytest.mark.parametrize("backend", ["native", "torch"])
TARGET = torch.rand(3, 9, 21, generator=torch.Generator().manual_seed(0))
RELIEF = sf.Shader("""#version 330 core
in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 1) out float height;
layout(location = 2) out float roughness;
uniform float k = 0.4;
void main() { color = vec4(uv, k, 1.0); height = step(k, uv.x); roughness = k * k * uv.y; }""")


@each_backend
@pytest.mark.parametrize("k", [0.4, [0.3, 0.6]])
def test_several_outputs_are_those_drawn_one_by_one(backend, k):
    k = torch.tensor(k, requires_grad=True)
    names = "roughness", "color", "height"
    together = RELIEF.render({"k": k}, 16, 8, output=names, backend=backend)
    assert tuple(together) == names
    for name, image in together.items():
        alone = RELIEF.render({"k": k}, 16, 8, output=name, backend=backend)
        assert torch.equal(image, alone)
        found, expected = (torch.autograd.grad(x.mean(), k, retain_graph=True) for x in (image, alone))
        # Another output's edge adds the little that this one changes over the last interval of a bisection.
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RELIEF.render(output=("color", "hieght")), "did you mean 'height'"),
        (lambda: RELIEF.render(output=()), r"no output named \(\)"),
        (lambda: RELIEF.mse(None, TARGET, output=("color",)), "mse takes the name of one output"),
    ],
)
def test_wrong_outputs_are_named(call, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        call()


@each_backend
@pytest.mark.parametrize("samples", [1, 2])
def test_a_clipped_error_is_that_of_the_clipped_picture(backend, samples):
    shader = from_body(
        "color = vec4(4.0 * k * uv.x - 0.5, sqrt(uv.y - k), uv.x > k ? 0.9 : 0.2, 1.0);", "uniform float k;"
    )
    k = torch.tensor(0.53, requires_grad=True)
    image = shader.render({"k": k}, 21, 9, samples, backend="torch")[:3]
    assert image.isnan().any() and (image > 1).any() and (image < 0).any()
    expected = (image.nan_to_num(0).clamp(0, 1) - TARGET).square().mean()
    found = shader.mse({"k": k}, TARGET, samples=samples, backend=backend, clip=True)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, k) for x in (found, expected)), rtol=1e-3, atol=0)
    assert shader.mse({"k": k}, image.detach(), samples=samples, backend=backend, clip=True) < 1e-12


@each_backend
@pytest.mark.parametrize(
    ("index", "loop"),
    [
        ("int(uv.x * 21.0)", ""),
        ("int(uv.y * 9.0)", ""),
        ("int(uv.x * 21.0) + 3 * int(uv.y * 9.0) - 4", ""),
        ("n", ""),
        ("int(uv.x * 21.0) + i", "for (int i = 0; i < n; i++)"),
    ],
    ids=["column", "row", "pixel", "uniform", "loop"],
)
def test_an_indexed_array_has_the_gradient_of_its_entries(backend, index, loop):
    shader = from_body(
        f"color = vec4(0.0); {loop} color.rg += k * w[{index}] * float(m[{index}]);",
        "uniform float k = 0.5; uniform vec2 w[30]; uniform int m[30]; uniform int n = 2;",
    )
    w, m = torch.linspace(0, 1, 60).view(30, 2).requires_grad_(), torch.arange(30) % 4 + 1
    x, y = torch.arange(21).expand(9, 21), torch.arange(9).flip(0)[:, None].expand(9, 21)
    places = {"int(uv.x * 21.0)": [x], "int(uv.y * 9.0)": [y], "n": [0 * x + 2]}
    places = [x, x + 1] if loop else places.get(index, [(x + 3 * y - 4).clamp(0, 29)])
    expected = sum(0.5 * w[place] * m[place, None] for place in places).movedim(-1, 0)
    found = shader.render({"w": w, "m": m}, 21, 9, backend=backend)[:2]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad((x * TARGET[:2]).sum(), w) for x in (found, expected)))


def test_an_array_costs_by_its_use_and_not_its_length():
    sizes = []
    for length in (20, 2000):
        shader = from_body(f"color = vec4(w[int(uv.x * {length}.0)]);", f"uniform float w[{length}];")
        sizes.append(len(shader.engine.catalogue.programs("color", placed=False).exact.schedule.order))
    assert sizes[0] == sizes[1]


@each_backend
def test_a_constant_array_is_one_lookup(backend):
    entries = [(7 * index) % 21 for index in range(21)]
    shader = from_body(
        "color = vec4(t[int(uv.x * 21.0)]);", f"const int t[21] = int[]({str(entries)[1:-1]});"
    )
    assert shader.render(width=21, height=1, backend=backend)[0, 0].tolist() == entries
    assert len(shader.engine.catalogue.programs("color", placed=False).exact.schedule.order) < 15


def test_samples_are_fresh_only_without_a_seed():
    assert torch.equal(RELIEF.sample(3)["k"], RELIEF.sample(3, seed=0)["k"])
    with torch.random.fork_rng():
        torch.manual_seed(5)
        first, second = RELIEF.sample(3, seed=None)["k"], RELIEF.sample(3, seed=None)["k"]
        torch.manual_seed(5)
        assert torch.equal(RELIEF.sample(3, seed=None)["k"], first) and not torch.equal(first, second)
